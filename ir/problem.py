"""A scheduling problem and its solution. Neither knows an instruction set or a solver.

Ops, values, merges and waits are named by their index in the problem.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

Status = Literal["optimal", "feasible", "infeasible", "unknown"]
EdgeKind = Literal["data", "anti", "output", "memory", "barrier", "fence", "hazard", "order"]


@dataclass(frozen=True)
class Use:
    """Holds one unit of `resource` for `cycles`, from `start` cycles after issue.

    The unit then drains for `drain` more cycles. That delays only uses which are `after_drain`.
    """

    resource: str
    start: int = 0
    cycles: int = 1
    drain: int = 0
    after_drain: bool = False


@dataclass(frozen=True)
class Count:
    """The op raises `counter` until it completes, `latency` cycles after issue.

    While an op that is not `in_order` is outstanding, a wait must empty the counter.
    """

    counter: str
    latency: int
    in_order: bool = True


@dataclass(frozen=True)
class Op:
    """`head` cycles of its iteration lie before the op, and `tail` cycles after its issue cycle.

    An op without uses is a mark: it takes no slot.
    """

    name: str
    uses: tuple[Use, ...] = ()
    counts: tuple[Count, ...] = ()
    head: int = 0
    tail: int = 0
    first_stage: bool = False


@dataclass(frozen=True)
class Value:
    """Live from its writer's issue to its last read; live throughout if it has no writer."""

    name: str
    writer: int | None
    sets: Mapping[str, int]


@dataclass(frozen=True)
class Edge:
    """Demands `time[target] + II * distance >= time[source] + latency`.

    It holds only if all merges in `when` are made. An edge that is `cautious` is enough for correct
    code but not shown to be needed, so no lower bound may rest on it.
    """

    source: int
    target: int
    latency: int
    distance: int = 0
    kind: EdgeKind = "data"
    value: int | None = None
    when: tuple[int, ...] = ()
    cautious: bool = False


@dataclass(frozen=True)
class Merge:
    """The two `parts` may issue in one cycle as one instruction, with `uses` in place of their own.

    An edge between the parts holds only while they are apart.
    """

    parts: tuple[int, int]
    uses: tuple[Use, ...]


@dataclass(frozen=True)
class Fusion:
    """Each of `users` may compute `product` itself, which then is a mark and writes no value.

    The edges numbered in `drops` then lapse, and `adds` hold. No op is a user in two fusions made.
    """

    product: int
    users: tuple[int, ...]
    adds: tuple[Edge, ...] = ()
    drops: tuple[int, ...] = ()


@dataclass(frozen=True)
class Need:
    """`op`, `distance` iterations later, issues only after the wait; `when` is as for an edge."""

    op: int
    distance: int = 0
    when: tuple[int, ...] = ()


@dataclass(frozen=True)
class Wait:
    """A slot of the issue port, shared with other waits only, at whose end `source` is complete.

    Without a source, it waits for something from before the first iteration, behind which `younger`
    ops had raised the counter. Every later iteration runs that wait too, and there it waits for all
    but as many of the ops before it.
    """

    counter: str
    source: int | None
    needs: tuple[Need, ...]
    younger: int = 0


@dataclass(frozen=True)
class Clause:
    """Members in adjacent cycles form a run. No run holds a pair of `conflicts` in that order."""

    members: frozenset[int]
    conflicts: frozenset[tuple[int, int]]


ISSUE = "issue"


@dataclass(frozen=True, eq=False)
class Problem:
    """One iteration of a loop, or a straight-line block if it is not `cyclic`.

    `last` is an op that issues in the last cycle of the first stage, such as the branch. A block's
    cycles end once every use has ended. `counters` holds the most ops that a wait can leave
    outstanding; with more than that behind its source, it waits for the oldest of those too.
    """

    resources: Mapping[str, int]
    ops: tuple[Op, ...]
    edges: tuple[Edge, ...]
    values: tuple[Value, ...] = ()
    limits: Mapping[str, int] = field(default_factory=dict)
    merges: tuple[Merge, ...] = ()
    fusions: tuple[Fusion, ...] = ()
    waits: tuple[Wait, ...] = ()
    counters: Mapping[str, int] = field(default_factory=dict)
    clauses: tuple[Clause, ...] = ()
    last: int | None = None
    cyclic: bool = True
    max_stages: int = 1

    @cached_property
    def merge_of(self) -> Mapping[int, int]:
        return {part: index for index, merge in enumerate(self.merges) for part in merge.parts}

    def is_within_merge(self, edge: Edge) -> bool:
        merge = self.merge_of.get(edge.source)
        return merge is not None and edge.distance == 0 and merge == self.merge_of.get(edge.target)

    def count(self, op: int, counter: str) -> Count | None:
        return next((count for count in self.ops[op].counts if count.counter == counter), None)


@dataclass(frozen=True)
class Schedule:
    """Issue cycles of all ops and waits; one of `ii` or more lies in a later stage.

    A wait whose needs all rest on merges that are not made has no time.
    """

    ii: int
    times: tuple[int, ...]
    merged: frozenset[int] = frozenset()
    wait_times: tuple[int | None, ...] = ()
    fused: frozenset[int] = frozenset()

    @property
    def stages(self) -> int:
        return max(self.times) // self.ii + 1


@dataclass(frozen=True)
class Bound:
    """No schedule takes fewer `cycles`. `ops` are those that the `reason` speaks of."""

    cycles: int
    kind: Literal["resource", "recurrence", "chain", "shadow", "pressure", "search"]
    reason: str
    ops: tuple[int, ...] = ()
