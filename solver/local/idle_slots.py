"""Adds the idle slots that the exact rules of counters and clauses ask for beyond the network's edges."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate

from shadowfill.ir.problem import Problem, Schedule

_ROUNDS = 200


def with_idle_slots(problem: Problem, schedule: Schedule) -> Schedule | None:
    for _ in range(_ROUNDS):
        faults = (*_early_waits(problem, schedule), *_broken_clauses(problem, schedule))
        if not faults:
            return schedule
        schedule = _stretched(schedule, *min(faults))
    return None


def _stretched(schedule: Schedule, slot: int, idle: int) -> Schedule:
    def moved(time: int) -> int:
        return time + idle * (time // schedule.ii + (time % schedule.ii >= slot))

    wait_times = tuple(None if time is None else moved(time) for time in schedule.wait_times)
    return replace(
        schedule, ii=schedule.ii + idle, times=tuple(map(moved, schedule.times)), wait_times=wait_times
    )


def _early_waits(problem: Problem, schedule: Schedule) -> Iterator[tuple[int, int]]:
    """A wait also covers older ops, those past the counter's range, and all if one is out of order."""
    ii = schedule.ii
    laps = (-1, 0) if problem.cyclic else (0,)
    for counter, most in problem.counters.items():
        counts = [
            (time % ii, count)
            for op, time in enumerate(schedule.times)
            if (count := problem.count(op, counter))
        ]
        issues = sorted(
            (slot + lap * ii, count.latency, count.in_order) for lap in laps for slot, count in counts
        )
        starts = [issue[0] for issue in issues]
        ends = [-ii, *accumulate((start + latency for start, latency, _ in issues), max)]
        unordered = [0, *accumulate(not in_order for _, _, in_order in issues)]
        timed = [
            (time, wait)
            for wait, time in zip(problem.waits, schedule.wait_times, strict=True)
            if time is not None and wait.counter == counter
        ]
        slots = sorted({time % ii + lap * ii for time, _ in timed for lap in laps})
        for time, wait in timed:
            slot = time % ii
            issued = bisect_left(starts, slot)
            previous = slots[bisect_left(slots, slot) - 1] if slots[0] < slot else -ii - 1
            if unordered[issued] > unordered[bisect_left(starts, previous)]:
                left = 0
            elif wait.source is None:
                left = wait.younger + issued - bisect_left(starts, 0)
            else:
                left = issued - bisect_left(starts, slot - time + schedule.times[wait.source] + 1)
            if (late := ends[max(0, issued - min(left, most))] - slot - 1) > 0:
                yield slot, late


def _broken_clauses(problem: Problem, schedule: Schedule) -> Iterator[tuple[int, int]]:
    for clause in problem.clauses:
        members = {schedule.times[op] % schedule.ii: op for op in clause.members}
        for slot, op in members.items():
            earlier = slot - 1
            while earlier % schedule.ii in members and slot - earlier < schedule.ii:
                if (members[earlier % schedule.ii], op) in clause.conflicts:
                    yield slot, 1
                earlier -= 1
