"""Binary decision diagrams: two boolean functions are equal exactly if their numbers are."""

import math
from collections.abc import Callable, Hashable, Iterable
from operator import and_, or_, xor

NEVER, ALWAYS = 0, 1
_OPERATIONS: dict[str, Callable[[int, int], int]] = {"and": and_, "or": or_, "xor": xor}


class Diagrams:
    def __init__(self) -> None:
        # The rank of the variable that is tested, and the functions for its being false and true.
        self._nodes: list[tuple[float, int, int]] = [(math.inf, NEVER, NEVER), (math.inf, ALWAYS, ALWAYS)]
        self._variables: list[frozenset[float]] = [frozenset(), frozenset()]
        self._numbers: dict[tuple[float, int, int], int] = {}
        self._ranks: dict[Hashable, int] = {}
        self._results: dict[tuple[str, int, int], int] = {}

    def variable(self, name: Hashable) -> int:
        return self._node(-self._ranks.setdefault(name, len(self._ranks)), NEVER, ALWAYS)

    def combined(self, operation: str, one: int, other: int) -> int:
        """By `and`, `or` or `xor`."""
        if max(one, other) <= ALWAYS:
            return _OPERATIONS[operation](one, other)
        key = operation, min(one, other), max(one, other)
        if key not in self._results:
            rank = min(self._nodes[one][0], self._nodes[other][0])
            cases = zip(self._cases(one, rank), self._cases(other, rank), strict=True)
            self._results[key] = self._node(rank, *(self.combined(operation, *case) for case in cases))
        return self._results[key]

    def without(self, one: int, other: int) -> int:
        return self.combined("and", one, self.combined("xor", other, ALWAYS))

    def count_variables(self, functions: Iterable[int]) -> int:
        """Those on which any of them depends."""
        return len(frozenset[float]().union(*map(self._variables.__getitem__, functions)))

    def _cases(self, function: int, rank: float) -> tuple[int, int]:
        tested, low, high = self._nodes[function]
        return (low, high) if tested == rank else (function, function)

    def _node(self, rank: float, low: int, high: int) -> int:
        if low == high:
            return low
        number = self._numbers.setdefault((rank, low, high), len(self._nodes))
        if number == len(self._nodes):
            self._nodes.append((rank, low, high))
            self._variables.append(self._variables[low].union(self._variables[high], [rank]))
        return number
