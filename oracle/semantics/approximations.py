"""Opcodes whose results the guides give only within a margin. They serve a witness, but no proof."""

import math
from collections.abc import Callable, Sequence
from functools import cache

from shadowfill.oracle.semantics.calls import Call, Definitions
from shadowfill.oracle.semantics.floats import FORMATS, Format
from shadowfill.oracle.semantics.operands import NotModelled, whole
from shadowfill.oracle.semantics.terms import Routine, Term, apply, concat, signed

APPROXIMATE = Definitions()

_FUNCTIONS: dict[str, Callable[[float], float]] = {
    "exp": lambda x: 2.0**x,
    "log": math.log2,
    "rcp": lambda x: 1 / x,
    "rsq": lambda x: 1 / math.sqrt(x),
    "sqrt": math.sqrt,
    "sin": lambda x: math.sin(math.tau * x),
    "cos": lambda x: math.cos(math.tau * x),
}
# Twice the error that the guides state or more. The f64 forms are no better than those for f32.
_MARGIN = {16: 2.0**-9, 32: 2.0**-21, 64: 2.0**-21}
_TURNS = 256  # the range of sine and cosine
_SUM_MARGIN = {32: 2.0**-18, 64: 2.0**-48}
_ELEMENT_BITS = {"i8": 8, "f16": 16, "bf16": 16, "f32": 32, "f64": 64}


def _is_denormal(form: Format, number: float) -> bool:
    return 0 < abs(number) < form.decode(form.smallest_normal)


def _pattern(form: Format, number: float) -> int | None:
    """None for what may overflow or be flushed."""
    is_plain = abs(number) < form.decode(form.infinity - 1) and not _is_denormal(form, number)
    return form.encode(number) if is_plain else None


@cache
def _transcendental(name: str, bits: int) -> Routine:
    form = FORMATS[bits]

    def run(nudge: int, pattern: int, _mode: int) -> int | None:
        x = form.decode(pattern)
        if not math.isfinite(x) or _is_denormal(form, x) or (name in ("sin", "cos") and abs(x) > _TURNS):
            return None
        try:
            y = _FUNCTIONS[name](x)
        except (ArithmeticError, ValueError):
            return None
        scale = {"sin": 8, "cos": 8, "log": max(abs(y), 1)}.get(name, abs(y))
        return _pattern(form, y + nudge * _MARGIN[bits] * scale if scale else y)

    return Routine(run, is_exact=False)


@APPROXIMATE.of(rf"v_({'|'.join(_FUNCTIONS)})(?:_iflag)?_f(16|32|64)", "clamp")
def _function(call: Call, name: str, bits: int) -> Term:
    value = apply(call.opcode, (*call.floats(bits), call.mode), bits, _transcendental(name, bits))
    return call.placed(call.clamped(value))


def _elements(value: int, bits: int, kind: str) -> list[float]:
    size = _ELEMENT_BITS[kind]
    patterns = [value >> low & (1 << size) - 1 for low in range(0, bits, size)]
    if kind == "i8":
        return [signed(each, 8) for each in patterns]
    return [FORMATS[32].decode(x << 16) if kind == "bf16" else FORMATS[size].decode(x) for x in patterns]


def _sum(nudge: int, addend: int, bits: int, products: Sequence[float], lost: float) -> int | None:
    form = FORMATS[bits]
    terms = (form.decode(addend), *products)
    size = sum(map(abs, terms))
    return _pattern(form, sum(terms) + nudge * (_SUM_MARGIN[bits] * size + lost)) if size < math.inf else None


@cache
def _dot_product(
    kind: str, factor_bits: int, repeats: int, bits: int, count: int, mixes_lanes: bool
) -> Routine:
    """Adds to each of `count` numbers the products of two operands' elements, `repeats` times over."""
    form = FORMATS[16 if kind == "f16" else bits]

    def run(nudge: int, x: int, y: int, addends: int, *_state: int) -> int | None:
        pairs = list(zip(_elements(x, factor_bits, kind), _elements(y, factor_bits, kind), strict=True))
        products = [repeats * one * other for one, other in pairs]
        flushed = zip(products, pairs, strict=True)
        lost = sum(abs(each) for each, pair in flushed if any(_is_denormal(form, one) for one in pair))
        result, ones = 0, (1 << bits) - 1
        for low in range(0, bits * count, bits):
            addend = addends >> low & ones
            value = addend + int(sum(products)) if kind == "i8" else _sum(nudge, addend, bits, products, lost)
            if value is None:
                return None
            result |= (value & ones) << low
        return result

    return Routine(run, is_exact=kind == "i8", mixes_lanes=mixes_lanes)


@APPROXIMATE.of(r"v_dot2(c?)_f32_(b?f16)")
def _dot(call: Call, accumulates: str, kind: str) -> Term:
    if any(source.constant is not None for source in call.sources[:2]):
        raise NotModelled
    sources = (*call.integers(32, 32), call.old()) if accumulates else call.integers(32, 32, 32)
    return apply(call.opcode, (*sources, call.mode), 32, _dot_product(kind, 32, 1, 32, 1, False))


@APPROXIMATE.of(r"v_mfma_[fi](32|64)_(\d+)x(\d+)x(\d+)(?:_(\d+)b)?_?(i8|b?f16|f32|f64)(?:_1k)?")
def _matrix(
    call: Call, bits: int, rows: int, columns: int, depth: int, _blocks: int | None, kind: str
) -> Term:
    """Where all lanes hold the same, each row of A and each column of B is one lane's elements, repeated."""
    if any(not source.registers for source in call.sources[:2]):
        raise NotModelled
    factor_bits = 32 * len(call.sources[0].registers)
    repeats = depth * _ELEMENT_BITS[kind] // factor_bits
    count = columns // repeats  # 64 lanes hold A, and each block of it has `rows` times `repeats` of them
    x, y = (call.source(index, factor_bits) for index in (0, 1))
    third = call.sources[2]
    addends = whole(third, bits * count if len(third.registers) > 1 else bits, call.read, is_float=True)
    addends = concat(*[addends] * (bits * count // addends.bits))
    routine = _dot_product(kind, factor_bits, repeats, bits, count, True)
    return apply(call.opcode, (x, y, addends, call.mode, call.exec), bits * count, routine)
