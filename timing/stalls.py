"""Why a traced instruction's wave stood idle. Every slot is one instruction's issue, or has one cause."""

from typing import Literal, NamedTuple, get_args

import numpy as np

from shadowfill.timing import simulator as core
from shadowfill.timing.simulator import Rows, Table

Cause = Literal[
    "matrix", "valu", "shadow", "wait", "nop", "hold", "gap", "branch", "barrier", "scalar", "lds", "vmem"
]
CAUSES: tuple[Cause, ...] = get_args(Cause)
COUNTERS = ("vmcnt", "lgkmcnt")

_BEFORE: dict[int, Cause] = {
    core.SCALAR: "scalar",
    core.PACKED: "shadow",
    core.MATRIX: "matrix",
    core.LDS: "lds",
    core.VMEM: "vmem",
}
_AFTER: dict[int, Cause] = {core.NONE: "nop", core.BRANCH: "branch", core.BARRIER: "barrier"}


class Idle(NamedTuple):
    """For each traced instruction, `slots` from `start`, for the cause of that number in `CAUSES`."""

    start: Table
    slots: Table
    cause: Table


def idle_spans(rows: Rows, trace: Table) -> tuple[Idle, Idle, Idle]:
    """In its wave's own gaps, then for its port, and after its issue."""
    own = rows[trace[:, core.ROW]]
    port = own[:, core.PORT]
    arrived, ready, issued, ended = trace[:, [core.ARRIVED, core.READY, core.ISSUED, core.ENDED]].T
    before = np.array([CAUSES.index(_BEFORE.get(each, "valu")) for each in range(core.PORTS)])[port]
    before[trace[:, core.DETAIL] == 1] = CAUSES.index("valu")
    after = np.array([CAUSES.index(_AFTER.get(each, "hold")) for each in range(core.PORTS)])[port]
    after[(own[:, core.VMCNT] != core.UNSET) | (own[:, core.LGKMCNT] != core.UNSET)] = CAUSES.index("wait")
    held_from = issued + 1 - own[:, core.IS_NOP]
    return (
        Idle(arrived, ready - arrived, np.full(len(trace), CAUSES.index("gap"))),
        Idle(ready, issued - ready, before),
        Idle(held_from, ended - held_from, after),
    )
