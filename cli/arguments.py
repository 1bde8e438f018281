"""The options that several commands take, each declared once."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Option

from shadowfill.flows.options import REMOVALS, Options
from shadowfill.flows.options import Objective as ObjectiveName
from shadowfill.flows.options import Scheduler as SchedulerName
from shadowfill.ir.errors import InputError

DEFAULTS = Options()


def _option(flag: str, metavar: str | None, text: str) -> Any:
    return Option(flag, metavar=metavar, help=text)


Mcpu = Annotated[str | None, _option("--mcpu", "NAME", "The chip or CPU. Default: what the file says.")]
Target = Annotated[Path | None, _option("--target", "FILE", "Your own machine description.")]
Loop = Annotated[str | None, _option("--loop", "LABEL", "Only this loop.")]
Trace = Annotated[
    Path | None, _option("--trace", "FOLDER", "AMDGPU: a rocprofv3 thread trace, which tells the hot loops.")
]
Scheduler = Annotated[
    SchedulerName, _option("--scheduler", "NAME", "optimal, or one of the heuristics sms, ims and list.")
]
TimeLimit = Annotated[
    float, _option("--time-limit", "SECONDS", "Wall clock. The best checked result so far is returned.")
]
MaxStages = Annotated[
    int | None,
    _option("--max-stages", "N", "1 means no prologue or epilogue. Default: 3 for AMDGPU assembly, else 4."),
]
KeepRegisters = Annotated[bool, _option("--keep-registers", None, "AMDGPU: no renaming.")]
NoRemove = Annotated[
    list[str] | None,
    _option("--no-remove", "KIND", f"AMDGPU: leave such work in the loop: {', '.join(REMOVALS)} or all."),
]
Limit = Annotated[list[str] | None, _option("--limit", "SET=N", "The limit of a pressure set; repeatable.")]
Occupancy = Annotated[
    int | None, _option("--occupancy", "WAVES", "AMDGPU: waves per SIMD to leave room for. Default: as now.")
]
LdsBytes = Annotated[int, _option("--lds-bytes", "N", "LDS given at launch. It counts towards occupancy.")]
Objective = Annotated[
    ObjectiveName,
    _option(
        "--objective",
        "unit|wave",
        "AMDGPU: fewest clocks with the compute unit full, or one wave's least II.",
    ),
]
Engines = Annotated[
    Literal["both", "local", "cpsat"],
    _option("--engines", "both|local|cpsat", "AMDGPU: search with local search, CP-SAT, or both."),
]
WavesPerSimd = Annotated[
    int | None, _option("--waves-per-simd", "N", "AMDGPU: waves that run together. Default: from the file.")
]
GroupWaves = Annotated[
    int | None, _option("--group-waves", "N", "AMDGPU: waves of a workgroup. Default: from the file.")
]
BarrierSkew = Annotated[
    int | None,
    _option(
        "--barrier-skew", "0|1", "AMDGPU: half a workgroup runs one barrier behind. Default: from the file."
    ),
]
MemoryLatency = Annotated[
    int | None, _option("--memory-latency", "CLOCKS", "AMDGPU: of vector memory. Default: the target's.")
]
AssumeNoAlias = Annotated[
    bool, _option("--assume-no-alias", None, "Accesses through different base addresses do not overlap.")
]
CrossHints = Annotated[
    bool, _option("--cross-hints", None, "AMDGPU: move code across s_setprio and sched_barrier.")
]
FpContract = Annotated[
    Literal["off", "fast"], _option("--fp-contract", "off|fast", "fast lets multiply and add fuse.")
]
Latencies = Annotated[
    Literal["true", "llvm"],
    _option("--latencies", "true|llvm", "MIR: llvm counts 1 cycle into a PHI, as LLVM's pipeliner does."),
]
Sweep = Annotated[
    str | None,
    _option("--sweep", "SET", "Also find the best II at each limit of this set. AMDGPU: or `occupancy`."),
]
Candidates = Annotated[
    int, _option("--candidates", "N", "AMDGPU: write up to N different schedules: k.s, k.2.s, ...")
]
Rewrite = Annotated[
    Literal["live-reg"] | None,
    _option("--rewrite", "live-reg", "LLVM IR: choose which small vectors cross blocks packed."),
]
Llc = Annotated[str | None, _option("--llc", "PATH", "The llc to run. Default: llc-22, then llc.")]
LlcFlags = Annotated[
    str | None,
    _option("--llc-flags", "FLAGS", "ARM, AArch64: what IR does not record, such as -relocation-model=rwpi."),
]
Opt = Annotated[str | None, _option("--opt", "PATH", "The opt to run. Default: opt-22, then opt.")]
Workers = Annotated[int | None, _option("--workers", "N", "Solver threads. Default: the usable cores.")]
Seed = Annotated[int, _option("--seed", "N", "Seed of the search.")]
EmitGraph = Annotated[
    Path | None, _option("--emit-graph", "FILE", "Save each loop as a loop graph, or for Graphviz (.dot).")
]
Report = Annotated[
    Path | None, _option("--report", "FILE.html", "Draw the result as one self-contained page.")
]
Json = Annotated[bool, _option("--json", None, "Print the result as JSON.")]


def api_options(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Those of a command's parameters that the Python API takes as options."""
    options = {field.name: parameters[field.name] for field in fields(Options) if field.name in parameters}
    return {**options, "limits": dict(map(_limit, parameters.get("limit") or ()))}


def _limit(text: str) -> tuple[str, int]:
    name, _, figure = text.rpartition("=")
    if not name or not figure.isdecimal():
        raise InputError(f"--limit takes SET=N, such as vgpr=128, not `{text}`")
    return name, int(figure)
