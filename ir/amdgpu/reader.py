"""Reads AMDGPU assembly into functions and blocks, keeping every byte of the text."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from shadowfill.ir.amdgpu.addresses import VALUE_BYTES, LocationCounter, SizeOf
from shadowfill.ir.amdgpu.aliases import with_callees_and_aliases
from shadowfill.ir.amdgpu.anchors import anchored
from shadowfill.ir.amdgpu.blocks import BRANCHES, Label, build_blocks
from shadowfill.ir.amdgpu.expressions import evaluate
from shadowfill.ir.amdgpu.lines import CUT_OFF, label_names, split_lines
from shadowfill.ir.amdgpu.listing import is_listing, labelled
from shadowfill.ir.amdgpu.pc_relative import CodeAddresses
from shadowfill.ir.amdgpu.symbols import Symbols
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.amdgpu.words import (
    WORD_DIRECTIVES,
    Decoder,
    Words,
    code_runs,
    crowded,
    one_word_a_line,
    with_instructions,
)
from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import SCHED_BARRIER, Instruction, Operand
from shadowfill.ir.program import Addresses, Function, Line, Program

TARGET = re.compile(r'\.amdgcn_target\s+"[^"]{0,80}?-(gfx[\w-]{1,40})((?::[^"]{0,80})?)"')
# The sections that only tools read.
UNLOADED = re.compile(r"\.(debug|AMDGPU\.csdata|AMDGPU\.gpr_maximums|note\.GNU|comment)")

_PRELOAD_HEADER = 256  # bytes, which a wave skips if its arguments were preloaded (AMDGPUUsage)
_LARGEST_DESCRIPTOR = 256
_SCHED_BARRIER = re.compile(r"\s*; sched_barrier mask")
_AMDGPU_OPCODE = re.compile(r"(s|v|ds|t?buffer|global|flat|scratch|image)_\w+(\s|$)", re.I)
_ASSIGNMENT = re.compile(r"([\w.$]+)\s*=(.*)", re.S)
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


def read_program(
    text: str,
    path: str = "<text>",
    mcpu: str | None = None,
    size_of: SizeOf = lambda instruction: None,
    decoder_for: Callable[[str], Decoder | None] = lambda chip: None,
) -> Program:
    """`mcpu` picks the part of a bundle that holds code for several chips.

    Where `size_of` tells the place that a count of bytes leads to, the program's lines name it by a label.
    Words among the code stay data unless there is a decoder for the chip.
    """
    try:
        lines = split_lines(text, mcpu)
        if is_listing(lines):
            lines, functions = labelled(lines)
            reader = _Reader(lines, LocationCounter(size_of), functions)
            return replace(reader.read().program(path, reader.counter), is_listing=True)
        reader = _Reader(lines, LocationCounter(size_of)).read()
        chip, words = reader.target[0] if reader.target else mcpu, reader.words
        runs = list(code_runs(reader.statements, words, reader.function_names)) if words else []
        if runs and chip and (decoder := decoder_for(chip)):
            if full := crowded(runs, words):
                parts = (one_word_a_line(x, words[x.number]) if x.number in full else x.text for x in lines)
                program = read_program("".join(parts), path, mcpu, size_of, decoder_for)
                return replace(program, is_expanded=True)
            lines = with_instructions(lines, runs, words, decoder)
            reader = _Reader(lines, LocationCounter(size_of)).read()
        counter = reader.counter
        if named := anchored(lines, reader.statements, reader.code_addresses, counter, reader.sizes):
            reader = _Reader(named, LocationCounter(size_of)).read()
        return reader.program(path, counter)
    except InputError as error:
        error.path = path
        raise


class _Section(NamedTuple):
    name: str
    is_code: bool


@dataclass
class _Reader:
    """`data` are the lines that may hold an address. `sizes` state a function's size as a number.

    `words` are the values on the lines among the code that hold nothing but known words.
    """

    lines: tuple[Line, ...]
    counter: LocationCounter
    declared: set[str] = field(default_factory=set)
    statements: list[Label | Instruction] = field(default_factory=list)
    symbols: Symbols = field(default_factory=Symbols)
    data: list[tuple[int, str]] = field(default_factory=list)
    sizes: dict[int, str] = field(default_factory=dict)
    words: dict[int, Words] = field(default_factory=dict)
    numeric_labels: Counter[str] = field(default_factory=Counter)
    descriptors: dict[str, dict[str, int | str]] = field(default_factory=dict)
    workgroup_sizes: dict[str, int] | None = None
    workgroup_shapes: dict[str, tuple[int, ...]] = field(default_factory=dict)
    target: tuple[str, int, bool] | None = None
    needs_xnack: bool = False
    sections: list[tuple[_Section, _Section]] = field(
        default_factory=lambda: [(_Section(".text", True),) * 2]
    )
    code_sections: set[str] = field(default_factory=set)

    @property
    def in_code(self) -> bool:
        """`sections` is a stack, of the current and the previous section."""
        return self.sections[-1][0].is_code

    @property
    def function_names(self) -> set[str]:
        return {*self.declared, *self.descriptors}

    def read(self) -> "_Reader":
        self._check_is_plain_amdgpu_code()
        remaining = iter(self.lines)
        for line in remaining:
            for name in label_names(line) if line.labels else ():
                self._label(name, line)
            if line.code == ".end":
                break
            self._statement(line, remaining)
        self._check_compiler_output_is_whole()
        self.symbols.settle()
        return self

    @cached_property
    def code_addresses(self) -> CodeAddresses:
        found = CodeAddresses(self.statements, self.counter, self.symbols, self.function_names)
        found.find(self.data)
        return found

    def program(self, path: str, counter: LocationCounter) -> Program:
        """`counter` has the addresses of the file as it came, before labels took the place of numbers."""
        functions = with_callees_and_aliases([*self._functions(counter)])
        if not functions:
            hint = "to read words, llvm-mc must be on PATH and the chip be named, in the file or by --mcpu"
            cause = "the file holds no instructions in a code section"
            raise InputError(cause, line=min(self.words, default=1), hint=hint * bool(self.words))
        unresolved = sorted(self.code_addresses.unresolved)
        addresses = Addresses(counter.lines, counter.labels, (*counter.overruns,), (*unresolved,))
        program = Program(path, self.lines, functions, *(self.target or ()))
        return replace(program, addresses=addresses, needs_xnack=self.needs_xnack)

    def _label(self, name: str, line: Line) -> None:
        """A numeric label may be defined many times, so it gets a name that no text can spell."""
        if name.isdigit():
            self.numeric_labels[name] += 1
            name = f"{name} #{self.numeric_labels[name]}"
        if self.in_code:
            self.statements.append(Label(name, line.number))
            self.counter.labels[name] = self.counter.here

    def _statement(self, line: Line, remaining: Iterator[Line]) -> None:
        if assignment := _ASSIGNMENT.fullmatch(line.code):
            self._assign(assignment[1], assignment[2], line)
        elif line.code.startswith("."):
            self._directive(line, remaining)
        elif self.in_code and line.code:
            self._add(self._instruction(line), line.words)
        elif self.in_code and _SCHED_BARRIER.match(line.text):
            self._add(Instruction(SCHED_BARRIER, text=line.text.strip(), line=line.number))

    def _add(self, statement: Instruction, words: int = 0) -> None:
        self.statements.append(statement)
        self.counter.pass_over(statement, self.symbols.values, words)

    def _instruction(self, line: Line) -> Instruction:
        instruction = parse_instruction(line.code, line.number, self.symbols.values)
        if not line.words:  # the assembler does not look into words
            self.symbols.count_registers(instruction)
        if instruction.mnemonic.startswith(BRANCHES) and instruction.operands:
            *others, target = instruction.operands
            if match := _NUMERIC_REFERENCE.fullmatch(target.text):
                name = f"{match[1]} #{self.numeric_labels[match[1]] + (match[2] == 'f')}"
                return replace(instruction, operands=(*others, Operand(name)))
        return instruction

    def _keep_place(self, name: str, line: Line) -> None:
        if self.in_code:
            self._add(Instruction(name, text=line.code, line=line.number))

    def _assign(self, name: str, expression: str, line: Line) -> None:
        if name != ".":
            self.symbols.assign(name, expression)
        self._keep_place(".org" if name == "." else ".set", line)

    def _directive(self, line: Line, remaining: Iterator[Line]) -> None:
        name, *rest = line.code.split(None, 1)
        name, argument = name.lower(), "".join(rest)
        subject, _, value = argument.partition(",")
        if name in (*VALUE_BYTES, ".globl", ".global", ".weak") and not UNLOADED.match(self.counter.section):
            self.data.append((line.number, argument))
        if name in WORD_DIRECTIVES and self.in_code:
            values = [evaluate(part, self.symbols.values) for part in argument.split(",")]
            if None not in values:
                self.words[line.number] = (*((value or 0) % 2**32 for value in values),)
        if name in _DATA_REGIONS:
            self._data_region(name, argument, _take_region(line, _DATA_REGIONS[name], remaining))
        elif name in _SECTION_SWITCHES:
            self._switch_section(name, argument, line)
        elif name in (".set", ".equ", ".equiv"):
            self._assign(subject.strip(), value, line)
        elif name == ".amdgpu_hsa_kernel" or (name == ".type" and "func" in value.lower()):
            self.declared.add(subject.strip())
        elif name == ".size":
            self._size(subject.strip(), evaluate(value, self.symbols.values), line)
        elif name == ".amdgcn_target":
            match = TARGET.match(line.code)
            if not match:
                raise InputError(f"{line.code[:80]} names no chip", line=line.number)
            self.target = match[1], line.number, "xnack-" not in match[2]
            self.needs_xnack = "xnack+" in match[2]
        elif not _PLACELESS.fullmatch(name):
            self._keep_place(name, line)

    def _size(self, name: str, size: int | None, line: Line) -> None:
        start = self.counter.labels.get(name)
        if start and size and start.distance_to(self.counter.here) == size:
            self.sizes[line.number] = name

    def _switch_section(self, name: str, argument: str, line: Line) -> None:
        """Data set aside in the middle of a block stands between two fences, so no instruction enters it."""
        current = self.sections[-1][0]
        if name == ".popsection":
            self.sections = self.sections[:-1] or self.sections
        elif name == ".previous":
            self.sections[-1] = self.sections[-1][::-1]
        else:
            section, *flags = (argument if name.endswith("section") else name).split(",")
            section = section.strip().strip('"')
            if section.startswith(".text") or "x" in "".join(flags[:1]):
                self.code_sections.add(section)
            self.sections += self.sections[-1:] * (name == ".pushsection")
            self.sections[-1] = _Section(section, section in self.code_sections), current
        self.counter.section = self.sections[-1][0].name
        if self.statements and (current.is_code or self.in_code):
            self.statements.append(Instruction(".section", text=line.code, line=line.number))

    def _data_region(self, name: str, argument: str, region: Sequence[Line]) -> None:
        if self.in_code and name in (".amdhsa_kernel", ".amd_kernel_code_t"):
            self.counter.lose_count(_LARGEST_DESCRIPTOR)
        if name == ".amdhsa_kernel":
            fields = (re.fullmatch(r"\.amdhsa_(\w+)\s(.*)", line.code, re.S) for line in region)
            self.descriptors[argument] = {match[1]: self._value(match[2]) for match in fields if match}
        elif name == ".amdgpu_metadata":
            # Each kernel must have both keys once, in whatever order.
            text = "".join(line.text for line in region)
            kernels = _SYMBOL.findall(text)
            sizes = re.findall(r"\.max_flat_workgroup_size:[ \t]*(\d{1,9})", text)
            pairs = zip(kernels, sizes, strict=True) if len(kernels) == len(sizes) else ()
            found = {kernel.removesuffix(".kd"): int(size) for kernel, size in pairs}
            self.workgroup_sizes = (self.workgroup_sizes or {}) | found  # a linked object may have several
            self.workgroup_shapes.update(_required_shapes(text))

    def _value(self, expression: str) -> int | str:
        value = evaluate(expression, self.symbols.values)
        return expression if value is None else value

    def _descriptor(self, name: str) -> dict[str, int]:
        values = {key: self._value(str(one)) for key, one in self.descriptors.get(name, {}).items()}
        return {key: value for key, value in values.items() if isinstance(value, int)}

    def _functions(self, counter: LocationCounter) -> Iterator[Function]:
        taken, jumps = self.code_addresses.taken, self.code_addresses.jumps
        named = self.function_names
        is_triton = any(_TRITON.match(line.code) for line in self.lines)  # it launches what it states
        bodies: list[list[Label | Instruction]] = [[]]
        for statement in self.statements:
            if isinstance(statement, Label) and statement.name in named:
                bodies.append([])
            bodies[-1].append(statement)
        for body in bodies:
            first = body[0] if body else None
            name = first.name if isinstance(first, Label) and not re.match(r"\.L|\d", first.name) else ""
            descriptor = self._descriptor(name)
            is_preloaded = descriptor.get("user_sgpr_kernarg_preload_length", 0) > 0
            entry = _behind_header(name, body, counter) if is_preloaded else None
            if blocks := build_blocks(body, taken, jumps, entry):
                entries = {
                    label: at for at, block in enumerate(blocks) for label in block.labels if label in taken
                }
                starts = (at for at, block in enumerate(blocks) if block.instructions[:1] == (entry,))
                size = (self.workgroup_sizes or {}).get(name)
                shape = self.workgroup_shapes.get(name, (size, 1, 1) if size and is_triton else None)
                yield Function(name, blocks, descriptor, size, shape, entries, next(starts, None))

    def _check_is_plain_amdgpu_code(self) -> None:
        coded = [line for line in self.lines if line.code]
        for line in coded:
            if match := _NEEDS_EXPANDING.match(line.code):
                raise NeedsExpanding(f"{match[0]} must be expanded by llvm-mc", line=line.number)
        if not any(_AMDGPU_OPCODE.match(line.code) for line in coded):
            foreign = next((line for line in coded if not line.code.startswith(".")), None)
            is_ours = foreign is None or any(TARGET.match(line.code) for line in coded)
            if is_ours and any(line.code.lower().startswith(WORD_DIRECTIVES) for line in coded):
                return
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


def _behind_header(
    name: str, body: Sequence[Label | Instruction], counter: LocationCounter
) -> Instruction | None:
    placed = ((one, counter.lines.get(one.line)) for one in body if isinstance(one, Instruction))
    start = counter.labels[name]
    return next((one for one, at in placed if at and start.distance_to(at) == _PRELOAD_HEADER), None)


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
