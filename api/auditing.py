"""`audit`: of a real LLVM pass, or of a user's own function."""

import threading
from collections.abc import Callable
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from shadowfill.auditors.auditor import Auditor, Setup, Source
from shadowfill.auditors.findings import AuditResult, FindingGroup
from shadowfill.auditors.runner import auditor_of, files_in, generated, run_audit
from shadowfill.flows.options import Options
from shadowfill.flows.outputs import input_files, unused_name
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import write_text
from shadowfill.ir.graph_writer import write_graph
from shadowfill.ir.imports import load
from shadowfill.ir.problem import Problem
from shadowfill.session import make_budget, make_options, until_interrupted

TIME_LIMIT = 600.0
_REPLACEABLE = ("unpack", "fma", "live-reg")


def audit(
    subject: str | Callable[[Any], Any],
    *inputs: str | PathLike[str] | Problem,
    role: str = "scheduler",
    generate: int = 0,
    out: str | PathLike[str] | None = None,
    first_filter: bool = False,
    stop: threading.Event | None = None,
    **options: Any,
) -> AuditResult:
    """Runs `subject` on files, folders and `generate` made-up cases, checks it and compares it with the best.

    `subject` names a pass of LLVM, or is a function whose `role` is `scheduler` (Problem to Schedule),
    `rewriter` (text to text) or the name of the pass that it stands in for (text to text). A shrunk test
    of each cause is made for generated cases, and is written to the folder `out` if one is given.
    """
    chosen = make_options({"time_limit": TIME_LIMIT, **options})
    auditor = _auditor(subject, role, chosen)
    if generate < 0 or not (inputs or generate):
        raise InputError("there is nothing to audit", hint="name files or folders, or give --generate N")
    if first_filter and auditor.name != "live-reg":
        raise InputError("--first-filter is for the audit of live-reg")
    setup = Setup(
        budget=make_budget(chosen, stop, None),
        hang_seconds=min(60, max(5, chosen.time_limit / 4)),
        mcpu=chosen.mcpu,
        target=chosen.target,
        llc=chosen.llc,
        llc_flags=chosen.llc_flags,
        opt=chosen.opt,
        fp_contract=chosen.fp_contract,
        latencies=chosen.latencies,
        max_stages=chosen.max_stages,
        first_filter=first_filter,
        stand_in=subject if callable(subject) and role in _REPLACEABLE else None,
    )
    setup.refuse_missing_programs()
    folder = _folder(out)
    sources: list[Path | Source] = []
    for index, given in enumerate(inputs):
        if isinstance(given, Problem):
            sources.append(Source(f"problem-{index}.json", write_graph(given)))
        else:
            sources += files_in([Path(given)], auditor.suffixes)

    def work() -> AuditResult:
        made = generated(auditor, generate, setup)
        return run_audit(auditor, [*sources, *made], setup, tests=bool(generate or folder))

    result = until_interrupted(work, setup.budget)
    if not folder:
        return result
    read = input_files([each for each in sources if isinstance(each, Path)], chosen)
    return replace(result, groups=tuple(_saved(group, folder, read) for group in result.groups))


def _saved(group: FindingGroup, folder: Path, inputs: list[Path]) -> FindingGroup:
    """The folder may hold the inputs, as when the tests of an earlier audit are audited again."""
    if not (group.test and group.test_name):
        return group
    path = unused_name(folder / group.test_name, inputs)
    write_text(path, group.test)
    return replace(group, test_name=path.name)


def _auditor(subject: str | Callable[[Any], Any], role: str, options: Options) -> Auditor:
    if isinstance(subject, str):
        return auditor_of(subject)
    if role in _REPLACEABLE:
        return auditor_of(role)
    if role not in ("scheduler", "rewriter"):
        hint = f"choose from scheduler, rewriter, {', '.join(_REPLACEABLE)}"
        raise InputError(f"there is no role `{role}`", hint=hint)
    own = load("flows.own_heuristics")
    auditor: Auditor = (own.scheduler_auditor if role == "scheduler" else own.rewriter_auditor)(
        subject, options
    )
    return auditor


def _folder(out: str | PathLike[str] | None) -> Path | None:
    if out is None:
        return None
    try:
        Path(out).mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make this folder: {error.strerror}", path=str(out)) from None
    return Path(out)
