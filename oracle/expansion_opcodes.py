"""The few ARM and AArch64 opcodes whose meaning the checker of pipelined loops needs."""

import re
from dataclasses import replace

from shadowfill.ir.mir.code import MirFunction, MirInstruction, MirOperand
from shadowfill.ir.mir.syntax import parse_instruction

_ALWAYS = r"14 \$noreg"
# Of the opcode and the explicit sources. Each writes the bits of `x` unchanged, whatever they are.
_MOVE = re.compile(
    rf"(?:FMOV[SD]r|ORRWrs \$wzr|ORRXrs \$xzr|ADDXri) (%\w+)(?: 0)*"
    rf"|(?:VMOV[SD]|tMOVr) (%\w+) {_ALWAYS}"
    rf"|ORRv16i8 (%\w+) \3|VORRq (%\w+) \4 {_ALWAYS}|MVE_VORR (%\w+) \5 0 \$noreg \$noreg %\w+"
)
_MOVE_OPCODES = ("FMOV", "ORR", "ADDXri", "VMOV", "tMOVr", "VORRq", "MVE_VORR")
# What the parts of a hardware loop do, with the operands of each in braces.
_HARDWARE_LOOP = {
    "t2DoLoopStart": ["{0} = COPY {1}"],
    "t2WhileLoopSetup": ["{0} = COPY {1}"],
    "t2WhileLoopStart": ["t2CMPri {0}, 0, 14, $noreg, implicit-def $cpsr", "t2Bcc {1}, 0, $cpsr"],
    "t2LoopDec": ["{0} = t2SUBri {1}, {2}, 14, $noreg, $noreg"],
    "t2LoopEnd": ["t2CMPri {0}, 0, 14, $noreg, implicit-def $cpsr", "t2Bcc {1}, 1, $cpsr"],
}


def moved_operand(each: MirInstruction) -> MirOperand | None:
    """The source, if the instruction only moves one whole register to another."""
    if not each.opcode.startswith(_MOVE_OPCODES) or len(each.defs) != 1:
        return None
    if any(operand.subregister for operand in each.operands):
        return None
    found = _MOVE.fullmatch(" ".join([each.opcode, *(operand.text for operand in each.explicit[1:])]))
    return next(o for o in each.uses if o.text in found.groups()) if found else None


def spelled_out(function: MirFunction) -> MirFunction:
    """With ordinary instructions in place of those of hardware loops."""

    def parts(each: MirInstruction) -> list[MirInstruction]:
        if each.opcode not in _HARDWARE_LOOP:
            return [each]
        operands = [operand.text for operand in each.operands]
        code = [parse_instruction(form.format(*operands), each.line) for form in _HARDWARE_LOOP[each.opcode]]
        return [replace(code[0], operands=each.operands)] if code[0].opcode == "COPY" else code

    blocks = (
        replace(block, instructions=tuple(part for each in block.instructions for part in parts(each)))
        for block in function.blocks
    )
    return replace(function, blocks=tuple(blocks))
