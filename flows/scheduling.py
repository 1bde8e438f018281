"""Runs the chosen scheduler on one Problem, and says what is proved of the result."""

import math
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult
from shadowfill.heuristics.ims import iterative_schedule
from shadowfill.heuristics.sms import swing_schedule
from shadowfill.ir.budget import Budget
from shadowfill.ir.documents import nearest
from shadowfill.ir.errors import InputError
from shadowfill.ir.problem import Bound, Problem, Schedule
from shadowfill.oracle.schedule import check_schedule, peak_pressure
from shadowfill.solver.bounds import lower_bounds

HEURISTICS = ("ims", "sms")
_HEURISTIC_SHARE = 0.1  # of the time left, for each heuristic that opens a search


def with_options(problem: Problem, options: Options) -> Problem:
    """The problem under `--limit` and `--max-stages`."""
    for name in options.limits:
        refuse_unknown_set(problem, "--limit", name)
    stages = options.max_stages if options.max_stages and problem.cyclic else problem.max_stages
    return replace(problem, limits={**problem.limits, **options.limits}, max_stages=stages)


def refuse_unknown_set(problem: Problem, flag: str, name: str) -> None:
    known = sorted({*problem.limits, *(each for value in problem.values for each in value.sets)})
    if name not in known:
        hint = nearest(name, known) or f"sets: {', '.join(known) or 'none'}"
        raise InputError(f"{flag}: there is no pressure set `{name}`", hint=hint)


def run_heuristic(name: str, problem: Problem, budget: Budget) -> Schedule | None:
    """The heuristic's schedule, if it finds one that is legal."""

    def is_legal(schedule: Schedule) -> bool:
        return not check_schedule(problem, schedule)

    if name == "sms":
        return swing_schedule(problem, budget, accept=is_legal)
    if name == "ims":
        return iterative_schedule(problem, budget, accept=is_legal)
    from shadowfill.solver.local.list_schedule import list_schedule

    schedule = list_schedule(problem)
    return schedule if schedule and is_legal(schedule) else None


def schedule_loop(
    problem: Problem,
    options: Options,
    budget: Budget,
    *,
    function: str,
    label: str,
    instructions: int | None = None,
    baseline_cycles: int | None = None,
    incumbents: Iterable[Schedule] = (),
) -> LoopResult:
    """Only `optimal` starts from the `incumbents`. The schedule returned has passed check_schedule."""
    started, budget = time.monotonic(), budget.for_loop(label)
    if options.sweep:
        refuse_unknown_set(problem, "--sweep", options.sweep)
    loop, bound = _bounded(problem, function, label, instructions, baseline_cycles)
    budget.report(bound=bound.cycles)
    share = budget.part(0.4) if options.sweep else budget
    if options.scheduler == "optimal":
        loop = _searched(loop, problem, bound, share, incumbents)
    else:
        schedule = run_heuristic(options.scheduler, problem, share)
        why_none = "" if schedule else _why_none(options.scheduler, problem, share)
        loop = _with_schedule(loop, problem, schedule, why_none)
    if options.sweep:
        loop = _with_details(loop, sweep=list(sweep_points(problem, options.sweep, budget, loop.schedule)))
    return replace(loop, seconds=time.monotonic() - started)


def analyze_loop(
    problem: Problem,
    *,
    function: str,
    label: str,
    instructions: int | None = None,
    schedule: Schedule | None = None,
    baseline_cycles: int | None = None,
    seconds: float = math.inf,
) -> LoopResult:
    """Bounds beside the input's own legal `schedule` or cycles; without either, beside the heuristics'."""
    started = time.monotonic()
    loop, bound = _bounded(
        problem, function, label, instructions, schedule.ii if schedule else baseline_cycles
    )
    if schedule:
        loop = _with_schedule(loop, problem, schedule)
    elif baseline_cycles is not None:
        is_optimal = baseline_cycles == bound.cycles
        loop = replace(loop, cycles=baseline_cycles, status="optimal" if is_optimal else "feasible")
    else:
        loop, found = _with_heuristics(loop, problem, Budget.of(seconds))
        best = min(filter(None, found.values()), key=lambda each: (each.ii, each.stages), default=None)
        loop = _with_schedule(loop, problem, best, "no heuristic finds a schedule; `solve` searches for one")
        if best:
            loop = replace(
                loop, notes=("the input has no schedule, so these are the best heuristic's cycles",)
            )
    return replace(loop, seconds=time.monotonic() - started)


def _bounded(
    problem: Problem, function: str, label: str, instructions: int | None, baseline_cycles: int | None
) -> tuple[LoopResult, Bound]:
    """What is known of a loop before any scheduler runs."""
    bounds = lower_bounds(problem)

    def strongest(kind: str) -> int:
        return max((bound.cycles for bound in bounds if bound.kind == kind), default=1)

    loop = LoopResult(
        function=function,
        label=label,
        instructions=len(problem.ops) if instructions is None else instructions,
        status="unknown",
        baseline_cycles=baseline_cycles,
        lower_bound=bounds[0].cycles,
        limited_by=bounds[0].reason,
        limits=dict(problem.limits),
        details={"res_mii": strongest("resource"), "rec_mii": strongest("recurrence")},
        problem=problem,
    )
    return loop, bounds[0]


def _with_details(loop: LoopResult, **details: Any) -> LoopResult:
    return replace(loop, details={**loop.details, **details})


def _with_schedule(
    loop: LoopResult, problem: Problem, schedule: Schedule | None, why_none: str = ""
) -> LoopResult:
    if schedule is None:
        return replace(loop, reason=why_none)
    if faults := check_schedule(problem, schedule):
        return replace(loop, reason=f"the checker refused the schedule: {faults[0]}")
    return replace(
        loop,
        status="optimal" if schedule.ii == loop.lower_bound else "feasible",
        cycles=schedule.ii,
        stages=schedule.stages,
        pressure=peak_pressure(problem, schedule),
        schedule=schedule,
    )


def _with_heuristics(
    loop: LoopResult, problem: Problem, budget: Budget
) -> tuple[LoopResult, dict[str, Schedule | None]]:
    found = {name: run_heuristic(name, problem, budget.part(_HEURISTIC_SHARE)) for name in HEURISTICS}
    cycles = {name: schedule.ii if schedule else None for name, schedule in found.items()}
    return _with_details(loop, heuristics=cycles), found


def _searched(
    loop: LoopResult, problem: Problem, bound: Bound, budget: Budget, incumbents: Iterable[Schedule]
) -> LoopResult:
    from shadowfill.solver.search import search

    loop, found = _with_heuristics(loop, problem, budget)
    outcome = search(problem, budget, incumbents, bound=bound, heuristics=found)
    loop = _with_details(loop, **outcome.credit.to_json())
    if outcome.status == "infeasible":
        loop = replace(
            loop, status="infeasible", reason=outcome.bound.reason, lower_bound=None, limited_by=None
        )
        return _with_details(loop, too_small=list(outcome.too_small))
    loop = replace(loop, lower_bound=outcome.bound.cycles, limited_by=outcome.bound.reason)
    return _with_schedule(loop, problem, outcome.schedule, "time ran out before any schedule was found")


def _why_none(name: str, problem: Problem, budget: Budget) -> str:
    if budget.is_spent:
        return f"time ran out before `{name}` found a schedule"
    if problem.limits and run_heuristic(name, replace(problem, limits={}), budget):
        return f"every schedule that `{name}` finds is refused for its register pressure"
    return f"`{name}` finds no legal place for some op at any II"


def sweep_points(
    problem: Problem, name: str, budget: Budget, known: Schedule | None
) -> Iterator[dict[str, Any]]:
    from shadowfill.solver.sweep import sweep

    for limit, outcome in sweep(problem, name, budget.for_loop(f"sweep of {name}"), [known]).items():
        yield {
            "set": name,
            "limit": limit,
            "status": outcome.status,
            "cycles": outcome.schedule.ii if outcome.schedule else None,
            "lower_bound": None if outcome.status == "infeasible" else outcome.bound.cycles,
        }
