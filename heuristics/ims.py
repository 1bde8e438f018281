"""Iterative modulo scheduling (Rau, MICRO 1994): place by height, and evict what is in the way."""

import math
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from heapq import heappop, heappush
from itertools import pairwise

from shadowfill.heuristics.baseline_graph import BaselineGraph, Judge, NodeWindows, Times, first_accepted
from shadowfill.heuristics.baseline_table import Table
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Edge, Problem, Schedule

_BUDGET_RATIO = 6  # placements per node before an II is given up


def iterative_schedule(
    problem: Problem, budget: Budget | None = None, accept: Judge = lambda _: True
) -> Schedule | None:
    """The method knows no registers: a schedule that `accept` refuses sends it to the next II.

    Values that share a single register, such as the flags, are also tried in their given order.
    """
    allowed = budget or Budget.of(math.inf)
    turns = tuple(_turns(problem))
    versions = [replace(problem, edges=(*problem.edges, *turns))] * bool(turns) + [problem]
    found = (first_accepted(v, lambda g: partial(_place, g, allowed), accept, allowed) for v in versions)
    return min(filter(None, found), key=lambda schedule: schedule.ii, default=None)


def _turns(problem: Problem) -> Iterator[Edge]:
    """In a set with room for one value, each is written only after the last read of the one before."""
    for name in (name for name, limit in problem.limits.items() if limit == 1):
        values = enumerate(problem.values)
        writers = sorted((v.writer, index) for index, v in values if name in v.sets and v.writer is not None)
        for (writer, value), (following, _) in pairwise(writers + writers[:1]):
            laps = int(following <= writer)
            yield Edge(writer, following, 1, laps, "output")
            for read in problem.edges:
                if read.value == value and read.distance <= laps and read.target != following:
                    yield Edge(read.target, following, 0, laps - read.distance, "anti")


def _place(graph: BaselineGraph, budget: Budget, windows: NodeWindows) -> Iterator[Times]:
    """The node with the earliest deadline is the one of greatest height."""
    table, previous = Table(graph, windows.ii), dict[int, int]()
    unplaced = sorted((windows.latest[node], node) for node in graph.uses)
    for _ in range(_BUDGET_RATIO * len(unplaced)):
        if budget.is_spent:
            return
        _, node = heappop(unplaced)
        time = previous[node] = _choose_time(table, windows, node, previous.get(node))
        while (other := next(_displaced(table, node, time), None)) is not None:
            if other == node:
                return
            table.remove(other)
            heappush(unplaced, (windows.latest[other], other))
        table.place(node, time)
        if not unplaced:
            yield table.times
            return


def _choose_time(table: Table, windows: NodeWindows, node: int, previous: int | None) -> int:
    """The first free cycle after the placed predecessors; failing that, not the cycle it had before."""
    ready = (
        table.times[other] + latency - windows.ii * distance
        for other, latency, distance in table.graph.predecessors[node]
        if other in table.times
    )
    last = windows.latest[node]
    first = min(last, max([windows.earliest[node], *ready]))
    for time in range(first, min(last + 1, first + windows.ii)):
        if table.fits(node, time):
            return time
    return previous + 1 if previous is not None and first <= previous < last else first


def _displaced(table: Table, node: int, time: int) -> Iterator[int]:
    yield from table.obstacles(node, time)
    for sign, links in ((1, table.graph.successors), (-1, table.graph.predecessors)):
        for other, latency, distance in links[node]:
            if other in table.times and sign * (table.times[other] - time) + table.ii * distance < latency:
                yield other
