"""Follows the buffer descriptor through which a kernel for gfx90a reaches its scratch memory.

The launch puts it in s[0:3], and the kernel adds its wave's offset to the base (AMDGPUUsage, "Private Segment
Buffer"). Each register is followed with the parts of it that it may hold, and with None if it may hold else.
"""

from collections.abc import Mapping

from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.segments import Side
from shadowfill.targets.amdgpu.effects import Effects

_Held = Mapping[Register, frozenset[str | None]]
_OTHER: frozenset[str | None] = frozenset({None})
_AT_LAUNCH = ("low", "high", "size", "format")
_READY = ("own low", "own high", "size", "format")
_SYSTEM_SGPRS = ("workgroup_id_x", "workgroup_id_y", "workgroup_id_z", "workgroup_info")


def scratch_buffer_accesses(side: Side) -> set[Effects] | None:
    """Those that have this wave's descriptor. None if a part of it goes anywhere else."""
    fields = side.function.descriptor
    if not fields.get("user_sgpr_private_segment_buffer"):
        return set()
    if "user_sgpr_count" not in fields or not fields.get("system_sgpr_private_segment_wavefront_offset"):
        return None
    system = sum(fields.get(f"system_sgpr_{name}", name == "workgroup_id_x") for name in _SYSTEM_SGPRS)
    parts = {**dict(enumerate(_AT_LAUNCH)), fields["user_sgpr_count"] + system: "offset"}
    starts: dict[int, _Held] = {0: {f"s{number}": frozenset({part}) for number, part in parts.items()}}
    changed, found = {0}, set[Effects]()
    while changed:
        index = min(changed)
        changed.remove(index)
        held = dict(starts[index])
        for effects in side.blocks[index]:
            if not _follows(held, effects, found):
                return None
        for to in side.function.blocks[index].successors:
            other = starts.get(to, held)
            joined = {name: held.get(name, _OTHER) | other.get(name, _OTHER) for name in {*held, *other}}
            if joined != starts.get(to):
                starts[to] = joined
                changed.add(to)
    return found


def _follows(held: dict[Register, frozenset[str | None]], effects: Effects, accesses: set[Effects]) -> bool:
    read = [held.get(name, _OTHER) for name in effects.reads]
    for name in effects.writes:
        held.pop(name, None)
    known = tuple(next(iter(one)) if len(one) == 1 else "several" for one in read if one != _OTHER)
    operands = effects.instruction.operands
    if effects.opcode in ("s_mov_b32", "s_mov_b64") and len(read) == len(effects.writes):
        held |= zip(effects.writes, read, strict=True)
    elif effects.opcode == "s_add_u32" and known == ("low", "offset"):
        held |= {effects.writes[0]: frozenset({"own low"}), "scc": frozenset({"carry"})}
    elif effects.opcode == "s_addc_u32" and known == ("high", "carry") and operands[2].constant == 0:
        held[effects.writes[0]] = frozenset({"own high"})
    elif effects.opcode.startswith("buffer") and known == _READY and _is_descriptor(held, effects):
        accesses.add(effects)
    else:
        return all(one <= {None, "offset"} for one in read)
    return True


def _is_descriptor(held: _Held, access: Effects) -> bool:
    operands = access.instruction.operands
    parts = [held.get(name) for name in operands[2].registers] if len(operands) == 4 else []
    return parts == [frozenset({part}) for part in _READY]
