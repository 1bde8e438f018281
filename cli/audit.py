"""The command `audit`."""

import re
import threading
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import shadowfill
from shadowfill.cli import arguments as shared
from shadowfill.cli.arguments import DEFAULTS, api_options
from shadowfill.cli.terminal import say, say_json, warn
from shadowfill.flows.options import Options
from shadowfill.flows.outputs import input_files, refuse_unusable
from shadowfill.ir.errors import diagnostic
from shadowfill.ir.files import write_text

if TYPE_CHECKING:
    from shadowfill.auditors.findings import AuditChange, AuditFinding, AuditResult, FindingGroup

Pass = Annotated[str, typer.Argument(metavar="PASS", help="unpack, fma, live-reg or pipeliner.")]
Files = Annotated[
    list[Path] | None, typer.Argument(metavar="FILE...", help=".ll and .mir files, or folders.")
]
Generate = Annotated[
    int, typer.Option("--generate", metavar="N", help="Also make N cases that probe the pass.")
]
Out = Annotated[
    Path | None, typer.Option("--out", metavar="DIR", help="Write a shrunk lit test of each cause.")
]
FirstFilter = Annotated[
    bool, typer.Option("--first-filter", help="live-reg: judge the filter as first proposed, not the pass's.")
]
LlcArgs = Annotated[
    list[str] | None,
    typer.Option("--llc-arg", metavar="FLAG", help="Pass this flag on to llc and opt; repeatable."),
]
Baseline = Annotated[
    Path | None,
    typer.Option("--baseline", metavar="FILE", help="Known findings, so that only new ones fail."),
]
SaveBaseline = Annotated[
    Path | None, typer.Option("--save-baseline", metavar="FILE", help="Save all findings as known.")
]
Against = Annotated[
    str | None,
    typer.Option(
        "--against", metavar="PATH", help="Another build of llc (live-reg: of opt) to compare with."
    ),
]
Junit = Annotated[
    Path | None, typer.Option("--junit", metavar="FILE.xml", help="Write the result as JUnit XML.")
]
Seed = Annotated[int, typer.Option("--seed", metavar="N", help="Seed of the generator and of the search.")]

_SEVERITY = {"wrong": "error", "unknown": "warning", "ok": "note"}
_FUNCTIONS_SHOWN = 20


def audit(
    context: typer.Context,
    subject: Pass,
    files: Files = None,
    generate: Generate = 0,
    out: Out = None,
    llc: shared.Llc = None,
    llc_flags: shared.LlcFlags = None,
    llc_args: LlcArgs = None,
    opt: shared.Opt = None,
    baseline: Baseline = None,
    save_baseline: SaveBaseline = None,
    against: Against = None,
    junit: Junit = None,
    mcpu: shared.Mcpu = None,
    target: shared.Target = None,
    fp_contract: shared.FpContract = DEFAULTS.fp_contract,
    latencies: shared.Latencies = DEFAULTS.latencies,
    max_stages: shared.MaxStages = None,
    first_filter: FirstFilter = False,
    time_limit: shared.TimeLimit = 600,
    workers: shared.Workers = None,
    seed: Seed = DEFAULTS.seed,
    report: shared.Report = None,
    json: shared.Json = False,
) -> None:
    """Run a real LLVM pass, verify what it did, and compare it with the optimum.

    Findings of one cause are shown once; --json lists them all.

    \b
    Examples:
      shadowfill audit unpack --generate 500 --seed 1 --out found
      shadowfill audit fma llvm/test/CodeGen/AMDGPU/GlobalISel --llc build/bin/llc
      shadowfill audit live-reg kernel.ll --mcpu gfx942
      shadowfill audit pipeliner k.ll --mcpu neoverse-n1
      shadowfill audit fma tests --llc new/bin/llc --against old/bin/llc --junit audit.xml
    """
    named = Options(target=target, llc=llc, opt=opt)
    given = [*input_files(files or (), named), *(Path(each) for each in (baseline, against) if each)]
    refuse_unusable([*given, *filter(None, (save_baseline, junit))], [report])
    stop = threading.Event()
    result = shadowfill.audit(
        subject,
        *files or (),
        generate=generate,
        out=out,
        first_filter=first_filter,
        llc_args=llc_args or (),
        baseline=baseline,
        save_baseline=save_baseline,
        against=against,
        junit=junit,
        stop=stop,
        **api_options(context.params),
    )
    if stop.is_set():
        warn("Interrupted: this is what was found so far.")
    for error in dict.fromkeys(str(file.error) for file in result.files if file.error):
        warn(error)
    if report:
        from shadowfill.cli.report.pages import audit_page

        tests = [out / group.test_name for group in result.groups if out and group.test_name]
        refuse_unusable(input_files((Path(file.path) for file in result.files), named), [*tests, report])
        write_text(report, audit_page(result))
    if json:
        say_json(result.to_json())
    else:
        groups = (line for group in result.groups for line in _group(group, out))
        say([*groups, *_accounts(result), *map(_change, result.changes), _totals(result)])
        say([f"Wrote {path}." for path in (report, junit, save_baseline) if path])
    raise typer.Exit(result.exit_status)


def _group(group: "FindingGroup", out: Path | None) -> Iterator[str]:
    finding = group.example
    yield f"{finding.kind}: {finding.cause} ({group.count} found)"
    message = f"in {finding.function}: {finding.message}" if finding.function else finding.message
    yield diagnostic(group.path, finding.line, _SEVERITY[finding.verdict], message)
    yield from (f"  {topic:<10}{text}" for topic, text in _facts(finding) if text)
    if group.test_name and out:
        yield f"  {'test':<10}{out / group.test_name}"
    elif group.test:
        yield from (f"    {line}" for line in group.test.splitlines())
    yield ""


def _facts(finding: "AuditFinding") -> Iterator[tuple[str, str]]:
    yield "better", finding.better.replace("\n", "\n" + " " * 12)
    yield "gain", f"{finding.unit}: {finding.gain}" if finding.gain else ""
    yield "confirmed", f"by {finding.confirmed_by}" if finding.confirmed_by else ""


def _accounts(result: "AuditResult") -> Iterator[str]:
    """What was done for each function. Of many, only what was skipped is shown, each reason once."""
    functions = [(file.path, each) for file in result.files for each in file.functions]
    if len(functions) > _FUNCTIONS_SHOWN:
        reasons = Counter(re.sub(r"^bb\.\d+: ", "", why) for _, each in functions for why in each.skipped)
        yield from (f"skipped {count} times: {why}" for why, count in reasons.most_common())
        return
    for path, function in functions:
        yield (
            f"{path}: {function.title}: {function.verdict}"
            if function.title
            else f"{path}: {function.verdict}"
        )
        account = (("proved", function.proved), ("ran", function.ran), ("skipped", function.skipped))
        yield from (f"  {topic:<10}{text}" for topic, texts in account for text in texts)


def _change(change: "AuditChange") -> str:
    before, after = ("none" if figure is None else figure for figure in (change.before, change.after))
    return f"changed: {change.path}: {change.function}: {change.what} {before} -> {after}"


def _totals(result: "AuditResult") -> str:
    verdicts = [finding.verdict for finding in result.findings if not finding.is_known]
    known = len(result.findings) - len(verdicts)
    refused = sum(file.error is not None for file in result.files)
    counts = {
        "files": len(result.files),
        **({"not read": refused} if refused else {}),
        "functions": len(result.functions),
        "judged": sum(function.is_judged for function in result.functions),
        "wrong": verdicts.count("wrong"),
        "uncertain": verdicts.count("unknown"),
        "missed": verdicts.count("ok"),
        **({"known": known} if known else {}),
    }
    figures = ", ".join(f"{name} {count}" for name, count in counts.items())
    return f"{result.subject}: {result.verdict} ({figures}; {result.seconds:.1f} s)"
