"""The pages of `solve`, `analyze` and `audit`."""

from pathlib import Path
from typing import TYPE_CHECKING

from shadowfill.cli.report.comparison import Comparison, compare
from shadowfill.cli.report.rendering import render
from shadowfill.cli.summary import facts
from shadowfill.oracle.timed import TimedOps
from shadowfill.results import LoopResult, Result

if TYPE_CHECKING:
    from shadowfill.auditors.findings import AuditResult

_SHOWN_OTHERWISE = ("cycles", "pressure", "schedule")


def result_page(result: Result, *, is_solved: bool) -> str:
    loops = [(loop, _facts(loop), _comparison(loop, is_solved)) for loop in result.loops]
    return render(
        "result.html", title=Path(result.path).name, result=result, loops=loops, is_solved=is_solved
    )


def audit_page(result: "AuditResult") -> str:
    groups = [
        (group, compare({"as the pass leaves it": group.example.before, "better": group.example.after}))
        for group in result.groups
    ]
    return render("audit.html", title=f"Audit of {result.subject}", result=result, groups=groups)


def _facts(loop: LoopResult) -> list[tuple[str, str]]:
    return [(topic, text) for topic, text in facts(loop, is_solved=False) if topic not in _SHOWN_OTHERWISE]


def _comparison(loop: LoopResult, is_solved: bool) -> Comparison | None:
    after = loop.after
    if after is None and loop.before is None or isinstance(loop.before, TimedOps):
        after = TimedOps(loop.problem, loop.schedule) if loop.problem and loop.schedule else None
    if is_solved and after:
        named = {"before": loop.before, "after": after}
    else:
        named = {"as it is": loop.before} if loop.before else {"best heuristic": after}
    return compare(named, loop.limits, loop.unroll, loop.lower_bound)
