"""The page of `bench`: each scheduler's gap to the bound, and solve time against loop size."""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from statistics import geometric_mean

from shadowfill.benchmarks.rows import Row, best_bounds
from shadowfill.cli.report.rendering import render

_COLOURS = 8
_SHORTEST_SECONDS = 0.001
_SPREAD = (math.sqrt(5) - 1) / 2  # steps of this fraction spread any number of dots evenly over a strip


@dataclass(frozen=True)
class Axis:
    """Logarithmic; `ticks` are in order, and its ends are the first and the last of them."""

    ticks: Sequence[float]

    def share(self, value: float) -> float:
        return math.log(value / self.ticks[0]) / math.log(self.ticks[-1] / self.ticks[0])


@dataclass(frozen=True)
class Dot:
    row: Row
    x: float
    y: float


@dataclass(frozen=True)
class Series:
    """One scheduler. In `gaps`, x is cycles over the bound, and y only keeps the dots apart."""

    name: str
    style: str
    rows: Sequence[Row]
    gaps: Sequence[Dot]
    times: Sequence[Dot]

    @property
    def mean_gap(self) -> float:
        return geometric_mean(dot.x for dot in self.gaps)


def suite_page(rows: Sequence[Row], conclusions: Sequence[str] = ()) -> str:
    rows = [row.by_objective() for row in rows]
    bounds = best_bounds(rows)
    by_name: dict[str, list[Row]] = defaultdict(list)
    for row in sorted(rows, key=lambda row: row.scheduler != "optimal"):
        by_name[row.scheduler + ("" if row.latencies == "true" else " (LLVM's latencies)")].append(row)
    inputs = {row.loop: row for row in rows if row.baseline_cycles and row.latencies == "true"}
    if inputs:
        by_name["input"] += (
            replace(row, scheduler="input", status="done", cycles=row.baseline_cycles, seconds=0)
            for row in inputs.values()
        )
    series = [_series(name, index, own, bounds) for index, (name, own) in enumerate(by_name.items())]
    gaps, times = [dot for it in series for dot in it.gaps], [dot for it in series for dot in it.times]
    return render(
        "suite.html",
        title=", ".join(dict.fromkeys(row.suite for row in rows)) or "bench",
        rows=rows,
        conclusions=conclusions,
        bounds=bounds,
        series=series,
        gap_axis=_gap_axis([dot.x for dot in gaps]) if gaps else None,
        size_axis=_axis([dot.x for dot in times], (1, 2, 5)) if times else None,
        time_axis=_axis([dot.y for dot in times], (1,)) if times else None,
    )


def _series(name: str, index: int, rows: Sequence[Row], bounds: Mapping[tuple[str, ...], int]) -> Series:
    gaps = [
        Dot(row, row.cycles / bounds[row.loop], number * _SPREAD % 1)
        for number, row in enumerate(rows)
        if row.cycles and row.loop in bounds
    ]
    times = [
        Dot(row, row.instructions, max(row.seconds, _SHORTEST_SECONDS))
        for row in rows
        if row.instructions and row.seconds and row.status not in ("skipped", "error", "crash")
    ]
    return Series(name, f"series{index % _COLOURS}", rows, gaps, times)


def _gap_axis(gaps: Sequence[float]) -> Axis:
    if max(gaps) > 10 or min(gaps) < 0.5:
        return _axis([1, *gaps], (1, 2, 5))
    fine = (0.5, 0.75, 0.9, 1, 1.1, 1.2, 1.3, 1.4, 1.5, 1.75, 2)
    return _between(fine if max(gaps) <= 2 else (0.5, 0.75, 1, 1.25, 1.5, 2, 3, 4, 5, 7, 10), [1, *gaps])


def _axis(values: Sequence[float], steps: Sequence[int]) -> Axis:
    powers = range(math.floor(math.log10(min(values))) - 1, math.ceil(math.log10(max(values))) + 2)
    return _between([step * 10.0**power for power in powers for step in steps], values)


def _between(ticks: Sequence[float], values: Sequence[float]) -> Axis:
    """The fewest ticks, but at least two, that hold the values."""
    first = max(index for index, tick in enumerate(ticks) if tick <= min(values))
    last = min(index for index, tick in enumerate(ticks) if tick >= max(values))
    return Axis(ticks[first : max(last, first + 1) + 1])
