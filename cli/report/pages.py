"""The pages of `solve`, `analyze` and `audit`."""

from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from shadowfill.cli.report.comparison import ChartComparison, compare
from shadowfill.cli.report.rendering import render
from shadowfill.cli.summary import summary_lines
from shadowfill.flows.amdgpu.scores import TimedLoop
from shadowfill.flows.results import LoopResult, Result
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.timing.drawing import TimedCode, TimedOps

if TYPE_CHECKING:
    from shadowfill.auditors.findings import AuditResult

_SHOWN_OTHERWISE = ("cycles", "clocks", "MFMA use", "pressure", "schedule")


def result_page(result: Result, *, is_solved: bool) -> str:
    loops = [(loop, _facts(loop, is_solved), _comparison(loop, is_solved)) for loop in result.loops]
    return render(
        "result.html", title=Path(result.path).name, result=result, loops=loops, is_solved=is_solved
    )


def audit_page(result: "AuditResult") -> str:
    groups = [
        (group, compare({"the pass": group.example.before, "better": group.example.after}))
        for group in result.groups
    ]
    return render("audit.html", title=f"Audit of {result.subject}", result=result, groups=groups)


def _facts(loop: LoopResult, is_solved: bool) -> list[tuple[str, str]]:
    """A topic is named once."""
    kept = (
        line
        for line in summary_lines(loop, is_solved and bool(loop.compute_unit))
        if line[0] not in _SHOWN_OTHERWISE
    )
    by_topic = groupby(kept, key=lambda line: line[0])
    return [("" if index else topic, text) for topic, run in by_topic for index, (_, text) in enumerate(run)]


def _comparison(loop: LoopResult, is_solved: bool) -> ChartComparison | None:
    after = loop.after
    if loop.problem and loop.schedule and not isinstance(loop.before, TimedCode):
        after = TimedOps(loop.problem, loop.schedule)
    if loop.before is None:
        named = {"schedule": after}
    elif is_solved and after:
        named = {"before": loop.before, "after": after}
    else:
        named = {"input": loop.before}
    bound = loop.lower_bound
    if loop.compute_unit and isinstance(loop.before, TimedLoop):
        bound = loop.compute_unit["lower_bound"] // CLOCKS_PER_SLOT
    return compare(named, loop.limits, loop.unroll, bound)
