"""Carries a new value through the stretches of a loop, in a loose register."""

from collections.abc import Iterable

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, SsaLoop, Word, loose


class Variable:
    """`uses` are, in the loop's order, the number of a stretch and whether that writes the value or reads it.

    `held` has the value in each stretch: at its start, until the caller puts in what is written.
    """

    def __init__(self, loop: SsaLoop, name: str, home: Register, uses: Iterable[tuple[int, bool]]):
        writes_first = dict(reversed([*uses]))
        live = {number for number, writes in writes_first.items() if not writes}
        passing = [number for number in range(1, loop.exit) if number not in writes_first]
        while more := {at for at in passing if not live.isdisjoint(loop.stretches[at].successors)} - live:
            live |= more
        self._name = loose(name)
        self._ends = [at for at, each in enumerate(loop.stretches) if not live.isdisjoint(each.successors)]
        self.held = {number: Word(home) for number in sorted(live)}
        self._starts = dict(self.held)

    @property
    def is_live_at_entry(self) -> bool:
        return 0 in self._ends

    def passing(self) -> Edit:
        return Edit(
            starts={(number, self._name): word for number, word in self._starts.items()},
            ends={(number, self._name): self.held[number] for number in self._ends},
        )
