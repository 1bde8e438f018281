"""The shipped suites, and the jobs that a request comes to. Nothing here loads a solver."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from importlib.util import find_spec
from itertools import product
from pathlib import Path
from typing import Any

from shadowfill.benchmarks.runner.folders import LAUNCH, SCHEDULERS, file_job, folder_jobs, table_rows
from shadowfill.benchmarks.runner.jobs import Job
from shadowfill.flows.options import Options
from shadowfill.ir.documents import nearest
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text
from shadowfill.session import make_options
from shadowfill.targets.cpu.catalog import names as cpu_names
from shadowfill.toolchain.programs import find

_SHIPPED = Path(__file__).parents[1]
_ADAPTERS = "shadowfill.benchmarks.runner.adapters"
_SIZES = (100, 1000, 10_000)
_CASES_A_JOB = 250
_SOLVE_OPTIONS = frozenset(vars(Options()))


@dataclass(frozen=True, kw_only=True)
class Request:
    """`options` are those of `solve` that were given. Empty `schedulers` or `only` mean all."""

    suite: str
    options: Mapping[str, Any] = field(default_factory=dict)
    schedulers: Sequence[str] = ()
    only: Sequence[str] = ()
    cases: int | None = None
    warn: Callable[[str], None] = print


@dataclass(frozen=True)
class SuitePlan:
    """`files` are all of the suite's, whether or not they are among the `jobs`."""

    suite: str
    jobs: Sequence[Job]
    files: frozenset[str]


@dataclass(frozen=True)
class _Suite:
    """An option that it does not take is refused, lest rows be taken for that option's results."""

    jobs: Callable[[Request], Iterable[Job]]
    time_limit: float = Options().time_limit
    takes: Set[str] = _SOLVE_OPTIONS


def plan(request: Request) -> SuitePlan:
    suite = SUITES.get(request.suite, _Suite(_folder))
    given = [*request.options, *["cases"] * (request.cases is not None)]
    for name in (name for name in given if name not in {*suite.takes, "workers"}):
        flag = "--limit" if name == "limits" else f"--{name.replace('_', '-')}"
        raise InputError(f"{flag} does not apply to `{request.suite}`")
    options, target = _portable({"time_limit": suite.time_limit, "seed": 0, **request.options})
    jobs = [
        replace(job, files={**job.files, **target}) for job in suite.jobs(replace(request, options=options))
    ]
    return SuitePlan(jobs[0].suite, _chosen(jobs, request), frozenset(job.file for job in jobs))


def users_files(suite: str, chosen: SuitePlan) -> list[Path]:
    """Those of a folder or file that stands for a suite."""
    if suite in SUITES:
        return []
    root = Path(suite) if Path(suite).is_dir() else Path(suite).parent
    paths = [root / name for name in chosen.files]
    return [*paths, *{path.with_name(LAUNCH) for path in paths}]


def _portable(given: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, bytes]]:
    """The options as they hold in a job's folder, and the files that they name there."""
    options, files = dict(given), {}
    make_options(options)
    for program in options.keys() & {"llc", "opt"}:
        options[program] = str(Path(find(program, options[program])).absolute())
    if "target" in options:
        path = Path(options["target"])
        options["target"] = f".target/{path.name}"
        files[options["target"]] = read_text(path).encode()
    return options, files


def _chosen(jobs: Sequence[Job], request: Request) -> list[Job]:
    for pattern in request.only:
        if not any(_matches(job, pattern) for job in jobs):
            raise InputError(f"--only `{pattern}` matches no file", hint=f"one is named {jobs[0].file}")
    jobs = [job for job in jobs if not request.only or any(_matches(job, each) for each in request.only)]
    known = dict.fromkeys(name for job in jobs for name in _schedulers(job))
    for name in set(request.schedulers) - known.keys():
        raise InputError(f"there is no scheduler `{name}` here", hint=f"choose from {', '.join(known)}")
    chosen = []
    for job in jobs:
        wanted = [name for name in _schedulers(job) if name in (request.schedulers or known)]
        if wanted:
            chosen.append(job if job.scheduler else replace(job, arguments={"schedulers": wanted}))
    return chosen


def _matches(job: Job, pattern: str) -> bool:
    return pattern in job.file or fnmatchcase(job.file, pattern)


def _schedulers(job: Job) -> Sequence[str]:
    """A job that names no scheduler runs several."""
    return [job.scheduler] if job.scheduler else job.arguments["schedulers"]


def _folder(request: Request) -> list[Job]:
    place = Path(request.suite)
    if not request.suite or not (place.is_dir() or place.is_file()):
        hint = nearest(request.suite, SUITES) or f"suites: {', '.join(SUITES)}"
        raise InputError(f"there is no suite, folder or file `{request.suite}`", hint=hint)
    name = place.resolve().name + "/" * place.is_dir()
    return folder_jobs(name, place, request.options, request.warn)


def _kernels(request: Request) -> Iterator[Job]:
    folder = _SHIPPED / "kernels"
    labels = {row["name"]: row["loop_label"] for _, row in table_rows(folder / "manifest.tsv")}
    cycles = {row["name"]: int(row["cycles"]) for _, row in table_rows(folder / "cycles.tsv")}
    for job in folder_jobs(request.suite, folder, request.options, request.warn):
        name = Path(job.file).stem
        is_known = name in cycles and not request.options.keys() & {"target", "mcpu"}
        yield replace(job, arguments={"baselines": {labels[name]: cycles[name]}}) if is_known else job


def _production(request: Request) -> list[Job]:
    return folder_jobs(request.suite, _SHIPPED / "production", request.options, request.warn)


def _graphs(request: Request) -> Iterator[Job]:
    folder = _SHIPPED / "graphs"
    expected = {row["file"]: row for _, row in table_rows(folder / "expected.tsv")}
    for job in folder_jobs(request.suite, folder, request.options, request.warn):
        known = expected[job.file]
        arguments = {} if request.options.keys() & {"limits", "max_stages"} else {"optimum": int(known["ii"])}
        yield replace(
            job, options={"max_stages": int(known["max_stages"]), **job.options}, arguments=arguments
        )


def _shipped(request: Request, pattern: str, adapter: str, **fields: Any) -> Iterator[Job]:
    for path in sorted(_SHIPPED.glob(pattern)):
        job = file_job(request.suite, path.parent, path, f"{_ADAPTERS}:{adapter}", request.options)
        yield replace(job, **fields)


def _job(request: Request, file: str, runner: str, scheduler: str, **arguments: Any) -> Job:
    options = request.options
    return Job(
        suite=request.suite,
        file=file,
        runner=runner,
        scheduler=scheduler,
        options=options,
        arguments=arguments,
    )


def _cpu(request: Request) -> Iterator[Job]:
    find("llc", request.options.get("llc"))
    find("clang")
    is_chosen = request.options.keys() & {"mcpu", "target"}
    schedulers = {"schedulers": [*SCHEDULERS[:3], "llc"]}
    for cpu in [request.options.get("mcpu")] if is_chosen else cpu_names():
        options = {**request.options, "mcpu": cpu}
        yield from _shipped(
            request, "loops/*.c", "cpu_rows", variant=cpu or "", options=options, arguments=schedulers, runs=4
        )


def _audit(request: Request) -> Iterator[Job]:
    find("llc")
    cases = 1000 if request.cases is None else request.cases
    for start in range(0, cases, _CASES_A_JOB):
        count = min(_CASES_A_JOB, cases - start)
        yield _job(
            request, f"generated-{start}", f"{_ADAPTERS}:audit_rows", "optimal", start=start, count=count
        )
    yield from _shipped(request, "kernel_ir/*.ll", "audit_rows", scheduler="optimal")


def _verify(request: Request) -> Iterator[Job]:
    find("llc")
    mutants = 10 if request.cases is None else request.cases
    yield _job(request, "pairs", f"{_ADAPTERS}:pair_rows", "verify")
    yield from _shipped(
        request,
        "kernel_ir/*.ll",
        "mutant_rows",
        scheduler="verify",
        arguments={"count": mutants},
        runs=1 + mutants,
    )


def _splits(request: Request) -> Iterator[Job]:
    yield _job(request, "packed forms", f"{_ADAPTERS}:split_rows", "verify")


def _slothy(request: Request) -> Iterator[Job]:
    if not find_spec("slothy"):
        raise InputError("this suite needs SLOTHY", hint="in the clone: pip install '.[slothy]'")
    yield from _shipped(
        request, "neon/*.s", "race_rows", arguments={"schedulers": [*SCHEDULERS[:3], "slothy"]}
    )


def _scaling(request: Request) -> Iterator[Job]:
    for size, command in product(_SIZES, ("analyze", "verify", "optimal")):
        runner = "shadowfill.benchmarks.scaling:scaling_rows"
        job = _job(request, f"loop-{size}.s", runner, command, size=size)
        yield replace(job, runs=2)  # an overrun is to be measured


SUITES = {
    "production": _Suite(_production),
    "kernels": _Suite(_kernels),
    "cpu": _Suite(_cpu, 15.0, _SOLVE_OPTIONS - {"latencies"}),
    "graphs": _Suite(_graphs),
    **dict.fromkeys(("unpack", "fma", "live-reg"), _Suite(_audit, 300.0, {"time_limit", "seed", "cases"})),
    "verify": _Suite(_verify, takes={"seed", "cases"}),
    "splits": _Suite(_splits, 600.0, set()),
    "slothy": _Suite(_slothy, 40.0, {"time_limit"}),
    "scaling": _Suite(_scaling),
}
