"""What the registers and spill slots hold as a loop starts, and how that was computed."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import networkx as nx

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.lowering.site import EXEC, is_opaque
from shadowfill.targets.amdgpu.rewrites.lifting import copied_registers
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.slots import Spill
from shadowfill.targets.amdgpu.rewrites.ssa import SsaLoop, Word


@dataclass(frozen=True, eq=False)
class Value:
    """The first result of its `maker`, whose registers held the `sources`. Else nothing is known of it."""

    maker: Effects | None = None
    sources: Mapping[Register, "Value"] = field(default_factory=dict)


def values_at_entry(site: LoopSite, spills: Mapping[Effects, Spill]) -> dict[str, Value]:
    """By register or slot. Two that hold one value have one object."""
    graph, ends = site.flow.graph, dict[int, dict[str, Value]]()
    cycles = {index: blocks for blocks in nx.strongly_connected_components(graph) for index in blocks}

    def met(sources: list[int]) -> dict[str, Value]:
        first, *others = [ends[index] for index in sources if index in ends] or [{}]
        return {name: value for name, value in first.items() if all(one.get(name) is value for one in others)}

    leading = nx.ancestors(graph, site.index)
    for index in filter(leading.__contains__, reversed([*nx.dfs_postorder_nodes(graph, 0)])):
        sources = [*site.function.predecessors[index]]
        held = met(sources)
        if not ends.keys() >= cycles[index].intersection(sources):
            for effects in (one for block in cycles[index] for one in site.blocks[block]):
                spill = spills.get(effects)
                changed = (*effects.writes, *(spill.slots if spill and spill.is_store else ()))
                for name in [*held] if is_opaque(effects) else changed:
                    held.pop(name, None)
        for effects in site.blocks[index]:
            _run(held, effects, spills.get(effects), has_all_lanes=effects in site.flow.unmasked)
        ends[index] = held
    return met(site.entries)


def values_of(loop: SsaLoop, at_entry: Mapping[str, Value]) -> dict[Word, Value]:
    """For the words that enter the loop, and their copies in front of it."""
    first = loop.stretches[0]
    found = {word: at_entry[register] for register, word in first.start.items() if register in at_entry}
    for operation in first.operations:
        found |= {result: found[source] for result, source in operation.copied if source in found}
        if (slot := operation.slot) and slot in at_entry:
            found[operation.results[0]] = at_entry[slot]
    return found


def _run(held: dict[str, Value], effects: Effects, spill: Spill | None, *, has_all_lanes: bool) -> None:
    if is_opaque(effects):
        held.clear()
    sources = {name: held.setdefault(name, Value()) for name in effects.reads if name not in EXEC}
    moves = copied_registers(effects)
    if spill:
        moves = [(slot, one) if spill.is_store else (one, slot) for slot, one in spill.slots.items()]
    made = {register: Value() for register in effects.writes}
    is_computed = Trait.LANEWISE in effects.traits or Trait.SALU in effects.traits
    if is_computed and effects.writes and "mode" not in sources:
        made[effects.writes[0]] = Value(effects, sources)
    made |= {result: held.setdefault(source, Value()) for result, source in moves}
    is_partial = not has_all_lanes and any(map(is_vector, (*effects.writes, *effects.reads)))
    held.update({name: Value() for name in made} if is_partial else made)
