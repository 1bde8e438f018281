"""Small faults put into AMDGPU assembly, of the kinds that schedulers and peepholes make.

Values are changed only at instructions whose result can reach a store or a branch. A mutant may
still be harmless, as when the register put in holds the same value.
"""

import random
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.ir.program import Function, Program
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.spelling import with_registers

# New code for some lines, by their numbers.
_Edit = dict[int, str]
_OTHER_OPCODE = {
    "add_f32": "mul_f32",
    "mul_f32": "add_f32",
    "add_u32_e": "sub_u32_e",
    "v_and_b32": "v_or_b32",
}
_CONSTANT = re.compile(r"(?<=, )([1-9]\d?)(?=,|$)|(?<=offset:)(\d+)")


@dataclass(frozen=True)
class Mutant:
    kind: str
    line: int
    text: str


def mutants(program: Program, machine: Machine, seed: int, lines: range | None = None) -> Iterator[Mutant]:
    """All mutants of the given `lines`, in random order but with the kinds in turn."""
    chance = random.Random(seed)
    edits: dict[str, list[_Edit]] = {kind: [] for kind in _KINDS}
    for function in program.functions:
        for earlier, effects in _needed(function, machine):
            if lines is None or effects.instruction.line in lines:
                for kind, mutate in _KINDS.items():
                    edits[kind] += filter(None, [mutate(earlier, effects)])
    for of_kind in edits.values():
        chance.shuffle(of_kind)
    while any(edits.values()):
        for kind in [kind for kind in edits if edits[kind]]:
            edit = edits[kind].pop()
            texts = (
                f"{line.labels}\t{edit[line.number]}\n" if line.number in edit else line.text
                for line in program.lines
            )
            yield Mutant(kind, max(edit), "".join(texts))


def _needed(function: Function, machine: Machine) -> list[tuple[Sequence[Effects], Effects]]:
    """Stores and what they or branches depend on, each with what precedes it in its block."""
    blocks = [[*map(machine.decode, block.instructions)] for block in function.blocks]
    live_in: list[set[Register]] = [set() for _ in blocks]
    found: dict[Effects, Sequence[Effects]] = {}
    size = -1
    while size < (size := sum(map(len, live_in))):
        for index, block in reversed(list(enumerate(blocks))):
            live = {register for to in function.blocks[index].successors for register in live_in[to]}
            for at, effects in reversed(list(enumerate(block))):
                stores = any(access.writes for access in effects.accesses)
                if stores or not live.isdisjoint(effects.writes):
                    found[effects] = block[:at]
                if effects in found or Trait.BRANCH in effects.traits:
                    live = live - effects.write_set | effects.read_set
            live_in[index] |= live
    return sorted(
        ((earlier, one) for one, earlier in found.items()), key=lambda pair: pair[1].instruction.line
    )


def _dropped(earlier: Sequence[Effects], effects: Effects) -> _Edit:
    return {effects.instruction.line: "s_nop 0"}


def _swapped(earlier: Sequence[Effects], effects: Effects) -> _Edit:
    """It changes places with the instruction that makes one of its inputs."""
    maker = next((one for one in reversed(earlier[-4:]) if one.write_set & effects.read_set), None)
    if maker is None or maker.instruction.text == effects.instruction.text:
        return {}
    first, second = maker.instruction, effects.instruction
    return {first.line: second.text, second.line: first.text}


def _misread(earlier: Sequence[Effects], effects: Effects) -> _Edit:
    """One vector source becomes the registers below it."""
    for field in effects.fields:
        registers = effects.instruction.operands[field.operand].registers
        if field.writes or register_file(registers[0]) != "v" or int(registers[0][1:]) < len(registers):
            continue
        lower = [f"v{int(register[1:]) - len(registers)}" for register in registers]
        return {effects.instruction.line: with_registers(effects.instruction, {field.operand: lower}).text}
    return {}


def _altered(earlier: Sequence[Effects], effects: Effects) -> _Edit:
    """Another operation, constant or offset."""
    text = effects.instruction.text
    changed = _CONSTANT.sub(lambda match: str(int(match[0]) ^ (1 if match[1] else 16)), text, count=1)
    for old, new in _OTHER_OPCODE.items():
        if old in text:
            changed = text.replace(old, new)
    return {effects.instruction.line: changed} if changed != text else {}


def _unwaited(earlier: Sequence[Effects], effects: Effects) -> _Edit:
    """The one wait between a load and its user goes."""
    waits = []
    for one in reversed(earlier):
        if Trait.WAITCNT in one.traits:
            waits.append(one)
        elif Trait.LOAD in one.traits and one.write_set & effects.read_set:
            return {waits[0].instruction.line: "s_nop 0"} if len(waits) == 1 else {}
    return {}


_KINDS: dict[str, Callable[[Sequence[Effects], Effects], _Edit]] = {
    "dropped": _dropped,
    "swapped": _swapped,
    "misread": _misread,
    "altered": _altered,
    "unwaited": _unwaited,
}
