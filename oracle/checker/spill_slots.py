"""Takes a kernel's spill slots for more registers, where nothing can tell the two apart.

Scratch is private to its lane and ends with the kernel. If each access to it names a constant address within
the kernel's share, a store is a move to a register that no text can name, and a load a move back. So it is
with the lanes of a VGPR that is only read and written lane by lane, by number. The lint still sees the real
instructions, and so the waits that their registers need.
"""

import re
from dataclasses import replace

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.ir.loops import innermost_loops
from shadowfill.oracle.checker.scratch_descriptor import scratch_buffer_accesses
from shadowfill.oracle.checker.segments import Side
from shadowfill.targets.amdgpu.effects import Effects, Trait

_SPILL = re.compile(r"scratch_(load|store)_dword(x[234])?|buffer_(load|store)_dword")
_MOVE = "a spill or reload"  # as an opcode
_FIRST_SLOT = 1000  # as the number of a register


def with_slots(before: Side, after: Side) -> tuple[Side, Side] | None:
    """None if neither has a slot that nothing else can reach."""
    code = (*before.code, *after.code)
    if not before.is_kernel or any(map(_is_hidden, code)):
        return None
    moves = _lane_moves(code) | _scratch_moves(before, after)

    def moving(side: Side) -> Side:
        decoded = {effects.instruction: moves.get(effects, effects) for effects in side.code}
        return Side(side.function, decoded.__getitem__, is_kernel=True)

    return (moving(before), moving(after)) if moves else None


def slots_in_loops(side: Side) -> set[tuple[Register, int]]:
    """For a side whose spills were made moves: each slot with 0 if it is written, and with 1 if read."""
    code = (one for loop in innermost_loops(side.function) for at in loop.blocks for one in side.blocks[at])
    ends = ((name, end) for one in code for pair in moved(one).items() for end, name in enumerate(pair))
    return {(name, end) for name, end in ends if int(name[1:]) >= _FIRST_SLOT}


def moved(effects: Effects) -> dict[Register, Register]:
    """For a spill that was made a move, the source of each result."""
    return dict(zip(effects.writes, effects.reads, strict=False)) if effects.opcode == _MOVE else {}


def _is_hidden(effects: Effects) -> bool:
    is_unknown = Trait.OPAQUE in effects.traits or Trait.INDEXING in effects.traits
    return is_unknown and not effects.instruction.mnemonic.endswith("align")


def _move(
    effects: Effects, results: tuple[Register, ...], sources: tuple[Register, ...], unit: Trait
) -> Effects:
    lanes = ("exec_lo", "exec_hi") if unit is Trait.VALU else ()
    bare = replace(effects.instruction, operands=(), modifiers={})
    return Effects(bare, _MOVE, frozenset({unit}), (*sources, *lanes), results)


def _lane_moves(code: tuple[Effects, ...]) -> dict[Effects, Effects]:
    # The lanes of v0 start as work-item ids, which no SGPR does.
    holders = {one.writes[0] for one in code if one.opcode == "v_writelane_b32"} - {"v0"}
    moves: dict[Effects, tuple[Register, Effects]] = {}
    for effects in code if holders else ():
        operands, writes = effects.instruction.operands, effects.opcode == "v_writelane_b32"
        if writes or effects.opcode == "v_readlane_b32":
            holder, scalar, lane = operands if writes else (operands[1], operands[0], operands[2])
            is_named = isinstance(lane.constant, int) and 0 <= lane.constant < 64
            if is_named and [*map(register_file, (*holder.registers, *scalar.registers))] == ["v", "s"]:
                (name,) = holder.registers
                slot = (f"s{_FIRST_SLOT + 64 * int(name[1:]) + int(lane.constant or 0)}",)
                results, sources = (slot, scalar.registers) if writes else (scalar.registers, slot)
                moves[effects] = name, _move(effects, results, sources, Trait.SALU)
                continue
        holders -= effects.read_set | effects.write_set
    return {effects: move for effects, (name, move) in moves.items() if name in holders}


def _scratch_moves(before: Side, after: Side) -> dict[Effects, Effects]:
    size = min(side.function.descriptor.get("private_segment_fixed_size", 0) for side in (before, after))
    moves: dict[Effects, Effects] = {}
    for side in (before, after) if size else ():
        if (through_buffer := scratch_buffer_accesses(side)) is None:
            return {}
        for effects in side.code:
            is_other_buffer = effects.opcode.startswith("buffer") and effects not in through_buffer
            if any("scratch" in access.spaces for access in effects.accesses) and not is_other_buffer:
                if (move := _as_move(effects, size)) is None:
                    return {}
                moves[effects] = move
            elif effects.opcode.startswith("s_setreg") or any(
                "flat_scratch" in one for one in effects.writes
            ):
                return {}
    return moves


def _as_move(effects: Effects, size: int) -> Effects | None:
    instruction = effects.instruction
    offset = instruction.modifiers.get("offset", 0)
    if not _SPILL.fullmatch(effects.opcode) or instruction.modifiers.keys() - {"offset"}:
        return None
    match [*instruction.operands]:
        case [data, index, _, base] if index.text == "off" and base.constant == 0:
            named = [data.registers]
        case operands:
            named = [operand.registers for operand in operands if operand.text != "off"]
    if (
        len(named) != 1
        or not isinstance(offset, int)
        or offset % 4
        or not 0 <= offset <= size - 4 * len(named[0])
    ):
        return None
    slots = tuple(f"v{_FIRST_SLOT + offset // 4 + index}" for index in range(len(named[0])))
    ends = (named[0], slots) if Trait.LOAD in effects.traits else (slots, named[0])
    return _move(effects, *ends, Trait.VALU)
