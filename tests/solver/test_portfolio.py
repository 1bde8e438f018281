"""What every engine promises the portfolio, and how the portfolio shares its effort."""

from dataclasses import replace

import pytest
from small_problems import exhaustive_ii, legal_schedules, random_problem

from shadowfill.ir.budget import Budget
from shadowfill.oracle.schedule import check_schedule
from shadowfill.solver import portfolio
from shadowfill.solver.bounds import lower_bounds
from shadowfill.solver.cpsat.exact import Exact, takes_idle_slots
from shadowfill.solver.cpsat.windows import Windows
from shadowfill.solver.engine import II, Turn
from shadowfill.solver.local.annealing import Annealing
from shadowfill.solver.local.list_schedule import list_schedule
from shadowfill.solver.local.search import WindowPacking
from shadowfill.solver.portfolio import Portfolio, Track

ENGINES = [WindowPacking, Annealing, Exact, Windows]


def problem_and_start(seed):
    problem = replace(random_problem(seed, ["waits"], ops=7), limits={})
    problem = replace(problem, edges=tuple(replace(e, latency=max(1, e.latency)) for e in problem.edges))
    return problem, list_schedule(problem)


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_gives_legal_schedules_and_true_bounds_and_repeats(engine):
    for seed in range(3):
        problem, start = problem_and_start(seed)
        first, again = (engine().run(problem, start, II, 0.01, Budget.of(600, seed=seed)) for _ in range(2))
        assert first == again
        assert first.effort > 0
        assert not check_schedule(problem, first.schedule)
        assert first.bound is None or first.bound.cycles <= first.schedule.ii <= start.ii


@pytest.mark.parametrize("engine", ENGINES)
def test_an_engine_without_time_makes_no_move_and_claims_nothing(engine):
    problem, start = problem_and_start(0)
    turn = engine().run(problem, start, II, 1000.0, Budget.of(0))
    assert turn.moves == 0
    assert turn.bound in (None, lower_bounds(problem)[0])


@pytest.mark.parametrize("feature", ["plain", "block", "drains", "merges", "waits", "clauses", "pins"])
def test_where_idle_slots_are_said_to_fit_each_greater_ii_has_a_schedule(feature):
    tried = 0
    for seed in range(25):
        problem = random_problem(seed, [feature], ops=3)
        ops = tuple(replace(op, uses=tuple(replace(use, start=0) for use in op.uses)) for op in problem.ops)
        problem = replace(problem, ops=ops)
        if takes_idle_slots(problem) and (least := exhaustive_ii(problem, max_ii=5)):
            tried += 1
            assert next(legal_schedules(problem, least + 1), None), seed
    assert tried > 3


def test_effort_flows_to_the_engine_that_gains(monkeypatch):
    problem, start = problem_and_start(1)
    scores = iter(range(1000, 0, -5))

    class Falling:
        effort, last = 0.0, 1001

        def __call__(self, schedule):
            return self.last

    class Stand:
        def __init__(self, gains):
            self.gains = gains

        def run(self, problem, start, objective, effort, budget):
            objective.last = next(scores) if self.gains else objective.last
            return Turn(start, effort)

    monkeypatch.setattr(portfolio, "_new_engine", lambda name, _: Stand(name == "annealing"))
    bound = lower_bounds(problem)[0]
    both = Portfolio(
        [Track(problem)], Falling(), problem, bound, lambda _: 0, portfolio.LOCAL, seeks_proof=False
    )
    both.offer(start, "input")
    both.run(Budget.of(600), 90 * both.turn)
    idle, gaining = both.records
    assert idle.gains == 0 < gaining.gains
    assert gaining.runs > 5 * idle.runs > 0
    assert both.tracks[0].found_by == "annealing"
