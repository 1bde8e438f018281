"""Runs one segment of each side from a common state, and matches AFTER's events with BEFORE's."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from shadowfill.ir.budget import Budget
from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.conditions import EXEC, VCCZ, Condition, condition, is_vector
from shadowfill.oracle.checker.counters import with_distances
from shadowfill.oracle.checker.float_flags import may_raise
from shadowfill.oracle.checker.footprints import Footprint, footprint
from shadowfill.oracle.checker.forks import Outline
from shadowfill.oracle.checker.identities import last_constants
from shadowfill.oracle.checker.invariants import State
from shadowfill.oracle.checker.lane_sets import LaneSets
from shadowfill.oracle.checker.launch import changes_lanes
from shadowfill.oracle.checker.ordering import Ordering, is_event
from shadowfill.oracle.checker.queue import Queue
from shadowfill.oracle.checker.segments import Fork, Item, Segment, Side, flattened
from shadowfill.oracle.checker.subjects import Subjects
from shadowfill.oracle.checker.unchanged import Stretch, sees_all
from shadowfill.oracle.checker.values import Values
from shadowfill.oracle.checker.verdict import Mismatch, Rules
from shadowfill.oracle.checker.wave import AT_ENTRY, ON_AT_ENTRY, Guard, Lanes, Wave, is_working
from shadowfill.oracle.semantics.mode import callers_mode, entry_mode
from shadowfill.oracle.semantics.terms import Term, concat, extract, symbol
from shadowfill.targets.amdgpu.effects import Effects, Trait

_ALWAYS_THERE = ("vcc_lo", "vcc_hi", *VCCZ, *EXEC, "scc", "m0", "mode")


@dataclass(frozen=True)
class SegmentStep:
    """What two segments did. `events` are those pending at the start, and then BEFORE's new ones.

    `performed` gives the index in `events` of each event of AFTER's, and `carried` those that stay pending.
    `exits` are the blocks at which the two sides go on: for a `tested` value of zero, and then for any other.
    `guards` are the conditions under which the instructions within forks run, on each side.
    """

    before: Segment
    after: Segment
    events: tuple[Effects, ...]
    performed: dict[Effects, int]
    carried: tuple[int, ...]
    state: State
    tested: Term | None
    exits: tuple[tuple[int, int], ...]
    guards: tuple[Mapping[Effects, Sequence[Guard]], Mapping[Effects, Sequence[Guard]]]


@dataclass
class _Run:
    """One side in the course of a step. `code` is what it may have run so far."""

    side: Side
    wave: Wave
    queue: Queue
    code: list[Effects] = field(default_factory=list)
    guards: dict[Effects, Sequence[Guard]] = field(default_factory=dict)


class Pairing:
    """Two functions, and what all runs of the two share.

    `writers`, if asked for, gathers the instruction of each side that first wrote a term, and where to.
    `guessed` are the values that opaque instructions leave.
    If it `joins`, a changed fork is one operation. If it `passes_over` unchanged code, it knows nothing of
    what that computes but that both sides get the same; it `has_passed_over` once it has done so.
    """

    def __init__(
        self,
        subjects: Subjects,
        rules: Rules,
        budget: Budget,
        *,
        joins: bool = True,
        passes_over: bool = False,
        logs: bool = False,
    ):
        before, after = subjects.before, subjects.after
        self.before, self.after, self.budget = before, after, budget
        self.ordering = Ordering(subjects.kinds, rules)
        self.values = Values(rules, budget)
        self.uniform: set[Term] = set()
        self.writers: dict[Side, dict[Term, tuple[Effects, Register]]] = (
            {before: {}, after: {}} if logs else {}
        )
        self.guessed: set[Term] = set()
        self._runs: Counter[int] = Counter()
        self._subjects, self._passes_over, self.has_passed_over = subjects, passes_over, False
        sets = LaneSets()
        self._lanes = {
            side: Lanes(off, subjects.followed, subjects.are_masks, before.is_kernel, sets)
            for side, off in subjects.off_lanes.items()
        }
        forks = subjects.twins.forks if joins else ({}, {})
        self._outlines = {side: Outline(side, own) for side, own in zip((before, after), forks, strict=True)}
        self._indexed = before.indexed | after.indexed
        self._stretches: dict[tuple[int, int], tuple[Stretch, Footprint] | None] = {}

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
        runs = _Run(self.before, old, queue), _Run(self.after, new, queue)
        done = self._pass_over(starts, runs) if self._passes_over else (0, 0)
        (before, old_test), (after, new_test) = map(self._advance, runs, starts, done)
        carried = queue.close(after, is_last=not (before.targets or after.targets))
        self._demand_same_ending(before, after, old, new)
        exits: tuple[tuple[int, int], ...] = ()
        if old_test and new_test:
            what = f"the condition of the branch on line {after.line}"
            self.values.demand(old_test.value, new_test.value, what, after.line)
            exits = (*zip(old_test.targets, new_test.targets, strict=True),)
        pending = (*(queue.events[index] for index in carried),)
        events = (*(event.effects for event in queue.events),)
        theirs = with_distances(old.registers, self._subjects.counter_pairs.get(before.branch, ()))
        state = State(theirs, self.values.merged(theirs, new.registers), pending)
        test = old_test.value if old_test else None
        guards = runs[0].guards, runs[1].guards
        return SegmentStep(before, after, events, queue.performed, carried, state, test, exits, guards)

    def _pass_over(self, starts: tuple[int, int], runs: tuple[_Run, _Run]) -> tuple[int, int]:
        """Goes up to the unchanged stretch, and past it if both enter it alike. Says how far that is."""
        segments = [self._outlines[run.side].segment(start) for run, start in zip(runs, starts, strict=True)]
        old, new = (run.wave.registers for run in runs)
        if starts not in self._stretches:
            self._stretches[starts] = self._stretch(segments[0].items, segments[1].items, old)
        if (found := self._stretches[starts]) is None:
            return 0, 0
        stretch, effect = found
        codes = []
        for run, segment, first in zip(runs, segments, stretch.starts, strict=True):
            self._run_all(run, segment.items[:first])
            codes.append(flattened(segment.items[first : first + stretch.size]))
        old, new = (run.wave.registers for run in runs)
        if not runs[0].queue.is_settled or any(old[name] is not new[name] for name in effect.needed):
            return stretch.starts
        runs[0].queue.pass_over(pair for pair in zip(*codes, strict=True) if self._is_event(pair[0]))
        changed = sorted(effect.changed, key=_by_number)
        results = dict(zip(changed, self._results(codes[0][-1], changed), strict=True))
        last = next((one for one in reversed(codes[0]) if changes_lanes(one)), None)
        if last in self._lanes[self.before].own.rejoins:
            results |= zip(EXEC, AT_ENTRY, strict=True)
        alike = replace(effect, needed={name for name in changed if old[name] is new[name]})
        for run, code in zip(runs, codes, strict=True):
            run.wave.pass_over(alike, results, ON_AT_ENTRY)
            run.code += code
        for run, segment, first in zip(runs, segments, stretch.starts, strict=True):
            for move in last_constants(run.side, segment.items[first : first + stretch.size]):
                run.wave.compute(move)
        self.has_passed_over = True
        return stretch.starts[0] + stretch.size, stretch.starts[1] + stretch.size

    def _stretch(
        self, old: Sequence[Item], new: Sequence[Item], registers: Iterable[Register]
    ) -> tuple[Stretch, Footprint] | None:
        if (stretch := self._subjects.twins.longest_stretch(old, new)) is None:
            return None
        code = flattened(old[stretch.starts[0] :][: stretch.size])
        if sees_all(self.before, code):
            return stretch, Footprint({*registers}, {*registers})
        return stretch, footprint([code], [()], self._lanes[self.before].own, self._subjects.followed)

    def _advance(self, run: _Run, start: int, done: int) -> tuple[Segment, Condition | None]:
        """Runs on past branches whose outcome is known, as far as no instruction comes twice."""
        outline = self._outlines[run.side]
        segment, starts = outline.segment(start), {start}
        while True:
            self._run_all(run, segment.items[done:])
            tested = run.wave.tested(segment.tested)
            test = condition(tested, segment.targets) if tested else None
            if not test or len(test.targets) > 1:
                return replace(segment, items=(*run.code,)), test
            following = outline.segment(test.targets[0])
            if test.targets[0] in starts or not set(run.code).isdisjoint(following.code):
                return replace(segment, items=(*run.code,)), Condition(test.value, test.targets * 2)
            segment, done = following, 0
            starts.add(test.targets[0])

    def _run_all(self, run: _Run, items: Iterable[Item]) -> None:
        for item in items:
            if isinstance(item, Fork):
                self._run_fork(run, item)
                continue
            run.code.append(item)
            if run.wave.guards:
                run.guards[item] = run.wave.guards
            if is_working(item):
                self._run(run.side, run.wave, item, run.queue)

    def _run_fork(self, run: _Run, fork: Fork) -> None:
        wave = run.wave
        tested = wave.tested(fork.tested)
        test = condition(tested, (0, 1))
        if len(test.targets) == 1:
            self._run_all(run, fork.arms[test.targets[0]])
            return
        start, outer, ends = dict(wave.registers), wave.guards, []
        for value, arm in enumerate(test.targets):
            guard = Guard(extract(test.value, 0, 1), value, concat(*tested) if fork.tested == EXEC else None)
            wave.restart(start)
            wave.guards = (*outer, guard)
            self._run_all(run, fork.arms[arm])
            ends.append(wave.registers)
        wave.guards = outer
        wave.join(guard, *ends)

    def _is_event(self, effects: Effects) -> bool:
        return is_working(effects) and (is_event(effects) or effects in self._indexed)

    def _run(self, side: Side, wave: Wave, effects: Effects, queue: Queue) -> None:
        if wave.is_idle(effects) and effects not in self._indexed:
            return
        if self._is_event(effects):
            values = self._run_event(side, wave, effects, queue)
        else:
            if self._subjects.shows_exceptions and may_raise(effects):
                self._raise_exceptions(side, wave, effects, queue)
            values = wave.compute(effects)
        if self.writers:
            for register, value in values.items():
                for term in (value, wave.registers[register]):
                    self.writers[side].setdefault(term, (effects, register))

    def _raise_exceptions(self, side: Side, wave: Wave, effects: Effects, queue: Queue) -> None:
        if side is self.before:
            queue.add(wave.event(effects, None))
        else:
            queue.perform(wave.event(effects, None), wave)

    def _run_event(self, side: Side, wave: Wave, effects: Effects, queue: Queue) -> dict[Register, Term]:
        callee = self._subjects.calls[side].get(effects)
        seen: Sequence[Register] | None = None
        written: Sequence[Register] = effects.writes
        if callee:
            seen, written = (
                [name for name in wave.registers if name in names]
                for names in (callee.needed, callee.changed)
            )
        elif Trait.OPAQUE in effects.traits or effects in self._indexed:
            seen = written = (*wave.registers,)
        event = wave.event(effects, seen)
        if effects in side.distances:
            event = replace(event, action=(event.action, side.distances[effects]))
        if seen is not None:
            event = replace(event, action=(event.action, *seen, None, *written))
        if side is self.before:
            results = queue.known_results(event, side) or self._results(effects, written)
            self.guessed.update(() if seen is None else results)
            queue.add(replace(event, results=results))
        else:
            results = queue.perform(event, wave).results
        values = dict(zip(written, results, strict=True))
        if callee:
            wave.pass_over(callee, values, wave.active)
        else:
            wave.write(values.items(), masked=seen is None)
        return values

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


def _on(segment: Segment) -> str:
    return f" on {segment.tested[0].removesuffix('_lo')}" if segment.tested else ""


def _by_number(register: Register) -> tuple[int, Register]:
    return len(register), register
