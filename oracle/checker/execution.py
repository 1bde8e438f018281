"""Runs one segment of each side from a common state, and matches AFTER's events with BEFORE's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from shadowfill.ir.budget import Budget
from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.conditions import EXEC, Condition, condition
from shadowfill.oracle.checker.invariants import State
from shadowfill.oracle.checker.kinds import Kinds
from shadowfill.oracle.checker.launch import OffLanes, changes_lanes, defined_at_entry
from shadowfill.oracle.checker.ordering import Ordering, is_event
from shadowfill.oracle.checker.queue import Queue
from shadowfill.oracle.checker.segments import Segment, Side
from shadowfill.oracle.checker.values import Values
from shadowfill.oracle.checker.verdict import Mismatch, Rules
from shadowfill.oracle.checker.wave import VCCZ, Lanes, Wave, is_vector, working
from shadowfill.oracle.semantics.mode import callers_mode, entry_mode
from shadowfill.oracle.semantics.terms import Term, symbol
from shadowfill.targets.amdgpu.effects import Effects, Trait

_ALWAYS_THERE = ("vcc_lo", "vcc_hi", *VCCZ, *EXEC, "scc", "m0", "mode")


@dataclass(frozen=True)
class SegmentStep:
    """What two segments did. `events` are those pending at the start, and then BEFORE's new ones.

    `performed` gives the index in `events` of each event of AFTER's, and `carried` those that stay pending.
    `exits` are the blocks at which the two sides go on: for a `tested` value of zero, and then for any other.
    """

    before: Segment
    after: Segment
    events: tuple[Effects, ...]
    performed: dict[Effects, int]
    carried: tuple[int, ...]
    state: State
    tested: Term | None
    exits: tuple[tuple[int, int], ...]


class Pairing:
    """Two functions, and what all runs of the two share.

    `writers`, if asked for, gathers the instruction of each side that first wrote a term, and where to.
    `guessed` are the values that opaque instructions leave.
    """

    def __init__(self, kinds: Kinds, after: Side, rules: Rules, budget: Budget, *, logs: bool = False):
        before = kinds.side
        self.before, self.after, self.budget = before, after, budget
        self.ordering = Ordering(kinds, rules)
        self.values = Values(rules, budget)
        self.uniform: set[Term] = set()
        self.writers: dict[Side, dict[Term, tuple[Effects, Register]]] = (
            {before: {}, after: {}} if logs else {}
        )
        self.guessed: set[Term] = set()
        self._runs: Counter[int] = Counter()
        self._lanes = _lanes(before, after)
        self._indexed = before.indexed | after.indexed

    def entry(self) -> State:
        names = sorted({*_ALWAYS_THERE, *self.before.registers, *self.after.registers}, key=_by_number)
        registers = {name: symbol(name) for name in names}
        registers["mode"] = self._entry_mode()
        self.uniform.update(term for name, term in registers.items() if not is_vector(name))
        return State(registers, registers)

    def _entry_mode(self) -> Term:
        function = self.before.function
        if function.descriptor or not function.name:
            return entry_mode(function.descriptor)
        code = (effects for effects in self.before.code + self.after.code if "mode" in effects.read_set)
        return callers_mode(is_read_or_set=any(Trait.SALU in effects.traits for effects in code))

    def step(self, starts: tuple[int, int], state: State) -> SegmentStep:
        old, new = (
            Wave(registers, side.undefined, self.uniform, self._lanes[side])
            for side, registers in ((self.before, state.before), (self.after, state.after))
        )
        queue = Queue(self.ordering, self.values, self.uniform)
        for event in state.pending:
            queue.add(event)
        before, old_test = self._advance(self.before, starts[0], old, queue)
        after, new_test = self._advance(self.after, starts[1], new, queue)
        carried = queue.close(after, is_last=not (before.targets or after.targets))
        self._demand_same_ending(before, after, old, new)
        exits: tuple[tuple[int, int], ...] = ()
        if old_test and new_test:
            what = f"the condition of the branch on line {after.line}"
            self.values.demand(old_test.value, new_test.value, what, after.line)
            exits = (*zip(old_test.targets, new_test.targets, strict=True),)
        pending = (*(queue.events[index] for index in carried),)
        events = (*(event.effects for event in queue.events),)
        state = State(old.registers, self.values.merged(old.registers, new.registers), pending)
        test = old_test.value if old_test else None
        return SegmentStep(before, after, events, queue.performed, carried, state, test, exits)

    def _advance(self, side: Side, start: int, wave: Wave, queue: Queue) -> tuple[Segment, Condition | None]:
        """Runs on past branches whose outcome is known, as far as no instruction comes twice."""
        code: tuple[Effects, ...] = ()
        segment, starts = side.segment(start), {start}
        while True:
            for effects in working(segment.code):
                self._run(side, wave, effects, queue)
            code += segment.code
            tested = wave.tested(segment.tested)
            test = condition(tested, segment.targets) if tested else None
            if not test or len(test.targets) > 1:
                return replace(segment, code=code), test
            following = side.segment(test.targets[0])
            if test.targets[0] in starts or not set(code).isdisjoint(following.code):
                return replace(segment, code=code), Condition(test.value, test.targets * 2)
            segment = following
            starts.add(test.targets[0])

    def _run(self, side: Side, wave: Wave, effects: Effects, queue: Queue) -> None:
        sees_all = Trait.OPAQUE in effects.traits or effects in self._indexed
        if sees_all or is_event(effects):
            written = (*wave.registers,) if sees_all else effects.writes
            event = wave.event(effects, sees_all=sees_all)
            if effects in side.distances:
                event = replace(event, action=(event.action, side.distances[effects]))
            if side is self.before:
                results = queue.known_results(event, side) or self._results(effects, written)
                self.guessed.update(results if sees_all else ())
                queue.add(replace(event, results=results))
            else:
                results = queue.perform(event, wave).results
            values = dict(zip(written, results, strict=True))
            wave.write(values.items(), masked=not sees_all)
        else:
            values = wave.compute(effects)
        if self.writers:
            for register, value in values.items():
                for term in (value, wave.registers[register]):
                    self.writers[side].setdefault(term, (effects, register))

    def _results(self, effects: Effects, registers: Sequence[Register]) -> tuple[Term, ...]:
        line = effects.instruction.line
        self._runs[line] += 1
        run = f", run {self._runs[line]}" if self._runs[line] > 1 else ""
        return (*(symbol(f"{name} (from {effects.opcode} on line {line}{run})") for name in registers),)

    def _demand_same_ending(self, before: Segment, after: Segment, old: Wave, new: Wave) -> None:
        if before.ending != after.ending or len(before.tested) != len(after.tested):
            message = (
                f"the control flow differs: here the code {after.ending}{_on(after)}, "
                f"where the original {before.ending}{_on(before)} on line {before.line}"
            )
            raise Mismatch("value", after.line, message, is_certain=False)
        for register in old.registers if before.keeps_registers else ():
            if register in VCCZ and new.has_fresh_vccz:
                continue
            what = f"{'VCCZ' if register in VCCZ else register} at the end"
            self.values.demand(old.registers[register], new.registers[register], what, after.line)


def _lanes(before: Side, after: Side) -> dict[Side, Lanes]:
    defined = defined_at_entry(before, after)
    off = {side: OffLanes(side, defined) for side in (before, after)}
    followed = off[before].followed | off[after].followed
    are_masks = bool(followed) or any(map(changes_lanes, before.code + after.code))
    return {side: Lanes(off[side], followed, are_masks, before.is_kernel) for side in off}


def _on(segment: Segment) -> str:
    return f" on {segment.tested[0].removesuffix('_lo')}" if segment.tested else ""


def _by_number(register: Register) -> tuple[int, Register]:
    return len(register), register
