"""Slides ops along the order of a kernel, round its back edge too, and splits or packs them.

Here a kernel is only an order: its II is the number of nodes, and each node has a slot of its own.
Latencies and resources play no part, since the objective simulates the order.
"""

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.compiled import compiled_in_place
from shadowfill.solver.local.network import Integers, Tables

SLIDE, SHIFT_KIND, SPREAD_KIND, SLIDE_RUN, SINK_WAITS, TOGGLE_MERGES, MOVES = range(7)


@compiled_in_place
def change(
    tables: Tables,
    times: Integers,
    merged: NDArray[np.uint8],
    scratch: Integers,
    move: int,
    node: int,
    distance: int,
    count: int,
) -> None:
    """Makes one move of `count` nodes from `node` on. A negative `distance` is earlier.

    `scratch` has three rows of the network's size.
    """
    size, sign = tables.size, 1 if distance > 0 else -1
    at, chosen = scratch[0], scratch[1]
    for each in range(size):
        at[times[each] % size] = each
    kind, found = tables.nodes[node].kind, 0
    for step in range(size):
        each = at[(times[node] + step) % size]
        entry = tables.nodes[each]
        if move == TOGGLE_MERGES:
            is_chosen = entry.partner > each and merged[entry.merge] == merged[tables.nodes[node].merge]
        else:
            is_chosen = move == SLIDE_RUN or entry.kind == kind
        if is_chosen and found < count:
            chosen[found] = each
            found += 1
    for index in range(found):
        place = found - 1 - index if sign > 0 else index  # the foremost goes first, and so makes room
        each = chosen[place]
        if move == TOGGLE_MERGES:
            _toggle(tables, times, merged, scratch, each)
        elif move == SPREAD_KIND:
            _slide(tables, times, merged, scratch, each, distance * (found - index) // found, True)
        else:
            _slide(tables, times, merged, scratch, each, distance, move != SINK_WAITS)


@compiled_in_place
def _toggle(tables: Tables, times: Integers, merged: NDArray[np.uint8], scratch: Integers, node: int) -> None:
    """Parts that are apart are brought together, if nothing has to stand between them."""
    merge, partner = tables.nodes[node].merge, tables.nodes[node].partner
    first, second = (node, partner) if times[node] < times[partner] else (partner, node)
    if not merged[merge] and 1 < times[second] - times[first] < tables.size:
        _slide(tables, times, merged, scratch, second, times[first] + 1 - times[second], False)
        _slide(tables, times, merged, scratch, first, times[second] - 1 - times[first], False)
    if times[second] == times[first] + 1 and (first == node or not merged[merge]):
        if first != node:  # made merges have their parts in order, so that splitting them is always legal
            times[first], times[second] = times[second], times[first]
        merged[merge] = not merged[merge]


@compiled_in_place
def _slide(
    tables: Tables,
    times: Integers,
    merged: NDArray[np.uint8],
    scratch: Integers,
    node: int,
    distance: int,
    pushes: bool,
) -> None:
    """The node passes so many others. It `pushes` those that must stay ahead of it, or else stops there."""
    size, sign = tables.size, 1 if distance > 0 else -1
    at, moving = scratch[0], scratch[2]
    partner = tables.nodes[node].partner
    if partner >= 0 and merged[tables.nodes[node].merge] and sign * (times[partner] - times[node]) < 0:
        node = partner
    start = times[node] % size
    step = carried = passed = 0
    # The nodes that are passed close up at once. The others wait in `moving`, with a time out of range.
    while step < size - 1 and (passed < abs(distance) or step == 0):
        each = at[(start + sign * step) % size]
        entry = tables.nodes[each]
        width = 2 if entry.merge >= 0 and merged[entry.merge] else 1
        other = entry.partner if width == 2 else each
        if step + width >= size:
            break
        is_carried = step == 0 or _follows(tables, times, moving, carried, each, sign, step)
        is_carried = is_carried or (
            width == 2 and _follows(tables, times, moving, carried, other, sign, step + 1)
        )
        if is_carried and step and not pushes:
            break
        for part in range(width):
            which = other if part else each
            if is_carried:
                moving[carried] = which
                times[which] -= sign * (step + part)
                carried += 1
            else:
                times[which] -= sign * carried
                at[times[which] % size] = which
                passed += 1
        step += width
    for index in range(carried):
        times[moving[index]] += sign * (passed + index)
        at[times[moving[index]] % size] = moving[index]


@compiled_in_place
def _follows(
    tables: Tables, times: Integers, moving: Integers, carried: int, node: int, sign: int, step: int
) -> bool:
    """Whether an arc keeps the node ahead of a carried one. Those stand at the slide's start for now."""
    own = node if sign > 0 else tables.size + node
    for index in range(tables.nodes[own].first_arc, tables.nodes[own + 1].first_arc):
        arc = tables.arcs[index]
        if times[arc.other] - sign * arc.distance * tables.size == times[node] - sign * step:
            for place in range(carried):
                if moving[place] == arc.other:
                    return True
    return False
