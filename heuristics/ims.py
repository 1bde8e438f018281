"""Iterative modulo scheduling (Rau, MICRO 1994): place by height, and evict what is in the way."""

import math
from collections.abc import Iterator
from functools import partial
from heapq import heappop, heappush

from shadowfill.heuristics.baseline_graph import Frame, Graph, Judge, Times, first_accepted
from shadowfill.heuristics.baseline_table import Table
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem, Schedule

_BUDGET_RATIO = 6  # placements per node before an II is given up


def iterative_schedule(
    problem: Problem, budget: Budget | None = None, accept: Judge = lambda _: True
) -> Schedule | None:
    """The method knows no registers: a schedule that `accept` refuses sends it to the next II."""
    allowed = budget or Budget.of(math.inf)
    return first_accepted(problem, lambda graph: partial(_place, graph, allowed), accept, allowed)


def _place(graph: Graph, budget: Budget, frame: Frame) -> Iterator[Times]:
    """The node with the earliest deadline is the one of greatest height."""
    table, previous = Table(graph, frame.ii), dict[int, int]()
    unplaced = sorted((frame.latest[node], node) for node in graph.uses)
    for _ in range(_BUDGET_RATIO * len(unplaced)):
        if budget.is_spent:
            return
        _, node = heappop(unplaced)
        time = previous[node] = _choose_time(table, frame, node, previous.get(node))
        while (other := next(_displaced(table, node, time), None)) is not None:
            if other == node:
                return
            table.remove(other)
            heappush(unplaced, (frame.latest[other], other))
        table.place(node, time)
        if not unplaced:
            yield table.times
            return


def _choose_time(table: Table, frame: Frame, node: int, previous: int | None) -> int:
    """The first free cycle after the placed predecessors; failing that, not the cycle it had before."""
    ready = (
        table.times[other] + latency - frame.ii * distance
        for other, latency, distance in table.graph.predecessors[node]
        if other in table.times
    )
    last = frame.latest[node]
    first = min(last, max([frame.earliest[node], *ready]))
    for time in range(first, min(last + 1, first + frame.ii)):
        if table.fits(node, time):
            return time
    return previous + 1 if previous is not None and first <= previous < last else first


def _displaced(table: Table, node: int, time: int) -> Iterator[int]:
    yield from table.obstacles(node, time)
    for sign, links in ((1, table.graph.successors), (-1, table.graph.predecessors)):
        for other, latency, distance in links[node]:
            if other in table.times and sign * (table.times[other] - time) + table.ii * distance < latency:
                yield other
