"""The vector ALU: modifiers, packed operands, and the opcodes that reach across lanes."""

import re
from collections.abc import Callable

import numpy as np

from shadowfill.emulator.arithmetic import field_of, formula_of, selected, truth_table
from shadowfill.emulator.formats import WORD, Array, decoded, fused, width
from shadowfill.emulator.operands import LaneReader, OperandList
from shadowfill.emulator.record import NotEmulated
from shadowfill.emulator.wavefront import EXEC, LANE, Action, Wavefront, lanes_of, mask_of

_ACCUMULATING = ("fmac_", "dot4c_")
_IN_ROW = LANE % 16
# From a DPP control's number to the lane that each lane reads; below 0 there is none.
_DPP: dict[str, Callable[[int], Array]] = {
    "row_shl": lambda n: np.where(_IN_ROW + n < 16, LANE + n, -1),
    "row_shr": lambda n: np.where(_IN_ROW - n >= 0, LANE - n, -1),
    "row_ror": lambda n: LANE - _IN_ROW + (LANE - n) % 16,
    "wave_shl": lambda n: np.where(LANE < 63, LANE + 1, -1),
    "wave_shr": lambda n: LANE - 1,
    "wave_rol": lambda n: (LANE + 1) % 64,
    "wave_ror": lambda n: (LANE - 1) % 64,
    "row_mirror": lambda n: LANE ^ 15,
    "row_half_mirror": lambda n: LANE ^ 7,
    "row_bcast": lambda n: LANE - LANE % (n + 1) - 1,
    "row_newbcast": lambda n: LANE - _IN_ROW + n,
}


def vector_action(opcode: str, operands: OperandList) -> Action:
    name = re.sub(r"_(e32|e64|dpp|sdwa)$", "", opcode.removeprefix("v_"))
    if name.startswith("pk_"):
        return _packed(name.removeprefix("pk_"), operands)
    if name.startswith("fma_mix"):
        return _mixed(name, operands)
    if name in ("readfirstlane_b32", "readlane_b32", "writelane_b32"):
        return _one_lane(name, operands)
    if name in ("permlane16_swap_b32", "permlane32_swap_b32", "swap_b32"):
        return _swap(int(name[8:10]) if "lane" in name else 0, operands)
    return _lane_by_lane(name, operands)


def _lane_by_lane(name: str, operands: OperandList) -> Action:
    places = [*range(len(operands)), *[0] * name.startswith(_ACCUMULATING)]
    if name == "bitop3_b32":
        kinds, formula = ["b32"] * 4, truth_table(operands.number("bitop3"))
    else:
        found, formula = formula_of(name.replace("cmpx", "cmp"), len(places))
        kinds = list(found)
    if len(kinds) != len(places):
        raise NotEmulated("this number of operands")
    results = 1 + (kinds[1] == "flag")
    dpp = _dpp(operands)
    sources = [
        _source(operands, place, kinds[results + at], f"src{at}_sel", dpp[0] if dpp and not at else None)
        for at, place in enumerate(places[results:])
    ]
    flag = operands.span(results - 1).first if "flag" in kinds else None
    write = None if kinds[0] == "flag" else _result(operands, kinds[0])

    def action(wave: Wavefront) -> None:
        outcome = formula(*[read(wave) for read in sources])
        value, flags = outcome if results == 2 else (outcome, outcome)
        enabled = dpp[1](wave) if dpp else None
        if write:
            write(wave, value, enabled)
        if flag is not None:
            mask = mask_of(flags & (wave.active if enabled is None else enabled))
            for first in (flag, EXEC) if "cmpx" in name else (flag,):
                wave.set_scalar(first, 2, mask)

    return action


def _source(operands: OperandList, index: int, kind: str, selector: str, origins: Array | None) -> LaneReader:
    if kind == "mask":
        mask = operands.scalar(index, "b64")
        return lambda wave: lanes_of(mask(wave))
    operand, read = operands.operands[index], operands.lanes(index, kind if width(kind) != 24 else "b32")
    part = operands.word(selector, "DWORD")
    sign = np.int64(1) << np.int64(width(kind) - 1)

    def source(wave: Wavefront) -> Array:
        bits = read(wave)
        if origins is not None:
            bits = np.where((origins >= 0) & wave.active[origins], bits[origins], 0)
        if part != "DWORD":
            bits = selected(bits, part, is_signed=operand.sext)
        if operand.abs:
            bits = bits & ~sign
        return wave.values(kind, bits ^ sign if operand.neg else bits)

    return source


def _result(operands: OperandList, kind: str) -> Callable[[Wavefront, Array, Array | None], None]:
    """A result of 16 bits clears the high half."""
    first, finish = operands.span(0).first, _output_modifiers(operands, kind)
    start, size = field_of(operands.word("dst_sel", "DWORD"))
    unused = operands.word("dst_unused", "UNUSED_PRESERVE")

    def write(wave: Wavefront, value: Array, enabled: Array | None) -> None:
        bits = wave.bits(kind, finish(value))
        if size < 32:
            bits = decoded(f"{'i' if unused == 'UNUSED_SEXT' else 'u'}{size:02}", bits) << start
            if unused == "UNUSED_PRESERVE":
                bits |= wave.vgprs[first] & (WORD ^ (1 << size) - 1 << start)
        wave.set_vector(first, bits, enabled)
        if width(kind) == 64:
            wave.set_vector(first + 1, bits >> 32, enabled)

    return write


def _output_modifiers(operands: OperandList, kind: str) -> Callable[[Array], Array]:
    factor = operands.number("mul", 1) / operands.number("div", 1)
    if not operands.number("clamp"):
        return (lambda value: value) if factor == 1 else lambda value: value * factor
    if kind[0] == "f":
        return lambda value: np.fmin(np.fmax(value * factor, 0), 1) + 0.0
    least = -(1 << width(kind) - 1) * (kind[0] == "i")
    return lambda value: value.clip(least, least + (1 << width(kind)) - 1)


def _dpp(operands: OperandList) -> tuple[Array, LaneReader] | None:
    """The lane from which each takes its first source, and the lanes that write."""
    if "quad_perm" in operands.unread:
        origins = LANE - LANE % 4 + np.array(operands.flags("quad_perm"))[LANE % 4]
    elif control := next((name for name in _DPP if name in operands.unread), None):
        origins = _DPP[control](operands.number(control))
    else:
        return None
    rows, banks = operands.number("row_mask", 15), operands.number("bank_mask", 15)
    unmasked = rows >> LANE // 16 & banks >> _IN_ROW // 4 & 1 != 0
    reads_zero = operands.number("bound_ctrl", -1) >= 0  # the assembler sets the bit for `:0` too
    return origins, lambda wave: wave.active & unmasked & (reads_zero | (origins >= 0) & wave.active[origins])


def _packed(name: str, operands: OperandList) -> Action:
    kind, first = name[-3:], operands.span(0).first
    selectors = operands.flags("op_sel"), operands.flags("op_sel_hi", 1)
    negations = operands.flags("neg_lo"), operands.flags("neg_hi")
    if name == "mov_b32":
        moves = [operands.lanes(1 + half, word=selectors[0][half]) for half in (0, 1)]
        return lambda wave: wave.set_vector(slice(first, first + 2), np.array([one(wave) for one in moves]))
    formula = fused if name == "fma_f16" else formula_of(name, len(operands))[1]
    finish, is_wide = _output_modifiers(operands, kind), width(kind) == 32

    def source(half: int, at: int) -> LaneReader:
        chosen, sign = selectors[half][at], negations[half][at] << width(kind) - 1
        read = operands.lanes(1 + at, kind if operands.spans[1 + at] is None else "b32", chosen * is_wide)
        return lambda wave: wave.values(kind, read(wave) >> 16 * chosen * (not is_wide) ^ sign)

    halves = [[source(half, at) for at in range(len(operands) - 1)] for half in (0, 1)]

    def action(wave: Wavefront) -> None:
        low, high = (wave.bits(kind, finish(formula(*[read(wave) for read in half]))) for half in halves)
        wave.set_vector(first, low if is_wide else low | high << 16)
        if is_wide:
            wave.set_vector(first + 1, high)

    return action


def _mixed(name: str, operands: OperandList) -> Action:
    """`op_sel_hi` makes a source an f16, of the half that `op_sel` names."""
    first, finish = operands.span(0).first, _output_modifiers(operands, "f32")
    halves, are_short = operands.flags("op_sel"), operands.flags("op_sel_hi")
    for at in range(3):
        operands.unread[f"src{at}_sel"] = f"WORD_{halves[at]}" if are_short[at] else "DWORD"
    sources = [
        _source(operands, 1 + at, ("f32", "f16")[are_short[at]], f"src{at}_sel", None) for at in range(3)
    ]

    def action(wave: Wavefront) -> None:
        bits = wave.bits("f32", finish(fused(*[read(wave) for read in sources])))
        if name != "fma_mix_f32":
            start = 16 * ("hi" in name)
            bits = wave.bits("f16", decoded("f32", bits)) << start | wave.vgprs[first] & 0xFFFF0000 >> start
        wave.set_vector(first, bits)

    return action


def _one_lane(name: str, operands: OperandList) -> Action:
    first, read = operands.span(0).first, operands.lanes(1)
    lane = operands.scalar(2) if len(operands) > 2 else lambda wave: int(wave.active.argmax())
    if name == "writelane_b32":
        return lambda wave: wave.set_vector(first, read(wave), np.equal(LANE, lane(wave) % 64))
    return lambda wave: wave.set_scalar(first, 1, int(read(wave)[lane(wave) % 64]))


def _swap(size: int, operands: OperandList) -> Action:
    """The odd groups of `size` lanes of one register change places with the even groups of the other."""
    one, other = operands.span(0).first, operands.span(1).first
    is_odd = LANE & size == size

    def action(wave: Wavefront) -> None:
        from_one, from_other = wave.vgprs[one][LANE ^ size], wave.vgprs[other][LANE ^ size]
        wave.set_vector(one, from_other, wave.active & is_odd)
        wave.set_vector(other, from_one, wave.active & is_odd[LANE ^ size])

    return action
