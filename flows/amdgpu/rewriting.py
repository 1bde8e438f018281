"""Runs the chosen scheduler on the blocks of one region, and offers what it finds to the candidates."""

from dataclasses import replace

from shadowfill.flows.amdgpu.block_search import BlockSearch, SearchReport
from shadowfill.flows.amdgpu.bounding import Relaxed, relax
from shadowfill.flows.amdgpu.candidates import Candidate, Candidates, Refusal
from shadowfill.flows.amdgpu.contraction import as_llvm_would, choices
from shadowfill.flows.amdgpu.permissions import writable
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.amdgpu.shapes import MOST_TIGHTENINGS, planned, shaped, shapes, tightened
from shadowfill.flows.scheduling import run_heuristic
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Bound
from shadowfill.oracle.splits import legal_orders
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.emission.layout import lay_out
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.emission.text import write
from shadowfill.targets.amdgpu.lowering.problem import lower
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.timing.one_wave import straight_line

_AT_BOUND = 1.005


class _WholeJudge:
    """For a region of one block."""

    def __init__(self, before: Scores, relaxed: Relaxed, candidates: Candidates, budget: Budget):
        self.before, self._surplus, self._candidates, self._budget = (
            before,
            relaxed.surplus,
            candidates,
            budget,
        )
        self._bound, self.history = relaxed.bound, candidates.history
        self.last_cycles: int | None = None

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
        layout, region = lay_out(plan), self.before.region
        written = region.in_text(write(region.program, plan.lowered.site, layout))
        scores = Scores(written, self.before.options, plan.unroll)
        self.last_cycles = scores.cycles
        return Candidate(scores, found_by, plan, layout)


class _BlockJudge(_WholeJudge):
    """For one block of a longer loop. The search shortens the block; the candidates are whole loops."""

    def __init__(self, before: Scores, site: Site, relaxed: Relaxed, candidates: Candidates, budget: Budget):
        super().__init__(before, relaxed, candidates, budget)
        self._block_cycles = straight_line(site.machine, site.code).cycles + relaxed.surplus

    @property
    def is_at_bound(self) -> bool:
        return self._block_cycles <= self._bound.cycles

    def offer(self, plan: Plan, found_by: str) -> Refusal | None:
        refusal = self._candidates.offer(Candidate(self._written(plan, found_by).scores, found_by))
        if refusal in (None, "no gain"):
            self._block_cycles = min(self._block_cycles, plan.schedule.ii)
        return refusal


def rewrite(
    before: Scores, relaxed: Relaxed, registers: RegisterLimits, candidates: Candidates, budget: Budget
) -> SearchReport:
    region, options = before.region, before.options
    if len(region.blocks) == 1:
        return _schedule(
            region.site, relaxed, registers, _WholeJudge(before, relaxed, candidates, budget), budget
        )
    report = SearchReport(relaxed.bound, notes=["it has several blocks, which are scheduled one by one"])
    sizes = {index: _movable(region.site_of([index])) for index in region.blocks}
    pending = sorted((index for index in sizes if sizes[index] > 1), key=sizes.__getitem__)
    for done, index in enumerate(pending):
        left = budget.part(keep=candidates.seconds_needed)
        if left.is_spent:
            break
        share = left.part(sizes[index] / sum(map(sizes.__getitem__, pending[done:])))
        share = replace(share, deadline=share.deadline + candidates.seconds_needed, listener=None)
        current = candidates.best.scores if candidates.best else before
        site = current.region.site_of([index])
        block = relax(site, registers, options)
        judge = _BlockJudge(current, site, block, candidates, share)
        report.credit = report.credit.with_records(
            _schedule(site, block, registers, judge, share).credit.engines
        )
        if options.scheduler != "optimal" and candidates.scores:
            report.heuristic = candidates.scores.cycles
    return report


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
