"""Lifts registers to values, and glues the values that must move together into groups.

Tuples and tied operands glue. A group that is live into or out of the block is pinned to its
registers; any other may be moved as a whole. A cell is one register's worth of storage in a group.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from networkx.utils import UnionFind

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Field, Role, Trait
from shadowfill.targets.amdgpu.lowering.whole_wave import WholeWave

FILES = ("v", "a", "s")
_ENTRY = -1

# The position of the instruction that wrote a register, and the register.
_Value = tuple[int, Register]


class Cell(NamedTuple):
    """`register` is the one that the input uses; a cell without a `group` stays there."""

    register: Register
    group: int | None = None


@dataclass(frozen=True)
class Group:
    """In the input it spans `size` registers from `first`; it may move by multiples of `alignment`."""

    file: str
    first: int
    size: int
    alignment: int
    files: frozenset[str]


@dataclass(frozen=True)
class Cells:
    """The defaults keep every register where it is."""

    groups: Sequence[Group] = ()
    of_read: Mapping[_Value, int] = field(default_factory=dict)
    of_write: Mapping[_Value, int] = field(default_factory=dict)

    def read(self, position: int, register: Register) -> Cell:
        return Cell(register, self.of_read.get((position, register)))

    def written(self, position: int, register: Register) -> Cell:
        return Cell(register, self.of_write.get((position, register)))

    def group_of(self, position: int, operand: Field) -> int | None:
        if operand.writes:
            return self.of_write.get((position, operand.writes[0]))
        return self.of_read.get((position, operand.reads[0])) if operand.reads else None


@dataclass(frozen=True)
class ValueFlow:
    """For code in which a read need not take the latest write.

    By position and register, `sources` has the writer of each read, and `kept` the earlier writer of whose
    value a write leaves a part. `pinned` values are read later, and `masks` are read beside the operands.
    """

    sources: Mapping[_Value, int] = field(default_factory=dict)
    kept: Mapping[_Value, int] = field(default_factory=dict)
    pinned: Sequence[_Value] = ()
    masks: Mapping[int, Sequence[Register]] = field(default_factory=dict)


_PLAIN = ValueFlow()


def read_before_written(code: Sequence[Effects]) -> frozenset[Register]:
    inputs: set[Register] = set()
    written: set[Register] = set()
    for effects in code:
        inputs |= effects.read_set - written
        written |= effects.write_set
    return frozenset(inputs)


def lift(
    code: Sequence[Effects],
    live_at_end: frozenset[Register],
    whole_wave: WholeWave,
    use_agprs: bool,
    flow: ValueFlow = _PLAIN,
) -> Cells:
    glue: UnionFind[_Value] = UnionFind()
    pinned = list(flow.pinned)
    for (position, register), earlier in flow.kept.items():
        glue.union((position, register), (earlier, register))
        pinned += [(earlier, register)] * (earlier == _ENTRY)
    operands: list[tuple[_Value, Effects, Field]] = []
    sources: dict[_Value, _Value] = {}
    latest: dict[Register, int] = {}
    for position, effects in enumerate(code):
        read = {
            register: (flow.sources.get((position, register), latest.get(register, _ENTRY)), register)
            for register in (*effects.reads, *flow.masks.get(position, ()))
        }
        if mask := flow.masks.get(position):
            glue.union(*map(read.__getitem__, mask))
        sources |= {(position, register): value for register, value in read.items()}
        pinned += [value for value in read.values() if value[0] == _ENTRY]
        pinned += _fixed_values(effects, position, read)
        if whole := whole_wave.get(effects):
            pinned += [read[register] for register in whole & effects.read_set]
            pinned += [(position, register) for register in whole & effects.write_set]
        for operand in effects.fields:
            values = [*map(read.__getitem__, operand.reads), *((position, name) for name in operand.writes)]
            if values:
                glue.union(*values)
                operands.append((values[0], effects, operand))
        if Trait.MATRIX in effects.traits and effects.roles.get(Role.SRC_C) == effects.write_set:
            glue.union(read[effects.writes[0]], (position, effects.writes[0]))
        latest |= dict.fromkeys(effects.writes, position)
    pinned += [(position, register) for register, position in latest.items() if register in live_at_end]
    if any(Trait.PC_RELATIVE in effects.traits for effects in code):  # an address is summed up in place
        pinned += [value for value, _, _ in operands if register_file(value[1]) == "s"]

    fixed = {glue[value] for value in pinned}
    members: dict[_Value, list[tuple[Effects, Field]]] = defaultdict(list)
    for value, effects, operand in operands:
        if glue[value] not in fixed:
            members[glue[value]].append((effects, operand))
    number = {root: index for index, root in enumerate(members)}
    writes = ((position, register) for position, effects in enumerate(code) for register in effects.writes)
    return Cells(
        [_group(uses, use_agprs) for uses in members.values()],
        {place: number[glue[value]] for place, value in sources.items() if glue[value] in number},
        {value: number[glue[value]] for value in writes if glue[value] in number},
    )


def _fixed_values(effects: Effects, position: int, read: Mapping[Register, _Value]) -> Iterator[_Value]:
    """Implicit operands, and those that the encoding fixes."""
    movable = [operand for operand in effects.fields if operand.files]
    free_reads = {register for operand in movable for register in operand.reads}
    free_writes = {register for operand in movable for register in operand.writes}
    free_reads -= {register for operand in effects.fields if not operand.files for register in operand.reads}
    for register in effects.reads:
        if register not in free_reads or register_file(register) not in FILES:
            yield read[register]
    for register in effects.writes:
        if register not in free_writes or register_file(register) not in FILES:
            yield position, register


def _group(uses: Sequence[tuple[Effects, Field]], use_agprs: bool) -> Group:
    spans = [effects.instruction.operands[operand.operand].registers for effects, operand in uses]
    numbers = [int(register[1:]) for span in spans for register in (span[0], span[-1])]
    file, widest = spans[0][0][0], max(map(len, spans))
    files = frozenset(FILES[:2] if use_agprs and file != "s" else file)
    for effects, operand in uses:
        files &= {file} if _shares_file_with_other(effects, operand) else operand.files
    alignment = 1 if widest == 1 else 4 if file == "s" and widest > 2 else 2
    return Group(file, min(numbers), max(numbers) - min(numbers) + 1, alignment, files)


def _shares_file_with_other(effects: Effects, operand: Field) -> bool:
    """A tied accumulator is in the same group as the result, so the two change files together."""
    if operand.file_class is None or effects.roles.get(Role.SRC_C) == effects.write_set:
        return False
    return sum(other.file_class == operand.file_class for other in effects.fields) > 1
