"""Moves both registers of an aligned pair with one instruction."""

from collections.abc import Iterator, Sequence

from shadowfill.ir.amdgpu.syntax import parse_instruction, register_file
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.forms import forms_of
from shadowfill.targets.amdgpu.lowering.site import EXEC
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite, is_plain, moved_constant
from shadowfill.targets.amdgpu.spelling import spell_registers


def with_wide_zeros(site: LoopSite) -> dict[int, list[Effects]]:
    """The second half of a pair to be cleared clears both, which leaves the first one's move dead."""
    blocks: dict[int, list[Effects]] = {}
    # Registers that the iteration has cleared, each with whether nothing has read it since.
    starts: dict[int, dict[Register, bool]] = {site.index: {}}
    for index in site.trip:
        zeros, blocks[index] = dict(starts[index]), []
        for effects in site.blocks[index]:
            blocks[index].append(_cleared(site, effects, zeros))
        for to in site.function.blocks[index].successors:
            other = starts.get(to, zeros)
            starts[to] = {one: zeros[one] and other[one] for one in zeros.keys() & other.keys()}
    return blocks


def _cleared(site: LoopSite, effects: Effects, zeros: dict[Register, bool]) -> Effects:
    source = _moved(effects)
    is_zero = moved_constant(effects) == 0 or source in zeros
    if not (is_zero and effects.opcode == "v_mov_b32" and effects in (site.in_all_lanes or ())):
        zeros.update(dict.fromkeys(zeros.keys() & effects.read_set, False))
        for register in effects.writes:
            zeros.pop(register, None)
        return effects
    (register,), line = effects.writes, effects.instruction.line
    if zeros.get(_partner(register)):
        zeros.update(dict.fromkeys(_pair(register), False))
        return _wide(site.machine, register, None, line)
    zeros[register] = True
    return site.machine.decode(parse_instruction(f"v_mov_b32_e32 {register}, 0", line)) if source else effects


def with_wide_copies(machine: Machine, code: Sequence[Effects]) -> Iterator[Effects]:
    """The first half waits for the second, unless its registers are touched on the way."""
    result: list[Effects | None] = []
    open_halves: dict[tuple[Register, Register], int] = {}
    for effects in code:
        source = _moved(effects)
        register = effects.writes[0] if source else ""
        is_aligned = source and int(source[1:]) % 2 == int(register[1:]) % 2
        first = open_halves.get((_partner(register), _partner(source))) if source and is_aligned else None
        touched = effects.read_set | effects.write_set
        open_halves = {
            (target, origin): at
            for (target, origin), at in open_halves.items()
            if target not in touched and effects.write_set.isdisjoint((origin, *EXEC)) and at != first
        }
        if first is not None:
            result[first] = None
            result.append(_wide(machine, register, source, effects.instruction.line))
        else:
            open_halves |= {(register, source): len(result)} if source and is_aligned else {}
            result.append(effects)
    return filter(None, result)


def _moved(effects: Effects) -> Register | None:
    """The VGPR that a plain move copies."""
    if effects.opcode != "v_mov_b32" or not is_plain(effects):
        return None
    return next((one for one in effects.instruction.operands[1].registers if register_file(one) == "v"), None)


def _partner(register: Register) -> Register:
    return f"v{int(register[1:]) ^ 1}"


def _pair(register: Register) -> list[Register]:
    return sorted((register, _partner(register)), key=lambda one: int(one[1:]))


def _wide(machine: Machine, register: Register, source: Register | None, line: int) -> Effects:
    """gfx90a has no `v_mov_b64`. Elsewhere a packed move would have to wait for the matrix pipe."""
    result, value = spell_registers(_pair(register)), spell_registers(_pair(source)) if source else "0"
    if forms_of("v_mov_b64", machine.isa)[1]:
        text = f"v_mov_b64_e32 {result}, {value}"
    else:
        text = f"v_pk_mov_b32 {result}, {value}, {value}" + " op_sel:[0,1]" * bool(source)
    return machine.decode(parse_instruction(text, line))
