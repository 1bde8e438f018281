"""Hands schedules back to llc. A loop that either the checker or llc refuses stays as it was."""

from collections.abc import Sequence
from dataclasses import replace

from shadowfill.ir.mir.code import MirFile
from shadowfill.ir.mir.reader import read_mir
from shadowfill.ir.problem import Schedule
from shadowfill.options import Options
from shadowfill.oracle.expansion import check_expansion
from shadowfill.results import LoopResult
from shadowfill.targets.cpu.expansion import expand, mark_prefix
from shadowfill.targets.cpu.loops import MirLoop, Skipped, loop_at
from shadowfill.targets.cpu.lowering import addresses_of
from shadowfill.targets.cpu.table import CpuTable
from shadowfill.toolchain import handback
from shadowfill.toolchain.cpu_source import CpuSource
from shadowfill.toolchain.llc import first_complaint
from shadowfill.toolchain.programs import ToolError


def obstacle_to_handing_back(source: CpuSource) -> tuple[str, str | None]:
    """The assembly with no loop pipelined, and the reason if no loop of this file can be."""
    plain = handback.compile_plain(source.llc, source.text, source.file.path, source.is_mir)
    return plain, None if source.is_mir else handback.lost_in_mir(source.llc, source.file.text, plain)


def written(
    source: CpuSource,
    loops: Sequence[MirLoop | Skipped],
    results: Sequence[LoopResult],
    options: Options,
    plain: str,
) -> tuple[list[LoopResult], str, str]:
    """The results as they are after writing, the MIR and the assembly."""
    try:
        outcomes, file, _ = _rewritten(source, loops, results, options, ask_llc=False)
        assembly = plain if file is source.file else handback.finish(source.llc, file.text)
    except ToolError:  # only now is it worth a run of llc for each loop
        outcomes, file, last = _rewritten(source, loops, results, options, ask_llc=True)
        assembly = last or plain
    finished = handback.finished_loops(assembly)
    for index, (loop, result) in enumerate(zip(loops, outcomes, strict=True)):
        if isinstance(loop, MirLoop) and result.schedule:
            prefix = mark_prefix(file, loop)
            outcomes[index] = _with_allocation(result, [each for each in finished if prefix in each.text])
    return outcomes, file.text, handback.with_cycle_comments(assembly, source.table.family)


def _rewritten(
    source: CpuSource,
    loops: Sequence[MirLoop | Skipped],
    results: Sequence[LoopResult],
    options: Options,
    ask_llc: bool,
) -> tuple[list[LoopResult], MirFile, str | None]:
    file, assembly, outcomes = source.file, None, list(results)
    for index, (loop, result) in enumerate(zip(loops, results, strict=True)):
        if isinstance(loop, Skipped) or not result.schedule:
            continue
        after, refusal = _expanded(file, loop, result.schedule, source.table, options)
        if ask_llc and not refusal:
            try:
                assembly = handback.finish(source.llc, after.text)
            except ToolError as error:
                refusal = f"llc cannot finish the pipelined loop: {first_complaint(error.stderr)}"
        if refusal:
            outcomes[index] = _left_alone(result, refusal)
        else:
            file = after
    return outcomes, file, assembly


def _expanded(
    file: MirFile, loop: MirLoop, schedule: Schedule, table: CpuTable, options: Options
) -> tuple[MirFile, str | None]:
    """Expanding an earlier loop has moved this one's lines, so it is looked up again."""
    before = file.function(loop.function.name)
    moved = loop_at(before, before.block(loop.block.number), table, keep_copies=options.latencies == "llvm")
    after = read_mir(expand(file, moved, schedule), file.path)
    addresses = addresses_of(file, before, table)
    fault = check_expansion(
        before, after.function(before.name), loop.block.number, table, addresses, options.assume_no_alias
    )
    return after, fault and f"the checker refused the pipelined loop: {fault}"


def _left_alone(result: LoopResult, reason: str) -> LoopResult:
    return replace(
        result,
        status="skipped",
        reason=reason,
        cycles=result.baseline_cycles,
        stages=1,
        pressure={},
        schedule=None,
    )


def _with_allocation(result: LoopResult, kernels: Sequence[handback.FinishedLoop]) -> LoopResult:
    """The MIR schedule does not count the copies and spills that allocation adds."""
    spills = sum(kernel.spills for kernel in kernels)
    instructions = sum(kernel.instructions for kernel in kernels)
    assert result.problem
    added = instructions - sum(bool(op.uses) for op in result.problem.ops[:-1]) - 1
    note = f"llc added {added} instructions to the kernel ({spills} spills and reloads); `cycles` leaves them out"
    return replace(
        result,
        details={**result.details, "spills": spills, "kernel_instructions": instructions},
        notes=(*result.notes, *[note] * (added > 0 or spills > 0)),
    )
