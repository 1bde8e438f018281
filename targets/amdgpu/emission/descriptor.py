"""Raises a kernel's register counts in its descriptor, its metadata and its `.set` symbols."""

import re
from collections.abc import Iterable, Mapping

from shadowfill.ir.amdgpu.expressions import parse_integer
from shadowfill.ir.program import Function, Program
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.occupancy import RegisterUse, registers_allocated, registers_used

_NUMBER = r"(0x[\da-fA-F]+|[1-9]\d*|0)(?=[ \t]*(?:[;/#,}\r\n]|$))"
_COUNTS = ("next_free_vgpr", "accum_offset", "next_free_sgpr")
_LINE_START = r"(?<![^\r\n])"
_COUNT = re.compile(
    rf"{_LINE_START}([ \t]*\.amdhsa_({'|'.join(_COUNTS)})[ \t]+)(.*?)(?=[ \t]*(?:;|//|/\*|\r|$))", re.M
)
_DESCRIPTOR = re.compile(rf"{_LINE_START}[ \t]*\.amdhsa_kernel[ \t]+([^\s;/]+).*?\.end_amdhsa_kernel", re.S)


def with_register_use(text: str, program: Program, function: Function, code: Iterable[Effects]) -> str:
    """The counts never fall, since the code outside the loop stays as it is."""
    named = {name for one in code for operand in one.instruction.operands for name in operand.registers}
    used = registers_used(function, named)
    if used == registers_used(function) or not registers_allocated(function):
        return text
    name, fields = re.escape(function.name), function.descriptor
    offset = (
        fields["accum_offset"] if function.has_aliases else max(used.accum_offset, fields["accum_offset"])
    )
    new = used if function.has_aliases or not used.agpr else RegisterUse(offset, used.agpr, used.sgpr)
    raised = dict(zip(_COUNTS, (new.total, offset, new.sgpr), strict=True))
    agprs = max(0, new.total - offset)
    symbols = {"num_vgpr": min(used.vgpr, offset), "num_agpr": agprs, "numbered_sgpr": new.sgpr}
    counts = {function.name: {key: max(fields[key], count) for key, count in raised.items()}}
    if ".amdgcn.next_free_" in text:  # the assembler's running counts take in this kernel's new registers
        counts = {one.name: dict(one.descriptor) for one in program.functions} | counts

    def in_descriptor(match: re.Match[str]) -> str:
        return _with_numbers(match[0], counts.get(match[1], {}))

    def in_metadata(match: re.Match[str]) -> str:
        if not re.search(rf"\.symbol:\s*['\"]?{name}\.kd\b", match[0]):
            return match[0]
        entry = _raised(match[0], r"\.{}:[ \t]*", {"vgpr_count": new.total, "agpr_count": agprs})
        more = max(
            0, new.sgpr - fields["next_free_sgpr"]
        )  # this count includes the SGPRs that the hardware reserves
        return re.sub(rf"(\.sgpr_count:[ \t]*){_NUMBER}", lambda m: f"{m[1]}{int(m[2], 0) + more}", entry)

    text = _DESCRIPTOR.sub(in_descriptor, text)
    text = _raised(text, rf"\.set[ \t]+(?:\.L)?{name}\.{{}}[ \t]*,[ \t]*(?:max\()?", symbols)
    kernels = re.search(r"amdhsa\.kernels:\s*?[\r\n]([ \t]*)- ", text)
    entry = (
        rf"{_LINE_START}{kernels[1]}-[ \t][^\r\n]*(?:[\r\n]+{kernels[1]}[ \t][^\r\n]*)*"
        if kernels
        else "(?!)"
    )
    return re.sub(entry, in_metadata, text)


def _with_numbers(descriptor: str, counts: Mapping[str, int]) -> str:
    """An expression gives way to a number: its symbols may have other uses, and it may hang on the others."""

    def number(match: re.Match[str]) -> str:
        is_kept = match[2] not in counts or parse_integer(match[3]) == counts[match[2]]
        return match[0] if is_kept else f"{match[1]}{counts[match[2]]}"

    return _COUNT.sub(number, descriptor)


def _raised(text: str, key: str, floors: Mapping[str, int]) -> str:
    for name, floor in floors.items():

        def raise_to_floor(match: re.Match[str], floor: int = floor) -> str:
            return match[0] if int(match[2], 0) >= floor else f"{match[1]}{floor}"

        text = re.sub(f"({key.replace('{}', name)}){_NUMBER}", raise_to_floor, text)
    return text
