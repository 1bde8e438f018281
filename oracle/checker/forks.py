"""Takes a branch whose two ways meet again, with no loop or unseen code on either, for one operation.

Both ways are run, and each register then holds one or the other result (`Wave.join`). That is exact. It lets
the two sides differ in whether they have such a branch, and in where it stands.
"""

from collections.abc import Mapping
from dataclasses import replace

from shadowfill.oracle.checker.dataflow import PAST_THE_END, late_first, post_dominators
from shadowfill.oracle.checker.segments import Fork, Item, Segment, Side
from shadowfill.oracle.checker.verdict import Mismatch
from shadowfill.targets.amdgpu.effects import Effects, Trait

_DEEPEST = 24


def forks_of(side: Side) -> dict[Effects, Fork]:
    """By their branches."""
    found: dict[Effects, Fork] = {}
    blocks = side.function.blocks
    splits = [index for index in late_first(side.function) if len(blocks[index].successors) > 1]
    joins = post_dominators(side.function) if splits else {}
    for index in splits:
        try:
            head = side.segment(index)
            join = joins.get(index, PAST_THE_END)
            arms = [_arm(side, target, join, found) for target in head.targets]
        except Mismatch:
            continue
        if head.branch and join != PAST_THE_END and arms[0] is not None and arms[1] is not None:
            fork = Fork(head.branch, head.tested, (arms[0], arms[1]), join)
            is_seen = all(Trait.OPAQUE not in one.traits and one not in side.indexed for one in fork.code)
            if is_seen and fork.depth <= _DEEPEST and len({*fork.code}) == len(fork.code):
                found[head.branch] = fork
    return found


def _arm(side: Side, start: int, join: int, forks: Mapping[Effects, Fork]) -> tuple[Item, ...] | None:
    """The forks within it are known already, unless a loop leads to them."""
    items: list[Item] = []
    while True:
        segment = side.up_to(start, join)
        if segment.targets == (join,):
            return (*items, *segment.items)
        fork = forks.get(segment.branch) if segment.branch else None
        if fork is None or fork in items:
            return None
        items += (*segment.items, fork)
        start = fork.join


class Outline:
    """A side, cut only at the branches that are not among its `forks`."""

    def __init__(self, side: Side, forks: Mapping[Effects, Fork]):
        self._side, self._forks = side, forks
        self._segments: dict[int, Segment] = {}

    def segment(self, start: int) -> Segment:
        if start not in self._segments:
            last = self._side.segment(start)
            items, seen = [*last.items], {*last.code}
            while last.branch and (fork := self._forks.get(last.branch)):
                following = self._side.segment(fork.join)
                code = (fork.branch, *fork.code, *following.code)
                if not seen.isdisjoint(code):
                    break
                items += (fork, *following.items)
                seen.update(code)
                last = following
            self._segments[start] = replace(last, items=(*items,))
        return self._segments[start]
