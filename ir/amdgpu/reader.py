"""Reads AMDGPU assembly into functions and blocks, keeping every byte of the text."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from shadowfill.ir.amdgpu.blocks import BRANCHES, Label, build_blocks
from shadowfill.ir.amdgpu.expressions import evaluate
from shadowfill.ir.amdgpu.lines import CUT_OFF, label_names, split_lines
from shadowfill.ir.amdgpu.listing import is_listing, labelled
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import SCHED_BARRIER, Instruction, Operand
from shadowfill.ir.program import Function, Line, Program

TARGET = re.compile(r'\.amdgcn_target\s+"[^"]{0,80}?-(gfx[\w-]{1,40})((?::[^"]{0,80})?)"')

_SCHED_BARRIER = re.compile(r"\s*; sched_barrier mask")
_AMDGPU_OPCODE = re.compile(r"(s|v|ds|t?buffer|global|flat|scratch|image)_\w+(\s|$)", re.I)
_ASSIGNMENT = re.compile(r"([\w.$]++)\s*+=(.*)", re.S)
_NUMERIC_REFERENCE = re.compile(r"(\d+)([bf])")
_TRITON = re.compile(r'\.file\s.*\.py"|\.asciz\s+"triton"')
_SYMBOL = re.compile(r"\.symbol:[ \t'\"]*([^\s'\",}]+)")
_REQUIRED_SHAPE = re.compile(r"\.reqd_workgroup_size:" + r"[\s,\[-]+([1-9]\d{0,3})" * 3)
_DATA_REGIONS = {
    ".amdgpu_metadata": ".end_amdgpu_metadata",
    ".amdgpu_pal_metadata": ".end_amdgpu_pal_metadata",
    ".amd_kernel_code_t": ".end_amd_kernel_code_t",
    ".amdhsa_kernel": ".end_amdhsa_kernel",
}
_NEEDS_EXPANDING = re.compile(r"\.(macro|rept?|irpc?|if\w*|include)\b(?![\w.$]|\s*=)", re.I)
_SECTION_SWITCHES = (
    ".text",
    ".data",
    ".bss",
    ".rodata",
    ".section",
    ".pushsection",
    ".popsection",
    ".previous",
)
# Directives that neither make code nor depend on their place among it.
_PLACELESS = re.compile(r"\.(loc|file|globa?l|type|size|protected|hidden|weak|ident|addrsig\w*|amd\w+)")


class NeedsExpanding(InputError):
    """The file has macros, repetitions, conditions or inclusions, which only the assembler expands."""


def read_program(text: str, path: str = "<text>", mcpu: str | None = None) -> Program:
    """`mcpu` picks the part of a bundle that holds code for several chips."""
    try:
        lines = split_lines(text, mcpu)
        if is_listing(lines):
            return replace(_Reader(*labelled(lines)).program(path), is_listing=True)
        return _Reader(lines).program(path)
    except InputError as error:
        error.path = path
        raise


@dataclass
class _Reader:
    lines: tuple[Line, ...]
    declared: set[str] = field(default_factory=set)
    statements: list[Label | Instruction] = field(default_factory=list)
    symbols: dict[str, int] = field(default_factory=dict)
    numeric_labels: Counter[str] = field(default_factory=Counter)
    descriptors: dict[str, dict[str, int]] = field(default_factory=dict)
    workgroup_sizes: dict[str, int] | None = None
    workgroup_shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    target: tuple[str, int, bool] | None = None
    sections: list[tuple[bool, bool]] = field(default_factory=lambda: [(True, True)])

    @property
    def in_code(self) -> bool:
        """`sections` is a stack, of whether the current and the previous section hold code."""
        return self.sections[-1][0]

    def program(self, path: str) -> Program:
        self._check_is_plain_amdgpu_code()
        remaining = iter(self.lines)
        for line in remaining:
            for name in label_names(line) if line.labels else ():
                self._label(name, line)
            if line.code == ".end":
                break
            self._statement(line, remaining)
        self._check_compiler_output_is_whole()
        functions = tuple(self._functions())
        if not functions:
            raise InputError("the file holds no instructions in a code section", line=1)
        return Program(path, self.lines, functions, *(self.target or ()))

    def _label(self, name: str, line: Line) -> None:
        """A numeric label may be defined many times, so it gets a name that no text can spell."""
        if name.isdigit():
            self.numeric_labels[name] += 1
            name = f"{name} #{self.numeric_labels[name]}"
        if self.in_code:
            self.statements.append(Label(name, line.number))

    def _statement(self, line: Line, remaining: Iterator[Line]) -> None:
        if assignment := _ASSIGNMENT.fullmatch(line.code):
            self._assign(assignment[1], assignment[2], line)
        elif line.code.startswith("."):
            self._directive(line, remaining)
        elif self.in_code and line.code:
            self.statements.append(self._instruction(line))
        elif self.in_code and _SCHED_BARRIER.match(line.text):
            self.statements.append(Instruction(SCHED_BARRIER, text=line.text.strip(), line=line.number))

    def _instruction(self, line: Line) -> Instruction:
        instruction = parse_instruction(line.code, line.number, self.symbols)
        if instruction.mnemonic.startswith(BRANCHES) and instruction.operands:
            *others, target = instruction.operands
            if match := _NUMERIC_REFERENCE.fullmatch(target.text):
                name = f"{match[1]} #{self.numeric_labels[match[1]] + (match[2] == 'f')}"
                return replace(instruction, operands=(*others, Operand(name)))
        return instruction

    def _keep_place(self, name: str, line: Line) -> None:
        if self.in_code:
            self.statements.append(Instruction(name, text=line.code, line=line.number))

    def _assign(self, name: str, expression: str, line: Line) -> None:
        value = evaluate(expression, self.symbols)
        self.symbols.pop(name, None)
        if value is not None:
            self.symbols[name] = value
        self._keep_place(".org" if name == "." else ".set", line)

    def _directive(self, line: Line, remaining: Iterator[Line]) -> None:
        name, *rest = line.code.split(None, 1)
        name, argument = name.lower(), "".join(rest)
        subject, _, value = argument.partition(",")
        if name in _DATA_REGIONS:
            self._data_region(name, argument, _take_region(line, _DATA_REGIONS[name], remaining))
        elif name in _SECTION_SWITCHES:
            self._switch_section(name, argument, line)
        elif name in (".set", ".equ", ".equiv"):
            self._assign(subject.strip(), value, line)
        elif name == ".amdgpu_hsa_kernel" or (name == ".type" and "func" in value.lower()):
            self.declared.add(subject.strip())
        elif name == ".amdgcn_target":
            match = TARGET.match(line.code)
            if not match:
                raise InputError(f"{line.code[:80]} names no chip", line=line.number)
            self.target = match[1], line.number, "xnack-" not in match[2]
        elif not _PLACELESS.fullmatch(name):
            self._keep_place(name, line)

    def _switch_section(self, name: str, argument: str, line: Line) -> None:
        """Data set aside in the middle of a block stands between two fences, so no instruction enters it."""
        was_in_code = self.in_code
        if name == ".popsection":
            self.sections = self.sections[:-1] or self.sections
        elif name == ".previous":
            self.sections[-1] = self.sections[-1][::-1]
        else:
            section, *flags = (argument if name.endswith("section") else name).split(",")
            is_code = section.lstrip('"').startswith(".text") or "x" in "".join(flags[:1])
            self.sections += self.sections[-1:] * (name == ".pushsection")
            self.sections[-1] = is_code, was_in_code
        if self.statements and (was_in_code or self.in_code):
            self.statements.append(Instruction(".section", text=line.code, line=line.number))

    def _data_region(self, name: str, argument: str, region: Sequence[Line]) -> None:
        if name == ".amdhsa_kernel":
            fields = (re.fullmatch(r"\.amdhsa_(\w+)\s(.*)", line.code, re.S) for line in region)
            values = {match[1]: evaluate(match[2], self.symbols) for match in fields if match}
            self.descriptors[argument] = {key: value for key, value in values.items() if value is not None}
        elif name == ".amdgpu_metadata":
            # Each kernel must have both keys once, in whatever order.
            text = "".join(line.text for line in region)
            kernels = _SYMBOL.findall(text)
            sizes = re.findall(r"\.max_flat_workgroup_size:[ \t]*(\d{1,9})", text)
            pairs = zip(kernels, sizes, strict=True) if len(kernels) == len(sizes) else ()
            self.workgroup_sizes = {kernel.removesuffix(".kd"): int(size) for kernel, size in pairs}
            self.workgroup_shapes = dict(_required_shapes(text))

    def _functions(self) -> Iterator[Function]:
        named = self.declared | self.descriptors.keys()
        is_triton = any(_TRITON.match(line.code) for line in self.lines)  # it launches what it states
        bodies: list[list[Label | Instruction]] = [[]]
        for statement in self.statements:
            if isinstance(statement, Label) and statement.name in named:
                bodies.append([])
            bodies[-1].append(statement)
        for body in bodies:
            first = body[0] if body else None
            name = first.name if isinstance(first, Label) and not re.match(r"\.L|\d", first.name) else ""
            if blocks := build_blocks(body):
                size = (self.workgroup_sizes or {}).get(name)
                shape = self.workgroup_shapes.get(name, (size, 1, 1) if size and is_triton else None)
                yield Function(name, blocks, self.descriptors.get(name, {}), size, shape)

    def _check_is_plain_amdgpu_code(self) -> None:
        coded = [line for line in self.lines if line.code]
        for line in coded:
            if match := _NEEDS_EXPANDING.match(line.code):
                raise NeedsExpanding(f"{match[0]} must be expanded by llvm-mc", line=line.number)
        if not any(_AMDGPU_OPCODE.match(line.code) for line in coded):
            foreign = next((line for line in coded if not line.code.startswith(".")), None)
            if foreign is None:
                raise InputError("the file holds no instructions", line=1)
            start = " ".join(foreign.code[:60].split())
            cause = f"the file holds no AMDGPU instructions; it begins with `{start}`"
            hint = "of the files that --save-temps leaves, take the one with `amdgcn` in its name"
            raise InputError(cause, line=foreign.number, hint=hint * ("%" in foreign.code))

    def _check_compiler_output_is_whole(self) -> None:
        """A compiler brackets each function with comments, and ends a file of kernels with metadata."""
        text = "".join(line.text for line in self.lines)
        begun, ended = text.count("; -- Begin function"), text.count("; -- End function")
        last = self.lines[-1].number
        if begun > ended:
            raise InputError("the file ends inside a function", line=last, hint=CUT_OFF)
        if begun and self.descriptors and self.workgroup_sizes is None:
            raise InputError("the file ends before its .amdgpu_metadata", line=last, hint=CUT_OFF)


def _required_shapes(metadata: str) -> Iterator[tuple[str, tuple[int, ...]]]:
    """The kernels are the items of a YAML list, each of which starts with the same indent and dash."""
    first = re.search(r"amdhsa\.kernels:\s*?(\n *- )", metadata)
    for entry in metadata.split(first[1] + ".") if first else ():
        symbol, shape = _SYMBOL.search("." + entry), _REQUIRED_SHAPE.search("." + entry)
        if symbol and shape:
            yield symbol[1].removesuffix(".kd"), tuple(map(int, shape.groups()))


def _take_region(opening: Line, closing: str, remaining: Iterator[Line]) -> list[Line]:
    region: list[Line] = []
    for line in remaining:
        if line.code == closing:
            return region
        region.append(line)
    raise InputError(f"{opening.code[:80]} has no {closing}", line=opening.number, hint=CUT_OFF)
