"""Auditors of a user's own scheduler (Problem to Schedule) or rewriter (text to text)."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from shadowfill.auditors import graph_inputs
from shadowfill.auditors.auditor import OUT_OF_TIME, Auditor, PassFailed, Setup, Source, called
from shadowfill.auditors.findings import AuditFinding, FunctionAudit
from shadowfill.flows.choice import flow_for
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult
from shadowfill.flows.scheduling import schedule_loop
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.oracle.schedule import check_schedule

_CODE = (".s", ".amdgcn", ".mir")
_SEARCH_SECONDS = 10


def scheduler_auditor(scheduler: Callable[[Problem], Any], options: Options) -> Auditor:
    def audit(source: Source, setup: Setup) -> Iterator[FunctionAudit]:
        for loop in _loops(source, options):
            if loop.problem:
                yield _audit_schedule(scheduler, loop, loop.problem, options, setup.budget)

    suffixes = (*_CODE, ".ll", ".json")
    return Auditor("scheduler", audit, graph_inputs.generate, ".json", 1, suffixes, graph_inputs.shrink)


def rewriter_auditor(rewriter: Callable[[str], Any], options: Options) -> Auditor:
    def audit(source: Source, setup: Setup) -> Iterator[FunctionAudit]:
        from shadowfill.flows.verification import verify

        _loops(source, options)  # so that what is wrong with the input is not laid to the rewriter
        after = Source(source.path, called(rewriter, source.text, str))
        try:
            verdict = verify(source.path, source.text, after.path, after.text, options, setup.budget)
        except InputError as error:
            unreadable = AuditFinding(
                kind="encoding", cause="unreadable", message=error.cause, line=error.line or 1
            )
            raise PassFailed(unreadable) from None
        findings = [
            AuditFinding(kind=each.kind, cause=each.kind, message=each.message, line=each.line)
            for each in verdict.findings
        ]
        if verdict.verdict == "unknown":
            findings = [replace(each, kind="uncertain") for each in findings] or [OUT_OF_TIME]
        if verdict.verdict == "ok":
            findings += _slower_loops(source, after, options, setup.budget)
        proved = ("the new text is a legal replacement",) * (verdict.verdict == "ok")
        yield FunctionAudit("", tuple(findings), proved=proved)

    def generate(*_: object) -> str:
        raise InputError("cases are generated for a scheduler, or in the role of a pass of LLVM")

    return Auditor("rewriter", audit, generate, ".mir", suffixes=_CODE)


def _loops(source: Source, options: Options) -> tuple[LoopResult, ...]:
    return flow_for(Path(source.path), source.text, options).analyze(source.path, source.text, options).loops


def _audit_schedule(
    scheduler: Callable[[Problem], Any], loop: LoopResult, problem: Problem, options: Options, budget: Budget
) -> FunctionAudit:
    name = f"{loop.function}: {loop.label}"
    try:
        schedule: Schedule | None = called(scheduler, problem, Schedule | None)
    except PassFailed as failed:
        return FunctionAudit(name, (failed.finding,))
    if schedule and (faults := check_schedule(problem, schedule)):
        return FunctionAudit(
            name, (AuditFinding(kind="schedule", cause="illegal-schedule", message=faults[0]),)
        )
    best = schedule_loop(
        problem,
        replace(options, scheduler="optimal"),
        budget.part(0.5, at_most=_SEARCH_SECONDS),
        function=loop.function,
        label=loop.label,
        incumbents=[schedule] if schedule else [],
    )
    cycles = schedule.ii if schedule else None
    figures = {
        "cycles": cycles,
        "best_cycles": best.cycles,
        "lower_bound": best.lower_bound,
        "status": best.status,
    }
    proved = ("the schedule keeps each dependence, resource and limit",) * bool(schedule)
    return FunctionAudit(
        name, tuple(_misses(cycles, best)), figures, proved, ("the search for the best schedule",)
    )


def _misses(cycles: int | None, best: LoopResult) -> Iterator[AuditFinding]:
    if best.cycles is None or (cycles is not None and cycles <= best.cycles):
        return
    better = ""
    if best.problem and best.schedule:
        pairs = zip(best.problem.ops, best.schedule.times, strict=True)
        better = ", ".join(f"{op.name} at {time}" for op, time in pairs)
    found = f"takes {cycles} cycles" if cycles else "has no schedule"
    yield AuditFinding(
        kind="missed",
        cause="not-optimal" if cycles else "gave-up",
        message=f"{best.label} {found}, where {best.cycles} cycles will do ({best.status})",
        better=better,
        gain=cycles - best.cycles if cycles else 0,
        unit="cycles",
    )


def _slower_loops(before: Source, after: Source, options: Options, budget: Budget) -> Iterator[AuditFinding]:
    path = Path(before.path)
    flow, share = flow_for(path, before.text, options), budget.part(at_most=_SEARCH_SECONDS)
    solved = flow.solve(before.path, before.text, options, share, path.suffix)
    theirs = {(loop.function, loop.label): loop.baseline_cycles for loop in _loops(after, options)}
    for best in solved.loops:
        if cycles := theirs.get((best.function, best.label)):
            yield from _misses(cycles, replace(best, schedule=None))
