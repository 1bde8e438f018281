"""Breaks ties between kernels of one II, towards what is likely to hold up on hardware."""

from bisect import bisect_right

import numpy as np

from shadowfill.solver.local.network import Kernel, Network

_LAPS = 3
# In cycles of stall: one cycle of slack that a wait lacks, an op left split, and the worst bunching.
_LACK, _SPLIT, _BUNCHING = 0.02, 0.5, 4.0


class Discomfort:
    """Stalls if memory took twice as long, ops split without need, and accesses bunched together."""

    def __init__(self, network: Network):
        problem = network.problem
        waits = [
            (node, wait.source, count.latency)
            for node, wait in enumerate(problem.waits, network.first_wait)
            if wait.source is not None and (count := problem.count(wait.source, wait.counter))
        ]
        self._waits, self._sources, self._latencies = np.array(waits, np.int64).reshape(-1, 3).T
        self._accesses = np.array([index for index, op in enumerate(problem.ops) if op.counts], np.int64)

    def __call__(self, kernel: Kernel) -> float:
        return self._stalls(kernel) + _SPLIT * kernel.merged.count(0) + _BUNCHING * self._bunching(kernel)

    def _stalls(self, kernel: Kernel) -> float:
        """A stall delays all that follows, so it also serves the later waits whose sources have issued."""
        slots = kernel.times[self._waits] % kernel.ii
        slack = kernel.times[self._waits] - kernel.times[self._sources]
        lacking = np.maximum(2 * self._latencies - 1 - slack, 0)
        short = sorted(
            zip(*(column[lacking > 0].tolist() for column in (slots, slack, lacking)), strict=True)
        )
        times: list[int] = []
        totals = [0]
        for lap in range(_LAPS):
            for slot, gap, lack in short:
                time = slot + lap * kernel.ii
                if (total := totals[bisect_right(times, time - gap)] + lack) > totals[-1]:
                    times.append(time)
                    totals.append(total)
        return totals[-1] / _LAPS + _LACK * float(lacking.sum())

    def _bunching(self, kernel: Kernel) -> float:
        """From 1 if all accesses are adjacent, down to 1 in their number if they are evenly spread."""
        slots = np.sort(kernel.times[self._accesses] % kernel.ii)
        gaps = np.diff(slots, append=slots[:1] + kernel.ii) / kernel.ii
        return float(gaps @ gaps)
