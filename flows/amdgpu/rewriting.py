"""Runs the chosen scheduler on the blocks of one region, and offers what it finds to the candidates."""

from collections.abc import Iterable
from dataclasses import replace

from shadowfill.flows.amdgpu.block_search import BlockSearch, SearchReport
from shadowfill.flows.amdgpu.bounding import Relaxed, relax
from shadowfill.flows.amdgpu.candidates import Candidate, Candidates, Refusal, cost
from shadowfill.flows.amdgpu.contraction import as_llvm_would, choices
from shadowfill.flows.amdgpu.permissions import body_of, why_no_path, writable
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.amdgpu.shapes import MOST_TIGHTENINGS, planned, shaped, shapes, tightened
from shadowfill.flows.options import Options
from shadowfill.flows.scheduling import run_heuristic
from shadowfill.ir.budget import Budget
from shadowfill.ir.loops import heaviest_trip
from shadowfill.ir.problem import Bound
from shadowfill.oracle.splits import legal_orders
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.emission.layout import lay_out
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.emission.text import write
from shadowfill.targets.amdgpu.lowering.paths import PathSite
from shadowfill.targets.amdgpu.lowering.problem import lower
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.multiply_add import shape_of
from shadowfill.timing.one_wave import straight_line

_AT_BOUND = 1.005
_NAMED = 8
_LEAST_INNER_BLOCK = 8  # ops of a block within a region, for it to be scheduled by itself
_INNER_SHARE = 0.4  # of the time, if such blocks make up the whole loop


class _WholeJudge:
    """For a region that is scheduled as one."""

    def __init__(self, before: Scores, relaxed: Relaxed, candidates: Candidates, budget: Budget):
        self.before, self._surplus, self._candidates, self._budget = (
            before,
            relaxed.surplus,
            candidates,
            budget,
        )
        self._bound, self.history = relaxed.bound, candidates.history
        self.last_cycles: int | None = None
        self._shortest: Scores | None = None

    @property
    def is_at_bound(self) -> bool:
        best, cycles = self._candidates.scores, self._bound.cycles - self._surplus
        if best and best.options.objective == "unit" and best.has_unit:
            return best.clocks <= _AT_BOUND * max(self.before.bound.clocks, CLOCKS_PER_SLOT * cycles)
        return best is not None and best.cycles <= cycles

    @property
    def seconds_needed(self) -> float:
        return self._candidates.seconds_needed

    def set_bound(self, bound: Bound) -> None:
        self._bound = bound
        self._budget.report(bound=bound.cycles - self._surplus)

    def offer(self, plan: Plan, found_by: str) -> Refusal | None:
        return self._candidates.offer(self._written(plan, found_by))

    def _written(self, plan: Plan, found_by: str) -> Candidate:
        layout, region, site = lay_out(plan), self.before.region, plan.lowered.site
        written, shortest = region.in_text(write(region.program, site, layout)), None
        if isinstance(site, PathSite):
            if site.trace.guarded:
                old = self._shortest_way(site)
                new = written.along(replace(site, timed=old.region.trip).jumps * plan.unroll)
                shortest = old, Scores(new, old.options, plan.unroll)
            written = written.along(site.jumps * plan.unroll)
        elif len(region.blocks) > 1:
            written = replace(written, trip=region.site.trip)
        scores = Scores(written, self.before.options, plan.unroll)
        self.last_cycles = scores.cycles
        return Candidate(scores, found_by, plan, layout, shortest)

    def _shortest_way(self, site: PathSite) -> Scores:
        """Through the input, past all that the new loop can pass by too."""
        if self._shortest is None:
            given = (self._candidates.baseline or self.before).region
            # Code that was hoisted may have a block of its own, which the input lacks.
            as_given = dict(zip(self.before.region.blocks, given.blocks, strict=True))
            optional, last = {as_given[index] for index in site.optional_blocks}, as_given[site.trip[-1]]
            assert given.loop

            def weight(index: int) -> int:
                return len(given.site.blocks[index]) * (-1 if index in optional else 1)

            trip = heaviest_trip(
                given.function, given.loop, weight, last if last not in optional else given.blocks[0]
            )
            self._shortest = Scores(replace(given, trip=tuple(trip)), self.before.options)
        return self._shortest


class _BlockJudge(_WholeJudge):
    """For one block of a longer loop. The search shortens the block; the candidates are whole loops."""

    def __init__(self, before: Scores, site: Site, relaxed: Relaxed, candidates: Candidates, budget: Budget):
        super().__init__(before, relaxed, candidates, budget)
        self._block_cycles = straight_line(site.machine, site.code).cycles + relaxed.surplus
        self.kept = before

    @property
    def is_at_bound(self) -> bool:
        return self._block_cycles <= self._bound.cycles

    def offer(self, plan: Plan, found_by: str) -> Refusal | None:
        scores = self._written(plan, found_by).scores
        refusal = self._candidates.offer(Candidate(scores, found_by))
        if refusal is None:
            self.kept = min(self.kept, scores, key=cost)
        if refusal in (None, "no gain"):
            self._block_cycles = min(self._block_cycles, plan.schedule.ii)
        return refusal


def rewrite(
    before: Scores, relaxed: Relaxed, registers: RegisterLimits, candidates: Candidates, budget: Budget
) -> SearchReport:
    region, options, site = before.region, before.options, relaxed.site
    report = SearchReport(relaxed.bound)
    if len(region.blocks) > 1 and not site.is_path:
        report.notes.append(f"its blocks are scheduled one by one, since {why_no_path(region)}")
        _one_by_one(region.blocks, before, registers, candidates, budget, report)
        return report
    current = before
    if isinstance(site, PathSite) and (inner := _inner_blocks(site, options)):
        share = _INNER_SHARE * sum(len(site.blocks[index]) for index in inner) / len(region.code)
        current = _one_by_one(inner, before, registers, candidates, budget.part(share), report)
    body = site if current is before else body_of(current.region, registers, options)
    whole = _schedule(body, relaxed, registers, _WholeJudge(current, relaxed, candidates, budget), budget)
    whole.credit = whole.credit.with_records(report.credit.engines)
    best = candidates.best
    if len(region.blocks) > 1 and not (best and best.plan) and not whole.obstacle:
        _one_by_one(region.blocks, current, registers, candidates, budget, whole)
    if candidates.best is not best:
        whole.notes.append("its blocks are scheduled one by one, since no schedule of the whole was kept")
    elif isinstance(site, PathSite) and site.trace.guarded:
        lines = ", ".join(str(site.line_of(site.code[each.start])) for each in site.trace.guarded[:_NAMED])
        whole.notes.append(f"branches that stay, each with its code as one op: line {lines}")
    return whole


def _inner_blocks(site: PathSite, options: Options) -> list[int]:
    """Those within a region, which the trace takes for one op, and those with multiplies to contract."""

    def may_contract(index: int) -> bool:
        shapes_in = (shape_of(effects) for effects in site.blocks[index])
        return options.fp_contract == "fast" and any(shape and shape.kind == "mul" for shape in shapes_in)

    optional = site.optional_blocks.intersection(site.timed)
    return [
        index
        for index in site.trip
        if site.trip[1:]
        and (may_contract(index) or (index in optional and len(site.blocks[index]) >= _LEAST_INNER_BLOCK))
    ]


def _one_by_one(
    blocks: Iterable[int],
    before: Scores,
    registers: RegisterLimits,
    candidates: Candidates,
    budget: Budget,
    report: SearchReport,
) -> Scores:
    """Gives the loop as the last block leaves it."""
    region, options, current = before.region, before.options, before
    sizes = {index: _movable(region.site_of([index])) for index in blocks}
    pending = sorted((index for index in sizes if sizes[index] > 1), key=sizes.__getitem__)
    for done, index in enumerate(pending):
        left = budget.part(keep=candidates.seconds_needed)
        if left.is_spent:
            break
        share = left.part(sizes[index] / sum(map(sizes.__getitem__, pending[done:])))
        share = replace(share, deadline=share.deadline + candidates.seconds_needed, listener=None)
        site = current.region.site_of([index])
        block = relax(site, registers, options)
        judge = _BlockJudge(current, site, block, candidates, share)
        report.credit = report.credit.with_records(
            _schedule(site, block, registers, judge, share).credit.engines
        )
        current = judge.kept
        if options.scheduler != "optimal":
            report.heuristic = current.cycles
    return current


def _movable(site: Site) -> int:
    return sum(
        effects.traits.isdisjoint((Trait.BRANCH, Trait.MARK)) and not effects.is_padding
        for effects in site.code
    )


def _schedule(
    site: Site, relaxed: Relaxed, registers: RegisterLimits, judge: _WholeJudge, budget: Budget
) -> SearchReport:
    options = judge.before.options
    freedom, restriction = writable(site, registers, options)
    report = SearchReport(relaxed.bound, notes=[restriction] if restriction else [])
    if options.scheduler == "optimal":
        for choice, share in choices(site, relaxed, registers, freedom, replace(budget, listener=None)):
            left = budget.part(share, keep=judge.seconds_needed)
            left = replace(left, deadline=min(budget.deadline, left.deadline + judge.seconds_needed))
            BlockSearch(relaxed, judge.before, judge, report, left).run(choice, freedom, registers)
            if report.obstacle or judge.is_at_bound:
                break
        return report
    site = as_llvm_would(site, relaxed, registers, freedom)
    if options.scheduler == "list":
        freedom = replace(freedom, max_stages=1)
    lowered = lower(site, freedom, legal_orders)
    problem = shaped(lowered, *shapes(site, freedom)[-1])
    for _ in range(MOST_TIGHTENINGS):
        schedule = run_heuristic(options.scheduler, problem, budget.part(0.8, keep=judge.seconds_needed))
        if schedule is None:
            break
        plan = planned(lowered, schedule, registers.sizes, budget.part(keep=judge.seconds_needed))
        if isinstance(plan, Plan):
            judge.offer(plan, options.scheduler)
            break
        problem = tightened(problem, plan)
    if judge.last_cycles is None:
        report.notes.append(f"`{options.scheduler}` found no schedule that fits the registers and the time")
    return replace(report, heuristic=judge.last_cycles)
