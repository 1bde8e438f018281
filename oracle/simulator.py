"""The timing model, run on code as it is written: one wave that issues in order.

It shares only the chip's figures with the schedulers. Each instruction issues as early as it can, and
nothing is added to the code: a missing wait or wait state is for the lint to find.
"""

from bisect import insort
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal, NamedTuple

from shadowfill.targets.amdgpu.chip import TimingClass
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine

Cause = Literal["matrix", "valu", "shadow", "wait", "nop"]


@dataclass(frozen=True)
class Stall:
    """`cycles` idle slots from `start`, spent before or in instruction number `index`.

    `blocker` is the instruction that holds the pipe, or whose completion on `counter` is awaited.
    """

    index: int
    start: int
    cycles: int
    cause: Cause
    blocker: int | None = None
    counter: str | None = None


@dataclass(frozen=True)
class Timeline:
    """`slots` has each instruction's issue slot, and `mfma_percent` the matrix pipe's share of `cycles`."""

    cycles: int
    slots: tuple[int, ...]
    stalls: tuple[Stall, ...]
    mfma_percent: float


class Step(NamedTuple):
    """All that timing needs to know of an instruction."""

    slots: int
    timing: TimingClass
    waits: tuple[tuple[str, int], ...]
    is_nop: bool


def straight_line(machine: Machine, code: Sequence[Effects]) -> Timeline:
    """Code that runs once on an idle chip, until the issue port and every pipe are free again."""
    steps = [step_of(machine, effects) for effects in code]
    wave = Wave(machine)
    trip = wave.run(steps)
    return _timeline(steps, trip, trip.cycles + max(0, wave.valu.free, wave.matrix.free))


def steady_state(machine: Machine, code: Sequence[Effects]) -> Timeline:
    """One iteration of a loop that has run for long.

    Where long and short iterations alternate, `cycles` is their mean, rounded up, and the slots and
    stalls are those of the iteration nearest to it.
    """
    steps = loop_steps(machine, code)
    wave = Wave(machine)
    trips: list[_Trip] = []
    seen: dict[object, int] = {}
    while (state := wave.state()) not in seen:
        seen[state] = len(trips)
        trips.append(wave.run(steps))
    period = trips[seen[state] :]
    cycles = -(-sum(trip.cycles for trip in period) // len(period))
    return _timeline(steps, min(period, key=lambda trip: abs(trip.cycles - cycles)), cycles)


def loop_steps(machine: Machine, code: Sequence[Effects]) -> list[Step]:
    """An iteration pays for one branch: an `s_branch` that ends it behind a conditional one is free."""
    steps = [step_of(machine, effects) for effects in code]
    issued = [index for index, step in enumerate(steps) if step.slots]
    for before, last in pairwise(issued[-2:]):
        if code[last].opcode == "s_branch" and Trait.BRANCH in code[before].traits:
            steps[last] = steps[last]._replace(slots=0)
    return steps


def step_of(machine: Machine, effects: Effects) -> Step:
    waits = waits_for(effects).items() if Trait.WAITCNT in effects.traits else ()
    modelled = tuple(wait for wait in waits if wait[0] in machine.counters)
    return Step(machine.slots(effects), machine.timing(effects), modelled, Trait.NOP in effects.traits)


class _Trip(NamedTuple):
    cycles: int
    slots: tuple[int, ...]
    stalls: tuple[Stall, ...]


def _timeline(steps: Sequence[Step], trip: _Trip, cycles: int) -> Timeline:
    passes = sum(step.timing.passes for step in steps)
    return Timeline(cycles, trip.slots, trip.stalls, 100 * passes / cycles if cycles else 0.0)


class _Held(NamedTuple):
    """Instruction number `by` holds something until the slot `free`."""

    free: int
    by: int

    def seen_from(self, now: int) -> "_Held":
        return _Held(self.free - now, self.by) if self.free > now else _IDLE


_IDLE = _Held(0, -1)


class Wave:
    """Between runs, times count from the slot in which the next run starts."""

    def __init__(self, machine: Machine):
        self._drain = machine.chip.matrix_pipe.drain
        self.valu = self.matrix = self._shadow = _IDLE
        self._outstanding: dict[str, list[_Held]] = {counter: [] for counter in machine.counters}
        self._last_in_order = dict.fromkeys(machine.counters, 0)

    def state(self) -> object:
        counters = *map(tuple, self._outstanding.values()), *self._last_in_order.values()
        return self.valu, self.matrix, self._shadow, counters

    def run(self, steps: Sequence[Step]) -> _Trip:
        now, slots, stalls = 0, [], []
        for index, (width, timing, waits, is_nop) in enumerate(steps):
            if width and (stall := self._pipe_stall(index, timing, now)):
                stalls.append(stall)
                now += stall.cycles
            slots.append(now)
            if width:
                self._issue(index, timing, now)
            if is_nop:
                stalls.append(Stall(index, now, width, "nop"))
            now += width
            if waits and (stall := self._wait_stall(index, waits, now)):
                stalls.append(stall)
                now += stall.cycles
        self._restart_clock(now)
        return _Trip(now, tuple(slots), tuple(stalls))

    def _pipe_stall(self, index: int, timing: TimingClass, now: int) -> Stall | None:
        cause: Cause = "matrix" if timing.passes else "shadow"
        held = self.matrix if timing.passes else self._shadow if timing.outside_shadow else _IDLE
        if timing.valu and self.valu.free > held.free:
            cause, held = "valu", self.valu
        return Stall(index, now, held.free - now, cause, held.by) if held.free > now else None

    def _issue(self, index: int, timing: TimingClass, now: int) -> None:
        if timing.valu:
            self.valu = _Held(now + timing.valu, index)
        if timing.passes:
            self.matrix = _Held(now + timing.passes, index)
            self._shadow = _Held(self.matrix.free + self._drain, index)
        for counter in timing.counters:
            done = now + timing.latency
            if timing.in_order:
                done = self._last_in_order[counter] = max(done, self._last_in_order[counter])
            insort(self._outstanding[counter], _Held(done, index))

    def _wait_stall(self, index: int, waits: Sequence[tuple[str, int]], now: int) -> Stall | None:
        """A counter has fallen to `count` once all but the last `count` to complete have done so."""
        held, slowest = _IDLE, None
        for counter, count in waits:
            outstanding = self._outstanding[counter]
            if len(outstanding) > count and outstanding[-count - 1].free > held.free:
                held, slowest = outstanding[-count - 1], counter
        return Stall(index, now, held.free - now, "wait", held.by, slowest) if held.free > now else None

    def _restart_clock(self, now: int) -> None:
        self.valu, self.matrix = self.valu.seen_from(now), self.matrix.seen_from(now)
        self._shadow = self._shadow.seen_from(now)
        for counter, outstanding in self._outstanding.items():
            outstanding[:] = [held.seen_from(now) for held in outstanding if held.free > now]
            self._last_in_order[counter] = max(0, self._last_in_order[counter] - now)
