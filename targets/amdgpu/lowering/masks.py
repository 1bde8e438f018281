"""The lanes in which each op of a trace runs, and the writes that each of its reads can see.

A branch is taken for one more unknown mask, so an op that it guards writes only a part of its registers.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass

from shadowfill.ir.instruction import Operand, Register
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.lowering.dataflow import ControlFlow, is_vector
from shadowfill.targets.amdgpu.lowering.lane_sets import EVERY_LANE, NO_LANE, LaneSet, LaneSets
from shadowfill.targets.amdgpu.lowering.site import Site, is_opaque
from shadowfill.targets.amdgpu.lowering.trace import LoopTrace

ENTRY = -1  # the writer of what a register holds when the iteration starts
EXEC_PAIR = ("exec_lo", "exec_hi")
_DEEPEST = 40  # mask ops that are followed back at a time; what lies beyond them is unknown
MASK_OP = re.compile(r"s_(mov|not|and|or|xor|andn2|orn2|andn1)(_saveexec)?_b64")

# A position in the trace, and a register. The loop's end reads at the position after the last.
Use = tuple[int, Register]
# Two scalar registers that have "all" lanes set as the loop is entered, or those of "exec".
KnownMask = tuple[tuple[Register, ...], str]


def masks_on_entry(loop: Site) -> frozenset[KnownMask]:
    """They hold for every iteration if it leaves those registers alone, and EXEC as it found it."""

    def transfer(known: set[KnownMask], effects: Effects, _: int) -> None:
        made, operands = set(), effects.instruction.operands
        if effects.opcode == "s_mov_b64":
            pair, source = operands[0].registers, operands[1].registers
            made = {(pair, kind) for other, kind in known if other == source}
            made |= {(pair, "all")} if operands[1].constant == -1 else set()
            if EXEC_PAIR in (pair, source) and source:
                made.add((source if pair == EXEC_PAIR else pair, "exec"))
        is_new_mask = not effects.write_set.isdisjoint(EXEC_PAIR)
        known -= {
            (pair, kind)
            for pair, kind in known
            if is_opaque(effects)
            or not effects.write_set.isdisjoint(pair)
            or (is_new_mask and kind == "exec")
        }
        known |= made

    states, ends = ControlFlow(loop.function, loop.blocks).settle({0: ()}, transfer), []
    for index in loop.entries:
        ends.append(set(states.get(index, ())))
        for effects in loop.blocks[index]:
            transfer(ends[-1], effects, index)
    return frozenset(set.intersection(*ends) if ends else ())


class Masks:
    """`home` is EXEC at the start of the iteration, and `exec_at` has it before each op and at the end."""

    def __init__(self, trace: LoopTrace, known: Set[KnownMask] = frozenset()):
        self.trace, self.sets = trace, LaneSets()
        self._writers: dict[Register, list[int]] = defaultdict(list)
        for position, op in enumerate(trace.ops):
            for register in op.effects.writes:
                self._writers[register].append(position)
        self._values: dict[tuple[object, ...], LaneSet] = {}
        self._depth = 0
        self.home = EVERY_LANE if (EXEC_PAIR, "all") in known else self.value(0, EXEC_PAIR)
        for pair, kind in sorted(known, reverse=True):
            if pair == EXEC_PAIR or not any(self._writers[register] for register in pair):
                key = (*pair, ENTRY, ENTRY)
                self._values[key] = EVERY_LANE if kind == "all" else self.home
        self.guards = self._guards()
        self.exec_at = [self.value(position, EXEC_PAIR) for position in range(len(trace.ops) + 1)]

    def value(self, position: int, pair: tuple[Register, ...]) -> LaneSet:
        """Of two scalar registers, before the op."""
        writers = [self._writers[register] for register in pair]
        last = [own[index - 1] if (index := bisect_left(own, position)) else ENTRY for own in writers]
        key = (*pair, *last)
        if key not in self._values:
            is_whole = len(pair) == 2 and last[0] == last[1] != ENTRY
            is_whole &= self._depth < _DEEPEST
            self._depth += 1
            value = self._written(last[0], pair) if is_whole else self.sets.unknown(key)
            if is_whole and self.guards[last[0]] != EVERY_LANE:
                value = self.sets.select(self.guards[last[0]], value, self.value(last[0], pair))
            self._values[key], self._depth = value, self._depth - 1
        return self._values[key]

    @property
    def comes_home(self) -> bool:
        """Whether EXEC is as it was at the start wherever the iteration ends."""
        return all(self.exec_at[end] == self.home for end in (*self.trace.side_exits, len(self.trace.ops)))

    @property
    def reach(self) -> "Reach":
        return Reach(self.sets, self.guards, self.exec_at[:-1], self.home if self.comes_home else EVERY_LANE)

    def is_within(self, one: LaneSet, other: LaneSet) -> bool:
        return self.sets.without(one, other) == NO_LANE

    def _guards(self) -> list[LaneSet]:
        sets, guards, guard = self.sets, [], EVERY_LANE
        arriving: dict[int, LaneSet] = {}
        for position, op in enumerate(self.trace.ops):
            guard = sets.either(guard, arriving.get(position, NO_LANE))
            guards.append(guard)
            if (target := self.trace.targets.get(position)) is not None:
                taken = EVERY_LANE if op.effects.opcode == "s_branch" else sets.unknown(position)
                arriving[target] = sets.either(arriving.get(target, NO_LANE), sets.both(guard, taken))
                guard = sets.without(guard, taken)
        return guards

    def _written(self, position: int, pair: tuple[Register, ...]) -> LaneSet:
        sets, effects = self.sets, self.trace.ops[position].effects
        operands, unknown = effects.instruction.operands, (position, *pair)
        if effects.opcode.startswith("v_cmp"):
            return sets.both(self.value(position, EXEC_PAIR), sets.unknown((position, "compare")))
        form = MASK_OP.fullmatch(effects.opcode)
        if not form or pair not in (operands[0].registers, EXEC_PAIR):
            return sets.unknown(unknown)
        if form[2] and pair != EXEC_PAIR:
            return self.value(position, EXEC_PAIR)
        one = self._source(position, operands[1])
        other = self.value(position, EXEC_PAIR) if form[2] else self._source(position, operands[-1])
        match form[1]:
            case "mov":
                return one
            case "not":
                return sets.without(EVERY_LANE, one)
            case "and":
                return sets.both(one, other)
            case "or":
                return sets.either(one, other)
            case "xor":
                return sets.select(one, sets.without(EVERY_LANE, other), other)
            case "andn2":
                return sets.without(one, other)
            case "andn1":
                return sets.without(other, one)
        return sets.select(other, one, EVERY_LANE)

    def _source(self, position: int, operand: Operand) -> LaneSet:
        if operand.constant in (0, -1) and isinstance(operand.constant, int):
            return -operand.constant
        if len(operand.registers) == 2 and not operand.text.endswith("z"):
            return self.value(position, operand.registers)
        return self.sets.unknown((position, operand.text))


@dataclass(frozen=True)
class Reach:
    """Where each op of a trace takes effect: `guards` for scalar registers, and `lanes` for vector ones.

    `whole` are the lanes that matter to later code, and to an op that crosses lanes.
    """

    sets: LaneSets
    guards: list[LaneSet]
    lanes: list[LaneSet]
    whole: LaneSet


def writers_seen(
    trace: LoopTrace, reach: Reach, live_at: Mapping[int, Set[Register]]
) -> dict[Use, tuple[int, ...]]:
    """`live_at` has what is read after each exit. The end also reads what the next iteration does."""
    sets, seen = reach.sets, {}
    visible: dict[Register, dict[int, LaneSet]] = defaultdict(lambda: {ENTRY: EVERY_LANE})

    def read(position: int, registers: Iterable[Register], guard: LaneSet, lanes: LaneSet) -> None:
        lanes = sets.both(guard, lanes)
        for register in registers:
            where, writers = lanes if is_vector(register) else guard, visible[register]
            found = tuple(writer for writer, held in writers.items() if sets.both(held, where))
            seen[position, register] = found or (max(writers),)

    for position, op in enumerate(trace.ops):
        effects, guard, lanes = op.effects, reach.guards[position], reach.lanes[position]
        crosses = effects.reaches_off_lanes
        read(position, (*effects.reads, *op.mask), guard, reach.whole if crosses else lanes)
        read(position, live_at.get(position, ()), guard, reach.whole)
        for register in effects.writes:
            where = sets.both(guard, lanes) if is_vector(register) else guard
            left = ((writer, sets.without(held, where)) for writer, held in visible[register].items())
            visible[register] = {writer: held for writer, held in left if held} | {position: where}
    inputs = {register for (_, register), writers in seen.items() if ENTRY in writers}
    read(len(trace.ops), sorted(inputs.union(live_at.get(len(trace.ops), ()))), EVERY_LANE, reach.whole)
    return seen
