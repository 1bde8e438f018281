"""The sentences and JSON keys that describe a region, as it stands or beside its rewrite."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from shadowfill.flows.amdgpu.bottlenecks import access_entries, access_notes, bottleneck
from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.amdgpu.register_limits import RegisterLimits, register_limits_for
from shadowfill.flows.amdgpu.scores import LATENCIES, Scores
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult, UnitFigures
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.multiply_add import shape_of
from shadowfill.timing.unit_bound import UnitBound

_CAUSES = {
    "matrix": "the matrix pipe",
    "valu": "the VALU",
    "shadow": "packed ops behind an MFMA",
    "wait": "memory",
    "nop": "wait states",
    "hold": "ops that hold their wave",
    "gap": "gaps between kinds of op",
    "branch": "taken branches",
    "barrier": "barriers",
    "scalar": "the scalar ALU",
    "lds": "the LDS queue",
    "vmem": "the memory queue",
}
_STALLS_NAMED = 3
_CONDITIONS: dict[str, Callable[[Scores], float]] = {
    "half_latency": lambda scores: scores.cycles_with_latencies(0.5),
    "double_latency": lambda scores: scores.cycles_with_latencies(2),
    "shared_simd": lambda scores: round(
        scores.clocks / CLOCKS_PER_SLOT / (scores.unit.sharers[0].item() if scores.has_unit else 1), 1
    ),
}


def heading(region: Region) -> LoopResult:
    return LoopResult(
        function=region.function.name, label=region.label, instructions=region.instructions, status="skipped"
    )


def set_aside(region: Region, options: Options, cause: str) -> LoopResult:
    """Of a region whose rewrite did not pass as a part of the whole file."""
    before, registers = Scores(region, options), register_limits_for(region, options)
    loop = replace(heading(region), reason=f"its schedule was set aside: in the whole file, {cause}")
    if before.sets_over(registers.asked):
        return replace(loop, status="unknown")
    return with_scores(loop, before, before, registers)


def with_scores(
    loop: LoopResult, before: Scores, after: Scores, registers: RegisterLimits, bound: UnitBound | None = None
) -> LoopResult:
    """`after` is `before` if the region stays as it is. A `bound` on the clocks replaces that of `before`."""
    site = before.region.site
    details: dict[str, Any] = {
        "blocks": len(before.region.blocks),
        "mfmas": sum(Trait.MATRIX in effects.traits for effects in site.code),
        "baseline_mfma_percent": round(before.region.timeline.mfma_percent, 1),
        "mfma_percent": round(after.region.timeline.mfma_percent, 1),
        "baseline_waves": before.waves,
        "waves": after.waves,
        **{
            name: {"baseline_cycles": figure(before), "cycles": figure(after)}
            for name, figure in _CONDITIONS.items()
        },
    }
    if loop.lower_bound is not None and after.cycles < loop.lower_bound:
        note = f"no bound is given: the solver's was {loop.lower_bound} cycles, which this code disproves"
        loop = replace(loop, lower_bound=None, limited_by=None, notes=(*loop.notes, note))
    notes = [before.why_no_unit] if before.why_no_unit else []
    if before.has_unit:
        details["compute_unit"] = _unit_figures(before, after, _best_bound(loop, before, after, bound))
        details["accesses"] = access_entries(before.region)
        notes += access_notes(before.region)
    return replace(
        loop,
        status="optimal" if after.cycles == loop.lower_bound else "feasible",
        baseline_cycles=before.cycles,
        cycles=after.cycles,
        unroll=after.unroll,
        pressure=after.pressure,
        limits=dict(registers.limits),
        notes=(*notes, *loop.notes),
        details={**details, **loop.details},
        before=before.drawing,
    )


def _best_bound(loop: LoopResult, before: Scores, after: Scores, given: UnitBound | None) -> UnitBound:
    bounds = [(given or before.bound) if before.launch == after.launch else after.bound]
    if loop.lower_bound:  # cycles are rounded up, and other waves make none faster
        bounds.append(UnitBound((loop.lower_bound - 1) * CLOCKS_PER_SLOT, "what one wave alone needs"))
    best = max(bounds, key=lambda bound: bound.clocks)
    return best._replace(clocks=min(best.clocks, after.clocks))  # a finite run may seem to beat it


def _unit_figures(before: Scores, after: Scores, bound: UnitBound) -> UnitFigures:
    launch = after.launch
    return {
        "baseline_clocks": round(before.clocks),
        "clocks": round(after.clocks),
        "speedup": round(after.speedup(before), 4),
        "noise": round(max(before.noise, after.noise), 1),
        "lower_bound": int(bound.clocks),
        "bound_by": bound.reason,
        "baseline_mfma_percent": round(before.mfma_percent, 1),
        "mfma_percent": round(after.mfma_percent, 1),
        "latencies": [
            {
                "memory_latency": latency,
                "baseline_clocks": round(before.clocks_at(latency)),
                "clocks": round(after.clocks_at(latency)),
                "speedup": round(after.speedup(before, latency), 4),
            }
            for latency in LATENCIES
        ],
        "baseline_waves_per_simd": before.launch.waves_per_simd,
        "waves_per_simd": launch.waves_per_simd,
        "group_waves": launch.group_waves,
        "workgroups": after.unit.groups,
        "barrier_skew": launch.barrier_skew,
        "memory_latency": after.region.machine.memory_latency,
    }


def with_stalls(loop: LoopResult, scores: Scores) -> LoopResult:
    """What limits the compute unit, and where one wave alone stands idle."""
    region = scores.region
    if scores.has_unit:
        found = bottleneck(scores)
        entry = {
            "name": found.name,
            "share": round(found.share, 2),
            "lines": found.lines,
            "summary": str(found),
        }
        loop = replace(loop, details={**loop.details, "bottleneck": entry})
    code, stalls = region.site.code, region.timeline.stalls
    totals: Counter[str] = Counter()
    for stall in stalls:
        totals[stall.cause] += stall.cycles
    entries = [
        {
            "line": code[stall.index].instruction.line,
            "slot": stall.start,
            "cycles": stall.cycles,
            "cause": stall.cause,
            "blocker": None if stall.blocker is None else code[stall.blocker].instruction.line,
        }
        for stall in stalls
    ]
    causes = ", ".join(f"{cycles} for {_CAUSES[cause]}" for cause, cycles in totals.most_common())
    notes = [f"idle slots of one wave alone: {causes}"] if stalls else []
    for stall in sorted(stalls, key=lambda stall: -stall.cycles)[: 0 if scores.has_unit else _STALLS_NAMED]:
        waiter = code[stall.index].instruction
        note = f"`{waiter.mnemonic}` on line {waiter.line} idles {stall.cycles} for {_CAUSES[stall.cause]}"
        if stall.blocker is not None:
            blocker = code[stall.blocker].instruction
            note += f" (`{blocker.mnemonic}` on line {blocker.line})"
        notes.append(note)
    return replace(loop, notes=(*loop.notes, *notes), details={**loop.details, "stalls": entries})


def adds_fused(before: Scores, after: Scores) -> int:
    """In an iteration. A packed add counts twice."""

    def adds(scores: Scores) -> int:
        region = scores.region
        shapes = (shape_of(effects) for block in region.blocks for effects in region.code_of(block))
        return sum(1 + shape.is_packed for shape in shapes if shape and shape.kind != "mul") // scores.unroll

    return adds(before) - adds(after)
