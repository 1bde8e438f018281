import pytest

from shadowfill.oracle.semantics.arithmetic import fadd, fma, fmul, fneg
from shadowfill.oracle.semantics.floats import IEEE
from shadowfill.oracle.semantics.reassociation import is_reassociation
from shadowfill.oracle.semantics.terms import constant, symbol

P, Q, R, S, T = map(symbol, "pqrst")
MODE = constant(IEEE, 5)
FUSED = fma(P, Q, fmul(R, S, MODE, contract=True), MODE)
CHAIN = fma(P, Q, fma(R, S, T, MODE), MODE)


def add(x, y, flags=""):
    return fadd(x, y, MODE, contract="c" in flags, reassoc="r" in flags)


@pytest.mark.parametrize(
    ("before", "after", "is_allowed"),
    [
        (add(FUSED, T, "cr"), CHAIN, True),
        (add(FUSED, T, "c"), CHAIN, False),
        (add(FUSED, T, "r"), CHAIN, False),
        (add(FUSED, fneg(T), "cr"), CHAIN, False),
        (add(FUSED, T, "cr"), fma(P, Q, T, MODE), False),
        (fmul(add(FUSED, T, "cr"), P, MODE), fmul(P, CHAIN, MODE), True),
        (add(add(P, Q, "r"), R, "r"), add(P, add(Q, R)), True),
        (add(add(P, Q), R, "r"), add(P, add(Q, R)), False),
        (add(add(P, Q, "r"), R), add(P, add(Q, R)), False),
        (add(fneg(add(P, Q, "r")), R, "r"), add(fneg(P), add(fneg(Q), R)), True),
    ],
)
def test_a_sum_is_regrouped_only_as_its_flags_allow(before, after, is_allowed):
    assert is_reassociation(before, after, contract=False) == is_allowed
