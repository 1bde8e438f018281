"""Moves in front of the loop what is the same in every iteration."""

from collections.abc import Iterator

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.lowering.inflight import in_flight_at_entry, resume
from shadowfill.targets.amdgpu.rewrites.clusters import Clusters, span
from shadowfill.targets.amdgpu.rewrites.lifting import FILES
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, SsaLoop


def hoisted(loop: SsaLoop, clusters: Clusters, *, vectors: bool) -> Iterator[Edit]:
    """The results of each then hold a register for the whole loop: a vector one only with `vectors`."""
    invariant, at_entry = set(loop.invariant), loop.stretches[0].start
    moments = whole_loop(loop)
    for operation in loop.body:
        if not operation.is_pure or not invariant.issuperset(operation.sources):
            continue
        flags = [word for word in operation.results if register_file(word.home) not in FILES]
        results = [word for word in operation.results if word not in flags]
        if any(loop.users[flag] or flag.home in at_entry for flag in flags):
            continue
        if not vectors and any(is_vector(word.home) for word in results):
            continue
        if all(clusters.prolong(word, moments) for word in results):
            invariant.update(results)
            yield Edit(replaced={operation: ()}, before=[operation])


def whole_loop(loop: SsaLoop) -> int:
    """The moments from the end of the code in front of it to the start of that behind it."""
    start = 2 * len(loop.stretches[0].operations) + 2
    return span(start, start + 2 + 2 * len(loop.body) + 4 * len(loop.inner))


def wait_for(site: LoopSite, registers: frozenset[Register]) -> list[str]:
    """The weakest wait, if one is needed, after which no load from before the loop has these to fill."""
    in_flight = in_flight_at_entry(site)
    counters, counts = resume(site.machine, in_flight), dict[str, int]()
    for effects, counter in in_flight:
        if not registers.isdisjoint(effects.writes):
            count = min(counters.count_for(effects, counter) or 0, site.machine.counters[counter] - 1)
            counts[counter] = min(count, counts.get(counter, count))
    words = [f"{counter}({counts[counter]})" for counter in site.machine.counters if counter in counts]
    return [f"s_waitcnt {' '.join(words)}"] if words else []
