"""The simulator with one wave alone in the compute unit, run on code as it is written.

Nothing is added to the code: a missing wait or wait state is for the lint to find.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.timing import simulator as core
from shadowfill.timing.compute_unit import ComputeUnit, Effort
from shadowfill.timing.launch import ONE_WAVE, Launch
from shadowfill.timing.rows import AccessSpread, encode, encode_loop, nop_row
from shadowfill.timing.simulator import Rows, Table
from shadowfill.timing.stalls import CAUSES, COUNTERS, Cause, idle_spans

_ONCE = Effort((0,), 1, 1)
# Accesses that nothing waits for fill their queue slowly, so a short loop may take long to settle.
_UNTIL_IT_REPEATS = Effort((0,), 2000, 1000)
_NO_TRACE = np.zeros((0, core.FIELDS), np.int64)


@dataclass(frozen=True)
class Stall:
    """`cycles` idle slots from `start`, spent before or in instruction number `index`.

    `blocker` is the instruction that holds the pipe or opens the gap, or whose completion on `counter` is
    awaited.
    """

    index: int
    start: int
    cycles: int
    cause: Cause
    blocker: int | None = None
    counter: str | None = None


@dataclass(frozen=True, eq=False)
class Timeline:
    """One pass takes `cycles`. It is the part `shown` of the wave's `trace`."""

    cycles: int
    rows: Rows = field(repr=False)
    trace: Table = field(repr=False)
    shown: range

    @property
    def mfma_percent(self) -> float:
        return 100 * int(self.rows[:, core.PASSES].sum()) / self.cycles if self.cycles else 0.0

    @cached_property
    def slots(self) -> tuple[int, ...]:
        """When each instruction issues. One that takes no slot stands where the one before it ended."""
        events = iter(self.trace[self.shown][:, [core.ISSUED, core.ENDED]].tolist())
        slots, ended = [], self._start
        for hold in self.rows[:, core.HOLD].tolist():
            issued, ended = next(events) if hold else (ended, ended)
            slots.append(issued - self._start)
        return tuple(slots)

    @cached_property
    def stalls(self) -> tuple[Stall, ...]:
        return tuple(sorted(self._stalls(), key=lambda stall: stall.start))

    @property
    def _start(self) -> int:
        return int(self.trace[self.shown.start, core.ARRIVED]) if self.shown else 0

    def _stalls(self) -> Iterator[Stall]:
        for idle in idle_spans(self.rows, self.trace[self.shown]):
            for place in np.flatnonzero(idle.slots).tolist():
                start, slots, cause = (
                    int(idle.start[place]),
                    int(idle.slots[place]),
                    CAUSES[idle.cause[place]],
                )
                event = self.shown[place]
                blocker = self._blocker(event, cause, start + slots)
                if cause == "shadow" and blocker is not None and not self.rows[blocker, core.PASSES]:
                    cause = "valu"
                counter = COUNTERS[self.trace[event, core.DETAIL]] if cause == "wait" else None
                yield Stall(
                    int(self.trace[event, core.ROW]), start - self._start, slots, cause, blocker, counter
                )

    def _blocker(self, event: int, cause: Cause, end: int) -> int | None:
        """The last instruction before it that held things up until `end`."""
        if cause not in ("matrix", "valu", "shadow", "wait", "gap", "lds", "vmem"):
            return None
        for earlier in range(event - 1, -1, -1):
            traced = self.trace[earlier].tolist()
            row = self.rows[traced[core.ROW]].tolist()
            gaps = (row[core.MEMORY_GAP], row[core.SCALAR_GAP], row[core.SALU_GAP])
            blocks = {
                "matrix": row[core.PASSES],
                "valu": row[core.VALU],
                "shadow": row[core.VALU] and traced[core.COMPLETED] + row[core.DRAIN] == end,
                "wait": row[core.COUNTS] and traced[core.COMPLETED] == end,
                "gap": end - traced[core.ISSUED] in gaps,
                "lds": row[core.PORT] == core.LDS,
                "vmem": row[core.PORT] == core.VMEM,
            }
            if blocks[cause]:
                return int(traced[core.ROW])
        return None


def straight_line(machine: Machine, code: Sequence[Effects]) -> Timeline:
    """Code that runs once on an idle chip, until the issue port and every pipe are free again."""
    return block_timeline(machine, encode(machine, code))


def block_timeline(machine: Machine, rows: Rows) -> Timeline:
    if not rows[:, core.HOLD].any():
        return Timeline(0, rows, _NO_TRACE, range(0))
    trace = ComputeUnit(machine, ONE_WAVE).run(rows, 0, _ONCE, traced=True).trace
    in_a_pipe = rows[trace[:, core.ROW], core.COUNTS] == 0
    cycles = trace[in_a_pipe, core.COMPLETED].max(initial=trace[-1, core.ENDED])
    return Timeline(int(cycles), rows, trace, range(len(trace)))


def state_after(machine: Machine, rows: Rows) -> tuple[int, int]:
    """When the wave has run a block's first `rows`, and a hash of all that the rest can tell of them."""
    # The state is taken as the wave comes round to its first row again, so that row must await nothing.
    run = ComputeUnit(machine, ONE_WAVE).run(np.vstack([nop_row(1), rows]), 0, _ONCE, traced=True)
    return int(run.trace[-1, core.ENDED]) - 1, run.state


def steady_state(
    machine: Machine,
    code: Sequence[Effects],
    taken: Collection[int] | None = None,
    spreads: Mapping[int, AccessSpread] | None = None,
) -> Timeline:
    """One iteration of a loop that has run for long. `taken` and `spreads` are as for `encode_loop`."""
    return loop_timeline(machine, encode_loop(machine, code, taken, spreads))


def loop_timeline(machine: Machine, rows: Rows, launch: Launch = ONE_WAVE) -> Timeline:
    """Where long and short iterations alternate, `cycles` is their mean, rounded up.

    The slots and stalls are then those of the iteration nearest to it. `launch` must have one wave.
    """
    length = int(np.count_nonzero(rows[:, core.HOLD]))
    if not length:
        return Timeline(0, rows, _NO_TRACE, range(0))
    unit = ComputeUnit(machine, launch)
    settled = unit.run(rows, 0, _UNTIL_IT_REPEATS)
    laps, period = settled.laps, settled.period or _UNTIL_IT_REPEATS.warm_up
    trace = unit.run(rows, 0, Effort((0,), laps, 1), traced=True).trace
    lengths = (trace[length - 1 :: length, core.ENDED] - trace[::length, core.ARRIVED])[-period:]
    cycles = -(-int(lengths.sum()) // period)
    nearest = laps - period + int(np.argmin(abs(lengths - cycles)))
    return Timeline(cycles, rows, trace, range(nearest * length, (nearest + 1) * length))
