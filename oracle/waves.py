"""The timing model with all of a SIMD's waves running the same loop.

Waves share the matrix pipe, the VALU, one issue port per kind of instruction, and the LDS with the
other SIMDs, which are taken to do the same as this one. The wave that has waited longest goes first.
Waves of one workgroup meet at barriers. Workgroups start at any time, and how they then interleave
can last, so the figure is a mean over evenly spread starts.
"""

from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass, field
from heapq import heapify, heappop, heappush, heappushpop
from math import ceil
from statistics import fmean
from typing import NamedTuple

from shadowfill.oracle.simulator import Step, loop_steps, steady_state
from shadowfill.targets.amdgpu.effects import Effects, Role, Trait
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.occupancy import WAVE_LANES

_CLOCKS_PER_SLOT = 4
_DWORD = 4
_STARTS = 8
# About so many instructions are simulated, in no fewer and no more iterations per start than these.
_EFFORT = 60_000
_ITERATIONS = (3, 24)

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
    starts = _STARTS if workgroups[-1] else 1
    iterations = min(max(_EFFORT // (starts * waves * len(ops)), _ITERATIONS[0]), _ITERATIONS[1])
    alone = steady_state(machine, code).cycles
    figures = []
    for start in range(starts):
        spread = (start + 0.5) / starts
        delays = [int(workgroup * spread % 1 * alone) for workgroup in workgroups]
        figures.append(_simulate(machine, ops, workgroups, delays, iterations))
    return round(max(fmean(figures), _busiest(ops)), 1)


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
    machine: Machine, ops: Sequence[_Op], workgroups: Sequence[int], delays: Sequence[int], iterations: int
) -> float:
    """Runs until every wave has done `iterations`, the first of which is not measured."""
    waves = [_Wave(group, {counter: [] for counter in machine.counters}) for group in workgroups]
    at_barrier: dict[int, list[int]] = {group: [] for group in workgroups}
    drain, free = machine.chip.matrix_pipe.drain, [0] * (_OWN + 1)
    matrix_free = shadow_end = 0
    lds_free, unfinished = 0.0, len(waves)
    queue = [(delay, delay, number) for number, delay in enumerate(delays)]
    heapify(queue)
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
    return 1 / sum((len(wave.laps) - 1) / (wave.laps[-1] - wave.laps[0]) for wave in waves)


def _count_or_wait(wave: _Wave, step: Step, served: int) -> int:
    """Notes when an access completes, or returns the slot in which a wait ends."""
    for counter in step.timing.counters:
        insort(wave.outstanding[counter], served + step.timing.latency)
    ends = (wave.outstanding[counter][-count - 1 :] for counter, count in step.waits)
    return max(
        (last[0] for last, (_, count) in zip(ends, step.waits, strict=True) if len(last) > count), default=0
    )
