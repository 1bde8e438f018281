"""The wait states that software must put between two instructions, and the rule of soft clauses.

Sets of registers are bit masks here, because a loop asks about some 100,000 pairs.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

from shadowfill.ir.amdgpu.syntax import parse_integer
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.chip import Hazard, RegisterFile, Selector
from shadowfill.targets.amdgpu.effects import Effects, Role, Trait
from shadowfill.targets.amdgpu.timing import TimingKind

REMEMBERED = 1 << 16

_HARDWARE_REGISTERS = ["MODE", "STATUS", "TRAPSTS", "HW_ID", "GPR_ALLOC", "LDS_ALLOC", "IB_STS"]
_TAKES_MASK = re.compile(r"v_(cndmask|addc|subb|subbrev)_.*")
_PAIRS = ("vcc", "exec", "flat_scratch", "xnack_mask")
_FILES: dict[RegisterFile | None, list[Register]] = {
    "vector": [f"{file}{number}" for file in "va" for number in range(256)],
    "sgpr": [f"s{number}" for number in range(102)]
    + [f"ttmp{number}" for number in range(16)]
    + [f"{pair}_{half}" for pair in _PAIRS[2:] for half in ("lo", "hi")],
    "vcc": ["vcc_lo", "vcc_hi"],
    "exec": ["exec_lo", "exec_hi"],
    "m0": ["m0"],
    None: [f"hwreg({number})" for number in range(64)],
}
_NAMES = [register for registers in _FILES.values() for register in registers]
_BITS = {register: 1 << index for index, register in enumerate(_NAMES)}
_UNRELATED = 1 << len(_NAMES)
_EVERYTHING = 2 * _UNRELATED - 1


class _Demand(NamedTuple):
    wait_states: int
    rule: int
    registers: int
    only: str | None


class _Profile(NamedTuple):
    """What an instruction demands of later ones, largest first, and the registers it exposes by rule."""

    demands: list[_Demand]
    demanded: int
    exposes: dict[int, int]
    exposed: int


@dataclass(frozen=True)
class Conflict:
    """Why two instructions must stand apart; `register` is None if they need share none."""

    rule: str
    wait_states: int
    register: Register | None


class HazardTable:
    def __init__(
        self,
        rules: dict[str, Hazard],
        kind: Callable[[Effects], TimingKind],
        remembered: Callable[[Callable[[Effects], _Profile]], Callable[[Effects], _Profile]],
    ):
        self._names, self._rules, self._kind = list(rules), list(rules.values()), kind
        self._files = [
            _mask(register for file in rule.files for register in _FILES[file]) or _EVERYTHING
            for rule in self._rules
        ]
        self._sides = cache(self._sides_of)
        self._profile = remembered(self._profile_of)

    def reach(self, first: Effects) -> int:
        demands = self._profile(first).demands
        return demands[0].wait_states if demands else 0

    def wait_states(self, first: Effects, second: Effects) -> int:
        if not self._profile(first).demanded & self._profile(second).exposed:
            return 0
        demand = self._largest(first, second)
        return demand.wait_states if demand else 0

    def conflict(self, first: Effects, second: Effects) -> Conflict | None:
        demand = self._largest(first, second)
        if demand is None:
            return None
        shared = demand.registers & self._profile(second).exposes[demand.rule] & ~_UNRELATED
        register = _NAMES[(shared & -shared).bit_length() - 1] if shared else None
        return Conflict(self._names[demand.rule], demand.wait_states, register)

    def _largest(self, first: Effects, second: Effects) -> _Demand | None:
        exposes = self._profile(second).exposes
        for demand in self._profile(first).demands:
            if demand.registers & exposes.get(demand.rule, 0) and not self._exempt(demand, first, second):
                return demand
        return None

    def _exempt(self, demand: _Demand, first: Effects, second: Effects) -> bool:
        if demand.only == "other_passes":
            is_alike = self._kind(first).timing.passes == self._kind(second).timing.passes
            return is_alike and second.roles.get(Role.SRC_C) == first.write_set
        if demand.only is None or first.opcode != second.opcode:
            return False
        return demand.only == "other_opcode" or (
            second.roles.get(Role.SRC_C) == first.write_set
            and self._kind(first).timing is self._kind(second).timing
        )

    def _sides_of(self, kind: TimingKind) -> tuple[list[tuple[int, int]], list[int]]:
        """The (wait states, rule) that this kind of instruction can start, and the rules it can end."""
        passes = kind.timing.passes
        starts = [
            (rule.wait_states + passes * rule.plus_passes, index)
            for index, rule in enumerate(self._rules)
            if rule.first.group in kind.groups and passes in (rule.passes or (passes,))
        ]
        ends = [index for index, rule in enumerate(self._rules) if rule.second.group in kind.groups]
        return sorted((start for start in starts if start[0] > 0), reverse=True), ends

    def _profile_of(self, effects: Effects) -> _Profile:
        starts, ends = self._sides(self._kind(effects))
        masks: dict[Selector | None, int] = {None: _UNRELATED}

        def select(selector: Selector | None, rule: int) -> int:
            if selector is not None and selector not in masks:
                masks[selector] = _mask(_selected(effects, selector))
            return masks[selector] & (self._files[rule] if selector else _UNRELATED)

        demands, demanded, exposes, exposed = [], 0, {}, 0
        for wait_states, index in starts:
            rule = self._rules[index]
            if registers := select(rule.first.registers, index):
                registers = registers if rule.second.registers else _UNRELATED
                demands.append(_Demand(wait_states, index, registers, rule.only))
                demanded |= registers
        for index in ends:
            rule = self._rules[index]
            if registers := select(rule.second.registers, index):
                exposes[index] = registers if rule.first.registers else _UNRELATED
                exposed |= exposes[index]
        return _Profile(demands, demanded, exposes, exposed)


def _mask(registers: Iterable[Register]) -> int:
    return sum(_BITS.get(register, 0) for register in set(registers))


def _selected(effects: Effects, selector: Selector) -> Iterable[Register]:
    match selector:
        case "writes":
            return effects.writes
        case "reads":
            return effects.reads
        case "touches":
            return effects.reads + effects.writes
        case "factors":  # all that is read, but for a matrix op's accumulator
            return effects.roles.get(Role.SRC_AB, ()) if Trait.MATRIX in effects.traits else effects.reads
        case "constants":  # the named sources, but for a carry or a mask
            operands = effects.instruction.operands
            has_mask = _TAKES_MASK.fullmatch(effects.opcode) and len(operands[-1].registers) == 2
            return effects.roles.get(Role.NAMED, frozenset()) - {
                *(operands[-1].registers if has_mask else ())
            }
        case "first_source":  # the one that DPP moves between lanes
            named = effects.roles.get(Role.NAMED, frozenset())
            sources = (one.registers for one in effects.instruction.operands[1:] if named & {*one.registers})
            return next(sources, ())
        case "hwreg":
            return _hardware_registers(effects)
    return effects.roles.get(Role(selector), ())


def _hardware_registers(effects: Effects) -> list[Register]:
    """The hardware register that is set or read; all of them if its name is not known."""
    operands = effects.instruction.operands
    if effects.opcode.startswith(("s_getreg", "s_setreg")) and len(operands) == 2:
        text = operands[effects.opcode.startswith("s_getreg")].text
        name = re.sub(r"^hwreg\(\s*(HW_REG_)?|\s*[,)].*", "", text)
    else:
        name = "TRAPSTS" if effects.opcode.startswith("s_rfe") else "MODE"
    number = _HARDWARE_REGISTERS.index(name) + 1 if name in _HARDWARE_REGISTERS else parse_integer(name)
    return _FILES[None] if number is None else [_FILES[None][number % 64]]


def clause_kind(effects: Effects) -> str | None:
    """With XNACK, adjacent memory instructions of one kind form a run that a page fault replays."""
    return next((str(trait) for trait in (Trait.VMEM, Trait.SMEM) if trait in effects.traits), None)


def breaks_run(run: Sequence[Effects], later: Effects) -> bool:
    """Once a run has a result, it takes no store and nothing that would spoil a member's source."""
    written = {register for member in run for register in member.writes}
    if not written:
        return False
    written |= later.write_set
    return _stores(later) or any(not written.isdisjoint(member.reads) for member in (*run, later))


def breaks_clause(earlier: Effects, later: Effects) -> bool:
    """A run is safe if no two of its members break it, whatever else it holds."""
    kind = clause_kind(earlier)
    if kind is None or kind != clause_kind(later):
        return False
    return breaks_run([earlier], later) or not later.write_set.isdisjoint(earlier.reads)


def _stores(effects: Effects) -> bool:
    return not effects.traits.isdisjoint((Trait.STORE, Trait.ATOMIC, Trait.LDS_DMA))
