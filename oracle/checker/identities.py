"""Brings to one form values that differ only in work that can be left out. The tests prove each rule."""

from collections.abc import Iterator, Sequence

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.segments import Item, Side, flattened
from shadowfill.oracle.semantics.operands import NotModelled, Read, whole
from shadowfill.oracle.semantics.terms import Term, constant, integer, make
from shadowfill.targets.amdgpu.effects import Effects, Trait

_HALF = constant(16)
# By these numbers a selector of `v_perm_b32` picks a byte of the low half of either source.
_LOW_BYTES = {0, 1, 4, 5}
_TWO_BYTES_UP = 0x02020202
_DWORD = 1, (False, False, False)  # an operand of one register, without negation or the like


def simplest(effects: Effects, read: Read, values: dict[Register, Term]) -> dict[Register, Term]:
    """`values` are what the instruction writes."""
    if effects.opcode not in ("v_add_u32", "v_perm_b32") or len(values) != 1:
        return values
    ((register, value),) = values.items()
    if value.op == "add":
        return {register: _without_zero(effects, read) or value}
    is_permuted = value.op == "apply" and effects.opcode == "v_perm_b32" and _is_plain(effects)
    return {register: _from_high_halves(value) or value} if is_permuted else values


def last_constants(side: Side, items: Sequence[Item]) -> Iterator[Effects]:
    """The moves of a constant to an SGPR that always run and stay: running them again changes nothing."""
    written: set[Register] = set()
    for item in reversed(items):
        code = flattened([item])
        if any(Trait.OPAQUE in one.traits or one in side.indexed for one in code):
            return
        if isinstance(item, Effects) and item.opcode == "s_mov_b32" and written.isdisjoint(item.writes):
            result, source = item.instruction.operands
            if isinstance(source.constant, int) and register_file(result.registers[0]) == "s":
                yield item
        written.update(*(one.writes for one in code))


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
    """Of a choice between two values, one of them shifted down by half: the same, shifted up by half."""
    if choice.op != "apply" or choice.detail[0] != "v_cndmask_b32":
        return None
    signature, arms, rest = choice.detail[1], choice.args[:2], choice.args[2:]
    if signature.modifiers or signature.reads_result or signature.forms[:2] != (_DWORD, _DWORD):
        return None
    is_shifted = [arm.op == "lshr" and arm.args[1] is _HALF for arm in arms]
    if sorted(is_shifted) != [False, True]:
        return None
    raised = (
        arm.args[0] if was else integer("shl", arm, _HALF) for arm, was in zip(arms, is_shifted, strict=True)
    )
    return make("apply", (*raised, *rest), choice.bits, choice.detail)
