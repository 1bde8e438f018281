"""Whether AFTER's registers are there, for it and for the code that it calls or that calls it."""

from collections.abc import Iterator
from math import prod

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.errors import Finding
from shadowfill.ir.program import Function, Program
from shadowfill.oracle.checker.verdict import Answer, Verdict
from shadowfill.targets.amdgpu.machine import Machine

COUNTS = ("next_free_vgpr", "accum_offset", "next_free_sgpr")
_LANES, _LARGEST_WORKGROUP = 64, 1024
_OFFSET_GRANULE = 4
# Where a file states register counts in a form that is not read.
_OTHER_COUNTS = (".amd_kernel_code_t", ".amdgpu_pal_metadata", ".amd_amdgpu_pal_metadata", ".AMDGPU.config")
# What a launch puts in SGPRs: how many each field stands for (AMDGPUUsage).
_USER_SGPRS = {
    "private_segment_buffer": 4,
    **dict.fromkeys(
        ("dispatch_ptr", "queue_ptr", "kernarg_segment_ptr", "dispatch_id", "flat_scratch_init"), 2
    ),
    **dict.fromkeys(("private_segment_size", "kernarg_preload_length"), 1),
}


def allocation_faults(machine: Machine, before: Program, old: Function, new: Function) -> Iterator[Verdict]:
    """That a kernel's counts cover the registers that it names is the lint's to judge."""
    line = next(new.instructions()).line
    is_counted = all(name in one.descriptor for name in COUNTS for one in (old, new))
    for answer, cause in _kernel(machine, old, new) if is_counted else _uncounted(machine, before, old, new):
        yield Verdict(answer, (Finding("encoding", line, f"`{new.name or 'the code'}` {cause}"),))


def _uncounted(
    machine: Machine, before: Program, old: Function, new: Function
) -> Iterator[tuple[Answer, str]]:
    """Its registers are counted by its callers, maybe in other files. Only a snippet that ends is free."""
    theirs, ours = _highest(machine, old), _highest(machine, new)
    more = [f"{file}{end - 1}" for file, end in ours.items() if end > theirs.get(file, 0)]
    is_called = any(one.mnemonic.startswith("s_setpc") for one in old.instructions())
    if more and (is_called or _has_counts(before)):
        named = more[0].replace("vcc0", "vcc")
        yield "unknown", f"uses {named}, which the original does not, so the wave may not have been given it"


def _has_counts(program: Program) -> bool:
    return any(mark in line.code for line in program.lines for mark in (".amdhsa_kernel", *_OTHER_COUNTS))


def _highest(machine: Machine, function: Function) -> dict[str, int]:
    ends: dict[str, int] = {}
    for instruction in function.instructions():
        effects = machine.decode(instruction)
        named = (register for operand in instruction.operands for register in operand.registers)
        for register in (*named, *effects.writes):
            if (file := register_file(register)) in ("v", "a", "s"):
                ends[file] = max(ends.get(file, 0), int(register[1:]) + 1)
            elif register.startswith("vcc"):
                ends["vcc"] = 1
    return ends


def _kernel(machine: Machine, old: Function, new: Function) -> Iterator[tuple[Answer, str]]:
    files, theirs, ours = machine.chip.registers, old.descriptor, new.descriptor
    if not ours.get("reserve_vcc", 1):
        if theirs.get("reserve_vcc", 1) and new.has_unseen_registers:
            yield "unknown", "no longer reserves VCC for the code that it calls"
        elif "vcc" in _highest(machine, new) and (
            theirs.get("reserve_vcc", 1) or "vcc" not in _highest(machine, old)
        ):
            yield "wrong", "uses VCC, but has `.amdhsa_reserve_vcc 0`"
    total, offset, scalar = (ours[name] for name in COUNTS)
    if [total, offset, scalar] != [theirs[name] for name in COUNTS]:
        offsets = range(
            _OFFSET_GRANULE, min(files.vgpr, _ceiling(max(total, 1), _OFFSET_GRANULE)) + 1, _OFFSET_GRANULE
        )
        if (
            offset not in offsets
            or not 0 <= total <= files.vgpr + files.agpr
            or not 0 <= scalar <= files.sgpr
        ):
            yield "wrong", "has register counts that a descriptor cannot hold"
    if scalar < min(theirs["next_free_sgpr"], _initial_sgprs(new)):
        yield "wrong", f"is given {scalar} SGPRs, but a launch fills {_initial_sgprs(new)}"
    if (size := _largest_workgroup(machine, new)) < _largest_workgroup(machine, old):
        yield (
            "wrong",
            (
                f"has registers for workgroups of {size} work-items, "
                f"but the original can be launched with {_largest_workgroup(machine, old)}"
            ),
        )
    if old.has_unseen_registers:
        yield from (("unknown", cause) for cause in _taken_from_unseen_code(machine, old, new))


def _taken_from_unseen_code(machine: Machine, old: Function, new: Function) -> Iterator[str]:
    """A callee, or code that is written as data, may use all that the original's descriptor gave it."""
    granule = machine.chip.registers.vector_granule

    def room(function: Function, *, rounded: bool) -> dict[str, int]:
        total, offset, scalar = (function.descriptor[name] for name in COUNTS)
        total = _ceiling(total, granule) if rounded else total
        return {"VGPRs": min(offset, total), "AGPRs": max(total - offset, 0), "SGPRs": scalar}

    needed, given = room(old, rounded=old.has_raw_code), room(new, rounded=True)
    for file in needed:
        if given[file] < needed[file]:
            yield f"leaves {given[file]} {file} to unseen code; the original gave it {needed[file]}"
    is_indexed = any(one.mnemonic == "s_set_gpr_idx_on" for one in old.instructions())
    has_moved = old.descriptor["accum_offset"] != new.descriptor["accum_offset"]
    if old.has_aliases != new.has_aliases or (has_moved and (old.has_aliases or is_indexed)):
        yield "lays the AGPRs of code that is not seen here over other VGPRs than the original"


def _initial_sgprs(kernel: Function) -> int:
    fields = kernel.descriptor
    user = sum(size * fields.get(f"user_sgpr_{name}", 0) for name, size in _USER_SGPRS.items())
    system = {"system_sgpr_workgroup_id_x": 1} | {
        name: value for name, value in fields.items() if name.startswith("system_sgpr_")
    }
    return max(user, fields.get("user_sgpr_count", 0)) + sum(system.values())


def _largest_workgroup(machine: Machine, kernel: Function) -> int:
    """All its waves must be on one CU at once. SGPRs always leave room for that."""
    chip = machine.chip
    stated = prod(kernel.workgroup_shape) if kernel.workgroup_shape else kernel.workgroup_size
    registers = _ceiling(max(kernel.descriptor["next_free_vgpr"], 1), chip.registers.vector_granule)
    return min(
        stated or _LARGEST_WORKGROUP, chip.registers.vector_file // registers * chip.occupancy.simds * _LANES
    )


def _ceiling(number: int, multiple: int) -> int:
    return number + -number % multiple
