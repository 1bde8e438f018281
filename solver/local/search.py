"""The engine that shortens the II by packing windows of the kernel, and samples what it passes."""

import numpy as np

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.solver.engine import Objective, Turn
from shadowfill.solver.local import placement
from shadowfill.solver.local.idle_slots import with_idle_slots
from shadowfill.solver.local.list_schedule import as_written
from shadowfill.solver.local.network import Network, NodeTimes, network_of

_EFFORT_PER_NODE = 3e-7  # in one move
_SAMPLING_SHARE = 0.4  # of the effort, at most, goes into the objective
_LEAST_MOVES, _SAMPLE_EFFORT_PER_NODE = 20, 8e-6


class WindowPacking:
    name = "local"

    def __init__(self) -> None:
        self._walk: PackingWalk | None = None

    def run(
        self, problem: Problem, start: Schedule | None, objective: Objective, effort: float, budget: Budget
    ) -> Turn:
        network, walk = network_of(problem), self._walk
        if walk is None or walk.network is not network or (start and start.ii < walk.ii):
            if not (start := start or as_written(network)):
                return Turn(None, 0, is_done=True)
            walk = self._walk = PackingWalk(network, start, budget.seed)
        move, sample = (
            _EFFORT_PER_NODE * network.size,
            objective.effort + _SAMPLE_EFFORT_PER_NODE * network.size,
        )
        moves = max(_LEAST_MOVES, round(sample / _SAMPLING_SHARE / move))
        best, least, spent, made = None, np.inf, 0.0, 0
        while spent < effort and not budget.is_spent:
            before = walk.ii
            walk.run(moves)
            spent, made = spent + moves * move, made + moves
            # While the II falls quickly, only the last kernel is worth a look.
            if (walk.ii >= before or spent >= effort) and (schedule := walk.best()):
                spent += sample
                if (score := objective(schedule)) <= least:
                    best, least = schedule, score
        return Turn(best, spent, moves=made)


class PackingWalk:
    """Its best kernel is the one least over the limits, then the shortest, and then the latest."""

    def __init__(self, network: Network, start: Schedule, seed: int):
        self.network, tables, kernel = network, network.tables, network.kernel_of(start)
        longest = 2 * kernel.ii + 8 * tables.reach
        self._work = placement.new_workspace(tables, longest)
        self._work.window["random"] = np.random.default_rng(seed).integers(1 << 62)
        self._iis = np.array([kernel.ii] * 2, np.int64)
        self._times, self._merged = np.array([kernel.times] * 3), np.array([kernel.merged] * 2)
        self._excess = np.zeros((2, len(tables.spare), longest), np.int32)

    @property
    def ii(self) -> int:
        return int(self._iis[1])

    def run(self, moves: int) -> None:
        placement.walk(
            self.network.tables, self._work, self._iis, self._times, self._merged, self._excess, moves
        )

    def best(self) -> Schedule | None:
        """None while it is over the limits."""
        network, kernel = self.network, NodeTimes(self.ii, self._times[1], self._merged[1])
        if placement.overflow(network.tables, kernel.ii, kernel.times, self._excess[0]):
            return None
        return with_idle_slots(network.problem, network.schedule_of(kernel))
