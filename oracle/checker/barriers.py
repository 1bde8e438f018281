"""Finds the barriers at which no wave can hand over data in global memory."""

import re
from itertools import takewhile

from shadowfill.oracle.checker.dataflow import reached
from shadowfill.oracle.checker.segments import Side
from shadowfill.oracle.checker.uniformity import Uniformity
from shadowfill.targets.amdgpu.effects import Effects, Trait

_CACHE_CONTROL = re.compile(r"buffer_(inv|wb).*|s_dcache_.*")


def is_cache_control(effects: Effects) -> bool:
    return bool(_CACHE_CONTROL.fullmatch(effects.opcode))


def _may_publish(effects: Effects) -> bool:
    """An acquire counts too: the barrier passes on what another workgroup has written."""
    return (
        not effects.traits.isdisjoint((Trait.OPAQUE, Trait.SYNCHRONISING))
        or any(access.writes and "global" in access.spaces for access in effects.accesses)
        or is_cache_control(effects)
    )


def _may_be_barrier(effects: Effects) -> bool:
    return Trait.BARRIER in effects.traits or Trait.OPAQUE in effects.traits


def quiet_barriers(side: Side, uniformity: Uniformity) -> set[Effects]:
    """Those for which no write can come before a barrier that may pair with them."""
    if side.is_called:  # the caller may have written
        return set()
    edges = [block.successors for block in side.function.blocks]
    written = reached(edges, (at for at, block in enumerate(side.blocks) if any(map(_may_publish, block))))
    quiet, is_any_loud = set(), False
    for index, block in enumerate(side.blocks):
        is_written = index in written
        for effects in block:
            is_written = is_written or _may_publish(effects)
            if _may_be_barrier(effects):
                is_any_loud |= is_written
                if not is_written:
                    quiet.add(effects)
    return quiet if not is_any_loud or _are_in_step(side, uniformity) else set()


def idle_barriers(side: Side, uniformity: Uniformity) -> set[Effects]:
    """Those after which no wave can write before it has met the others again."""
    if side.is_called or not _are_in_step(side, uniformity):
        return set()
    blocks = side.function.blocks
    heads = [[*takewhile(lambda one: Trait.BARRIER not in one.traits, code)] for code in side.blocks]
    is_open = [len(head) == len(code) for head, code in zip(heads, side.blocks, strict=True)]
    writing = {
        index
        for index, head in enumerate(heads)
        if any(map(_may_publish, head)) or (is_open[index] and blocks[index].falls_off)
    }
    backward = [[source for source in sources if is_open[source]] for sources in side.function.predecessors]
    writing |= reached(backward, writing)
    idle = set()
    for block, code in zip(blocks, side.blocks, strict=True):
        is_written = block.falls_off or not writing.isdisjoint(block.successors)
        for effects in reversed(code):
            if Trait.BARRIER in effects.traits:
                idle |= set() if is_written else {effects}
                is_written = False
            is_written = is_written or _may_publish(effects)
    return idle


def _are_in_step(side: Side, uniformity: Uniformity) -> bool:
    """Whether each barrier pairs only with itself."""
    return not any(_may_be_barrier(one) for index in uniformity.divergent for one in side.blocks[index])
