"""The command `bench`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from shadowfill.cli import arguments as shared
from shadowfill.cli.arguments import DEFAULTS, api_options
from shadowfill.cli.terminal import say, say_json, say_table, warn
from shadowfill.ir.errors import InputError

if TYPE_CHECKING:
    from shadowfill.benchmarks.rows import Row
    from shadowfill.benchmarks.runner.run import SuiteRun


def _option(flag: str, metavar: str | None, text: str, least: int | None = None) -> Any:
    return typer.Option(flag, metavar=metavar, help=text, min=least)


Suite = Annotated[
    str,
    typer.Argument(
        metavar="[SUITE or FOLDER]",
        help="production, kernels, cpu, graphs, unpack, fma, live-reg, verify, splits, slothy, scaling, "
        "fidelity, or a folder.",
    ),
]
Measured = Annotated[
    Path | None, typer.Argument(metavar="[MEASURED]", help="For fidelity: a folder of measured loops.")
]
Out = Annotated[Path, _option("--out", "DIR", "Where results.jsonl, results.csv and report.html go.")]
Compare = Annotated[
    Path | None, _option("--compare", "OLD", "List regressions against an earlier DIR or results.jsonl.")
]
Cluster = Annotated[str | None, _option("--cluster", "ADDRESS", "Run the jobs on this Dask scheduler.")]
Jobs = Annotated[int, _option("--jobs", "N", "Jobs at once on this machine; they share its cores.", 1)]
Only = Annotated[
    list[str] | None, _option("--only", "PATTERN", "Only files whose name holds or matches this; repeatable.")
]
Schedulers = Annotated[
    list[str] | None,
    _option("--scheduler", "NAME", "Only optimal, sms, ims, list, llc or slothy; repeatable. Default: all."),
]
Retry = Annotated[bool, _option("--retry", None, "Run again what ended in an error, crash or time-out.")]
Cases = Annotated[
    int | None,
    _option("--cases", "N", "Generated cases of an audit, or mutants of each kernel in verify.", 0),
]
TimeLimit = Annotated[
    float | None, _option("--time-limit", "SECONDS", "Wall clock for each loop. Default: the suite's, or 60.")
]
LdsBytes = Annotated[
    int | None, _option("--lds-bytes", "N", "LDS given at launch. Default: what launch.tsv says.")
]

_FOUND, _INTERRUPTED = 1, 130


def bench(
    context: typer.Context,
    suite: Suite = "kernels",
    measured: Measured = None,
    out: Out = Path("bench-results"),
    compare: Compare = None,
    cluster: Cluster = None,
    jobs: Jobs = 1,
    only: Only = None,
    schedulers: Schedulers = None,
    retry: Retry = False,
    cases: Cases = None,
    time_limit: TimeLimit = None,
    mcpu: shared.Mcpu = None,
    target: shared.Target = None,
    loop: shared.Loop = None,
    max_stages: shared.MaxStages = None,
    keep_registers: shared.KeepRegisters = False,
    no_remove: shared.NoRemove = None,
    limit: shared.Limit = None,
    occupancy: shared.Occupancy = None,
    lds_bytes: LdsBytes = None,
    objective: shared.Objective = DEFAULTS.objective,
    engines: shared.Engines = DEFAULTS.engines,
    waves_per_simd: shared.WavesPerSimd = None,
    group_waves: shared.GroupWaves = None,
    barrier_skew: shared.BarrierSkew = None,
    memory_latency: shared.MemoryLatency = None,
    assume_no_alias: shared.AssumeNoAlias = False,
    cross_hints: shared.CrossHints = False,
    fp_contract: shared.FpContract = DEFAULTS.fp_contract,
    latencies: shared.Latencies = DEFAULTS.latencies,
    sweep: shared.Sweep = None,
    candidates: shared.Candidates = DEFAULTS.candidates,
    rewrite: shared.Rewrite = None,
    llc: shared.Llc = None,
    llc_flags: shared.LlcFlags = None,
    opt: shared.Opt = None,
    workers: shared.Workers = None,
    seed: shared.Seed = DEFAULTS.seed,
    json: shared.Json = False,
) -> None:
    """Compare the optimum with the heuristics and llc, over a suite.

    Rows are saved as they finish. A second run solves only what has changed. The exit status is 1 if
    an output fails a check, or if --compare finds a regression.

    \b
    Examples:
      shadowfill bench graphs
      shadowfill bench kernels --scheduler optimal --only attn --time-limit 30
      shadowfill bench my_kernels --out new --compare old
      shadowfill bench cpu --cluster tcp://127.0.0.1:8786
      shadowfill bench fidelity my_measurements
    """
    if suite == "fidelity":
        from shadowfill.cli.fidelity import show_fidelity

        _refuse_unused(context, "suite", "measured", "target", "memory_latency", "only", "json")
        show_fidelity(measured, target, memory_latency, only or (), json)
        return
    if measured is not None:
        raise InputError(f"`{measured}` is one argument too many", hint="only `bench fidelity` takes two")

    from shadowfill.benchmarks.runner.cluster import run_on_cluster
    from shadowfill.benchmarks.runner.comparison import earlier_rows, regressions, results_file
    from shadowfill.benchmarks.runner.isolation import run_here
    from shadowfill.benchmarks.runner.jobs import versions
    from shadowfill.benchmarks.runner.run import is_foreign, run_plan
    from shadowfill.benchmarks.runner.store import open_store
    from shadowfill.benchmarks.runner.suites import Request, plan, users_files
    from shadowfill.flows.options import Options
    from shadowfill.flows.outputs import input_files

    if cluster is not None and (jobs > 1 or not cluster.strip()):
        raise InputError("--cluster takes the address of a Dask scheduler, and no --jobs")
    options = _given_options(context.params)
    chosen = plan(
        Request(
            suite=suite, options=options, schedulers=schedulers or (), only=only or (), cases=cases, warn=warn
        )
    )
    old = earlier_rows(compare, chosen) if compare else None
    installed = versions(llc)
    execute = (
        partial(run_on_cluster, address=cluster, warn=warn) if cluster else partial(run_here, at_once=jobs)
    )
    inputs = input_files(users_files(suite, chosen), Options(target=target, llc=llc, opt=opt))
    with open_store(out, [*inputs, *([results_file(compare)] if compare else [])]) as store:
        run = run_plan(chosen, store, installed, execute, _say_progress, retry)
        if any(is_foreign(row, installed) for row in run.rows):
            warn("Some rows were made by another version of shadowfill. The next run solves them again.")
        worse = None if old is None else list(regressions(old, run.rows))
        _finish(run, out, worse, as_json=json)
    if run.is_interrupted:
        warn("Interrupted: the finished rows are saved, and the same command resumes.")
        raise typer.Exit(_INTERRUPTED)
    raise typer.Exit(_FOUND if worse or any(row.failed_checks for row in run.rows) else 0)


def _refuse_unused(context: typer.Context, *used: str) -> None:
    for parameter in context.command.params:
        source = context.get_parameter_source(parameter.name or "")
        if parameter.name not in used and source and source.name == "COMMANDLINE":
            raise InputError(f"`bench fidelity` has no use for {parameter.opts[0]}")


def _given_options(parameters: dict[str, Any]) -> dict[str, Any]:
    """Those that differ from the defaults of `solve`, or stand against a default of the suite."""
    from shadowfill.session import usable_cores

    options = {
        name: value
        for name, value in api_options(parameters).items()
        if value is not None and (name in ("time_limit", "lds_bytes") or value != getattr(DEFAULTS, name))
    }
    if parameters["jobs"] > 1:
        options.setdefault("workers", max(1, usable_cores() // parameters["jobs"]))
    return options


def _say_progress(done: int, total: int, rows: Sequence["Row"]) -> None:
    def outcome(row: "Row") -> str:
        shown = row.by_objective()
        return f"{shown.status} {shown.cycles or ''}".strip()

    outcomes = ", ".join(map(outcome, rows)) if len(rows) < 8 else f"{len(rows)} rows"
    warn(f"[{done}/{total}] {rows[0].job}: {outcomes} ({sum(row.seconds for row in rows):.1f} s)")


def _finish(run: "SuiteRun", out: Path, worse: list[str] | None, *, as_json: bool) -> None:
    from shadowfill.benchmarks.rows import ROW_VERSION, csv_text
    from shadowfill.benchmarks.runner.figures import conclusions, tables
    from shadowfill.benchmarks.runner.store import PAGE, RESULTS, TABLE
    from shadowfill.cli.report.suite import suite_page
    from shadowfill.ir.files import write_text

    if not run.rows:
        return
    lines = conclusions(run.rows)
    write_text(out / TABLE, csv_text(run.rows))
    write_text(out / PAGE, suite_page(run.rows, lines))
    if as_json:
        rows = [vars(row) for row in run.rows]
        say_json({"version": ROW_VERSION, "rows": rows, "conclusions": lines, "regressions": worse})
        return
    shown = tables(run.rows)
    cells = (cell for table in shown for line in table for cell in line.values())
    if any(row.is_in_clocks for row in run.rows) or any(cell.endswith(("*", "!")) for cell in cells):
        measure = "Clocks" if any(row.is_in_clocks for row in run.rows) else "Cycles"
        say([f"{measure} an iteration; * proved optimal, ! fails a check. Ratios are geometric means.", ""])
    for table in shown:
        say_table(table)
        say([""])
    if worse is not None:
        lines = [*lines, "", f"Regressions: {len(worse) or 'none'}", *(f"  {line}" for line in worse)]
    files = f"{out / RESULTS}, {TABLE} and {PAGE}"
    say([*lines, "", f"Jobs run: {run.solved}; resumed: {run.resumed}. Wrote {files}."])
