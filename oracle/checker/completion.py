"""Whether AFTER has waited for each access wherever BEFORE had, and the wait could matter.

The text does not say why a wait is there. So each access is followed along the proof's paths until
AFTER has completed it, through every event that BEFORE began only after it had completed it.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import networkx as nx

from shadowfill.ir.errors import Finding
from shadowfill.oracle.checker.barriers import is_cache_control
from shadowfill.oracle.checker.execution import SegmentStep
from shadowfill.oracle.checker.ordering import Ordering
from shadowfill.oracle.checker.proof import Cut, Proof
from shadowfill.oracle.checker.wave import Guard
from shadowfill.oracle.semantics.terms import Term
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine

# No wait names more, so counting further changes nothing.
_MOST_YOUNGER = 63
# The ways through so many of a step's forks are told apart.
_MOST_CONDITIONS = 4


class _Flight(NamedTuple):
    """An access on one `counter`. `place` is its index among the pending events, until AFTER issues it.

    Each counter is followed by itself: at workgroup scope, LLVM waits for a flat access on lgkmcnt alone.
    `younger` are the ops behind it that complete after it, or None once BEFORE has completed it. Then the
    events from `due` on began after that.
    """

    access: Effects
    counter: str
    in_order: bool
    younger: int | None = 0
    due: int = 0
    place: int | None = None
    after_younger: int = 0
    after_line: int = 0

    @property
    def is_level(self) -> bool:
        """Whether the same code would complete it in AFTER no later than in BEFORE."""
        return self.place is None and self.younger is not None and self.after_younger >= self.younger


@dataclass(frozen=True)
class _Item:
    """An instruction that waits, counts, or is the event of that `index`."""

    effects: Effects
    waits: dict[str, int]
    counted: tuple[str, ...]
    index: int | None


@dataclass(frozen=True)
class _Trace:
    step: SegmentStep
    before: list[_Item]
    after: list[_Item]
    issued_at: dict[int, int]
    owed_unseen: list[int]


def late_completions(
    machine: Machine, ordering: Ordering, proof: Proof, unseen: Container[Effects]
) -> list[tuple[Finding, bool]]:
    """Each with whether it is certain: `unseen` code need neither wait nor access anything."""
    follower = _Follower(machine, ordering, unseen)
    settled = _settled(proof)
    traces = {cut: [*follower.traces(cut, step)] for cut, (step, _) in proof.items()}
    todo: list[tuple[Cut, _Trace, _Flight, int]] = [
        (cut, trace, _Flight(item.effects, counter, in_order, place=item.index), at + 1)
        for cut in proof
        if cut not in settled
        for trace in traces[cut]
        for at, item in enumerate(trace.before)
        if item.index is not None
        for counter, in_order in _counters(machine, item.effects, is_unseen=item.effects in unseen)
    ]
    seen = set()
    while todo:
        cut, trace, flight, start = todo.pop()
        onward = follower.follow(trace, flight, start)
        if onward is None:
            continue
        key = ordering.likeness(onward.access), *onward[1:-1]
        for successor in proof[cut][1]:
            if (successor, key) not in seen and not (successor in settled and onward.is_level):
                seen.add((successor, key))
                todo += ((successor, trace, onward, 0) for trace in traces[successor])
    return sorted(follower.findings.values(), key=lambda found: found[0].line)


def _settled(proof: Proof) -> set[Cut]:
    """The cuts from which on both sides wait, count and perform the same events in the same order."""
    flow: nx.DiGraph[Cut | str] = nx.DiGraph()
    flow.add_node("a change")
    for cut, (step, following) in proof.items():
        flow.add_edges_from((successor, cut) for successor in following)
        old, new = ([one.instruction.text for one in side.code] for side in (step.before, step.after))
        is_in_order = [*step.performed.values()] == [*range(len(step.events))]
        is_alike = old == new and is_in_order and not (cut.owed or any(step.guards))
        if not is_alike or [*map(waits_for, step.before.code)] != [*map(waits_for, step.after.code)]:
            flow.add_edge("a change", cut)
    return proof.keys() - nx.descendants(flow, "a change")


def _counters(machine: Machine, effects: Effects, *, is_unseen: bool) -> list[tuple[str, bool]]:
    """Those on which a wait for the instruction can matter, and whether it completes in order there."""
    if is_unseen or (Trait.OPAQUE in effects.traits and effects.opcode[0] == "."):
        return [(counter, False) for counter in machine.counters]
    if not (effects.accesses or is_cache_control(effects) or Trait.OPAQUE in effects.traits):
        return []
    found = [(count.counter, count.in_order) for count in machine.counts(effects)]
    # A flat access is in order in the queue that it does take, and its author may know which that is.
    return found + [(counter, True) for counter, _ in found if Trait.FLAT in effects.traits]


class _Follower:
    def __init__(self, machine: Machine, ordering: Ordering, unseen: Container[Effects]):
        self._machine, self._ordering, self._unseen = machine, ordering, unseen
        self.findings: dict[int, tuple[Finding, bool]] = {}

    def traces(self, cut: Cut, step: SegmentStep) -> Iterator[_Trace]:
        """One for each way through AFTER's forks.

        Where the way is left open, BEFORE is taken to wait and count all that it may, and AFTER nothing.
        """
        new = {effects: index for index, effects in enumerate(step.events) if index >= len(cut.owed)}
        all_before = list(self._items(step.before.code, new))
        all_after = list(self._items(step.after.code, step.performed))
        theirs, ours = step.guards
        owed = [index for index, effects in enumerate(cut.owed) if effects in self._unseen]
        bits = [*{guard.bit: None for item in all_after for guard in ours.get(item.effects, ())}]
        for values in product((0, 1), repeat=min(len(bits), _MOST_CONDITIONS)):
            way = dict(zip(bits, values, strict=False))
            before = [item for item in all_before if _may_run(theirs.get(item.effects, ()), way)]
            after = [
                item if all(guard.bit in way for guard in guards) else replace(item, waits={}, counted=())
                for item in all_after
                if _may_run(guards := ours.get(item.effects, ()), way)
            ]
            yield _Trace(
                step, before, after, {i.index: at for at, i in enumerate(after) if i.index is not None}, owed
            )

    def _items(self, code: Sequence[Effects], indexes: dict[Effects, int]) -> Iterator[_Item]:
        for effects in code:
            counted = (*(count.counter for count in self._machine.counts(effects) if count.in_order),)
            if counted or effects in indexes or Trait.WAITCNT in effects.traits:
                yield _Item(effects, waits_for(effects), counted, indexes.get(effects))

    def follow(self, trace: _Trace, flight: _Flight, start: int) -> _Flight | None:
        """The flight at the end of the step, unless it is over. BEFORE's part begins at item `start`."""
        step, younger, due = trace.step, flight.younger, flight.due
        # Unseen code may hold a counted wait, so AFTER must come to it with no fewer ops behind the access.
        levels: dict[int | None, int] = {}
        if younger is not None:
            levels = dict.fromkeys(trace.owed_unseen, younger)
            due = len(step.events)
            for at in range(start, len(trace.before)):
                if trace.before[at].effects in self._unseen:
                    levels[trace.before[at].index] = younger
                younger = _passed(flight, younger, trace.before[at])
                if younger is None:
                    later = (trace.before[i].index for i in range(at, len(trace.before)))
                    due = next((index for index in later if index is not None), due)
                    break
        carried_due = sum(index < due for index in step.carried) if younger is None else 0
        flight = flight._replace(younger=younger, due=carried_due)

        def must_wait(item: _Item) -> bool:
            if item.index is None or item.index < due:
                return False
            return self._ordering.needs_completion(flight.access, step.events[item.index])

        first = 0
        if flight.place is not None:
            if flight.place not in trace.issued_at and flight.place not in step.carried:
                return None  # a load that is left out
            first = trace.issued_at.get(flight.place, len(trace.after)) + 1
            if early := next((item for item in trace.after[: first - 1] if must_wait(item)), None):
                self._report_passed(flight, early.effects)
                return None
            if flight.place in step.carried:
                return flight._replace(place=step.carried.index(flight.place))
            flight = flight._replace(place=None, after_line=trace.after[first - 1].effects.instruction.line)
        behind = flight.after_younger
        for item in trace.after[first:]:
            if must_wait(item):
                self._report(flight, behind, item.effects.instruction.line, f"at {item.effects.opcode}")
                return None
            if behind < levels.get(item.index, 0):
                self._report_count(flight, item.effects)
                return None
            if (passed := _passed(flight, behind, item)) is None:
                return None
            behind = passed
        if step.after.keeps_registers and younger is None:
            self._report(flight, behind, step.after.line, "at the end")
        return flight._replace(after_younger=behind)

    def _report_passed(self, flight: _Flight, early: Effects) -> None:
        access, line = flight.access, early.instruction.line
        message = (
            f"{early.opcode} comes before {access.opcode}, which the original had issued "
            f"on line {access.instruction.line} and completed"
        )
        self._note(flight, Finding("memory", line, message))

    def _report(self, flight: _Flight, younger: int, line: int, where: str) -> None:
        wait = f"{flight.counter}({min(younger, self._machine.counters[flight.counter])})"
        message = (
            f"{flight.access.opcode} on line {flight.after_line} may still be in flight {where}, "
            "where the original had completed it"
        )
        self._note(flight, Finding("waitcnt", line, message, f"add `s_waitcnt {wait}` before it"))

    def _report_count(self, flight: _Flight, unseen: Effects) -> None:
        message = (
            f"{flight.access.opcode} on line {flight.after_line} has fewer accesses behind it "
            f"at {unseen.opcode} than in the original, and what that waits for is not known"
        )
        line = unseen.instruction.line
        self.findings.setdefault(line, (Finding("waitcnt", line, message), False))

    def _note(self, flight: _Flight, finding: Finding) -> None:
        if not self.findings.get(finding.line, (finding, False))[1]:
            self.findings[finding.line] = finding, flight.access not in self._unseen


def _may_run(guards: Sequence[Guard], way: Mapping[Term, int]) -> bool:
    return all(way.get(guard.bit, guard.value) == guard.value for guard in guards)


def _passed(flight: _Flight, younger: int, item: _Item) -> int | None:
    """Ops that complete in order keep that order among themselves, whatever else is on their counter."""
    if item.waits.get(flight.counter, younger + 1) <= younger:
        return None
    return min(younger + (flight.in_order and flight.counter in item.counted), _MOST_YOUNGER)
