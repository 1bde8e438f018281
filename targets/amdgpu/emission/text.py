"""Writes a laid-out block into its file."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import count

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.amdgpu.writer import Frame, Statement, rewrite_block
from shadowfill.ir.instruction import Instruction
from shadowfill.ir.program import Program
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.emission.descriptor import with_register_use
from shadowfill.targets.amdgpu.emission.layout import Layout
from shadowfill.targets.amdgpu.emission.steps import Step
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.spelling import INVERSE_BRANCH

_LONGEST_NOP = 16


def write(program: Program, site: Site, layout: Layout) -> str:
    block = site.function.blocks[site.index]
    body, frame = (
        _framed(program, site, layout) if layout.epilogues else (list(_statements(layout.copies[0])), Frame())
    )
    text = rewrite_block(program, block, body, frame)
    return with_register_use(
        text, program, site.function, (s.effects for steps in layout.copies for s in steps if s.effects)
    )


def code_of(machine: Machine, steps: Iterable[Step]) -> list[Effects]:
    """What the steps execute, padding included."""
    code: list[Effects] = []
    for step in steps:
        code += (machine.decode(nop) for nop in _nops(step.nops))
        code += [step.effects] if step.effects else []
    return code


@cache
def _nops(slots: int) -> list[Instruction]:
    return [
        parse_instruction(f"s_nop {min(left, _LONGEST_NOP) - 1}") for left in range(slots, 0, -_LONGEST_NOP)
    ]


def _statements(
    steps: Sequence[Step], leave_to: str | None = None, stages: int | None = 1
) -> Iterator[Statement]:
    """With `leave_to`, the loop's branch becomes an exit. Slots are noted unless `stages` is None."""
    for step in steps:
        yield from (Statement(nop.text) for nop in _nops(step.nops))
        if step.effects is None:
            continue
        text, note = step.effects.instruction.text, ""
        if leave_to and Trait.BRANCH in step.effects.traits:
            text = f"{INVERSE_BRANCH[step.effects.opcode]} {leave_to}"
        if stages and step.slot is not None and step.effects.traits.isdisjoint((Trait.MARK, Trait.BRANCH)):
            note = f"slot {step.slot}" + (f", stage {step.stage}" if stages > 1 else "")
        yield Statement(text, step.origin.instruction if step.origin else None, note)


def _framed(program: Program, site: Site, layout: Layout) -> tuple[list[Statement], Frame]:
    """The last copy falls into its epilogue, and the last epilogue into the code behind the loop."""
    text = program.text
    stem = next(stem for number in count() if (stem := f".Lshadowfill{number}_") not in text)
    exits = [f"{stem}exit{number}" for number in range(len(layout.epilogues))]
    filling = len(layout.prologue)

    entering = (site.blocks[index][-1] for index in site.entries if site.blocks[index])
    labels = site.function.blocks[site.index].labels
    retargeted = {
        branch.instruction: f"{branch.instruction.mnemonic} {stem}prologue"
        for branch in entering
        if Trait.BRANCH in branch.traits and branch.instruction.operands[-1].text in labels
    }
    before = [Statement(f"{stem}prologue:")] * bool(retargeted)
    before += [Statement("; shadowfill: prologue"), *_statements(layout.entry)]
    for steps, label in zip(layout.prologue, exits, strict=False):
        before += _statements(steps, label, stages=None)
    before += _statements(layout.bridge)

    body: list[Statement] = []
    for steps, label in zip(layout.copies, exits[filling:], strict=True):
        body += _statements(steps, None if label == exits[-1] else label, filling + 1)

    after = [Statement("; shadowfill: epilogue"), *_statements(layout.epilogues[-1], stages=None)]
    for steps, label in zip(layout.epilogues[:-1], exits, strict=False):
        after += [Statement(f"s_branch {stem}done"), Statement(f"{label}:"), *_statements(steps, stages=None)]
    after += [Statement(f"{stem}done:")] * (len(exits) > 1)
    return body, Frame(before, after, retargeted)
