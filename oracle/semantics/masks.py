"""The two ways in which a value leaves its lane: as a bit of a mask, or by being read from another lane."""

from shadowfill.oracle.semantics.bits import TRUE, all_of, invert, sext
from shadowfill.oracle.semantics.terms import (
    Term,
    apply,
    constant,
    extract,
    integer,
    is_call,
    lane_bit,
    select,
)

BALLOT, GATHER = "the mask of all lanes' conditions", "a read of another lane"


def ballot(condition: Term, active: Term) -> Term:
    """Each lane's condition in its bit, and 0 for those that are not `active`."""
    return all_of(_of_all_lanes(condition), active)


def _of_all_lanes(condition: Term) -> Term:
    if condition.value is not None:
        return constant(-condition.value, 64)
    if condition.op == "xor" and TRUE in condition.args:
        return invert(_of_all_lanes(invert(condition)))
    return apply(BALLOT, [condition], 64)


def gather(value: Term, lane: Term) -> Term:
    """The value in the lane that the low six bits of `lane` name."""
    return apply(GATHER, (value, extract(lane, 0, 6)), value.bits)


def bit_by_bit(mask: Term, depth: int = 8) -> Term:
    """A term for any one bit of masks that are combined bitwise. If two are equal, so are the masks."""
    if is_call(mask, BALLOT):
        return sext(mask.args[0], 64)
    if depth and mask.op in ("and", "or", "xor"):
        return integer(mask.op, *(bit_by_bit(arg, depth - 1) for arg in mask.args))
    return mask if mask.value is not None else apply("a bit of another lane", [mask], 64)


def own_bit(mask: Term, active: Term, depth: int = 8) -> Term:
    """This lane's bit of the mask, given that it is one of the `active` lanes."""
    if mask is active:
        return TRUE
    if is_call(mask, BALLOT):
        return mask.args[0]
    if depth and mask.op in ("and", "or", "xor"):
        return integer(mask.op, *(own_bit(arg, active, depth - 1) for arg in mask.args))
    if depth and mask.op == "select":
        return select(mask.args[0], *(own_bit(arg, active, depth - 1) for arg in mask.args[1:]))
    return lane_bit(extract(mask, 0, 32), extract(mask, 32, 32))
