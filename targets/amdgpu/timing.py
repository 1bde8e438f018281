"""Picks an instruction's timing class and groups, and says what the class holds and counts."""

import re
from dataclasses import dataclass, replace

from shadowfill.ir.errors import InputError
from shadowfill.ir.problem import Count
from shadowfill.targets.amdgpu.chip import Chip, TimingClass
from shadowfill.targets.amdgpu.costs import Cost, Shape, cost_of
from shadowfill.targets.amdgpu.effects import Effects, Role, Trait
from shadowfill.targets.predicates import OperandKey, View

_ZERO_FLAG = re.compile(r"(src_)?(vcc|exec)z")


@dataclass(frozen=True, eq=False)
class TimingKind:
    """All that the chip's predicates say of an instruction."""

    timing: TimingClass
    groups: frozenset[str]
    cost: Cost
    counts: tuple[Count, ...]


class Classifier:
    """Instructions of one shape that differ only in operands which no predicate tests share one `Kind`."""

    def __init__(self, chip: Chip):
        self._chip = chip
        predicates = [*(timing.when for timing in chip.classes.values()), *chip.groups.values()]
        self._tested = tuple({key for predicate in predicates for key in predicate.operands_tested()})
        self._kinds: dict[tuple[object, ...], TimingKind] = {}

    def kind(self, effects: Effects) -> TimingKind:
        view, shape = view_of(effects), Shape.of(effects)
        key = (view.opcode, view.flags, shape, *map(view.operands.get, self._tested))
        if key not in self._kinds:
            timing = class_of(self._chip, view)
            view = replace(view, flags=view.flags | {timing.matrix or ""})
            groups = frozenset(name for name, group in self._chip.groups.items() if group.holds(view))
            cost = cost_of(self._chip, timing, effects, shape)
            counts = tuple(Count(counter, cost.latency, timing.in_order) for counter in timing.counters)
            self._kinds[key] = TimingKind(timing, groups, cost, counts)
        return self._kinds[key]


def class_of(chip: Chip, view: View) -> TimingClass:
    priorities = {name: timing.priority for name, timing in chip.classes.items() if timing.when.holds(view)}
    best, *tied = sorted(name for name in priorities if priorities[name] == max(priorities.values()))
    if tied:
        cause = f"the target's classes `{best}` and `{tied[0]}` both take {view.opcode}"
        raise InputError(cause, hint="give one of them a higher `priority`")
    return chip.classes[best]


def view_of(effects: Effects) -> View:
    """Operands go by position, and modifiers such as `cbsz` by name. A list gives the bits of a number."""
    instruction = effects.instruction
    operands: dict[OperandKey, int | str] = {
        index: operand.constant if isinstance(operand.constant, int) else operand.text
        for index, operand in enumerate(instruction.operands)
    }
    for name, value in instruction.modifiers.items():
        operands[name] = sum(bit << at for at, bit in enumerate(value)) if isinstance(value, tuple) else value
    return View(effects.opcode, effects.traits | _operand_flags(effects), operands)


def _operand_flags(effects: Effects) -> frozenset[str]:
    operands = effects.instruction.operands
    if Trait.VMEM in effects.traits:
        has_offset = "buffer_" in effects.opcode and len(operands) > 3 and bool(operands[3].registers)
        flags = {"wide_data": len(effects.roles.get(Role.DATA, ())) > 2, "sgpr_offset": has_offset}
        return frozenset(flag for flag, holds in flags.items() if holds)
    if Trait.VALU in effects.traits and any(_ZERO_FLAG.fullmatch(operand.text) for operand in operands):
        return frozenset({"reads_zero_flag"})
    return frozenset()
