"""One wave's memory accesses, barriers and waits, and the record that they leave."""

from collections import Counter
from collections.abc import Hashable
from dataclasses import dataclass, field
from zlib import crc32

import numpy as np

from shadowfill.benchmarks.emulator.registers import Registers
from shadowfill.benchmarks.emulator.vector import LANE, Lanes, hashed, splat, tame
from shadowfill.targets.amdgpu.effects import Access, Effects, Trait

# Addresses wrap round, so that accesses through different bases often meet.
_BYTES = 1 << 17


@dataclass
class Record:
    """A replacement has the same `stores` and `contents`, and takes no liberty that the original does not.

    A liberty is a load, or something done while an access may still be in flight.
    """

    stores: Counter[Hashable] = field(default_factory=Counter)
    contents: tuple[int, ...] = ()
    liberties: set[tuple[Hashable, ...]] = field(default_factory=set)
    lines: set[int] = field(default_factory=set)
    steps: int = 0


class Memory:
    """Each access takes effect at once, and then counts as in flight until a wait covers it."""

    def __init__(self, registers: Registers, record: Record):
        self._registers, self._record = registers, record
        self._bytes = {space: np.zeros(_BYTES, np.uint8) for space in ("lds", "global")}
        self._flights: dict[str, list[tuple[Effects, Hashable]]] = {"vmcnt": [], "lgkmcnt": []}
        self._barriers = 0
        # Other waves write LDS between any two barriers, and global memory once this wave has.
        self._rounds = {"lds": 0, "global": 0}
        self._is_written = {"lds": True, "global": False}

    def contents(self) -> tuple[int, ...]:
        return (self._barriers, *(crc32(one.tobytes()) for one in self._bytes.values()))

    def barrier(self) -> None:
        self._barriers += 1
        for space in self._rounds:
            self._rounds[space] += self._is_written[space]
        for effects, name in self._flights["vmcnt"] + self._flights["lgkmcnt"]:
            if any(access.writes or "lds" in access.spaces for access in effects.accesses):
                self._record.liberties.add(
                    ("passes a barrier with an access in flight", name, self._barriers)
                )

    def wait(self, counter: str, count: int) -> None:
        """Scalar loads return in any order, and all else in order."""
        flights = self._flights.get(counter, [])
        ordered = [one for one in flights if Trait.SMEM not in one[0].traits]
        unordered = [one for one in flights if Trait.SMEM in one[0].traits]
        flights[:] = unordered + ordered[-count:] if count else []

    def note_haste(self, effects: Effects) -> None:
        for flights in self._flights.values():
            for earlier, name in flights:
                returns_later = Trait.VMEM in earlier.traits and Trait.VMEM in effects.traits
                if not earlier.write_set.isdisjoint(effects.reads + effects.writes * (not returns_later)):
                    self._record.liberties.add(("touches a register that is still being loaded", name))
                if Trait.LDS_DMA in earlier.traits and Trait.DS in effects.traits and effects.accesses:
                    self._record.liberties.add(
                        ("uses LDS while a copy is in flight", name, self._name(effects))
                    )

    def perform(self, effects: Effects) -> None:
        name = self._name(effects)
        self._flights["vmcnt" if Trait.VMEM in effects.traits else "lgkmcnt"].append((effects, name))
        if any(access.writes for access in effects.accesses):
            self._record.stores[name, self._barriers] += 1
        elif effects.accesses:
            self._record.liberties.add(("loads what the original does not", name))
        if not effects.accesses:
            self._registers.compute(effects)
        elif Trait.SMEM in effects.traits:
            for index, register in enumerate(effects.writes):
                self._registers[register] = self._registers.argument((name, index))
        else:
            self._move_data(effects)

    def _name(self, effects: Effects) -> Hashable:
        digest = hashed(sorted(effects.instruction.modifiers.items()), self._registers.inputs(effects))
        return effects.opcode, crc32(
            (digest * (self._registers.active | (Trait.SMEM in effects.traits))).tobytes()
        )

    def _move_data(self, effects: Effects) -> None:
        registers = self._registers
        digest = hashed(effects.opcode, registers.inputs(effects))
        for access in effects.accesses:
            space = "lds" if access.spaces == {"lds"} else "global"
            memory, places = self._bytes[space], self._places(effects, access)
            if effects.writes or not access.writes:
                found = (memory[places].astype(np.uint32) * (2 * places + 1)).sum(axis=1, dtype=np.uint32)
                digest = hashed(self._rounds[space], [digest, found, places[:, 0]])
            if access.writes:
                self._is_written[space] = True
                memory[places[registers.active]] = (digest >> 8).astype(np.uint8)[registers.active, None]
        for index, register in enumerate(effects.writes):
            registers[register] = tame(digest * (2 * index + 1))

    def _places(self, effects: Effects, access: Access) -> Lanes:
        """The bytes that each lane touches. Only the low word of each address operand counts."""
        operands = effects.instruction.operands
        firsts = {one.registers[0] for one in operands if one.registers} | {"m0"}
        base = sum((self._registers[one] for one in access.base if one in firsts), splat(0))
        if access.form == "lds_dma":  # a copy to LDS lays its lanes side by side
            base = base + 16 * LANE
        spans = [np.arange(start, start + size) for start, size in access.ranges or [(0, 16)]]
        return np.asarray((base[:, None] + np.concatenate(spans)) % _BYTES, np.uint32)
