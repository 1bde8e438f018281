"""Solves the kernels that Triton's hook has recorded. The cache is what a second run resumes from."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import shadowfill
from shadowfill.benchmarks.rows import WRITTEN_TEXT, Row
from shadowfill.benchmarks.runner.isolation import Finished
from shadowfill.benchmarks.runner.jobs import Job
from shadowfill.benchmarks.runner.run import is_foreign
from shadowfill.flows.kernel_cache import (
    KernelCache,
    SolvedKernel,
    TritonKernel,
    is_faster,
    read_record,
    why_kept,
)
from shadowfill.flows.options import Options
from shadowfill.ir.errors import InputError
from shadowfill.session import make_options

Fate = Literal["faster", "no gain", "kept", "done before", "not solved"]

_FILE = "kernel.amdgcn"


@dataclass(frozen=True)
class Backlog:
    """The records that are still to be solved, and what became of the others."""

    kernels: Mapping[Path, TritonKernel]
    fates: Counter[Fate]


def backlog(cache: KernelCache, warn: Callable[[str], None], *, retry: bool) -> Backlog:
    records = cache.records()
    if not records:
        hint = "name the `cache` folder of a program that called shadowfill.triton.enable(wait=False)"
        raise InputError("no kernel has been recorded here", path=str(cache.folder), hint=hint)
    kernels, fates = {}, Counter[Fate]()
    for path in records:
        try:
            kernel = read_record(path)
            make_options(_options(kernel))
        except InputError as error:
            warn(str(error.in_file(str(path))))
            fates["not solved"] += 1
            continue
        if cache.solved(kernel) or (cache.was_given_up(kernel) and not retry):
            fates["done before"] += 1
        else:
            kernels[path] = kernel
    return Backlog(kernels, fates)


def solve_backlog(
    cache: KernelCache,
    waiting: Backlog,
    overrides: Mapping[str, Any],
    execute: Callable[[Sequence[Job]], Finished],
) -> Iterator[tuple[TritonKernel, Fate, str]]:
    """Each kernel once its result is in the cache, with a few words on it."""
    kernels = {path.stem: kernel for path, kernel in waiting.kernels.items()}
    jobs = [_job(name, kernel, overrides) for name, kernel in kernels.items()]
    with closing(execute(jobs)) as finished:
        for job, (row, *_) in finished:
            yield kernels[job.variant], *_kept(cache, kernels[job.variant], row)


def solved_rows(job: Job) -> Iterator[Row]:
    result = shadowfill.solve(_FILE, **job.options)
    document = result.to_json()
    reason = why_kept(document, result.exit_status, job.options.get("objective", Options.objective))
    yield Row(status="done", reason=reason, details={WRITTEN_TEXT: result.text, "loops": document["loops"]})


def _options(kernel: TritonKernel) -> dict[str, Any]:
    target = {"target": _target(kernel)[0]} if "target" in kernel.settings else {}
    return {"time_limit": Options.time_limit, **kernel.settings, **target, **kernel.launch}


def _target(kernel: TritonKernel) -> tuple[str, str]:
    match kernel.settings["target"]:
        case [str(name), str(text)]:
            return f"target{Path(name).suffix}", text
    raise InputError("settings.target: should be a file's name and its text")


def _job(name: str, kernel: TritonKernel, overrides: Mapping[str, Any]) -> Job:
    texts = [(_FILE, kernel.assembly), *([_target(kernel)] if "target" in kernel.settings else [])]
    return Job(
        suite="recorded",
        file=kernel.name,
        variant=name,
        runner=f"{__name__}:solved_rows",
        files={file: text.encode() for file, text in texts},
        options={**_options(kernel), **overrides},
    )


def _kept(cache: KernelCache, kernel: TritonKernel, row: Row) -> tuple[Fate, str]:
    """A crash or a hang may be the machine's fault, so the next run tries again."""
    if is_foreign(row, {"source": cache.release}):
        return "not solved", "the worker has another version of shadowfill"
    if row.status in ("crash", "timeout"):
        return "not solved", row.reason or ""
    if row.reason:
        cache.give_up(kernel, row.reason)
        return "kept", row.reason
    loops = row.details["loops"]
    cache.keep(kernel, SolvedKernel(row.details[WRITTEN_TEXT], loops))
    if not is_faster(loops, kernel.settings.get("objective", Options.objective)):
        return "no gain", ""
    gains = (f"{it['label']} {it['compute_unit']['speedup']:.2f}x" for it in loops if "compute_unit" in it)
    return "faster", ", ".join(gains)
