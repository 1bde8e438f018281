"""What a wait must see complete besides its source.

An op that is still in flight when a wait ends must be one that the wait leaves outstanding. For most
waits that follows from the source's completion, and no constraint is added.
"""

from collections.abc import Iterator
from functools import cached_property

from ortools.sat.python.cp_model import LinearExpr

from shadowfill.ir.problem import Count, Problem
from shadowfill.solver.cpsat.time_encoding import Expression, Point, TimeEncoding
from shadowfill.solver.cpsat.variables import Choice, Variables, all_of, opposite


def add_counters(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """By the end of a wait's slot, every op that it does not leave outstanding is complete."""
    for counter in sorted({wait.counter for wait in problem.waits}):
        queue = _Queue(encoding, problem, variables, counter)
        for index in queue.waits if queue.counts else ():
            encoding.keep_to_budget()
            queue.cover(index)


class _Queue:
    """The ops that raise one counter, and the waits on it."""

    def __init__(self, encoding: TimeEncoding, problem: Problem, variables: Variables, counter: str):
        self.encoding, self.problem, self.variables = encoding, problem, variables
        counts = ((point, problem.count(op, counter)) for op, point in enumerate(variables.ops))
        self.counts = {point: count for point, count in sorted(counts, key=_latency) if count}
        self.waits = [
            index
            for index, wait in enumerate(problem.waits)
            if wait.counter == counter and variables.timed[index] is not False
        ]
        self.longest = max((count.latency for count in self.counts.values()), default=0)
        self.most_left = problem.counters.get(counter)
        if self.most_left is not None and self.most_left >= self._most_in_flight():
            self.most_left = None
        self._orders: dict[tuple[Point, Point], Choice] = {}
        self._ranks: dict[Point, Expression] = {}

    def cover(self, index: int) -> None:
        wait, point = self.problem.waits[index], self.variables.waits[index]
        encoding, model = self.encoding, self.encoding.model
        source = None if wait.source is None else self.variables.ops[wait.source]
        covered = self.counts[source].latency if source in self.counts else 0
        empties = self._emptying.get(index, False)
        if covered >= self.longest and empties is False and self.most_left is None:
            return
        lefts: list[Expression] = [] if self.most_left is None else [self.most_left]
        flights = list(self._flights(point))
        if source is None and flights:
            lefts.append(wait.younger + self._since_entry(point))
        for op, laps, latency in flights:
            age = encoding.slot(point) - encoding.slot(op) + laps * encoding.ii
            is_complete, is_issued = encoding.choice(), encoding.choice()
            model.add(age >= latency - 1).only_enforce_if(is_complete)
            model.add(age <= 0).only_enforce_if(~is_issued)
            in_flight = all_of([is_issued, ~is_complete, self.variables.timed[index]]) or ()
            model.add_bool_or(opposite(empties)).only_enforce_if(in_flight)
            if source is not None and latency > covered:
                model.add(age < encoding.time(point) - encoding.time(source)).only_enforce_if(in_flight)
            for left in lefts:
                younger = self._rank(point) - self._rank(op) - 1 + laps * len(self.counts)
                model.add(younger < left).only_enforce_if(in_flight)

    def _most_in_flight(self) -> int:
        """An op in flight issued in one of the last cycles, and each resource admits few in a cycle."""
        cycles = max(0, self.longest - 2)
        rates = []
        counted = [op for op in range(len(self.problem.ops)) if self.variables.ops[op] in self.counts]
        if all(op not in self.problem.merge_of and op not in self.variables.kept for op in counted):
            ports = [
                {use.resource for use in self.problem.ops[op].uses if use.cycles and not use.start}
                for op in counted
            ]
            rates = [
                units for name, units in self.problem.resources.items() if all(name in held for held in ports)
            ]
        return min([len(counted) * -(-cycles // self.encoding.ii), *(rate * cycles for rate in rates)])

    def _flights(self, wait: Point) -> Iterator[tuple[Point, int, int]]:
        """Each op that may be in flight at the wait, how many passes earlier it issued, and its latency."""
        ii, (soonest, latest) = self.encoding.ii, self.encoding.slot_range(wait)
        for op, count in self.counts.items():
            low, high = self.encoding.slot_range(op)
            for laps in range(count.latency // ii + 2 if self.encoding.cyclic else 1):
                if max(1, soonest - high + laps * ii) <= min(count.latency - 2, latest - low + laps * ii):
                    yield op, laps, count.latency

    def _precedes(self, first: Point, second: Point) -> Choice:
        """Whether `first` has an earlier slot."""
        encoding = self.encoding
        (soonest, latest), (low, high) = encoding.slot_range(first), encoding.slot_range(second)
        if latest < low or soonest >= high:
            return latest < low
        if (first, second) not in self._orders:
            order = self._orders[first, second] = encoding.choice()
            encoding.model.add(encoding.slot(first) < encoding.slot(second)).only_enforce_if(order)
            encoding.model.add(encoding.slot(first) >= encoding.slot(second)).only_enforce_if(~order)
        return self._orders[first, second]

    def _rank(self, point: Point) -> Expression:
        """How many ops of the queue precede the point in a pass. In one slot, shorter latencies go first."""
        if point not in self._ranks:
            ops = list(self.counts)
            place = ops.index(point) if point in self.counts else 0
            ahead = [opposite(self._precedes(point, op)) for op in ops[:place]]
            ahead += [self._precedes(op, point) for op in ops[place:] if op is not point]
            rank = self._ranks[point] = self.encoding.integer(0, len(ops))
            self.encoding.model.add(rank == sum(ahead))
        return self._ranks[point]

    def _since_entry(self, wait: Point) -> Expression:
        """How many ops of the first iteration and of later ones issue before the first iteration's wait."""
        encoding, total = self.encoding, []
        for op in self.counts:
            if op.earliest < wait.latest:
                issues = LinearExpr.sum(
                    [encoding.fold(wait)[0], -encoding.fold(op)[0], self._precedes(op, wait)]
                )
                total.append(encoding.integer(0, (wait.latest - op.earliest) // encoding.ii + 1))
                encoding.model.add_max_equality(total[-1], issues, 0)
        return sum(total)

    @cached_property
    def _emptying(self) -> dict[int, Choice]:
        """The first wait after an op that is not in order empties the counter."""
        encoding, model = self.encoding, self.encoding.model
        unordered = [op for op, count in self.counts.items() if not count.in_order]
        empties: dict[int, Choice] = {index: encoding.choice() for index in self.waits if unordered}
        for op in unordered:
            encoding.keep_to_budget()
            never, soonest = encoding.ii + 1, encoding.integer(1, encoding.ii + 1)
            gaps = {index: encoding.integer(1, never) for index in self.waits}
            model.add_min_equality(soonest, gaps.values())
            for index, gap in gaps.items():
                wait, timed = self.variables.waits[index], self.variables.timed[index]
                follows, ahead = self._precedes(op, wait), encoding.slot(wait) - encoding.slot(op)
                model.add(gap == ahead).only_enforce_if(timed, follows)
                wrapped = ahead + encoding.ii if encoding.cyclic else never
                model.add(gap == wrapped).only_enforce_if(timed, opposite(follows))
                model.add(gap == never).only_enforce_if(opposite(timed))
                reached = [timed] if encoding.cyclic else [timed, follows]
                model.add(gap > soonest).only_enforce_if(opposite(empties[index]), *reached)
        return empties


def _latency(entry: tuple[Point, Count | None]) -> int:
    return entry[1].latency if entry[1] else 0
