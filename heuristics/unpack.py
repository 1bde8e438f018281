"""LLVM 22's unpacking of packed f32 arithmetic behind an MFMA (the pass si-pre-emit-peephole)."""

import re
from collections.abc import Iterator, Sequence

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.packed import modifier_bit

_UNPACKABLE = ("v_pk_add_f32", "v_pk_mul_f32", "v_pk_fma_f32")
_NEVER_COISSUED = re.compile(
    r"v_pk_mov_b32|v_cvt_pk_[fb][pf]8_f32|v_qsad_pk.*|v_mqsad.*"
    r"|v_pk_(add|sub|mul|mul_lo|fma|fmac|mad|min|max|lshlrev|lshrrev|ashrrev)_[fiub]16"
)
_ENDS_THE_SCAN = (Trait.BRANCH, Trait.MATRIX, Trait.TRANS, Trait.DOT)


def unpacked(code: Sequence[Effects], machine: Machine) -> list[int]:
    """The instructions of one block that LLVM replaces by their halves, low half first."""
    if machine.isa == "gfx90a":
        return []
    mfmas = (index for index, effects in enumerate(code) if effects.opcode.startswith(("v_mfma", "v_smfmac")))
    return [
        index for mfma in mfmas for index in _in_shadow(code, mfma, machine.timing(code[mfma]).passes - 1)
    ]


def clobbers(packed: Effects) -> bool:
    """LLVM gives up if the high half reads the low half's result; it never tries the other order."""
    result, *sources = packed.instruction.operands
    return any(
        source.registers[modifier_bit(packed.instruction, "op_sel_hi", index)] == result.registers[0]
        for index, source in enumerate(sources)
        if len(source.registers) == 2
    )


def _in_shadow(code: Sequence[Effects], mfma: int, limit: int) -> Iterator[int]:
    result, cycles = code[mfma].write_set, 0
    for index in range(mfma + 1, len(code)):
        effects = code[index]
        if Trait.MARK in effects.traits:
            continue
        if not effects.traits.isdisjoint(_ENDS_THE_SCAN) or _NEVER_COISSUED.fullmatch(effects.opcode):
            return
        is_unpackable = effects.opcode in _UNPACKABLE
        cycles += 2 if is_unpackable else 1
        if cycles >= limit or not result.isdisjoint(_named(effects)) or (is_unpackable and clobbers(effects)):
            return
        if is_unpackable:
            yield index


def _named(effects: Effects) -> Iterator[Register]:
    return (register for operand in effects.instruction.operands for register in operand.registers)
