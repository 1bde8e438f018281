"""Adds a copy where a register that the loop carries would tie a late reader to the next iteration's loads.

Such a register is read both on the way to a load from memory and long after it. As it has one value at
a time, the next iteration could not start before that late read. A copy can have a register for each
iteration under way.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache

import networkx as nx

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.rewrites.lifting import copy_of
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, Operation, SsaLoop, Word
from shadowfill.targets.amdgpu.rewrites.variables import Variable

_MANY_READERS = 4  # to run them all early would take more registers than the copy


def decoupled(loop: SsaLoop, machine: Machine) -> Iterator[SsaLoop]:
    """With one more copy each time."""
    for register in loop.stretches[0].end:
        if late := _late_readers(loop, register):
            yield (loop := loop.edited([_with_copy(loop, machine, register, late)]))


def _late_readers(loop: SsaLoop, register: Register) -> set[Operation]:
    passed = (side.get(register) for each in loop.inner for side in (each.start, each.end))
    words = set(filter(None, passed))
    writers = [loop.maker[word] for word in words if word in loop.maker]
    if not writers or not all(one.is_pure for one in writers):
        return set()
    early, waiting = early_operations(loop), _waiting_operations(loop)
    late = {one for word in words for one in loop.users[word] if one and one not in early}
    is_tied = len(late) >= _MANY_READERS or not late.isdisjoint(waiting)
    is_counter = early.issuperset(writers) and waiting.isdisjoint(writers)
    return late if is_tied and is_counter and all(_can_read_a_copy(one, words) for one in late) else set()


@lru_cache(maxsize=1)
def early_operations(loop: SsaLoop) -> set[Operation]:
    """Those that lead to a load from memory, or to a branch."""
    return _reached(loop, filter(_starts_iteration, loop.body), backwards=True)


@lru_cache(maxsize=1)
def _waiting_operations(loop: SsaLoop) -> set[Operation]:
    """The accesses, and what follows from them."""
    return _reached(loop, (one for one in loop.body if one.effects.accesses), backwards=False)


def _starts_iteration(operation: Operation) -> bool:
    effects = operation.effects
    loads = any("global" in one.spaces and not one.writes for one in effects.accesses)
    return loads or Trait.BRANCH in effects.traits


def _reached(loop: SsaLoop, starts: Iterable[Operation], *, backwards: bool) -> set[Operation]:
    """Along the flow of values, which a load ends if it goes `backwards`."""
    graph: nx.DiGraph[Operation | Word | Register] = nx.DiGraph()
    for stretch in loop.inner:
        graph.add_edges_from(stretch.start.items())
        graph.add_edges_from((word, register) for register, word in stretch.end.items())
    for one in loop.body:
        graph.add_edges_from((word, one) for word in one.sources)
        graph.add_edges_from((one, word) for word in one.results if one.is_pure or not backwards)
    graph.add_nodes_from(starts := list(starts))
    layers = nx.bfs_layers(graph.reverse(copy=False) if backwards else graph, starts)
    return {node for layer in layers for node in layer if isinstance(node, Operation)}


def _can_read_a_copy(reader: Operation, words: set[Word]) -> bool:
    ports = (port for port in reader.ports if not words.isdisjoint(port.reads))
    return all(port.files and len(port.reads) <= 2 and not any(port.writes) for port in ports)


def _with_copy(loop: SsaLoop, machine: Machine, register: Register, late: set[Operation]) -> Edit:
    """The copy is made anew at the loop's start and behind each write. One that nothing reads goes."""
    uses, home = [(1, True)], loop.stretches[0].end[register].home
    for number, stretch in enumerate(loop.inner, 1):
        for one in stretch.operations:
            uses += [(number, False)] * (one in late) + [(number, True)] * (
                stretch.end.get(register) in one.results
            )
    variable, replaced = Variable(loop, f"copy of {register}", home, uses), dict[Operation, list[Operation]]()
    for number, stretch in enumerate(loop.inner, 1):
        old, new = stretch.start.get(register), stretch.end.get(register)
        first = [copy_of(machine, old)] if old and number == 1 else []
        if first:
            variable.held[number] = first[0].results[0]
        same = {old: variable.held[number]} if old and number in variable.held else {}
        for one in stretch.operations:
            code, first = [*first, one.reading(same) if one in late else one], []
            if new and new in one.results:
                code.append(copy_of(machine, new))
                same[new] = variable.held[number] = code[-1].results[0]
            replaced |= {one: code} if code != [one] else {}
    return replace(variable.passing(), replaced=replaced)
