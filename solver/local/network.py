"""A problem as flat tables over one set of nodes: its ops, its waits, and an anchor if it has no last op.

Stage limits, heads and tails become arcs to and from the anchor, so a kernel can be cut anywhere.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.dependences import wait_arcs
from shadowfill.ir.problem import ISSUE, Edge, Problem, Schedule, Use

Integers = NDArray[np.int64]
Records = Any  # a structured array, whose fields compiled code reads as attributes


class NodeTimes(NamedTuple):
    """Times of all nodes, up to a common shift, and a flag for each merge."""

    ii: int
    times: Integers
    merged: NDArray[np.uint8]


class Tables(NamedTuple):
    """-1 stands for none. A `first_*` field indexes another table, up to that of the next record.

    The arcs into node n are those of `nodes[n]`, and the arcs out of it those of `nodes[size + n]`.
    An arc holds only `when` a merge is made, or `unless` one is.
    """

    nodes: Records  # first_arc, first_touch, shape, merged_shape, merge, partner, is_wait, kind, member
    arcs: Records  # other, latency, distance, when, unless
    shapes: Records  # first_use; the first is a wait's, one slot of the issue port
    uses: Records  # resource, units, start, cycles, drain, after_drain
    values: Records  # writer, first_read
    reads: Records  # node, distance
    touches: Records  # value, read: -1 for its writer
    weights: Integers  # by value and pressure set
    spare: Integers  # what the values that are live throughout leave of each set
    clauses: NDArray[np.int8]  # by two members: 1 if they are of one clause, 2 if they also conflict
    size: int
    reach: int  # the most cycles after its issue in which a node holds or drains anything


class Network:
    def __init__(self, problem: Problem):
        self.problem = problem
        self.first_wait = len(problem.ops)
        self.end_of_waits = self.first_wait + len(problem.waits)
        self.anchor = self.end_of_waits if problem.last is None else problem.last
        self.size = self.end_of_waits + (problem.last is None)
        rules = [edge for edge in problem.edges if problem.cyclic or not edge.distance]
        self.edges = _strongest([*rules, *self._wait_edges(), *self._anchor_edges(rules)])
        self.tables = self._tables()

    def kernel_of(self, schedule: Schedule) -> NodeTimes:
        """A wait that the schedule leaves out stands just before its first need."""
        times = list(schedule.times)
        for wait, time in zip(self.problem.waits, schedule.wait_times, strict=True):
            needs = (schedule.times[need.op] + schedule.ii * need.distance for need in wait.needs)
            times.append(min(needs) - 1 if time is None else time)
        times += [0] * (self.problem.last is None)
        merged = np.zeros(len(self.problem.merges), np.uint8)
        merged[list(schedule.merged)] = 1
        return NodeTimes(schedule.ii, np.array(times, np.int64), merged)

    def schedule_of(self, kernel: NodeTimes) -> Schedule:
        origin = kernel.times[self.anchor] - (0 if self.problem.last is None else kernel.ii - 1)
        times = (kernel.times - origin).tolist()
        merged = frozenset(np.flatnonzero(kernel.merged).tolist())
        wait_times = times[self.first_wait : self.end_of_waits]
        for index, conditions in self._optional_waits:
            if not any(map(merged.issuperset, conditions)):
                wait_times[index] = None
        return Schedule(kernel.ii, tuple(times[: self.first_wait]), merged, tuple(wait_times))

    def _wait_edges(self) -> Iterator[Edge]:
        problem = self.problem
        self._optional_waits = [
            (index, [need.when for need in wait.needs])
            for index, wait in enumerate(problem.waits)
            if all(need.when for need in wait.needs)
        ]
        yield from (Edge(*arc) for arc in wait_arcs(problem, lambda need: True))
        settled = {wait.source for wait in problem.waits if any(not need.distance for need in wait.needs)}
        for node, wait in enumerate(problem.waits, self.first_wait):
            if not problem.cyclic:
                yield Edge(node, self.anchor, int(problem.last is None), int(problem.last is None))
            if wait.source is not None:
                continue
            yield self._after_start(node, 0)
            counts = ((op, problem.count(op, wait.counter)) for op in range(self.first_wait))
            counted = [(op, count) for op, count in counts if count]
            for op, count in counted[: max(0, len(counted) - wait.younger)] if problem.cyclic else ():
                if op not in settled:
                    yield Edge(op, node, max(1, count.latency - 1), 1)

    def _anchor_edges(self, rules: Sequence[Edge]) -> Iterator[Edge]:
        problem = self.problem
        ordering = [e for e in rules if not (e.distance or e.when or problem.is_within_merge(e))]
        followed, preceded = {edge.source for edge in ordering}, {edge.target for edge in ordering}
        for index, op in enumerate(problem.ops):
            if op.head or index not in preceded:
                yield self._after_start(index, op.head)
            cycles = op.tail + 1
            if not problem.cyclic:
                merged = problem.merges[problem.merge_of[index]].uses if index in problem.merge_of else ()
                cycles = max([cycles, *(use.start + use.cycles for use in (*op.uses, *merged))])
            stages = problem.max_stages if problem.cyclic and not op.first_stage else 1
            if index == self.anchor or (index in followed and cycles == 1 and not op.first_stage):
                continue
            if problem.last is None:
                yield Edge(index, self.anchor, cycles, stages)
            else:
                yield Edge(index, self.anchor, cycles - 1, stages - 1)

    def _after_start(self, node: int, cycles: int) -> Edge:
        if self.problem.last is None:
            return Edge(self.anchor, node, cycles)
        return Edge(self.anchor, node, cycles + 1, 1)

    def _tables(self) -> Tables:
        problem, size = self.problem, self.size
        held = [op.uses for op in problem.ops] + [(Use(ISSUE),)] * len(problem.waits)
        held += [()] * (problem.last is None)
        shapes = _numbered([(Use(ISSUE),), *held, *(merge.uses for merge in problem.merges)])
        resources = _numbered(use.resource for shape in shapes for use in shape)
        uses = [
            (
                resources[u.resource],
                problem.resources.get(u.resource, 0),
                u.start,
                u.cycles,
                u.drain,
                u.after_drain,
            )
            for shape in shapes
            for u in shape
        ]
        arcs, first_arcs = self._arcs()
        weights, spare, lives = self._lives()
        touches: list[list[tuple[int, int]]] = [[] for _ in range(size)]
        reads: list[tuple[int, int]] = []
        for value, (writer, readers) in enumerate(lives):
            touches[writer] += [(value, -1)] * bool(readers)
            for reader in readers:
                touches[reader[0]].append((value, len(reads)))
                reads.append(reader)

        fields = "first_arc first_touch shape merged_shape merge partner is_wait kind member"
        nodes = _records(fields, [(first, 0, 0, -1, -1, -1, 0, 0, -1) for first in first_arcs])
        nodes["first_touch"][: size + 1] = _starts(touches)
        nodes["shape"][:size] = [shapes[shape] for shape in held]
        nodes["is_wait"][self.first_wait : self.end_of_waits] = 1
        traits = [*((op.uses, op.counts) for op in problem.ops), *(wait.counter for wait in problem.waits)]
        nodes["kind"][: self.end_of_waits] = list(map(_numbered(traits).__getitem__, traits))
        for index, merge in enumerate(problem.merges):
            for part, other in (merge.parts, merge.parts[::-1]):
                nodes[["merged_shape", "merge", "partner"]][part] = shapes[merge.uses], index, other
        members = _numbered(op for clause in problem.clauses for op in sorted(clause.members))
        nodes["member"][list(members)] = range(len(members))
        return Tables(
            nodes,
            _records("other latency distance when unless", arcs),
            _records("first_use", [(first,) for first in _starts(shapes)]),
            _records("resource units start cycles drain after_drain", uses),
            _records(
                "writer first_read",
                zip([*(life[0] for life in lives), -1], _starts(life[1] for life in lives), strict=True),
            ),
            _records("node distance", reads),
            _records("value read", (touch for own in touches for touch in own)),
            weights,
            spare,
            self._clauses(members),
            size,
            max((start + cycles + drain for _, _, start, cycles, drain, _ in uses), default=1),
        )

    def _arcs(self) -> tuple[list[tuple[int, ...]], list[int]]:
        """Of several merges that an edge rests on, the first stands for all."""
        lists: list[list[tuple[int, ...]]] = [[] for _ in range(2 * self.size)]
        for edge in self.edges:
            unless = self.problem.merge_of[edge.source] if self.problem.is_within_merge(edge) else -1
            rest = edge.latency, edge.distance, edge.when[0] if edge.when else -1, unless
            lists[edge.target].append((edge.source, *rest))
            lists[self.size + edge.source].append((edge.target, *rest))
        return [arc for arcs in lists for arc in arcs], _starts(lists)

    def _lives(self) -> tuple[Integers, Integers, list[tuple[int, list[tuple[int, int]]]]]:
        """For the sets whose limit can be reached: the weights, what is spare, and each writer's readers."""
        problem = self.problem
        readers: dict[int | None, dict[int, int]] = defaultdict(dict)
        for edge in problem.edges:
            node, distance = edge.target, edge.distance
            if distance and not problem.cyclic:  # live to the end of the block
                node, distance = self.anchor, int(problem.last is None)
            readers[edge.value][node] = max(distance, readers[edge.value].get(node, 0))
        most: Counter[str] = Counter()
        throughout: Counter[str] = Counter()
        for index, value in enumerate(problem.values):
            copies = problem.max_stages + max(readers[index].values(), default=0)
            for name, weight in value.sets.items():
                most[name] += weight * (1 if value.writer is None else copies)
                throughout[name] += weight * (value.writer is None)
        sets = [name for name, limit in problem.limits.items() if most[name] > limit]
        lives, weights = [], []
        for index, value in enumerate(problem.values):
            if value.writer is not None and any(map(value.sets.get, sets)):
                lives.append((value.writer, sorted(readers[index].items())))
                weights.append([value.sets.get(name, 0) for name in sets])
        spare = np.array([problem.limits[name] - throughout[name] for name in sets], np.int64)
        return np.array(weights, np.int64).reshape(len(lives), len(sets)), spare, lives

    def _clauses(self, members: dict[int, int]) -> NDArray[np.int8]:
        table = np.zeros((len(members), len(members)), np.int8)
        for clause in self.problem.clauses:
            own = [members[op] for op in clause.members]
            table[np.ix_(own, own)] = np.maximum(table[np.ix_(own, own)], 1)
            for first, second in clause.conflicts:
                if first in members and second in members:
                    table[members[first], members[second]] = 2
        return table


def network_of(problem: Problem) -> Network:
    """Made once for as long as the problem lives."""
    if problem not in _NETWORKS:
        _NETWORKS[problem] = Network(replace(problem))  # a copy, or the entry would keep its own key alive
    return _NETWORKS[problem]


_NETWORKS: WeakKeyDictionary[Problem, Network] = WeakKeyDictionary()


def _records(fields: str, rows: Iterable[tuple[int, ...]]) -> Records:
    return np.array(list(rows), np.dtype([(name, np.int64) for name in fields.split()], align=True))


def _starts(lists: Iterable[Sequence[object]]) -> list[int]:
    return [0, *np.cumsum([len(each) for each in lists], dtype=np.int64).tolist()]


def _numbered(items: Iterable[Any]) -> dict[Any, int]:
    return {item: number for number, item in enumerate(dict.fromkeys(items))}


def _strongest(edges: Sequence[Edge]) -> list[Edge]:
    by_ends = {
        (e.source, e.target, e.distance, e.when): e for e in sorted(edges, key=lambda edge: edge.latency)
    }
    return list(by_ends.values())
