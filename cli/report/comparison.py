"""One or two charts of the same code on one time axis, and the tables that go with them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from shadowfill.cli.report.chart import CAUSES, KINDS, Chart, ChartStall, SourceLine, stage_style
from shadowfill.cli.report.code_chart import code_chart
from shadowfill.cli.report.ops_chart import ops_chart
from shadowfill.flows.amdgpu.scores import TimedLoop
from shadowfill.timing.drawing import Timed, TimedOps

_STALLS_LISTED = 8


@dataclass(frozen=True)
class ChartSide:
    """`chart` is one pass of the code, and `drawn` as many as the other side has iterations."""

    name: str
    chart: Chart
    drawn: Chart

    @cached_property
    def stalls_of(self) -> Mapping[int, Sequence[ChartStall]]:
        by_row: dict[int, list[ChartStall]] = {}
        for stall in self.chart.stalls:
            by_row.setdefault(stall.row, []).append(stall)
        return by_row

    @property
    def longest_stalls(self) -> list[ChartStall]:
        return sorted(self.chart.stalls, key=lambda stall: -stall.cycles)[:_STALLS_LISTED]


@dataclass(frozen=True)
class ChartComparison:
    sides: Sequence[ChartSide]
    iterations: int = 1
    lower_bound: int | None = None
    sources: Mapping[SourceLine, int] = field(default_factory=dict)
    is_whole_unit: bool = False

    @property
    def span(self) -> int:
        return max(1, *(side.drawn.cycles for side in self.sides))

    @property
    def legend(self) -> dict[str, str]:
        rows = [row for side in self.sides for row in side.chart.rows]
        styles = {row.style for row in rows}
        stages = sorted(
            {row.stage for row in rows if row.stage is not None and row.style == stage_style(row.stage)}
        )
        named = {name: style for style, name in KINDS.items() if style in styles}
        return named | {f"stage {stage}": stage_style(stage) for stage in stages}

    @property
    def causes(self) -> dict[str, str]:
        return {
            name: style for style, name in CAUSES.items() if any(style in s.chart.idle for s in self.sides)
        }

    def ceiling(self, name: str) -> int:
        """The top of a pressure set's axis, which the sides share."""
        curves = [curve for side in self.sides for curve in side.chart.curves if curve.name == name]
        return max(max(curve.peak, curve.limit or 1) for curve in curves)

    def per_iteration(self, cycles: float) -> str:
        return f"{cycles / self.iterations:.1f}".removesuffix(".0")

    def costs(self, side: ChartSide) -> tuple[Counter[SourceLine | None], Counter[SourceLine | None]]:
        """By source line, the slots in which its instructions issue and those in which they stall."""
        rows, laps = side.chart.rows, side.drawn.cycles // max(1, side.chart.cycles)
        issued, stalled = Counter[SourceLine | None](), Counter[SourceLine | None]()
        for row in rows:
            issued[row.source] += laps * (row.style != "mark")
        for stall in side.drawn.stalls:
            # A wait has no line of its own, so its stall goes to what it holds back.
            held_back = (row.source for row in rows[stall.row :] if row.style not in ("sync", "for-nop"))
            stalled[rows[stall.row].source or next(held_back, None)] += stall.cycles
        return issued, stalled


def compare(
    named: Mapping[str, Timed | None],
    limits: Mapping[str, int] | None = None,
    unroll: int = 1,
    lower_bound: int | None = None,
) -> ChartComparison | None:
    """The first of `named` is the input. Of the code behind it, one pass holds `unroll` iterations."""
    present = {name: timed for name, timed in named.items() if timed}
    if any(isinstance(timed, TimedOps) for timed in present.values()) or len(present) == 1:
        unroll = 1
    sides = []
    for index, (name, timed) in enumerate(present.items()):
        chart = (
            ops_chart(timed) if isinstance(timed, TimedOps) else code_chart(timed, limits or {}, not index)
        )
        sides.append(ChartSide(name, chart, chart if index else chart.repeated(unroll)))
    sources = sorted({row.source for side in sides for row in side.chart.rows if row.source})
    numbered = {source: number for number, source in enumerate(sources)}
    is_whole_unit = any(isinstance(timed, TimedLoop) for timed in present.values())
    return ChartComparison(sides, unroll, lower_bound, numbered, is_whole_unit) if sides else None
