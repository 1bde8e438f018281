"""What becomes of the lanes that are off when a function starts, which may be any.

In a kernel no work-item owns them, so their registers are undefined until the code writes them on
purpose: with `v_writelane_b32`, or under a mask that switches them on. Elsewhere they are the caller's.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Operand, Register
from shadowfill.oracle.checker.conditions import EXEC
from shadowfill.oracle.checker.segments import Side
from shadowfill.targets.amdgpu.effects import Effects, Trait

# A scalar register, or a VGPR and the lane to which one was spilled.
_Holder = Register | tuple[Register, int | float | None]
# A holder, and which half of a lane mask is in it.
_Half = tuple[_Holder, int]


class _State(NamedTuple):
    """The `confined` masks have no lane that was off at the start. `defined` VGPRs have values there."""

    confined: frozenset[_Half]
    defined: frozenset[Register]


_EXEC = frozenset(zip(EXEC, (0, 1), strict=True))


class OffLanes:
    """`followed` are the registers whose terms must be true of those lanes too.

    `defined` has, for an instruction that reaches them, its registers that have values there.
    `rejoins` are the `s_or_b64` that switch on no lane but those that were on at the start.
    """

    def __init__(self, side: Side, at_entry: Iterable[Register]):
        self.defined: dict[Effects, frozenset[Register]] = {}
        self.rejoins: set[Effects] = set()
        self.followed = set(at_entry)
        for effects, state in _states(side, _State(_EXEC, frozenset(self.followed))):
            is_woken = not state.confined >= _EXEC
            if Trait.OPAQUE in effects.traits or (is_woken and effects in side.indexed):
                self.followed.update(_vectors(side.registers))
            elif is_woken:
                self.followed.update(_vectors(effects.reads + effects.writes))
            if effects.reaches_off_lanes:
                self.defined[effects] = state.defined & (effects.read_set | effects.write_set)
                self.followed.update(effects.writes if _writes_lane(effects) else ())
            elif effects.opcode == "s_or_b64" and all(_made(effects, half, state) for half in (0, 1)):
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


def _writes_lane(effects: Effects) -> bool:
    return effects.opcode == "v_writelane_b32"


def _states(side: Side, entry: _State) -> Iterator[tuple[Effects, _State]]:
    """What holds before each instruction that can run, on all paths."""
    if not any(changes_lanes(effects) or _writes_lane(effects) for effects in side.code):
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
            joined = _State(state.confined & other.confined, state.defined | other.defined)
            if joined != starts.get(successor):
                starts[successor] = joined
                changed.add(successor)
    yield from found.items()


def _after(side: Side, effects: Effects, state: _State) -> _State:
    if Trait.OPAQUE in effects.traits or effects in side.indexed:
        # Indexing reaches VGPRs and SGPRs that are not named, but not EXEC.
        kept = state.confined & _EXEC if not changes_lanes(effects) else frozenset()
        return _State(kept, state.defined if kept == _EXEC else _vectors(side.registers))
    confined, defined = state
    if _writes_lane(effects) or not confined >= _EXEC:
        defined |= _vectors(effects.writes)
    made = list(_confined_results(effects, state))
    if lost := [half for half in confined if _is_overwritten(half[0], effects)]:
        confined = confined.difference(lost)
    return _State(confined.union(made) if made else confined, defined)


def _is_overwritten(holder: _Holder, effects: Effects) -> bool:
    if isinstance(holder, str):
        return holder in effects.write_set
    register, lane = holder
    if register not in effects.write_set:
        return False
    return not _writes_lane(effects) or effects.instruction.operands[2].constant in (lane, None)


def _confined_results(effects: Effects, state: _State) -> Iterator[_Half]:
    operands, opcode = effects.instruction.operands, effects.opcode
    for half in (0, 1):
        if opcode.startswith("v_cmp"):  # it clears the bits of lanes that are off
            if (EXEC[half], half) in state.confined:
                yield from ((register, half) for register in effects.writes[half::2])
        elif opcode.endswith("saveexec_b64"):
            saved, source = (EXEC[half], half) in state.confined, _holds(operands[1], half, state)
            yield from [(operands[0].registers[half], half)] * saved
            yield from [(EXEC[half], half)] * _combined(opcode.replace("_saveexec", ""), source, saved)
        elif opcode.startswith("s_") and opcode.endswith("_b64") and len(effects.writes) > 1:
            yield from [(effects.writes[half], half)] * _made(effects, half, state)
        elif opcode in ("v_writelane_b32", "v_readlane_b32") and operands[2].constant is not None:
            result, source = (operand.registers for operand in operands[:2])
            lane = operands[2].constant
            if _writes_lane(effects) and source and (source[0], half) in state.confined:
                yield (result[0], lane), half
            elif not _writes_lane(effects) and ((source[0], lane), half) in state.confined:
                yield result[0], half


def _made(effects: Effects, half: int, state: _State) -> bool:
    sources = effects.instruction.operands[1:]
    return _combined(effects.opcode, *(_holds(source, half, state) for source in sources))


def _combined(opcode: str, *sources: bool) -> bool:
    """Whether the result is confined, given which of the sources are."""
    if opcode in ("s_mov_b64", "s_or_b64", "s_xor_b64", "s_cselect_b64"):
        return all(sources)
    return any(sources) if opcode == "s_and_b64" else opcode == "s_andn2_b64" and sources[0]


def _holds(operand: Operand, half: int, state: _State) -> bool:
    is_pair = len(operand.registers) == 2 and not operand.text.endswith("z")  # `execz` is one bit
    return operand.constant == 0 or (is_pair and (operand.registers[half], half) in state.confined)
