"""Builds the model of given time ranges and runs CP-SAT on it, within a budget."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace

from ortools.sat.python import cp_model

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.oracle.schedule import check_schedule
from shadowfill.solver.cpsat import constraints
from shadowfill.solver.cpsat.counters import add_counters
from shadowfill.solver.cpsat.grid import Grid
from shadowfill.solver.cpsat.intervals import Intervals
from shadowfill.solver.cpsat.settings import new_solver
from shadowfill.solver.cpsat.time_encoding import OutOfTime, TimeEncoding
from shadowfill.solver.cpsat.time_ranges import Space, TimeRanges
from shadowfill.solver.cpsat.variables import Variables, new_variables, solved_schedule

FAMILIES = (
    constraints.add_stages,
    constraints.add_tails,
    constraints.add_choices,
    constraints.add_dependences,
    constraints.add_waits,
    constraints.add_resources,
    constraints.add_block_end,
    constraints.add_drains,
    constraints.add_pressure,
    constraints.add_clauses,
    add_counters,
)
_GRID_FIRST = 3_000  # cells up to which Booleans are tried before intervals
_CELLS_PER_EFFORT = 25_000  # a grid of as many cells takes about a second to build
_MOST_CELLS = 100_000
_UNFOLDED_SPEED = 7.0  # in one stage no interval is folded, and their pace is that much greater
_POLL_SECONDS = 0.02


@dataclass(frozen=True)
class Method:
    """`pace` is the deterministic time that CP-SAT counts in about a second of running it."""

    encoding: type[Grid] | type[Intervals]
    uses_lp: bool
    pace: float


BOOLEANS = Method(Grid, uses_lp=False, pace=1.0)
BOOLEANS_WITH_LP = Method(Grid, uses_lp=True, pace=0.5)  # counting arguments are hopeless without an LP
INTERVALS = Method(Intervals, uses_lp=False, pace=0.1)


@dataclass(frozen=True)
class Attempt:
    """`effort` is about a second's work, counted so that the machine's load does not matter."""

    problem: Problem
    ranges: TimeRanges
    method: Method
    effort: float
    seed: int = 0


@dataclass(frozen=True)
class Answer:
    """A schedule, a proof that the ranges hold none, or neither."""

    schedule: Schedule | None = None
    is_refuted: bool = False

    @property
    def is_decided(self) -> bool:
        return self.is_refuted or self.schedule is not None


def decide(space: Space, ii: int, effort: float, budget: Budget) -> Answer:
    """Is there a schedule at this II? No one method wins, so each gets a share of the effort."""
    ranges = None if budget.is_spent else space.ranges(ii)
    if ranges is None:
        return Answer(is_refuted=not budget.is_spent)
    speed = _UNFOLDED_SPEED if space.problem.max_stages == 1 else 1.0
    if ranges.cells <= _GRID_FIRST:
        methods = [(BOOLEANS, 1.0), (BOOLEANS_WITH_LP, 0.7), (INTERVALS, 0.2)]
    elif ranges.cells <= min(_MOST_CELLS, _CELLS_PER_EFFORT * effort):
        methods = [(INTERVALS, 0.5 * speed), (BOOLEANS, 1.0), (BOOLEANS_WITH_LP, 0.3)]
    else:
        methods = [(INTERVALS, speed)]
    attempts = [Attempt(space.problem, ranges, method, share * effort) for method, share in methods]
    return next((a for a in race(attempts, budget, lambda a: a.is_decided) if a.is_decided), Answer())


def race(attempts: Sequence[Attempt], budget: Budget, wins: Callable[[Answer], bool]) -> list[Answer]:
    """The answer to each attempt. They run on the budget's workers, and end as soon as one `wins`.

    They run in threads even with one worker, since Python handles Ctrl-C only in an idle main thread.
    """
    lanes = min(budget.workers, len(attempts))
    shared = replace(budget, stop=threading.Event(), workers=budget.workers // lanes)
    solvers = [new_solver(budget.seconds_left, budget.seed + each.seed, shared.workers) for each in attempts]

    def run(attempt: Attempt, solver: cp_model.CpSolver) -> Answer:
        answer = _answer(attempt, solver, shared)
        if wins(answer):
            shared.stop.set()
        return answer

    with ThreadPoolExecutor(lanes) as pool:
        futures = [pool.submit(run, *job) for job in zip(attempts, solvers, strict=True)]
        running = set(futures)
        try:
            while running and not (budget.is_spent or shared.is_spent):
                running = wait(running, _POLL_SECONDS, FIRST_COMPLETED).not_done
        finally:
            shared.stop.set()
            while running:
                for solver in solvers:
                    solver.stop_search()
                running = wait(running, _POLL_SECONDS).not_done
    return [future.result() for future in futures]


def _answer(attempt: Attempt, solver: cp_model.CpSolver, budget: Budget) -> Answer:
    encoding = attempt.method.encoding(attempt.ranges.ii, attempt.problem.cyclic, budget)
    try:
        variables = _build(encoding, attempt.problem, attempt.ranges)
    except OutOfTime:
        return Answer()
    _tune(solver, attempt, budget)
    status = solver.solve(encoding.model)
    if status == cp_model.MODEL_INVALID:
        raise RuntimeError(f"the scheduler built an invalid model: {encoding.model.validate()}")
    if status not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return Answer(is_refuted=status == cp_model.INFEASIBLE)
    schedule = solved_schedule(variables, encoding, solver)
    if faults := check_schedule(attempt.problem, schedule):
        raise RuntimeError(f"the scheduler's model admits an illegal schedule: {faults[0]}")
    return Answer(schedule)


def _build(encoding: TimeEncoding, problem: Problem, ranges: TimeRanges) -> Variables:
    variables = new_variables(problem, ranges, encoding)
    for family in FAMILIES:
        encoding.keep_to_budget()
        family(encoding, problem, variables)
    for first, second in ranges.ordered:
        encoding.separate(variables.ops[first], variables.ops[second], 0)
    points = [*variables.ops, *variables.waits]
    for node, time in ranges.hint.items():
        encoding.suggest(points[node], time)
    return variables


def _tune(solver: cp_model.CpSolver, attempt: Attempt, budget: Budget) -> None:
    parameters = solver.parameters
    parameters.max_deterministic_time = attempt.effort * attempt.method.pace * budget.workers
    parameters.linearization_level = int(attempt.method.uses_lp)
    parameters.use_sat_inprocessing = False
    parameters.cp_model_presolve = attempt.method.encoding is Intervals
    parameters.symmetry_level = 0
    parameters.cp_model_probing_level = 0
    parameters.max_presolve_iterations = 1
    parameters.use_feasibility_jump = False  # OR-Tools 9.15 can crash in it after so short a presolve
