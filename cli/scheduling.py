"""The commands `solve` and `analyze`."""

import threading
from pathlib import Path
from typing import Annotated

import typer

import shadowfill
from shadowfill.cli import arguments as shared
from shadowfill.cli.arguments import DEFAULTS, api_options
from shadowfill.cli.children import end_hanging_children_after
from shadowfill.cli.measure import measurement_lines
from shadowfill.cli.progress import progress_display
from shadowfill.cli.summary import summary
from shadowfill.cli.terminal import say, say_json, warn
from shadowfill.flows.options import Options
from shadowfill.flows.outputs import input_files, output_paths, refuse_unusable
from shadowfill.flows.results import Result
from shadowfill.ir.files import write_text
from shadowfill.ir.imports import load

File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE",
        help="Assembly (.s, .amdgcn), a code object (.hsaco, .co), .mir, .ll or a loop graph (.json).",
    ),
]
Output = Annotated[
    Path | None,
    typer.Option(
        "--output", "-o", metavar="OUT", help="Where to write. From .ll or .mir, llc finishes a .s."
    ),
]


def solve(
    context: typer.Context,
    file: File,
    output: Output = None,
    mcpu: shared.Mcpu = None,
    target: shared.Target = None,
    loop: shared.Loop = None,
    trace: shared.Trace = None,
    scheduler: shared.Scheduler = DEFAULTS.scheduler,
    time_limit: shared.TimeLimit = DEFAULTS.time_limit,
    max_stages: shared.MaxStages = None,
    keep_registers: shared.KeepRegisters = False,
    no_remove: shared.NoRemove = None,
    limit: shared.Limit = None,
    occupancy: shared.Occupancy = None,
    lds_bytes: shared.LdsBytes = DEFAULTS.lds_bytes,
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
    launch: Annotated[
        Path | None, typer.Option(metavar="FILE.toml", help="AMDGPU: keep what measures fastest on the GPU.")
    ] = None,
    rewrite: shared.Rewrite = None,
    llc: shared.Llc = None,
    llc_flags: shared.LlcFlags = None,
    opt: shared.Opt = None,
    workers: shared.Workers = None,
    seed: shared.Seed = DEFAULTS.seed,
    emit_graph: shared.EmitGraph = None,
    report: shared.Report = None,
    json: shared.Json = False,
) -> None:
    """Schedule the innermost loops of FILE, with a proved lower bound.

    Only a result that the checker has passed is written. Ctrl-C ends the search and keeps the best so far.

    \b
    Examples:
      shadowfill solve attn.s -o fast.s
      shadowfill solve attn.s -o fast.s --max-stages 1 --keep-registers
      shadowfill solve attn.hsaco -o fast.hsaco
      shadowfill solve k.ll --mcpu neoverse-n1 -o k.s
      shadowfill solve loop.json --limit fpr=6 --sweep fpr --json
    """
    options, stop = api_options(context.params), threading.Event()
    inputs = input_files([file], Options(target=target, trace=trace, llc=llc, opt=opt))
    if launch:
        inputs += load("gpu.launch_file").launch_inputs(launch)
    else:  # a measurement goes on after the search is interrupted
        end_hanging_children_after(stop)
    refuse_unusable(inputs, [output, emit_graph, report])
    with progress_display(time_limit, stop) as listener:
        result = shadowfill.solve(
            file, output, emit_graph=emit_graph, launch=launch, stop=stop, listener=listener, **options
        )
    if stop.is_set():
        warn("Interrupted: this is the best checked result so far.")
    if result.text is None and output:
        warn(f"{output} was not written: there is no result to put in it.")
    elif not (output or json or report) and not result.exit_status:
        warn("Nothing is written without -o OUT.")
    _finish(result, inputs, output_paths(result, output, emit_graph), report, is_solved=True, as_json=json)


def analyze(
    context: typer.Context,
    file: File,
    mcpu: shared.Mcpu = None,
    target: shared.Target = None,
    loop: shared.Loop = None,
    time_limit: shared.TimeLimit = DEFAULTS.time_limit,
    max_stages: shared.MaxStages = None,
    keep_registers: shared.KeepRegisters = False,
    no_remove: shared.NoRemove = None,
    limit: shared.Limit = None,
    occupancy: shared.Occupancy = None,
    lds_bytes: shared.LdsBytes = DEFAULTS.lds_bytes,
    objective: shared.Objective = DEFAULTS.objective,
    waves_per_simd: shared.WavesPerSimd = None,
    group_waves: shared.GroupWaves = None,
    barrier_skew: shared.BarrierSkew = None,
    memory_latency: shared.MemoryLatency = None,
    assume_no_alias: shared.AssumeNoAlias = False,
    cross_hints: shared.CrossHints = False,
    fp_contract: shared.FpContract = DEFAULTS.fp_contract,
    latencies: shared.Latencies = DEFAULTS.latencies,
    rewrite: shared.Rewrite = None,
    llc: shared.Llc = None,
    llc_flags: shared.LlcFlags = None,
    opt: shared.Opt = None,
    workers: shared.Workers = None,
    seed: shared.Seed = DEFAULTS.seed,
    emit_graph: shared.EmitGraph = None,
    report: shared.Report = None,
    json: shared.Json = False,
) -> None:
    """Report clocks, cycles, bounds, stalls and missing waits.

    The lower bound holds for all that `solve` may do under the same options.

    \b
    Examples:
      shadowfill analyze attn.s --report attn.html
      shadowfill analyze k.ll --mcpu a64fx --emit-graph k.dot
    """
    inputs = input_files([file], Options(target=target, llc=llc, opt=opt))
    refuse_unusable(inputs, [emit_graph, report])
    result = shadowfill.analyze(file, emit_graph=emit_graph, **api_options(context.params))
    _finish(result, inputs, output_paths(result, None, emit_graph), report, is_solved=False, as_json=json)


def _finish(
    result: Result,
    inputs: list[Path],
    written: list[Path],
    report: Path | None,
    *,
    is_solved: bool,
    as_json: bool,
) -> None:
    if report:
        from shadowfill.cli.report.pages import result_page

        written = [*written, report]
        refuse_unusable(inputs, written)
        write_text(report, result_page(result, is_solved=is_solved))
    if as_json:
        say_json(result.to_json())
    else:
        lines = [
            f"Line numbers are those of `shadowfill disassemble {result.path}`."
        ] * result.is_disassembled
        if result.measurement:
            lines += ["", *measurement_lines(result.measurement)]
        say([*summary(result, is_solved=is_solved), *lines, *(f"Wrote {path}." for path in written)])
    raise typer.Exit(result.exit_status)
