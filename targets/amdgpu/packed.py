"""Packed f32 operations: which registers each half reads, and the two plain instructions they equal."""

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.instruction import Instruction, Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.encoding import is_inline
from shadowfill.targets.amdgpu.forms import is_status_bit, operand_file

_PLAIN = {"v_pk_add_f32": "v_add_f32_e64", "v_pk_mul_f32": "v_mul_f32_e64", "v_pk_fma_f32": "v_fma_f32"}
_SELECTORS = ("op_sel", "op_sel_hi")
_NEGATIONS = ("neg_lo", "neg_hi")


def modifier_bit(instruction: Instruction, name: str, source: int) -> int:
    """One entry of a list such as `op_sel`. An omitted op_sel_hi is all ones; a short list ends in zeros."""
    bits = instruction.modifiers.get(name)
    if not isinstance(bits, tuple):
        return int(name == "op_sel_hi")
    return int(source < len(bits) and bits[source] != 0)


def picked_registers(instruction: Instruction, opcode: str, source: int) -> tuple[Register, ...]:
    """The registers of a packed f32 source that either half reads."""
    operand = instruction.operands[source + 1]
    if not operand.registers or is_status_bit(operand):
        return operand.registers
    selectors = _SELECTORS[:1] if opcode == "v_pk_mov_b32" else _SELECTORS
    picked = {modifier_bit(instruction, name, source) for name in selectors}
    return tuple(operand.registers[index] for index in sorted(picked))


def halves(effects: Effects) -> tuple[Instruction, Instruction] | None:
    """Each half reads what the packed op read: whether one may follow the other is not decided here."""
    if effects.opcode not in _PLAIN or Trait.FENCE in effects.traits:
        return None
    low, high = (_half(effects, half) for half in (0, 1))
    return (low, high) if low and high else None


def _half(effects: Effects, half: int) -> Instruction | None:
    instruction = effects.instruction
    result, *sources = instruction.operands
    words, scalars = [result.registers[half]], set()
    for index, source in enumerate(sources):
        selector = modifier_bit(instruction, _SELECTORS[half], index)
        is_negated = modifier_bit(instruction, _NEGATIONS[half], index)
        if source.neg or source.abs or is_status_bit(source):
            return None
        if source.registers:
            words.append("-" * is_negated + source.registers[selector])
            scalars |= {source.registers[selector]} if operand_file(source) == "s" else set()
        elif selector == 0 and is_inline(source.constant, 32):
            words.append(f"neg({source.text})" if is_negated else source.text)
        else:  # what hardware reads as the high dword of a constant is not documented
            return None
    if len(scalars) > 1:  # the constant bus carried the pair as one value
        return None
    clamp = " clamp" * bool(instruction.modifiers.get("clamp"))
    return parse_instruction(f"{_PLAIN[effects.opcode]} {', '.join(words)}{clamp}", instruction.line)
