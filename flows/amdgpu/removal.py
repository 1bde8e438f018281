"""A loop as it came and with work taken out of it: which to schedule, what they bound, and what went."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import networkx as nx

from shadowfill.flows.amdgpu.block_search import SearchReport
from shadowfill.flows.amdgpu.bounding import Relaxed, relax
from shadowfill.flows.amdgpu.candidates import Candidate, Candidates, check_in_time
from shadowfill.flows.amdgpu.origins import origins
from shadowfill.flows.amdgpu.permissions import body_of
from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.flows.amdgpu.rewriting import rewrite
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import REMOVALS
from shadowfill.flows.results import LoopResult
from shadowfill.ir.budget import Budget
from shadowfill.ir.dependences import critical_cycle, precedence_of
from shadowfill.ir.problem import Bound, Edge
from shadowfill.ir.program import Program
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.trip_count import trip_count
from shadowfill.targets.amdgpu.rewrites.lean import Lean, Lightening, can_be_lightened
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.writing import with_wait_states, written
from shadowfill.timing.drawing import TimedCode
from shadowfill.timing.unit_bound import UnitBound

_SHARE_TO_REMOVE, _SHARE_TO_CHECK = 0.1, 0.35  # of the time
_SHARE_OF_A_TRIAL = 0.2  # for each of two versions, before the better one gets the rest
_SECONDS_OF_A_TRIAL = 0.02  # for each instruction; a shorter one tells nothing
_SHARE_OVER_A_LIMIT = 0.5  # a lean loop may need more registers than the loop as it came
_SPARE_FOR_EACH_HELD = 4  # with so many VGPRs to spare, the schedule will not miss one
_CROWDED = 16  # with fewer to spare, schedules often find no registers
_LONG_RUN = (
    8  # trips within which the moves round a loop must pay off, unless it is known or apt to run fewer
)
_NAMES = {
    "addresses": ("address instruction", "address instructions"),
    "carried": ("copy of a carried value", "copies of carried values"),
    "copies": ("copy", "copies"),
    "invariants": ("invariant instruction", "invariant instructions"),
    "recurrences": ("recurrence that a copy breaks", "recurrences that copies break"),
    "reloads": ("reload that is computed instead", "reloads that are computed instead"),
    "repeats": ("dead or repeated instruction", "dead or repeated instructions"),
    "shifts": ("shift of a bf16 rounding", "shifts of bf16 roundings"),
    "spills": ("spill access", "spill accesses"),
    "vcc": ("dependence through VCC", "dependences through VCC"),
    "waits": ("wait for a load from before the loop", "waits for loads from before the loop"),
}


@dataclass(eq=False)
class Version:
    """`lines` give, for each of its own, that of the loop as it came, which has `lines_added` before it.

    `frame` counts what was put in front of it and behind it. `proved` is the bound its search ended with.
    """

    scores: Scores
    registers: RegisterLimits
    removed: Mapping[str, int] = field(default_factory=dict)
    lines: Mapping[int, int] = field(default_factory=dict)
    lines_added: int = 0
    frame: tuple[int, int] = (0, 0)
    proved: Bound | None = None

    @cached_property
    def relaxed(self) -> Relaxed:
        options = self.scores.options
        return relax(body_of(self.scores.region, self.registers, options), self.registers, options)

    @cached_property
    def recurrence(self) -> int:
        """The cycles of the longest one with carried values in their registers. A bound assumes less."""
        problem, last = self.relaxed.problem, self.relaxed.problem.last
        # No iteration starts before the exit test of the one before.
        tests = [] if last is None else [Edge(last, op, 1, 1, "order") for op in range(len(problem.ops))]
        precedence = precedence_of(replace(problem, edges=(*problem.edges, *tests)))
        return critical_cycle(len(precedence.order), precedence.arcs)[0]

    def bound(self, unroll: int = 1) -> Bound:
        found = self.relaxed.unrolled(self.proved or self.relaxed.bound, unroll)
        return replace(found, cycles=found.cycles - self.relaxed.surplus)


class Versions:
    """Of one region. No bound is given that does not hold for all of them."""

    def __init__(self, before: Scores, registers: RegisterLimits, budget: Budget):
        self.given, self._notes = Version(before, registers), list[str]()
        is_hurried = (
            _SHARE_OF_A_TRIAL * budget.seconds_left < _SECONDS_OF_A_TRIAL * before.region.instructions
        )
        rewriter = lightening(before, registers)
        spare = registers.sizes["v"] - before.pressure["vgpr"] if rewriter else 0
        share = budget.part(_SHARE_TO_REMOVE)
        found = rewriter.alternatives(share, is_crowded=spare < _CROWDED) if rewriter else []
        if found and not registers.asked and found[0].held * _SPARE_FOR_EACH_HELD <= spare:
            found = found[:1]
        elif is_hurried or len(before.region.blocks) > 1:
            found = found[-1:] if spare < _CROWDED else found[:1]
        self._withheld = found[0].withheld if found else 0
        self._lean = [_version(before, registers, lean) for lean in found if lean.removed]
        self._leader, leanest = self.given, [*self._lean, self.given][0]
        if rewriter and _waits_on_itself(leanest) and (lean := rewriter.with_copies()):
            freer = _version(before, registers, lean)
            self._lean[:0] = [freer] * (freer.recurrence < leanest.recurrence)

    @property
    def _all(self) -> list[Version]:
        return [self.given, *self._lean]

    def bound(self, unroll: int = 1) -> Bound:
        """On one wave's cycles."""
        version = min(self._all, key=lambda each: each.bound(unroll).cycles)
        bound = version.bound(unroll)
        cycles = max(min(1, bound.cycles), bound.cycles - self._withheld)
        return replace(bound, cycles=cycles, reason=self._allowing(version, bound.reason))

    @property
    def unit_bound(self) -> UnitBound | None:
        before = self.given.scores
        if not before.has_unit or not (self._lean or self._withheld):
            return None
        version = min(self._all, key=lambda each: each.scores.bound.clocks)
        clocks, reason = version.scores.bound
        if "ALU" in reason or "issue" in reason:  # at most, all the waves of a SIMD share these
            clocks -= self._withheld * CLOCKS_PER_SLOT * before.launch.waves_per_simd
        return UnitBound(max(0, clocks), self._allowing(version, reason))

    def with_bound(self, loop: LoopResult, unroll: int = 1) -> LoopResult:
        bound, problem = self.bound(unroll), self.given.relaxed.problem
        return replace(loop, lower_bound=bound.cycles, limited_by=bound.reason, problem=problem)

    def search(self, original: Program, candidates: Candidates, budget: Budget) -> SearchReport:
        """The loop as it came gets its turn if no lean one brings a result, or if it may still beat them."""
        history, options = candidates.history, self.given.scores.options
        lean = self._passed(original, budget) if options.scheduler == "optimal" else []
        lean, reports = lean[: 1 if history.is_quick else None], list[SearchReport]()

        def run(version: Version, share: float) -> None:
            best, left = candidates.best, budget.part(share, keep=candidates.seconds_needed)
            left = replace(left, deadline=min(budget.deadline, left.deadline + candidates.seconds_needed))
            report = rewrite(version.scores, version.relaxed, version.registers, candidates, left)
            version.proved = max(report.bound, version.proved or report.bound, key=lambda one: one.cycles)
            self._leader = version if candidates.best is not best else self._leader
            reports.append(replace(report, notes=[_retold(version, note) for note in report.notes]))

        share = _SHARE_OF_A_TRIAL if lean[1:] else 1 if candidates.baseline else _SHARE_OVER_A_LIMIT
        for version in lean:
            run(version, share)
        if lean and share < 1 and history.is_unfinished and (candidates.best or candidates.baseline):
            history.is_unfinished = False
            run(self._leader if candidates.best else lean[-1], 1)
        for version in lean[:1] if not candidates.best else ():
            self._leader = (
                version if not candidates.offer(Candidate(version.scores, "removal")) else self.given
            )
        best = next(iter(candidates.checked(1)), None) if lean else None
        is_proved = best and best.scores.cycles <= self._of(best).bound(best.scores.unroll).cycles
        for version in self._all if best and is_proved else ():
            if best and version.proved is None and version.bound().cycles < best.scores.cycles:
                run(version, 1)
        if not best or (best.found_by == "removal" and self.given.proved is None):
            run(self.given, 1)
        return _joined(reports, self._notes)

    def with_removal(self, loop: LoopResult, best: Candidate) -> LoopResult:
        """Also links the new loop's instructions to the input's, for the report."""
        version, before = self._of(best), self.given.scores.region.site.code
        if version is self.given or not isinstance(loop.after, TimedCode):
            return loop
        code, place_of = (
            version.scores.region.site.code,
            {e.instruction.line: at for at, e in enumerate(before)},
        )
        lines = {
            place: version.lines.get(code[origin].instruction.line)
            for place, origin in origins(code, loop.after.code, best.layout).items()
        }
        links = {place: place_of[line] for place, line in lines.items() if line in place_of}
        notes = [f"removed from each iteration: {_listed(version.removed)}"]
        if version.frame[1]:
            notes.append(
                "instructions that run once for that: {} before the loop, {} after it".format(*version.frame)
            )
        return replace(
            loop,
            after=replace(loop.after, origins=links),
            notes=(*notes, *loop.notes),
            details={**loop.details, "removed": dict(version.removed)},
        )

    def with_advice(self, loop: LoopResult) -> LoopResult:
        if not self._lean:
            return loop
        removed = self._lean[0].removed
        note = f"`solve` can remove from each iteration: {_listed(removed)}"
        return replace(loop, notes=(*loop.notes, note), details={**loop.details, "removable": dict(removed)})

    def _of(self, best: Candidate) -> Version:
        function = best.plan.lowered.site.function if best.plan else best.scores.region.function
        return next((each for each in self._all if each.scores.region.function is function), self._leader)

    def _passed(self, original: Program, budget: Budget) -> list[Version]:
        """A later version has only some of the edits of an earlier one, so it is not checked after that."""
        share = budget.part(_SHARE_TO_CHECK)
        for place, version in enumerate(self._lean):
            region, options = version.scores.region, version.scores.options
            outcome = check_in_time(original, region.program, region.machine, options, share)
            if not isinstance(outcome, str):
                return self._lean[place:]
            self._notes = [f"the removal of {_listed(version.removed)} was set aside: {outcome}"]
        return []

    def _allowing(self, version: Version, reason: str) -> str:
        kinds = [_NAMES[kind][1] for kind in version.removed if kind not in ("recurrences", "vcc", "waits")]
        reason = _retold(version, reason) + (f", after the removal of {_and(kinds)}" if kinds else "")
        return reason + f", less {self._withheld} instructions that only registers keep" * bool(
            self._withheld
        )


def lightening(before: Scores, registers: RegisterLimits) -> Lightening | None:
    region, options = before.region, before.options
    kinds = [kind for kind in REMOVALS if not {kind, "all"} & {*options.no_remove}]
    if region.program.is_listing or not (kinds and region.loop and can_be_lightened(site := _site(region))):
        return None
    is_entered_again = any(nx.has_path(site.flow.graph, index, site.index) for index in site.exits)
    trips = trip_count(site.flow, region.site.trip, region.blocks) or (1 if is_entered_again else _LONG_RUN)
    return Lightening(site, registers.sizes, kinds, min(trips, _LONG_RUN), renames=not options.keep_registers)


def _waits_on_itself(version: Version) -> bool:
    """Whether a recurrence is what bounds it, by the objective."""
    scores = version.scores
    if scores.options.max_stages == 1 or version.recurrence < version.bound().cycles:
        return False
    is_of_unit = scores.has_unit and scores.options.objective == "unit"
    return not is_of_unit or CLOCKS_PER_SLOT * version.recurrence >= scores.bound.clocks


def lean_region(region: Region, lean: Lean) -> Region:
    bare = region.in_text(written(region.program, _site(region), lean.before, lean.blocks, lean.after))
    text = with_wait_states(bare.program, _site(bare), has_new_exits=bool(lean.after))
    return bare if text == bare.program.text else region.in_text(text)


def _version(before: Scores, registers: RegisterLimits, lean: Lean) -> Version:
    def lines(code: Sequence[Effects]) -> list[int]:
        return [effects.instruction.line for effects in code if Trait.NOP not in effects.traits]

    region = lean_region(before.region, lean)
    own_block = dict(zip(before.region.blocks, region.blocks, strict=True))
    region = replace(region, trip=tuple(own_block[index] for index in before.region.site.trip))
    given = [line for index in before.region.blocks for line in lines(lean.blocks[index])]
    own = dict(zip(lines(region.code), given, strict=False))
    scores, frame = Scores(region, before.options), (len(lean.before), len(lean.after))
    return Version(scores, registers, lean.removed, own, before.region.lines_added, frame)


def _site(region: Region) -> LoopSite:
    return LoopSite(region.machine, region.function, region.blocks, region.program.xnack)


def _joined(reports: Sequence[SearchReport], notes: Sequence[str]) -> SearchReport:
    """No schedule exists only if none does for any version."""
    *earlier, last = reports
    for report in earlier:
        last.credit = last.credit.with_records(report.credit.engines)
    last.obstacle = last.obstacle if all(report.obstacle for report in earlier) else None
    last.notes = [*dict.fromkeys((*notes, *last.notes))]
    return last


def _retold(version: Version, text: str) -> str:
    """With the input's line numbers."""
    added = version.scores.region.lines_added

    def given(match: re.Match[str]) -> str:
        line = version.lines.get(int(match[1]) + added)
        return f"line {line - version.lines_added}" if line else match[0]

    return re.sub(r"line (\d+)", given, text)


def _listed(removed: Mapping[str, int]) -> str:
    return _and([f"{number} {_NAMES[kind][number > 1]}" for kind, number in removed.items()])


def _and(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))
