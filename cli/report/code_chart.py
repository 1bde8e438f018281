"""The chart of AMDGPU code, from the same simulator that gives its cycles."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from shadowfill.cli.report.chart import Bar, Chart, ChartRow, ChartStall, Curve, Lane, folded
from shadowfill.cli.report.simd_pass import SimdPass, typical_pass
from shadowfill.cli.report.sources import source_lines
from shadowfill.flows.amdgpu.scores import TimedLoop
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.pressure import registers_held
from shadowfill.timing import one_wave
from shadowfill.timing import simulator as core
from shadowfill.timing.drawing import TimedCode
from shadowfill.timing.rows import taken_branches

# The first trait that an instruction has gives its style.
_STYLES = {
    Trait.MARK: "mark",
    Trait.NOP: "for-nop",
    Trait.WAITCNT: "sync",
    Trait.BARRIER: "sync",
    Trait.MATRIX: "matrix",
    Trait.TRANS: "trans",
    Trait.PACKED_F32: "packed",
    Trait.VALU: "valu",
    Trait.DS: "lds",
    Trait.VMEM: "vmem",
}
_PIPES = {"matrix": core.PASSES, "VALU": core.VALU}
_STAGE_NOTE = re.compile(r"; slot \d+, stage (\d{1,4})\s*$")


def code_chart(timed: TimedCode, limits: Mapping[str, int], is_input: bool) -> Chart:
    shared = typical_pass(timed) if isinstance(timed, TimedLoop) else None
    if shared:
        timeline = shared.timeline
    elif timed.is_loop:
        taken = taken_branches(timed.site) if timed.site else None
        timeline = one_wave.steady_state(timed.machine, timed.code, taken)
    else:
        timeline = one_wave.straight_line(timed.machine, timed.code)
    rows = list(_rows(timed, timeline.slots, is_input))
    stalls = [
        _stall(stall, timed.code, is_alone=not shared or len(shared.waves) == 1) for stall in timeline.stalls
    ]
    # `cycles` is a mean where long and short iterations alternate, so this one may be longer.
    ends = (*(row.slot + 1 for row in rows if row.style != "mark"), *(it.start + it.cycles for it in stalls))
    cycles = max([timeline.cycles, *ends])
    lanes = {
        name: list(folded(bars, cycles, timed.is_loop))
        for name, bars in _lanes(timed, rows, cycles).items()
        if bars
    }
    shadows = list(folded(_shadows(timed, rows), cycles, timed.is_loop))
    if shared and len(shared.waves) > 1:
        lanes = _with_other_waves(lanes, shared, rows)
        shadows = list(shared.uses(rows, core.PASSES, core.DRAIN))
    return Chart(
        cycles,
        rows,
        [Lane(name, bars) for name, bars in lanes.items()],
        stalls,
        _curves(timed, timeline.slots, cycles, limits),
        shadows,
    )


def _with_other_waves(
    lanes: dict[str, list[Bar]], shared: SimdPass, rows: Sequence[ChartRow]
) -> dict[str, list[Bar]]:
    """The matrix pipe and the VALU then show the work of all waves."""
    joined = {
        f"wave {shared.own}" if name == "issue" else name: lanes[name] for name in lanes if name not in _PIPES
    }
    joined |= {f"wave {n}": list(shared.issues(n, rows)) for n in range(len(shared.waves)) if n != shared.own}
    return joined | {
        f"{name}, all waves": list(shared.uses(rows, column))
        for name, column in _PIPES.items()
        if name in lanes
    }


def _rows(timed: TimedCode, slots: Sequence[int], is_input: bool) -> Iterator[ChartRow]:
    program = timed.program
    texts = {line.number: line.text for line in program.lines} if program else {}
    sources = source_lines(program) if program else {}
    for index, (effects, slot) in enumerate(zip(timed.code, slots, strict=True)):
        instruction = effects.instruction
        note = _STAGE_NOTE.search(texts.get(instruction.line, ""))
        yield ChartRow(
            instruction.text,
            slot,
            next((style for trait, style in _STYLES.items() if trait in effects.traits), "scalar"),
            stage=int(note[1]) if note else None,
            origin=index if is_input else timed.origins.get(index),
            line=instruction.line if program and is_input else None,
            source=None if effects.is_padding else sources.get(instruction.line),
        )


def _lanes(timed: TimedCode, rows: Sequence[ChartRow], cycles: int) -> dict[str, list[Bar]]:
    stages = (f"stage {stage}" for stage in sorted({row.stage for row in rows if row.stage is not None}))
    lanes: dict[str, list[Bar]] = {name: [] for name in ("issue", *stages, "matrix", "VALU", "LDS", "memory")}
    for index, (effects, row) in enumerate(zip(timed.code, rows, strict=True)):
        if not (slots := timed.machine.slots(effects)):
            continue
        timing, issue = timed.machine.cost(effects), Bar(row.slot, slots, row.style, index)
        lanes["issue"].append(issue)
        if row.stage is not None:
            lanes[f"stage {row.stage}"].append(issue)
        if timing.passes:
            lanes["matrix"].append(replace(issue, cycles=timing.passes))
        if timing.valu:
            lanes["VALU"].append(replace(issue, cycles=timing.valu))
        if timed.machine.counts(effects):
            flight = replace(issue, cycles=min(timing.latency, cycles), style=f"{row.style} flight")
            lanes["LDS" if Trait.DS in effects.traits else "memory"] += [flight, issue]
    # Issue slots are drawn last, so that no other op's flight covers one.
    return {name: sorted(bars, key=lambda bar: "flight" not in bar.style) for name, bars in lanes.items()}


def _curves(timed: TimedCode, slots: Sequence[int], cycles: int, limits: Mapping[str, int]) -> list[Curve]:
    """In idle slots, what the instruction before them held."""
    if timed.site is None:
        return []
    held = registers_held(timed.site)
    by_slot = [held[max(0, bisect_right(slots, slot) - 1)] for slot in range(cycles)]
    names = ("vgpr", "agpr", "vector", "sgpr") if any(each["agpr"] for each in held) else ("vgpr", "sgpr")
    return [Curve(name, [each[name] for each in by_slot], limits.get(name)) for name in names]


def _shadows(timed: TimedCode, rows: Sequence[ChartRow]) -> Iterator[Bar]:
    for index, (effects, row) in enumerate(zip(timed.code, rows, strict=True)):
        if (cost := timed.machine.cost(effects)).passes:
            yield Bar(row.slot, cost.passes + cost.drain, "shadow", index)


def _stall(stall: one_wave.Stall, code: Sequence[Effects], *, is_alone: bool) -> ChartStall:
    if not is_alone and stall.cause not in ("wait", "gap"):  # the op in its way may be another wave's
        stall = replace(stall, blocker=None)
    unnamed = "an MFMA" if stall.cause in ("matrix", "shadow") else "an earlier op"
    blocker = unnamed if stall.blocker is None else code[stall.blocker].opcode
    why = {
        "matrix": f"{blocker} holds the matrix pipe",
        "valu": f"{blocker} holds the VALU",
        "shadow": f"cannot issue in the shadow of {blocker}",
        "wait": f"{blocker} has not completed ({stall.counter})",
        "nop": "wait states",
        "hold": "it holds its wave",
        "gap": f"it cannot follow {blocker} so soon",
        "branch": "the branch is taken",
        "barrier": "the barrier has not opened",
        "scalar": "the scalar ALU is busy",
        "lds": "the LDS queue is full",
        "vmem": "the memory queue is full",
    }[stall.cause]
    return ChartStall(stall.start, stall.cycles, f"for-{stall.cause}", stall.index, why, stall.blocker)
