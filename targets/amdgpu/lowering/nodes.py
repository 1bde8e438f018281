"""The ops of a problem: a block's instructions without their padding, packed ones as two halves."""

from collections.abc import Callable, Container, Iterator
from dataclasses import dataclass
from itertools import count

from shadowfill.ir.instruction import Instruction
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.cells import Cell, Cells
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.packed import halves
from shadowfill.targets.amdgpu.spelling import with_registers

# Says in which orders the halves of a packed op may issue: "low_first", "high_first".
SplitProver = Callable[[Effects, Machine], frozenset[str]]


@dataclass(frozen=True, eq=False)
class Node:
    """`whole` is the instruction at `position` in the block, and `effects` that or a half of it.

    It runs with EXEC set to its `mask`, if it has one. A guarded region is the node of its first branch, with
    all its `members`; each of those `awaits` (counter, position) of the accesses that are made within it.
    """

    position: int
    effects: Effects
    whole: Effects
    reads: tuple[Cell, ...]
    writes: tuple[Cell, ...]
    merge: int | None = None
    mask: tuple[Cell, ...] = ()
    members: tuple["Node", ...] = ()
    awaits: tuple[tuple[str, int], ...] = ()

    @property
    def parts(self) -> tuple["Node", ...]:
        return self.members or (self,)

    def has(self, *traits: Trait) -> bool:
        return not self.effects.traits.isdisjoint(traits)


def build_nodes(
    site: Site, cells: Cells, kept_waits: frozenset[int], prove: SplitProver, unsplit: Container[int] = ()
) -> list[Node]:
    """Halves stand in an order that is legal, so the nodes read as a program."""
    merges = count()
    nodes = []
    for position, whole in enumerate(site.code):
        if whole.is_padding and position not in kept_waits:
            continue
        split = () if position in unsplit else _legal_halves(site, cells, position, prove)
        parts = list(map(site.machine.decode, split))
        merge = next(merges) if parts else None
        for effects in parts or [whole]:
            reads = tuple(cells.read(position, register) for register in dict.fromkeys(effects.reads))
            writes = tuple(cells.written(position, register) for register in effects.writes)
            nodes.append(Node(position, effects, whole, reads, writes, merge))
    return nodes


def _legal_halves(site: Site, cells: Cells, position: int, prove: SplitProver) -> Iterator[Instruction]:
    whole = site.code[position]
    pair = halves(whole) if Trait.PACKED_F32 in whole.traits else None
    if pair is None:
        return
    orders = prove(_as_renamed(site.machine, whole, cells, position), site.machine)
    if orders:
        yield from pair if "low_first" in orders else reversed(pair)


def _as_renamed(machine: Machine, whole: Effects, cells: Cells, position: int) -> Effects:
    """A result that only happens to have a source's register is moved out of the way."""
    shared = whole.read_set & whole.write_set
    if not shared or any(cells.read(position, name) == cells.written(position, name) for name in shared):
        return whole
    pairs = ((f"v{number}", f"v{number + 1}") for number in count(0, 2))
    elsewhere = next(pair for pair in pairs if whole.read_set.isdisjoint(pair))
    return machine.decode(with_registers(whole.instruction, {0: elsewhere}))
