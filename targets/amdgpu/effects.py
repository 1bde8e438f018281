"""What one instruction reads, writes and is. The scheduler and the checker both start from this."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Literal

from shadowfill.ir.instruction import Instruction, Register


class _Word(str, Enum):
    """A member is its name in lower case, as with Python 3.11's StrEnum."""

    @staticmethod
    def _generate_next_value_(name: str, *_: object) -> str:
        return name.lower()

    def __str__(self) -> str:
        return str.__str__(self)


class Trait(_Word):
    """The words by which timing classes and wait-state rules pick instructions."""

    VALU = auto()  # every vector ALU op, matrix ones too
    SALU = auto()  # every scalar op that is no SMEM, program control too
    SMEM = auto()
    DS = auto()
    VMEM = auto()  # buffer, tbuffer, image, global, scratch and flat
    FLAT = auto()  # flat_* alone, which may reach LDS

    MATRIX = auto()  # MFMA and SMFMAC
    SPARSE = auto()  # SMFMAC
    TRANS = auto()
    DOT = auto()
    DPP = auto()
    PACKED_F32 = auto()  # v_pk_{add,mul,fma}_f32 and v_pk_mov_b32
    PARTIAL_WRITE = auto()  # forwards only part of its result, or LLVM takes it to
    CROSS_LANE = auto()  # lane reads and writes, permutes, swizzles and transposing loads
    LANEWISE = auto()  # VALU; equal inputs in all lanes give equal results in all lanes

    LOAD = auto()  # its results reach their registers only when it completes
    STORE = auto()
    ATOMIC = auto()
    LDS_DMA = auto()
    SYNCHRONISING = auto()  # an atomic, or volatile or coherent by its cache modifiers
    SCALAR_CACHE = auto()  # stores through, or invalidates, the scalar cache

    BRANCH = auto()  # ends its block: branches, s_endpgm and s_setpc
    BARRIER = auto()
    WAITCNT = auto()
    NOP = auto()
    FENCE = auto()  # nothing moves across it, and what was complete there stays so
    HINT = auto()  # s_setprio and sched_barrier: nothing moves across it by the author's wish
    MARK = auto()  # a directive or comment that makes no code and takes no slot
    OPAQUE = auto()  # a fence whose effects are not known: calls, raw data, unknown opcodes
    UNKNOWN = auto()  # opaque because the opcode or one of its operands is not understood
    PC_RELATIVE = auto()  # a fence that reads the PC or a symbol's offset from it
    INDEXING = auto()  # makes later instructions reach other registers than they name


class Role(_Word):
    """Groups of an instruction's registers that wait-state rules tell apart."""

    SRC_AB = auto()  # a matrix op's or DOT's factors, sparse index and scales
    SRC_C = auto()  # its accumulator input
    DATA = auto()  # what a store or atomic sends
    LANE_SELECT = auto()
    NAMED = auto()  # sources that the text names, as against implicit ones


Space = Literal["global", "lds", "scratch", "constant"]


@dataclass(frozen=True)
class Access:
    """A read or write of memory in one of `spaces`; scalar loads read `constant`.

    Two accesses of one `form` whose `base` registers hold equal values have the same base address.
    `ranges` are the (offset, bytes) touched from there, or None where that is not known.
    """

    spaces: frozenset[Space]
    writes: bool
    form: str
    base: tuple[Register, ...]
    ranges: tuple[tuple[int, int], ...] | None


@dataclass(frozen=True)
class Field:
    """The registers of operand number `operand`, as a register assigner must see them.

    `reads` and `writes` are those that are really touched: op_sel may leave half of a pair out. The
    operand may be moved to any aligned registers of `files` (`v`, `a`, `s`); to none if the encoding
    fixes it. Operands with one `file_class` share a file. An `early_clobber` result overlaps no
    source, except an accumulator input that is identical to it.
    """

    operand: int
    reads: tuple[Register, ...]
    writes: tuple[Register, ...]
    files: frozenset[str]
    file_class: int | None = None
    early_clobber: bool = False


@dataclass(frozen=True, eq=False)
class Effects:
    """`opcode` is the mnemonic without encoding suffix or alias.

    `reads` lists named registers in operand order and then implicit ones; a destination that keeps
    some of its bits or lanes, EXEC masking aside, is read too. `writes` is ordered likewise.
    """

    instruction: Instruction
    opcode: str
    traits: frozenset[Trait]
    reads: tuple[Register, ...] = ()
    writes: tuple[Register, ...] = ()
    roles: Mapping[Role, frozenset[Register]] = field(default_factory=dict)
    accesses: tuple[Access, ...] = ()
    fields: tuple[Field, ...] = ()

    @cached_property
    def read_set(self) -> frozenset[Register]:
        return frozenset(self.reads)

    @cached_property
    def write_set(self) -> frozenset[Register]:
        return frozenset(self.writes)

    @cached_property
    def reaches_off_lanes(self) -> bool:
        """Whether it may read or write vector registers in lanes that EXEC has off."""
        return not self.traits.isdisjoint((Trait.CROSS_LANE, Trait.MATRIX, Trait.DPP))

    @property
    def is_padding(self) -> bool:
        return Trait.NOP in self.traits or Trait.WAITCNT in self.traits
