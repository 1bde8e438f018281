"""The values of a trace in which some writes leave part of a register as it was.

The writes that one read can see form a web, which needs one register. Any other write starts afresh,
even between two writes of a web.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from networkx.utils import UnionFind

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.lowering.cells import Cell, Cells, ValueFlow, lift
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.lowering.freedom import Freedom
from shadowfill.targets.amdgpu.lowering.masks import ENTRY, Use, writers_seen
from shadowfill.targets.amdgpu.lowering.nodes import Node, SplitProver, build_nodes
from shadowfill.targets.amdgpu.lowering.paths import PathSite
from shadowfill.targets.amdgpu.lowering.site import EXEC
from shadowfill.targets.amdgpu.lowering.whole_wave import whole_wave_registers


class Webs:
    """`inputs` are the registers that an iteration takes over. `masks` has the ops that need theirs."""

    def __init__(self, site: PathSite, freedom: Freedom):
        self._site, self._trace = site, site.trace
        self._seen = writers_seen(site.trace, site.reach, site.live_at)
        self._glue: UnionFind[Use] = UnionFind()
        for (_, register), writers in self._seen.items():
            self._glue.union(*((writer, register) for writer in writers))
        self._join_within_regions()
        while True:
            self.flow = self._flow()
            self.cells = Cells()
            if freedom.rename:
                whole = whole_wave_registers(site)
                self.cells = lift(site.code, frozenset(), whole, freedom.use_agprs, self.flow)
            if not (clashes := list(self._clashes())):
                break
            for pair in clashes:
                self._glue.union(*pair)
        self.inputs = frozenset(
            register for (_, register), writers in self._seen.items() if ENTRY in writers
        ) | {*site.home}
        self._read = {(writer, register) for (_, register), seen in self._seen.items() for writer in seen}
        self.masks = {
            position: op.mask
            for position, op in enumerate(self._trace.ops)
            if op.mask and (site.diverges or not self._may_run_in_all_lanes(position))
        }

    def nodes(self, prove: SplitProver) -> list[Node]:
        """A node also reads its mask, and the cells of which it leaves a part."""
        site, kept = self._site, self.flow.kept
        nodes = []
        for node in build_nodes(site, self.cells, frozenset(), prove, site.conditional):
            position = node.position
            mask = tuple(self.cells.read(position, register) for register in self.masks.get(position, ()))
            reads = [*node.reads, *mask, *(cell for cell in node.writes if (position, cell.register) in kept)]
            reads += [Cell("scc")] * ("scc" in site.live_at.get(position, ()))
            writes = node.writes
            if site.home:  # what a region does to EXEC is undone behind it
                writes = tuple(cell for cell in writes if cell.register not in EXEC)
            nodes.append(replace(node, reads=tuple(dict.fromkeys(reads)), writes=writes, mask=mask))
        return nodes

    def _join_within_regions(self) -> None:
        """A region is one op, so all its values are held at once. Each register gets one."""
        first: dict[tuple[int, Register], int] = {}
        for position, region in self._trace.region_of.items():
            for register in self._trace.ops[position].effects.writes:
                self._glue.union(
                    (first.setdefault((region.start, register), position), register), (position, register)
                )

    def _flow(self) -> ValueFlow:
        self._writers: dict[Use, list[int]] = defaultdict(list)
        for writer, register in list(self._glue):
            self._writers[self._glue[writer, register]].append(writer)
        for position, effects in enumerate(self._site.code):
            for register in effects.writes:
                if position not in (writers := self._writers[self._glue[position, register]]):
                    writers.append(position)
        sources = {
            (reader, register): max(
                one for one in self._writers[self._glue[seen[0], register]] if one < reader
            )
            for (reader, register), seen in self._seen.items()
        }
        kept = {
            (later, register): earlier
            for (_, register), writers in self._writers.items()
            for earlier, later in pairwise(sorted(writers))
        }
        ends = {len(self._trace.ops), *self._trace.side_exits}
        pinned = [(writer, register) for (reader, register), writer in sources.items() if reader in ends]
        return ValueFlow(
            sources, kept, pinned, {at: op.mask for at, op in enumerate(self._trace.ops) if op.mask}
        )

    def _clashes(self) -> Iterator[tuple[Use, Use]]:
        """Tuples and pinning can put two webs into one cell while both are live."""
        ends = {web: max(writers) for web, writers in self._writers.items()}
        for (reader, register), seen in self._seen.items():
            web = self._glue[seen[0], register]
            ends[web] = max(ends[web], reader)
        in_cell: dict[Cell, list[tuple[int, Use]]] = defaultdict(list)
        for web, writers in self._writers.items():
            in_cell[self.cells.written(min(writers), web[1])].append((min(writers), web))
        for webs in in_cell.values():
            for (_, one), (start, other) in pairwise(sorted(webs)):
                if start < ends[one]:
                    yield one, other

    def _may_run_in_all_lanes(self, position: int) -> bool:
        """Arithmetic whose results nothing reads in the lanes that were off."""
        effects = self._site.code[position]
        named = {register for operand in effects.instruction.operands for register in operand.registers}
        if Trait.LANEWISE not in effects.traits or effects.reaches_off_lanes or not EXEC.isdisjoint(named):
            return False
        return all(
            (position, register) not in self.flow.kept
            and (is_vector(register) or (position, register) not in self._read)
            for register in effects.writes
        )
