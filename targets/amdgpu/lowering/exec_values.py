"""Makes EXEC a value: masks are worked out in SGPRs, and each op that runs under one names it.

Emission then sets EXEC round such ops wherever they come to stand, and else keeps it at its first value.
In a loop that lanes leave one by one, every op names a mask: that of its own iteration.
"""

from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import replace

from shadowfill.ir.amdgpu.syntax import parse_instruction, register_file, replace_operands
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.lane_sets import LaneSet
from shadowfill.targets.amdgpu.lowering.masks import EXEC_PAIR, MASK_OP, Masks, Reach, Use, writers_seen
from shadowfill.targets.amdgpu.lowering.site import EXEC
from shadowfill.targets.amdgpu.lowering.trace import LoopTrace, TraceOp
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.spelling import spell_registers

Pair = tuple[Register, ...]
PAIRS_NEEDED = 3  # for the first EXEC, the present mask and the next one


class StaysInExec(Exception):
    """Names the position of an op whose use of EXEC has no such form."""


def heeds_exec(effects: Effects) -> bool:
    is_vector = not effects.traits.isdisjoint((Trait.VALU, Trait.DS, Trait.VMEM))
    return is_vector or not EXEC.isdisjoint(effects.reads)


def with_masks_as_values(
    machine: Machine, masks: Masks, live: Mapping[int | None, Set[Register]], pairs: Sequence[Pair]
) -> tuple[LoopTrace, Reach]:
    """`pairs` are free. The first holds EXEC on entry and at exits. `live` goes by the block of an exit."""
    placed = list(_Translation(machine, masks, live, pairs).ops())
    given, own = masks.reach, {op.effects for op in masks.trace.ops}
    while True:
        trace = LoopTrace([op for op, _ in placed])
        guards, lanes = ([each[position] for _, position in placed] for each in (given.guards, given.lanes))
        reach = replace(given, guards=guards, lanes=lanes)
        read = _read(writers_seen(trace, reach, live_at(trace, live)))
        kept = [
            (op, position)
            for index, (op, position) in enumerate(placed)
            if op.effects in own or any((index, register) in read for register in op.effects.writes)
        ]
        if len(kept) == len(placed):
            return trace, reach
        placed = kept


def live_at(trace: LoopTrace, live: Mapping[int | None, Set[Register]]) -> dict[int, Set[Register]]:
    exits: dict[int, int | None] = {**trace.side_exits, len(trace.ops): trace.ops[-1].exit}
    return {position: live[block] for position, block in exits.items() if block is not None}


def _read(seen: Mapping[Use, Sequence[int]]) -> set[Use]:
    return {(writer, register) for (_, register), writers in seen.items() for writer in writers}


class _Translation:
    def __init__(
        self, machine: Machine, masks: Masks, live: Mapping[int | None, Set[Register]], pairs: Sequence[Pair]
    ):
        self._machine, self._masks, self._pairs = machine, masks, pairs
        self._held: dict[Pair, LaneSet] = {pairs[0 if masks.comes_home else 1]: masks.home}
        self._condition: Pair = ()
        self._read = _read(writers_seen(masks.trace, masks.reach, live_at(masks.trace, live)))

    def ops(self) -> Iterator[tuple[TraceOp, int]]:
        """Each with the position of the op that it comes from."""
        masks, trace = self._masks, self._masks.trace
        diverges = not masks.comes_home
        if diverges:
            yield TraceOp(self._copy(self._pairs[1], self._pairs[0], 0), 0), 0
        for position, op in enumerate(trace.ops):
            effects, region = op.effects, trace.region_of.get(position)
            is_home = masks.exec_at[position] == masks.home and not diverges
            if diverges and (op.exit is not None or op is trace.ops[-1]):
                if region:
                    raise StaysInExec(position)
                yield TraceOp(self._copy(self._pairs[0], self._holder(position), position), op.rank), position
            if region and position > region.start:  # a region runs as it is written, from its first mask
                yield op, position
            elif Trait.SALU in effects.traits and not EXEC.isdisjoint(effects.writes):
                yield from ((replace(op, effects=new), position) for new in self._mask_ops(position, effects))
            elif not EXEC.isdisjoint(effects.writes):
                yield from ((new, position) for new in self._compare_ops(position, op, is_home))
            elif is_home or not (Trait.BRANCH in effects.traits or heeds_exec(effects)):
                yield op, position
            elif MASK_OP.fullmatch(effects.opcode):
                yield replace(op, effects=self._respelt(position, effects, {})), position
            else:
                yield replace(op, mask=self._mask(position)), position

    def _compare_ops(self, position: int, op: TraceOp, is_home: bool) -> Iterator[TraceOp]:
        """`v_cmpx` is a compare whose result is the new mask too."""
        text = op.effects.instruction.text
        compare = self._parsed(f"v_cmp_{text[len('v_cmpx_') :]}", position)
        if (
            not op.effects.opcode.startswith("v_cmpx_")
            or len(compare.writes) != 2
            or EXEC & compare.write_set
        ):
            raise StaysInExec(position)
        yield replace(op, effects=compare, mask=() if is_home else self._mask(position))
        self._condition, result = (), self._spare(position)
        yield replace(op, effects=self._copy(result, compare.writes, position))
        self._held[result] = self._masks.exec_at[position + 1]

    def _spare(self, position: int) -> Pair:
        return next(pair for pair in self._pairs[1:] if self._held.get(pair) != self._masks.exec_at[position])

    def _copy(self, target: Pair, source: Pair, position: int) -> Effects:
        return self._parsed(f"s_mov_b64 {spell_registers(target)}, {spell_registers(source)}", position)

    def _mask(self, position: int) -> Pair:
        """A compare's result is often the mask itself."""
        masks = self._masks
        is_mask = self._condition and masks.value(position, self._condition) == masks.exec_at[position]
        return self._condition if is_mask else self._holder(position)

    def _holder(self, position: int) -> Pair:
        for pair, mask in self._held.items():
            if mask == self._masks.exec_at[position]:
                return pair
        raise StaysInExec(position)

    def _mask_ops(self, position: int, effects: Effects) -> Iterator[Effects]:
        operands, form = effects.instruction.operands, MASK_OP.fullmatch(effects.opcode)
        if not form or (form[1] == "andn1" or operands[0].registers == EXEC_PAIR) == bool(form[2]):
            raise StaysInExec(position)
        new = self._masks.exec_at[position + 1]
        source = next((one.registers for one in operands[1:] if one.registers != EXEC_PAIR), ())
        self._condition = source if len(source) == 2 and register_file(source[0]) == "s" else ()
        saved = spell_registers(self._holder(position)) if form[2] else None
        if new not in self._held.values() or (position, "scc") in self._read:
            result = self._spare(position)
            text = spell_registers(result)
            if saved:
                yield self._parsed(f"s_{form[1]}_b64 {text}, {operands[1].text}, {saved}", position)
            else:
                yield self._respelt(position, effects, {0: text})
            self._held[result] = new
        if saved:
            yield self._parsed(f"s_mov_b64 {operands[0].text}, {saved}", position)

    def _respelt(self, position: int, effects: Effects, texts: dict[int, str]) -> Effects:
        for index, operand in enumerate(effects.instruction.operands[1:], 1):
            if operand.text == "exec":
                texts[index] = spell_registers(self._holder(position))
            elif not EXEC.isdisjoint(operand.registers):
                raise StaysInExec(position)
        return self._parsed(replace_operands(effects.instruction, texts), position)

    def _parsed(self, text: str, position: int) -> Effects:
        model = self._masks.trace.ops[position].effects
        effects = self._machine.decode(parse_instruction(text, model.instruction.line))
        if Trait.UNKNOWN in effects.traits:
            raise StaysInExec(position)
        return effects
