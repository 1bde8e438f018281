"""The compiled core: the waves of one compute unit run rows of integers, in whole slots.

Each SIMD issues the instruction that can go first; of several, that of the highest priority, then an MFMA,
then that of the oldest wave. Only LDS and VMEM accesses and barriers touch what SIMDs share. So a SIMD runs
ahead of the others until it comes to one of those, and they alone are taken in the order of the whole unit.
"""

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.compiled import compiled

Rows = NDArray[np.int32]
Table = NDArray[np.int64]

# The columns of a row. Most are the fields of `Cost`; a row whose HOLD is 0 is passed over.
PORT, HOLD, VALU, PASSES, DRAIN, STARTS_LATE, MEMORY_GAP, SCALAR_GAP, SALU_GAP = range(9)
SERVICE, BYTES, LATENCY, STREAMED, COUNTS, VMCNT, LGKMCNT, PRIORITY = range(9, 17)
IS_NOP, IS_SIMPLE, COLUMNS = range(17, 20)
# Values of PORT. Those from BARRIER on are shared between SIMDs. Two waves' PAIRED ops may share a slot if
# one IS_SIMPLE, which then queues for the port _SIMPLE.
NONE, BRANCH, SCALAR, _SIMPLE, PAIRED, VECTOR, PACKED, MATRIX, BARRIER, LDS, VMEM, PORTS = range(12)
# Bits of COUNTS.
ON_VMCNT, ON_LGKMCNT, OUT_OF_ORDER = 1, 2, 4
# In VMCNT, LGKMCNT and PRIORITY.
UNSET = -1

# The entries of `unit`: the chip's figures, the launch, and how long to run.
SIMDS, PORT_SIMDS, LDS_DEPTH, VMEM_DEPTH, BYTES_IN_FLIGHT, BARRIER_HOLD = range(6)
# Where some SIMDs stand for all, each VMEM access counts as VMEM_COPIES.
WAVES, GROUP_WAVES, SKEW, MEMORY_LATENCY, USUAL_LATENCY, VMEM_COPIES, SETTINGS = range(6, 13)

# The columns of a traced instruction. Its wave came to it at ARRIVED, had sat out its own gaps at READY,
# and went on at ENDED. DETAIL is 1 if an MFMA waited for the VALU, or a wait for lgkmcnt, and else 0.
WAVE, ROW, LAP, ARRIVED, READY, ISSUED, ENDED, COMPLETED, DETAIL, FIELDS = range(10)

# A wave's state. The first few are times.
_READY, _MEMORY_AT, _SCALAR_AT, _SALU_AT, _IN_ORDER = range(5)  # _IN_ORDER has one for each counter
_TIMES = 6
_ROW, _PORT, _RANK, _OWES_BARRIER, _LAPS, _ARRIVED, _EVENT, _ISSUES = range(6, 14)  # so has _ISSUES
_STATE = 16
# A SIMD's state: when each port is free, and then these times.
_PIPE, _LAST_VALU, _SIMD_TIMES = range(PORTS, PORTS + 3)
# It issues nothing before its _KEY. It keeps in step with the others while any of its workgroups are
# _STRANDED at a barrier that only they can open.
_KEY, _STRANDED, _LDS_QUEUE, _SIMD_STATE = range(_SIMD_TIMES, _SIMD_TIMES + 4)
# A queue has a ring of the times at which its accesses had their turn, and then these. The last is VMEM's.
_RING = 64  # as many as any counter or queue holds
_SERVED, _NEXT_TURN, _LANDED, _IN_FLIGHT, _QUEUE_STATE = range(_RING, _RING + 5)

_NEVER = 1 << 40
# A key orders issues: the slot, then a rank. In a SIMD that is the priority reversed, a bit for all but
# MFMAs, and the wave's number.
_WAVE_BITS, _PRIORITY_BIT, _RANK_BITS = 12, 13, 15
MOST_WAVES = 1 << _WAVE_BITS
_WAVE_MASK, _RANK_MASK, _LOWEST = MOST_WAVES - 1, (1 << _RANK_BITS) - 1, 3


@compiled
def simulate(rows: Rows, unit: Table, stagger: int, laps: int, lap_ends: Table, trace: Table) -> Table:
    """Runs until the waves have done `laps` each on average, or the unit is in a state that it was in before.

    Each workgroup starts `stagger` slots after the one before. `lap_ends[wave]` gets the number of laps
    done, the row reached, and the end of each lap. `trace` gets instructions for as long as it has room.
    Returns the last slot; the instructions traced; if the state repeated, the slots and the laps of all
    waves from the one time to the other; the laps done; and a hash of the last state.
    At least one row must take a slot.
    """
    count, simd_count = unit[WAVES], unit[SIMDS]
    following = _following(rows)
    first = following[-1]
    waves = np.zeros((count, _STATE), np.int64)
    ends = np.zeros((count, 2, _RING), np.int64)  # when a counter's accesses complete, ascending
    simds = np.zeros((simd_count, _SIMD_STATE), np.int64)
    queues = np.zeros(((simd_count - 1) // unit[PORT_SIMDS] + 2, _QUEUE_STATE), np.int64)
    flight = np.zeros((_flight_ring(unit[BYTES_IN_FLIGHT]), 2), np.int64)  # completions and bytes
    arrivals = np.zeros(count, np.int64)
    seen = np.zeros((laps * count + 1, 3), np.int64)
    _start(waves, simds, unit, first, rows[first, PORT] - rows[first, IS_SIMPLE], stagger)

    simd = horizon = done = traced = now = period = period_laps = state = 0
    while done < laps * count:
        key, wave = _NEVER << _RANK_BITS, _index(simd)
        while wave < count:
            wave, port = _index(wave), _index(waves[_index(wave), _PORT])
            slot = max(waves[wave, _READY], simds[_index(simd), port])
            key = min(key, slot << _RANK_BITS | waves[wave, _RANK] | (port != MATRIX) << _WAVE_BITS)
            wave += simd_count
        wave, now, simd = key & _WAVE_MASK, key >> _RANK_BITS, _index(simd)
        port, row = waves[wave, _PORT], _index(waves[wave, _ROW])
        # It stops at each lap's start as well, or else a loop that shares nothing would run on one SIMD.
        if port >= BARRIER or simds[simd, _STRANDED] or row == first or now >= _NEVER:
            # Between SIMDs, the wave that has waited longest goes first.
            key = now << _RANK_BITS | min(max(0, _RANK_MASK - now + waves[wave, _READY]), _RANK_MASK)
            if key > horizon or now >= _NEVER:
                simds[simd, _KEY] = key
                simd, horizon = _earliest(simds)
                if simds[simd, _KEY] >= _NEVER << _RANK_BITS:
                    raise RuntimeError("every wave waits at a barrier")
                continue

        then, completed, detail = now + rows[row, HOLD], 0, 0
        if port == MATRIX:
            detail = simds[simd, VECTOR] > simds[simd, _PIPE]
            completed = _issue_matrix(simds, simd, rows, row, now)
        elif _SIMPLE <= port <= PACKED:
            completed = _issue_vector(simds, simd, port, now, now + rows[row, VALU])
        elif port == SCALAR:
            simds[simd, SCALAR] = now + 1
        elif port == NONE:
            for counter in range(2):
                left, issues = rows[row, VMCNT + counter], waves[wave, _ISSUES + counter]
                if UNSET < left < issues and ends[wave, counter, (issues - left - 1) & (_RING - 1)] > then:
                    then, detail = ends[wave, counter, (issues - left - 1) & (_RING - 1)], counter
            if rows[row, PRIORITY] != UNSET:
                waves[wave, _RANK] = (_LOWEST - rows[row, PRIORITY]) << _PRIORITY_BIT | wave
        elif port == LDS:
            completed = _issue_lds(simds, queues, unit, simd, rows, row, now)
        elif port == VMEM:
            completed = _issue_vmem(simds, queues, flight, unit, rows, row, now)

        is_real = not waves[wave, _OWES_BARRIER]
        if is_real and rows[row, COUNTS]:
            completed = completed if port >= LDS else now + rows[row, LATENCY]
            completed = _count(waves, ends, wave, rows[row, COUNTS], completed)
        if len(trace):
            waves[wave, _EVENT] = UNSET
            if is_real and traced < len(trace):
                _record(trace, traced, waves, wave, now, then, completed, detail)
                traced += 1
            waves[wave, _ARRIVED] = then

        if is_real:
            waves[wave, _MEMORY_AT] = max(waves[wave, _MEMORY_AT], now + rows[row, MEMORY_GAP])
            waves[wave, _SCALAR_AT] = max(waves[wave, _SCALAR_AT], now + rows[row, SCALAR_GAP])
            waves[wave, _SALU_AT] = max(waves[wave, _SALU_AT], now + rows[row, SALU_GAP])
            row = _index(following[row])
        else:
            waves[wave, _OWES_BARRIER] -= 1
        waves[wave, _ROW] = row
        waves[wave, _PORT] = BARRIER if waves[wave, _OWES_BARRIER] else rows[row, PORT] - rows[row, IS_SIMPLE]
        if port == BARRIER:
            then = now + unit[BARRIER_HOLD]
            if _arrive(waves, simds, arrivals, unit, trace, wave, then):
                horizon = min(horizon, then << _RANK_BITS)
        else:
            _go_on(waves, wave, then)

        if row == first and is_real:
            lap = waves[wave, _LAPS]
            waves[wave, _LAPS], done = lap + 1, done + 1
            lap_ends[wave, 0], lap_ends[wave, lap + 2] = lap + 1, then
            if wave == 0:
                base = min(now, horizon >> _RANK_BITS)
                state = _mix(_digest(waves, ends, simds, queues, flight, base), now - base)
                seen[lap, 0], seen[lap, 1], seen[lap, 2] = state, now, done
                for earlier in range(lap):
                    if seen[earlier, 0] == state and not period:
                        period, period_laps = now - seen[earlier, 1], done - seen[earlier, 2]
                if period and traced == len(trace):
                    break

    for wave in range(count):
        lap_ends[wave, 1] = waves[wave, _ROW]
    return np.array([now, traced, period, period_laps, done, state])


@compiled
def _index(number: int) -> int:
    """Shows the compiler that it is not negative, which saves a test wherever it indexes an array."""
    return number & 0x7FFFFFFF


@compiled
def _following(rows: Rows) -> Table:
    """For each row, the next that takes a slot, round the loop."""
    following = np.zeros(len(rows), np.int64)
    row = 0
    while rows[row, HOLD] == 0:
        row += 1
    for before in range(len(rows) - 1, -1, -1):
        following[before] = row
        if rows[before, HOLD]:
            row = before
    return following


@compiled
def _flight_ring(bytes_in_flight: int) -> int:
    """A power of two above the number of one-dword accesses that can be in flight."""
    size = 1
    while size <= bytes_in_flight >> 8:
        size *= 2
    return size


@compiled
def _start(waves: Table, simds: Table, unit: Table, row: int, port: int, stagger: int) -> None:
    for simd in range(len(simds)):
        simds[simd, _LAST_VALU] = simds[simd, _PIPE] = -1
        simds[simd, _LDS_QUEUE] = simd // unit[PORT_SIMDS]
    group_waves = unit[GROUP_WAVES]
    for wave in range(len(waves)):
        behind = unit[SKEW] if group_waves > 1 and wave % group_waves >= group_waves // 2 else 0
        waves[wave, _READY] = waves[wave, _ARRIVED] = wave // group_waves * stagger
        waves[wave, _ROW], waves[wave, _OWES_BARRIER] = row, behind
        waves[wave, _PORT] = BARRIER if behind else port
        waves[wave, _RANK] = _LOWEST << _PRIORITY_BIT | wave


@compiled
def _earliest(simds: Table) -> tuple[int, int]:
    """The SIMD of the least key, and the least key of the others."""
    simd = 0
    least = horizon = (_NEVER + 1) << _RANK_BITS
    for other in range(len(simds)):
        key = simds[other, _KEY]
        simd = other if key < least else simd
        least, horizon = min(least, key), min(horizon, max(least, key))
    return _index(simd), horizon


@compiled
def _issue_matrix(simds: Table, simd: int, rows: Rows, row: int, now: int) -> int:
    start = now + (rows[row, STARTS_LATE] if simds[simd, _PIPE] < now else 0)
    valu, pipe = start + rows[row, VALU], start + rows[row, PASSES]
    simds[simd, _SIMPLE] = simds[simd, PAIRED] = simds[simd, VECTOR] = valu
    simds[simd, _PIPE], simds[simd, MATRIX] = pipe, max(pipe, valu)
    simds[simd, PACKED] = max(simds[simd, PACKED], max(pipe + rows[row, DRAIN], valu))
    return int(max(pipe, valu))


@compiled
def _issue_vector(simds: Table, simd: int, port: int, now: int, end: int) -> int:
    has_room = (simds[simd, _LAST_VALU] != now) & (simds[simd, _PIPE] <= now)
    simds[simd, _SIMPLE] = now if has_room & (port <= PAIRED) else end
    simds[simd, PAIRED] = now if has_room & (port == _SIMPLE) else end
    simds[simd, _LAST_VALU], simds[simd, VECTOR] = now, end
    simds[simd, MATRIX], simds[simd, PACKED] = max(simds[simd, MATRIX], end), max(simds[simd, PACKED], end)
    return end


@compiled
def _serve(queues: Table, queue: int, turn: int, service: int, depth: int) -> int:
    """Notes an access's turn, and returns when the queue has room for another."""
    number = queues[queue, _SERVED]
    queues[queue, number & (_RING - 1)] = turn
    queues[queue, _SERVED], queues[queue, _NEXT_TURN] = number + 1, turn + service
    return int(queues[queue, (number + 1 - depth) & (_RING - 1)])


@compiled
def _issue_lds(simds: Table, queues: Table, unit: Table, simd: int, rows: Rows, row: int, now: int) -> int:
    queue = _index(simds[simd, _LDS_QUEUE])
    turn = max(now, queues[queue, _NEXT_TURN])
    room = _serve(queues, queue, turn, rows[row, SERVICE], unit[LDS_DEPTH])
    for other in range(len(simds)):
        if simds[other, _LDS_QUEUE] == queue:
            simds[other, LDS] = max(room, now + rows[row, HOLD])
    return int(turn + rows[row, LATENCY])


@compiled
def _issue_vmem(
    simds: Table, queues: Table, flight: Table, unit: Table, rows: Rows, row: int, now: int
) -> int:
    """Its turn waits for room among the bytes in flight. Data returns in the order of all waves' turns."""
    queue, mask, size = _index(len(queues) - 1), _index(len(flight) - 1), rows[row, BYTES] * unit[VMEM_COPIES]
    number, landed = queues[queue, _SERVED], queues[queue, _LANDED]
    turn, in_flight = max(now, queues[queue, _NEXT_TURN]), queues[queue, _IN_FLIGHT] + size
    while landed < number and (flight[landed & mask, 0] <= turn or in_flight > unit[BYTES_IN_FLIGHT]):
        turn, in_flight = max(turn, flight[landed & mask, 0]), in_flight - flight[landed & mask, 1]
        landed += 1
    queues[queue, _LANDED], queues[queue, _IN_FLIGHT] = landed, in_flight
    latency = _latency(rows[row, LATENCY], rows[row, STREAMED], unit[MEMORY_LATENCY], unit[USUAL_LATENCY])
    completed = max(turn + latency, flight[(number - 1) & mask, 0])
    flight[number & mask, 0], flight[number & mask, 1] = completed, size
    room = _serve(queues, queue, turn, rows[row, SERVICE] * unit[VMEM_COPIES], unit[VMEM_DEPTH])
    for simd in range(len(simds)):
        simds[simd, VMEM] = room
    return int(completed)


@compiled
def _count(waves: Table, ends: Table, wave: int, counts: int, completed: int) -> int:
    for counter in range(2):
        if counts >> counter & 1:
            if not counts & OUT_OF_ORDER:
                completed = waves[wave, _IN_ORDER + counter] = max(
                    completed, waves[wave, _IN_ORDER + counter]
                )
            place = waves[wave, _ISSUES + counter]
            waves[wave, _ISSUES + counter], oldest = place + 1, place - _RING + 1
            while place > oldest and ends[wave, counter, (place - 1) & (_RING - 1)] > completed:
                ends[wave, counter, place & (_RING - 1)] = ends[wave, counter, (place - 1) & (_RING - 1)]
                place -= 1
            ends[wave, counter, place & (_RING - 1)] = completed
    return completed


@compiled
def _go_on(waves: Table, wave: int, slot: int) -> None:
    """The wave comes to its next instruction, and sits out the gaps that this must keep."""
    port = waves[wave, _PORT]
    slot = max(slot, waves[wave, _MEMORY_AT] * (port >= LDS))
    slot = max(slot, waves[wave, _SCALAR_AT] * (port == SCALAR))
    waves[wave, _READY] = max(slot, waves[wave, _SALU_AT] * ((port == BRANCH) | (port == VMEM)))


@compiled
def _arrive(
    waves: Table, simds: Table, arrivals: Table, unit: Table, trace: Table, wave: int, opens: int
) -> bool:
    """Whether the wave is the last at its barrier, which then lets all go on in the slot `opens`."""
    size, simd_count = unit[GROUP_WAVES], len(simds)
    group, simd = wave // size, wave % simd_count
    start, stop = group * size, (group + 1) * size
    waves[wave, _READY] = _NEVER
    arrivals[group] += 1
    if arrivals[group] < size:
        is_last_here = True
        for other in range(start + (wave - start) % simd_count, stop, simd_count):
            is_last_here &= waves[other, _READY] == _NEVER
        simds[simd, _STRANDED] += is_last_here
        return False
    arrivals[group] = 0
    for other in range(start, stop):
        _go_on(waves, other, opens)
        waves[other, _ARRIVED] = opens
        if len(trace) and waves[other, _EVENT] != UNSET:
            trace[waves[other, _EVENT], ENDED] = opens
    for other in range(start, min(stop, start + simd_count)):
        its = other % simd_count
        simds[its, _KEY] = min(simds[its, _KEY], opens << _RANK_BITS)
        simds[its, _STRANDED] -= its != simd
    return True


@compiled
def _record(
    trace: Table, event: int, waves: Table, wave: int, now: int, then: int, completed: int, detail: int
) -> None:
    trace[event, WAVE], trace[event, ROW], trace[event, LAP] = wave, waves[wave, _ROW], waves[wave, _LAPS]
    trace[event, ARRIVED], trace[event, READY] = waves[wave, _ARRIVED], waves[wave, _READY]
    trace[event, ISSUED], trace[event, ENDED] = now, then
    trace[event, COMPLETED], trace[event, DETAIL] = completed, detail
    waves[wave, _EVENT] = event


@compiled
def _mix(digest: int, value: int) -> int:
    return (digest ^ value ^ (digest >> 29)) * 0x2545F4914F6CDD1D + 1


@compiled
def _mix_pending(digest: int, ring: Table, count: int, now: int) -> int:
    """Of a ring of ascending times, into which `count` have gone, those that lie ahead."""
    for back in range(1, min(count, _RING) + 1):
        if ring[(count - back) & (_RING - 1)] <= now:
            break
        digest = _mix(digest, ring[(count - back) & (_RING - 1)] - now)
    return _mix(digest, 0)


@compiled
def _digest(waves: Table, ends: Table, simds: Table, queues: Table, flight: Table, now: int) -> int:
    """A hash of all that bears on what happens from `now` on."""
    digest = 0
    for wave in range(len(waves)):
        for field in range(_TIMES):
            time = waves[wave, field]
            digest = _mix(digest, time if time == _NEVER else max(time - now, 0))
        for field in range(_TIMES, _LAPS):
            digest = _mix(digest, waves[wave, field])
        for counter in range(2):
            digest = _mix_pending(digest, ends[wave, counter], waves[wave, _ISSUES + counter], now)
    for simd in range(len(simds)):
        for field in range(_SIMD_TIMES):
            digest = _mix(digest, max(simds[simd, field] - now, -1))
    for queue in range(len(queues)):
        digest = _mix_pending(digest, queues[queue], queues[queue, _SERVED], now)
        digest = _mix(digest, max(queues[queue, _NEXT_TURN] - now, 0))
    for number in range(queues[-1, _LANDED], queues[-1, _SERVED]):
        place = number & (len(flight) - 1)
        if flight[place, 0] > now:
            digest = _mix(_mix(digest, flight[place, 0] - now), flight[place, 1])
    return digest


@compiled
def demand(rows: Rows, unit: Table) -> NDArray[np.float64]:
    """For each row, its slots of the matrix pipe, the VALU, the scalar ALU, an LDS port and the VMEM path.

    Two plain VALU ops may share a slot. A sixth column is its share of the bytes in flight, times how long.
    """
    held = np.zeros((len(rows), 6))
    for row in range(len(rows)):
        port = rows[row, PORT] if rows[row, HOLD] else NONE
        if PAIRED <= port <= MATRIX:
            held[row, 0], held[row, 1] = rows[row, PASSES], rows[row, VALU] / (2 if port == PAIRED else 1)
        elif port == SCALAR:
            held[row, 2] = 1
        elif port == LDS:
            held[row, 3] = rows[row, SERVICE]
        elif port == VMEM:
            latency = _latency(
                rows[row, LATENCY], rows[row, STREAMED], unit[MEMORY_LATENCY], unit[USUAL_LATENCY]
            )
            held[row, 4] = rows[row, SERVICE]
            held[row, 5] = latency * min(1.0, rows[row, BYTES] / unit[BYTES_IN_FLIGHT])
    return held


@compiled
def _latency(own: int, streamed: int, asked: int, usual: int) -> int:
    return max(1, own * asked // usual) if streamed else own
