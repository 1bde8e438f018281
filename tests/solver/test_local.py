"""The compiled local search, against exhaustive search and the independent judge of schedules."""

import random
from dataclasses import replace

import numpy as np
import pytest
from small_problems import exhaustive_ii, legal_schedules, random_problem

from shadowfill.ir.budget import Budget
from shadowfill.oracle.schedule import check_schedule, pressure_by_slot
from shadowfill.solver.engine import II
from shadowfill.solver.local import reordering
from shadowfill.solver.local.annealing import Annealing
from shadowfill.solver.local.list_schedule import as_written, in_slot_order, list_schedule, overflow, retimed
from shadowfill.solver.local.network import NodeTimes, network_of
from shadowfill.solver.local.search import PackingWalk, WindowPacking

FEATURES = ["plain", "block", "drains", "merges", "waits", "clauses"]


def ample(seed=0):
    return Budget.of(600, seed=seed)


@pytest.mark.parametrize("feature", FEATURES)
def test_packing_is_legal_and_nearly_always_as_short_as_exhaustive_search(feature):
    found = least = 0
    for seed in range(25):
        problem = random_problem(seed, [feature], ops=3)
        schedule = WindowPacking().run(problem, None, II, 0.002, ample(seed)).schedule
        optimum = exhaustive_ii(problem, max_ii=7)
        assert schedule is None or not check_schedule(problem, schedule), seed
        least += optimum is not None
        found += schedule is not None and schedule.ii == optimum
    assert found >= 0.85 * least > 10


@pytest.mark.parametrize("feature", FEATURES)
def test_every_kernel_on_a_long_walk_is_legal(feature):
    for seed in range(6):
        problem = replace(random_problem(seed, [feature], ops=14), limits={"all": 9})
        network = network_of(problem)
        walk = PackingWalk(network, as_written(network), seed)
        for _ in range(25):
            walk.run(8)
            assert (best := walk.best()) is None or not check_schedule(problem, best), seed


@pytest.mark.parametrize("seed", range(10))
def test_overflow_is_what_the_judge_counts(seed):
    problem = replace(random_problem(seed, ops=12), limits={"all": 4, "fpr": 3})
    network = network_of(problem)
    schedule = as_written(network)
    held = pressure_by_slot(problem, schedule)
    over = sum(max(0, count - limit) for name, limit in problem.limits.items() for count in held[name])
    assert overflow(network, network.kernel_of(schedule)) == over


@pytest.mark.parametrize("feature", ["plain", "waits", "merges", "drains"])
def test_any_slide_leaves_an_order_that_can_be_timed(feature):
    for seed in range(8):
        rng, problem = random.Random(seed), replace(random_problem(seed, [feature], ops=10), limits={})
        problem = replace(problem, edges=tuple(replace(e, latency=max(1, e.latency)) for e in problem.edges))
        network = network_of(problem)
        kernel, size = network.kernel_of(list_schedule(problem)), network.size
        times = kernel.times // kernel.ii * size
        times[in_slot_order(network, kernel)] += np.arange(size)
        kernel, scratch = NodeTimes(size, times, kernel.merged), np.zeros((3, size), np.int64)
        for _ in range(60):
            move = rng.randrange(reordering.MOVES if problem.merges else reordering.TOGGLE_MERGES)
            node = problem.merges[0].parts[0] if move == reordering.TOGGLE_MERGES else rng.randrange(size)
            distance = rng.choice((1, -1)) * rng.randint(1, size)
            reordering.change(
                network.tables, times, kernel.merged, scratch, move, node, distance, rng.randint(1, 4)
            )
            assert sorted(times % size) == list(range(size))
            assert not check_schedule(problem, retimed(problem, network.schedule_of(kernel))), seed


class Displacement:
    """How far the ops stand from a wanted order: an objective that no II tells."""

    effort = 1e-5

    def __init__(self, wanted):
        self.wanted = wanted

    def __call__(self, schedule):
        order = sorted(range(len(schedule.times)), key=schedule.times.__getitem__)
        return 1 + sum(abs(place - self.wanted[op]) for place, op in enumerate(order))


@pytest.mark.parametrize("seed", range(8))
def test_annealing_finds_the_best_order_of_all(seed):
    problem = replace(random_problem(seed, ops=4), max_stages=1, limits={})
    edges = tuple(replace(edge, latency=1) for edge in problem.edges)
    ops = tuple(replace(op, uses=op.uses[:1]) for op in problem.ops)
    problem = replace(problem, ops=ops, edges=edges, resources={"issue": 1})
    objective = Displacement(random.Random(seed).sample(range(4), 4))
    found = Annealing().run(problem, list_schedule(problem), objective, 0.02, ample(seed)).schedule
    assert not check_schedule(problem, found)
    assert objective(found) == min(map(objective, legal_schedules(problem, 4)))
