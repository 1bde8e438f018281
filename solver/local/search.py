"""A pressure-aware modulo heuristic: windows of the kernel are packed forwards and backwards in turn.

Packing moves idle slots together until the II can drop. The kernel is cut open at a random slot each
time, so ops drift across the back edge into other stages. Noise in the order of placing lets the
search walk over plateaus.
"""

from dataclasses import dataclass

import numpy as np

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.solver.local.direction import Direction
from shadowfill.solver.local.idle_slots import settle
from shadowfill.solver.local.network import Ints, Kernel, Network
from shadowfill.solver.local.tie_break import Discomfort
from shadowfill.solver.local.window import Priority, replace_window

_HEAT = 0.03  # the mean share of the best II by which the walk may stray above it
_LEAST_SLOTS, _LEAST_SHARE, _MOST_SHARE = 100, 0.3, 1.5  # of the II, in a window
_PHASE_MOVES = 0.5  # the share of moves that shift a run of the input's ops together


@dataclass(frozen=True)
class _State:
    kernel: Kernel
    excess: Ints
    overflow: int

    @property
    def cost(self) -> tuple[int, int]:
        return self.overflow, self.kernel.ii


class Walk:
    def __init__(self, problem: Problem, seed: int):
        self._network = network = Network(problem)
        self._directions = Direction(network, 1), Direction(network, -1)
        self._random = np.random.default_rng(seed)
        kinds = [
            (uses, problem.ops[node].counts if node < network.first_wait else ())
            for node, uses in enumerate(network.uses)
        ]
        distinct = list(dict.fromkeys(kinds))
        self._kind, self._kinds = np.array([distinct.index(kind) for kind in kinds]), len(distinct)
        self.moves = 0

    def improve(self, schedule: Schedule, budget: Budget, bound: int, moves: int) -> Schedule | None:
        """Pressure over the limits is worked off first, and some may be left."""
        network = self._network
        current = best = self._state(network.kernel_of(schedule))
        for _ in range(moves):
            if best.cost <= (0, bound) or budget.is_spent:
                break
            tolerance = int(_HEAT * best.kernel.ii * self._random.exponential())
            candidate = self._move(current, max(0, best.kernel.ii + tolerance - current.kernel.ii))
            if candidate and (candidate.cost <= current.cost or not candidate.overflow):
                current = candidate
                best = current if current.cost <= best.cost else best
        return settle(network.problem, network.schedule_of(best.kernel))

    def ease(self, schedule: Schedule, budget: Budget, moves: int) -> Schedule:
        """A schedule no longer than the given one, with as little `Discomfort` as was found."""
        network, discomfort = self._network, Discomfort(self._network)
        current = self._state(network.kernel_of(schedule))
        least = discomfort(current.kernel)
        for _ in range(moves):
            if budget.is_spent:
                break
            candidate = self._move(current)
            if candidate and candidate.cost <= current.cost:
                felt = discomfort(candidate.kernel)
                if felt <= least or candidate.cost < current.cost:
                    current, least = candidate, felt
        eased = settle(network.problem, network.schedule_of(current.kernel))
        return eased if eased and eased.ii <= schedule.ii else schedule

    def _state(self, kernel: Kernel) -> _State:
        excess = self._network.excess(kernel)
        return _State(kernel, excess, int(np.maximum(excess, 0).sum()))

    def _move(self, state: _State, tolerance: int = 0) -> _State | None:
        random, ii = self._random, state.kernel.ii
        self.moves += 1
        direction = self._directions[random.integers(2)]
        least = min(_LEAST_SLOTS, 1 + _LEAST_SHARE * ii)
        slots = min(ii, int(least * (_MOST_SHARE * ii / least) ** random.random()))
        cut = int(random.integers(ii))
        eagerness = (None, None, 0, 1, 3)[random.integers(5)]
        kernel = replace_window(
            direction, state.kernel, state.excess, cut, slots, self._priority(slots), eagerness
        )
        if kernel is None or (kernel.ii > ii + tolerance and not state.overflow):
            return None
        return self._state(kernel)

    def _priority(self, slots: int) -> Priority:
        random = self._random
        jitter = (0.0, 0.0, 3.0, 8.0, 30.0)[random.integers(5)]
        offsets = np.zeros(self._kinds)
        if random.random() < 0.6:
            offsets[random.integers(self._kinds)] = (
                random.normal() * slots * (0.05, 0.2, 1.0)[random.integers(3)]
            )
        shifts = offsets[self._kind]
        if random.random() < _PHASE_MOVES:
            first, last = sorted(random.integers(self._network.first_wait + 1, size=2))
            shifts[first:last] += random.normal() * slots * 0.5
        return lambda nodes, positions: positions + shifts[nodes] + jitter * random.random(len(nodes))
