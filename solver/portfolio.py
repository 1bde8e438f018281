"""The least II of a problem, with a proof where the budget allows one.

Feasibility is not monotonic in the II, so each II below the result is refuted by itself.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from shadowfill.ir.budget import Budget
from shadowfill.ir.dependences import without_cautious_edges
from shadowfill.ir.problem import Bound, Problem, Schedule, Status
from shadowfill.oracle.schedule import check_schedule
from shadowfill.solver.bounds import lower_bounds
from shadowfill.solver.cpsat.attempt import decide
from shadowfill.solver.cpsat.infeasibility import Obstacle, find_obstacle, longest_useful_ii
from shadowfill.solver.cpsat.polish import polished
from shadowfill.solver.cpsat.reasons import explain_refutation
from shadowfill.solver.cpsat.time_ranges import Space
from shadowfill.solver.cpsat.windows import Windows

_FIRST_EFFORT = 0.25
_EFFORT_GROWTH = 3


@dataclass(frozen=True)
class Outcome:
    """`bound` says why there is no schedule below its cycles, or none at all if the status is infeasible.

    `too_small` then names pressure sets whose limits cannot be met together.
    """

    schedule: Schedule | None
    status: Status
    bound: Bound
    too_small: tuple[str, ...] = ()


def search(
    problem: Problem,
    budget: Budget,
    incumbents: Iterable[Schedule | None] = (),
    bound: Bound | None = None,
    polish: bool = True,
) -> Outcome:
    """Starts from the best legal one of `incumbents`, and from `bound` in place of `lower_bounds`.

    With `polish`, a short search for fewer stages and then for less pressure follows.
    """
    legal = [schedule for schedule in incumbents if schedule and not check_schedule(problem, schedule)]
    best = min(legal, key=lambda schedule: (schedule.ii, schedule.stages), default=None)
    bound = bound or lower_bounds(problem)[0]
    state = _Search(problem, budget, best, bound.cycles)
    if obstacle := state.run():
        return Outcome(None, "infeasible", Bound(state.low, "pressure", obstacle.reason), obstacle.sets)
    best = state.best
    if state.low > bound.cycles:
        bound = explain_refutation(problem, state.low - 1, bound, best, budget)
    if best is None:
        return Outcome(None, "unknown", bound)
    if polish:
        best = polished(problem, best, budget)
    return Outcome(best, "optimal" if best.ii == bound.cycles else "feasible", bound)


class _Search:
    """Closes in from both sides, with more effort in each round."""

    def __init__(self, problem: Problem, budget: Budget, best: Schedule | None, low: int):
        self.problem, self.budget, self.best, self.low = problem, budget, best, low
        self.refuted: set[int] = set()
        self.closed: set[int] = set()  # also those that only cautious edges may rule out
        self.effort = _FIRST_EFFORT

    def run(self) -> Obstacle | None:
        self._report()
        if self.budget.is_spent or (self.best and self.best.ii <= self.low):
            return None
        self.space, bold = Space(self.problem), without_cautious_edges(self.problem)
        self.bold = self.space if bold is self.problem else Space(bold)
        self.ceiling = max(self.low, longest_useful_ii(self.problem))
        windows = Windows(self.space, self.budget)
        while self._open() and not self.budget.is_spent:
            if self.best is None and (obstacle := self._find_any()):
                return obstacle
            if self.best and self._open():
                self.best = windows.shorten(self.best, self._open()[0], self.effort)
            while self._open() and self._try(self._open()[0]):
                pass
            while self.best and len(self._open()) > 1 and self._try(self._open()[-1]):
                pass
            self.effort *= _EFFORT_GROWTH
        if self.best is None and self.low > self.ceiling:
            return find_obstacle(self.bold.problem, self.effort, self.budget) or Obstacle.of(
                self.problem, list(self.problem.limits)
            )
        return None

    def _open(self) -> list[int]:
        end = self.best.ii if self.best else self.ceiling + 1
        return [ii for ii in range(self.low, end) if ii not in self.closed]

    def _find_any(self) -> Obstacle | None:
        """Tries IIs ever further above the bound. Limits that none meets are told apart early."""
        step = 0
        while self.best is None and step < len(self._open()) and not self.budget.is_spent:
            self._try(self._open()[step])
            if (
                self.best is None
                and step == 1
                and (obstacle := find_obstacle(self.bold.problem, self.effort, self.budget))
            ):
                return obstacle
            step = 2 * step + 1
        return None

    def _try(self, ii: int) -> bool:
        """Whether the II was decided."""
        answer = decide(self.bold, ii, self.effort, self.budget)
        if answer.is_refuted:
            self.refuted.add(ii)
        elif answer.schedule and check_schedule(self.problem, answer.schedule):
            answer = decide(self.space, ii, self.effort, self.budget)
        if answer.is_refuted:
            self.closed.add(ii)
        self.best = answer.schedule or self.best
        while self.low in self.refuted:
            self.low += 1
        self._report()
        return answer.is_decided

    def _report(self) -> None:
        self.budget.report(cycles=self.best.ii if self.best else None, bound=self.low)
