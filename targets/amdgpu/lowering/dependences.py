"""The dependence graph of a block: register, hazard, memory, barrier and fence edges.

A loop's body is walked twice, so an edge from the first lap into the second is loop-carried. An edge
that only orders two ops is left out if a path already does.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product

import networkx as nx

from shadowfill.ir.problem import Edge, EdgeKind
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering import memory
from shadowfill.targets.amdgpu.lowering.access_kinds import AccessKind, kind_of
from shadowfill.targets.amdgpu.lowering.cells import Cell
from shadowfill.targets.amdgpu.lowering.freedom import Freedom
from shadowfill.targets.amdgpu.lowering.nodes import Node
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.machine import Machine

# Overwriting a register does not end its hazards, so the accesses before the last write count too.
_WRITES_REMEMBERED = 2
# A base that the loop changes can be the same in two successive laps, but not in the first and the third.
_ADDRESS_LAPS = 3


@dataclass(frozen=True)
class Read:
    """`reader`, `distance` iterations later, takes `cell` from `writer`."""

    writer: int
    reader: int
    distance: int
    cell: Cell


class Dependences:
    """Ops are numbered through both laps in `precedes`, and within one lap everywhere else."""

    def __init__(self, site: Site, nodes: Sequence[Node], freedom: Freedom):
        self.graph: nx.MultiDiGraph[int] = nx.MultiDiGraph()
        self.graph.add_nodes_from(range(len(nodes)))
        self.reads: list[Read] = []
        self.overwrites: list[Read] = []
        self._site, self._nodes, self._freedom, self._size = site, nodes, freedom, len(nodes)
        self._trace = list(nodes) * (2 if site.is_loop else 1)
        self._kept_from = len(self._trace) - len(nodes)
        self._surely_before: list[int] = []
        self._before: list[int] = []
        self._unread = _unread_writes(self._trace, len(nodes))
        self._history: dict[Cell, list[tuple[int | None, list[int]]]] = defaultdict(lambda: [(None, [])])
        self._dead_writers: dict[Cell, list[int]] = defaultdict(list)
        self._written = {cell for node in nodes for cell in node.writes}
        laps = [node.effects for node in nodes] * (_ADDRESS_LAPS if site.is_loop else 1)
        self._addresses = list(memory.addresses(site, laps))
        self._last_at: dict[Hashable, int] = {}
        self._seen_kinds: dict[AccessKind, int] = defaultdict(int)
        self._seen: dict[str, int] = defaultdict(int)
        for target in range(len(self._trace)):
            self._visit(target)

    def edges(self) -> Iterator[Edge]:
        return (data["edge"] for _, _, data in self.graph.edges(data=True))

    def precedes(self, first: int, second: int) -> bool:
        """Whether edges that are not cautious keep two ops in this order; any lap may be named."""
        laps = first // self._size * self._size
        first, second = first - laps, second - laps
        return second < len(self._trace) and bool(self._surely_before[second] >> first & 1)

    def may_overlap(self, first: int, second: int) -> bool:
        """Whether one of two accesses may write bytes of the other; `second` may be in any later lap."""
        lap, index = divmod(second, self._size)
        second = min(lap, _ADDRESS_LAPS - 1) * self._size + index
        pairs = product(self._addresses[first], self._addresses[second])
        may_conflict = any(memory.may_conflict(*pair, self._freedom.assume_no_alias) for pair in pairs)
        return may_conflict and not self.are_apart(self._trace[first].effects, index)

    def are_apart(self, earlier: Effects, later: int) -> bool:
        """Whether both are LDS accesses, to different buffers."""
        return self._freedom.are_apart(earlier.instruction, self._nodes[later].effects.instruction)

    def _visit(self, target: int) -> None:
        earlier_self = target - self._size
        for before in (self._before, self._surely_before):
            before.append(before[earlier_self] | 1 << earlier_self if earlier_self >= 0 else 0)
        if target == self._size:  # a renamed group has other registers in the next iteration
            for cell in [cell for cell in self._history if cell.group is not None]:
                del self._history[cell]
        self._add_register_edges(target)
        self._add_memory_edges(target)
        self._add_fence_edges(target)

    def _add_register_edges(self, target: int) -> None:
        node = self._trace[target]
        related: dict[int, tuple[EdgeKind, bool]] = {}

        def relate(source: int | None, kind: EdgeKind, cautious: bool) -> None:
            """A hazard alone orders nothing, so any other relation replaces it."""
            if source is None or source == target:
                return
            old_kind, was_cautious = related.get(source, ("hazard", True))
            if (kind != "hazard", not cautious) > (
                old_kind != "hazard",
                not was_cautious,
            ) or source not in related:
                related[source] = kind, cautious

        for cell in self._written.intersection(node.reads):
            *older, (writer, readers) = self._history[cell]
            if writer is not None:
                related[writer] = "data", False
                self._note(self.reads, writer, target, cell)
            for old_writer, _ in older:
                relate(old_writer, "hazard", self._freedom.rename)
            readers.append(target)
        for cell in node.writes:
            history = self._history[cell]
            is_dead = cell.register == "scc" and target % self._size in self._unread
            cautious = self._freedom.rename or is_dead
            for old_writer, old_readers in history[:-1]:
                for source in (old_writer, *old_readers):
                    relate(source, "hazard", cautious)
            writer, readers = history[-1]
            for reader in readers:
                relate(reader, "anti", cautious)
            relate(writer, "output", cautious)
            if writer is not None and not readers:
                self._note(self.overwrites, writer, target, cell)
            if is_dead:  # those that only spoil the flag need no order among themselves
                self._dead_writers[cell].append(target)
                continue
            for dead_writer in self._dead_writers.pop(cell, ()):
                relate(dead_writer, "output", True)
            self._history[cell] = [*history[1 - _WRITES_REMEMBERED :], (target, [])]
        for source in sorted(related, reverse=True):
            self._add_register_edge(source, target, *related[source])

    def _note(self, notes: list[Read], writer: int, target: int, cell: Cell) -> None:
        if target >= self._kept_from:
            notes.append(Read(writer % self._size, target % self._size, self._distance(writer), cell))

    def _add_register_edge(self, source: int, target: int, kind: EdgeKind, cautious: bool) -> None:
        first, second = self._trace[source], self._trace[target]
        machine = self._site.machine
        latency = wait_states(machine, first.effects, first, second) + 1
        if kind == "data" and first.has(Trait.LOAD):
            latency = max([latency, *(count.latency for count in machine.counts(first.effects))])
        if kind == "data" or latency > 1:
            self._add(source, target, latency, kind, cautious)
        elif kind != "hazard":
            self._order(1 << source, target, kind, cautious)
        if first.merge is not None and (first.merge != second.merge or target - source > 1):
            packed = wait_states(machine, first.whole, first, second) + 1
            if packed > latency:
                self._add(source, target, packed, "hazard", cautious, (first.merge,))

    def _add_memory_edges(self, target: int) -> None:
        seen, kind = self._seen, kind_of(self._site, self._trace[target].effects)
        if kind:
            kept = (ops for earlier, ops in self._seen_kinds.items() if memory.is_ordered(earlier, kind))
            self._order(sum(kept), target, "barrier")
            self._seen_kinds[kind] |= 1 << target

        def conflicts(source: int) -> bool:
            if self.may_overlap(source, target):
                return True
            if source < self._size <= target and self.may_overlap(source, target + self._size):
                edge = Edge(source, target - self._size, 1, 2, "memory")
                self.graph.add_edge(edge.source, edge.target, edge=edge)
            return False

        for address in self._addresses[target]:
            for space in sorted(address.spaces):
                rivals = seen[f"{space} write"] | (seen[f"{space} read"] if address.access.writes else 0)
                self._order(rivals & ~(1 << target), target, "memory", only=conflicts)
                seen[f"{space} {'write' if address.access.writes else 'read'}"] |= 1 << target
            if not address.access.writes:  # the checker pairs equal loads off in their order
                place = address.base, address.access.ranges
                self._order(self._last_at.get(place, 0), target, "order", cautious=True)
                self._last_at[place] = 1 << target

    def _add_fence_edges(self, target: int) -> None:
        """The branch that ends the body is no fence: the problem pins it instead."""
        node, seen = self._trace[target], self._seen
        is_inner_branch = node.has(Trait.BRANCH) and node is not self._nodes[-1] and not self._site.is_path
        is_binding_hint = node.has(Trait.HINT) and not self._freedom.cross_hints
        if node.has(Trait.FENCE, Trait.WAITCNT) or is_inner_branch or is_binding_hint:
            self._order((1 << target) - 1, target, "fence")
            seen["fence"] |= 1 << target
        else:
            self._order(seen["fence"] | (seen["hint"] if node.has(Trait.HINT) else 0), target, "fence")
        if node.has(Trait.HINT):
            seen["hint"] |= 1 << target

    def _order(
        self,
        sources: int,
        target: int,
        kind: EdgeKind,
        cautious: bool = False,
        only: Callable[[int], bool] | None = None,
    ) -> None:
        before = self._before if cautious else self._surely_before
        while sources := sources & ~before[target]:
            source = sources.bit_length() - 1
            sources ^= 1 << source
            if only is None or only(source):
                self._add(source, target, 0 if self._trace[source].has(Trait.MARK) else 1, kind, cautious)

    def _add(
        self,
        source: int,
        target: int,
        latency: int,
        kind: EdgeKind,
        cautious: bool,
        when: tuple[int, ...] = (),
    ) -> None:
        if not when:
            self._before[target] |= self._before[source] | 1 << source
            if not cautious:
                self._surely_before[target] |= self._surely_before[source] | 1 << source
        if target >= self._kept_from:
            ends = source % self._size, target % self._size
            edge = Edge(*ends, latency, self._distance(source), kind, when=when, cautious=cautious)
            self.graph.add_edge(*ends, edge=edge)

    def _distance(self, source: int) -> int:
        return int(source < self._kept_from)


def wait_states(machine: Machine, form: Effects, first: Node, second: Node) -> int:
    """Between `first` in the given form and `second`, counting only registers that are the same cell."""
    needed = machine.wait_states(form, second.effects)
    if not needed:
        return 0
    mine = {*first.reads, *first.writes}
    touched = form.read_set | form.write_set

    def apart(cells: Iterable[Cell]) -> set[str]:
        return {cell.register for cell in cells if cell.group is not None and cell not in mine} & touched

    unread, unwritten = apart(second.reads), apart(second.writes)
    if not unread and not unwritten:
        return needed
    effects = second.effects
    shared = replace(
        effects,
        reads=tuple(register for register in effects.reads if register not in unread),
        writes=tuple(register for register in effects.writes if register not in unwritten),
        roles={role: registers - unread for role, registers in effects.roles.items()},
    )
    return machine.wait_states(form, shared)


def _unread_writes(trace: Sequence[Node], size: int) -> set[int]:
    """The ops whose SCC is overwritten in the same iteration before anything reads it."""
    unread, writer = set(), None
    for index, node in enumerate(trace[:size]):
        if Cell("scc") in node.reads or node.has(Trait.OPAQUE):
            writer = None
        if Cell("scc") in node.writes:
            if writer is not None:
                unread.add(writer)
            writer = index
    return unread
