"""Raises a kernel's register counts in its descriptor, its metadata and its `.set` symbols."""

import re
from collections.abc import Iterable, Mapping

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.occupancy import RegisterUse, registers_used

_NUMBER = r"(\d+|0x[\da-fA-F]+)(?=[ \t]*(?:[;/#\r\n]|$))"


def with_register_use(text: str, function: Function, code: Iterable[Effects]) -> str:
    """The counts never fall, since the code outside the loop stays as it is."""
    old = registers_used(function)
    ends = {"v": old.vgpr, "a": old.agpr, "s": old.sgpr}
    for register in {
        name for effects in code for operand in effects.instruction.operands for name in operand.registers
    }:
        if (file := register_file(register)) in ends:
            ends[file] = max(ends[file], int(register[1:]) + 1)
    new = RegisterUse(*ends.values())
    if new == old or not function.descriptor:
        return text
    new = RegisterUse(
        max(new.vgpr, function.descriptor["accum_offset"] if new.agpr else 0), new.agpr, new.sgpr
    )
    name, stated = re.escape(function.name), function.descriptor["next_free_sgpr"]
    descriptor = {"next_free_vgpr": new.total, "accum_offset": new.accum_offset, "next_free_sgpr": new.sgpr}
    symbols = {"num_vgpr": ends["v"], "num_agpr": new.agpr, "numbered_sgpr": new.sgpr}

    def in_descriptor(match: re.Match[str]) -> str:
        return _raised(match[0], r"\.amdhsa_{}[ \t]+", descriptor)

    def in_metadata(match: re.Match[str]) -> str:
        if not re.search(rf"\.symbol:\s*['\"]?{name}\.kd\b", match[0]):
            return match[0]
        entry = _raised(match[0], r"\.{}:[ \t]*", {"vgpr_count": new.total, "agpr_count": new.agpr})
        more = max(0, new.sgpr - stated)  # this count includes the SGPRs that the hardware reserves
        return re.sub(rf"(\.sgpr_count:[ \t]*){_NUMBER}", lambda m: f"{m[1]}{int(m[2], 0) + more}", entry)

    text = re.sub(rf"\.amdhsa_kernel\s+{name}\s.*?\.end_amdhsa_kernel", in_descriptor, text, flags=re.S)
    text = _raised(text, rf"\.set[ \t]+(?:\.L)?{name}\.{{}}[ \t]*,[ \t]*", symbols)
    kernels = re.search(r"amdhsa\.kernels:\s*?\n([ \t]*)- ", text)
    entry = rf"^{kernels[1]}- .*\n(?:{kernels[1]}[ \t].*\n)*" if kernels else "(?!)"
    return re.sub(entry, in_metadata, text, flags=re.M)


def _raised(text: str, key: str, floors: Mapping[str, int]) -> str:
    for name, floor in floors.items():

        def raise_to_floor(match: re.Match[str], floor: int = floor) -> str:
            return match[0] if int(match[2], 0) >= floor else f"{match[1]}{floor}"

        text = re.sub(f"({key.replace('{}', name)}){_NUMBER}", raise_to_floor, text)
    return text
