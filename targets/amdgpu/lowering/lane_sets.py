"""Sets of lanes, as Boolean functions of unknown masks in a binary decision diagram."""

from collections.abc import Hashable

LaneSet = int  # a node of the diagram; equal sets are one node
NO_LANE, EVERY_LANE = 0, 1


class LaneSets:
    def __init__(self) -> None:
        self._unknowns: dict[Hashable, int] = {}
        self._nodes: list[tuple[int, LaneSet, LaneSet]] = [(-1, 0, 0), (-1, 1, 1)]
        self._numbers: dict[tuple[int, LaneSet, LaneSet], LaneSet] = {}
        self._selected: dict[tuple[LaneSet, LaneSet, LaneSet], LaneSet] = {}

    def unknown(self, name: Hashable) -> LaneSet:
        return self._node(self._unknowns.setdefault(name, len(self._unknowns)), EVERY_LANE, NO_LANE)

    def select(self, test: LaneSet, then: LaneSet, otherwise: LaneSet) -> LaneSet:
        if test <= EVERY_LANE or then == otherwise:
            return then if test else otherwise
        key = test, then, otherwise
        if key not in self._selected:
            nodes = [self._nodes[each] for each in key]
            top = max(node[0] for node in nodes)
            on, off = (
                self.select(
                    *(node[side] if node[0] == top else each for node, each in zip(nodes, key, strict=True))
                )
                for side in (1, 2)
            )
            self._selected[key] = self._node(top, on, off)
        return self._selected[key]

    def both(self, one: LaneSet, other: LaneSet) -> LaneSet:
        return self.select(one, other, NO_LANE)

    def either(self, one: LaneSet, other: LaneSet) -> LaneSet:
        return self.select(one, EVERY_LANE, other)

    def without(self, one: LaneSet, other: LaneSet) -> LaneSet:
        return self.select(other, NO_LANE, one)

    def _node(self, unknown: int, on: LaneSet, off: LaneSet) -> LaneSet:
        if on == off:
            return on
        number = self._numbers.setdefault((unknown, on, off), len(self._nodes))
        if number == len(self._nodes):
            self._nodes.append((unknown, on, off))
        return number
