"""`audit`: of a real LLVM pass, or of a user's own function."""

import threading
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from shadowfill.auditors import known
from shadowfill.auditors.auditor import OUT_OF_TIME, Auditor, Setup, Source
from shadowfill.auditors.findings import AuditResult, FileAudit, FindingGroup
from shadowfill.auditors.junit import junit_text
from shadowfill.auditors.runner import auditor_of, files_in, generated, run_audit
from shadowfill.flows.options import Options
from shadowfill.flows.outputs import input_files, refuse_unusable, unused_name
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import write_text
from shadowfill.ir.graph_writer import write_graph
from shadowfill.ir.imports import load
from shadowfill.ir.problem import Problem
from shadowfill.session import make_budget, make_options, until_interrupted
from shadowfill.toolchain import programs
from shadowfill.toolchain.cpu_source import split_flags

TIME_LIMIT = 600.0
_REPLACEABLE = ("unpack", "fma", "live-reg")


def audit(
    subject: str | Callable[[Any], Any],
    *inputs: str | PathLike[str] | Problem,
    role: str = "scheduler",
    generate: int = 0,
    out: str | PathLike[str] | None = None,
    first_filter: bool = False,
    llc_args: Sequence[str] = (),
    baseline: str | PathLike[str] | None = None,
    save_baseline: str | PathLike[str] | None = None,
    against: str | PathLike[str] | None = None,
    junit: str | PathLike[str] | None = None,
    stop: threading.Event | None = None,
    **options: Any,
) -> AuditResult:
    """Runs `subject` on files, folders and `generate` made-up cases, checks it and compares it with the best.

    `subject` names a pass of LLVM, or is a function whose `role` is `scheduler` (Problem to Schedule),
    `rewriter` (text to text) or the name of the pass that it stands in for (text to text). A shrunk test
    of each cause is made for generated cases, and is written to the folder `out` if one is given.
    Findings fail nothing if the file `baseline` has them, or if the build of LLVM `against` has them too.
    """
    chosen = make_options({"time_limit": TIME_LIMIT, **options})
    auditor = _auditor(subject, role, chosen)
    if generate < 0 or not (inputs or generate):
        raise InputError("there is nothing to audit", hint="name files or folders, or give --generate N")
    if first_filter and auditor.name != "live-reg":
        raise InputError("--first-filter is for the audit of live-reg")
    if against and callable(subject):
        raise InputError("`against` compares two builds of LLVM, not a function of your own")
    setup = Setup(
        budget=make_budget(chosen, stop, None),
        hang_seconds=min(60, max(5, chosen.time_limit / 4)),
        mcpu=chosen.mcpu,
        target=chosen.target,
        llc=chosen.llc,
        llc_flags=(*split_flags(chosen.llc_flags or ""), *llc_args),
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

    read = input_files([each for each in sources if isinstance(each, Path)], chosen)
    read += [Path(programs.find(auditor.program, str(against)))] if against else []
    known_file, new_file, junit_file = (
        Path(each) if each else None for each in (baseline, save_baseline, junit)
    )
    refuse_unusable(read, [new_file, junit_file])
    read += [known_file] if known_file else []
    refuse_unusable(read, [junit_file])
    home = known_file.parent if known_file else Path()
    listed = known.read_baseline(known_file, auditor.name) if known_file else Counter()

    def work() -> AuditResult:
        cases = [*sources, *generated(auditor, generate, setup)]
        other = (
            run_audit(auditor, cases, _with_build(setup, auditor, str(against)), False).files
            if against
            else ()
        )
        counts = listed | known.counted(other, home)

        def marked(files: list[FileAudit]) -> list[FileAudit]:
            return known.marked(files, counts | known.counted(files if new_file else (), home), home)

        found = run_audit(auditor, cases, setup, bool(generate or folder), marked)
        changes = (
            *known.fixed(found.files, counts, home),
            *known.changed_costs(other, found.files, auditor.costs),
        )
        return replace(found, changes=changes)

    result = until_interrupted(work, setup.budget)
    if folder:
        kept = [*read, *filter(None, (new_file, junit_file))]
        result = replace(result, groups=tuple(_saved(group, folder, kept) for group in result.groups))
    if junit_file:
        write_text(junit_file, junit_text(result))
    if new_file:
        if setup.budget.stop.is_set() or any(each.cause == OUT_OF_TIME.cause for each in result.findings):
            raise InputError(
                "not saved, as the audit did not finish", path=str(new_file), hint="raise --time-limit"
            )
        write_text(new_file, known.baseline_text(auditor.name, known.counted(result.files, new_file.parent)))
    return result


def _with_build(setup: Setup, auditor: Auditor, build: str) -> Setup:
    half = replace(setup, budget=setup.budget.part(0.5))
    return replace(half, opt=build) if auditor.program == "opt" else replace(half, llc=build)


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
