"""What a new loop costs as a whole, prologue and epilogues included, and whether that is worth it."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

import networkx as nx

from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.results import LoopResult
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.emission.layout import Layout
from shadowfill.targets.amdgpu.emission.text import code_of
from shadowfill.targets.amdgpu.lowering.dataflow import ControlFlow
from shadowfill.targets.amdgpu.lowering.trip_count import trip_count
from shadowfill.timing.one_wave import straight_line

_MOST_SIMULATED = 3000  # instructions; each further trip gains what it gains in the steady state


@dataclass(frozen=True)
class FrameCost:
    """`wins_from_trips` is None if the new loop is no faster in the long run."""

    prologue_cycles: int
    epilogue_cycles: int
    wins_from_trips: int | None


def frame_cost(before: Scores, after: Scores, layout: Layout) -> FrameCost:
    """Short runs are simulated whole. Beyond them, each trip gains what it gains in the steady state."""
    machine, old = before.region.machine, before.region.site.code
    simulated = len(layout.epilogues) + 1

    def loss(trips: int) -> int:
        new = straight_line(machine, code_of(machine, layout.trace(trips))).cycles + _jumps(layout, trips)
        return new - straight_line(machine, old * trips).cycles

    losses = {trips: loss(trips) for trips in range(1, simulated + 1)}
    gain, wins_from = before.cycles - after.cycles, None
    if gain > 0:
        last_loss = (
            trips + (lost // gain // after.unroll * after.unroll if trips > simulated - after.unroll else 0)
            for trips, lost in losses.items()
            if lost >= 0
        )
        wins_from = 1 + max(last_loss, default=0)
    prologue = [*layout.entry, *(step for steps in layout.prologue for step in steps), *layout.bridge]
    ends = (
        straight_line(machine, code_of(machine, steps)).cycles for steps in (prologue, layout.epilogues[-1])
    )
    return FrameCost(next(ends), next(ends), wins_from)


def with_frame_cost(loop: LoopResult, cost: FrameCost) -> LoopResult:
    note = f"the prologue takes {cost.prologue_cycles} cycles and the epilogue {cost.epilogue_cycles}"
    if cost.wins_from_trips:
        note += f"; the new loop wins from a trip count of {cost.wins_from_trips}"
    return replace(loop, notes=(*loop.notes, note), details={**loop.details, **asdict(cost)})


def _jumps(layout: Layout, trips: int) -> bool:
    """All epilogues but the one that is written last end in a branch."""
    return len(layout.epilogues) > 1 and layout.exit_of(trips) != len(layout.epilogues) - 2


class WholeLoop:
    """Times a loop between the code before and after it, whose accesses may be in flight across it."""

    def __init__(self, before: Scores):
        self._before, self._site = before, before.region.site
        self._flow = ControlFlow(self._site.function, self._site.blocks)
        self._blocks, function = before.region.blocks, self._site.function
        self._entries = [
            index for index in function.predecessors[self._site.index] if index not in self._blocks
        ]
        onward = (index for block in reversed(self._blocks) for index in function.blocks[block].successors)
        self._exits = [index for index in dict.fromkeys(onward) if index not in self._blocks]
        self._old: dict[tuple[int, int], int] = {}

    def why_slower(self, after: Scores, layout: Layout) -> str | None:
        """A loop that runs once, for a number of trips that the text does not give, is taken to run long."""
        if not self._site.is_loop or not (self._trips or self._ways_round):
            return None
        settled = max(2, len(layout.epilogues)) + after.unroll
        simulated = max(settled, _MOST_SIMULATED // len(self._site.code))
        for trips in [self._trips] if self._trips else range(1, settled + 1):
            skipped = max(0, trips - simulated) // after.unroll * after.unroll
            saved = skipped * (self._before.cycles - after.cycles)
            if any(self._loss(way, layout, trips - skipped) > saved for way in range(len(self._contexts))):
                which = (
                    f"its trip count of {trips}"
                    if self._trips
                    else f"a trip count of {trips} in its outer loop"
                )
                return f"it is slower than the input at {which}"
        return None

    def _loss(self, way: int, layout: Layout, trips: int) -> float:
        machine, (lead, tail) = self._site.machine, self._contexts[way]
        runs = 2 if self._ways_round else 1  # the second meets what the first has left in flight

        def cycles(loop: Sequence[Effects]) -> int:
            return straight_line(machine, [*lead, *loop] * runs + tail).cycles

        if (way, trips) not in self._old:
            self._old[way, trips] = cycles(self._site.code * trips)
        return (cycles(code_of(machine, layout.trace(trips))) - self._old[way, trips]) / runs + _jumps(
            layout, trips
        )

    @cached_property
    def _trips(self) -> int | None:
        return trip_count(self._flow, self._site.trip, self._blocks)

    @cached_property
    def _contexts(self) -> list[tuple[list[Effects], list[Effects]]]:
        def code(path: Sequence[int]) -> list[Effects]:
            return [effects for index in path for effects in self._site.blocks[index]]

        if self._ways_round:
            return [(code(way), code(way)) for way in self._ways_round]
        return [(code(self._entries[:1]), code(self._exits[:1]))]

    @cached_property
    def _ways_round(self) -> list[tuple[int, ...]]:
        """The shortest and the longest way from the loop's end back to its start, through an outer loop."""
        site = self._site
        rest = nx.restricted_view(self._flow.graph, self._blocks, [])
        ways = []
        for start in self._exits:
            shortest: dict[int, tuple[int, ...]] = {start: (start,)}
            longest = dict(shortest)
            for index in list(nx.dfs_postorder_nodes(rest, start))[-2::-1]:
                sources = [source for source in site.function.predecessors[index] if source in shortest]
                shortest[index] = (*min(map(shortest.__getitem__, sources), key=self._length), index)
                longest[index] = (*max(map(longest.__getitem__, sources), key=self._length), index)
            ways += [
                found[index] for found in (shortest, longest) for index in self._entries if index in found
            ]
        return sorted({pick(ways, key=self._length) for pick in (min, max)}) if ways else []

    def _length(self, path: Sequence[int]) -> int:
        return sum(len(self._site.blocks[index]) for index in path)
