"""What `solve` and `analyze` return, and its JSON form."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Literal, TypedDict

from shadowfill.ir.errors import Finding
from shadowfill.ir.problem import Problem, Schedule, Status

if TYPE_CHECKING:
    from shadowfill.gpu.comparison import GpuMeasurement
    from shadowfill.timing.drawing import Timed

JSON_VERSION = 1
_NOT_IN_JSON = ("details", "problem", "schedule", "before", "after")


class LatencyFigures(TypedDict):
    memory_latency: int
    baseline_clocks: int
    clocks: int
    speedup: float


class UnitFigures(LatencyFigures):
    """The JSON's `compute_unit`. docs/reference.md says what each key means."""

    noise: float
    lower_bound: int
    bound_by: str
    baseline_mfma_percent: float
    mfma_percent: float
    latencies: list[LatencyFigures]
    baseline_waves_per_simd: int
    waves_per_simd: int
    group_waves: int
    workgroups: int
    barrier_skew: int


class WrittenFigures(TypedDict):
    """The JSON's `written`: by llvm-mca, an iteration of plain `llc -O3`'s loop and of the written one."""

    baseline_cycles: float
    cycles: float
    by: Literal["shadowfill", "llc"]
    stages: int | None


@dataclass(frozen=True, kw_only=True)
class LoopResult:
    """One loop or straight-line block.

    `limited_by` says in words why there is no schedule below `lower_bound`. `notes` are further
    sentences for the summary, and `details` further keys for the JSON. The report draws `before` and
    `after`, or `schedule` where no code was written from it.
    """

    function: str
    label: str
    instructions: int
    status: Status | Literal["skipped"]
    baseline_cycles: int | None = None
    cycles: int | None = None
    lower_bound: int | None = None
    stages: int = 1
    unroll: int = 1
    pressure: Mapping[str, int] = field(default_factory=dict)
    limits: Mapping[str, int] = field(default_factory=dict)
    seconds: float = 0.0
    reason: str | None = None
    limited_by: str | None = None
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)
    problem: Problem | None = field(default=None, repr=False)
    schedule: Schedule | None = field(default=None, repr=False)
    before: "Timed | None" = field(default=None, repr=False, compare=False)
    after: "Timed | None" = field(default=None, repr=False, compare=False)

    @property
    def compute_unit(self) -> UnitFigures | None:
        return self.details.get("compute_unit")

    @property
    def written(self) -> WrittenFigures | None:
        return self.details.get("written")

    def to_json(self) -> dict[str, Any]:
        own = {key: value for key, value in vars(self).items() if key not in _NOT_IN_JSON}
        if self.reason is None:
            del own["reason"]
        return {**own, "seconds": round(self.seconds, 2), "notes": list(self.notes), **self.details}


@dataclass(frozen=True, kw_only=True)
class Result:
    """`text` is the checked output of `solve`, and `candidates` any others that were asked for.

    Where the output is a code object, `objects` are the files for `text` and then for the `candidates`.
    If the input `is_disassembled`, line numbers are those of its assembly. With a `measurement`,
    `text` is its winner.
    `supplied` are the errors of the input whose waits or wait states `solve` has put in.
    """

    path: str
    target: str | None
    loops: tuple[LoopResult, ...]
    findings: tuple[Finding, ...] = ()
    text: str | None = field(default=None, repr=False)
    candidates: tuple[str, ...] = field(default=(), repr=False)
    objects: tuple[bytes, ...] = field(default=(), repr=False)
    is_disassembled: bool = False
    measurement: "GpuMeasurement | None" = None
    supplied: tuple[Finding, ...] = ()

    @property
    def exit_status(self) -> int:
        statuses = {loop.status for loop in self.loops}
        if "infeasible" in statuses or any(finding.severity == "error" for finding in self.findings):
            return 1
        return (self.measurement.exit_status if self.measurement else 0) or 3 * ("unknown" in statuses)

    def to_json(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "target": self.target,
            "loops": [loop.to_json() for loop in self.loops],
            "findings": [asdict(finding) for finding in self.findings],
            **({"measurement": self.measurement.to_json()} if self.measurement else {}),
            "supplied": [asdict(finding) for finding in self.supplied],
        }
