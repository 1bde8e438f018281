"""List scheduling: one stage, with the op on the longest path to the end placed first."""

from collections.abc import Sequence

import networkx as nx
import numpy as np

from shadowfill.ir.problem import Problem, Schedule
from shadowfill.solver.local.direction import Direction
from shadowfill.solver.local.idle_slots import settle
from shadowfill.solver.local.network import Network
from shadowfill.solver.local.placement import Placement, Stuck
from shadowfill.solver.local.window import close


def list_schedule(problem: Problem) -> Schedule | None:
    """Where that order needs too many registers or more cycles, the ops keep the order that they have."""
    network = Network(problem)
    orders = (_by_height(network), range(len(problem.ops)))
    schedules = [_place_all(network, order, eagerness) for order in orders for eagerness in (None, 0)]
    fitting = [s for s in schedules if s and not (network.excess(network.kernel_of(s)) > 0).any()]
    return min(fitting, key=lambda schedule: schedule.ii, default=None)


def schedule_in_order(problem: Problem, order: Sequence[int]) -> Schedule | None:
    """One stage that follows `order` closely, whatever pressure that takes."""
    return _place_all(Network(problem), order, 0, gaps_filled=False)


def _by_height(network: Network) -> list[int]:
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(range(network.size))
    within = [edge for edge in network.edges if not edge.distance and not edge.when]
    graph.add_weighted_edges_from((edge.source, edge.target, edge.latency) for edge in within)
    height: dict[int, int] = {}
    for node in reversed(list(nx.topological_sort(graph))):
        height[node] = max((height[later] + edge["weight"] for later, edge in graph[node].items()), default=0)
    return sorted(range(network.first_wait), key=lambda op: -height[op])


def _place_all(
    network: Network, order: Sequence[int], eagerness: int | None, gaps_filled: bool = True
) -> Schedule | None:
    """An II longer than any schedule keeps the iterations apart until the kernel is closed."""
    problem, direction = network.problem, Direction(network, 1)
    slowest = np.zeros(network.size, np.int64)
    np.maximum.at(slowest, network.targets, network.latencies)
    slots = int(slowest.sum()) + direction.reach * network.size
    ii = 4 * slots
    waits = range(network.first_wait, network.end_of_waits)
    laps = np.zeros(network.size, np.int64)
    for node, wait in zip(waits, problem.waits, strict=True):
        laps[node] = min(need.distance for need in wait.needs) if problem.cyclic else 0
    bases = (laps * ii).tolist()
    placement = Placement(direction, ii, list(bases), bases, b"\1" * len(problem.merges), slots, eagerness)
    others = [op for op in order if op != problem.last]
    nodes = [network.anchor, *others] if problem.last is None else [*others, network.anchor]
    try:
        placement.run([*nodes, *waits], gaps_filled)
    except Stuck:
        return None
    kernel = close(placement, np.array(placement.times) - laps * ii, laps, np.ones(network.size, np.bool_))
    return settle(problem, network.schedule_of(kernel)) if kernel else None
