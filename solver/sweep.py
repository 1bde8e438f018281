"""What a register costs: the least II at each limit of one pressure set."""

from collections.abc import Iterable
from dataclasses import replace

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Bound, Problem, Schedule
from shadowfill.oracle.schedule import peak_pressure
from shadowfill.solver.bounds import lower_bounds
from shadowfill.solver.search import Outcome, search

_SHARE = 0.35


def sweep(
    problem: Problem, set_name: str, budget: Budget, incumbents: Iterable[Schedule | None] = ()
) -> dict[int, Outcome]:
    """By rising limit: from the first one without a schedule to one above which nothing is gained.

    A bound holds for all lower limits, and a schedule for all higher ones, so each result is handed on.
    """
    others = {name: limit for name, limit in problem.limits.items() if name != set_name}
    outcome = search(replace(problem, limits=others), budget.part(_SHARE), incumbents, polish=False)
    if outcome.schedule is None:
        return {problem.limits.get(set_name, 0): outcome}
    top = peak_pressure(problem, outcome.schedule).get(set_name, 0)
    outcomes, known = {top: outcome}, [*incumbents, outcome.schedule]
    for limit in range(top - 1, -1, -1):
        limited = replace(problem, limits={**others, set_name: limit})
        bound: Bound = max(lower_bounds(limited)[0], outcome.bound, key=lambda bound: bound.cycles)
        outcome = outcomes[limit] = search(limited, budget.part(_SHARE), known, bound, polish=False)
        if outcome.schedule is None:
            break
        known.append(outcome.schedule)
    return _with_schedules_handed_up(dict(sorted(outcomes.items())))


def _with_schedules_handed_up(outcomes: dict[int, Outcome]) -> dict[int, Outcome]:
    best: Schedule | None = None
    for limit, outcome in outcomes.items():
        if best and outcome.schedule and best.ii < outcome.schedule.ii:
            outcomes[limit] = Outcome(
                best, "optimal" if best.ii == outcome.bound.cycles else "feasible", outcome.bound
            )
        best = outcomes[limit].schedule
    return outcomes
