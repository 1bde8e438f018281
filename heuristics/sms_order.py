"""The order in which Swing Modulo Scheduling places nodes (Llosa et al., PACT 1996).

It aims for each node to meet only predecessors, or only successors, that are placed already.
"""

from bisect import bisect_left
from collections.abc import Iterator, Mapping

import networkx as nx

from shadowfill.heuristics.baseline_graph import Graph, Links, longest_paths


def swing_order(graph: Graph) -> dict[int, bool]:
    """The nodes in order, each with whether a top-down sweep reached it."""
    flow = _digraph(graph.successors, within_iteration=True)
    depth, height = _levels(graph, graph.successors), _levels(graph, graph.predecessors)
    length = max(depth.values())
    mobility = {node: length - height[node] - depth[node] for node in depth}
    order: dict[int, bool] = {}
    for members in _node_sets(graph, flow, mobility, depth):
        left = members - order.keys()
        while left:
            below = {node for node in left if any(other in order for other in flow.pred[node])}
            above = {node for node in left if any(other in order for other in flow.succ[node])}
            top_down = bool(below) and not above
            ready = above or below or {max(left, key=lambda node: (depth[node], node))}
            while ready:
                level, onward = (height, flow.succ) if top_down else (depth, flow.pred)
                node = max(ready, key=lambda n: (level[n], -mobility[n], -n if top_down else n))
                order[node] = top_down
                left.remove(node)
                ready = (ready - {node}) | (left & onward[node].keys())
                if not ready:
                    top_down = not top_down
                    behind = flow.pred if top_down else flow.succ
                    ready = {node for node in left if any(other in order for other in behind[node])}
    return order


def _digraph(links: Links, *, within_iteration: bool) -> "nx.DiGraph[int]":
    graph: nx.DiGraph[int] = nx.DiGraph()
    graph.add_nodes_from(links)
    for node, onward in links.items():
        graph.add_edges_from((node, it.node) for it in onward if not (within_iteration and it.distance))
    return graph


def _levels(graph: Graph, links: Links) -> dict[int, int]:
    """The longest path to each node within one iteration."""
    start, never = dict.fromkeys(links, 0), graph.serial_cycles
    return longest_paths(links, start, never, dict.fromkeys(links, never)) or start


def _node_sets(
    graph: Graph, flow: "nx.DiGraph[int]", mobility: Mapping[int, int], depth: Mapping[int, int]
) -> Iterator[set[int]]:
    """Recurrences, the tightest first, each with the paths that join it to earlier ones; then the rest."""
    whole = _digraph(graph.successors, within_iteration=False)
    recurrences = [
        members
        for members in nx.strongly_connected_components(whole)
        if len(members) > 1 or whole.has_edge(min(members), min(members))
    ]

    def rank(members: set[int]) -> tuple[int, int, int]:
        return (
            -_rec_mii(graph, members),
            max(map(mobility.__getitem__, members)),
            -max(depth[n] for n in members),
        )

    def reached(starts: set[int], arcs: "nx.DiGraph[int]") -> set[int]:
        return {node for layer in nx.bfs_layers(arcs, list(starts)) for node in layer}

    back = flow.reverse(copy=False)
    taken, after, before = set[int](), set[int](), set[int]()
    for members in sorted(recurrences, key=rank):
        below, above = reached(members, flow), reached(members, back)
        joined = members | (after & above) | (before & below)
        taken, after, before = taken | joined, after | below, before | above
        yield joined
    yield after
    yield before
    yield from nx.weakly_connected_components(flow.subgraph(set(flow) - taken - after - before))


def _rec_mii(graph: Graph, members: set[int]) -> int:
    longest = sum(max(0, *(link.latency for link in graph.successors[node])) for node in members)
    start, ceiling = dict.fromkeys(sorted(members), 0), dict.fromkeys(members, longest)
    return bisect_left(
        range(longest), True, key=lambda ii: longest_paths(graph.successors, start, ii, ceiling) is not None
    )
