"""The MFMAs. They read and write all lanes, whatever EXEC says.

Products are summed in float64 and rounded once, so the last bits may differ from the hardware's.
"""

import re
from collections.abc import Callable

import numpy as np

from shadowfill.emulator.formats import Array, decoded, encoded
from shadowfill.emulator.operands import OperandList
from shadowfill.emulator.record import NotEmulated
from shadowfill.emulator.wavefront import LANE, Action, Wavefront
from shadowfill.ir.small_floats import small_floats

_OPCODE = re.compile(
    r"v_mfma_(scale_)?([fi]32)_(\d+)x\d+x\d+(?:_\d+b)?_?(f32|f16|bf16|i8|f8f6f4|[fb][pf]8_[fb][pf]8)(?:_1k)?"
)
_EIGHT_BITS = {"fp8": "e4m3", "bf8": "e5m2"}
_BY_NUMBER = {0: "e4m3", 1: "e5m2", 4: "e2m1"}  # what `cbsz` and `blgp` say of an f8f6f4 factor


def matrix_action(opcode: str, operands: OperandList, chip: str) -> Action:
    match = _OPCODE.fullmatch(opcode.removesuffix("_e64"))
    if not match:
        raise NotEmulated("this opcode")
    kind, size, result = match[2], int(match[3]), operands.span(0)
    blocks = result.count * 64 // size**2
    formats = _formats(match[4], operands, chip)
    if match[1] and formats != ["e2m1"] * 2:
        raise NotEmulated("scales on factors other than fp4")
    factors = [_factor(operands, 1 + side, formats[side]) for side in (0, 1)]
    scales = _scales(operands) if match[1] else None
    block, row, column = _result_layout(size, result.count)
    addend, constant = operands.spans[3], operands.lanes(3, kind)

    def action(wave: Wavefront) -> None:
        sides = [read(wave) for read in factors]
        if scales:
            sides = [side * scale(wave)[:, None] for side, scale in zip(sides, scales, strict=True)]
        # The lanes count rows first, then blocks, then groups of K.
        a, b = (x.reshape(-1, blocks, size, x.shape[1]).transpose(1, 2, 0, 3) for x in sides)
        products = np.einsum("bigk,bjgk->bij", a, b)[block, row, column]
        bits = wave.vgprs[addend.rows].astype(np.int64) if addend else constant(wave)
        wave.vgprs[result.rows] = encoded(kind, products + wave.values(kind, bits))

    return action


def _formats(name: str, operands: OperandList, chip: str) -> list[str]:
    if name == "f8f6f4":
        formats = [_BY_NUMBER.get(operands.number(side), "") for side in ("cbsz", "blgp")]
        if "" in formats or formats.count("e2m1") == 1:
            raise NotEmulated("factors of 6 bits, or of two widths")
        return formats
    if "_" in name:
        return [_EIGHT_BITS[side] + "fnuz" * (chip == "gfx942") for side in name.split("_")]
    return [name, name]


def _factor(operands: OperandList, index: int, name: str) -> Callable[[Wavefront], Array]:
    """The values that each lane holds, as a row."""
    rows = operands.span(index).rows

    def read(wave: Wavefront) -> Array:
        words = np.ascontiguousarray(wave.vgprs[rows].T)
        if name in ("f32", "f16", "bf16"):
            return wave.values(name, words.view(np.uint32 if name == "f32" else np.uint16).astype(np.int64))
        if name == "i8":
            return words.view(np.int8).astype(np.int64)
        codes = words.view(np.uint8)
        if name == "e2m1":
            codes = np.stack([codes & 15, codes >> 4], axis=2).reshape(64, -1)
        values: Array = small_floats(name)[codes]
        return np.nan_to_num(values, nan=1) if wave.setting.is_guessed else values

    return read


def _scales(operands: OperandList) -> list[Callable[[Wavefront], Array]]:
    """A lane's scale is a power of two, in the byte that the two selectors name."""
    low, high = operands.flags("op_sel"), operands.flags("op_sel_hi")

    def scale(side: int) -> Callable[[Wavefront], Array]:
        read, start = operands.lanes(4 + side), 8 * low[side] + 16 * high[side]
        return lambda wave: 2.0 ** (decoded("u08", read(wave) >> start) - 127)

    return [scale(0), scale(1)]


def _result_layout(size: int, count: int) -> tuple[Array, Array, Array]:
    """The block, row and column of each register's lanes. Four registers hold four rows of a column."""
    register = np.arange(count)[:, None]
    quad = register // 4 * (64 // size) + LANE // size
    return quad // (size // 4), quad % (size // 4) * 4 + register % 4, LANE % size + 0 * register
