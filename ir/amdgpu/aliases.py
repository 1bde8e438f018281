"""Gives one name to a vector register that a kernel reaches both as a VGPR and as an AGPR.

A wave has one vector file, in which a0 lies at the descriptor's `accum_offset`. Nothing stops a VGPR's
number at that offset, and hand-written kernels go past it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from shadowfill.ir.amdgpu.symbols import WORD
from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import Instruction, Operand, Register
from shadowfill.ir.program import Function

NAMED_VGPRS = 256


def with_callees_and_aliases(functions: Sequence[Function]) -> tuple[Function, ...]:
    others = {function.name: function for function in functions if function.name and not function.descriptor}
    named = {function: _named(function, others) for function in functions} if others else {}
    callees = {kernel: _reached(kernel, named) for kernel in functions if kernel.descriptor}
    offsets: dict[Function, int] = {}
    for kernel, called in callees.items():
        offset = kernel.descriptor.get("accum_offset")
        for function in (kernel, *called) if offset and _has_aliases([kernel, *called], offset) else ():
            if offsets.setdefault(function, offset or 0) != offset:
                cause = f"the kernels that call `{function.name}` lay different AGPRs over its VGPRs"
                raise InputError(cause, line=next(function.instructions()).line)
    unified = {function: _unified(function, offset) for function, offset in offsets.items()}
    return tuple(
        replace(
            unified.get(one, one), callees=tuple(unified.get(each, each) for each in callees.get(one, ()))
        )
        for one in functions
    )


def _named(function: Function, others: dict[str, Function]) -> list[Function]:
    words = (
        word
        for operand in _operands(function)
        if not operand.registers
        for word in WORD.findall(operand.text)
    )
    return [others[word] for word in dict.fromkeys(words) if word in others]


def _reached(kernel: Function, named: dict[Function, list[Function]]) -> list[Function]:
    found = [kernel]
    for function in found:
        found += [callee for callee in named.get(function, ()) if callee not in found]
    return found[1:]


def _operands(function: Function) -> Iterator[Operand]:
    return (operand for instruction in function.instructions() for operand in instruction.operands)


def _has_aliases(functions: Sequence[Function], offset: int) -> bool:
    """If no AGPR can be in use, VGPRs past the offset are like any others."""
    highest = {operand.registers[-1] for one in functions for operand in _operands(one) if operand.registers}
    if not any(register_file(register) == "v" and int(register[1:]) >= offset for register in highest):
        return False
    return functions[0].has_unseen_registers or any(register_file(register) == "a" for register in highest)


def _unified(function: Function, offset: int) -> Function:
    def name(register: Register) -> Register:
        number = offset + int(register[1:])
        return f"v{number}" if number < NAMED_VGPRS else f"a{number - NAMED_VGPRS}"

    def operand(old: Operand) -> Operand:
        if not old.registers or register_file(old.registers[0]) != "a":
            return old
        return replace(old, registers=tuple(map(name, old.registers)), is_alias=True)

    def instruction(old: Instruction) -> Instruction:
        return replace(old, operands=tuple(map(operand, old.operands)))

    blocks = (replace(one, instructions=tuple(map(instruction, one.instructions))) for one in function.blocks)
    return replace(function, blocks=tuple(blocks), has_aliases=True)
