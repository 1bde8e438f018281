"""Findings that fail no audit: those of a saved baseline, and those that another build has too."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import Field, PositiveInt

from shadowfill.auditors.auditor import OUT_OF_TIME
from shadowfill.auditors.findings import AuditChange, AuditFinding, FileAudit, FunctionAudit
from shadowfill.ir.documents import Strict, parse_document
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text

_NOT_READ = "not-read"


class FindingKey(NamedTuple):
    """No line and no message, so that a finding stays known when its file is edited."""

    path: str
    function: str
    flags: str
    cause: str


class _KnownFinding(Strict):
    path: str
    function: str = ""
    flags: str = ""
    cause: str
    count: PositiveInt = 1


class _Baseline(Strict):
    version: Literal[1]
    subject: str = Field(alias="pass")
    findings: tuple[_KnownFinding, ...]


def _place(path: str, folder: Path) -> str:
    """Relative to the baseline, so that both may move. A generated case has no file."""
    if not Path(path).exists():
        return path
    return Path(os.path.relpath(os.path.realpath(path), os.path.realpath(folder))).as_posix()


def counted(files: Iterable[FileAudit], folder: Path) -> Counter[FindingKey]:
    """To have run out of time is never known."""
    counts: Counter[FindingKey] = Counter()
    for file in files:
        place = _place(file.path, folder)
        counts.update([FindingKey(place, "", "", _NOT_READ)] * bool(file.error))
        for function in file.functions:
            causes = (each.cause for each in function.findings if each.cause != OUT_OF_TIME.cause)
            counts.update(FindingKey(place, function.name, function.flags, cause) for cause in causes)
    return counts


def baseline_text(subject: str, counts: Mapping[FindingKey, int]) -> str:
    """A finding a line, in order, so that a change reads well in a diff."""
    entries = ({**key._asdict(), "count": count} for key, count in sorted(counts.items()))
    lines = ",\n".join("  " + json.dumps({name: x for name, x in entry.items() if x}) for entry in entries)
    return f'{{"version": 1, "pass": {json.dumps(subject)}, "findings": [\n{lines}\n]}}\n'


def read_baseline(path: Path, subject: str) -> Counter[FindingKey]:
    baseline = parse_document(_Baseline, read_text(path), str(path))
    if baseline.subject != subject:
        raise InputError(f"this baseline is of `{baseline.subject}`, not of `{subject}`", path=str(path))
    counts: Counter[FindingKey] = Counter()
    for each in baseline.findings:
        counts[FindingKey(each.path, each.function, each.flags, each.cause)] += each.count
    return counts


def marked(files: Iterable[FileAudit], known: Mapping[FindingKey, int], folder: Path) -> list[FileAudit]:
    """Where a function has more findings of a cause than are known, the later ones are new."""

    def of_function(place: str, function: FunctionAudit) -> FunctionAudit:
        seen: Counter[str] = Counter()
        findings: list[AuditFinding] = []
        for each in function.findings:
            seen[each.cause] += 1
            allowed = known.get(FindingKey(place, function.name, function.flags, each.cause), 0)
            findings.append(replace(each, is_known=seen[each.cause] <= allowed))
        return replace(function, findings=tuple(findings))

    def of_file(file: FileAudit) -> FileAudit:
        place = _place(file.path, folder)
        functions = tuple(of_function(place, each) for each in file.functions)
        return replace(
            file, functions=functions, is_error_known=FindingKey(place, "", "", _NOT_READ) in known
        )

    return list(map(of_file, files))


def fixed(files: Sequence[FileAudit], known: Mapping[FindingKey, int], folder: Path) -> Iterator[AuditChange]:
    """The known findings that are gone from functions which were audited to the end."""
    now = counted(files, folder)
    finished = {
        (_place(file.path, folder), function.name, function.flags): (file.path, function.title)
        for file in files
        for function in file.functions
        if function.is_judged
        and all(each.verdict != "unknown" or each.is_known for each in function.findings)
    }
    for key, count in known.items():
        if now[key] < count and key[:3] in finished:
            yield AuditChange(*finished[key[:3]], key.cause, count, now[key])


def changed_costs(
    before: Iterable[FileAudit], after: Iterable[FileAudit], names: Sequence[str]
) -> Iterator[AuditChange]:
    def costs(files: Iterable[FileAudit]) -> dict[tuple[str, str, str], Any]:
        return {
            (file.path, function.title, f"{part.get('label', '')} {name}".strip()): part[name]
            for file in files
            for function in file.functions
            for part in (function.figures, *function.figures.get("loops", ()))
            for name in names
            if name in part
        }

    old = costs(before)
    yield from (
        AuditChange(*key, old[key], cost) for key, cost in costs(after).items() if old.get(key, cost) != cost
    )
