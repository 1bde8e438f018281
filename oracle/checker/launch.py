"""What becomes of the lanes that are off when a function starts, which may be any.

In a kernel no work-item owns them, so their registers are undefined until the code writes them on
purpose: with `v_writelane_b32`, or under a mask that switches them on. Elsewhere they are the caller's.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.conditions import EXEC
from shadowfill.oracle.checker.masks import UNKNOWN_MASKS, Masks, writes_lane
from shadowfill.oracle.checker.segments import Side
from shadowfill.targets.amdgpu.effects import Effects, Trait


class _State(NamedTuple):
    """`defined` VGPRs have values in the lanes that were off at the start. Only they can hold a mask."""

    masks: Masks
    defined: frozenset[Register]


class OffLanes:
    """`followed` are the registers whose terms must be true of those lanes too.

    `defined` has, for an instruction that reaches them, its registers that have values there.
    `rejoins` are the instructions that make EXEC what it was at the start.
    Those that are `masked` may run under another EXEC than that, and the `woken` with further lanes.
    """

    def __init__(self, side: Side, at_entry: Iterable[Register]):
        self.defined: dict[Effects, frozenset[Register]] = {}
        self.rejoins: set[Effects] = set()
        self.masked: set[Effects] = set()
        self.woken: set[Effects] = set()
        self.followed = set(at_entry)
        for effects, state in _states(side, _State(Masks(), frozenset(self.followed))):
            is_woken = state.masks.wakes_lanes
            if not state.masks.is_as_at_entry:
                self.masked.add(effects)
                self.woken.update([effects] * is_woken)
            if Trait.OPAQUE in effects.traits or (is_woken and effects in side.indexed):
                self.followed.update(_vectors(side.registers))
            elif is_woken:
                self.followed.update(_vectors(effects.reads + effects.writes))
            if effects.reaches_off_lanes:
                self.defined[effects] = state.defined & (effects.read_set | effects.write_set)
                self.followed.update(effects.writes if writes_lane(effects) else ())
            if changes_lanes(effects) and _after(side, effects, state).masks.is_as_at_entry:
                self.rejoins.add(effects)


def defined_at_entry(before: Side, after: Side) -> frozenset[Register]:
    """The registers whose lanes that are off have values at the start that either side could notice."""
    code = before.code + after.code
    if before.is_kernel:
        return frozenset()
    crossing = [effects for effects in code if effects.reaches_off_lanes]
    if not any(map(_returns, (before, after))):
        # It may be all of a kernel or its end. Only a matrix op, which is for whole waves, gets the doubt.
        return _vectors(one for e in crossing if Trait.MATRIX not in e.traits for one in e.reads)
    is_noticed = crossing or any(map(changes_lanes, code))
    return _vectors(before.registers | after.registers) if is_noticed else frozenset()


def changes_lanes(effects: Effects) -> bool:
    return Trait.OPAQUE in effects.traits or not effects.write_set.isdisjoint(EXEC)


def _returns(side: Side) -> bool:
    return any(
        block.falls_off or not (block.successors or code[-1].opcode == "s_endpgm")
        for block, code in zip(side.function.blocks, side.blocks, strict=True)
        if code or block.falls_off
    )


def _vectors(registers: Iterable[Register]) -> frozenset[Register]:
    return frozenset(register for register in registers if register_file(register) in ("v", "a"))


def _states(side: Side, entry: _State) -> Iterator[tuple[Effects, _State]]:
    """What holds before each instruction that can run, on all paths."""
    if not any(changes_lanes(effects) or writes_lane(effects) for effects in side.code):
        yield from ((effects, entry) for effects in side.code if effects.reaches_off_lanes)
        return
    starts, changed, found = {0: entry}, {0}, {}
    while changed:
        index = min(changed)
        changed.remove(index)
        state = starts[index]
        for effects in side.blocks[index]:
            found[effects] = state
            state = _after(side, effects, state)
        for successor in side.function.blocks[index].successors:
            other = starts.get(successor, state)
            joined = _State(other.masks.joined(state.masks), state.defined | other.defined)
            if joined != starts.get(successor):
                starts[successor] = joined
                changed.add(successor)
    yield from found.items()


def _after(side: Side, effects: Effects, state: _State) -> _State:
    masks, defined = state
    if Trait.OPAQUE in effects.traits or effects in side.indexed:
        # Indexing reaches VGPRs and SGPRs that are not named, but not EXEC.
        masks = UNKNOWN_MASKS if changes_lanes(effects) else masks.of_exec_alone()
        return _State(masks, _vectors(side.registers) if masks.wakes_lanes else defined)
    written = _vectors(effects.writes)
    if writes_lane(effects) or masks.wakes_lanes:
        defined |= written
    is_plain = len(written) == len(effects.writes) and written.isdisjoint(defined)
    return _State(masks if is_plain else masks.after(effects), defined)
