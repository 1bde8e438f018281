"""Why an II that no simple bound rules out has no schedule."""

from dataclasses import replace

from shadowfill.ir.budget import Budget
from shadowfill.ir.dependences import without_cautious_edges
from shadowfill.ir.problem import Bound, Problem, Schedule
from shadowfill.solver.bounds.pressure import longest_lived
from shadowfill.solver.bounds.wording import join, list_ops, name_sets, plural
from shadowfill.solver.cpsat.attempt import decide
from shadowfill.solver.cpsat.infeasibility import sets_to_blame
from shadowfill.solver.cpsat.time_ranges import Space

_EFFORT = 0.15
_SHARE = 0.25


def explain_refutation(
    problem: Problem, ii: int, simple: Bound, best: Schedule | None, budget: Budget
) -> Bound:
    """The bound once `ii` and all below it are refuted. Pressure is blamed if only limits forbid it."""
    problem, budget = without_cautious_edges(problem), budget.part(_SHARE)
    refuted = f"no schedule takes {plural(ii, 'cycle')}"
    if problem.limits and decide(Space(replace(problem, limits={})), ii, _EFFORT, budget).schedule:
        sets = sets_to_blame(
            problem, lambda trial: bool(trial.limits) and decide(Space(trial), ii, _EFFORT, budget).is_refuted
        )
        limits = join([str(problem.limits[name]) for name in sets])
        ops = longest_lived(problem, best, sets)
        reason = f"{refuted} within {name_sets(sets)} ({limits}), though one does without limits"
        holders = f"; the results of {list_ops(problem, ops)} hold the most" if ops else ""
        return Bound(ii + 1, "pressure", reason + holders, ops)
    reason = (
        f"{refuted}, as a complete search shows; {simple.cycles} are needed already because {simple.reason}"
    )
    return Bound(ii + 1, "search", reason, simple.ops)
