"""What limits a loop on a full compute unit, and the accesses that cost more than they need to."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.lanes.patterns import has_lane_addresses
from shadowfill.timing import simulator as core
from shadowfill.timing.profile import Profile, profile
from shadowfill.timing.unit_bound import resource_clocks

_RESOURCES = {
    "matrix": "matrix pipe",
    "valu": "VALU",
    "scalar": "scalar ALU",
    "lds": "LDS",
    "vmem": "memory queue",
    "in_flight": "memory queue",
    "issue": "issue",
}
# A wave that waits for the matrix pipe keeps it busy, so that is no cause of idle pipes.
_STALLS = {
    **dict.fromkeys(("valu", "shadow"), "VALU"),
    **dict.fromkeys(("lds", "lgkmcnt"), "LDS"),
    **dict.fromkeys(("nop", "gap", "branch", "hold"), "issue"),
    "scalar": "scalar ALU",
    "vmem": "memory queue",
    "vmcnt": "latency",
    "barrier": "barriers",
}
_SATURATED = 0.8
_CLOSE_TO_MATRIX = 1.1  # the VALU's bound includes the matrix pipe's
_LINES_NAMED, _ACCESSES_NAMED = 3, 6
_POORLY_COALESCED = 2  # times the fewest cache lines


@dataclass(frozen=True)
class Bottleneck:
    """`share` is how busy a resource that `is_saturated` is, or else how much a wave stalls."""

    name: str
    share: float
    is_saturated: bool
    lines: list[dict[str, Any]]

    def __str__(self) -> str:
        extent = f"busy {self.share:.0%}" if self.is_saturated else f"{self.share:.0%} of a wave's time"
        lines = ", ".join(f"{it['line']} (`{it['opcode']}`, {it['clocks']} clocks)" for it in self.lines)
        return f"{self.name}, {extent}" + (
            lines and f"; most is lost on line{'s' * (len(self.lines) > 1)} {lines}"
        )


def bottleneck(scores: Scores) -> Bottleneck:
    region = scores.region
    spent = profile(scores.unit, region.rows)
    needed = resource_clocks(scores.unit, region.site, region.rows, may_contract=False)
    if needed["valu"] <= _CLOSE_TO_MATRIX * needed["matrix"]:
        del needed["valu"]
    busiest = max(needed, key=needed.__getitem__)
    stalled = _stalled(region, spent)
    lost = np.sum(list(stalled.values()), axis=0)
    if scores.launch.waves_per_simd == 1:  # no other wave uses the slots behind its MFMAs
        stalled["matrix pipe"] = spent.stalls["matrix"]
    lines = [
        {"line": region.site.line_of(effects), "opcode": effects.opcode, "clocks": round(lost[place])}
        for place in np.argsort(-lost, kind="stable")[:_LINES_NAMED]
        if round(lost[place]) and (effects := region.site.code[place])
    ]
    worst = max(stalled, key=lambda name: stalled[name].sum())
    if needed[busiest] >= _SATURATED * spent.clocks or not stalled[worst].any():
        return Bottleneck(_RESOURCES[busiest], min(1.0, needed[busiest] / spent.clocks), True, lines)
    return Bottleneck(worst, float(stalled[worst].sum()) / spent.clocks, False, lines)


def _stalled(region: Region, spent: Profile) -> dict[str, Any]:
    """By what is to blame, the clocks that each row stands idle."""
    stalled = {name: np.zeros(len(region.rows)) for name in _STALLS.values()}
    for cause, name in _STALLS.items():
        stalled[name] += spent.stalls[cause]
    for name, port in (("LDS", core.LDS), ("VALU", core.VECTOR)):
        held = spent.stalls["hold"] * (region.rows[:, core.PORT] == port)
        stalled[name] += held
        stalled["issue"] -= held
    if not (region.rows[:, core.PORT] == core.LDS).any():  # then it is scalar loads that lgkmcnt waits for
        stalled["latency"] += stalled.pop("LDS")
    return stalled


def access_entries(region: Region) -> list[dict[str, Any]]:
    """For the JSON. A figure that the text does not tell is None."""
    entries = []
    for effects in filter(has_lane_addresses, region.code):
        pattern, entry = region.patterns.get(effects.instruction), {"line": region.site.line_of(effects)}
        if effects.opcode.startswith("ds_"):
            entries.append(entry | {"bank_conflict": pattern and pattern.conflict})
        else:
            entries.append(
                entry | {"cache_lines": pattern and pattern.lines, "fewest": pattern and pattern.fewest}
            )
    return entries


def access_notes(region: Region) -> Iterator[str]:
    accesses = list(filter(has_lane_addresses, region.code))
    faults: dict[str, list[Effects]] = {}
    for effects in accesses:
        if pattern := region.patterns.get(effects.instruction):
            if pattern.conflict > 1:
                faults.setdefault(f"{pattern.conflict}-way LDS bank conflicts", []).append(effects)
            if pattern.lines > _POORLY_COALESCED * pattern.fewest:
                fault = f"uncoalesced accesses ({pattern.lines} cache lines where {pattern.fewest} would do)"
                faults.setdefault(fault, []).append(effects)
    yield from (f"{fault} on {_lines(region, found)}" for fault, found in faults.items())
    if unknown := [each for each in accesses if each.instruction not in region.patterns]:
        lines = _lines(region, unknown)
        yield f"the lanes' addresses are not known on {lines}: no conflict or uncoalesced access is assumed"
    elif accesses and not faults:
        yield "by the lanes' addresses, there is no bank conflict and every access is coalesced"


def _lines(region: Region, code: Iterable[Effects]) -> str:
    lines = [str(region.site.line_of(effects)) for effects in code]
    more = f" and {len(lines) - _ACCESSES_NAMED} more" * (len(lines) > _ACCESSES_NAMED)
    return f"line{'s' * (len(lines) > 1)} {', '.join(lines[:_ACCESSES_NAMED])}{more}"
