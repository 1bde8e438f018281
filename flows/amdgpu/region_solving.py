"""Solves one region, and describes what came of it."""

import time
from dataclasses import replace
from functools import partial
from itertools import combinations, groupby

from shadowfill.flows.amdgpu import descriptions
from shadowfill.flows.amdgpu.bounding import Relaxed
from shadowfill.flows.amdgpu.candidates import Candidate, Candidates, SearchHistory
from shadowfill.flows.amdgpu.frame_cost import frame_cost, with_frame_cost
from shadowfill.flows.amdgpu.occupancy_sweep import OCCUPANCY, with_occupancy_sweep
from shadowfill.flows.amdgpu.origins import origins
from shadowfill.flows.amdgpu.permissions import why_skipped
from shadowfill.flows.amdgpu.reasons import OUT_OF_TIME, why_unchanged
from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.amdgpu.register_limits import register_limits_for
from shadowfill.flows.amdgpu.removal import Versions
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult
from shadowfill.flows.scheduling import refuse_unknown_set, sweep_points
from shadowfill.ir.budget import Budget
from shadowfill.ir.program import Program
from shadowfill.oracle.schedule import check_schedule
from shadowfill.solver.local.list_schedule import retimed
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.emission.steps import Plan

_SEARCH_SHARE_WITH_SWEEP = 0.4
_PAIRS_NAMED = 8


def solved(
    original: Program, region: Region, options: Options, budget: Budget, history: SearchHistory
) -> tuple[LoopResult, list[Candidate]]:
    """The rewrites, the best first, have been checked against `original`."""
    started, loop = time.monotonic(), descriptions.heading(region)
    if reason := why_skipped(region):
        return replace(loop, reason=reason), []
    registers, before = register_limits_for(region, options), Scores(region, options)
    if before.why_no_unit and options.objective == "unit" and not before.sets_over(registers.asked):
        loop = descriptions.with_scores(loop, before, before, registers)
        return replace(loop, reason=before.why_no_unit, notes=()), []
    if budget.is_spent and not before.sets_over(registers.asked):
        cycles = before.cycles
        history.is_unfinished = True
        return replace(loop, reason=OUT_OF_TIME, baseline_cycles=cycles, cycles=cycles), []
    versions = Versions(before, registers, budget)
    relaxed = versions.given.relaxed
    if options.sweep and options.sweep != OCCUPANCY:
        refuse_unknown_set(relaxed.problem, "--sweep", options.sweep)
    share = budget.part(_SEARCH_SHARE_WITH_SWEEP) if options.sweep else budget
    is_of_unit = before.has_unit and options.objective == "unit"
    share.report(
        cycles=before.cycles,
        bound=versions.bound().cycles,
        clocks=round(before.clocks) if is_of_unit else None,
        clock_bound=int((versions.unit_bound or before.bound).clocks) if is_of_unit else None,
    )
    candidates = Candidates(original, before, registers.asked, share, history)
    report = versions.search(original, candidates, share)
    rewrites = candidates.checked(options.candidates)

    loop = replace(
        versions.with_bound(loop, rewrites[0].scores.unroll if rewrites else 1), notes=(*report.notes,)
    )
    if options.scheduler == "optimal":
        history.credit = report.credit.with_records(history.credit.engines)
        credit = replace(history.credit, schedule_by=rewrites[0].found_by if rewrites else "input")
        loop = replace(loop, details=credit.to_json())
    else:
        loop = replace(loop, details={"heuristics": {options.scheduler: report.heuristic}})
    if rewrites:
        loop = versions.with_removal(_with_rewrite(loop, versions, rewrites, candidates), rewrites[0])
    elif candidates.baseline:
        loop = descriptions.with_scores(loop, before, before, registers, versions.unit_bound)
        reason = candidates.why_not_better(before) or why_unchanged(
            loop, before, registers, is_unfinished=history.is_unfinished
        )
        loop = replace(loop, reason=reason)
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
    if options.sweep == OCCUPANCY:
        loop = with_occupancy_sweep(loop, before, partial(_solved_anew, original, region), budget)
    elif options.sweep:
        loop = _with_sweep(loop, relaxed, options.sweep, budget)
    return replace(loop, seconds=time.monotonic() - started), rewrites


def _solved_anew(original: Program, region: Region, options: Options, budget: Budget) -> LoopResult:
    return solved(original, region, options, replace(budget, listener=None), SearchHistory(turns=1))[0]


def _with_rewrite(
    loop: LoopResult, versions: Versions, rewrites: list[Candidate], candidates: Candidates
) -> LoopResult:
    before, registers = versions.given.scores, versions.given.registers
    best, notes = rewrites[0], []
    details: dict[str, object] = {}
    loop = replace(
        descriptions.with_scores(loop, before, best.scores, registers, versions.unit_bound),
        reason=candidates.why_not_better(best.scores),
    )
    after = best.scores.drawing
    loop = replace(
        loop, after=replace(after, origins=origins(before.region.site.code, after.code, best.layout))
    )
    if best.plan:
        loop = _with_schedule(loop, best.plan)
        if freed := _freed_pairs(best.plan):
            notes.append(f"LDS buffers were told apart: {freed} pairs of accesses need no order and no wait")
            details["pairs_apart"] = freed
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


def _freed_pairs(plan: Plan) -> int:
    """Of a read and a write, with no barrier between them."""
    lowered, freed = plan.lowered, 0
    for _, part in groupby(lowered.site.code, lambda effects: Trait.BARRIER in effects.traits):
        accesses = (
            one for one in part if not one.traits.isdisjoint((Trait.DS, Trait.LDS_DMA)) and one.accesses
        )
        freed += sum(
            one.accesses[-1].writes != other.accesses[-1].writes
            and lowered.freedom.are_apart(one.instruction, other.instruction)
            for one, other in combinations(accesses, 2)
        )
    return freed


def _with_schedule(loop: LoopResult, plan: Plan) -> LoopResult:
    """A plan's times may be a guide's, so its order is timed again for one wave."""
    problem, schedule = plan.lowered.problem, plan.schedule
    timed = retimed(problem, schedule) if check_schedule(problem, schedule) else schedule
    return replace(loop, stages=schedule.stages, problem=problem, schedule=timed)


def _with_sweep(loop: LoopResult, relaxed: Relaxed, name: str, budget: Budget) -> LoopResult:
    is_alike = loop.problem is not None and loop.problem.waits == relaxed.problem.waits
    points = sweep_points(relaxed.problem, name, budget, loop.schedule if is_alike else None)
    return replace(loop, details={**loop.details, "sweep": list(points)})
