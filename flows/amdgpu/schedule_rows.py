"""The simulator's rows for a schedule that has not been written out."""

from collections.abc import Mapping, Sequence

import numpy as np

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.problem import Edge, Schedule
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.lowering.cells import Cell
from shadowfill.targets.amdgpu.lowering.exec_values import heeds_exec
from shadowfill.targets.amdgpu.lowering.nodes import Node
from shadowfill.targets.amdgpu.lowering.paths import PathSite
from shadowfill.targets.amdgpu.lowering.problem import Lowered
from shadowfill.timing import simulator as core
from shadowfill.timing.kernel_rows import Expansion, Parts, expanded, kernel_rows
from shadowfill.timing.rows import AccessSpread, nop_row, row_of, wait_row
from shadowfill.timing.simulator import Rows

_COUNTERS = ("vmcnt", "lgkmcnt")
_SETS_EXEC = parse_instruction("s_mov_b64 exec, s[0:1]")


class ScheduleRows:
    """Turns schedules of a lowered loop into the simulator's rows. `spreads` go by place in its code."""

    def __init__(self, lowered: Lowered, spreads: Mapping[int, AccessSpread]):
        problem, nodes, machine = lowered.problem, lowered.nodes, lowered.site.machine
        rows = [
            row_of(machine, node.effects, op == problem.last, spreads.get(node.position, AccessSpread()))
            for op, node in enumerate(nodes)
        ]
        rows += [nop_row(0)] * lowered.extra_cycles
        rows += [row_of(machine, nodes[merge.parts[0]].whole) for merge in problem.merges]
        merges = np.full((len(problem.ops), 2), -1)
        for index, merge in enumerate(problem.merges):
            merges[list(merge.parts)] = (index, 0), (index, 1)
        waits = [
            (_COUNTERS.index(wait.counter), -1 if wait.source is None else wait.source, wait.younger)
            for wait in problem.waits
        ]
        hazards = sorted(filter(lambda edge: is_hazard(lowered, edge), problem.edges), key=lambda e: e.target)
        self.of_ops = np.array(rows[: len(problem.ops)])
        self._merges = len(problem.merges)
        table, self._expansion = np.array([*rows, wait_row(), nop_row(1)]), None
        if isinstance(site := lowered.site, PathSite):
            ops = [*range(len(problem.ops)), *(merge.parts[0] for merge in problem.merges), -1, -1]
            table = np.column_stack([table, ops]).astype(table.dtype)
            self._expansion = _expansion(site, nodes, spreads, table)
        self._parts = Parts(
            table,
            merges,
            _table(waits, 3),
            np.searchsorted([edge.target for edge in hazards], np.arange(len(problem.ops) + 1)),
            _table([(e.source, e.latency - 1, e.distance, e.when[0] if e.when else -1) for e in hazards], 4),
            np.array([machine.counters[name] for name in _COUNTERS]),
        )

    def __call__(self, schedule: Schedule) -> Rows:
        merged = np.zeros(self._merges, np.uint8)
        merged[list(schedule.merged)] = 1
        times = np.array(schedule.times + schedule.wait_times)
        rows = kernel_rows(self._parts, schedule.ii, times, merged)
        return expanded(rows, self._expansion, times // schedule.ii) if self._expansion else rows


def _expansion(
    site: PathSite, nodes: Sequence[Node], spreads: Mapping[int, AccessSpread], table: Rows
) -> Expansion:
    """A region's row in the `table` comes to count for its accesses. It keeps the input's padding."""
    machine, pieces, first_pieces = site.machine, [], [0]
    writers: dict[Cell, int] = {}
    masks = []
    for op, node in enumerate(nodes):
        is_heeded = site.home and (node.has(Trait.BRANCH) or heeds_exec(node.effects))
        masks.append(1 + writers.get(node.mask[0], op) if node.mask else 0 if is_heeded else -1)
        writers |= dict.fromkeys(node.writes, op)
        has_accesses = any(machine.counts(member.effects) for member in node.members)
        for at in filter(site.way.__contains__, site.trace.region_of.get(node.position, ())):
            if has_accesses or Trait.WAITCNT not in site.code[at].traits:
                pieces.append(row_of(machine, site.code[at], site.way[at], spreads.get(at, AccessSpread())))
        for member in node.members:
            table[op, core.COUNTS] |= row_of(machine, member.effects)[core.COUNTS]
        first_pieces.append(len(pieces))
    pieces.append(row_of(machine, machine.decode(_SETS_EXEC)))
    return Expansion(np.array(masks), np.array(first_pieces), np.array(pieces))


def is_hazard(lowered: Lowered, edge: Edge) -> bool:
    """Whether its latency is wait states that code must fill, and not the time that a load takes."""
    is_load = bool(lowered.problem.ops[edge.source].counts) and edge.kind in ("data", "order")
    return edge.latency > 1 and not is_load


def _table(rows: Sequence[tuple[int, ...]], columns: int) -> core.Table:
    return np.array(rows, np.int64).reshape(-1, columns)
