"""Shortens a schedule too large for one model: all stays but for a neighbourhood, which loses a slot.

Every neighbourhood has a window in time. Some free more ops, in ways that no packing of a window can.
"""

from collections.abc import Callable, Iterable
from random import Random

from shadowfill.ir.budget import Budget
from shadowfill.ir.dependences import stage_limit
from shadowfill.ir.problem import ISSUE, Problem, Schedule
from shadowfill.oracle.schedule import check_schedule
from shadowfill.solver.cpsat.attempt import INTERVALS, Attempt, race
from shadowfill.solver.cpsat.time_ranges import Space, TimeRanges
from shadowfill.solver.engine import Objective, Turn

_EFFORT = 0.05
_EFFORT_PER_NODE = 0.0003  # to build a model
_FIRST_WIDTH, _LEAST_WIDTH = 12.0, 4.0

# Given the ops of the window, the further ops that are free, and how far each may move.
Neighbourhood = Callable[[Problem, Schedule, list[int], Random], tuple[Iterable[int], int]]


def _window(problem: Problem, schedule: Schedule, inside: list[int], random: Random) -> tuple[list[int], int]:
    return [], 0


def _pipe(problem: Problem, schedule: Schedule, inside: list[int], random: Random) -> tuple[list[int], int]:
    """All the users of one resource."""
    names = sorted({use.resource for op in inside for use in problem.ops[op].uses} - {ISSUE})
    name = random.choice(names) if names else None
    return [i for i, op in enumerate(problem.ops) if any(use.resource == name for use in op.uses)], 3


def _stages(problem: Problem, schedule: Schedule, inside: list[int], random: Random) -> tuple[list[int], int]:
    """The window's ops may go anywhere, to other stages too."""
    return inside, stage_limit(problem) * schedule.ii


def _splits(problem: Problem, schedule: Schedule, inside: list[int], random: Random) -> tuple[list[int], int]:
    return list(problem.merge_of), 6


def _registers(
    problem: Problem, schedule: Schedule, inside: list[int], random: Random
) -> tuple[list[int], int]:
    """The writers of the values that are live in the window."""
    slot = schedule.times[inside[0]] if inside else 0
    ii, times = schedule.ii, schedule.times
    live = [
        e.source
        for e in problem.edges
        if e.value is not None
        and (slot - times[e.source]) % ii < times[e.target] + ii * e.distance - times[e.source]
    ]
    return random.sample(live, min(len(live), len(inside))), ii // 4


NEIGHBOURHOODS: list[Neighbourhood] = [_window, _pipe, _stages, _splits, _registers]


class Windows:
    name = "cpsat-window"

    def __init__(self) -> None:
        self._space: Space | None = None
        self._widths = dict.fromkeys(NEIGHBOURHOODS, _FIRST_WIDTH)
        self._random: Random | None = None

    def run(
        self, problem: Problem, start: Schedule | None, objective: Objective, effort: float, budget: Budget
    ) -> Turn:
        """Tries neighbourhoods until `effort` has gone without a shorter schedule."""
        if start is None or check_schedule(problem, start):
            return Turn(None, _EFFORT)
        if self._space is None or self._space.problem is not problem:
            self._space = Space(problem)
        random = self._random = self._random or Random(budget.seed)
        best = schedule = start
        least, spent, fruitless = objective(start), 0.0, 0.0
        while fruitless < effort and schedule.ii > 1 and not budget.is_spent:
            kind = random.choice(NEIGHBOURHOODS)
            width = self._widths[kind]
            ranges = _ranges(self._space, schedule, kind, int(width), random)
            cost = _EFFORT + _EFFORT_PER_NODE * len(problem.ops) * (ranges is not None)
            spent, fruitless = spent + cost, fruitless + cost
            if ranges is None:
                self._widths[kind] = min(width * 1.03, schedule.ii)
                continue
            [answer] = race([Attempt(problem, ranges, INTERVALS, _EFFORT)], budget, bool)
            self._widths[kind] = min(
                max(_LEAST_WIDTH, width * (1.05 if answer.is_decided else 0.85)), schedule.ii
            )
            if answer.schedule:
                schedule = answer.schedule
                if (score := objective(schedule)) < least:
                    best, least, fruitless = schedule, score, 0.0
        return Turn(best, spent)


def _ranges(
    space: Space, schedule: Schedule, kind: Neighbourhood, width: int, random: Random
) -> TimeRanges | None:
    problem, old, ii = space.problem, schedule.ii, schedule.ii - 1
    cut, earliest, latest, hint, moved = random.randrange(old), [], [], {}, {}
    for node, time in enumerate((*schedule.times, *schedule.wait_times)):
        if time is None:
            earliest.append(0)
            latest.append(2 * stage_limit(problem) * ii)
            continue
        lap = (time - cut + old // 2) // old if problem.cyclic else 0
        offset, centre = time - cut - lap * old, cut + lap * ii
        moved[node] = centre + offset - (offset > 0)
        is_free = abs(offset) <= width
        earliest.append(max(0, centre - width) if is_free else moved[node])
        latest.append(centre + width - 1 if is_free else moved[node])
        if is_free:
            hint[node] = moved[node]
    further, reach = kind(problem, schedule, [node for node in hint if node < len(problem.ops)], random)
    for op in further:
        earliest[op], latest[op] = (
            max(0, min(earliest[op], moved[op] - reach)),
            max(latest[op], moved[op] + reach),
        )
        hint[op] = moved[op]
    earliest.append(0)
    latest.append(0)
    if not space.narrow(ii, earliest, latest):
        return None
    merged = {
        i: i in schedule.merged for i, m in enumerate(problem.merges) if hint.keys().isdisjoint(m.parts)
    }
    fused = {i: i in schedule.fused for i, f in enumerate(problem.fusions) if hint.keys().isdisjoint(f.users)}
    return TimeRanges(ii, earliest, latest, merged, fused, hint=hint)
