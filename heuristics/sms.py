"""Swing Modulo Scheduling as LLVM's MachinePipeliner does it: one order, no eviction, pressure afterwards."""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Literal

from shadowfill.heuristics.baseline_graph import (
    BaselineGraph,
    Judge,
    NodeWindows,
    Placer,
    Times,
    first_accepted,
)
from shadowfill.heuristics.baseline_table import Table
from shadowfill.heuristics.sms_order import swing_order
from shadowfill.heuristics.sms_pressure import DEFAULT_MARGIN, refused_sets
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem, Schedule

# Where a node goes that has no neighbour placed. Unless they are floating, all nodes keep to their windows.
Anchor = Literal["floating", "early", "middle"]


def swing_schedule(
    problem: Problem,
    budget: Budget | None = None,
    margin: int | None = DEFAULT_MARGIN,
    accept: Judge = lambda _: True,
) -> Schedule | None:
    """A `margin` of None turns the detector off. A schedule that it or `accept` refuses costs an II."""
    allowed = budget or Budget.of(math.inf)

    def placer_for(graph: BaselineGraph) -> Placer:
        return partial(_placements, graph, swing_order(graph), allowed)

    def is_acceptable(schedule: Schedule) -> bool:
        return (margin is None or not refused_sets(problem, schedule, margin)) and accept(schedule)

    return first_accepted(problem, placer_for, is_acceptable, allowed)


def _placements(
    graph: BaselineGraph, order: Mapping[int, bool], budget: Budget, windows: NodeWindows
) -> Iterator[Times]:
    """First as LLVM does, counting cycles from wherever the first node lands.

    LLVM leaves the branch out, and moves loop control into stage 0 afterwards. So that pins and the stage
    limit do not cost it an II, further tries set the branch's slot aside and keep each node in its window.
    """
    if times := _place(graph, order, windows, "floating", budget):
        pins = graph.pins(windows.ii)
        shift = max(pins.earliest[node] - time for node, time in times.items())
        if all(time + shift <= pins.latest[node] for node, time in times.items()):
            yield {node: time + shift for node, time in times.items()}
    if graph.problem.last is not None:
        order = {graph.node_of[graph.problem.last]: True, **order}
    anchors: tuple[Anchor, ...] = ("early", "middle")
    yield from filter(None, (_place(graph, order, windows, anchor, budget) for anchor in anchors))


def _place(
    graph: BaselineGraph, order: Mapping[int, bool], windows: NodeWindows, anchor: Anchor, budget: Budget
) -> Times | None:
    table = Table(graph, windows.ii)
    for node, is_top_down in order.items():
        cycles = _cycles_to_try(table, windows, node, is_top_down, anchor)
        time = next((time for time in cycles if table.fits(node, time)), None)
        if time is None or budget.is_spent:
            return None
        table.place(node, time)
    return table.times


def _cycles_to_try(
    table: Table, windows: NodeWindows, node: int, is_top_down: bool, anchor: Anchor
) -> Sequence[int]:
    """At most II cycles, starting as near as can be to the neighbours that are placed."""
    graph, times, ii = table.graph, table.times, windows.ii
    earliest, latest = windows.earliest[node], windows.latest[node]
    starts = [times[n] + latency - ii * laps for n, latency, laps in graph.predecessors[node] if n in times]
    ends = [times[n] - latency + ii * laps for n, latency, laps in graph.successors[node] if n in times]
    is_upward = is_top_down if starts and ends else not ends
    if anchor == "middle" and not starts and not ends:
        middle = (earliest + latest) // 2
        window = range(max(earliest, middle - ii // 2), min(latest, middle + ii // 2) + 1)
        return sorted(window, key=lambda time: abs(time - middle))
    if anchor != "floating":
        starts, ends = [*starts, earliest], [*ends, latest]
    if is_upward:
        first = max(starts, default=earliest)
        return range(first, min([first + ii - 1, *ends]) + 1)
    last = min(ends)
    return range(last, max([last - ii + 1, *starts]) - 1, -1)
