"""The waits that a loop needs once spill accesses have left it."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite

_COUNTER = "vmcnt"


def recounted(
    site: LoopSite, blocks: Mapping[int, Sequence[Effects]], gone: Collection[Effects]
) -> dict[int, list[Effects]]:
    """The `blocks`, and any others, with waits that complete as much now that some accesses are `gone`."""
    machine, depth = site.machine, site.machine.counters[_COUNTER] + 1
    # For each n, the most that are gone of the n youngest accesses.
    starts, changed = {0: (0,) * depth}, {0}
    fewer: dict[Effects, int] = {}
    while changed:
        index = changed.pop()
        missing = starts[index]
        for effects in site.blocks[index]:
            if (count := waits_for(effects).get(_COUNTER)) is not None:
                fewer[effects] = missing[min(count, depth - 1)]
            if any(each.counter == _COUNTER for each in machine.counts(effects)):
                missing = (0, *(number + (effects in gone) for number in missing[:-1]))
        for to in site.function.blocks[index].successors:
            joined = tuple(map(max, missing, starts.get(to, missing)))
            if joined != starts.get(to):
                starts[to] = joined
                changed.add(to)

    def tightened(effects: Effects) -> Effects:
        if not fewer.get(effects):
            return effects
        counts = waits_for(effects)
        counts[_COUNTER] -= fewer[effects]
        text = " ".join(("s_waitcnt", *(f"{name}({count})" for name, count in counts.items())))
        return machine.decode(replace(parse_instruction(text), line=effects.instruction.line))

    outside = {index: code for index, code in enumerate(site.blocks) if any(map(fewer.get, code))}
    return {index: [*map(tightened, code)] for index, code in {**outside, **blocks}.items()}


def with_reload_waits(site: LoopSite, before: Sequence[Effects]) -> Iterator[Effects]:
    """Each run of hoisted reloads is complete before anything else runs."""
    for is_reload, run in groupby(before, key=lambda effects: Trait.LOAD in effects.traits):
        yield from run
        if is_reload:
            yield site.machine.decode(parse_instruction(f"s_waitcnt {_COUNTER}(0)"))
