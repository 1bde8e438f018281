"""Small faults put into AMDGPU assembly, of the kinds that schedulers and peepholes make.

Values are changed only at instructions whose result can reach a store or a branch. A mutant may
still be harmless, as when the register put in holds the same value, or a wait was stronger than needed.
"""

import random
import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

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
_OTHER_MASK = {
    "s_and_saveexec": "s_or_saveexec",
    "s_or_saveexec": "s_andn2_saveexec",
    "s_andn2_saveexec": "s_and_saveexec",
    "s_and_b64": "s_or_b64",
    "s_or_b64": "s_xor_b64",
    "s_xor_b64": "s_andn2_b64",
    "s_andn2_b64": "s_and_b64",
    "s_cbranch_execz": "s_cbranch_vccz",
    "s_cbranch_scc0": "s_cbranch_scc1",
    "s_cbranch_scc1": "s_cbranch_scc0",
    "s_cbranch_vccz": "s_cbranch_vccnz",
    "s_cbranch_vccnz": "s_cbranch_vccz",
}
_LEAVING = ("s_branch", "s_cbranch", "s_endpgm", "s_setpc")
_CONSTANT = re.compile(r"(?<=, )([1-9]\d?)(?=,|$)|(?<=offset:)(\d+)")
_COUNT = re.compile(r"(?<=cnt\()\d+")
_FARTHEST_MOVE = 4


@dataclass(frozen=True)
class Mutant:
    kind: str
    line: int
    text: str


def mutants(
    program: Program, machine: Machine, seed: int, lines: Container[int] | None = None
) -> Iterator[Mutant]:
    """All mutants of the given `lines`, in random order but with the kinds in turn."""
    chance = random.Random(seed)
    edits: dict[str, list[_Edit]] = {kind: [] for kind in _KINDS}
    for function in program.functions:
        for earlier, effects in _needed(function, machine):
            if lines is None or effects.instruction.line in lines:
                for kind, mutate in _KINDS.items():
                    edits[kind] += mutate(earlier, effects)
        crossings = (edit for edit in _across_borders(function) if lines is None or max(edit) in lines)
        edits.setdefault("misplaced", []).extend(crossings)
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
    """Stores, barriers, waits, tests and what they depend on, each with its block up to it."""
    blocks = [[*map(machine.decode, block.instructions)] for block in function.blocks]
    live_in: list[set[Register]] = [set() for _ in blocks]
    found: dict[Effects, Sequence[Effects]] = {}
    size = -1
    while size < (size := sum(map(len, live_in))):
        for index, block in reversed(list(enumerate(blocks))):
            live = {register for to in function.blocks[index].successors for register in live_in[to]}
            for at, effects in reversed(list(enumerate(block))):
                stores = any(access.writes for access in effects.accesses)
                orders = Trait.BARRIER in effects.traits or Trait.WAITCNT in effects.traits
                if stores or orders or _is_test(effects) or not live.isdisjoint(effects.writes):
                    found[effects] = block[:at]
                if effects in found or Trait.BRANCH in effects.traits:
                    live = live - effects.write_set | effects.read_set
            live_in[index] |= live
    return sorted(
        ((earlier, one) for one, earlier in found.items()), key=lambda pair: pair[1].instruction.line
    )


def _is_test(effects: Effects) -> bool:
    return effects.opcode.startswith("s_cbranch")


def _dropped(earlier: Sequence[Effects], effects: Effects) -> Iterator[_Edit]:
    yield {effects.instruction.line: "s_nop 0"}


def _swapped(earlier: Sequence[Effects], effects: Effects) -> Iterator[_Edit]:
    """It changes places with an instruction that makes one of its inputs."""
    for one in earlier[-_FARTHEST_MOVE:] if not _is_test(effects) else ():
        first, second = one.instruction, effects.instruction
        if one.write_set & effects.read_set and first.text != second.text:
            yield {first.line: second.text, second.line: first.text}


def _hoisted(earlier: Sequence[Effects], effects: Effects) -> Iterator[_Edit]:
    """It rises above its neighbours, whatever they are. This is often legal."""
    for distance in range(1, min(len(earlier), _FARTHEST_MOVE) + 1):
        code = [one.instruction for one in (*earlier[-distance:], effects)]
        if len({one.text for one in code}) == len(code):
            yield {one.line: code[index - 1].text for index, one in enumerate(code)}


def _renamed(effects: Effects, *, writes: bool) -> Iterator[_Edit]:
    """One operand becomes the registers below it."""
    for field in effects.fields:
        registers = effects.instruction.operands[field.operand].registers
        file, size = register_file(registers[0]), len(registers)
        if bool(field.writes) == writes and file in ("v", "a", "s") and int(registers[0][1:]) >= size:
            lower = [f"{file}{int(register[1:]) - size}" for register in registers]
            yield {effects.instruction.line: with_registers(effects.instruction, {field.operand: lower}).text}


def _altered(earlier: Sequence[Effects], effects: Effects) -> Iterator[_Edit]:
    """Another operation, constant or offset."""
    text = effects.instruction.text
    changed = [text.replace(old, new) for old, new in _OTHER_OPCODE.items()]
    changed.append(_CONSTANT.sub(lambda match: str(int(match[0]) ^ (1 if match[1] else 16)), text, count=1))
    return ({effects.instruction.line: one} for one in changed if one != text)


def _weakened(earlier: Sequence[Effects], effects: Effects) -> Iterator[_Edit]:
    """A wait leaves one more access in flight."""
    text = effects.instruction.text
    for count in _COUNT.finditer(text):
        yield {effects.instruction.line: f"{text[: count.start()]}{int(count[0]) + 1}{text[count.end() :]}"}


def _remasked(earlier: Sequence[Effects], effects: Effects) -> Iterator[_Edit]:
    """A lane mask is combined in another way, or a branch takes its other way."""
    text = effects.instruction.text
    for old, new in _OTHER_MASK.items():
        if text.startswith(old):
            yield {effects.instruction.line: text.replace(old, new, 1)}


def _across_borders(function: Function) -> Iterator[_Edit]:
    """An instruction crosses a label or a branch, up or down; or a branch goes to the next label."""
    lines = [(index, one) for index, block in enumerate(function.blocks) for one in block.instructions]
    for (block, last), (following, first) in pairwise(lines):
        if block != following and not any(one.mnemonic.startswith((".", ";")) for one in (last, first)):
            if not first.mnemonic.startswith(_LEAVING):
                ahead = (
                    (first.text, last.text) if last.mnemonic.startswith(_LEAVING) else (last.text, first.text)
                )
                yield {last.line: "\n\t".join(ahead), first.line: "s_nop 0"}
            if not last.mnemonic.startswith(_LEAVING):
                yield {last.line: "s_nop 0", first.line: f"{last.text}\n\t{first.text}"}
    labels = [block.labels[0] for block in function.blocks[1:] if block.labels]
    others = {**dict(pairwise(labels[::-1])), **dict(pairwise(labels))}
    for _, one in lines:
        if one.mnemonic.startswith("s_cbranch") and (other := others.get(one.operands[0].text)):
            yield {one.line: f"{one.mnemonic} {other}"}


_KINDS: dict[str, Callable[[Sequence[Effects], Effects], Iterator[_Edit]]] = {
    "dropped": _dropped,
    "swapped": _swapped,
    "misread": lambda earlier, effects: _renamed(effects, writes=False),
    "altered": _altered,
    "weakened": _weakened,
    "miswritten": lambda earlier, effects: _renamed(effects, writes=True),
    "hoisted": _hoisted,
    "remasked": _remasked,
}
