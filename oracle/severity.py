"""The lint's findings as users get them.

An error is a hazard that AMD documents, on a path that can run. All else is a warning, one for each rule.
The checker does not come here: it refuses a new breach of any rule on any path.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import accumulate, chain

from shadowfill.ir.amdgpu.syntax import COUNT_MAXIMA
from shadowfill.ir.errors import Finding
from shadowfill.ir.program import Function, Program
from shadowfill.oracle.lint import local_faults
from shadowfill.oracle.runnable_paths import Chance, RunnablePaths, Scan
from shadowfill.oracle.wait_counts import Clash, clashes, waits_of
from shadowfill.oracle.wait_states import Shortfall, Spacing
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine

_WHY = {
    "doubtful_path": "but no path is known to run so",
    "covered_by_stalls": "but the instructions between wait for the matrix pipe long enough",
    "superseded_result": "but that result has been overwritten since",
    "wait_by_caution": "by LLVM's rules; the order of completion, or the counter's size, prevents it",
}
_Place = tuple[int, int]
# By block, each with its place and its count.
_Waits = dict[int, list[tuple[int, int]]]
_UNDOCUMENTED = "by a rule that AMD's own code or its guide does without"


def graded_findings(machine: Machine, program: Program) -> list[Finding]:
    """Every error, and every warning singly, in the order of their lines."""
    found = (_Grader(machine, function).findings(program) for function in program.functions)
    return sorted(chain.from_iterable(found), key=lambda finding: finding.line)


def grouped(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The first warning of each rule stands for them all."""
    kept: dict[object, Finding] = {}
    for number, finding in enumerate(findings):
        key = finding.rule if finding.severity == "warning" else number
        kept[key] = replace(kept[key], count=kept[key].count + 1) if key in kept else finding
    return (*kept.values(),)


def _warning(finding: Finding, rule: str) -> Finding:
    message = f"{finding.message}, {_WHY.get(rule, _UNDOCUMENTED)}"
    return replace(finding, severity="warning", rule=rule, message=message)


class _Queue:
    """The ops on one counter that keep their order, which they do beside any others; or else the others."""

    def __init__(self, machine: Machine, blocks: Sequence[Sequence[Effects]], counter: str, in_order: bool):
        def counts(effects: Effects) -> int:
            return in_order and any(
                one.counter == counter and one.in_order for one in machine.counts(effects)
            )

        self._issued = [[0, *accumulate(map(counts, block))] for block in blocks]
        self._waits = [
            [(at, waits[counter]) for at, waits in enumerate(map(waits_of, block)) if counter in waits]
            for block in blocks
        ]

    def scan(self, loads: Sequence[_Place], supplied: _Waits) -> Scan[int]:
        """It carries how many ops may be outstanding. A `supplied` wait stands before its place."""
        homes = {block for block, _ in loads}

        def scan(block: int, end: int, room: int) -> tuple[bool, int | None]:
            issued, waits = self._issued[block], [*self._waits[block], *supplied.get(block, ())]

            def room_at(start: int) -> int:
                limits = (count - issued[at] for at, count in waits if start <= at < end)
                return min((room - issued[end], *limits)) + issued[start]

            own = [at for home, at in loads if home == block and at < end] if block in homes else ()
            return bool(own) and room_at(max(own) + 1) > 0, max(room_at(0), 0) or None

        return scan


class _Grader:
    """The hint of each error is taken as followed, so what it cures further on is not reported again."""

    def __init__(self, machine: Machine, function: Function):
        self._machine, self._function = machine, function
        self._blocks = [list(map(machine.decode, block.instructions)) for block in function.blocks]
        self._places = {one: (at, n) for at, block in enumerate(self._blocks) for n, one in enumerate(block)}
        self._paths = RunnablePaths(function, self._blocks)
        self._queue = cache(partial(_Queue, machine, self._blocks))
        self._waits: dict[str, _Waits] = {counter: {} for counter in machine.counters}
        self._nops: dict[Effects, int] = {}

    def findings(self, program: Program) -> Iterator[Finding]:
        machine, function, blocks = self._machine, self._function, self._blocks
        yield from local_faults(machine, program, function, blocks)
        for clash in clashes(machine, function, blocks):
            if finding := self._of_clash(clash):
                yield finding
        spacing = Spacing(machine, function, blocks)
        for second in spacing.crowded():
            if finding := self._of_shortfalls(second, spacing):
                yield finding

    def _of_clash(self, clash: Clash) -> Finding | None:
        user, counter, place = clash.user, clash.counter, self._places[clash.user]
        loads = [load for load in clash.loads if not self._is_in_turn(load, user)]
        most, chances = COUNT_MAXIMA[counter], dict[Chance, set[Effects]]()
        for in_order in (True, False):
            kind = {load for load in loads if self._is_in_order(load) == in_order}
            places = [*map(self._places.__getitem__, kind)]
            if kind and self._paths.exists(*place, most, self._queue(counter, in_order).scan(places, {})):
                scan = self._queue(counter, in_order).scan(places, self._waits[counter])
                chances[self._paths.chance(*place, most, scan)] = kind
        if "runs" in chances:
            clash.supply()
            self._waits[counter].setdefault(place[0], []).append((place[1], clash.count))
            return clash.finding(chances["runs"])
        if "doubtful" in chances:
            return _warning(clash.finding(chances["doubtful"]), "doubtful_path")
        return None if chances else _warning(clash.finding(), "wait_by_caution")

    def _is_in_order(self, access: Effects) -> bool:
        return all(count.in_order for count in self._machine.counts(access))

    def _is_in_turn(self, load: Effects, user: Effects) -> bool:
        """Both only load into the register, if just a part of it, and from one queue that keeps its order."""
        queues = [[count.counter for count in self._machine.counts(one)] for one in (load, user)]
        sources = {name for field in user.fields if not field.writes for name in field.reads}
        is_plain = Trait.ATOMIC not in user.traits and sources.isdisjoint(load.write_set)
        return is_plain and queues[0] == queues[1] and self._is_in_order(load) and self._is_in_order(user)

    def _of_shortfalls(self, second: Effects, spacing: Spacing) -> Finding | None:
        shortfalls = spacing.shortfalls(second)
        if not shortfalls:
            return None
        worst = max(shortfalls, key=lambda one: one.missing)
        rules = []
        for shortfall in sorted(spacing.shortfalls(second, documented=True), key=lambda one: -one.missing):
            rule = self._excuse(second, shortfall)
            if rule == "":
                spacing.pad(second, worst.missing)
                self._nops[second] = worst.missing
                return shortfall.finding(second, worst.missing)
            rules.append((shortfall, rule))
        for shortfall, rule in rules or [(worst, worst.conflict.rule)]:
            if rule:
                return _warning(shortfall.finding(second, worst.missing), rule)
        return None

    def _excuse(self, second: Effects, shortfall: Shortfall) -> str | None:
        """The rule of the warning that it is; empty for an error, and None if no path runs so."""
        first, needed, place = shortfall.first, shortfall.conflict.wait_states, self._places[second]
        shared = first.write_set & (second.read_set | second.write_set)
        excuses: set[str] = set()

        def is_breach(between: Sequence[Effects]) -> bool:
            overwritten = {name for effects in between for name in effects.writes}
            if shared and shortfall.conflict.register in (None, *shared) and shared <= overwritten:
                excuses.add("superseded_result")
            elif self._elapsed(first, between) >= needed:
                excuses.add("covered_by_stalls")
            else:
                return True
            return False

        def scan(block: int, end: int, later: tuple[Effects, ...]) -> tuple[bool, tuple[Effects, ...] | None]:
            slots = sum(map(self._slots, later))
            for effects in reversed(self._blocks[block][:end]):
                if effects is first:
                    return is_breach(later), None
                later, slots = (effects, *later), slots + self._slots(effects)
                if slots >= needed:
                    return False, None
            return False, later

        nothing: tuple[Effects, ...] = ()
        chance = self._paths.chance(*place, nothing, scan)
        return {"runs": "", "doubtful": "doubtful_path", "never": min(excuses, default=None)}[chance]

    def _slots(self, effects: Effects) -> int:
        return self._machine.spacing(effects) + self._nops.get(effects, 0)

    def _elapsed(self, first: Effects, between: Sequence[Effects]) -> int:
        """The fewest slots between: a matrix op, or one that cannot run beside it, waits for the pipe."""
        machine, now = self._machine, 1
        busy_until = machine.timing(first).passes
        for effects in between:
            timing = machine.timing(effects)
            if busy_until and (timing.matrix or timing.outside_shadow):
                now = max(now, busy_until + machine.chip.matrix_pipe.drain * timing.outside_shadow)
            busy_until = now + timing.passes if timing.matrix else busy_until
            now += self._slots(effects)
        return now - 1
