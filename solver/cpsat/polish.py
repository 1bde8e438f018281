"""Among the schedules of one II, fewer stages are better, and then less pressure."""

from dataclasses import replace

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.oracle.schedule import peak_pressure
from shadowfill.solver.cpsat.attempt import decide
from shadowfill.solver.cpsat.time_ranges import Space

_STAGE_EFFORT = 0.25
_PRESSURE_EFFORT = 0.1


def polished(problem: Problem, schedule: Schedule, budget: Budget) -> Schedule:
    """Each step has a small effort, and the first one that fails ends its goal."""

    def better(tighter: Problem, effort: float) -> Schedule | None:
        return None if budget.is_spent else decide(Space(tighter), schedule.ii, effort, budget).schedule

    while schedule.stages > 1 and (
        found := better(replace(problem, max_stages=schedule.stages - 1), _STAGE_EFFORT)
    ):
        schedule = found
    problem = replace(problem, max_stages=schedule.stages)
    for name in peak_pressure(problem, schedule):
        step = 1
        while step:
            peak = peak_pressure(problem, schedule)[name]
            problem = replace(problem, limits={**problem.limits, name: peak})
            found = better(replace(problem, limits={**problem.limits, name: peak - step}), _PRESSURE_EFFORT)
            schedule, step = (found, 2 * step) if found else (schedule, int(step > 1))
    return schedule
