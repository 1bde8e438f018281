"""A chip's description, put to work: what an instruction holds, counts and must wait for."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import TypeVar
from weakref import WeakKeyDictionary

from shadowfill.ir.amdgpu.addresses import VALUE_BYTES
from shadowfill.ir.instruction import Instruction, Spelled
from shadowfill.ir.problem import Count, Use
from shadowfill.targets.amdgpu import hazards
from shadowfill.targets.amdgpu.chip import CHIPS, Chip, TimingClass, read_chip
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT, GAPS, Cost
from shadowfill.targets.amdgpu.decode import decode, nop_slots
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.hazards import REMEMBERED, HazardTable
from shadowfill.targets.amdgpu.timing import Classifier, class_of
from shadowfill.targets.predicates import View

__all__ = ["CHIPS", "Machine", "load_machine"]

Known = TypeVar("Known")


class Machine:
    """Wait states are those strictly between two instructions.

    `hazards` hold whatever stands between the two; `bridged_hazards` only if a bridge does.
    """

    clause_kind = staticmethod(hazards.clause_kind)
    breaks_clause = staticmethod(hazards.breaks_clause)
    breaks_run = staticmethod(hazards.breaks_run)

    def __init__(self, chip: Chip):
        self.chip, self.name, self.isa = chip, chip.name, chip.isa
        self.resources: dict[str, int] = chip.resources.model_dump(exclude={"source"})
        self.resources |= dict.fromkeys(GAPS, 1)
        self.counters: dict[str, int] = chip.counters.model_dump(exclude={"source"})
        self._kind = self._shared_by_twins(Classifier(chip).kind)
        self._decoded = lru_cache(REMEMBERED)(self._decode)
        self._first_of = lru_cache(REMEMBERED)(lambda spelled: decode(spelled.instruction, self.isa))
        self._firsts: WeakKeyDictionary[Effects, Effects] = WeakKeyDictionary()
        self.with_latencies = cache(self._with_latencies)

        bridged = {name: rule for name, rule in chip.hazards.items() if rule.between}
        self._bridges = {rule.between for rule in bridged.values()}
        self.bridged_hazards = HazardTable(bridged, self._kind, self._shared_by_twins)
        plain = {name: rule for name, rule in chip.hazards.items() if not rule.between}
        self.hazards = HazardTable(plain, self._kind, self._shared_by_twins)
        self.wait_states = self.hazards.wait_states
        self.bridged_wait_states = self.bridged_hazards.wait_states

        passes = max(timing.passes for timing in chip.classes.values())
        figures = (rule.wait_states + passes * rule.plus_passes for rule in chip.hazards.values())
        self.max_wait_states = max(figures, default=0)

    def __reduce__(self) -> tuple[type["Machine"], tuple[Chip]]:
        return Machine, (self.chip,)

    @cached_property
    def documented_hazards(self) -> tuple[HazardTable, ...]:
        """The parts of `hazards` and of `bridged_hazards` whose breach is an error."""
        rules = {name: rule.documented_part() for name, rule in self.chip.hazards.items() if rule.documented}
        halves = ({n: r for n, r in rules.items() if bool(r.between) == bridged} for bridged in (False, True))
        return (*(HazardTable(half, self._kind, self._shared_by_twins) for half in halves),)

    @cached_property
    def memory_latency(self) -> int:
        """The clocks that a plain load from global memory takes."""
        load = View("global_load_dword", frozenset({Trait.VMEM, Trait.LOAD}))
        return class_of(self.chip, load).latency * CLOCKS_PER_SLOT

    def decode(self, instruction: Instruction) -> Effects:
        return self._decoded(instruction)

    def _decode(self, instruction: Instruction) -> Effects:
        """Each schedule is read anew with its whole function, so most instructions have an earlier twin."""
        first = self._first_of(Spelled(instruction))
        effects = replace(first, instruction=instruction)
        self._firsts[effects] = first
        return effects

    def _shared_by_twins(self, work_out: Callable[[Effects], Known]) -> Callable[[Effects], Known]:
        of_first = lru_cache(REMEMBERED)(work_out)
        return lru_cache(REMEMBERED)(lambda effects: of_first(self._firsts.get(effects, effects)))

    def timing(self, effects: Effects) -> TimingClass:
        return self._kind(effects).timing

    def slots(self, effects: Effects) -> int:
        """The issue slots that it takes. It may hold its wave for longer: see `cost`."""
        if Trait.NOP in effects.traits:
            return nop_slots(effects)
        return 0 if Trait.MARK in effects.traits else 1

    def spacing(self, effects: Effects) -> int:
        """The wait states that it is sure to count for. Alignment and the like may make no code."""
        name = effects.instruction.mnemonic
        return 0 if name.startswith(".") and name not in VALUE_BYTES else self.slots(effects)

    def cost(self, effects: Effects, taken: bool = False) -> Cost:
        """`taken` says of a branch that it jumps."""
        slots = self.slots(effects)
        if slots != 1:
            return Cost(hold=slots)
        cost = self._kind(effects).cost
        return replace(cost, hold=self.chip.issue.taken_branch) if taken else cost

    def uses(self, effects: Effects, taken: bool = False) -> tuple[Use, ...]:
        return self.cost(effects, taken).uses

    def counts(self, effects: Effects) -> tuple[Count, ...]:
        return self._kind(effects).counts

    def reach(self, first: Effects) -> int:
        """The most wait states that anything can need after `first`."""
        reach = self.hazards.reach(first)
        return max(reach, self.bridged_hazards.reach(first)) if self._bridges else reach

    def is_bridge(self, effects: Effects) -> bool:
        return not self._bridges.isdisjoint(self._kind(effects).groups)

    def _with_latencies(self, factor: float) -> "Machine":
        """The same chip with memory that takes `factor` times as long."""
        classes = {
            name: timing.model_copy(update={"latency": max(1, round(timing.latency * factor))})
            for name, timing in self.chip.classes.items()
        }
        return Machine(self.chip.model_copy(update={"classes": classes}))


def load_machine(name: str | None, target_file: Path | None = None) -> Machine:
    return _shipped(name) if target_file is None else Machine(read_chip(name, target_file))


@cache
def _shipped(name: str | None) -> Machine:
    return Machine(read_chip(name))
