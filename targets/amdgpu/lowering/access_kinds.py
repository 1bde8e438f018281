"""Sorts a function's accesses into the kinds of docs/memory-model.md."""

import re
from collections.abc import Iterator, Mapping
from enum import Flag, auto
from functools import lru_cache

import networkx as nx

from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Access, Effects, Space, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import ControlFlow
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.lowering.uniformity import argument_loads, barriers_are_uniform
from shadowfill.targets.amdgpu.lowering.value_flow import STEERS, USED, fates_of_loads, stores_of_payload
from shadowfill.targets.amdgpu.machine import Machine

_WIDEST_ATOMIC = 8  # bytes
_NEVER_ATOMIC = re.compile(r"^s_|^ds_(read|write)2|_tr_|format|^image")
_CACHE_CONTROLS = ("buffer_inv", "buffer_wb", "s_dcache")
_FUNCTIONS_REMEMBERED = 8


class AccessKind(Flag):
    NONE = 0
    SHARED = auto()  # touches memory that another wave may write or read
    BARRIER = auto()
    SYNCHRONISING = auto()
    CACHE_CONTROL = auto()
    ACQUIRE = auto()
    RELEASE = auto()
    RISES = auto()  # a plain global or scalar load for which no barrier orders a write
    ARGUMENT = auto()  # a scalar load from the kernel's arguments


def kind_of(site: Site, effects: Effects) -> AccessKind:
    """An access goes by its line, which it keeps when its registers change."""
    if not effects.accesses and effects.traits.isdisjoint((Trait.BARRIER, Trait.FENCE)):
        return AccessKind.NONE
    return _kinds(site.machine, site.function)[effects.instruction.line]


def spaces_of(site: Site, effects: Effects, access: Access) -> frozenset[Space]:
    return access.spaces if AccessKind.ARGUMENT in kind_of(site, effects) else _spaces(access)


def _spaces(access: Access) -> frozenset[Space]:
    return access.spaces - {"constant"} | {"global"} if "constant" in access.spaces else access.spaces


def _shared_spaces(effects: Effects) -> frozenset[Space]:
    return frozenset(space for access in effects.accesses for space in _spaces(access) if space != "scratch")


@lru_cache(_FUNCTIONS_REMEMBERED)
def _kinds(machine: Machine, function: Function) -> Mapping[int, AccessKind]:
    flow = ControlFlow(function, [list(map(machine.decode, block.instructions)) for block in function.blocks])
    kinds = {effects: _plain_kind(effects) for effects in flow.code}
    for effects in argument_loads(flow):
        if kinds[effects] == AccessKind.SHARED:
            kinds[effects] = AccessKind.ARGUMENT
    for kind, find in ((AccessKind.ACQUIRE, _acquires), (AccessKind.RELEASE, _releases)):
        for effects in list(find(flow, kinds, machine.isa)):
            kinds[effects] |= kind
    for effects in list(_rising_loads(flow, kinds)):
        kinds[effects] |= AccessKind.RISES
    return {effects.instruction.line: kind for effects, kind in kinds.items()}


def _plain_kind(effects: Effects) -> AccessKind:
    if Trait.BARRIER in effects.traits:
        return AccessKind.BARRIER
    if effects.opcode.startswith(_CACHE_CONTROLS):
        return AccessKind.CACHE_CONTROL
    if effects.accesses and Trait.SYNCHRONISING in effects.traits:
        return AccessKind.SHARED | AccessKind.SYNCHRONISING
    return AccessKind.SHARED if _shared_spaces(effects) else AccessKind.NONE


def _is_narrow(effects: Effects) -> bool:
    if len(effects.accesses) != 1 or _NEVER_ATOMIC.search(effects.opcode) or not _shared_spaces(effects):
        return False
    return all(size <= _WIDEST_ATOMIC for _, size in effects.accesses[0].ranges or ())


def _acquires(flow: ControlFlow, kinds: Mapping[Effects, AccessKind], isa: str) -> Iterator[Effects]:
    loads = [effects for effects in kinds if Trait.LOAD in effects.traits and _is_narrow(effects)]
    fates = fates_of_loads(flow) if loads else {}
    written = {
        space for one in kinds for access in one.accesses if access.writes for space in _spaces(access)
    }
    for load in loads:
        spaces = _shared_spaces(load)
        has_no_bits = "lds" in spaces or isa == "gfx90a"  # at workgroup scope
        is_written = flow.has_unseen_code or not written.isdisjoint(spaces)
        if fates[load] & STEERS or (
            fates[load] & USED and has_no_bits and is_written and not flow.is_snippet
        ):
            yield load


def _releases(flow: ControlFlow, kinds: Mapping[Effects, AccessKind], isa: str) -> Iterator[Effects]:
    stores = [effects for effects in kinds if Trait.STORE in effects.traits and _is_narrow(effects)]
    payload = stores_of_payload(flow) if stores else set()
    readers = (
        effects for effects, kind in kinds.items() if kind & (AccessKind.ACQUIRE | AccessKind.SYNCHRONISING)
    )
    watched = {space for effects in readers for space in _shared_spaces(effects)}
    if isa == "gfx90a":
        watched.add("global")
    for store in stores:
        is_watched = flow.has_unseen_code or not watched.isdisjoint(_shared_spaces(store))
        if store not in payload or (is_watched and not flow.is_snippet):
            yield store


def _rising_loads(flow: ControlFlow, kinds: Mapping[Effects, AccessKind]) -> Iterator[Effects]:
    barriers = [effects for effects, kind in kinds.items() if AccessKind.BARRIER in kind]
    if flow.has_unseen_code or not barriers:
        return
    late = _after_writes(flow, kinds)
    racing = {effects for effects in late if AccessKind.SHARED in kinds[effects]}
    if late.isdisjoint(barriers) or barriers_are_uniform(flow, racing):
        for effects, kind in kinds.items():
            is_plain = kind & ~AccessKind.ACQUIRE == AccessKind.SHARED and not any(
                one.writes for one in effects.accesses
            )
            if is_plain and _shared_spaces(effects) == {"global"} and effects not in late:
                yield effects


def _after_writes(flow: ControlFlow, kinds: Mapping[Effects, AccessKind]) -> set[Effects]:
    """All that can run after a global store, a synchronising access or a cache control."""

    def is_write(effects: Effects) -> bool:
        stores = any(access.writes and "global" in _spaces(access) for access in effects.accesses)
        return stores or bool(kinds[effects] & (AccessKind.SYNCHRONISING | AccessKind.CACHE_CONTROL))

    late: set[Effects] = set()
    writing = []
    for index, block in enumerate(flow.blocks):
        first = next((position for position, effects in enumerate(block) if is_write(effects)), None)
        if first is not None:
            late.update(block[first + 1 :])
            writing.append(index)
    for index in {target for _, target in nx.edge_dfs(flow.graph, writing)}:
        late.update(flow.blocks[index])
    return late
