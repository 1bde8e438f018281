"""The MODE register, and the control words that float ops take from it (CDNA4 guide, "Mode register")."""

import re
from collections.abc import Mapping
from functools import lru_cache

from shadowfill.ir.amdgpu.syntax import parse_integer
from shadowfill.ir.instruction import Operand
from shadowfill.oracle.semantics.terms import Term, concat, constant, extract, symbol

_DX10_CLAMP, _IEEE_MODE, _FP16_OVERFLOW = 8, 9, 23
_ROUNDING = 4  # the low bits that hold it
# The kernel descriptor's fields: their lowest bit, and their value where nothing is said.
_FIELDS = {
    "float_round_mode_32": (0, 0),
    "float_round_mode_16_64": (2, 0),
    "float_denorm_mode_32": (4, 3),
    "float_denorm_mode_16_64": (6, 3),
    "dx10_clamp": (_DX10_CLAMP, 1),
    "ieee_mode": (_IEEE_MODE, 1),
    "fp16_overflow": (_FP16_OVERFLOW, 0),
}
_HWREG = re.compile(r"hwreg\(\s*(?:HW_REG_MODE|1)\s*(?:,\s*(\w+)\s*,\s*(\w+)\s*)?\)")
_MODE_ID = 1


def entry_mode(descriptor: Mapping[str, int]) -> Term:
    """A bare snippet keeps denormals. A descriptor that is silent on f32 flushes them."""
    stated = {"float_denorm_mode_32": 0, **descriptor} if descriptor else {}
    return constant(sum(stated.get(name, default) << bit for name, (bit, default) in _FIELDS.items()))


def callers_mode(*, is_read_or_set: bool) -> Term:
    """The calling convention promises rounding to nearest, but not to code that looks after MODE itself."""
    mode = symbol("mode")
    return (
        mode if is_read_or_set else concat(constant(0, _ROUNDING), extract(mode, _ROUNDING, 32 - _ROUNDING))
    )


@lru_cache(maxsize=64)
def control(mode: Term, bits: int, source_bits: int | None = None) -> Term:
    """For a result of `bits`; a conversion flushes its input as its source's width says."""
    result, source = (0 if width == 32 else 2 for width in (bits, source_bits or bits))
    saturate = extract(mode, _FP16_OVERFLOW, 1) if bits == 16 else constant(0, 1)
    return concat(
        extract(mode, result, 2), extract(mode, 4 + source, 1), extract(mode, 5 + result, 1), saturate
    )


def clamps_nan(mode: Term) -> Term:
    return extract(mode, _DX10_CLAMP, 1)


def is_ieee(mode: Term) -> Term:
    """Whether a minimum or maximum with a signalling NaN is a NaN."""
    return extract(mode, _IEEE_MODE, 1)


def set_mode(mode: Term, where: Operand, value: Term) -> Term | None:
    """The mode after `s_setreg where, value`; None if `where` is not plainly a field of MODE."""
    offset: int | None
    size: int | None
    if isinstance(where.constant, int) and where.constant & 63 == _MODE_ID:
        offset, size = where.constant >> 6 & 31, (where.constant >> 11 & 31) + 1
    elif match := _HWREG.fullmatch(where.text):
        offset, size = parse_integer(match[1] or "0"), parse_integer(match[2] or "32")
    else:
        return None
    if offset is None or not size or offset + size > 32:
        return None
    parts = ((mode, 0, offset), (value, 0, size), (mode, offset + size, 32 - offset - size))
    return concat(*(extract(*part) for part in parts if part[2]))
