"""The simulator's rows for a schedule that has not been written out."""

from collections.abc import Mapping, Sequence

import numpy as np

from shadowfill.ir.problem import Edge, Schedule
from shadowfill.targets.amdgpu.lowering.problem import Lowered
from shadowfill.timing import simulator as core
from shadowfill.timing.kernel_rows import Parts, kernel_rows
from shadowfill.timing.rows import AccessSpread, nop_row, row_of, wait_row
from shadowfill.timing.simulator import Rows

_COUNTERS = ("vmcnt", "lgkmcnt")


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
        self._parts = Parts(
            np.array([*rows, wait_row(), nop_row(1)]),
            merges,
            _table(waits, 3),
            np.searchsorted([edge.target for edge in hazards], np.arange(len(problem.ops) + 1)),
            _table([(e.source, e.latency - 1, e.distance, e.when[0] if e.when else -1) for e in hazards], 4),
            np.array([machine.counters[name] for name in _COUNTERS]),
        )

    def __call__(self, schedule: Schedule) -> Rows:
        merged = np.zeros(self._merges, np.uint8)
        merged[list(schedule.merged)] = 1
        return kernel_rows(self._parts, schedule.ii, np.array(schedule.times + schedule.wait_times), merged)


def is_hazard(lowered: Lowered, edge: Edge) -> bool:
    """Whether its latency is wait states that code must fill, and not the time that a load takes."""
    is_load = bool(lowered.problem.ops[edge.source].counts) and edge.kind in ("data", "order")
    return edge.latency > 1 and not is_load


def _table(rows: Sequence[tuple[int, ...]], columns: int) -> core.Table:
    return np.array(rows, np.int64).reshape(-1, columns)
