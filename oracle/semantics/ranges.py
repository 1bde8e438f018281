"""What a term can be, given the ranges of its symbols: a least and a greatest value, and the known bits."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from shadowfill.oracle.semantics.masks import GATHER
from shadowfill.oracle.semantics.terms import MARK, Term, compute, is_call, is_free, routine_of


class Range(NamedTuple):
    """Of unsigned values. Each has all the bits of `ones`, and none outside `maybe`."""

    low: int
    high: int
    ones: int
    maybe: int

    @property
    def value(self) -> int | None:
        return self.low if self.low == self.high else None

    def joined(self, other: "Range") -> "Range":
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Range(low, high, self.ones & other.ones, self.maybe | other.maybe)

    def widened(self, other: "Range", bits: int) -> "Range":
        """Holds both. Whatever has changed once goes all the way, so that a loop settles."""
        if (both := self.joined(other)) == self:
            return self
        return _with_low_bits(both, _trailing_zeros(both.ones ^ both.maybe, bits), bits)


def exactly(value: int) -> Range:
    return Range(value, value, value, value)


def with_bits(maybe: int, ones: int = 0) -> Range:
    return Range(ones, maybe, ones, maybe)


def anything(bits: int) -> Range:
    return with_bits((1 << bits) - 1)


def between(low: int, high: int) -> Range:
    free = (1 << (low ^ high).bit_length()) - 1
    return Range(low, high, low & ~free, low | free)


def ranges_of(terms: Sequence[Term], symbols: Mapping[Term, Range]) -> dict[Term, Range]:
    """`terms` are a cone. A symbol's range holds in every lane that the terms may look at."""
    found: dict[Term, Range] = {}
    for term in terms:
        args = [found[arg] for arg in term.args]
        values = [arg.low for arg in args if arg.low == arg.high]
        if is_call(term, GATHER) or routine_of(term) is MARK:
            found[term] = args[0]
        elif is_free(term):
            found[term] = symbols.get(term) or anything(term.bits)
        elif len(values) == len(args):
            found[term] = exactly(compute(term, values))
        else:
            found[term] = _range(term, *args)
    return found


def _range(term: Term, *args: Range) -> Range:
    bits, x, y = term.bits, args[0], args[-1]
    top = (1 << bits) - 1
    match term.op:
        case "and":
            return _both(with_bits(x.maybe & y.maybe, x.ones & y.ones), between(0, min(x.high, y.high)))
        case "or":
            within = between(max(x.low, y.low), min(top, x.high + y.high))
            return _both(with_bits(x.maybe | y.maybe, x.ones | y.ones), within)
        case "xor":
            return with_bits((x.maybe | y.maybe) & ~(x.ones & y.ones), x.ones & ~y.maybe | y.ones & ~x.maybe)
        case "add" | "sub" | "mul":
            return _arithmetic(term.op, x, y, bits)
        case "shl" if y.value is not None and y.low < bits:
            moved = Range(*(each << y.low for each in x))
            return moved if moved.maybe <= top else with_bits(moved.maybe & top, moved.ones & top)
        case "lshr" | "ashr" if y.value is not None and (term.op == "lshr" or x.high <= top >> 1):
            return Range(*(each >> min(y.low, bits) for each in x))
        case "extract":
            moved = Range(*(each >> term.detail for each in x))
            return moved if moved.maybe <= top else with_bits(moved.maybe & top, moved.ones & top)
        case "concat":
            return Range(*(low | high << term.args[0].bits for low, high in zip(x, y, strict=True)))
        case "select":
            return args[1].joined(y) if x.value is None else args[1] if x.value else y
        case "umin" | "umax":
            pick = min if term.op == "umin" else max
            return _both(x.joined(y), between(pick(x.low, y.low), pick(x.high, y.high)))
        case "eq" if x.ones & ~y.maybe or y.ones & ~x.maybe:
            return exactly(0)
    return anything(bits)


def _arithmetic(op: str, x: Range, y: Range, bits: int) -> Range:
    """The low bits that are known in both are known in the result, whether or not it wraps round."""
    if op == "add" and not x.maybe & y.maybe:
        return Range(x.low + y.low, x.high + y.high, x.ones | y.ones, x.maybe | y.maybe)
    known = _trailing_zeros(x.ones ^ x.maybe | y.ones ^ y.maybe, bits)
    if op == "add":
        low, high, least_bits = x.low + y.low, x.high + y.high, x.ones + y.ones
    elif op == "sub":
        low, high, least_bits = x.low - y.high, x.high - y.low, x.ones - y.ones
    else:
        low, high, least_bits = x.low * y.low, x.high * y.high, x.ones * y.ones
        known = min(bits, max(known, _trailing_zeros(x.maybe, bits) + _trailing_zeros(y.maybe, bits)))
    aligned, top = _with_low_bits(exactly(least_bits), known, bits), (1 << bits) - 1
    return _both(aligned, between(low & top, high & top)) if low >> bits == high >> bits else aligned


def _with_low_bits(source: Range, known: int, bits: int) -> Range:
    ones = source.ones & (1 << known) - 1
    return with_bits(ones | (1 << bits) - (1 << known), ones)


def _both(one: Range, other: Range) -> Range:
    ones, maybe = one.ones | other.ones, one.maybe & other.maybe
    return Range(max(one.low, other.low, ones), min(one.high, other.high, maybe), ones, maybe)


def _trailing_zeros(value: int, bits: int) -> int:
    return (value & -value).bit_length() - 1 if value else bits
