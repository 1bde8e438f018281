"""The scalar idioms by which code sets lane masks and tests conditions, so that each has one form."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from shadowfill.ir.instruction import Register
from shadowfill.oracle.semantics.amdgpu import results
from shadowfill.oracle.semantics.operands import NotModelled, whole
from shadowfill.oracle.semantics.terms import Term, constant, integer, signed
from shadowfill.targets.amdgpu.effects import Effects

EXEC = ("exec_lo", "exec_hi")

_COMPARE = re.compile(r"s_cmp(k?)_(eq|lg|lt|le|gt|ge)_([iu])32")
_ONE, _ZERO, _ALL = constant(1), constant(0), constant(-1)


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


def normal_results(effects: Effects, read: Callable[[Register], Term]) -> dict[Register, Term]:
    values = results(effects, read)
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
    if effects.opcode.endswith("saveexec_b64"):
        values |= zip(operands[0].registers, map(read, EXEC), strict=True)
    elif effects.opcode == "s_andn2_b64" and len(operands[1].registers) == len(operands[2].registers) == 2:
        for result, kept, cleared in zip(*(operand.registers for operand in operands), strict=True):
            if read(cleared) in (_ZERO, _ALL):
                values[result] = read(kept) if read(cleared) is _ZERO else _ZERO
    return values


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
