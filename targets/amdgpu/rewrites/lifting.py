"""Turns a loop's instructions into operations on words."""

from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from shadowfill.ir.amdgpu.syntax import parse_instruction, register_file
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Field, Role, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.lowering.site import EXEC
from shadowfill.targets.amdgpu.lowering.whole_wave import spoilt_registers, whole_wave_registers
from shadowfill.targets.amdgpu.machine import Machine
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
    successors = _successors(site, parts)
    needed = {index: site.live_on_leaving(index) | spoilt_registers(site) for index in site.trip}
    live = _liveness(parts, successors, needed)
    whole_wave = whole_wave_registers(site)
    at_entry = {register: Word(register) for register in sorted(live[0][0])}
    stretches = [Stretch(None, at_entry, (), at_entry, (1,))]
    for part, (live_in, live_out), onward in zip(parts, live, successors, strict=True):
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
        stretches.append(Stretch(part.block, start, operations, end, (*(to + 1 for to in onward),)))
    at_exit = {register: Word(register) for register in sorted(frozenset().union(*needed.values()))}
    return SsaLoop([*stretches, Stretch(None, at_exit, (), at_exit)]).with_invariants()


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
    copied = (
        tuple((made[result], held[source]) for result, source in copied_registers(effects)) if may_go else ()
    )
    held.update(made)
    is_computed = bool(effects.writes) and not effects.traits.isdisjoint((Trait.VALU, Trait.SALU))
    is_pure = is_computed and _IMPURE.isdisjoint(effects.traits) and EXEC.isdisjoint(effects.writes)
    return Operation(effects, (*ports,), may_go and is_pure, copied)


def lift_text(machine: Machine, text: str, held: Mapping[Register, Word], line: int = 0) -> Operation:
    """A new instruction. Its registers only name the words that are `held`."""
    return lift(machine.decode(parse_instruction(text, line)), dict(held))


def copy_of(machine: Machine, source: Word, result: Word | None = None, line: int = 0) -> Operation:
    """Within the vector files, or within the scalar one."""
    result = result or Word(source.home)
    name = "v0" if is_vector(source.home) else "s0"
    text = "v_mov_b32_e32 v0, v0" if name == "v0" else "s_mov_b32 s0, s0"
    return replace(making(lift_text(machine, text, {name: source}, line), result), copied=((result, source),))


def making(operation: Operation, result: Word) -> Operation:
    """The same with this word for its first operand, which is its only result."""
    first, *rest = operation.ports
    return replace(operation, ports=(first._replace(writes=(result,)), *rest), copied=())


def is_vector_move(effects: Effects) -> bool:
    """Its opcode can be chosen once the files of its two registers are known."""
    return effects.opcode in VECTOR_MOVES.values() and bool(copied_registers(effects))


def accumulates_in_place(effects: Effects) -> bool:
    return Trait.MATRIX in effects.traits and effects.roles.get(Role.SRC_C) == effects.write_set


def _files(effects: Effects, field: Field) -> frozenset[str]:
    if field.files and is_vector_move(effects):
        return frozenset("va")
    peers = sum(other.file_class == field.file_class for other in effects.fields)
    if field.file_class is not None and peers > 1 and not accumulates_in_place(effects):
        return field.files & {register_file((field.reads or field.writes)[0])}
    return field.files


def copied_registers(effects: Effects) -> list[tuple[Register, Register]]:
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


def _successors(site: LoopSite, parts: Sequence[_Part]) -> list[list[int]]:
    """The number past the last part stands for the code behind the loop."""
    first = {part.block: number for number, part in reversed([*enumerate(parts)])}
    found = []
    for number, part in enumerate(parts):
        inside = [first[to] for to in site.function.blocks[part.block].successors if to in first]
        is_last = number + 1 == len(parts) or parts[number + 1].block != part.block
        found.append(inside + [len(parts)] * site.leaves_from(part.block) if is_last else [number + 1])
    return found


def _liveness(
    parts: Sequence[_Part], successors: Sequence[Sequence[int]], needed: Mapping[int, frozenset[Register]]
) -> list[tuple[frozenset[Register], ...]]:
    """At the start and at the end of each part. A write in some lanes ends no vector register's life."""
    exposed = [frozenset(_read_first(part)) for part in parts]
    ended = [
        {one for effects in part.code for one in effects.writes if part.has_all_lanes or not is_vector(one)}
        for part in parts
    ]
    live: list[tuple[frozenset[Register], ...]] = [(frozenset(), frozenset())] * len(parts)
    while True:
        earlier = list(live)
        for number in reversed(range(len(parts))):
            outside = needed[parts[number].block]
            at_end = EXEC.union(*(live[to][0] if to < len(parts) else outside for to in successors[number]))
            live[number] = (at_end - ended[number]) | exposed[number] | EXEC, at_end
        if live == earlier:
            return live


def _read_first(part: _Part) -> Iterator[Register]:
    written: set[Register] = set()
    for effects in part.code:
        sees_old_lanes = effects.reaches_off_lanes and not part.has_all_lanes
        yield from (one for one in effects.reads if one not in written or (sees_old_lanes and is_vector(one)))
        written |= effects.write_set
