"""Which words must lie at fixed distances from each other, and whether their lives allow it.

Registers are counted on one line, file after file. All words that are bound to a register form one cluster,
whose offsets are places on that line.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from itertools import count, starmap

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Role, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.rewrites.lifting import FILES, accumulates_in_place
from shadowfill.targets.amdgpu.rewrites.ssa import Operation, Port, SsaLoop, Word, is_loose

FILE_SPAN = 1024
_SPECIAL = count(len(FILES) * FILE_SPAN)


@cache
def place_of(register: Register) -> int:
    file = register_file(register)
    return FILES.index(file) * FILE_SPAN + int(register[1:]) if file in FILES else next(_SPECIAL)


def register_at(place: int) -> Register:
    return f"{FILES[place // FILE_SPAN]}{place % FILE_SPAN}"


def file_at(place: int) -> str:
    return FILES[place // FILE_SPAN] if 0 <= place < len(FILES) * FILE_SPAN else ""


def span(first: int, last: int) -> int:
    """A set of moments, as bits. Operation n reads at moment 2n and writes at 2n + 1."""
    return (2 << last) - (1 << first)


def lives(loop: SsaLoop) -> dict[Word, int]:
    born: dict[Word, int] = {}
    last: dict[Word, int] = {}
    moment, starts = 0, []
    for stretch in loop.stretches:
        starts.append(moment)
        born |= dict.fromkeys(stretch.start.values(), moment)
        loading: dict[Word, list[Word]] = {}  # a load holds all its registers until one of them is read
        for operation in stretch.operations:
            moment += 2
            for word in operation.sources:
                last[word] = moment
                for other in loading.get(word, ()):
                    last[other] = moment
                    del loading[other]
            last |= dict.fromkeys(_kept_clear(operation), moment + 1)
            born |= dict.fromkeys(operation.results, moment + 1)
            if Trait.LOAD in operation.effects.traits:
                loading |= dict.fromkeys(operation.results, operation.results)
        moment += 2
        last |= dict.fromkeys((*stretch.end.values(), *loading), moment)
        moment += 2
    last |= {word: max(last[word], starts[-1]) for word in loop.invariant if last.get(word, 0) >= starts[1]}
    return {word: span(first, max(first, last.get(word, 0))) for word, first in born.items()}


def _kept_clear(operation: Operation) -> Iterator[Word]:
    """The sources that its results may not overlap."""
    effects = operation.effects
    if effects.fields and effects.fields[0].early_clobber:
        tied = effects.roles[Role.SRC_C] if accumulates_in_place(effects) else frozenset()
        for port in operation.ports[1:]:
            yield from filter(None, port.reads if tied.isdisjoint(port.registers) else ())


@dataclass(eq=False)
class Cluster:
    """`cells` hold the words at each offset. Offset 0 lies at `residue`, modulo `alignment`.

    Its operands reach from offset `low` to `high`.
    """

    cells: dict[int, list[Word]] = field(default_factory=dict)
    files: frozenset[str] = frozenset(FILES)
    alignment: int = 1
    residue: int = 0
    low: int = 0
    high: int = 0


class Clusters:
    """Unless it `is_possible`, the operands of the loop contradict each other."""

    def __init__(self, loop: SsaLoop, sizes: Mapping[str, int]):
        self.bound, self.lives, self._sizes = Cluster(), lives(loop), sizes
        self.of: dict[Word, tuple[Cluster, int]] = {}
        # Copies of one word may share a register.
        self.copied = {result: source for each in loop.operations for result, source in each.copied}
        if len(leaving := [each for each in loop.inner if loop.exit in each.successors]) == 1:
            self.copied |= {word: leaving[0].end[name] for name, word in loop.stretches[-1].start.items()}
        self._loose: dict[Register, Word] = {}
        held = (item for each in loop.stretches for side in (each.start, each.end) for item in side.items())
        self.is_possible = (
            all(starmap(self._add_passed, held))
            and all(map(self._add, loop.operations))
            and not any(self._clash(words, words) for each in self.all() for words in each.cells.values())
        )

    def all(self) -> list[Cluster]:
        return [*dict.fromkeys(cluster for cluster, _ in self.of.values())]

    def merge(self, word: Word, same: Word) -> bool:
        """Lets an earlier word of the `same` value serve for this one, if the two can share a register."""
        life, source = self.lives[word], self.copied.get(word)
        start = (self.lives[same] & -self.lives[same]).bit_length() - 1
        self.copied[word] = same
        if self.prolong(word, span(start, life.bit_length() - 1)):
            if self._put(word, *self.of[same], tests=True):
                return True
            self.lives[word] = life
        del self.copied[word]
        self.copied |= {word: source} if source else {}
        return False

    def prolong(self, word: Word, moments: int) -> bool:
        life, (cluster, offset) = self.lives[word], self.of[word]
        self.lives[word] |= moments
        if is_refused := self._clash([word], cluster.cells[offset]):
            self.lives[word] = life
        return not is_refused

    def _add_passed(self, register: Register, word: Word) -> bool:
        if not is_loose(register):
            return self._put(word, self.bound, place_of(register))
        first = self._loose.setdefault(register, word)
        files = frozenset("va" if is_vector(word.home) else "s")
        return self._put(word, *self.of.get(first, (Cluster({}, files), 0)))

    def _add(self, operation: Operation) -> bool:
        effects = operation.effects
        if not all(map(self._add_port, operation.ports)):
            return False
        if not accumulates_in_place(effects):
            return True
        tied = (port.reads[0] for port in operation.ports if port.registers == effects.writes)
        return all(self._put(word, *self.of[operation.results[0]]) for word in tied if word)

    def _add_port(self, port: Port) -> bool:
        words = [(at, word) for side in (port.reads, port.writes) for at, word in enumerate(side) if word]
        if not port.files:
            return all(self._put(word, self.bound, place_of(port.registers[at])) for at, word in words)
        width = len(port.registers)
        alignment = 1 if width == 1 else 4 if width > 2 and "s" in port.files else 2
        own, shift = Cluster({}, port.files, alignment, high=width - 1), 0
        for at, word in words:
            if not self._put(word, own, at + shift):
                return False
            own, offset = self.of[word]
            shift = offset - at
        return True

    def _put(self, word: Word, cluster: Cluster, offset: int, *, tests: bool = False) -> bool:
        """If it `tests`, it refuses what makes lives clash. A refusal changes nothing."""
        if word not in self.of:
            self.of[word] = cluster, offset
            cluster.cells.setdefault(offset, []).append(word)
            return True
        other, at = self.of[word]
        if other is cluster:
            return at == offset
        if other is self.bound or (cluster is not self.bound and len(other.cells) > len(cluster.cells)):
            return self._absorb(other, cluster, at - offset, tests)
        return self._absorb(cluster, other, offset - at, tests)

    def _absorb(self, host: Cluster, guest: Cluster, shift: int, tests: bool) -> bool:
        if host is self.bound:
            low, high = guest.low + shift, guest.high + shift
            file = file_at(low)
            if file not in guest.files or file_at(high) != file or (shift - guest.residue) % guest.alignment:
                return False
            if tests and high % FILE_SPAN >= self._sizes[file]:
                return False
        elif not host.files & guest.files or (
            (host.residue + shift - guest.residue) % min(host.alignment, guest.alignment)
        ):
            return False
        cells = guest.cells.items()
        if tests and any(self._clash(words, host.cells.get(at + shift, [])) for at, words in cells):
            return False
        for at, words in cells:
            host.cells.setdefault(at + shift, []).extend(words)
            self.of |= dict.fromkeys(words, (host, at + shift))
        if host is not self.bound:
            host.files &= guest.files
            host.low, host.high = min(host.low, guest.low + shift), max(host.high, guest.high + shift)
            if guest.alignment > host.alignment:
                host.alignment, host.residue = guest.alignment, (guest.residue - shift) % guest.alignment
        return True

    def _clash(self, words: list[Word], others: list[Word]) -> bool:
        held: dict[Word, int] = defaultdict(int)
        for word in {*words, *others} if len(words) + len(others) > 1 else ():
            original = word
            while original in self.copied:
                original = self.copied[original]
            if word is not original:
                self.copied[word] = original
            held[original] |= self.lives[word]
        taken = 0
        for life in held.values():
            if taken & life:
                return True
            taken |= life
        return False
