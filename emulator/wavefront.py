"""One wave's registers, and its accesses that are in flight."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from shadowfill.emulator.formats import WORD, Array, decoded, encoded, scrambled, tamed
from shadowfill.emulator.memory import AddressSpace, ByteRange, LdsUsers
from shadowfill.emulator.record import RunRecord

LANE = np.arange(64)
ALL_LANES = (1 << 64) - 1
VGPRS, SGPRS = 512, 128
VCC, M0, EXEC = 106, 124, 126  # as instructions encode them


@dataclass(frozen=True)
class WaveSetting:
    """What the waves of a workgroup share. `constants` answers scalar loads, by address."""

    record: RunRecord
    memory: AddressSpace
    constants: Callable[[int], int]
    lds: ByteRange
    lds_users: LdsUsers
    floats: Literal["exact", "flushed", "tamed", "scrambled"]

    @property
    def is_guessed(self) -> bool:
        return not self.record.is_strict


@dataclass(frozen=True)
class InFlight:
    """`registers` has a bit for each that it loads, and `places` are its bytes of LDS.

    The kinds `scalar` and `flat` complete in any order; `copy` is from global memory to LDS.
    """

    kind: Literal["scalar", "flat", "vector", "lds", "copy"]
    name: Hashable = None
    registers: int = 0
    writes: bool = False
    places: Array | None = None


class Wavefront:
    """`name` tells it from the other waves of the launch, and `index` from those of its workgroup."""

    def __init__(self, setting: WaveSetting, name: Hashable, index: int, vgprs: Array, scratch: ByteRange):
        self.setting, self.name, self.vgprs, self.scratch = setting, name, vgprs, scratch
        self.bit, self.copy_bit = 1 << index, 1 << 16 + index
        self.sgprs = [0] * SGPRS
        self.scc = False
        self.barriers = 0
        self.flights: dict[str, list[InFlight]] = {"vmcnt": [], "lgkmcnt": []}
        self.loading = {"vmcnt": 0, "lgkmcnt": 0}
        self.active, self.is_full = np.ones(64, bool), True
        self.set_scalar(EXEC, 2, ALL_LANES)

    def scalar(self, first: int, words: int) -> int:
        return self.sgprs[first] | self.sgprs[first + 1] << 32 if words > 1 else self.sgprs[first]

    def set_scalar(self, first: int, words: int, value: int) -> None:
        for word in range(words):
            self.sgprs[first + word] = value >> 32 * word & WORD
        if first >= EXEC:
            mask = self.scalar(EXEC, 2)
            self.active, self.is_full = lanes_of(mask), mask == ALL_LANES

    def set_vector(self, place: int | slice, bits: Array, enabled: Array | None = None) -> None:
        if self.is_full and enabled is None:
            self.vgprs[place] = bits
        else:
            np.copyto(self.vgprs[place], bits, "unsafe", self.active if enabled is None else enabled)

    def values(self, kind: str, bits: Array) -> Array:
        if "f" in kind and self.setting.is_guessed:
            return decoded(kind, tamed(kind, bits))
        return decoded(kind, self._flushed(kind, bits))

    def bits(self, kind: str, values: Array) -> Array:
        bits = self._flushed(kind, encoded(kind, values))
        return scrambled(bits) if kind == "f32" and self.setting.floats == "scrambled" else bits

    def _flushed(self, kind: str, bits: Array) -> Array:
        if kind == "f32" and self.setting.floats == "flushed":
            return np.where(bits & 0x7F800000, bits, bits & 0x80000000)
        return bits

    def start(self, flight: InFlight) -> None:
        is_lgkm, record = flight.kind in ("scalar", "lds"), self.setting.record
        if flight.kind == "lds" and flight.name and self.setting.is_guessed:  # other guesses may overlap
            record.crossings |= {
                (one.name, flight.name) for one in self.flights["vmcnt"] if one.kind == "copy"
            }
        for counter in self.flights if flight.kind == "flat" else ["lgkmcnt" if is_lgkm else "vmcnt"]:
            self.flights[counter].append(flight)
            self.loading[counter] |= flight.registers

    def wait(self, counter: str, count: int) -> None:
        """At most `count` remain, so of those that complete in order only the last `count` may."""
        flights = self.flights[counter]
        ordered = [one for one in flights if one.kind not in ("scalar", "flat")]
        done = {id(one) for one in (ordered[:-count] if count else flights)}
        for one in flights:
            if one.kind == "copy" and one.places is not None and id(one) in done:
                self.setting.lds_users.hand_over(one.places, self.copy_bit, self.bit)
        flights[:] = [one for one in flights if id(one) not in done]
        self.loading[counter] = 0
        for one in flights:
            self.loading[counter] |= one.registers

    def note_haste(self, uses: int, overwrites: int) -> None:
        """A vector load may overwrite the result of an earlier one, since they return in order."""
        for counter, flights in self.flights.items():
            for one in flights:
                if one.registers & (uses | overwrites if counter == "lgkmcnt" else uses):
                    self.setting.record.note_hazard("touches a register that is still being loaded", one.name)

    def pass_barrier(self) -> None:
        """What is in flight may take effect on either side."""
        self.barriers += 1
        for one in self.flights["vmcnt"] + self.flights["lgkmcnt"]:
            if one.name and (one.writes or one.places is not None):
                self.setting.record.crossings.add((one.name, self.barriers))
            if one.places is not None:
                user = self.copy_bit if one.kind == "copy" else self.bit
                self.setting.lds_users.note(one.places, user, writes=one.writes)


Action = Callable[[Wavefront], object]


def lanes_of(mask: int) -> Array:
    return np.unpackbits(np.frombuffer(mask.to_bytes(8, "little"), np.uint8), bitorder="little").view(bool)


def mask_of(lanes: Array) -> int:
    return int.from_bytes(np.packbits(lanes, bitorder="little").tobytes(), "little")
