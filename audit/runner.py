"""Runs an auditor over files or generated inputs, groups what it finds and makes a test of each group."""

import math
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from random import Random

from shadowfill.auditors.auditor import OUT_OF_TIME, Auditor, PassFailed, Setup, Source, without_blame
from shadowfill.auditors.findings import AuditFinding, AuditResult, FileAudit, FindingGroup, FunctionAudit
from shadowfill.auditors.functions import alone, functions_of
from shadowfill.auditors.run_lines import RunLine, contracts, known_to, run_lines
from shadowfill.auditors.shrink import shrink
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text
from shadowfill.ir.imports import load
from shadowfill.toolchain import programs
from shadowfill.toolchain.programs import ToolError

PASSES = ("unpack", "fma", "live-reg", "pipeliner")
_SHRINK_SECONDS = 20
_SHARES = 4  # few files need their share of the time, so each may take several


def auditor_of(name: str) -> Auditor:
    if name not in PASSES:
        raise InputError(f"there is no audit of `{name}`", hint=f"choose from {', '.join(PASSES)}")
    auditor: Auditor = load(f"auditors.{name.replace('-', '_')}").AUDITOR
    return auditor


def files_in(paths: Iterable[Path], suffixes: Sequence[str]) -> Iterator[Path]:
    for path in paths:
        found = sorted(each for each in path.rglob("*") if each.suffix in suffixes and each.is_file())
        if path.is_dir() and not found:
            raise InputError(f"this folder holds no {' or '.join(suffixes)} file", path=str(path))
        yield from found or [path]


def generated(auditor: Auditor, count: int, setup: Setup) -> Iterator[Source]:
    """`count` functions, the same for the same seed."""
    seed = setup.budget.seed
    for start in range(0, count, auditor.batch):
        names = [f"case{number}" for number in range(start, min(count, start + auditor.batch))]
        text = auditor.generate(Random(f"{seed} {start}"), names, setup)
        yield Source(f"generated-{seed}-{start}{auditor.generated_suffix}", text)


def run_audit(
    auditor: Auditor,
    inputs: Sequence[Path | Source],
    setup: Setup,
    tests: bool,
    known: Callable[[list[FileAudit]], list[FileAudit]] = list,
) -> AuditResult:
    """`known` marks the findings that are known. They form no group."""
    started = time.monotonic()
    sources: dict[str, Source] = {}
    files = []
    for index, given in enumerate(inputs):
        budget = setup.budget.part(min(1, _SHARES / (len(inputs) - index)))
        try:
            source = given if isinstance(given, Source) else _source(given, auditor)
            sources[source.path] = source
            files.append(
                FileAudit(source.path, _for_each_run_line(auditor, source, replace(setup, budget=budget)))
            )
        except InputError as error:
            path = given.path if isinstance(given, Source) else str(given)
            files.append(FileAudit(path, error=error.in_file(path)))
    seconds = time.monotonic() - started
    files = known(files)
    groups = grouped(files, sources)
    for index, group in enumerate(groups if tests else ()):
        budget = setup.budget.part(1 / (len(groups) - index), at_most=_SHRINK_SECONDS)
        audits = (each for file in files if file.path == group.path for each in file.functions)
        flags = next(each.flags for each in audits if group.example in each.findings)
        setups = _setups(auditor, sources[group.path], replace(setup, budget=budget))
        shown = next(each for each in setups if flags in ("", str(each.run_line)))
        groups[index] = _with_test(group, auditor, sources[group.path], shown)
    return AuditResult(auditor.name, tuple(files), tuple(groups), seconds)


def _source(path: Path, auditor: Auditor) -> Source:
    text = read_text(path).removeprefix("\ufeff")
    if path.suffix not in auditor.suffixes:
        raise InputError(f"the audit of {auditor.name} reads {' and '.join(auditor.suffixes)} files")
    return Source(str(path), text)


def _setups(auditor: Auditor, source: Source, setup: Setup) -> list[Setup]:
    """One for each way in which the file's RUN lines compile it."""
    lines = run_lines(source.text, auditor.triples) if auditor.triples else []
    lines = [replace(line, cpu=setup.mcpu or line.cpu) for line in lines]
    chosen = setup.opt if auditor.program == "opt" else setup.llc
    lines = [known_to(programs.find(auditor.program, chosen), line) for line in lines]
    setups = (replace(setup, run_line=line) for line in dict.fromkeys(lines or [RunLine()]))
    return [replace(each, fp_contract="fast") if contracts(each.flags) else each for each in setups]


def _for_each_run_line(auditor: Auditor, source: Source, setup: Setup) -> tuple[FunctionAudit, ...]:
    """A RUN line that cannot be used is skipped, unless none can."""
    setups = _setups(auditor, source, setup)
    audits: list[FunctionAudit] = []
    errors = []
    for index, each in enumerate(setups):
        flags = str(each.run_line) if len(setups) > 1 else ""
        budget = setup.budget.part(min(1, _SHARES / (len(setups) - index)))
        left_out = tuple(f"{flag}: {auditor.program} does not know it" for flag in each.run_line.unknown)
        try:
            found = audit_source(auditor, source, replace(each, budget=budget))
        except InputError as error:
            errors.append(error)
            found = (FunctionAudit("", skipped=(error.cause,)),)
        audits += (replace(one, flags=flags, skipped=one.skipped + left_out) for one in found)
    if len(errors) == len(setups):
        raise errors[0]
    return tuple(audits)


def audit_source(auditor: Auditor, source: Source, setup: Setup) -> tuple[FunctionAudit, ...]:
    """If LLVM fails on the file, each of its functions is audited alone."""
    try:
        if setup.budget.is_spent:
            raise PassFailed(OUT_OF_TIME)
        return tuple(map(_named, auditor.audit(source, setup)))
    except PassFailed as failed:
        failure = failed.finding
    except ToolError as error:
        failure = without_blame(setup.failure([Path(error.command[0]).name, *error.command[1:]], error))
    pieces = functions_of(source)
    if len(pieces) > 1 and failure is not OUT_OF_TIME:
        parts = [audit_source(auditor, alone(source, piece.name), setup) for piece in pieces]
        audits = tuple(audit for part in parts for audit in part)
        if any(finding.cause == failure.cause for audit in audits for finding in audit.findings):
            return audits
        return (FunctionAudit("", (failure,)), *audits)
    audits = tuple(_named(FunctionAudit(each.name, (replace(failure, line=each.line),))) for each in pieces)
    return audits or (FunctionAudit("", (failure,)),)


def _named(audit: FunctionAudit) -> FunctionAudit:
    return replace(audit, findings=tuple(replace(each, function=audit.name) for each in audit.findings))


def grouped(files: Iterable[FileAudit], sources: dict[str, Source]) -> list[FindingGroup]:
    """Faults first. The example of a group is in its shortest function."""
    members: dict[tuple[str, str], list[tuple[str, AuditFinding]]] = defaultdict(list)
    for file in files:
        for finding in file.findings:
            if not finding.is_known:
                members[finding.kind, finding.cause].append((file.path, finding))
    lengths = cache(lambda path: _lengths(sources[path]))
    groups = []
    for found in members.values():
        path, example = min(found, key=lambda each: lengths(each[0]).get(each[1].function, math.inf))
        groups.append(FindingGroup(example, path, len(found)))
    return sorted(
        groups, key=lambda each: (("wrong", "unknown", "ok").index(each.example.verdict), -each.count)
    )


def _lengths(source: Source) -> dict[str, int]:
    pieces = functions_of(source)
    ends = [*(piece.line for piece in pieces[1:]), source.text.count("\n")]
    return {piece.name: end - piece.line for piece, end in zip(pieces, ends, strict=False)}


def _with_test(group: FindingGroup, auditor: Auditor, source: Source, setup: Setup) -> FindingGroup:
    shown = group.example
    suffix = Path(source.path).suffix
    if not shown.run and suffix != ".json":
        return group

    def shows(text: str) -> bool:
        nonlocal shown
        try:
            audits = audit_source(auditor, Source(source.path, text), setup)
        except InputError:
            return False
        same = [each for audit in audits for each in audit.findings if each.cause == group.example.cause]
        shown = same[0] if same else shown
        return bool(same)

    name = f"{auditor.name}-{shown.cause}{suffix}"
    if auditor.shrink_graph and suffix == ".json":
        return replace(group, test=auditor.shrink_graph(source.text, shows, setup.budget), test_name=name)
    text = alone(source, shown.function).text if shown.function else source.text
    if shown.cause != "hang":  # each trial would hang too
        text = shrink(text, shows, setup.budget)
    return replace(group, test=lit_test(shown, text, suffix), test_name=name)


def lit_test(finding: AuditFinding, text: str, suffix: str) -> str:
    """The file's own RUN and CHECK lines are left out, for they spoke of what it was."""
    mark = "#" if suffix == ".mir" else ";"
    notes = [f"{finding.kind}: {finding.message}", *([f"better: {finding.better}"] if finding.better else [])]
    header = [f"RUN: {finding.run}{' | FileCheck %s' if finding.checks else ''}", *notes, *finding.checks]
    code = [line for line in text.splitlines() if line.strip() and not line.lstrip().startswith(("#", ";"))]
    return "\n".join([*(f"{mark} {line}" for part in header for line in part.splitlines()), *code, ""])
