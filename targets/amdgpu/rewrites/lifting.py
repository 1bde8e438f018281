"""Turns a loop's instructions into operations on words."""

from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from typing import NamedTuple

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Field, Role, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.lowering.site import EXEC
from shadowfill.targets.amdgpu.lowering.whole_wave import whole_wave_registers
from shadowfill.targets.amdgpu.packed import modifier_bit
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite, is_plain, split_at_masks
from shadowfill.targets.amdgpu.rewrites.ssa import Operation, Port, SsaLoop, Stretch, Word

FILES = ("v", "a", "s")
VECTOR_MOVES = {
    ("v", "v"): "v_mov_b32",
    ("v", "a"): "v_accvgpr_read_b32",
    ("a", "v"): "v_accvgpr_write_b32",
    ("a", "a"): "v_accvgpr_mov_b32",
}
_MOVES = (*VECTOR_MOVES.values(), "s_mov_b32", "s_mov_b64", "v_mov_b64")
_IMPURE = frozenset({Trait.BRANCH, Trait.BARRIER, Trait.FENCE, Trait.HINT, Trait.MARK, Trait.WAITCNT})
_ALIKE_THROUGHOUT = EXEC | {"mode"}  # in the stretches that may change
_NOWHERE: frozenset[str] = frozenset()


class _Part(NamedTuple):
    block: int
    code: Sequence[Effects]
    has_all_lanes: bool


def lift_loop(site: LoopSite, blocks: Mapping[int, Sequence[Effects]], *, renames: bool) -> SsaLoop:
    """`blocks` stand in for the loop's own, and change EXEC where those do. Their `s_nop`s are left out."""
    assert site.in_all_lanes is not None
    parts = [
        _Part(index, code, not given or given[0] in site.in_all_lanes)
        for index in site.trip
        for given, code in zip(*map(split_at_masks, (site.blocks[index], blocks[index])), strict=True)
    ]
    live = _liveness(site, parts)
    whole_wave = whole_wave_registers(site)
    at_entry = {register: Word(register) for register in sorted(live[0][0])}
    stretches = [Stretch(None, at_entry, (), at_entry)]
    for part, (live_in, live_out) in zip(parts, live, strict=True):
        start = {register: Word(register) for register in sorted(live_in)}
        held = dict(start)
        operations = [
            lift(
                effects,
                held,
                whole_wave.get(effects, frozenset()) if renames and part.has_all_lanes else None,
                may_go=part.has_all_lanes,
            )
            for effects in part.code
            if Trait.NOP not in effects.traits
        ]
        end = {register: held[register] for register in sorted(live_out)}
        stretches.append(Stretch(part.block, start, operations, end))
    return SsaLoop(stretches, site.live_at_exit).with_invariants()


def lift(
    effects: Effects,
    held: MutableMapping[Register, Word],
    fixed: frozenset[Register] | None = frozenset(),
    *,
    may_go: bool = True,
) -> Operation:
    """`held` says what the registers hold, and is brought up to date. With None, all are `fixed`."""
    made = {register: Word(register) for register in effects.writes}

    def port(operand: int | None, registers: tuple[Register, ...], field: Field) -> Port:
        reads = (held[one] if one in field.reads else None for one in registers)
        writes = (made[one] if one in field.writes else None for one in registers)
        is_free = fixed is not None and fixed.isdisjoint(registers) and register_file(registers[0]) in FILES
        return Port(
            operand, registers, (*reads,), (*writes,), _files(effects, field) if is_free else _NOWHERE
        )

    operands = effects.instruction.operands
    ports = [port(each.operand, operands[each.operand].registers, each) for each in effects.fields]
    reads = effects.read_set.difference(_ALIKE_THROUGHOUT, *(each.reads for each in effects.fields))
    writes = effects.write_set.difference(*(each.writes for each in effects.fields))
    implicit = Field(0, (*reads,), (*writes,), _NOWHERE)
    ports += [port(None, (register,), implicit) for register in sorted(reads | writes)]
    copied = tuple((made[result], held[source]) for result, source in _copied(effects)) if may_go else ()
    held.update(made)
    is_computed = bool(effects.writes) and not effects.traits.isdisjoint((Trait.VALU, Trait.SALU))
    is_pure = is_computed and _IMPURE.isdisjoint(effects.traits) and EXEC.isdisjoint(effects.writes)
    return Operation(effects, (*ports,), may_go and is_pure, copied)


def is_vector_move(effects: Effects) -> bool:
    """Its opcode can be chosen once the files of its two registers are known."""
    return effects.opcode in VECTOR_MOVES.values() and bool(_copied(effects))


def accumulates_in_place(effects: Effects) -> bool:
    return Trait.MATRIX in effects.traits and effects.roles.get(Role.SRC_C) == effects.write_set


def _files(effects: Effects, field: Field) -> frozenset[str]:
    if field.files and is_vector_move(effects):
        return frozenset("va")
    peers = sum(other.file_class == field.file_class for other in effects.fields)
    if field.file_class is not None and peers > 1 and not accumulates_in_place(effects):
        return field.files & {register_file((field.reads or field.writes)[0])}
    return field.files


def _copied(effects: Effects) -> list[tuple[Register, Register]]:
    """Each result with its source, if the instruction only moves registers, and those not between units."""
    instruction, sources = effects.instruction, []
    operands = instruction.operands
    if effects.opcode in _MOVES and is_plain(effects):
        sources = [*operands[1].registers]
    elif effects.opcode == "v_add_u32" and is_plain(effects) and 0 in (one.constant for one in operands):
        sources = [register for one in operands[1:] for register in one.registers]
    elif effects.opcode == "v_pk_mov_b32" and instruction.modifiers.keys() <= {"op_sel"}:
        pairs = (one.registers for one in operands[1:] if len(one.registers) == 2)
        sources = [pair[modifier_bit(instruction, "op_sel", index)] for index, pair in enumerate(pairs)]
    files = {register_file(register) for register in (*effects.writes, *sources)}
    if len(sources) != len(effects.writes) or not (files <= {"v", "a"} or files == {"s"}):
        return []
    return list(zip(effects.writes, sources, strict=True))


def _liveness(site: LoopSite, parts: Sequence[_Part]) -> list[tuple[frozenset[Register], ...]]:
    """At the start and at the end of each part. A write in some lanes ends no vector register's life."""
    first = {part.block: number for number, part in reversed([*enumerate(parts)])}
    exposed = [frozenset(_read_first(part)) for part in parts]
    ended = [
        {one for effects in part.code for one in effects.writes if part.has_all_lanes or not is_vector(one)}
        for part in parts
    ]
    live: list[tuple[frozenset[Register], ...]] = [(frozenset(), frozenset())] * len(parts)
    while True:
        earlier = list(live)
        for number, part in reversed([*enumerate(parts)]):
            if number + 1 < len(parts) and parts[number + 1].block == part.block:
                at_end = live[number + 1][0]
            else:
                inside = (first[to] for to in site.function.blocks[part.block].successors if to in first)
                outside = site.live_at_exit if site.leaves_from(part.block) else frozenset()
                at_end = EXEC.union(outside, *(live[to][0] for to in inside))
            live[number] = (at_end - ended[number]) | exposed[number] | EXEC, at_end
        if live == earlier:
            return live


def _read_first(part: _Part) -> Iterator[Register]:
    written: set[Register] = set()
    for effects in part.code:
        sees_old_lanes = effects.reaches_off_lanes and not part.has_all_lanes
        yield from (one for one in effects.reads if one not in written or (sees_old_lanes and is_vector(one)))
        written |= effects.write_set
