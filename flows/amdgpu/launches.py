"""How a loop's waves fill a compute unit: as the file says, unless the options say otherwise."""

from dataclasses import replace
from functools import lru_cache

from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.options import Options
from shadowfill.ir.errors import InputError
from shadowfill.targets.amdgpu import occupancy
from shadowfill.targets.amdgpu.lanes.approach import Approach
from shadowfill.timing.launch import Launch


def launch_of(region: Region, options: Options) -> Launch:
    """Only a kernel's descriptor tells how many waves run together. Without one, a workgroup runs alone."""
    machine, function = region.machine, region.function
    simds, most = machine.chip.occupancy.simds, machine.chip.occupancy.waves
    group, waves = _group_waves(region, options), options.waves_per_simd
    if waves and not (group <= waves * simds and waves <= most):
        cause = (
            f"a workgroup of {group} waves does not fit"
            if waves <= most
            else f"{machine.name} runs at most {most}"
        )
        raise InputError(f"--waves-per-simd {waves}: {cause}", path=region.program.path)
    groups = (waves or 1) * simds // group
    if not waves and function.descriptor:
        sized = replace(function, workgroup_shape=(group * occupancy.WAVE_LANES, 1, 1))
        groups = occupancy.waves_per_simd(machine, sized, options.lds_bytes) * simds // group
        if lds := function.descriptor.get("group_segment_fixed_size", 0) + options.lds_bytes:
            groups = min(groups, machine.chip.lds.bytes // occupancy.round_up(lds, machine.chip.lds.granule))
    groups, skew = max(1, groups), options.barrier_skew
    if skew is None:
        skew = _barrier_skew(region.given or region, group)
    return Launch(-(-groups * group // simds), group, skew, machine.memory_latency, groups)


def why_no_unit(region: Region, options: Options) -> str | None:
    """The model has all waves run the same code."""
    line = _foreign_barrier(region.given or region, _group_waves(region, options))
    if line is None:
        return None
    return (
        f"the workgroup's waves take turns in different code, and meet at the barrier on line {line}; "
        "the model of the compute unit cannot time this, so no gain is claimed"
    )


def _group_waves(region: Region, options: Options) -> int:
    """A workgroup whose size is only the file's word is cut to the waves that were asked for."""
    stated, room = occupancy.workgroup_waves(region.function), options.waves_per_simd
    return options.group_waves or min(stated, room * region.machine.chip.occupancy.simds if room else stated)


@lru_cache(maxsize=8)
def _barrier_skew(region: Region, waves: int) -> int:
    return Approach(region.machine, region.function, waves).barrier_skew(region.loop) if region.loop else 0


@lru_cache(maxsize=8)
def _foreign_barrier(region: Region, waves: int) -> int | None:
    barrier = region.loop and Approach(region.machine, region.function, waves).foreign_barrier(region.loop)
    return barrier.line if barrier else None
