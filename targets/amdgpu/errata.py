"""Instructions that a chip runs wrongly, however they are padded."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.errors import Finding, Severity
from shadowfill.ir.instruction import Register
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.chip import Chip
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.encoding import overwritten_sources
from shadowfill.targets.amdgpu.occupancy import registers_allocated, registers_used, round_up
from shadowfill.targets.amdgpu.timing import view_of

_WIDE_SHIFTS = ("v_lshlrev_b64", "v_lshrrev_b64", "v_ashrrev_i64")
# The hardware hands out VGPRs in blocks of so many.
_BLOCK = 8


class Erratum(NamedTuple):
    """`name` is its key in the chip's description, and `effect` a clause about the instruction."""

    name: str
    effect: str
    cure: str
    is_certain: bool = True
    is_documented: bool = True

    def finding(self, effects: Effects) -> Finding:
        line, message = effects.instruction.line, f"{effects.opcode} {self.effect}"
        severity: Severity = "error" if self.is_documented else "warning"
        return Finding("hazard", line, message, self.cure, severity, self.name)


def shift_amount(chip: Chip, effects: Effects) -> Register | None:
    """The VGPR from which a 64-bit shift takes its amount, on a chip where not every VGPR will do."""
    if not chip.errata.shift_amount or effects.opcode not in _WIDE_SHIFTS or not effects.fields:
        return None
    amount = effects.instruction.operands[1].registers
    return amount[0] if amount and register_file(amount[0]) == "v" else None


def unfit_shift_amounts(chip: Chip, function: Function) -> frozenset[Register]:
    """The last VGPR of each block, unless the function is sure to be given the next."""
    allocated = registers_allocated(function)
    given = allocated.vgpr if allocated else round_up(registers_used(function).vgpr, _BLOCK)
    ends = range(_BLOCK, chip.registers.vgpr + 1, _BLOCK)
    return frozenset(f"v{end - 1}" for end in ends if end >= given)


def faulty_forms(chip: Chip, effects: Effects) -> Iterator[Erratum]:
    """Those errata that the instruction has wherever it stands."""
    for name, form in chip.errata.forms.items():
        may_hold = effects.fields and re.fullmatch(form.when.opcode or ".*", effects.opcode)
        if may_hold and form.when.holds(view_of(effects)):
            if not form.if_overlapping:
                effect = f"has a form that {chip.name} runs wrongly ({name})"
                yield Erratum(name, effect, form.cure, not form.doubtful, form.documented)
            elif sources := overwritten_sources(effects.instruction, effects.opcode):
                result, source = effects.instruction.operands[0], next(iter(sources.values()))
                verb = "may still read" if form.doubtful else "still reads"
                effect = f"writes {result.text} while it {verb} {source.text}"
                yield Erratum(name, effect, form.cure, not form.doubtful, form.documented)


def errata_in(chip: Chip, function: Function, code: list[Effects]) -> list[tuple[Effects, Erratum]]:
    found = [(effects, erratum) for effects in code for erratum in faulty_forms(chip, effects)]
    shifts = [(effects, amount) for effects in code if (amount := shift_amount(chip, effects))]
    unfit = unfit_shift_amounts(chip, function) if shifts else frozenset()
    for effects, amount in shifts:
        if amount in unfit:
            effect = f"takes its amount from {amount}, which {chip.name} misreads as the last VGPR allocated"
            found.append((effects, Erratum("shift_amount", effect, "keep the amount in another VGPR")))
    return found
