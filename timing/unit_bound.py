"""A lower bound on a loop's clocks, from what the waves of a compute unit share.

It holds for every order, renaming and pipelining of the code, whichever f32 ops are split or packed, and
whichever multiplies may fuse. Waits and wait states count for nothing.
"""

import re
from collections.abc import Iterator, Sequence
from math import inf
from typing import NamedTuple

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.multiply_add import Permission, shape_of
from shadowfill.timing import simulator as core
from shadowfill.timing.compute_unit import ComputeUnit
from shadowfill.timing.simulator import Rows

_PACKABLE = re.compile(r"v_(add|sub|subrev|mul|fma|fmac|fmaak|fmamk)_f32|v_mov_b32")
_PACKED_OP = parse_instruction("v_pk_add_f32 v[0:1], v[0:1], v[0:1]", 0, {})
_REASONS = {
    "matrix": "the matrix pipe",
    "valu": "the matrix pipe and the VALU",
    "scalar": "the scalar ALU",
    "lds": "the LDS",
    "vmem": "the path to memory",
    "in_flight": "the bytes that can be in flight",
    "issue": "one wave's issue slots",
}


class UnitBound(NamedTuple):
    """No pass of one wave takes fewer `clocks`. `reason` names what sets that."""

    clocks: float
    reason: str


class _Work(NamedTuple):
    """The least slots of the VALU that an op takes in an MFMA's shadow, and while the matrix pipe idles."""

    shaded: float
    bare: float


def unit_bound(unit: ComputeUnit, site: Site, rows: Rows, *, may_contract: bool) -> UnitBound:
    """`rows` are those of the site's code."""
    clocks = resource_clocks(unit, site, rows, may_contract=may_contract)
    name = max(clocks, key=clocks.__getitem__)
    return UnitBound(clocks[name], _REASONS[name] if name != "valu" or clocks["matrix"] else "the VALU")


def resource_clocks(unit: ComputeUnit, site: Site, rows: Rows, *, may_contract: bool) -> dict[str, float]:
    """The bound that each resource gives. That of `valu` includes the matrix pipe's."""
    fusing = Permission.of(site.machine, site.function, fast=may_contract)
    kept = [
        (effects, row)
        for effects, row in zip(site.code, rows.tolist(), strict=True)
        if row[core.HOLD] and not effects.is_padding and not _may_fuse(effects, fusing)
    ]
    sharers = float(unit.sharers[0])
    vector = _vector_slots(
        [row for _, row in kept], list(_valu_work(site.machine, kept, unit.waves > unit.simds))
    )
    issue = sum(row[core.HOLD] / (2 if _PACKABLE.fullmatch(effects.opcode) else 1) for effects, row in kept)
    return unit.busy_clocks(rows) | {
        "valu": vector * sharers * CLOCKS_PER_SLOT,
        "issue": issue * CLOCKS_PER_SLOT,
    }


def _may_fuse(effects: Effects, fusing: Permission) -> bool:
    shape = shape_of(effects)
    return shape is not None and shape.kind == "mul" and (fusing.fast or shape.bits in fusing.flushed)


def _valu_work(
    machine: Machine, kept: Sequence[tuple[Effects, list[int]]], can_pair: bool
) -> Iterator[_Work]:
    """Two waves' plain ops share a slot only while the pipe idles. A packed op awaits that, or is split."""
    packed = machine.cost(machine.decode(_PACKED_OP))
    half = _Work(1 if packed.port == "packed" else min(1, packed.valu / 2), 0.5)
    for effects, row in kept:
        port, slots = row[core.PORT], row[core.VALU]
        if effects.opcode == "v_pk_mov_b32":  # one half may be in place already
            yield half
        elif Trait.PACKED_F32 in effects.traits:
            yield _Work(2 * half.shaded, 2 * half.bare)
        elif _PACKABLE.fullmatch(effects.opcode):
            yield half
        elif port == core.PACKED:
            yield _Work(inf, slots)
        elif port in (core.PAIRED, core.VECTOR):
            yield _Work(slots, slots / 2 if port == core.PAIRED and can_pair else slots)


def _vector_slots(rows: Sequence[list[int]], work: Sequence[_Work]) -> float:
    """The shadows are filled with what saves most time there; the rest runs while the pipe idles."""
    mfmas = [(row[core.PASSES], row[core.VALU]) for row in rows if row[core.PORT] == core.MATRIX]
    slots: float = sum(map(max, mfmas))
    shadow: float = sum(max(0, passes - head) for passes, head in mfmas)
    for shaded, bare in sorted(work, key=lambda op: -op.bare / op.shaded if op.shaded else 0):
        hidden = min(1.0, shadow / shaded) if 0 < shaded < inf else 0.0
        slots += (1 - hidden) * bare
        shadow -= hidden * shaded if hidden else 0
    return slots
