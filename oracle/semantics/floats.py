"""IEEE 754 arithmetic on bit patterns, in integers, under the hardware's rounding and denormal modes.

Every NaN that arithmetic makes is the default quiet one: payloads are not tracked.
"""

import math
import struct
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

# A control word: the rounding mode in its two low bits, then three flags.
NEAREST, UPWARD, DOWNWARD, TOWARD_ZERO = range(4)
ROUNDING = 3
KEEP_INPUTS, KEEP_RESULT, SATURATE = 4, 8, 16
IEEE = NEAREST | KEEP_INPUTS | KEEP_RESULT


@dataclass(frozen=True)
class Format:
    """`fraction` counts the stored bits of the significand; `code` is the `struct` module's."""

    bits: int
    fraction: int
    code: str

    @cached_property
    def sign(self) -> int:
        return 1 << self.bits - 1

    @cached_property
    def smallest_normal(self) -> int:
        return 1 << self.fraction

    @cached_property
    def infinity(self) -> int:
        return self.sign - self.smallest_normal

    @cached_property
    def nan(self) -> int:
        return self.infinity | self.smallest_normal >> 1

    @cached_property
    def one(self) -> int:
        return self.encode(1.0)

    @cached_property
    def least_exponent(self) -> int:
        """The smallest denormal is two to this power."""
        return 1 - (self.one >> self.fraction) - self.fraction

    def is_nan(self, pattern: int) -> bool:
        return pattern & ~self.sign > self.infinity

    def encode(self, number: float) -> int:
        return int.from_bytes(struct.pack(f">{self.code}", number), "big")

    def decode(self, pattern: int) -> float:
        return float(struct.unpack(f">{self.code}", pattern.to_bytes(self.bits // 8, "big"))[0])


FORMATS = {16: Format(16, 10, "e"), 32: Format(32, 23, "f"), 64: Format(64, 52, "d")}

# An unrounded number: whether it is negative, its significand (None if infinite), its power of two.
_Exact = tuple[bool, int | None, int]


def add(form: Format, x: int, y: int, control: int) -> int:
    return _round(form, _sum(_open(form, x, control), _open(form, y, control), control), control)


def multiply(form: Format, x: int, y: int, control: int) -> int:
    return _round(form, _product(_open(form, x, control), _open(form, y, control)), control)


def multiply_add(form: Format, x: int, y: int, z: int, control: int) -> int:
    """Rounds once."""
    product = _product(_open(form, x, control), _open(form, y, control))
    return _round(form, _sum(product, _open(form, z, control), control), control)


def convert(source: Format, target: Format, x: int, control: int) -> int:
    return _round(target, _open(source, x, control), control)


def clamp(form: Format, x: int, nan_to_zero: int) -> int:
    """Into 0 to 1. A negative zero stays, as in LLVM's folding of the modifier."""
    if form.is_nan(x):
        return 0 if nan_to_zero else form.nan
    if x >= form.sign:
        return x if x == form.sign else 0
    return min(x, form.one)


def flush(form: Format, x: int) -> int:
    return x if x & form.infinity else x & form.sign


def scale(form: Format, x: int, power: int, control: int) -> int:
    reach = 4 * -form.least_exponent  # beyond it, all overflows or vanishes alike
    return _round(
        form, _product(_open(form, x, control), (False, 1, max(-reach, min(power, reach)))), control
    )


def from_integer(form: Format, number: int, control: int) -> int:
    return _round(form, (number < 0, abs(number), 0), control)


def to_integer(form: Format, x: int, bits: int) -> int:
    """Toward zero, and into the range of a signed integer. A NaN gives 0."""
    limit = 1 << bits - 1
    return 0 if form.is_nan(x) else int(max(-limit, min(form.decode(x), limit - 1)))


def integral(form: Format, x: int, rounding: int) -> int:
    if x & form.infinity == form.infinity:
        return form.nan if form.is_nan(x) else x
    ways: tuple[Callable[[float], int], ...] = (round, math.ceil, math.floor, math.trunc)
    return x & form.sign | form.encode(float(abs(ways[rounding](form.decode(x)))))


def _open(form: Format, pattern: int, control: int) -> _Exact | None:
    """None stands for a NaN."""
    negative, magnitude = pattern >= form.sign, pattern & ~form.sign
    if magnitude >= form.infinity:
        return (negative, None, 0) if magnitude == form.infinity else None
    exponent, fraction = divmod(magnitude, form.smallest_normal)
    if exponent:
        return negative, fraction + form.smallest_normal, form.least_exponent + exponent - 1
    return negative, fraction if control & KEEP_INPUTS else 0, form.least_exponent


def _product(x: _Exact | None, y: _Exact | None) -> _Exact | None:
    if x is None or y is None:
        return None
    if x[1] is None or y[1] is None:
        return None if 0 in (x[1], y[1]) else (x[0] != y[0], None, 0)
    return x[0] != y[0], x[1] * y[1], x[2] + y[2]


def _sum(x: _Exact | None, y: _Exact | None, control: int) -> _Exact | None:
    if x is None or y is None:
        return None
    if x[1] is None:
        return None if y[1] is None and x[0] != y[0] else x
    if y[1] is None:
        return y
    power = min(x[2], y[2])
    total = ((-x[1] if x[0] else x[1]) << x[2] - power) + ((-y[1] if y[0] else y[1]) << y[2] - power)
    if total:
        return total < 0, abs(total), power
    return x[0] if x[0] == y[0] else control & ROUNDING == DOWNWARD, 0, 0


def _round(form: Format, number: _Exact | None, control: int) -> int:
    if number is None:
        return form.nan
    negative, significand, power = number
    sign = form.sign if negative else 0
    if not significand:
        return sign | (form.infinity if significand is None else 0)
    unit = max(power + significand.bit_length() - 1 - form.fraction, form.least_exponent)
    step = 1 << max(unit - power, 0)
    kept, lost = divmod(significand << max(power - unit, 0), step)
    nearest = control & ROUNDING == NEAREST
    outward = control & ROUNDING == (DOWNWARD if negative else UPWARD)
    kept += 2 * lost + (kept & 1) > step if nearest else outward and lost > 0
    # The leading bit of `kept`, and a carry out of it, add themselves to the exponent field.
    magnitude = (unit - form.least_exponent << form.fraction) + kept
    if magnitude >= form.infinity:
        overflows = (nearest or outward) and not control & SATURATE
        return sign | (form.infinity if overflows else form.infinity - 1)
    return sign | (magnitude if magnitude >= form.smallest_normal or control & KEEP_RESULT else 0)
