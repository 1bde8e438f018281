"""The options that the commands share. docs/reference.md says what each means."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

Scheduler = Literal["optimal", "sms", "ims", "list"]
Objective = Literal["unit", "wave"]
Removal = Literal[
    "all",
    "addresses",
    "buffers",
    "carried",
    "copies",
    "invariants",
    "recurrences",
    "reloads",
    "repeats",
    "shifts",
    "spills",
    "vcc",
    "waits",
]
REMOVALS = get_args(Removal)[1:]


@dataclass(frozen=True, kw_only=True)
class Options:
    mcpu: str | None = None
    target: Path | None = None
    loop: str | None = None
    trace: Path | None = None
    scheduler: Scheduler = "optimal"
    time_limit: float = 60.0
    max_stages: int | None = None
    keep_registers: bool = False
    no_remove: tuple[Removal, ...] = ()
    limits: Mapping[str, int] = field(default_factory=dict)
    occupancy: int | None = None
    lds_bytes: int = 0
    objective: Objective = "unit"
    engines: Literal["both", "local", "cpsat"] = "both"
    waves_per_simd: int | None = None
    group_waves: int | None = None
    barrier_skew: int | None = None
    memory_latency: int | None = None
    assume_no_alias: bool = False
    cross_hints: bool = False
    fp_contract: Literal["off", "fast"] = "off"
    latencies: Literal["true", "llvm"] = "true"
    sweep: str | None = None
    candidates: int = 1
    rewrite: Literal["live-reg"] | None = None
    llc: str | None = None
    llc_flags: str | None = None
    opt: str | None = None
    workers: int | None = None
    seed: int = 0
