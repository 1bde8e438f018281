"""Derives the operands of `s_waitcnt` from the order in which the steps run."""

from collections.abc import Hashable, Iterable, Sequence

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Role, Trait
from shadowfill.targets.amdgpu.emission.steps import Step
from shadowfill.targets.amdgpu.lowering.inflight import InFlight, counts_of, resume
from shadowfill.targets.amdgpu.lowering.memory import overwrites_in_order
from shadowfill.targets.amdgpu.machine import Machine


def derive_counts(machine: Machine, in_flight: InFlight, run: Iterable[tuple[int, Sequence[Step]]]) -> None:
    """Strengthens the steps' counts until this run, given as (pass number, steps), has all it needs.

    Assigning registers can put a new user on a load's register, so those are watched here as well.
    """
    counters = resume(machine, in_flight)
    loading: dict[Register, tuple[Hashable, Effects]] = {
        register: (effects, effects)
        for effects, _ in in_flight
        if Trait.LOAD in effects.traits
        for register in effects.writes
    }

    def complete(step: Step, counter: str, token: Hashable) -> None:
        count = counters.count_for(token, counter)
        if count is not None:
            step.counts[counter] = min(count, machine.counters[counter])
            counters.wait(counter, step.counts[counter])

    for number, steps in run:
        for step in steps:
            for counter, count in step.counts.items():
                counters.wait(counter, count)
            for counter, source, stage in step.awaits:
                complete(step, counter, source if isinstance(source, Effects) else (source, number - stage))
            if (effects := step.effects) is None:
                continue
            for register in loading.keys() & {
                *effects.reads,
                *effects.writes,
                *effects.roles.get(Role.NAMED, ()),
            }:
                token, load = loading.pop(register)
                if register in effects.read_set or not overwrites_in_order(load, effects):
                    for counted in machine.counts(load):
                        complete(step, counted.counter, token)
            for counter, count in waits_for(effects).items() if Trait.WAITCNT in effects.traits else ():
                counters.wait(counter, count)
            token = step.op, number - step.stage
            counters.issue(token, counts_of(machine, effects))
            if Trait.LOAD in effects.traits:
                loading |= dict.fromkeys(effects.writes, (token, effects))
