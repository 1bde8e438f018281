"""The instructions of a scheduled kernel, slot by slot, with the registers of each iteration."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache

from shadowfill.ir.allocation import Place
from shadowfill.ir.instruction import Instruction
from shadowfill.ir.problem import Schedule
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.problem import Lowered
from shadowfill.targets.amdgpu.packed import halves
from shadowfill.targets.amdgpu.spelling import with_registers


@dataclass(frozen=True)
class Plan:
    """`places` are those of the allocation's bundles; there are none if registers are kept."""

    lowered: Lowered
    schedule: Schedule
    places: Sequence[Place] = ()
    unroll: int = 1


@dataclass(eq=False)
class Step:
    """One instruction, or a slot for waits, with the padding that is found for it.

    `idle` slots lie before it in the schedule. `counts` make an `s_waitcnt` and `nops` an `s_nop`, both
    in front of it. `awaits` names (counter, op or earlier instruction, stage).
    """

    effects: Effects | None
    op: int | None = None
    origin: Effects | None = None
    stage: int = 0
    slot: int | None = None
    idle: int = 0
    awaits: list[tuple[str, Hashable, int]] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    nops: int = 0


class Kernel:
    def __init__(self, plan: Plan):
        self._plan = plan
        self._effects = cache(self._effects_of)
        lowered, schedule = plan.lowered, plan.schedule
        self._awaits: dict[int, list[tuple[str, Hashable, int]]] = defaultdict(list)
        for index, (wait, time) in enumerate(zip(lowered.problem.waits, schedule.wait_times, strict=True)):
            if time is not None:
                token = lowered.inherited[index] if wait.source is None else wait.source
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

    def steps(self, number: int, runs: Callable[[int], bool] = lambda iteration: True) -> list[Step]:
        """Pass `number` through the kernel, without the iterations that do not run."""
        nodes, site, steps = self._plan.lowered.nodes, self._plan.lowered.site, []
        # The branch that closes a loop holds the wave into the next pass.
        machine, free = (
            site.machine,
            site.machine.cost(site.code[-1], taken=True).hold - 1 if site.is_loop else 0,
        )
        for slot, _, minus_stage, op in self._events:
            iteration = number + minus_stage
            if op < 0:
                step = Step(None, awaits=self._awaits[slot])
            elif runs(iteration):
                effects = self._effects(op, iteration % self._plan.unroll)
                step = Step(effects, op, nodes[op].whole, -minus_stage)
            else:
                continue
            held = machine.cost(step.effects).hold if step.effects else 1
            step.slot, step.idle, free = slot, max(0, slot - free), max(free, slot + held)
            steps.append(step)
        return steps

    def _effects_of(self, op: int, copy: int) -> Effects:
        lowered = self._plan.lowered
        node, machine = lowered.nodes[op], lowered.site.machine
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
                file, first = self._plan.places[copy * len(cells.groups) + index]
                old = effects.instruction.operands[operand.operand].registers
                new = tuple(f"{file}{int(name[1:]) - cells.groups[index].first + first}" for name in old)
                if new != old:
                    changes[operand.operand] = new
        return with_registers(effects.instruction, changes) if changes else effects.instruction
