"""The rewrites of one region that are worth having. None leaves here before the checker has passed it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from shadowfill.flows.amdgpu.frame_cost import WholeLoop
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.ir.budget import Budget
from shadowfill.ir.program import Program
from shadowfill.oracle.checker import Rules, check
from shadowfill.targets.amdgpu.emission.layout import Layout
from shadowfill.targets.amdgpu.emission.steps import Plan

# What a check is taken to cost until one has been timed.
_SECONDS_PER_CHECK, _SECONDS_PER_INSTRUCTION = 0.05, 0.0005
_SECONDS_OF_GRACE = 2.0  # on a busy machine, ending late is better than losing the result
_SECONDS_AFTER_STOP = 20.0
_SAFETY = 2.0
_CHECKS_APART = 15  # times what one takes: a result is in hand if a later one fails or runs out of time
_CLOSE = 1.02


@dataclass(frozen=True, eq=False)
class Candidate:
    """The whole file, in `scores.region`. A loop rewritten block by block has no one `plan`."""

    scores: Scores
    plan: Plan | None = None
    layout: Layout | None = None

    @property
    def text(self) -> str:
        return self.scores.region.program.text

    @property
    def rank(self) -> tuple[float, ...]:
        """Of equal cycles, the smaller code, and then the more slack behind loads."""
        frame = len(self.layout.epilogues) if self.layout else 0
        return self.scores.cycles, frame, self.scores.cycles_with_latencies(2)


def _loss(scores: Scores, baseline: Scores) -> str | None:
    return (
        next(scores.losses(baseline), None)
        if scores.beats(baseline)
        else "on a full compute unit, or no faster"
    )


class Candidates:
    """If the input breaks the `limits`, it is no `baseline`, and any rewrite within them is better."""

    def __init__(
        self,
        original: Program,
        given: Scores,
        limits: Mapping[str, int],
        rules: Rules,
        budget: Budget,
        wanted: int,
    ):
        self.baseline = None if given.sets_over(limits) else given
        self.wanted, self._limits = wanted, limits
        self.assumed: dict[Candidate, Sequence[tuple[int, int]]] = {}
        self._original, self._rules, self._budget = original, rules, budget
        self._whole = WholeLoop(given)
        self._rewrites: list[Candidate] = []
        self._set_aside: list[tuple[int, str]] = []
        size = sum(len(block.instructions) for function in original.functions for block in function.blocks)
        self._check_seconds = _SECONDS_PER_CHECK + size * _SECONDS_PER_INSTRUCTION
        self._last_check = time.monotonic()

    @property
    def cycles(self) -> int | None:
        best = self._rewrites[0].scores if self._rewrites else self.baseline
        return best.cycles if best else None

    @property
    def missing(self) -> int:
        """How many more of about the best cycles are wanted."""
        close = [one for one in self._rewrites if one.scores.cycles <= _CLOSE * (self.cycles or 0)]
        return max(0, self.wanted - max(1, len(close)))

    @property
    def best(self) -> Candidate | None:
        return self._rewrites[0] if self._rewrites else None

    @property
    def seconds_needed(self) -> float:
        """For the checks that are still to come."""
        return self._check_seconds * (self.wanted - 1 + _SAFETY)

    @property
    def why_not_better(self) -> str | None:
        best = self.cycles
        lost = [entry for entry in self._set_aside if best is None or entry[0] < best]
        return "a schedule of {} cycles was set aside: {}".format(*min(lost)) if lost else None

    def offer(self, rewrite: Candidate) -> bool:
        scores, baseline = rewrite.scores, self.baseline
        if any(rewrite.text == other.text for other in self._rewrites):
            return False
        if scores.sets_over(self._limits) or (baseline and scores.cycles >= baseline.cycles):
            return False
        if baseline and scores.options.objective == "unit" and (loss := _loss(scores, baseline)):
            self._set_aside.append((scores.cycles, f"it is slower than the input {loss}"))
            return False
        if baseline and rewrite.layout and (cause := self._whole.why_slower(scores, rewrite.layout)):
            self._set_aside.append((scores.cycles, cause))
            return False
        self._rewrites = sorted([*self._rewrites, rewrite], key=lambda one: one.rank)
        self._budget.report(cycles=self.cycles)
        is_due = time.monotonic() - self._last_check > _CHECKS_APART * self._check_seconds
        return not (is_due and rewrite is self.best) or self._passes(rewrite)

    def checked(self, count: int) -> list[Candidate]:
        """The best that pass, up to `count`."""
        passed: list[Candidate] = []
        for rewrite in list(self._rewrites):
            if len(passed) < count and (rewrite in self.assumed or self._passes(rewrite)):
                passed.append(rewrite)
        return passed

    def _passes(self, rewrite: Candidate) -> bool:
        """The check outlasts Ctrl-C, which is to end only the search."""
        region, started = rewrite.scores.region, time.monotonic()
        left = self._budget.deadline + _SECONDS_OF_GRACE - started
        budget = Budget.of(min(left, _SECONDS_AFTER_STOP) if self._budget.stop.is_set() else left)
        cause = "there was no time to check it"
        if not budget.is_spent:
            verdict = check(
                self._original, region.program, region.machine, self._rules, budget, refutes=False
            )
            self._last_check = time.monotonic()
            if verdict.verdict == "ok":
                self._check_seconds = max(self._check_seconds, self._last_check - started)
                self.assumed[rewrite] = verdict.assumed
                return True
            if not budget.is_spent:
                cause = (
                    f"the checker did not pass it ({'; '.join(one.message for one in verdict.findings[:1])})"
                )
        self._rewrites.remove(rewrite)
        self._set_aside.append((rewrite.scores.cycles, cause))
        self._budget.report(cycles=self.cycles)
        return False
