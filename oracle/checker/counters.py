"""Keeps the distance between two counters of BEFORE in the invariants, where AFTER has only one of them.

A counter is restated as the other plus their difference, which is true of any two values. So the choice of
the pairs, which is a guess from the text, can lose a proof but cannot give a false one.
"""

from collections.abc import Iterable

from shadowfill.ir.instruction import Register
from shadowfill.ir.loops import innermost_loops
from shadowfill.oracle.checker.invariants import Registers
from shadowfill.oracle.checker.segments import Side
from shadowfill.oracle.semantics.sums import difference
from shadowfill.oracle.semantics.terms import integer
from shadowfill.targets.amdgpu.effects import Effects, Trait

_Pair = tuple[Register, Register]


def counter_pairs(before: Side, after: Side) -> dict[Effects | None, list[_Pair]]:
    """By branch of BEFORE's: two registers that its loop advances, and whose difference only AFTER takes."""
    pairs = sorted(_subtracted(after) - _subtracted(before))
    found: dict[Effects | None, list[_Pair]] = {}
    for loop in innermost_loops(before.function) if pairs else ():
        code = [effects for index in loop.blocks for effects in before.blocks[index]]
        advanced = {
            one.writes[0] for one in code if one.opcode == "v_add_u32" and one.writes[0] in one.read_set
        }
        own = [pair for pair in pairs if advanced.issuperset(pair)]
        found |= {effects: own for effects in code if Trait.BRANCH in effects.traits}
    return found


def with_distances(registers: Registers, pairs: Iterable[_Pair]) -> Registers:
    restated = dict(registers)
    for follower, leader in pairs:
        match [*difference(registers[follower], registers[leader], closed=("sub",)).items()]:
            case [(distance, 1)] if distance and distance.op == "sub":
                pass
            case _:
                distance = integer("sub", registers[follower], registers[leader])
        restated[follower] = integer("add", registers[leader], distance)
    return restated


def _subtracted(side: Side) -> set[_Pair]:
    sources = (one.reads[:2] for one in side.code if one.opcode == "v_sub_u32")
    return {(pair[0], pair[1]) for pair in sources if len(pair) == 2}
