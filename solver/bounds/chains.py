"""Longest paths that know of resources: a node waits for the work of all that must precede it.

Between two issues of one anchor, such as a barrier or the start of the iteration, lie the ops that
follow the first and precede the second. They are trapped, and the time they need bounds the II.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.dependences import Arc, Precedence, is_certain, lengthen, stage_limit, topological_order
from shadowfill.ir.problem import ISSUE, Bound, Problem
from shadowfill.solver.bounds.resources import certain_uses
from shadowfill.solver.bounds.wording import list_ops, name_resource, plural, trace_ops

Integers = NDArray[np.int32]

_NO_PATH = -(2**28)
_MOST_NODES = 3000  # the paths between all pairs take memory by the square
_MOST_ANCHORS = 3


@dataclass(frozen=True)
class Work:
    """By resource and node: the cycles of work, which lie from `start` to `end` after its issue."""

    resources: tuple[str, ...]
    units: Integers
    cycles: Integers
    start: Integers
    end: Integers

    def of(self, nodes: Sequence[int]) -> "Work":
        return Work(
            self.resources, self.units, self.cycles[:, nodes], self.start[:, nodes], self.end[:, nodes]
        )

    def mirrored(self) -> "Work":
        return Work(self.resources, self.units, self.cycles, -self.end, -self.start)


@dataclass(frozen=True)
class Cause:
    """Why a node is as late as it is: it follows `nodes`, which share `resource` if there is one."""

    nodes: tuple[int, ...]
    resource: int | None = None


def work_of(problem: Problem) -> Work:
    resources = tuple(name for name, units in problem.resources.items() if units)
    row = {name: place for place, name in enumerate(resources)}
    cycles, start, end = np.zeros((3, len(resources), len(problem.ops) + len(problem.waits) + 1), np.int32)
    for op, uses in enumerate(certain_uses(problem)):
        for use in uses:
            if use.resource in row:
                cell = row[use.resource], op
                start[cell] = min(start[cell], use.start) if cycles[cell] else use.start
                end[cell] = max(end[cell], use.start + use.cycles)
                cycles[cell] += use.cycles
    end[:, len(problem.ops) :] = 1
    units = np.array([problem.resources[name] for name in resources], np.int32)
    return Work(resources, units, cycles, start, end)


def heads_and_tails(problem: Problem, precedence: Precedence) -> tuple[list[int], list[int]]:
    """For each node, the cycles that must lie before it, and from it to the end of the last stage."""
    origin, work = precedence.origin, work_of(problem)
    arcs = (*precedence.arcs, *precedence.stage_arcs)
    inner = [arc for arc in arcs if arc.distance == 0 and arc.source != origin]
    starts = [arc for arc in precedence.stage_arcs if arc.source == origin]
    ends = [arc for arc in precedence.stage_arcs if arc.distance == stage_limit(problem)]
    forward = [origin, *(node for node in precedence.order if node != origin)]
    backward = [origin, *forward[:0:-1]]
    if len(forward) > _MOST_NODES:
        return [0] * len(forward), [0] * len(forward)

    def reach(order: list[int], arcs: list[Arc], held: Work) -> list[int]:
        place = {node: index for index, node in enumerate(order)}
        placed = [Arc(place[arc.source], place[arc.target], arc.latency, 0) for arc in arcs]
        times = _Span(problem, order, placed, held).times
        return [max(0, int(times[place[node]])) for node in range(len(order))]

    heads = reach(forward, inner + starts, work)
    return heads, reach(backward, [arc.reversed() for arc in inner + ends], work.mirrored())


class _Span:
    """Earliest times after the first of `nodes`, which are in topological order. Arcs name places in it."""

    def __init__(self, problem: Problem, nodes: Sequence[int], arcs: Sequence[Arc], work: Work):
        self.nodes, self.work = nodes, work.of(nodes)
        self.incoming: list[list[Arc]] = [[] for _ in nodes]
        for arc in arcs:
            if arc.source < arc.target:
                self.incoming[arc.target].append(arc)
        self.waits = self._waits_in_a_row(problem)
        if ISSUE in work.resources:
            self.work.cycles[work.resources.index(ISSUE), self.waits] = 1
        self.paths = np.full((len(nodes), len(nodes)), _NO_PATH, np.int32)
        self.paths[0, 0] = 0
        self.times = np.full(len(nodes), _NO_PATH, np.int32)
        self.times[0] = 0
        for place in range(1, len(nodes)):
            if self.incoming[place]:
                self._find_time(place)

    def _waits_in_a_row(self, problem: Problem) -> list[int]:
        """The most waits on one path: they cannot share slots."""
        waits = {node for node, wait in enumerate(problem.waits, len(problem.ops)) if is_certain(wait)}
        rows: list[tuple[int, ...]] = []
        for place, node in enumerate(self.nodes if waits else ()):
            row = max(
                (rows[arc.source] for arc in self.incoming[place] if arc.latency >= 0), key=len, default=()
            )
            rows.append((*row, place) if node in waits else row)
        longest = max(rows, key=len, default=())
        return list(longest)

    def _find_time(self, place: int) -> None:
        sources = [arc.source for arc in self.incoming[place]]
        latencies = np.array([arc.latency for arc in self.incoming[place]], np.int32)
        row = (self.paths[sources, :place] + latencies[:, None]).max(axis=0)
        self.paths[place, :place], self.paths[place, place] = row, 0
        time = (self.times[sources] + latencies).max()
        if len(sources) > 1 and self.work.resources:
            time = max(time, self._crowds(place)[1].max(initial=_NO_PATH))
        self.times[place] = time

    def _crowds(self, place: int) -> tuple[Integers, Integers]:
        """The node's ancestors, latest first, and by resource when it can issue after each prefix of them.

        Each prefix may lose its first members' work but none of their distance to the node, which
        is Jackson's preemptive bound with the release times given.
        """
        found = np.flatnonzero(self.paths[place, :place] > _NO_PATH // 2)
        before = found[np.argsort(-self.times[found], kind="stable")].astype(np.int32)
        cycles = self.work.cycles[:, before]
        idle = np.where(cycles, 0, -_NO_PATH)
        first = np.minimum.accumulate(self.times[before] + self.work.start[:, before] + idle, axis=1)
        rest = np.minimum.accumulate(self.paths[place, before] - self.work.end[:, before] + idle, axis=1)
        total = cycles.cumsum(axis=1)
        return before, np.where(total, first + rest - (-total // self.work.units[:, None]), _NO_PATH)

    def cause(self, place: int) -> Cause:
        tight = [
            a.source for a in self.incoming[place] if self.times[a.source] + a.latency == self.times[place]
        ]
        if tight:
            return Cause((tight[0],))
        before, times = self._crowds(place)
        resource, length = np.unravel_index(times.argmax(), times.shape)
        crowd = [int(node) for node in before[: length + 1] if self.work.cycles[resource, node]]
        return Cause(tuple(crowd[::-1]), int(resource))

    def causes(self) -> list[Cause]:
        """The links that lead from the first node to the last."""
        links, place = [], len(self.nodes) - 1
        while place:
            links.append(self.cause(place))
            place = links[-1].nodes[0]
        return links[::-1]


def chain_bounds(problem: Problem, precedence: Precedence) -> Iterator[tuple[Bound, int]]:
    """A bound for each anchor, with the number of slots that its trapped waits need in each iteration."""
    work, arcs = work_of(problem), [*precedence.stage_arcs, *precedence.arcs]
    for anchor, laps in _anchors(problem, precedence):
        span = _trap(problem, arcs, work, anchor, laps)
        if span and span.times[-1] > 0:
            yield _describe(problem, span, laps), len(span.waits) if laps == 1 else 0


def _anchors(problem: Problem, precedence: Precedence) -> Iterator[tuple[int, int]]:
    """Each anchor with a number of iterations to span. Barriers and fences have the most arcs."""
    stages = stage_limit(problem)
    yield precedence.origin, 1
    if stages == 1:
        return
    is_small = len(precedence.order) * stages <= _MOST_NODES // 4
    if is_small:
        yield precedence.origin, stages
    degree = Counter(
        node for e in problem.edges if e.kind in ("barrier", "fence") for node in (e.source, e.target)
    )
    for anchor, _ in degree.most_common(_MOST_ANCHORS if is_small else 1):
        yield anchor, 1
        if is_small:
            yield anchor, 2


def _trap(problem: Problem, arcs: Sequence[Arc], work: Work, anchor: int, laps: int) -> _Span | None:
    """The span from the anchor to its issue `laps` iterations later, over the unrolled loop."""
    count = len(problem.ops) + len(problem.waits) + 1
    since = _fewest_laps(count, arcs, anchor)
    until = _fewest_laps(count, [arc.reversed() for arc in reversed(arcs)], anchor)
    order = topological_order(count, arcs)
    copies = [
        (node, lap) for lap in range(laps + 1) for node in order if since[node] <= lap <= laps - until[node]
    ]
    copies = copies[copies.index((anchor, 0)) : copies.index((anchor, laps)) + 1]
    if not 2 < len(copies) <= _MOST_NODES:
        return None
    places: list[dict[int, int]] = [{} for _ in range(laps + 1)]
    for place, (node, lap) in enumerate(copies):
        places[lap][node] = place
    unrolled = [
        Arc(places[lap][source], places[lap + distance][target], latency, 0)
        for source, target, latency, distance in arcs
        for lap in range(laps + 1 - distance)
        if source in places[lap] and target in places[lap + distance]
    ]
    return _Span(problem, [node for node, _ in copies], unrolled, work)


def _fewest_laps(count: int, arcs: Sequence[Arc], anchor: int) -> list[int]:
    gains = [0 if node == anchor else _NO_PATH for node in range(count)]
    lengthen(gains, [Arc(source, target, 0, distance) for source, target, _, distance in arcs], 1)
    return [-gain for gain in gains]


def _describe(problem: Problem, span: _Span, laps: int) -> Bound:
    def ops_at(places: Sequence[int]) -> list[int]:
        return [span.nodes[place] for place in places if span.nodes[place] < len(problem.ops)]

    causes, length = span.causes(), int(span.times[-1])
    crowds: dict[int, list[int]] = defaultdict(list)
    for cause in causes:
        if cause.resource is not None:
            crowds[cause.resource] += cause.nodes
    path = ops_at([cause.nodes[0] for cause in causes])
    if span.nodes[0] < len(problem.ops):
        later = "its next issue" if laps == 1 else f"its issue {laps} iterations later"
        where = f"from `{problem.ops[span.nodes[0]].name}` to {later}"
    else:
        where = "in one stage" if laps == 1 else f"in {laps} stages"
    reason = f"{where}, the chain {trace_ops(problem, path)} takes {plural(length, 'cycle')}"
    if crowds:
        busy = {row: int(span.work.cycles[row, crowd].sum()) for row, crowd in crowds.items()}
        row = max(busy, key=busy.__getitem__)
        holders = list_ops(problem, ops_at(crowds[row])) or "waits"
        reason += (
            f", with {busy[row]} cycles of work for {name_resource(span.work.resources[row])} ({holders})"
        )
    named = ops_at([node for cause in causes for node in cause.nodes])
    return Bound(-(-length // laps), "chain", reason, tuple(dict.fromkeys(named)))
