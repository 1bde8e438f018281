"""A network as seen forwards or backwards in time, in the tables that placing a node looks up.

Slots are bits, and counts are lanes, of Python's big integers: one operation covers a whole window.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from shadowfill.ir.problem import Use
from shadowfill.solver.local.network import Network

LANE_BITS = 16
FULL_LANE = 1 << LANE_BITS - 1

Shape = tuple[Use, ...]


class Direction:
    """Backwards, times are negated and edges reversed, so `early` means late."""

    def __init__(self, network: Network, sign: int):
        self.network, self.sign = network, sign
        problem, nodes = network.problem, range(network.size)
        self.before: list[list[tuple[int, int]]] = [[] for _ in nodes]
        self.carried: list[list[tuple[int, int, int]]] = [[] for _ in nodes]
        self.conditional: list[list[tuple[int, int, int, tuple[int, ...]]]] = [[] for _ in nodes]
        self.waits: list[list[tuple[int, int]]] = [[] for _ in nodes]
        for edge in network.edges:
            source, target = (edge.source, edge.target)[::sign]
            if edge.when:
                self.conditional[target].append((source, edge.latency, edge.distance, edge.when))
            elif sign > 0 and network.first_wait <= source < network.end_of_waits:
                self.waits[target].append((source, edge.distance))
            elif edge.distance:
                self.carried[target].append((source, edge.latency, edge.distance))
            else:
                self.before[target].append((source, edge.latency))
        self.partner = [-1] * network.size
        self.merge = [-1] * network.size
        for index, merge in enumerate(problem.merges):
            for part, other in (merge.parts, merge.parts[::-1]):
                self.partner[part], self.merge[part] = other, index
        self.behind_partner = {(edge.source, edge.target)[::sign][1]: edge.latency for edge in network.inner}

        self.shapes: list[Shape] = list(dict.fromkeys([*network.uses, *(m.uses for m in problem.merges)]))
        self.shape = [self.shapes.index(uses) for uses in network.uses]
        self.merged_shape = [self.shapes.index(merge.uses) for merge in problem.merges]
        uses = [use for shape in self.shapes for use in shape]
        self.reach = max((use.start + use.cycles + use.drain for use in uses), default=1)
        self.pooled = {use.resource for use in uses if use.start or problem.resources[use.resource] != 1}
        self.pooled |= {
            use.resource
            for shape in self.shapes
            for use in shape
            if sum(u.resource == use.resource for u in shape) > 1
        }
        self.collisions = cache(self._collisions)

        self.slot_bits = LANE_BITS * max(1, len(network.sets))
        self._set_pressure_tables()
        self.clause = {
            member: replace(
                clause, conflicts=frozenset((a, b) if sign > 0 else (b, a) for a, b in clause.conflicts)
            )
            for clause in problem.clauses
            for member in clause.members
        }
        self._ones = [0]

    def ones(self, slots: int) -> Sequence[int]:
        """Entry n has a 1 in the first lane of each of n slots."""
        while len(self._ones) <= slots:
            self._ones.append(self._ones[-1] << self.slot_bits | 1)
        return self._ones

    def _collisions(self, span: int) -> list[int]:
        """For each shape placed in slot 0, the slots that it bars to every shape, `span` bits a shape."""
        gaps = range(1 - self.reach, self.reach)
        return [
            sum(
                1 << index * span + self.reach + gap
                for index, other in enumerate(self.shapes)
                for gap in gaps
                if self._collide(shape, other, gap * self.sign)
            )
            for shape in self.shapes
        ]

    def _collide(self, first: Shape, second: Shape, gap: int) -> bool:
        return any(
            gap < one.cycles + one.drain * other.after_drain
            and -gap < other.cycles + other.drain * one.after_drain
            for one in first
            for other in second
            if one.resource == other.resource and one.resource not in self.pooled
        )

    def _set_pressure_tables(self) -> None:
        """Moving a node later adds `net` to each slot that it passes, and moves the ends that it shares."""
        self.net = [0] * self.network.size
        shared: list[dict[tuple[tuple[int, int], ...], int]] = [defaultdict(int) for _ in self.net]
        for writer, readers, weights in self.network.lifetimes:
            weight = self.sign * sum(part << LANE_BITS * lane for lane, part in enumerate(weights))
            self.net[writer] -= weight * bool(readers)
            for reader, distance in readers:
                others = tuple(
                    (node, far - distance) for node, far in readers if (node, far) != (reader, distance)
                )
                if others:
                    shared[reader][others] += weight
                else:
                    self.net[reader] += weight
        self.shared = [[(weight, others) for others, weight in ends.items()] for ends in shared]
