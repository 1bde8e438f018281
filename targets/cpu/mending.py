"""Mends MIR that llc cannot read as it stands. Every line keeps its number."""

import re
from collections.abc import Iterator
from dataclasses import replace

from shadowfill.ir.mir.code import MirFile, MirInstruction, MirOperand
from shadowfill.ir.mir.writer import write_mir
from shadowfill.targets.cpu.table import CpuTable

_NO_SAVE_POINT = re.compile(r"^(\s+(?:save|restore)Point: +)''", re.M)


def mended(file: MirFile, table: CpuTable, upgrade: bool) -> str:
    """llc writes an ARM `adc` that sets no flags without the operand that its reader demands.

    To `upgrade` is to add what LLVM 22 demands beyond the releases before it.
    """
    changes = {}
    for each in (each for function in file.functions for each in function.instructions()):
        if missing := tuple(_missing_operands(each, table, upgrade)):
            changes[each] = [replace(each, operands=(*each.operands, *missing))]
    text = write_mir(file, changes)
    return _NO_SAVE_POINT.sub(r"\1[]", text) if upgrade else text


def _missing_operands(each: MirInstruction, table: CpuTable, upgrade: bool) -> Iterator[MirOperand]:
    described = table.opcode.get(each.opcode)
    if described is None or "call" in described.flags:
        return
    if "$cpsr" in described.writes and all(operand.text != "$cpsr" for operand in each.defs):
        yield MirOperand("$cpsr", "$cpsr", is_def=True, flags=("implicit-def",))
    if upgrade and "$fpscr_rm" in described.reads and all(o.text != "$fpscr_rm" for o in each.uses):
        yield MirOperand("$fpscr_rm", "$fpscr_rm", flags=("implicit",))
