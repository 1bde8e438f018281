"""Add, subtract, multiply and multiply-add in all their forms (CDNA3 guide, 6.7 and chapter 12)."""

import re
from collections.abc import Callable, Sequence
from functools import cache, partial

from shadowfill.ir.instruction import Instruction, Operand
from shadowfill.oracle.semantics.arithmetic import fadd, fclamp, fconvert, fma, fmul, fneg, mad
from shadowfill.oracle.semantics.mode import clamps_nan, control
from shadowfill.oracle.semantics.operands import (
    INLINE_INTEGERS,
    NotModelled,
    Read,
    half,
    selector,
    whole,
    with_sign,
)
from shadowfill.oracle.semantics.terms import Term, concat, constant

# Gives all the bits of the first operand.
Meaning = Callable[[Instruction, Read], Term]

_ARITHMETIC: dict[str, Callable[..., Term]] = {
    "add": fadd,
    "sub": lambda x, y, control: fadd(x, fneg(y), control),
    "subrev": lambda x, y, control: fadd(y, fneg(x), control),
    "mul": fmul,
}
_ARITHMETIC |= dict.fromkeys(("fma", "fmac", "fmaak", "fmamk"), fma)
_ARITHMETIC |= dict.fromkeys(("mad", "mac", "madak", "madmk"), mad)
_TWO_SOURCES = ("add", "sub", "subrev", "mul")
_ACCUMULATING = ("fmac", "mac")
# An f16 op clears the high half of its register, but for these (LLVM's zeroesHigh16BitsOfDest).
_KEEPS_OTHER_HALF = ("v_fma_f16", "v_mad_f16", "v_mac_f16", "v_madak_f16", "v_madmk_f16")
# `legacy` means "clears the high half" for f16 alone; for f32 it means that zero times anything is zero.
_OPCODE = re.compile(rf"v_(pk_)?({'|'.join(_ARITHMETIC)})_(?:legacy_(?=f16))?f(16|32|64)")
_MIXED = {"v_fma_mix_f32": None, "v_fma_mixlo_f16": 0, "v_fma_mixhi_f16": 1}
_CONVERSION = re.compile(r"v_cvt_f(16|32|64)_f(16|32|64)")


@cache
def float_meaning(opcode: str) -> Meaning | None:
    if match := _OPCODE.fullmatch(opcode):
        if match[1]:
            return partial(_packed, match[2], int(match[3]))
        return partial(_scalar, match[2], int(match[3]), opcode in _KEEPS_OTHER_HALF)
    if match := _CONVERSION.fullmatch(opcode):
        return partial(_conversion, int(match[1]), int(match[2]))
    return partial(_mixed, _MIXED[opcode]) if opcode in _MIXED else None


def _sources(instruction: Instruction, count: int, modifiers: Sequence[str]) -> tuple[Operand, ...]:
    sources = instruction.operands[1:]
    if len(sources) != count or not instruction.modifiers.keys() <= {"clamp", *modifiers}:
        raise NotModelled
    if any(source.sext for source in sources):
        raise NotModelled
    return sources


def _inputs(kind: str, instruction: Instruction, modifiers: Sequence[str]) -> tuple[Operand, ...]:
    if kind in _ACCUMULATING:
        return (*_sources(instruction, 2, ()), instruction.operands[0])
    return _sources(instruction, 2 if kind in _TWO_SOURCES else 3, modifiers)


def _clamped(instruction: Instruction, value: Term, read: Read) -> Term:
    return fclamp(value, clamps_nan(read("mode"))) if instruction.modifiers.get("clamp") else value


def _beside_old(instruction: Instruction, value: Term, high: int, read: Read) -> Term:
    kept = half(instruction.operands[0], 16, 1 - high, read)
    return concat(kept, value) if high else concat(value, kept)


def _scalar(kind: str, bits: int, keeps_half: bool, instruction: Instruction, read: Read) -> Term:
    values = [
        with_sign(
            source,
            half(source, 16, selector(instruction, "op_sel", index), read)
            if bits == 16
            else whole(source, bits, read, is_float=True),
        )
        for index, source in enumerate(_inputs(kind, instruction, ("op_sel",) if keeps_half else ()))
    ]
    value = _clamped(instruction, _ARITHMETIC[kind](*values, control(read("mode"), bits)), read)
    if keeps_half:
        return _beside_old(instruction, value, selector(instruction, "op_sel", 3), read)
    return concat(value, constant(0, 16)) if bits == 16 else value


def _packed(kind: str, bits: int, instruction: Instruction, read: Read) -> Term:
    sources = _inputs(kind, instruction, ("op_sel", "op_sel_hi", "neg_lo", "neg_hi"))
    if any(source.neg or source.abs for source in sources):
        raise NotModelled

    def element(select: str, negate: str, default: int) -> Term:
        values = []
        for index, source in enumerate(sources):
            value = half(source, bits, selector(instruction, select, index, default), read)
            values.append(fneg(value) if selector(instruction, negate, index) else value)
        return _clamped(instruction, _ARITHMETIC[kind](*values, control(read("mode"), bits)), read)

    return concat(element("op_sel", "neg_lo", 0), element("op_sel_hi", "neg_hi", 1))


def _mixed(high: int | None, instruction: Instruction, read: Read) -> Term:
    """op_sel_hi marks the f16 sources. The sum is rounded to f32, and then again for an f16 result."""
    mode, values = read("mode"), []
    for index, source in enumerate(_sources(instruction, 3, ("op_sel", "op_sel_hi"))):
        if isinstance(source.constant, int) and source.constant not in INLINE_INTEGERS:
            raise NotModelled
        if selector(instruction, "op_sel_hi", index):
            narrow = half(source, 16, selector(instruction, "op_sel", index), read)
            values.append(with_sign(source, fconvert(narrow, 32, control(mode, 32, 16))))
        else:
            values.append(with_sign(source, whole(source, 32, read)))
    value = fma(values[0], values[1], values[2], control(mode, 32))
    if high is None:
        return _clamped(instruction, value, read)
    narrowed = _clamped(instruction, fconvert(value, 16, control(mode, 16, 32)), read)
    return _beside_old(instruction, narrowed, high, read)


def _conversion(bits: int, source_bits: int, instruction: Instruction, read: Read) -> Term:
    (source,) = _sources(instruction, 1, ())
    value = with_sign(source, whole(source, source_bits, read, is_float=True))
    result = _clamped(instruction, fconvert(value, bits, control(read("mode"), bits, source_bits)), read)
    return concat(result, constant(0, 16)) if bits == 16 else result
