"""Runs a workgroup from the kernel's start into one loop, and notes where its waves part ways.

Each block runs once, for the waves that come to it. A wave follows a branch's condition where both ways
lead to the loop, and otherwise takes the way that does. So an earlier loop runs for one trip.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import networkx as nx
import numpy as np

from shadowfill.ir.loops import Loop, innermost_loops
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lanes.arithmetic import Values
from shadowfill.targets.amdgpu.lanes.workgroup import Workgroup
from shadowfill.targets.amdgpu.machine import Machine

_Edge = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Arrival:
    """`barriers` counts those that each wave has passed. At the `partings`, some waves leave for good."""

    workgroup: Workgroup
    barriers: Values
    partings: frozenset[_Edge]


@dataclass(frozen=True, eq=False)
class Approach:
    machine: Machine
    function: Function
    waves: int

    def arrival(self, block: int) -> Arrival:
        workgroup = Workgroup(self.function, self.waves)
        barriers, partings = np.zeros(workgroup.shape, int), set()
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
            if len(onward) < len(ways) and self._differ(index, workgroup):
                partings |= {(index, to) for to in self._forward[index] if to not in onward}
            for to in onward:
                waves = ways[to] if len(onward) > 1 else workgroup.running
                waiting[to] = waiting.get(to, False) | waves
        workgroup.running = np.ones(workgroup.shape, bool)
        return Arrival(workgroup, barriers, frozenset(partings))

    def barrier_skew(self, loop: Loop) -> int:
        """1 if half of the waves have passed one barrier more than the rest."""
        if not self._has_barrier(loop.blocks):
            return 0
        barriers = self.arrival(loop.blocks[0]).barriers
        ahead = barriers - barriers.min(1, keepdims=True)
        return int(ahead.max() == 1 and bool((2 * ahead.sum(1) == self.waves).all()))

    def partner(self, loop: Loop) -> Loop | None:
        """A loop in which other waves of the workgroup meet the barriers of this one."""
        others = [one for one in innermost_loops(self.function) if one != loop and self._has_barrier(one.blocks)]
        if not others or not self._has_barrier(loop.blocks):
            return None
        ours = self.arrival(loop.blocks[0]).partings
        for other in others if ours else ():
            theirs = self.arrival(other.blocks[0]).partings
            is_reached = any(nx.has_path(self._forward, to, other.blocks[0]) for _, to in ours)
            if is_reached or (ours - theirs and theirs - ours):
                return other
        return None

    def _ways(self, index: int, workgroup: Workgroup) -> Iterator[tuple[int, Values]]:
        """Each successor with the waves that go there. Where that is not known, they fall through."""
        successors = self.function.blocks[index].successors
        if len(successors) < 2:
            return ((to, workgroup.running) for to in successors)
        taken, unknown = workgroup.takes_branch(self._code(index)[-1])
        taken = taken & ~unknown
        return zip(successors, (workgroup.running & taken, workgroup.running & ~taken), strict=False)

    def _differ(self, index: int, workgroup: Workgroup) -> bool:
        taken, unknown = workgroup.takes_branch(self._code(index)[-1])
        running = workgroup.running
        is_split = (taken & running).any(1) & (~taken & running).any(1)
        return self.waves > 1 and bool((unknown & running).any() or is_split.any())

    def _code(self, index: int) -> list[Effects]:
        return list(map(self.machine.decode, self.function.blocks[index].instructions))

    def _has_barrier(self, blocks: Sequence[int]) -> bool:
        return any(Trait.BARRIER in effects.traits for index in blocks for effects in self._code(index))

    @cached_property
    def _order(self) -> list[int]:
        """Reverse postorder, in which only a branch that closes a loop goes backwards."""
        flow = nx.DiGraph({index: list(block.successors) for index, block in enumerate(self.function.blocks)})
        return list(nx.dfs_postorder_nodes(flow, 0))[::-1]

    @cached_property
    def _forward(self) -> "nx.DiGraph[int]":
        blocks, rank = self.function.blocks, {index: at for at, index in enumerate(self._order)}
        return nx.DiGraph({index: [to for to in blocks[index].successors if rank[to] > rank[index]] for index in rank})
