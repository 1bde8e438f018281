"""Facts about registers, carried along a function's edges until they stop changing."""

import heapq
from collections.abc import Callable, Iterable, Mapping, Sequence

import networkx as nx

from shadowfill.ir.instruction import Register
from shadowfill.ir.program import Function

# The index of a block, or this for the place behind the last line.
PAST_THE_END = -1

# A set of bits for each register; one that is absent has none.
Facts = dict[Register, int]


def on_some_path(one: Facts, other: Facts) -> Facts:
    return one | {register: bits | one.get(register, 0) for register, bits in other.items()}


def on_every_path(one: Facts, other: Facts) -> Facts:
    return {register: both for register, bits in one.items() if (both := bits & other.get(register, 0))}


def fixed_point(
    edges: Sequence[Sequence[int]],
    seeds: Mapping[int, Facts],
    run: Callable[[int, Facts], None],
    join: Callable[[Facts, Facts], Facts],
    *,
    is_backward: bool = False,
) -> None:
    """`run` changes the facts as a block does. Its last call for a block has the final ones."""
    sign = -1 if is_backward else 1
    arriving, stale = dict(seeds), set(seeds)
    heap = sorted(sign * index for index in seeds)
    while heap:
        index = sign * heapq.heappop(heap)
        stale.remove(index)
        facts = dict(arriving[index])
        run(index, facts)
        for to in edges[index]:
            joined = join(arriving[to], facts) if to in arriving else facts
            if joined != arriving.get(to):
                arriving[to] = joined
                if to not in stale:
                    stale.add(to)
                    heapq.heappush(heap, sign * to)


def assign(facts: Facts, registers: Iterable[Register], bits: int) -> None:
    for register in registers:
        if bits:
            facts[register] = bits
        else:
            facts.pop(register, None)


def reached(edges: Sequence[Sequence[int]], sources: Iterable[int], stop: int | None = None) -> set[int]:
    """The blocks that one edge or more lead to from `sources`, short of `stop`."""
    found: set[int] = set()
    todo = list(sources)
    while todo:
        new = set(edges[todo.pop()]) - found - {stop}
        found |= new
        todo += new
    return found


def post_dominators(function: Function) -> dict[int, int]:
    backward: nx.DiGraph[int] = nx.DiGraph()
    backward.add_node(PAST_THE_END)
    for index, block in enumerate(function.blocks):
        ends = [PAST_THE_END] * (block.falls_off or not block.successors)
        backward.add_edges_from((to, index) for to in (*block.successors, *ends))
    return dict(nx.immediate_dominators(backward, PAST_THE_END))


def flow_graph(function: Function) -> "nx.DiGraph[int]":
    flow: nx.DiGraph[int] = nx.DiGraph()
    flow.add_nodes_from(range(len(function.blocks)))
    flow.add_edges_from((index, to) for index, block in enumerate(function.blocks) for to in block.successors)
    return flow


def late_first(function: Function) -> list[int]:
    """The blocks that can run, each after those that it leads to other than round a loop."""
    return list(nx.dfs_postorder_nodes(flow_graph(function), 0))
