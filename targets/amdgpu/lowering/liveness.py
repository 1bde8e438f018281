"""Which registers the code after a block may still read, in the lanes that ran the block.

A write ends a vector register's life only if it covers those lanes, or all lanes of the later read.
"""

import re
from collections.abc import Sequence
from functools import lru_cache

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.lowering.dataflow import ControlFlow, may_add_lanes, track_covering
from shadowfill.targets.amdgpu.lowering.site import EXEC, Site, is_opaque, leaves_function
from shadowfill.targets.amdgpu.machine import Machine

EVERY_REGISTER = frozenset(f"{file}{number}" for file in "vas" for number in range(256))
_LOW_HALF = re.compile(r"(.+)@rel32@lo\+4")

# Scalar registers, EXEC among them, whose halves of a lane mask have all the block's lanes set.
_Covering = frozenset[Register]
# Registers read under no more lanes than are on now, and registers that any lane may read.
_Live = tuple[frozenset[Register], frozenset[Register]]


def live_after(
    site: Site, exits: Sequence[int] | None = None, keeps_lanes: bool = True
) -> frozenset[Register]:
    """For a loop, what the next iteration reads is left out.

    `exits` are some of the site's. Unless it `keeps_lanes`, fewer lanes may be on there than ran the block.
    """
    if exits is None and site.falls_off:
        return EVERY_REGISTER
    exits = site.exits if exits is None else exits
    return _live_from(site, exits, EXEC if keeps_lanes else frozenset(), EVERY_REGISTER)


def _live_from(
    site: Site, starts: Sequence[int], at_start: _Covering, at_return: frozenset[Register]
) -> frozenset[Register]:
    covering = ControlFlow(site.function, site.blocks).settle(
        dict.fromkeys(starts, at_start), lambda masks, effects, _: track_covering(masks, effects)
    )
    live: dict[int, _Live] = dict.fromkeys(covering, (frozenset(), frozenset()))
    changed = set(covering)
    while changed:
        index = max(changed)
        changed.remove(index)
        entry = _live_at_entry(site, index, covering[index], live, at_return)
        if entry != live[index]:
            live[index] = entry
            changed.update(covering.keys() & site.function.predecessors[index])
    return frozenset().union(*(registers for index in starts for registers in live[index]))


def _live_at_entry(
    site: Site, index: int, covering: _Covering, live: dict[int, _Live], at_return: frozenset[Register]
) -> _Live:
    successors = site.function.blocks[index].successors
    now = set().union(*(live[successor][0] for successor in successors))
    anywhere = set().union(*(live[successor][1] for successor in successors))
    if site.is_open_ended(index):
        anywhere |= at_return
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
            anywhere |= _read_by_callees(site.machine, site.function).get(effects, EVERY_REGISTER)
    return frozenset(now), frozenset(anywhere)


@lru_cache(maxsize=8)
def _read_by_callees(machine: Machine, function: Function) -> dict[Effects, frozenset[Register]]:
    """For each call to a function of the file that calls no other, what that reads before it writes it."""

    def track_addresses(addresses: set[tuple[Register, str]], effects: Effects, _: int) -> None:
        addresses -= {one for one in addresses if one[0] in effects.write_set or is_opaque(effects)}
        if effects.opcode == "s_add_u32" and (
            low := _LOW_HALF.fullmatch(effects.instruction.operands[-1].text)
        ):
            addresses.add((effects.writes[0], low[1]))

    leaves = {}
    for callee in function.callees:
        site = Site(machine, callee, (0,))
        ends = [code[-1] for code in site.blocks if code and leaves_function(code[-1])]
        written = {register for code in site.blocks for effects in code for register in effects.writes}
        if not any(one.falls_off for one in callee.blocks) and all(
            written.isdisjoint(one.reads) for one in ends
        ):
            leaves[callee.name] = _live_from(site, [0], EXEC, frozenset())
    facts = ControlFlow(function, Site(machine, function, (0,)).blocks).facts({0: ()}, track_addresses)
    return {
        call: leaves[name]
        for call, addresses in (facts if leaves else ())
        for register, name in addresses
        if call.opcode == "s_swappc_b64"
        and call.instruction.operands[1].registers[0] == register
        and name in leaves
    }
