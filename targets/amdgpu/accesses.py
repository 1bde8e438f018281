"""The memory that an instruction touches, and which of its operands are address and data."""

import re
from collections.abc import Sequence

from shadowfill.ir.instruction import Instruction, Operand
from shadowfill.targets.amdgpu.effects import Access, Space, Trait
from shadowfill.targets.amdgpu.encoding import is_lds_dma
from shadowfill.targets.amdgpu.rules import rules_of

_SPACES: dict[str, frozenset[Space]] = {
    "ds": frozenset({"lds"}),
    "flat": frozenset({"global", "lds", "scratch"}),
    "scratch": frozenset({"scratch"}),
    "s": frozenset({"constant"}),
}
_GLOBAL: frozenset[Space] = frozenset({"global"})
_SIZE = re.compile(r"(byte)|(short)|dword(?:x(\d+))?|^ds_(?:read|write)\w*?_[biu](\d+)")


def data_operands(instruction: Instruction, opcode: str, encoding: str, results: int) -> range:
    """The operands that hold what a store or atomic sends."""
    if rules_of(opcode).traits.isdisjoint((Trait.STORE, Trait.ATOMIC)):
        return range(0)
    if encoding == "flat":
        return range(results + 1, results + 2)
    if encoding == "ds":
        return range(results + ("addtid" not in opcode), len(instruction.operands))
    return range(1)


def accesses(
    instruction: Instruction, opcode: str, isa: str, results: int, data: range
) -> tuple[Access, ...]:
    rules = rules_of(opcode)
    if "no_access" in rules.operands:
        return ()
    family = re.split(r"_(?:load|store|atomic)", opcode)[0] if opcode[:2] != "ds" else "ds"
    writes = not rules.traits.isdisjoint((Trait.STORE, Trait.ATOMIC))
    address = [one for index, one in enumerate(instruction.operands[results:], results) if index not in data]
    offset: object = instruction.modifiers.get("offset", 0)
    if family[:2] in ("s", "s_") and len(address) == 2 and isinstance(address[1].constant, int):
        offset = address.pop().constant or offset
    shape = [str(len(one.registers)) if one.registers else f"={one.text}" for one in address]
    form = " ".join((family, *shape, *(flag for flag in ("idxen", "offen") if flag in instruction.modifiers)))
    base = tuple(register for one in address for register in one.registers) or ("m0",) * (family == "ds")
    ranges = _ranges(instruction, opcode, offset, [instruction.operands[index] for index in data])
    access = Access(_spaces(instruction, family, isa, writes), writes, form, base, ranges)
    if is_lds_dma(instruction, opcode):
        return access, Access(_SPACES["ds"], True, "lds_dma", ("m0",), None)
    return (access,)


def _spaces(instruction: Instruction, family: str, isa: str, writes: bool) -> frozenset[Space]:
    if family == "s_scratch":
        return _SPACES["s"] | _SPACES["scratch"]
    if family in ("s", "s_buffer"):
        return _SPACES["s"] | _GLOBAL if writes or "glc" in instruction.modifiers else _SPACES["s"]
    if family.endswith("buffer") and isa == "gfx90a":  # this chip keeps its stack behind a buffer descriptor
        return _GLOBAL | _SPACES["scratch"]
    return _SPACES.get(family, _GLOBAL)


def _ranges(
    instruction: Instruction, opcode: str, offset: object, data: Sequence[Operand]
) -> tuple[tuple[int, int], ...] | None:
    if re.search("format|image|addtid|append|consume|s_scratch", opcode):
        return None
    if match := _SIZE.search(opcode):
        size = (
            1 if match[1] else 2 if match[2] else int(match[4]) // 8 if match[4] else 4 * int(match[3] or 1)
        )
    else:  # an atomic
        size = 4 * len(data[0].registers) // (2 if "cmpswap" in opcode else 1)
    offsets, unit = [offset], 1
    if re.match(r"ds_(read|write|wrxchg)2", opcode):
        offsets = [instruction.modifiers.get(name, 0) for name in ("offset0", "offset1")]
        unit = size * (64 if "st64" in opcode else 1)
    known = [start for start in offsets if isinstance(start, int)]
    return tuple((start * unit, size) for start in known) if known == offsets else None
