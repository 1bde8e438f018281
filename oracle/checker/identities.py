"""Brings to one form values that differ only in work that can be left out. The tests prove each rule."""

from shadowfill.ir.instruction import Register
from shadowfill.oracle.semantics.operands import NotModelled, Read, whole
from shadowfill.oracle.semantics.terms import Term, constant, make, select
from shadowfill.targets.amdgpu.effects import Effects

_HALF = constant(16)
# By these numbers a selector of `v_perm_b32` picks a byte of the low half of either source.
_LOW_BYTES = {0, 1, 4, 5}
_TWO_BYTES_UP = 0x02020202


def simplest(effects: Effects, read: Read, values: dict[Register, Term]) -> dict[Register, Term]:
    """`values` are what the instruction writes."""
    if effects.opcode not in ("v_add_u32", "v_perm_b32") or len(values) != 1:
        return values
    ((register, value),) = values.items()
    if value.op == "add":
        return {register: _without_zero(effects, read) or value}
    is_permuted = value.op == "apply" and effects.opcode == "v_perm_b32" and _is_plain(effects)
    return {register: _from_high_halves(value) or value} if is_permuted else values


def _without_zero(effects: Effects, read: Read) -> Term | None:
    """Only a 0 in the text counts: the first sum of a counter from 0 must have the form of the others."""
    _, first, second = effects.instruction.operands
    for zero, other in ((first, second), (second, first)):
        if zero.constant == 0 and isinstance(zero.constant, int):
            try:
                return whole(other, 32, read)
            except NotModelled:
                return None
    return None


def _is_plain(effects: Effects) -> bool:
    sources = effects.instruction.operands[1:]
    is_marked = any(one.neg or one.abs or one.sext for one in sources)
    return not (effects.instruction.modifiers or is_marked) and all(
        len(one.registers) == 1 for one in sources
    )


def _from_high_halves(permuted: Term) -> Term | None:
    """The low halves of two values are the high halves of the same values shifted up."""
    first, second, selector, *rest = permuted.args
    if selector.value is None or not _LOW_BYTES.issuperset(selector.value.to_bytes(4, "little")):
        return None
    raised = _raised(first), _raised(second)
    if raised[0] is None or raised[1] is None:
        return None
    args = (raised[0], raised[1], constant(selector.value + _TWO_BYTES_UP), *rest)
    return make("apply", args, permuted.bits, permuted.detail)


def _raised(choice: Term) -> Term | None:
    """Of a choice between a constant and a value shifted down by half: the same, shifted up by half."""
    if choice.op != "select":
        return None
    bit, *arms = choice.args
    is_shifted = [arm.op == "lshr" and arm.args[1] is _HALF for arm in arms]
    if sorted(is_shifted) != [False, True] or arms[is_shifted.index(False)].value is None:
        return None
    return select(bit, *(arm.args[0] if arm.op == "lshr" else constant(arm.detail << 16) for arm in arms))
