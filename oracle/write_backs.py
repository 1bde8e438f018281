"""Finds a release that does not wait for its `buffer_wbl2`, on any path.

The write-back counts on vmcnt, and a flag must not be stored before it is done (AMDGPUUsage, "Memory Model").
LLVM 22 drops that wait where nothing else is outstanding (llvm-project 178316).
"""

from collections.abc import Iterator, Sequence

from shadowfill.ir.errors import Finding
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine

WRITE_BACK = "buffer_wbl2"


def unawaited_write_backs(
    machine: Machine, function: Function, blocks: Sequence[Sequence[Effects]]
) -> Iterator[Finding]:
    for index, block in enumerate(blocks):
        for at, effects in enumerate(block):
            if effects.opcode == WRITE_BACK and (
                release := _early_release(machine, function, blocks, index, at)
            ):
                message = (
                    f"{WRITE_BACK} may still be writing back when {release.opcode} "
                    f"on line {release.instruction.line} releases the data"
                )
                hint = "add `s_waitcnt vmcnt(0)` after it"
                yield Finding("waitcnt", effects.instruction.line, message, hint, rule="write_back")


def _early_release(
    machine: Machine, function: Function, blocks: Sequence[Sequence[Effects]], home: int, at: int
) -> Effects | None:
    todo = [(home, at + 1, 0)]
    fewest: dict[int, int] = {}
    while todo:
        index, start, younger = todo.pop()
        for effects in blocks[index][start:]:
            # A callee begins with a wait, and a later write-back is followed by itself.
            is_handed_on = Trait.OPAQUE in effects.traits or effects.opcode == WRITE_BACK
            if is_handed_on or waits_for(effects).get("vmcnt", younger + 1) <= younger:
                break
            if _may_release(machine, effects):
                return effects
            younger += any(count.counter == "vmcnt" and count.in_order for count in machine.counts(effects))
        else:
            for successor in function.blocks[index].successors:
                if younger < fewest.get(successor, younger + 1):
                    fewest[successor] = younger
                    todo.append((successor, 0, younger))
    return None


def _may_release(machine: Machine, effects: Effects) -> bool:
    """After a barrier, another wave may store the flag. On gfx90a, an atomic store has no scope bits."""
    stores = any(access.writes and "global" in access.spaces for access in effects.accesses)
    is_atomic = Trait.SYNCHRONISING in effects.traits or machine.isa == "gfx90a"
    return Trait.BARRIER in effects.traits or (stores and is_atomic)
