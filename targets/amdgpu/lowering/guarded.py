"""Makes one op of each region that a branch guards, and holds back what must not pass a side exit."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from shadowfill.ir.problem import ISSUE, Count, Edge, Need, Op, Use, Wait
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.lowering.cells import Cell
from shadowfill.targets.amdgpu.lowering.dependences import Read
from shadowfill.targets.amdgpu.lowering.nodes import Node
from shadowfill.targets.amdgpu.lowering.paths import PathSite


class Collapsed:
    """From the `flat` nodes, one for each instruction or half, to `nodes` in which a region is one.

    A region holds the issue port for as long as its instructions do, so nothing comes between them.
    """

    def __init__(self, site: PathSite, flat: Sequence[Node], waits: Sequence[Wait]):
        self._site, self._flat = site, flat
        region_of = site.trace.region_of
        groups = [
            list(members)
            for _, members in groupby(range(len(flat)), lambda op: region_of.get(flat[op].position, op))
        ]
        self._owner = [index for index, members in enumerate(groups) for _ in members]
        self._behind = [len(members) - 1 - place for members in groups for place in range(len(members))]
        self.waits: list[Wait] = []
        self.awaited: dict[int, int] = {}
        awaits = self._divide(waits)
        self.nodes = [
            _joined([replace(flat[op], awaits=tuple(awaits.get(op, ()))) for op in members])
            if flat[members[0]].position in region_of
            else flat[members[0]]
            for members in groups
        ]

    def op(self, node: Node, plain: Op) -> Op:
        """An exit stays in the first stage: the next iteration starts only once it has been passed."""
        site, machine = self._site, self._site.machine
        exits = any(part.position in site.trace.side_exits for part in node.parts)
        if not node.members:
            return replace(plain, first_stage=exits)
        run = (member for member in node.members if member.position in site.way)
        slots = sum(machine.cost(member.effects, site.way[member.position]).hold for member in run)
        counts: dict[str, Count] = {}
        for member in node.members:
            for count in machine.counts(member.effects):
                known = counts.get(count.counter, count)
                latency, in_order = max(known.latency, count.latency), known.in_order and count.in_order
                counts[count.counter] = Count(count.counter, latency, in_order)
        name = f"the region behind the branch on line {site.line_of(node.whole)}"
        return Op(name, (Use(ISSUE, cycles=slots),), tuple(counts.values()), first_stage=exits)

    def reads(self, reads: Iterable[Read]) -> list[Read]:
        moved = (
            replace(one, writer=self._owner[one.writer], reader=self._owner[one.reader]) for one in reads
        )
        return [read for read in moved if read.distance or read.writer != read.reader]

    def edges(self, edges: Iterable[Edge]) -> list[Edge]:
        """The wait states behind a region count from its end, and it is one of them."""
        found: dict[tuple[object, ...], Edge] = {}
        for edge in (*edges, *self._exit_edges()):
            source, target = self._owner[edge.source], self._owner[edge.target]
            if source != target or edge.distance:
                latency = edge.latency
                if self.nodes[source].members:
                    latency = (
                        1 if self._flat[edge.source].has(Trait.LOAD) else latency - self._behind[edge.source]
                    )
                    latency = max(1, latency)
                key = source, target, edge.distance, edge.kind, edge.when, edge.cautious
                if key not in found or found[key].latency < latency:
                    found[key] = replace(edge, source=source, target=target, latency=latency)
        return list(found.values())

    def _divide(self, waits: Sequence[Wait]) -> dict[int, list[tuple[str, int]]]:
        """A wait within a region stands before each member that needs it; any other is before the region."""
        awaits: dict[int, list[tuple[str, int]]] = {}
        for wait in waits:
            assert wait.source is not None, "the frame waits for earlier code"
            source, position, needs = self._owner[wait.source], self._flat[wait.source].position, []
            for need in wait.needs:
                if self._owner[need.op] == source and not need.distance:
                    awaits.setdefault(need.op, []).append((wait.counter, position))
                else:
                    needs.append(Need(self._owner[need.op], need.distance, need.when))
            if needs:
                self.awaited[len(self.waits)] = position
                self.waits.append(Wait(wait.counter, source, tuple(dict.fromkeys(needs))))
        return awaits

    def _exit_edges(self) -> Iterator[Edge]:
        """Only arithmetic rises above an exit, and not into a register that is read after it."""
        site, flat = self._site, self._flat
        for branch, node in enumerate(flat):
            if node.position in site.trace.side_exits:
                live = set(map(Cell, site.live_at[node.position]))
                for op in range(branch + 1, len(flat)):
                    if not (_is_pure(flat[op]) and live.isdisjoint(flat[op].writes)):
                        yield Edge(branch, op, 1, kind="order")


def _is_pure(node: Node) -> bool:
    return node.has(Trait.VALU, Trait.SALU) and bool(node.writes) and not node.has(Trait.FENCE, Trait.HINT)


def _joined(members: Sequence[Node]) -> Node:
    reads: dict[Cell, None] = {}
    writes: dict[Cell, None] = {}
    for member in members:
        reads |= dict.fromkeys(cell for cell in member.reads if cell not in writes)
        writes |= dict.fromkeys(member.writes)
    return replace(members[0], reads=tuple(reads), writes=tuple(writes), members=tuple(members))
