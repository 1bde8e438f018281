"""A file of assembly: its lines, and the functions and blocks that they hold."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from shadowfill.ir.instruction import Instruction


@dataclass(frozen=True, eq=False)
class Block:
    """Entered only at the top; a branch, if there is one, is last.

    `successors` index the function's blocks. `falls_off` says that the code may run past the end of
    the text here, as a bare snippet does.
    """

    labels: tuple[str, ...]
    instructions: tuple[Instruction, ...]
    successors: tuple[int, ...]
    falls_off: bool = False


@dataclass(frozen=True, eq=False)
class Function:
    """`descriptor` holds the numeric `.amdhsa_*` fields, without that prefix; only a kernel has any.

    `workgroup_size` is the most work-items that a launch may have, and `workgroup_shape` what it must have.
    """

    name: str
    blocks: tuple[Block, ...]
    descriptor: Mapping[str, int]
    workgroup_size: int | None = None
    workgroup_shape: tuple[int, ...] | None = None

    @cached_property
    def predecessors(self) -> tuple[tuple[int, ...], ...]:
        sources: list[list[int]] = [[] for _ in self.blocks]
        for index, block in enumerate(self.blocks):
            for successor in block.successors:
                sources[successor].append(index)
        return tuple(map(tuple, sources))

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions


@dataclass(frozen=True)
class Line:
    """A line with its line end; a `/* */` comment that spans lines joins them into one.

    `labels` is the start of `text` up to its last label, and `code` the statement after that, without
    comments.
    """

    number: int
    text: str
    labels: str
    code: str


@dataclass(frozen=True, eq=False)
class Program:
    """`cpu` is the chip that the file names on `cpu_line`; `xnack` is False only if it says `xnack-`.

    A listing is a disassembler's output, which cannot be written back. If macros were expanded,
    `lines` and their numbers are the expansion's.
    """

    path: str
    lines: tuple[Line, ...]
    functions: tuple[Function, ...]
    cpu: str | None = None
    cpu_line: int | None = None
    xnack: bool = True
    is_listing: bool = False
    is_expanded: bool = False

    @property
    def text(self) -> str:
        return "".join(line.text for line in self.lines)
