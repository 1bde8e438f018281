"""What a run leaves behind, and the ways in which it fails."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field

from shadowfill.ir.instruction import Instruction


class KernelFault(Exception):
    """The code does what no correct kernel may."""


class Endless(KernelFault):
    """A wave has run past its limit of instructions."""


class NotEmulated(Exception):
    """An opcode, operand or modifier that the emulator does not know."""


@dataclass
class RunRecord:
    """All that other waves and the host can tell of a run. No key holds a register's name or a line.

    `contents` are digests of memory. `crossings` are the accesses in flight at a barrier, or at a use of
    LDS. `hazards` end a run that `is_strict`. `path` is what the waves executed.
    """

    is_strict: bool
    stores: Counter[Hashable] = field(default_factory=Counter)
    loads: Counter[Hashable] = field(default_factory=Counter)
    contents: list[int] = field(default_factory=list)
    crossings: set[Hashable] = field(default_factory=set)
    hazards: dict[Hashable, str] = field(default_factory=dict)
    path: list[Instruction] = field(default_factory=list)

    def note_hazard(self, cause: str, access: Hashable = None) -> None:
        if self.is_strict:
            raise KernelFault(cause)
        self.hazards.setdefault((cause, access), f"line {self.path[-1].line}: `{self.path[-1].text}` {cause}")
