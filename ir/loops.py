"""Finds the innermost loops of a function from its branches."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import networkx as nx

from shadowfill.ir.program import Function


@dataclass(frozen=True)
class Loop:
    """`blocks` index the function's blocks: the header first, and each before its successors."""

    label: str
    blocks: tuple[int, ...]


def innermost_loops(function: Function) -> list[Loop]:
    flow: nx.DiGraph[int] = nx.DiGraph()
    flow.add_nodes_from(range(len(function.blocks)))
    flow.add_edges_from((index, to) for index, block in enumerate(function.blocks) for to in block.successors)
    return sorted(_loops_within(function, flow), key=lambda loop: loop.blocks[0])


def _loops_within(function: Function, flow: "nx.DiGraph[int]") -> Iterator[Loop]:
    """A cycle of blocks is innermost if none is left once the edges back to its header are cut."""
    for members in nx.strongly_connected_components(flow):
        body = flow.subgraph(members).copy()
        if not body.number_of_edges():
            continue
        entered = [index for index in members if index == 0 or set(function.predecessors[index]) - members]
        header = min(entered or members)
        body.remove_edges_from(list(body.in_edges(header)))
        if not nx.is_directed_acyclic_graph(body):
            yield from _loops_within(function, body)
            continue
        blocks = tuple(nx.lexicographical_topological_sort(body))
        yield Loop(next(label for index in blocks for label in function.blocks[index].labels), blocks)


def heaviest_trip(function: Function, loop: Loop, weight: Callable[[int], int], through: int) -> list[int]:
    """The blocks of the heaviest way round the loop that passes the block `through`."""
    header = loop.blocks[0]

    def rank(trip: list[int]) -> tuple[bool, int]:
        return through in trip, sum(map(weight, trip))

    def best_into(block: int) -> list[int]:
        return max((trips[index] for index in function.predecessors[block] if index in trips), key=rank)

    trips = {header: [header]}
    for block in loop.blocks[1:]:
        trips[block] = [*best_into(block), block]
    return best_into(header)
