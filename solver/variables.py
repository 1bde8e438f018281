"""What the solver chooses: an issue cycle for each op and wait, and which merges and fusions to make."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ortools.sat.python.cp_model import CpSolver, LiteralT

from shadowfill.ir.problem import Problem, Schedule
from shadowfill.solver.frames import Frame
from shadowfill.solver.timeline import Condition, Point, Timeline, negated

Choice = LiteralT | bool  # a bool where the frame has settled it


@dataclass(frozen=True)
class Variables:
    """`origin` is cycle 0 of the iteration. `kept` says of each product that no fusion removes it."""

    ops: Sequence[Point]
    waits: Sequence[Point]
    origin: Point
    merged: Sequence[Choice]
    fused: Sequence[Choice]
    timed: Sequence[Choice]
    kept: Mapping[int, Choice]

    def if_merged(self, merges: Iterable[int]) -> Condition | None:
        return all_of(self.merged[merge] for merge in merges)


def opposite(choice: Choice) -> Choice:
    return not choice if isinstance(choice, bool) else ~choice


def all_of(choices: Iterable[Choice]) -> Condition | None:
    """None if it cannot hold."""
    left = tuple(choice for choice in choices if choice is not True)
    return None if any(choice is False for choice in left) else left


def any_of(timeline: Timeline, conditions: Iterable[Condition | None]) -> Choice:
    possible = [condition for condition in conditions if condition is not None]
    if not possible or not all(possible):
        return bool(possible)
    if len(possible) == 1 == len(possible[0]):
        return possible[0][0]
    holds, each = timeline.choice(), [timeline.choice() for _ in possible]
    for literal, condition in zip(each, possible, strict=True):
        timeline.model.add_bool_and(condition).only_enforce_if(literal)
        timeline.model.add_bool_or(holds, *negated(condition))
    timeline.model.add_bool_or(~holds, *each)
    return holds


def new_variables(problem: Problem, frame: Frame, timeline: Timeline) -> Variables:
    def choices(count: int, settled: Mapping[int, bool]) -> list[Choice]:
        return [settled[index] if index in settled else timeline.choice() for index in range(count)]

    *points, origin = (Point(*cycles) for cycles in zip(frame.earliest, frame.latest, strict=True))
    merged, fused = choices(len(problem.merges), frame.merged), choices(len(problem.fusions), frame.fused)
    timed = [
        any_of(timeline, (all_of(merged[merge] for merge in need.when) for need in wait.needs))
        for wait in problem.waits
    ]
    removals: dict[int, list[Condition | None]] = {}
    for fusion, made in zip(problem.fusions, fused, strict=True):
        removals.setdefault(fusion.product, []).append(all_of([made]))
    kept = {product: opposite(any_of(timeline, ways)) for product, ways in removals.items()}
    return Variables(
        points[: len(problem.ops)], points[len(problem.ops) :], origin, merged, fused, timed, kept
    )


def solved_schedule(variables: Variables, timeline: Timeline, solver: CpSolver) -> Schedule:
    def made(choices: Sequence[Choice]) -> frozenset[int]:
        return frozenset(index for index, choice in enumerate(choices) if solver.boolean_value(choice))

    origin, timed = timeline.solved_time(solver, variables.origin), made(variables.timed)
    times = tuple(timeline.solved_time(solver, point) - origin for point in variables.ops)
    waits = tuple(
        timeline.solved_time(solver, point) - origin if index in timed else None
        for index, point in enumerate(variables.waits)
    )
    return Schedule(timeline.ii, times, made(variables.merged), waits, made(variables.fused))
