"""Whether AFTER has waited for each access wherever BEFORE had, and the wait could matter.

The text does not say why a wait is there. So each access is followed along the proof's paths until
AFTER has completed it, through every event that BEFORE began only after it had completed it.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from shadowfill.ir.errors import Finding
from shadowfill.oracle.checker.execution import Step
from shadowfill.oracle.checker.ordering import Ordering, is_fence
from shadowfill.oracle.checker.proof import Cut, Proof
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine

# For each counter that an access still holds, the younger ops that complete after it.
_Holds = tuple[tuple[str, int], ...]
# No wait names more, so counting further changes nothing.
_MOST_YOUNGER = 63


@dataclass(frozen=True)
class _Flight:
    """An access on its way. `index` is its place among the pending events, while AFTER has not issued it.

    Once BEFORE `holds` nothing, the events from `due` on began after the access was complete.
    """

    access: Effects
    holds: _Holds
    due: int = 0
    index: int | None = None
    after_holds: _Holds = ()
    after_line: int = 0


@dataclass(frozen=True)
class _Item:
    """An instruction that waits, counts, or is the event of that `index`."""

    effects: Effects
    waits: dict[str, int]
    counted: tuple[str, ...]
    index: int | None


@dataclass(frozen=True)
class _Trace:
    step: Step
    before: list[_Item]
    after: list[_Item]
    issued_at: dict[int, int]


def late_completions(machine: Machine, ordering: Ordering, proof: Proof) -> list[Finding]:
    follower = _Follower(machine, ordering)
    traces = {cut: follower.trace(cut, step) for cut, (step, _) in proof.items()}
    todo: list[tuple[Cut, _Flight, int]] = [
        (cut, _Flight(item.effects, follower.holds(item.effects), index=item.index), at + 1)
        for cut, trace in traces.items()
        for at, item in enumerate(trace.before)
        if item.index is not None and item.effects.accesses
    ]
    seen = set()
    while todo:
        cut, flight, start = todo.pop()
        onward = follower.follow(traces[cut], flight, start)
        for successor in proof[cut][1] if onward else ():
            if onward and (successor, onward) not in seen:
                seen.add((successor, onward))
                todo.append((successor, onward, 0))
    return sorted(follower.findings.values(), key=lambda finding: finding.line)


class _Follower:
    def __init__(self, machine: Machine, ordering: Ordering):
        self._machine, self._ordering = machine, ordering
        self.findings: dict[int, Finding] = {}

    def holds(self, access: Effects) -> _Holds:
        return (*((count.counter, 0) for count in self._machine.counts(access)),)

    def trace(self, cut: Cut, step: Step) -> _Trace:
        new = {effects: index for index, effects in enumerate(step.events) if index >= len(cut.owed)}
        before = list(self._items(step.before.code, new))
        after = list(self._items(step.after.code, step.performed))
        return _Trace(step, before, after, {i.index: at for at, i in enumerate(after) if i.index is not None})

    def _items(self, code: Sequence[Effects], indexes: dict[Effects, int]) -> Iterator[_Item]:
        for effects in code:
            counted = (*(count.counter for count in self._machine.counts(effects) if count.in_order),)
            if counted or effects in indexes or Trait.WAITCNT in effects.traits:
                yield _Item(effects, waits_for(effects), counted, indexes.get(effects))

    def follow(self, trace: _Trace, flight: _Flight, start: int) -> _Flight | None:
        """The flight at the end of the step, unless it is over. BEFORE's part begins at item `start`."""
        step, access = trace.step, flight.access
        in_order = all(count.in_order for count in self._machine.counts(access))
        holds, due = flight.holds, flight.due
        if holds:
            due = len(step.events)
            for at in range(start, len(trace.before)):
                holds = _passed(holds, trace.before[at], in_order)
                if not holds:
                    later = (trace.before[i].index for i in range(at, len(trace.before)))
                    due = next((index for index in later if index is not None), due)
                    break
        flight = replace(flight, holds=holds, due=0 if holds else sum(index < due for index in step.carried))

        first = 0
        if flight.index is not None:
            if flight.index not in trace.issued_at:
                is_carried = flight.index in step.carried
                return replace(flight, index=step.carried.index(flight.index)) if is_carried else None
            first = trace.issued_at[flight.index] + 1
            line = trace.after[first - 1].effects.instruction.line
            flight = replace(flight, index=None, after_holds=self.holds(access), after_line=line)
        after_holds = flight.after_holds
        for item in trace.after[first:]:
            if (
                item.index is not None
                and item.index >= due
                and self._must_wait(access, step.events[item.index])
            ):
                self._report(flight, after_holds, item.effects.instruction.line, f"at {item.effects.opcode}")
                return None
            after_holds = _passed(after_holds, item, in_order)
            if not after_holds:
                return None
        if step.after.keeps_registers and not holds:
            self._report(flight, after_holds, step.after.line, "at the end")
        return replace(flight, after_holds=after_holds)

    def _must_wait(self, access: Effects, event: Effects) -> bool:
        if is_fence(event) or not (event.accesses or Trait.BARRIER in event.traits):
            return True
        if self._ordering.is_constant_load(access) or self._ordering.is_constant_load(event):
            return False
        if Trait.SYNCHRONISING in event.traits | access.traits:
            return True
        if Trait.BARRIER in event.traits:
            return not self._ordering.excuses_at_barrier(access, event)
        if self.holds(access) == self.holds(event) and Trait.SMEM not in access.traits | event.traits:
            return False
        if not self._ordering.may_meet(access, event):
            return False
        # The other way round, the wait is all that shows which copy a read is meant to see.
        is_before_copy = Trait.DS in access.traits and Trait.LDS_DMA in event.traits
        return not (is_before_copy and self._ordering.assumes_apart(access, [event]))

    def _report(self, flight: _Flight, holds: _Holds, line: int, where: str) -> None:
        wait = " ".join(f"{name}({min(younger, self._machine.counters[name])})" for name, younger in holds)
        message = (
            f"{flight.access.opcode} on line {flight.after_line} may still be in flight {where}, "
            "where the original had completed it"
        )
        self.findings.setdefault(line, Finding("waitcnt", line, message, f"add `s_waitcnt {wait}` before it"))


def _passed(holds: _Holds, item: _Item, in_order: bool) -> _Holds:
    """Ops that complete in order keep that order among themselves, whatever else is on their counter."""
    if item.waits:
        return (*((name, count) for name, count in holds if item.waits.get(name, count + 1) > count),)
    if not in_order:
        return holds
    return (*((name, min(count + (name in item.counted), _MOST_YOUNGER)) for name, count in holds),)
