"""The sentences and JSON keys that describe a region, as it stands or beside its rewrite."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from shadowfill.flows.amdgpu.bounding import Relaxed
from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.flows.amdgpu.scores import CONDITIONS, Scores
from shadowfill.flows.results import LoopResult
from shadowfill.ir.problem import Bound
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.multiply_add import shape_of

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


def heading(region: Region) -> LoopResult:
    return LoopResult(
        function=region.function.name, label=region.label, instructions=region.instructions, status="skipped"
    )


def with_bound(loop: LoopResult, relaxed: Relaxed, bound: Bound) -> LoopResult:
    return replace(loop, lower_bound=bound.cycles - relaxed.surplus, limited_by=bound.reason)


def with_scores(loop: LoopResult, before: Scores, after: Scores, registers: RegisterLimits) -> LoopResult:
    """`after` is `before` if the region stays as it is."""
    site = before.region.site
    details: dict[str, Any] = {
        "blocks": len(before.region.blocks),
        "mfmas": sum(Trait.MATRIX in effects.traits for effects in site.code),
        "baseline_mfma_percent": round(before.region.timeline.mfma_percent, 1),
        "mfma_percent": round(after.region.timeline.mfma_percent, 1),
        "baseline_waves": before.waves,
        "waves": after.waves,
        **{
            name: {"baseline_cycles": getattr(before, name), "cycles": getattr(after, name)}
            for name in CONDITIONS
        },
    }
    if loop.lower_bound is not None and after.cycles < loop.lower_bound:
        note = f"no bound is given: the solver's was {loop.lower_bound} cycles, which this code disproves"
        loop = replace(loop, lower_bound=None, limited_by=None, notes=(*loop.notes, note))
    return replace(
        loop,
        status="optimal" if after.cycles == loop.lower_bound else "feasible",
        baseline_cycles=before.cycles,
        cycles=after.cycles,
        unroll=after.unroll,
        pressure=after.pressure,
        limits=dict(registers.limits),
        notes=(*_sentences(details, before, after), *loop.notes),
        details={**details, **loop.details},
        before=before.region.drawing,
    )


def _sentences(details: dict[str, Any], before: Scores, after: Scores) -> Iterator[str]:
    def change(old: float, new: float) -> str:
        return f"{old:g}" if after is before else f"{old:g} -> {new:g}"

    if details["mfmas"]:
        yield f"the matrix pipe is busy {change(details['baseline_mfma_percent'], details['mfma_percent'])}%"
    if any(map(before.region.machine.counts, before.region.site.code)):
        halved, doubled = (change(*details[name].values()) for name in ("half_latency", "double_latency"))
        yield f"with memory latencies halved {halved} cycles, doubled {doubled}"
    if before.region.loop and before.region.function.descriptor:
        waves = before.waves if before.waves == after.waves else change(before.waves, after.waves)
        shared = change(before.shared_simd, after.shared_simd)
        yield f"at an occupancy of {waves}, with LDS bandwidth and barriers: {shared} cycles of the SIMD"


def with_stalls(loop: LoopResult, region: Region) -> LoopResult:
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
    notes = [f"idle slots: {causes}"] if stalls else []
    for stall in sorted(stalls, key=lambda stall: -stall.cycles)[:_STALLS_NAMED]:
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
