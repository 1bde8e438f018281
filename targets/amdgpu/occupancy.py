"""How many waves of a kernel fit on a SIMD, and how many registers each may then use."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from math import prod

from shadowfill.ir.amdgpu.aliases import NAMED_VGPRS
from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import Register
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.machine import Machine

WAVE_LANES = 64
# A descriptor states its AGPRs' offset in fours, and the hardware hands out vector registers in eights.
_ACCUM_GRANULE = 4
_VECTOR_GRANULE = 8
# What a compiler states as the largest workgroup when the source does not say.
_UNSTATED_WORKGROUP = 1024
_WITH_FLAT_SCRATCH = 6  # SGPRs, which lie above those of VCC and the XNACK mask
_USUAL_WORKGROUP_WAVES = 4


@dataclass(frozen=True)
class RegisterUse:
    """The highest register of each file, plus one."""

    vgpr: int
    agpr: int
    sgpr: int

    @property
    def accum_offset(self) -> int:
        return round_up(max(self.vgpr, 1), _ACCUM_GRANULE)

    @property
    def total(self) -> int:
        return self.accum_offset + self.agpr if self.agpr else self.vgpr


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def registers_named(function: Function) -> set[Register]:
    operands = (operand for instruction in function.instructions() for operand in instruction.operands)
    return {register for operand in operands for register in operand.registers}


def registers_used(function: Function, more: Iterable[Register] = ()) -> RegisterUse:
    """With those of a kernel's callees. Code that is not seen may use all that the descriptor states."""
    ends = dict.fromkeys("vas", 0)
    if function.has_unseen_registers and (
        given := registers_allocated(function, rounded=function.has_raw_code)
    ):
        ends = dict(zip("vas", astuple(given), strict=True))
    for register in {*more}.union(*map(registers_named, (function, *function.callees))):
        if (file := register_file(register)) in ends:
            ends[file] = max(ends[file], int(register[1:]) + 1)
    if function.has_aliases and ends["a"]:
        ends["v"] = NAMED_VGPRS
    return RegisterUse(*ends.values())


def registers_allocated(function: Function, *, rounded: bool = True) -> RegisterUse | None:
    """What the hardware gives a wave on the word of the kernel's descriptor, if it states numbers."""
    fields = function.descriptor
    if not {"next_free_vgpr", "next_free_sgpr", "accum_offset"} <= fields.keys():
        return None
    total = round_up(max(fields["next_free_vgpr"], 1), _VECTOR_GRANULE if rounded else 1)
    offset = NAMED_VGPRS if function.has_aliases else fields["accum_offset"]
    return RegisterUse(min(offset, total), max(total - offset, 0), fields["next_free_sgpr"])


def workgroup_waves(function: Function) -> int:
    size = _stated_size(function)
    return -(-min(size, _UNSTATED_WORKGROUP) // WAVE_LANES) if size else _USUAL_WORKGROUP_WAVES


def _stated_size(function: Function) -> int | None:
    if function.workgroup_shape:
        return prod(function.workgroup_shape)
    return None if function.workgroup_size == _UNSTATED_WORKGROUP else function.workgroup_size


def fewest_waves(machine: Machine, function: Function) -> int:
    """What the largest workgroup that can be launched puts on one SIMD. Without metadata, any size may be."""
    size = _stated_size(function) or _UNSTATED_WORKGROUP
    waves = -(-size // (WAVE_LANES * machine.chip.occupancy.simds))
    return min(waves, _waves_for_function(machine, function)) if function.descriptor else 1


def extra_sgprs(machine: Machine, function: Function | None) -> int:
    """Where FLAT_SCRATCH is not always set aside, a descriptor that is silent on it reserves it."""
    is_reserved = function and function.descriptor and function.descriptor.get("reserve_flat_scratch", 1)
    return max(machine.chip.registers.sgpr_extra, _WITH_FLAT_SCRATCH if is_reserved else 0)


def waves_for_registers(machine: Machine, vector: int, sgpr: int, function: Function | None = None) -> int:
    """`vector` counts VGPRs and AGPRs together, as `RegisterUse.total` does."""
    files = machine.chip.registers
    by_vector = files.vector_file // round_up(max(vector, 1), files.vector_granule)
    scalar = round_up(max(sgpr + extra_sgprs(machine, function), 1), files.scalar_granule) + files.sgpr_trap
    return max(1, min(machine.chip.occupancy.waves, by_vector, files.scalar_file // scalar))


def _waves_for_function(machine: Machine, function: Function) -> int:
    used, fields = registers_used(function), function.descriptor
    vector = max(used.total, fields.get("next_free_vgpr", 0))
    return waves_for_registers(machine, vector, max(used.sgpr, fields.get("next_free_sgpr", 0)), function)


def waves_per_simd(machine: Machine, function: Function, lds_bytes: int = 0) -> int:
    """The waves on the fullest SIMD, with only whole workgroups on a CU. `lds_bytes` is given at launch."""
    waves, fields, chip = _waves_for_function(machine, function), function.descriptor, machine.chip
    lds = round_up(fields.get("group_segment_fixed_size", 0) + lds_bytes, chip.lds.granule)
    if lds > chip.lds.bytes:
        raise InputError(f"the kernel takes {lds} bytes of LDS, but {machine.name} has {chip.lds.bytes}")
    # Where the size is not stated, any may be launched: take the one that lets most waves in.
    sizes = [workgroup_waves(function)] if _stated_size(function) else [1, 2, 4, 8, 16]

    def resident(size: int) -> int:
        by_registers = waves * chip.occupancy.simds // size
        workgroups = min(by_registers, chip.lds.bytes // lds) if lds else by_registers
        return -(-workgroups * size // chip.occupancy.simds)

    return max(map(resident, sizes)) or waves


def register_limits(machine: Machine, waves: int, function: Function | None = None) -> dict[str, int]:
    """`vector` limits the VGPRs, rounded up to the AGPRs' offset, and the AGPRs together."""
    files, most = machine.chip.registers, machine.chip.occupancy.waves
    if not 1 <= waves <= most:
        raise InputError(f"an occupancy of {waves} is not possible: {machine.name} runs 1 to {most} waves")
    vector = files.vector_file // waves // files.vector_granule * files.vector_granule
    scalar = (files.scalar_file // waves - files.sgpr_trap) // files.scalar_granule * files.scalar_granule
    return {
        "vgpr": min(files.vgpr, vector),
        "agpr": max(0, min(files.agpr, vector - _ACCUM_GRANULE)),
        "vector": vector,
        "sgpr": min(files.sgpr, scalar - extra_sgprs(machine, function)),
    }
