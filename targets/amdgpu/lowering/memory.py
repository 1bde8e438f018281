"""The rules of docs/memory-model.md: which pairs keep their order, and which their completion."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache
from itertools import product

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Access, Effects, Space, Trait
from shadowfill.targets.amdgpu.lowering.access_kinds import AccessKind, kind_of, spaces_of
from shadowfill.targets.amdgpu.lowering.site import (
    Site,
    is_opaque,
    is_uniform,
    leaves_function,
    track_uniform,
)


@dataclass(frozen=True)
class AccessAddress:
    """An access whose `base` stands for the values of its base registers, not for their names."""

    access: Access
    spaces: frozenset[Space]
    base: Hashable
    is_uniform: bool


def addresses(site: Site, trace: Sequence[Effects]) -> Iterator[list[AccessAddress]]:
    uniform = set(site.uniform_at_entry)
    writer: dict[Register, int] = {}
    for position, effects in enumerate(trace):
        if site.is_path:  # a write may leave lanes as they were
            uniform.clear()
        yield [
            AccessAddress(
                access,
                spaces_of(site, effects, access),
                (access.form, *((register, writer.get(register)) for register in access.base)),
                is_uniform(uniform, access.base),
            )
            for access in effects.accesses
        ]
        track_uniform(uniform, effects)
        writer |= dict.fromkeys(effects.writes, position)


def may_conflict(first: AccessAddress, second: AccessAddress, assume_no_alias: bool) -> bool:
    """Behind a base that differs by lane, one lane's offset can meet another lane's."""
    one, other = first.access, second.access
    if not (one.writes or other.writes) or first.spaces.isdisjoint(second.spaces):
        return False
    assume_no_alias &= "constant" not in one.spaces  # a later store spells a scalar load's address otherwise
    if first.base != second.base:
        return not assume_no_alias or (one.form, one.base) == (other.form, other.base)
    if one.ranges is None or other.ranges is None or not (first.is_uniform or assume_no_alias):
        return True
    return any(
        start < other_start + other_size and other_start < start + size
        for start, size in one.ranges
        for other_start, other_size in other.ranges
    )


@cache
def is_ordered(first: AccessKind, second: AccessKind) -> bool:
    """Whether two accesses or barriers keep their order whatever their addresses."""
    if not first & (AccessKind.SHARED | AccessKind.BARRIER) or not second & (
        AccessKind.SHARED | AccessKind.BARRIER
    ):
        return False
    if AccessKind.SYNCHRONISING in first | second or AccessKind.BARRIER in second:
        return True
    if AccessKind.BARRIER in first:
        return AccessKind.RISES not in second
    is_handover = AccessKind.RELEASE in first and AccessKind.ACQUIRE in second
    return AccessKind.ACQUIRE in first or AccessKind.RELEASE in second or is_handover


class Reliance(Enum):
    """Assembly does not say why a wait exists: whether a later instruction may be what it was for."""

    NEVER = auto()
    IF_OVERLAPPING = auto()
    IF_SAME_BUFFER = auto()  # a copy to LDS; no promise of the user's lifts this
    ALWAYS = auto()


def reliance(site: Site, source: Effects, later: Effects) -> Reliance:
    if Trait.FENCE in later.traits or leaves_function(later):
        is_code = is_opaque(later) or not later.instruction.mnemonic.startswith(".")
        return Reliance.ALWAYS if is_code else Reliance.NEVER
    first, second = kind_of(site, source), kind_of(site, later)
    if AccessKind.CACHE_CONTROL in first:
        is_seen = later.accesses or AccessKind.BARRIER in second or later.opcode.startswith("s_endpgm")
        return Reliance.ALWAYS if is_seen else Reliance.NEVER
    if Trait.LDS_DMA in source.traits and Trait.DS in later.traits:
        return Reliance.ALWAYS if is_ordered(first, second) else Reliance.IF_SAME_BUFFER
    if AccessKind.SYNCHRONISING not in first | second and _share_a_queue(source, later):
        return Reliance.NEVER
    if is_ordered(first, second):
        return Reliance.ALWAYS
    found = Reliance.NEVER
    # Addresses of such different kinds cannot be compared, whatever the user promises.
    is_mixed = Trait.LDS_DMA in source.traits or Trait.FLAT in source.traits ^ later.traits
    for one, other in product(source.accesses, later.accesses):
        shared = spaces_of(site, source, one) & spaces_of(site, later, other)
        if one.writes and other.writes and "global" in shared:
            return Reliance.ALWAYS
        if shared and (one.writes or other.writes):
            found = Reliance.ALWAYS if is_mixed else Reliance.IF_OVERLAPPING
    return found


def _share_a_queue(source: Effects, later: Effects) -> bool:
    """LDS works in order, and a vector load is served after the vector accesses before it."""
    if Trait.DS in source.traits:
        return Trait.DS in later.traits
    return overwrites_in_order(source, later) and later.traits.isdisjoint((Trait.STORE, Trait.ATOMIC))


def overwrites_in_order(load: Effects, later: Effects) -> bool:
    """One vector load may overwrite another's result without a wait."""
    return all(Trait.VMEM in one.traits and Trait.FLAT not in one.traits for one in (load, later))
