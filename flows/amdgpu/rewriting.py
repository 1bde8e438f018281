"""Runs the chosen scheduler on the blocks of one region, and offers what it finds to the candidates."""

from dataclasses import dataclass, field, replace

from shadowfill.flows.amdgpu.bounding import Relaxed, relax
from shadowfill.flows.amdgpu.candidates import Candidate, Candidates
from shadowfill.flows.amdgpu.contraction import as_llvm_would, choices
from shadowfill.flows.amdgpu.ladder import Ladder
from shadowfill.flows.amdgpu.permissions import shapes, writable
from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.flows.amdgpu.rung import Rung
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.flows.scheduling import run_heuristic
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Bound
from shadowfill.oracle.splits import legal_orders
from shadowfill.solver.portfolio import Outcome
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.emission.layout import lay_out
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.emission.text import write
from shadowfill.targets.amdgpu.lowering.problem import lower
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.timing.one_wave import straight_line

_TIGHTENINGS = 4


@dataclass
class Report:
    """What the search learnt beside its rewrites. `heuristic` has a heuristic's own cycles."""

    bound: Bound
    obstacle: Outcome | None = None
    heuristic: int | None = None
    notes: list[str] = field(default_factory=list)


class _WholeJudge:
    """For a region of one block."""

    def __init__(self, region: Region, surplus: int, candidates: Candidates, options: Options):
        self._region, self._surplus, self._candidates, self._options = region, surplus, candidates, options
        self.last_cycles: int | None = None

    @property
    def cycles(self) -> int | None:
        return self._candidates.cycles and self._candidates.cycles + self._surplus

    @property
    def missing(self) -> int:
        return self._candidates.missing

    @property
    def seconds_needed(self) -> float:
        return self._candidates.seconds_needed

    def offer(self, plan: Plan) -> bool:
        return self._candidates.offer(self._written(plan))

    def _written(self, plan: Plan) -> Candidate:
        layout = lay_out(plan)
        region = self._region.in_text(write(self._region.program, plan.lowered.site, layout))
        scores = Scores(region, self._options, plan.unroll)
        self.last_cycles = scores.cycles
        return Candidate(scores, plan, layout)


class _BlockJudge(_WholeJudge):
    """For one block of a longer loop. The search shortens the block; the candidates judges the loop."""

    def __init__(self, region: Region, site: Site, surplus: int, candidates: Candidates, options: Options):
        super().__init__(region, surplus, candidates, options)
        self._block_cycles = straight_line(site.machine, site.code).cycles + surplus

    @property
    def cycles(self) -> int:
        return self._block_cycles

    @property
    def missing(self) -> int:
        return 0

    def offer(self, plan: Plan) -> bool:
        rewrite = Candidate(self._written(plan).scores)
        is_taken = self._candidates.offer(rewrite)
        if is_taken or rewrite.scores.cycles >= (self._candidates.cycles or 0):
            self._block_cycles = min(self._block_cycles, plan.schedule.ii)
        return is_taken


def rewrite(
    region: Region,
    relaxed: Relaxed,
    registers: RegisterLimits,
    candidates: Candidates,
    options: Options,
    budget: Budget,
) -> Report:
    if len(region.blocks) == 1:
        judge = _WholeJudge(region, relaxed.surplus, candidates, options)
        return _schedule(region.site, relaxed, registers, judge, options, budget)
    report = Report(relaxed.bound, notes=["it has several blocks, which are scheduled one by one"])
    sizes = {index: _movable(region.site_of([index])) for index in region.blocks}
    pending = sorted((index for index in sizes if sizes[index] > 1), key=sizes.__getitem__)
    for done, index in enumerate(pending):
        left = budget.part(keep=candidates.seconds_needed)
        if left.is_spent:
            break
        share = left.part(sizes[index] / sum(map(sizes.__getitem__, pending[done:])))
        share = replace(share, deadline=share.deadline + candidates.seconds_needed, listener=None)
        current = candidates.best.scores.region if candidates.best else region
        site = current.site_of([index])
        block = relax(site, registers, options)
        judge = _BlockJudge(current, site, block.surplus, candidates, options)
        _schedule(site, block, registers, judge, options, share)
        report.heuristic = None if options.scheduler == "optimal" else candidates.cycles
    return report


def _movable(site: Site) -> int:
    return sum(
        effects.traits.isdisjoint((Trait.BRANCH, Trait.MARK)) and not effects.is_padding
        for effects in site.code
    )


def _schedule(
    site: Site,
    relaxed: Relaxed,
    registers: RegisterLimits,
    judge: _WholeJudge,
    options: Options,
    budget: Budget,
) -> Report:
    freedom, restriction = writable(site, registers, options)
    notes = [restriction] if restriction else []
    if options.scheduler == "optimal":
        report = Report(relaxed.bound, notes=notes)
        for choice, share in choices(site, relaxed, registers, freedom, replace(budget, listener=None)):
            left = budget.part(share, keep=judge.seconds_needed)
            left = replace(left, deadline=min(budget.deadline, left.deadline + judge.seconds_needed))
            ladder = Ladder(relaxed.problem, report.bound, judge, left)
            ladder.climb(choice, freedom, registers)
            report.bound, report.obstacle = ladder.bound, ladder.obstacle
            if ladder.obstacle or (judge.cycles and judge.cycles <= ladder.bound.cycles):
                break
        return report
    site = as_llvm_would(site, relaxed, registers, freedom)
    if options.scheduler == "list":
        freedom = replace(freedom, max_stages=1)
    rung = Rung(lower(site, freedom, legal_orders), *shapes(site, freedom)[-1], registers.sizes, budget.seed)
    for _ in range(_TIGHTENINGS):
        rung.schedule = run_heuristic(
            options.scheduler, rung.problem, budget.part(0.8, keep=judge.seconds_needed)
        )
        if plan := rung.plan(budget.part(keep=judge.seconds_needed)):
            judge.offer(plan)
        if plan or rung.schedule is None:
            break
        rung.tighten()
    if judge.last_cycles is None:
        notes.append(f"`{options.scheduler}` found no schedule that fits the registers and the time")
    return Report(relaxed.bound, heuristic=judge.last_cycles, notes=notes)
