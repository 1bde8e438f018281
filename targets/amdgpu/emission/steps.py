"""The instructions of a scheduled kernel, slot by slot, with the registers of each iteration."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache

from shadowfill.ir.allocation import Place
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.instruction import Instruction, Register
from shadowfill.ir.problem import ISSUE, Schedule, Use
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.cells import Cell
from shadowfill.targets.amdgpu.lowering.exec_values import heeds_exec
from shadowfill.targets.amdgpu.lowering.nodes import Node
from shadowfill.targets.amdgpu.lowering.paths import PathSite
from shadowfill.targets.amdgpu.lowering.problem import Lowered
from shadowfill.targets.amdgpu.lowering.site import EXEC
from shadowfill.targets.amdgpu.packed import halves
from shadowfill.targets.amdgpu.spelling import spell_registers, with_registers


@dataclass(frozen=True)
class Plan:
    """`places` are those of the allocation's bundles; there are none if registers are kept."""

    lowered: Lowered
    schedule: Schedule
    places: Sequence[Place] = ()
    unroll: int = 1


@dataclass(eq=False)
class Step:
    """One instruction, a `label`, or a slot for waits, with the padding that is found for it.

    `position` is the instruction's in the site's code. `idle` slots lie before it in the schedule. `counts`
    make an `s_waitcnt` and `nops` an `s_nop`, both in front of it. `awaits` names (counter, position or
    earlier instruction, stage). A branch may `jump` to a label that follows, or be a side `exit` to a block.
    """

    effects: Effects | None
    position: int | None = None
    origin: Effects | None = None
    stage: int = 0
    slot: int | None = None
    idle: int = 0
    awaits: list[tuple[str, Hashable, int]] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    nops: int = 0
    label: Hashable = None
    jump: Hashable = None
    exit: int | None = None


class Kernel:
    def __init__(self, plan: Plan):
        self._plan = plan
        self._effects = cache(self._effects_of)
        self._mask_setter = cache(self._setter_of)
        lowered, schedule = plan.lowered, plan.schedule
        self._diverges = isinstance(lowered.site, PathSite) and lowered.site.diverges
        self._awaits: dict[int, list[tuple[str, Hashable, int]]] = defaultdict(list)
        for index, (wait, time) in enumerate(zip(lowered.problem.waits, schedule.wait_times, strict=True)):
            if time is not None:
                token: Hashable = (
                    lowered.inherited[index]
                    if wait.source is None
                    else lowered.awaited.get(index, lowered.nodes[wait.source].position)
                )
                self._awaits[time % schedule.ii].append((wait.counter, token, time // schedule.ii))
        absorbed = {lowered.problem.merges[index].parts[1] for index in schedule.merged}
        ops = [op for op in range(len(lowered.nodes)) if op not in absorbed]
        # In a slot, marks come first, in the order of the input; the oldest iteration leads.
        self._events: list[tuple[int, bool, int, int]] = sorted(
            [(slot, True, 0, -1) for slot in self._awaits]
            + [
                (time % schedule.ii, not lowered.nodes[op].has(Trait.MARK), -(time // schedule.ii), op)
                for op, time in zip(ops, map(schedule.times.__getitem__, ops), strict=True)
            ]
        )

    @property
    def entry(self) -> list[Step]:
        """What runs once, before all passes."""
        site = self._plan.lowered.site
        if not (isinstance(site, PathSite) and site.home):
            return []
        return [Step(site.machine.decode(parse_instruction(f"s_mov_b64 {spell_registers(site.home)}, exec")))]

    def steps(
        self, number: int, runs: Callable[[int, int], bool] = lambda *_: True, after: int | None = None
    ) -> list[Step]:
        """Pass `number` through the kernel, with the (iteration, position) that `runs`.

        With `after`, only the part behind the op that holds that position.
        """
        nodes, site = self._plan.lowered.nodes, self._plan.lowered.site
        # The branch that closes a loop holds the wave into the next pass.
        free = site.machine.cost(site.code[-1], taken=True).hold - 1 if site.is_loop else 0
        steps: list[Step] = []
        mask: tuple[Register, ...] | None = ()
        for slot, _, minus_stage, op in self._events:
            iteration = number + minus_stage
            if after is not None:
                if op >= 0 and any(part.position == after for part in nodes[op].parts):
                    after, free = None, slot + 1
                continue
            if op < 0:
                own, held = [Step(None, awaits=self._awaits[slot])], 1
            elif runs(iteration, nodes[op].position):
                own = self._steps_of(nodes[op], iteration % self._plan.unroll, -minus_stage)
                held = max((use.cycles for use in self._issue_of(op, own[0])), default=0)
                mask = self._switch(mask, nodes[op], iteration % self._plan.unroll, own, steps)
            else:
                continue
            own[0].slot, own[0].idle, free = slot, max(0, slot - free), max(free, slot + held)
            steps += own
        return steps if mask == () or self._diverges else [*steps, Step(self._mask_setter(()))]

    @property
    def exit(self) -> list[Step]:
        """What ends an epilogue."""
        return [Step(self._mask_setter(()))] if self._diverges else []

    def _issue_of(self, op: int, step: Step) -> Iterator[Use]:
        lowered = self._plan.lowered
        assert step.effects
        uses = (
            lowered.problem.ops[op].uses
            if lowered.nodes[op].members
            else lowered.site.machine.uses(step.effects)
        )
        return (use for use in uses if use.resource == ISSUE)

    def _steps_of(self, node: Node, copy: int, stage: int) -> list[Step]:
        site = self._plan.lowered.site
        steps: list[Step] = []
        landing: dict[int, Hashable] = {}
        for part in node.parts:
            steps += (Step(None, label=landing.pop(at)) for at in sorted(landing) if at <= part.position)
            awaits: list[tuple[str, Hashable, int]] = [(*each, stage) for each in part.awaits]
            steps.append(Step(self._effects(part, copy), part.position, part.whole, stage, awaits=awaits))
            if isinstance(site, PathSite):
                steps[-1].exit = site.trace.side_exits.get(part.position)
                if part.position in site.trace.targets:
                    steps[-1].jump = landing.setdefault(site.trace.targets[part.position], object())
        return [*steps, *(Step(None, label=label) for label in landing.values())]

    def _switch(
        self, held: tuple[Register, ...] | None, node: Node, copy: int, own: Sequence[Step], steps: list[Step]
    ) -> tuple[Register, ...] | None:
        """Sets EXEC if the node needs that, and gives the registers that EXEC then equals, if any do.

        No registers stand for the site's `home`.
        """
        site = self._plan.lowered.site
        if not (isinstance(site, PathSite) and site.home):
            return held
        if node.has(Trait.BRANCH) or heeds_exec(node.effects):
            wanted = tuple(self._register(cell, copy) for cell in node.mask)
            if wanted != held:
                steps.append(Step(self._mask_setter(wanted)))
            held = wanted
        written = {register for step in own if step.effects for register in step.effects.writes}
        return held if written.isdisjoint((*(held or ()), *EXEC)) else None

    def _setter_of(self, mask: tuple[Register, ...]) -> Effects:
        site = self._plan.lowered.site
        assert isinstance(site, PathSite)
        return site.machine.decode(parse_instruction(f"s_mov_b64 exec, {spell_registers(mask or site.home)}"))

    def _register(self, cell: Cell, copy: int) -> Register:
        if cell.group is None:
            return cell.register
        groups = self._plan.lowered.cells.groups
        file, first = self._plan.places[copy * len(groups) + cell.group]
        return f"{file}{int(cell.register[1:]) - groups[cell.group].first + first}"

    def _effects_of(self, node: Node, copy: int) -> Effects:
        machine = self._plan.lowered.site.machine
        whole = machine.decode(self._renamed(node.position, copy))
        if node.merge is None or node.merge in self._plan.schedule.merged:
            return whole
        pair = halves(whole)
        assert pair, "renaming does not change whether an op can be split"
        return machine.decode(pair[node.whole.writes.index(node.effects.writes[0])])

    def _renamed(self, position: int, copy: int) -> Instruction:
        cells, effects = self._plan.lowered.cells, self._plan.lowered.site.code[position]
        changes = {}
        for operand in effects.fields:
            if (index := cells.group_of(position, operand)) is not None:
                old = effects.instruction.operands[operand.operand].registers
                new = tuple(self._register(Cell(name, index), copy) for name in old)
                if new != old:
                    changes[operand.operand] = new
        return with_registers(effects.instruction, changes) if changes else effects.instruction
