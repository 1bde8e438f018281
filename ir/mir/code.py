"""A MIR file as it is written, before any table says what its instructions do."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any


@dataclass(frozen=True)
class MirOperand:
    """A register, an immediate, or else `text` such as `%bb.1`, `@table` or `float 1.0`.

    `killed %5.sub0:vreg_64(tied-def 0)` has the `text` `%5`, which is also its `register`.
    `flags` are as written: `implicit`, `implicit-def`, `def`, `dead`, `killed`, `undef`, `renamable`...
    """

    text: str
    register: str | None = None
    immediate: int | None = None
    is_def: bool = False
    flags: tuple[str, ...] = ()
    subregister: str | None = None
    register_class: str | None = None
    type: str | None = None
    tied_to: int | None = None

    @property
    def is_implicit(self) -> bool:
        return "implicit" in self.flags or "implicit-def" in self.flags

    @property
    def is_virtual(self) -> bool:
        return self.register is not None and self.register.startswith("%")

    @property
    def is_physical(self) -> bool:
        return self.register is not None and self.register.startswith("$") and self.register != "$noreg"

    @property
    def block(self) -> int | None:
        return int(self.text.split(".")[1]) if self.text.startswith("%bb.") else None


@dataclass(frozen=True)
class MemoryOperand:
    """An access of `size` bytes at `offset` from `base`: `%ir.p`, `%stack.0`, `@table`, `constant-pool`...

    `is_ordered` says that it is volatile or atomic.
    """

    text: str
    loads: bool
    stores: bool
    size: int | None = None
    base: str | None = None
    offset: int = 0
    address_space: int = 0
    is_ordered: bool = False
    is_invariant: bool = False


@dataclass(frozen=True, eq=False)
class MirInstruction:
    """`operands` are numbered as in LLVM: those left of the `=` come first.

    `flags` are words such as `contract` and `nofpexcept`. `trailers` follow the operands:
    `debug-location !7`, `post-instr-symbol <mcsymbol x>`. The members of a bundle follow its head in
    their block, and are `in_bundle`.
    """

    opcode: str
    operands: tuple[MirOperand, ...] = ()
    flags: tuple[str, ...] = ()
    memory: tuple[MemoryOperand, ...] = ()
    trailers: tuple[str, ...] = ()
    in_bundle: bool = False
    text: str = ""
    line: int = 0

    @property
    def defs(self) -> tuple[MirOperand, ...]:
        return tuple(operand for operand in self.operands if operand.is_def)

    @property
    def uses(self) -> tuple[MirOperand, ...]:
        """The register operands that are not written."""
        return tuple(operand for operand in self.operands if operand.register and not operand.is_def)

    @property
    def explicit(self) -> tuple[MirOperand, ...]:
        return tuple(operand for operand in self.operands if not operand.is_implicit)

    def __repr__(self) -> str:
        return f"<{self.line}: {self.text}>"


@dataclass(frozen=True, eq=False)
class MirBlock:
    """`name` is that of the IR block, if any. `successors` are block numbers, listed or implied."""

    number: int
    name: str | None
    successors: tuple[int, ...]
    live_ins: tuple[str, ...]
    instructions: tuple[MirInstruction, ...]
    line: int

    @property
    def label(self) -> str:
        return f"bb.{self.number}"


@dataclass(frozen=True, eq=False)
class MirFunction:
    """`properties` is the YAML document without its body, every scalar a string.

    `attributes` are those of the IR function, such as `target-cpu`. `lines` are the document's.
    """

    name: str
    blocks: tuple[MirBlock, ...]
    properties: Mapping[str, Any] = field(default_factory=dict)
    attributes: Mapping[str, str] = field(default_factory=dict)
    lines: range = range(0)

    def instructions(self) -> Iterator[MirInstruction]:
        for block in self.blocks:
            yield from block.instructions

    def block(self, number: int) -> MirBlock:
        return next(block for block in self.blocks if block.number == number)

    def predecessors(self, block: MirBlock) -> list[MirBlock]:
        return [other for other in self.blocks if block.number in other.successors]

    @cached_property
    def register_classes(self) -> Mapping[str, str]:
        """The class or bank of each virtual register, wherever the file states it."""
        classes = {f"%{entry['id']}": entry["class"] for entry in self.properties.get("registers") or ()}
        return classes | {o.text: o.register_class for o in self._virtual_operands() if o.register_class}

    @cached_property
    def register_types(self) -> Mapping[str, str]:
        """The type of each generic virtual register: `s32`, `<2 x s16>`, `p1`."""
        return {operand.text: operand.type for operand in self._virtual_operands() if operand.type}

    @cached_property
    def definitions(self) -> Mapping[str, MirInstruction]:
        """The instruction that writes each virtual register; the last one, if the code is not SSA."""
        return {o.text: each for each in self.instructions() for o in each.defs if o.is_virtual}

    def _virtual_operands(self) -> Iterator[MirOperand]:
        return (operand for each in self.instructions() for operand in each.operands if operand.is_virtual)


@dataclass(frozen=True, eq=False)
class MirFile:
    """`lines` keep their line ends, and line number n is `lines[n - 1]`. `ir` is the embedded module.

    `triple` and `cpu` are what the module says, or else a `RUN:` line or other llc command in a comment.
    """

    path: str
    lines: tuple[str, ...]
    functions: tuple[MirFunction, ...]
    ir: str = ""
    triple: str | None = None
    cpu: str | None = None

    @property
    def text(self) -> str:
        return "".join(self.lines)

    def function(self, name: str) -> MirFunction:
        return next(function for function in self.functions if function.name == name)
