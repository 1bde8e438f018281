"""What a timeline shows. Times are in cycles, and instructions are named by their place in `rows`."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

# By style, in the order of the legend.
KINDS = {
    "matrix": "MFMA",
    "valu": "VALU",
    "trans": "transcendental",
    "packed": "packed f32",
    "lds": "LDS",
    "vmem": "memory",
    "scalar": "scalar",
    "sync": "wait or barrier",
}
CAUSES = {
    "for-matrix": "matrix pipe busy",
    "for-valu": "VALU busy",
    "for-shadow": "packed op in a shadow",
    "for-wait": "waiting for memory",
    "for-nop": "wait states",
    "for-hold": "op holds its wave",
    "for-gap": "gap between kinds of op",
    "for-branch": "taken branch",
    "for-barrier": "at a barrier",
    "for-scalar": "scalar ALU busy",
    "for-lds": "LDS queue full",
    "for-vmem": "memory queue full",
    "for-operand": "waiting for a dependence",
    "for-resource": "resource busy",
    "for-nothing": "slack",
}
_STAGE_COLOURS = 6


def stage_style(stage: int) -> str:
    return f"stage{stage % _STAGE_COLOURS}"


@dataclass(frozen=True, order=True)
class SourceLine:
    file: str
    line: int
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


@dataclass(frozen=True)
class ChartRow:
    """Rows before and after that have one `origin` are the same instruction of the input."""

    text: str
    slot: int
    style: str
    stage: int | None = None
    origin: int | None = None
    line: int | None = None
    source: SourceLine | None = None


@dataclass(frozen=True)
class Bar:
    start: int
    cycles: int
    style: str
    row: int
    track: int = 0


@dataclass(frozen=True)
class Lane:
    name: str
    bars: Sequence[Bar]
    tracks: int = 1


@dataclass(frozen=True)
class ChartStall:
    """Idle slots that `row` spends because of `blocker`. `style` is a key of CAUSES."""

    start: int
    cycles: int
    style: str
    row: int
    why: str
    blocker: int | None = None


@dataclass(frozen=True)
class Curve:
    """What a pressure set holds in each cycle."""

    name: str
    values: Sequence[int]
    limit: int | None

    @property
    def peak(self) -> int:
        return max(self.values, default=0)

    @property
    def outline(self) -> str:
        """An SVG path, with values counted upwards from zero."""
        steps = (f"V{-value}h{len(list(run))}" for value, run in groupby(self.values))
        return f"M0 0{''.join(steps)}V0"


@dataclass(frozen=True)
class Chart:
    cycles: int
    rows: Sequence[ChartRow]
    lanes: Sequence[Lane]
    stalls: Sequence[ChartStall]
    curves: Sequence[Curve] = ()
    shadows: Sequence[Bar] = ()

    @property
    def idle(self) -> dict[str, int]:
        """Cycles by cause."""
        spent = Counter[str]()
        for stall in self.stalls:
            spent[stall.style] += stall.cycles
        return {style: spent[style] for style in CAUSES if spent[style]}

    def repeated(self, laps: int) -> "Chart":
        """So many iterations, to stand beside a body that is unrolled. Each row is still listed once."""
        shifts = range(0, laps * self.cycles, self.cycles or 1)

        def again(bars: Sequence[Bar]) -> list[Bar]:
            return [replace(bar, start=bar.start + shift) for shift in shifts for bar in bars]

        return replace(
            self,
            cycles=laps * self.cycles,
            lanes=[replace(lane, bars=again(lane.bars)) for lane in self.lanes],
            stalls=[replace(it, start=it.start + shift) for shift in shifts for it in self.stalls],
            curves=[replace(curve, values=list(curve.values) * laps) for curve in self.curves],
            shadows=again(self.shadows),
        )


def folded(bars: Iterable[Bar], period: int, cyclic: bool) -> Iterator[Bar]:
    """What outlasts a loop's body comes in again at its start; what outlasts a block is cut off."""
    for bar in bars:
        start, left = bar.start % period if cyclic and period else bar.start, bar.cycles
        while left > 0 and start < period:
            cycles = min(left, period - start)
            yield replace(bar, start=start, cycles=cycles)
            start, left = 0, (left - cycles) * cyclic
