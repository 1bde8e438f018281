"""A loop as an in-order core issues it: what counts is the order of its ops, and no cycle is given."""

from collections.abc import Sequence
from dataclasses import dataclass

from shadowfill.ir.problem import Problem


@dataclass(frozen=True)
class IssueRule:
    """Each of `units` is a choice of units, and the cycles for which the op holds one of them.

    `write_back` is the cycles to its first and last result, if results must be written in order.
    """

    micro_ops: int = 0
    units: tuple[tuple[tuple[int, ...], int], ...] = ()
    write_back: tuple[int, int] | None = None
    begins_group: bool = False
    ends_group: bool = False


@dataclass(frozen=True)
class OrderProblem:
    """`rules` take the place of the problem's resources. Its ops are in a legal order, the branch last.

    The values of one of `webs` share a register, each overwriting the one before.
    """

    problem: Problem
    width: int
    rules: tuple[IssueRule, ...]
    webs: tuple[tuple[int, ...], ...]

    def allows(self, places: Sequence[int]) -> bool:
        count, edges = len(places), self.problem.edges
        is_inside = places[-1] == count - 1 and max(places) < count * self.problem.max_stages
        return is_inside and all(places[e.target] + e.distance * count > places[e.source] for e in edges)


@dataclass(frozen=True)
class KernelOrder:
    """An op's place is its stage times the number of ops, plus its position in the kernel.

    `issues` are the cycles of the positions, and `cycles` those of a pass. A web that is still live when
    its next instance starts needs a copy, unless the kernel is unrolled `laps` times.
    """

    places: tuple[int, ...]
    issues: tuple[int, ...]
    cycles: float
    laps: int
    fits: bool
