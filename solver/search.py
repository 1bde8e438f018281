"""The least II of one problem, with a proof where the budget allows one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Bound, Problem, Schedule, Status
from shadowfill.solver.bounds import lower_bounds
from shadowfill.solver.cpsat.polish import polished
from shadowfill.solver.engine import II, Credit
from shadowfill.solver.portfolio import CPSAT, Portfolio, Track

_FEW_OPS = 80  # CP-SAT has decided so few before the compiled local search is loaded


@dataclass(frozen=True)
class Outcome:
    """`bound` says why there is no schedule below its cycles, or none at all if the status is infeasible.

    `too_small` then names pressure sets whose limits cannot be met together.
    """

    schedule: Schedule | None
    status: Status
    bound: Bound
    too_small: tuple[str, ...] = ()
    credit: Credit = field(default=Credit(), compare=False)


def search(
    problem: Problem,
    budget: Budget,
    incumbents: Iterable[Schedule | None] = (),
    bound: Bound | None = None,
    polish: bool = True,
    heuristics: Mapping[str, Schedule | None] | None = None,
) -> Outcome:
    """The least II of one problem, from the best legal schedule of `incumbents` and `heuristics`.

    `bound` stands in for `lower_bounds`. With `polish`, a short search for fewer stages and then for less
    pressure follows.
    """
    track, engines = Track(problem), CPSAT if len(problem.ops) <= _FEW_OPS else ("local", *CPSAT)
    bound = bound or lower_bounds(problem)[0]
    portfolio = Portfolio([track], II, problem, bound, lambda bound: bound.cycles, engines, seeks_proof=True)
    named = [*(("input", schedule) for schedule in incumbents), *(heuristics or {}).items()]
    for name, schedule in sorted(named, key=lambda entry: entry[1].stages if entry[1] else 0):
        portfolio.offer(schedule, name)
    budget.report(cycles=track.best.ii if track.best else None, bound=bound.cycles)
    portfolio.run(budget)
    best, bound = track.best, portfolio.bound
    credit = Credit(tuple(portfolio.records), track.found_by if best else None, portfolio.bound_by)
    if (proof := portfolio.obstacle) and proof.bound:
        return Outcome(None, "infeasible", proof.bound, proof.too_small or (), credit)
    if best is None:
        return Outcome(None, "unknown", bound, credit=credit)
    budget.report(cycles=best.ii, bound=bound.cycles)
    if polish:
        best = polished(problem, best, budget)
    return Outcome(best, "optimal" if best.ii == bound.cycles else "feasible", bound, credit=credit)
