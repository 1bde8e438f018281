"""The events that BEFORE has performed, from which AFTER must take its own."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator
from itertools import starmap

from shadowfill.oracle.checker.invariants import Registers
from shadowfill.oracle.checker.offsets import displaced_inputs
from shadowfill.oracle.checker.ordering import Event, Ordering, is_fence
from shadowfill.oracle.checker.segments import Segment, Side
from shadowfill.oracle.checker.values import Values
from shadowfill.oracle.checker.verdict import Mismatch
from shadowfill.oracle.checker.wave import Wave
from shadowfill.oracle.semantics.terms import Term, constant, given, is_call, select
from shadowfill.oracle.semantics.uninterpreted import STORED_BITS
from shadowfill.targets.amdgpu.effects import Effects, Trait


class Queue:
    """Events go by their index in `events`, which is BEFORE's order."""

    def __init__(self, ordering: Ordering, values: Values, uniform: Container[Term]):
        self._ordering, self._values, self._uniform = ordering, values, uniform
        self.events: list[Event] = []
        self.performed: dict[Effects, int] = {}
        self._pending: dict[int, Event] = {}
        self._pending_others: dict[int, Event] = {}  # all but plain loads, which commute with each other
        self._alike: dict[Hashable, list[int]] = defaultdict(list)
        # A load that was wrongly passed does no harm if it is never performed.
        self._passed: dict[int, Mismatch] = {}

    def add(self, event: Event) -> None:
        index = len(self.events)
        self.events.append(event)
        self._pending[index] = event
        if not self._ordering.is_plain_load(event.effects):
            self._pending_others[index] = event
        self._alike[event.action, event.inputs].append(index)

    @property
    def is_settled(self) -> bool:
        return not self._pending

    def pass_over(self, pairs: Iterable[tuple[Effects, Effects]]) -> None:
        """Events that both sides perform alike, while none is pending."""
        self._alike.clear()
        for theirs, ours in pairs:
            self.performed[ours] = len(self.events)
            self.events.append(Event(theirs, None, ()))

    def known_results(self, load: Event, side: Side) -> tuple[Term, ...]:
        """A load gives what the same load gave, if either may take the other's place."""
        twins = self._alike.get((load.action, load.inputs))
        if not twins or not self._ordering.is_plain_load(load.effects):
            return ()
        twin, *between = self.events[twins[-1] :]
        if not self._ordering.is_plain_load(twin.effects):
            return ()
        for event in between:
            pairs = ((twin, event), (event, load))
            if any(self._ordering.objection(*pair, self._uniform) for pair in pairs):
                return ()
        run = [event.effects for event in (twin, *between, load)]
        has_no_wait = len(set(run)) == len(run) and len({side.stretches[one] for one in run}) == 1
        return twin.results if has_no_wait or not self._ordering.may_follow_wait(load.effects) else ()

    def perform(self, event: Event, wave: Wave) -> Event:
        """BEFORE's event that AFTER's `event` stands for."""
        twins = (
            index for index in self._alike.get((event.action, event.inputs), ()) if index in self._pending
        )
        index = next(twins, None)
        if index is None:
            index = self._provably_alike(event, wave)
        if index in self._passed:
            raise self._passed[index]
        original = self._pending.pop(index)
        is_load = self._pending_others.pop(index, None) is None
        for other, earlier in (self._pending_others if is_load else self._pending).items():
            if other > index:
                break
            if why := self._ordering.objection(earlier, original, self._uniform):
                message = (
                    f"{event.effects.opcode} comes before {earlier.effects.opcode}, which precedes it "
                    f"on line {earlier.effects.instruction.line} of the original: {why}"
                )
                is_known = Trait.UNKNOWN not in earlier.effects.traits | event.effects.traits
                is_certain = is_known and not (_is_conditional(earlier) and _is_conditional(original))
                fault = Mismatch("memory", event.effects.instruction.line, message, is_certain=is_certain)
                if other in self._pending_others:
                    raise fault
                self._passed.setdefault(other, fault)
        self.performed[event.effects] = index
        return original

    def close(self, segment: Segment, *, is_last: bool) -> tuple[int, ...]:
        """The events that AFTER may still perform after this segment."""
        if not is_last:
            return (*(index for index in self._pending if index not in self._passed),)
        for event in self._pending_others.values():
            message = (
                f"{event.effects.opcode} on line {event.effects.instruction.line} of the original is left out"
            )
            # Other accesses, such as two narrower ones, would have been found foreign before now.
            raise Mismatch("memory", segment.line, message, is_certain=not is_fence(event.effects))
        return ()

    def _provably_alike(self, event: Event, wave: Wave) -> int:
        likeness = {
            index: self._values.likeness(other.inputs, event.inputs)
            for index, other in self._pending.items()
            if other.action == event.action
        }
        faults = []
        for index in sorted(likeness, key=likeness.__getitem__, reverse=True):
            try:
                for old, new in zip(self.events[index].inputs, event.inputs, strict=True):
                    if old is not new:
                        what = _operand(event.effects, new, wave.registers)
                        counts = wave.lanes_that_count(event.effects, new)
                        seen = (select(counts, one, constant(0, one.bits)) for one in (old, new))
                        self._values.demand(next(seen), next(seen), what, event.effects.instruction.line)
            except Mismatch as fault:
                faults.append(fault)
            else:
                return index
        if (displaced := self._displaced(event, wave)) is not None:
            return displaced
        if not faults:
            raise self._foreign(event)
        closest = min(faults, key=lambda fault: fault.is_certain)
        if Trait.OPAQUE in event.effects.traits:
            line = event.effects.instruction.line
            message = f"the registers differ at {event.effects.opcode}, whose effects are not known"
            raise Mismatch("value", line, message, is_certain=False)
        raise closest

    def _displaced(self, event: Event, wave: Wave) -> int | None:
        """The same access with another offset, and an address that makes up for that."""

        def is_same(old: Term, new: Term) -> bool:
            counts = wave.lanes_that_count(event.effects, new)
            return self._values.are_equal(*(select(counts, one, constant(0, one.bits)) for one in (old, new)))

        pairs = ((index, displaced_inputs(other, event)) for index, other in self._pending.items())
        return next((index for index, inputs in pairs if inputs and all(starmap(is_same, inputs))), None)

    def _foreign(self, event: Event) -> Mismatch:
        effects = event.effects
        rivals = list(self._rivals(event))
        moved = [
            other
            for other in rivals
            if (other.effects.opcode, other.bases) == (effects.opcode, event.bases)
            and _ranges(other.effects) != _ranges(effects)
        ]
        message = f"the original has no {event.effects.opcode} like this one at this point"
        if moved:
            message += f": the one on line {moved[0].effects.instruction.line} has another offset"
        elif rivals:
            message += ", and different accesses are not compared"
        # What a further fence does is not modelled; a further barrier or access can be seen.
        is_certain = bool(moved) or not (rivals or is_fence(effects))
        return Mismatch("memory", effects.instruction.line, message, is_certain=is_certain)

    def _rivals(self, event: Event) -> Iterator[Event]:
        """Pending events of which this one might be a legal rewrite."""

        def kind(effects: Effects) -> object:
            return [(access.spaces, access.writes) for access in effects.accesses]

        return (other for other in self._pending.values() if kind(other.effects) == kind(event.effects))


def _is_conditional(event: Event) -> bool:
    """Of two such, only one may ever run."""
    return event.inputs[-1].bits == 1 and event.inputs[-1].value is None


def _ranges(effects: Effects) -> list[Hashable]:
    return [access.ranges for access in effects.accesses]


def _operand(effects: Effects, value: Term, registers: Registers) -> str:
    """Words for the operand that holds `value`."""
    value = value.args[0] if is_call(value, STORED_BITS) else value
    if value.bits == 1:
        return f"whether {effects.opcode} on line {effects.instruction.line} runs"

    def holds(term: Term) -> bool:
        return term is value or (term.op == "select" and given(term.args[0], term) is value)

    name = next((name for name in (*effects.reads, *registers) if holds(registers[name])), "an operand")
    return f"{name}, which {effects.opcode} on line {effects.instruction.line} reads,"
