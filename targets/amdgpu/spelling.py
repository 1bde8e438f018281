"""Writes an instruction again with other registers."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from shadowfill.ir.amdgpu.syntax import parse_instruction, parse_operand, replace_operands
from shadowfill.ir.instruction import Instruction, Register

INVERSE_BRANCH = {
    f"s_cbranch_{one}": f"s_cbranch_{other}"
    for pair in (("scc0", "scc1"), ("vccz", "vccnz"), ("execz", "execnz"))
    for one, other in (pair, pair[::-1])
}


def with_registers(instruction: Instruction, registers: Mapping[int, Sequence[Register]]) -> Instruction:
    """`registers` gives operands, by index, all their new registers, also those that op_sel leaves out."""
    texts = {}
    for index, new in registers.items():
        old = instruction.operands[index]
        if len(new) != len(old.registers):
            raise ValueError(f"{old.text} of {instruction!r} cannot become {len(new)} registers")
        if tuple(new) != old.registers:
            texts[index] = spell_registers(new)
    parsed = parse_instruction(replace_operands(instruction, texts), instruction.line)
    pairs = enumerate(
        zip(instruction.operands, parsed.operands, strict=True)
    )  # the text does not tell aliases
    return replace(parsed, operands=tuple(pair[index in texts] for index, pair in pairs))


def spell_registers(registers: Sequence[Register]) -> str:
    """`v4`, `v[4:7]` or `vcc`."""
    first = registers[0]
    if len(registers) == 1:
        return first
    file = first.rstrip("0123456789")
    text = (
        first.removesuffix("_lo")
        if file == first
        else f"{file}[{first[len(file) :]}:{registers[-1][len(file) :]}]"
    )
    if parse_operand(text).registers != tuple(registers):
        raise ValueError(f"{', '.join(registers)} are not consecutive")
    return text
