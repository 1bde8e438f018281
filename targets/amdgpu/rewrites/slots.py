"""The places to which a kernel spills registers: dwords of scratch memory, and lanes of a VGPR."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.rewrites.loop_site import LoopSite, is_plain

_SCRATCH = re.compile(r"scratch_(load|store)_dword(x[234])?|buffer_(load|store)_dword")


class Spill(NamedTuple):
    """`slots` have the register that goes with each. A slot's name is the text that reloads it into `{}`."""

    is_store: bool
    slots: Mapping[str, Register]


def spills_of(site: LoopSite) -> dict[Effects, Spill]:
    """All over the kernel. There are none where anything else may reach their slots."""
    if not site.function.descriptor or site.flow.has_unseen_code:
        return {}
    return _in_scratch(site) | _in_lanes(site.flow.code)


def store_text(slot: str, register: Register) -> str:
    """For a slot in scratch."""
    reload = slot.replace("_load_", "_store_")
    return (reload.replace("{}, off", "off, {}") if slot.startswith("scratch") else reload).format(register)


def _in_scratch(site: LoopSite) -> dict[Effects, Spill]:
    reaching = [one for one in site.flow.code if any("scratch" in each.spaces for each in one.accesses)]
    if site.function.descriptor.get("user_sgpr_private_segment_buffer"):
        own = _scratch_descriptor(site)
        reaching = [one for one in reaching if not one.opcode.startswith("buffer") or own in one.read_set]
    found = {effects: spill for effects in reaching if (spill := _at_constant_address(effects))}
    has_share = site.function.descriptor.get("private_segment_fixed_size")
    return found if has_share and len(found) == len(reaching) else {}


def _scratch_descriptor(site: LoopSite) -> Register:
    """Its last register. gfx90a's kernels get it in s[0:3], and may move it at their start."""
    first = next((one for one in site.flow.code if "s3" in one.read_set | one.write_set), None)
    is_moved = first and first.opcode.startswith("s_mov_b") and "s3" in first.read_set
    return first.writes[-1] if first and is_moved else "s3"


def _at_constant_address(effects: Effects) -> Spill | None:
    instruction, is_store = effects.instruction, Trait.STORE in effects.traits
    offset = instruction.modifiers.get("offset", 0)
    if not _SCRATCH.fullmatch(effects.opcode) or instruction.modifiers.keys() - {"offset"}:
        return None
    family = effects.opcode.partition("_")[0]
    address = [*instruction.operands]
    data = address.pop(is_store and family == "scratch")
    is_constant = address[0].text == "off" and address[-1].text in ("off", "0")
    if not is_constant or not isinstance(offset, int) or offset % 4:
        return None
    reload = f"{family}_load_dword {{}}, {', '.join(one.text for one in address)} offset:"
    return Spill(is_store, {f"{reload}{offset + 4 * at}": one for at, one in enumerate(data.registers)})


def _in_lanes(code: list[Effects]) -> dict[Effects, Spill]:
    holders = {register for one in code if one.opcode == "v_writelane_b32" for register in one.writes} - {
        "v0"
    }
    found = {}
    for effects in code if holders else ():
        is_store, operands = effects.opcode == "v_writelane_b32", effects.instruction.operands
        if (is_store or effects.opcode == "v_readlane_b32") and is_plain(effects):
            holder, scalar = operands[:2] if is_store else operands[1::-1]
            if operands[2].constant in range(64) and [*map(register_file, scalar.registers)] == ["s"]:
                slot = f"v_readlane_b32 {{}}, {holder.registers[0]}, {operands[2].constant}"
                found[effects] = Spill(is_store, {slot: scalar.registers[0]})
                continue
        holders -= effects.read_set | effects.write_set
    return {effects: spill for effects, spill in found.items() if not holders.isdisjoint(effects.reads)}
