"""Integer functions, built from the few ops that terms have. A condition is a term of one bit."""

from collections.abc import Callable
from functools import reduce

from shadowfill.oracle.semantics.terms import Term, concat, constant, extract, integer, make, select

TRUE, FALSE = constant(1, 1), constant(0, 1)


def zext(x: Term, bits: int) -> Term:
    return concat(x, constant(0, bits - x.bits)) if bits > x.bits else extract(x, 0, bits)


def sext(x: Term, bits: int) -> Term:
    more = bits - x.bits
    return (
        concat(x, select(sign_bit(x), constant(-1, more), constant(0, more))) if more > 0 else zext(x, bits)
    )


def extend(x: Term, bits: int, is_signed: bool) -> Term:
    return sext(x, bits) if is_signed else zext(x, bits)


def sign_bit(x: Term) -> Term:
    return extract(x, x.bits - 1, 1)


def pieces(x: Term, bits: int) -> list[Term]:
    """The least significant first."""
    return [extract(x, low, bits) for low in range(0, x.bits, bits)]


def invert(x: Term) -> Term:
    ones = constant(-1, x.bits)
    if x.op == "xor" and ones in x.args:
        return x.args[x.args[0] is ones]
    return integer("xor", x, ones)


def all_of(*terms: Term) -> Term:
    return reduce(lambda x, y: integer("and", x, y), terms)


def any_of(*terms: Term) -> Term:
    return reduce(lambda x, y: integer("or", x, y), terms)


def total(*terms: Term) -> Term:
    return reduce(lambda x, y: integer("add", x, y), terms)


def equals(x: Term, y: Term | int) -> Term:
    return make("eq", (x, constant(y, x.bits) if isinstance(y, int) else y), 1)


def less(x: Term, y: Term, is_signed: bool = False) -> Term:
    return make("slt" if is_signed else "ult", (x, y), 1)


def compared(relation: str, x: Term, y: Term, is_signed: bool) -> Term:
    """`eq`, `ne` or `lg`, `lt`, `le`, `gt` or `ge`."""
    if relation in ("eq", "ne", "lg"):
        holds = equals(x, y)
    else:
        holds = less(x, y, is_signed) if relation in ("lt", "ge") else less(y, x, is_signed)
    return holds if relation in ("eq", "lt", "gt") else invert(holds)


def minimum(x: Term, y: Term, is_signed: bool) -> Term:
    return select(less(x, y, True), x, y) if is_signed else integer("umin", x, y)


def maximum(x: Term, y: Term, is_signed: bool) -> Term:
    return select(less(x, y, True), y, x) if is_signed else integer("umax", x, y)


def absolute(x: Term) -> Term:
    return select(sign_bit(x), integer("sub", constant(0, x.bits), x), x)


def saturated(wide: Term, bits: int, is_signed: bool) -> Term:
    """A signed number, brought into the range of a narrower type."""
    low, high = (-(1 << bits - 1), (1 << bits - 1) - 1) if is_signed else (0, (1 << bits) - 1)
    within = minimum(maximum(wide, constant(low, wide.bits), True), constant(high, wide.bits), True)
    return extract(within, 0, bits)


def shift(op: str, x: Term, amount: Term) -> Term:
    """The amount counts modulo the width."""
    return integer(op, x, zext(extract(amount, 0, (x.bits - 1).bit_length()), x.bits))


def product(x: Term, y: Term, bits: int, is_signed: bool) -> Term:
    return integer("mul", extend(x, bits, is_signed), extend(y, bits, is_signed))


def high_product(x: Term, y: Term, is_signed: bool) -> Term:
    return extract(product(x, y, 2 * x.bits, is_signed), x.bits, x.bits)


def low_mask(width: Term, bits: int) -> Term:
    return invert(integer("shl", constant(-1, bits), zext(width, bits)))


def bit_field(x: Term, offset: Term, width: Term, is_signed: bool) -> Term:
    """A field that reaches past the top is what the shift leaves."""
    mask = low_mask(width, x.bits)
    field = all_of(shift("ashr" if is_signed else "lshr", x, offset), mask)
    if not is_signed:
        return field
    top = integer("xor", mask, integer("lshr", mask, constant(1, x.bits)))
    return integer("sub", integer("xor", field, top), top)


def reverse(x: Term) -> Term:
    return concat(*pieces(x, 1)[::-1])


def count_ones(x: Term) -> Term:
    return zext(total(*(zext(bit, 8) for bit in pieces(x, 1))), 32)


def trailing_zeros(x: Term) -> Term:
    """In 32 bits; -1 if no bit is set."""
    count = constant(-1)
    for index in reversed(range(x.bits)):
        count = select(extract(x, index, 1), constant(index), count)
    return count


def leading_zeros(x: Term) -> Term:
    return trailing_zeros(reverse(x))


def leading_signs(x: Term) -> Term:
    return leading_zeros(select(sign_bit(x), invert(x), x))


LOGIC: dict[str, Callable[[Term, Term], Term]] = {
    "and": all_of,
    "or": any_of,
    "xor": lambda x, y: integer("xor", x, y),
    "nand": lambda x, y: invert(all_of(x, y)),
    "nor": lambda x, y: invert(any_of(x, y)),
    "xnor": lambda x, y: invert(integer("xor", x, y)),
    "andn1": lambda x, y: all_of(invert(x), y),
    "andn2": lambda x, y: all_of(x, invert(y)),
    "orn1": lambda x, y: any_of(invert(x), y),
    "orn2": lambda x, y: any_of(x, invert(y)),
}
