"""`solve`: rewrites the regions one after another, each checked against the file as it came."""

import time
from dataclasses import replace

from shadowfill.flows.amdgpu import descriptions
from shadowfill.flows.amdgpu.bounding import Relaxed, relax
from shadowfill.flows.amdgpu.candidates import Candidate, Candidates
from shadowfill.flows.amdgpu.frame_cost import frame_cost, with_frame_cost
from shadowfill.flows.amdgpu.origins import origins
from shadowfill.flows.amdgpu.permissions import why_skipped
from shadowfill.flows.amdgpu.regions import Region, read_source, regions_of
from shadowfill.flows.amdgpu.register_limits import RegisterLimits, register_limits_for
from shadowfill.flows.amdgpu.rewriting import rewrite
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.amdgpu.warm_up import warm_up
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult, Result
from shadowfill.flows.scheduling import refuse_unknown_set, sweep_points
from shadowfill.ir.budget import Budget
from shadowfill.ir.compiled import COMPILING
from shadowfill.ir.errors import Finding, InputError
from shadowfill.ir.program import Program
from shadowfill.oracle.checker import Rules
from shadowfill.oracle.checker.comparison import new_faults
from shadowfill.oracle.lint import lint
from shadowfill.oracle.schedule import check_schedule
from shadowfill.solver.local.list_schedule import retimed
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.machine import Machine

_SEARCH_SHARE_WITH_SWEEP = 0.4
_PAIRS_NAMED = 8


def solve(path: str, text: str, options: Options, budget: Budget) -> Result:
    """The longest region comes last: it gets the time that the others leave, and the candidates."""
    original, machine = read_source(path, text, options)
    if original.is_listing:
        raise InputError(
            "a disassembler's listing cannot be written back", path=path, hint="`analyze` reads it"
        )
    regions = regions_of(machine, original, options.loop)
    compiled_before = COMPILING.seconds
    warm_up()
    budget = replace(budget, deadline=budget.deadline + COMPILING.seconds - compiled_before)
    faults = [lint(machine, original, function) for function in original.functions]
    pending = sorted(regions, key=lambda region: region.instructions)
    left = sum(region.instructions for region in regions)
    loops: dict[Region, LoopResult] = {}
    program, others = original, []
    for region in pending:
        share = budget.part(region.instructions / left).for_loop(region.label)
        left -= region.instructions
        wanted = replace(options, candidates=1 if left else options.candidates)
        loops[region], rewrites = _solved(original, region.in_program(program), wanted, share)
        drawing = (
            loops[region].before and Scores(region, options).drawing
        )  # with the input's own line numbers
        loops[region] = replace(loops[region], label=region.label, before=drawing)
        if rewrites:
            program, others = rewrites[0].scores.region.program, [one.text for one in rewrites[1:]]

    findings, mended = _faults_left(machine, original, faults, program)
    notes = [
        f"the input was wrong on line {one.line}, and the output is not: {one.message}" for one in mended
    ]
    if original.is_expanded and program is not original:
        notes.append("the output has the file's macros expanded")
    if options.candidates > 1 + len(others):
        notes.append(f"only {1 + len(others)} of the {options.candidates} candidates asked for were found")
    for region in pending[-1:]:
        loops[region] = replace(loops[region], notes=(*loops[region].notes, *notes))
    results = tuple(loops[region] for region in regions)
    meets_limits = all(loop.status not in ("infeasible", "unknown") for loop in results)
    return Result(
        path=path,
        target=machine.name,
        loops=results,
        findings=tuple(findings),
        text=(text if program is original else program.text) if meets_limits else None,
        candidates=tuple(others),
    )


def _faults_left(
    machine: Machine, original: Program, faults: list[list[Finding]], program: Program
) -> tuple[list[Finding], list[Finding]]:
    """The input's findings that the output still has, and those that deriving the padding anew has mended."""
    mended = [
        finding
        for old, found, new in zip(original.functions, faults, program.functions, strict=True)
        if found and program is not original
        for finding in new_faults(lint(machine, program, new), new, found, old)
    ]
    return [finding for found in faults for finding in found if finding not in mended], mended


def _solved(
    original: Program, region: Region, options: Options, budget: Budget
) -> tuple[LoopResult, list[Candidate]]:
    started, loop = time.monotonic(), descriptions.heading(region)
    if reason := why_skipped(region):
        return replace(loop, reason=reason), []
    registers, before = register_limits_for(region, options), Scores(region, options)
    if before.why_no_unit and options.objective == "unit" and not before.sets_over(registers.asked):
        loop = descriptions.with_scores(loop, before, before, registers)
        return replace(loop, reason=before.why_no_unit, notes=()), []
    if budget.is_spent and not before.sets_over(registers.asked):
        cycles = before.cycles
        return replace(loop, reason="time ran out before its turn", baseline_cycles=cycles, cycles=cycles), []
    relaxed = relax(region.site, registers, options)
    if options.sweep:
        refuse_unknown_set(relaxed.problem, "--sweep", options.sweep)
    share = budget.part(_SEARCH_SHARE_WITH_SWEEP) if options.sweep else budget
    is_of_unit = before.has_unit and options.objective == "unit"
    share.report(
        cycles=before.cycles,
        bound=relaxed.bound.cycles - relaxed.surplus,
        clocks=round(before.clocks) if is_of_unit else None,
        clock_bound=int(before.bound.clocks) if is_of_unit else None,
    )
    rules = Rules(options.assume_no_alias, options.fp_contract)
    candidates = Candidates(original, before, registers.asked, rules, share, options.candidates)
    report = rewrite(before, relaxed, registers, candidates, share)
    rewrites = candidates.checked(options.candidates)

    bound = relaxed.unrolled(report.bound, rewrites[0].scores.unroll) if rewrites else report.bound
    loop = replace(
        descriptions.with_bound(loop, relaxed, bound), problem=relaxed.problem, notes=(*report.notes,)
    )
    if options.scheduler == "optimal":
        credit = replace(report.credit, schedule_by=rewrites[0].found_by if rewrites else "input")
        loop = replace(loop, details=credit.to_json())
    else:
        loop = replace(loop, details={"heuristics": {options.scheduler: report.heuristic}})
    if rewrites:
        loop = _with_rewrite(loop, before, rewrites, registers, candidates)
    elif candidates.baseline:
        loop = replace(
            descriptions.with_scores(loop, before, before, registers),
            reason=candidates.why_not_better(before),
        )
    else:
        over = ", ".join(before.sets_over(registers.asked))
        reason = (
            candidates.why_not_better(before)
            or f"the input is over the limit of {over}, and no schedule was found within it"
        )
        loop = replace(
            loop, status="unknown", reason=reason, baseline_cycles=before.cycles, limits=registers.limits
        )
        if (obstacle := report.obstacle) and obstacle.bound:
            loop = replace(
                loop, status="infeasible", reason=obstacle.bound.reason, lower_bound=None, limited_by=None
            )
            loop = replace(loop, details={"too_small": list(obstacle.too_small or ())})
    if (waves := loop.details.get("waves")) and waves < (options.occupancy or 0):
        note = (
            f"occupancy stays at {waves}: the kernel's LDS and the registers that it declares do not shrink"
        )
        loop = replace(loop, notes=(*loop.notes, note))
    if options.sweep:
        loop = _with_sweep(loop, relaxed, options.sweep, budget)
    return replace(loop, seconds=time.monotonic() - started), rewrites


def _with_rewrite(
    loop: LoopResult,
    before: Scores,
    rewrites: list[Candidate],
    registers: RegisterLimits,
    candidates: Candidates,
) -> LoopResult:
    best, notes = rewrites[0], []
    details: dict[str, object] = {}
    loop = replace(
        descriptions.with_scores(loop, before, best.scores, registers),
        reason=candidates.why_not_better(best.scores),
    )
    after = best.scores.drawing
    loop = replace(
        loop, after=replace(after, origins=origins(before.region.site.code, after.code, best.layout))
    )
    if best.plan:
        loop = _with_schedule(loop, best.plan)
    if best.layout and best.layout.epilogues:
        loop = with_frame_cost(loop, frame_cost(before, best.scores, best.layout))
    if pairs := candidates.assumed[best]:
        named = ", ".join(f"{first} and {second}" for first, second in pairs[:_PAIRS_NAMED])
        more = f", and {len(pairs) - _PAIRS_NAMED} more pairs" * (len(pairs) > _PAIRS_NAMED)
        notes.append(f"assumed not to overlap: the accesses on lines {named}{more}")
        details["assumed"] = [list(pair) for pair in pairs]
    if fused := descriptions.adds_fused(before, best.scores):
        notes.append(f"adds contracted with a multiply: {fused} an iteration")
        details["fused"] = fused
    if rewrites[1:]:
        details["candidates"] = [one.scores.cycles for one in rewrites]
    return replace(loop, notes=(*loop.notes, *notes), details={**loop.details, **details})


def _with_schedule(loop: LoopResult, plan: Plan) -> LoopResult:
    """A plan's times may be a guide's, so its order is timed again for one wave."""
    problem, schedule = plan.lowered.problem, plan.schedule
    timed = retimed(problem, schedule) if check_schedule(problem, schedule) else schedule
    return replace(loop, stages=schedule.stages, problem=problem, schedule=timed)


def _with_sweep(loop: LoopResult, relaxed: Relaxed, name: str, budget: Budget) -> LoopResult:
    is_alike = loop.problem is not None and loop.problem.waits == relaxed.problem.waits
    points = sweep_points(relaxed.problem, name, budget, loop.schedule if is_alike else None)
    return replace(loop, details={**loop.details, "sweep": list(points)})
