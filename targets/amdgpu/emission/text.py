"""Writes a laid-out block into its file."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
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
from shadowfill.targets.amdgpu.lowering.paths import PathSite
from shadowfill.targets.amdgpu.lowering.site import Site, is_alignment
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.spelling import INVERSE_BRANCH

_LONGEST_NOP = 16


def write(program: Program, site: Site, layout: Layout) -> str:
    block = site.function.blocks[site.index]
    if layout.epilogues:
        body, frame = _FramedText(program, site, layout).parts()
    else:
        body, frame = [line for step in layout.copies[0] for line in _statements(step, stages=1)], Frame()
    text = rewrite_block(program, block, body, frame)
    steps = (step for steps in (layout.entry, *layout.copies) for step in steps)
    return with_register_use(text, program, site.function, (step.effects for step in steps if step.effects))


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


def _statements(step: Step, stages: int | None, text: str | None = None) -> Iterator[Statement]:
    """`text` stands in for the instruction's own. Slots are noted unless `stages` is None."""
    yield from (Statement(nop.text) for nop in _nops(step.nops))
    if step.effects is None:
        return
    note = ""
    if stages and step.slot is not None and step.effects.traits.isdisjoint((Trait.MARK, Trait.BRANCH)):
        note = f"slot {step.slot}" + (f", stage {step.stage}" if stages > 1 else "")
    origin = step.origin.instruction if step.origin else None
    yield Statement(text or step.effects.instruction.text, origin, note)


class _FramedText:
    """The last copy falls into its epilogue, and the last epilogue into the code behind if it can."""

    def __init__(self, program: Program, site: Site, layout: Layout):
        self._site, self._layout, text = site, layout, program.text
        self._stem = next(stem for number in count() if (stem := f".Lshadowfill{number}_") not in text)
        self._joins: dict[Hashable, str] = {}
        self._new_labels: dict[int, str] = {}  # by the block that they start
        self._behind = next(index for index in count(site.index) if index not in site.trip)
        self._onward = site.trace.ops[-1].exit if isinstance(site, PathSite) else self._behind

    def parts(self) -> tuple[list[Statement], Frame]:
        site, layout, filling = self._site, self._layout, len(self._layout.prologue)
        entering = (site.blocks[index][-1] for index in site.entries if site.blocks[index])
        labels = site.function.blocks[site.index].labels
        retargeted = {
            branch.instruction: f"{branch.instruction.mnemonic} {self._stem}prologue"
            for branch in entering
            if Trait.BRANCH in branch.traits and branch.instruction.operands[-1].text in labels
        }
        before = [Statement(f"{self._stem}prologue:")] * bool(retargeted)
        before += [Statement("; shadowfill: prologue"), *self._lines(layout.entry)]
        for number, steps in enumerate(layout.prologue):
            before += self._lines(steps, number)
        before += self._lines(layout.bridge)
        body: list[Statement] = []
        for number, steps in enumerate(layout.copies, filling):
            body += self._lines(steps, number, stages=filling + 1)
        after = [Statement("; shadowfill: epilogue"), *self._epilogues()]

        def label_behind(index: int) -> list[Statement]:
            return [Statement(f"{self._new_labels[index + 1]}:")] if index + 1 in self._new_labels else []

        absorbed = {
            site.function.blocks[index]: label_behind(index)
            for index in site.trip[1:]
            if not all(map(is_alignment, site.blocks[index]))
        }
        label = site.code[-1].instruction.operands[-1].text
        return body, Frame(before, after + label_behind(site.index), retargeted, label, absorbed)

    def _epilogues(self) -> Iterator[Statement]:
        layout, site = self._layout, self._site
        pieces: list[tuple[str | None, Sequence[Step], int]] = []
        if self._onward is not None:
            pieces += [(None, layout.epilogues[-1], self._onward)]
            ends = enumerate(layout.epilogues[:-1])
            pieces += ((self._exit(number), steps, self._onward) for number, steps in ends)
        targets: Mapping[int, int] = site.trace.side_exits if isinstance(site, PathSite) else {}
        for number, own in enumerate(layout.side_epilogues):
            pieces += ((self._exit(number, at), steps, targets[at]) for at, steps in own.items())
        for place, (label, steps, target) in enumerate(pieces, 1):
            yield from [Statement(f"{label}:")] * bool(label)
            yield from self._lines(steps)
            if place < len(pieces) or target != self._behind:
                yield Statement(f"s_branch {self._label_of(target)}")

    def _exit(self, number: int, position: int | None = None) -> str:
        return f"{self._stem}exit{number}" + ("" if position is None else f"_{position}")

    def _label_of(self, target: int) -> str:
        if target - 1 not in self._site.trip:
            return self._site.function.blocks[target].labels[0]
        return self._new_labels.setdefault(target, f"{self._stem}done{len(self._new_labels) or ''}")

    def _lines(
        self, steps: Sequence[Step], number: int = 0, stages: int | None = None
    ) -> Iterator[Statement]:
        """In every pass `number` but the last, the branch that closes the loop becomes an exit."""
        for step in steps:
            if step.label is not None:
                yield Statement(f"{self._joins[step.label]}:")
            opcode, text = step.effects.opcode if step.effects else "", None
            if step.jump is not None:
                text = f"{opcode} {self._joins.setdefault(step.jump, f'{self._stem}join{len(self._joins)}')}"
            elif step.exit is not None:
                text = f"{opcode} {self._exit(number, step.position)}"
            elif step.origin is self._site.code[-1] and number < len(self._layout.epilogues) - 1:
                text = f"{INVERSE_BRANCH[opcode]} {self._exit(number)}"
            yield from _statements(step, stages, text)
