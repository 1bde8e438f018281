"""Ops that can trade places in any schedule, so that one order of them stands for all."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise

from shadowfill.ir.problem import Edge, Problem


def interchangeable_pairs(problem: Problem) -> list[tuple[int, int]]:
    """Some optimal schedule issues the first op of each pair no later than the second.

    The parts of a merge trade places together. Two such units are interchangeable if they look
    alike and have the same edges to all other ops.
    """
    units = [merge.parts for merge in problem.merges]
    tied = _tied_ops(problem)
    touching: dict[int, list[Edge]] = defaultdict(list)
    written: dict[int | None, list[int]] = defaultdict(list)
    for edge in problem.edges:
        for op in {edge.source, edge.target}:
            touching[op].append(edge)
    for index, value in enumerate(problem.values):
        written[value.writer].append(index)
    alike: dict[Hashable, list[int]] = defaultdict(list)
    for unit in [*units, *((op,) for op in range(len(problem.ops)) if op not in problem.merge_of)]:
        if tied.isdisjoint(unit):
            edges, values = [e for op in unit for e in touching[op]], [v for op in unit for v in written[op]]
            alike[_likeness(problem, unit, edges, values)].append(unit[0])
    return [pair for ops in alike.values() for pair in pairwise(ops)]


def _tied_ops(problem: Problem) -> set[int | None]:
    """The ops that something other than their own edges speaks of."""
    tied: set[int | None] = {problem.last}
    tied.update(
        op for op, n in Counter(op for merge in problem.merges for op in merge.parts).items() if n > 1
    )
    tied.update(op for clause in problem.clauses for op in clause.members)
    for wait in problem.waits:
        tied.update([wait.source, *(need.op for need in wait.needs)])
        tied.update(problem.merges[merge].parts[0] for need in wait.needs for merge in need.when)
    for fusion in problem.fusions:
        tied.update([fusion.product, *fusion.users])
        for edge in (*fusion.adds, *(problem.edges[index] for index in fusion.drops)):
            tied.update([edge.source, edge.target, *(problem.merges[merge].parts[0] for merge in edge.when)])
            tied.add(None if edge.value is None else problem.values[edge.value].writer)
    for edge in problem.edges:
        ends = {edge.source, edge.target}
        tied.update(
            op
            for m in edge.when
            for op in problem.merges[m].parts
            if ends.isdisjoint(problem.merges[m].parts)
        )
        if edge.value is not None and problem.values[edge.value].writer not in ends:
            tied.add(problem.values[edge.value].writer)
    return tied


def _likeness(
    problem: Problem, unit: Sequence[int], edges: Sequence[Edge], values: Sequence[int]
) -> Hashable:
    """All that the problem says of a unit, with its own ops, merge and values named by their place in it."""
    merge = problem.merge_of.get(unit[0])

    def own(index: int | None, among: Sequence[int | None]) -> int | None:
        return -1 - among.index(index) if index in among else index

    def carried(edge: Edge) -> int | None:
        is_counted = edge.value is not None and problem.values[edge.value].writer is not None
        return own(edge.value, values) if is_counted else None

    ops = [problem.ops[op] for op in unit]
    return (
        tuple((op.uses, op.counts, op.head, op.tail, op.first_stage) for op in ops),
        None if merge is None else problem.merges[merge].uses,
        tuple(
            (own(problem.values[v].writer, unit), frozenset(problem.values[v].sets.items())) for v in values
        ),
        frozenset(
            (own(e.source, unit), own(e.target, unit), e.latency, e.distance, carried(e), when)
            for e in edges
            for when in [frozenset(own(index, [merge]) for index in e.when)]
        ),
    )
