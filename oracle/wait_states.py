"""Finds instructions that stand too close together, on any path through a function."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from heapq import heappop, heappush
from itertools import accumulate, chain
from typing import NamedTuple

from shadowfill.ir.errors import Finding
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.hazards import Conflict
from shadowfill.targets.amdgpu.machine import Machine

_LONGEST_NOP = 16
_IF_XNACK = " if XNACK is on; to declare it off, end the target in `:xnack-`"


class Shortfall(NamedTuple):
    first: Effects
    conflict: Conflict
    between: int

    @property
    def missing(self) -> int:
        return self.conflict.wait_states - self.between

    def finding(self, second: Effects, to_add: int) -> Finding:
        first, conflict, between = self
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
        return Finding("hazard", second.instruction.line, message, _nops_hint(to_add), rule=conflict.rule)


def missing_wait_states(
    machine: Machine, function: Function, blocks: Sequence[Sequence[Effects]]
) -> Iterator[Finding]:
    """One finding for each instruction that comes too early, about the producer that it is shortest of."""
    spacing = Spacing(machine, function, blocks)
    for second in spacing.crowded():
        worst = max(spacing.shortfalls(second), key=lambda shortfall: shortfall.missing)
        yield worst.finding(second, worst.missing)


def broken_clauses(
    machine: Machine, blocks: Sequence[Sequence[Effects]], is_stated: bool
) -> Iterator[Finding]:
    """Only falling through makes instructions adjacent, since a branch stands between otherwise."""
    run: list[Effects] = []
    for effects in filter(machine.spacing, chain.from_iterable(blocks)):
        kind = machine.clause_kind(effects)
        if run and kind != machine.clause_kind(run[0]):
            run = []
        if run and machine.breaks_run(run, effects):
            message = (
                f"{effects.opcode} joins the run of memory instructions from line "
                f"{run[0].instruction.line}, which a page fault could then not replay"
            )
            finding = Finding("hazard", effects.instruction.line, message, _nops_hint(1), rule="xnack_clause")
            yield finding if is_stated else replace(finding, message=message + _IF_XNACK, severity="warning")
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


class Spacing:
    """The instructions of a function that stand too close, with the wait states that `pad` has added."""

    def __init__(self, machine: Machine, function: Function, blocks: Sequence[Sequence[Effects]]):
        self._machine, self._code = machine, list(chain.from_iterable(blocks))
        self._followers = _followers(function)
        self._slots = [machine.spacing(effects) for effects in self._code]
        self._is_bridge = [machine.is_bridge(effects) for effects in self._code]
        self._padding = [0] * len(self._code)
        self._tables = machine.hazards, machine.bridged_hazards
        self._origins: dict[int, dict[int, None]] = defaultdict(dict)
        for origin, first in enumerate(self._code):
            for index, between, is_bridged in self._within(origin):
                for table in self._tables[: 1 + is_bridged]:
                    if table.wait_states(first, self._code[index]) > between:
                        self._origins[index][origin] = None
        self._indexes = {self._code[index]: index for index in sorted(self._origins)}

    def crowded(self) -> list[Effects]:
        """Those that come too early without padding, in their order."""
        return list(self._indexes)

    def pad(self, second: Effects, wait_states: int) -> None:
        self._padding[self._indexes[second]] += wait_states

    def shortfalls(self, second: Effects, *, documented: bool = False) -> list[Shortfall]:
        tables, place = (
            self._machine.documented_hazards if documented else self._tables,
            self._indexes[second],
        )
        return [
            Shortfall(self._code[origin], conflict, between)
            for origin in self._origins[place]
            for index, between, is_bridged in self._within(origin)
            if index == place
            for table in tables[: 1 + is_bridged]
            if (conflict := table.conflict(self._code[origin], second)) and conflict.wait_states > between
        ]

    def _within(self, origin: int) -> Iterator[tuple[int, int, bool]]:
        """Instructions in reach of `origin`, and the fewest wait states between: with a bridge, and not."""
        reach, padding = self._machine.reach(self._code[origin]), self._padding
        frontier = sorted((padding[index], index, False) for index in self._followers[origin])
        seen = set()
        while frontier and frontier[0][0] < reach:
            between, index, is_bridged = heappop(frontier)
            if (index, is_bridged) not in seen:
                seen.add((index, is_bridged))
                yield index, between, is_bridged
                is_bridged |= self._is_bridge[index]
                for follower in self._followers[index]:
                    slots = between + self._slots[index] + padding[follower]
                    heappush(frontier, (slots, follower, is_bridged))


def _nops_hint(wait_states: int) -> str:
    sizes = (min(left, _LONGEST_NOP) for left in range(wait_states, 0, -_LONGEST_NOP))
    return "add " + " and ".join(f"`s_nop {size - 1}`" for size in sizes) + " before it"
