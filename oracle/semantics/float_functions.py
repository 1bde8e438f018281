"""Compares, minima, roundings and conversions of floats."""

from collections.abc import Callable
from functools import cache, reduce

from shadowfill.oracle.semantics import bits as b
from shadowfill.oracle.semantics import floats
from shadowfill.oracle.semantics.arithmetic import fabs, fconvert, fma, fmul
from shadowfill.oracle.semantics.calls import PACKED, Call, Definitions
from shadowfill.oracle.semantics.floats import DOWNWARD, FORMATS, NEAREST, TOWARD_ZERO, UPWARD
from shadowfill.oracle.semantics.integer_opcodes import mask_results
from shadowfill.oracle.semantics.masks import ballot, own_bit
from shadowfill.oracle.semantics.mode import control, is_ieee
from shadowfill.oracle.semantics.operands import NotModelled, with_sign
from shadowfill.oracle.semantics.terms import (
    Routine,
    Term,
    apply,
    concat,
    constant,
    extract,
    integer,
    make,
    select,
    signed,
    uncertain,
)

FLOAT = Definitions()

_ROUNDINGS = {"rndne": NEAREST, "ceil": UPWARD, "floor": DOWNWARD, "trunc": TOWARD_ZERO}
_ORDINARY = 20  # a division scales nothing whose exponent is this near to 0


def _size(x: Term) -> Term:
    return extract(x, 0, x.bits - 1)


def _above(x: Term, magnitude: int) -> Term:
    return b.less(constant(magnitude, x.bits - 1), _size(x))


def is_nan(x: Term) -> Term:
    return _above(x, FORMATS[x.bits].infinity)


def _is_signalling(x: Term) -> Term:
    return b.all_of(is_nan(x), b.invert(extract(x, FORMATS[x.bits].fraction - 1, 1)))


def _is_denormal(x: Term) -> Term:
    return b.all_of(_above(x, 0), b.invert(_above(x, FORMATS[x.bits].smallest_normal - 1)))


def _read(x: Term, mode: Term) -> Term:
    return make("fflush", (x, extract(control(mode, x.bits), 2, 1)), x.bits)


def _written(x: Term, mode: Term) -> Term:
    return make("fquiet", (make("fflush", (x, extract(control(mode, x.bits), 3, 1)), x.bits),), x.bits)


def _is_before(x: Term, y: Term) -> Term:
    """In the order of numbers, with -0 before +0."""
    keys = (select(b.sign_bit(one), concat(b.invert(_size(one)), b.TRUE), one) for one in (x, y))
    return b.less(next(keys), next(keys), True)


def compared(relation: str, x: Term, y: Term) -> Term:
    """`lt`, `eq`, `le`, `gt`, `lg`, `ge`, `o` or `f`; their negations, with `n`; `u` or `tru`."""
    opposite = {"u": "o", "tru": "f"}.get(relation) or (relation[1:] if relation[0] == "n" else None)
    if opposite:
        return b.invert(compared(opposite, x, y))
    same = b.any_of(b.equals(x, y), b.equals(b.any_of(_size(x), _size(y)), 0))
    holds = {
        "lt": b.all_of(_is_before(x, y), b.invert(same)),
        "gt": b.all_of(_is_before(y, x), b.invert(same)),
        "le": b.any_of(_is_before(x, y), same),
        "ge": b.any_of(_is_before(y, x), same),
        "eq": same,
        "lg": b.invert(same),
        "o": b.TRUE,
        "f": b.FALSE,
    }
    return b.all_of(b.invert(b.any_of(is_nan(x), is_nan(y))), holds[relation])


@FLOAT.of(r"v_cmpx?_(n?(?:lt|eq|le|gt|lg|ge)|f|o|u|tru)_f(16|32|64)")
def _compare(call: Call, relation: str, bits: int) -> Term:
    x, y = (_read(each, call.mode) for each in call.floats(bits, bits))
    return mask_results(call, compared(relation, x, y))


@FLOAT.of(r"v_cmpx?_class_f(16|32|64)")
def _classify(call: Call, bits: int) -> Term:
    """The mask's bits are for signalling and quiet NaNs, and then for the classes from -inf to +inf."""
    if isinstance(call.sources[1].constant, float):
        raise NotModelled
    x = make("fflush", (call.floats(bits, 32)[0], b.TRUE), bits)
    form, wanted = FORMATS[bits], b.pieces(call.source(1, 32), 1)
    holds = select(b.sign_bit(x), wanted[5], wanted[6])
    for step, magnitude in enumerate((0, form.smallest_normal - 1, form.infinity - 1), 1):
        holds = select(_above(x, magnitude), select(b.sign_bit(x), wanted[5 - step], wanted[6 + step]), holds)
    return mask_results(call, select(is_nan(x), select(_is_signalling(x), wanted[0], wanted[1]), holds))


def _extreme(name: str, mode: Term) -> Callable[[Term, Term], Term]:
    """`min` and `max` pass over a quiet NaN; `minimum` and `maximum` do not."""

    def of(x: Term, y: Term) -> Term:
        x, y = sorted((x, y), key=lambda term: term.serial)
        value = select(_is_before(x, y) if name.startswith("min") else _is_before(y, x), x, y)
        if name.endswith("imum"):
            spoils = b.any_of(is_nan(x), is_nan(y))
        else:
            value = select(is_nan(x), y, select(is_nan(y), x, value))
            spoils = b.all_of(is_ieee(mode), b.any_of(_is_signalling(x), _is_signalling(y)))
        return select(spoils, constant(FORMATS[x.bits].nan, x.bits), value)

    return of


def _median(x: Term, y: Term, z: Term, mode: Term) -> Term:
    least, most = _extreme("min", mode), _extreme("max", mode)
    top = most(most(x, y), z)
    value = select(compared("eq", top, x), most(y, z), select(compared("eq", top, y), most(x, z), most(x, y)))
    return select(b.any_of(*map(is_nan, (x, y, z))), least(least(x, y), z), value)


def _ordered(call: Call, name: str, sources: list[Term]) -> Term:
    mode = call.mode
    x, y, *z = (_read(each, mode) for each in sources)
    value = _median(x, y, z[0], mode) if name == "med" else reduce(_extreme(name, mode), (x, y, *z))
    return call.clamped(_written(value, mode))


@FLOAT.of(r"v_(min|max|med|minimum|maximum)3?_f(16|32|64)", "clamp", "op_sel")
def _min_max(call: Call, name: str, bits: int) -> Term:
    return call.placed(_ordered(call, name, call.floats(*[bits] * len(call.sources))))


@FLOAT.of(r"v_pk_(min|max|minimum|maximum)3?_f16", "clamp", "neg_lo", "neg_hi", *PACKED)
def _packed_min_max(call: Call, name: str) -> Term:
    return concat(*(_ordered(call, name, call.halves(high)) for high in (0, 1)))


@FLOAT.of(rf"v_({'|'.join(_ROUNDINGS)})_f(16|32|64)", "clamp")
def _integral(call: Call, name: str, bits: int) -> Term:
    x = _read(call.floats(bits)[0], call.mode)
    return call.placed(call.clamped(make("fround", (x,), bits, _ROUNDINGS[name])))


@FLOAT.of(r"v_cvt_(flr_)?([iu])(16|32)_f(16|32|64)")
def _to_integer(call: Call, floors: str | None, kind: str, bits: int, source_bits: int) -> Term:
    x = _read(call.floats(source_bits)[0], call.mode)
    if floors:
        value = make("toint", (make("fround", (x,), x.bits, DOWNWARD),), bits)
        return select(is_nan(x), uncertain(f"what {call.opcode} makes of a NaN", [x]), value)
    value = make("toint", (x,), bits + (kind == "u"))
    return call.placed(value if kind == "i" else b.saturated(value, bits, False))


def _from_integer(call: Call, x: Term, bits: int, is_signed: bool) -> Term:
    number = b.extend(x, 33, is_signed)
    return call.placed(call.clamped(make("tofloat", (number, control(call.mode, bits)), bits)))


@FLOAT.of(r"v_cvt_f(16|32|64)_([iu])(16|32)", "clamp")
def _to_float(call: Call, bits: int, kind: str, source_bits: int) -> Term:
    return _from_integer(call, call.integers(source_bits)[0], bits, kind == "i")


@FLOAT.of(r"v_cvt_f32_ubyte([0-3])", "clamp")
def _byte_to_float(call: Call, index: int) -> Term:
    return _from_integer(call, extract(call.integers(32)[0], 8 * index, 8), 32, False)


@FLOAT.of(r"v_cvt_pk(rtz)?_f16_f32")
def _packed_narrowing(call: Call, is_chopped: str | None) -> Term:
    word = control(call.mode, 16, 32)
    word = concat(constant(TOWARD_ZERO, 2), extract(word, 2, 3)) if is_chopped else word
    return concat(*(fconvert(each, 16, word) for each in call.floats(32, 32)))


def _unless_special(call: Call, x: Term, value: Term, is_odd_nan: Term) -> Term:
    """The value, unless `x` is a NaN that may change, or a denormal that the mode may flush."""
    flushes = b.invert(b.equals(extract(control(call.mode, x.bits), 2, 2), 3))
    other = uncertain(f"what {call.opcode} makes of a NaN or a denormal", (x, call.mode), value.bits)
    return select(b.any_of(is_odd_nan, b.all_of(_is_denormal(x), flushes)), other, value)


@FLOAT.of(r"v_cvt_pk_bf16_f32")
def _to_bfloats(call: Call) -> Term:
    def nearest(x: Term) -> Term:
        return extract(b.total(x, constant(0x7FFF), b.zext(extract(x, 16, 1), 32)), 16, 16)

    return concat(*(_unless_special(call, x, nearest(x), is_nan(x)) for x in call.floats(32, 32)))


@FLOAT.of(r"v_cvt_f32_bf16")
def _from_bfloat(call: Call) -> Term:
    if call.sources[0].constant is not None:
        raise NotModelled
    x = concat(constant(0, 16), *call.floats(16))
    return _unless_special(call, x, x, _is_signalling(x))


@FLOAT.of(r"v_pack_b32_f16", "op_sel")
def _pack(call: Call) -> Term:
    return concat(*(_unless_special(call, x, x, _is_signalling(x)) for x in call.floats(16, 16)))


@FLOAT.of(r"v_mul_legacy_f32", "clamp")
def _legacy_product(call: Call) -> Term:
    x, y = call.floats(32, 32)
    has_zero = b.any_of(*(b.invert(_above(_read(each, call.mode), 0)) for each in (x, y)))
    return call.clamped(select(has_zero, constant(0), fmul(x, y, control(call.mode, 32))))


@cache
def _scaling(bits: int, power_bits: int) -> Routine:
    return Routine(lambda _, x, power, word: floats.scale(FORMATS[bits], x, signed(power, power_bits), word))


@FLOAT.of(r"v_ldexp_f(16|32|64)", "clamp")
def _scale(call: Call, bits: int) -> Term:
    if isinstance(call.sources[1].constant, float):
        raise NotModelled
    x = with_sign(call.sources[0], call.source(0, bits, is_float=True))
    power = call.source(1, min(bits, 32))
    value = apply(call.opcode, (x, power, control(call.mode, bits)), bits, _scaling(bits, power.bits))
    return call.placed(call.clamped(make("fquiet", (value,), bits)))


def _if_ordinary(call: Call, value: Term, *sources: Term) -> Term:
    """The steps of a division are modelled where they have nothing to mend."""
    form = FORMATS[sources[0].bits]
    reach = min(_ORDINARY, form.fraction // 2) << form.fraction
    within = (b.all_of(_above(x, form.one - reach), b.invert(_above(x, form.one + reach))) for x in sources)
    other = uncertain(
        f"here what {call.opcode} does with extreme operands", (*sources, call.mode), value.bits
    )
    return select(b.all_of(*within), value, other)


@FLOAT.of(r"v_div_scale_f(32|64)")
def _before_division(call: Call, bits: int) -> Term:
    sources = call.floats(bits, bits, bits)
    return concat(
        _if_ordinary(call, sources[0], *sources), ballot(_if_ordinary(call, b.FALSE, *sources), call.exec)
    )


@FLOAT.of(r"v_div_fmas_f(32|64)")
def _division_step(call: Call, bits: int) -> Term:
    x, y, z = call.floats(bits, bits, bits)
    is_scaled = own_bit(concat(call.read("vcc_lo"), call.read("vcc_hi")), call.exec)
    word = control(call.mode, bits)
    scaled = uncertain(f"here how {call.opcode} scales", (x, y, z, call.mode), bits)
    has_denormal = b.any_of(*map(_is_denormal, (x, y, z)))
    return select(b.any_of(is_scaled, has_denormal), scaled, fma(x, y, z, word))


@FLOAT.of(r"v_div_fixup_f(16|32|64)", "op_sel")
def _after_division(call: Call, bits: int) -> Term:
    quotient, x, y = call.floats(bits, bits, bits)
    value = concat(_size(fabs(quotient)), integer("xor", b.sign_bit(x), b.sign_bit(y)))
    return call.placed(_if_ordinary(call, value, quotient, x, y))
