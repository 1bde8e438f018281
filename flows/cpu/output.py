"""Hands schedules back to llc. A loop that either the checker or llc refuses stays as it was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult
from shadowfill.ir.mir.code import MirFile
from shadowfill.ir.mir.reader import read_mir
from shadowfill.ir.problem import Schedule
from shadowfill.oracle.expansion import check_expansion
from shadowfill.targets.cpu.expansion import copy_free_unroll, expand, mark_prefix
from shadowfill.targets.cpu.loops import MirLoop, Skipped, loop_at
from shadowfill.targets.cpu.lowering import addresses_of
from shadowfill.toolchain import handback
from shadowfill.toolchain.cpu_source import CpuSource
from shadowfill.toolchain.llc import why_failed
from shadowfill.toolchain.programs import ToolError

_MOST_UNROLLED = 8


@dataclass(frozen=True)
class _Plan:
    loop: MirLoop
    schedule: Schedule
    unroll: int = 1


@dataclass(frozen=True)
class _Build:
    """Plans, kernels and refusals go by the loop's place among the results."""

    plans: Mapping[int, _Plan]
    mir: str
    assembly: str
    kernels: Mapping[int, handback.FinishedLoop]
    refusals: Mapping[int, str]


def written(
    source: CpuSource,
    loops: Sequence[MirLoop | Skipped],
    results: Sequence[LoopResult],
    options: Options,
    plain: str,
) -> tuple[list[LoopResult], str, str]:
    """The results as they are after writing, the MIR and the assembly.

    A kernel is unrolled if llc then leaves fewer instructions in each iteration, and no more spills.
    """
    plans, unrolled = {}, {}
    for index, (loop, result) in enumerate(zip(loops, results, strict=True)):
        if isinstance(loop, MirLoop) and result.problem and result.schedule:
            plans[index] = _Plan(loop, result.schedule)
            passes = min(_MOST_UNROLLED, copy_free_unroll(result.problem, result.schedule))
            if passes > 1 and options.max_stages != 1:
                unrolled[index] = _Plan(loop, result.schedule, passes)
    build = _build(source, plans, options, plain)
    if unrolled:
        trial = _build(source, plans | unrolled, options, plain)
        better = {index: plan for index, plan in unrolled.items() if _gains(trial, build, index)}
        if better:
            build = trial if better == unrolled else _build(source, plans | better, options, plain)
    outcomes = [
        _outcome(result, build, index) if index in plans else result for index, result in enumerate(results)
    ]
    return outcomes, build.mir, handback.with_cycle_comments(build.assembly, source.table.family)


def _gains(trial: _Build, rolled: _Build, index: int) -> bool:
    if index not in trial.kernels or index not in rolled.kernels:
        return False
    new, old, passes = trial.kernels[index], rolled.kernels[index], trial.plans[index].unroll
    return new.instructions < old.instructions * passes and new.spills <= old.spills * passes


def _build(
    source: CpuSource, plans: Mapping[int, _Plan], options: Options, plain: str, one_by_one: bool = False
) -> _Build:
    """Only once llc has refused the whole is it worth a run for each loop."""
    file, assembly, refusals = source.file, plain, {}
    for index, plan in plans.items():
        after, refusal = _expanded(source, file, plan, options)
        if one_by_one and not refusal:
            try:
                assembly = handback.finish(source.llc, after.text)
            except ToolError as error:
                refusal = f"llc cannot finish the pipelined loop: {why_failed(error)}"
        if refusal:
            refusals[index] = refusal
        else:
            file = after
    if not one_by_one and file is not source.file:
        try:
            assembly = handback.finish(source.llc, file.text)
        except ToolError:
            return _build(source, plans, options, plain, one_by_one=True)
    finished = handback.finished_loops(assembly)
    marks = {index: mark_prefix(file, plan.loop) for index, plan in plans.items()}
    kernels = {index: each for index, mark in marks.items() for each in finished if mark in each.text}
    return _Build(plans, file.text, assembly, kernels, refusals)


def _expanded(source: CpuSource, file: MirFile, plan: _Plan, options: Options) -> tuple[MirFile, str | None]:
    """Expanding an earlier loop has moved this one's lines, so it is looked up again."""
    before, number, table = file.function(plan.loop.function.name), plan.loop.block.number, source.table
    moved = loop_at(before, before.block(number), table, keep_copies=options.latencies == "llvm")
    after = read_mir(expand(file, moved, plan.schedule, plan.unroll), file.path)
    addresses = addresses_of(file, before, table)
    fault = check_expansion(
        before, after.function(before.name), number, table, addresses, options.assume_no_alias
    )
    return after, fault and f"the checker refused the pipelined loop: {fault}"


def _outcome(result: LoopResult, build: _Build, index: int) -> LoopResult:
    if reason := build.refusals.get(index):
        cycles = result.baseline_cycles
        return replace(
            result, status="skipped", reason=reason, cycles=cycles, stages=1, pressure={}, schedule=None
        )
    assert result.problem
    kernel, unroll = build.kernels.get(index, handback.FinishedLoop("")), build.plans[index].unroll
    added = kernel.instructions - unroll * (sum(bool(op.uses) for op in result.problem.ops[:-1]) + 1)
    notes = []
    if kernel.spills:
        notes.append(f"llc's kernel has {kernel.spills} spills and reloads; a lower --limit leaves it room")
    if added > 0:
        notes.append(f"llc adds {added} to the kernel's instructions, and `cycles` does not count them")
    details = {**result.details, "spills": kernel.spills, "kernel_instructions": kernel.instructions}
    return replace(result, unroll=unroll, details=details, notes=(*result.notes, *notes))
