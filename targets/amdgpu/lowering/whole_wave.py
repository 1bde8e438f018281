"""Registers that cannot be exchanged for others, because their lanes that are off matter.

A renamed value has the same lanes only where EXEC is on. That is enough in a kernel that runs in all the
lanes that it was launched with, since nothing is defined in the others unless the code writes there.
"""

from collections.abc import Iterator, Mapping
from functools import lru_cache

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.dataflow import ControlFlow, is_vector, track_covering
from shadowfill.targets.amdgpu.lowering.site import EXEC, Site, is_opaque

# For each instruction that reaches lanes which are off, the registers in which those lanes matter.
WholeWave = Mapping[Effects, frozenset[Register]]
_EXEC_PAIR = ("exec_lo", "exec_hi")
_EVERY = frozenset(f"{file}{number}" for file in "va" for number in range(256))


@lru_cache(maxsize=4)
def whole_wave_registers(site: Site) -> WholeWave:
    crossing = [effects for effects in site.code if effects.reaches_off_lanes]
    if not crossing:
        return {}
    flow = ControlFlow(site.function, site.blocks)
    if site.function.descriptor:
        defined = frozenset(_written_whole(flow))
    elif any(map(site.is_open_ended, flow.graph)):
        defined = _EVERY
    else:  # it may be the end of a kernel, whose start has written any lane
        others = (one for one in flow.code if one.reaches_off_lanes and Trait.MATRIX not in one.traits)
        defined = _EVERY.intersection(register for one in others for register in one.reads)
        defined = defined.union(_written_whole(flow))
    masked = {effects for effects, covering in flow.facts({0: EXEC}, _track) if not covering >= EXEC}
    return {effects: _EVERY if effects in masked else defined for effects in crossing}


@lru_cache(maxsize=4)
def spoilt_registers(site: Site) -> frozenset[Register]:
    """Those of a kernel whose lanes that are off hold something, which a value put there would take on."""
    if not site.function.descriptor or not whole_wave_registers(site):
        return frozenset()
    return frozenset(_written_whole(ControlFlow(site.function, site.blocks)))


def _track(covering: set[Register], effects: Effects, _: int) -> None:
    """Takes the code to be structured, so that the mask of an `else`, or of the lanes that have left a loop,
    brings all lanes back. The checker proves that.
    """
    operands, opcode = effects.instruction.operands, effects.opcode
    sources = [operand.registers for operand in operands[1:] if operand.registers not in ((), _EXEC_PAIR)]
    is_else = opcode == "s_xor_b64" or opcode.endswith("saveexec_b64")
    is_loop_mask = opcode == "s_mov_b64" and operands[1].constant == 0 and covering >= EXEC
    rejoins = is_loop_mask or (is_else and any(map(covering.issuperset, sources)))
    track_covering(covering, effects)
    if is_opaque(effects):
        covering.clear()
    elif rejoins:
        covering.update(set(operands[0].registers) - EXEC)


def _written_whole(flow: ControlFlow) -> Iterator[Register]:
    """By `v_writelane_b32`, as for SGPR spills, or between switching all lanes on and off again."""
    for block in flow.blocks:
        written: list[Register] | None = None
        for effects in block:
            if effects.opcode == "v_writelane_b32":
                yield from effects.writes
            elif not EXEC.isdisjoint(effects.writes):
                yield from written or ()
                written = [] if any(one.constant == -1 for one in effects.instruction.operands) else None
            elif written is not None:
                written += filter(is_vector, effects.writes)
