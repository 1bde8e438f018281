"""A loop as operations on words, each of which is written once and has no register yet.

The loop is cut into stretches at its labels, branches and writes of EXEC. What lives from one stretch into
the next is passed in a named register, or in a loose one: any register, as long as it is always the same.
The first stretch runs in front of the loop, and its words last for all of it. The last one runs behind it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects


def loose(name: str) -> Register:
    return f"~{name}"


def is_loose(register: Register) -> bool:
    return register[0] == "~"


@dataclass(frozen=True, eq=False)
class Word:
    """One register's worth of a value. The input keeps it at `home`."""

    home: Register


class Port(NamedTuple):
    """An operand, or an implicit register. Without `files` to choose from, it stays in its `registers`."""

    operand: int | None
    registers: tuple[Register, ...]
    reads: tuple[Word | None, ...]
    writes: tuple[Word | None, ...]
    files: frozenset[str]


@dataclass(frozen=True, eq=False)
class Operation:
    """One that `is_pure` does nothing but compute its results from its sources.

    `copied` gives, for each result of a move, the source that it is. A hoisted reload has a `slot`.
    """

    effects: Effects
    ports: tuple[Port, ...]
    is_pure: bool
    copied: tuple[tuple[Word, Word], ...] = ()
    slot: str | None = None

    @cached_property
    def sources(self) -> list[Word]:
        return [word for port in self.ports for word in port.reads if word]

    @cached_property
    def results(self) -> list[Word]:
        return [word for port in self.ports for word in port.writes if word]

    def source(self, operand: int) -> Word | None:
        """Of an operand of one register."""
        return next((port.reads[0] for port in self.ports if port.operand == operand), None)

    def stays_in_place(self, places: Mapping[Word, int]) -> bool:
        """Whether it is a copy into the registers that it reads."""
        return bool(self.copied) and all(places[result] == places[source] for result, source in self.copied)

    def word_in(self, register: Register) -> Word:
        """The source that the instruction's text has in this register."""
        held = (item for port in self.ports for item in zip(port.registers, port.reads, strict=True))
        return next(word for name, word in held if word and name == register)

    def reading(self, same: Mapping[Word, Word]) -> "Operation":
        """With other sources in place of some."""
        if same.keys().isdisjoint(self.sources):
            return self
        ports = (
            port._replace(reads=tuple(word and same.get(word, word) for word in port.reads))
            for port in self.ports
        )
        copied = ((result, same.get(source, source)) for result, source in self.copied)
        return replace(self, ports=(*ports,), copied=(*copied,))


@dataclass(frozen=True, eq=False)
class Stretch:
    """`start` and `end` are what the registers hold that are live there. `successors` go by number."""

    block: int | None
    start: Mapping[Register, Word]
    operations: Sequence[Operation]
    end: Mapping[Register, Word]
    successors: tuple[int, ...] = ()


Passed = Mapping[tuple[int, Register], Word | None]


@dataclass(frozen=True)
class Edit:
    """Words give way to the `same` values, operations to others, and some go `before` or `after` the loop.

    `starts` and `ends` change what a stretch, by its number, has in a register: with None, nothing.
    """

    same: Mapping[Word, Word] = field(default_factory=dict)
    replaced: Mapping[Operation, Sequence[Operation]] = field(default_factory=dict)
    before: Sequence[Operation] = ()
    after: Sequence[Operation] = ()
    starts: Passed = field(default_factory=dict)
    ends: Passed = field(default_factory=dict)


def joined(edits: Iterable[Edit]) -> Edit:
    """What runs after the loop undoes what runs before it, and so comes in the reverse order."""
    every = list(edits)
    same = dict(item for edit in every for item in edit.same.items())
    for word in same:
        while same[word] in same:
            same[word] = same[same[word]]
    return Edit(
        same,
        dict(item for edit in every for item in edit.replaced.items()),
        [*dict.fromkeys(operation for edit in every for operation in edit.before)],
        [operation for edit in reversed(every) for operation in edit.after],
        dict(item for edit in every for item in edit.starts.items()),
        dict(item for edit in every for item in edit.ends.items()),
    )


@dataclass(frozen=True, eq=False)
class SsaLoop:
    stretches: Sequence[Stretch]

    @property
    def inner(self) -> Sequence[Stretch]:
        return self.stretches[1:-1]

    @property
    def exit(self) -> int:
        """The number of the stretch behind the loop."""
        return len(self.stretches) - 1

    @cached_property
    def body(self) -> list[Operation]:
        return [operation for stretch in self.inner for operation in stretch.operations]

    @property
    def frame(self) -> list[Operation]:
        return [*self.stretches[0].operations, *self.stretches[-1].operations]

    @cached_property
    def operations(self) -> list[Operation]:
        return [operation for stretch in self.stretches for operation in stretch.operations]

    @cached_property
    def maker(self) -> dict[Word, Operation]:
        return {word: operation for operation in self.operations for word in operation.results}

    @cached_property
    def users(self) -> dict[Word, list[Operation | None]]:
        """None stands for the end of a stretch."""
        found: dict[Word, list[Operation | None]] = defaultdict(list)
        for stretch in self.stretches:
            for operation in stretch.operations:
                for word in dict.fromkeys(operation.sources):
                    found[word].append(operation)
            for word in stretch.end.values():
                found[word].append(None)
        return found

    @cached_property
    def invariant(self) -> frozenset[Word]:
        first = self.stretches[0]
        made = (word for operation in first.operations for word in operation.results)
        return frozenset((*first.start.values(), *made))

    @cached_property
    def lasting(self) -> frozenset[Word]:
        """The invariants that hold a register while the loop runs."""
        _, *rest = self.stretches
        read = (word for each in rest for operation in each.operations for word in operation.sources)
        return self.invariant & {*read, *(word for each in rest for word in each.end.values())}

    def edited(self, edits: Iterable[Edit]) -> "SsaLoop":
        """Also without the operations that nothing needs any more."""
        edit = joined(edits)

        def changed(held: Mapping[Register, Word], number: int, changes: Passed) -> dict[Register, Word]:
            new = {register: word for (at, register), word in changes.items() if at == number}
            return {register: word for register, word in {**held, **new}.items() if word}

        stretches = [
            replace(
                each,
                start=changed(each.start, number, edit.starts),
                operations=[new for old in each.operations for new in edit.replaced.get(old, [old])],
                end=changed(each.end, number, edit.ends),
            )
            for number, each in enumerate(self.stretches)
        ]
        last = replace(stretches[-1], operations=[*edit.after, *stretches[-1].operations])
        first, *rest = SsaLoop([*stretches[:-1], last])._with_words(edit.same).stretches
        first = replace(first, operations=[*first.operations, *edit.before])
        return SsaLoop([first, *rest])._without_dead().with_invariants()

    def with_invariants(self) -> "SsaLoop":
        """A register that each stretch leaves as it or the loop found it holds one word throughout."""
        first, *inner, last = self.stretches
        unchanged = {
            register
            for register, word in first.end.items()
            if all(each.end.get(register, word) in (word, each.start.get(register)) for each in inner)
        }
        if not unchanged:
            return self

        def others(held: Mapping[Register, Word]) -> dict[Register, Word]:
            return {register: word for register, word in held.items() if register not in unchanged}

        starts = (item for each in (*inner, last) for item in each.start.items())
        same = {word: first.end[register] for register, word in starts if register in unchanged}
        stretches = [
            replace(first, end=others(first.end)),
            *(replace(each, start=others(each.start), end=others(each.end)) for each in inner),
            replace(last, start=others(last.start)),
        ]
        return SsaLoop(stretches)._with_words(same)

    def _with_words(self, same: Mapping[Word, Word]) -> "SsaLoop":
        stretches = [
            replace(
                each,
                operations=[operation.reading(same) for operation in each.operations],
                end={register: same.get(word, word) for register, word in each.end.items()},
            )
            for each in self.stretches
        ]
        return SsaLoop(stretches)

    def _without_dead(self) -> "SsaLoop":
        needed = {word for each in self.stretches for word in each.end.values()}

        def alive(operations: Sequence[Operation]) -> Iterator[Operation]:
            for operation in reversed(operations):
                if not operation.is_pure or not needed.isdisjoint(operation.results):
                    needed.update(operation.sources)
                    yield operation

        backwards = [
            replace(each, operations=[*alive(each.operations)][::-1]) for each in reversed(self.stretches)
        ]
        return SsaLoop(backwards[::-1])
