"""Instruction sizes, and the addresses that are made of them, against llvm-mc."""

import re

import pytest
from opcode_examples import examples, spelled
from snippets import kernel_text
from surroundings import listing

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.targets.amdgpu.chip import CHIPS
from shadowfill.targets.amdgpu.sizes import size_of
from shadowfill.toolchain.assembler import read_assembly
from shadowfill.toolchain.programs import find, run

CONSTANTS = (
    "64",
    "65",
    "-16",
    "-17",
    "0.5",
    "1.5",
    "0x3c00",
    "0x3f800000",
    "0xffffffff",
    "0.15915494",
    "far",
)


def assembled_sizes(statements, isa):
    """None for what llvm-mc refuses."""
    command = ["sh", "-c", '"$@"; test $? -le 1', "sh", find("llvm-mc"), "-triple=amdgcn-amd-amdhsa"]
    done = run([*command, f"-mcpu={isa}", "-show-encoding"], "\n".join(statements) + "\n")
    refused = {int(line) - 1 for line in re.findall(r"^<stdin>:(\d+):\d+: error", done.stderr, re.M)}
    sizes = (code.count(",") + 1 for code in re.findall(r"encoding: \[(.*)\]", done.stdout))
    return [None if index in refused else next(sizes) for index in range(len(statements))]


@pytest.mark.parametrize("isa", CHIPS)
def test_every_form_has_the_assemblers_size(isa):
    statements = [spelled(*parts) for _, _, parts in examples(isa)]
    assert [size_of(parse_instruction(one)) for one in statements] == assembled_sizes(statements, isa)


def test_a_constant_takes_a_word_if_it_is_not_inline():
    statements = [
        spelled(opcode, [*operands[:index], constant, *operands[index + 1 :]], modifiers)
        for opcode, form, (_, operands, modifiers) in examples("gfx950")
        if form.encoding in ("e32", "salu") and not opcode.startswith("v_cmpx")
        for index in [index for index, slot in enumerate(form.slots) if slot.takes("k")][:1]
        for constant in CONSTANTS
    ]
    pairs = zip(statements, assembled_sizes(statements, "gfx950"), strict=True)
    sizes = [(one, size_of(parse_instruction(one)), size) for one, size in pairs if size]
    assert [entry for entry in sizes if entry[1] not in (None, entry[2])] == []
    assert sum(entry[1] is None for entry in sizes) < len(sizes) / 10


DIRECTIVES = (
    '.amdgcn_target "amdgcn-amd-amdhsa--gfx942" | k: | s_nop 1 | .p2align 4 | s_nop 2 | .fill 3, 4, 0 | '
    ".long 0, 0 | s_nop 3 | .balign 64, , 8 | s_nop 4 | .section .rodata | .long 1 | .previous | .space 8 | "
    ".align 32 | s_nop 5 | .org k + 200 | s_nop 6 | .fill (256 - (. - k)) / 4, 4, 0 | s_nop 7 | .quad 0 | "
    "s_nop 8 | "
).replace(" | ", "\n")


@pytest.mark.parametrize(
    "text", [DIRECTIVES, kernel_text("gemm_mxfp4_128x128x256.gfx950")], ids=["directives", "a kernel"]
)
def test_addresses_are_the_object_files(text):
    program, code = read_assembly(text, "k.s"), listing(text)
    instructions = [one for one in program.functions[0].instructions() if one.mnemonic[0] not in ".;"]
    assert len(instructions) >= 8
    for instruction in instructions:
        assert code[program.addresses.lines[instruction.line].offset].startswith(instruction.mnemonic)
