"""Derives the operands of `s_waitcnt` from the order in which the steps run."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import copy

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Role, Trait
from shadowfill.targets.amdgpu.emission.borders import Borders
from shadowfill.targets.amdgpu.emission.steps import Step
from shadowfill.targets.amdgpu.lowering.inflight import InFlight, counts_of, resume
from shadowfill.targets.amdgpu.lowering.memory import overwrites_in_order


class Walk:
    """Follows one run through the steps, and strengthens their counts until it has all that it needs.

    Assigning registers can put a new user on a load's register, so those are watched here as well.
    """

    def __init__(self, borders: Borders, in_flight: InFlight):
        self._borders, self._machine = borders, borders.machine
        self._counters = resume(self._machine, in_flight)
        self._issued: dict[Hashable, Effects] = {effects: effects for effects, _ in in_flight}
        self._loading: dict[Register, list[Hashable]] = {}
        self._jumping: dict[Hashable, Walk] = {}  # by label
        for effects in self._issued.values():  # on different paths, several may load one register
            for register in effects.writes if Trait.LOAD in effects.traits else ():
                self._loading.setdefault(register, []).append(effects)

    def copy(self) -> "Walk":
        twin = copy(self)
        twin._counters, twin._loading = self._counters.copy(), dict(self._loading)
        twin._issued, twin._jumping = dict(self._issued), {}
        return twin

    def run(self, number: int, steps: Sequence[Step]) -> None:
        """The steps are pass `number` through the kernel, or a part of it."""
        self._follow(number, steps, self._complete)

    def bridge(self, bridge: Step, passes: Iterable[tuple[int, Sequence[Step]]]) -> None:
        """Has `bridge` wait for what is in flight now, if the counts of the passes would not do for it."""
        ahead = self.copy()

        def await_early(_: Step, counter: str, token: Hashable) -> None:
            if ahead._counters.count_for(token, counter) is not None:
                self._complete(bridge, counter, token)

        for number, steps in passes:
            for step in steps:  # a count means nothing while an op is in flight that keeps no order
                for counter in filter(self._counters.is_unordered, step.counts):
                    bridge.counts[counter] = 0
            ahead._follow(number, steps, await_early)

    def leave(self, last: Step, trips: int, position: int | None = None) -> None:
        """Has the `last` step wait for what the code after the loop does not expect to be in flight.

        The last trip ends early if it leaves by the side exit at `position`.
        """
        for counter, count in last.counts.items():
            self._counters.wait(counter, count)
        for (token, counter), younger in sorted(self._counters.younger().items(), key=lambda item: item[1]):
            is_in_flight = self._counters.count_for(token, counter) is not None
            if is_in_flight and not self._borders.may_stay(
                token, self._issued[token], counter, younger, trips, position
            ):
                self._complete(last, counter, token)

    def _join(self, other: "Walk") -> None:
        self._counters.join(other._counters)
        for register, tokens in other._loading.items():
            self._loading[register] = list(dict.fromkeys((*self._loading.get(register, ()), *tokens)))

    def _complete(self, step: Step, counter: str, token: Hashable) -> None:
        count = self._counters.count_for(token, counter)
        if count is not None:
            step.counts[counter] = min(count, self._machine.counters[counter])
            self._counters.wait(counter, step.counts[counter])

    def _follow(
        self, number: int, steps: Sequence[Step], complete: Callable[[Step, str, Hashable], None]
    ) -> None:
        machine, counters, loading = self._machine, self._counters, self._loading
        for step in steps:
            if step.label is not None:
                self._join(self._jumping.pop(step.label))
            for counter, count in step.counts.items():
                counters.wait(counter, count)
            for counter, source, stage in step.awaits:
                complete(step, counter, source if isinstance(source, Effects) else (source, number - stage))
            if (effects := step.effects) is None:
                continue
            for counter, inherited in self._borders.due(step.position, number - step.stage):
                complete(step, counter, inherited)
            for register in loading.keys() & {
                *effects.reads,
                *effects.writes,
                *effects.roles.get(Role.NAMED, ()),
            }:
                for token in loading.pop(register):
                    load = self._issued[token]
                    if register in effects.read_set or not overwrites_in_order(load, effects):
                        for counted in machine.counts(load):
                            complete(step, counted.counter, token)
            for counter, count in waits_for(effects).items() if Trait.WAITCNT in effects.traits else ():
                counters.wait(counter, count)
            if counts := counts_of(machine, effects):
                token = step.position, number - step.stage
                self._issued[token] = effects
                counters.issue(token, counts)
                if Trait.LOAD in effects.traits:
                    loading.update((register, [token]) for register in effects.writes)
            if step.jump is not None:
                self._jumping.setdefault(step.jump, self.copy())._join(self)
