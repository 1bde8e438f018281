"""How many bytes the assembler makes of an instruction."""

from functools import lru_cache

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.instruction import Instruction, Operand
from shadowfill.targets.amdgpu.chip import CHIPS
from shadowfill.targets.amdgpu.encoding import best_fit, is_inline
from shadowfill.targets.amdgpu.forms import Fit, Slot, operand_file

_WORD = 4
_ONE_WORD = ("e32", "salu")  # only these can have a literal behind them


def size_of(instruction: Instruction) -> int | None:
    """None if the opcode is unknown, or if the size hangs on a type that the tables do not give."""
    return _size(instruction.text)


@lru_cache(maxsize=1 << 15)
def _size(text: str) -> int | None:
    instruction = parse_instruction(text)
    # An opcode has one size on all the chips that have it.
    fit = next(filter(None, (best_fit(instruction, isa) for isa in CHIPS)), None)
    if fit is None:
        return _WORD if instruction.mnemonic == "s_waitcnt" else None
    if fit.form.encoding not in _ONE_WORD:
        return _WORD * (4 if instruction.mnemonic.startswith("v_mfma_scale") else 2)
    literals = _literals(instruction, fit)
    return 2 * _WORD if True in literals else None if None in literals else _WORD


def _literals(instruction: Instruction, fit: Fit) -> set[bool | None]:
    if instruction.mnemonic == "s_setreg_imm32_b32":
        return {True}
    if "lit(" in instruction.text:
        return {None}
    placed = zip(instruction.operands, fit.slots, strict=True)
    return {
        fit.form.is_valu if slot.kind == "number" else _is_literal(instruction.mnemonic, operand, slot)
        for operand, slot in placed
    }


def _is_literal(mnemonic: str, operand: Operand, slot: Slot) -> bool | None:
    if operand_file(operand):
        return False
    if operand.neg or operand.abs:
        return None
    widths = (64,) if slot.width == 2 else (16, 32) if "16" in mnemonic else (32,)
    answers = {not is_inline(operand.constant, bits) for bits in widths}
    is_short_integer = "i16" in mnemonic or "u16" in mnemonic or "b16" in mnemonic
    return (
        None
        if len(answers) > 1 or (is_short_integer and isinstance(operand.constant, float))
        else any(answers)
    )
