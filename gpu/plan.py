"""What is to be run on the GPU, and what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from shadowfill.gpu.element_types import CHUNK, TOLERANCES, Bytes, size_of_type, to_bytes


@dataclass(frozen=True, eq=False)
class GpuBuffer:
    """It holds `content`, or else `count` seeded numbers: uniform between two `bounds`, or normal."""

    name: str
    type: str
    count: int
    content: Bytes | Path | None = None
    bounds: tuple[float, float] | None = None

    @property
    def size(self) -> int:
        return self.count * size_of_type(self.type)

    def first_bytes(self, seed: Sequence[int]) -> Bytes:
        if self.content is not None:
            return np.fromfile(self.content, np.uint8) if isinstance(self.content, Path) else self.content
        chance, data, each = (
            np.random.default_rng(seed),
            np.empty(self.size, np.uint8),
            size_of_type(self.type),
        )
        for at in range(0, self.count, CHUNK):
            count = min(CHUNK, self.count - at)
            if self.bounds is None:
                values = chance.standard_normal(count)
            elif self.type in TOLERANCES:
                values = chance.uniform(*self.bounds, count)
            else:
                low, high = map(int, self.bounds)
                values = chance.integers(low, high, count, f"{self.type[0]}8", endpoint=True)
            data[at * each : (at + count) * each] = to_bytes(self.type, values)
        return data


@dataclass(frozen=True)
class BufferAddress:
    buffer: GpuBuffer
    offset: int = 0


@dataclass(frozen=True)
class GpuLaunch:
    """`grid` counts workgroups. `tolerance` replaces that of each float type."""

    kernel: str
    grid: tuple[int, ...]
    workgroup: tuple[int, ...]
    lds_bytes: int
    arguments: Sequence[bytes | BufferAddress]
    tolerance: float | None = None

    @property
    def buffers(self) -> list[GpuBuffer]:
        return [*dict.fromkeys(one.buffer for one in self.arguments if isinstance(one, BufferAddress))]

    @property
    def sizes(self) -> tuple[int, ...]:
        return (*(*self.grid, 1, 1)[:3], *(*self.workgroup, 1, 1)[:3], self.lds_bytes)


@dataclass(frozen=True)
class GpuSettings:
    """A launch that takes longer than `timeout` seconds hangs. If `inexact`, all floats get a tolerance."""

    rounds: int = 100
    timeout: float = 10.0
    seed: int = 0
    inexact: bool = False
    library: str | None = None
    device: int = 0


@dataclass(frozen=True)
class BufferDifference:
    """`distance` and `tolerance` are shares of the first file's largest value in the buffer."""

    buffer: str
    distance: float
    tolerance: float

    @property
    def is_allowed(self) -> bool:
        return self.distance <= self.tolerance


@dataclass(frozen=True)
class FileRuns:
    """The first file's `differences` are between its own runs. One that has a `failure` was not timed."""

    differences: Sequence[BufferDifference] = ()
    microseconds: Sequence[float] = ()
    failure: str | None = None


@dataclass(frozen=True)
class GpuRuns:
    """`has_output` says that the first file changes some buffer to a finite number."""

    device: str
    files: Sequence[FileRuns]
    has_output: bool
