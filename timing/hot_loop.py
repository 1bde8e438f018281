"""The loop in which a trace's waves spend most time, and how they shared the compute unit there."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.errors import InputError
from shadowfill.ir.traces import Integers, Trace, TracedWave
from shadowfill.timing.launch import Launch

_USUAL_GROUP = 4  # without barriers, nothing tells one workgroup from the next
_RELEASE_CLOCKS = 64  # the SIMDs stamp one release of a barrier up to this far apart
_BARRIERS_COMPARED = 32


class NoLoop(InputError):
    pass


@dataclass(frozen=True)
class HotLoop:
    """`lines` of the code in the order of a pass, of which the branches at the places `taken` jump.

    `passes` holds the clocks of each pass at this `launch`, and `gaps` the mean clocks from the previous
    instruction to each. `share` is the part of all waves' time that went into these passes.
    """

    lines: tuple[int, ...]
    taken: frozenset[int]
    launch: Launch
    passes: Integers
    gaps: NDArray[np.float64]
    share: float


@dataclass(frozen=True)
class _Pass:
    """From the wave's instruction at `start` to the same line again at `stop`."""

    wave: TracedWave
    start: int
    stop: int

    @property
    def issued(self) -> Integers:
        return self.wave.issued[self.start : self.stop + 1]

    @property
    def clocks(self) -> int:
        return int(self.issued[-1] - self.issued[0])


class _Stay(NamedTuple):
    """When a wave first and last ran a line of the loop."""

    wave: TracedWave
    first: int
    last: int


def hot_loop(trace: Trace) -> HotLoop:
    """Of all paths round a loop, and all numbers of waves on a SIMD, the pair that takes most time."""
    paths = _passes_by_path(trace)
    if not any(map(_total, paths.values())):
        hint = "trace a kernel whose main loop makes several passes"
        raise NoLoop("no wave in this trace goes round a loop", path=trace.path, hint=hint)
    lines = max(paths, key=lambda path: _total(paths[path]))
    stays = defaultdict(list)
    for wave in trace.waves:
        if len(times := wave.issued[np.isin(wave.lines, lines)]):
            stays[wave.unit].append(_Stay(wave, int(times[0]), int(times[-1])))
    company = {each: _company(each, stays[each.wave.unit]) for each in paths[lines]}
    by_occupancy = defaultdict(list)
    for each, waves in company.items():
        by_occupancy[sum(wave.simd == each.wave.simd for wave in waves)].append(each)
    waves_per_simd, passes = max(by_occupancy.items(), key=lambda item: _total(item[1]))
    is_barrier = np.array([line.text.partition(" ")[0] == "s_barrier" for line in trace.code])
    samples = {each.wave: company[each] for each in passes}
    shapes = Counter(_workgroup(wave, others, is_barrier, lines) for wave, others in samples.items())
    group_waves, skew = shapes.most_common(1)[0][0]
    running = median_low(len(company[each]) for each in passes)
    launch = Launch(waves_per_simd, group_waves, skew, groups=max(1, running // group_waves))
    following = enumerate(zip(lines, (*lines[1:], lines[0]), strict=True))
    times = np.array([each.issued for each in passes])
    return HotLoop(
        lines=lines,
        taken=frozenset(place for place, (line, then) in following if _jumps(trace, line, then)),
        launch=launch,
        passes=times[:, -1] - times[:, 0],
        gaps=np.roll(np.diff(times).mean(axis=0), 1),
        share=_total(passes) / max(1, sum(wave.end - wave.begin for wave in trace.waves)),
    )


def _total(passes: Sequence[_Pass]) -> int:
    return sum(each.clocks for each in passes)


def _jumps(trace: Trace, line: int, then: int) -> bool:
    """Comments may stand between an instruction and the next."""
    return then <= line or any(not each.text.startswith(";") for each in trace.code[line + 1 : then])


def _passes_by_path(trace: Trace) -> dict[tuple[int, ...], list[_Pass]]:
    """A path that runs a line twice holds an inner loop, and is left out."""
    found = defaultdict(list)
    for wave in trace.waves:
        for each in _passes(wave, len(trace.code)):
            found[wave.lines[each.start : each.stop].tobytes()].append(each)
    paths = {tuple(np.frombuffer(path, np.int64).tolist()): passes for path, passes in found.items()}
    return {path: passes for path, passes in paths.items() if len(set(path)) == len(path)}


def _passes(wave: TracedWave, longest: int) -> Iterator[_Pass]:
    """A pass begins at the target of a jump back."""
    for header in np.unique(wave.lines[1:][np.diff(wave.lines) <= 0]):
        visits = np.flatnonzero(wave.lines == header).tolist()
        yield from (_Pass(wave, start, stop) for start, stop in pairwise(visits) if stop - start <= longest)


def _company(each: _Pass, stays: Sequence[_Stay]) -> list[TracedWave]:
    """The waves that are in the loop meanwhile. Older ones can keep a resident wave from getting there."""
    middle = int(each.issued[0]) + each.clocks // 2
    return [stay.wave for stay in stays if stay.first <= middle <= stay.last]


def _workgroup(
    wave: TracedWave, company: Sequence[TracedWave], is_barrier: NDArray[np.bool_], lines: Sequence[int]
) -> tuple[int, int]:
    """Its size and skew. Its waves leave their nth barriers together, wherever in the code those are."""
    if not is_barrier[list(lines)].any():
        return min(_USUAL_GROUP, len(company)), 0

    def releases(one: TracedWave) -> Integers:
        return one.issued[is_barrier[one.lines]][:_BARRIERS_COMPARED]

    def is_member(other: TracedWave) -> bool:
        apart = [abs(a - b) for a, b in zip(own, releases(other), strict=False)]
        return bool(apart) and np.percentile(apart, 75) <= _RELEASE_CLOCKS

    own = releases(wave)
    members = list(filter(is_member, company))
    entries = ((each, np.flatnonzero(each.lines == lines[0])) for each in members)
    before = {int(is_barrier[each.lines[: visits[0]]].sum()) for each, visits in entries if len(visits)}
    return len(members), int(len(before) > 1)
