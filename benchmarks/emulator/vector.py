"""The vector opcodes that a rewrite may exchange for others, on all lanes, and a hash for the rest."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

Lanes = NDArray[Any]  # of uint32, which numpy's stubs lose beside a Python int
LANE = np.arange(64, dtype=np.uint32)
SIGN = 0x80000000

INTEGER: dict[str, Callable[..., Lanes]] = {
    **dict.fromkeys(("v_mov_b32", "v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"), np.copy),
    "v_not_b32": np.invert,
    "v_and_b32": np.bitwise_and,
    "v_or_b32": np.bitwise_or,
    "v_xor_b32": np.bitwise_xor,
    "v_add_u32": np.add,
    "v_sub_u32": np.subtract,
    "v_mul_lo_u32": np.multiply,
    "v_mul_u32_u24": lambda x, y: (x & 0xFFFFFF) * (y & 0xFFFFFF),
    "v_lshlrev_b32": lambda x, y: y << (x & 31),
    "v_lshrrev_b32": lambda x, y: y >> (x & 31),
    "v_ashrrev_i32": lambda x, y: (y.view(np.int32) >> (x & 31)).astype(np.uint32),
    "v_bfe_u32": lambda x, y, z: x >> (y & 31) & (1 << (z & 31)) - 1,
    "v_add3_u32": lambda x, y, z: x + y + z,
    "v_or3_b32": lambda x, y, z: x | y | z,
    "v_and_or_b32": lambda x, y, z: x & y | z,
    "v_xad_u32": lambda x, y, z: (x ^ y) + z,
    "v_lshl_add_u32": lambda x, y, z: (x << (y & 31)) + z,
    "v_lshl_or_b32": lambda x, y, z: x << (y & 31) | z,
    "v_add_lshl_u32": lambda x, y, z: x + y << (z & 31),
}
FLOAT: dict[str, Callable[..., NDArray[np.float64]]] = {
    "v_add_f32": np.add,
    "v_sub_f32": np.subtract,
    "v_subrev_f32": lambda x, y: y - x,
    "v_mul_f32": np.multiply,
    **dict.fromkeys(("v_fma_f32", "v_fmac_f32"), lambda x, y, z: x * y + z),
}


def splat(value: int) -> Lanes:
    return np.full(64, value & 0xFFFFFFFF, np.uint32)


def hashed(name: object, inputs: Iterable[Lanes]) -> Lanes:
    """Each lane's depends on that lane's inputs alone."""
    state = splat(crc32(repr(name).encode()))
    for one in inputs:
        state = (state ^ one) * 0x9E3779B1
        state ^= state >> 15
    return state


def tame(bits: Lanes) -> Lanes:
    """A float of magnitude 1/2 to 1, so that no infinity or NaN swallows a difference further on."""
    return np.asarray((bits ^ bits >> 9) & 0x807FFFFF | 0x3F000000)


def arithmetic(opcode: str, sources: Sequence[Lanes], *, clamps: bool) -> Lanes:
    """A kernel's arguments are small integers here. As floats they would vanish, so they count as larger."""
    lifted = (np.where((one << 1) - 1 < 0xFFFF, one | 0x3F000000, one).astype(np.uint32) for one in sources)
    with np.errstate(all="ignore"):
        result = FLOAT[opcode](*(one.view(np.float32).astype(np.float64) for one in lifted)).astype(
            np.float32
        )
    result = np.where(np.isnan(result), np.float32(0 if clamps else "nan"), result)
    return (result.clip(0, 1) if clamps else result).view(np.uint32)
