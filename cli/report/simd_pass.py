"""One pass of one wave round a loop, with what the other waves of its SIMD do meanwhile."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from shadowfill.cli.report.chart import Bar, ChartRow
from shadowfill.flows.amdgpu.scores import TimedLoop
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.timing import simulator as core
from shadowfill.timing.one_wave import Timeline
from shadowfill.timing.profile import profile
from shadowfill.timing.simulator import Table
from shadowfill.timing.stalls import CAUSES, idle_spans


@dataclass(frozen=True, eq=False)
class SimdPass:
    """`waves` are the traces of the SIMD's waves, oldest first. The `timeline` is that of number `own`."""

    timeline: Timeline
    waves: Sequence[Table]
    own: int

    def issues(self, wave: int, rows: Sequence[ChartRow]) -> Iterator[Bar]:
        """With the slots in which the wave stands idle, as pale bars."""
        trace = self.waves[wave]
        places = trace[:, core.ROW].tolist()
        for idle in idle_spans(self.timeline.rows, trace):
            for event in np.flatnonzero(idle.slots).tolist():
                style = f"for-{CAUSES[idle.cause[event]]} flight"
                yield from self._cut(
                    Bar(int(idle.start[event]), int(idle.slots[event]), style, places[event])
                )
        for place, issued in zip(places, trace[:, core.ISSUED].tolist(), strict=True):
            yield from self._cut(Bar(issued, 1, rows[place].style, place))

    def uses(self, rows: Sequence[ChartRow], *columns: int) -> Iterator[Bar]:
        """Of all waves: from each issue, for the sum of those columns of the simulator's row."""
        held = self.timeline.rows[:, columns].sum(axis=1).tolist()
        for place, issued in np.concatenate(self.waves)[:, [core.ROW, core.ISSUED]].tolist():
            yield from self._cut(Bar(issued, held[place], rows[place].style, place))

    def _cut(self, bar: Bar) -> Iterator[Bar]:
        start = bar.start - int(self.timeline.trace[self.timeline.shown.start, core.ARRIVED])
        first, last = max(start, 0), min(start + bar.cycles, self.timeline.cycles)
        if first < last:
            yield replace(bar, start=first, cycles=last - first)


def typical_pass(timed: TimedLoop) -> SimdPass:
    """The one nearest to the mean in length, of those during which all waves were traced."""
    spent = profile(timed.unit, timed.rows)
    waves, length = spent.waves_of_simd(), int(np.count_nonzero(timed.rows[:, core.HOLD]))
    begun, ended = max(wave[0, core.ARRIVED] for wave in waves), min(wave[-1, core.ENDED] for wave in waves)

    def oddness(place: tuple[int, int]) -> tuple[bool, float]:
        wave, first = waves[place[0]], place[1]
        start, end = wave[first, core.ARRIVED], wave[first + length - 1, core.ENDED]
        return start < begun or end > ended, abs((end - start) * CLOCKS_PER_SLOT - spent.clocks)

    passes = ((number, first) for number, wave in enumerate(waves) for first in range(0, len(wave), length))
    own, first = min(passes, key=lambda place: (*oddness(place), place[0], -place[1]))
    trace, shown = waves[own], range(first, first + length)
    cycles = int(trace[shown[-1], core.ENDED] - trace[first, core.ARRIVED])
    return SimdPass(Timeline(cycles, timed.rows, trace, shown), waves, own)
