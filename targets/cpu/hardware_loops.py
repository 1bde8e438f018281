"""Armv8.1-M's hardware loops, which MIR spells as a start, a decrement and an end.

A pipelined loop counts its first iterations with ordinary instructions, and starts the hardware loop
with what is left of the count just before its kernel.
"""

from collections.abc import Iterator
from dataclasses import replace

from shadowfill.ir.mir.code import MirBlock, MirFunction, MirInstruction
from shadowfill.ir.mir.syntax import parse_instruction

DECREMENT, END = "t2LoopDec", "t2LoopEnd"
_STARTS = ("t2DoLoopStart", "t2WhileLoopSetup")
_ENTRY_TEST = "t2WhileLoopStart"
_EQUAL, _NOT_EQUAL = 0, 1


def start_of(function: MirFunction, block: MirBlock) -> list[MirInstruction]:
    """The start of the block's hardware loop, with a `wls`'s test for no trips. Empty if it has none."""

    def writer(name: str) -> MirInstruction | None:
        each = function.definitions.get(name)
        for _ in function.definitions:
            if each is None or each.opcode != "COPY":
                break
            each = function.definitions.get(each.operands[1].text)
        return each

    end = next((each for each in block.instructions if each.opcode == END), None)
    decrement = end and writer(end.operands[0].text)
    phi = writer(decrement.operands[1].text) if decrement and decrement.opcode == DECREMENT else None
    if not phi or phi.opcode != "PHI" or phi not in block.instructions or len(phi.operands) != 5:
        return []
    sources = [writer(operand.text) for operand in phi.operands[1::2]]
    start = next((each for each in sources if each and each.opcode in _STARTS), None)
    if not start or decrement not in sources:
        return []
    tests = (each for each in function.instructions() if each.opcode == _ENTRY_TEST)
    return [start, *(each for each in tests if writer(each.operands[0].text) is start)]


def in_software(each: MirInstruction) -> Iterator[MirInstruction]:
    """Ordinary instructions that do the same."""
    if each.opcode in _STARTS:
        yield replace(each, opcode="COPY")
    elif each.opcode == DECREMENT:
        rest = parse_instruction("t2SUBri 14, $noreg, $noreg")
        yield replace(each, opcode=rest.opcode, operands=(*each.operands, *rest.operands))
    elif each.opcode in (END, _ENTRY_TEST):
        count, target = (operand.text for operand in each.operands[:2])
        yield parse_instruction(f"t2CMPri {count}, 0, 14, $noreg, implicit-def $cpsr")
        yield parse_instruction(f"t2Bcc {target}, {_NOT_EQUAL if each.opcode == END else _EQUAL}, $cpsr")
    else:
        yield each
