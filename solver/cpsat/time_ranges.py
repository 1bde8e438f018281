"""The part of all schedules that one model searches: an II, and a range of cycles for each node."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from shadowfill.ir.dependences import Arc, lengthen, precedence_of, stage_limit
from shadowfill.ir.problem import Problem
from shadowfill.solver.bounds.chains import heads_and_tails
from shadowfill.solver.cpsat.symmetry import interchangeable_pairs

_FAR = 2**40


@dataclass(frozen=True)
class TimeRanges:
    """Nodes are the ops, the waits and the origin. `merged` and `fused` hold the choices already made.

    The first op of each `ordered` pair issues no later than the second. `hint` has a time to try first.
    """

    ii: int
    earliest: Sequence[int]
    latest: Sequence[int]
    merged: Mapping[int, bool] = field(default_factory=dict)
    fused: Mapping[int, bool] = field(default_factory=dict)
    ordered: Sequence[tuple[int, int]] = ()
    hint: Mapping[int, int] = field(default_factory=dict)

    @property
    def cells(self) -> int:
        return sum(self.latest) - sum(self.earliest)


class Space:
    """All schedules of a problem, less those that differ from another only by a symmetry."""

    def __init__(self, problem: Problem):
        self.problem, self.precedence = problem, precedence_of(problem)
        self.arcs = [*self.precedence.stage_arcs, *self.precedence.arcs]
        self.reversed_arcs = [arc.reversed() for arc in reversed(self.arcs)]

    def ranges(self, ii: int) -> TimeRanges | None:
        """None if the dependences alone rule the II out."""
        anchor, nodes = self._anchor, range(len(self.precedence.order))
        earliest, latest = [-_FAR for _ in nodes], [_FAR for _ in nodes]
        if anchor == self.precedence.origin:
            heads, tails = self._heads_and_tails
            earliest = list(heads)
            latest = [stage_limit(self.problem) * ii - tail if tail else _FAR for tail in tails]
        if self.problem.last is not None:
            earliest[self.problem.last] = max(earliest[self.problem.last], ii - 1)
        earliest[anchor] = latest[anchor] = 0
        ordering = [Arc(first, second, 0, 0) for first, second in self._ordered]
        if not self.narrow(ii, earliest, latest, ordering):
            return None
        return TimeRanges(ii, earliest, latest, ordered=self._ordered)

    def narrow(self, ii: int, earliest: list[int], latest: list[int], more: Sequence[Arc] = ()) -> bool:
        """Shrinks the ranges to what the dependences leave. False if one is then empty."""
        slack = [-time for time in latest]
        if lengthen(earliest, [*self.arcs, *more], ii):
            return False
        lengthen(slack, [*self.reversed_arcs, *(arc.reversed() for arc in reversed(more))], ii)
        latest[:] = [-time for time in slack]
        return all(first <= last for first, last in zip(earliest, latest, strict=True))

    @cached_property
    def _heads_and_tails(self) -> tuple[list[int], list[int]]:
        return heads_and_tails(self.problem, self.precedence)

    @cached_property
    def _ordered(self) -> list[tuple[int, int]]:
        return interchangeable_pairs(self.problem)

    @cached_property
    def _anchor(self) -> int:
        """The node that is put in cycle 0. Where the kernel may be rotated, that is a central op."""
        problem = self.problem
        is_pinned = problem.last is not None or any(op.tail or op.first_stage for op in problem.ops)
        if is_pinned or stage_limit(problem) == 1:
            return self.precedence.origin
        ties = [sum(use.cycles for use in op.uses) for op in problem.ops]
        for edge in problem.edges:
            ties[edge.source] += 1
            ties[edge.target] += 1
        return ties.index(max(ties))
