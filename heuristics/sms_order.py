"""The order in which Swing Modulo Scheduling places nodes (Llosa et al., PACT 1996).

It aims for each node to meet only predecessors, or only successors, that are placed already.
"""

from collections.abc import Iterator

import networkx as nx

from shadowfill.heuristics.baseline_graph import BaselineGraph
from shadowfill.ir.dependences import Arc, critical_cycle, lengthen


def swing_order(graph: BaselineGraph) -> dict[int, bool]:
    """The nodes in order, each with whether a top-down sweep reached it."""
    flow, recurrences = _without_back_edges(graph)
    depth, height = _levels(graph, graph.arcs), _levels(graph, graph.reversed_arcs)
    length = max(depth.values())
    mobility = {node: length - height[node] - depth[node] for node in depth}
    recurrences.sort(
        key=lambda ring: (
            -_rec_mii(graph, ring),
            max(mobility[n] for n in ring),
            -max(depth[n] for n in ring),
        )
    )
    order: dict[int, bool] = {}
    below, above = set[int](), set[int]()  # the successors and the predecessors of all that is ordered
    for members in _node_sets(flow, recurrences):
        left = members - order.keys()
        while left:
            top_down = not left & above and bool(left & below)
            ready = left & (below if top_down else above) or {max(left, key=lambda n: (depth[n], n))}
            while ready:
                level, onward = (height, flow.succ) if top_down else (depth, flow.pred)
                node = max(ready, key=lambda n: (level[n], -mobility[n], -n if top_down else n))
                order[node] = top_down
                left.remove(node)
                ready.remove(node)
                ready.update(left.intersection(onward[node]))
                below.update(flow.succ[node])
                above.update(flow.pred[node])
                if not ready:
                    top_down = not top_down
                    ready = left & (below if top_down else above)
    return order


def _without_back_edges(graph: BaselineGraph) -> tuple["nx.DiGraph[int]", list[set[int]]]:
    """The arcs that steer the order, and the recurrences. An arc into a later iteration that closes no
    recurrence stays, as in LLVM, where it passes through a PHI."""
    arcs = [(node, link) for node, links in graph.successors.items() for link in links]
    whole: nx.DiGraph[int] = nx.DiGraph((node, link.node) for node, link in arcs)
    components = list(nx.strongly_connected_components(whole))
    component_of = {node: index for index, members in enumerate(components) for node in members}
    flow: nx.DiGraph[int] = nx.DiGraph()
    flow.add_nodes_from(graph.uses)
    flow.add_edges_from(
        (node, link.node)
        for node, link in arcs
        if not link.distance or component_of[node] != component_of[link.node]
    )
    return flow, [ring for ring in components if len(ring) > 1 or whole.has_edge(min(ring), min(ring))]


def _levels(graph: BaselineGraph, arcs: list[Arc]) -> dict[int, int]:
    """The longest path to each node within one iteration."""
    levels = [0] * graph.size
    lengthen(levels, arcs, graph.serial_cycles)
    return {node: levels[node] for node in graph.uses}


def _node_sets(flow: "nx.DiGraph[int]", recurrences: list[set[int]]) -> Iterator[set[int]]:
    """Each recurrence with the paths that join it to earlier ones; then the rest."""

    def reached(starts: set[int], arcs: "nx.DiGraph[int]") -> set[int]:
        return {node for layer in nx.bfs_layers(arcs, list(starts)) for node in layer}

    back = flow.reverse(copy=False)
    taken, after, before = set[int](), set[int](), set[int]()
    for members in recurrences:
        below, above = reached(members, flow), reached(members, back)
        joined = members | (after & above) | (before & below)
        taken, after, before = taken | joined, after | below, before | above
        yield joined
    yield after
    yield before
    yield from nx.weakly_connected_components(flow.subgraph(set(flow) - taken - after - before))


def _rec_mii(graph: BaselineGraph, members: set[int]) -> int:
    within = [arc for arc in graph.arcs if arc.source in members and arc.target in members]
    return critical_cycle(graph.size, within)[0]
