"""Each rule by which a constructor rewrites a term, proved by Z3 against the term as it was asked for."""

from concurrent.futures import ThreadPoolExecutor

import pytest
import z3

from shadowfill.oracle.semantics.arithmetic import Flags, fabs, fconvert, fma, fmul, fneg
from shadowfill.oracle.semantics.floats import FORMATS, IEEE, NEAREST, TOWARD_ZERO, UPWARD
from shadowfill.oracle.semantics.smt import express
from shadowfill.oracle.semantics.terms import Term, concat, cone, constant, extract, integer, select, symbol
from shadowfill.oracle.semantics.z3_context import context

X, Y, Z = (symbol(name, 16) for name in "xyz")
BIT, ONES, CONTROL = symbol("bit", 1), constant(-1, 16), symbol("control", 5)
NEAR, CHOP, UP = (constant(IEEE | rounding, 5) for rounding in (NEAREST, TOWARD_ZERO, UPWARD))


def raw(op, *args, bits=16, detail=None):
    return Term(op, args, bits, Flags() if op in ("fadd", "fmul", "fma") else detail)


def are_equal(one, other, *, but_for_nans):
    """A new thread has a new Z3 context. In a used one, the time of these proofs is a matter of luck."""
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(_are_equal, one, other, but_for_nans).result()


def _are_equal(one, other, but_for_nans):
    meaning = {}
    for term in cone([one, other]):
        args = [meaning[arg] for arg in term.args]
        meaning[term] = (
            z3.BitVec(term.detail, term.bits, context()) if term.op == "symbol" else express(term, args)
        )
    solver = z3.Solver(ctx=context())
    solver.add(meaning[one] != meaning[other])
    if but_for_nans:
        form = FORMATS[one.bits]
        solver.add(z3.Or(*(z3.ULE(meaning[each] & form.sign - 1, form.infinity) for each in (one, other))))
    return solver.check() == z3.unsat


EXACT = {
    "two negations": (raw("fneg", raw("fneg", X)), fneg(fneg(X))),
    "the size of a negation": (raw("fabs", raw("fneg", raw("fabs", X))), fabs(fneg(fabs(X)))),
    "a sum commutes": (raw("fadd", X, Y, CONTROL), raw("fadd", Y, X, CONTROL)),
    "a product commutes": (raw("fmul", X, Y, NEAR), raw("fmul", Y, X, NEAR)),
    "a factor's sign": (raw("fmul", X, raw("fneg", Y), UP), fmul(X, fneg(Y), UP)),
    "and with ones": (raw("and", X, ONES), integer("and", X, ONES)),
    "or with ones": (raw("or", ONES, X), integer("or", ONES, X)),
    "part of a pair": (
        raw("extract", raw("concat", X, Y, bits=32), bits=8, detail=20),
        extract(concat(X, Y), 20, 8),
    ),
    "parts joined": (X, concat(extract(X, 0, 5), extract(X, 5, 11))),
    "one mask twice": (
        raw("select", BIT, raw("select", BIT, X, Y), raw("select", BIT, Y, Z)),
        select(BIT, select(BIT, X, Y), select(BIT, Y, Z)),
    ),
}
BUT_FOR_NANS = {
    "a product's sign, to nearest": (raw("fneg", fmul(X, Y, NEAR)), fneg(fmul(X, Y, NEAR))),
    "a product's sign, toward zero": (raw("fneg", fmul(X, Y, CHOP)), fneg(fmul(X, Y, CHOP))),
    "a widened sign": (raw("fconvert", raw("fneg", X), CONTROL, bits=32), fconvert(fneg(X), 32, CONTROL)),
}


@pytest.mark.parametrize("rule", [*EXACT, *BUT_FOR_NANS])
def test_rule_holds(rule):
    assert are_equal(*(EXACT | BUT_FOR_NANS)[rule], but_for_nans=rule in BUT_FOR_NANS)


def test_a_sign_does_not_pass_upward_rounding():
    outside, inside = fneg(fmul(X, Y, UP)), fmul(fneg(X), Y, UP)
    assert outside is not inside
    assert not are_equal(outside, inside, but_for_nans=True)


def test_factors_and_signs_of_an_fma_have_one_form():
    assert fma(fneg(X), Y, Z, CONTROL) is fma(Y, fneg(X), Z, CONTROL) is fma(X, fneg(Y), Z, CONTROL)
    assert fma(X, Y, Z, CONTROL) is not fma(X, Z, Y, CONTROL)
