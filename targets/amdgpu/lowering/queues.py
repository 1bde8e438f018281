"""The queues in front of the LDS and of vector memory, for lower bounds on one wave.

An access completes its latency after its turn has come, and turns do not overlap. Each turn is an op
that follows the lowered ones. From its issue to its turn an access holds a place in its queue, as a
value holds a register. Accesses that may change places may also take their turns in either order, which
only makes time shorter.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import networkx as nx

from shadowfill.ir.problem import Count, Edge, Op, Problem, Use, Value, Wait
from shadowfill.targets.amdgpu.costs import Cost
from shadowfill.targets.amdgpu.lowering.problem import Lowered

_QUEUES = {"lds": "LDS queue", "vmem": "memory queue"}
_MOST_ORDERED = 64  # accesses. Their order helps only CP-SAT, which decides no loop with more.


def with_queues(problem: Problem, lowered: Lowered) -> Problem:
    chip, costs = lowered.site.machine.chip, _queued(problem, lowered)
    if len(costs) < 2:
        return problem
    turns = {op: len(problem.ops) + place for place, op in enumerate(costs)}
    ops, values, edges = list(problem.ops), list(problem.values), list(problem.edges)
    for op, cost in costs.items():
        queue, name = _QUEUES[cost.port], problem.ops[op].name
        edges.append(Edge(op, turns[op], 0, kind="order", value=len(values)))
        values.append(Value(name, op, {queue: 1}))
        ops.append(
            Op(f"the turn of {name}", (Use(queue, cycles=cost.service),), (Count(queue, cost.latency),))
        )
    edges += (Edge(turns[a], turns[b], costs[a].service, kind="order") for a, b in _in_order(problem, costs))
    waits = [
        Wait(_QUEUES[costs[wait.source].port], turns[wait.source], wait.needs)
        for wait in problem.waits
        if wait.source is not None and wait.source in costs
    ]
    depths = {"lds": chip.lds_queue.depth, "vmem": chip.vmem_path.depth}
    ports = sorted({cost.port for cost in costs.values()})
    return replace(
        problem,
        resources={**problem.resources, **{_QUEUES[port]: 1 for port in ports}},
        limits={**problem.limits, **{_QUEUES[port]: depths[port] for port in ports}},
        ops=tuple(ops),
        values=tuple(values),
        edges=tuple(edges),
        waits=(*problem.waits, *waits),
    )


def _queued(problem: Problem, lowered: Lowered) -> dict[int, Cost]:
    """Only an access that its own iteration waits for is sure to have its turn within the stages."""
    awaited = {
        wait.source: lowered.site.machine.cost(lowered.nodes[wait.source].effects)
        for wait in problem.waits
        if wait.source is not None and any(not need.distance and not need.when for need in wait.needs)
    }
    slow = {cost.port for cost in awaited.values() if cost.service > cost.hold}
    return {op: cost for op, cost in awaited.items() if cost.port in slow and cost.port in _QUEUES}


def _in_order(problem: Problem, costs: Mapping[int, Cost]) -> Iterator[tuple[int, int]]:
    """The pairs in one queue of which the first always issues first."""
    if len(costs) > _MOST_ORDERED:
        return iter(())
    flow: nx.DiGraph[int] = nx.DiGraph()
    flow.add_nodes_from(costs)
    flow.add_edges_from(
        (edge.source, edge.target)
        for edge in problem.edges
        if not (edge.distance or edge.when or edge.cautious or problem.fusions) and edge.latency >= 0
    )
    pairs: nx.DiGraph[int] = nx.DiGraph()
    for op, cost in costs.items():
        later = nx.descendants(flow, op) & costs.keys()
        pairs.add_edges_from((op, other) for other in later if costs[other].port == cost.port)
    return iter(nx.transitive_reduction(pairs).edges)
