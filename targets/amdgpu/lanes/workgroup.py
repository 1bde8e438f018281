"""The registers of all lanes of one workgroup, and what an instruction does to them.

The text does not state a kernel's arguments, so a workgroup is run on several samples of them at once.
A value that is the same in all lanes of the workgroup, but cannot be worked out, is sampled likewise.
Any other such value is `UNKNOWN`. Arrays are indexed by sample, wave and lane.
"""

import re
from collections.abc import Sequence
from functools import partial, reduce
from zlib import crc32

import numpy as np

from shadowfill.ir.instruction import Operand, Register
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lanes.arithmetic import LANE, WORD, Values, by_truth_table, operation, signed
from shadowfill.targets.amdgpu.occupancy import WAVE_LANES

UNKNOWN = -1
# A sampled value is an odd multiple of these: a size, stride or base that is large, and aligned or not.
_ALIGNMENTS = np.array([256, 128, 1]).reshape(-1, 1, 1)
ALIGNED_SAMPLES = slice(2)
_LEAST_SAMPLE = 8192
_ROW_LENGTHS = np.array([64, 16, 32]).reshape(-1, 1, 1)  # of a workgroup whose shape is not stated
_ID_BITS = 10  # v0 holds the work-item ids x, y and z side by side
_USER_SGPRS = {"private_segment_buffer": 4, "private_segment_size": 1, "kernarg_preload_offset": 0}
_USER_SGPRS |= {"kernarg_preload_length": 1}  # any other `user_sgpr_` field stands for a pair

_EXEC, _VCC = ("exec_lo", "exec_hi"), ("vcc_lo", "vcc_hi")
_READS_FLAG = re.compile(r"[sv]_(addc|subb|cselect|cndmask)")
_READS_RESULT = re.compile(r"s_(addk|mulk)")
_LOW_FROM_LOW = re.compile(r"v_(mad_[iu]64|lshl_add_u64|lshlrev_b64|mov_b64)")
_DIFFERS_BY_WAVE = re.compile(r"s_(getreg|mem(real)?time)|scratch_|ds_read_addtid")
_PARTS = {"DWORD": (0, 32), "WORD_0": (0, 16), "WORD_1": (16, 16)}
_PARTS |= {f"BYTE_{byte}": (8 * byte, 8) for byte in range(4)}
_UNDERSTOOD = {"src0_sel", "src1_sel", "dst_sel", "dst_unused", "bitop3"}

_Source = tuple[Values, Values]  # the bits, and where they are not known


def _takes_only_x(function: Function) -> bool:
    """A kernel that masks the ids y and z away wherever it reads v0 is taken to have one dimension."""
    for instruction in function.instructions():
        result, *sources = instruction.operands or (Operand(""),)
        if any("v0" in operand.registers for operand in sources):
            constants = [operand.constant for operand in sources if isinstance(operand.constant, int)]
            most = {"v_and_b32": (1 << _ID_BITS) - 1, "v_bfe_u32": _ID_BITS}.get(instruction.mnemonic[:9], -1)
            if not constants or not 0 <= sum(constants) <= most:
                return False
        if "v0" in result.registers and instruction.mnemonic.startswith(
            ("v_", "ds_read", "buffer_load", "global_load")
        ):
            break
    return True


class Workgroup:
    """Only the waves in `running` execute; `active` are the lanes that EXEC may enable."""

    def __init__(self, function: Function, waves: int):
        self.shape = (len(_ALIGNMENTS), waves, 1)
        self.running = np.ones(self.shape, bool)
        self._registers: dict[Register, Values] = {}
        self._provisional: set[Register] = set()  # written in lanes that are not known, until EXEC is again
        self._unknown = np.full(self.shape, UNKNOWN)
        self._set_exec(np.full(self.shape, -1), ~self.running)
        if fields := function.descriptor:
            self._registers["v0"] = self._work_item_ids(function)
            first = fields.get("user_sgpr_count") or sum(
                count * _USER_SGPRS.get(name.removeprefix("user_sgpr_"), 2)
                for name, count in fields.items()
                if name.startswith("user_sgpr_")
            )
            ids = sum(fields.get(f"system_sgpr_workgroup_id_{axis}", axis == "x") for axis in "xyz")
            # One of the first workgroups, whose lanes all lie within the sampled sizes.
            number = np.arange(len(_ALIGNMENTS)).reshape(-1, 1, 1) + np.zeros(self.shape, int)
            self._registers |= {f"s{first + axis}": number for axis in range(ids)}

    def _work_item_ids(self, function: Function) -> Values:
        flat = np.zeros(self.shape, int) + np.arange(self.shape[1] * WAVE_LANES).reshape(-1, WAVE_LANES)
        if not function.descriptor.get("system_vgpr_workitem_id") or _takes_only_x(function):
            return flat % function.workgroup_shape[0] if function.workgroup_shape else flat
        x, y, _ = function.workgroup_shape or (_ROW_LENGTHS, 1 << _ID_BITS, 1)
        return np.asarray(flat % x | flat // x % y << _ID_BITS | flat // x // y << 2 * _ID_BITS)

    def read(self, registers: Sequence[Register]) -> _Source:
        low, *high = (self._value(register) for register in registers[:2])
        return (low & WORD | high[0] << 32, (low < 0) | (high[0] < 0)) if high else (low, low < 0)

    def takes_branch(self, effects: Effects) -> _Source:
        condition = effects.opcode.removeprefix("s_cbranch_")
        tested = {"scc": ("scc",), "vcc": _VCC, "exe": _EXEC}.get(condition[:3])
        if tested is None:
            return ~self.running, ~self.running
        bits, unknown = self.read(tested)
        return (bits != 0) == condition.endswith(("1", "nz")), unknown

    def execute(self, effects: Effects) -> None:
        if not effects.writes:
            return
        with np.errstate(all="ignore"):
            if effects.opcode.startswith(("v_readfirstlane", "v_readlane", "v_writelane")):
                self._move_lane(effects)
            elif not self._compute(effects):
                self._guess(effects)
        if not effects.write_set.isdisjoint(_EXEC):
            self._set_exec(*self.read(_EXEC))

    def _value(self, register: Register) -> Values:
        if register not in self._registers and register[0] == "s":
            self._registers[register] = self._sample(crc32(register.encode()))
        return self._registers.get(register, self._unknown)

    def _sample(self, seed: Values | int) -> Values:
        mixed = ((seed + _ALIGNMENTS) * 0x9E3779B1 >> 11) % _LEAST_SAMPLE + _LEAST_SAMPLE
        return np.broadcast_to((mixed // _ALIGNMENTS | 1) * _ALIGNMENTS, self.shape)

    def _set_exec(self, bits: Values, unknown: Values) -> None:
        self._registers |= {
            name: np.where(unknown, UNKNOWN, bits >> 32 * half & WORD) for half, name in enumerate(_EXEC)
        }
        self.active, self._is_exec_unknown = (bits >> LANE & 1 == 1) | unknown, unknown
        while self._provisional and not unknown.any():
            self._registers.pop(self._provisional.pop(), None)

    def _source(self, operand: Operand, part: object = "DWORD") -> _Source:
        constant = operand.constant
        if isinstance(constant, float):
            constant = int(np.float32(constant).view(np.uint32))
        if constant is not None:
            return np.full(self.shape, (constant + 2**63) % 2**64 - 2**63), np.zeros(self.shape, bool)
        bits, unknown = self.read(operand.registers)
        if part != "DWORD":
            offset, width = _PARTS[str(part)]
            bits = signed(bits >> offset, width) & WORD if operand.sext else bits >> offset & (1 << width) - 1
        return bits, unknown

    def _compute(self, effects: Effects) -> bool:
        opcode, operands, modifiers = (
            effects.opcode,
            effects.instruction.operands,
            effects.instruction.modifiers,
        )
        work = operation(opcode) if opcode[:2] in ("s_", "v_") else None
        if opcode == "v_bitop3_b32" and isinstance(table := modifiers.get("bitop3", 0), int):
            work = partial(by_truth_table, table)
        is_plain = all(
            (one.registers or one.constant is not None) and not (one.neg or one.abs) for one in operands
        )
        part = modifiers.get("dst_sel", "DWORD")
        is_plain &= modifiers.keys() <= _UNDERSTOOD and (
            part == "DWORD" or modifiers.get("dst_unused") == "UNUSED_PAD"
        )
        if not (work and is_plain):
            return False
        results = [field.writes for field in effects.fields if field.writes]
        sources = self._sources(effects, 0 if _READS_RESULT.match(opcode) else len(results))
        bits = work(*(source[0] for source in sources))
        if part != "DWORD":
            offset, width = _PARTS[str(part)]
            bits = (bits & (1 << width) - 1) << offset
        unknown = reduce(np.logical_or, (source[1] for source in sources))
        if opcode == "s_or_b64":  # this is how EXEC is restored behind a test of loaded data
            is_full = reduce(np.logical_or, ((one == -1) & ~lost for one, lost in sources))
            bits, unknown = np.where(is_full, -1, bits), unknown & ~is_full
        is_low_lost = None
        if _LOW_FROM_LOW.match(opcode):  # compilers leave a high half undefined if they need only the low
            lows = (self._value(one.registers[0]) < 0 for one in operands[len(results) :] if one.registers)
            is_low_lost = reduce(np.logical_or, lows, unknown & False)
        if Trait.SALU in effects.traits:
            self._finish_scalar(effects, results, bits, unknown)
        elif opcode.startswith("v_cmp"):
            for registers in (results[0] if results else _VCC, *[_EXEC] * opcode.startswith("v_cmpx")):
                self._write_mask(registers, bits, unknown)
        else:
            self._write(results[0], bits, unknown)
            if is_low_lost is not None:
                self._write(results[0][:1], bits, is_low_lost)
            if "_co_" in opcode or results[1:]:
                self._write_mask(results[1] if results[1:] else _VCC, bits >> 32 != 0, unknown)
        return True

    def _sources(self, effects: Effects, first: int) -> list[_Source]:
        opcode, instruction = effects.opcode, effects.instruction
        sources = []
        for index, operand in enumerate(instruction.operands[first:]):
            bits, unknown = self._source(operand, instruction.modifiers.get(f"src{index}_sel", "DWORD"))
            is_wide = len(operand.registers) > 1 or (
                opcode.endswith("64") or ("64_" in opcode and index == 2)
            )
            sources.append((bits if is_wide else bits & WORD, unknown))
        if "saveexec" in opcode:
            sources.append(self.read(_EXEC))
        elif _READS_FLAG.match(opcode) and opcode[0] == "s":
            sources.append(self.read(("scc",)))
        elif _READS_FLAG.match(opcode):
            mask, unknown = sources.pop() if len(sources) == 3 else self.read(_VCC)
            sources.append((mask >> LANE & 1, unknown))
        return sources

    def _finish_scalar(
        self, effects: Effects, results: Sequence[Sequence[Register]], bits: Values, unknown: Values
    ) -> None:
        if "saveexec" in effects.opcode:
            self._write(results[0], *self.read(_EXEC))
            results = [_EXEC]
        for registers in results:
            self._write(registers, bits, unknown)
        if "scc" in effects.writes:
            kept = bits if results and len(results[0]) > 1 else bits & WORD
            carries = "add" in effects.opcode or "sub" in effects.opcode
            self._write(("scc",), ((bits >> 32 if carries else kept) != 0).astype(int), unknown)

    def _move_lane(self, effects: Effects) -> None:
        result, source, *chosen = effects.instruction.operands
        if not all(one.registers or one.constant is not None for one in (source, *chosen)):
            return self._guess(effects)
        bits, unknown = self._source(source)
        lane, is_lost = self._source(chosen[0]) if chosen else (self.active.argmax(-1)[..., None], False)
        bits, is_picked = np.where(unknown | is_lost, UNKNOWN, bits & WORD), lane % WAVE_LANES == LANE
        if effects.opcode.startswith("v_writelane"):  # a scalar register is spilled, whatever EXEC is
            (register,) = result.registers
            self._registers[register] = np.where(is_picked & self.running, bits, self._value(register))
            return None
        picked = (bits * is_picked).sum(-1, keepdims=True)
        return self._write(result.registers, picked, picked < 0)

    def _guess(self, effects: Effects) -> None:
        """Equal inputs in all lanes give equal results, but for ops that look at the lane or the wave."""
        traits = effects.traits
        is_plain = Trait.LANEWISE in traits or not traits.isdisjoint((Trait.SALU, Trait.LOAD))
        is_own = Trait.ATOMIC in traits or _DIFFERS_BY_WAVE.match(effects.opcode)
        inputs = [one for one in effects.reads if one not in (*_EXEC, "mode") or Trait.SALU in traits]
        if not is_plain or is_own or not self._are_uniform(inputs):
            for register in effects.writes:
                if register in self._registers or register[0] == "s":
                    self._write((register,), self._unknown, self._unknown < 0)
        elif effects.opcode.startswith("v_cmp"):
            for pair in zip(effects.writes[::2], effects.writes[1::2], strict=False):
                self._write(pair, *self.read(_EXEC))
        else:
            name = repr((effects.opcode, [access.ranges for access in effects.accesses]))
            seed = crc32(name.encode()) + sum(self._value(one)[:, :1, :1] for one in inputs)
            for index, register in enumerate(effects.writes):
                sample = self._sample(seed + 7919 * index) * (register != "scc")
                self._write((register,), sample, sample < 0)

    def _are_uniform(self, registers: Sequence[Register]) -> bool:
        values = map(self._value, registers)
        return all(value.min() >= 0 and (value == value[:, :1, :1]).all() for value in values)

    def _write_mask(self, registers: Sequence[Register], flags: Values, unknown: Values) -> None:
        bits = ((flags.astype(bool) & self.active) << LANE).sum(-1, keepdims=True)
        self._write(registers, bits, (unknown & self.active).any(-1, keepdims=True) | self._is_exec_unknown)

    def _write(self, registers: Sequence[Register], bits: Values, unknown: Values) -> None:
        for index, register in enumerate(registers):
            changed = self.running
            if register[0] in "va" and register not in _VCC:
                changed = changed & self.active
                if self._is_exec_unknown.any():
                    self._provisional.add(register)
            value = np.where(unknown, UNKNOWN, bits >> 32 * index & WORD)
            self._registers[register] = (
                value if changed.all() else np.where(changed, value, self._value(register))
            )
