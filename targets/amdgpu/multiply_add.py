"""Spells a multiply and the add or subtract that reads it as one instruction."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.instruction import Instruction, Operand, Register
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.encoding import encoding_faults, is_inline
from shadowfill.targets.amdgpu.errata import faulty_forms
from shadowfill.targets.amdgpu.forms import is_status_bit
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.packed import modifier_bit

_ARITHMETIC = re.compile(r"v_(pk_)?(mul|add|sub|subrev)_f(16|32|64)(?:_e32|_e64)?")
_SUBTRAHEND = {"sub": 1, "subrev": 0}
_LISTS = ("op_sel", "op_sel_hi", "neg_lo", "neg_hi")
# The first that can be encoded is taken. The legacy f16 forms clear the high half, as an f16 add does.
_FUSED = {
    16: ("v_fma_legacy_f16",),
    32: ("v_fma_f32", "v_fmamk_f32", "v_fmaak_f32", "v_fmac_f32"),
    64: ("v_fma_f64",),
}
_ROUNDED_TWICE = {16: ("v_mad_legacy_f16",), 32: ("v_mad_f32", "v_madmk_f32", "v_madak_f32", "v_mac_f32")}
_ACCUMULATING = ("v_fmac_f32", "v_mac_f32")
_DIRECTED_ROUNDINGS = (1, 2)


@dataclass(frozen=True)
class Permission:
    """A MAD flushes denormals, so it is exact for the widths that the function has `flushed`.

    Under `directed` rounding, -(x * y) is not (-x) * y.
    """

    fast: bool
    flushed: frozenset[int] = frozenset()
    directed: bool = False

    @staticmethod
    def of(machine: Machine, function: Function, *, fast: bool) -> "Permission":
        if any("mode" in machine.decode(each).write_set for each in function.instructions()):
            return Permission(fast, directed=True)
        stated = {16: "16_64", 32: "32"}
        field = function.descriptor.get
        return Permission(
            fast,
            frozenset(bits for bits, name in stated.items() if field(f"float_denorm_mode_{name}") == 0),
            any(field(f"float_round_mode_{name}") in _DIRECTED_ROUNDINGS for name in stated.values()),
        )


class ArithmeticForm(NamedTuple):
    kind: str
    bits: int
    is_packed: bool


@dataclass(frozen=True)
class MultiplyAdd:
    """It must find the `factors` as the multiply did, and the `addend` as the add did."""

    effects: Effects
    factors: frozenset[Register]
    addend: frozenset[Register]


def shape_of(effects: Effects) -> ArithmeticForm | None:
    """None but for a multiply, add or subtract without DPP, SDWA or an output modifier."""
    instruction = effects.instruction
    match = _ARITHMETIC.fullmatch(instruction.mnemonic)
    if not match or len(instruction.operands) != 3:
        return None
    if not instruction.modifiers.keys() <= {"clamp", *(_LISTS if match[1] else ())}:
        return None
    for source in instruction.operands[1:]:
        if source.sext or is_status_bit(source) or (source.constant is None and not source.registers):
            return None
        if match[1] and (source.neg or source.abs):
            return None
    return ArithmeticForm(match[2], int(match[3]), bool(match[1]))


@lru_cache(maxsize=4096)
def multiply_add(
    product: Effects, user: Effects, machine: Machine, permission: Permission
) -> MultiplyAdd | None:
    """None unless both have one type, and just one source of the add is the multiply's result."""
    made, used = shape_of(product), shape_of(user)
    if not made or not used or made.kind != "mul" or used.kind == "mul" or made[1:] != used[1:]:
        return None
    result, *factors = product.instruction.operands
    sources = user.instruction.operands[1:]
    places = [index for index, each in enumerate(sources) if each.registers == result.registers]
    if len(places) != 1 or sources[places[0]].abs or product.instruction.modifiers.get("clamp"):
        return None
    spell = _packed if used.is_packed else _plain
    clamp = " clamp" * bool(user.instruction.modifiers.get("clamp"))
    for text in spell(product.instruction, user.instruction, places[0], used, permission):
        effects = machine.decode(parse_instruction(text + clamp, user.instruction.line))
        if not encoding_faults(effects, machine.isa) and not any(faulty_forms(machine.chip, effects)):
            named = {register for factor in factors for register in factor.registers}
            addend = user.read_set.intersection(sources[1 - places[0]].registers)
            return MultiplyAdd(effects, product.read_set & effects.read_set & named, addend)
    return None


def _plain(
    product: Instruction, user: Instruction, place: int, shape: ArithmeticForm, permission: Permission
) -> Iterator[str]:
    result, *sources = user.operands
    term, addend = (_negated(sources[at], _SUBTRAHEND.get(shape.kind) == at) for at in (place, 1 - place))
    if term.neg and permission.directed:
        return
    opcodes = [
        *(_FUSED[shape.bits] if permission.fast else ()),
        *(_ROUNDED_TWICE[shape.bits] if shape.bits in permission.flushed else ()),
    ]
    for opcode in opcodes:
        for signed, other in permutations(product.operands[1:]):
            for factors in permutations((_negated(signed, term.neg), other)):
                words = [_word(each, shape.bits) for each in (result, *factors, addend)]
                if opcode in _ACCUMULATING and words.pop() != result.text:
                    continue
                if all(words):
                    yield f"{opcode} {', '.join(words)}"


def _negated(operand: Operand, is_negated: bool) -> Operand:
    return replace(operand, neg=operand.neg != is_negated)


def _word(operand: Operand, bits: int) -> str:
    """A constant takes its sign into its value, as a literal must. Empty if it cannot."""
    number = operand.constant
    if number is None:
        return "-" * operand.neg + (f"|{operand.text}|" if operand.abs else operand.text)
    if not operand.neg and not operand.abs:
        return operand.text
    if isinstance(number, float):
        return repr((abs(number) if operand.abs else number) * (-1 if operand.neg else 1))
    sign = 1 << bits - 1
    return "" if bits == 64 else hex(number % (sign if operand.abs else 2 * sign) ^ sign * operand.neg)


def _packed(
    product: Instruction, user: Instruction, place: int, shape: ArithmeticForm, permission: Permission
) -> Iterator[str]:
    """Each lane takes the factors of that lane of the product which it selected."""
    lists: dict[str, list[int]] = {}
    for select, negate in zip(_LISTS[:2], _LISTS[2:], strict=True):
        lane, is_negated = (modifier_bit(user, name, place) for name in (select, negate))
        for name, products in ((select, _LISTS[lane]), (negate, _LISTS[2 + lane])):
            lists[name] = [modifier_bit(product, products, factor) for factor in (0, 1)]
            lists[name].append(modifier_bit(user, name, 1 - place))
        lists[negate][0] ^= is_negated
        if is_negated and permission.directed:
            return
    sources = [*product.operands[1:], user.operands[2 - place]]
    for index, source in enumerate(sources):
        # What hardware reads as the high half of a constant is not documented.
        is_high = lists["op_sel"][index] or lists["op_sel_hi"][index]
        if not source.registers and (is_high or not is_inline(source.constant, shape.bits)):
            return
    stated = (name for name in _LISTS if lists[name] != [int(name == "op_sel_hi")] * 3)
    modifiers = "".join(f" {name}:[{','.join(map(str, lists[name]))}]" for name in stated)
    if permission.fast:
        operands = ", ".join(each.text for each in (user.operands[0], *sources))
        yield f"v_pk_fma_f{shape.bits} {operands}{modifiers}"
