"""In which orders the two halves of a packed f32 instruction may stand in for it."""

from typing import Literal

from shadowfill.ir.instruction import Instruction, Register
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.encoding import encoding_faults
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.packed import halves

Order = Literal["low_first", "high_first"]

_BY_SHAPE: dict[object, frozenset[Order]] = {}


def legal_orders(effects: Effects, machine: Machine) -> frozenset[Order]:
    """Those in which both halves are encodable, and Z3 proves that they write the same bits."""
    if not effects.opcode.startswith("v_pk_"):
        return frozenset()
    shape = (machine.isa, *_shape(effects.instruction))
    if shape not in _BY_SHAPE:
        _BY_SHAPE[shape] = _decide(effects, machine)
    return _BY_SHAPE[shape]


def _shape(instruction: Instruction) -> tuple[object, ...]:
    """The instruction, but for which registers it names: their files, alignment and overlaps count."""
    numbers: dict[Register, int] = {}

    def place(register: Register) -> tuple[str, bool, int]:
        return (
            register.rstrip("0123456789"),
            register[-1] in "02468",
            numbers.setdefault(register, len(numbers)),
        )

    operands = (
        (
            *map(place, operand.registers),
            operand.neg,
            operand.abs,
            "" if operand.text[-1] == "]" else operand.text,
        )
        for operand in instruction.operands
    )
    return instruction.mnemonic, *operands, *instruction.modifiers.items()


def _decide(effects: Effects, machine: Machine) -> frozenset[Order]:
    parts = [machine.decode(half) for half in halves(effects) or ()]
    if not parts or any(encoding_faults(part, machine.isa) for part in parts):
        return frozenset()
    orders: dict[Order, list[Effects]] = {"low_first": parts, "high_first": parts[::-1]}
    from shadowfill.oracle.semantics.lanes import stands_in

    return frozenset(order for order, code in orders.items() if stands_in(effects, code))
