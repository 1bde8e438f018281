"""The bank conflicts of LDS accesses, and the cache lines that vector memory accesses touch."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import tomli

from shadowfill.ir.instruction import Instruction
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lanes.arithmetic import LANE, Values
from shadowfill.targets.amdgpu.lanes.workgroup import ALIGNED_SAMPLES, Workgroup
from shadowfill.targets.amdgpu.occupancy import WAVE_LANES

_DWORD = 4
_MEASURED_READS = re.compile(r"ds_read_b(32|64|128)")
_OUT_OF_RANGE = 1 << 31  # compilers mask a lane of a buffer access with such an offset
_NO_LANE = -1


@dataclass(frozen=True, order=True)
class Pattern:
    """The LDS banks take `conflict` times as long as they could. `fewest` cache `lines` would do."""

    conflict: int = 1
    lines: int = 0
    fewest: int = 0


_NOT_KNOWN = Pattern(conflict=0)


def patterns(isa: str, workgroup: Workgroup, code: Sequence[Effects]) -> dict[Instruction, Pattern]:
    """Of the accesses whose addresses are known on two trips of the `workgroup` round the loop's `code`."""
    found: dict[Instruction, Pattern | None] = {}
    for effects in (*code, *code):
        if has_lane_addresses(effects) and found.get(effects.instruction, True):
            addresses, active = _addresses(workgroup, effects)
            if addresses is None:
                found[effects.instruction] = None
            elif effects.instruction not in found and active.any((1, 2)).all():
                found[effects.instruction] = _pattern(isa, effects, addresses, active)
        workgroup.execute(effects)
    return {instruction: pattern for instruction, pattern in found.items() if pattern}


def carried_over(
    known: Mapping[Instruction, Pattern],
    given: Sequence[Effects],
    rewritten: Sequence[Effects],
    worked_out: Callable[[], Mapping[Instruction, Pattern]],
) -> dict[Instruction, Pattern]:
    """The patterns `known` of the `given` code, dealt to the accesses of the `rewritten` code.

    Only where accesses of one opcode differ are their addresses `worked_out` again, to tell which is which.
    """
    old, anew = _by_opcode(given), cache(worked_out)
    carried: dict[Instruction, Pattern] = {}
    for opcode, accesses in _by_opcode(rewritten).items():
        dealt = sorted(known.get(each, _NOT_KNOWN) for each in old.get(opcode, ())) or [_NOT_KNOWN]
        if dealt[0] != dealt[-1]:
            accesses.sort(key=lambda each: anew().get(each, _NOT_KNOWN))
        carried |= {each: dealt[rank * len(dealt) // len(accesses)] for rank, each in enumerate(accesses)}
    return {instruction: pattern for instruction, pattern in carried.items() if pattern != _NOT_KNOWN}


def _by_opcode(code: Sequence[Effects]) -> dict[str, list[Instruction]]:
    accesses: dict[str, list[Instruction]] = {}
    for effects in filter(has_lane_addresses, code):
        accesses.setdefault(effects.opcode, []).append(effects.instruction)
    return accesses


def has_lane_addresses(effects: Effects) -> bool:
    """The hardware interleaves scratch by lane, and a permute goes past the banks."""
    is_vector = Trait.DS in effects.traits or Trait.VMEM in effects.traits
    return is_vector and bool(effects.accesses) and not effects.opcode.startswith("scratch_")


def _addresses(workgroup: Workgroup, effects: Effects) -> tuple[Values | None, Values]:
    """Less any base in scalar registers, and the lanes that take part."""
    access, active = effects.accesses[0], workgroup.active
    registers = [register for register in access.base if re.fullmatch(r"v\d+", register)]
    if not registers or access.ranges is None or "idxen" in access.form:
        return None, active
    addresses, unknown = workgroup.read(registers)
    if (unknown & active).any():
        return None, active
    if "buffer" in effects.opcode:
        active = active & (addresses < _OUT_OF_RANGE)
    return np.broadcast_to(addresses, active.shape), active


def _pattern(isa: str, effects: Effects, addresses: Values, active: Values) -> Pattern | None:
    """The lowest address is taken to be aligned. Where samples differ, the lane does not tell it."""
    size = (effects.accesses[0].ranges or ())[0][1]
    chip = _table()["chips"][isa]
    lowest = np.where(active, addresses, np.iinfo(np.int64).max).min(-1, keepdims=True)
    if Trait.DS in effects.traits:
        offsets = np.where(active, addresses - lowest // _DWORD * _DWORD, _NO_LANE)
        is_measured = _MEASURED_READS.fullmatch(effects.opcode)
        banks = {chip["banks"], chip["banks" if is_measured else "other_banks"]}
        is_read = not effects.accesses[0].writes
        conflicts = np.min([_conflicts(offsets, size, each, is_read=is_read) for each in banks], axis=0)
        figures = _by_sample(conflicts, active)
        return Pattern(conflict=figures.pop()) if len(figures) == 1 else None
    line = chip["line_bytes"]
    ends = (np.where(active, (addresses - lowest + last) // line, _NO_LANE) for last in (0, size - 1))
    lines = _distinct(np.concatenate(tuple(ends), axis=-1)).sum(-1)
    figures = _by_sample(lines[ALIGNED_SAMPLES], active[ALIGNED_SAMPLES])
    fewest = -(-int(active.sum(-1).max()) * size // line)
    return Pattern(lines=min(figures), fewest=min(fewest, *figures)) if len(figures) == 1 else None


def _by_sample(figures: Values, active: Values) -> set[int]:
    """The mean over the waves that take part."""
    return {int(each[lanes.any(-1)].mean() + 0.5) for each, lanes in zip(figures, active, strict=True)}


def _conflicts(offsets: Values, size: int, banks: int, *, is_read: bool) -> Values:
    """The turns of a phase, on average. Lanes that name one dword share a turn."""
    by_phase = offsets[..., _phases(size, banks, is_read), None]
    dwords = np.where(by_phase < 0, _NO_LANE, by_phase // _DWORD + np.arange(-(-size // _DWORD)))
    dwords = np.sort(dwords.reshape(*dwords.shape[:3], -1))
    turns = ((dwords[..., None] % banks == np.arange(banks)) & _distinct(dwords)[..., None]).sum(-2)
    return np.asarray(turns.max(-1).clip(1).mean(-1))


def _distinct(values: Values) -> Values:
    """Marks the first of each value, once they are sorted along the last axis."""
    return np.diff(np.sort(values), prepend=_NO_LANE).astype(bool)


@cache
def _phases(size: int, banks: int, is_read: bool) -> Values:
    dwords = 1 << (-(-size // _DWORD) - 1).bit_length()
    if dwords <= 2 or not is_read:
        return LANE.reshape(-1, banks // dwords)
    return np.array(list(_wide_read_phases(banks)))


def _wide_read_phases(banks: int) -> Iterator[list[int]]:
    for half in (0, WAVE_LANES // 2):
        for firsts in _table()["banks"][str(banks)]["wide_reads"]:
            yield [half + first + lane for first in firsts for lane in range(4)]


@cache
def _table() -> dict[str, Any]:
    return tomli.loads((files("shadowfill.targets") / "data" / "lanes.toml").read_text("utf-8"))
