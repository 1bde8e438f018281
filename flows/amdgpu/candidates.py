"""The rewrites of one region that are worth having. None leaves here before the checker has passed it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from shadowfill.flows.amdgpu.frame_cost import WholeLoop
from shadowfill.flows.amdgpu.scores import CACHED_WEIGHT, LATENCIES, SLACK_WEIGHT, Scores
from shadowfill.flows.options import Options
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Schedule
from shadowfill.ir.program import Program
from shadowfill.oracle.checker import Rules, Verdict, check
from shadowfill.solver.engine import Credit
from shadowfill.targets.amdgpu.emission.layout import Layout
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.machine import Machine

# What a check is taken to cost until one has been timed.
_SECONDS_PER_CHECK, _SECONDS_PER_INSTRUCTION, _SECONDS_PER_CHANGED = 0.05, 0.00015, 0.0006
_SECONDS_OF_GRACE = 2.0  # on a busy machine, ending late is better than losing the result
_SECONDS_AFTER_STOP = 20.0
_SAFETY = 2.0
_CHECKS_APART = 15  # times what one takes: a result is in hand if a later one fails or runs out of time
_WORTH_A_PASS = 1.003  # of prologue and epilogue
_DISPLACEMENT, _OTHER_MERGES = 0.04, 0.25

Refusal = Literal["no gain", "latency", "trips", "checker"]


@dataclass(frozen=True, eq=False)
class Candidate:
    """The whole file, in `scores.region`. A loop rewritten block by block has no one `plan`."""

    scores: Scores
    found_by: str
    plan: Plan | None = None
    layout: Layout | None = None
    shortest_way: tuple[Scores, Scores] | None = None  # before and after, if branches in the loop were kept

    @property
    def text(self) -> str:
        return self.scores.region.program.text

    @cached_property
    def rank(self) -> tuple[float, ...]:
        """Of two that are about as quick, the smaller code, and the one that other latencies suit better."""
        scores, passes = self.scores, len(self.layout.epilogues) if self.layout else 0
        if scores.options.objective == "wave" or not scores.has_unit:
            return scores.cycles, passes
        slack, cached = (
            scores.exposed_clocks / scores.clocks,
            scores.clocks_at(min(LATENCIES)) / scores.clocks,
        )
        return (cost(scores) * _WORTH_A_PASS**passes * slack**SLACK_WEIGHT * cached**CACHED_WEIGHT,)


@dataclass
class SearchHistory:
    """What the turns of one region's search hand on. A turn that `is_quick` ends at its first result."""

    schedules: list[tuple[Schedule, str]] = field(default_factory=list)
    credit: Credit = field(default_factory=Credit)
    is_quick: bool = False
    is_unfinished: bool = False
    turns: int = 0

    def begin_turn(self, *, is_quick: bool) -> None:
        self.is_quick, self.is_unfinished, self.turns = is_quick, False, self.turns + 1


def check_in_time(
    original: Program, program: Program, machine: Machine, options: Options, budget: Budget
) -> Verdict | str:
    """The verdict if it is `ok`, else why not. The check outlasts Ctrl-C, which is to end only the search."""
    left = budget.deadline + _SECONDS_OF_GRACE - time.monotonic()
    own = Budget.of(min(left, _SECONDS_AFTER_STOP) if budget.stop.is_set() else left)
    if not own.is_spent:
        rules = Rules(options.assume_no_alias, options.fp_contract)
        verdict = check(original, program, machine, rules, own, refutes=False)
        if verdict.verdict == "ok":
            return verdict
        if not own.is_spent:
            return f"the checker did not pass it ({'; '.join(one.message for one in verdict.findings[:1])})"
    return "the checker could not prove it in time; give a longer --time-limit"


def cost(scores: Scores) -> float:
    """By the objective. More waves in the unit do more work in the same clocks."""
    if scores.options.objective == "wave" or not scores.has_unit:
        return scores.cycles
    return scores.clocks / scores.unit.waves


def differ_in_kind(one: Schedule, other: Schedule) -> bool:
    """In their stages, in how many ops are packed, or in where the ops stand by more than a few swaps."""
    packed = len(one.merged), len(other.merged)
    if one.stages != other.stages or abs(packed[0] - packed[1]) > max(1, _OTHER_MERGES * max(packed)):
        return True
    if len(one.times) != len(other.times):
        return True
    places = [np.argsort(np.argsort(each.times, kind="stable")) for each in (one, other)]
    return bool(np.abs(places[0] - places[1]).mean() >= _DISPLACEMENT * len(one.times))


class Candidates:
    """If the input breaks the `limits`, it is no `baseline`, and any rewrite within them is better."""

    def __init__(
        self,
        original: Program,
        given: Scores,
        limits: Mapping[str, int],
        budget: Budget,
        history: SearchHistory,
    ):
        self.baseline = None if given.sets_over(limits) else given
        self.wanted, self._limits, self.history = given.options.candidates, limits, history
        self.assumed: dict[Candidate, Sequence[tuple[int, int]]] = {}
        self._original, self._budget = original, budget
        self._whole = WholeLoop(given)
        self._rewrites: list[Candidate] = []
        self._set_aside: list[tuple[Scores, str]] = []
        size = sum(len(block.instructions) for function in original.functions for block in function.blocks)
        self._check_seconds = _SECONDS_PER_CHECK + size * _SECONDS_PER_INSTRUCTION
        self._check_seconds += given.region.instructions * _SECONDS_PER_CHANGED
        self._last_check = time.monotonic()

    @property
    def best(self) -> Candidate | None:
        return self._rewrites[0] if self._rewrites else None

    @property
    def scores(self) -> Scores | None:
        """Of the best code in hand, which may be the input."""
        return self.best.scores if self.best else self.baseline

    @property
    def seconds_needed(self) -> float:
        """For the checks that are still to come."""
        return self._check_seconds * (self.wanted - 1 + _SAFETY)

    def why_not_better(self, kept: Scores) -> str | None:
        lost = [entry for entry in self._set_aside if not self.baseline or entry[0].beats(kept)]
        if not lost:
            return None
        scores, cause = min(lost, key=lambda entry: cost(entry[0]))
        is_of_unit = scores.options.objective == "unit" and scores.has_unit
        figure = f"{scores.clocks:,.0f} clocks" if is_of_unit else f"{scores.cycles} cycles"
        return f"a schedule of {figure} was set aside: {cause}"

    def offer(self, rewrite: Candidate) -> Refusal | None:
        """A gain within the noise is kept for now, since the next block may add to it."""
        scores, baseline = rewrite.scores, self.baseline
        is_known = any(rewrite.text == other.text for other in self._rewrites)
        if is_known or scores.sets_over(self._limits) or (baseline and cost(scores) >= cost(baseline)):
            return "no gain"
        if baseline and scores.options.objective == "unit" and (loss := next(scores.losses(baseline), None)):
            self._set_aside.append((scores, f"it is slower than the input {loss}"))
            return "latency"
        if baseline and (way := rewrite.shortest_way) and way[0].beats(way[1]):
            self._set_aside.append((scores, "it is slower than the input on the shortest way round the loop"))
            return "latency"
        if baseline and rewrite.layout and (cause := self._whole.why_slower(scores, rewrite.layout)):
            self._set_aside.append((scores, cause))
            return "trips"
        self._rewrites = sorted([*self._rewrites, rewrite], key=lambda one: one.rank)
        is_due = time.monotonic() - self._last_check > _CHECKS_APART * self._check_seconds
        if is_due and rewrite is self.best and not self._passes(rewrite):
            return "checker"
        self._report()
        return None

    def checked(self, count: int) -> list[Candidate]:
        """The best that pass, up to `count`, of which no two are of one kind."""
        passed: list[Candidate] = []
        for rewrite in list(self._rewrites):
            plans = (other.plan for other in passed)
            is_wanted = len(passed) < count and (not self.baseline or rewrite.scores.beats(self.baseline))
            is_new = all(not (plan and rewrite.plan) or _are_unlike(plan, rewrite.plan) for plan in plans)
            if is_wanted and is_new and (rewrite in self.assumed or self._passes(rewrite)):
                passed.append(rewrite)
        return passed

    def _report(self) -> None:
        if scores := self.scores:
            is_of_unit = scores.options.objective == "unit" and scores.has_unit
            self._budget.report(cycles=scores.cycles, clocks=round(scores.clocks) if is_of_unit else None)

    def _passes(self, rewrite: Candidate) -> bool:
        region, started = rewrite.scores.region, time.monotonic()
        outcome = check_in_time(
            self._original, region.program, region.machine, rewrite.scores.options, self._budget
        )
        self._last_check = time.monotonic()
        if isinstance(outcome, Verdict):
            self._check_seconds = max(self._check_seconds, self._last_check - started)
            self.assumed[rewrite] = outcome.assumed
            return True
        self.history.is_unfinished |= self._budget.is_spent
        self._rewrites.remove(rewrite)
        self._set_aside.append((rewrite.scores, outcome))
        self._report()
        return False


def _are_unlike(one: Plan, other: Plan) -> bool:
    return one.unroll != other.unroll or differ_in_kind(one.schedule, other.schedule)
