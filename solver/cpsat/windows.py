"""Shortens a schedule too large for one model: all stays as it is but for a window, which loses a slot."""

import random

from shadowfill.ir.budget import Budget
from shadowfill.ir.dependences import stage_limit
from shadowfill.ir.problem import Schedule
from shadowfill.solver.cpsat.attempt import INTERVALS, Attempt, race
from shadowfill.solver.cpsat.time_ranges import Space, TimeRanges

_EFFORT = 0.05


class Windows:
    def __init__(self, space: Space, budget: Budget):
        self.space, self.budget, self.random = space, budget, random.Random(budget.seed)
        self.width = 12.0

    def shorten(self, schedule: Schedule, floor: int, effort: float) -> Schedule:
        """Tries windows until `effort` has gone without a gain."""
        tries = effort / _EFFORT
        while tries > 0 and schedule.ii > floor and not self.budget.is_spent:
            tries -= 1
            ranges = self._ranges(schedule, self.random.randrange(schedule.ii), int(self.width))
            if ranges is None:
                self.width = min(self.width * 1.03, schedule.ii)
                continue
            [answer] = race([Attempt(self.space.problem, ranges, INTERVALS, _EFFORT)], self.budget, bool)
            self.width = min(max(4, self.width * (1.05 if answer.is_decided else 0.85)), schedule.ii)
            if answer.schedule:
                schedule, tries = answer.schedule, effort / _EFFORT
                self.budget.report(cycles=schedule.ii)
        return schedule

    def _ranges(self, schedule: Schedule, cut: int, width: int) -> TimeRanges | None:
        problem, old, ii = self.space.problem, schedule.ii, schedule.ii - 1
        earliest, latest, hint = [], [], {}
        for node, time in enumerate((*schedule.times, *schedule.wait_times)):
            if time is None:
                earliest.append(0)
                latest.append(2 * stage_limit(problem) * ii)
                continue
            lap = (time - cut + old // 2) // old if problem.cyclic else 0
            offset, centre = time - cut - lap * old, cut + lap * ii
            moved = centre + offset - (offset > 0)
            is_free = abs(offset) <= width
            earliest.append(max(0, centre - width) if is_free else moved)
            latest.append(centre + width - 1 if is_free else moved)
            if is_free:
                hint[node] = moved
        earliest.append(0)
        latest.append(0)
        if not self.space.narrow(ii, earliest, latest):
            return None
        merged = {
            i: i in schedule.merged for i, m in enumerate(problem.merges) if hint.keys().isdisjoint(m.parts)
        }
        fused = {
            i: i in schedule.fused for i, f in enumerate(problem.fusions) if hint.keys().isdisjoint(f.users)
        }
        return TimeRanges(ii, earliest, latest, merged, fused, hint=hint)
