"""Solves the loops of one file, each under the whole time limit, and has LLVM judge what is written."""

import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import shadowfill
from shadowfill.benchmarks.rows import WRITTEN_TEXT, Row, failure
from shadowfill.benchmarks.runner.jobs import Job
from shadowfill.flows.choice import flow_name
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult, Result
from shadowfill.ir.budget import Progress
from shadowfill.ir.errors import InputError, diagnostic
from shadowfill.ir.files import read_text, write_text
from shadowfill.ir.loops import innermost_loops
from shadowfill.session import make_options
from shadowfill.targets.cpu.loops import MirLoop, Skipped, find_loops
from shadowfill.toolchain.assembler import assemble, read_assembly
from shadowfill.toolchain.cpu_source import CpuSource, read_source
from shadowfill.toolchain.hazard_judge import CannotJudge, new_complaints
from shadowfill.toolchain.llc import Llc, target_flags
from shadowfill.toolchain.pipeliner import Pipeliner
from shadowfill.toolchain.programs import ToolError

_MATRIX_OPS = ("v_mfma", "v_smfmac")
_BASELINE_TOLERANCE = 0.02
_WHOLE_FILE: Mapping[str | None, Mapping[str, Any]] = {None: {}}


def solved_rows(job: Job) -> Iterator[Row]:
    options = make_options(job.options)
    path = _compiled(job.file, options) if _is_amdgpu_ir(job) else job.file
    text = read_text(Path(path))
    flow = _flow(path, text, options)
    loops = _loops(flow, path, text, options)
    for name, described in ({options.loop: loops.get(options.loop, {})} if options.loop else loops).items():
        try:
            rows, result = _solved(path, {**job.options, "scheduler": job.scheduler, "loop": name})
            checks, notes = _judged(text, path, result, options) if flow == "amdgpu" else ({}, [])
        except Exception as error:
            yield replace(failure(error), **described)
            continue
        notes += [diagnostic(path, each.line, each.kind, each.message) for each in result.findings]
        if flow == "amdgpu" and rows and result.text:
            rows[0] = replace(rows[0], details={**rows[0].details, WRITTEN_TEXT: result.text})
        for row in rows:
            checked = checks | _as_expected(row, job.arguments)
            row = replace(
                row, **{**described, "label": row.label}, checks=checked, notes=(*row.notes, *notes)
            )
            yield row if row.blocks in (None, 1) else replace(row, quarter_cycles=None, progress=())


def unread_rows(job: Job) -> Iterator[Row]:
    yield failure(InputError(f"cannot read it: {job.arguments['cause']}", path=job.file))


def llc_rows(job: Job) -> Iterator[Row]:
    """What LLVM's pipeliner makes of each loop, which it times with its own latencies."""
    options = make_options(job.options)
    source = _cpu_source(job.file, read_text(Path(job.file)), options)
    for name, loop in _cpu_loops(source).items():
        if isinstance(loop, MirLoop) and options.loop in (None, name, loop.block.label, loop.function.name):
            started = time.monotonic()
            decision = Pipeliner(source, loop).decide(())
            yield Row(
                target=source.table.name,
                function=loop.function.name,
                label=loop.block.label,
                latencies="llvm",
                status="feasible" if decision.schedule else "skipped",
                reason=decision.refusal or None,
                instructions=len(loop.body),
                cycles=decision.schedule.ii if decision.schedule else None,
                stages=decision.schedule.stages if decision.schedule else None,
                seconds=time.monotonic() - started,
            )


def _is_amdgpu_ir(job: Job) -> bool:
    """`solve` leaves compiling it to the user; a benchmark has llc do it."""
    is_ir = job.file.lower().endswith(".ll") and not job.options.get("rewrite")
    return is_ir and b'triple = "amdg' in job.files.get(job.file, b"")


def _compiled(file: str, options: Options) -> str:
    llc = Llc(("-O3", *target_flags(None, options.mcpu)), options.llc)
    write_text(Path(f"{file}.s"), llc.read(read_text(Path(file)), file))
    return f"{file}.s"


def _flow(path: str, text: str, options: Options) -> str:
    try:
        return flow_name(Path(path).suffix.lower(), text, options)
    except InputError as error:
        raise error.in_file(path) from None


def _loops(flow: str, path: str, text: str, options: Options) -> Mapping[str | None, Mapping[str, Any]]:
    """The name that `--loop` takes for each loop, with what is known of the loop before it is solved."""
    found: dict[str | None, Mapping[str, Any]] = {}
    if flow == "amdgpu":
        for function in read_assembly(text, path, options.mcpu).functions:
            for loop in innermost_loops(function):
                code = [each for index in loop.blocks for each in function.blocks[index].instructions]
                mfmas = sum(each.mnemonic.startswith(_MATRIX_OPS) for each in code)
                found[loop.label] = {"label": loop.label, "blocks": len(loop.blocks), "mfmas": mfmas}
    elif flow == "cpu" and path.lower().endswith((".ll", ".mir")):
        for name, each in _cpu_loops(_cpu_source(path, text, options)).items():
            found[name] = {"function": each.function.name, "label": each.block.label}
    return found or _WHOLE_FILE


def _cpu_source(path: str, text: str, options: Options) -> CpuSource:
    is_mir = path.lower().endswith(".mir")
    return read_source(
        path, text, is_mir, options.mcpu, options.target, Llc(chosen=options.llc), options.llc_flags
    )


def _cpu_loops(source: CpuSource) -> dict[str, MirLoop | Skipped]:
    file, table = source.file, source.table
    loops = (loop for each in file.functions for loop in find_loops(file, each, table, keep_copies=True))
    return {f"{loop.function.name}:{loop.block.label}": loop for loop in loops}


def _solved(path: str, options: Mapping[str, Any]) -> tuple[list[Row], Result]:
    news: list[tuple[float, Progress]] = []
    started = time.monotonic()
    result = shadowfill.solve(
        path, listener=lambda it: news.append((time.monotonic() - started, it)), **options
    )
    seconds = time.monotonic() - started
    rows = []
    for loop in result.loops:
        own = [(at, it) for at, it in news if it.label == loop.label]
        row = loop_row(loop, result.target, seconds if len(result.loops) == 1 else loop.seconds)
        curve = progress_curve(
            loop.baseline_cycles, loop.cycles, [(at, it.cycles) for at, it in own], seconds
        )
        row = replace(row, progress=curve, quarter_cycles=_early(curve, options["time_limit"]))
        if unit := loop.compute_unit:
            heard = [(at, it.clocks) for at, it in own]
            curve = progress_curve(unit["baseline_clocks"], unit["clocks"], heard, seconds)
            row = replace(row, clock_progress=curve, quarter_clocks=_early(curve, options["time_limit"]))
        rows.append(replace(row, latencies=options.get("latencies", row.latencies)))
    return rows, result


def progress_curve(
    given: int | None, final: int | None, news: Sequence[tuple[float, int | None]], seconds: float
) -> tuple[tuple[float, int], ...]:
    """Each gain and its time. A schedule that beat the result was set aside, so it counts for nothing."""
    if final is None:
        return ()
    curve: list[tuple[float, int]] = []
    for at, figure in [(0.0, given or None), *news, (seconds, final)]:
        if figure is not None and figure >= final and (not curve or figure < curve[-1][1]):
            curve.append((round(at, 3), figure))
    return tuple(curve)


def _early(curve: Sequence[tuple[float, int]], time_limit: float) -> int | None:
    return min((figure for at, figure in curve if at <= time_limit / 4), default=None)


def loop_row(loop: LoopResult, target: str | None, seconds: float) -> Row:
    shared = {name: value for name, value in vars(loop).items() if name in Row.__dataclass_fields__}
    return Row(**{**shared, "seconds": seconds}, target=target)


def _judged(before: str, path: str, result: Result, options: Options) -> tuple[dict[str, bool], list[str]]:
    """A check that cannot be made is left out, with a note."""
    cpu = read_assembly(before, path, options.mcpu).cpu or options.mcpu or result.target
    checks: dict[str, bool] = {}
    if result.text is None or cpu is None:
        return checks, []
    try:
        if refusal := _refusal(result.text, cpu):
            if _refusal(before, cpu):
                return checks, ["not judged by LLVM: llvm-mc refuses the input too"]
            return {"assembles": False}, [refusal]
        checks["assembles"] = True
        complaints = new_complaints(before, result.text, cpu)
    except (InputError, CannotJudge, ToolError) as error:
        return checks, [f"not judged by LLVM: {error.cause if isinstance(error, InputError) else error}"]
    return checks | {"no new hazard": not complaints}, complaints


def _refusal(text: str, cpu: str) -> str | None:
    try:
        assemble(text, cpu)
    except ToolError as error:
        return str(error)
    return None


def _as_expected(row: Row, known: Mapping[str, Any]) -> dict[str, bool]:
    """A shipped suite may list figures that were found by other means."""
    checks = {}
    if (listed := known.get("baselines", {}).get(row.label)) and row.baseline_cycles:
        checks["baseline within 2% of the listed"] = (
            abs(row.baseline_cycles - listed) <= _BASELINE_TOLERANCE * listed
        )
    if optimum := known.get("optimum"):
        is_between = (row.lower_bound or 0) <= optimum <= (row.cycles or optimum)
        checks["agrees with the listed optimum"] = is_between and row.status != "infeasible"
    return checks
