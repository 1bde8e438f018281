"""Floating-point terms in normal form: a product's signs gathered in one flag."""

from collections.abc import Sequence
from typing import NamedTuple

from shadowfill.oracle.semantics.floats import (
    NEAREST,
    ROUNDING,
    TOWARD_ZERO,
)
from shadowfill.oracle.semantics.terms import (
    Term,
    concat,
    constant,
    extract,
    integer,
    make,
    select,
)


class Flags(NamedTuple):
    """The product is `negated` before it is rounded. The others are MIR's, and change no value."""

    negated: bool = False
    contract: bool = False
    reassoc: bool = False


def fneg(x: Term) -> Term:
    if _is_symmetric_product(x):
        return make("fmul", x.args, x.bits, x.detail._replace(negated=not x.detail.negated))
    return x.args[0] if x.op == "fneg" else make("fneg", (x,), x.bits)


def fabs(x: Term) -> Term:
    x = _without_sign(x)[0]
    return x if x.op == "fabs" else make("fabs", (x,), x.bits)


def fadd(x: Term, y: Term, control: Term, *, contract: bool = False, reassoc: bool = False) -> Term:
    return make("fadd", (x, y, control), x.bits, Flags(contract=contract, reassoc=reassoc))


def fmul(x: Term, y: Term, control: Term, *, contract: bool = False) -> Term:
    factors, negated = _factors(x, y)
    return make("fmul", (*factors, control), x.bits, Flags(negated, contract))


def fma(x: Term, y: Term, z: Term, control: Term) -> Term:
    factors, negated = _factors(x, y)
    return make("fma", (*factors, z, control), x.bits, Flags(negated))


def mad(x: Term, y: Term, z: Term, control: Term) -> Term:
    """Rounds the product too, and flushes denormals whatever the mode says."""
    flushing = concat(extract(control, 0, 2), constant(0, 2), extract(control, 4, 1))
    return fadd(fmul(x, y, flushing), z, flushing)


def fconvert(x: Term, bits: int, control: Term) -> Term:
    unsigned, is_negated = _without_sign(x)
    if is_negated and bits > x.bits:  # widening is exact, so the sign may wait
        return fneg(make("fconvert", (unsigned, control), bits))
    return make("fconvert", (x, control), bits)


def fclamp(x: Term, nan_to_zero: Term) -> Term:
    return make("fclamp", (x, nan_to_zero), x.bits)


def _is_symmetric_product(x: Term) -> bool:
    """Whether -(a * b) is (-a) * b, but for the sign of a NaN."""
    return x.op == "fmul" and extract(x.args[2], 0, ROUNDING.bit_length()).value in (NEAREST, TOWARD_ZERO)


def _factors(x: Term, y: Term) -> tuple[tuple[Term, Term], bool]:
    (x, x_negated), (y, y_negated) = _without_sign(x), _without_sign(y)
    return (x, y), x_negated != y_negated


def _without_sign(x: Term) -> tuple[Term, bool]:
    if x.op == "fneg" or (x.value or 0) >> x.bits - 1 or (_is_symmetric_product(x) and x.detail.negated):
        return fneg(x), True
    return x, False


def rebuild(term: Term, args: Sequence[Term]) -> Term:
    """The same op on other arguments, in normal form again."""
    if tuple(args) == term.args:
        return term
    match term.op:
        case "extract":
            return extract(args[0], term.detail, term.bits)
        case "concat":
            return concat(*args)
        case "select":
            return select(*args)
        case "and" | "or":
            return integer(term.op, *args)
        case "fneg":
            return fneg(*args)
        case "fabs":
            return fabs(*args)
        case "fconvert":
            return fconvert(args[0], term.bits, args[1])
        case "fadd":
            return fadd(*args, contract=term.detail.contract, reassoc=term.detail.reassoc)
        case "fmul":
            return fmul(signed_factor(term, args[0]), args[1], args[2], contract=term.detail.contract)
        case "fma":
            return fma(signed_factor(term, args[0]), *args[1:])
    return make(term.op, tuple(args), term.bits, term.detail)


def signed_factor(product: Term, factor: Term) -> Term:
    """The factor with the sign that an `fmul` or `fma` keeps in its flags."""
    return fneg(factor) if product.detail.negated else factor
