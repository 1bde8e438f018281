"""An instruction as an uninterpreted function of its true inputs, whatever its registers and encoding."""

import re
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

from shadowfill.ir.instruction import Modifier, Register
from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.operands import NotModelled, Read, literal
from shadowfill.oracle.semantics.terms import Term, apply, constant
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.forms import is_status_bit
from shadowfill.targets.amdgpu.rules import rules_of

# Elsewhere, what a constant means depends on the operand's type, so it is no stand-in for a register.
_DWORD_OPCODE = re.compile(r"[vs]_(?!.*(16|64|pk|mfma|dot|mix|[fb][fp]\d\b))\w+_[biuf]32")
# Not `s_min` and `s_max`, whose SCC says which operand they took.
_COMMUTATIVE = re.compile(
    r"(v_(min|max)|[vs]_(mul_hi|mul_lo|add|add_co|addc_co|and|or|xor|xnor))3?_[biuf]\d\d"
)
_ZERO_BY_DEFAULT = re.compile(r"offset[01]?|op_sel|neg_lo|neg_hi|cbsz|abid|blgp|clamp")
_PLAIN = (False, False, False)


# A store of part of a register: its family, the part's size, and whether that starts at bit 16.
_NARROW_STORE = re.compile(r"(\w+_store_(?:(byte)|short)|ds_write_b(?:(8)|16))(_d16_hi)?")
STORED_BITS = "the stored bits"


class Signature(NamedTuple):
    """All but its inputs that an instruction's results depend on.

    Each of `forms` is an operand that is read: a count of dwords, "integer" or "float" for a constant that
    is kept in 64 bits, or else its text; and whether it is negated, made absolute and sign-extended. If it
    `reads_result`, the first is the destination. The `implicit` registers come last among the inputs.
    """

    forms: tuple[tuple[int | str, tuple[bool, bool, bool]], ...]
    modifiers: tuple[tuple[str, Modifier], ...]
    reads_result: bool
    implicit: tuple[Register, ...]


def operation(effects: Effects, read: Read, context: tuple[Term, ...] = ()) -> Term:
    """All that it writes, dword after dword. `context` holds further inputs, such as the state of memory."""
    inputs, signature, commutes = _signature(effects)
    opcode, args = effects.opcode, [read(each) if isinstance(each, str) else each for each in inputs]
    if Trait.STORE in effects.traits and (narrow := _NARROW_STORE.fullmatch(opcode)):
        data = 0 if opcode.startswith("buffer") else len(effects.instruction.operands[0].registers)
        span = (16 * bool(narrow[4]), 8 if narrow[2] or narrow[3] else 16)
        opcode, args[data] = narrow[1], apply(STORED_BITS, [args[data]], 32, span)
    return apply(opcode, (*args, *context), 32 * max(1, len(effects.writes)), signature, commutes)


@lru_cache(maxsize=8192)
def _signature(effects: Effects) -> tuple[tuple[Register | Term, ...], Signature, bool]:
    """Its inputs, all else that its results depend on, and whether the first two inputs commute."""
    instruction = effects.instruction
    fields = {field.operand: field for field in effects.fields}
    inputs: list[Register | Term] = []
    forms: list[tuple[int | str, tuple[bool, bool, bool]]] = []
    for index, operand in enumerate(instruction.operands):
        flags = (operand.neg, operand.abs, operand.sext)
        if index in fields:
            inputs += fields[index].reads
            if fields[index].reads:
                forms.append((operand.text if is_status_bit(operand) else len(fields[index].reads), flags))
        elif operand.constant is None:
            forms.append((operand.text, flags))
        else:
            value, form = _constant(effects.opcode, operand.constant)
            inputs.append(value)
            forms.append((form, flags))
    always = rules_of(effects.opcode).reads
    # What is left is a VCC that the text may name or omit, or M0 or MODE.
    if omitted := [register for register in effects.reads if register not in (*inputs, *always)]:
        inputs += omitted
        forms.append((len(omitted), _PLAIN))
    modifiers = [
        (name, value)
        for name, value in sorted(instruction.modifiers.items())
        if not (_ZERO_BY_DEFAULT.fullmatch(name) and not (any(value) if isinstance(value, tuple) else value))
    ]
    commutes = (
        bool(_COMMUTATIVE.fullmatch(effects.opcode))
        and Trait.DPP not in effects.traits
        and not modifiers
        and not (0 in fields and fields[0].reads)
        and forms[:2] == [(1, _PLAIN)] * 2
        and len(forms) == 2 + ("3_" in effects.opcode or "addc" in effects.opcode)
    )
    reads_result = 0 in fields and bool(fields[0].reads and fields[0].writes)
    return (*inputs, *always), Signature((*forms,), (*modifiers,), reads_result, (*always,)), commutes


def _constant(opcode: str, number: int | float) -> tuple[Term, int | str]:
    if _DWORD_OPCODE.fullmatch(opcode):
        with suppress(NotModelled):
            return literal(number, 32), 1
    if isinstance(number, int):
        return constant(number, 64), "integer"
    return constant(FORMATS[64].encode(number), 64), "float"
