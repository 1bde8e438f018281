"""A file of assembly: its lines, and the functions and blocks that they hold."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from shadowfill.ir.instruction import Instruction

_CALLS = ("s_swappc", "s_call", "s_setpc")
_HIDES_REGISTERS = re.compile(
    r"s_set_gpr_idx_on|\.(byte|short|hword|int|long|quad|octa|[248]byte|fill|incbin)"
)


class Address(NamedTuple):
    """`offset` counts bytes from the start of a `run` of known sizes, which has the given `alignment`.

    `at_most` counts from the start of the section, with each unknown size at its largest.
    """

    section: str
    run: int
    offset: int
    alignment: int
    at_most: int

    def distance_to(self, other: "Address") -> int | None:
        return other.offset - self.offset if other.run == self.run else None


@dataclass(frozen=True)
class Addresses:
    """Where the statements among the code lie, by line, and where their labels do.

    `overruns` are the lines that ask for an address which the code has already passed. `unresolved` are
    those that count bytes to a place which has no label, so that no code can move.
    """

    lines: Mapping[int, Address] = field(default_factory=dict)
    labels: Mapping[str, Address] = field(default_factory=dict)
    overruns: tuple[int, ...] = ()
    unresolved: tuple[int, ...] = ()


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
    `entries` are the blocks, by label, whose address is taken or exported. At `preload_entry` a wave starts
    whose arguments were preloaded. `callees` are the functions of the file that a kernel names, or they do.
    If it `has_aliases`, its AGPRs are counted on from v0, as if they began at v256.
    """

    name: str
    blocks: tuple[Block, ...]
    descriptor: Mapping[str, int]
    workgroup_size: int | None = None
    workgroup_shape: tuple[int, ...] | None = None
    entries: Mapping[str, int] = field(default_factory=dict)
    preload_entry: int | None = None
    callees: tuple["Function", ...] = ()
    has_aliases: bool = False

    @cached_property
    def has_raw_code(self) -> bool:
        """Whether code that is written as data, or that indexes registers, may reach any register."""
        body = self.blocks[self.preload_entry or 0 :]
        return any(_HIDES_REGISTERS.match(one.mnemonic) for block in body for one in block.instructions)

    @cached_property
    def has_unseen_registers(self) -> bool:
        """Whether a kernel's wave may use registers that the kernel's own text does not name."""
        return self.has_raw_code or any(
            one.mnemonic.startswith(_CALLS)
            and not (one is block.instructions[-1] and "setpc" in one.mnemonic and block.successors)
            for block in self.blocks
            for one in block.instructions
        )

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
    comments. If the text gives an instruction as so many `words`, `code` is what they encode.
    """

    number: int
    text: str
    labels: str
    code: str
    words: int = 0

    @property
    def end(self) -> str:
        """The last line of a file may have none."""
        return self.text[len(self.text.rstrip("\r\n")) :]


@dataclass(frozen=True, eq=False)
class Program:
    """`cpu` is the chip that the file names on `cpu_line`; `xnack` is False only if it says `xnack-`.

    It `needs_xnack` if it says `xnack+`. A listing is a disassembler's output, which cannot be written back.
    If macros were expanded, or lines of several instructions' words, `lines` are numbered as the expansion's.
    """

    path: str
    lines: tuple[Line, ...]
    functions: tuple[Function, ...]
    cpu: str | None = None
    cpu_line: int | None = None
    xnack: bool = True
    is_listing: bool = False
    is_expanded: bool = False
    addresses: Addresses = Addresses()
    needs_xnack: bool = False

    @property
    def text(self) -> str:
        return "".join(line.text for line in self.lines)
