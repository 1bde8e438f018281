"""The scalar idioms by which code sets lane masks and tests conditions, so that each has one form."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.identities import simplest
from shadowfill.oracle.checker.lane_sets import LaneSets, inverted
from shadowfill.oracle.checker.spill_slots import moved
from shadowfill.oracle.semantics.amdgpu import results
from shadowfill.oracle.semantics.operands import NotModelled, Read, whole
from shadowfill.oracle.semantics.terms import Term, concat, constant, extract, integer, signed
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.forms import VCC

EXEC = ("exec_lo", "exec_hi")
# VCC as it was when last written whole. Up to gfx9 a write to one half does not update VCCZ
# (`partialVCCWritesUpdateVCCZ` in LLVM), and a scalar load is not known to.
VCCZ = ("vccz_lo", "vccz_hi")
IN_STATUS = ("scc", *VCC, *VCCZ, *EXEC)

_COMPARE = re.compile(r"s_cmp(k?)_(eq|lg|lt|le|gt|ge)_([iu])32")
_MASK_OP = re.compile(r"s_(n|xn)?(and|or|xor)(?:n([12]))?(_saveexec)?_b64")
_ONE, _ZERO = constant(1), constant(0)


@lru_cache(maxsize=1024)
def is_vector(register: Register) -> bool:
    return register_file(register) in ("v", "a")


@dataclass(frozen=True)
class Condition:
    """A branch goes to `targets[0]` if `value` is zero, else to `targets[1]`."""

    value: Term
    targets: tuple[int, ...]


def condition(tested: Sequence[Term], targets: tuple[int, ...]) -> Condition:
    """Only one of the targets is left if the outcome is known."""
    if all(term.value is not None for term in tested):
        return Condition(_ZERO, (targets[any(term.value for term in tested)],))
    if len(tested) > 1:
        return Condition(_is_set(integer("or", *tested)), targets)
    (flag,) = tested
    if flag.op == "xor" and _ONE in flag.args:  # SCC is 0 or 1
        return Condition(flag.args[flag.args[0] is _ONE], targets[::-1])
    return Condition(flag, targets)


def normal_results(effects: Effects, read: Read, sets: LaneSets) -> dict[Register, Term]:
    if mask_op := _MASK_OP.fullmatch(effects.opcode):
        with suppress(NotModelled):
            return _mask_results(effects, mask_op, read, sets)
    if sources := moved(effects):
        return {register: read(source) for register, source in sources.items()}
    values = simplest(effects, read, results(effects, read))
    operands = effects.instruction.operands
    with suppress(NotModelled):
        if compare := _COMPARE.fullmatch(effects.opcode):
            x, y = (whole(operand, 32, read) for operand in operands)
            if compare[1]:  # 16 bits, extended as the type says
                y = constant(signed(y.detail & 0xFFFF, 16) if compare[3] == "i" else y.detail & 0xFFFF)
            values["scc"] = _compared(compare[2], x, y, is_signed=compare[3] == "i")
        elif effects.opcode == "s_add_i32":
            total = values[effects.writes[0]]
            flips = (integer("xor", total, whole(operand, 32, read)) for operand in operands[1:])
            values["scc"] = integer("lshr", integer("and", *flips), constant(31))
    return values


def halves(value: Term) -> tuple[Term, Term]:
    return extract(value, 0, 32), extract(value, 32, 32)


def _mask_results(effects: Effects, name: re.Match[str], read: Read, sets: LaneSets) -> dict[Register, Term]:
    negation, operation, inverted_source, saves = name.groups()
    result, *operands = effects.instruction.operands
    sources = [whole(operand, 64, read) for operand in operands] + [concat(*map(read, EXEC))] * bool(saves)
    if len(result.registers) != 2 or (saves and result.registers == EXEC):
        raise NotModelled
    if inverted_source:
        sources[int(inverted_source) - 1] = inverted(sources[int(inverted_source) - 1])
    mask = integer("xor" if negation == "xn" else operation, *sources)
    pair = halves(sets.canonical(inverted(mask) if negation else mask))
    values = dict(zip(result.registers, map(read, EXEC) if saves else pair, strict=True))
    if saves:
        values |= zip(EXEC, pair, strict=True)
    return values | {"scc": _is_set(integer("or", *pair))}


def _is_set(value: Term) -> Term:
    return integer("umin", value, _ONE)


def _compared(relation: str, x: Term, y: Term, *, is_signed: bool) -> Term:
    """A relation and its opposite differ by one `xor`, which a branch takes off again."""
    if relation in ("eq", "lg"):
        holds = _is_set(integer("xor", x, y))
    else:
        low, high = (x, y) if relation in ("lt", "ge") else (y, x)
        if is_signed:
            low, high = (integer("xor", one, constant(1 << 31)) for one in (low, high))
        holds = _is_set(integer("sub", integer("umax", low, high), low))
    return integer("xor", holds, _ONE) if relation in ("eq", "ge", "le") else holds
