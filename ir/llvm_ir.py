"""Reads LLVM IR with LLVM's own parser, and keeps the lines that LLVM's printer gives it.

Every value and block gets a plain name: `%28` becomes `%v28`. So statements can be added and
removed, and two versions of a function compared by name.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.module import stated_cpu

_STATEMENT_START = re.compile(r"  [^ \]]")
_NAME_OR_STRING = re.compile(r'"[^"]*"|%[-\w$.]+')
_INTEGERS = re.compile(r"<(\d+) x i(\d+)>|i(\d+)")


@dataclass(frozen=True)
class IntegerShape:
    """An integer, which has one lane, or a vector of integers."""

    lanes: int
    width: int
    is_vector: bool

    @property
    def bits(self) -> int:
        return self.lanes * self.width

    @property
    def words(self) -> int:
        return -(-self.bits // 32)


@dataclass(frozen=True)
class IrOperand:
    """`text` is a name such as `%x` or `@f`, or a constant without its type."""

    text: str
    type: str


@dataclass(frozen=True, eq=False)
class IrStatement:
    """An instruction on the module's lines `rows`, or an argument. A PHI has `incoming` blocks."""

    name: str | None
    opcode: str
    type: str
    block: str
    operands: tuple[IrOperand, ...] = ()
    incoming: tuple[str, ...] = ()
    text: str = ""
    rows: range = range(0)

    @property
    def callee(self) -> str:
        return self.operands[-1].text if self.opcode == "call" else ""

    @property
    def mask(self) -> list[int | None]:
        """The lanes that a shuffle picks, or None for poison."""
        found = re.search(r"<(\d+) x i32> (<[^>]*>|splat \(.*?\)|\w+)(, !.*)?$", self.text)
        assert found
        return constant_lanes(found[2], int(found[1])) or [None] * int(found[1])


@dataclass(frozen=True, eq=False)
class IrFunction:
    """`blocks` maps each label to its statements, the entry first."""

    name: str
    is_kernel: bool
    cpu: str | None
    arguments: tuple[IrStatement, ...]
    blocks: Mapping[str, tuple[IrStatement, ...]]

    def statements(self) -> Iterator[IrStatement]:
        for block in self.blocks.values():
            yield from block

    def successors(self, block: str) -> list[str]:
        return [operand.text for operand in self.blocks[block][-1].operands if operand.type == "label"]

    @cached_property
    def values(self) -> Mapping[str, IrStatement]:
        return {value.name: value for value in (*self.arguments, *self.statements()) if value.name}

    @cached_property
    def users(self) -> Mapping[str, list[IrStatement]]:
        users = defaultdict(list)
        for statement in self.statements():
            for name in dict.fromkeys(operand.text for operand in statement.operands):
                users[name].append(statement)
        return {name: users[name] for name in self.values}


@dataclass(frozen=True, eq=False)
class IrModule:
    lines: tuple[str, ...]
    functions: tuple[IrFunction, ...]

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def function(self, name: str) -> IrFunction | None:
        return next((function for function in self.functions if function.name == name), None)


def shape_of(type_: str) -> IntegerShape | None:
    found = _INTEGERS.fullmatch(type_)
    if not found:
        return None
    return (
        IntegerShape(1, int(found[3]), False)
        if found[3]
        else IntegerShape(int(found[1]), int(found[2]), True)
    )


def constant_lanes(text: str, count: int) -> list[int | None] | None:
    """An integer constant lane by lane, with None for poison; None if it is anything else."""
    if text == "zeroinitializer":
        return [0] * count
    parts = re.findall(r"i\d+ ([-\w]+)", text) if text.startswith(("<", "splat")) else [text]
    if "(" in text.removeprefix("splat (") or not all(re.fullmatch(r"-?\d+|poison", part) for part in parts):
        return None
    lanes = [None if part == "poison" else int(part) for part in parts]
    return lanes * count if len(lanes) == 1 else lanes


def renamed(text: str, names: Mapping[str, str]) -> str:
    return _NAME_OR_STRING.sub(lambda found: names.get(found[0], found[0]), text)


def line_in_source(source: str, function: str, value: str | None = None) -> int:
    """Where the user's own text defines a value, or failing that its function."""
    header = re.search(rf'^\s*define [^@]*@"?{re.escape(function)}"?\(', source, re.M)
    if not header:
        return 1
    spellings = [re.escape(value), re.escape(value.replace("%v", "%", 1))] if value else []
    body = source[header.end() :].split("\n}", 1)[0]
    found = re.search(rf"({'|'.join(spellings)}) = ", body) if spellings else None
    return source.count("\n", 0, header.end() + (found.start() if found else 0)) + 1


def read_ir(text: str, stem: str = "v") -> IrModule:
    """`text` must have passed LLVM's verifier. Unnamed values are named after `stem` and their number."""
    from llvmlite import binding  # a large library, which nothing else needs

    try:
        module = binding.parse_assembly(text, binding.create_context())
    except RuntimeError as error:
        cause = str(error).partition("error: ")[2].partition("\n")[0]
        raise InputError(f"this is not the IR of LLVM {binding.llvm_version_info[0]}: {cause}") from None
    module.name = "shadowfill"
    defined = [function for function in module.functions if not function.is_declaration]
    for function in defined:
        _name_everything(function, stem)
    lines = tuple(str(module).split("\n"))
    headers = [row for row, line in enumerate(lines) if line.startswith("define ")]
    return IrModule(lines, tuple(_function(*pair, lines) for pair in zip(defined, headers, strict=True)))


def _name_everything(function: Any, stem: str) -> None:
    values = list(function.arguments)
    for block in function.blocks:
        values += [block, *(each for each in block.instructions if str(each.type) != "void")]
    for number, value in enumerate([value for value in values if not value.name]):
        value.name = f"{stem}{number}"
    for value in values:
        value.name = re.sub(r"^(?=\d)|[^-\w$.]", "_", value.name, flags=re.ASCII)


def _function(function: Any, header: int, lines: tuple[str, ...]) -> IrFunction:
    spans = _spans(lines, header)
    blocks = {
        f"%{block.name}": tuple(
            _statement(instruction, f"%{block.name}", next(spans), lines)
            for instruction in block.instructions
        )
        for block in function.blocks
    }
    entry = next(iter(blocks))
    arguments = tuple(
        IrStatement(f"%{each.name}", "argument", str(each.type), entry) for each in function.arguments
    )
    cpu = stated_cpu(b" ".join(function.attributes).decode())
    return IrFunction(function.name, "amdgpu_kernel " in lines[header], cpu, arguments, blocks)


def _spans(lines: tuple[str, ...], header: int) -> Iterator[range]:
    """The lines of each instruction; a `switch` has several. Debug records belong to none."""
    for start in range(header + 1, lines.index("}", header)):
        if _STATEMENT_START.match(lines[start]):
            end = start + 1
            while lines[end].startswith(("   ", "  ]")) and "#dbg_" not in lines[end]:
                end += 1
            yield range(start, end)


def _statement(instruction: Any, block: str, rows: range, lines: tuple[str, ...]) -> IrStatement:
    incoming = instruction.incoming_blocks if instruction.opcode == "phi" else ()
    return IrStatement(
        name=f"%{instruction.name}" if instruction.name else None,
        opcode=instruction.opcode,
        type=str(instruction.type),
        block=block,
        operands=tuple(map(_operand, instruction.operands)),
        incoming=tuple(f"%{source.name}" for source in incoming),
        text="\n".join(lines[rows.start : rows.stop]),
        rows=rows,
    )


def _operand(value: Any) -> IrOperand:
    type_, kind = str(value.type), value.value_kind.name
    if kind in ("argument", "instruction", "basic_block"):
        return IrOperand(f"%{value.name}", type_)
    if kind in ("function", "global_variable", "global_alias"):
        return IrOperand(f"@{value.name}", type_)
    return IrOperand(str(value).removeprefix(f"{type_} "), type_)
