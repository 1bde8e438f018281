"""The clocks that a wave takes for one pass of a loop, while the whole compute unit runs it."""

from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.errors import InputError
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.timing import simulator as core
from shadowfill.timing.launch import Launch
from shadowfill.timing.simulator import Rows, Table

RESOURCES = ("matrix", "valu", "scalar", "lds", "vmem", "in_flight")
_USUAL_LAP = 2000  # instructions of all the waves that are run
_NO_TRACE = np.zeros((0, core.FIELDS), np.int64)


@dataclass(frozen=True)
class Effort:
    """One run for each of `starts`, of `laps` a wave, of which the first `warm_up` are not timed.

    A start is the delay from one workgroup to the next, in slots for each instruction of the loop.
    A short loop, or one of few waves, runs up to `stretch` times as long.
    """

    starts: tuple[float, ...]
    laps: int
    warm_up: int
    stretch: int = 1


QUICK = Effort((0.7,), 5, 2)
FULL = Effort((0.1, 0.7, 1.3), 6, 2, stretch=8)


class Estimate(NamedTuple):
    """`clocks` is the mean over the starts, and `noise` half the distance between their extremes."""

    clocks: float
    noise: float


class Run(NamedTuple):
    """The `slots` of a pass, and a row for each instruction traced.

    The waves did `laps` in all, of which the last `period` repeat for ever, if that is not 0. `state` is a
    hash of the unit's when the first wave last ended a lap.
    """

    slots: float
    trace: Table
    laps: int
    period: int
    state: int


class ComputeUnit:
    """It keeps no state between calls, so threads may share one."""

    def __init__(self, machine: Machine, launch: Launch):
        chip = machine.chip
        self.simds = chip.occupancy.simds
        room = self.simds * launch.waves_per_simd
        group_waves = min(launch.group_waves, room)
        self.groups = launch.groups or room // group_waves
        self.waves = self.groups * group_waves
        if not 0 < self.waves <= core.MOST_WAVES:
            raise InputError(
                f"a compute unit of {self.waves} waves cannot be timed; the most is {core.MOST_WAVES}"
            )
        used = min(self.simds, self.waves)
        ports = ceil(used / chip.lds_port.simds)
        # How many waves share one of each of `RESOURCES`.
        self.sharers = self.waves / np.array([used, used, used, ports, 1, 1])
        self._settings = settings = np.zeros(core.SETTINGS, np.int64)
        settings[core.SIMDS], settings[core.PORT_SIMDS] = used, chip.lds_port.simds
        settings[core.LDS_DEPTH], settings[core.VMEM_DEPTH] = chip.lds_queue.depth, chip.vmem_path.depth
        settings[core.BYTES_IN_FLIGHT] = launch.bytes_in_flight or chip.vmem_path.bytes_in_flight
        settings[core.BARRIER_HOLD] = chip.issue.barrier
        settings[core.WAVES], settings[core.GROUP_WAVES] = self.waves, group_waves
        settings[core.SKEW] = launch.barrier_skew
        settings[core.MEMORY_LATENCY] = launch.memory_latency or machine.memory_latency
        settings[core.USUAL_LATENCY] = machine.memory_latency
        settings[core.VMEM_COPIES] = 1
        # One workgroup soon repeats itself. Several seldom do, and folding halves their long runs.
        self._untraced = _folded(settings) if self.groups > 1 else settings

    def clocks(self, rows: Rows, effort: Effort = FULL) -> float:
        return self.estimate(rows, effort).clocks

    def estimate(self, rows: Rows, effort: Effort = FULL) -> Estimate:
        if not rows[:, core.HOLD].any():
            return Estimate(0.0, 0.0)
        least = max(self.busy_clocks(rows).values())  # a finite run may seem to beat it
        starts = effort.starts if self.groups > 1 else effort.starts[:1]
        runs = [max(least, self.run(rows, start, effort).slots * CLOCKS_PER_SLOT) for start in starts]
        return Estimate(sum(runs) / len(runs), (max(runs) - min(runs)) / 2)

    def shared_slots(self, rows: Rows) -> NDArray[np.float64]:
        """For each row, the slots for which it holds each of `RESOURCES`."""
        return core.demand(rows, self._settings)

    def busy_clocks(self, rows: Rows) -> dict[str, float]:
        """How long each of `RESOURCES` works while every wave makes one pass. No order of rows is quicker."""
        clocks = self.shared_slots(rows).sum(axis=0) * self.sharers * CLOCKS_PER_SLOT
        return dict(zip(RESOURCES, clocks.tolist(), strict=True))

    def run(self, rows: Rows, start: float, effort: Effort, traced: bool = False) -> Run:
        """At least one row must take a slot."""
        settings = self._settings if traced else self._untraced
        length, waves = int(np.count_nonzero(rows[:, core.HOLD])), int(settings[core.WAVES])
        stretch = min(effort.stretch, max(1, _USUAL_LAP // (length * waves)))
        laps, warm_up = effort.laps * stretch, effort.warm_up * stretch
        lap_ends = np.zeros((waves, laps * waves + 2), np.int64)
        trace = np.zeros(((laps + 1) * waves * length, core.FIELDS), np.int64) if traced else _NO_TRACE
        if settings[core.SKEW] and core.BARRIER not in rows[:, core.PORT]:
            settings = settings.copy()
            settings[core.SKEW] = 0  # the other half would never come to meet them
        outcome = core.simulate(rows, settings, int(start * length), laps, lap_ends, trace)
        end, events, slots, period, laps, state = outcome.tolist()
        rate = period / slots if period else _rate(lap_ends, warm_up, end, len(rows))
        return Run(waves / rate, trace[:events], laps, period, state)


def _folded(settings: Table) -> Table:
    """Where all SIMDs do the same, those of one LDS port stand for all, with their share of the VMEM path."""
    simds, port_simds, waves, group_waves, skew = settings[
        [core.SIMDS, core.PORT_SIMDS, core.WAVES, core.GROUP_WAVES, core.SKEW]
    ].tolist()
    spans_all, fits_a_port = group_waves % (simds * (2 if skew else 1)) == 0, port_simds % group_waves == 0
    if simds % port_simds or waves % simds or not (spans_all or fits_a_port):
        return settings
    folded, copies = np.copy(settings), simds // port_simds
    folded[core.SIMDS], folded[core.WAVES] = port_simds, waves // copies
    folded[core.GROUP_WAVES] = group_waves // copies if spans_all else group_waves
    folded[core.VMEM_COPIES], folded[core.VMEM_DEPTH] = copies, ceil(settings[core.VMEM_DEPTH] / copies)
    return folded


def _rate(lap_ends: Table, warm_up: int, end: int, length: int) -> float:
    """Laps of all waves in a slot. A wave that older ones starve may not have come to its timed laps."""
    rate = 0.0
    for wave, (laps, row) in enumerate(lap_ends[:, :2].tolist()):
        if laps > warm_up:
            rate += (laps - warm_up) / int(lap_ends[wave, laps + 1] - lap_ends[wave, warm_up + 1])
        else:
            rate += (laps + row / length) / (end + 1)
    return rate
