"""Lets values that live into or out of the loop, or between its blocks, have other registers within it."""

from collections.abc import Mapping
from dataclasses import replace

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.lowering.inflight import in_flight_at_entry
from shadowfill.targets.amdgpu.lowering.whole_wave import whole_wave_registers
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.rewrites.lifting import copy_of
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, SsaLoop, Word, joined, loose


def movable_registers(site: LoopSite, loop: SsaLoop, sizes: Mapping[str, int]) -> list[Register]:
    """Not those that a load may be about to fill: their moves would have to wait for it."""
    first, last = loop.stretches[0], loop.stretches[-1]
    fixed = {register for effects, _ in in_flight_at_entry(site) for register in effects.writes}
    fixed.update(*whole_wave_registers(site).values())
    fixed.update(() if site.has_room_before else first.start, () if site.has_room_after else last.end)
    loaded = {word for each in loop.body if Trait.LOAD in each.effects.traits for word in each.results}
    fixed.update(register for each in loop.inner for register, word in each.end.items() if word in loaded)
    passed = {*first.start}.union(*(each.end for each in loop.inner))
    registers = (one for one in passed - fixed if register_file(one) in sizes)
    return sorted(one for one in registers if int(one[1:]) < sizes[one[0]])


def loosened(loop: SsaLoop, machine: Machine, registers: list[Register]) -> Edit:
    """Each gets a move in front of the loop if it is live there, and one behind it if it is needed there."""
    return joined(_changing(loop, machine, register) for register in registers)


def parkable(loop: SsaLoop, machine: Machine, registers: list[Register], files: str) -> Edit:
    """Moves into the `files` each VGPR that the loop leaves alone, or reads only where an AGPR will do."""
    first, edits = loop.stretches[0], []
    for register, word in ((one, first.start.get(one)) for one in registers if one[0] == "v"):
        if not word or word not in loop.lasting or any(user in first.operations for user in loop.users[word]):
            continue
        ports = (port for user in loop.users[word] if user for port in user.ports if word in port.reads)
        if all("a" in port.files for port in ports):
            move = copy_of(machine, word)
            move = replace(move, ports=(move.ports[0]._replace(files=frozenset(files)), move.ports[1]))
            edits.append(
                _put_back(loop, machine, register, word, Edit({word: move.results[0]}, before=[move]))
            )
    return joined(edits)


def _changing(loop: SsaLoop, machine: Machine, register: Register) -> Edit:
    starts: dict[tuple[int, Register], Word | None] = {}
    ends = starts.copy()
    for number, each in enumerate(loop.stretches):
        if number > 0 and register in each.start:
            starts |= {(number, register): None, (number, loose(register)): each.start[register]}
        if number < loop.exit and register in each.end:
            ends |= {(number, register): None, (number, loose(register)): each.end[register]}
    before = [copy_of(machine, word)] if (word := loop.stretches[0].end.get(register)) else []
    ends |= {(0, loose(register)): move.results[0] for move in before}
    edit = Edit(before=before, starts=starts, ends=ends)
    return _put_back(loop, machine, register, loop.stretches[-1].start.get(register), edit)


def _put_back(loop: SsaLoop, machine: Machine, register: Register, word: Word | None, edit: Edit) -> Edit:
    if not word or loop.stretches[-1].end.get(register) is not word:
        return edit
    move = copy_of(machine, word)
    return joined((edit, Edit(after=[move], ends={(loop.exit, register): move.results[0]})))
