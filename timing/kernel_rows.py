"""The rows of a loop that is scheduled but not yet written: its order, with waits and nops derived.

It is the search's stand-in for emission. Only the code that is written out is ever reported on.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.compiled import compiled
from shadowfill.timing.simulator import COUNTS, HOLD, OUT_OF_ORDER, VMCNT, Rows, Table

_LONG_AGO = -(1 << 20)


class Parts(NamedTuple):
    """Nodes are the ops and then the waits. Counter 0 is vmcnt and 1 lgkmcnt; -1 stands for none."""

    rows: Rows  # of each op, then of each merge, then of a wait and of a nop
    merges: Table  # by op: the merge that it is a part of, and 1 if it is the second part
    waits: Table  # counter, source, and the ops younger than a source from before the loop
    first_hazards: Table  # by op, into `hazards`
    hazards: Table  # source, wait states, distance, and the merge that it rests on
    most_left: Table  # by counter
    # The simulator's constants are passed, since cached code would not see them change.
    hold: int = HOLD
    counts: int = COUNTS
    vmcnt: int = VMCNT
    out_of_order: int = OUT_OF_ORDER


@compiled
def kernel_rows(parts: Parts, ii: int, times: Table, merged: NDArray[np.uint8]) -> Rows:
    """The kernel is run through twice, so that the second pass finds what the first left in flight."""
    ops, nodes = len(parts.merges), len(times)
    order, stage = _in_slot_order(times, ii), times // ii
    number, total = np.zeros((ops, 2), np.int64), np.zeros(2, np.int64)
    for node in order:
        for counter in range(2 * (node < ops)):
            number[node, counter] = total[counter]
            total[counter] += parts.rows[node, parts.counts] >> counter & 1

    out = np.empty((2 * nodes, parts.rows.shape[1]), np.int32)
    issued_at = np.full((2, ops), _LONG_AGO)
    issued, complete, is_unordered = np.zeros(2, np.int64), np.full(2, _LONG_AGO), np.zeros(2, np.bool_)
    now = length = 0
    for lap in range(2):
        length, is_after_wait = 0, False
        for node in order:
            if node >= ops:
                counter, source, younger = parts.waits[node - ops]
                awaited = lap * total[counter] - younger - 1
                if source >= 0:
                    awaited = number[source, counter] + (lap - stage[node] + stage[source]) * total[counter]
                if awaited <= complete[counter]:
                    continue
                left = min(issued[counter] - 1 - awaited, parts.most_left[counter])
                left *= not is_unordered[counter]
                complete[counter], is_unordered[counter] = issued[counter] - 1 - left, False
                if not is_after_wait:
                    _copy(parts.rows, len(parts.rows) - 2, out, length)
                    length, now, is_after_wait = length + 1, now + 1, True
                out[length - 1, parts.vmcnt + counter] = left
                continue
            merge, row = parts.merges[node, 0], node
            if merge >= 0 and merged[merge]:
                row = ops + merge
            if not parts.rows[row, parts.hold]:
                continue
            is_absorbed = row != node and parts.merges[node, 1] == 1
            now, ready = now - is_absorbed, 0
            for index in range(parts.first_hazards[node], parts.first_hazards[node + 1]):
                source, states, distance, when = parts.hazards[index]
                earlier = lap - (stage[node] + distance - stage[source])
                if 0 <= earlier <= lap and (when < 0 or merged[when]):
                    ready = max(ready, issued_at[earlier, source] + 1 + states)
            if ready > now:
                _copy(parts.rows, len(parts.rows) - 1, out, length)
                out[length, parts.hold] = ready - now
                length, now = length + 1, ready
            issued_at[lap, node], now, is_after_wait = now, now + 1, False
            if not is_absorbed:
                _copy(parts.rows, row, out, length)
                length += 1
            for counter in range(2):
                if parts.rows[row, parts.counts] >> counter & 1:
                    issued[counter] += 1
                    is_unordered[counter] |= parts.rows[row, parts.counts] & parts.out_of_order != 0
    return out[:length]


class Expansion(NamedTuple):
    """What emission adds to the rows of a loop with masks and guarded regions."""

    masks: Table  # by op: 0 if it needs EXEC as it was on entry, more for another mask, -1 if any will do
    first_pieces: Table  # by op, into `pieces`
    pieces: Rows  # the rows of each region; the last sets EXEC


@compiled
def expanded(rows: Rows, expansion: Expansion, stages: Table) -> Rows:
    """`rows` have one more column, with the number of their op or else -1."""
    masks, first_pieces, pieces = expansion
    out = np.empty((2 * len(rows) + len(pieces), pieces.shape[1]), np.int32)
    length = held = 0
    for row in range(len(rows)):
        op = rows[row, -1]
        if op >= 0 and masks[op] >= 0:
            wanted = masks[op] + stages[op] * len(masks) * (masks[op] > 0)
            if wanted != held:
                _copy(pieces, len(pieces) - 1, out, length)
                length, held = length + 1, wanted
        if op < 0 or first_pieces[op] == first_pieces[op + 1]:
            _copy(rows, row, out, length)
            length += 1
            continue
        for piece in range(first_pieces[op], first_pieces[op + 1]):
            _copy(pieces, piece, out, length)
            length += 1
    return out[:length]


@compiled
def _in_slot_order(times: Table, ii: int) -> Table:
    starts, order = np.zeros(ii + 1, np.int64), np.zeros(len(times), np.int64)
    for time in times:
        starts[time % ii + 1] += 1
    for slot in range(ii):
        starts[slot + 1] += starts[slot]
    for node in range(len(times)):
        order[starts[times[node] % ii]] = node
        starts[times[node] % ii] += 1
    return order


@compiled
def _copy(source: Rows, row: int, target: Rows, place: int) -> None:
    for column in range(target.shape[1]):
        target[place, column] = source[row, column]
