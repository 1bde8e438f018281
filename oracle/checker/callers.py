"""Whether AFTER waits, as BEFORE does, for the loads and stores that a caller may have left in flight."""

from collections.abc import Iterator, Sequence

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.errors import Finding
from shadowfill.oracle.checker.ordering import is_event
from shadowfill.oracle.checker.segments import Side
from shadowfill.targets.amdgpu.decode import waits_for
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine


def missing_entry_waits(machine: Machine, before: Side, after: Side) -> Iterator[Finding]:
    """A wait that comes before any access of the function's own can only be for the caller's."""
    if before.is_kernel or before.function.predecessors[0]:
        return
    start = after.segment(0)
    for counter, count, earlier in _entry_waits(machine, before.blocks[0]):
        is_early = (
            effects
            for effects in _up_to_wait(start.code, counter, count)
            if _minds(effects, counter, earlier)
        )
        culprit = next(is_early, None)
        if culprit or not any(_waits(effects, counter, count) for effects in start.code):
            where = f"at {culprit.opcode}" if culprit else "here"
            message = f"the caller's accesses may still be in flight {where}, where the original had waited"
            line = culprit.instruction.line if culprit else start.line
            yield Finding("waitcnt", line, message, f"add `s_waitcnt {counter}({count})` before it")


def _entry_waits(machine: Machine, code: Sequence[Effects]) -> Iterator[tuple[str, int, Sequence[Effects]]]:
    for position, effects in enumerate(code):
        if machine.counts(effects) or Trait.OPAQUE in effects.traits:
            return
        for counter, count in waits_for(effects).items():
            yield counter, count, code[:position]


def _waits(effects: Effects, counter: str, count: int) -> bool:
    return waits_for(effects).get(counter, count + 1) <= count


def _up_to_wait(code: Sequence[Effects], counter: str, count: int) -> Iterator[Effects]:
    for effects in code:
        if _waits(effects, counter, count):
            return
        yield effects


def _minds(effects: Effects, counter: str, earlier: Sequence[Effects]) -> bool:
    """Nothing is on its way into a register that the original touches before its wait."""
    if is_event(effects) and Trait.MARK not in effects.traits:
        return all(effects.opcode != other.opcode for other in earlier)
    files = ("v", "a", "s", "vcc_lo", "vcc_hi") if counter == "lgkmcnt" else ("v", "a")
    touched = (effects.read_set | effects.write_set).difference(*(e.reads + e.writes for e in earlier))
    return any(register_file(register) in files for register in touched)
