"""The opcodes from which compilers build addresses and conditions, on arrays of 64-bit integers.

A 32-bit source comes without a sign, and a result is cut to its registers afterwards. Only the timing
model's estimates rest on this; the checker has semantics of its own.
"""

import operator
import re
from collections.abc import Callable
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

Values = NDArray[Any]
Operation = Callable[..., Any]

WORD = 0xFFFFFFFF
LANE = np.arange(64)

_RELATIONS = {name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")}
_RELATIONS["lg"] = operator.ne
_COMPARISON = re.compile(r"[sv]_cmp(k?)x?_(eq|ne|lg|lt|le|gt|ge)_([iu])(16|32|64)")


def signed(x: Values, bits: int = 32) -> Values:
    return x << 64 - bits >> 64 - bits


def _low(x: Values, bits: Values | int) -> Values:
    return x & (1 << np.minimum(bits, 63)) - 1


def _shifted_right(x: Values, amount: Values) -> Values:
    return (x.astype(np.uint64) >> (amount & 63).astype(np.uint64)).astype(np.int64)


def _signed_field(x: Values, offset: Values, width: Values) -> Values:
    return np.where(width, x >> offset << 64 - width >> 64 - width, 0)


def _ones_below(mask: Values, lanes: Values) -> Values:
    bits = mask[..., None] >> LANE[:32] & 1
    return np.asarray((bits * (LANE[:32] < lanes[:, None])).sum(-1))


def _float(x: Values) -> Values:
    return x.astype(np.uint32).view(np.float32)


def _bits(x: Values) -> Values:
    return x.astype(np.float32).view(np.uint32).astype(np.int64)


def _permuted(high: Values, low: Values, picks: Values) -> Values:
    def byte(pick: Values) -> Values:
        return np.where(pick < 8, (high << 32 | low) >> 8 * (pick & 7) & 255, 255 * (pick > 12))

    return reduce(operator.or_, (byte(picks >> at & 255) << at for at in (0, 8, 16, 24)))


def by_truth_table(table: int, x: Values, y: Values, z: Values) -> Values:
    """v_bitop3: bit 4x + 2y + z of the table is the result."""
    rows = (row for row in range(8) if table >> row & 1)
    terms = ((x if row & 4 else ~x) & (y if row & 2 else ~y) & (z if row & 1 else ~z) for row in rows)
    return reduce(operator.or_, terms, x & 0)


_LOGIC: dict[str, Operation] = {
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "andn2": lambda x, y: x & ~y,
    "orn2": lambda x, y: x | ~y,
    "not": operator.invert,
}
_EITHER_UNIT: dict[str, Operation] = {
    **{f"{name}_b{bits}": logic for name, logic in _LOGIC.items() for bits in (16, 32, 64)},
    "mov_b32": operator.pos,
    "mov_b64": operator.pos,
    "min_u32": np.minimum,
    "max_u32": np.maximum,
    "min_i32": lambda x, y: np.minimum(signed(x), signed(y)),
    "max_i32": lambda x, y: np.maximum(signed(x), signed(y)),
    "mul_hi_u32": lambda x, y: x * y >> 32,
    "mul_hi_i32": lambda x, y: signed(x) * signed(y) >> 32,
    "add_u32": operator.add,
    "add_i32": operator.add,
    "sub_u32": operator.sub,
    "sub_i32": operator.sub,
}
# The last source of `addc`, `subb`, `cselect` and `cndmask` is a flag: SCC, or the lane's bit of a mask.
_SCALAR: dict[str, Operation] = {
    **{f"{name}_saveexec_b64": logic for name, logic in _LOGIC.items()},
    "addc_u32": lambda x, y, carry: x + y + carry,
    "subb_u32": lambda x, y, borrow: x - y - borrow,
    "mul_i32": operator.mul,
    "movk_i32": lambda k: signed(k, 16),
    "addk_i32": lambda x, k: x + signed(k, 16),
    "mulk_i32": lambda x, k: x * signed(k, 16),
    "abs_i32": lambda x: abs(signed(x)),
    "sext_i32_i16": lambda x: signed(x, 16),
    "lshl_b32": lambda x, y: x << (y & 31),
    "lshr_b32": lambda x, y: x >> (y & 31),
    "ashr_i32": lambda x, y: signed(x) >> (y & 31),
    "lshl_b64": lambda x, y: x << (y & 63),
    "lshr_b64": _shifted_right,
    "ashr_i64": lambda x, y: x >> (y & 63),
    **{f"lshl{n}_add_u32": lambda x, y, n=n: (x << n) + y for n in (1, 2, 3, 4)},
    "bfe_u32": lambda x, y: _low(x >> (y & 31), y >> 16 & 127),
    "bfe_i32": lambda x, y: _signed_field(x, y & 31, y >> 16 & 63),
    "bitcmp0_b32": lambda x, y: ~x >> (y & 31) & 1,
    "bitcmp1_b32": lambda x, y: x >> (y & 31) & 1,
    **dict.fromkeys(("cselect_b32", "cselect_b64"), lambda x, y, flag: np.where(flag, x, y)),
}
_VECTOR: dict[str, Operation] = {
    **dict.fromkeys(("accvgpr_read_b32", "accvgpr_write_b32", "accvgpr_mov_b32"), operator.pos),
    "add_co_u32": operator.add,
    "sub_co_u32": operator.sub,
    **dict.fromkeys(("subrev_u32", "subrev_co_u32"), lambda x, y: y - x),
    "addc_co_u32": _SCALAR["addc_u32"],
    "subb_co_u32": _SCALAR["subb_u32"],
    "subbrev_co_u32": lambda x, y, borrow: y - x - borrow,
    "cndmask_b32": lambda x, y, flag: np.where(flag, y, x),
    "mul_lo_u32": operator.mul,
    "mul_u32_u24": lambda x, y: _low(x, 24) * _low(y, 24),
    "mul_i32_i24": lambda x, y: signed(x, 24) * signed(y, 24),
    "mul_hi_u32_u24": lambda x, y: _low(x, 24) * _low(y, 24) >> 32,
    "mad_u32_u24": lambda x, y, z: _low(x, 24) * _low(y, 24) + z,
    "mad_i32_i24": lambda x, y, z: signed(x, 24) * signed(y, 24) + z,
    "mad_u64_u32": lambda x, y, z: x * y + z,
    "mad_i64_i32": lambda x, y, z: signed(x) * signed(y) + z,
    "lshlrev_b32": lambda x, y: y << (x & 31),
    "lshrrev_b32": lambda x, y: y >> (x & 31),
    "ashrrev_i32": lambda x, y: signed(y) >> (x & 31),
    "lshlrev_b64": lambda x, y: y << (x & 63),
    "lshrrev_b64": lambda x, y: _shifted_right(y, x),
    "ashrrev_i64": lambda x, y: y >> (x & 63),
    "lshlrev_b16": lambda x, y: _low(y << (x & 15), 16),
    "lshrrev_b16": lambda x, y: _low(y, 16) >> (x & 15),
    "ashrrev_i16": lambda x, y: _low(signed(y, 16) >> (x & 15), 16),
    "add_u16": lambda x, y: _low(x + y, 16),
    "sub_u16": lambda x, y: _low(x - y, 16),
    "mul_lo_u16": lambda x, y: _low(x * y, 16),
    **dict.fromkeys(("mad_u16", "mad_legacy_u16"), lambda x, y, z: _low(x * y + z, 16)),
    "bfe_u32": lambda x, y, z: _low(x >> (y & 31), z & 31),
    "bfe_i32": lambda x, y, z: _signed_field(x, y & 31, z & 31),
    "bfi_b32": lambda x, y, z: x & y | ~x & z,
    "bfrev_b32": lambda x: reduce(operator.or_, ((x >> bit & 1) << 31 - bit for bit in range(32))),
    "alignbit_b32": lambda x, y, z: (x << 32 | y) >> (z & 31),
    "perm_b32": _permuted,
    "add3_u32": lambda x, y, z: x + y + z,
    "or3_b32": lambda x, y, z: x | y | z,
    "and_or_b32": lambda x, y, z: x & y | z,
    "xad_u32": lambda x, y, z: (x ^ y) + z,
    "lshl_add_u32": lambda x, y, z: (x << (y & 31)) + z,
    "lshl_add_u64": lambda x, y, z: (x << (y & 7)) + z,
    "lshl_or_b32": lambda x, y, z: x << (y & 31) | z,
    "add_lshl_u32": lambda x, y, z: x + y << (z & 31),
    "mbcnt_lo_u32_b32": lambda mask, count: _ones_below(mask, LANE) + count,
    "mbcnt_hi_u32_b32": lambda mask, count: _ones_below(mask, LANE - 32) + count,
    # Integer division goes through these.
    "cvt_f32_u32": _bits,
    "cvt_u32_f32": lambda x: np.nan_to_num(_float(x).astype(float)).clip(0, WORD).astype(np.int64),
    "rcp_iflag_f32": lambda x: _bits(1 / _float(x)),
    "mul_f32": lambda x, y: _bits(_float(x) * _float(y)),
}


@cache
def operation(opcode: str) -> Operation | None:
    if match := _COMPARISON.fullmatch(opcode):
        return _comparison(_RELATIONS[match[2]], match[3] == "i", int(match[4]), is_short=bool(match[1]))
    name = opcode[2:]
    return (_SCALAR if opcode[0] == "s" else _VECTOR).get(name, _EITHER_UNIT.get(name))


def _comparison(relation: Operation, has_sign: bool, bits: int, *, is_short: bool) -> Operation:
    def taken(x: Values, width: int) -> Values:
        return signed(x, width) if has_sign else x.astype(np.uint64) if width == 64 else _low(x, width)

    return lambda x, y: relation(taken(x, bits), taken(y, 16 if is_short else bits)).astype(np.int64)
