"""Global memory, LDS and scratch: the real thing for a launch, and a stand-in for guessed inputs."""

from functools import lru_cache
from typing import Protocol
from zlib import crc32

import numpy as np

from shadowfill.emulator.formats import Array, noise
from shadowfill.emulator.record import KernelFault

_BUFFER_BITS = 36
_FIRST_BYTE = (1 << 32) - 4096  # so that sums of addresses carry into the high word
_NOISE_BYTES = 1 << 18


class AddressSpace(Protocol):
    """Each address names one item of 1, 2 or 4 bytes."""

    def load(self, addresses: Array, size: int) -> Array: ...
    def store(self, addresses: Array, size: int, values: Array) -> None: ...
    def digest(self) -> int: ...


class ByteRange:
    """Memory from address 0 to the end of `data`."""

    def __init__(self, name: str, data: Array):
        self.name, self.data = name, data
        self._items = {
            size: np.ndarray((max(len(data) - size + 1, 0),), f"<u{size}", data.data, strides=(1,))
            for size in (1, 2, 4)
        }

    def places(self, addresses: Array, size: int) -> Array:
        if addresses.size and not 0 <= addresses.min() <= addresses.max() <= len(self.data) - size:
            worst = addresses.min() if addresses.min() < 0 else addresses.max()
            raise KernelFault(f"reaches byte {worst} of {self.name}, which has {len(self.data)}")
        return addresses

    def load(self, addresses: Array, size: int) -> Array:
        return np.asarray(self._items[size][self.places(addresses, size)])

    def store(self, addresses: Array, size: int, values: Array) -> None:
        self._items[size][self.places(addresses, size)] = values

    def digest(self) -> int:
        return crc32(self.data.data)


class NoiseMemory(ByteRange):
    """Addresses wrap round, so that all are valid and accesses through different bases often meet."""

    def __init__(self, seed: int):
        super().__init__("noise", _noise(seed).copy())
        self.is_written = False

    def places(self, addresses: Array, size: int) -> Array:
        return addresses & _NOISE_BYTES - 1

    def store(self, addresses: Array, size: int, values: Array) -> None:
        self.is_written |= bool(addresses.size)
        super().store(addresses, size, values)

    def disturb(self) -> None:
        """Stands for the stores of other waves."""
        self.data.view(np.uint32)[:] += 0x00030005


@lru_cache(maxsize=64)
def _noise(seed: int) -> Array:
    return noise(seed, _NOISE_BYTES + 4)


class DeviceMemory:
    """Buffers that lie far apart, so that an access past the end of one is a fault."""

    def __init__(self) -> None:
        self._buffers: dict[int, ByteRange] = {}
        self._count = 0

    def add(self, data: Array) -> int:
        """The address at which kernels find the array. They change it in place."""
        if not data.flags.c_contiguous:
            raise ValueError("a kernel's array must be contiguous")
        self._count += 1
        self._buffers[self._count] = ByteRange("a buffer", data.reshape(-1).view(np.uint8))
        return (self._count << _BUFFER_BITS) + _FIRST_BYTE

    def remove(self, address: int) -> None:
        del self._buffers[address >> _BUFFER_BITS]

    def find(self, address: int) -> tuple[ByteRange, int]:
        """The buffer that an address lies in or near, and where that starts."""
        number = address >> _BUFFER_BITS
        if number not in self._buffers:
            raise KernelFault(f"reaches the address {address:#x}, which is in no buffer")
        return self._buffers[number], (number << _BUFFER_BITS) + _FIRST_BYTE

    def load(self, addresses: Array, size: int) -> Array:
        values = np.empty(addresses.shape, np.uint32)
        for buffer, start, within in self._parts(addresses):
            values[within] = buffer.load(addresses[within] - start, size)
        return values

    def store(self, addresses: Array, size: int, values: Array) -> None:
        for buffer, start, within in self._parts(addresses):
            buffer.store(addresses[within] - start, size, values[within])

    def digest(self) -> int:
        return hash(tuple(buffer.digest() for buffer in self._buffers.values()))

    def _parts(self, addresses: Array) -> list[tuple[ByteRange, int, Array]]:
        numbers = addresses >> _BUFFER_BITS
        return [(*self.find(int(one) << _BUFFER_BITS), numbers == one) for one in np.unique(numbers)]


class LdsUsers:
    """Which waves have read and written each byte of LDS since the last barrier, a bit for each.

    A copy from global memory has a bit of its own until its wave has waited for it.
    """

    def __init__(self, size: int):
        self._readers, self._writers = np.zeros((2, size), np.uint32)

    def clear(self) -> None:
        self._readers[:] = self._writers[:] = 0

    def note(self, places: Array, user: int, *, writes: bool) -> None:
        (self._writers if writes else self._readers)[places] |= user

    def hand_over(self, places: Array, copy: int, wave: int) -> None:
        self._writers[places] = self._writers[places] & ~np.uint32(copy) | wave

    def is_read_too_soon(self, places: Array, wave: int) -> bool:
        """Compilers let several waves store the same value, each of which may then read it."""
        writers = self._writers[places]
        return bool(writers.any() and ((writers != 0) & (writers & wave == 0) | (writers >> 16 != 0)).any())

    def is_used_by_others(self, places: Array, own: int) -> bool:
        return bool(((self._readers[places] | self._writers[places]) & ~np.uint32(own)).any())
