"""Finds the code that both sides have word for word, which need not be run where they enter it alike.

The pairing is a guess that decides only how the proof is tried. What is passed over has been compared.
"""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import groupby, takewhile
from typing import NamedTuple

from shadowfill.ir.loops import innermost_loops
from shadowfill.oracle.checker.segments import Fork, Item, Side
from shadowfill.targets.amdgpu.effects import Effects, Trait

# Less than this, between changes, is likely to have had work moved across it.
_SHORTEST = 12


class Stretch(NamedTuple):
    """So many items, from these places in a segment of each side."""

    starts: tuple[int, int]
    size: int


class Twins:
    """`forks` are those of each side that a change touches, or whose loop it does."""

    def __init__(self, before: Side, after: Side, old: Mapping[Effects, Fork], new: Mapping[Effects, Fork]):
        pairs = dict(_matches(before, after))
        self._twins = _outside_changed_loops(before, after, pairs)
        theirs, ours = (
            _untouched(before, old, {*self._twins}),
            _untouched(after, new, {*self._twins.values()}),
        )
        kept = {
            one for branch in theirs if self._twins[branch] in ours for one in (branch, self._twins[branch])
        }
        self.forks = [{key: fork for key, fork in side.items() if key not in kept} for side in (old, new)]

    def longest_stretch(self, old: Sequence[Item], new: Sequence[Item]) -> Stretch | None:
        places = {item: at for at, item in enumerate(new)}

        def shift(at: int) -> int | None:
            twin = self._twins.get(item) if isinstance(item := old[at], Effects) else None
            return places[twin] - at if twin in places else None

        runs = ((by, [*run]) for by, run in groupby(range(len(old)), shift))
        found = (Stretch((run[0], run[0] + by), len(run)) for by, run in runs if by is not None)
        best = max(found, key=lambda stretch: stretch.size, default=None)
        return best if best and (best.size >= _SHORTEST or best.size == len(old) == len(new)) else None


def _words(side: Side) -> list[Hashable]:
    """Equal for two instructions only if they do the same. A branch is in no stretch."""
    distances, indexed = side.distances, side.indexed
    return [
        one.opcode
        if one.opcode.startswith(("s_branch", "s_cbranch"))
        else (
            one.instruction.text,
            one.reads,
            one.writes,
            _values(one),
            distances.get(one),
            one in indexed,
            side.undefined.get(one),
        )
        for one in side.code
    ]


def _values(effects: Effects) -> Hashable:
    """What the symbols in its text stand for."""
    instruction = effects.instruction
    return *(operand.constant for operand in instruction.operands), *instruction.modifiers.values()


def _matches(before: Side, after: Side) -> Iterator[tuple[Effects, Effects]]:
    numbers: dict[Hashable, int] = {}
    old, new = ([numbers.setdefault(word, len(numbers)) for word in _words(side)] for side in (before, after))
    head = _alike(old, new)
    tail = _alike(old[head:][::-1], new[head:][::-1])
    middle = SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    runs = [(head + a, head + b, size) for a, b, size in middle.get_matching_blocks() if size >= _SHORTEST]
    for a, b, size in ((0, 0, head), *runs, (len(old) - tail, len(new) - tail, tail)):
        yield from zip(before.code[a : a + size], after.code[b : b + size], strict=True)


def _alike(old: Sequence[int], new: Sequence[int]) -> int:
    return sum(takewhile(bool, map(int.__eq__, old, new)))


def _outside_changed_loops(
    before: Side, after: Side, pairs: Mapping[Effects, Effects]
) -> dict[Effects, Effects]:
    """An invariant needs the terms of all of a loop that has changed."""
    old, new = (
        {
            (*(one for index in loop.blocks for one in side.blocks[index]),)
            for loop in innermost_loops(side.function)
        }
        for side in (before, after)
    )
    kept = {loop for loop in old if (*map(pairs.get, loop),) in new}
    changed = {one for loop in old - kept for one in loop}
    changed |= {one for loop in new - {(*map(pairs.get, loop),) for loop in kept} for one in loop}
    return {theirs: ours for theirs, ours in pairs.items() if theirs not in changed and ours not in changed}


def _untouched(side: Side, forks: Mapping[Effects, Fork], paired: set[Effects]) -> set[Effects]:
    """The branches of the forks that have twins throughout, and on either side."""
    earlier = dict(zip(side.code[1:], side.code, strict=False))
    return {
        branch
        for branch, fork in forks.items()
        if paired.issuperset((earlier.get(branch, branch), branch, *fork.code, *side.blocks[fork.join][:1]))
    }


def sees_all(side: Side, code: Sequence[Effects]) -> bool:
    return any(Trait.OPAQUE in effects.traits or effects in side.indexed for effects in code)
