"""Which registers the code after a block may still read, in the lanes that ran the block.

A write ends a vector register's life only if it covers those lanes, or all lanes of the later read.
"""

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.effects import Effects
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
    covering = _covering_masks(site)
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
    covers = []
    for effects in site.blocks[index]:
        covers.append(covering >= EXEC)
        covering = _after(covering, effects)
    for effects, covers_block in zip(reversed(site.blocks[index]), reversed(covers), strict=True):
        if not EXEC.isdisjoint(effects.writes) and not _only_narrows(effects):
            anywhere |= now
        now -= effects.write_set
        anywhere -= {name for name in effects.writes if covers_block or register_file(name) not in "va"}
        now |= effects.read_set
        if is_opaque(effects):
            anywhere |= EVERY_REGISTER
    return frozenset(now), frozenset(anywhere)


def _only_narrows(effects: Effects) -> bool:
    return effects.opcode == "s_and_saveexec_b64" or effects.opcode.startswith("v_cmpx")


def _covering_masks(site: Site) -> dict[int, _Covering]:
    """The state at the start of each block that can run after this one."""
    states = dict.fromkeys(site.exits, EXEC)
    changed = list(states)
    while changed:
        index = changed.pop()
        covering = states[index]
        for effects in site.blocks[index]:
            covering = _after(covering, effects)
        for successor in site.function.blocks[index].successors:
            joined = covering & states.get(successor, covering)
            if joined != states.get(successor):
                states[successor] = joined
                changed.append(successor)
    return states


def _after(covering: _Covering, effects: Effects) -> _Covering:
    operands = effects.instruction.operands
    keeps = False
    if effects.opcode.endswith("saveexec_b64"):
        keeps = covering >= EXEC
    elif effects.opcode in ("s_mov_b64", "s_or_b64"):
        keeps = any(
            source.constant == -1 or (source.registers and covering.issuperset(source.registers))
            for source in operands[1:]
        )
    rest = covering if covering.isdisjoint(effects.writes) else covering - effects.write_set
    return rest.union(operands[0].registers) if keeps else rest
