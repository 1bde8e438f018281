"""Reads ARM and AArch64 assembly through llvm-mc, as MIR instructions on physical registers."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MirInstruction, MirOperand
from shadowfill.targets.cpu.table import CpuTable
from shadowfill.toolchain import programs
from shadowfill.toolchain.llc import refusal

_ITEM = re.compile(
    r"^(?P<label>\S+):|^\t(?P<text>.*?)\s*(?://|@) <MCInst #\d+ (?P<opcode>\w+)"
    r"(?P<operands>(?:\n.*<MCOperand.*)*)",
    re.M,
)
_OPERAND = re.compile(r"<MCOperand (\w+):(.*?)>+$", re.M)
_LOCAL = (".L", "L", "$")


@dataclass(frozen=True)
class AssemblyBlock:
    """Runs from a label or a branch to the next. A loop ends in a branch to one of its `labels`."""

    function: str
    labels: tuple[str, ...]
    instructions: tuple[MirInstruction, ...]

    @property
    def is_loop(self) -> bool:
        return any(
            operand.text in self.labels for operand in self.instructions[-1].operands if not operand.register
        )


def read_assembly(text: str, path: str, table: CpuTable) -> Iterator[AssemblyBlock]:
    command = [programs.find("llvm-mc"), f"-triple={table.triple}", f"-mcpu={table.name}", "-show-inst"]
    try:
        listing = programs.run(command, text.removeprefix("\ufeff")).stdout
    except programs.ToolError as error:
        found = refusal(error, text, path)
        raise InputError(found.cause, path=path, line=found.line) from None
    function = ""
    labels: list[str] = []
    code: list[MirInstruction] = []
    for item in _ITEM.finditer(listing):
        if not item["label"]:
            if item["opcode"] not in table.opcode:
                raise InputError(f"{item['opcode']} is not in the table made from {table.source}", path=path)
            code.append(_instruction(item, table))
        if code and (item["label"] or table.opcode[code[-1].opcode].flags & {"terminator", "call"}):
            yield AssemblyBlock(function, tuple(labels), tuple(code))
            labels, code = [], []
        if item["label"]:
            labels.append(item["label"])
            function = function if item["label"].startswith(_LOCAL) else item["label"]
    if code:
        yield AssemblyBlock(function, tuple(labels), tuple(code))


def _instruction(item: re.Match[str], table: CpuTable) -> MirInstruction:
    """A register list follows the condition and its flags."""
    described = table.opcode[item["opcode"]]
    operands = []
    for index, (kind, value) in enumerate(_OPERAND.findall(item["operands"])):
        if kind == "Reg":
            is_listed = described.condition is not None and index > described.condition + 1
            is_result = index < described.results or index == described.optional_result
            name = f"${value.lower() or 'noreg'}"
            operands.append(
                MirOperand(name, name, is_def=is_result or (is_listed and _loads_list(item, table)))
            )
        else:
            operands.append(MirOperand(value, immediate=int(value) if kind == "Imm" else None))
    operands += [MirOperand(name, name, is_def=True, flags=("implicit-def",)) for name in described.writes]
    operands += [MirOperand(name, name, flags=("implicit",)) for name in described.reads]
    return MirInstruction(item["opcode"], tuple(operands), text=" ".join(item["text"].split()))


def _loads_list(item: re.Match[str], table: CpuTable) -> bool:
    return table.opcode[item["opcode"]].flags >= {"variadic", "load"}
