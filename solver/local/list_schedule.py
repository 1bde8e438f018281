"""Schedules made in one pass: by list scheduling, or by following a given order."""

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.dependences import Arc, topological_order
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.solver.local import placement
from shadowfill.solver.local.idle_slots import with_idle_slots
from shadowfill.solver.local.network import Integers, Network, NodeTimes, network_of


def list_schedule(problem: Problem) -> Schedule | None:
    """One stage, with the op on the longest path to the end placed first.

    Where that order needs too many registers or more cycles, the ops keep the order that they have.
    """
    network = network_of(problem)
    orders = (_by_height(network), list(range(len(problem.ops))))
    kernels = [
        _in_one_stage(network, order, eagerness, in_order=False)
        for order in orders
        for eagerness in (placement.KEEP_MERGES, 0)
    ]
    fitting = [_finished(network, kernel) for kernel in kernels if kernel and not overflow(network, kernel)]
    return min(filter(None, fitting), key=lambda schedule: schedule.ii, default=None)


def as_written(network: Network) -> Schedule | None:
    """The ops in the order that they have, whatever pressure that takes."""
    order = list(range(network.first_wait))
    return _finished(network, _in_one_stage(network, order, placement.KEEP_MERGES, in_order=True))


def retimed(problem: Problem, schedule: Schedule) -> Schedule | None:
    """The order, stages and merges of a schedule of a like problem, with the times that this one asks."""
    network = network_of(problem)
    kernel = network.kernel_of(schedule)
    order, laps = in_slot_order(network, kernel), kernel.times // kernel.ii
    return _finished(
        network, _placed(network, order, laps, kernel.merged, placement.KEEP_MERGES, in_order=True)
    )


def in_slot_order(network: Network, kernel: NodeTimes) -> Integers:
    """In a slot, marks come first, and of those the oldest iteration's."""
    shapes = network.tables.nodes["shape"][: network.size]
    takes_slot = np.diff(network.tables.shapes["first_use"])[shapes] > 0
    laps, slots = np.divmod(kernel.times, kernel.ii)
    is_op = np.arange(network.size) < network.end_of_waits
    return np.lexsort((is_op, -laps, takes_slot, slots))


def overflow(network: Network, kernel: NodeTimes) -> int:
    """By how much the pressure sets are over their limits, summed over the slots."""
    excess = np.empty((len(network.tables.spare), kernel.ii), np.int32)
    return placement.overflow(network.tables, kernel.ii, kernel.times, excess)


def _by_height(network: Network) -> list[int]:
    within = [Arc(e.source, e.target, e.latency, 0) for e in network.edges if not e.distance and not e.when]
    rank = {node: place for place, node in enumerate(topological_order(network.size, within))}
    height = [0] * network.size
    for arc in sorted(within, key=lambda arc: -rank[arc.source]):
        height[arc.source] = max(height[arc.source], height[arc.target] + arc.latency)
    return sorted(range(network.first_wait), key=lambda op: -height[op])


def _in_one_stage(network: Network, ops: list[int], eagerness: int, *, in_order: bool) -> NodeTimes | None:
    problem, laps = network.problem, np.zeros(network.size, np.int64)
    waits = range(network.first_wait, network.end_of_waits)
    for node, wait in zip(waits, problem.waits, strict=True):
        laps[node] = min(need.distance for need in wait.needs) if problem.cyclic else 0
    others = [op for op in ops if op != problem.last]
    nodes = [network.anchor, *others] if problem.last is None else [*others, network.anchor]
    order, merged = np.array([*nodes, *waits]), np.ones(len(problem.merges), np.uint8)
    return _placed(network, order, laps, merged, eagerness, in_order=in_order) or _placed(
        network, order, laps, 0 * merged, placement.KEEP_MERGES, in_order=in_order
    )


def _placed(
    network: Network,
    order: Integers,
    laps: Integers,
    merged: NDArray[np.uint8],
    eagerness: int,
    *,
    in_order: bool,
) -> NodeTimes | None:
    tables = network.tables
    slowest = np.zeros(network.size, np.int64)
    for edge in network.edges:
        slowest[edge.target] = max(slowest[edge.target], edge.latency)
    slots = int(slowest.sum()) + tables.reach * network.size
    work = placement.new_workspace(tables, slots // 2)
    work.merged[:], work.window["eagerness"], work.window["in_order"] = merged, eagerness, in_order
    ii = placement.place_all(tables, work, order, laps, slots)
    return NodeTimes(ii, work.nodes["time"].copy(), work.merged) if ii else None


def _finished(network: Network, kernel: NodeTimes | None) -> Schedule | None:
    return with_idle_slots(network.problem, network.schedule_of(kernel)) if kernel else None
