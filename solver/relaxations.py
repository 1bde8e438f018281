"""Lower bounds that CP-SAT proves for problems too large to be solved whole."""

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Bound, Problem
from shadowfill.solver.attempt import decide
from shadowfill.solver.frames import Space
from shadowfill.solver.precedence import without_cautious_edges
from shadowfill.solver.reasons import explain_refutation


def raise_bound(problem: Problem, bound: Bound, upper: int, budget: Budget) -> Bound:
    """A bound no weaker than the given one. `upper` is the II of a known schedule."""
    space, ii = Space(without_cautious_edges(problem)), bound.cycles
    while ii < upper and decide(space, ii, 1, budget).is_refuted:
        ii += 1
        budget.report(bound=ii)
    return explain_refutation(problem, ii - 1, bound, None, budget) if ii > bound.cycles else bound
