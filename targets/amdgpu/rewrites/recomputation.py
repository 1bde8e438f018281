"""Computes a value again in each iteration, where that is cheaper than reloading it or holding it."""

from collections.abc import Iterator, Mapping

from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.lowering.dataflow import is_vector
from shadowfill.targets.amdgpu.rewrites.entry_values import Value, values_of
from shadowfill.targets.amdgpu.rewrites.lifting import FILES, lift, making
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite
from shadowfill.targets.amdgpu.rewrites.slots import Spill
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, Operation, SsaLoop, Word


def recomputed(
    loop: SsaLoop, site: LoopSite, spills: Mapping[Effects, Spill], at_entry: Mapping[str, Value]
) -> Iterator[Edit]:
    """Reloads of what one instruction makes from values that the loop holds anyway."""
    accesses = {each: spills[each.effects] for each in loop.body if each.effects in spills}
    stored = {slot for spill in accesses.values() if spill.is_store for slot in spill.slots}
    held = _held(loop, at_entry)
    for reload, spill in accesses.items():
        (slot, *more), is_whole = spill.slots, reload.effects in (site.in_all_lanes or ())
        if more or slot in stored or slot not in at_entry or not is_whole:
            continue
        if operation := _computing(reload.results[0], at_entry[slot], held):
            yield Edit(replaced={reload: [operation]})


def released(loop: SsaLoop, site: LoopSite, at_entry: Mapping[str, Value]) -> Iterator[Edit]:
    """Each frees the VGPR of an invariant that one instruction reads, by computing it just before that."""
    held, needed, taken = _held(loop, at_entry), set[Word](), set[Operation]()
    whole = {each for each in loop.body if each.effects in (site.in_all_lanes or ())}
    for value, word in [*held.items()]:
        user, *others = loop.users[word]
        if others or not user or user not in whole or user in taken or word in needed:
            continue
        is_alone = all(len(port.reads) == 1 and port.files for port in user.ports if word in port.reads)
        new = Word(word.home)
        if is_alone and is_vector(word.home) and (operation := _computing(new, value, held)):
            del held[value]
            needed.update(operation.sources)
            taken.add(user)
            yield Edit(replaced={user: [operation, user.reading({word: new})]})


def _held(loop: SsaLoop, at_entry: Mapping[str, Value]) -> dict[Value, Word]:
    return {value: word for word, value in values_of(loop, at_entry).items() if word in loop.lasting}


def _computing(result: Word, value: Value, held: Mapping[Value, Word]) -> Operation | None:
    maker = value.maker
    if not maker or len(maker.writes) != 1 or not held.keys() >= {*value.sources.values()}:
        return None
    sources = {register: held[source] for register, source in value.sources.items()}
    pairs = (*sources.items(), (maker.writes[0], result))
    if any(name[0] not in FILES or is_vector(name) != is_vector(word.home) for name, word in pairs):
        return None
    operation = lift(maker, sources)
    is_free = operation.is_pure and all(port.files for port in operation.ports)
    return making(operation, result) if is_free and not operation.ports[0].reads[0] else None
