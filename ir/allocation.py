"""The problem of giving registers to the values of a scheduled loop. It knows no instruction set.

When a register is busy is a mask with one bit for each cycle of the unrolled kernel.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Place(NamedTuple):
    file: str
    first: int


@dataclass(frozen=True)
class Bundle:
    """Adjacent registers in one of `files`; the first is `residue` above a multiple of `alignment`.

    `barred` are single registers that it must keep out of, whenever they are free.
    """

    busy: tuple[int, ...]
    files: tuple[str, ...]
    alignment: int = 1
    residue: int = 0
    barred: frozenset[Place] = frozenset()

    def places(self, taken: Mapping[str, Sequence[int]]) -> Iterator[Place]:
        """Where it fits beside what is taken, lowest first."""
        busy = self.busy
        for file in self.files:
            registers = taken[file]
            for first in range(self.residue, len(registers) - len(busy) + 1, self.alignment):
                if not registers[first] & busy[0] and not any(
                    registers[number] & cycles or (file, number) in self.barred
                    for number, cycles in enumerate(busy, first)
                ):
                    yield Place(file, first)


@dataclass(frozen=True)
class Allocation:
    """`taken` has a mask for each register that may be used, with the cycles in which it is not free."""

    taken: Mapping[str, Sequence[int]]
    bundles: Sequence[Bundle]
