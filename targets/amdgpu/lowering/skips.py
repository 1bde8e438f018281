"""Drops the `s_cbranch_execz` round code that does nothing when no lane is on."""

from collections import defaultdict
from collections.abc import Mapping, Set

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.lowering.masks import Masks, Use, writers_seen
from shadowfill.targets.amdgpu.lowering.site import EXEC
from shadowfill.targets.amdgpu.lowering.trace import LoopTrace

# A wave with no lane on runs what is no longer skipped. That may be so many instructions, or such a share.
MOST_UNSKIPPED, _SHARE_UNSKIPPED = 32, 0.1
_IGNORES_MASK = (Trait.SMEM, Trait.BARRIER, Trait.FENCE, Trait.HINT)


def without_skips(masks: Masks, live_at: Mapping[int, Set[Register]]) -> LoopTrace:
    """A region goes whole or stays whole. `live_at` is as for `writers_seen`."""
    trace = masks.trace
    last_read: dict[Use, int] = defaultdict(int)
    for (reader, register), writers in writers_seen(trace, masks.reach, live_at).items():
        for writer in writers:
            last_read[writer, register] = max(reader, last_read[writer, register])
    work = [not op.effects.is_padding and op.jump is None for op in trace.ops]
    most = max(MOST_UNSKIPPED, _SHARE_UNSKIPPED * sum(work))
    dropped: set[int] = set()
    for region in trace.guarded:
        branches = [position for position in region if position in trace.targets]
        if sum(work[region.start : region.stop]) <= most and all(
            _is_idle_skip(masks, position, last_read) for position in branches
        ):
            dropped.update(branches)
    return LoopTrace([op for position, op in enumerate(trace.ops) if position not in dropped])


def _is_idle_skip(masks: Masks, branch: int, last_read: Mapping[Use, int]) -> bool:
    trace, sets = masks.trace, masks.sets
    join, mask = trace.targets[branch], masks.exec_at[branch]
    if trace.ops[branch].effects.opcode != "s_cbranch_execz":
        return False
    for position in range(branch + 1, join):
        op = trace.ops[position]
        if op.exit is not None or trace.targets.get(position, join) > join or _ignores_mask(op.effects):
            return False
        if not masks.is_within(sets.both(masks.guards[position], masks.exec_at[position + 1]), mask):
            return False
        for register in op.effects.write_set - EXEC:
            if is_vector(register) or last_read.get((position, register), 0) < join:
                continue
            pair = op.effects.instruction.operands[0].registers
            if len(pair) != 2 or register not in pair:
                return False
            # A mask that gathers lanes stays as it is when there are none.
            if len({sets.without(masks.value(end, pair), mask) for end in (branch, join)}) > 1:
                return False
    return True


def _ignores_mask(effects: Effects) -> bool:
    """A scalar op that only writes registers is judged by who reads them."""
    if effects.reaches_off_lanes or not effects.traits.isdisjoint(_IGNORES_MASK):
        return True
    is_control = effects.is_padding or Trait.BRANCH in effects.traits
    return "gds" in effects.instruction.modifiers or (
        Trait.SALU in effects.traits and not effects.writes and not is_control
    )
