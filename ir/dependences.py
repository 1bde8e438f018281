"""The dependence graph of a problem, and longest paths over it. Every scheduler starts from these arcs.

Nodes are the ops, then the waits, then the origin: cycle 0 of the iteration.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from heapq import heapify, heappop, heappush
from typing import NamedTuple

from shadowfill.ir.problem import Edge, Need, Problem, Wait


class Arc(NamedTuple):
    source: int
    target: int
    latency: int
    distance: int

    def reversed(self) -> "Arc":
        return Arc(self.target, self.source, self.latency, self.distance)


@dataclass(frozen=True)
class Precedence:
    """`arcs` come from edges and waits, `stage_arcs` from the stage limit. `order` is topological."""

    arcs: tuple[Arc, ...]
    stage_arcs: tuple[Arc, ...]
    order: tuple[int, ...]

    @property
    def origin(self) -> int:
        return len(self.order) - 1


def stage_limit(problem: Problem) -> int:
    return problem.max_stages if problem.cyclic else 1


def without_cautious_edges(problem: Problem) -> Problem:
    """The problem that lower bounds speak of."""
    kept = [index for index, edge in enumerate(problem.edges) if not edge.cautious]
    if len(kept) == len(problem.edges) and not any(e.cautious for f in problem.fusions for e in f.adds):
        return problem
    place = {old: new for new, old in enumerate(kept)}
    fusions = tuple(
        replace(
            fusion,
            adds=tuple(edge for edge in fusion.adds if not edge.cautious),
            drops=tuple(place[index] for index in fusion.drops if index in place),
        )
        for fusion in problem.fusions
    )
    return replace(problem, edges=tuple(problem.edges[index] for index in kept), fusions=fusions)


def certain_edges(problem: Problem) -> Iterator[Edge]:
    """The edges that no choice of merges or fusions lifts; between merged parts, as much as is left."""
    dropped = {index for fusion in problem.fusions for index in fusion.drops}
    pairs = {parts for merge in problem.merges for parts in (merge.parts, merge.parts[::-1])}
    for index, edge in enumerate(problem.edges):
        if edge.when or index in dropped or (edge.distance and not problem.cyclic):
            continue
        if edge.distance == 0 and (edge.source, edge.target) in pairs:
            yield replace(edge, latency=min(edge.latency, 0), value=None)
        else:
            yield edge


def wait_delay(problem: Problem, wait: Wait) -> int:
    """The fewest cycles from a wait's source to its slot."""
    count = None if wait.source is None else problem.count(wait.source, wait.counter)
    return max(1, count.latency - 1) if count else 1


def is_certain(wait: Wait) -> bool:
    return any(not need.when for need in wait.needs)


def wait_arcs(problem: Problem, is_in_force: Callable[[Need], bool]) -> Iterator[Arc]:
    """From each source to its wait, and on to the needs. A wait with no need in force has no arcs."""
    for node, wait in enumerate(problem.waits, len(problem.ops)):
        needs = [Arc(node, need.op, 1, need.distance) for need in wait.needs if is_in_force(need)]
        if needs and wait.source is not None:
            yield Arc(wait.source, node, wait_delay(problem, wait), 0)
        yield from needs


def precedence_of(problem: Problem) -> Precedence:
    longest: dict[tuple[int, int, int], int] = {}
    for source, target, latency, distance in _arcs(problem):
        if longest.setdefault((source, target, distance), latency) < latency:
            longest[source, target, distance] = latency
    arcs = [Arc(source, target, latency, distance) for (source, target, distance), latency in longest.items()]
    stage_arcs = tuple(_stage_arcs(problem))
    order = topological_order(len(problem.ops) + len(problem.waits) + 1, [*arcs, *stage_arcs])
    rank = {node: place for place, node in enumerate(order)}
    return Precedence(tuple(sorted(arcs, key=lambda arc: rank[arc.source])), stage_arcs, tuple(order))


def _arcs(problem: Problem) -> Iterator[tuple[int, int, int, int]]:
    for edge in certain_edges(problem):
        yield edge.source, edge.target, edge.latency, edge.distance
    yield from wait_arcs(problem, lambda need: not need.when)


def _stage_arcs(problem: Problem) -> Iterator[Arc]:
    stages, origin = stage_limit(problem), len(problem.ops) + len(problem.waits)
    for index, op in enumerate(problem.ops):
        yield Arc(origin, index, op.head, 0)
        held = 0 if problem.cyclic else max((use.start + use.cycles for use in op.uses), default=0)
        is_rewritable = index in problem.merge_of or any(f.product == index for f in problem.fusions)
        yield Arc(index, origin, max(op.tail + 1, 0 if is_rewritable else held), stages)
        if stages > 1 and (op.first_stage or index == problem.last):
            yield Arc(index, origin, 1, 1)
        if problem.last is not None and problem.last != index and (op.first_stage or stages == 1):
            yield Arc(index, problem.last, 0, 0)
    for node, wait in enumerate(problem.waits, len(problem.ops)):
        yield Arc(origin, node, 0, 0)
        latest_need = max((need.distance for need in wait.needs), default=0) if problem.cyclic else 0
        yield Arc(node, origin, 1, stages + latest_need)


def topological_order(nodes: int, arcs: Iterable[Arc]) -> list[int]:
    """Follows the arcs of distance 0; a cycle of them is cut at its lowest node."""
    successors: list[list[int]] = [[] for _ in range(nodes)]
    waiting = [0] * nodes
    for source, target, _, distance in arcs:
        if distance == 0 and source != target:
            successors[source].append(target)
            waiting[target] += 1
    ready = [node for node in range(nodes) if not waiting[node]]
    heapify(ready)
    order: list[int] = []
    while len(order) < nodes:
        node = heappop(ready) if ready else next(node for node in range(nodes) if waiting[node] > 0)
        waiting[node] = 0
        order.append(node)
        for target in successors[node]:
            waiting[target] -= 1
            if waiting[target] == 0:
                heappush(ready, target)
    return order


def lengthen(times: list[int], arcs: Sequence[Arc], ii: int) -> list[Arc]:
    """Raises `times` until all arcs hold. Returns a cycle that is too long for `ii`, if there is one."""
    reached_by: dict[int, Arc] = {}
    while True:
        raised = []
        for arc in arcs:
            source, target, latency, distance = arc
            time = times[source] + latency - ii * distance
            if time > times[target]:
                times[target], reached_by[target] = time, arc
                raised.append(target)
        if not raised:
            return []
        if cycle := _cycle_behind(raised, reached_by):
            return cycle


def _cycle_behind(starts: Iterable[int], reached_by: dict[int, Arc]) -> list[Arc]:
    walk_of: dict[int, int] = {}
    for walk, node in enumerate(starts):
        while node in reached_by and node not in walk_of:
            walk_of[node] = walk
            node = reached_by[node].source
        if walk_of.get(node) == walk:
            cycle = [reached_by[node]]
            while cycle[-1].source != node:
                cycle.append(reached_by[cycle[-1].source])
            return cycle[::-1]
    return []


def critical_cycle(nodes: int, arcs: Sequence[Arc]) -> tuple[int, list[Arc]]:
    """The least II at which all arcs can hold, and a cycle that needs it."""
    ii, critical = 1, list[Arc]()
    while cycle := lengthen([0] * nodes, arcs, ii):
        distance = sum(arc.distance for arc in cycle)
        if distance == 0:
            break
        ii, critical = -(-sum(arc.latency for arc in cycle) // distance), cycle
    return ii, critical
