"""What the vector opcodes compute in each lane, from values to values."""

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from shadowfill.emulator.formats import WORD, Array, decoded, encoded, fused, width
from shadowfill.emulator.record import NotEmulated
from shadowfill.emulator.scalar import RELATIONS
from shadowfill.emulator.wavefront import LANE

Formula = Callable[..., Any]


def _larger(x: Array, y: Array) -> Array:
    """A NaN loses to a number, and -0 to +0."""
    return np.where((x == y) & np.signbit(x), y, np.where(x == y, x, np.fmax(x, y)))


def _smaller(x: Array, y: Array) -> Array:
    return -_larger(-x, -y)


def _items(x: Array, size: int, kind: str = "u") -> Array:
    """The bytes or halves of each lane's word, as rows."""
    return np.asarray(x.astype(np.uint32).view(f"{kind}{size}").reshape(64, -1).T.astype(np.int64))


def _bit_count(x: Array) -> Array:
    return np.asarray((x[:, None] >> LANE[:32] & 1).sum(axis=1))


def _permuted(x: Array, y: Array, selectors: Array) -> Array:
    data = np.concatenate([_items(y, 1), _items(x, 1)])
    choices = np.concatenate([data, (data[1::2] >> 7) * 255, [LANE * 0, LANE * 0 + 255]])
    chosen = np.take_along_axis(choices, np.minimum(_items(selectors, 1), 13), axis=0)
    return np.asarray(chosen[0] | chosen[1] << 8 | chosen[2] << 16 | chosen[3] << 24)


def _signed_field(x: Array, start: Array, size: Array) -> Array:
    sign = 1 << (size & 31) >> 1
    return np.asarray((x >> (start & 31) & (1 << (size & 31)) - 1 ^ sign) - sign)


def _carrying(total: Array) -> tuple[Array, Array]:
    return total, total >> 32 != 0


def _wide_sum(x: Array, y: Array, z: Array, kind: str) -> tuple[Array, Array]:
    """The flag is bit 64 of the exact sum."""
    product, total = x * y, x * y + z
    carry = total.view(np.uint64) < z.view(np.uint64)
    return total, carry ^ (product < 0) ^ (z < 0) if kind == "i" else carry


def _fixed_up(quotient: Array, divisor: Array, dividend: Array) -> Array:
    exact = dividend / divisor
    return np.where(np.isfinite(exact) & (exact != 0), np.copysign(quotient, exact), exact)


def _class_bit(x: Array) -> Array:
    size = np.select([np.isinf(x), abs(x) >= 2.0**-126, x != 0], [3, 2, 1], 0)
    return np.where(np.isnan(x), 1, np.where(np.signbit(x), 5 - size, 6 + size))


def _packing(kind: str) -> Formula:
    return lambda x, y: encoded(kind, x) | encoded(kind, y) << 16


def _converting(kind: str) -> Formula:
    """A float that becomes an integer is cut, and saturates."""
    if kind[0] == "f":
        return lambda x: x.astype(np.float64)
    least = -(1 << width(kind) - 1) * (kind[0] == "i")
    return lambda x: np.nan_to_num(x).clip(least, least + (1 << width(kind)) - 1)


_FLOAT: dict[str, Formula] = {
    "add": np.add,
    "sub": np.subtract,
    "subrev": lambda x, y: y - x,
    "mul": np.multiply,
    "max": _larger,
    "min": _smaller,
    "exp": np.exp2,
    "log": np.log2,
    "sqrt": np.sqrt,
    "rcp": np.reciprocal,
    "rsq": lambda x: 1 / np.sqrt(x),
    "trunc": np.trunc,
    "floor": np.floor,
    "ceil": np.ceil,
    "rndne": np.rint,
}
_INTEGER: dict[str, Formula] = {
    **{name: _FLOAT[name] for name in ("add", "sub", "subrev")},
    "max": np.maximum,
    "min": np.minimum,
    "mul_lo": np.multiply,
}
# The result and all sources are of the kind that ends the name.
_UNIFORM: dict[str, Formula] = {
    **{f"{name}_{kind}": formula for name, formula in _FLOAT.items() for kind in ("f16", "f32", "f64")},
    **{f"{name}_{kind}": one for name, one in _INTEGER.items() for kind in ("u16", "i16", "u32", "i32")},
    **dict.fromkeys(("fma_f32", "fmac_f32", "fmamk_f32", "fmaak_f32", "div_fmas_f32"), fused),
    **dict.fromkeys(
        ("mov_b32", "mov_b64", *(f"accvgpr_{x}_b32" for x in ("read", "write", "mov"))), np.asarray
    ),
    **dict.fromkeys(("mul_hi_u32", "mul_hi_i32"), lambda x, y: x * y >> 32),
    **{f"lshlrev_b{n}": lambda x, y, n=n: y << (x & n - 1) for n in (16, 32)},
    **{f"lshrrev_b{n}": lambda x, y, n=n: y >> (x & n - 1) for n in (16, 32)},
    **{f"ashrrev_i{n}": lambda x, y, n=n: y >> (x & n - 1) for n in (16, 32)},
    "rcp_iflag_f32": np.reciprocal,
    "max3_f32": lambda x, y, z: _larger(_larger(x, y), z),
    "min3_f32": lambda x, y, z: _smaller(_smaller(x, y), z),
    "med3_f32": lambda x, y, z: _larger(_smaller(x, y), _smaller(_larger(x, y), z)),
    "div_fixup_f32": _fixed_up,
    "not_b32": np.invert,
    "and_b32": np.bitwise_and,
    "or_b32": np.bitwise_or,
    "xor_b32": np.bitwise_xor,
    "xnor_b32": lambda x, y: ~(x ^ y),
    "bfrev_b32": lambda x: ((x[:, None] >> LANE[:32] & 1) << LANE[31::-1]).sum(axis=1),
    "ffbh_u32": lambda x: np.where(x, 32 - np.frexp(x)[1], -1),
    "ffbl_b32": lambda x: np.frexp(x & -x)[1] - 1,
    "bcnt_u32_b32": lambda x, y: _bit_count(x) + y,
    "mbcnt_lo_u32_b32": lambda x, y: _bit_count(x & (1 << np.minimum(LANE, 32)) - 1) + y,
    "mbcnt_hi_u32_b32": lambda x, y: _bit_count(x & (1 << np.maximum(LANE - 32, 0)) - 1) + y,
    "bfe_u32": lambda x, y, z: x >> (y & 31) & (1 << (z & 31)) - 1,
    "bfe_i32": _signed_field,
    "bfi_b32": lambda x, y, z: x & y | ~x & z,
    "alignbit_b32": lambda x, y, z: (x << 32 | y) >> (z & 31),
    "perm_b32": _permuted,
    "add3_u32": lambda x, y, z: x + y + z,
    "or3_b32": lambda x, y, z: x | y | z,
    "and_or_b32": lambda x, y, z: x & y | z,
    "xad_u32": lambda x, y, z: (x ^ y) + z,
    "lshl_add_u32": lambda x, y, z: (x << (y & 31)) + z,
    "lshl_or_b32": lambda x, y, z: x << (y & 31) | z,
    "add_lshl_u32": lambda x, y, z: x + y << (z & 31),
}
# The kinds of the result and of each source. `mask` is a bit for each lane; a `flag` is such a result.
_MIXED: dict[str, tuple[str, Formula]] = {
    "cndmask_b32": ("b32 b32 b32 mask", lambda x, y, chosen: np.where(chosen, y, x)),
    "add_co_u32": ("u32 flag u32 u32", lambda x, y: _carrying(x + y)),
    "sub_co_u32": ("u32 flag u32 u32", lambda x, y: _carrying(x - y)),
    "subrev_co_u32": ("u32 flag u32 u32", lambda x, y: _carrying(y - x)),
    "addc_co_u32": ("u32 flag u32 u32 mask", lambda x, y, carry: _carrying(x + y + carry)),
    "subb_co_u32": ("u32 flag u32 u32 mask", lambda x, y, carry: _carrying(x - y - carry)),
    "subbrev_co_u32": ("u32 flag u32 u32 mask", lambda x, y, carry: _carrying(y - x - carry)),
    "mad_u64_u32": ("b64 flag u32 u32 b64", lambda x, y, z: _wide_sum(x, y, z, "u")),
    "mad_i64_i32": ("b64 flag i32 i32 b64", lambda x, y, z: _wide_sum(x, y, z, "i")),
    **{f"mul_{k}32_{k}24": (f"b32 {k}24 {k}24", np.multiply) for k in "ui"},
    **{f"mad_{k}32_{k}24": (f"b32 {k}24 {k}24 b32", lambda x, y, z: x * y + z) for k in "ui"},
    "lshlrev_b64": ("b64 u32 b64", lambda x, y: y << (x & 63)),
    "lshrrev_b64": ("b64 u32 u64", lambda x, y: y >> (x & 63).astype(np.uint64)),
    "ashrrev_i64": ("b64 u32 i64", lambda x, y: y >> (x & 63)),
    "lshl_add_u64": ("b64 b64 u32 b64", lambda x, y, z: (x << (y & 7)) + z),
    "ldexp_f32": ("f32 f32 i32", lambda x, y: np.ldexp(x, y.clip(-400, 400))),
    # The hardware scales only operands near the ends of the range, where this is less exact.
    "div_scale_f32": ("f32 flag f32 f32 f32", lambda x, y, z: (x, LANE < 0)),
    "cmp_class_f32": ("flag f32 u32", lambda x, y: y >> _class_bit(x) & 1 != 0),
    "pack_b32_f16": ("b32 f16 f16", _packing("f16")),
    **{f"cvt_pk_{kind}_f32": ("b32 f32 f32", _packing(kind)) for kind in ("f16", "bf16")},
    **{f"cvt_f32_ubyte{n}": ("f32 u32", lambda x, n=n: (x >> 8 * n & 255) * 1.0) for n in range(4)},
    **dict.fromkeys(
        ("dot4c_i32_i8", "dot4_i32_i8"),
        ("i32 b32 b32 i32", lambda x, y, z: (_items(x, 1, "i") * _items(y, 1, "i")).sum(axis=0) + z),
    ),
}
_FLOAT_RELATIONS: dict[str, Formula] = {
    **RELATIONS,
    "lg": lambda x, y: (x < y) | (x > y),
    "o": lambda x, y: (x == x) & (y == y),
    "u": lambda x, y: (x != x) | (y != y),
}


def formula_of(name: str, operands: int) -> tuple[Sequence[str], Formula]:
    """The kind of each operand, and the function. `name` is without `v_` and the encoding."""
    if name in _UNIFORM:
        return [name[-3:]] * operands, _UNIFORM[name]
    if name in _MIXED:
        return _MIXED[name][0].split(), _MIXED[name][1]
    if match := re.fullmatch(r"cvt_([fiu]\d\d)_(b?[fiu]\d\d)", name):
        return match.groups(), _converting(match[1])
    match = re.fullmatch(r"cmp_(n(?=..))?(eq|ne|lg|lt|le|gt|ge|o|u)_([fiu]\d\d)", name)
    if not match:
        raise NotEmulated("this opcode")
    relation = (_FLOAT_RELATIONS if match[3][0] == "f" else RELATIONS)[match[2]]
    return ("flag", match[3], match[3]), lambda x, y: relation(x, y) ^ bool(match[1])


def truth_table(table: int) -> Formula:
    """Bit 4x + 2y + z of `table` is the result for the bits x, y and z."""

    def formula(x: Array, y: Array, z: Array) -> Array:
        result = np.zeros_like(x)
        for row in range(8):
            if table >> row & 1:
                result |= (x if row & 4 else ~x) & (y if row & 2 else ~y) & (z if row & 1 else ~z)
        return result & WORD

    return formula


def selected(bits: Array, selector: str, *, is_signed: bool) -> Array:
    """An SDWA source."""
    start, size = field_of(selector)
    return decoded(f"{'i' if is_signed else 'u'}{size:02}", bits >> start) & WORD


def field_of(selector: str) -> tuple[int, int]:
    size = {"BYTE": 8, "WORD": 16, "DWORD": 32}[selector.partition("_")[0]]
    return size * int(selector.partition("_")[2] or 0), size
