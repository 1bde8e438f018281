"""Gives each word a register, and computes values later than the input did where that makes room."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate
from operator import or_

from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.lowering.site import EXEC
from shadowfill.targets.amdgpu.rewrites.clusters import FILE_SPAN, Cluster, Clusters, file_at, lives, place_of
from shadowfill.targets.amdgpu.rewrites.lifting import FILES
from shadowfill.targets.amdgpu.rewrites.ssa import Operation, SsaLoop, Stretch, Word

_MARGINS = (8, 32, 96)  # VGPRs that an order leaves for the loads, which it cannot put off
_RETRIES = 6
_NOTHING_PASSES = frozenset({Trait.FENCE, Trait.HINT, Trait.BRANCH})

_Cells = list[tuple[int, int]]  # an offset, and the moments at which it is in use


@dataclass(frozen=True)
class Placed:
    loop: SsaLoop
    places: Mapping[Word, int]


def placed(loop: SsaLoop, sizes: Mapping[str, int]) -> Placed | None:
    """Within the first `sizes` registers of each file."""
    clusters = Clusters(loop, sizes)
    if not clusters.is_possible:
        return None
    in_vgprs = {
        word
        for word, (cluster, offset) in clusters.of.items()
        if (file_at(offset) == "v" if cluster is clusters.bound else _files(cluster, sizes) == ["v"])
    }
    for margin in (None, *_MARGINS):
        order = loop if margin is None else _sunk(loop, clusters, in_vgprs, sizes["v"] - margin)
        held = clusters.lives if margin is None else lives(order)
        if _peak(clusters, held, in_vgprs) <= sizes["v"] and (places := _places(clusters, held, sizes)):
            return Placed(order, places)
    return None


def _files(cluster: Cluster, sizes: Mapping[str, int]) -> list[str]:
    return [file for file in FILES if file in cluster.files and sizes[file]]


def _peak(clusters: Clusters, held: Mapping[Word, int], counted: set[Word]) -> int:
    changes: Counter[int] = Counter()
    for word in counted.difference(clusters.content):
        changes[(held[word] & -held[word]).bit_length()] += 1
        changes[held[word].bit_length() + 1] -= 1
    return max(accumulate(changes[moment] for moment in sorted(changes)), default=0)


def _places(clusters: Clusters, held: Mapping[Word, int], sizes: Mapping[str, int]) -> dict[Word, int] | None:
    """First fit. The input's registers are tried first, and then a tight packing, the hardest first."""
    cells = {
        cluster: [(at, reduce(or_, map(held.__getitem__, words))) for at, words in cluster.cells.items()]
        for cluster in (clusters.bound, *clusters.all())
    }
    taken = dict(cells.pop(clusters.bound))

    def hardness(cluster: Cluster) -> tuple[int, ...]:
        life = reduce(or_, (moments for _, moments in cells[cluster]))
        is_lasting = life.bit_length() >= longest
        return len(_files(cluster, sizes)), not is_lasting, -len(cells[cluster]), life & -life

    longest = max(map(int.bit_length, held.values()), default=0)
    order = sorted(cells, key=hardness)
    for attempt in range(_RETRIES):
        busy, bases = defaultdict(int, taken), {clusters.bound: 0}
        for choices in (_at_home, _anywhere)[attempt > 0 :]:
            for cluster in order:
                if cluster not in bases:
                    bases |= _first_fit(cluster, cells[cluster], choices, busy, sizes)
        left = [cluster for cluster in order if cluster not in bases]
        if not left:
            return {word: bases[cluster] + offset for word, (cluster, offset) in clusters.of.items()}
        if attempt:
            order = [*left, *(cluster for cluster in order if cluster in bases)]
    return None


def _first_fit(
    cluster: Cluster,
    cells: _Cells,
    choices: Callable[[Cluster, range], Sequence[int]],
    busy: dict[int, int],
    sizes: Mapping[str, int],
) -> dict[Cluster, int]:
    for file in _files(cluster, sizes):
        first = FILES.index(file) * FILE_SPAN - cluster.low
        first += (cluster.residue - first) % cluster.alignment
        end = FILES.index(file) * FILE_SPAN + sizes[file] - cluster.high
        for base in choices(cluster, range(first, end, cluster.alignment)):
            for at, moments in cells:
                if busy[base + at] & moments:
                    break
            else:
                for at, moments in cells:
                    busy[base + at] |= moments
                return {cluster: base}
    return {}


def _at_home(cluster: Cluster, bases: range) -> Sequence[int]:
    at, words = next(iter(cluster.cells.items()))
    return [base for base in [place_of(words[0].home) - at] if base in bases]


def _anywhere(_: Cluster, bases: range) -> Sequence[int]:
    return bases


def _sunk(loop: SsaLoop, clusters: Clusters, counted: set[Word], limit: int) -> SsaLoop:
    """Accesses, waits and barriers keep their order, and nothing rises above a wait."""
    lasting = sum(word in loop.kept or bool(loop.users[word]) for word in loop.invariant & counted)
    lasting -= len(counted.intersection(loop.stretches[0].end.values()))
    stretches = [
        replace(each, operations=_Sinking(each, clusters, counted - loop.invariant).order(limit - lasting))
        for each in loop.stretches[1:]
    ]
    return replace(loop, stretches=[loop.stretches[0], *stretches])


class _Sinking:
    """Puts off each computation that would take the `counted` words in use over a limit."""

    def __init__(self, stretch: Stretch, clusters: Clusters, counted: set[Word]):
        self._stretch, self._counted = stretch, counted
        self._needs = dict(_predecessors(stretch, clusters))
        self._uses = Counter(word for each in stretch.operations for word in set(each.sources))
        self._uses.update(stretch.end.values())
        self._in_use = sum(self._uses[word] > 0 for word in counted.intersection(stretch.start.values()))
        self._done: dict[Operation, None] = {}

    def order(self, limit: int) -> list[Operation]:
        waiting: list[Operation] = []
        for operation in self._stretch.operations:
            effects, in_use = operation.effects, self._in_use
            if not (_NOTHING_PASSES.isdisjoint(effects.traits) and EXEC.isdisjoint(effects.writes)):
                waiting = self._drained(waiting, limit)
            if not operation.is_pure:
                self._force(operation)
            elif not self._try(operation, limit):
                waiting.append(operation)
            if self._in_use < in_use:
                waiting = [each for each in waiting if not self._try(each, limit)]
        self._drained(waiting, limit)
        return list(self._done)

    def _drained(self, waiting: list[Operation], limit: int) -> list[Operation]:
        while waiting:
            self._force(waiting[0])
            waiting = [each for each in waiting if not self._try(each, limit)]
        return waiting

    def _try(self, operation: Operation, limit: int) -> bool:
        if operation not in self._done and self._done.keys() >= self._needs[operation]:
            growth = self._growth(operation)
            if growth <= 0 or self._in_use + growth <= limit:
                self._force(operation)
        return operation in self._done

    def _growth(self, operation: Operation) -> int:
        made = sum(self._uses[word] > 0 for word in self._counted.intersection(operation.results))
        return made - sum(self._uses[word] == 1 for word in self._counted.intersection(operation.sources))

    def _force(self, last: Operation) -> None:
        due, unseen = set(), [last]
        while unseen:
            if (operation := unseen.pop()) not in self._done and operation not in due:
                due.add(operation)
                unseen += self._needs[operation]
        for operation in due if len(due) < 2 else filter(due.__contains__, self._stretch.operations):
            self._in_use += self._growth(operation)
            self._uses.subtract(set(operation.sources))
            self._done[operation] = None


def _predecessors(stretch: Stretch, clusters: Clusters) -> Iterator[tuple[Operation, set[Operation]]]:
    """What makes an operation's sources, and what must be done with a cell before it writes there."""
    maker: dict[Word, Operation] = {}
    touching: dict[tuple[Cluster, int], set[Operation]] = defaultdict(set)
    for operation in stretch.operations:
        needs = {maker[word] for word in operation.sources if word in maker}
        for word in operation.results:
            needs |= touching.pop(clusters.of[word], set())
            maker[word] = operation
        for word in (*operation.sources, *operation.results):
            touching[clusters.of[word]].add(operation)
        yield operation, needs
