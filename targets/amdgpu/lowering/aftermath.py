"""What the code after a block may rely on having completed."""

from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.inflight import counts_of
from shadowfill.targets.amdgpu.lowering.memory import Reliance, reliance
from shadowfill.targets.amdgpu.lowering.site import Site


class Aftermath:
    def __init__(self, site: Site):
        self._site = site
        self._later = {counter: self._exposed(counter) for counter in site.machine.counters}

    def wants(self, source: Effects, counter: str) -> bool:
        """Whether code after the block may rely on `source` before a wait has emptied the counter."""
        later = self._later[counter]
        results = source.write_set if Trait.LOAD in source.traits else frozenset()
        return later is None or any(
            not results.isdisjoint(effects.reads + effects.writes)
            or reliance(self._site, source, effects) is not Reliance.NEVER
            for effects in later
        )

    def _exposed(self, counter: str) -> list[Effects] | None:
        """What runs after the block until a wait covers all of it; None if that could be anything."""
        site = self._site
        if site.falls_off:
            return None
        exposed, seen, unvisited = [], set(site.exits), list(site.exits)
        while unvisited:
            index = unvisited.pop()
            if index == site.index:
                return None
            issued = 0
            for effects in site.blocks[index]:
                if Trait.WAITCNT in effects.traits and waits_for(effects).get(counter, issued + 1) <= issued:
                    break
                counts = counts_of(site.machine, effects)
                issued += any(count.counter == counter and count.in_order for count in counts)
                exposed.append(effects)
            else:
                if site.is_open_ended(index):
                    return None
                following = set(site.function.blocks[index].successors) - seen
                seen |= following
                unvisited += following
        return exposed
