"""What the wait counters hold: along a path, and when a block starts."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, TypeVar

from shadowfill.ir.problem import Count
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.machine import Machine

Token = TypeVar("Token", bound=Hashable)

# For an instruction that may be outstanding on a counter, the fewest that were issued after it.
InFlight = Mapping[tuple[Effects, str], int]


class Counters(Generic[Token]):
    def __init__(self) -> None:
        self._issued: Counter[str] = Counter()
        self._outstanding: dict[str, dict[Token, int]] = defaultdict(dict)
        self._unordered: set[str] = set()

    def issue(self, token: Token, counts: Iterable[Count]) -> None:
        for count in counts:
            self._issued[count.counter] += 1
            self.inherit(token, count, 0)

    def inherit(self, token: Token, count: Count, younger: int) -> None:
        self._outstanding[count.counter][token] = self._issued[count.counter] - younger
        if not count.in_order:
            self._unordered.add(count.counter)

    def wait(self, counter: str, leaves: int) -> list[Token]:
        """The tokens that this wait shows to be complete."""
        if leaves and counter in self._unordered:
            return []
        self._unordered.discard(counter)
        outstanding, newest = self._outstanding[counter], self._issued[counter] - leaves
        complete = [token for token, number in outstanding.items() if number <= newest]
        for token in complete:
            del outstanding[token]
        return complete

    def count_for(self, token: Token, counter: str) -> int | None:
        """The weakest wait that completes the token; None if it is not outstanding."""
        if token not in self._outstanding[counter]:
            return None
        return 0 if counter in self._unordered else self._issued[counter] - self._outstanding[counter][token]

    def is_unordered(self, counter: str) -> bool:
        return counter in self._unordered

    def copy(self) -> "Counters[Token]":
        twin: Counters[Token] = Counters()
        twin._issued, twin._unordered = self._issued.copy(), self._unordered.copy()
        twin._outstanding.update((name, dict(tokens)) for name, tokens in self._outstanding.items())
        return twin

    def join(self, other: "Counters[Token]") -> None:
        """Where two ways meet, a token has the fewer ops behind it."""
        for (token, counter), younger in other.younger().items():
            number, outstanding = self._issued[counter] - younger, self._outstanding[counter]
            outstanding[token] = max(number, outstanding.get(token, number))
        self._unordered |= other._unordered

    def younger(self) -> dict[tuple[Token, str], int]:
        return {
            (token, counter): self._issued[counter] - number
            for counter, outstanding in self._outstanding.items()
            for token, number in outstanding.items()
        }


class Completed:
    """What the input's waits achieve: unlike `Counters`, it takes a count beside an op that keeps no order.

    The ops that complete in order do so whatever else is on their counter, and hand-written code uses that.
    """

    def __init__(self, machine: Machine, in_flight: InFlight):
        self._machine = machine
        self.in_order: Counters[Hashable] = Counters()
        self._others: Counters[Hashable] = Counters()
        for (effects, counter), younger in in_flight.items():
            count = next(count for count in counts_of(machine, effects) if count.counter == counter)
            (self.in_order if count.in_order else self._others).inherit(effects, count, younger)

    def run(self, token: Hashable, effects: Effects) -> list[tuple[Hashable, str]]:
        """The tokens that this instruction completes, each with its counter."""
        for count in self._machine.counts(effects):
            (self.in_order if count.in_order else self._others).issue(token, [count])
        return [
            (complete, counter)
            for counter, leaves in waits_for(effects).items()
            for counters in (self.in_order, self._others)
            for complete in counters.wait(counter, leaves)
        ]


def counts_of(machine: Machine, effects: Effects) -> tuple[Count, ...]:
    """An instruction that is not understood may raise any counter."""
    if Trait.UNKNOWN in effects.traits:
        return tuple(Count(counter, 0, in_order=False) for counter in machine.counters)
    return machine.counts(effects)


def resume(machine: Machine, in_flight: InFlight) -> Counters[Hashable]:
    counters: Counters[Hashable] = Counters()
    for (effects, counter), younger in in_flight.items():
        count = next(count for count in counts_of(machine, effects) if count.counter == counter)
        counters.inherit(effects, count, younger)
    return counters


def in_flight_at_entry(site: Site) -> InFlight:
    """For a loop, only what comes from outside it."""
    ends: dict[int, InFlight] = {}
    changed = set(range(len(site.blocks)))
    while changed:
        index = min(changed)
        changed.remove(index)
        start = _join(ends.get(source, {}) for source in site.function.predecessors[index])
        end = _join((ends.get(index, {}), _after(site.machine, start, site.blocks[index])))
        if end != ends.get(index):
            ends[index] = end
            changed.update(site.function.blocks[index].successors)
    return _join(ends[index] for index in site.entries)


def _after(machine: Machine, start: InFlight, code: Iterable[Effects]) -> InFlight:
    counters = resume(machine, start)
    for effects in code:
        if Trait.WAITCNT in effects.traits:
            for counter, leaves in waits_for(effects).items():
                counters.wait(counter, leaves)
        counters.issue(effects, counts_of(machine, effects))
    held = counters.younger().items()
    return {(token, counter): younger for (token, counter), younger in held if isinstance(token, Effects)}


def _join(states: Iterable[InFlight]) -> InFlight:
    joined: dict[tuple[Effects, str], int] = {}
    for state in states:
        for key, younger in state.items():
            joined[key] = min(younger, joined.get(key, younger))
    return joined
