"""Lets values that live into or out of the loop, or between its blocks, have other registers within it."""

from collections.abc import Iterator, Mapping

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


def parkable(loop: SsaLoop, machine: Machine, registers: list[Register]) -> Edit:
    """The VGPRs that the loop leaves alone, or that only instructions read which take AGPRs too."""

    def takes_agprs(word: Word) -> bool:
        ports = (port for user in loop.users[word] if user for port in user.ports if word in port.reads)
        return all("a" in port.files for port in ports)

    at_entry = loop.stretches[0].start
    vgprs = [one for one in registers if one[0] == "v" and one in at_entry and takes_agprs(at_entry[one])]
    return joined(_unchanged(loop, machine, vgprs))


def _unchanged(loop: SsaLoop, machine: Machine, registers: list[Register]) -> Iterator[Edit]:
    for register in registers:
        if (word := loop.stretches[0].start.get(register)) and word in loop.lasting:
            (moved,) = (move := copy_of(machine, word)).results
            readers = (user for user in loop.users[word] if user in loop.stretches[0].operations)
            edit = Edit({word: moved}, before=[move])
            if not any(readers):
                yield _put_back(loop, machine, register, word, edit)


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
