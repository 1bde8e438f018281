from dataclasses import replace

import pytest
from small_problems import FEATURES, exhaustive_ii, random_problem

from shadowfill.heuristics.baseline_graph import BaselineGraph
from shadowfill.heuristics.ims import iterative_schedule
from shadowfill.heuristics.sms import swing_schedule
from shadowfill.heuristics.sms_order import swing_order
from shadowfill.heuristics.sms_pressure import detector_pressure, refused_sets
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import ISSUE, Edge, Op, Problem, Schedule, Use, Value
from shadowfill.oracle.schedule import check_schedule, peak_pressure

both = pytest.mark.parametrize("scheduler", [swing_schedule, iterative_schedule])


def loop(size, edges, **fields):
    ops = tuple(Op(f"op{index}", (Use(ISSUE),)) for index in range(size))
    return Problem({ISSUE: 1}, ops, tuple(edges), **{"max_stages": 4, **fields})


def long_lived(limit):
    """One value that lives 8 cycles, so ceil(8 / II) copies of it overlap."""
    return loop(
        2, [Edge(0, 1, 8, value=0)], values=(Value("x", 0, {"r": 1}),), limits={"r": limit}, max_stages=9
    )


@both
@pytest.mark.parametrize("feature", ["plain", "block", "drains", "merges", "fusions", "waits", "clauses"])
def test_schedules_are_legal_without_the_checkers_help(scheduler, feature):
    problems = [replace(random_problem(seed, [feature], ops=10), limits={}) for seed in range(25)]
    found = [(problem, schedule) for problem in problems if (schedule := scheduler(problem))]
    assert [check_schedule(problem, schedule) for problem, schedule in found] == [[]] * len(found)
    assert len(found) >= (25 if scheduler is iterative_schedule else 18)


def test_ims_schedules_problems_with_every_feature_at_once():
    for seed in range(25):
        problem = replace(random_problem(seed, list(FEATURES)[1:], ops=10), limits={})
        assert iterative_schedule(problem, accept=lambda it, problem=problem: not check_schedule(problem, it))


@both
def test_most_small_loops_get_their_optimal_ii(scheduler):
    problems = [replace(random_problem(seed, ops=4), limits={}) for seed in range(40)]
    hits = [
        (schedule := scheduler(problem)) and schedule.ii == exhaustive_ii(problem) for problem in problems
    ]
    assert hits.count(True) >= 32


@both
def test_a_recurrence_over_two_iterations_sets_the_ii(scheduler):
    assert scheduler(loop(2, [Edge(0, 1, 6), Edge(1, 0, 5, distance=2)])).ii == 6


@both
def test_the_branch_issues_last_in_the_first_stage(scheduler):
    problem = loop(4, [Edge(0, 1, 5), Edge(2, 3, 1)], last=3)
    schedule = scheduler(problem)
    assert schedule.times[3] == schedule.ii - 1
    assert schedule.stages > 1


@both
def test_a_spent_budget_or_an_op_that_fits_nowhere_gives_none(scheduler):
    assert scheduler(loop(2, []), Budget.of(0)) is None
    assert scheduler(Problem({ISSUE: 1}, (Op("wide", (Use(ISSUE), Use(ISSUE))),), ())) is None


def test_swing_takes_the_tightest_recurrence_first_and_then_its_neighbours():
    edges = [Edge(0, 1, 1), Edge(1, 2, 4), Edge(2, 1, 4, 1), Edge(2, 3, 1), Edge(4, 4, 2, 1)]
    assert list(swing_order(BaselineGraph(loop(5, edges), frozenset()))) == [2, 1, 4, 3, 0]


def test_the_detector_raises_the_ii_and_its_margin_raises_it_further():
    assert swing_schedule(long_lived(2), margin=None).ii == 2
    assert swing_schedule(long_lived(2)).ii == 5
    assert swing_schedule(long_lived(2), margin=50).ii == 9


def test_the_margin_is_a_share_of_the_limit_rounded_down():
    def refused(live, limit):
        problem = loop(1, [], values=(Value("base", None, {"r": live}),), limits={"r": limit})
        return refused_sets(problem, Schedule(1, (0,)))

    assert (refused(19, 19), refused(19, 20), refused(20, 20)) == ([], [], ["r"])


def test_the_detector_frees_an_operand_at_the_instruction_that_reads_it():
    values = (Value("a", 0, {"r": 1}), Value("b", 1, {"r": 1}))
    problem = loop(3, [Edge(0, 1, 1, value=0), Edge(1, 2, 1, value=1)], values=values, limits={"r": 1})
    assert detector_pressure(problem, Schedule(3, (0, 1, 2))) == {"r": 1}


def test_the_detector_counts_the_overlap_of_iterations_as_the_checker_does():
    schedule = Schedule(3, (0, 8))
    assert detector_pressure(long_lived(9), schedule) == peak_pressure(long_lived(9), schedule) == {"r": 3}


@both
def test_a_streaming_loop_with_a_pointer_and_a_branch_reaches_its_resource_bound(scheduler):
    load, multiply, store, step, count, branch = range(6)
    edges = [Edge(load, multiply, 4), Edge(multiply, store, 4), Edge(count, branch, 1)]
    edges += [Edge(step, user, 1, distance=1) for user in (load, store, step)] + [Edge(count, count, 1, 1)]
    assert scheduler(loop(6, edges, last=branch)).ii == 6
