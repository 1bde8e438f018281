"""Where loaded values go and where stored data comes from, which tells flags from data.

A write under a mask leaves the other lanes their old value, so it ends only what was written under that mask.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import networkx as nx

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Role, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import (
    ControlFlow,
    is_float_arithmetic,
    is_vector,
    may_add_lanes,
)
from shadowfill.targets.amdgpu.lowering.site import EXEC, is_opaque

# The fates of a value, as bits. It reaches a compare, a scalar register or an address; it leaves the
# function as it was loaded; it ends anywhere but in matrix and dot instructions.
_DECIDES, _ESCAPES, USED = 1, 2, 4
STEERS = _DECIDES | _ESCAPES
_ANY_FATE = STEERS | USED
_OFF = 3  # shifts the fates that lanes which are now off may meet
_ALL_LANES = 1 | 1 << _OFF

_VECTORS = tuple(f"{file}{number}" for file in "va" for number in range(256))
_SPILLS = "scratch"  # stands for all of that address space, like one more register
_Fates = dict[Register, int]


def fates_of_loads(flow: ControlFlow) -> dict[Effects, int]:
    """For each vector load, whether its value `STEERS` and whether it is `USED`."""
    loads: dict[Effects, int] = {}
    at_start: dict[int, _Fates] = {}
    changed = set(flow.graph)
    while changed:
        index = max(changed)
        changed.remove(index)
        fates = _unseen() if flow.returns(index) else {}
        for successor in flow.graph[index]:
            for register, fate in at_start.get(successor, {}).items():
                fates[register] = fates.get(register, 0) | fate
        for effects in reversed(flow.blocks[index]):
            fate = _step_back(fates, effects, effects in flow.unmasked)
            if Trait.LOAD in effects.traits:
                loads[effects] = fate
        if fates != at_start.get(index):
            at_start[index] = fates
            changed.update(flow.function.predecessors[index])
    return loads


def _unseen() -> _Fates:
    return dict.fromkeys((*_VECTORS, _SPILLS), _ANY_FATE * _ALL_LANES)


def _step_back(fates: _Fates, effects: Effects, is_unmasked: bool) -> int:
    """Returns the fate of the instruction's results."""
    if is_opaque(effects) or Trait.INDEXING in effects.traits:
        fates |= _unseen()
    if not EXEC.isdisjoint(effects.writes):
        fates |= {
            register: ((fate | fate >> _OFF) & _ANY_FATE) * _ALL_LANES for register, fate in fates.items()
        }
    if Trait.SALU in effects.traits or Trait.SMEM in effects.traits:
        return 0
    result = 0
    for register in effects.writes:
        if not is_vector(register):
            result |= _DECIDES | USED
        elif fate := fates.pop(register, 0):
            result |= fate & _ANY_FATE
            if fate >> _OFF and not is_unmasked:
                fates[register] = fate >> _OFF << _OFF
    lanes = _ALL_LANES if effects.reaches_off_lanes else 1
    for registers, fate in _sources(effects, result, fates.get(_SPILLS, 0) & _ANY_FATE):
        for register in registers if fate else ():
            if register == _SPILLS or is_vector(register):
                fates[register] = fates.get(register, 0) | fate * lanes
    return result


def _sources(effects: Effects, result: int, spilled: int) -> Iterator[tuple[Iterable[Register], int]]:
    for access in effects.accesses:
        yield access.base, _DECIDES | USED
        if access.writes:
            escapes = _ESCAPES if "global" in access.spaces else 0
            reloaded = spilled if "scratch" in access.spaces else 0
            yield effects.roles.get(Role.DATA, ()), USED | escapes | reloaded
        elif access.spaces == {"scratch"}:
            yield [_SPILLS], result
    if Trait.MATRIX in effects.traits:
        return
    if Trait.DOT in effects.traits:
        result &= _DECIDES
    elif is_float_arithmetic(effects):
        result &= ~_ESCAPES
    elif effects.opcode.endswith("permute_b32"):
        yield effects.instruction.operands[1].registers, _DECIDES | USED
    yield (effects.read_set & effects.write_set if effects.accesses else effects.reads), result


def stores_of_payload(flow: ControlFlow) -> set[Effects]:
    """Integer work keeps a value payload only if all its vector operands are.

    A register's name stands for its active lanes, and the name in capitals for all of them. What a masked
    load leaves in the other lanes is the filler of a bounds check, so all of its register counts.
    """

    def transfer(payload: set[str], effects: Effects, _: int) -> None:
        if is_opaque(effects) or Trait.INDEXING in effects.traits:
            payload.clear()
        if may_add_lanes(effects):
            payload -= {register for register in _VECTORS if register.upper() not in payload}
        results = list(filter(is_vector, effects.writes))
        if results and _makes_payload(effects, payload):
            is_whole = effects in flow.unmasked or Trait.LOAD in effects.traits
            payload.update(results, map(str.upper, results) if is_whole else ())
        else:
            payload.difference_update(results, map(str.upper, results))

    return {
        effects
        for effects, payload in _without_skips(flow).facts({0: ()}, transfer)
        if Trait.STORE in effects.traits and payload.issuperset(effects.roles.get(Role.DATA, ()))
    }


def _without_skips(flow: ControlFlow) -> ControlFlow:
    """Every masked region runs, if need be with no lane on."""
    graph, blocks = flow.graph.copy(), list(flow.function.blocks)
    for index, (block, code) in enumerate(zip(flow.function.blocks, flow.blocks, strict=True)):
        if len(block.successors) == 2 and code[-1].opcode in ("s_cbranch_execz", "s_cbranch_execnz"):
            join, region = block.successors[:: 1 if code[-1].opcode == "s_cbranch_execz" else -1]
            graph.remove_edge(index, join)
            if nx.has_path(graph, region, join):
                blocks[index] = replace(block, successors=(region,))
            else:
                graph.add_edge(index, join)
    return ControlFlow(replace(flow.function, blocks=tuple(blocks)), flow.blocks)


def _makes_payload(effects: Effects, payload: set[str]) -> bool:
    if effects.accesses:  # what was spilled may have been anything
        return all(access.spaces != {"scratch"} for access in effects.accesses)
    if Trait.MATRIX in effects.traits or is_float_arithmetic(effects):
        return True
    sources = list(filter(is_vector, effects.reads))
    return bool(sources) and payload.issuperset(sources)
