"""How the IR behind a MIR function computes addresses. Memory operands point into that IR."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MemoryOperand
from shadowfill.ir.mir.syntax import split_outside_brackets, without_comments

_NAME = r'(?:"[^"]*"|[\w.$-]+)'
_VALUE = rf"(?:[%@]{_NAME}|-?\d+)"
_ARITHMETIC = re.compile(
    rf"(add|sub|mul|shl|or disjoint)(?: nuw| nsw)* i(\d+) ({_VALUE}), ({_VALUE})(?:,.*)?"
)
_ELEMENT_POINTER = re.compile(r"getelementptr(?: inbounds| nusw| nuw)* (.*)")
_SELECT = re.compile(rf"select i1 {_VALUE}, ptr ({_VALUE}), ptr ({_VALUE})(?:,.*)?")
_BYTES = {"i8": 1, "i16": 2, "i32": 4, "i64": 8, "half": 2, "bfloat": 2, "float": 4, "double": 8}
_READ_ONLY = ("constant-pool", "got", "jump-table")


@dataclass(frozen=True)
class Definition:
    """An IR value made in `block`. Operands are names or decimal numbers, as written.

    If it is linear, it is the sum of `terms`, each a factor and an operand, modulo the pointer width.
    A pointer is derived from one of `parents`. A PHI has `incoming` pairs of operand and block.
    """

    block: str
    terms: tuple[tuple[int, str], ...] = ()
    parents: tuple[str, ...] = ()
    incoming: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class AddressAnalysis:
    """`private` objects are allocas and `noalias` arguments. `loops` are blocks that branch to themselves."""

    pointer_bits: int = 64
    definitions: Mapping[str, Definition] = field(default_factory=dict)
    arguments: frozenset[str] = frozenset()
    private: frozenset[str] = frozenset()
    variables: frozenset[str] = frozenset()
    loops: frozenset[str] = frozenset()


def pointer_of(access: MemoryOperand) -> str | None:
    """The IR value from which the access counts its offset."""
    if access.base and access.base.startswith(("%ir.", "@")):
        return access.base.replace("%ir.", "%", 1)
    return None


def reads_constant(access: MemoryOperand) -> bool:
    return not access.stores and (access.is_invariant or access.base in _READ_ONLY)


def read_addresses(ir: str, function: str, pointer_bits: int) -> AddressAnalysis:
    """Whatever is not understood stays opaque, and so may point anywhere."""
    start = rf'^\s*define\b[^@\n]*@(?:{re.escape(function)}|"{re.escape(function)}")'
    found = re.search(rf"{start}\((.*)\{{\s*$((?s:.*?))^\s*\}}", ir, re.M)
    if not found:
        return AddressAnalysis(pointer_bits)
    if re.search(r'datalayout = "[^"]*-p:32', ir):
        pointer_bits = 32
    parameters = re.findall(rf"(?:^|, )ptr\b((?:[^,%()]|\([^()]*\))*)(%{_NAME})", found[1])
    private = {name for attributes, name in parameters if "noalias" in attributes.split()}
    definitions, loops, block = {}, set(), ""
    for line in map(without_comments, found[2].splitlines()):
        if label := re.fullmatch(rf"({_NAME}):", line):
            block = label[1]
        elif statement := re.fullmatch(rf"(%{_NAME}) = (.*)", line):
            definitions[statement[1]] = replace(_definition(statement[2], pointer_bits), block=block)
            if statement[2].startswith("alloca "):
                private.add(statement[1])
        elif line.startswith("br ") and block in re.findall(rf"label %({_NAME})", line):
            loops.add(block)
    variables = re.findall(rf"^\s*(@{_NAME}) = [\w ()]*?\b(?:global|constant) ", ir, re.M)
    arguments = frozenset(name for _, name in parameters)
    return AddressAnalysis(
        pointer_bits, definitions, arguments, frozenset(private), frozenset(variables), frozenset(loops)
    )


def _definition(text: str, pointer_bits: int) -> Definition:
    if text.startswith("phi "):
        incoming = tuple(re.findall(rf"\[\s*({_VALUE}), %({_NAME})\s*\]", text))
        is_whole = len(incoming) == len(re.findall(rf", %{_NAME}\s*\]", text))
        return (
            Definition("", (), tuple(value for value, _ in incoming), incoming)
            if is_whole
            else Definition("")
        )
    if found := _SELECT.fullmatch(text):
        return Definition("", parents=found.groups())
    if found := _ELEMENT_POINTER.fullmatch(text):
        return _element_pointer(found[1], pointer_bits)
    if (found := _ARITHMETIC.fullmatch(text)) and int(found[2]) == pointer_bits:
        return Definition("", _arithmetic(found[1], found[3], found[4]))
    return Definition("")


def _arithmetic(operation: str, left: str, right: str) -> tuple[tuple[int, str], ...]:
    if operation in ("add", "sub", "or disjoint"):
        return (1, left), (-1 if operation == "sub" else 1, right)
    if operation == "mul" and right[0] not in "%@":
        return ((int(right), left),)
    return ((1 << int(right), left),) if right.isdigit() and int(right) < 64 else ()


def _element_pointer(text: str, pointer_bits: int) -> Definition:
    try:
        parts = [part for part in split_outside_brackets(text, ",") if not part.startswith("!")]
    except InputError:
        return Definition("")
    base = re.fullmatch(rf"ptr ([%@]{_NAME})", parts[1]) if len(parts) > 1 else None
    if not base:
        return Definition("")
    offsets = _offsets(parts[0], parts[2:], pointer_bits)
    return Definition("", () if offsets is None else ((1, base[1]), *offsets), (base[1],))


def _offsets(element: str, indices: Sequence[str], pointer_bits: int) -> list[tuple[int, str]] | None:
    terms = []
    for index in indices:
        found, size = re.fullmatch(rf"i{pointer_bits} ({_VALUE})", index), _size(element, pointer_bits)
        if not found or size is None:
            return None
        terms.append((size, found[1]))
        inner = re.fullmatch(r"\[\d+ x (.*)\]", element)
        element = inner[1] if inner else ""
    return terms


def _size(type_: str, pointer_bits: int) -> int | None:
    if array := re.fullmatch(r"\[(\d+) x (.*)\]", type_):
        element = _size(array[2], pointer_bits)
        return element and int(array[1]) * element
    return pointer_bits // 8 if type_ == "ptr" else _BYTES.get(type_)
