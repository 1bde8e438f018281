"""The vector ALU's integer and bit operations."""

from collections.abc import Callable
from itertools import product

from shadowfill.oracle.semantics import bits as b
from shadowfill.oracle.semantics.calls import PACKED, Call, Definitions
from shadowfill.oracle.semantics.masks import ballot, own_bit
from shadowfill.oracle.semantics.operands import NotModelled, with_sign
from shadowfill.oracle.semantics.terms import (
    LANE,
    Term,
    concat,
    constant,
    extract,
    integer,
    select,
    uncertain,
)

INTEGER = Definitions()

# Operands and result have one width. Each takes whether that is signed, and then the operands.
_SAME_WIDTH: dict[str, Callable[..., Term]] = {
    "add": lambda _, x, y: integer("add", x, y),
    "sub": lambda _, x, y: integer("sub", x, y),
    "subrev": lambda _, x, y: integer("sub", y, x),
    "mul_lo": lambda _, x, y: integer("mul", x, y),
    "mul_hi": lambda signs, x, y: b.high_product(x, y, signs),
    **dict.fromkeys(("mad", "mad_legacy"), lambda _, x, y, z: b.total(integer("mul", x, y), z)),
    "min": lambda signs, x, y: b.minimum(x, y, signs),
    "max": lambda signs, x, y: b.maximum(x, y, signs),
    "min3": lambda signs, x, y, z: b.minimum(b.minimum(x, y, signs), z, signs),
    "max3": lambda signs, x, y, z: b.maximum(b.maximum(x, y, signs), z, signs),
    "med3": lambda signs, x, y, z: b.maximum(
        b.minimum(x, y, signs), b.minimum(b.maximum(x, y, signs), z, signs), signs
    ),
    "lshlrev": lambda _, x, y: b.shift("shl", y, x),
    "lshrrev": lambda _, x, y: b.shift("lshr", y, x),
    "ashrrev": lambda _, x, y: b.shift("ashr", y, x),
    "xnor": lambda _, x, y: b.LOGIC["xnor"](x, y),
    "bfe": lambda signs, x, y, z: b.bit_field(x, y, extract(z, 0, 5), signs),
    "bfi": lambda _, x, y, z: b.any_of(b.all_of(x, y), b.all_of(b.invert(x), z)),
    "bfm": lambda _, x, y: b.shift("shl", b.low_mask(extract(x, 0, 5), 32), y),
    "bfrev": lambda _, x: b.reverse(x),
    "bcnt_u32": lambda _, x, y: b.total(b.count_ones(x), y),
    "ffbh": lambda signs, x: b.leading_signs(x) if signs else b.leading_zeros(x),
    "ffbl": lambda _, x: b.trailing_zeros(x),
    "alignbit": lambda _, x, y, z: _funnel(x, y, extract(z, 0, 5)),
    "alignbyte": lambda _, x, y, z: _funnel(x, y, concat(constant(0, 3), extract(z, 0, 2))),
    "perm": lambda _, x, y, z: concat(*(_picked_byte(concat(y, x), each) for each in b.pieces(z, 8))),
}
_SATURATING = ("add", "sub", "subrev")


def _funnel(high: Term, low: Term, amount: Term) -> Term:
    return extract(integer("lshr", concat(low, high), b.zext(amount, 64)), 0, 32)


def _picked_byte(pair: Term, selector: Term) -> Term:
    """0 to 7 name a byte, 8 to 11 spread the sign of a half, 12 is zero, and the rest are 0xff."""
    choices = [
        *b.pieces(pair, 8),
        *(b.sext(b.sign_bit(half), 8) for half in b.pieces(pair, 16)),
        constant(0, 8),
    ]
    byte = constant(-1, 8)
    if selector.value is not None:
        return choices[selector.value] if selector.value < len(choices) else byte
    for index, choice in enumerate(choices):
        byte = select(b.equals(selector, index), choice, byte)
    return byte


def _element(call: Call, name: str, is_signed: bool, sources: list[Term]) -> Term:
    if "clamp" not in call.modifiers:
        return _SAME_WIDTH[name](is_signed, *sources)
    if name not in _SATURATING:
        raise NotModelled
    bits = sources[0].bits
    wide = _SAME_WIDTH[name](is_signed, *(b.extend(each, bits + 2, is_signed) for each in sources))
    return b.saturated(wide, bits, is_signed)


@INTEGER.of(rf"v_({'|'.join(_SAME_WIDTH)})_([biu])(16)", "clamp", "op_sel")
@INTEGER.of(rf"v_({'|'.join(_SAME_WIDTH)})_([biu])(32)", "clamp")
def _plain(call: Call, name: str, kind: str, bits: int) -> Term:
    return call.placed(_element(call, name, kind == "i", call.integers(*[bits] * len(call.sources))))


@INTEGER.of(rf"v_pk_({'|'.join(_SAME_WIDTH)})_([biu])16", "clamp", *PACKED)
def _packed(call: Call, name: str, kind: str) -> Term:
    return concat(*(_element(call, name, kind == "i", call.halves(high)) for high in (0, 1)))


@INTEGER.of(r"v_(lshl|lshr|ashr)rev_[bi]64")
def _wide_shift(call: Call, name: str) -> Term:
    amount, x = call.integers(32, 64)
    return b.shift(name.replace("lshl", "shl"), x, amount)


@INTEGER.of(r"v_lshl_add_u64")
def _wide_shifted_sum(call: Call) -> Term:
    x, amount, y = call.integers(64, 32, 64)
    if amount.value == 0:
        return b.total(x, y)
    value = b.total(integer("shl", x, b.zext(amount, 64)), y)
    beyond = uncertain("what v_lshl_add_u64 does with a shift of more than 4", (x, amount, y), 64)
    return select(b.compared("le", amount, constant(4), False), value, beyond)


@INTEGER.of(r"v_(add|sub)([cb]?)(rev)?_co_u32")
def _carrying(call: Call, op: str, takes_carry: str, is_reversed: str | None) -> Term:
    x, y, *carries = call.integers(32, 32, *[64] * bool(takes_carry))
    x, y = (y, x) if is_reversed else (x, y)
    value, wide = integer(op, x, y), integer(op, b.zext(x, 33), b.zext(y, 33))
    for mask in carries:
        value, wide = (integer(op, one, b.zext(own_bit(mask, call.exec), one.bits)) for one in (value, wide))
    return concat(value, ballot(b.sign_bit(wide), call.exec))


@INTEGER.of(r"v_(mul|mul_hi|mad)_([iu])32_[iu]24")
def _product_of_24(call: Call, name: str, kind: str) -> Term:
    x, y, *addend = call.integers(*[32] * len(call.sources))
    x, y = (b.extend(extract(one, 0, 24), 32, kind == "i") for one in (x, y))
    return b.high_product(x, y, kind == "i") if name == "mul_hi" else b.total(integer("mul", x, y), *addend)


@INTEGER.of(r"v_mad_([iu])32_[iu]16", "op_sel")
def _product_of_16(call: Call, kind: str) -> Term:
    x, y, addend = call.integers(16, 16, 32)
    return b.total(b.product(x, y, 32, kind == "i"), addend)


@INTEGER.of(r"v_mad_([iu])64_[iu]32")
def _wide_multiply_add(call: Call, kind: str) -> Term:
    x, y, addend = call.integers(32, 32, 64)
    parts = (b.product(x, y, 64, kind == "i"), addend)
    carry = b.sign_bit(b.total(*(b.extend(each, 65, kind == "i") for each in parts)))
    return concat(b.total(*parts), ballot(carry, call.exec))


@INTEGER.of(r"v_dot[248](c?)_([iu])32_[iu](4|8|16)")
def _dot(call: Call, accumulates: str, kind: str, bits: int) -> Term:
    if any(source.constant is not None for source in call.sources[:2]):
        raise NotModelled
    x, y, addend = (*call.integers(32, 32), call.old()) if accumulates else call.integers(32, 32, 32)
    pairs = zip(b.pieces(x, bits), b.pieces(y, bits), strict=True)
    return b.total(*(b.product(one, other, 32, kind == "i") for one, other in pairs), addend)


@INTEGER.of(r"v_sad_u(8|16|32)")
def _sum_of_differences(call: Call, bits: int) -> Term:
    if bits == 16 and any(source.constant is not None for source in call.sources[:2]):
        raise NotModelled
    x, y, addend = call.integers(32, 32, 32)
    pairs = zip(b.pieces(x, bits), b.pieces(y, bits), strict=True)
    gaps = (integer("sub", integer("umax", *pair), integer("umin", *pair)) for pair in pairs)
    return b.total(*(b.zext(gap, 32) for gap in gaps), addend)


@INTEGER.of(r"v_bitop3_b(32)", "bitop3")
@INTEGER.of(r"v_bitop3_b(16)", "bitop3", "op_sel")
def _truth_table(call: Call, bits: int) -> Term:
    table = call.modifiers.get("bitop3", 0)
    if not isinstance(table, int):
        raise NotModelled
    rows = product(*((b.invert(each), each) for each in call.integers(bits, bits, bits)))
    true = (b.all_of(*row) for index, row in enumerate(rows) if table >> index & 1)
    return call.placed(b.any_of(constant(0, bits), *true))


@INTEGER.of(r"v_cvt_pk_([iu])16_[iu]32")
def _packed_narrowing(call: Call, kind: str) -> Term:
    signs = kind == "i"
    return concat(*(b.saturated(b.extend(each, 33, signs), 16, signs) for each in call.integers(32, 32)))


@INTEGER.of(r"v_sat_pk_u8_i16")
def _saturated_bytes(call: Call) -> Term:
    return b.zext(concat(*(b.saturated(half, 8, False) for half in b.pieces(call.integers(32)[0], 16))), 32)


@INTEGER.of(r"v_ashr_pk_([iu])8_i32", "op_sel")
def _shifted_bytes(call: Call, kind: str) -> Term:
    *sources, amount = call.integers(32, 32, 32)
    return call.placed(concat(*(b.saturated(b.shift("ashr", x, amount), 8, kind == "i") for x in sources)))


@INTEGER.of(r"v_mbcnt_(lo|hi)_u32_b32")
def _count_lower_lanes(call: Call, half: str) -> Term:
    mask, addend = call.integers(32, 32)
    lower = extract(b.low_mask(LANE, 64), 32 * (half == "hi"), 32)
    return b.total(b.count_ones(b.all_of(mask, lower)), addend)


@INTEGER.of(r"v_cndmask_b32")
def _select(call: Call) -> Term:
    if len(call.sources) != 3:  # the mask is VCC, and a source is a half of it
        raise NotModelled
    x, y = (with_sign(call.sources[index], call.source(index, 32)) for index in (0, 1))
    return select(own_bit(call.source(2, 64), call.exec), y, x)


def mask_results(call: Call, condition: Term) -> Term:
    """What a compare writes; `v_cmpx` writes it to EXEC too."""
    return concat(*[ballot(condition, call.exec)] * (2 if call.opcode.startswith("v_cmpx") else 1))


@INTEGER.of(r"v_cmpx?_(f|t|eq|ne|lt|le|gt|ge)_([iu])(16|32|64)")
def _compare(call: Call, relation: str, kind: str, bits: int) -> Term:
    x, y = call.integers(bits, bits)
    known = {"f": b.FALSE, "t": b.TRUE}.get(relation)
    return mask_results(call, known or b.compared(relation, x, y, kind == "i"))
