"""`solve` and `analyze` for ARM and AArch64."""

import shlex
import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from shadowfill.flows.cpu import assembly
from shadowfill.flows.cpu.kernels import (
    KernelPlan,
    after_warm_up,
    ordered_kernels,
    peeled_kernels,
    scheduled_kernels,
)
from shadowfill.flows.cpu.output import CpuOutput
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult, Result
from shadowfill.flows.scheduling import analyze_loop, schedule_loop, with_options
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.ir.problem import Problem
from shadowfill.oracle.schedule import check_schedule
from shadowfill.targets.cpu.loops import MirLoop, Skipped, find_loops
from shadowfill.targets.cpu.lowering import DEFAULT_STAGES, Convention, lower
from shadowfill.targets.cpu.timing import TRANSIENT, class_name
from shadowfill.timing.drawing import TimedOps
from shadowfill.timing.in_order import in_order
from shadowfill.toolchain.cpu_source import CpuSource, read_source, refuse_open_relocation_model
from shadowfill.toolchain.handback import compile_plain, lost_in_mir
from shadowfill.toolchain.llc import Llc

_LLVM_SUFFIXES = (".ll", ".mir")
_LEAST_LLC_SECONDS = 10.0
_LONGEST_ORDERED = 512
_ORDER_SHARE = 0.5  # at most; the search for an order mostly ends by its effort


def solve(path: str, text: str, options: Options, budget: Budget, output_suffix: str) -> Result:
    """The text is assembly for an output ending in `.s`, and else MIR."""
    if Path(path).suffix.lower() not in _LLVM_SUFFIXES:
        hint = "give the .ll or .mir that it was compiled from; `analyze` reads assembly"
        raise InputError(
            "ARM and AArch64 loops are scheduled before registers are allocated", path=path, hint=hint
        )
    if output_suffix not in ("", ".s", ".mir"):
        hint = "name the output .s for assembly, or .mir"
        raise InputError(f"a schedule cannot be written as `{output_suffix}`", path=path, hint=hint)
    started = time.monotonic()
    source = _read(path, text, options)
    refuse_open_relocation_model(source)
    loops = _loops(source, options)
    plain = compile_plain(source.llc, source.text, path, source.is_mir)
    obstacle = None if source.is_mir else lost_in_mir(source.llc, source.file.text, plain)
    if obstacle:
        loops = [
            Skipped(each.function, each.block, len(each.body), obstacle)
            if isinstance(each, MirLoop)
            else each
            for each in loops
        ]
    chosen = {loop.block for loop in loops}
    others = [loop for loop in _loops(source, replace(options, loop=None)) if loop.block not in chosen]
    output = CpuOutput(source, [*loops, *others], options, plain)
    finishing = 5 * (time.monotonic() - started) + 0.3 * len(loops)
    if _seeks_order(options) and any(isinstance(loop, MirLoop) for loop in loops):
        budget = after_warm_up(budget)
    results, plans = [], {}
    for index, loop in enumerate(loops):
        if isinstance(loop, Skipped):
            results.append(_skipped(loop))
            continue
        left = sum(isinstance(each, MirLoop) for each in loops[index:])
        share = budget.part(1 / left, keep=min(finishing, budget.seconds_left / 2))
        result, plans[index] = _solved(source, loop, options, share)
        results.append(result)
    output.choose(plans, budget)
    if output_suffix == ".s":
        code = output.assembly()
    elif source.is_mir:
        code = output.mir()
    else:  # MIR has no place for the relocation model
        code = f"# Finish with: llc {shlex.join(source.llc.flags)} -start-after=pipeliner\n{output.mir()}"
    outcomes = tuple(output.outcome(index, result) for index, result in enumerate(results))
    return Result(path=path, target=source.table.name, loops=outcomes, text=code)


def _seeks_order(options: Options) -> bool:
    """A heuristic, or LLVM's way of counting, is judged by its own schedule alone."""
    return options.scheduler == "optimal" and options.latencies == "true"


def _solved(
    source: CpuSource, loop: MirLoop, options: Options, budget: Budget
) -> tuple[LoopResult, list[KernelPlan]]:
    def problem_of(changed: MirLoop) -> Problem:
        return with_options(lower(source.file, changed, source.table, _convention(options)).problem, options)

    plans: list[KernelPlan] = []
    if _seeks_order(options) and len(loop.body) <= _LONGEST_ORDERED and not budget.is_spent:
        share = budget.part(_ORDER_SHARE)
        if options.max_stages != 1:
            plans += peeled_kernels(source.file, loop, source.table, problem_of, share)
        plans += ordered_kernels(loop, source.table, problem_of, share)
    result = _result(source, loop, options, budget)
    if not (result.problem and result.schedule):
        return result, []
    return result, [*plans, *scheduled_kernels(loop, result.problem, result.schedule)]


def analyze(path: str, text: str, options: Options) -> Result:
    if Path(path).suffix.lower() not in _LLVM_SUFFIXES:
        return assembly.analyze(path, text, options)
    source = _read(path, text, options)
    results = (
        _skipped(loop) if isinstance(loop, Skipped) else _result(source, loop, options, None)
        for loop in _loops(source, options)
    )
    return Result(path=path, target=source.table.name, loops=tuple(results))


def _read(path: str, text: str, options: Options) -> CpuSource:
    llc = Llc(chosen=options.llc, seconds=max(_LEAST_LLC_SECONDS, options.time_limit))
    is_mir = path.lower().endswith(".mir")
    return read_source(path, text, is_mir, options.mcpu, options.target, llc, options.llc_flags)


def _loops(source: CpuSource, options: Options) -> Sequence[MirLoop | Skipped]:
    """`--loop` names a block as `bb.3` or by its IR name, after `function:` if need be, or a function."""
    loops: list[MirLoop | Skipped] = []
    for function in source.file.functions:
        loops += find_loops(source.file, function, source.table, keep_copies=options.latencies == "llvm")
    if options.loop is None:
        return loops or [
            Skipped(
                function, function.blocks[0], len(list(function.instructions())), "the function has no loop"
            )
            for function in source.file.functions
            if function.blocks
        ]

    def names(loop: MirLoop | Skipped) -> list[str]:
        labels = [loop.block.label, *filter(None, [loop.block.name])]
        return [*(f"{loop.function.name}:{label}" for label in labels), *labels, loop.function.name]

    if chosen := [loop for loop in loops if options.loop in names(loop)]:
        return chosen
    hint = f"loops: {', '.join(names(loop)[0] for loop in loops) or 'none'}"
    raise InputError(f"there is no loop `{options.loop}`", path=source.file.path, hint=hint)


def _skipped(loop: Skipped) -> LoopResult:
    return LoopResult(
        function=loop.function.name,
        label=loop.block.label,
        instructions=loop.instructions,
        status="skipped",
        reason=loop.reason,
    )


def _convention(options: Options) -> Convention:
    return Convention(
        as_llvm=options.latencies == "llvm",
        assume_no_alias=options.assume_no_alias,
        max_stages=options.max_stages or DEFAULT_STAGES,
    )


def _result(source: CpuSource, loop: MirLoop, options: Options, budget: Budget | None) -> LoopResult:
    """Without a budget, nothing is searched."""
    lowered = lower(source.file, loop, source.table, _convention(options))
    problem = with_options(lowered.problem, options)
    given = in_order(problem)
    name, label = loop.function.name, loop.block.label
    if budget:
        result = schedule_loop(
            problem, options, budget, function=name, label=label, baseline_cycles=given.ii, incumbents=[given]
        )
    else:
        legal = None if check_schedule(problem, given) else given
        result = analyze_loop(problem, function=name, label=label, schedule=legal, baseline_cycles=given.ii)
    untimed = {each.opcode for each in loop.body if not class_name(source.table, each)} - TRANSIENT
    notes = [
        f"{source.table.name}'s model has no timing for {opcode}; it takes one slot"
        for opcode in sorted(untimed)
    ]
    notes += [f"assumed not to overlap: {one} and {other}" for one, other in lowered.assumed]
    details = {**result.details, "assumed": lowered.assumed} if options.assume_no_alias else result.details
    return replace(result, notes=(*result.notes, *notes), details=details, before=TimedOps(problem, given))
