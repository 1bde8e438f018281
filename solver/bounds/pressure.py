"""The bound from pressure: all lifetimes together must fit into limit times II."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import networkx as nx

from shadowfill.ir.dependences import certain_edges, wait_delay
from shadowfill.ir.problem import Bound, Problem, Schedule
from shadowfill.solver.bounds.wording import list_ops, plural


def live_throughout(problem: Problem, set_name: str) -> int:
    return sum(value.sets.get(set_name, 0) for value in problem.values if value.writer is None)


def least_pressure(problem: Problem, set_name: str) -> tuple[int, str]:
    """What the set holds in some cycle of every schedule, with a phrase for what holds it."""
    products = {fusion.product for fusion in problem.fusions}
    held: dict[tuple[int, str], set[int]] = defaultdict(set)
    for index, value in enumerate(problem.values):
        if value.writer is not None and value.writer not in products:
            held[value.writer, "results"].add(index)
    for edge in certain_edges(problem):
        writer = None if edge.value is None else problem.values[edge.value].writer
        if edge.value is not None and edge.source == writer and writer not in products and edge.latency > 0:
            held[edge.target, "operands"].add(edge.value)
    base = live_throughout(problem, set_name)
    needs = [(base, "the values that are live throughout need")]
    for (op, role), values in held.items():
        weight = sum(problem.values[index].sets.get(set_name, 0) for index in values)
        others = " and the values that are live throughout" if base else ""
        needs.append((base + weight, f"the {role} of `{problem.ops[op].name}`{others} need"))
    return max(needs, key=lambda need: need[0])


def longest_lived(problem: Problem, schedule: Schedule | None, sets: Sequence[str]) -> tuple[int, ...]:
    """The ops whose results count in the sets, those with the most register cycles first."""
    lives = _shortest_lives(problem)
    for edge in certain_edges(problem):
        if schedule and edge.value in lives:
            life = schedule.times[edge.target] + schedule.ii * edge.distance - schedule.times[edge.source]
            lives[edge.value] = max(lives[edge.value], life)
    areas: Counter[int] = Counter()
    for index, life in lives.items():
        value = problem.values[index]
        if value.writer is not None:
            areas[value.writer] += life * sum(value.sets.get(name, 0) for name in sets)
    return tuple(op for op, area in areas.most_common() if area)


def pressure_bounds(problem: Problem) -> Iterator[Bound]:
    if not problem.limits or not problem.cyclic:
        return
    lives, rings = _shortest_lives(problem), _rings(problem)
    for name, limit in problem.limits.items():
        weights = {index: problem.values[index].sets.get(name, 0) for index in lives}
        free = limit - live_throughout(problem, name)
        for ring, distance in rings:
            carried = min(weights[index] for index in ring)
            free -= carried * distance
            weights.update({index: weights[index] - carried for index in ring})
        areas = {index: weight * lives[index] for index, weight in weights.items() if weight}
        if areas and free > 0:
            writers = (problem.values[index].writer for index in sorted(areas, key=lambda i: -areas[i]))
            ops = tuple(dict.fromkeys(writer for writer in writers if writer is not None))
            reason = (
                f"pressure set `{name}` is full: the results of {list_ops(problem, ops)} are live for "
                f"{plural(sum(areas.values()), 'register cycle')} at least, "
                f"and have {free} of its {limit} registers"
            )
            yield Bound(-(-sum(areas.values()) // free), "pressure", reason, ops)


def _shortest_lives(problem: Problem) -> dict[int, int]:
    """For each value that is written whichever fusions are made, the fewest cycles that it is live."""
    products = {fusion.product for fusion in problem.fusions}
    lives = {i: 1 for i, value in enumerate(problem.values) if value.writer not in {None, *products}}
    waited = {
        (wait.source, need.op, need.distance): wait_delay(problem, wait) + 1
        for wait in problem.waits
        for need in wait.needs
        if not need.when
    }
    for edge in certain_edges(problem):
        if edge.value in lives and edge.source == problem.values[edge.value].writer:
            latency = max(edge.latency, waited.get((edge.source, edge.target, edge.distance), 0))
            lives[edge.value] = max(lives[edge.value], latency)
    return lives


def _rings(problem: Problem) -> list[tuple[list[int], int]]:
    """Disjoint cycles of values, each read by the writer of the next, with their distances.

    The lifetimes round such a cycle add up to at least II times its distance.
    """
    products = {fusion.product for fusion in problem.fusions}
    flow: nx.DiGraph[int] = nx.DiGraph()
    for edge in certain_edges(problem):
        if edge.value is not None and problem.values[edge.value].writer == edge.source not in products:
            flow.add_edge(edge.source, edge.target, edge=edge)
    rings, taken = [], set[int]()
    for component in nx.strongly_connected_components(flow):
        start = min(component)
        if len(component) > 1 or flow.has_edge(start, start):
            cycle = nx.find_cycle(flow.subgraph(component), start)
            edges = [flow.edges[link[0], link[1]]["edge"] for link in cycle]
            values = [edge.value for edge in edges]
            if taken.isdisjoint(values):
                taken.update(values)
                rings.append((values, sum(edge.distance for edge in edges)))
    return rings
