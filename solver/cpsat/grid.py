"""Time as Booleans, "has issued by cycle t". The solver learns far more from a conflict over these."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from ortools.sat.python.cp_model import CpSolver, IntVar, LinearExpr, LiteralT

from shadowfill.ir.budget import Budget
from shadowfill.solver.cpsat.time_encoding import (
    Capacity,
    Condition,
    Expression,
    Hold,
    Life,
    Point,
    TimeEncoding,
    negated,
)

Cells = list[tuple[int, LiteralT]]  # a cycle, and whether it is taken


class Grid(TimeEncoding):
    def __init__(self, ii: int, cyclic: bool, budget: Budget):
        super().__init__(ii, cyclic, budget)
        self._issued: dict[Point, list[IntVar]] = {}
        self._times: dict[Point, IntVar] = {}
        self._slots: dict[Point, Cells] = {}
        self._lives: dict[int, tuple[Life, Cells]] = {}

    def time(self, point: Point) -> Expression:
        if point.is_fixed:
            return point.earliest
        if point not in self._times:
            time = self._times[point] = self.integer(point.earliest, point.latest)
            for cycle, issued in enumerate(self._order_literals(point), point.earliest):
                self.model.add(time <= cycle).only_enforce_if(issued)
                self.model.add(time > cycle).only_enforce_if(~issued)
        return self._times[point]

    def solved_time(self, solver: CpSolver, point: Point) -> int:
        return point.earliest + sum(
            not solver.boolean_value(literal) for literal in self._issued.get(point, ())
        )

    def suggest(self, point: Point, time: int) -> None:
        for cycle, issued in enumerate(self._issued.get(point, ()), point.earliest):
            self.model.add_hint(issued, time <= cycle)

    def _order_literals(self, point: Point) -> list[IntVar]:
        """Whether the point has issued by each of its cycles but the latest."""
        if point not in self._issued:
            self.keep_to_budget()
            literals = self._issued[point] = [self.choice() for _ in range(point.earliest, point.latest)]
            for earlier, later in pairwise(literals):
                self.model.add_implication(earlier, later)
        return self._issued[point]

    def _imply(self, early: Point, by: int, late: Point, after: int, others: Iterable[LiteralT]) -> None:
        """If `early` issues `by` that cycle and `late` `after` that one, one of `others` holds."""
        if by < early.earliest or after >= late.latest:
            return
        clause = list(others)
        if by < early.latest:
            clause.append(~self._order_literals(early)[by - early.earliest])
        if after >= late.earliest:
            clause.append(self._order_literals(late)[after - late.earliest])
        self.model.add_bool_or(clause)

    def _separate(self, first: Point, second: Point, gap: int, when: Condition) -> None:
        unless = negated(when)
        start = max(second.earliest, first.earliest + gap - 1)
        for cycle in range(start, min(second.latest + 1, first.latest + gap)):
            self._imply(second, cycle, first, cycle - gap, unless)

    def _limit_holds(self, holds: Sequence[Hold], spare: Capacity) -> None:
        self._limit([(list(self._held(hold)), hold.weight) for hold in holds], spare)

    def _limit_lives(self, lives: Sequence[tuple[Life, int]], spare: Capacity) -> None:
        self._limit([(self._lived(life), weight) for life, weight in lives], spare)

    def _limit(self, tasks: Sequence[tuple[Cells, int]], spare: Capacity) -> None:
        rows: dict[int, list[tuple[LiteralT, int]]] = defaultdict(list)
        for cells, weight in tasks:
            for cycle, literal in cells:
                if self.cyclic or cycle < self.ii:
                    rows[cycle % self.ii].append((literal, weight))
        for slot, row in rows.items():
            self.keep_to_budget()
            (literals, weights), left = zip(*row, strict=True), spare.slots[slot]
            if sum(weights) > left or left > spare.idle:
                self.model.add_linear_constraint(
                    LinearExpr.weighted_sum(literals, weights), left - spare.idle, left
                )

    def _held(self, hold: Hold) -> Iterator[tuple[int, LiteralT]]:
        for slot, issues in self._issue_slots(hold.point):
            takes = issues
            if hold.when:
                takes = self.choice()
                self.model.add_bool_or(takes, ~issues, *negated(hold.when))
            yield from ((slot + hold.start + cycle, takes) for cycle in range(hold.cycles))

    def _issue_slots(self, point: Point) -> Cells:
        if point not in self._slots:
            cycles = range(point.earliest, point.latest + 1)
            slots = {cycle % self.ii: self.choice() for cycle in cycles[: self.ii]}
            self.model.add_exactly_one(slots.values())
            for cycle in cycles:
                self._imply(point, cycle, point, cycle - 1, [slots[cycle % self.ii]])
            for slot, issues in slots.items():
                self._confine(
                    point, range(cycles[(slot - point.earliest) % self.ii], cycles.stop, self.ii), issues
                )
            self._slots[point] = list(slots.items())
        return self._slots[point]

    def _confine(self, point: Point, cycles: range, when: IntVar) -> None:
        """The point lies in none of the gaps before, between and after `cycles`."""
        for after, before in zip([point.earliest - 1, *cycles], [*cycles, point.latest + 1], strict=True):
            if before - after > 1:
                self._imply(point, before - 1, point, after, [~when])

    def _lived(self, life: Life) -> Cells:
        """The pressure sets that count a value share its cells."""
        if id(life) not in self._lives:
            self.keep_to_budget()
            cells: Cells = [(cycle, self.choice()) for cycle in range(life.start.earliest, life.ends[1])]
            for read in life.reads:
                unless = negated((*life.when, *read.when))
                for cycle, live in cells:
                    self._imply(life.start, cycle, read.point, cycle - read.delay, [live, *unless])
            self._lives[id(life)] = life, cells
        return self._lives[id(life)][1]
