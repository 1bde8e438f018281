"""The waits that a block needs, whatever its order: for registers, for memory, and for the code around it."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

from shadowfill.ir.problem import Edge, Need, Wait
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.access_kinds import kind_of
from shadowfill.targets.amdgpu.lowering.aftermath import Aftermath
from shadowfill.targets.amdgpu.lowering.dependences import Dependences
from shadowfill.targets.amdgpu.lowering.inflight import Completed, InFlight
from shadowfill.targets.amdgpu.lowering.memory import Reliance, overwrites_in_order, reliance
from shadowfill.targets.amdgpu.lowering.nodes import Node
from shadowfill.targets.amdgpu.lowering.site import Site

# Iterations after which an op that no wait has completed is taken never to be waited for.
_LAPS = 8


@dataclass(frozen=True)
class Waits:
    """`inherited` names, for each wait without a source, the instruction before the block that it is for."""

    waits: list[Wait]
    inherited: dict[int, Effects]
    edges: list[Edge]


def waits_to_keep(site: Site, in_flight: InFlight) -> frozenset[int]:
    """The positions of waits whose purpose cannot be known; they stay, as fences."""
    positions = [index for index, effects in enumerate(site.code) if Trait.WAITCNT in effects.traits]
    if any(Trait.UNKNOWN in effects.traits for effects in (*site.code, *(key[0] for key in in_flight))):
        return frozenset(positions)
    if site.index == 0 and not site.is_loop and not site.function.descriptor:  # for the caller's accesses
        counted = (index for index, effects in enumerate(site.code) if site.machine.counts(effects))
        first = next(counted, len(site.code))
        return frozenset(position for position in positions if position < first)
    return frozenset()


def completions(site: Site, in_flight: InFlight) -> dict[tuple[Hashable, str], int]:
    """Where the input's waits complete each access of the first iteration, and each from before it.

    An access of the block goes by its position; the places count on through later iterations.
    """
    completed = Completed(site.machine, in_flight)
    places: dict[tuple[Hashable, str], int] = {}
    size = len(site.code)
    counted = [
        (position, effects)
        for position, effects in enumerate(site.code)
        if Trait.WAITCNT in effects.traits or site.machine.counts(effects)
    ]
    for lap in range(_LAPS if site.is_loop else 1):
        for position, effects in counted:
            place = lap * size + position
            places |= dict.fromkeys(completed.run(place, effects), place)
    return places


class WaitFinder:
    """`end` is the op before which all must be complete that the code after the block relies on."""

    def __init__(self, site: Site, nodes: Sequence[Node], dependences: Dependences, end: int | None):
        self._site, self._nodes, self._dependences, self._end = site, nodes, dependences, end
        self._may_rely = [
            index
            for index, node in enumerate(nodes)
            if node.effects.accesses or node.has(Trait.BARRIER, Trait.FENCE, Trait.DS, Trait.BRANCH)
        ]
        self._reliance: dict[tuple[object, ...], dict[int, Reliance]] = defaultdict(dict)  # by kind of source
        self._aftermath = Aftermath(site)

    def find(self, in_flight: InFlight) -> Waits:
        found = Waits([], {}, [])
        self._add_own(found)
        self._add_inherited(found, in_flight)
        return found

    def _add_own(self, found: Waits) -> None:
        site, nodes = self._site, self._nodes
        places = completions(site, {})
        users: dict[int, set[int]] = defaultdict(set)
        overwrites = (
            o
            for o in self._dependences.overwrites
            if not overwrites_in_order(nodes[o.writer].effects, nodes[o.reader].effects)
        )
        for use in (*self._dependences.reads, *overwrites):
            if nodes[use.writer].has(Trait.LOAD):
                users[use.writer].add(use.reader + use.distance * len(nodes))
        for source, node in enumerate(nodes):
            for count in site.machine.counts(node.effects):
                place = places.get((node.position, count.counter))
                needs = self._needs(node.effects, count.counter, users[source], place, source)
                if needs:
                    found.waits.append(Wait(count.counter, source, needs))
                if (place is None or place >= len(site.code)) and self._is_wanted(
                    node.effects, count.counter
                ):
                    found.edges.extend(self._keep_younger(source, count.counter))

    def _add_inherited(self, found: Waits, in_flight: InFlight) -> None:
        """Youngest first, since a wait for that one serves the older ones too."""
        places = completions(self._site, in_flight)
        served: dict[str, list[int]] = defaultdict(list)
        for (effects, counter), younger in sorted(in_flight.items(), key=lambda item: item[1]):
            results = effects.write_set if Trait.LOAD in effects.traits else frozenset()
            users = {
                index
                for index, node in enumerate(self._nodes)
                if not results.isdisjoint(node.effects.reads)
                or not (results.isdisjoint(node.effects.writes) or overwrites_in_order(effects, node.effects))
            }
            place = places.get((effects, counter), len(self._site.code))
            wanted = self._needs(effects, counter, users, place if place < len(self._site.code) else None)
            needs = tuple(n for n in wanted if n.distance == 0 and not self._follows(served[counter], n.op))
            if needs:
                served[counter] += [need.op for need in needs]
                found.inherited[len(found.waits)] = effects
                found.waits.append(Wait(counter, None, needs, younger))

    def _needs(
        self, source: Effects, counter: str, users: Iterable[int], place: int | None, op: int | None = None
    ) -> tuple[Need, ...]:
        size = len(self._nodes)
        firsts: list[int] = []
        for later in sorted({*users, *(() if place is None else self._relying(source, place, op))}):
            if not self._follows(firsts, later):
                firsts.append(later)
        needs = [Need(first % size, first // size) for first in firsts]
        if place is not None and self._end is not None and self._is_wanted(source, counter):
            lap = place // len(self._site.code)
            if all(need.distance > lap for need in needs):
                needs.append(Need(self._end, lap))
        return tuple(needs)

    def _follows(self, earlier: Iterable[int], op: int) -> bool:
        return any(
            first == op or (first < op and self._dependences.precedes(first, op) and self._always_runs(first))
            for first in earlier
        )

    def _always_runs(self, op: int) -> bool:
        return self._nodes[op % len(self._nodes)].position not in self._site.conditional

    def _relying(self, source: Effects, place: int, op: int | None) -> Iterator[int]:
        """The first run after `place` of each op that relies on `source`, up to a fence.

        Addresses are compared only if the source is an `op` of the block.
        """
        site, size = self._site, len(self._nodes)
        lap, position = divmod(place, len(site.code))
        known = self._reliance[
            source.opcode,
            source.traits,
            kind_of(site, source),
            tuple((one.spaces, one.writes) for one in source.accesses),
        ]
        after = [index for index in self._may_rely if self._nodes[index].position > position]
        wrapped = [index + size for index in self._may_rely[: len(self._may_rely) - len(after)]]
        for index in after + (wrapped if site.is_loop else []):
            node, first = self._nodes[index % size], index + lap * size
            if index not in known:
                known[index] = reliance(site, source, node.effects)
            if known[index] is Reliance.IF_SAME_BUFFER and self._dependences.are_apart(source, index % size):
                continue
            if known[index] is Reliance.IF_OVERLAPPING and op is not None:
                runs = (first, first + size, first + 2 * size) if site.is_loop else (first,)
                yield from islice((run for run in runs if self._dependences.may_overlap(op, run)), 1)
            elif known[index] is not Reliance.NEVER:
                yield first
                if node.has(Trait.FENCE) and self._always_runs(index):
                    return

    def _keep_younger(self, source: int, counter: str) -> Iterator[Edge]:
        """A wait after the block counts on as many younger ops as the input had."""
        for index in range(source + 1, len(self._nodes)):
            counts = self._site.machine.counts(self._nodes[index].effects)
            if any(count.counter == counter for count in counts) and not self._dependences.precedes(
                source, index
            ):
                yield Edge(source, index, 1, kind="order", cautious=True)

    def _is_wanted(self, source: Effects, counter: str) -> bool:
        return self._end is not None and self._aftermath.wants(source, counter)


def edges_of_kept_waits(site: Site, nodes: Sequence[Node]) -> Iterator[Edge]:
    """Kept waits stall as they did, and count as they did as long as the counted ops keep their order."""
    index_at = {node.position: index for index, node in enumerate(nodes)}
    counted = [index for index, node in enumerate(nodes) if site.machine.counts(node.effects)]
    for earlier, later in pairwise(counted):
        yield Edge(earlier, later, 1, kind="order", cautious=True)
    places = completions(site, {})
    for source in counted:
        for count in site.machine.counts(nodes[source].effects):
            place = places.get((nodes[source].position, count.counter))
            if place is not None:
                lap, position = divmod(place, len(site.code))
                yield Edge(source, index_at[position], count.latency - 1, lap, "order", cautious=True)
