"""The search for one block: from a plain reordering up to overlapped, unrolled iterations.

The walk's effort is counted in moves, not seconds, so a search that ends in a proof ends alike each time.
"""

import time
from dataclasses import replace
from typing import Protocol

from shadowfill.flows.amdgpu.permissions import as_allocated, shapes
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.flows.amdgpu.rung import Rung
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Bound, Problem
from shadowfill.oracle.splits import legal_orders
from shadowfill.solver.portfolio import Outcome, search
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.lowering.freedom import Freedom
from shadowfill.targets.amdgpu.lowering.problem import lower
from shadowfill.targets.amdgpu.lowering.site import Site

_MOVES_PER_OP, _MOST_MOVES = 6, 2000  # in a round of the walk
_FIRST_MOVES = 500  # rounds double from here, so that a long loop shows most of its gain early
_GLANCE = 100  # moves for a plain reordering that only stands in until there is something better
_WORTH_MORE_CODE = 0.01
_TIGHTENINGS, _EASINGS = 8, 3
_EASING_SHARE = 4  # a round has so many times the moves of an easing or a tightening
_SECONDS_PER_OP = 0.001  # to write a schedule out and judge it, until that has been timed
_NONE = 1 << 30  # the cycles of no schedule
_SMALL = 160  # ops up to which CP-SAT decides a whole loop as a rule


class Judge(Protocol):
    """Keeps the plans that are better than what it has, which takes `cycles`."""

    @property
    def cycles(self) -> int | None: ...

    @property
    def missing(self) -> int: ...

    @property
    def seconds_needed(self) -> float: ...

    def offer(self, plan: Plan) -> bool: ...


class Ladder:
    """`relaxed` is the problem for which `bound` holds. `obstacle` is a proof that it has no schedule."""

    def __init__(self, relaxed: Problem, bound: Bound, judge: Judge, budget: Budget):
        self.bound = bound
        self.obstacle: Outcome | None = None
        self._relaxed, self._judge, self._budget = relaxed, judge, budget
        self._most_moves = min(_MOVES_PER_OP * len(relaxed.ops), _MOST_MOVES)
        self._moves = min(self._most_moves, _FIRST_MOVES)
        self._seconds_to_finish = _SECONDS_PER_OP * len(relaxed.ops)
        self._fruitful: set[Rung] = set()

    def climb(self, site: Site, freedom: Freedom, registers: RegisterLimits) -> None:
        seed = self._budget.seed
        if self._is_over:
            return
        rungs = [
            Rung(lower(site, as_allocated(freedom, registers), legal_orders), 1, 1, registers.sizes, seed)
        ]
        if freedom.rename or freedom.is_framed:
            self._round(rungs[0], min(_GLANCE, self._moves))
        if (freedom.rename or freedom.is_framed) and not self._is_over:
            lowered = lower(site, freedom, legal_orders)
            rungs = [Rung(lowered, *shape, registers.sizes, seed) for shape in shapes(site, freedom)]
        rung = self._ascend(rungs, rungs[0])
        is_settled = not self._is_over and self._decide(rungs, rung)
        while not is_settled and not self._is_over:
            rung = self._ascend(rungs, rung)
        best = min(rungs, key=lambda each: each.schedule.ii if each.schedule else _NONE)
        for _ in range(_EASINGS * self._judge.missing):
            if self._judge.missing:
                self._propose(best, self._moves)

    @property
    def _best(self) -> int:
        return self._judge.cycles or _NONE

    @property
    def _is_over(self) -> bool:
        is_proved = self._best <= self.bound.cycles
        return is_proved or self.obstacle is not None or self._searching().is_spent

    def _left(self, keep: float = 0.0) -> Budget:
        return replace(self._budget, listener=None).part(keep=self._judge.seconds_needed + keep)

    def _searching(self) -> Budget:
        return self._left(self._seconds_to_finish * (1 + self._judge.missing))

    def _ascend(self, rungs: list[Rung], rung: Rung) -> Rung:
        """Stays on a rung while it gains, and takes a higher one only for a gain that is worth its code."""
        while self._round(rung, self._moves) or (self._moves < self._most_moves and not self._is_over):
            self._moves = min(2 * self._moves, self._most_moves)
        for higher in rungs[rungs.index(rung) + 1 :]:
            if self._is_over:
                break
            higher.heed(rung)
            higher.adopt(rung.schedule)
            reached = min(self._best, rung.schedule.ii if rung.schedule else _NONE)
            goal = max(self.bound.cycles, int(reached * (1 - _WORTH_MORE_CODE)))
            if self._round(higher, self._moves, goal):
                return self._ascend(rungs, higher)
        return rung

    def _round(self, rung: Rung, moves: int, goal: int | None = None) -> bool:
        """Whether the rung gained, and came down to the `goal`."""
        before = rung.schedule
        if not self._is_over:
            rung.walk(self._searching(), self.bound.cycles, moves)
        if rung.schedule is None or (goal and rung.schedule.ii > goal):
            return False
        if rung.schedule.ii < self._best:
            self._propose(rung, moves)
        after = rung.schedule
        return after is not None and (bool(goal) or before is None or after.ii < before.ii)

    def _propose(self, rung: Rung, moves: int) -> None:
        """Offers the rung's schedule, eased again each time that it is refused."""
        plan = self._fitted(rung, moves)
        for _ in range(_EASINGS if plan else 0):
            rung.ease(self._searching(), moves // _EASING_SHARE)
            started = time.monotonic()
            plan = rung.plan(self._left()) or plan
            is_taken = plan is not None and self._judge.offer(plan)
            self._seconds_to_finish = time.monotonic() - started
            if is_taken:
                self._fruitful.add(rung)
            if is_taken or self._searching().is_spent:
                return
        if plan and plan.schedule.merged and rung not in self._fruitful:
            rung.split_all()
            self._round(rung, min(_GLANCE, moves))

    def _fitted(self, rung: Rung, moves: int) -> Plan | None:
        """While the schedule's values find no registers, the rung walks on with fewer."""
        for _ in range(_TIGHTENINGS):
            if (plan := rung.plan(self._left())) or self._searching().is_spent:
                return plan
            rung.tighten()
            rung.walk(self._searching(), self.bound.cycles, moves // _EASING_SHARE)
        return None

    def _decide(self, rungs: list[Rung], rung: Rung) -> bool:
        """Runs CP-SAT on the whole problem. Whether that left nothing to search for."""
        top, relaxed = rungs[-1], self._relaxed
        share = 0.6 if len(relaxed.ops) <= _SMALL or self._judge.cycles is None else 0.1
        budget = self._searching().part(share)
        is_alike = (top.problem.ops, top.problem.waits) == (relaxed.ops, relaxed.waits)
        outcome = search(relaxed, budget, [rung.schedule] if is_alike else [], self.bound, polish=False)
        if outcome.status == "infeasible":
            self.obstacle = outcome
            return True
        self.bound = outcome.bound
        self._budget.report(bound=self.bound.cycles)
        is_complete = not budget.is_spent
        found = outcome.schedule if is_alike else None
        if not self._is_over and not top.admits(found):
            budget = self._searching().part(share)
            found = search(top.problem, budget, [rung.schedule], self.bound, polish=False).schedule
            is_complete = not budget.is_spent
        if found and found.ii < self._best:
            lowest = next(each for each in rungs if each.admits(found))
            lowest.adopt(found)
            self._propose(lowest, self._moves)
        return is_complete and found is not None and found.ii >= self._best
