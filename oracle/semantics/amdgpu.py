"""What an AMDGPU instruction leaves in the registers that it writes, in a lane that is active.

Only the commonest opcodes are opened here. The others stay one term each, which keeps its form from trip
to trip of a loop; `definitions` opens them where two values have to be compared.
"""

from collections.abc import Callable
from contextlib import suppress

from shadowfill.ir.instruction import Instruction, Register
from shadowfill.oracle.semantics.float_opcodes import float_meaning
from shadowfill.oracle.semantics.mode import set_mode
from shadowfill.oracle.semantics.operands import NotModelled, Read, half, selector, whole
from shadowfill.oracle.semantics.terms import (
    Term,
    concat,
    constant,
    extract,
    integer,
    select,
    signed,
)
from shadowfill.oracle.semantics.uninterpreted import operation
from shadowfill.targets.amdgpu.effects import Effects, Trait

__all__ = ["first_result", "operation", "results"]


def _shift(op: str, value: Term, amount: Term) -> Term:
    return integer(op, value, concat(extract(amount, 0, 5), constant(0, 27)))


def _low_24(value: Term) -> Term:
    return concat(extract(value, 0, 24), constant(0, 8))


_MOVES = {
    **dict.fromkeys(("v_mov_b32", "s_mov_b32"), 32),
    **dict.fromkeys(("v_accvgpr_read_b32", "v_accvgpr_write_b32", "v_accvgpr_mov_b32"), 32),
    **dict.fromkeys(("v_mov_b64", "s_mov_b64"), 64),
}
_INTEGER: dict[str, Callable[..., Term]] = {
    "v_not_b32": lambda x: integer("xor", x, constant(-1)),
    "v_and_b32": lambda x, y: integer("and", x, y),
    "v_or_b32": lambda x, y: integer("or", x, y),
    "v_xor_b32": lambda x, y: integer("xor", x, y),
    "v_add_u32": lambda x, y: integer("add", x, y),
    "v_sub_u32": lambda x, y: integer("sub", x, y),
    "v_subrev_u32": lambda x, y: integer("sub", y, x),
    "v_mul_lo_u32": lambda x, y: integer("mul", x, y),
    "v_mul_u32_u24": lambda x, y: integer("mul", _low_24(x), _low_24(y)),
    "v_min_u32": lambda x, y: integer("umin", x, y),
    "v_max_u32": lambda x, y: integer("umax", x, y),
    "v_lshlrev_b32": lambda x, y: _shift("shl", y, x),
    "v_lshrrev_b32": lambda x, y: _shift("lshr", y, x),
    "v_ashrrev_i32": lambda x, y: _shift("ashr", y, x),
    "v_add3_u32": lambda x, y, z: integer("add", integer("add", x, y), z),
    "v_or3_b32": lambda x, y, z: integer("or", integer("or", x, y), z),
    "v_and_or_b32": lambda x, y, z: integer("or", integer("and", x, y), z),
    "v_xad_u32": lambda x, y, z: integer("add", integer("xor", x, y), z),
    "v_lshl_add_u32": lambda x, y, z: integer("add", _shift("shl", x, y), z),
    "v_lshl_or_b32": lambda x, y, z: integer("or", _shift("shl", x, y), z),
    "v_add_lshl_u32": lambda x, y, z: _shift("shl", integer("add", x, y), z),
    "s_lshl_b32": lambda x, y: _shift("shl", x, y),
    "s_lshr_b32": lambda x, y: _shift("lshr", x, y),
    "s_ashr_i32": lambda x, y: _shift("ashr", x, y),
}
# These take a signed 16-bit constant, and the register that they write.
_WITH_SHORT = {"s_addk_i32": "add", "s_mulk_i32": "mul"}
# Most scalar opcodes set SCC too, which is left uninterpreted.
_SCALAR = {
    **{f"s_{op}_b{bits}": (op, bits) for op in ("and", "or", "xor") for bits in (32, 64)},
    **{f"s_{op}_{sign}32": (op, 32) for op in ("add", "sub", "mul") for sign in "iu"},
}


def results(effects: Effects, read: Read, context: tuple[Term, ...] = ()) -> dict[Register, Term]:
    """A 32-bit term for each register written. `context` is as for `operation`."""
    exact: dict[Register, Term] = {}
    if Trait.OPAQUE not in effects.traits and Trait.DPP not in effects.traits:
        with suppress(NotModelled):
            exact = _written(effects.opcode, effects.instruction, read)
    if exact.keys() == effects.write_set:
        return exact
    call = operation(effects, read, context)
    return {
        register: exact.get(register) or extract(call, 32 * index, 32)
        for index, register in enumerate(effects.writes)
    }


def _written(opcode: str, instruction: Instruction, read: Read) -> dict[Register, Term]:
    operands = instruction.operands
    if opcode in ("s_setreg_b32", "s_setreg_imm32_b32"):
        mode = set_mode(read("mode"), operands[0], whole(operands[1], 32, read))
        return {"mode": mode} if mode else {}
    if opcode == "v_swap_b32":
        (first,), (second,) = (operand.registers for operand in operands)
        return {first: read(second), second: read(first)}
    value = first_result(opcode, instruction, read)
    registers = operands[0].registers
    if value.bits != 32 * len(registers):
        raise NotModelled
    return {register: extract(value, 32 * index, 32) for index, register in enumerate(registers)}


def first_result(opcode: str, instruction: Instruction, read: Read) -> Term:
    """All the bits of the first operand. Raises `NotModelled`."""
    meaning = float_meaning(opcode)
    return meaning(instruction, read) if meaning else _bitwise(opcode, instruction, read)


def _bitwise(opcode: str, instruction: Instruction, read: Read) -> Term:
    sources = instruction.operands[1:]
    allowed = {"op_sel", "op_sel_hi"} if opcode == "v_pk_mov_b32" else set()
    if instruction.modifiers.keys() - allowed or any(each.neg or each.abs or each.sext for each in sources):
        raise NotModelled
    if opcode in _MOVES:
        return whole(sources[0], _MOVES[opcode], read)
    if opcode in _INTEGER:
        return _INTEGER[opcode](*(whole(source, 32, read) for source in sources))
    if opcode in _SCALAR:
        op, bits = _SCALAR[opcode]
        return integer(op, *(whole(source, bits, read) for source in sources))
    if opcode in (*_WITH_SHORT, "s_movk_i32") and isinstance(sources[0].constant, int):
        short = constant(signed(sources[0].constant & 0xFFFF, 16))
        if opcode == "s_movk_i32":
            return short
        return integer(_WITH_SHORT[opcode], whole(instruction.operands[0], 32, read), short)
    if opcode == "s_cselect_b32":
        return select(extract(read("scc"), 0, 1), *(whole(source, 32, read) for source in sources))
    if opcode == "v_pk_mov_b32":
        # Unlike in packed arithmetic, op_sel picks both results: one from each source.
        return concat(*(half(sources[i], 32, selector(instruction, "op_sel", i), read) for i in (0, 1)))
    raise NotModelled
