"""Seeded inputs in the kernels' number formats, and what NumPy expects of a launch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from shadowfill.emulator.formats import Array, decoded, encoded
from shadowfill.ir.small_floats import small_floats

# The largest error that is allowed, as a share of the largest expected value.
TOLERANCES = {"f32": 1e-5, "f16": 1e-3, "bf16": 8e-3, "i32": 0.0}

_NATIVE = {"f32": np.float32, "f16": np.float16, "i32": np.int32, "i8": np.int8, "u8": np.uint8}


@dataclass(frozen=True, eq=False)
class Tensor:
    format: str
    data: Array

    @property
    def values(self) -> Array:
        if self.format in _NATIVE:
            return self.data.astype(np.float64 if self.format[0] == "f" else np.int64)
        return decoded("bf16", self.data) if self.format == "bf16" else small_floats(self.format)[self.data]


@dataclass(frozen=True)
class Expectation:
    """`results` has all that the launch changes. `tolerance` is for a kernel that rounds on the way."""

    grid: Sequence[int]
    arguments: Sequence[Tensor | int | float]
    results: Mapping[Tensor, Array]
    tolerance: float = 0.0


def tensor(name: str, values: Array | Sequence[int]) -> Tensor:
    array = np.ascontiguousarray(values)
    return Tensor(
        name, encoded(name, array).astype(np.uint16) if name == "bf16" else array.astype(_NATIVE[name])
    )


class Draws:
    def __init__(self, seed: int):
        self.chance = np.random.default_rng(seed)

    def __call__(self, name: str, *shape: int, scale: float = 1.0) -> Tensor:
        if name[0] in "iu":
            return tensor(name, self.chance.integers(0, 256, shape))
        if name[0] == "e":
            codes = np.flatnonzero(abs(small_floats(name)) <= 2).astype(np.uint8)
            return Tensor(name, self.chance.choice(codes, shape))
        return tensor(name, self.chance.normal(0, scale, shape))
