"""The types of a kernel's numbers: from values to bytes, and how far two buffers are apart."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.small_floats import small_floats

Bytes = NDArray[np.uint8]

# For each float, how far results that depend on the order of a sum may differ, as a share of the largest.
TOLERANCES = {"f64": 1e-12, "f32": 1e-4, "f16": 4e-3, "bf16": 3e-2}
TOLERANCES |= {"e4m3": 0.125, "e4m3fnuz": 0.125, "e5m2": 0.25, "e5m2fnuz": 0.25}
TYPES = (*TOLERANCES, *(f"{sign}{bits}" for sign in "iu" for bits in (8, 16, 32, 64)))
CHUNK = 1 << 22  # elements that are worked on at once


def size_of_type(name: str) -> int:
    return 1 if name[0] == "e" else int(name.lstrip("bfiu")) // 8


def limits_of(name: str) -> tuple[float, float]:
    if name[0] in "iu":
        return np.iinfo(_native(name)).min, np.iinfo(_native(name)).max
    if name[0] == "e":
        most = float(_finite(name)[-1])
    else:
        most = float(np.finfo(_native("f32" if name == "bf16" else name)).max)
    return -most, most


def to_bytes(name: str, values: Any) -> Bytes:
    """Floats are rounded to the nearest."""
    if name == "bf16":
        bits = np.asarray(values, np.float32).view(np.uint32)
        return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16).view(np.uint8)
    if name[0] == "e":
        sizes, given = _finite(name), np.asarray(values, np.float32)
        codes = np.searchsorted((sizes[1:] + sizes[:-1]) / 2, abs(given))
        return (codes + 128 * ((given < 0) & (codes > 0))).astype(np.uint8)
    return np.ascontiguousarray(values, _native(name)).view(np.uint8)


def distance(name: str, expected: Bytes, found: Bytes) -> float:
    """The largest difference as a share of the largest expected value. Only equal bytes give 0."""
    if np.array_equal(expected, found):
        return 0.0
    largest = difference = float(np.finfo(np.float32).tiny)
    for old, new in zip(_values(name, expected), _values(name, found), strict=True):
        with np.errstate(all="ignore"):
            apart = np.where((old == new) | np.isnan(old) & np.isnan(new), 0, abs(old - new))
        difference = max(difference, float(np.where(np.isnan(apart), np.inf, apart).max()))
        largest = max(largest, float(abs(old[np.isfinite(old)]).max(initial=0)))
    return difference / largest


def writes_a_number(name: str, given: Bytes, found: Bytes) -> bool:
    pairs = zip(_values(name, given), _values(name, found), strict=True)
    return any((np.isfinite(new) & (new != old)).any() for old, new in pairs)


def _values(name: str, data: Bytes) -> Iterator[NDArray[np.float64]]:
    step = CHUNK * size_of_type(name)
    for part in (data[at : at + step] for at in range(0, len(data), step)):
        if name[0] == "e":
            yield small_floats(name)[part]
            continue
        numbers = (
            (part.view(np.uint16).astype(np.uint32) << 16).view(np.float32)
            if name == "bf16"
            else part.view(_native(name))
        )
        with np.errstate(invalid="ignore"):  # a signalling NaN
            values = numbers.astype(np.float64)
        yield values


def _native(name: str) -> Any:
    return np.dtype(f"<{name[0]}{size_of_type(name)}")


def _finite(name: str) -> NDArray[np.float64]:
    """The values from zero up, by their codes."""
    sizes = small_floats(name)[:128]
    return sizes[np.isfinite(sizes)]
