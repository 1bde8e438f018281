"""Padding that is there for code which is not understood, or is not in the text.

No table says what raw data, an unknown opcode or a subroutine loads, or how far others must stay from it.
So no register is touched nearer to it, or behind weaker waits, than in BEFORE. An `s_nop` right at a call, a
return or a function's start says that the same goes for the wait states there. So does a label within the
function whose address is taken. Otherwise only a matrix op, whose hazards are long, keeps its distance
from a jump.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from shadowfill.ir.errors import Finding, FindingKind
from shadowfill.oracle.checker.proof import Proof
from shadowfill.oracle.checker.segments import CALLS, Side
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine

_MOST = 64  # more than a counter holds
_LEAVING = (*CALLS, "s_setpc_b64")
# A register or an opcode, and whether it is written.
_Use = tuple[str, bool]
_Place = tuple[int, int]


class _Slack(NamedTuple):
    """Wait states since the unknown code; and by counter, the ops issued since and the earlier ones left."""

    wait_states: int
    issued: tuple[int, ...]
    left: tuple[int, ...]

    def is_no_safer_than(self, other: "_Slack") -> bool:
        fewer = zip((self.wait_states, *self.issued), (other.wait_states, *other.issued), strict=True)
        return all(a <= b for a, b in (*fewer, *zip(other.left, self.left, strict=True)))


def lost_padding(machine: Machine, before: Side, after: Side, proof: Proof) -> Iterator[Finding]:
    pairs: dict[Effects, Effects] = {
        new: step.events[index]
        for step, _ in proof.values()
        for new, index in step.performed.items()
        if new in after.unseen or new.opcode in _LEAVING
    }
    if before.returns and Trait.NOP in next(_real(before.code), before.code[0]).traits:
        old, new = (_behind(machine, side, (0, 0), has_loads=False) for side in (before, after))
        yield from _too_soon(machine, before, old, new, "the function's start")
    if not pairs:
        return
    old_places, new_places = _places(before), _places(after)
    for ours, theirs in pairs.items():
        what = f"{ours.opcode} on line {ours.instruction.line}"
        (block, at), (new_block, new_at) = old_places[theirs], new_places[ours]
        if ours in after.unseen:
            old = _behind(machine, before, (block, at + 1), has_loads=True)
            new = _behind(machine, after, (new_block, new_at + 1), has_loads=True)
            yield from _too_soon(machine, before, old, new, what)
        is_padded = any(Trait.NOP in one.traits for one in before.blocks[block][:at][-1:])
        minds_all = ours in after.unseen or is_padded or any(before.function.entries.values())
        if ours.opcode == "s_setpc_b64" and after.function.blocks[new_block].successors:
            continue  # a long branch, which the lint follows
        nearest: dict[_Use, int] = defaultdict(lambda: machine.max_wait_states)
        for effects, between in _ahead(machine, before, (block, at)):
            nearest |= {use: min(between, nearest[use]) for use in _uses(effects)}
        for effects, between in _ahead(machine, after, (new_block, new_at)):
            is_nearer = between < min(machine.reach(effects), max(map(nearest.__getitem__, _uses(effects))))
            if is_nearer and (minds_all or Trait.MATRIX in effects.traits):
                yield _finding("hazard", effects, f"stands nearer to {what}")
                break


def _too_soon(
    machine: Machine,
    before: Side,
    old: Sequence[tuple[Effects, _Slack]],
    new: Sequence[tuple[Effects, _Slack]],
    what: str,
) -> Iterator[Finding]:
    nearest: dict[_Use, int] = defaultdict(lambda: machine.max_wait_states)
    left: dict[str, Sequence[int]] = defaultdict(lambda: [0] * len(machine.counters))
    for effects, slack in old:
        for use in _uses(effects):
            nearest[use] = min(nearest[use], slack.wait_states)
            left[use[0]] = [*map(max, left[use[0]], slack.left)]
    for effects, slack in new:
        for use in _uses(effects):
            if use[0] not in before.registers and use[0] != effects.opcode:
                continue
            if any(ours > theirs for ours, theirs in zip(slack.left, left[use[0]], strict=True)):
                yield _finding("waitcnt", effects, f"waits less for {what}")
                return
            if slack.wait_states < nearest[use]:
                yield _finding("hazard", effects, f"stands nearer to {what}")
                return


def _behind(machine: Machine, side: Side, start: _Place, *, has_loads: bool) -> list[tuple[Effects, _Slack]]:
    """On each path until all is safe, or more unknown code starts the count anew."""
    counters, found = list(machine.counters), []
    todo = [(start, _Slack(0, (0,) * len(counters), (_MOST * has_loads,) * len(counters)))]
    seen: dict[int, list[_Slack]] = defaultdict(list)
    while todo:
        (index, first), slack = todo.pop()
        for effects in side.blocks[index][first:]:
            found += [(effects, slack)] * (not effects.is_padding and bool(machine.slots(effects)))
            waits, counted = waits_for(effects), [count.counter for count in machine.counts(effects)]
            state = list(zip(counters, slack.issued, slack.left, strict=True))
            slack = _Slack(
                min(slack.wait_states + machine.spacing(effects), machine.max_wait_states),
                (*(min(issued + (name in counted), _MOST) for name, issued, _ in state),),
                (*(min(left, max(waits.get(name, 2 * _MOST) - issued, 0)) for name, issued, left in state),),
            )
            if effects in side.unseen or (
                slack.wait_states == machine.max_wait_states and not any(slack.left)
            ):
                break
        else:
            for successor in side.function.blocks[index].successors:
                if not any(other.is_no_safer_than(slack) for other in seen[successor]):
                    seen[successor].append(slack)
                    todo.append(((successor, 0), slack))
    return found


def _ahead(machine: Machine, side: Side, end: _Place) -> Iterator[tuple[Effects, int]]:
    """What can run shortly before, with the wait states between."""
    todo = [(*end, 0)]
    seen = set(todo)
    while todo:
        index, last, between = todo.pop()
        for effects in reversed(side.blocks[index][:last]):
            if between < machine.max_wait_states and not effects.is_padding:
                yield effects, between
            between += machine.spacing(effects)
        if between < machine.max_wait_states:
            ways = {(one, len(side.blocks[one]), between) for one in side.function.predecessors[index]}
            todo += sorted(ways - seen)
            seen |= ways


def _real(code: Sequence[Effects]) -> Iterator[Effects]:
    return (effects for effects in code if effects.traits.isdisjoint((Trait.MARK, Trait.WAITCNT)))


def _uses(effects: Effects) -> list[_Use]:
    uses = [*((one, False) for one in effects.reads), *((one, True) for one in effects.writes)]
    is_seen_outside = effects.accesses or not effects.traits.isdisjoint((Trait.FENCE, Trait.BARRIER))
    return [*uses, (effects.opcode, False)] if is_seen_outside or not uses else uses


def _places(side: Side) -> Mapping[Effects, _Place]:
    return {one: (index, at) for index, block in enumerate(side.blocks) for at, one in enumerate(block)}


def _finding(kind: FindingKind, effects: Effects, what: str) -> Finding:
    message = f"{effects.opcode} {what} than in the original, and what that needs is not known"
    return Finding(kind, effects.instruction.line, message)
