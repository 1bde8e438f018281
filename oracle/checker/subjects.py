"""Two functions, and what every attempt at a proof needs to know of them."""

from collections.abc import Sequence

from shadowfill.ir.program import Function
from shadowfill.oracle.checker.calls import known_calls
from shadowfill.oracle.checker.kinds import Kinds
from shadowfill.oracle.checker.launch import OffLanes, changes_lanes, defined_at_entry
from shadowfill.oracle.checker.segments import Side
from shadowfill.oracle.checker.unchanged import Twins
from shadowfill.targets.amdgpu.machine import Machine


class Subjects:
    """`functions` are those of BEFORE's file. Each is compared by itself, so AFTER's do the same."""

    def __init__(self, before: Side, after: Side, machine: Machine, functions: Sequence[Function] = ()):
        self.before, self.after = before, after
        self.kinds = Kinds(before, machine.isa)
        self.twins = Twins(before, after)
        self.calls = {side: known_calls(side, functions, machine.decode) for side in (before, after)}
        defined = defined_at_entry(before, after)
        self.off_lanes = {side: OffLanes(side, defined) for side in (before, after)}
        self.followed = self.off_lanes[before].followed | self.off_lanes[after].followed
        self.are_masks = bool(self.followed) or any(map(changes_lanes, before.code + after.code))
