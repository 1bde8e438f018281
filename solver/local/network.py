"""A problem as one network of nodes: its ops, then its waits, then an anchor if it has no last op.

Stage limits, heads and tails become edges to and from the anchor, so a kernel can be cut anywhere.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.problem import ISSUE, Edge, Problem, Schedule, Use

Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Kernel:
    """Times of all nodes, up to a common shift, and a flag for each merge."""

    ii: int
    times: Ints
    merged: bytes


class Lifetime(NamedTuple):
    """`readers` are (node, distance); `weights` follow the network's `sets`."""

    writer: int
    readers: tuple[tuple[int, int], ...]
    weights: tuple[int, ...]


class Network:
    def __init__(self, problem: Problem):
        self.problem = problem
        self.first_wait = len(problem.ops)
        self.end_of_waits = self.first_wait + len(problem.waits)
        self.anchor = self.end_of_waits if problem.last is None else problem.last
        self.uses: list[tuple[Use, ...]] = [op.uses for op in problem.ops]
        self.uses += [(Use(ISSUE),)] * len(problem.waits) + [()] * (problem.last is None)
        self.size = len(self.uses)

        rules = [edge for edge in problem.edges if problem.cyclic or not edge.distance]
        self.inner = [edge for edge in rules if problem.is_within_merge(edge)]
        rules = [edge for edge in rules if not problem.is_within_merge(edge)]
        self.edges = _strongest([*rules, *self._wait_edges(), *self._anchor_edges(rules)])
        columns = [(edge.source, edge.target, edge.latency, edge.distance) for edge in self.edges]
        self.sources, self.targets, self.latencies, self.distances = (
            np.array(columns, np.int64).reshape(-1, 4).T
        )
        conditions = [(index, merge) for index, edge in enumerate(self.edges) for merge in edge.when]
        self.conditional, self.conditions = np.array(conditions, np.int64).reshape(-1, 2).T

        totals: dict[str, int] = defaultdict(int)
        for value in problem.values:
            for name, weight in value.sets.items():
                totals[name] += weight * (1 if value.writer is None else problem.max_stages + 1)
        self.sets = [name for name, limit in problem.limits.items() if totals[name] > limit]
        constant = [value.sets for value in problem.values if value.writer is None]
        room = [problem.limits[name] - sum(sets.get(name, 0) for sets in constant) for name in self.sets]
        self.room = np.array(room, np.int64)
        self.lifetimes = list(self._lifetimes())
        reads = [read for life in self.lifetimes for read in ((life.writer, 0), *life.readers)]
        self._readers, self._read_distances = np.array(reads, np.int64).reshape(-1, 2).T
        self._first_reads = np.cumsum([0, *(len(life.readers) + 1 for life in self.lifetimes)])[:-1]
        self._writers = np.array([life.writer for life in self.lifetimes], np.int64)
        self._weights = np.array([life.weights for life in self.lifetimes]).reshape(-1, len(self.sets) or 1).T

    def excess(self, kernel: Kernel) -> Ints:
        """For each slot and set, by how much it is over its limit; negative where there is room."""
        ii, times = kernel.ii, kernel.times
        excess = np.empty((ii, len(self.sets)), np.int64)
        if not self.lifetimes:
            return np.broadcast_to(-self.room, excess.shape)
        starts = times[self._writers]
        ends = np.maximum.reduceat(times[self._readers] + ii * self._read_distances, self._first_reads)
        ends = np.maximum(ends, starts + 1)
        (start_laps, start_slots), (end_laps, end_slots) = np.divmod(starts, ii), np.divmod(ends, ii)
        for column, weights in enumerate(self._weights):
            change = np.bincount(start_slots, weights, ii) - np.bincount(end_slots, weights, ii)
            excess[:, column] = change.cumsum() + (weights @ (end_laps - start_laps) - self.room[column])
        return excess

    def kernel_of(self, schedule: Schedule) -> Kernel:
        """A wait that the schedule leaves out stands just before its first need."""
        times = list(schedule.times)
        for wait, time in zip(self.problem.waits, schedule.wait_times, strict=True):
            needs = (schedule.times[need.op] + schedule.ii * need.distance for need in wait.needs)
            times.append(min(needs) - 1 if time is None else time)
        times += [0] * (self.problem.last is None)
        merged = bytes(index in schedule.merged for index in range(len(self.problem.merges)))
        return Kernel(schedule.ii, np.array(times, np.int64), merged)

    def schedule_of(self, kernel: Kernel) -> Schedule:
        origin = kernel.times[self.anchor] - (0 if self.problem.last is None else kernel.ii - 1)
        times = (kernel.times - origin).tolist()
        merged = frozenset(index for index, is_made in enumerate(kernel.merged) if is_made)
        waits = zip(self.problem.waits, times[self.first_wait : self.end_of_waits], strict=True)
        wait_times = [
            time if any(merged.issuperset(n.when) for n in wait.needs) else None for wait, time in waits
        ]
        return Schedule(kernel.ii, tuple(times[: self.first_wait]), merged, tuple(wait_times))

    def _lifetimes(self) -> Iterator[Lifetime]:
        readers: dict[int | None, set[tuple[int, int]]] = defaultdict(set)
        for edge in self.problem.edges:
            if self.problem.cyclic or not edge.distance:
                readers[edge.value].add((edge.target, edge.distance))
            else:  # live to the end of the block
                readers[edge.value].add((self.anchor, 1) if self.problem.last is None else (self.anchor, 0))
        for index, value in enumerate(self.problem.values):
            weights = tuple(value.sets.get(name, 0) for name in self.sets)
            if value.writer is not None and any(weights):
                yield Lifetime(value.writer, tuple(sorted(readers[index])), weights)

    def _wait_edges(self) -> Iterator[Edge]:
        problem = self.problem
        settled = {wait.source for wait in problem.waits if any(not need.distance for need in wait.needs)}
        for node, wait in enumerate(problem.waits, self.first_wait):
            yield from (Edge(node, need.op, 1, need.distance) for need in wait.needs)
            if wait.source is not None:
                count = problem.count(wait.source, wait.counter)
                yield Edge(wait.source, node, max(1, count.latency - 1 if count else 1))
                continue
            yield self._after_start(node, 0)
            counted = [
                (op, count) for op in range(self.first_wait) if (count := problem.count(op, wait.counter))
            ]
            for op, count in counted[: max(0, len(counted) - wait.younger)] if problem.cyclic else ():
                if op not in settled:
                    yield Edge(op, node, max(1, count.latency - 1), 1)

    def _anchor_edges(self, rules: Sequence[Edge]) -> Iterator[Edge]:
        problem = self.problem
        ordering = [edge for edge in rules if not edge.distance and not edge.when]
        followed, preceded = {edge.source for edge in ordering}, {edge.target for edge in ordering}
        for index, op in enumerate(problem.ops):
            if op.head or index not in preceded:
                yield self._after_start(index, op.head)
            cycles = op.tail + 1
            if not problem.cyclic:
                cycles = max([cycles, *(use.start + use.cycles for use in op.uses)])
            stages = problem.max_stages if problem.cyclic and not op.first_stage else 1
            if index == self.anchor or (index in followed and cycles == 1 and not op.first_stage):
                continue
            if problem.last is None:
                yield Edge(index, self.anchor, cycles, stages)
            else:
                yield Edge(index, self.anchor, cycles - 1, stages - 1)

    def _after_start(self, node: int, cycles: int) -> Edge:
        return (
            Edge(self.anchor, node, cycles)
            if self.problem.last is None
            else Edge(self.anchor, node, cycles + 1, 1)
        )


def _strongest(edges: Sequence[Edge]) -> list[Edge]:
    by_ends = {
        (e.source, e.target, e.distance, e.when): e for e in sorted(edges, key=lambda edge: edge.latency)
    }
    return list(by_ends.values())
