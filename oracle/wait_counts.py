"""Finds registers that are touched while a load into them may be outstanding, on any path.

For each outstanding load, the analysis keeps the fewest younger ops on its counter over all paths: a
wait for that many or fewer completes it. The assembly does not say which memory an access is meant to
see, so waits that are owed to memory rather than to registers are for the checker to compare.
"""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field

from shadowfill.ir.errors import Finding
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine

# In place of a number of younger ops: some complete out of order, so only a wait for 0 proves anything.
_UNORDERED = -1
# No wait can name more, so counting further changes nothing.
_MOST_YOUNGER = 63
# By the calling convention, a callee drains every counter.
_CALLS = ("s_swappc_b64", "s_call_b64")


@dataclass
class _Counter:
    younger: dict[Effects, int] = field(default_factory=dict)
    is_unordered: bool = False

    def count(self, effects: Effects, in_order: bool) -> None:
        self.is_unordered |= not in_order
        self.younger = {
            load: _UNORDERED if not in_order or count == _UNORDERED else min(count + 1, _MOST_YOUNGER)
            for load, count in self.younger.items()
        }
        if effects.writes:
            self.younger[effects] = _UNORDERED if self.is_unordered else 0

    def wait(self, count: int) -> None:
        self.is_unordered &= count > 0
        self.younger = {load: younger for load, younger in self.younger.items() if max(younger, 0) < count}

    def join(self, other: "_Counter") -> bool:
        """Takes in another path, and says whether that changed anything."""
        worse = {
            load: count
            for load, count in other.younger.items()
            if count < self.younger.get(load, _MOST_YOUNGER + 1)
        }
        changed = bool(worse) or other.is_unordered > self.is_unordered
        self.younger |= worse
        self.is_unordered |= other.is_unordered
        return changed


_State = dict[str, _Counter]


@dataclass(frozen=True)
class Clash:
    """`user` touches what the `loads` may still be loading, youngest first. A wait for `count` cures that."""

    user: Effects
    counter: str
    loads: Sequence[Effects]
    count: int
    state: _Counter

    def supply(self) -> None:
        """The rest of the block is judged as if the wait were there."""
        self.state.wait(self.count)

    def finding(self, among: Container[Effects] = ()) -> Finding:
        user, load = self.user, next((one for one in self.loads if one in among), self.loads[0])
        register = next(name for name in user.reads + user.writes if name in load.write_set)
        message = (
            f"{user.opcode} {'reads' if register in user.read_set else 'overwrites'} {register} "
            f"while {load.opcode} on line {load.instruction.line} may still be loading it"
        )
        hint = f"add `s_waitcnt {self.counter}({self.count})` before it"
        return Finding("waitcnt", user.instruction.line, message, hint, rule="missing_wait")


def missing_waits(
    machine: Machine, function: Function, blocks: Sequence[Sequence[Effects]], *, every: bool = False
) -> Iterator[Finding]:
    """One finding for each wait that is missing, or for `every` instruction that needs it."""
    for clash in clashes(machine, function, blocks):
        yield clash.finding()
        if not every:
            clash.supply()


def clashes(machine: Machine, function: Function, blocks: Sequence[Sequence[Effects]]) -> Iterator[Clash]:
    for state, block in zip(_entry_states(machine, function, blocks), blocks, strict=True):
        for effects in block:
            for name, counter in state.items():
                if loads := _clashing(name, counter, effects):
                    count = min(max(counter.younger[loads[0]], 0), machine.counters[name])
                    yield Clash(effects, name, loads, count, counter)
            _advance(machine, state, effects)


def waits_of(effects: Effects) -> dict[str, int]:
    return {"vmcnt": 0, "lgkmcnt": 0} if effects.opcode in _CALLS else waits_for(effects)


def _entry_states(machine: Machine, function: Function, blocks: Sequence[Sequence[Effects]]) -> list[_State]:
    entries = [{name: _Counter() for name in machine.counters} for _ in blocks]
    stale = set(range(len(blocks)))
    while stale:
        for index in sorted(stale):
            stale.remove(index)
            state = {name: _Counter(dict(at.younger), at.is_unordered) for name, at in entries[index].items()}
            for effects in blocks[index]:
                _advance(machine, state, effects)
            for successor in function.blocks[index].successors:
                for name, counter in state.items():
                    if entries[successor][name].join(counter):
                        stale.add(successor)
    return entries


def _advance(machine: Machine, state: _State, effects: Effects) -> None:
    if Trait.WAITCNT in effects.traits or effects.opcode in _CALLS:
        waits = waits_of(effects)
        for name in state.keys() & waits.keys():
            state[name].wait(waits[name])
    for count in machine.counts(effects):
        state[count.counter].count(effects, count.in_order)


def _clashing(name: str, counter: _Counter, effects: Effects) -> list[Effects]:
    if not counter.younger:
        return []
    # Vector memory returns in order, so one load may overwrite what another has yet to.
    returns_later = name == "vmcnt" and Trait.VMEM in effects.traits and Trait.FLAT not in effects.traits
    touched = effects.read_set if returns_later else effects.read_set | effects.write_set
    loads = [load for load in counter.younger if not touched.isdisjoint(load.write_set)]
    return sorted(loads, key=counter.younger.__getitem__)
