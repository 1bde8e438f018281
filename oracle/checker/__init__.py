"""Decides whether AFTER may replace BEFORE, from the two texts alone.

Why `ok` is right. Both functions are cut at their conditional branches (`segments`) and run side by
side on symbolic values (`execution`). At each cut the two must test the same value, so they take
corresponding paths. BEFORE runs first and queues its accesses, barriers and fences; AFTER may only
perform what is queued, with the same operands, and may pass only what commutes with it (`ordering`).
So each of its loads sees what BEFORE's saw, and it may lag behind BEFORE as a pipelined loop does.

Where paths meet, the states are replaced by a pattern of which each is an instance (`invariants`),
until no pattern changes (`proof`). The patterns are then invariants, by induction over the path.
`completion` follows each access along the same paths, to see that AFTER waits where BEFORE did.

A proof that fails shows nothing. `wrong` takes one exact path with a witness (`refutation`).
"""

from shadowfill.oracle.checker.comparison import check
from shadowfill.oracle.checker.verdict import Rules, Verdict

__all__ = ["Rules", "Verdict", "check"]
