"""Two functions, and what every attempt at a proof needs to know of them."""

from functools import lru_cache

from shadowfill.oracle.checker.calls import known_calls
from shadowfill.oracle.checker.counters import counter_pairs
from shadowfill.oracle.checker.float_flags import shows_exceptions
from shadowfill.oracle.checker.forks import forks_of
from shadowfill.oracle.checker.kinds import Kinds
from shadowfill.oracle.checker.launch import OffLanes, changes_lanes, defined_at_entry
from shadowfill.oracle.checker.segments import Side
from shadowfill.oracle.checker.unchanged import Twins
from shadowfill.targets.amdgpu.machine import Machine

# A search has many rewrites of one function checked, so what is known of that is kept.
ORIGINALS_KEPT = 4
_kinds = lru_cache(ORIGINALS_KEPT)(Kinds)
_off_lanes = lru_cache(ORIGINALS_KEPT)(OffLanes)
_forks = lru_cache(ORIGINALS_KEPT)(forks_of)


class Subjects:
    """Both sides' `calls` go by BEFORE's callees. Each is compared by itself, so AFTER's do the same."""

    def __init__(self, before: Side, after: Side, machine: Machine):
        self.before, self.after = before, after
        self.kinds = _kinds(before, machine.isa)
        self.counter_pairs = counter_pairs(before, after)
        self.shows_exceptions = shows_exceptions(before)
        self.twins = Twins(before, after, _forks(before), forks_of(after))
        self.calls = {
            side: known_calls(side, before.function.callees, machine.decode) for side in (before, after)
        }
        defined = defined_at_entry(before, after)
        self.off_lanes = {before: _off_lanes(before, defined), after: OffLanes(after, defined)}
        self.followed = self.off_lanes[before].followed | self.off_lanes[after].followed
        self.are_masks = bool(self.followed) or any(map(changes_lanes, before.code + after.code))
