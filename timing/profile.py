"""Where the waves of a compute unit spend a pass of a loop."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from shadowfill.timing import simulator as core
from shadowfill.timing.compute_unit import ComputeUnit, Effort
from shadowfill.timing.simulator import Rows, Table
from shadowfill.timing.stalls import CAUSES, COUNTERS, idle_spans

Clocks = NDArray[np.float64]

_START = 0.7
# It traces as many laps, within these limits, as have about so many instructions.
_FEWEST_LAPS, _MOST_LAPS, _TRACED = 4, 12, 500_000


@dataclass(frozen=True, eq=False)
class Profile:
    """Arrays go by row, and hold the mean clocks in one pass of one wave.

    `stalls` goes by cause, with waits under the names of their counters. `gaps` run from the issue before
    to the row's own, where a wait, a barrier or `s_nop` counts to its end, as in a thread trace; they
    add up to `clocks`. `busy` is the share of the time that each of the unit's resources works. `trace` has
    the simulator's record of one run, without the laps in which it warmed up.
    """

    clocks: float
    stalls: Mapping[str, Clocks]
    gaps: Clocks
    busy: Mapping[str, float]
    trace: Table
    simds: int

    def waves_of_simd(self, simd: int = 0) -> list[Table]:
        """The parts of `trace` of each wave on that SIMD, oldest first, in the order of issue."""
        waves = self.trace[:, core.WAVE]
        return [self.trace[waves == wave] for wave in np.unique(waves[waves % self.simds == simd])]


def profile(unit: ComputeUnit, rows: Rows) -> Profile:
    """At least one row must take a slot."""
    clocks = unit.clocks(rows)
    laps = min(max(_TRACED // (unit.waves * len(rows)), _FEWEST_LAPS), _MOST_LAPS)
    effort = Effort((_START,), laps, warm_up=laps // 4)
    trace = unit.run(rows, _START, effort, traced=True).trace
    trace = _timed_laps(trace, int(np.flatnonzero(rows[:, core.HOLD])[-1]), effort.warm_up)
    place, spent = trace[:, core.ROW], trace[:, core.ENDED] - trace[:, core.ARRIVED]
    scale = clocks / spent.sum()

    def by_row(slots: Table) -> Clocks:
        return np.asarray(np.bincount(place, slots, len(rows)) * scale)

    spans = idle_spans(rows, trace)
    stalls: dict[str, Clocks] = {}
    for number, cause in enumerate(CAUSES):
        slots = np.sum([idle.slots * (idle.cause == number) for idle in spans], axis=0)
        if cause == "wait":
            detail = trace[:, core.DETAIL]
            stalls |= {name: by_row(slots * (detail == index)) for index, name in enumerate(COUNTERS)}
        else:
            stalls[cause] = by_row(slots)

    counts_to_end = np.isin(rows[place, core.PORT], (core.NONE, core.BARRIER))
    tail = by_row(np.where(counts_to_end, 0, trace[:, core.ENDED] - trace[:, core.ISSUED]))
    issued = np.flatnonzero(rows[:, core.HOLD])
    gaps = by_row(spent) - tail
    gaps[issued] += np.roll(tail[issued], 1)
    busy = {name: each / clocks for name, each in unit.busy_clocks(rows).items()}
    return Profile(clocks, stalls, gaps, busy, trace, unit.simds)


def _timed_laps(trace: Table, last_row: int, warm_up: int) -> Table:
    """Whole laps only, so that every row counts equally often."""
    ends = trace[trace[:, core.ROW] == last_row]
    done = np.bincount(ends[:, core.WAVE], minlength=trace[:, core.WAVE].max() + 1)
    laps = trace[:, core.LAP]
    return trace[(laps >= warm_up) & (laps < done[trace[:, core.WAVE]])]
