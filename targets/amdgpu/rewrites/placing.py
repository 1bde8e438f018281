"""Gives each word a register, and computes values later than the input did where that makes room."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import accumulate, chain
from operator import or_

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.lowering.site import EXEC
from shadowfill.targets.amdgpu.rewrites.clusters import FILE_SPAN, Cluster, Clusters, file_at, lives, place_of
from shadowfill.targets.amdgpu.rewrites.lifting import FILES
from shadowfill.targets.amdgpu.rewrites.ssa import Operation, SsaLoop, Stretch, Word

_MARGINS = (16, 48)  # VGPRs that an order leaves for the loads, which it cannot put off
_MOST_EVICTIONS = 200
_NOTHING_PASSES = frozenset({Trait.FENCE, Trait.HINT, Trait.BRANCH})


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
    in_sgprs = {word for word in clusters.of if register_file(word.home) == "s"}
    if _peak(clusters, clusters.lives, in_sgprs) > sizes["s"]:
        return None
    for margin in (None, *_MARGINS):
        order = loop if margin is None else _sunk(loop, clusters, in_vgprs, sizes["v"] - margin)
        held = clusters.lives if margin is None else lives(order)
        if _peak(clusters, held, in_vgprs) <= sizes["v"] and (
            places := _Packing(clusters, held, sizes).places()
        ):
            return Placed(order, places)
    return None


def _files(cluster: Cluster, sizes: Mapping[str, int]) -> list[str]:
    return [file for file in FILES if file in cluster.files and sizes[file]]


def _peak(clusters: Clusters, held: Mapping[Word, int], counted: set[Word]) -> int:
    changes: Counter[int] = Counter()
    for word in counted.difference(clusters.copied):
        changes[(held[word] & -held[word]).bit_length()] += 1
        changes[held[word].bit_length() + 1] -= 1
    return max(accumulate(changes[moment] for moment in sorted(changes)), default=0)


class _Packing:
    """Clusters stay where the input has them if they can. One without room evicts the lightest others."""

    def __init__(self, clusters: Clusters, held: Mapping[Word, int], sizes: Mapping[str, int]):
        self._clusters, self._sizes = clusters, sizes
        self._cells = {
            cluster: [(at, reduce(or_, map(held.__getitem__, words))) for at, words in cluster.cells.items()]
            for cluster in (clusters.bound, *clusters.all())
        }
        self._fixed = defaultdict(int, self._cells.pop(clusters.bound))
        self._busy = self._fixed.copy()
        self._tenants: dict[int, dict[Cluster, int]] = defaultdict(dict)
        self._bases = {clusters.bound: 0}
        self._weights = {cluster: len(cells) for cluster, cells in self._cells.items()}

    def places(self) -> dict[Word, int] | None:
        waiting = []
        for cluster in sorted(self._cells, key=self._ease):
            at, words = next(iter(cluster.cells.items()))
            home = place_of(words[0].home) - at
            if any(home in bases for bases in self._ranges(cluster)) and self._fits(
                cluster, home, self._busy
            ):
                self._move(cluster, home)
            else:
                waiting.append(cluster)
        waiting.reverse()
        evictions, choices = 0, dict[Cluster, list[int]]()
        while waiting:
            cluster = waiting.pop()
            if cluster not in choices:
                every = chain(*self._ranges(cluster))
                choices[cluster] = [at for at in every if self._fits(cluster, at, self._fixed)]
            bases = choices[cluster]
            base = next((base for base in bases if self._fits(cluster, base, self._busy)), None)
            if base is None:
                rivals = {at: self._rivals(cluster, at) for at in bases}
                evictions += 1
                if not rivals or evictions > _MOST_EVICTIONS:
                    return None
                base = min(rivals, key=lambda at: sum(map(self._weights.__getitem__, rivals[at])))
                self._weights[cluster] += len(self._cells[cluster])
                for rival in rivals[base]:
                    self._move(rival, None)
                    waiting.append(rival)
            self._move(cluster, base)
        return {word: self._bases[cluster] + offset for word, (cluster, offset) in self._clusters.of.items()}

    def _ease(self, cluster: Cluster) -> tuple[int, int]:
        return len(_files(cluster, self._sizes)), -len(cluster.cells)

    def _ranges(self, cluster: Cluster) -> Iterator[range]:
        for file in _files(cluster, self._sizes):
            start = FILES.index(file) * FILE_SPAN
            first = start - cluster.low + (cluster.residue + cluster.low) % cluster.alignment
            yield range(first, start + self._sizes[file] - cluster.high, cluster.alignment)

    def _fits(self, cluster: Cluster, base: int, busy: Mapping[int, int]) -> bool:
        for at, moments in self._cells[cluster]:  # noqa: SIM110 (a generator would treble the time)
            if busy[base + at] & moments:
                return False
        return True

    def _rivals(self, cluster: Cluster, base: int) -> dict[Cluster, None]:
        return {
            tenant: None
            for at, moments in self._cells[cluster]
            for tenant, life in self._tenants[base + at].items()
            if life & moments
        }

    def _move(self, cluster: Cluster, base: int | None) -> None:
        """To `base`, or out of its registers."""
        first = self._bases.pop(cluster) if base is None else self._bases.setdefault(cluster, base)
        for at, moments in self._cells[cluster]:
            self._busy[first + at] ^= moments
            if base is None:
                del self._tenants[first + at][cluster]
            else:
                self._tenants[first + at][cluster] = moments


def _sunk(loop: SsaLoop, clusters: Clusters, counted: set[Word], limit: int) -> SsaLoop:
    """Accesses, waits and barriers keep their order, and nothing rises above a wait."""
    lasting = len(loop.lasting & counted)
    stretches = [
        replace(each, operations=_Sinking(each, clusters, counted - loop.invariant).order(limit - lasting))
        for each in loop.inner
    ]
    return SsaLoop([loop.stretches[0], *stretches, loop.stretches[-1]])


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
