"""An instruction as it is written, before any table says what it does."""

from collections.abc import Mapping
from dataclasses import dataclass, field

# One 32-bit register: `v12`, `a3`, `s4`, `ttmp2`, `vcc_lo`, `exec_hi`, `m0`, `scc`, `mode`.
Register = str

# `clamp` is True, `offset:16` is 16, `op_sel:[0,1]` is (0, 1), `dst_sel:WORD_1` is "WORD_1".
Modifier = bool | int | tuple[int, ...] | str


@dataclass(frozen=True)
class Operand:
    """Registers, a constant, or else a word such as `off`, a label or `hwreg(...)`.

    `text` is without the negation, absolute value and sign extension that the flags record. If it
    `is_alias`, the text names AGPRs, and `registers` are what those are called when counted on from v0.
    """

    text: str
    registers: tuple[Register, ...] = ()
    constant: int | float | None = None
    neg: bool = False
    abs: bool = False
    sext: bool = False
    is_alias: bool = False


@dataclass(frozen=True, eq=False)
class Instruction:
    """One statement among the code; two with the same text are still two.

    A directive among the code and a `sched_barrier` comment count too, so that they keep their
    place. Their mnemonics start with `.` and `;`, and they have no operands.
    """

    mnemonic: str
    operands: tuple[Operand, ...] = ()
    modifiers: Mapping[str, Modifier] = field(default_factory=dict)
    text: str = ""
    line: int = 0

    def __repr__(self) -> str:
        return f"<{self.line}: {self.text}>"


class Spelled:
    """An instruction as the key of a cache: those that differ only in their line are equal."""

    def __init__(self, instruction: Instruction):
        self.instruction = instruction
        self._key = instruction.text, instruction.mnemonic, instruction.operands, instruction.modifiers

    def __hash__(self) -> int:
        return hash(self._key[:2])

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Spelled) and self._key == other._key


SCHED_BARRIER = ";sched_barrier"
