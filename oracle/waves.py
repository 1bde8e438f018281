"""The timing model with all of a SIMD's waves running the same loop.

Waves share the matrix pipe, the VALU, one issue port per kind of instruction, and the LDS with the
other SIMDs, which are taken to do the same as this one. The wave that has waited longest goes first.
Waves of one workgroup meet at barriers. Workgroups may stand anywhere in the loop relative to each
other, so the figure is a mean over several runs from evenly spread starts. A single run
settles into one of several rhythms, and which one depends on trifles.
"""

from bisect import bisect_left, insort
from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush, heappushpop
from math import ceil, sqrt
from statistics import fmean
from typing import NamedTuple

from shadowfill.oracle.simulator import Step, loop_steps, steady_state
from shadowfill.targets.amdgpu.effects import Effects, Role, Trait
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.occupancy import WAVE_LANES

_CLOCKS_PER_SLOT = 4
_DWORD = 4
_GOLDEN_RATIO = (1 + sqrt(5)) / 2
# As many starts are tried, within these limits, as simulate about `_EFFORT` instructions.
_STARTS = (8, 32)
_EFFORT = 140_000
# Each start runs so many iterations, and the first so many of them are not timed.
_BRIEF, _LONG = (10, 2), (120, 80)
# Waves that nearly fill a unit take long to fall into step, and a brief run mostly times that.
_NEARLY_FULL = 1.01
_LONG_STARTS = 4

_VALU, _SCALAR, _LDS, _VMEM, _OWN = range(5)


class _Op(NamedTuple):
    """Holds `port` for `hold` slots; `_OWN` stands for an instruction that needs no shared port."""

    port: int
    hold: int
    slots: int
    passes: int
    outside_shadow: bool
    memory: Step | None
    lds_slots: float
    is_barrier: bool


@dataclass
class _Wave:
    workgroup: int
    outstanding: dict[str, list[int]]
    position: int = 0
    laps: list[int] = field(default_factory=list)


def shared_simd(machine: Machine, code: Sequence[Effects], waves: int, workgroup_waves: int) -> float:
    """The SIMD's cycles per iteration of one wave: with two waves, each iteration lasts twice this."""
    steps = loop_steps(machine, code)
    ops = [_op(machine, effects, step) for effects, step in zip(code, steps, strict=True) if step.slots]
    if not ops:
        return 0.0
    together = min(waves, ceil(workgroup_waves / machine.chip.occupancy.simds))
    workgroups = [wave // together for wave in range(waves)]
    affordable = min(max(_EFFORT // (_BRIEF[0] * waves * len(ops)), _STARTS[0]), _STARTS[1])
    alone = steady_state(machine, code)
    phases = [slot / alone.cycles for slot, step in zip(alone.slots, steps, strict=True) if step.slots]
    least = _busiest(ops)

    def mean(starts: int, iterations: tuple[int, int]) -> float:
        starts = starts if workgroups[-1] else 1  # with one workgroup all starts are alike
        places = (_places(phases, workgroups, start, starts) for start in range(starts))
        cycles = fmean(_simulate(machine, ops, workgroups, each, *iterations) for each in places)
        return round(float(max(cycles, least)), 1)

    brief = mean(affordable, _BRIEF)
    return mean(_LONG_STARTS, _LONG) if round(least, 1) < brief <= least * _NEARLY_FULL else brief


def _places(phases: Sequence[float], workgroups: Sequence[int], start: int, starts: int) -> list[int]:
    """Where in the loop each wave begins: over all starts, both the first's place and the gaps are even."""
    first, gap = start * _GOLDEN_RATIO, (start + 0.5) / starts
    return [bisect_left(phases, (first + workgroup * gap) % 1) % len(phases) for workgroup in workgroups]


def _op(machine: Machine, effects: Effects, step: Step) -> _Op:
    traits, timing = effects.traits, step.timing
    is_barrier = Trait.BARRIER in traits
    if timing.valu:
        port = _VALU
    elif Trait.DS in traits or Trait.VMEM in traits:
        port = _LDS if Trait.DS in traits else _VMEM
    else:
        port = _OWN if effects.is_padding or is_barrier or Trait.BRANCH in traits else _SCALAR
    hold = 0 if port == _OWN else max(timing.valu, 1)
    memory = step if step.waits or timing.counters else None
    lds_slots = _lds_slots(machine, effects)
    return _Op(port, hold, step.slots, timing.passes, timing.outside_shadow, memory, lds_slots, is_barrier)


def _lds_slots(machine: Machine, effects: Effects) -> float:
    """How long a conflict-free access keeps the LDS from this SIMD, when every SIMD makes one."""
    chip = machine.chip
    sent = len(effects.roles.get(Role.DATA, ()))
    if Trait.DS in effects.traits:
        dwords = max(sent, len(effects.writes), 1)
    elif Trait.LDS_DMA in effects.traits:
        sent, dwords = 0, int(effects.opcode.partition("dwordx")[2] or 1)
    else:
        return 0.0
    banks = dwords * _DWORD * WAVE_LANES / chip.lds_banks.bytes_per_clock * chip.occupancy.simds
    port = (chip.lds_port.clocks + chip.lds_port.clocks_per_dword * sent) * chip.lds_port.simds
    return max(banks, port if sent else 0) / _CLOCKS_PER_SLOT


def _busiest(ops: Sequence[_Op]) -> float:
    """What the most used shared unit needs for an iteration; a finite run may seem to beat it."""
    ports = (sum(op.hold for op in ops if op.port == port) for port in range(_OWN))
    return max(*ports, sum(op.passes for op in ops), sum(op.lds_slots for op in ops))


def _simulate(
    machine: Machine,
    ops: Sequence[_Op],
    workgroups: Sequence[int],
    places: Sequence[int],
    iterations: int,
    untimed: int,
) -> float:
    """Runs until every wave has done its iterations; one that is ahead goes on."""
    waves = [
        _Wave(group, {counter: [] for counter in machine.counters}, place)
        for group, place in zip(workgroups, places, strict=True)
    ]
    at_barrier: dict[int, list[int]] = {group: [] for group in workgroups}
    drain, free = machine.chip.matrix_pipe.drain, [0] * (_OWN + 1)
    matrix_free = shadow_end = 0
    lds_free, unfinished = 0.0, len(waves)
    queue = [(0, 0, number) for number in range(len(waves))]
    now, since, number = heappop(queue)
    while unfinished:
        wave = waves[number]
        port, hold, slots, passes, outside_shadow, memory, lds_slots, is_barrier = ops[wave.position]
        ready = free[port]
        if passes or outside_shadow:
            ready = max(ready, matrix_free if passes else shadow_end)
        if ready > now:
            now, since, number = heappushpop(queue, (ready, since, number))
            continue
        free[port] = now + hold
        if passes:
            matrix_free = now + passes
            shadow_end = matrix_free + drain
        ready = now + slots
        if memory:
            served = now
            if lds_slots:
                served = max(now, int(lds_free))
                lds_free = max(now, lds_free) + lds_slots
            ready = max(ready, _count_or_wait(wave, memory, served))
        wave.position += 1
        if wave.position == len(ops):
            wave.position = 0
            wave.laps.append(ready)
            unfinished -= len(wave.laps) == iterations
        if is_barrier:
            arrived = at_barrier[wave.workgroup]
            arrived.append(number)
            if len(arrived) == workgroups.count(wave.workgroup):
                while arrived:
                    heappush(queue, (ready, ready, arrived.pop()))
            now, since, number = heappop(queue)
        else:
            now, since, number = heappushpop(queue, (ready, ready, number))
    return 1 / sum((len(wave.laps) - untimed) / (wave.laps[-1] - wave.laps[untimed - 1]) for wave in waves)


def _count_or_wait(wave: _Wave, step: Step, served: int) -> int:
    """Notes when an access completes, or returns the slot in which a wait ends."""
    for counter in step.timing.counters:
        insort(wave.outstanding[counter], served + step.timing.latency)
    ends = (wave.outstanding[counter][-count - 1 :] for counter, count in step.waits)
    return max(
        (last[0] for last, (_, count) in zip(ends, step.waits, strict=True) if len(last) > count), default=0
    )
