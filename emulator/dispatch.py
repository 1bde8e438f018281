"""A real launch: the arguments, each wave's first registers, and whole workgroups.

LLVM's AMDGPUUsage gives the layouts ("Initial Kernel Execution State", "Code Object V5 Metadata").
"""

import re
import struct
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from math import prod
from typing import Any

import numpy as np
import yaml

from shadowfill.emulator.accesses import SWIZZLED
from shadowfill.emulator.executable import Executable
from shadowfill.emulator.formats import Array, noise
from shadowfill.emulator.memory import ByteRange, DeviceMemory, LdsUsers
from shadowfill.emulator.record import RunRecord
from shadowfill.emulator.wavefront import EXEC, LANE, VGPRS, Wavefront, WaveSetting, mask_of

MOST_STEPS = 2_000_000

# The user SGPRs in their order, with the number of each.
_USER_SGPRS = {
    "private_segment_buffer": 4,
    "dispatch_ptr": 2,
    "queue_ptr": 2,
    "kernarg_segment_ptr": 2,
    "dispatch_id": 2,
    "flat_scratch_init": 2,
    "private_segment_size": 1,
}


@dataclass(frozen=True)
class Dispatch:
    """`grid` counts workgroups. An argument is an array, which is passed by its address, or a number.

    Arguments that are left out at the end are zero.
    """

    grid: Sequence[int]
    workgroup: Sequence[int]
    arguments: Sequence[Array | int | float] = ()
    lds_bytes: int = 0


def run_kernel(
    text: str,
    grid: Sequence[int],
    workgroup: Sequence[int],
    arguments: Sequence[Array | int | float],
    lds_bytes: int = 0,
) -> None:
    """Changes the arrays in place. Raises KernelFault or NotEmulated."""
    run_dispatch(Executable(text), Dispatch(grid, workgroup, arguments, lds_bytes))


def run_dispatch(kernel: Executable, dispatch: Dispatch, most_steps: int = MOST_STEPS) -> RunRecord:
    memory = DeviceMemory()
    explicit = bytearray(kernel.descriptor.get("kernarg_size", 0))
    fields = explicit_arguments(kernel)
    if len(dispatch.arguments) > len(fields):
        raise ValueError(f"the kernel takes {len(fields)} arguments")
    for value, field in zip(dispatch.arguments, fields, strict=False):
        offset, size = field[".offset"], field[".size"]
        number = memory.add(value) if isinstance(value, np.ndarray) else value
        kind = "f" if isinstance(number, float) else "i"
        explicit[offset : offset + size] = np.array(number).astype(f"<{kind}{size}").tobytes()
    return run_groups(kernel, dispatch, memory, bytes(explicit), workgroups(dispatch), most_steps)


def workgroups(dispatch: Dispatch) -> list[tuple[int, ...]]:
    return [*product(*map(range, _three(dispatch.grid)))]


def explicit_arguments(kernel: Executable) -> list[Mapping[str, Any]]:
    return [one for one in _arguments(kernel) if not one[".value_kind"].startswith("hidden_")]


def run_groups(
    kernel: Executable,
    dispatch: Dispatch,
    memory: DeviceMemory,
    explicit: bytes,
    groups: Iterable[Sequence[int]],
    most_steps: int = MOST_STEPS,
) -> RunRecord:
    """Workgroups run one after another, and their waves take turns from barrier to barrier."""
    record, descriptor = RunRecord(is_strict=True), kernel.descriptor
    kernarg = memory.add(_kernarg_segment(kernel, dispatch, explicit))
    packet = memory.add(_packet(dispatch))
    lds_bytes = descriptor.get("group_segment_fixed_size", 0) + dispatch.lds_bytes

    def constants(address: int) -> int:
        buffer, start = memory.find(address)
        return int(buffer.load(np.array([address - start]), 4)[0])

    try:
        for group in groups:
            lds, users = ByteRange("LDS", noise(0, lds_bytes)), LdsUsers(lds_bytes)
            keeps_denormals = descriptor.get("float_denorm_mode_32", 0) == 3
            setting = WaveSetting(
                record, memory, constants, lds, users, "exact" if keeps_denormals else "flushed"
            )
            count = -(-prod(dispatch.workgroup) // 64)
            waves = [
                _first_state(kernel, dispatch, setting, group, at, kernarg, packet) for at in range(count)
            ]
            runs = {wave: kernel.run(wave, kernel.function.preload_entry or 0, most_steps) for wave in waves}
            with np.errstate(all="ignore"):
                while runs := {wave: run for wave, run in runs.items() if next(run, True) is None}:
                    users.clear()
                    for wave in runs:
                        wave.pass_barrier()
    finally:
        memory.remove(kernarg)
        memory.remove(packet)
    record.contents.append(memory.digest())
    return record


def _three(sizes: Sequence[int]) -> tuple[int, ...]:
    return (*sizes, 1, 1)[:3]


def _arguments(kernel: Executable) -> list[Mapping[str, Any]]:
    found = re.search(r"\.amdgpu_metadata\s*\n(.*?)\n\s*\.end_amdgpu_metadata", kernel.text, re.S)
    entries = yaml.load(found[1], yaml.CSafeLoader)["amdhsa.kernels"] if found else []
    return next(
        (one.get(".args", []) for one in entries if one[".symbol"] == f"{kernel.function.name}.kd"), []
    )


def _kernarg_segment(kernel: Executable, dispatch: Dispatch, explicit: bytes) -> Array:
    """Compilers round their loads up, as the runtime rounds the segment."""
    segment = bytearray(explicit.ljust(kernel.descriptor.get("kernarg_size", 0) + 64, b"\0"))
    hidden = {"hidden_grid_dims": 3, "hidden_dynamic_lds_size": dispatch.lds_bytes}
    for axis, blocks, size in zip("xyz", _three(dispatch.grid), _three(dispatch.workgroup), strict=True):
        hidden |= {f"hidden_block_count_{axis}": blocks, f"hidden_group_size_{axis}": size}
    for field in _arguments(kernel):
        if (value := hidden.get(field[".value_kind"])) is not None:
            offset, size = field[".offset"], field[".size"]
            segment[offset : offset + size] = value.to_bytes(size, "little")
    return np.frombuffer(segment, np.uint8)


def _packet(dispatch: Dispatch) -> Array:
    """The sizes in an hsa_kernel_dispatch_packet_t, whose grid counts work-items."""
    group = _three(dispatch.workgroup)
    items = [blocks * size for blocks, size in zip(_three(dispatch.grid), group, strict=True)]
    return np.frombuffer(bytearray(struct.pack("<4x3H2x3I40x", *group, *items)), np.uint8)


def private_memory(kernel: Executable, otherwise: int = 0) -> ByteRange:
    return ByteRange("scratch", noise(1, 64 * kernel.descriptor.get("private_segment_fixed_size", otherwise)))


def _first_state(
    kernel: Executable,
    dispatch: Dispatch,
    setting: WaveSetting,
    group: Sequence[int],
    index: int,
    kernarg: int,
    packet: int,
) -> Wavefront:
    descriptor, (across, down, _) = kernel.descriptor, _three(dispatch.workgroup)
    vgprs = noise(2, VGPRS * 256).view(np.uint32).reshape(VGPRS, 64)
    wave = Wavefront(setting, (*group, index), index, vgprs, private_memory(kernel))
    items = 64 * index + LANE
    ids = items % across | items // across % down << 10 | items // (across * down) << 20
    vgprs[0] = ids % (1 << 10 * (1 + descriptor.get("system_vgpr_workitem_id", 0)))
    wave.set_scalar(EXEC, 2, mask_of(items < prod(dispatch.workgroup)))
    known = {"private_segment_buffer": SWIZZLED << 96, "dispatch_ptr": packet, "kernarg_segment_ptr": kernarg}
    at = 0
    for name, count in _USER_SGPRS.items():
        if descriptor.get(f"user_sgpr_{name}"):
            wave.set_scalar(at, count, known.get(name, 0))
            at += count
    start = kernarg + 4 * descriptor.get("user_sgpr_kernarg_preload_offset", 0)
    for word in range(descriptor.get("user_sgpr_kernarg_preload_length", 0)):
        wave.sgprs[at] = setting.constants(start + 4 * word)
        at += 1
    at = descriptor.get("user_sgpr_count", at)
    for axis, number in zip("xyz", group, strict=True):
        if descriptor.get(f"system_sgpr_workgroup_id_{axis}", axis == "x"):
            wave.sgprs[at] = number
            at += 1
    return wave
