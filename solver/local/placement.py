"""Cuts a kernel open at any slot, places a window of it anew, and closes it with the least II.

The window's nodes are placed one by one, each in the first slot that it can take: forwards in time if
`sign` is 1, and backwards if it is -1. A node's `base` is the time at which it would stand in the
window's first slot. Nodes outside the window, and those not yet placed, count with their old times.

Packing moves idle slots together until the II can drop. Since the cut is anywhere, ops drift across the
back edge into other stages. Noise in the order of placing lets the walk cross plateaus.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.compiled import compiled_in_place
from shadowfill.solver.local.network import Integers, Records, Tables

KEEP_MERGES = -1  # in place of an eagerness, which is the delay that making a merge may cost

_PLACED, _UNPLACED, _PULLING = range(3)
_HELD, _DRAINING, _DELAYED = range(3)
_FAR, _WAIT_SHAPE = 1 << 40, 0
_HEAT = 0.03  # the mean share of the best II by which the walk may stray above it
_LEAST_SLOTS, _LEAST_SHARE, _MOST_SHARE = 60, 0.2, 1.5  # of the II, in a window
_EAGERNESS = (KEEP_MERGES, KEEP_MERGES, 0, 1, 3)
_JITTER = (0.0, 0.0, 3.0, 8.0, 30.0)
_KIND_SHIFTS = (0.05, 0.2, 1.0)  # of the window


class Workspace(NamedTuple):
    """All that a move writes. Rows are slots in the order of time, and `origin` is the window's first."""

    window: Records  # one record
    nodes: Records
    rows: Records
    load: NDArray[np.int16]  # by row, resource, and _HELD, _DRAINING or _DELAYED
    barred: NDArray[np.int32]  # by shape and slot: so many slots from there on are known not to fit
    merged: NDArray[np.uint8]
    excess: NDArray[np.int32]  # by set and slot of the window: how far it is over its limit
    change: NDArray[np.int32]
    stack: Integers
    buckets: Integers


def new_workspace(tables: Tables, longest_ii: int) -> Workspace:
    def records(count: int, fields: str) -> Records:
        return np.zeros(count, np.dtype([(name, np.int64) for name in fields.split()], align=True))

    rows = 3 * longest_ii + 12 * tables.reach + 48
    sets, resources = len(tables.spare), int(tables.uses["resource"].max(initial=0)) + 1
    return Workspace(
        records(1, "ii sign slots origin last_slot eagerness in_order floor top random"),
        records(tables.size, "time base lap is_inside state next"),
        records(rows, "member has_wait"),
        np.zeros((rows, resources, 3), np.int16),
        np.zeros((len(tables.shapes), rows), np.int32),
        np.zeros(int(tables.nodes["merge"].max()) + 1, np.uint8),
        np.zeros((sets, rows), np.int32),
        np.zeros((sets, rows), np.int32),
        np.zeros(2 * (tables.size + len(tables.arcs)) + 1, np.int64),
        np.zeros(5 * rows, np.int64),
    )


@compiled_in_place
def walk(
    tables: Tables,
    work: Workspace,
    iis: Integers,
    times: Integers,
    merged: NDArray[np.uint8],
    excess: NDArray[np.int32],
    moves: int,
) -> None:
    """Goes on from kernel 0, and keeps the best as kernel 1.

    Pressure over the limits is worked off first. `excess` has room for two profiles.
    """
    window, longest = work.window[0], (len(work.rows) - 12 * tables.reach - 48) // 3
    least_overflow = overflow(tables, iis[1], times[1], excess[1])
    current, now = 0, overflow(tables, iis[0], times[0], excess[0])
    for _ in range(moves):
        most = max(iis[0], iis[1] + int(-_HEAT * iis[1] * np.log(_uniform(window))))
        ii = _move(tables, work, iis[0], times[0], merged[0], excess[current])
        if ii == 0 or ii > (longest if now else min(most, longest)):
            continue
        for node in range(tables.size):
            times[2, node] = work.nodes[node].time
        over = overflow(tables, ii, times[2], excess[1 - current])
        if over > now or (over and over == now and ii > iis[0]):
            continue
        current, now = 1 - current, over
        is_best = over < least_overflow or (over == least_overflow and ii <= iis[1])
        least_overflow = min(least_overflow, over)
        for kept in range(1 + is_best):
            iis[kept] = ii
            for node in range(tables.size):
                times[kept, node] = times[2, node]
            for merge in range(len(work.merged)):
                merged[kept, merge] = work.merged[merge]


@compiled_in_place
def place_all(tables: Tables, work: Workspace, order: Integers, laps: Integers, slots: int) -> int:
    """Places every node forwards, each in its lap, whatever pressure that takes. Returns the II, or 0.

    An II longer than any schedule keeps the iterations apart until the kernel is closed.
    """
    window = work.window[0]
    window.ii, window.sign, window.slots = 4 * slots, 1, 0
    _clear(tables, work, slots)
    for place in range(tables.size):
        node = work.nodes[order[place]]
        node.lap = laps[order[place]]
        node.time = node.base = node.lap * window.ii
        node.is_inside, node.state = 1, _UNPLACED
        work.stack[tables.size - 1 - place] = order[place]
    window.top = tables.size
    return _close(tables, work) if _place_stack(tables, work) else 0


@compiled_in_place
def overflow(tables: Tables, ii: int, times: Integers, excess: NDArray[np.int32]) -> int:
    """Fills in by how much each set is over its limit in each slot, and sums what is above zero."""
    sets, total = len(tables.spare), 0
    for column in range(sets):
        for slot in range(ii):
            excess[column, slot] = 0
    for value in range(len(tables.weights)):
        start = times[tables.values[value].writer]
        end = start + 1
        for read in range(tables.values[value].first_read, tables.values[value + 1].first_read):
            end = max(end, times[tables.reads[read].node] + ii * tables.reads[read].distance)
        first_lap, last_lap = start // ii, end // ii
        for column in range(sets):
            weight = tables.weights[value, column]
            excess[column, 0] += weight * (last_lap - first_lap)
            excess[column, start - first_lap * ii] += weight
            excess[column, end - last_lap * ii] -= weight
    for column in range(sets):
        level = -tables.spare[column]
        for slot in range(ii):
            level += excess[column, slot]
            excess[column, slot] = level
            total += max(level, 0)
    return total


@compiled_in_place
def _uniform(window: Records) -> float:
    """In (0, 1]. The state is the workspace's own, so threads do not disturb each other's sequence."""
    window.random = window.random * 6364136223846793005 + 1442695040888963407
    return float((window.random >> 33 & 0x7FFFFFFF) + 1) / 0x80000000


@compiled_in_place
def _below(window: Records, end: int) -> int:
    return int((1.0 - _uniform(window)) * end)


@compiled_in_place
def _normal(window: Records) -> float:
    return 2.0 * (_uniform(window) + _uniform(window) + _uniform(window) - 1.5)


@compiled_in_place
def _move(
    tables: Tables,
    work: Workspace,
    ii: int,
    times: Integers,
    merged: NDArray[np.uint8],
    excess: NDArray[np.int32],
) -> int:
    """Leaves the new times in the workspace, and returns their II; 0 if the order cannot be carried out."""
    window = work.window[0]
    sign, cut = 1 - 2 * _below(window, 2), _below(window, ii)
    least = min(_LEAST_SLOTS, 1 + _LEAST_SHARE * ii)
    slots = max(1, min(ii, int(least * (_MOST_SHARE * ii / least) ** _uniform(window))))
    window.ii, window.sign, window.slots, window.in_order = ii, sign, slots, 0
    window.eagerness = _EAGERNESS[_below(window, len(_EAGERNESS))]
    _clear(tables, work, 2 * slots + 32)
    for merge in range(len(merged)):
        work.merged[merge] = merged[merge]
    for column in range(len(tables.spare)):
        slot = (cut if sign > 0 else cut - slots + 1) % ii
        for index in range(slots):
            work.excess[column, index] = excess[column, slot]
            slot = slot + 1 if slot + 1 < ii else 0
    for index in range(tables.size):
        node, offset = work.nodes[index], sign * (times[index] - cut)
        node.time, node.lap = times[index], offset // ii
        slot = offset - node.lap * ii
        node.base = node.time - sign * slot
        node.is_inside = slot < slots
        node.state = _UNPLACED if slot < slots else _PLACED
        if slot > ii - tables.reach:
            _occupy(tables, work, index, window.origin + sign * (slot - ii), _FAR, 1)
    if not _stack_by_priority(tables, work) or not _place_stack(tables, work):
        return 0
    return _close(tables, work)


@compiled_in_place
def _clear(tables: Tables, work: Workspace, last_slot: int) -> None:
    window = work.window[0]
    window.last_slot, window.floor = last_slot + 2 * tables.reach, 0
    window.origin = 2 * tables.reach + (0 if window.sign > 0 else window.last_slot)
    _clear_rows(work, window.last_slot + 4 * tables.reach + 1)
    for shape in range(len(work.barred)):
        for slot in range(window.last_slot + 2):
            work.barred[shape, slot] = 0


@compiled_in_place
def _clear_rows(work: Workspace, rows: int) -> None:
    load = work.load.flat
    for index in range(rows * work.load.shape[1] * 3):
        load[index] = 0
    for row in range(rows):
        work.rows[row].member, work.rows[row].has_wait = -1, 0


@compiled_in_place
def _stack_by_priority(tables: Tables, work: Workspace) -> bool:
    """By old slot, with jitter, and with one kind of op or one run of the input's ops shifted together."""
    window = work.window[0]
    slots, jitter = window.slots, _JITTER[_below(window, len(_JITTER))]
    kind = tables.nodes[_below(window, tables.size)].kind
    if _uniform(window) < 0.5:  # rare kinds get their turn too
        kind = _below(window, kind + 2)
    kind_shift = _normal(window) * slots * _KIND_SHIFTS[_below(window, 3)] * (_uniform(window) < 0.6)
    one, other = _below(window, tables.size + 1), _below(window, tables.size + 1)
    run_shift = _normal(window) * slots * 0.5 * (_uniform(window) < 0.5)
    keys = 5 * slots + 32
    for key in range(keys):
        work.buckets[key] = -1
    for index in range(tables.size):
        node = work.nodes[index]
        if node.is_inside:
            shift = kind_shift * (tables.nodes[index].kind == kind) + jitter * _uniform(window)
            shift += run_shift * (min(one, other) <= index < max(one, other))
            key = max(0, min(keys - 1, window.sign * (node.time - node.base) + int(2 * slots + shift)))
            node.next, work.buckets[key] = work.buckets[key], index
    window.top = 0
    for key in range(keys - 1, -1, -1):
        index = work.buckets[key]
        while index >= 0:
            work.stack[window.top], index = index, work.nodes[index].next
            window.top += 1
    # Backwards, the waits of one slot stay together: each points to the next of a ring.
    for slot in range(slots):
        work.buckets[slot] = -1
    for index in range(tables.size):
        node = work.nodes[index]
        node.next = index
        if node.is_inside and tables.nodes[index].is_wait and window.sign < 0:
            head = work.buckets[node.base - node.time]
            if head < 0:
                work.buckets[node.base - node.time] = index
            else:
                node.next, work.nodes[head].next = work.nodes[head].next, index
    return bool(window.top > 0)


@compiled_in_place
def _place_stack(tables: Tables, work: Workspace) -> bool:
    """A node whose predecessors are not yet placed pulls them ahead, and is tried again."""
    window = work.window[0]
    while window.top:
        top = window.top
        node = work.stack[top - 1]
        if work.nodes[node].state != _PLACED:
            if tables.nodes[node].is_wait:
                is_stuck = not _try_wait(tables, work, node)
            else:
                is_stuck = not _try_op(tables, work, node)
            if is_stuck or (window.top > top and work.nodes[node].state == _PULLING):
                return False
        if window.top > top:
            work.nodes[node].state = _PULLING
        else:
            window.top -= 1
    return True


@compiled_in_place
def _holds(arc: Records, merged: NDArray[np.uint8]) -> bool:
    return bool((arc.when < 0 or merged[arc.when]) and (arc.unless < 0 or not merged[arc.unless]))


@compiled_in_place
def _earliest(tables: Tables, work: Workspace, node: int, skips_waits: bool) -> int:
    """The first slot after what is placed. What is still to be placed before the node goes on the stack."""
    window, base = work.window[0], work.nodes[node].base
    sign, earliest = window.sign, window.floor
    own = node if sign > 0 else tables.size + node
    for index in range(tables.nodes[own].first_arc, tables.nodes[own + 1].first_arc):
        arc = tables.arcs[index]
        other, shift = work.nodes[arc.other], arc.distance * window.ii
        if other.state != _PLACED and other.base - sign * shift == base:
            is_lifted = arc.unless >= 0 and work.merged[arc.unless]
            if not is_lifted and not (skips_waits and tables.nodes[arc.other].is_wait):
                work.stack[window.top] = arc.other
                window.top = min(window.top + 1, len(work.stack) - 1)
        elif _holds(arc, work.merged):
            earliest = max(earliest, sign * (other.time - base) + arc.latency - shift)
    return int(earliest)


@compiled_in_place
def _open_waits(tables: Tables, work: Workspace, node: int, slot: int) -> int:
    """The first slot for the waits that the node needs and that are not placed; -1 if there are none.

    Given a `slot`, it puts them there.
    """
    ready, base = -1, work.nodes[node].base
    for index in range(tables.nodes[node].first_arc, tables.nodes[node + 1].first_arc):
        arc = tables.arcs[index]
        wait = work.nodes[arc.other]
        is_open = wait.state != _PLACED and wait.base - arc.distance * work.window[0].ii == base
        if is_open and tables.nodes[arc.other].is_wait:
            ready = max(ready, _earliest(tables, work, arc.other, False) if slot < 0 else slot)
            if slot >= 0:
                wait.time, wait.state = wait.base + slot, _PLACED
    return ready


@compiled_in_place
def _try_wait(tables: Tables, work: Workspace, node: int) -> bool:
    window, wait = work.window[0], work.nodes[node]
    is_lazy = window.sign > 0 and not window.in_order
    own = tables.size + node
    for index in range(tables.nodes[own].first_arc, tables.nodes[own + 1].first_arc if is_lazy else 0):
        need = work.nodes[tables.arcs[index].other]
        if need.state != _PLACED and need.base + tables.arcs[index].distance * window.ii == wait.base:
            return True  # the first op that needs it places it
    top, ready, member = window.top, 0, node
    while True:
        ready = max(ready, _earliest(tables, work, member, False))
        member = work.nodes[member].next if window.sign < 0 else node
        if member == node:
            break
    if window.top > top:
        return True
    first = _first_wait_slot(tables, work, ready)
    if first > window.last_slot:
        return False
    last = max(first, wait.time - wait.base) if is_lazy else first
    slot = _take_wait_slot(tables, work, first, last, False)
    while work.nodes[member].state != _PLACED:
        each = work.nodes[member]
        each.time, each.state = each.base + window.sign * slot, _PLACED
        member = each.next if window.sign < 0 else node
    window.floor = slot * window.in_order
    return True


@compiled_in_place
def _first_wait_slot(tables: Tables, work: Workspace, ready: int) -> int:
    window = work.window[0]
    free = _first_free(tables, work, _WAIT_SHAPE, ready)
    for slot in range(ready, min(free, window.last_slot)):
        if work.rows[window.origin + window.sign * slot].has_wait:
            return slot
    return free


@compiled_in_place
def _take_wait_slot(tables: Tables, work: Workspace, first: int, last: int, is_late: bool) -> int:
    """The last slot that has a wait already if there is one, else the first or the last that is free."""
    window, chosen = work.window[0], -1
    for slot in range(last, first - 1, -1):
        row = window.origin + window.sign * slot
        if work.rows[row].has_wait:
            return slot
        if is_late and chosen < 0 and _fits(tables, work, _WAIT_SHAPE, row):
            chosen = slot
    chosen = max(chosen, first)
    work.rows[window.origin + window.sign * chosen].has_wait = 1
    _hold(tables, work, _WAIT_SHAPE, window.origin + window.sign * chosen, _FAR, 1)
    return chosen


@compiled_in_place
def _try_op(tables: Tables, work: Workspace, node: int) -> bool:
    """Both parts of a merge are placed at once if it is made. Returns False if the node finds no slot."""
    window, entry = work.window[0], tables.nodes[node]
    top, is_lazy = window.top, window.sign > 0 and not window.in_order
    partner, shape, ready = -1, entry.shape, -1
    if entry.merge >= 0:
        other, was_merged = work.nodes[entry.partner], work.merged[entry.merge]
        are_together = other.state != _PLACED and other.base == work.nodes[node].base
        # One that is split while a part pulls the other ahead stays split.
        is_undecided = window.eagerness != KEEP_MERGES and (was_merged or other.state != _PULLING)
        if are_together and (was_merged or is_undecided):
            work.merged[entry.merge], partner = 1, entry.partner
    slot = alone = _earliest(tables, work, node, is_lazy)
    if is_lazy:
        ready = _open_waits(tables, work, node, -1)
    if partner >= 0:
        both = max(alone, _earliest(tables, work, partner, is_lazy))
        both_ready = max(ready, _open_waits(tables, work, partner, -1) if is_lazy else -1)
        if window.top > top:
            work.merged[entry.merge] = was_merged
            return True
        if is_undecided:
            apart = _first_free(tables, work, shape, max(alone, ready))
            together = _first_free(tables, work, entry.merged_shape, max(both, both_ready))
            work.merged[entry.merge] = together <= apart + window.eagerness
        if work.merged[entry.merge]:
            shape, slot, ready = entry.merged_shape, both, both_ready
        else:
            partner, work.nodes[node].state = -1, _UNPLACED
            slot = _earliest(tables, work, node, is_lazy)
    if window.top > top:
        return True

    first_wait_slot = 0
    if ready >= 0:
        first_wait_slot = _first_wait_slot(tables, work, ready)
        slot = max(slot, first_wait_slot + 1)
    while True:
        slot = _first_free(tables, work, shape, slot)
        if slot > window.last_slot:
            return False
        row = window.origin + window.sign * slot
        onward = slot + 1
        if _occupy(tables, work, node, row, _FAR, 1):
            onward = _take_registers(tables, work, node, partner, slot)
            if not onward:
                break
        _occupy(tables, work, node, row, _FAR, -1)
        slot = max(slot + 1, onward)
    if ready >= 0:
        wait_slot = _take_wait_slot(tables, work, first_wait_slot, slot - 1, True)
        _open_waits(tables, work, node, wait_slot)
        if partner >= 0:
            _open_waits(tables, work, partner, wait_slot)
    for part in (node, partner):
        if part >= 0:
            each = work.nodes[part]
            each.time, each.state = each.base + window.sign * slot, _PLACED
    window.floor = slot * window.in_order
    return True


@compiled_in_place
def _first_free(tables: Tables, work: Workspace, shape: int, first: int) -> int:
    """Past `last_slot` if there is none. Slots only fill up, so what does not fit is remembered."""
    window, slot = work.window[0], first
    while slot <= window.last_slot:
        if work.barred[shape, slot]:
            slot += work.barred[shape, slot]
        elif _fits(tables, work, shape, window.origin + window.sign * slot):
            break
        else:
            work.barred[shape, slot] = 1
            slot += 1
    if first <= window.last_slot:
        work.barred[shape, first] = slot - first
    return slot


@compiled_in_place
def _fits(tables: Tables, work: Workspace, shape: int, row: int) -> bool:
    """Each use by itself; `_hold` judges them together."""
    load = work.load
    for index in range(tables.shapes[shape].first_use, tables.shapes[shape + 1].first_use):
        use = tables.uses[index]
        start, resource = row + use.start, use.resource
        for at in range(start, start + use.cycles):
            if load[at, resource, _HELD] >= use.units:
                return False
            if use.after_drain and load[at, resource, _DELAYED] + load[at, resource, _DRAINING] >= use.units:
                return False
        for at in range(start + use.cycles, start + use.cycles + use.drain):
            if 0 < load[at, resource, _DELAYED] >= use.units - load[at, resource, _DRAINING]:
                return False
    return True


@compiled_in_place
def _hold(tables: Tables, work: Workspace, shape: int, row: int, period: int, count: int) -> bool:
    """Adds the shape's uses, folded onto `period` rows, or takes them out. Whether all have room."""
    load, has_room = work.load, True
    for index in range(tables.shapes[shape].first_use, tables.shapes[shape + 1].first_use):
        use = tables.uses[index]
        for cycle in range(use.cycles + use.drain):
            at, resource = row + use.start + cycle, use.resource
            while at >= period:
                at -= period
            if cycle < use.cycles:
                load[at, resource, _HELD] += count
                load[at, resource, _DELAYED] += count * use.after_drain
            else:
                load[at, resource, _DRAINING] += count
            is_delayed = 0 < load[at, resource, _DELAYED] > use.units - load[at, resource, _DRAINING]
            has_room &= load[at, resource, _HELD] <= use.units and not is_delayed
    return has_room


@compiled_in_place
def _occupy(tables: Tables, work: Workspace, node: int, row: int, period: int, count: int) -> bool:
    """As `_hold` for a node, and also whether it keeps the rule of clauses."""
    entry, rows = tables.nodes[node], work.rows
    if entry.is_wait:
        if rows[row].has_wait:
            return True
        rows[row].has_wait = 1
    is_merged = entry.merge >= 0 and work.merged[entry.merge]
    has_room = _hold(tables, work, entry.merged_shape if is_merged else entry.shape, row, period, count)
    if entry.member < 0:
        return has_room
    rows[row].member = entry.member if count > 0 else -1
    first = last = row
    while first > 0 and rows[first - 1].member >= 0 and tables.clauses[rows[first - 1].member, entry.member]:
        first -= 1
    while (
        last + 1 < min(period, len(rows))
        and rows[last + 1].member >= 0
        and tables.clauses[entry.member, rows[last + 1].member]
    ):
        last += 1
    for earlier in range(first, row + 1 if count > 0 else 0):
        for later in range(max(row, earlier + 1), last + 1):
            has_room &= tables.clauses[rows[earlier].member, rows[later].member] < 2
    return has_room


@compiled_in_place
def _take_registers(tables: Tables, work: Workspace, node: int, partner: int, slot: int) -> int:
    """Moves the nodes in the pressure profile and returns 0, or else the slot after the last full one."""
    window = work.window[0]
    sign, slots, sets = window.sign, window.slots, len(tables.spare)
    if not sets or not slots:
        return 0
    new = min(slot, slots) if sign > 0 else max(slots - 1 - slot, 0)
    low, high, old_time, is_earlier = new, new, work.nodes[node].time, False
    for part in (node, partner):
        if part < 0:
            continue
        each = work.nodes[part]
        zero = each.base if sign > 0 else each.base - slots + 1
        old = each.time - zero
        low, high, is_earlier = min(low, old), max(high, old), is_earlier or sign * (new - old) < 0
        if old == new:
            continue
        for index in range(tables.nodes[part].first_touch, tables.nodes[part + 1].first_touch):
            value, own = tables.touches[index].value, tables.touches[index].read
            rises, falls = new, old
            if own >= 0:
                end = -_FAR
                for read in range(tables.values[value].first_read, tables.values[value + 1].first_read):
                    if read != own:
                        further = tables.reads[read].distance - tables.reads[own].distance
                        end = max(end, work.nodes[tables.reads[read].node].time + further * window.ii - zero)
                end = min(end, max(old, new))
                rises, falls = max(end, old), max(end, new)
            for column in range(sets):
                work.change[column, rises] += tables.weights[value, column]
                work.change[column, falls] -= tables.weights[value, column]
        if part == node:
            each.time = zero + new
    work.nodes[node].time = old_time
    onward = 0
    for column in range(sets if is_earlier else 0):
        level = 0
        for index in range(low, high):
            level += work.change[column, index]
            if level > 0 and work.excess[column, index] + level > 0:
                onward = max(onward, index + 1 if sign > 0 else slots - index)
    for column in range(sets):
        level = 0
        for index in range(low, high + 1):
            level += work.change[column, index]
            work.change[column, index] = 0
            work.excess[column, index] += level * (onward == 0)
    return onward


@compiled_in_place
def _close(tables: Tables, work: Workspace) -> int:
    """All that follows the window moves by the least that arcs and resources allow. Returns the II, or 0."""
    window = work.window[0]
    sign, ii = window.sign, window.ii
    shift, end, following = 1 - ii, 0, _FAR
    for index in range(tables.size):
        node, own = work.nodes[index], index if sign > 0 else tables.size + index
        slot = sign * (node.time - node.base)
        end, following = max(end, slot * node.is_inside), min(following, slot + node.is_inside * ii)
        for number in range(tables.nodes[own].first_arc, tables.nodes[own + 1].first_arc):
            arc = tables.arcs[number]
            other = work.nodes[arc.other]
            slack = sign * (node.time - other.time) + arc.distance * ii - arc.latency
            stretch = arc.distance + node.lap - node.is_inside - other.lap + other.is_inside
            if slack + stretch * shift < 0 and _holds(arc, work.merged):
                if stretch > 0:
                    shift = -(slack // stretch)
                else:
                    return 0
    shift = max(shift, end + 1 - following)
    for _ in range(2 * tables.reach + 1):
        if _seam_fits(tables, work, end, following, ii + shift):
            for index in range(tables.size):
                node = work.nodes[index]
                node.time += sign * (node.lap + 1 - node.is_inside) * shift
            return int(ii + shift)
        shift += 1
    return 0


@compiled_in_place
def _seam_fits(tables: Tables, work: Workspace, end: int, following: int, ii: int) -> bool:
    """Whether the nodes near the window's end have their resources in a kernel of this II."""
    window, near = work.window[0], tables.reach + 2
    period = min(ii, 8 * near + max(0, following + ii - window.ii - end))
    if period + tables.reach >= len(work.rows):
        return True  # so far apart that nothing meets
    _clear_rows(work, period)
    for index in range(tables.size):
        node, entry = work.nodes[index], tables.nodes[index]
        slot = window.sign * (node.time - node.base)
        before = slot - (0 if node.is_inside else window.ii)
        after = slot + (window.ii if node.is_inside else 0)
        is_second_part = entry.merge >= 0 and work.merged[entry.merge] and entry.partner < index
        if is_second_part or not (before > end - near or after < following + near):
            continue
        offset = before - end if before > end - near else after + ii - window.ii - end
        if not _occupy(tables, work, index, (window.sign * offset + period // 2) % period, period, 1):
            return False
    return True
