"""One wave's registers, and the instructions that touch nothing else."""

import random
import struct
from collections.abc import Iterator

import numpy as np

from shadowfill.benchmarks.emulator.scalar import scalar_results
from shadowfill.benchmarks.emulator.vector import (
    FLOAT,
    INTEGER,
    LANE,
    SIGN,
    Lanes,
    arithmetic,
    hashed,
    splat,
    tame,
)
from shadowfill.ir.instruction import Instruction, Operand, Register
from shadowfill.targets.amdgpu.effects import Effects, Trait

_EXEC = ("exec_lo", "exec_hi")
_PACKED_MODIFIERS = {"op_sel", "op_sel_hi", "neg_lo", "neg_hi"}
_ACROSS_LANES = ("v_permlane", "ds_bpermute", "ds_permute", "ds_swizzle")


def is_vector(register: Register) -> bool:
    return register[0] in "va" and register[1].isdigit()


class Registers:
    """A scalar register holds its value in every lane. Arguments up to `largest` keep loops short."""

    def __init__(self, seed: int, largest: int):
        self._seed, self._largest = seed, largest
        self._values = {half: splat(-1) for half in _EXEC} | {"scc": splat(0)}
        self.active = np.ones(64, bool)

    def argument(self, name: object) -> Lanes:
        chance = random.Random(f"{self._seed} {name}")
        return splat(chance.choice((chance.randint(0, 3), chance.randint(self._largest // 2, self._largest))))

    def __getitem__(self, register: Register) -> Lanes:
        if register not in self._values:
            is_data = is_vector(register)
            self._values[register] = (
                tame(hashed((self._seed, register), [LANE, LANE])) if is_data else self.argument(register)
            )
        return self._values[register]

    def __setitem__(self, register: Register, value: Lanes) -> None:
        self._values[register] = (
            np.where(self.active, value, self[register]) if is_vector(register) else value
        )
        if register in _EXEC:
            self.active = self._bits(_EXEC)

    def number(self, registers: tuple[Register, ...]) -> int:
        return sum(int(self[one][0]) << 32 * index for index, one in enumerate(registers))

    def inputs(self, effects: Effects) -> Iterator[Lanes]:
        """All that the instruction reads, in the order of its operands and without their names."""
        reads = {field.operand: field.reads for field in effects.fields}
        for index, operand in enumerate(effects.instruction.operands):
            if operand.constant is not None:
                yield self._word(operand)
            yield from map(self.__getitem__, reads.get(index, ()))
            if operand.neg or operand.abs or operand.sext:
                yield splat(operand.neg + 2 * operand.abs + 4 * operand.sext)
        named = {one for registers in reads.values() for one in registers}
        yield from (self[one] for one in effects.reads if one not in named and one not in _EXEC)

    def compute(self, effects: Effects) -> None:
        results = self._scalar(effects) if Trait.SALU in effects.traits else self._vector(effects)
        for register, value in (self._hashed(effects) if results is None else results).items():
            self[register] = value

    def _bits(self, mask: tuple[Register, ...]) -> np.ndarray:
        return np.unpackbits(np.array([self[one][0] for one in mask]).view(np.uint8), bitorder="little") > 0

    def _word(self, operand: Operand, index: int = 0) -> Lanes:
        if operand.registers:
            value = self[operand.registers[index]]
        elif isinstance(operand.constant, float):
            value = splat(int.from_bytes(struct.pack("<f", operand.constant), "little"))
        else:
            value = splat((operand.constant or 0) >> 32 * index)
        value = value & SIGN - 1 if operand.abs else value
        return value ^ SIGN if operand.neg else value

    def _scalar(self, effects: Effects) -> dict[Register, Lanes] | None:
        operands = effects.instruction.operands
        numbers = [
            one.constant
            if isinstance(one.constant, int)
            else self.number(one.registers) or int(self._word(one)[0])
            for one in operands
        ]
        results = scalar_results(effects.opcode, numbers, self.number(("scc",)), self.number(_EXEC))
        if results is None:
            return None
        homes = {"result": operands[0].registers, "scc": ("scc",), "exec": _EXEC}
        return {
            register: splat(value >> 32 * index)
            for name, value in results.items()
            for index, register in enumerate(homes[name])
        }

    def _vector(self, effects: Effects) -> dict[Register, Lanes] | None:
        opcode, instruction = effects.opcode, effects.instruction
        if not instruction.operands:
            return None
        result, *sources = instruction.operands
        modifiers, clamps = instruction.modifiers.keys(), "clamp" in instruction.modifiers
        if Trait.PACKED_F32 in effects.traits and modifiers <= {*_PACKED_MODIFIERS, "clamp"}:
            values = [self._packed(opcode, instruction, half) for half in (0, 1)]
        elif opcode in FLOAT and modifiers <= {"clamp"}:
            addend = [result] * (opcode == "v_fmac_f32")
            values = [arithmetic(opcode, [*map(self._word, sources + addend)], clamps=clamps)]
        elif modifiers:
            return None
        elif opcode in INTEGER:
            values = [INTEGER[opcode](*map(self._word, sources))]
        elif opcode == "v_mov_b64":
            values = [self._word(sources[0], half) for half in (0, 1)]
        elif opcode == "v_cndmask_b32":
            chosen = self._bits(sources[2].registers if sources[2:] else ("vcc_lo", "vcc_hi"))
            values = [np.where(chosen, self._word(sources[1]), self._word(sources[0]))]
        elif opcode in ("v_readfirstlane_b32", "v_readlane_b32"):
            lane = self._word(sources[1])[0] % 64 if sources[1:] else self.active.argmax()
            values = [splat(int(self._word(sources[0])[lane]))]
        else:
            return None
        return dict(zip(result.registers, values, strict=True))

    def _packed(self, opcode: str, instruction: Instruction, half: int) -> Lanes:
        def bit(name: str, index: int, default: int = 0) -> int:
            bits = instruction.modifiers.get(name)
            return (*bits, 0, 0)[index] if isinstance(bits, tuple) else default

        sources = instruction.operands[1:]
        if opcode == "v_pk_mov_b32":
            return self._word(sources[half], bit("op_sel", half))
        selector, negation = (("op_sel", "neg_lo"), ("op_sel_hi", "neg_hi"))[half]
        words = [
            self._word(source, bit(selector, index, half)) ^ SIGN * bit(negation, index)
            for index, source in enumerate(sources)
        ]
        return arithmetic(opcode.replace("pk_", ""), words, clamps="clamp" in instruction.modifiers)

    def _hashed(self, effects: Effects) -> dict[Register, Lanes]:
        """A vector op gives a scalar register one bit from each active lane, as a compare does."""
        digest = hashed((effects.opcode, sorted(effects.instruction.modifiers.items())), self.inputs(effects))
        if (
            Trait.MATRIX in effects.traits
            or Trait.DPP in effects.traits
            or effects.opcode.startswith(_ACROSS_LANES)
        ):
            digest = hashed("across", [digest, np.roll(digest, 1)])
        results, masks = {}, 0
        for index, register in enumerate(effects.writes):
            if is_vector(register):
                results[register] = tame(digest * (2 * index + 1))
            elif Trait.SALU in effects.traits:
                results[register] = digest & 1 if register == "scc" else digest + index
            else:
                halves = np.packbits((digest & 64 > 0) & self.active, bitorder="little").view(np.uint32)
                results[register], masks = splat(int(halves[masks % 2])), masks + 1
        return results
