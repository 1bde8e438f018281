"""Number formats: from the bits of a register to values, and back."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
WORD = 0xFFFFFFFF

_FLOATS = {"f16": (np.float16, np.uint16), "f32": (np.float32, np.uint32), "f64": (np.float64, np.uint64)}


def width(kind: str) -> int:
    return int(kind[-2:])


def decoded(kind: str, bits: Array) -> Array:
    """Floats become float64, and integers int64, but for `u64`."""
    if kind == "bf16":
        return decoded("f32", bits.astype(np.uint32) << 16)
    if kind in _FLOATS:
        number, word = _FLOATS[kind]
        return bits.astype(word).view(number).astype(np.float64)
    if kind == "u64":
        return bits.astype(np.uint64)
    spare = 64 - width(kind)
    if kind[0] == "i":
        return bits << spare >> spare
    return bits & (1 << width(kind)) - 1 if spare > 32 else bits


def encoded(kind: str, values: Array) -> Array:
    """Rounds to the nearest, ties to even. All NaNs are one, so that operands may change places."""
    if kind == "bf16":
        bits = encoded("f32", values)
        return np.asarray((bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    if kind in _FLOATS:
        number, word = _FLOATS[kind]
        return np.where(values == values, values, np.nan).astype(number).view(word).astype(np.int64)
    bits = values.astype(np.int64, copy=False)
    return bits if width(kind) == 64 else bits & (1 << width(kind)) - 1


def fused(x: Array, y: Array, z: Array) -> Array:
    """x * y + z of f32 values, such that rounding it to f32 rounds only once."""
    product = x * y
    total: Array = product + z
    is_tie = total.view(np.int64) & 0x1FFFFFFF == 0x10000000
    if not is_tie.any():
        return total
    part = total - product
    error = (product - (total - part)) + (z - part)
    return np.where(is_tie & (error != 0), np.nextafter(total, error * np.inf), total)


def tamed(kind: str, bits: Array) -> Array:
    """Guessed inputs make floats that vanish or overflow, which would swallow a difference further on.

    Each of those counts as some number from 1/2 to 1 instead. Zeros and the sign stay.
    """
    if kind == "f64":
        return bits
    mantissas, half, reach = {"f32": (23, 126, 40), "bf16": (7, 126, 40), "f16": (10, 14, 13)}[kind]
    sign = 1 << width(kind) - 1
    size = bits & sign - 1
    is_wild = (abs((size >> mantissas) - half) > reach) & (size != 0)
    if not is_wild.any():
        return bits
    return np.where(is_wild, bits & sign | half << mantissas | size * 40503 % ((1 << mantissas) - 1), bits)


def scrambled(bits: Array) -> Array:
    """An f32 from 1/2 to 1 that depends on every bit, so that no rounding hides an error in the last."""
    return bits & 0x80000000 | 0x3F000000 | (bits & 0x7FFFFFFF) * 0x9E3779B1 >> 20 & 0x7FFFFF


def noise(seed: int, size: int) -> Array:
    """Bytes that are moderate numbers, read as f32, f16, bf16 or fp8."""
    halves = np.random.default_rng(seed).integers(0, 1 << 16, (size + 1) // 2, np.uint16)
    return np.asarray((halves & 0x81BF | 0x3E01).view(np.uint8)[:size])
