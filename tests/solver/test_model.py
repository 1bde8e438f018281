"""Each encoding decides each II as an exhaustive search does."""

import random
from dataclasses import replace

import pytest
from small_problems import FEATURES, legal_schedules, random_problem

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import ISSUE, Clause, Count, Edge, Need, Op, Problem, Use, Wait
from shadowfill.solver.bounds import lower_bounds
from shadowfill.solver.cpsat.attempt import BOOLEANS, INTERVALS, Attempt, race
from shadowfill.solver.cpsat.time_ranges import Space


def has_schedule(space, ii, method):
    ranges = space.ranges(ii)
    if ranges is None:
        return False
    [answer] = race([Attempt(space.problem, ranges, method, 100)], Budget.of(600), bool)
    assert answer.is_decided
    return answer.schedule is not None


def assert_agrees_with_exhaustive_search(problem, max_ii):
    space, bound = Space(problem), lower_bounds(problem)[0]
    for ii in range(1, max_ii + 1):
        exists = next(legal_schedules(problem, ii), None) is not None
        assert has_schedule(space, ii, BOOLEANS) == exists, ii
        assert has_schedule(space, ii, INTERVALS) == exists, ii
        assert not exists or bound.cycles <= ii, bound


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("feature", ["plain", *FEATURES])
def test_one_feature(feature, seed):
    assert_agrees_with_exhaustive_search(random_problem(seed, [feature], ops=3), max_ii=6)


@pytest.mark.parametrize("seed", range(60))
def test_features_together(seed):
    features = random.Random(seed).sample(sorted(FEATURES), 3)
    assert_agrees_with_exhaustive_search(random_problem(seed, features, ops=3), max_ii=6)


def counted_problem(seed):
    """Three loads of unlike latencies on one counter, and up to two waits."""
    rng = random.Random(seed)
    ops = tuple(
        Op(f"load{index}", (Use(ISSUE),), (Count("vm", rng.choice([2, 4, 7]), rng.random() < 0.75),))
        for index in range(3)
    )
    waits = []
    for _ in range(rng.randint(1, 2)):
        source, reader = rng.choice([None, 0, 1, 2]), rng.randrange(3)
        need = Need(reader, int(source is not None and reader <= source))
        waits.append(Wait("vm", source, (need,), rng.randint(0, 1) if source is None else 0))
    edges = tuple(Edge(op, op + 1, rng.randint(0, 1)) for op in range(2))
    problem = Problem(
        {ISSUE: rng.choice([1, 1, 2])}, ops, edges, waits=tuple(waits), max_stages=rng.choice([1, 1, 2])
    )
    return replace(problem, counters={"vm": rng.choice([0, 1, 2, 15])})


@pytest.mark.parametrize("seed", range(30))
def test_counters(seed):
    assert_agrees_with_exhaustive_search(counted_problem(seed), max_ii=5)


def test_a_clause_is_broken_round_the_back_edge_too():
    ops = (Op("first", (Use(ISSUE),)), Op("second", (Use(ISSUE),)))
    clause = Clause(frozenset({0, 1}), frozenset({(0, 1), (1, 0)}))
    space = Space(Problem({ISSUE: 1}, ops, (), clauses=(clause,)))
    assert [has_schedule(space, ii, INTERVALS) for ii in (2, 3, 4)] == [False, False, True]


def test_only_delayed_uses_wait_for_the_drains_of_a_resource_with_two_units():
    long = Op("long", (Use("pipe", drain=2),))
    delayed = Op("delayed", (Use("pipe", cycles=2, after_drain=True),))
    assert_agrees_with_exhaustive_search(Problem({"pipe": 2}, (long, long, long, delayed), ()), max_ii=5)
