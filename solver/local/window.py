"""Cuts a kernel open at any slot, places a window of it anew, and closes it with the least II."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from shadowfill.solver.local.direction import FULL_LANE, Direction
from shadowfill.solver.local.network import Ints, Kernel
from shadowfill.solver.local.placement import Placement, Stuck

# Given the window's nodes and their slots in it, the keys by which they are placed.
Priority = Callable[[Ints, Ints], NDArray[np.float64]]


def replace_window(
    direction: Direction,
    kernel: Kernel,
    excess: Ints,
    cut: int,
    slots: int,
    priority: Priority,
    eagerness: int | None,
) -> Kernel | None:
    """The window starts at the direction's time `cut`; `excess` is the kernel's."""
    ii, times = kernel.ii, kernel.times * direction.sign
    laps, positions = np.divmod(times - cut, ii)
    inside = positions < slots
    nodes = np.flatnonzero(inside)
    if not len(nodes):
        return None
    bases = times - positions
    placement = Placement(direction, ii, times.tolist(), bases.tolist(), kernel.merged, slots, eagerness)
    context = np.flatnonzero(positions > ii - direction.reach)
    for node, position in zip(context.tolist(), positions[context].tolist(), strict=True):
        placement.occupy(node, position - ii)
    if excess.size:
        window = np.arange(cut, cut + slots)
        lanes = excess[(window if direction.sign > 0 else -1 - window) % ii] + (FULL_LANE - 1)
        placement.limit_pressure(int.from_bytes(lanes.astype("<u2").tobytes(), "little"))
    try:
        placement.run(nodes[np.argsort(priority(nodes, positions[nodes]), kind="stable")].tolist())
    except Stuck:
        return None
    return close(placement, np.array(placement.times) - bases, laps, inside)


def close(placement: Placement, positions: Ints, laps: Ints, inside: NDArray[np.bool_]) -> Kernel | None:
    """All that follows the window moves by `shift`, the least that edges and resources allow."""
    direction, ii = placement.direction, placement.ii
    network, merged = direction.network, bytes(placement.merged)
    sources, targets = (network.sources, network.targets)[:: direction.sign]
    times, crossings = positions + laps * ii, laps + ~inside
    slack = times[targets] - times[sources] + network.distances * ii - network.latencies
    slack[network.conditional[np.frombuffer(merged, np.uint8)[network.conditions] == 0]] = 1 << 30
    stretch = network.distances + crossings[targets] - crossings[sources]
    if (slack[stretch <= 0] < 0).any():
        return None
    moving = stretch > 0
    shift = max(1 - ii, -int((slack[moving] // stretch[moving]).min(initial=ii)))

    following = positions + inside * ii
    first = int(following.min())
    shift = max(shift, int(positions[inside].max()) + 1 - first, _pooled_end(placement, positions) - first)
    near = np.flatnonzero(following < first + direction.reach)
    neighbours = list(zip(near.tolist(), following[near].tolist(), strict=True))
    while any(placement.is_barred(node, position + shift) for node, position in neighbours):
        shift += 1
    return Kernel(ii + shift, (times + crossings * shift) * direction.sign, merged)


def _pooled_end(placement: Placement, positions: Ints) -> int:
    """Uses of a resource with several units are not folded round the end of the kernel."""
    direction = placement.direction
    if not direction.pooled:
        return 0
    return max(
        position + use.start + use.cycles + use.drain if use.resource in direction.pooled else 0
        for node, position in enumerate(positions.tolist())
        for use in direction.shapes[placement.shape_of(node)]
    )
