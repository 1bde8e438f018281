"""What the solver chooses: an issue cycle for each op and wait, and which merges and fusions to make."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from ortools.sat.python.cp_model import CpSolver, LiteralT

from shadowfill.ir.problem import Problem, Schedule
from shadowfill.solver.cpsat.time_encoding import Condition, Point, TimeEncoding, negated
from shadowfill.solver.cpsat.time_ranges import TimeRanges

Choice = LiteralT | bool  # a bool where the ranges have settled it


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


def any_of(encoding: TimeEncoding, conditions: Iterable[Condition | None]) -> Choice:
    possible = [condition for condition in conditions if condition is not None]
    if not possible or not all(possible):
        return bool(possible)
    if len(possible) == 1 == len(possible[0]):
        return possible[0][0]
    holds, each = encoding.choice(), [encoding.choice() for _ in possible]
    for literal, condition in zip(each, possible, strict=True):
        encoding.model.add_bool_and(condition).only_enforce_if(literal)
        encoding.model.add_bool_or(holds, *negated(condition))
    encoding.model.add_bool_or(~holds, *each)
    return holds


def new_variables(problem: Problem, ranges: TimeRanges, encoding: TimeEncoding) -> Variables:
    def choices(count: int, settled: Mapping[int, bool]) -> list[Choice]:
        return [settled[index] if index in settled else encoding.choice() for index in range(count)]

    *points, origin = (Point(*cycles) for cycles in zip(ranges.earliest, ranges.latest, strict=True))
    merged, fused = choices(len(problem.merges), ranges.merged), choices(len(problem.fusions), ranges.fused)
    timed = [
        any_of(encoding, (all_of(merged[merge] for merge in need.when) for need in wait.needs))
        for wait in problem.waits
    ]
    removals: dict[int, list[Condition | None]] = {}
    for fusion, made in zip(problem.fusions, fused, strict=True):
        removals.setdefault(fusion.product, []).append(all_of([made]))
    kept = {product: opposite(any_of(encoding, ways)) for product, ways in removals.items()}
    return Variables(
        points[: len(problem.ops)], points[len(problem.ops) :], origin, merged, fused, timed, kept
    )


def solved_schedule(variables: Variables, encoding: TimeEncoding, solver: CpSolver) -> Schedule:
    def made(choices: Sequence[Choice]) -> frozenset[int]:
        return frozenset(index for index, choice in enumerate(choices) if solver.boolean_value(choice))

    origin, timed = encoding.solved_time(solver, variables.origin), made(variables.timed)
    times = tuple(encoding.solved_time(solver, point) - origin for point in variables.ops)
    waits = tuple(
        encoding.solved_time(solver, point) - origin if index in timed else None
        for index, point in enumerate(variables.waits)
    )
    return Schedule(encoding.ii, times, made(variables.merged), waits, made(variables.fused))
