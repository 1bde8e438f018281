"""The rules of memory: what may alias, what stays between barriers, and what must be complete when."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Access, Effects, Space, Trait
from shadowfill.targets.amdgpu.lowering.site import (
    Site,
    is_opaque,
    is_uniform,
    leaves_function,
    track_uniform,
)


@dataclass(frozen=True)
class Address:
    """An access whose `base` stands for the values of its base registers, not for their names."""

    access: Access
    spaces: frozenset[Space]
    base: Hashable
    is_uniform: bool


def spaces_of(site: Site, access: Access) -> frozenset[Space]:
    if "constant" in access.spaces and not site.has_constant_scalar_memory:
        return frozenset({"global"})
    return access.spaces


def addresses(site: Site, trace: Sequence[Effects]) -> Iterator[list[Address]]:
    uniform = set(site.uniform_at_entry)
    writer: dict[Register, int] = {}
    for position, effects in enumerate(trace):
        yield [
            Address(
                access,
                spaces_of(site, access),
                (access.form, *((register, writer.get(register)) for register in access.base)),
                is_uniform(uniform, access.base),
            )
            for access in effects.accesses
        ]
        track_uniform(uniform, effects)
        writer |= dict.fromkeys(effects.writes, position)


def may_conflict(first: Address, second: Address, assume_no_alias: bool) -> bool:
    """Behind a base that differs by lane, one lane's offset can meet another lane's."""
    one, other = first.access, second.access
    if not (one.writes or other.writes) or first.spaces.isdisjoint(second.spaces):
        return False
    if first.base != second.base:
        return not assume_no_alias or (one.form, one.base) == (other.form, other.base)
    if one.ranges is None or other.ranges is None or not (first.is_uniform or assume_no_alias):
        return True
    return any(
        start < other_start + other_size and other_start < start + size
        for start, size in one.ranges
        for other_start, other_size in other.ranges
    )


def ignores_barriers(site: Site, effects: Effects) -> bool:
    """True of a scalar load from memory that the kernel does not write, and of all that is no access."""
    is_plain = Trait.SYNCHRONISING not in effects.traits
    return is_plain and all(spaces_of(site, access) == {"constant"} for access in effects.accesses)


def may_rise_above_barriers(site: Site, effects: Effects) -> bool:
    """With no store before it, a barrier orders no write that a plain global load could see."""
    is_global_load = all(access.spaces == {"global"} and not access.writes for access in effects.accesses)
    return is_global_load and Trait.SYNCHRONISING not in effects.traits and not site.may_follow_store


def relies_on_completion(site: Site, source: Effects, later: Effects) -> bool:
    """Assembly does not say why a wait exists: in these cases `later` may be what it was for."""
    if Trait.FENCE in later.traits or leaves_function(later):
        return is_opaque(later) or not later.instruction.mnemonic.startswith(".")
    if ignores_barriers(site, source):
        return False
    if Trait.BARRIER in later.traits or Trait.SYNCHRONISING in later.traits:
        return True
    if ignores_barriers(site, later):
        return Trait.LDS_DMA in source.traits and Trait.DS in later.traits
    if Trait.SYNCHRONISING in source.traits:
        return True
    in_order = site.machine.counts(source) == site.machine.counts(later) and Trait.FLAT not in source.traits
    for one in source.accesses:
        for other in later.accesses:
            overlap = (one.writes or other.writes) and spaces_of(site, one) & spaces_of(site, other)
            if (overlap and not in_order) or (one.writes and other.writes and "global" in other.spaces):
                return True
    return False


def overwrites_in_order(load: Effects, later: Effects) -> bool:
    """One vector load may overwrite another's result without a wait."""
    return all(Trait.VMEM in one.traits and Trait.FLAT not in one.traits for one in (load, later))
