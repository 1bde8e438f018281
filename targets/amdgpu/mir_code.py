"""A function of MIR after register allocation, as the blocks and effects that its assembly would have."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from shadowfill.ir.amdgpu.syntax import parse_instruction, register_file
from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import Instruction, Operand, Register
from shadowfill.ir.mir.code import MirBlock, MirFunction, MirInstruction
from shadowfill.ir.program import Block, Function
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.mir_spelling import mir_registers, spelled

IMPLICIT_DEF = "implicit_def"

_MAKES_NO_CODE = re.compile(
    r"BUNDLE|KILL|DBG_\w+|CFI_INSTRUCTION|SCHED_(GROUP_)?BARRIER|IGLP_OPT|WAVE_BARRIER|SI_MASKED_UNREACHABLE"
)
_RETURNS = ("SI_RETURN", "S_SETPC_B64_return", "SI_RETURN_TO_EPILOG")
# By the calling convention. Vector registers alternate in groups of eight.
_KEPT_FOR_CALLER = (
    *(f"s{number}" for number in range(30, 102)),
    *(f"v{number}" for number in range(40, 256) if number % 16 >= 8),
    *(f"a{number}" for number in range(32, 256)),
    *("exec_lo", "exec_hi", "mode"),
)
_MOVES = {"vv": "v_mov_b32", "vs": "v_mov_b32", "ss": "s_mov_b32", "aa": "v_accvgpr_mov_b32"}
_MOVES |= {"av": "v_accvgpr_write_b32", "as": "v_accvgpr_write_b32", "va": "v_accvgpr_read_b32"}


@dataclass(frozen=True)
class MirCode:
    """`effects` has every instruction of `function`, whose lines are those of the MIR file.

    `undefined` are the registers that an instruction reads only as `undef`. By their memory operands,
    `plain` accesses are neither atomic nor volatile, and `invariant` loads read memory that does not change.
    """

    function: Function
    effects: Mapping[Instruction, Effects]
    undefined: Mapping[Effects, frozenset[Register]]
    plain: frozenset[Effects]
    invariant: frozenset[Effects]


def mir_code(function: MirFunction, machine: Machine) -> MirCode:
    """Each branch gets a block of its own. Raises `InputError` at a virtual register."""
    pieces: list[tuple[tuple[str, ...], list[Effects]]] = []
    undefined, plain, invariant = {}, set(), set()
    for block in function.blocks:
        pieces.append(((block.label,), []))
        for instruction in block.instructions:
            for effects in mir_effects(instruction, machine):
                if pieces[-1][1] and Trait.BRANCH in pieces[-1][1][-1].traits:
                    pieces.append(((), []))
                pieces[-1][1].append(effects)
                if registers := _undefined(instruction):
                    undefined[effects] = registers
                if instruction.memory and not any(access.is_ordered for access in instruction.memory):
                    plain.add(effects)
                    if all(access.is_invariant and not access.stores for access in instruction.memory):
                        invariant.add(effects)
        if _is_dead_end(function, block):
            pieces[-1][1].append(_assembled("s_endpgm", block.line, machine))
    starts = {labels[0]: index for index, (labels, _) in enumerate(pieces) if labels}
    blocks = []
    for index, (labels, code) in enumerate(pieces):
        last = code[-1] if code and Trait.BRANCH in code[-1].traits else None
        continues = last is None or last.opcode.startswith("s_cbranch")
        targets = (
            [starts[one.text] for one in last.instruction.operands if one.text in starts] if last else []
        )
        is_last = index == len(pieces) - 1
        successors = dict.fromkeys(targets + [index + 1] * (continues and not is_last))
        blocks.append(
            Block(labels, (*(one.instruction for one in code),), (*successors,), continues and is_last)
        )
    table = {effects.instruction: effects for _, code in pieces for effects in code}
    whole = Function(function.name, (*blocks,), _descriptor(function))
    return MirCode(whole, table, undefined, frozenset(plain), frozenset(invariant))


def mir_effects(instruction: MirInstruction, machine: Machine) -> list[Effects]:
    """Usually one; none for what makes no code, and several for a `COPY`. An unknown form is opaque."""
    opcode, line = instruction.opcode, instruction.line
    if virtual := next((one for one in instruction.operands if one.is_virtual), None):
        hint = "MIR is compared after register allocation, or while it is generic"
        raise InputError(f"{virtual.text} is a virtual register", line=line, hint=hint)
    if _MAKES_NO_CODE.fullmatch(opcode):
        return []
    reads = (*(one for use in instruction.uses for one in mir_registers(use)),)
    writes = (*(one for result in instruction.defs for one in mir_registers(result)),)
    if opcode == "IMPLICIT_DEF":
        return [Effects(Instruction(IMPLICIT_DEF, line=line), IMPLICIT_DEF, frozenset(), (), writes)]
    if opcode == "COPY" and (moves := list(_moves(instruction))):
        return [_assembled(move, line, machine) for move in moves]
    if opcode in _RETURNS or opcode == "S_ENDPGM":
        name = "s_setpc_return" if opcode in _RETURNS else "s_endpgm_use"
        seen = reads + _KEPT_FOR_CALLER * (opcode in _RETURNS)
        return [_fence(instruction, name, seen)] * bool(seen) + [_assembled("s_endpgm", line, machine)]
    if opcode == "ATOMIC_FENCE" or (opcode == "S_NOP" and reads + writes):
        return [_fence(instruction, f"{opcode.lower()}_use", reads, writes)]
    if opcode.startswith(("S_BRANCH", "S_CBRANCH")):
        return [_assembled(f"{opcode.lower()} bb.{instruction.operands[0].block}", line, machine)]
    if text := spelled(instruction, machine.isa):
        effects = _assembled(text, line, machine)
        if any(access.is_ordered for access in instruction.memory) and effects.accesses:
            return [replace(effects, traits=effects.traits | {Trait.SYNCHRONISING})]
        return [effects]
    text = f"{opcode} {', '.join(operand.text for operand in instruction.operands)}"
    if any(operand.block is not None for operand in instruction.operands):
        raise InputError(f"where {opcode} goes is not known", line=line)
    traits = frozenset({Trait.UNKNOWN, Trait.OPAQUE, Trait.FENCE})
    return [Effects(Instruction(opcode, text=text, line=line), opcode, traits)]


def _assembled(text: str, line: int, machine: Machine) -> Effects:
    return machine.decode(parse_instruction(text, line))


def _fence(
    instruction: MirInstruction, name: str, reads: tuple[Register, ...], writes: tuple[Register, ...] = ()
) -> Effects:
    """Tests of LLVM's passes keep values alive, or make them up, by these instructions' operands."""
    operands = (*(Operand(one.text) for one in instruction.explicit if not one.register),)
    pseudo = Instruction(name, operands, text=instruction.opcode, line=instruction.line)
    return Effects(pseudo, name, frozenset({Trait.FENCE}), reads, writes)


def _moves(copy: MirInstruction) -> Iterator[str]:
    pairs = list(zip(*map(mir_registers, copy.explicit), strict=False))
    if any(source == pairs[0][0] for _, source in pairs[1:]):
        pairs.reverse()
    files = ["".join(file if file in "va" else "s" for file in map(register_file, pair)) for pair in pairs]
    if all(file in _MOVES for file in files) and not any("scc" in pair for pair in pairs):
        yield from (f"{_MOVES[file]} {to}, {source}" for file, (to, source) in zip(files, pairs, strict=True))


def _undefined(instruction: MirInstruction) -> frozenset[Register]:
    marked, plain = (
        {one for use in instruction.uses if ("undef" in use.flags) == is_undef for one in mir_registers(use)}
        for is_undef in (True, False)
    )
    return frozenset(marked - plain)


def _is_dead_end(function: MirFunction, block: MirBlock) -> bool:
    """A block that cannot be left, as after `unreachable`; the last may fall off, as a snippet does."""
    ends = (one.opcode for one in block.instructions[-1:])
    is_closed = any(opcode.startswith(("S_ENDPGM", "S_BRANCH")) or opcode in _RETURNS for opcode in ends)
    return not block.successors and not is_closed and block is not function.blocks[-1]


def _descriptor(function: MirFunction) -> dict[str, int]:
    """The float mode, in the words of a kernel descriptor."""
    mode = (function.properties.get("machineFunctionInfo") or {}).get("mode") or {}

    def is_on(name: str) -> int:
        return int(mode.get(name, "true") == "true")

    def denormals(width: str) -> int:
        return is_on(f"{width}-input-denormals") | is_on(f"{width}-output-denormals") << 1

    return {
        "float_denorm_mode_32": denormals("fp32"),
        "float_denorm_mode_16_64": denormals("fp64-fp16"),
        "dx10_clamp": is_on("dx10-clamp"),
        "ieee_mode": is_on("ieee"),
    }
