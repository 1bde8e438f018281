"""The engine that anneals the order of a kernel, for an objective that looks at the order alone."""

import math
from random import Random

import numpy as np

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.solver.engine import Objective, Turn
from shadowfill.solver.local import reordering
from shadowfill.solver.local.list_schedule import in_slot_order, overflow, retimed
from shadowfill.solver.local.network import Network, NodeTimes, network_of

_HEAT = 0.0005  # the mean share of the objective by which a move may lose
_MOVES = {
    reordering.SLIDE: 3,
    reordering.SHIFT_KIND: 3,
    reordering.SPREAD_KIND: 2,
    reordering.SLIDE_RUN: 2,
    reordering.SINK_WAITS: 2,
    reordering.TOGGLE_MERGES: 1,
}
_MOST_NODES = 24  # in one move
_EFFORT_PER_MOVE, _EFFORT_PER_NODE = 4e-5, 1.5e-7


class Annealing:
    name = "annealing"

    def __init__(self) -> None:
        self._random: Random | None = None

    def run(
        self, problem: Problem, start: Schedule | None, objective: Objective, effort: float, budget: Budget
    ) -> Turn:
        if start is None:
            return Turn(None, _EFFORT_PER_MOVE)
        network = network_of(problem)
        random = self._random = self._random or Random(budget.seed)
        mover = _Mover(network, random)
        best = current = _as_order(network, start)
        least = now = objective(start)
        spent, moves = 0.0, 0
        while spent < effort and not budget.is_spent:
            spent, moves = spent + _EFFORT_PER_MOVE + _EFFORT_PER_NODE * network.size, moves + 1
            kernel = mover.neighbour(current)
            if kernel is None or overflow(network, kernel):
                continue
            score, spent = objective(network.schedule_of(kernel)), spent + objective.effort
            if score <= now - _HEAT * least * math.log(1 - random.random()):
                current, now = kernel, score
                if score <= least:
                    best, least = kernel, score
        return Turn(retimed(problem, network.schedule_of(best)), spent, moves=moves)


def _as_order(network: Network, schedule: Schedule) -> NodeTimes:
    kernel = network.kernel_of(schedule)
    times = kernel.times // kernel.ii * network.size
    times[in_slot_order(network, kernel)] += np.arange(network.size)
    return NodeTimes(network.size, times, kernel.merged)


class _Mover:
    def __init__(self, network: Network, random: Random):
        self._tables, self._random = network.tables, random
        self._scratch = np.zeros((3, network.size), np.int64)
        nodes = network.tables.nodes[: network.size]
        # A kind with few ops, such as the barriers, is moved as often as one with many.
        kinds = [np.flatnonzero(nodes["kind"] == kind).tolist() for kind in np.unique(nodes["kind"])]
        self._pools = {move: [*kinds, *[list(range(network.size))] * (len(kinds) // 2)] for move in _MOVES}
        self._pools[reordering.SINK_WAITS] = [np.flatnonzero(nodes["is_wait"]).tolist()]
        self._pools[reordering.TOGGLE_MERGES] = [np.flatnonzero(nodes["merge"] >= 0).tolist()]
        self._moves = [move for move, weight in _MOVES.items() for _ in range(weight) if self._pools[move][0]]

    def neighbour(self, kernel: NodeTimes) -> NodeTimes | None:
        """None if the move changed nothing."""
        random, times, merged = self._random, kernel.times.copy(), kernel.merged.copy()
        move = random.choice(self._moves)
        node = random.choice(random.choice(self._pools[move]))
        sign = 1 if move == reordering.SINK_WAITS else random.choice((1, -1))
        distance = sign * int(kernel.ii ** random.random())
        count = 1 if move == reordering.SLIDE else int(_MOST_NODES ** random.random())
        reordering.change(self._tables, times, merged, self._scratch, move, node, distance, count)
        is_same = times.tobytes() == kernel.times.tobytes() and merged.tobytes() == kernel.merged.tobytes()
        return None if is_same else NodeTimes(kernel.ii, times, merged)
