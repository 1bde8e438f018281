"""Runs a workgroup from the kernel's start into one loop, and notes where its waves part ways.

Each block runs once, for the waves that come to it. A wave follows a branch's condition where both ways
lead to the loop, and otherwise takes the way that does. So an earlier loop runs for one trip.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import networkx as nx
import numpy as np

from shadowfill.ir.instruction import Instruction
from shadowfill.ir.loops import Loop, innermost_loops
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lanes.arithmetic import Values
from shadowfill.targets.amdgpu.lanes.workgroup import Workgroup
from shadowfill.targets.amdgpu.machine import Machine

_Edge = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Arrival:
    """`barriers` counts those that each wave has passed.

    At the `partings` some waves may leave for good; those that map to True are certain. Waves
    are certain to go different ways from the blocks in `forks`.
    """

    workgroup: Workgroup
    barriers: Values
    partings: Mapping[_Edge, bool]
    forks: Set[int]


@dataclass(frozen=True, eq=False)
class Approach:
    machine: Machine
    function: Function
    waves: int

    def arrival(self, block: int) -> Arrival:
        workgroup = Workgroup(self.function, self.waves)
        barriers = np.zeros(workgroup.shape, int)
        partings: dict[_Edge, bool] = {}
        forks = set()
        on_the_way = nx.ancestors(self._forward, block) if block in self._forward else set()
        waiting = {0: workgroup.running}
        for index in filter(on_the_way.__contains__, self._order):
            workgroup.running = waiting.get(index, workgroup.running & False)
            if not workgroup.running.any():
                continue
            for effects in self._code(index):
                workgroup.execute(effects)
                if Trait.BARRIER in effects.traits:
                    barriers += workgroup.running
            ways = dict(self._ways(index, workgroup))
            onward = [to for to in self._forward[index] if to in on_the_way or to == block]
            is_split = len(ways) > 1 and self._splits(index, workgroup)
            if is_split:
                forks.add(index)
            if is_split is not False:
                partings |= {(index, to): bool(is_split) for to in self._forward[index] if to not in onward}
            for to in onward:
                waves = ways[to] if len(onward) > 1 else workgroup.running
                waiting[to] = waiting.get(to, False) | waves
        workgroup.running = np.ones(workgroup.shape, bool)
        return Arrival(workgroup, barriers, partings, forks)

    def barrier_skew(self, loop: Loop) -> int:
        """1 if half of the waves have passed one barrier more than the rest."""
        if not self._barrier_in(loop.blocks):
            return 0
        barriers = self.arrival(loop.blocks[0]).barriers
        ahead = barriers - barriers.min(1, keepdims=True)
        return int(ahead.max() == 1 and bool((2 * ahead.sum(1) == self.waves).all()))

    def foreign_barrier(self, loop: Loop) -> Instruction | None:
        """One at which other waves of the workgroup, in code of their own, meet the barriers of this loop."""
        own = [index for index in loop.blocks if self._barrier_in([index])]
        if not own:
            return None
        others = [
            one for one in innermost_loops(self.function) if one != loop and self._barrier_in(one.blocks)
        ]
        ours = self.arrival(loop.blocks[0]).partings.keys() if others else set()
        for other in others if ours else ():
            theirs = self.arrival(other.blocks[0]).partings.keys()
            is_reached = any(other.blocks[0] in {to, *nx.descendants(self._forward, to)} for _, to in ours)
            if is_reached or (ours - theirs and theirs - ours):
                return self._barrier_in(other.blocks)
        if not own[1:] or self.arrival(loop.blocks[-1]).forks.isdisjoint(loop.blocks):
            return None
        arms = {index: self._arms(loop, index) for index in own}
        for first, second in combinations(arms, 2):
            if arms[first] - arms[second] and arms[second] - arms[first]:
                return self._barrier_in([second])
        return None

    def _arms(self, loop: Loop, block: int) -> set[_Edge]:
        """The ways within the loop by which some waves pass the block by."""
        partings = self.arrival(block).partings
        return {edge for edge, is_certain in partings.items() if is_certain and edge[0] in loop.blocks}

    def _ways(self, index: int, workgroup: Workgroup) -> Iterator[tuple[int, Values]]:
        """Each successor with the waves that go there. Where that is not known, they fall through."""
        successors = self.function.blocks[index].successors
        if len(successors) < 2:
            return ((to, workgroup.running) for to in successors)
        taken, unknown = workgroup.takes_branch(self._code(index)[-1])
        taken = taken & ~unknown
        return zip(successors, (workgroup.running & taken, workgroup.running & ~taken), strict=False)

    def _splits(self, index: int, workgroup: Workgroup) -> bool | None:
        """Whether the block's branch sends waves different ways; None if that is not known."""
        taken, unknown = workgroup.takes_branch(self._code(index)[-1])
        running = workgroup.running
        if self.waves > 1 and (unknown & running).any():
            return None
        return bool(((taken & running).any(1) & (~taken & running).any(1)).any())

    def _code(self, index: int) -> list[Effects]:
        return list(map(self.machine.decode, self.function.blocks[index].instructions))

    def _barrier_in(self, blocks: Sequence[int]) -> Instruction | None:
        code = (effects for index in blocks for effects in self._code(index))
        return next((effects.instruction for effects in code if Trait.BARRIER in effects.traits), None)

    @cached_property
    def _order(self) -> list[int]:
        """Reverse postorder, in which only a branch that closes a loop goes backwards."""
        edges = ((index, to) for index, block in enumerate(self.function.blocks) for to in block.successors)
        return list(nx.dfs_postorder_nodes(_graph([0], edges), 0))[::-1]

    @cached_property
    def _forward(self) -> "nx.DiGraph[int]":
        blocks, rank = self.function.blocks, {index: at for at, index in enumerate(self._order)}
        edges = ((index, to) for index in rank for to in blocks[index].successors if rank[to] > rank[index])
        return _graph(rank, edges)


def _graph(blocks: Iterable[int], edges: Iterable[_Edge]) -> "nx.DiGraph[int]":
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(blocks)
    graph.add_edges_from(edges)
    return graph
