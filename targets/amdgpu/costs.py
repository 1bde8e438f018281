"""What one instruction costs, in slots. The simulator and the reservation tables are both made from this."""

import re
from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil
from typing import Literal, NamedTuple

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.problem import ISSUE, Use
from shadowfill.targets.amdgpu.chip import Chip, TimingClass
from shadowfill.targets.amdgpu.effects import Effects, Role, Trait

CLOCKS_PER_SLOT = 4
DWORD_BYTES = 256  # of all 64 lanes

VALU = "valu"
MATRIX = "matrix"
# A gap between two kinds of instruction is a resource: the first kind drains it, and the second waits.
MEMORY_GAP, SCALAR_GAP, SALU_GAP = GAPS = "memory_gap", "scalar_gap", "salu_gap"

Port = Literal["none", "barrier", "branch", "scalar", "valu", "packed", "matrix", "lds", "vmem"]
_AWAITED_GAPS: dict[Port, tuple[str, ...]] = {
    "branch": (SALU_GAP,),
    "scalar": (SCALAR_GAP,),
    "lds": (MEMORY_GAP,),
    "vmem": (MEMORY_GAP, SALU_GAP),
}
_WIDE_FACTOR = 4
_DMA_DWORDS = re.compile(r"dwordx(\d)")


@dataclass(frozen=True)
class Cost:
    """It issues through `port`, and its wave goes on after `hold`.

    From its issue, LDS and VMEM ops of its wave wait `memory_gap`, SALU and SMEM ops `scalar_gap`, and
    branches and VMEM ops `salu_gap`. An access of `dwords` a lane keeps its queue's server for `service`,
    and completes `latency` after its turn has come. A `streamed` one is taken to miss the cache.
    """

    port: Port = "none"
    hold: int = 1
    valu: int = 0
    passes: int = 0
    drain: int = 0
    starts_late: bool = False
    memory_gap: int = 0
    scalar_gap: int = 0
    salu_gap: int = 0
    dwords: int = 0
    service: int = 0
    latency: int = 0
    streamed: bool = False

    @cached_property
    def uses(self) -> tuple[Use, ...]:
        """One wave's reservation table. It leaves out the queues and `starts_late`, which only add time."""
        if not self.hold:
            return ()
        uses = [Use(ISSUE, cycles=self.hold)]
        if self.valu:
            uses.append(Use(VALU, cycles=self.valu))
        if self.passes:
            uses.append(Use(MATRIX, cycles=self.passes, drain=self.drain))
        elif self.port == "packed":
            uses.append(Use(MATRIX, after_drain=True))
        gaps = zip(GAPS, (self.memory_gap, self.scalar_gap, self.salu_gap), strict=True)
        uses += (Use(name, drain=gap - 1) for name, gap in gaps if gap > self.hold)
        uses += (Use(name, after_drain=True) for name in _AWAITED_GAPS.get(self.port, ()))
        return tuple(uses)


class Shape(NamedTuple):
    """What an instruction's operands add to its opcode, as far as time goes."""

    sent: int = 0
    received: int = 0
    is_scratch: bool = False
    is_narrow: bool = False
    writes_scalar: bool = False

    @classmethod
    def of(cls, effects: Effects) -> "Shape":
        traits, operands = effects.traits, effects.instruction.operands
        if Trait.MATRIX in traits:
            return cls(is_narrow=len(operands) > 1 and len(operands[1].registers) < _WIDE_FACTOR)
        if Trait.VALU in traits:
            return cls(writes_scalar=any(register_file(each) not in ("v", "a") for each in effects.writes))
        if Trait.DS in traits or Trait.VMEM in traits:
            data = effects.roles.get(Role.DATA, frozenset())
            # ds_write2 may name one register twice, and sends it twice.
            named = sum(len(each.registers) for each in operands[1:] if data.issuperset(each.registers))
            sent = named if Trait.DS in traits else len(data)
            return cls(sent, len(effects.writes), _is_scratch(effects))
        return cls()


def _is_scratch(effects: Effects) -> bool:
    """Without flat scratch, LLVM spills through the buffer in s[0:3], with no address in a VGPR."""
    if effects.opcode.startswith("buffer_"):
        return [operand.text for operand in effects.instruction.operands[1:3]] == ["off", "s[0:3]"]
    return effects.opcode.startswith("scratch_")


def cost_of(chip: Chip, timing: TimingClass, effects: Effects, shape: Shape) -> Cost:
    traits, issue = effects.traits, chip.issue
    hold = max(1, timing.valu * timing.holds_wave)
    cost = Cost(hold=hold, valu=timing.valu, latency=timing.latency if timing.counters else 0)
    if timing.passes:
        return _matrix_cost(chip, timing, cost, shape, "_scale_" in effects.opcode)
    if Trait.DS in traits:
        return _lds_cost(chip, cost, shape, effects.opcode)
    if Trait.VMEM in traits:
        return _vmem_cost(chip, cost, shape, effects.opcode)
    if timing.valu or timing.outside_shadow:
        return replace(
            cost,
            port="packed" if timing.outside_shadow else "valu",
            memory_gap=cost.hold - 1 + issue.valu_to_memory,
            scalar_gap=issue.sgpr_to_scalar * shape.writes_scalar,
        )
    if Trait.BARRIER in traits:
        return replace(cost, port="barrier", hold=issue.barrier)
    if Trait.BRANCH in traits:
        return replace(cost, port="branch")
    if effects.is_padding or Trait.HINT in traits or traits.isdisjoint({Trait.SALU, Trait.SMEM}):
        return cost
    return replace(cost, port="scalar", salu_gap=issue.salu_to_branch_or_vmem * (Trait.SALU in traits))


def bank_slots(chip: Chip, dwords: int, conflict: int = 1) -> int:
    """How long an access keeps its port's share of the LDS banks."""
    share = min(1, chip.lds_port.simds / chip.occupancy.simds)
    per_slot = chip.lds_banks.bytes_per_clock * CLOCKS_PER_SLOT * share
    return max(1, ceil(dwords * DWORD_BYTES * conflict / per_slot))


def _matrix_cost(chip: Chip, timing: TimingClass, cost: Cost, shape: Shape, is_scaled: bool) -> Cost:
    saved = timing.narrow_saves * shape.is_narrow
    valu = max(timing.valu - saved, min(timing.valu, 1))
    return replace(
        cost,
        port="matrix",
        hold=max(cost.hold, chip.issue.scaled_mfma * is_scaled),
        valu=valu,
        passes=timing.passes,
        drain=max(0, chip.matrix_pipe.drain - saved),
        starts_late=is_scaled,
        memory_gap=min(valu, chip.issue.mfma_to_memory),
    )


def _lds_cost(chip: Chip, cost: Cost, shape: Shape, opcode: str) -> Cost:
    sent = 1 if "permute" in opcode else shape.sent
    dwords, port = max(sent, shape.received, 1), chip.lds_port
    sending = ceil((port.clocks + port.clocks_per_dword * sent) / CLOCKS_PER_SLOT) if sent else 1
    added = chip.lds_latency.write if sent else chip.lds_latency.read
    return replace(
        cost,
        port="lds",
        valu=0,
        hold=max(cost.hold, sending),
        dwords=dwords,
        service=max(sending, bank_slots(chip, dwords)),
        latency=cost.latency
        + added[min(dwords, len(added)) - 1]
        + chip.lds_latency.transposed * ("_tr" in opcode),
    )


def _vmem_cost(chip: Chip, cost: Cost, shape: Shape, opcode: str) -> Cost:
    named = _DMA_DWORDS.search(opcode)  # LDS-DMA has no data registers
    dwords = max(shape.sent, shape.received, int(named[1]) if named else 1)
    return replace(
        cost,
        port="vmem",
        valu=0,
        dwords=dwords,
        service=chip.vmem_path.wider if dwords > 1 else chip.vmem_path.dword,
        latency=min(cost.latency, chip.vmem_cache.latency) if shape.is_scratch else cost.latency,
        streamed=not shape.is_scratch,
    )
