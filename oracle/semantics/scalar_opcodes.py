"""The scalar ALU, with what it leaves in SCC."""

from shadowfill.oracle.semantics import bits as b
from shadowfill.oracle.semantics.calls import Call, Definitions
from shadowfill.oracle.semantics.terms import Term, concat, constant, extract, integer, select, uncertain

SCALAR = Definitions()
_LOGIC = "|".join(b.LOGIC)


def _flagged(value: Term, flag: Term | None = None) -> Term:
    """SCC says by default that the result is not zero."""
    return concat(value, b.zext(flag or b.invert(b.equals(value, 0)), 32))


def _scc(call: Call) -> Term:
    return extract(call.read("scc"), 0, 1)


def _short(call: Call, is_signed: bool) -> Term:
    return b.extend(extract(call.source(len(call.sources) - 1, 32), 0, 16), 32, is_signed)


@SCALAR.of(rf"s_({_LOGIC})_b(32|64)")
def _logic(call: Call, name: str, bits: int) -> Term:
    return _flagged(b.LOGIC[name](*call.integers(bits, bits)))


@SCALAR.of(rf"s_({_LOGIC})_(save|wr)exec_b64")
def _sets_exec(call: Call, name: str, kind: str) -> Term:
    mask = b.LOGIC[name](call.integers(64)[0], call.exec)
    return concat(call.exec if kind == "save" else mask, _flagged(mask))


@SCALAR.of(r"s_not_b(32|64)")
def _not(call: Call, bits: int) -> Term:
    return _flagged(b.invert(*call.integers(bits)))


@SCALAR.of(r"s_(add|sub)([cbk]?)_([iu])32")
def _sum(call: Call, op: str, form: str, kind: str) -> Term:
    """SCC is the carry of an unsigned sum, and the overflow of a signed one."""
    x, y = (call.old(), _short(call, True)) if form == "k" else call.integers(32, 32)
    value, wide = integer(op, x, y), integer(op, *(b.extend(one, 33, kind == "i") for one in (x, y)))
    if form in ("c", "b"):
        value, wide = (integer(op, one, b.zext(_scc(call), one.bits)) for one in (value, wide))
    top = b.sign_bit(wide)
    return _flagged(value, integer("xor", top, b.sign_bit(value)) if kind == "i" else top)


@SCALAR.of(r"s_lshl([1-4])_add_u32")
def _shifted_sum(call: Call, amount: int) -> Term:
    x, y = (b.zext(one, 64) for one in call.integers(32, 32))
    wide = b.total(integer("shl", x, constant(amount, 64)), y)
    return _flagged(extract(wide, 0, 32), b.invert(b.equals(extract(wide, 32, 32), 0)))


@SCALAR.of(r"s_(min|max)_([iu])32")
def _extreme(call: Call, name: str, kind: str) -> Term:
    """The guides differ on what SCC says of equal operands."""
    x, y = call.integers(32, 32)
    is_first = b.compared("lt" if name == "min" else "gt", x, y, kind == "i")
    if name == "max":
        tie = uncertain("what s_max leaves in SCC if its operands are equal", (x, constant(kind == "i")), 1)
        return _flagged(b.maximum(x, y, kind == "i"), select(b.equals(x, y), tie, is_first))
    return _flagged(b.minimum(x, y, kind == "i"), is_first)


@SCALAR.of(r"s_abs(diff)?_i32")
def _absolute(call: Call, is_difference: str | None) -> Term:
    return _flagged(
        b.absolute(integer("sub", *call.integers(32, 32)) if is_difference else call.source(0, 32))
    )


@SCALAR.of(r"s_mul_hi_([iu])32")
def _high_product(call: Call, kind: str) -> Term:
    x, y = call.integers(32, 32)
    return b.high_product(x, y, kind == "i")


@SCALAR.of(r"s_(lshl|lshr|ashr)_[bi](32|64)")
def _shift(call: Call, name: str, bits: int) -> Term:
    return _flagged(b.shift(name.replace("lshl", "shl"), *call.integers(bits, 32)))


@SCALAR.of(r"s_bfe_([iu])(32|64)")
def _field(call: Call, kind: str, bits: int) -> Term:
    x, where = call.integers(bits, 32)
    return _flagged(b.bit_field(x, where, extract(where, 16, 7), kind == "i"))


@SCALAR.of(r"s_bfm_b(32|64)")
def _mask(call: Call, bits: int) -> Term:
    width, offset = call.integers(32, 32)
    return b.shift("shl", b.low_mask(extract(width, 0, (bits - 1).bit_length()), bits), offset)


@SCALAR.of(r"s_cselect_b64")
def _select(call: Call) -> Term:
    return select(_scc(call), *call.integers(64, 64))


@SCALAR.of(r"s_cmov(k?)_[bi](32|64)")
def _conditional_move(call: Call, is_short: str, bits: int) -> Term:
    return select(_scc(call), _short(call, True) if is_short else call.source(0, bits), call.old(bits))


@SCALAR.of(r"s_cmp(k?)_(eq|lg|lt|le|gt|ge)_([iu])(32|64)")
def _compare(call: Call, is_short: str, relation: str, kind: str, bits: int) -> Term:
    x, y = call.integers(bits, bits)
    return b.zext(b.compared(relation, x, _short(call, kind == "i") if is_short else y, kind == "i"), 32)


@SCALAR.of(r"s_bitcmp([01])_b(32|64)")
def _test_bit(call: Call, wanted: int, bits: int) -> Term:
    return b.zext(b.equals(extract(b.shift("lshr", *call.integers(bits, 32)), 0, 1), wanted), 32)


@SCALAR.of(r"s_bitset([01])_b(32|64)")
def _set_bit(call: Call, wanted: int, bits: int) -> Term:
    bit = b.shift("shl", constant(1, bits), *call.integers(32))
    return b.LOGIC["or" if wanted else "andn2"](call.old(bits), bit)


@SCALAR.of(r"s_(bcnt|ff)([01])_i32_b(32|64)")
def _count(call: Call, name: str, wanted: int, bits: int) -> Term:
    (x,) = call.integers(bits)
    x = x if wanted else b.invert(x)
    return _flagged(b.count_ones(x)) if name == "bcnt" else b.trailing_zeros(x)


@SCALAR.of(r"s_flbit_i32(?:_([bi])(32|64))?")
def _leading(call: Call, kind: str | None, bits: int | None) -> Term:
    return (b.leading_zeros if kind == "b" else b.leading_signs)(*call.integers(bits or 32))


@SCALAR.of(r"s_brev_b(32|64)")
def _reverse(call: Call, bits: int) -> Term:
    return b.reverse(*call.integers(bits))


@SCALAR.of(r"s_sext_i32_i(8|16)")
def _sign_extend(call: Call, bits: int) -> Term:
    return b.sext(extract(call.source(0, 32), 0, bits), 32)


@SCALAR.of(r"s_pack_([lh])([lh])_b32_b16")
def _pack(call: Call, *halves: str) -> Term:
    sources = zip(call.integers(32, 32), halves, strict=True)
    return concat(*(extract(source, 16 * (half == "h"), 16) for source, half in sources))
