"""From a loop to the problem of ordering the instructions that llc will really write."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, islice

import networkx as nx

from shadowfill.ir.issue import IssueRule, OrderProblem
from shadowfill.ir.mir.code import MirInstruction
from shadowfill.ir.problem import Edge, Problem
from shadowfill.targets.cpu.loops import MirLoop
from shadowfill.targets.cpu.lowering import Convention, as_issued
from shadowfill.targets.cpu.moves import reads_of, ties
from shadowfill.targets.cpu.pairs import possible_pairs
from shadowfill.targets.cpu.table import CpuTable
from shadowfill.targets.cpu.timing import class_of


@dataclass(frozen=True)
class IssuedLoop:
    """Op n of `ordering` is the instructions `members[n]` of the body: one, or two that llc will pair."""

    ordering: OrderProblem
    members: tuple[tuple[int, ...], ...]

    def of_body(self, places: Sequence[int]) -> list[int]:
        by_op = {op: place for members, place in zip(self.members, places, strict=True) for op in members}
        return [by_op[op] for op in sorted(by_op)]


def within_iteration(problem: Problem) -> "nx.DiGraph[int]":
    order: nx.DiGraph[int] = nx.DiGraph()
    order.add_nodes_from(range(len(problem.ops)))
    order.add_edges_from((edge.source, edge.target) for edge in problem.edges if not edge.distance)
    return order


def issued_loop(loop: MirLoop, problem: Problem, table: CpuTable) -> IssuedLoop:
    """`problem` is the loop's, lowered."""
    order = within_iteration(problem)
    edges, webs = _overwrites(loop, problem, table, order)
    code = [as_issued(each, loop, table, Convention()) for each in loop.body]
    members = {op: [op] for op in range(len(code))}
    later = dict.fromkeys(members, 0)
    for low, high, pair in possible_pairs(loop, table):
        joined = nx.relabel_nodes(order, {high: low})
        joined.remove_edges_from([(low, low)])
        if nx.is_directed_acyclic_graph(joined):
            order, members[low] = joined, members[low] + members.pop(high)
            later[low] = later[high] = _latency(table, pair) - _latency(table, code[low])
            code[low] = pair
    sequence = list(nx.lexicographical_topological_sort(order))
    number = {op: index for index, first in enumerate(sequence) for op in members[first]}
    moved = (
        replace(
            e,
            source=number[e.source],
            target=number[e.target],
            latency=e.latency + later[e.source] * (e.value is not None),
        )
        for e in (*problem.edges, *edges)
    )
    merged = replace(
        problem,
        ops=tuple(problem.ops[op] for op in sequence),
        edges=tuple(edge for edge in moved if edge.source != edge.target or edge.distance),
        values=tuple(v if v.writer is None else replace(v, writer=number[v.writer]) for v in problem.values),
        last=len(sequence) - 1,
    )
    units = _units(table)
    rules = (_rule(table, code[op], units) if problem.ops[op].uses else IssueRule() for op in sequence)
    ordering = OrderProblem(merged, table.issue_width, tuple(rules), webs)
    return IssuedLoop(ordering, tuple(tuple(members[op]) for op in sequence))


def _overwrites(
    loop: MirLoop, problem: Problem, table: CpuTable, order: "nx.DiGraph[int]"
) -> tuple[list[Edge], tuple[tuple[int, ...], ...]]:
    """A value's other readers go before the op that overwrites it. `order` gains those edges too."""
    numbers = {value.name: n for n, value in enumerate(problem.values) if value.writer is not None}
    shared: nx.Graph[int] = nx.Graph()
    shared.add_nodes_from(n for n, value in enumerate(problem.values) if value.writer is not None)
    reads, edges = reads_of(loop), []
    for source, tied, result in ties(loop, table):
        if source not in numbers or result not in numbers:
            continue
        shared.add_edge(numbers[source], numbers[result])
        for read in reads[source]:
            distance = tied.distance - read.distance
            if read.op == len(loop.body) - 1 or distance < 0:
                continue
            if distance or not nx.has_path(order, tied.op, read.op):
                edges.append(Edge(read.op, tied.op, 0, distance, "anti"))
                order.add_edges_from([(read.op, tied.op)] * (not distance))
    return edges, tuple(tuple(sorted(web)) for web in nx.connected_components(shared))


def _latency(table: CpuTable, each: MirInstruction) -> int:
    return max((cycles for cycles, _ in class_of(table, each).writes), default=0)


def _units(table: CpuTable) -> Mapping[str, frozenset[int]]:
    """Numbers each unit. A group has those of its members."""
    numbers = count()
    own = {name: frozenset(islice(numbers, units)) for name, units in table.resources.items()}
    return own | {
        name: frozenset[int]().union(*map(own.__getitem__, of)) for name, of in table.groups.items()
    }


def _rule(table: CpuTable, each: MirInstruction, units: Mapping[str, frozenset[int]]) -> IssueRule:
    timing, last = class_of(table, each), _latency(table, each)
    first = min((cycles for cycles, _ in timing.writes[: len(each.defs)]), default=last)
    return IssueRule(
        timing.micro_ops,
        tuple(_holds([(units[name], end) for name, _, end in timing.uses])),
        (first, last) if table.in_order and not timing.retires_out_of_order else None,
        timing.begins_group,
        timing.ends_group,
    )


def _holds(uses: list[tuple[frozenset[int], int]]) -> Iterator[tuple[tuple[int, ...], int]]:
    """A class lists a group with the cycles of its members added in."""
    own: list[tuple[frozenset[int], int]] = []
    for units, cycles in sorted(uses, key=lambda use: len(use[0])):
        if (left := cycles - sum(held for part, held in own if part <= units)) > 0:
            own.append((units, left))
            yield tuple(sorted(units)), left
