"""Finds instructions that stand too close together, on any path through a function."""

from collections.abc import Iterator, Sequence
from heapq import heappop, heappush
from itertools import accumulate, chain
from typing import NamedTuple

from shadowfill.ir.errors import Finding
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.hazards import Conflict
from shadowfill.targets.amdgpu.machine import Machine

_LONGEST_NOP = 16


class _Shortfall(NamedTuple):
    first: Effects
    conflict: Conflict
    between: int

    @property
    def missing(self) -> int:
        return self.conflict.wait_states - self.between


def missing_wait_states(
    machine: Machine, function: Function, blocks: Sequence[Sequence[Effects]]
) -> list[Finding]:
    """One finding for each instruction that comes too early, about the producer that it is shortest of."""
    code = list(chain.from_iterable(blocks))
    paths = _Paths(machine, code, _followers(function))
    worst: dict[int, _Shortfall] = {}
    for origin, first in enumerate(code):
        for index, between, is_bridged in paths.within(origin, machine.reach(first)):
            for table in (machine.hazards, machine.bridged_hazards)[: 1 + is_bridged]:
                if table.wait_states(first, code[index]) > between:
                    conflict = table.conflict(first, code[index])
                    assert conflict is not None
                    shortfall = _Shortfall(first, conflict, between)
                    if index not in worst or shortfall.missing > worst[index].missing:
                        worst[index] = shortfall
    return [_finding(code[index], shortfall) for index, shortfall in worst.items()]


def broken_clauses(machine: Machine, blocks: Sequence[Sequence[Effects]]) -> Iterator[Finding]:
    """Only falling through makes instructions adjacent, since a branch stands between otherwise."""
    run: list[Effects] = []
    for effects in filter(machine.slots, chain.from_iterable(blocks)):
        kind = machine.clause_kind(effects)
        if run and kind != machine.clause_kind(run[0]):
            run = []
        if run and machine.breaks_run(run, effects):
            message = (
                f"{effects.opcode} joins the run of memory instructions from line "
                f"{run[0].instruction.line}, which a page fault could then not replay"
            )
            yield Finding("hazard", effects.instruction.line, message, _nops_hint(1))
            run = []
        if kind:
            run.append(effects)


def _followers(function: Function) -> list[Sequence[int]]:
    """For each instruction, numbered through the function, those that can run right after it."""
    blocks = function.blocks
    starts = [0, *accumulate(len(block.instructions) for block in blocks)]
    followers: list[Sequence[int]] = [(index + 1,) for index in range(starts[-1])]
    for number, block in enumerate(blocks):
        if block.instructions:
            # An empty block only falls through, so it starts where the next one does.
            entries = (starts[successor] for successor in block.successors)
            followers[starts[number + 1] - 1] = [entry for entry in entries if entry < starts[-1]]
    return followers


class _Paths:
    def __init__(self, machine: Machine, code: Sequence[Effects], followers: Sequence[Sequence[int]]):
        self._followers = followers
        self._slots = [machine.slots(effects) for effects in code]
        self._is_bridge = [machine.is_bridge(effects) for effects in code]

    def within(self, origin: int, reach: int) -> Iterator[tuple[int, int, bool]]:
        """Instructions under `reach` wait states after `origin`: the fewest, with and without a bridge."""
        frontier = sorted((0, index, False) for index in self._followers[origin])
        seen = set()
        while frontier and frontier[0][0] < reach:
            between, index, is_bridged = heappop(frontier)
            if (index, is_bridged) not in seen:
                seen.add((index, is_bridged))
                yield index, between, is_bridged
                is_bridged |= self._is_bridge[index]
                for follower in self._followers[index]:
                    heappush(frontier, (between + self._slots[index], follower, is_bridged))


def _finding(second: Effects, shortfall: _Shortfall) -> Finding:
    first, conflict, between = shortfall
    if conflict.register in second.read_set:
        action = f"reads {conflict.register}"
    elif conflict.register in second.write_set:
        action = f"overwrites {conflict.register}"
    else:
        action = "follows"
    message = (
        f"{second.opcode} {action} after {between} wait state{'s' * (between != 1)}; "
        f"{first.opcode} on line {first.instruction.line} needs {conflict.wait_states}"
    )
    return Finding("hazard", second.instruction.line, message, _nops_hint(shortfall.missing))


def _nops_hint(wait_states: int) -> str:
    sizes = (min(left, _LONGEST_NOP) for left in range(wait_states, 0, -_LONGEST_NOP))
    return "add " + " and ".join(f"`s_nop {size - 1}`" for size in sizes) + " before it"
