"""The least II of a problem, with a proof where the budget allows one.

Feasibility need not be monotonic in the II, so each II below the result is refuted by itself, unless an
idle slot can be put into any schedule of the problem.
"""

from shadowfill.ir.budget import Budget
from shadowfill.ir.dependences import without_cautious_edges
from shadowfill.ir.problem import Bound, Problem, Schedule
from shadowfill.oracle.schedule import check_schedule
from shadowfill.solver.bounds import lower_bounds
from shadowfill.solver.cpsat.attempt import decide
from shadowfill.solver.cpsat.infeasibility import Obstacle, find_obstacle, longest_useful_ii
from shadowfill.solver.cpsat.reasons import explain_refutation
from shadowfill.solver.cpsat.time_ranges import Space
from shadowfill.solver.engine import Objective, Turn

_FIRST_EFFORT = 0.25
_EFFORT_GROWTH = 3


class Exact:
    """CP-SAT on the whole problem. An II that it left open is begun anew, so each run takes more effort."""

    name = "cpsat"

    def __init__(self, bound: Bound | None = None):
        """`bound` holds for every problem that it is given."""
        self._given = bound
        self._search: _Search | None = None

    def run(
        self, problem: Problem, start: Schedule | None, objective: Objective, effort: float, budget: Budget
    ) -> Turn:
        if self._search is None or self._search.problem is not problem:
            self._search = _Search(problem, self._given or lower_bounds(problem)[0], budget)
        search = self._search
        if (
            start
            and (search.best is None or start.ii < search.best.ii)
            and not check_schedule(problem, start)
        ):
            search.best = start
        search.budget = budget
        return search.round()


def takes_idle_slots(problem: Problem) -> bool:
    """Whether a schedule stays legal with an idle slot put in, so that each greater II has one too.

    That shortens no distance from an op to a later one, and the new slot holds no more values than the one
    before it. Only a use that starts late, or an edge that points back in time, could then be broken.
    """
    uses = (
        use for each in (*(op.uses for op in problem.ops), *(m.uses for m in problem.merges)) for use in each
    )
    edges = (*problem.edges, *(edge for fusion in problem.fusions for edge in fusion.adds))
    return not any(use.start for use in uses) and all(edge.latency >= 0 for edge in edges)


class _Search:
    """Closes in from both sides."""

    def __init__(self, problem: Problem, simple: Bound, budget: Budget):
        self.problem, self.budget, self.simple, self.low = problem, budget, simple, simple.cycles
        self.bound = simple
        self.best: Schedule | None = None
        self.refuted: set[int] = set()
        self.closed: set[int] = set()  # also those that only cautious edges may rule out
        self.effort, self.tries = _FIRST_EFFORT, 0
        self.space, bold = Space(problem), without_cautious_edges(problem)
        self.bold = self.space if bold is problem else Space(bold)
        self.ceiling = max(self.low, longest_useful_ii(problem))
        self.is_monotonic = takes_idle_slots(problem)

    def round(self) -> Turn:
        self.tries = 0
        obstacle = None if self.best else self._find_any()
        if self.best and self.is_monotonic:
            self._bisect()
        else:
            while not obstacle and self._open() and self._try(self._open()[0]):
                pass
            while self.best and len(self._open()) > 1 and self._try(self._open()[-1]):
                pass
        if self.best is None and self.low > self.ceiling and not obstacle:
            obstacle = find_obstacle(self.bold.problem, self.effort, self.budget)
            obstacle = obstacle or Obstacle.of(self.problem, list(self.problem.limits))
        spent, self.effort = max(3, self.tries) * self.effort, _EFFORT_GROWTH * self.effort
        if obstacle:
            return Turn(
                None, spent, Bound(self.low, "pressure", obstacle.reason), obstacle.sets, is_done=True
            )
        if self.low > self.bound.cycles:
            self.bound = explain_refutation(self.problem, self.low - 1, self.simple, self.best, self.budget)
        return Turn(self.best, spent, self.bound, is_done=not self._open())

    def _bisect(self) -> None:
        """The bound is often met, and the best is often the least, so those two are tried first."""
        if self._open() and not self._try(self._open()[0]) and len(self._open()) == 1:
            return
        while self._open() and self._try(self._open()[-1]):
            pass
        between = self._open()[1:-1]
        while between and not self.budget.is_spent:
            middle = between[len(between) // 2]
            is_decided = self._try(middle)
            between = [ii for ii in between if ii in self._open() and (is_decided or ii < middle)]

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
        self.tries += 1
        answer = decide(self.bold, ii, self.effort, self.budget)
        covered = range(self.low if self.is_monotonic else ii, ii + 1)
        if answer.is_refuted:
            self.refuted.update(covered)
        elif answer.schedule and check_schedule(self.problem, answer.schedule):
            answer = decide(self.space, ii, self.effort, self.budget)
        if answer.is_refuted:
            self.closed.update(covered)
        self.best = answer.schedule or self.best
        while self.low in self.refuted:
            self.low += 1
        self._report()
        return answer.is_decided

    def _report(self) -> None:
        self.budget.report(cycles=self.best.ii if self.best else None, bound=self.low)
