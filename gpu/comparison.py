"""From the runs on a GPU to verdicts and speed-ups."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate
from math import comb
from statistics import median
from typing import Any, Literal

from shadowfill.gpu.plan import BufferDifference, FileRuns, GpuRuns

CANDIDATES = 4  # that are measured, unless the user asks for another number
FEWEST_ROUNDS = 6  # fewer give no interval of 95%

_JSON_VERSION = 1
_IN_EACH_TAIL = 40  # 1 / 2.5%

OutputVerdict = Literal["identical", "close", "different", "unknown", "failed"]


@dataclass(frozen=True, kw_only=True)
class MeasuredFile:
    """`interval` holds the true median `speedup` with 95% confidence. The model's is of the hottest loop."""

    path: str
    outputs: OutputVerdict
    differences: Sequence[BufferDifference] = ()
    failure: str | None = None
    microseconds: float | None = None
    speedup: float | None = None
    interval: tuple[float, float] | None = None
    model_speedup: float | None = None

    @property
    def is_faster(self) -> bool:
        return self.outputs in ("identical", "close") and self.interval is not None and self.interval[0] > 1


@dataclass(frozen=True)
class GpuMeasurement:
    """The first of the `files` is the one that the others are held against; its `outputs` against itself."""

    device: str
    kernel: str
    rounds: int
    files: Sequence[MeasuredFile]

    @property
    def winner(self) -> int:
        """The place of the fastest file whose gain is clear of the noise, or else 0."""
        faster = [at for at, one in enumerate(self.files) if one.is_faster]
        return max(faster, key=lambda at: self.files[at].speedup or 0, default=0)

    @property
    def exit_status(self) -> int:
        verdicts = {one.outputs for one in self.files}
        return 1 if verdicts & {"different", "failed"} else 3 * ("unknown" in verdicts)

    def to_json(self) -> dict[str, Any]:
        document = {"version": _JSON_VERSION, **asdict(self), "winner": self.winner}
        for difference in (each for one in document["files"] for each in one["differences"]):
            if difference["distance"] == float("inf"):  # which JSON cannot say
                difference["distance"] = None
        return document


def measured_files(paths: Sequence[str], runs: GpuRuns) -> Iterator[MeasuredFile]:
    first = runs.files[0]
    unsteady = {one.buffer for one in first.differences if not one.is_allowed}
    for path, own in zip(paths, runs.files, strict=True):
        is_compared = own is not first and own.microseconds
        ratios = (
            [old / new for old, new in zip(first.microseconds, own.microseconds, strict=True)]
            if is_compared
            else []
        )
        yield MeasuredFile(
            path=path,
            outputs=_verdict(own, unsteady),
            differences=own.differences,
            failure=own.failure,
            microseconds=median(own.microseconds) if own.microseconds else None,
            speedup=median(ratios) if ratios else None,
            interval=median_interval(ratios) if ratios else None,
        )


def _verdict(runs: FileRuns, unsteady: set[str]) -> OutputVerdict:
    if runs.failure:
        return "failed"
    if any(not one.is_allowed and one.buffer not in unsteady for one in runs.differences):
        return "different"
    return "unknown" if unsteady else "close" if runs.differences else "identical"


def median_interval(samples: Sequence[float]) -> tuple[float, float]:
    """By the sign test, which assumes no distribution: a GPU's times have a long tail."""
    ordered, count = sorted(samples), len(samples)
    tails = accumulate(comb(count, below) for below in range(count // 2))
    rank = sum(_IN_EACH_TAIL * tail <= 2**count for tail in tails)
    return ordered[rank - 1], ordered[-rank]
