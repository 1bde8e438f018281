"""Takes a kernel's scratch memory for more vector registers, where nothing can tell the two apart.

Scratch is private to its lane and ends with the kernel. If each access to it names a constant address within
the kernel's share, a store is a move to a register that no text can name, and a load a move back. The
lint still sees the real instructions, and so the waits that their registers need.
"""

import re
from dataclasses import replace

from shadowfill.ir.instruction import Register
from shadowfill.ir.loops import innermost_loops
from shadowfill.oracle.checker.segments import Side
from shadowfill.targets.amdgpu.effects import Effects, Trait

_SPILL = re.compile(r"scratch_(load|store)_dword(x[234])?")
_FIRST_SLOT = 1000  # as the number of a VGPR


def with_slots(before: Side, after: Side) -> tuple[Side, Side] | None:
    """None if neither has a spill, or if either may reach scratch in another way."""
    size = min(side.function.descriptor.get("private_segment_fixed_size", 0) for side in (before, after))
    moves: dict[Effects, Effects] = {}
    for effects in (*before.code, *after.code) if size and before.is_kernel else ():
        is_hidden = Trait.OPAQUE in effects.traits or Trait.INDEXING in effects.traits
        if is_hidden and not effects.instruction.mnemonic.endswith("align"):
            return None
        if any("scratch" in access.spaces for access in effects.accesses):
            if (move := _as_move(effects, size)) is None:
                return None
            moves[effects] = move
        elif effects.opcode.startswith("s_setreg") or any("flat_scratch" in one for one in effects.writes):
            return None

    def moving(side: Side) -> Side:
        decoded = {effects.instruction: moves.get(effects, effects) for effects in side.code}
        return Side(side.function, decoded.__getitem__, is_kernel=True)

    return (moving(before), moving(after)) if moves else None


def spills_in_loops(side: Side) -> set[tuple[str, object]]:
    code = (one for loop in innermost_loops(side.function) for at in loop.blocks for one in side.blocks[at])
    return {(one.opcode, one.instruction.modifiers.get("offset", 0)) for one in code if _is_spill(one)}


def moved(effects: Effects) -> dict[Register, Register]:
    """For a spill that was made a move, the source of each result."""
    is_move = not effects.accesses and _is_spill(effects)
    return dict(zip(effects.writes, effects.reads, strict=False)) if is_move else {}


def _is_spill(effects: Effects) -> bool:
    return effects.opcode.startswith("scratch_") and bool(_SPILL.fullmatch(effects.opcode))


def _as_move(effects: Effects, size: int) -> Effects | None:
    instruction = effects.instruction
    named = [operand.registers for operand in instruction.operands if operand.text != "off"]
    offset = instruction.modifiers.get("offset", 0)
    if not _is_spill(effects) or len(named) != 1 or instruction.modifiers.keys() - {"offset"}:
        return None
    if not isinstance(offset, int) or offset % 4 or not 0 <= offset <= size - 4 * len(named[0]):
        return None
    slots = tuple(f"v{_FIRST_SLOT + offset // 4 + index}" for index in range(len(named[0])))
    sources, results = (slots, named[0]) if Trait.LOAD in effects.traits else (named[0], slots)
    implicit = (register for register in effects.reads if register not in named[0])
    return replace(effects, reads=(*sources, *implicit), writes=results, roles={}, accesses=())
