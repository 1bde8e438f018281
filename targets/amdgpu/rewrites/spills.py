"""Holds in a register what the loop reloads from scratch memory, and drops the stores that nothing reads."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

import networkx as nx

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.site import is_opaque
from shadowfill.targets.amdgpu.rewrites.clusters import Clusters
from shadowfill.targets.amdgpu.rewrites.invariants import whole_loop
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, Operation, SsaLoop, Stretch, Word

_SPILL = re.compile(r"scratch_(load|store)_dword(x[234])?")
_COUNTER = "vmcnt"


def slots_of(effects: Effects) -> dict[int, Register]:
    """For a plain access to a constant scratch address: the register that goes with each dword."""
    instruction = effects.instruction
    if not _SPILL.fullmatch(effects.opcode) or instruction.modifiers.keys() - {"offset"}:
        return {}
    named = [operand.registers for operand in instruction.operands if operand.text != "off"]
    offset = instruction.modifiers.get("offset", 0)
    is_slot = len(named) == 1 and isinstance(offset, int) and offset % 4 == 0
    return dict(enumerate(named[0], offset // 4)) if is_slot and isinstance(offset, int) else {}


def has_spills(site: LoopSite) -> bool:
    """In the loop, and nothing else in the kernel reaches scratch."""
    if not site.function.descriptor or not any(map(slots_of, site.code)) or site.flow.has_unseen_code:
        return False
    reaching = (one for one in site.flow.code if any("scratch" in each.spaces for each in one.accesses))
    return all(map(slots_of, reaching))


def unspilled(loop: SsaLoop, clusters: Clusters, site: LoopSite) -> Iterator[Edit]:
    """A reload gives way to the word that was stored, or else runs before the loop if it may."""
    loads = {each for each in loop.body if Trait.LOAD in each.effects.traits and slots_of(each.effects)}
    stored = {slot for each in loop.body if each not in loads for slot in slots_of(each.effects)}
    at_entry, moments = _slots_at_entry(site), whole_loop(loop, clusters)
    for stretch in loop.stretches[1:]:
        held: dict[int, Word] = {}
        for operation in stretch.operations:
            slots = slots_of(operation.effects)
            if not slots or operation.effects not in (site.in_all_lanes or ()):
                continue
            if operation not in loads:
                held.update(zip(slots, operation.sources, strict=False))
                continue
            results = dict(zip(slots, operation.results, strict=True))
            for slot, word in results.items():
                if slot not in stored and (slot, word.home) in at_entry and _restores(loop, stretch, word):
                    held[slot] = stretch.start[word.home]
            same = {word: held[slot] for slot, word in results.items() if slot in held}
            may_hoist = site.has_room_before and stored.isdisjoint(slots)
            if len(same) == len(results) and all(clusters.merge(*pair) for pair in same.items()):
                yield Edit(same, {operation: ()})
            elif may_hoist and all(clusters.prolong(word, moments) for word in results.values()):
                yield Edit(replaced={operation: ()}, before=[operation])
                held.update(results)


def without_dead_stores(loop: SsaLoop, site: LoopSite) -> SsaLoop:
    later = {index for start in site.exits for index in nx.dfs_preorder_nodes(site.flow.graph, start)}
    code = [each.effects for each in loop.operations]
    code += [effects for index in later.difference(site.trip) for effects in site.blocks[index]]
    read = {slot for effects in code if Trait.LOAD in effects.traits for slot in slots_of(effects)}
    dead = (each for each in loop.body if (slots := slots_of(each.effects)) and read.isdisjoint(slots))
    replaced: dict[Operation, Sequence[Operation]] = dict.fromkeys(dead, ())
    return loop.edited([Edit(replaced=replaced)]) if replaced else loop


def _restores(loop: SsaLoop, stretch: Stretch, word: Word) -> bool:
    """Whether each iteration leaves this word in its register, and so finds it there."""
    register = word.home
    others = (each for each in loop.stretches[1:] if each is not stretch)
    is_passed_on = all(
        register in each.end and each.end[register] is each.start.get(register) for each in others
    )
    return is_passed_on and stretch.end.get(register) is word and register in stretch.start


def _slots_at_entry(site: LoopSite) -> set[tuple[int, Register]]:
    """The registers that hold what a slot does, however the loop is entered."""

    def track(equal: set[tuple[int, Register]], effects: Effects, _: int) -> None:
        slots = slots_of(effects)
        changed = slots if Trait.STORE in effects.traits else {}
        equal -= {
            one for one in equal if one[0] in changed or one[1] in effects.write_set or is_opaque(effects)
        }
        equal.update(slots.items() if effects in site.flow.unmasked else ())

    starts, ends = site.flow.settle({0: ()}, track), []
    for index in site.entries:
        ends.append(set(starts.get(index, ())))
        for effects in site.blocks[index]:
            track(ends[-1], effects, index)
    return set.intersection(*ends) if ends else set()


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
    for is_reload, run in groupby(before, key=lambda effects: bool(slots_of(effects))):
        yield from run
        if is_reload:
            yield site.machine.decode(parse_instruction(f"s_waitcnt {_COUNTER}(0)"))
