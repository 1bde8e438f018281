"""An instruction's operands, as functions that read and write a wave's registers."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from shadowfill.emulator.formats import Array, encoded, width
from shadowfill.emulator.record import NotEmulated
from shadowfill.emulator.wavefront import EXEC, M0, VCC, VGPRS, Wavefront
from shadowfill.ir.amdgpu.syntax import parse_operand
from shadowfill.ir.instruction import Instruction, Operand

LaneReader = Callable[[Wavefront], Array]
ScalarReader = Callable[[Wavefront], int]

_PAIRS = {"flat_scratch": 102, "xnack_mask": 104, "vcc": VCC, "exec": EXEC}
_SPECIAL = {f"{name}_{half}": at + (half == "hi") for name, at in _PAIRS.items() for half in ("lo", "hi")}
_SPECIAL["m0"] = M0


@dataclass(frozen=True)
class RegisterSpan:
    """AGPRs lie behind the VGPRs in one file, as they do in the hardware."""

    is_vector: bool
    first: int
    count: int

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + self.count)

    @property
    def mask(self) -> int:
        return (1 << self.count) - 1 << self.first + VGPRS * (not self.is_vector)


class OperandList:
    """A modifier that no one has asked for by the end of decoding is not emulated."""

    def __init__(self, instruction: Instruction, accum_offset: int):
        self.operands = instruction.operands
        self.spans = [_span(operand, accum_offset) for operand in self.operands]
        self.unread = dict(instruction.modifiers)

    def __len__(self) -> int:
        return len(self.operands)

    def span(self, index: int) -> RegisterSpan:
        if (span := self.spans[index]) is None:
            raise NotEmulated(f"the operand {self.operands[index].text}")
        return span

    def number(self, name: str, default: int = 0) -> int:
        value = self.unread.pop(name, default)
        if not isinstance(value, int):
            raise NotEmulated(f"{name}:{value}")
        return int(value)

    def word(self, name: str, default: str) -> str:
        return str(self.unread.pop(name, default))

    def flags(self, name: str, default: int = 0) -> tuple[int, ...]:
        """A list such as `op_sel:[0,1]`, with an item for each of four operands."""
        value = self.unread.pop(name, ())
        if not isinstance(value, tuple):
            raise NotEmulated(f"{name}:{value}")
        return (*value, *[default] * 4)[:4]

    def constant(self, index: int, kind: str) -> int:
        value, bits = self.operands[index].constant, width(kind)
        if value is None:
            raise NotEmulated(f"the operand {self.operands[index].text}")
        if isinstance(value, float):
            value = int(encoded(kind if "f" in kind else f"f{bits}", np.array([value]))[0])
        elif kind == "f64" and 64 < value < 1 << 32:  # a literal is the high word
            value <<= 32
        return value % (1 << bits)

    def scalar(self, index: int, kind: str = "b32") -> ScalarReader:
        text = self.operands[index].text.removeprefix("src_")
        if text == "scc":
            return lambda wave: int(wave.scc)
        if text in ("vccz", "execz"):
            return lambda wave: int(not wave.scalar(_PAIRS[text[:-1]], 2))
        if span := self.spans[index]:
            return lambda wave: wave.scalar(span.first, span.count)
        value = 0 if text == "off" else self.constant(index, kind)
        return lambda wave: value

    def lanes(self, index: int, kind: str = "b32", word: int = 0) -> LaneReader:
        """The bits in each lane, as int64. A constant is the same in every `word`."""
        span, is_wide = self.spans[index], width(kind) == 64
        if span is None:
            value = 0 if self.operands[index].text == "off" else self.constant(index, kind)
            same = np.full(64, value, np.uint64).view(np.int64)
            return lambda wave: same
        first = span.first + word
        if not span.is_vector:
            return lambda wave: np.full(64, wave.scalar(first, 1 + is_wide), np.uint64).view(np.int64)
        if is_wide:
            return lambda wave: wave.vgprs[first + 1].astype(np.int64) << 32 | wave.vgprs[first]
        return lambda wave: wave.vgprs[first].astype(np.int64)


def _span(operand: Operand, accum_offset: int) -> RegisterSpan | None:
    registers = (parse_operand(operand.text) if operand.is_alias else operand).registers
    if not registers or registers[0] == "scc":
        return None
    name = registers[0]
    if name in _SPECIAL:
        return RegisterSpan(False, _SPECIAL[name], len(registers))
    if name[0] not in "vas":
        raise NotEmulated(f"the register {name}")
    return RegisterSpan(name[0] != "s", int(name[1:]) + accum_offset * (name[0] == "a"), len(registers))
