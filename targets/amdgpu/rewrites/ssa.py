"""A loop as operations on words, each of which is written once and has no register yet.

The loop is cut into stretches at its labels, branches and writes of EXEC. What lives from one stretch into
the next stays in its register. Stretch 0 runs once, in front of the loop, and its words last for all of it.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects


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

    `copied` gives, for each result of a move, the source that it is.
    """

    effects: Effects
    ports: tuple[Port, ...]
    is_pure: bool
    copied: tuple[tuple[Word, Word], ...] = ()

    @cached_property
    def sources(self) -> list[Word]:
        return [word for port in self.ports for word in port.reads if word]

    @cached_property
    def results(self) -> list[Word]:
        return [word for port in self.ports for word in port.writes if word]

    def source(self, operand: int) -> Word | None:
        """Of an operand of one register."""
        return next((port.reads[0] for port in self.ports if port.operand == operand), None)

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
    """`start` and `end` are what the registers hold that are live there."""

    block: int | None
    start: Mapping[Register, Word]
    operations: Sequence[Operation]
    end: Mapping[Register, Word]


@dataclass(frozen=True)
class Edit:
    """Words give way to the `same` values, operations to others, and some go `before` the loop."""

    same: Mapping[Word, Word] = field(default_factory=dict)
    replaced: Mapping[Operation, Sequence[Operation]] = field(default_factory=dict)
    before: Sequence[Operation] = ()


@dataclass(frozen=True, eq=False)
class SsaLoop:
    """The registers in `needed_after` are read by the code behind the loop."""

    stretches: Sequence[Stretch]
    needed_after: frozenset[Register]
    kept: frozenset[Word] = frozenset()  # unchanged by the loop, and needed after it

    @cached_property
    def body(self) -> list[Operation]:
        return [operation for stretch in self.stretches[1:] for operation in stretch.operations]

    @cached_property
    def operations(self) -> list[Operation]:
        return [*self.stretches[0].operations, *self.body]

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

    def edited(self, edits: Iterable[Edit]) -> "SsaLoop":
        """Also without the operations that nothing needs any more."""
        same: dict[Word, Word] = {}
        replaced: dict[Operation, Sequence[Operation]] = {}
        before: dict[Operation, None] = {}
        for edit in edits:
            same |= {word: same.get(other, other) for word, other in edit.same.items()}
            replaced |= edit.replaced
            before |= dict.fromkeys(edit.before)
        stretches = [
            replace(each, operations=[new for old in each.operations for new in replaced.get(old, [old])])
            for each in self.stretches
        ]
        stretches[0] = replace(stretches[0], operations=[*stretches[0].operations, *before])
        return replace(self, stretches=stretches)._with_words(same)._without_dead().with_invariants()

    def with_invariants(self) -> "SsaLoop":
        """A register that each stretch leaves as it found it holds one word, that of stretch 0."""
        first, *rest = self.stretches
        unchanged = {
            register
            for register in first.end
            if all(register in each.end and each.end[register] is each.start.get(register) for each in rest)
        }
        if not unchanged:
            return self

        def others(held: Mapping[Register, Word]) -> dict[Register, Word]:
            return {register: word for register, word in held.items() if register not in unchanged}

        same = {each.start[register]: first.start[register] for each in rest for register in unchanged}
        stretches = [
            replace(first, end=others(first.end)),
            *(replace(each, start=others(each.start), end=others(each.end)) for each in rest),
        ]
        kept = self.kept.union(first.start[register] for register in unchanged & self.needed_after)
        return replace(self, stretches=stretches, kept=kept)._with_words(same)

    def _with_words(self, same: Mapping[Word, Word]) -> "SsaLoop":
        stretches = [
            replace(
                each,
                operations=[operation.reading(same) for operation in each.operations],
                end={register: same.get(word, word) for register, word in each.end.items()},
            )
            for each in self.stretches
        ]
        return replace(self, stretches=stretches)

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
        return replace(self, stretches=backwards[::-1])
