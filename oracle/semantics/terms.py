"""Hash-consed terms over bit vectors: what a register holds in any one lane.

Equal terms are one object, so `is` compares them. The constructors bring terms to a normal form,
by rules that the tests prove with Z3.
"""

import itertools
import operator
import threading
from collections.abc import Callable, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import reduce
from typing import Any
from weakref import WeakValueDictionary

from shadowfill.oracle.semantics import floats
from shadowfill.oracle.semantics.floats import FORMATS


class Term:
    """`detail` is a constant's value, a symbol's name, or what else tells one use of `op` from another.

    `serial` grows with each new term, so a term's exceeds those of its arguments. `plain` and `opened`
    are where `contraction.unfused` and `definitions.exact` remember their answers.
    """

    __slots__ = ("__weakref__", "args", "bits", "detail", "op", "opened", "plain", "serial")

    def __init__(self, op: str, args: tuple["Term", ...], bits: int, detail: Any):
        self.op, self.args, self.bits, self.detail = op, args, bits, detail
        self.serial = next(_SERIALS)
        self.plain: Term | bool = False
        self.opened: Term | bool = False

    @property
    def value(self) -> int | None:
        return self.detail if self.op == "constant" else None

    def __repr__(self) -> str:
        if self.op == "constant":
            return hex(self.detail)
        return str(self.detail) if self.op == "symbol" else f"<{self.op} {self.detail} #{self.serial}>"


_SERIALS = itertools.count()
_TERMS: WeakValueDictionary[Hashable, Term] = WeakValueDictionary()
_ADDING = threading.Lock()  # a weak table's `setdefault` is not atomic


def signed(value: int, bits: int) -> int:
    return value - (value >> bits - 1 << bits)


_COMMUTATIVE: dict[str, Callable[[int, int], int]] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "add": operator.add,
    "mul": operator.mul,
    "umin": min,
    "umax": max,
    "eq": operator.eq,
}
_COMMUTES = frozenset({*_COMMUTATIVE, "fadd", "fmul", "fma"})
# Arithmetic on constants is not folded, so that a loop's first iteration has the form of the others.
_FOLDED = frozenset({"extract", "concat", "fneg", "fabs"})
# What each interpreted op gives for concrete arguments, before it is cut to the term's width.
_MEANINGS: dict[str, Callable[..., int]] = {
    "constant": lambda term: term.detail,
    "extract": lambda term, x: x >> term.detail,
    "concat": lambda term, low, high: low | high << term.args[0].bits,
    "select": lambda term, bit, x, y: x if bit else y,
    "sub": lambda term, x, y: x - y,
    "shl": lambda term, x, y: x << min(y, term.bits),
    "lshr": lambda term, x, y: x >> min(y, term.bits),
    "ashr": lambda term, x, y: signed(x, term.bits) >> min(y, term.bits),
    "ult": lambda term, x, y: x < y,
    "slt": lambda term, x, y: signed(x, term.args[0].bits) < signed(y, term.args[0].bits),
    "fneg": lambda term, x: x ^ 1 << term.bits - 1,
    "fabs": lambda term, x: x & ~(1 << term.bits - 1),
    "fadd": lambda term, x, y, control: floats.add(FORMATS[term.bits], x, y, control),
    "fmul": lambda term, x, y, control: floats.multiply(
        FORMATS[term.bits], x ^ term.detail.negated << term.bits - 1, y, control
    ),
    "fma": lambda term, x, y, z, control: floats.multiply_add(
        FORMATS[term.bits], x ^ term.detail.negated << term.bits - 1, y, z, control
    ),
    "fconvert": lambda term, x, control: floats.convert(
        FORMATS[term.args[0].bits], FORMATS[term.bits], x, control
    ),
    "fclamp": lambda term, x, nan_to_zero: floats.clamp(FORMATS[term.bits], x, nan_to_zero),
    "fflush": lambda term, x, keep: x if keep else floats.flush(FORMATS[term.bits], x),
    "fquiet": lambda term, x: FORMATS[term.bits].nan if FORMATS[term.bits].is_nan(x) else x,
    "fround": lambda term, x: floats.integral(FORMATS[term.bits], x, term.detail),
    "tofloat": lambda term, x, control: floats.from_integer(
        FORMATS[term.bits], signed(x, term.args[0].bits), control
    ),
    "toint": lambda term, x: floats.to_integer(FORMATS[term.args[0].bits], x, term.bits),
}


def compute(term: Term, arguments: Sequence[int]) -> int:
    """The value of an interpreted term, given those of its arguments."""
    meaning = _COMMUTATIVE.get(term.op)
    value = meaning(*arguments) if meaning else _MEANINGS[term.op](term, *arguments)
    return value & (1 << term.bits) - 1


def is_free(term: Term) -> bool:
    """Whether nothing is known of its value."""
    return term.op in ("symbol", "apply")


def make(op: str, args: tuple[Term, ...], bits: int, detail: Hashable = None) -> Term:
    """The one term of this form. A commutative op keeps its arguments as it first got them."""
    # Serials in place of the arguments, so that the table keeps no term alive.
    serials = [arg.serial for arg in args]
    if _commutes(op, detail):
        serials[:2] = sorted(serials[:2])
    key = (op, bits, detail, *serials)
    term = _TERMS.get(key)
    if term is not None:
        return term
    term = Term(op, args, bits, detail)
    if op in _FOLDED and all(arg.op == "constant" for arg in args):
        return constant(compute(term, [arg.detail for arg in args]), bits)
    with _ADDING:
        return _TERMS.setdefault(key, term)


def constant(value: int, bits: int = 32) -> Term:
    return make("constant", (), bits, value & (1 << bits) - 1)


def symbol(name: str, bits: int = 32) -> Term:
    return make("symbol", (), bits, name)


def apply(
    name: str, args: Iterable[Term], bits: int = 32, detail: Hashable = (), commutes: bool = False
) -> Term:
    """An uninterpreted function. It may look at its arguments in other lanes too."""
    return make("apply", tuple(args), bits, (name, detail, commutes))


UNCERTAIN = "uncertain"


def uncertain(what: str, args: Iterable[Term], bits: int = 32) -> Term:
    """A value on which the hardware's guides are silent. No counterexample may rest on it."""
    return apply(UNCERTAIN, args, bits, what)


@dataclass(frozen=True, eq=False)
class Routine:
    """What a function that Z3 does not know gives in one lane; None where that is not known either.

    `run` takes a `nudge` and the arguments. Unless it `is_exact`, a nudge of -1 or 1 gives an end of the
    range in which the hardware's result lies. One that `mixes_lanes` holds only if all lanes are alike.
    """

    run: Callable[..., int | None] = field(repr=False)
    is_exact: bool = True
    mixes_lanes: bool = False


MARK = Routine(lambda nudge, value: value)


def marked(name: str, term: Term) -> Term:
    """The same value, which no proof takes for the term without the mark."""
    return apply(name, [term], term.bits, MARK)


def routine_of(term: Term) -> Routine | None:
    return term.detail[1] if term.op == "apply" and isinstance(term.detail[1], Routine) else None


def is_call(term: Term, name: str) -> bool:
    return term.op == "apply" and term.detail[0] == name


def extract(term: Term, low: int, bits: int) -> Term:
    while term.op in ("extract", "concat") and bits < term.bits:
        first = term.args[0]
        if term.op == "extract":
            term, low = first, low + term.detail
        elif low + bits <= first.bits:
            term = first
        elif low >= first.bits:
            term, low = term.args[1], low - first.bits
        else:
            break
    return term if bits == term.bits else make("extract", (term,), bits, low)


def concat(*parts: Term) -> Term:
    """The first part is the least significant."""
    return reduce(_join, parts)


def _join(low: Term, high: Term) -> Term:
    bits = low.bits + high.bits
    if low.op == high.op == "extract" and low.args == high.args and high.detail == low.detail + low.bits:
        return extract(low.args[0], low.detail, bits)
    return make("concat", (low, high), bits)


def integer(op: str, x: Term, y: Term) -> Term:
    """`and`, `or`, `xor`, `add`, `sub`, `mul`, `umin`, `umax`, `shl`, `lshr` or `ashr`."""
    for ones, other in ((x, y), (y, x)):
        if op in ("and", "or") and ones.value == (1 << x.bits) - 1:
            return other if op == "and" else ones
    return make(op, (x, y), x.bits)


def is_commutative(term: Term) -> bool:
    """Whether its first two arguments may change places."""
    return _commutes(term.op, term.detail)


def _commutes(op: str, detail: Any) -> bool:
    return bool(detail[2]) if op == "apply" else op in _COMMUTES


LANE = symbol("lane", 6)


def lane_bit(low: Term, high: Term) -> Term:
    """This lane's bit of a 64-bit mask."""
    mask = concat(low, high)
    if mask.value in (0, (1 << 64) - 1):
        return extract(mask, 0, 1)
    return extract(integer("lshr", mask, concat(LANE, constant(0, 58))), 0, 1)


def given(bit: Term, term: Term) -> Term:
    """The term as it is in lanes where `bit` is set."""
    return term.args[1] if term.op == "select" and term.args[0] is bit else term


def select(bit: Term, chosen: Term, other: Term) -> Term:
    if bit.value is not None:
        return chosen if bit.value else other
    chosen = given(bit, chosen)
    if other.op == "select" and other.args[0] is bit:
        other = other.args[2]
    return chosen if chosen is other else make("select", (bit, chosen, other), chosen.bits)


def cone(roots: Iterable[Term], cut: Container[Term] = (), *, into_functions: bool = True) -> list[Term]:
    """The roots and all that they are made of, arguments first. Terms in `cut` are not opened."""
    seen = set(roots)
    pending = list(seen)
    while pending:
        term = pending.pop()
        if term not in cut and (into_functions or term.op != "apply"):
            fresh = [arg for arg in term.args if arg not in seen]
            seen.update(fresh)
            pending += fresh
    return sorted(seen, key=operator.attrgetter("serial"))
