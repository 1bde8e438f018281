"""Derives `s_nop` from the wait states that the steps need, spending idle slots where there are any."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.targets.amdgpu.effects import Effects, Role, Trait
from shadowfill.targets.amdgpu.emission.steps import Step
from shadowfill.targets.amdgpu.lowering.site import Site, is_opaque, leaves_function

HAZARD_HORIZON = 64  # steps; no hazard reaches further


class Entry(NamedTuple):
    """A step on a path; `place` is where it stood in the input, in wait states from the block's start."""

    step: Step
    place: int | None
    takes_nops: bool


def with_waits_as_steps(site: Site, steps: Sequence[Step]) -> list[Step]:
    """A slot for waits that turned out to be needless is idle."""
    result, idle = [], 0
    for step in steps:
        idle += step.idle
        if step.counts:
            counts = " ".join(
                f"{name}({step.counts[name]})" for name in site.machine.counters if name in step.counts
            )
            result.append(
                Step(site.machine.decode(parse_instruction(f"s_waitcnt {counts}")), step.position, idle=idle)
            )
            idle = 0
        elif step.effects is None:
            idle += step.slot is not None
        if step.effects or step.label is not None:
            result.append(replace(step, idle=idle))
            idle = 0
    return [*result, Step(None, idle=idle)]


class Padder:
    def __init__(self, site: Site):
        self._site, self._machine = site, site.machine
        starts = [0, *accumulate(map(site.machine.slots, site.code))]
        self._places: Mapping[Effects | None, int] = dict(zip(site.code, starts, strict=False))
        self._length = starts[-1]
        self._jumps_within = any(site.function.entries.values())

    def entries(self, steps: Sequence[Step], takes_nops: bool = True) -> list[Entry]:
        return [Entry(step, self._places.get(step.origin), takes_nops) for step in steps]

    def pad_entry(self, onward: Sequence[Entry]) -> None:
        for path in self._site.paths_before:
            self.pad([*self._outside(path, -sum(map(self._machine.slots, path))), *onward])

    def pad_exit(self, leading: Sequence[Entry]) -> None:
        for path in self._site.paths_after:
            self.pad([*leading, *self._outside(path, self._length)])

    def pad_through(self, steps: Sequence[Entry]) -> None:
        """Few steps leave the code before them within reach of the code after them."""
        slots = sum(self._machine.spacing(entry.step.effects) for entry in steps if entry.step.effects)
        if slots < self._machine.max_wait_states:
            for path in self._site.paths_after:
                self.pad_entry([*steps, *self._outside(path, self._length)])

    def pad_return(self, leading: Sequence[Entry], onward: Sequence[Entry]) -> None:
        """A path that comes back to the block meets the new steps, not the old code."""
        for path in self._site.paths_after:
            for first in filter(path.__contains__, self._site.blocks[self._site.index][:1]):
                self.pad([*leading, *self._outside(path[: path.index(first)], self._length), *onward])

    def _outside(self, path: Sequence[Effects], start: int) -> list[Entry]:
        places = accumulate(map(self._machine.slots, path), initial=start)
        return [Entry(Step(effects), place, False) for effects, place in zip(path, places, strict=False)]

    def pad(self, path: Sequence[Entry]) -> None:
        """Also on the ways on which a branch within the path jumps."""
        self._pad_straight(path)
        for index, entry in enumerate(path):
            if entry.step.jump is not None:
                lead = path[max(0, index - HAZARD_HORIZON) : index + 1]
                for onward in self._ways(path, _landing(path, index), self._machine.max_wait_states):
                    self._pad_straight([*lead, *onward])

    def _ways(self, path: Sequence[Entry], start: int, slots: int) -> Iterator[Sequence[Entry]]:
        """From `start` on, until so many wait states have passed."""
        stop = start
        while stop < len(path) and slots > 0:
            step, stop = path[stop].step, stop + 1
            slots -= self._machine.spacing(step.effects) if step.effects else 0
            if step.jump is not None:
                for onward in self._ways(path, _landing(path, stop - 1), slots):
                    yield [*path[start:stop], *onward]
        yield path[start:stop]

    def _pad_straight(self, path: Sequence[Entry]) -> None:
        machine = self._machine
        producers: list[int] = []
        run: list[Effects] = []
        for index, (step, _, _) in enumerate(path):
            if step.nops:
                run = []
            if step.effects is None or not machine.slots(step.effects):
                continue
            effects = step.effects
            producers = [first for first in producers if self._separate(path, first, index)]
            if machine.reach(effects) or is_opaque(effects):
                producers.append(index)
            if not machine.spacing(effects):
                continue
            kind = machine.clause_kind(effects) if self._site.xnack else None
            if not kind or step.nops or (run and machine.clause_kind(run[0]) != kind):
                run = []
            elif run and machine.breaks_run(run, effects):
                self._add_nops(path, index - 1, index, 1)
                run = []
            run += [effects] if kind else []

    def _separate(self, path: Sequence[Entry], first: int, second: int) -> bool:
        """Adds what the second needs after the first; False once nothing later can need any."""
        machine = self._machine
        producer, consumer = path[first].step.effects, path[second].step.effects
        assert producer and consumer
        between = [entry.step.effects for entry in path[first + 1 : second] if entry.step.effects]
        passed = sum(map(machine.spacing, between)) + sum(
            entry.step.nops for entry in path[first + 1 : second + 1]
        )
        reach = machine.max_wait_states if is_opaque(producer) else machine.reach(producer)
        if passed >= reach:
            return False
        needed = machine.wait_states(producer, _as_llvm_reads(consumer))
        if machine.bridged_wait_states(producer, consumer) and any(map(machine.is_bridge, between)):
            needed = max(needed, machine.bridged_wait_states(producer, consumer))
        if is_opaque(producer) or is_opaque(consumer):
            needed = min(reach, self._gap_in_input(path[first], path[second]))
        elif leaves_function(consumer) and (self._jumps_within or Trait.MATRIX in producer.traits):
            needed = max(needed, min(reach, self._gap_in_input(path[first], path[second])))
        if needed > passed:
            self._add_nops(path, first, second, needed - passed)
        return True

    def _gap_in_input(self, first: Entry, second: Entry) -> int:
        """The hazards of an opaque instruction are not known, so it keeps the distance that it had."""
        if first.place is None or second.place is None:
            return 0
        gap = second.place - first.place - 1
        return gap if gap >= 0 else gap + self._length

    def _add_nops(self, path: Sequence[Entry], first: int, second: int, lacking: int) -> None:
        between = reversed(path[first + 1 : second + 1])
        open_steps = [entry.step for entry in between if entry.takes_nops and entry.step.label is None]
        for step in open_steps:
            spent = max(0, min(lacking, step.idle - step.nops))
            step.nops += spent
            lacking -= spent
        if open_steps:
            open_steps[0].nops += lacking


def _landing(path: Sequence[Entry], branch: int) -> int:
    label = path[branch].step.jump
    return next((index for index in range(branch, len(path)) if path[index].step.label is label), len(path))


@lru_cache(4096)
def _as_llvm_reads(effects: Effects) -> Effects:
    """LLVM takes a packed op to read both halves of each pair, whatever its selectors pick."""
    if Trait.PACKED_F32 not in effects.traits:
        return effects
    return replace(effects, reads=(*effects.reads, *effects.roles.get(Role.NAMED, ())))
