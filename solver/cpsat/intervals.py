"""Time as integers and intervals. The model's size does not grow with the II."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from ortools.sat.python.cp_model import CpSolver, IntervalVar, IntVar

from shadowfill.ir.budget import Budget
from shadowfill.solver.cpsat.time_encoding import (
    Capacity,
    Condition,
    Expression,
    Hold,
    Life,
    Point,
    TimeEncoding,
)

Task = tuple[IntervalVar, int]  # with its weight


class Intervals(TimeEncoding):
    def __init__(self, ii: int, cyclic: bool, budget: Budget):
        super().__init__(ii, cyclic, budget)
        self._times: dict[Point, IntVar] = {}
        self._lives: dict[int, tuple[Life, list[IntervalVar]]] = {}

    def time(self, point: Point) -> Expression:
        if point.is_fixed:
            return point.earliest
        if point not in self._times:
            self._times[point] = self.integer(point.earliest, point.latest)
        return self._times[point]

    def solved_time(self, solver: CpSolver, point: Point) -> int:
        return solver.value(self._times[point]) if point in self._times else point.earliest

    def suggest(self, point: Point, time: int) -> None:
        if point in self._times:
            self.model.add_hint(self._times[point], time)

    def _separate(self, first: Point, second: Point, gap: int, when: Condition) -> None:
        constraint = self.model.add(self.time(second) - self.time(first) >= gap)
        if when:
            constraint.only_enforce_if(when)

    def _limit_holds(self, holds: Sequence[Hold], spare: Capacity) -> None:
        self._limit([(interval, hold.weight) for hold in holds for interval in self._held(hold)], spare)

    def _limit_lives(self, lives: Sequence[tuple[Life, int]], spare: Capacity) -> None:
        self._limit([(interval, weight) for life, weight in lives for interval in self._lived(life)], spare)

    def _limit(self, tasks: Sequence[Task], spare: Capacity) -> None:
        self.keep_to_budget()
        intervals, weights = zip(*tasks, *self._taken(spare), strict=True)
        if spare.capacity == 1 == max(weights):
            self.model.add_no_overlap(intervals)
        else:
            self.model.add_cumulative(intervals, weights, spare.capacity)

    def _taken(self, spare: Capacity) -> Iterator[Task]:
        start = 0
        for left, run in groupby(spare.slots.get(slot, spare.capacity) for slot in range(self.ii)):
            cycles = len(list(run))
            if left < spare.capacity:
                yield self.model.new_fixed_size_interval_var(start, cycles, ""), spare.capacity - left
            start += cycles

    def _held(self, hold: Hold) -> Iterator[IntervalVar]:
        """A copy for each pass of the kernel that the hold can touch, moved onto the first."""
        point, made = hold.point, self.literal(hold.when)
        if point.latest - point.earliest < self.ii // 2:
            start, earliest, latest = self.time(point), point.earliest, point.latest
        else:
            start, (earliest, latest) = self.slot(point), self.slot_range(point)
        for lap in self.laps(earliest + hold.start, latest + hold.start + hold.cycles):
            yield self.model.new_optional_fixed_size_interval_var(
                start + (hold.start - lap * self.ii), hold.cycles, made, ""
            )

    def _lived(self, life: Life) -> list[IntervalVar]:
        """As `_held`. The pressure sets that count a value share its intervals."""
        if id(life) not in self._lives:
            self.keep_to_budget()
            start, (soonest, latest) = self.time(life.start), life.ends
            end, made = self.integer(soonest, latest), self.literal(life.when)
            for read in life.reads:
                self.model.add(end >= self.time(read.point) + read.delay).only_enforce_if(read.when)
            cycles = self.integer(max(1, soonest - life.start.latest), latest - life.start.earliest)
            shifts = [lap * self.ii for lap in self.laps(life.start.earliest, latest)]
            copies = [
                self.model.new_optional_interval_var(start - s, cycles, end - s, made, "") for s in shifts
            ]
            self._lives[id(life)] = life, copies
        return self._lives[id(life)][1]
