"""Reads a loop graph: turns its names into indices, and refuses what can mean no loop."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import TypeVar

import networkx as nx

from shadowfill.ir import graph_format as form
from shadowfill.ir.documents import nearest, parse_document
from shadowfill.ir.errors import InputError
from shadowfill.ir.problem import (
    ISSUE,
    Clause,
    Count,
    Edge,
    Fusion,
    Merge,
    Need,
    Op,
    Problem,
    Schedule,
    Use,
    Value,
    Wait,
)

Entry = TypeVar("Entry")
Item = TypeVar("Item")


@dataclass(frozen=True)
class Graph:
    """A stored `schedule` has a time for each op, but nobody has checked it."""

    problem: Problem
    schedule: Schedule | None


def read_graph(text: str, path: str) -> Graph:
    file = parse_document(form.GraphFile, text, path)
    try:
        reader = _Reader(file)
        problem = reader.problem()
        _refuse_shared_parts(problem)
        _refuse_cycle_within_an_iteration(problem)
        return Graph(problem, reader.schedule(file.schedule) if file.schedule else None)
    except InputError as error:
        raise error.in_file(path) from None


class _Names:
    """The things of one kind that a file declares."""

    def __init__(self, kind: str, names: Iterable[str]):
        self.kind = kind
        self.indices: dict[str, int] = {}
        for index, name in enumerate(names):
            if (first := self.indices.setdefault(name, index)) != index:
                raise InputError(f"{kind}s[{index}].name: `{name}` is also the name of {kind}s[{first}]")

    def find(self, name: str, field: str) -> int:
        if name not in self.indices:
            raise InputError(f"{field}: there is no {self.kind} `{name}`", hint=nearest(name, self.indices))
        return self.indices[name]

    def find_any(self, name: str | None, field: str) -> int | None:
        return None if name is None else self.find(name, field)

    def find_all(self, names: Iterable[str], field: str) -> tuple[int, ...]:
        return _each(self.find, names, field)

    def find_pair(self, names: tuple[str, str], field: str) -> tuple[int, int]:
        first, second = self.find_all(names, field)
        return first, second


def _each(read: Callable[[Entry, str], Item], entries: Iterable[Entry], field: str) -> tuple[Item, ...]:
    return tuple(read(entry, f"{field}[{index}]") for index, entry in enumerate(entries))


def _positions(numbers: Sequence[int], entries: Sequence[object], kind: str, field: str) -> tuple[int, ...]:
    for index, number in enumerate(numbers):
        if number >= len(entries):
            raise InputError(f"{field}[{index}]: there is no {kind}s[{number}]")
    return tuple(numbers)


class _Reader:
    def __init__(self, file: form.GraphFile):
        self.file = file
        self.ops = _Names("op", (op.name for op in file.ops))
        self.values = _Names("value", (value.name for value in file.values))
        self.resources = _Names("resource", file.resources)
        raised = (count.counter for op in file.ops for count in op.counts)
        self.counters = _Names("counter", {*file.counters, *raised})

    def problem(self) -> Problem:
        file = self.file
        return Problem(
            resources=file.resources,
            ops=_each(self.op, file.ops, "ops"),
            edges=_each(self.edge, file.edges, "edges"),
            values=_each(self.value, file.values, "values"),
            limits=file.limits,
            merges=_each(self.merge, file.merges, "merges"),
            fusions=_each(self.fusion, file.fusions, "fusions"),
            waits=_each(self.wait, file.waits, "waits"),
            counters=file.counters,
            clauses=_each(self.clause, file.clauses, "clauses"),
            last=self.ops.find_any(file.last, "last"),
            cyclic=file.cyclic,
            max_stages=file.max_stages if file.cyclic else 1,
        )

    def use(self, entry: form.UseEntry, field: str) -> Use:
        self.resources.find(entry.resource, f"{field}.resource")
        return Use(**dict(entry))

    def op(self, entry: form.OpEntry, field: str) -> Op:
        counts = tuple(Count(**dict(count)) for count in entry.counts)
        if len({count.counter for count in counts}) < len(counts):
            raise InputError(f"{field}.counts: a counter stands twice")
        uses = _each(self.use, entry.uses, f"{field}.uses")
        return Op(entry.name, uses, counts, entry.head, entry.tail, entry.first_stage)

    def value(self, entry: form.ValueEntry, field: str) -> Value:
        return Value(entry.name, self.ops.find_any(entry.writer, f"{field}.def"), entry.sets)

    def edge(self, entry: form.EdgeEntry, field: str) -> Edge:
        if entry.latency < 0 and entry.kind == "data":
            raise InputError(f"{field}.latency: should not be negative, but is {entry.latency}")
        return Edge(
            source=self.ops.find(entry.source, f"{field}.from"),
            target=self.ops.find(entry.target, f"{field}.to"),
            latency=entry.latency,
            distance=entry.distance,
            kind=entry.kind,
            value=self.values.find_any(entry.value, f"{field}.value"),
            when=_positions(entry.when, self.file.merges, "merge", f"{field}.when"),
            cautious=entry.cautious,
        )

    def merge(self, entry: form.MergeEntry, field: str) -> Merge:
        parts = self.ops.find_pair(entry.parts, f"{field}.parts")
        return Merge(parts, _each(self.use, entry.uses, f"{field}.uses"))

    def fusion(self, entry: form.FusionEntry, field: str) -> Fusion:
        return Fusion(
            product=self.ops.find(entry.product, f"{field}.product"),
            users=self.ops.find_all(entry.users, f"{field}.users"),
            adds=_each(self.edge, entry.adds, f"{field}.adds"),
            drops=_positions(entry.drops, self.file.edges, "edge", f"{field}.drops"),
        )

    def need(self, entry: form.NeedEntry, field: str) -> Need:
        when = _positions(entry.when, self.file.merges, "merge", f"{field}.when")
        return Need(self.ops.find(entry.op, f"{field}.op"), entry.distance, when)

    def wait(self, entry: form.WaitEntry, field: str) -> Wait:
        if ISSUE not in self.file.resources:
            raise InputError(f"{field}: a wait takes a slot of the resource `{ISSUE}`, and there is none")
        self.counters.find(entry.counter, f"{field}.counter")
        source = self.ops.find_any(entry.source, f"{field}.source")
        if source is not None and all(n.counter != entry.counter for n in self.file.ops[source].counts):
            raise InputError(f"{field}.source: `{entry.source}` does not raise `{entry.counter}`")
        return Wait(entry.counter, source, _each(self.need, entry.needs, f"{field}.needs"), entry.younger)

    def clause(self, entry: form.ClauseEntry, field: str) -> Clause:
        members = self.ops.find_all(entry.members, f"{field}.members")
        conflicts = _each(self.ops.find_pair, entry.conflicts, f"{field}.conflicts")
        return Clause(frozenset(members), frozenset(conflicts))

    def schedule(self, entry: form.ScheduleEntry) -> Schedule:
        for name in entry.times:
            self.ops.find(name, "schedule.times")
        if missing := [name for name in self.ops.indices if name not in entry.times]:
            hint = "give it one, or delete `schedule`"
            raise InputError(f"schedule.times: the op `{missing[0]}` has no time", hint=hint)
        return Schedule(
            ii=entry.ii,
            times=tuple(entry.times[name] for name in self.ops.indices),
            merged=frozenset(_positions(entry.merged, self.file.merges, "merge", "schedule.merged")),
            wait_times=tuple(entry.waits),
            fused=frozenset(_positions(entry.fused, self.file.fusions, "fusion", "schedule.fused")),
        )


def _refuse_shared_parts(problem: Problem) -> None:
    taken: set[int] = set()
    for index, merge in enumerate(problem.merges):
        for part in merge.parts:
            if part in taken:
                raise InputError(f"merges[{index}].parts: `{problem.ops[part].name}` is a part twice")
            taken.add(part)


def _refuse_cycle_within_an_iteration(problem: Problem) -> None:
    """Edges that carry no data may tie ops together, if their cycle takes no time."""
    edges = {
        index: edge
        for index, edge in enumerate(problem.edges)
        if not edge.distance and not edge.when and not problem.is_within_merge(edge)
    }
    data = {index: edge for index, edge in edges.items() if edge.kind == "data"}
    cycle = _positive_cycle(data, dict.fromkeys(data, 1)) or _positive_cycle(
        edges, {index: edge.latency for index, edge in edges.items()}
    )
    if cycle:
        names = " -> ".join(f"`{problem.ops[edges[index].source].name}`" for index in [*cycle, cycle[0]][:12])
        raise InputError(
            f"edges[{max(cycle)}].distance: this edge closes a cycle of distance 0: {names}",
            hint="give the edge that reaches into the next iteration a `distance` of 1 or more",
        )


def _positive_cycle(edges: dict[int, Edge], length: dict[int, int]) -> list[int]:
    """The numbers of the edges on some cycle whose length is above 0."""
    graph: nx.DiGraph[int] = nx.DiGraph()
    for index in sorted(edges, key=length.__getitem__):
        graph.add_edge(edges[index].source, edges[index].target, weight=-length[index], index=index)
    for _, _, edge in nx.selfloop_edges(graph, data=True):
        if edge["weight"] < 0:
            return [edge["index"]]
    for members in nx.strongly_connected_components(graph):
        if len(members) > 1:
            with suppress(nx.NetworkXError):  # raised if there is no such cycle
                ops = nx.find_negative_cycle(graph.subgraph(members).copy(), min(members))
                return [graph[source][target]["index"] for source, target in pairwise(ops)]
    return []
