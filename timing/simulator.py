"""The compiled core: the waves of one compute unit run rows of integers, in whole slots.

Each SIMD issues the instruction that can go first; of several, that of the highest priority and then of
the oldest wave. Only LDS and VMEM accesses and barriers touch what SIMDs share. So a SIMD runs ahead
of the others until it comes to one of those, and they alone are taken in the order of the whole unit.
"""

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.compiled import compiled

Rows = NDArray[np.int32]
Table = NDArray[np.int64]

# The columns of a row. Most are the fields of `Cost`; a row whose HOLD is 0 is passed over.
PORT, HOLD, VALU, PASSES, DRAIN, STARTS_LATE, MEMORY_GAP, SCALAR_GAP, SALU_GAP = range(9)
SERVICE, BYTES, LATENCY, STREAMED, COUNTS, VMCNT, LGKMCNT, PRIORITY, IS_NOP, COLUMNS = range(9, 19)
# Values of PORT. Those from BARRIER on are shared between SIMDs.
NONE, BRANCH, SCALAR, PAIRED, VECTOR, PACKED, MATRIX, BARRIER, LDS, VMEM, PORTS = range(11)
# Bits of COUNTS.
ON_VMCNT, ON_LGKMCNT, OUT_OF_ORDER = 1, 2, 4
# In VMCNT, LGKMCNT and PRIORITY.
UNSET = -1

# The entries of `unit`: the chip's figures, the launch, and how long to run.
SIMDS, PORT_SIMDS, LDS_DEPTH, VMEM_DEPTH, BYTES_IN_FLIGHT, BARRIER_HOLD = range(6)
WAVES, GROUP_WAVES, SKEW, MEMORY_LATENCY, USUAL_LATENCY, SETTINGS = range(6, 12)

# The columns of a traced instruction. Its wave came to it at ARRIVED, had sat out its own gaps at READY,
# and went on at ENDED. DETAIL is 1 if an MFMA waited for the VALU, or a wait for lgkmcnt, and else 0.
WAVE, ROW, LAP, ARRIVED, READY, ISSUED, ENDED, COMPLETED, DETAIL, FIELDS = range(10)

# A wave's state. The first few are times.
_READY, _MEMORY_AT, _SCALAR_AT, _SALU_AT, _IN_ORDER = range(5)  # _IN_ORDER has one for each counter
_TIMES = 6
_ROW, _PORT, _RANK, _OWES_BARRIER, _LAPS, _ARRIVED, _EVENT, _ISSUES = range(6, 14)  # so has _ISSUES
_STATE = 16
# A SIMD's state: when each port is free, and then these times.
_PIPE, _DRAINED, _HALF_FULL, _SIMD_STATE = range(PORTS, PORTS + 4)

_RING = 64  # as many as any counter or queue holds
_NEVER = 1 << 40
# A key orders issues: the slot, then the rank, which is the priority reversed and the wave's number.
_WAVE_BITS, _RANK_BITS = 12, 14
_WAVE_MASK, _LOWEST = (1 << _WAVE_BITS) - 1, 3


@compiled
def _mix(digest: int, value: int) -> int:
    return (digest ^ value ^ (digest >> 29)) * 0x2545F4914F6CDD1D + 1


@compiled
def _mix_pending(digest: int, ring: Table, count: int, now: int) -> int:
    """Of a ring of ascending times, into which `count` have gone, those that lie ahead."""
    for back in range(1, min(count, len(ring)) + 1):
        if ring[(count - back) % len(ring)] <= now:
            break
        digest = _mix(digest, ring[(count - back) % len(ring)] - now)
    return _mix(digest, 0)


@compiled
def _digest(waves: Table, ends: Table, simds: Table, queues: Table, served: Table, now: int) -> int:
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
        for field in range(_SIMD_STATE):
            digest = _mix(digest, max(simds[simd, field] - now, -1))
    for queue in range(len(queues)):
        digest = _mix_pending(digest, queues[queue], served[queue, 0], now)
        digest = _mix(digest, max(served[queue, 1] - now, 0))
    return digest


@compiled
def simulate(rows: Rows, unit: Table, stagger: int, laps: int, lap_ends: Table, trace: Table) -> Table:
    """Runs until the waves have done `laps` each on average, or the unit is in a state that it was in before.

    Each workgroup starts `stagger` slots after the one before. `lap_ends[wave]` gets the number of laps
    done, the row reached, and the end of each lap. `trace` gets instructions for as long as it has room.
    Returns the last slot, the instructions traced, and if the state repeated, the slots and the laps of
    all waves from the one time to the other; then the laps done, and a hash of the last state.
    At least one row must take a slot.
    """
    count, simd_count, group_waves = unit[WAVES], unit[SIMDS], unit[GROUP_WAVES]
    port_simds, length = unit[PORT_SIMDS], len(rows)
    following = np.zeros(length, np.int64)
    first = 0
    while rows[first, HOLD] == 0:
        first += 1
    row = first
    for before in range(length - 1, -1, -1):
        following[before] = row
        if rows[before, HOLD]:
            row = before

    waves = np.zeros((count, _STATE), np.int64)
    ends = np.zeros((count, 2, _RING), np.int64)  # when a counter's accesses complete, ascending
    simds = np.zeros((simd_count, _SIMD_STATE), np.int64)
    keys = np.zeros(simd_count, np.int64)  # a SIMD issues nothing before its key
    # Waves that only another SIMD can let through their barrier; while it has one, a SIMD keeps in step.
    stranded = np.zeros(simd_count, np.int64)
    arrivals = np.zeros(count, np.int64)
    # One queue for each LDS port, and the last for VMEM: when its accesses had their turn, how many
    # those were, and when the next can.
    vmem = (simd_count + port_simds - 1) // port_simds
    queues = np.zeros((vmem + 1, _RING), np.int64)
    served = np.zeros((vmem + 1, 2), np.int64)
    flight_ring = 1
    while flight_ring <= unit[BYTES_IN_FLIGHT] >> 8:
        flight_ring *= 2
    flight = np.zeros((2, flight_ring), np.int64)  # completions and bytes
    landed = in_flight = 0
    seen = np.zeros((laps * count + 1, 3), np.int64)
    result = np.zeros(6, np.int64)

    for simd in range(simd_count):
        simds[simd, _HALF_FULL] = -1
    for wave in range(count):
        behind = unit[SKEW] if group_waves > 1 and wave % group_waves >= group_waves // 2 else 0
        waves[wave, _READY] = waves[wave, _ARRIVED] = wave // group_waves * stagger
        waves[wave, _ROW], waves[wave, _OWES_BARRIER] = first, behind
        waves[wave, _PORT] = BARRIER if behind else rows[first, PORT]
        waves[wave, _RANK] = _LOWEST << _WAVE_BITS | wave
        lap_ends[wave, 0] = 0

    simd = horizon = done = traced = now = 0
    while done < laps * count:
        key = _NEVER << _RANK_BITS
        wave = simd
        while wave < count:
            slot = max(waves[wave, _READY], simds[simd, waves[wave, _PORT]])
            key = min(key, slot << _RANK_BITS | waves[wave, _RANK])
            wave += simd_count
        wave = key & _WAVE_MASK
        port = waves[wave, _PORT]
        is_idle = key >= _NEVER << _RANK_BITS
        # It stops at each lap's start as well, or else a loop that shares nothing would run on one SIMD.
        if is_idle or (key > horizon and (port >= BARRIER or stranded[simd] or waves[wave, _ROW] == first)):
            keys[simd] = key
            least = horizon = (_NEVER + 1) << _RANK_BITS
            for other in range(simd_count):
                horizon = min(horizon, max(least, keys[other]))
                if keys[other] < least:
                    least, simd = keys[other], other
            if least >= _NEVER << _RANK_BITS:
                break
            continue

        now, row = key >> _RANK_BITS, waves[wave, _ROW]
        then, completed, detail = now + rows[row, HOLD], 0, 0
        if port == MATRIX:
            detail = simds[simd, VECTOR] > simds[simd, _PIPE]
            start = now + (rows[row, STARTS_LATE] if simds[simd, _PIPE] < now else 0)
            valu, pipe = start + rows[row, VALU], start + rows[row, PASSES]
            simds[simd, _PIPE], simds[simd, _DRAINED] = pipe, pipe + rows[row, DRAIN]
            simds[simd, PAIRED] = simds[simd, VECTOR] = valu
            simds[simd, MATRIX] = completed = max(pipe, valu)
            simds[simd, PACKED] = max(simds[simd, PACKED], simds[simd, _DRAINED], valu)
        elif PAIRED <= port <= PACKED:
            valu = completed = now + rows[row, VALU]
            opens = port == PAIRED and simds[simd, _HALF_FULL] != now and simds[simd, _PIPE] <= now
            simds[simd, _HALF_FULL] = now
            simds[simd, PAIRED], simds[simd, VECTOR] = now if opens else valu, valu
            simds[simd, MATRIX] = max(simds[simd, MATRIX], valu)
            simds[simd, PACKED] = max(simds[simd, PACKED], valu)
        elif port == SCALAR:
            simds[simd, SCALAR] = now + 1
        elif port == NONE:
            for counter in range(2):
                left = rows[row, VMCNT + counter]
                if UNSET < left < min(waves[wave, _ISSUES + counter], _RING):
                    end = ends[wave, counter, (waves[wave, _ISSUES + counter] - left - 1) & (_RING - 1)]
                    if end > then:
                        then, detail = end, counter
            if rows[row, PRIORITY] != UNSET:
                waves[wave, _RANK] = (_LOWEST - rows[row, PRIORITY]) << _WAVE_BITS | wave
        elif port >= LDS:
            queue = simd // port_simds if port == LDS else vmem
            number, latency = served[queue, 0], np.int64(rows[row, LATENCY])
            start = max(now, served[queue, 1])
            if port == VMEM:
                latency = _latency(latency, rows[row, STREAMED], unit[MEMORY_LATENCY], unit[USUAL_LATENCY])
                in_flight += rows[row, BYTES]
                while landed < number:
                    oldest = landed & (flight_ring - 1)
                    if flight[0, oldest] > start and in_flight <= unit[BYTES_IN_FLIGHT]:
                        break
                    start, in_flight = max(start, flight[0, oldest]), in_flight - flight[1, oldest]
                    landed += 1
                flight[0, number & (flight_ring - 1)] = start + latency
                flight[1, number & (flight_ring - 1)] = rows[row, BYTES]
            completed = start + latency
            queues[queue, number & (_RING - 1)] = start
            served[queue, 0], served[queue, 1] = number + 1, start + rows[row, SERVICE]
            depth = unit[LDS_DEPTH] if port == LDS else unit[VMEM_DEPTH]
            room = queues[queue, (number + 1 - depth) & (_RING - 1)]
            if port == LDS:
                for other in range(queue * port_simds, min((queue + 1) * port_simds, simd_count)):
                    simds[other, LDS] = max(room, then)
            else:
                for other in range(simd_count):
                    simds[other, VMEM] = room

        is_real = not waves[wave, _OWES_BARRIER]
        if is_real and rows[row, COUNTS]:
            completed = max(completed, now + rows[row, LATENCY] if port < LDS else 0)
            for counter in range(2):
                if rows[row, COUNTS] >> counter & 1:
                    if not rows[row, COUNTS] & OUT_OF_ORDER:
                        completed = max(completed, waves[wave, _IN_ORDER + counter])
                        waves[wave, _IN_ORDER + counter] = completed
                    place = waves[wave, _ISSUES + counter]
                    waves[wave, _ISSUES + counter] = place + 1
                    oldest = place - _RING + 1
                    while place > oldest and ends[wave, counter, (place - 1) & (_RING - 1)] > completed:
                        ends[wave, counter, place & (_RING - 1)] = ends[
                            wave, counter, (place - 1) & (_RING - 1)
                        ]
                        place -= 1
                    ends[wave, counter, place & (_RING - 1)] = completed
        if len(trace):
            waves[wave, _EVENT] = UNSET
            if is_real and traced < len(trace):
                trace[traced, WAVE], trace[traced, ROW], trace[traced, LAP] = wave, row, waves[wave, _LAPS]
                trace[traced, ARRIVED], trace[traced, READY] = waves[wave, _ARRIVED], waves[wave, _READY]
                trace[traced, ISSUED], trace[traced, ENDED] = now, then
                trace[traced, COMPLETED], trace[traced, DETAIL] = completed, detail
                waves[wave, _EVENT] = traced
                traced += 1
            waves[wave, _ARRIVED] = then

        ends_lap = False
        if is_real:
            waves[wave, _MEMORY_AT] = max(waves[wave, _MEMORY_AT], now + rows[row, MEMORY_GAP])
            waves[wave, _SCALAR_AT] = max(waves[wave, _SCALAR_AT], now + rows[row, SCALAR_GAP])
            waves[wave, _SALU_AT] = max(waves[wave, _SALU_AT], now + rows[row, SALU_GAP])
            row = following[row]
            ends_lap = row == first
        else:
            waves[wave, _OWES_BARRIER] -= 1
        coming = BARRIER if waves[wave, _OWES_BARRIER] else rows[row, PORT]
        waves[wave, _ROW], waves[wave, _PORT] = row, coming
        if port == BARRIER:
            group, waves[wave, _READY] = wave // group_waves, _NEVER
            arrivals[group] += 1
            then = now + unit[BARRIER_HOLD]
            members = range(group * group_waves, (group + 1) * group_waves)
            if arrivals[group] == group_waves:
                arrivals[group] = 0
                for other in members:
                    waves[other, _ARRIVED] = then
                    waves[other, _READY] = _after_gaps(
                        then,
                        waves[other, _PORT],
                        waves[other, _MEMORY_AT],
                        waves[other, _SCALAR_AT],
                        waves[other, _SALU_AT],
                    )
                    if len(trace) and waves[other, _EVENT] != UNSET:
                        trace[waves[other, _EVENT], ENDED] = then
                    keys[other % simd_count] = min(keys[other % simd_count], then << _RANK_BITS)
                    if other < members.start + simd_count and other % simd_count != simd:
                        stranded[other % simd_count] -= 1
                horizon = min(horizon, then << _RANK_BITS)
            else:
                is_last_here = True
                for other in members:
                    is_last_here &= other % simd_count != simd or waves[other, _READY] == _NEVER
                stranded[simd] += is_last_here
        else:
            waves[wave, _READY] = _after_gaps(
                then, coming, waves[wave, _MEMORY_AT], waves[wave, _SCALAR_AT], waves[wave, _SALU_AT]
            )

        if ends_lap:
            lap = waves[wave, _LAPS]
            waves[wave, _LAPS], done = lap + 1, done + 1
            if lap + 2 < lap_ends.shape[1]:
                lap_ends[wave, 0], lap_ends[wave, lap + 2] = lap + 1, then
            if wave == 0:
                base = min(now, horizon >> _RANK_BITS)
                digest = _mix(_digest(waves, ends, simds, queues, served, base), now - base)
                for number in range(landed, served[vmem, 0]):
                    if flight[0, number & (flight_ring - 1)] > base:
                        digest = _mix(digest, flight[0, number & (flight_ring - 1)] - base)
                seen[lap, 0], seen[lap, 1], seen[lap, 2] = digest, now, done
                result[5] = digest
                for earlier in range(lap):
                    if seen[earlier, 0] == digest and not result[2]:
                        result[2], result[3] = now - seen[earlier, 1], done - seen[earlier, 2]
                if result[2] and traced == len(trace):
                    break

    for wave in range(count):
        lap_ends[wave, 1] = waves[wave, _ROW]
    result[0], result[1], result[4] = now, traced, done
    return result


@compiled
def _after_gaps(slot: int, port: int, memory_at: int, scalar_at: int, salu_at: int) -> int:
    slot = max(slot, memory_at if port >= LDS else 0)
    slot = max(slot, scalar_at if port == SCALAR else 0)
    return max(slot, salu_at if port == BRANCH or port == VMEM else 0)  # noqa: SIM109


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
