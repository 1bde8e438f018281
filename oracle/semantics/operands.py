"""The value of an AMDGPU operand, as the opcode's type and the selectors have it."""

from collections.abc import Callable

from shadowfill.ir.instruction import Instruction, Operand, Register
from shadowfill.oracle.semantics.arithmetic import fabs, fneg
from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.terms import Term, concat, constant, extract, uncertain
from shadowfill.targets.amdgpu.forms import is_status_bit

Read = Callable[[Register], Term]

INLINE_INTEGERS = range(-16, 65)
_INLINE_FLOATS = (0.0, 0.5, 1.0, 2.0, 4.0)


class NotModelled(Exception):
    """This form of an opcode has no exact meaning here, so it stays an uninterpreted function."""


def selector(instruction: Instruction, name: str, index: int, default: int = 0) -> int:
    """One bit of `op_sel` or its like. The assembler fills a short list with zeros."""
    bits = instruction.modifiers.get(name)
    if bits is None:
        return default
    if not isinstance(bits, tuple):
        raise NotModelled
    return bits[index] if index < len(bits) else 0


def whole(operand: Operand, bits: int, read: Read, *, is_float: bool = False) -> Term:
    """The operand's low `bits`, before any negation."""
    if operand.constant is not None:
        return literal(operand.constant, bits, is_float=is_float)
    _expect_registers(operand, (bits + 31) // 32)
    return extract(concat(*map(read, operand.registers)), 0, bits)


def half(operand: Operand, bits: int, high: int, read: Read) -> Term:
    """One element of a pair of `bits` each. Only its own register is read."""
    if operand.constant is not None:
        low = whole(operand, bits, read)
        if not high or low.value == 0:
            return low
        return uncertain("what a selector of 1 reads from an inline constant", [low], bits)
    _expect_registers(operand, bits // 16)
    return read(operand.registers[high]) if bits == 32 else extract(read(operand.registers[0]), 16 * high, 16)


def with_sign(operand: Operand, value: Term) -> Term:
    value = fabs(value) if operand.abs else value
    return fneg(value) if operand.neg else value


def _expect_registers(operand: Operand, count: int) -> None:
    if len(operand.registers) != count or is_status_bit(operand):
        raise NotModelled


def literal(number: int | float, bits: int, *, is_float: bool = False) -> Term:
    """A constant in an operand of `bits`, which `is_float` if its opcode takes it for a float."""
    return constant(_pattern(number, bits, is_float), bits)


def _pattern(number: int | float, bits: int, is_float: bool) -> int:
    if isinstance(number, int):
        if bits < 64 or number in INLINE_INTEGERS:
            return number
        if is_float and 0 <= number < 1 << 32:
            return number << 32  # a literal is the high dword of an f64
        if not is_float and 0 <= number < 1 << 31:
            return number
        raise NotModelled
    try:
        pattern = FORMATS[bits].encode(number)
    except OverflowError:
        raise NotModelled from None
    if bits == 64 and (pattern & 0xFFFFFFFF or not (is_float or abs(number) in _INLINE_FLOATS)):
        raise NotModelled
    return pattern
