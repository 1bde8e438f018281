"""Which registers the code after a block may still read, in the lanes that ran the block.

A write ends a vector register's life only if it covers those lanes, or all lanes of the later read.
"""

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.lowering.dataflow import ControlFlow, may_add_lanes, track_covering
from shadowfill.targets.amdgpu.lowering.site import EXEC, Site, is_opaque

EVERY_REGISTER = frozenset(f"{file}{number}" for file in "vas" for number in range(256))

# Scalar registers, EXEC among them, whose halves of a lane mask have all the block's lanes set.
_Covering = frozenset[Register]
# Registers read under no more lanes than are on now, and registers that any lane may read.
_Live = tuple[frozenset[Register], frozenset[Register]]


def live_after(site: Site) -> frozenset[Register]:
    """For a loop, what the next iteration reads is left out."""
    if site.is_open_ended(site.index):
        return EVERY_REGISTER
    covering = ControlFlow(site.function, site.blocks).settle(
        dict.fromkeys(site.exits, EXEC), lambda masks, effects, _: track_covering(masks, effects)
    )
    live: dict[int, _Live] = dict.fromkeys(covering, (frozenset(), frozenset()))
    changed = set(covering)
    while changed:
        index = max(changed)
        changed.remove(index)
        entry = _live_at_entry(site, index, covering[index], live)
        if entry != live[index]:
            live[index] = entry
            changed.update(covering.keys() & site.function.predecessors[index])
    return frozenset().union(*(registers for index in site.exits for registers in live[index]))


def _live_at_entry(site: Site, index: int, covering: _Covering, live: dict[int, _Live]) -> _Live:
    successors = site.function.blocks[index].successors
    now = set().union(*(live[successor][0] for successor in successors))
    anywhere = set().union(*(live[successor][1] for successor in successors))
    if site.is_open_ended(index):
        anywhere |= EVERY_REGISTER
    covers, masks = [], set(covering)
    for effects in site.blocks[index]:
        covers.append(masks >= EXEC)
        track_covering(masks, effects)
    for effects, covers_block in zip(reversed(site.blocks[index]), reversed(covers), strict=True):
        if may_add_lanes(effects):
            anywhere |= now
        now -= effects.write_set
        anywhere -= {name for name in effects.writes if covers_block or register_file(name) not in "va"}
        now |= effects.read_set
        if effects.reaches_off_lanes:
            anywhere |= effects.read_set
        if is_opaque(effects):
            anywhere |= EVERY_REGISTER
    return frozenset(now), frozenset(anywhere)
