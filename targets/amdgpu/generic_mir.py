"""What GlobalISel's generic instructions are on AMDGPU: their types, effects and rough cost."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MirFile, MirFunction, MirInstruction, MirOperand

PHIS = ("G_PHI", "PHI")
# These only name, regroup or negate bits, and cost nothing once their users are selected.
_WIRING = re.compile(
    r"COPY|DBG_\w+|G_(F?CONSTANT|IMPLICIT_DEF|FNEG|FABS|BITCAST|TRUNC|ANYEXT|FREEZE|PTRTOINT|INTTOPTR"
    r"|(UN)?MERGE_VALUES|BUILD_VECTOR(_TRUNC)?|CONCAT_VECTORS|ASSERT_\w+)"
)
_COMPUTES = re.compile(
    r"G_(F(ADD|SUB|MUL|MA|MAD|DIV|REM|SQRT|CMP|PEXT|PTRUNC|PTO[SU]I|CANONICALIZE|COPYSIGN|(MIN|MAX)\w+"
    r"|EXP\d*|LOG\d*|POWI?|LDEXP|SIN|COS|FLOOR|CEIL|RINT|SH[LR])|ADD|SUB|MUL|AND|OR|XOR|SHL|[LA]SHR|ABS"
    r"|[SU](DIV|REM|MIN|MAX|MULH|ITOFP|BFX|(ADD|SUB)(O|E|SAT))|[SZ]EXT|SEXT_INREG|ICMP|SELECT|PTR_ADD|PTRMASK"
    r"|(EXTRACT|INSERT)(_VECTOR_ELT)?|SHUFFLE_VECTOR|GLOBAL_VALUE|FRAME_INDEX|ADDRSPACE_CAST|CT\w+|INTRINSIC)"
)
_LOADS = ("G_LOAD", "G_SEXTLOAD", "G_ZEXTLOAD")
_SETS_MODE = re.compile(r"G_(RE)?SET_(FPENV|FPMODE|ROUNDING)|S_SETREG|s\.setreg|\$mode = |def (dead )?\$mode")
ARITHMETIC = ("G_FADD", "G_FSUB", "G_FMUL", "G_FMA", "G_FMAD")
_SOURCES = {"G_FNEG": 1, "G_FABS": 1, "G_FADD": 2, "G_FSUB": 2, "G_FMUL": 2, "G_FMA": 3, "G_FMAD": 3}
_TYPE = re.compile(r"(?:<(\d+) x )?([sp])(\d+)>?")
_POINTER_BITS = {2: 32, 3: 32, 5: 32, 6: 32, 7: 160, 8: 128, 9: 192}
_PACKS_F32 = re.compile(r"gfx(90a|9[45]\d)")


@dataclass(frozen=True)
class Type:
    """`count` elements of `element` bits each."""

    count: int
    element: int

    @property
    def bits(self) -> int:
        return self.count * self.element

    @property
    def dwords(self) -> int:
        return (self.bits + 31) // 32


def is_generic(file: MirFile) -> bool:
    return any(
        each.opcode.startswith("G_") for function in file.functions for each in function.instructions()
    )


def type_of(function: MirFunction, operand: MirOperand) -> Type | None:
    """None for a register that has only a class."""
    return _parse_type(function.register_types.get(operand.text, ""))


@cache
def _parse_type(text: str) -> Type | None:
    match = _TYPE.fullmatch(text)
    if not match:
        return None
    return Type(
        int(match[1] or 1), int(match[3]) if match[2] == "s" else _POINTER_BITS.get(int(match[3]), 64)
    )


def require_ssa(function: MirFunction) -> None:
    for each in function.instructions():
        for operand in each.operands:
            writer = function.definitions.get(operand.text)
            if operand.is_virtual and operand.is_def and writer is not each:
                raise InputError(f"{operand.text} is written twice, but generic MIR is SSA", line=each.line)
            if operand.is_virtual and writer is None and "undef" not in operand.flags:
                raise InputError(f"{operand.text} is read but never written", line=each.line)
        if sources := _SOURCES.get(each.opcode):
            types = {type_of(function, operand) for operand in each.operands}
            if (len(each.defs), len(each.uses), len(types)) != (1, sources, 1) or None in types:
                cause = f"{each.opcode} needs one result and {sources} to read, all of one type"
                raise InputError(cause, line=each.line)


def _is_virtual_only(instruction: MirInstruction) -> bool:
    return not any(operand.is_physical for operand in instruction.operands)


def is_wiring(instruction: MirInstruction) -> bool:
    return bool(_WIRING.fullmatch(instruction.opcode)) and _is_virtual_only(instruction)


def is_pure(instruction: MirInstruction) -> bool:
    """Its results depend on its operands and the float mode alone, and it does nothing else."""
    computes = _COMPUTES.fullmatch(instruction.opcode) and not instruction.memory
    return is_wiring(instruction) or (bool(computes) and _is_virtual_only(instruction))


def reads_state(instruction: MirInstruction) -> bool:
    """A plain load, or a copy out of a physical register: it changes nothing, but cannot pass what does."""
    if instruction.opcode == "COPY":
        return instruction.operands[0].is_virtual and not _is_virtual_only(instruction)
    is_plain = bool(instruction.memory) and not any(access.is_ordered for access in instruction.memory)
    return instruction.opcode in _LOADS and is_plain


def sets_mode(function: MirFunction) -> bool:
    return any(_SETS_MODE.search(each.text) for each in function.instructions())


def mode_fields(function: MirFunction) -> Mapping[str, int]:
    """The function's mode, by the kernel descriptor's names. As in llc, IR attributes do not count."""
    info = function.properties.get("machineFunctionInfo")
    mode = info.get("mode") if isinstance(info, Mapping) else None

    def is_set(name: str) -> int:
        return int(not isinstance(mode, Mapping) or mode.get(name) != "false")

    return {
        "float_denorm_mode_32": is_set("fp32-input-denormals") | is_set("fp32-output-denormals") << 1,
        "float_denorm_mode_16_64": is_set("fp64-fp16-input-denormals")
        | is_set("fp64-fp16-output-denormals") << 1,
        "dx10_clamp": is_set("dx10-clamp"),
        "ieee_mode": is_set("ieee"),
    }


def flushes(function: MirFunction, bits: int) -> bool:
    """Whether denormals of this width are flushed both on input and on output."""
    return mode_fields(function)["float_denorm_mode_32" if bits == 32 else "float_denorm_mode_16_64"] == 0


def slots(function: MirFunction, instruction: MirInstruction, cpu: str) -> int:
    """One for each machine instruction that float arithmetic becomes; one for any other op that is code."""
    if instruction.opcode in (*PHIS, "COPY") or is_wiring(instruction):
        return 0
    kind = type_of(function, instruction.operands[0]) if instruction.opcode in ARITHMETIC else None
    if kind is None:
        return 1
    packs = kind.element == 16 or (kind.element == 32 and _PACKS_F32.fullmatch(cpu))
    return (kind.count + 1) // 2 if packs and instruction.opcode != "G_FMAD" else kind.count
