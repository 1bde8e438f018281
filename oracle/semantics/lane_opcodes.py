"""Reads and writes of other lanes, and the DPP and SDWA forms of all opcodes."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from shadowfill.ir.instruction import Modifier, Operand
from shadowfill.oracle.semantics import bits as b
from shadowfill.oracle.semantics.calls import Call, Definitions
from shadowfill.oracle.semantics.masks import gather
from shadowfill.oracle.semantics.operands import NotModelled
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

ACROSS_LANES = Definitions()

SDWA = frozenset({"dst_sel", "dst_unused", "src0_sel", "src1_sel"})
_PARTS = {"DWORD": (0, 32), "WORD_0": (0, 16), "WORD_1": (16, 16)} | {
    f"BYTE_{n}": (8 * n, 8) for n in range(4)
}
# The lane that a lane reads, given the control's number; None if there is none.
DPP: dict[str, Callable[..., int | None]] = {
    "quad_perm": lambda lane, picks: lane & ~3 | picks[lane & 3],
    "row_shl": lambda lane, by: lane + by if lane % 16 + by < 16 else None,
    "row_shr": lambda lane, by: lane - by if lane % 16 >= by else None,
    "row_ror": lambda lane, by: lane & ~15 | (lane - by) % 16,
    "wave_shl": lambda lane, _: lane + 1 if lane < 63 else None,
    "wave_shr": lambda lane, _: lane - 1 if lane else None,
    "wave_rol": lambda lane, _: (lane + 1) % 64,
    "wave_ror": lambda lane, _: (lane - 1) % 64,
    "row_mirror": lambda lane, _: lane ^ 15,
    "row_half_mirror": lambda lane, _: lane ^ 7,
    "row_bcast": lambda lane, by: None if lane <= by else 31 if by == 31 else (lane & ~15) - 1,
    "row_newbcast": lambda lane, by: lane & ~15 | by,
}


def _by_lane(values: list[int], bits: int) -> Term:
    """Each lane's entry of a table. `bits` is a power of two."""
    table = constant(sum(value << bits * lane for lane, value in enumerate(values)), 64 * bits)
    place = integer("mul", b.zext(LANE, table.bits), constant(bits, table.bits))
    return (
        constant(values[0], bits)
        if len(set(values)) == 1
        else extract(integer("lshr", table, place), 0, bits)
    )


def _is_active(call: Call, lane: Term) -> Term:
    return extract(b.shift("lshr", call.exec, lane), 0, 1)


def _number(modifiers: Mapping[str, Modifier], name: str) -> int:
    value = modifiers.get(name, 15)
    if not isinstance(value, int):
        raise NotModelled
    return value


def with_dpp(call: Call, plain: Callable[[Call], Term]) -> Term:
    """A lane without a source, or whose source is off, reads 0 under `bound_ctrl` and else is not written."""
    (name,) = call.modifiers.keys() & DPP.keys()
    if isinstance(call.modifiers[name], str):
        raise NotModelled
    sources = [DPP[name](lane, call.modifiers[name]) for lane in range(64)]
    rows, banks = (_number(call.modifiers, each) for each in ("row_mask", "bank_mask"))
    enabled = [rows >> lane // 16 & banks >> lane // 4 % 4 & 1 for lane in range(64)]
    if name == "row_bcast" and any(
        on and source is None for on, source in zip(enabled, sources, strict=True)
    ):
        raise NotModelled
    lane = _by_lane([source or 0 for source in sources], 8)
    is_valid = b.all_of(_by_lane([source is not None for source in sources], 1), _is_active(call, lane))
    is_written = b.all_of(_by_lane(enabled, 1), b.TRUE if "bound_ctrl" in call.modifiers else is_valid)
    inner = call.with_source(0, select(is_valid, gather(call.source(0, 32), lane), constant(0)))
    inner = inner.without(name, "row_mask", "bank_mask", "bound_ctrl")
    value = plain(inner if "mac" in call.opcode or "dot" in call.opcode else _not_reading_result(inner))
    if value.bits != 32:
        raise NotModelled
    return value if is_written is b.TRUE else select(is_written, value, call.old())


def _not_reading_result(call: Call) -> Call:
    return replace(call, destination=Operand(""))


def _part(call: Call, name: str) -> tuple[int, int]:
    part = _PARTS.get(str(call.modifiers.get(name, "DWORD")))
    if part is None:
        raise NotModelled
    return part


def with_sdwa(call: Call, plain: Callable[[Call], Term]) -> Term:
    inner = _not_reading_result(call.without(*SDWA))
    for index, source in enumerate(call.sources[:2]):
        low, bits = _part(call, f"src{index}_sel")
        if bits < 32 and isinstance(source.constant, float):
            raise NotModelled
        if bits < 32 or source.sext:
            inner = inner.with_source(
                index, b.extend(extract(call.source(index, 32), low, bits), 32, source.sext)
            )
    value, (low, bits) = plain(inner), _part(call, "dst_sel")
    if bits == 32:
        return value
    part, unused = extract(value, 0, bits), call.modifiers.get("dst_unused", "UNUSED_PRESERVE")
    rest = call.old() if unused == "UNUSED_PRESERVE" else constant(0)
    above = b.sext(b.sign_bit(part), 32) if unused == "UNUSED_SEXT" else rest
    spans = (
        (rest, 0, low),
        (part, 0, bits),
        (above, low + bits, 32 - low - bits),
        (value, 32, value.bits - 32),
    )
    return concat(*(extract(*span) for span in spans if span[2]))


@ACROSS_LANES.of(r"v_readlane_b32")
def _read_lane(call: Call) -> Term:
    return gather(*call.integers(32, 32))


@ACROSS_LANES.of(r"v_readfirstlane_b32")
def _read_first_lane(call: Call) -> Term:
    first = select(b.equals(call.exec, 0), constant(0), b.trailing_zeros(call.exec))
    return gather(call.integers(32)[0], first)


@ACROSS_LANES.of(r"v_writelane_b32")
def _write_lane(call: Call) -> Term:
    value, lane = call.integers(32, 32)
    return select(b.equals(LANE, extract(lane, 0, 6)), value, call.old())


@ACROSS_LANES.of(r"v_permlane(16|32)_swap_b32")
def _swap_rows(call: Call, span: int) -> Term:
    """The odd rows of the first operand change places with the even rows of the second."""
    first, (second,) = call.old(), call.integers(32)
    other, is_odd = integer("xor", LANE, constant(span, 6)), extract(LANE, span.bit_length() - 1, 1)
    swapped = concat(
        select(is_odd, gather(second, other), first), select(is_odd, second, gather(first, other))
    )
    unknown = uncertain(f"what {call.opcode} does with lanes that are off", (first, second, call.exec), 64)
    return select(b.equals(call.exec, -1), swapped, unknown)
