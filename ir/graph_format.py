"""The keys of a loop-graph file. docs/loop-graphs.md says what each means."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StrictBool, model_validator
from typing_extensions import Self

from shadowfill.ir.documents import Strict
from shadowfill.ir.problem import EdgeKind

DEFAULT_MAX_STAGES = 4
MAX_OPS = 100_000
MAX_FIGURE = 10_000
MAX_CYCLES = 10_000_000


def _not_a_truth_value(figure: object) -> object:
    if isinstance(figure, bool):
        raise ValueError("should be a number, not true or false")
    return figure


Name = Annotated[str, Field(min_length=1)]
_NUMBER = BeforeValidator(_not_a_truth_value)
Figure = Annotated[int, Field(ge=0, le=MAX_FIGURE), _NUMBER]
Positive = Annotated[int, Field(ge=1, le=MAX_FIGURE), _NUMBER]
Number = Annotated[int, Field(ge=0, le=2**32), _NUMBER]


class UseEntry(Strict):
    resource: Name
    start: Figure = 0
    cycles: Figure = 1
    drain: Figure = 0
    after_drain: StrictBool = False


class CountEntry(Strict):
    counter: Name
    latency: Figure
    in_order: StrictBool = True


class OpEntry(Strict):
    name: Name
    uses: list[UseEntry] = Field(default=[])
    counts: list[CountEntry] = Field(default=[])
    head: Figure = 0
    tail: Figure = 0
    first_stage: StrictBool = False


class ValueEntry(Strict):
    name: Name
    writer: Name | None = Field(default=None, alias="def")
    sets: dict[Name, Figure]


class EdgeEntry(Strict):
    source: Name = Field(alias="from")
    target: Name = Field(alias="to")
    latency: Annotated[int, Field(ge=-MAX_FIGURE, le=MAX_FIGURE), _NUMBER]
    distance: Figure = 0
    kind: EdgeKind = "data"
    value: Name | None = None
    when: list[Number] = Field(default=[])
    cautious: StrictBool = False


class MergeEntry(Strict):
    parts: tuple[Name, Name]
    uses: list[UseEntry]


class FusionEntry(Strict):
    product: Name
    users: list[Name]
    adds: list[EdgeEntry] = Field(default=[])
    drops: list[Number] = Field(default=[])


class NeedEntry(Strict):
    op: Name
    distance: Figure = 0
    when: list[Number] = Field(default=[])


class WaitEntry(Strict):
    counter: Name
    source: Name | None = None
    needs: list[NeedEntry]
    younger: Figure = 0


class ClauseEntry(Strict):
    members: list[Name]
    conflicts: list[tuple[Name, Name]]


class ScheduleEntry(Strict):
    ii: Annotated[int, Field(ge=1, le=MAX_CYCLES), _NUMBER]
    times: dict[Name, Number]
    merged: list[Number] = Field(default=[])
    fused: list[Number] = Field(default=[])
    waits: list[Number | None] = Field(default=[])


class GraphFile(Strict):
    version: Literal[1]
    cyclic: StrictBool = True
    max_stages: Positive = DEFAULT_MAX_STAGES
    resources: dict[Name, Positive] = Field(default={})
    limits: dict[Name, Number] = Field(default={})
    counters: dict[Name, Figure] = Field(default={})
    last: Name | None = None
    ops: list[OpEntry] = Field(min_length=1, max_length=MAX_OPS)
    values: list[ValueEntry] = Field(default=[])
    edges: list[EdgeEntry] = Field(default=[])
    merges: list[MergeEntry] = Field(default=[])
    fusions: list[FusionEntry] = Field(default=[])
    waits: list[WaitEntry] = Field(default=[])
    clauses: list[ClauseEntry] = Field(default=[])
    schedule: ScheduleEntry | None = None

    @model_validator(mode="after")
    def _is_short_enough(self) -> Self:
        """Schedulers keep a table with a row for each cycle."""
        longest = {op.name: max((use.start + use.cycles for use in op.uses), default=0) for op in self.ops}
        for edge in self.edges:
            longest[edge.source] = max(longest.get(edge.source, 0), edge.latency)
        if (cycles := sum(longest.values())) > MAX_CYCLES:
            raise ValueError(
                f"ops: one after another they take {cycles:,} cycles; the most is {MAX_CYCLES:,}"
            )
        return self
