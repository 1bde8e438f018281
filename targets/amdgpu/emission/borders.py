"""What the input had completed of the accesses that are in flight as a block starts or ends."""

from collections import defaultdict
from collections.abc import Hashable, Iterator
from functools import cache, cached_property

from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.aftermath import Aftermath
from shadowfill.targets.amdgpu.lowering.inflight import Completed
from shadowfill.targets.amdgpu.lowering.memory import Reliance, reliance
from shadowfill.targets.amdgpu.lowering.problem import Lowered
from shadowfill.targets.amdgpu.lowering.site import leaves_function
from shadowfill.targets.amdgpu.lowering.waits import completions


class Borders:
    """An access from before the block is its own token. One of the block is (position, iteration)."""

    def __init__(self, lowered: Lowered):
        self.machine, self._lowered, self._site = lowered.site.machine, lowered, lowered.site
        places = completions(self._site, lowered.in_flight) if lowered.in_flight else {}
        self._places = {key: places[key] for key in lowered.in_flight if key in places}
        self._wanted = cache(self._is_wanted)
        self._input = Completed(self.machine, {})
        self._left: list[dict[int | None, dict[tuple[Hashable, str], int]]] = []

    @property
    def laps(self) -> int:
        """The iterations that pass before the input has made its last wait for earlier code."""
        return max(self._places.values(), default=0) // len(self._site.code)

    @property
    def inherits_unknown(self) -> bool:
        """An instruction that is not understood may be in flight, or what a caller has left."""
        site = self._site
        if any(Trait.UNKNOWN in effects.traits for effects, _ in self._lowered.in_flight):
            return True
        is_called = not site.function.descriptor and any(
            leaves_function(code[-1]) for code in site.blocks if code
        )
        return is_called and not any(Trait.WAITCNT in effects.traits for effects in site.blocks[0])

    def due(self, position: int | None, iteration: int) -> Iterator[tuple[str, Effects]]:
        """The earlier accesses that the input had completed before this op, and that it may rely on."""
        place = iteration * len(self._site.code) + (position or 0)
        return ((counter, source) for source, counter, at in self._relied_on.get(position, ()) if at < place)

    def may_stay(
        self, token: Hashable, effects: Effects, counter: str, younger: int, trips: int, position: int | None
    ) -> bool:
        """Whether an access may be in flight after so many trips, with `younger` ops behind it.

        The waits after the loop serve it if the input leaves it in flight too, with no more behind it.
        """
        if token is effects:
            return (effects, counter) not in self._places or not self._wanted(effects, counter)
        if not all(count.in_order for count in self.machine.counts(effects)):
            return False
        assert isinstance(token, tuple)
        in_input = self._left_by_input(trips)[position].get((token, counter), younger + 1)
        is_alike = in_input <= younger and effects.writes == self._site.code[token[0]].writes
        return is_alike or not self._wanted(effects, counter)

    @cached_property
    def _relied_on(self) -> dict[int | None, list[tuple[Effects, str, int]]]:
        sources: dict[int | None, list[tuple[Effects, str, int]]] = defaultdict(list)
        for node in (part for each in self._lowered.nodes for part in each.parts):
            if node.effects.accesses or node.has(Trait.BARRIER, Trait.FENCE, Trait.DS):
                for (source, counter), place in self._places.items():
                    if self._may_rely(source, node.effects):
                        sources[node.position].append((source, counter, place))
        return sources

    def _may_rely(self, source: Effects, later: Effects) -> bool:
        found = reliance(self._site, source, later)
        if found is Reliance.IF_SAME_BUFFER:
            return not self._lowered.freedom.are_apart(source.instruction, later.instruction)
        return found is not Reliance.NEVER

    @cached_property
    def _aftermath(self) -> Aftermath:
        return Aftermath(self._site)

    def _is_wanted(self, effects: Effects, counter: str) -> bool:
        return self._aftermath.wants(effects, counter)

    def _left_by_input(self, trips: int) -> dict[int | None, dict[tuple[Hashable, str], int]]:
        """At the position of each branch of the last trip, and (under None) at its end."""
        while len(self._left) < trips:
            left: dict[int | None, dict[tuple[Hashable, str], int]] = {}
            for position, effects in enumerate(self._site.code):
                self._input.run((position, len(self._left)), effects)
                if Trait.BRANCH in effects.traits:
                    left[position] = self._input.in_order.younger()
            self._left.append(left | {None: self._input.in_order.younger()})
        return self._left[trips - 1]
