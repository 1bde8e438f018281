"""What has become worse since an earlier run. Seconds and memory vary with the machine, and are left out."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from shadowfill.benchmarks.rows import Row, read_rows
from shadowfill.benchmarks.runner.store import RESULTS
from shadowfill.benchmarks.runner.suites import SuitePlan
from shadowfill.ir.errors import InputError

_PROVED = ("optimal", "infeasible")


def results_file(place: Path) -> Path:
    return place / RESULTS if place.is_dir() else place


def earlier_rows(place: Path, plan: SuitePlan) -> list[Row]:
    """The rows of this suite in a results file or its folder. A lone suite may have been renamed."""
    path = results_file(place)
    rows = list(read_rows(path))
    if len({row.suite for row in rows}) > 1:
        rows = [row for row in rows if row.suite == plan.suite]
    if not {row.job for row in rows} & {job.name for job in plan.jobs}:
        raise InputError("it has no file and scheduler in common with this run", path=str(path))
    return rows


def regressions(old: Sequence[Row], new: Sequence[Row]) -> Iterator[str]:
    """Only the jobs that both runs had are compared."""
    now = {(row.job, row.scheduler, row.loop): row for row in new}
    ran = {(row.job, row.scheduler) for row in new}
    failures = {(row.job, row.scheduler): row for row in new if row.has_failed}
    for before in old:
        failed = failures.get((before.job, before.scheduler)) or failures.get((before.job, ""))
        after = now.get((before.job, before.scheduler, before.loop), failed)
        if before.has_failed or not (after or (before.job, before.scheduler) in ran):
            continue
        losses = _losses(before, after) if after else ["it has no row any more"]
        yield from (f"{before.name}, {before.scheduler}: {loss}" for loss in losses)


def _losses(before: Row, after: Row) -> Iterator[str]:
    change = f"was {before.status}, is {after.status}" + (f" ({after.reason})" if after.reason else "")
    if after.has_failed or (before.cycles is not None and after.cycles is None):
        yield change
    elif after.is_in_clocks and (new := after.compute_unit):
        old = before.compute_unit  # a row without one has the cycles of another model
        if old and (new["clocks"] - new["noise"]) / new["workgroups"] > old["clocks"] / old["workgroups"]:
            yield f"{old['clocks']} -> {new['clocks']} clocks"
    elif before.cycles is not None and after.cycles is not None and after.cycles > before.cycles:
        yield f"{before.cycles} -> {after.cycles} cycles"
    elif before.status in _PROVED and after.status not in _PROVED and after.cycles == before.cycles:
        yield change
    if before.written and after.written and after.written["cycles"] > 1.02 * before.written["cycles"]:
        yield f"{before.written['cycles']} -> {after.written['cycles']} cycles as written"
    yield from (
        f"fails the check `{name}`" for name in after.failed_checks if name not in before.failed_checks
    )
