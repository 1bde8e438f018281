"""Reads AMDGPU assembly into functions and blocks, keeping every byte of the text."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from shadowfill.ir.amdgpu.blocks import Label, build_blocks
from shadowfill.ir.amdgpu.syntax import parse_instruction, parse_integer
from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import SCHED_BARRIER, Instruction
from shadowfill.ir.program import Function, Line, Program

_STRING = r'"(?:\\.|[^"\\\n])*"'
_COMMENT = r"/\*.*?(?:\*/|\Z)|(?:;|//)[^\n]*"
_LINE = re.compile(rf'(?:[^"/;\n]+|{_STRING}|{_COMMENT}|["/])*+\n?', re.S)
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}|\A\s*#[^\n]*|\A\ufeff", re.S)
_LABEL = re.compile(rf"\s*([\w.$@]+|{_STRING})\s*:")
_SCHED_BARRIER = re.compile(r"\s*; sched_barrier mask")
_TARGET = re.compile(r'\.amdgcn_target\s+"[^"]*-(gfx[\w-]*?)((?::[^"]*)?)"')
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")

_DATA_REGIONS = {
    ".amdgpu_metadata": ".end_amdgpu_metadata",
    ".amdgpu_pal_metadata": ".end_amdgpu_pal_metadata",
    ".amd_kernel_code_t": ".end_amd_kernel_code_t",
    ".amdhsa_kernel": ".end_amdhsa_kernel",
}
_NEEDS_EXPANDING = re.compile(r"\.(macro|rept?|irpc?|if\w*|include)$")
_SECTION_SWITCHES = (".text", ".data", ".bss", ".rodata", ".section")
# Directives that neither make code nor depend on their place among it.
_PLACELESS = re.compile(r"\.(loc|file|globa?l|type|size|protected|hidden|weak|ident|addrsig\w*|amd\w+)$")
_CUT_OFF = "is the file cut off?"


def read_program(text: str, path: str = "<text>") -> Program:
    try:
        if binary := _CONTROL_CHARACTER.search(text):
            raise InputError("this is binary data, not text", line=text.count("\n", 0, binary.start()) + 1)
        return _Reader(tuple(_split_lines(text))).program(path)
    except InputError as error:
        raise error.in_file(path) from None


def _split_lines(text: str) -> Iterator[Line]:
    number = 1
    for raw in filter(None, _LINE.findall(text)):
        # Comments become spaces, so that positions in the code are positions in the line.
        code = _STRING_OR_COMMENT.sub(lambda match: match[1] or " " * len(match[0]), raw)
        end = 0
        while label := _LABEL.match(code, end):
            end = label.end()
        yield Line(number, raw, raw[:end], code[end:].strip())
        number += raw.count("\n")


def label_names(line: Line) -> list[str]:
    return _LABEL.findall(_STRING_OR_COMMENT.sub(lambda match: match[1] or " ", line.labels))


@dataclass
class _Reader:
    lines: tuple[Line, ...]
    statements: list[Label | Instruction] = field(default_factory=list)
    declared: set[str] = field(default_factory=set)
    descriptors: dict[str, dict[str, int]] = field(default_factory=dict)
    workgroup_sizes: dict[str, int] = field(default_factory=dict)
    target: tuple[str, int, bool] | None = None
    in_code: bool = True
    has_metadata: bool = False

    def program(self, path: str) -> Program:
        remaining = iter(self.lines)
        for line in remaining:
            if self.in_code and line.labels:
                self.statements += [Label(name, line.number) for name in label_names(line)]
            if line.code.startswith("."):
                self._directive(line, remaining)
            elif self.in_code and re.match(r"[\w.$]+\s*=", line.code):
                self.statements.append(Instruction(".set", text=line.code, line=line.number))
            elif self.in_code and line.code:
                self.statements.append(parse_instruction(line.code, line.number))
            elif self.in_code and _SCHED_BARRIER.match(line.text):
                self.statements.append(Instruction(SCHED_BARRIER, text=line.text.strip(), line=line.number))
        functions = tuple(self._functions())
        if not functions:
            raise InputError("the file holds no instructions", line=1)
        self._check_compiler_output_is_whole()
        return Program(path, self.lines, functions, *(self.target or ()))

    def _directive(self, line: Line, remaining: Iterator[Line]) -> None:
        name, *rest = line.code.split(None, 1)
        argument = rest[0] if rest else ""
        if _NEEDS_EXPANDING.match(name):
            hint = "expand it first: llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=CHIP FILE -o EXPANDED.s"
            raise InputError(f"{name} is not supported", line=line.number, hint=hint)
        if name in _DATA_REGIONS:
            self._data_region(name, argument, self._take_region(line, _DATA_REGIONS[name], remaining))
        elif name in _SECTION_SWITCHES:
            section = argument if name == ".section" else name
            self.in_code = bool(re.match(r'"?\.text|.*,\s*"\w*x\w*"', section))
        elif name == ".type" and argument.endswith("function"):
            self.declared.add(argument.split(",")[0].strip())
        elif name == ".amdgcn_target":
            match = _TARGET.match(line.code)
            if not match:
                raise InputError(f"{line.code} names no chip", line=line.number)
            self.target = match[1], line.number, "xnack-" not in match[2]
        elif self.in_code and not _PLACELESS.match(name):
            self.statements.append(Instruction(name, text=line.code, line=line.number))

    def _take_region(self, opening: Line, closing: str, remaining: Iterator[Line]) -> list[Line]:
        region: list[Line] = []
        for line in remaining:
            if line.code == closing:
                return region
            region.append(line)
        raise InputError(f"{opening.code} has no {closing}", line=opening.number, hint=_CUT_OFF)

    def _data_region(self, name: str, argument: str, region: list[Line]) -> None:
        text = "".join(line.text for line in region)
        if name == ".amdhsa_kernel":
            fields = (
                (key, parse_integer(value)) for key, value in re.findall(r"\.amdhsa_(\w+)\s+(\S+)", text)
            )
            self.descriptors[argument] = {key: value for key, value in fields if value is not None}
        elif name == ".amdgpu_metadata":
            self.has_metadata = True
            pattern = r"\.max_flat_workgroup_size:\s*(\d+)\s+(?:\.max_num.*\s+)*\.name:\s*(\S+)"
            self.workgroup_sizes |= {kernel: int(size) for size, kernel in re.findall(pattern, text)}

    def _functions(self) -> Iterator[Function]:
        named = self.declared | self.descriptors.keys()
        bodies: list[list[Label | Instruction]] = [[]]
        for statement in self.statements:
            if isinstance(statement, Label) and statement.name in named:
                bodies.append([])
            bodies[-1].append(statement)
        for body in bodies:
            first = body[0] if body else None
            name = first.name if isinstance(first, Label) and not first.name.startswith(".L") else ""
            blocks = build_blocks(body)
            if blocks:
                descriptor = self.descriptors.get(name, {})
                yield Function(name, blocks, descriptor, self.workgroup_sizes.get(name))

    def _check_compiler_output_is_whole(self) -> None:
        """A compiler brackets each function with comments, and ends a file of kernels with metadata."""
        text = "".join(line.text for line in self.lines)
        begun, ended = text.count("; -- Begin function"), text.count("; -- End function")
        last = self.lines[-1].number
        if begun > ended:
            raise InputError("the file ends inside a function", line=last, hint=_CUT_OFF)
        if begun and self.descriptors and not self.has_metadata:
            raise InputError("the file ends before its .amdgpu_metadata", line=last, hint=_CUT_OFF)
