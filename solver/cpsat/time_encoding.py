"""What the constraint families ask of time, whichever way it is encoded.

An encoding has one II. In a loop, all that is held or live is folded onto its II slots.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import add
from typing import NamedTuple

from ortools.sat.python.cp_model import CpModel, CpSolver, IntVar, LinearExpr, LiteralT

from shadowfill.ir.budget import Budget

Expression = LinearExpr | int
Condition = tuple[LiteralT, ...]  # holds if all its literals do
Span = tuple[int, int, int]  # first cycle, cycles, weight


class OutOfTime(Exception):
    """The budget was spent while a model was being built."""


@dataclass(frozen=True, eq=False)
class Point:
    """An issue cycle that the solver chooses from `earliest` to `latest`."""

    earliest: int
    latest: int

    @property
    def is_fixed(self) -> bool:
        return self.earliest == self.latest


class Hold(NamedTuple):
    """Takes `weight` for `cycles`, from `start` cycles after its point."""

    point: Point
    start: int
    cycles: int
    weight: int = 1
    when: Condition = ()


class LastRead(NamedTuple):
    """Ends a life no earlier than `delay` cycles after its point."""

    point: Point
    delay: int
    when: Condition = ()


class Life(NamedTuple):
    """From `start` up to the last of `reads`, which lies a cycle after it at least."""

    start: Point
    reads: tuple[LastRead, ...]
    when: Condition = ()

    @property
    def ends(self) -> tuple[int, int]:
        """The earliest and the latest cycle in which it is no longer live."""
        certain = (read.point.earliest + read.delay for read in self.reads if not read.when)
        return max(certain), max(read.point.latest + read.delay for read in self.reads)


class Capacity(NamedTuple):
    """What is left of `capacity` in the `slots`. All work fits only if at most `idle` stays unused."""

    capacity: int
    slots: Mapping[int, int]
    idle: int


class TimeEncoding(ABC):
    def __init__(self, ii: int, cyclic: bool, budget: Budget):
        self.model, self.ii, self.cyclic, self._budget = CpModel(), ii, cyclic, budget
        self._folds: dict[Point, tuple[Expression, Expression]] = {}

    @abstractmethod
    def time(self, point: Point) -> Expression: ...

    @abstractmethod
    def solved_time(self, solver: CpSolver, point: Point) -> int: ...

    @abstractmethod
    def suggest(self, point: Point, time: int) -> None:
        """Has the solver try this time first."""

    @abstractmethod
    def _separate(self, first: Point, second: Point, gap: int, when: Condition) -> None: ...

    @abstractmethod
    def _limit_holds(self, holds: Sequence[Hold], spare: Capacity) -> None: ...

    @abstractmethod
    def _limit_lives(self, lives: Sequence[tuple[Life, int]], spare: Capacity) -> None: ...

    def keep_to_budget(self) -> None:
        if self._budget.is_spent:
            raise OutOfTime

    def choice(self) -> IntVar:
        return self.model.new_bool_var("")

    def integer(self, least: int, most: int) -> IntVar:
        return self.model.new_int_var(least, most, "")

    def literal(self, condition: Condition) -> LiteralT:
        """True at least where the condition holds."""
        if len(condition) < 2:
            return condition[0] if condition else True
        literal = self.choice()
        self.model.add_bool_or(literal, *negated(condition))
        return literal

    def forbid(self, condition: Condition = ()) -> None:
        self.model.add_bool_or(negated(condition))

    def separate(self, first: Point, second: Point, gap: int, when: Condition = ()) -> None:
        """`second` is at least `gap` cycles after `first`."""
        if first is second or second.latest - first.earliest < gap:
            if first is not second or gap > 0:
                self.forbid(when)
        elif second.earliest - first.latest < gap:
            self.keep_to_budget()
            self._separate(first, second, gap, when)

    def limit_holds(self, holds: Iterable[Hold], capacity: int) -> None:
        """In no slot do the holds weigh more than `capacity`."""
        fixed, free = [], []
        for hold in holds:
            if hold.point.is_fixed and not hold.when:
                fixed.append((hold.point.earliest + hold.start, hold.cycles, hold.weight))
            elif hold.cycles:
                free.append(hold)
        extents = [_extent(hold) for hold in free]
        if not (slots := self._left_by(fixed, extents, capacity)):
            return
        idle = capacity
        if self.cyclic or all(start + cycles <= self.ii for start, cycles, _ in extents):
            idle = sum(slots.values()) - sum(hold.cycles * hold.weight for hold in free if not hold.when)
            optional = [hold for hold in free if hold.when]
            work = [hold.cycles * hold.weight for hold in optional]
            self.model.add(
                LinearExpr.weighted_sum([self.literal(hold.when) for hold in optional], work) <= idle
            )
        if idle >= 0:
            self._limit_holds(free, Capacity(capacity, slots, idle))

    def limit_lives(self, lives: Iterable[tuple[Life, int]], limit: int) -> None:
        """In no slot do the lives, each with its weight, weigh more than `limit`."""
        fixed, free, extents = [], [], []
        for life, weight in lives:
            soonest, latest = life.ends
            extent = life.start.earliest, latest - life.start.earliest, weight
            if life.start.is_fixed and soonest == latest and not life.when:
                fixed.append(extent)
            else:
                free.append((life, weight))
                extents.append(extent)
        if slots := self._left_by(fixed, extents, limit):
            self._limit_lives(free, Capacity(limit, slots, limit))

    def fold(self, point: Point) -> tuple[Expression, Expression]:
        """The pass of the kernel in which the point lies, and its slot."""
        if point not in self._folds:
            first, last = point.earliest // self.ii, point.latest // self.ii
            if first == last:
                self._folds[point] = first, self.time(point) - first * self.ii
            else:
                lap, slot = self._folds[point] = self.integer(first, last), self.integer(0, self.ii - 1)
                self.model.add(self.time(point) == lap * self.ii + slot)
        return self._folds[point]

    def slot(self, point: Point) -> Expression:
        return self.fold(point)[1]

    def slot_range(self, point: Point) -> tuple[int, int]:
        if point.earliest // self.ii == point.latest // self.ii:
            return point.earliest % self.ii, point.latest % self.ii
        return 0, self.ii - 1

    def may_coincide(self, first: Point, second: Point) -> bool:
        """Whether the two can lie in one slot."""
        return (first.latest - second.earliest) // self.ii * self.ii >= first.earliest - second.latest

    def laps(self, start: int, end: int) -> range:
        """The passes of the kernel that the cycles from `start` up to `end` touch."""
        return range(start // self.ii, (end - 1) // self.ii + 1) if self.cyclic else range(1)

    def _left_by(self, fixed: Sequence[Span], extents: Sequence[Span], capacity: int) -> dict[int, int]:
        """What the fixed spans leave in each slot that others can reach; empty if no slot can overflow."""
        taken, reach = self._profile(fixed), self._profile(extents)
        if max(taken) > capacity:
            self.forbid()
        elif max(map(add, taken, reach)) > capacity:
            return {slot: capacity - taken[slot] for slot, weight in enumerate(reach) if weight}
        return {}

    def _profile(self, spans: Iterable[Span]) -> list[int]:
        """The summed weight in each slot."""
        change = [0] * (self.ii + 1)
        for start, cycles, weight in spans:
            for lap in self.laps(start, start + cycles):
                change[min(max(start - lap * self.ii, 0), self.ii)] += weight
                change[min(start + cycles - lap * self.ii, self.ii)] -= weight
        return list(accumulate(change[:-1]))


def negated(condition: Condition) -> list[LiteralT]:
    return [~literal for literal in condition]


def _extent(hold: Hold) -> Span:
    point = hold.point
    return point.earliest + hold.start, point.latest - point.earliest + hold.cycles, hold.weight
