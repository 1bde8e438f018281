"""Which registers a piece of code depends on, and which it changes, without regard to its values."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field

from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.conditions import EXEC, IN_STATUS, VCCZ, is_vector
from shadowfill.oracle.checker.dataflow import Facts, fixed_point, on_every_path
from shadowfill.oracle.checker.launch import OffLanes
from shadowfill.oracle.checker.masks import writes_lane
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.forms import VCC

# A register is surely written: in all lanes that were on at the function's start; in all that are on now.
IN_FIRST_LANES, IN_ACTIVE_LANES = 1, 2
_NARROWING = "s_and_saveexec_b64"


@dataclass
class Footprint:
    """Two runs that start alike in the `needed` registers write alike, and to no others than the `changed`.

    `written` says how much of a register is overwritten at the end.
    """

    needed: set[Register] = field(default_factory=lambda: {*EXEC})
    changed: set[Register] = field(default_factory=set)
    written: Facts = field(default_factory=dict)


def footprint(
    blocks: Sequence[Iterable[Effects]],
    edges: Sequence[Sequence[int]],
    lanes: OffLanes,
    followed: Container[Register],
) -> Footprint:
    """Of code whose effects are known. Lanes that were off at the start count only in those `followed`."""
    found = Footprint()
    ends: dict[int, Facts] = {}

    def run(index: int, written: Facts) -> None:
        for effects in blocks[index]:
            for register in _reads(effects):
                if not _suffices(written.get(register, 0), register, effects, lanes, followed):
                    found.needed.add(register)
            _write(effects, lanes, written, found.changed)
        if not edges[index]:
            ends[index] = written

    fixed_point(edges, {0: {}}, run, on_every_path)
    for number, written in enumerate(ends.values()):
        found.written = on_every_path(found.written, written) if number else written
    return found


def _reads(effects: Effects) -> Iterable[Register]:
    if effects.opcode == "s_getreg_b32":
        return *effects.reads, *IN_STATUS
    return effects.reads if effects.read_set.isdisjoint(VCC) else (*effects.reads, *VCC, *VCCZ)


def _suffices(
    written: int, register: Register, reader: Effects, lanes: OffLanes, followed: Container[Register]
) -> bool:
    if not written or not is_vector(register):
        return bool(written)
    if written & IN_FIRST_LANES and register not in followed:
        return True
    is_covered = written & IN_ACTIVE_LANES or reader not in lanes.woken
    return bool(is_covered) and not reader.reaches_off_lanes


def _write(effects: Effects, lanes: OffLanes, written: Facts, changed: set[Register]) -> None:
    changed.update(effects.writes)
    masked = IN_ACTIVE_LANES | IN_FIRST_LANES * (effects not in lanes.masked)
    for register in effects.writes:
        if not is_vector(register):
            written[register] = IN_FIRST_LANES
        elif not writes_lane(effects):
            written[register] = written.get(register, 0) | masked
    if not effects.write_set.isdisjoint(VCC):
        changed.update(VCCZ)
        if effects.write_set.issuperset(VCC) and Trait.LOAD not in effects.traits:
            written |= dict.fromkeys(VCCZ, IN_FIRST_LANES)
    if not effects.write_set.isdisjoint(EXEC) and effects.opcode != _NARROWING:
        for register in [register for register, bits in written.items() if bits & IN_ACTIVE_LANES]:
            if written.pop(register) & IN_FIRST_LANES:
                written[register] = IN_FIRST_LANES
