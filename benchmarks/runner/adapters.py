"""The benchmarks that have a command of their own, as jobs. A row keeps their own row in `details`."""

import io
import time
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from shadowfill.benchmarks.rows import Row
from shadowfill.benchmarks.runner.jobs import Job
from shadowfill.session import make_options

_SEEDS_APART = 10**9  # more than any number of cases


def _row(theirs: Any, **fields: Any) -> Row:
    """Fields of one name mean the same in both."""
    details = asdict(theirs)
    shared = {name: value for name, value in details.items() if name in Row.__dataclass_fields__}
    return Row(**{**shared, **fields}, details=details)


def cpu_rows(job: Job) -> Iterator[Row]:
    from shadowfill.benchmarks.cpu_loops import loop_rows

    options = make_options(job.options)
    for each in loop_rows(Path(job.file), job.options["mcpu"], options, job.arguments["schedulers"]):
        row = _row(each, target=each.cpu, function=each.loop)
        if row.scheduler.startswith("llc"):  # a fault of LLVM's is a finding, and no failure of this run
            notes = ("llc's code is wrong under qemu",) * (each.is_right is False)
            row = replace(row, notes=notes, reason="llc crashed or hung" if row.has_failed else None)
        else:
            checks = {"right under qemu": each.is_right, "within 2% of llc -O3, or faster": each.is_no_slower}
            row = replace(row, checks={name: held for name, held in checks.items() if held is not None})
        yield row


def race_rows(job: Job) -> Iterator[Row]:
    from shadowfill.benchmarks.slothy_race import race

    options = make_options(job.options)
    for each in race(Path(job.file), options.time_limit, options.workers or 1):
        is_peer = each.scheduler == "slothy" and each.cycles is not None
        checks = {"SLOTHY's schedule fits the graph": not each.faults} if is_peer else {}
        if each.scheduler in job.arguments["schedulers"]:
            yield _row(each, function=each.loop, checks=checks, notes=each.faults)


def audit_rows(job: Job) -> Iterator[Row]:
    """The baseline is the cost of LLVM's choice, in the audit's own unit."""
    from shadowfill.benchmarks import audits

    sources: list[Any] = [Path(job.file)]
    if job.arguments:
        seed = job.options["seed"] + _SEEDS_APART * job.arguments["start"]
        sources = audits.generated_inputs(job.suite, job.arguments["count"], seed)
    for source in sources:
        for each in audits.rows(job.suite, source, job.options["time_limit"]):
            yield _row(
                each,
                status="done",
                baseline_cycles=each.cost,
                cycles=each.best_cost,
                checks={"no unconfirmed fault": not each.unconfirmed},
                notes=each.faults + each.others,
            )


def pair_rows(job: Job) -> Iterator[Row]:
    from shadowfill.benchmarks.verification import run_pairs

    yield _printed(run_pairs, "every pair gets its verdict")


def mutant_rows(job: Job) -> Iterator[Row]:
    from shadowfill.benchmarks.verification import run_kernels

    def run() -> bool:
        return run_kernels([Path(job.file)], job.arguments["count"], job.options["seed"])

    yield _printed(run, "llc's schedule is accepted and its mutants are decided")


def split_rows(job: Job) -> Iterator[Row]:
    from shadowfill.benchmarks.split_space import main

    yield _printed(main)


def _printed(command: Callable[[], object], check: str | None = None) -> Row:
    started = time.monotonic()
    with redirect_stdout(io.StringIO()) as output:
        has_passed = bool(command())
    return Row(
        status="done",
        seconds=time.monotonic() - started,
        checks={check: has_passed} if check else {},
        notes=tuple(output.getvalue().splitlines()),
    )
