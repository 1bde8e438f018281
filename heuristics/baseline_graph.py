"""A Problem as the classic modulo schedulers see it: nodes, arcs and a window for each node.

They choose no rewrites, so the merges are settled beforehand and no fusion is made. The nodes are the
ops, a merged pair counting as its first part, and then the waits.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from shadowfill.ir.budget import Budget
from shadowfill.ir.dependences import Arc, lengthen, topological_order, wait_arcs
from shadowfill.ir.problem import ISSUE, Problem, Schedule, Use

Times = Mapping[int, int]
Judge = Callable[[Schedule], bool]

_SINGLE_STEPS = 200  # as LLVM with its search range lifted; beyond it the II grows by a share
_GROWTH = 50


class Link(NamedTuple):
    """An arc as seen from one of its ends."""

    node: int
    latency: int
    distance: int


@dataclass(frozen=True)
class NodeWindows:
    """The cycles in which each node can issue at one II, given all arcs, pins and the stage limit."""

    ii: int
    earliest: Times
    latest: Times


class BaselineGraph:
    def __init__(self, problem: Problem, merged: frozenset[int]):
        self.problem, self.merged = problem, merged
        self.node_of = list(range(len(problem.ops) + len(problem.waits)))
        self.units = dict(problem.resources)
        self.uses: dict[int, tuple[Use, ...]] = {index: op.uses for index, op in enumerate(problem.ops)}
        for merge in (problem.merges[index] for index in merged):
            first, second = merge.parts
            self.node_of[second], self.uses[first] = first, merge.uses
            del self.uses[second]
        self.waits = {
            node: wait
            for node, wait in enumerate(problem.waits, len(problem.ops))
            if any(merged.issuperset(need.when) for need in wait.needs)
        }
        self.uses.update(dict.fromkeys(self.waits, (Use(ISSUE),)))
        self._reserve_unordered_counters()
        self.successors: dict[int, list[Link]] = {node: [] for node in self.uses}
        self.predecessors: dict[int, list[Link]] = {node: [] for node in self.uses}
        self.size = len(self.node_of)
        self.arcs = [arc for arc in self._arcs() if problem.cyclic or not arc.distance]
        for source, target, latency, distance in self.arcs:
            self.successors[source].append(Link(target, latency, distance))
            self.predecessors[target].append(Link(source, latency, distance))
        rank = {node: place for place, node in enumerate(topological_order(self.size, self.arcs))}
        self.arcs.sort(key=lambda arc: rank[arc.source])
        self.reversed_arcs = [arc.reversed() for arc in reversed(self.arcs)]

    def _reserve_unordered_counters(self) -> None:
        """A wait may have to empty such a counter, so it stands only where nothing is outstanding."""
        counts = [(op, count) for op, each in enumerate(self.problem.ops) for count in each.counts]
        for counter in {count.counter for _, count in counts if not count.in_order}:
            self.units[resource := f"counter {counter}"] = 1
            for op, count in counts:
                if count.counter == counter:
                    self.uses[self.node_of[op]] += (Use(resource, cycles=0, drain=count.latency - 1),)
            for node, wait in self.waits.items():
                if wait.counter == counter:
                    self.uses[node] += (Use(resource, after_drain=True),)

    def _arcs(self) -> Iterator[Arc]:
        problem, node_of = self.problem, self.node_of
        for edge in problem.edges:
            source, target = node_of[edge.source], node_of[edge.target]
            if self.merged.issuperset(edge.when) and (source != target or edge.distance):
                yield Arc(source, target, edge.latency, edge.distance)
        for arc in wait_arcs(problem, lambda need: self.merged.issuperset(need.when)):
            yield arc._replace(source=node_of[arc.source], target=node_of[arc.target])

    @cached_property
    def serial_cycles(self) -> int:
        """An II at which the nodes could run one after another."""
        margins = max(op.head for op in self.problem.ops) + max(op.tail for op in self.problem.ops)
        return margins + sum(
            max([1, *(link.latency for link in self.successors[node])])
            + max((use.start + use.cycles + use.drain for use in uses), default=0)
            for node, uses in self.uses.items()
        )

    def pins(self, ii: int) -> NodeWindows:
        """The window of each node before any arc is followed."""
        problem = self.problem
        end = ii * (problem.max_stages if problem.cyclic else 1)
        earliest, latest = dict.fromkeys(self.uses, 0), dict.fromkeys(self.uses, end - 1)
        for index, op in enumerate(problem.ops):
            node, is_last = self.node_of[index], index == problem.last
            held = 0 if problem.cyclic else max((u.start + u.cycles for u in self.uses[node]), default=0)
            earliest[node] = max(earliest[node], op.head, ii - 1 if is_last else 0)
            latest[node] = min(latest[node], end - max(op.tail + 1, held))
            if is_last or op.first_stage:
                latest[node] = min(latest[node], ii - 1)
        for node, wait in self.waits.items():
            latest[node] += ii * max(need.distance for need in wait.needs) if problem.cyclic else 0
        return NodeWindows(ii, earliest, latest)

    def windows(self, ii: int) -> NodeWindows | None:
        pins = self.pins(ii)
        earliest = [pins.earliest.get(node, 0) for node in range(self.size)]
        slack = [-pins.latest.get(node, 0) for node in range(self.size)]
        if lengthen(earliest, self.arcs, ii) or any(
            early + late > 0 for early, late in zip(earliest, slack, strict=True)
        ):
            return None
        lengthen(slack, self.reversed_arcs, ii)
        return NodeWindows(
            ii, {node: earliest[node] for node in self.uses}, {node: -slack[node] for node in self.uses}
        )

    def minimum_ii(self) -> int:
        """The larger of ResMII and the least II at which every node has a window."""
        work = Counter[str]()
        for use in (use for node, uses in self.uses.items() if node not in self.waits for use in uses):
            work[use.resource] += use.cycles
        least = max([1, *(-(-cycles // max(1, self.units[name])) for name, cycles in work.items())])
        if self.windows(least):
            return least
        return bisect_left(range(self.serial_cycles), True, lo=least, key=lambda ii: bool(self.windows(ii)))

    def schedule(self, ii: int, times: Times) -> Schedule:
        first_wait = len(self.problem.ops)
        waits = tuple(times.get(first_wait + index) for index in range(len(self.problem.waits)))
        return Schedule(ii, tuple(times[node] for node in self.node_of[:first_wait]), self.merged, waits)


Placer = Callable[[NodeWindows], Iterable[Times]]


def first_accepted(
    problem: Problem, placer_for: Callable[[BaselineGraph], Placer], accept: Judge, budget: Budget
) -> Schedule | None:
    """Raises the II from its minimum until a placement is accepted: with every merge made, then with none."""
    best: Schedule | None = None
    choices = list(dict.fromkeys([frozenset(range(len(problem.merges))), frozenset[int]()]))
    for done, merged in enumerate(choices):
        graph, share = BaselineGraph(problem, merged), budget.part(1 / (len(choices) - done))
        place = placer_for(graph)
        for ii in _candidate_iis(graph.minimum_ii(), best.ii - 1 if best else graph.serial_cycles):
            if share.is_spent:
                break
            windows = graph.windows(ii)
            schedules = (graph.schedule(ii, times) for times in (place(windows) if windows else ()))
            if found := next(filter(accept, schedules), None):
                best = found
                break
    return best


def _candidate_iis(first: int, last: int) -> Iterator[int]:
    ii = first
    while ii <= last:
        yield ii
        ii += 1 if ii < _SINGLE_STEPS else ii // _GROWTH
