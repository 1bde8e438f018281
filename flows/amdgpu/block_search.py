"""The search for one block: poses its tracks to the portfolio, and writes out the best as it goes.

What is learnt from the written code goes back into the search: values that find no registers, a loss at
another memory latency, a prologue that costs too much.
"""

import math
import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Protocol

from shadowfill.flows.amdgpu.bounding import Relaxed
from shadowfill.flows.amdgpu.candidates import Refusal, SearchHistory, differ_in_kind
from shadowfill.flows.amdgpu.objective import LoopClocks
from shadowfill.flows.amdgpu.permissions import as_allocated
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.amdgpu.shapes import MOST_TIGHTENINGS, planned, shaped, shapes, tightened
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Bound, Schedule
from shadowfill.oracle.splits import legal_orders
from shadowfill.solver.engine import II, Credit, Turn
from shadowfill.solver.portfolio import CPSAT, LOCAL, Portfolio, Track
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.lowering.freedom import Freedom
from shadowfill.targets.amdgpu.lowering.problem import Lowered, lower
from shadowfill.targets.amdgpu.lowering.site import Site

_WORTH_MORE_CODE = 1.01  # for each stage or copy of the kernel
_FIRST_TURNS, _GROWTH = 6, 3  # of the effort from one writing to the next
_POLISHING_TURNS = 30
_SECONDS_PER_OP = 0.001  # to write a schedule out and judge it, until that has been timed
_SEEDS_APART = 100  # from one turn to the next, since each track takes one
_SHARE_TO_FIT = 0.5  # of the time: if no schedule has found registers by then, the input's are kept
_MOST_RETRIES = 6  # of a schedule that was at its floor until it was written


class PlanJudge(Protocol):
    """Keeps the plans that are better than what it has."""

    history: SearchHistory

    @property
    def is_at_bound(self) -> bool: ...

    @property
    def seconds_needed(self) -> float: ...

    def offer(self, plan: Plan, found_by: str) -> Refusal | None: ...

    def set_bound(self, bound: Bound) -> None: ...


@dataclass
class SearchReport:
    """What the search learnt beside its rewrites. `heuristic` has a heuristic's own cycles."""

    bound: Bound
    obstacle: Turn | None = None
    heuristic: int | None = None
    credit: Credit = field(default_factory=Credit)
    notes: list[str] = field(default_factory=list)


class BlockSearch:
    """`before` has the launch and the options. `report` is brought up to date as the search goes."""

    def __init__(
        self, relaxed: Relaxed, before: Scores, judge: PlanJudge, report: SearchReport, budget: Budget
    ):
        self._relaxed, self._before, self._judge, self._report = relaxed, before, judge, report
        self._history, self._options = judge.history, before.options
        self._budget = replace(
            budget, listener=None, seed=budget.seed + _SEEDS_APART * (judge.history.turns - 1)
        )
        self._seconds_to_write = _SECONDS_PER_OP * len(relaxed.problem.ops)
        self._has_written = False

    def run(self, site: Site, freedom: Freedom, registers: RegisterLimits) -> None:
        """If nothing that the freedom allows can be written, the block is reordered in its own registers."""
        self._sizes = registers.sizes
        freedoms = (freedom, as_allocated(freedom, registers))[: 1 + (freedom.rename or freedom.is_framed)]
        for each in freedoms:
            self._patience = self._searching().part(_SHARE_TO_FIT) if each is not freedoms[-1] else None
            if self._judge.is_at_bound or self._has_written or self._report.obstacle:
                return
            if self._searching().is_spent:
                self._history.is_unfinished = True
                return
            self._pose(lower(site, each, legal_orders))
            self._search()
            portfolio, report = self._portfolio, self._report
            report.credit = report.credit.with_records(portfolio.records)
            if portfolio.bound.cycles > report.bound.cycles:
                report.bound, report.credit = portfolio.bound, replace(report.credit, bound_by="cpsat")
            report.obstacle = portfolio.obstacle

    def _searching(self) -> Budget:
        writing = self._seconds_to_write * self._options.candidates
        return self._budget.part(keep=self._judge.seconds_needed + writing)

    def _pose(self, lowered: Lowered) -> None:
        options, relaxed = self._options, self._relaxed
        self._lowered, self._tightenings = lowered, 0
        self._failed_limits: Mapping[str, int] = {}
        self._written: list[Schedule] = []
        self._clocks = LoopClocks(lowered, self._before) if lowered.site.is_loop else None
        engines = [name for name in (*LOCAL, *CPSAT) if self._clocks or name != "annealing"]
        self._portfolio = Portfolio(
            list(self._tracks()),
            self._clocks or II,
            relaxed.queued,
            self._report.bound,
            self._floor,
            [name for name in engines if options.engines in ("both", "local" if name in LOCAL else "cpsat")],
            seeks_proof=not (self._clocks and self._clocks.is_of_unit),
            tries_every_track=options.candidates > 1,
        )

    def _tracks(self) -> Iterator[Track]:
        """The likeliest first: two stages are enough for most loops."""
        lowered = self._lowered
        ranked = list(enumerate(shapes(lowered.site, lowered.freedom)))
        problems = {rank: shaped(lowered, *shape) for rank, shape in (*ranked[1:2], *ranked[2:], *ranked[:1])}
        if self._clocks is None:
            yield from (Track(problem, _WORTH_MORE_CODE**rank) for rank, problem in problems.items())
            return
        guides = [self._clocks.guided(lowered.problem, guide) for guide in self._clocks.guides]
        # Each shape and each guide comes up early, and then the other pairs.
        pairs = [(place, guide) for place in range(len(problems)) for guide in range(len(guides))]
        for place, guide in sorted(pairs, key=lambda pair: ((pair[1] - pair[0]) % len(guides), pair[0])):
            rank = list(problems)[place]
            shape, guided = problems[rank], guides[guide]
            edges = (*guided.edges, *shape.edges[len(guided.edges) :])
            yield Track(replace(guided, edges=edges, max_stages=shape.max_stages), _WORTH_MORE_CODE**rank)

    def _floor(self, bound: Bound) -> float:
        return self._clocks.floor(bound.cycles - self._relaxed.surplus) if self._clocks else bound.cycles

    def _search(self) -> None:
        portfolio, retries = self._portfolio, 0
        effort, history = _FIRST_TURNS * portfolio.turn, self._history
        earlier = [(one, name) for one, name in history.schedules if self._could_be_own(one)]
        for schedule, found_by in earlier:
            portfolio.offer(schedule, found_by)
        while portfolio.tracks:
            if self._searching().is_spent or (history.is_quick and self._has_written):
                history.is_unfinished = True
                break
            if self._tightenings and not self._has_written and self._patience and self._patience.is_spent:
                history.is_unfinished = True
                break
            portfolio.run(self._searching(), effort)
            self._judge.set_bound(portfolio.bound)
            if portfolio.is_over and self._clocks and self._clocks.prefer_slack():
                portfolio.polish(self._searching(), _POLISHING_TURNS * portfolio.turn)
            was_over, leader = portfolio.is_over, next(iter(portfolio.ranking), None)
            if (not self._write(leader)) if leader else self._loosen():
                effort = _FIRST_TURNS * portfolio.turn
            elif not was_over:
                effort *= _GROWTH
            elif leader and portfolio.is_at_floor and not self._judge.is_at_bound and retries < _MOST_RETRIES:
                retries += 1
                portfolio.look_further()
            else:
                break
        self._write_others()
        history.schedules = [one for one in history.schedules if one not in earlier]
        history.schedules += [(track.best, track.found_by) for track in portfolio.tracks if track.best]

    def _could_be_own(self, schedule: Schedule) -> bool:
        problem = self._lowered.problem
        is_as_long = len(schedule.times) == len(problem.ops) and len(schedule.wait_times) == len(
            problem.waits
        )
        return is_as_long and all(merge < len(problem.merges) for merge in schedule.merged)

    def _write_others(self) -> None:
        """The candidates that were asked for, or a stand-in for a leader that could not be written."""
        chosen: list[Schedule] = []
        for track in self._portfolio.ranking:
            schedule = track.best
            if (
                len(chosen) >= self._options.candidates
                or self._budget.part(keep=self._judge.seconds_needed).is_spent
            ):
                return
            is_new = schedule and all(differ_in_kind(schedule, other) for other in chosen)
            if schedule and is_new and self._write(track):
                chosen.append(schedule)

    def _write(self, track: Track) -> bool:
        """False if the search has to go on under new terms."""
        portfolio, started = self._portfolio, time.monotonic()
        if track.best is None or track.best in self._written:
            return track.best is not None
        plan = self._planned(track, track.best)
        if isinstance(plan, Plan):
            return self._offer(track, plan, started)
        self._put_by_another(track)
        self._tightenings, self._failed_limits = self._tightenings + 1, track.problem.limits
        for each in portfolio.tracks:
            each.problem = tightened(each.problem, plan)
        portfolio.reconsider(portfolio.tracks if self._tightenings < MOST_TIGHTENINGS else [])
        return False

    def _put_by_another(self, failed: Track) -> None:
        """Tighter limits cost the tracks their schedules: the next best is tried first, then the plainest."""
        others = [each for each in self._portfolio.ranking if each is not failed]
        plainest = sorted(others, key=lambda each: each.best.stages if each.best else 0)
        for track in dict.fromkeys([*others[:1], *plainest[: not self._has_written]]):
            started = time.monotonic()
            if track.best is None or track.best in self._written or self._searching().is_spent:
                return
            if isinstance(plan := self._planned(track, track.best), Plan):
                self._offer(track, plan, started)
                return

    def _loosen(self) -> bool:
        """Goes half the way back from limits within which nothing was found, if there is a way."""
        tracks, failed = self._portfolio.tracks, self._failed_limits
        limits = {
            name: (most + failed.get(name, most)) // 2 for name, most in tracks[0].problem.limits.items()
        }
        if limits == tracks[0].problem.limits:
            return False
        for track in tracks:
            track.problem = replace(track.problem, limits=limits)
        self._portfolio.reconsider(tracks)
        return True

    def _planned(self, track: Track, schedule: Schedule) -> Plan | dict[str, int]:
        lowered, copies = self._lowered, 1
        if self._clocks:
            lowered, schedule = self._clocks.for_writing(track.problem, schedule)
            copies = self._clocks.copies_worth_making(schedule)
        budget = self._budget.part(keep=self._judge.seconds_needed)
        return planned(lowered, schedule, self._sizes, budget, copies)

    def _offer(self, track: Track, plan: Plan, started: float) -> bool:
        portfolio = self._portfolio
        self._written.append(track.best or plan.schedule)
        refusal = self._judge.offer(replace(plan, lowered=self._lowered), track.found_by)
        self._seconds_to_write = time.monotonic() - started
        self._has_written |= refusal in (None, "no gain")
        if refusal == "latency":
            is_new = self._clocks and self._clocks.guard_latencies()
            portfolio.reconsider([each for each in portfolio.tracks if is_new or each is not track])
        elif refusal in ("trips", "checker"):
            fewer = plan.schedule.stages if refusal == "trips" or plan.schedule.stages > 1 else math.inf
            portfolio.reconsider(
                [t for t in portfolio.tracks if t.problem.max_stages < fewer and t is not track]
            )
        return refusal in (None, "no gain")
