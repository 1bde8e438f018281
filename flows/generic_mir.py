"""Generic MIR for AMDGPU: chooses the multiplies and adds to fuse, together with each block's order."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult, Result
from shadowfill.flows.scheduling import analyze_loop, schedule_loop, with_options
from shadowfill.heuristics.combine import combine
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MirFile, MirFunction, MirInstruction
from shadowfill.ir.mir.reader import read_mir
from shadowfill.ir.mir.writer import Code, write_mir
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.oracle.generic_mir import check_generic
from shadowfill.oracle.schedule import check_schedule, peak_pressure
from shadowfill.targets.amdgpu.generic_fusion import fused_code
from shadowfill.targets.amdgpu.generic_lowering import VGPR, GenericBlock, Lowering
from shadowfill.targets.amdgpu.generic_mir import require_ssa, slots
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.targets.amdgpu.occupancy import register_limits

_CHIPS = re.compile(r"gfx(9\w\w|1\d{3})")
_REGISTER_FILE = 256
_CHECK_SECONDS = 10.0


@dataclass(frozen=True)
class _Job:
    function: MirFunction
    block: GenericBlock
    problem: Problem
    greedy_cycles: int


def claims(text: str) -> bool:
    return bool(re.search(r"^[^#;\n]*= (?:\w+ )*G_[A-Z]", text, re.M))


def analyze(path: str, text: str, options: Options) -> Result:
    file, cpu = _read(path, text, options)
    loops = [
        _against_greedy(
            job,
            analyze_loop(
                job.problem,
                function=job.function.name,
                label=job.block.block.label,
                instructions=len(job.block.block.instructions),
                schedule=job.block.in_order(),
            ),
        )
        for job in _jobs(file, cpu, options)
    ]
    return Result(path=path, target=cpu, loops=tuple(loops))


def solve(path: str, text: str, options: Options, budget: Budget, output_suffix: str | None) -> Result:
    if output_suffix == ".s":
        hint = "write .mir, and resume llc's GlobalISel pipeline on it with -start-before"
        raise InputError("generic MIR is not finished to assembly", path=path, hint=hint)
    file, cpu = _read(path, text, options)
    jobs = list(_jobs(file, cpu, options))
    loops = [_solved(job, options, budget.part(0.9 / (len(jobs) - done))) for done, job in enumerate(jobs)]
    replacements: dict[MirInstruction, Code] = {}
    for function in file.functions:
        own = [
            (job.block, loop.schedule)
            for job, loop in zip(jobs, loops, strict=True)
            if job.function is function
        ]
        replacements |= _rewritten(function, {block: schedule for block, schedule in own if schedule})
    written = write_mir(file, replacements)
    fast = options.fp_contract == "fast"
    verdict = check_generic(
        file, read_mir(written, path), Budget.of(_CHECK_SECONDS), cpu=cpu, fp_contract=fast
    )
    if verdict.verdict != "ok":
        note = f"the checker refused the new code, so the input is returned: {verdict.findings[0].message}"
        kept = (replace(loop, notes=(note,)) for loop in analyze(path, text, options).loops)
        return Result(path=path, target=cpu, loops=tuple(kept), text=text)
    return Result(path=path, target=cpu, loops=tuple(loops), text=written)


def _read(path: str, text: str, options: Options) -> tuple[MirFile, str]:
    file = read_mir(text, path)
    cpu = options.mcpu or file.cpu
    if cpu is None:
        raise InputError("the file does not name its chip", path=path, hint="give it with --mcpu")
    if not _CHIPS.fullmatch(cpu):
        raise InputError(f"generic MIR is solved for AMDGPU from gfx900 on, not for {cpu}", path=path)
    try:
        for function in file.functions:
            require_ssa(function)
    except InputError as error:
        raise error.in_file(path) from None
    return file, cpu


def _jobs(file: MirFile, cpu: str, options: Options) -> Iterator[_Job]:
    fast = options.fp_contract == "fast"
    blocks = {block.label for function in file.functions for block in function.blocks}
    if options.loop and options.loop.lstrip("%") not in blocks:
        raise InputError(
            f"--loop: there is no block {options.loop}", path=file.path, hint=" ".join(sorted(blocks))
        )
    for function in file.functions:
        lowering = Lowering(function, cpu, fast=fast)
        early = combine(function, cpu, fast=fast)
        late = {each.user: each for each in (*combine(function, cpu, fast=fast, legalized=True), *early)}
        greedy = fused_code(function, late.values())
        for block in function.blocks:
            cycles = sum(slots(function, each, cpu) for each in block.instructions if greedy.get(each) != [])
            lowered = lowering.lower(block)
            if lowered.body and (options.loop or block.label).lstrip("%") == block.label:
                yield _Job(function, lowered, _limited(lowered, cpu, options), max(cycles, 1))


def _limited(block: GenericBlock, cpu: str, options: Options) -> Problem:
    """Unless the user sets a limit, the block may fill the register file, or take what it took."""
    if options.occupancy:
        most = register_limits(load_machine(cpu, options.target), options.occupancy)[VGPR]
    else:
        own = peak_pressure(replace(block.problem, limits={VGPR: 0}), block.in_order())
        most = max(_REGISTER_FILE, own[VGPR])
    return with_options(replace(block.problem, limits={VGPR: most}), options)


def _solved(job: _Job, options: Options, budget: Budget) -> LoopResult:
    block, problem = job.block, job.problem
    loop = schedule_loop(
        problem,
        options,
        budget,
        function=job.function.name,
        label=block.block.label,
        instructions=len(block.block.instructions),
        baseline_cycles=block.in_order().ii,
        incumbents=(block.first_fit(), block.in_order()),
    )
    if loop.schedule and not check_schedule(problem, in_order := block.in_order(loop.schedule.fused)):
        is_optimal = in_order.ii == loop.lower_bound
        loop = replace(
            loop,
            schedule=in_order,
            cycles=in_order.ii,
            pressure=peak_pressure(problem, in_order),
            status="optimal" if is_optimal else "feasible",
        )
    return _against_greedy(job, loop)


def _against_greedy(job: _Job, loop: LoopResult) -> LoopResult:
    fused = len(job.block.made(loop.schedule)) if loop.schedule else 0
    note = f"LLVM's greedy combine takes {job.greedy_cycles} cycles, with no limit on registers"
    details = {**loop.details, "fused": fused, "greedy_cycles": job.greedy_cycles}
    return replace(loop, details=details, notes=(*loop.notes, note) if job.problem.fusions else loop.notes)


def _rewritten(function: MirFunction, solved: Mapping[GenericBlock, Schedule]) -> dict[MirInstruction, Code]:
    fused = fused_code(
        function, (each for block, schedule in solved.items() for each in block.made(schedule))
    )
    replacements: dict[MirInstruction, Code] = {**fused}
    for block, schedule in solved.items():
        if schedule != block.in_order(schedule.fused):
            places = zip(block.block.instructions, block.order(schedule), strict=True)
            replacements |= {old: fused.get(new, [new]) for old, new in places}
    return replacements
