"""Runs those jobs of a suite that have no current rows."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from shadowfill.benchmarks.rows import Row
from shadowfill.benchmarks.runner.isolation import Finished
from shadowfill.benchmarks.runner.jobs import Job
from shadowfill.benchmarks.runner.store import Store
from shadowfill.benchmarks.runner.suites import SuitePlan


@dataclass(frozen=True)
class SuiteRun:
    """`rows` are in the suite's order. `solved` counts the jobs that were run, as against resumed."""

    rows: list[Row]
    solved: int
    resumed: int
    is_interrupted: bool


def run_plan(
    plan: SuitePlan,
    store: Store,
    installed: Mapping[str, str],
    execute: Callable[[Sequence[Job]], Finished],
    hear: Callable[[int, int, Sequence[Row]], None],
    retry: bool = False,
) -> SuiteRun:
    """`hear` is told how many jobs are done, of how many, and the latest rows. Ctrl-C keeps what is done."""
    digests = {job.name: job.digest(installed) for job in plan.jobs}

    def is_wanted(rows: Sequence[Row]) -> bool:
        first = rows[0]
        if first.suite != plan.suite:
            return True
        if first.job not in digests:
            return first.file in plan.files
        is_current = first.job_digest == digests[first.job] and not is_foreign(first, installed)
        return is_current and not (retry and any(row.has_failed for row in rows))

    store.keep(is_wanted)
    missing = [job for job in plan.jobs if (plan.suite, job.name) not in store.jobs]
    solved, is_interrupted = 0, False
    try:
        if missing:
            with closing(execute(missing)) as finished:
                for job, found in finished:
                    rows = [_stamped(row, job, digests[job.name], len(found)) for row in found]
                    store.add(rows)
                    solved += 1
                    hear(solved, len(missing), rows)
    except KeyboardInterrupt:
        is_interrupted = True
    return SuiteRun(store.rows_of(plan.suite, digests), solved, len(digests) - len(missing), is_interrupted)


def is_foreign(row: Row, installed: Mapping[str, str]) -> bool:
    """Whether a worker with another shadowfill than the client's made the row."""
    return row.versions.get("source", installed["source"]) != installed["source"]


def _stamped(row: Row, job: Job, digest: str, count: int) -> Row:
    return replace(
        row,
        suite=job.suite,
        file=job.file,
        target=row.target or job.options.get("mcpu"),
        scheduler=row.scheduler or job.scheduler,
        time_limit=job.options["time_limit"],
        seed=job.options["seed"],
        options=job.options,
        job=job.name,
        job_digest=digest,
        job_rows=count,
    )
