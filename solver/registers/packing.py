"""Packs bundles into registers: one that finds no free place evicts the cheapest rivals.

A bundle costs more each time that it has to evict, so the hard ones come to stay.
"""

from collections import defaultdict
from heapq import heapify, heappop, heappush
from random import Random

from shadowfill.ir.allocation import Allocation, Place
from shadowfill.ir.budget import Budget

_EVICTIONS_PER_BUNDLE, _LEAST_EVICTIONS = 2, 1200


def pack(allocation: Allocation, budget: Budget) -> dict[int, Place]:
    """The places of as many bundles as were placed at once. Each of the others was tried."""
    state = _Packing(allocation, Random(budget.seed))
    pending = [(state.urgency(index), index) for index in range(len(allocation.bundles))]
    heapify(pending)
    best: dict[int, Place] = {}
    evictions = max(_LEAST_EVICTIONS, _EVICTIONS_PER_BUNDLE * len(pending))
    while pending:
        _, index = heappop(pending)
        place = next(allocation.bundles[index].places(state.taken), None)
        if place is None:
            if not pending:
                best = max(best, dict(state.places), key=len)
            place, evictions = state.cheapest(index), evictions - 1
            if place is None or evictions < 0 or budget.is_spent:
                continue
            for rival in state.evict(index, place):
                heappush(pending, (state.urgency(rival), rival))
        state.move(index, place)
    return max(best, state.places, key=len)


class _Packing:
    def __init__(self, allocation: Allocation, random: Random):
        self._allocation, self._bundles, self._random = allocation, allocation.bundles, random
        self.taken = {file: list(registers) for file, registers in allocation.taken.items()}
        self.places: dict[int, Place] = {}
        self._holders: dict[tuple[str, int], dict[int, int]] = defaultdict(dict)
        self._costs = [len(bundle.busy) for bundle in self._bundles]
        self._choices: dict[int, list[Place]] = {}

    def urgency(self, index: int) -> tuple[int, ...]:
        """Least first: those with no choice of file, then the wide, then the long-lived."""
        bundle = self._bundles[index]
        return len(bundle.files), -len(bundle.busy), -sum(map(int.bit_count, bundle.busy))

    def move(self, index: int, place: Place) -> None:
        """Puts the bundle in its place, or takes it out if it is there."""
        is_leaving = self.places.pop(index, None) is not None
        if not is_leaving:
            self.places[index] = place
        for number, cycles in enumerate(self._bundles[index].busy, place.first):
            self.taken[place.file][number] ^= cycles
            if is_leaving:
                del self._holders[place.file, number][index]
            else:
                self._holders[place.file, number][index] = cycles

    def cheapest(self, index: int) -> Place | None:
        if index not in self._choices:
            self._choices[index] = list(self._bundles[index].places(self._allocation.taken))

        def cost(place: Place) -> float:
            return sum(map(self._costs.__getitem__, self._rivals(index, place))) + self._random.random()

        return min(self._choices[index], key=cost, default=None)

    def evict(self, index: int, place: Place) -> list[int]:
        rivals = sorted(self._rivals(index, place))
        self._costs[index] += len(self._bundles[index].busy)
        for rival in rivals:
            self.move(rival, self.places[rival])
        return rivals

    def _rivals(self, index: int, place: Place) -> set[int]:
        return {
            holder
            for number, cycles in enumerate(self._bundles[index].busy, place.first)
            for holder, held in self._holders[place.file, number].items()
            if held & cycles
        }
