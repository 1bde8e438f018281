"""From an instruction as it is written to what it reads, writes and is."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from shadowfill.ir.amdgpu.syntax import COUNT_MAXIMA, parse_integer, register_file
from shadowfill.ir.instruction import SCHED_BARRIER, Instruction, Operand, Register
from shadowfill.targets.amdgpu.accesses import accesses, data_operands
from shadowfill.targets.amdgpu.effects import Effects, Field, Role, Trait
from shadowfill.targets.amdgpu.encoding import best_fit, is_early_clobber, is_lds_dma, result_count
from shadowfill.targets.amdgpu.forms import VCC, Fit, Slot, forms_of, is_status_bit, is_symbol, operand_file
from shadowfill.targets.amdgpu.packed import modifier_bit, picked_registers
from shadowfill.targets.amdgpu.rules import OpcodeRules, rules_of

_UNITS = {
    "salu": Trait.SALU,
    "smem": Trait.SMEM,
    "ds": Trait.DS,
    "flat": Trait.VMEM,
    "buffer": Trait.VMEM,
    "image": Trait.VMEM,
}
_MEMORY = (Trait.SMEM, Trait.DS, Trait.VMEM)
_FENCES = (Trait.OPAQUE, Trait.PC_RELATIVE, Trait.INDEXING)
_MAKES_NO_CODE = re.compile(r"\.(cfi_\w+|set|section)")
_FILL_OF_NOPS = re.compile(r"\.fill[^,]*,\s*4\s*,\s*(0xbf800000|3212836864)", re.I)
_HARDWARE_REGISTER = re.compile(r"hwreg\(\s*(\w+).*")
_MODE_ID = 1
# The streaming hint hides none of them, except in `sc0 nt`, which no atomic or volatile access gets.
_SCOPE_BITS = ("glc", "scc", "sc0", "sc1")
_VOP3P = re.compile(r"v_pk_(?!fmac).*|v_dot2_.*|v_fma_mix.*")


def decode(instruction: Instruction, isa: str) -> Effects:
    mnemonic = instruction.mnemonic
    if mnemonic == SCHED_BARRIER:
        return Effects(instruction, mnemonic, frozenset({Trait.MARK, Trait.HINT}))
    if mnemonic.startswith("."):
        is_idle = _MAKES_NO_CODE.fullmatch(mnemonic) or _FILL_OF_NOPS.fullmatch(instruction.text)
        kind = Trait.MARK if is_idle else Trait.OPAQUE
        is_data = kind == Trait.OPAQUE and "align" not in mnemonic  # and may encode anything
        return Effects(instruction, mnemonic, frozenset({kind, Trait.FENCE, *[Trait.UNKNOWN] * is_data}))
    opcode = forms_of(mnemonic, isa)[0]
    fit = best_fit(instruction, isa)
    if fit is None or not _is_understood(instruction, opcode):
        traits = {Trait.UNKNOWN, Trait.OPAQUE, Trait.FENCE} | (rules_of(opcode).traits & {Trait.BRANCH})
        return Effects(instruction, opcode, frozenset(traits))
    return _Decoder(instruction, opcode, isa, fit, rules_of(opcode)).effects()


def waits_for(effects: Effects) -> dict[str, int]:
    """The most operations that an s_waitcnt leaves outstanding, on the counters that it waits for."""
    if Trait.WAITCNT not in effects.traits:
        return {}
    counts = _counts(effects.instruction) or {}
    return {counter: count for counter, count in counts.items() if count < COUNT_MAXIMA[counter]}


def nop_slots(effects: Effects) -> int:
    """The hardware reads four bits of the count, though the assembler takes more."""
    if Trait.NOP not in effects.traits:
        return 0
    return int(effects.instruction.operands[0].constant or 0) % 16 + 1


def _counts(wait: Instruction) -> dict[str, int] | None:
    if not wait.operands:
        counts = {
            name: count for name, count in wait.modifiers.items() if isinstance(count, int) and count >= 0
        }
        return counts if counts and counts == wait.modifiers else None
    bits = wait.operands[0].constant
    if not isinstance(bits, int) or wait.modifiers:
        return None
    return {"vmcnt": bits & 15 | bits >> 10 & 48, "expcnt": bits >> 4 & 7, "lgkmcnt": bits >> 8 & 15}


def _is_understood(instruction: Instruction, opcode: str) -> bool:
    if opcode == "s_waitcnt":
        return _counts(instruction) is not None
    if opcode == "s_nop":
        return isinstance(instruction.operands[0].constant, int)
    lists = (value for name, value in instruction.modifiers.items() if name.startswith(("op_sel", "neg_")))
    return all(isinstance(value, tuple) for value in lists)


def _registers(operands: Iterable[Operand]) -> frozenset[Register]:
    return frozenset(register for operand in operands for register in operand.registers)


@dataclass(frozen=True)
class _Decoder:
    instruction: Instruction
    opcode: str
    isa: str
    fit: Fit
    rules: OpcodeRules

    def effects(self) -> Effects:
        fields = tuple(self._fields())
        implicit_reads, implicit_writes = self._implicit()
        reads = dict.fromkeys([*(register for field in fields for register in field.reads), *implicit_reads])
        writes = dict.fromkeys([*(one for field in fields for one in field.writes), *implicit_writes])
        traits = {self._unit, *self.rules.traits, *self._traits()}
        if not traits.isdisjoint(_FENCES):
            traits.add(Trait.FENCE)
        is_memory = self._unit in _MEMORY and Trait.OPAQUE not in traits
        touched = (
            accesses(self.instruction, self.opcode, self.isa, self._results, self._data) if is_memory else ()
        )
        return Effects(
            self.instruction,
            self.opcode,
            frozenset(traits),
            (*reads,),
            (*writes,),
            self._roles(),
            touched,
            fields,
        )

    @cached_property
    def _unit(self) -> Trait:
        return _UNITS.get(self.fit.form.encoding, Trait.VALU)

    @cached_property
    def _results(self) -> int:
        return result_count(self.instruction, self.opcode, self.fit)

    @cached_property
    def _data(self) -> range:
        return data_operands(self.instruction, self.opcode, self.fit.form.encoding, self._results)

    def _fields(self) -> Iterator[Field]:
        for index, (operand, slot) in enumerate(zip(self.instruction.operands, self.fit.slots, strict=True)):
            if not operand.registers:
                continue
            reads, writes = operand.registers, operand.registers[:0]
            if index < self._results:
                reads, writes = operand.registers if self._reads_result(index) else (), operand.registers
                if (
                    "cmpswap" in self.opcode and index in self._data and len(writes) > 1
                ):  # only the old value comes back
                    writes = writes[: len(writes) // 2]
            elif Trait.PACKED_F32 in self.rules.traits:
                reads = picked_registers(self.instruction, self.opcode, index - 1)
            file_class = 0 if "together" in slot.extras else None
            early_clobber = index == 0 and is_early_clobber(self.instruction, self.opcode)
            yield Field(index, reads, writes, self._files(operand, slot), file_class, early_clobber)

    def _files(self, operand: Operand, slot: Slot) -> frozenset[str]:
        """A value stays scalar or vector, and EXEC, M0 and the like stay where they are."""
        if Trait.INDEXING in self.rules.traits or is_status_bit(operand) or operand.is_alias:
            return frozenset()
        if operand_file(operand) != "s":
            return frozenset(filter(slot.takes, "va"))
        is_ordinary = register_file(operand.registers[0]) in ("s", *VCC)
        return frozenset("s" if is_ordinary and slot.takes("s") else "")

    def _reads_result(self, index: int) -> bool:
        modifiers = self.instruction.modifiers
        if index in self._data or not self.rules.operands.isdisjoint(("accumulates", "keeps_bits")):
            return True
        if index > 0 or operand_file(self.instruction.operands[0]) == "s":
            return False
        match self.fit.form.encoding:
            case "dpp":  # lanes that are masked off, or have no source, keep their value
                masks = (modifiers.get("row_mask", 15), modifiers.get("bank_mask", 15))
                return masks != (15, 15) or "bound_ctrl" not in modifiers
            case "sdwa":
                preserves = modifiers.get("dst_unused", "UNUSED_PRESERVE") not in (
                    "UNUSED_PAD",
                    "UNUSED_SEXT",
                )
                return preserves and self._selects_part_of_result()
            case "image":
                return "d16" in modifiers or "lwe" in modifiers
        return False

    def _selects_part_of_result(self) -> bool:
        if self.fit.form.encoding == "sdwa":
            return self.instruction.modifiers.get("dst_sel", "DWORD") != "DWORD"
        first = 2 if "selects_byte" in self.rules.operands else len(self.instruction.operands) - self._results
        return any(modifier_bit(self.instruction, "op_sel", index) for index in range(first, 4))

    def _implicit(self) -> tuple[list[Register], list[Register]]:
        reads, writes = list(self.rules.reads), list(self.rules.writes)
        if self.fit.omitted is not None and self.fit.form.slots[self.fit.omitted].kind == "vcc":
            (reads if self.fit.omitted == len(self.fit.slots) else writes).extend(VCC)
        if is_lds_dma(self.instruction, self.opcode):
            reads.append("m0")
        if self._names_mode() is not False:
            reads.append("mode")
            writes += ["mode"] * self.opcode.startswith("s_setreg")
        return reads, writes

    def _names_mode(self) -> bool | None:
        """Whether it sets or gets the MODE register; None if its hardware register is not known."""
        if not self.opcode.startswith(("s_setreg", "s_getreg")):
            return False
        operand = self.instruction.operands[self.opcode.startswith("s_getreg")]
        named = _HARDWARE_REGISTER.fullmatch(operand.text)
        if named and named[1].startswith("HW_REG_"):
            return named[1] == "HW_REG_MODE"
        number = parse_integer(named[1]) if named else operand.constant
        return number % 64 == _MODE_ID if isinstance(number, int) else None

    def _traits(self) -> Iterator[Trait]:
        placed = zip(self.instruction.operands, self.fit.slots, strict=True)
        if any(
            is_symbol(one) and (slot.kind != "number" or self._unit != Trait.SALU) for one, slot in placed
        ):
            yield Trait.PC_RELATIVE
        if self._unit == Trait.VALU:
            yield from self._valu_traits()
        elif self._unit in _MEMORY:
            yield from self._memory_traits()
        elif self.opcode.startswith(("s_setreg", "s_getreg")) and not self._names_mode():
            yield Trait.FENCE

    def _valu_traits(self) -> Iterator[Trait]:
        if self.fit.form.encoding == "dpp":
            yield Trait.DPP
        elif "crosses_lanes" not in self.rules.operands:
            yield Trait.LANEWISE
        if _VOP3P.fullmatch(self.opcode):
            # LLVM takes op_sel_hi[0] for the bit that selects the high half of the result.
            has_default = "mix" not in self.opcode or "op_sel_hi" in self.instruction.modifiers
            if has_default and modifier_bit(self.instruction, "op_sel_hi", 0):
                yield Trait.PARTIAL_WRITE
        elif self._selects_part_of_result():
            yield Trait.PARTIAL_WRITE

    def _memory_traits(self) -> Iterator[Trait]:
        if self._results:
            yield Trait.LOAD
        if is_lds_dma(self.instruction, self.opcode):
            yield Trait.LDS_DMA
        flags = self.instruction.modifiers.keys() & {*_SCOPE_BITS, "slc", "nt"}
        is_coherent = not flags.isdisjoint(_SCOPE_BITS) and flags != {"sc0", "nt"}
        if is_coherent or Trait.ATOMIC in self.rules.traits:
            yield Trait.SYNCHRONISING

    def _roles(self) -> dict[Role, frozenset[Register]]:
        operands = self.instruction.operands
        roles = {
            Role.NAMED: _registers(operands[self._results :]),
            Role.DATA: _registers(operands[index] for index in self._data),
        }
        if self._results and not self.rules.traits.isdisjoint((Trait.MATRIX, Trait.DOT)):
            accumulator = 0 if "accumulates" in self.rules.operands else 3
            roles[Role.SRC_C] = _registers([operands[accumulator]])
            roles[Role.SRC_AB] = _registers(
                one for at, one in enumerate(operands) if at not in (0, accumulator)
            )
        if "selects_lane" in self.rules.operands:
            roles[Role.LANE_SELECT] = _registers(operands[2:])
        return {role: registers for role, registers in roles.items() if registers}
