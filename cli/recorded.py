"""The command `solve-recorded`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from shadowfill.cli.terminal import say, warn
from shadowfill.ir.errors import InputError

_UNDECIDED, _INTERRUPTED = 3, 130


def solve_recorded(
    cache: Annotated[Path, typer.Argument(metavar="CACHE", help="The folder of `enable(cache=...)`.")],
    jobs: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Kernels at once. Default: one for each core.")
    ] = None,
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Solve them on this Dask scheduler.")
    ] = None,
    time_limit: Annotated[
        float | None, typer.Option(metavar="SECONDS", help="For each kernel. Default: as recorded.")
    ] = None,
    retry: Annotated[bool, typer.Option("--retry", help="Try again those that were kept.")] = False,
) -> None:
    """Solve the kernels that Triton's hook has recorded.

    Each result goes into the cache as it is found, and a second run solves only what is left. It needs
    neither Triton nor a GPU.

    \b
    Examples:
      shadowfill solve-recorded ~/.triton/cache/shadowfill
      shadowfill solve-recorded kernels --time-limit 120 --cluster tcp://127.0.0.1:8786
    """
    from shadowfill.benchmarks.runner.cluster import run_on_cluster
    from shadowfill.benchmarks.runner.isolation import run_here
    from shadowfill.benchmarks.runner.recorded import backlog, solve_backlog
    from shadowfill.flows.kernel_cache import KernelCache
    from shadowfill.session import make_options, usable_cores

    if cluster is not None and (jobs or not cluster.strip()):
        raise InputError("--cluster takes the address of a Dask scheduler, and no --jobs")
    overrides: dict[str, float] = {} if time_limit is None else {"time_limit": time_limit}
    make_options(overrides)
    folder = KernelCache.at(cache)
    waiting = backlog(folder, warn, retry=retry)
    fates, total = waiting.fates.copy(), len(waiting.kernels)
    at_once = max(1, min(jobs or usable_cores(), total))
    if cluster:
        execute = partial(run_on_cluster, address=cluster, warn=warn)
    else:
        execute = partial(run_here, at_once=at_once)
        overrides["workers"] = max(1, usable_cores() // at_once)
    status = 0
    try:
        outcomes = solve_backlog(folder, waiting, overrides, execute) if total else ()
        for done, (kernel, fate, detail) in enumerate(outcomes, 1):
            fates[fate] += 1
            warn(
                f"[{done}/{total}] {kernel.name} on {kernel.mcpu}: {': '.join(filter(None, (fate, detail)))}"
            )
    except KeyboardInterrupt:
        warn("Interrupted: the finished kernels are saved, and the same command resumes.")
        status = _INTERRUPTED
    say(["Kernels: " + (", ".join(f"{count} {fate}" for fate, count in fates.items()) or "none") + "."])
    raise typer.Exit(status or _UNDECIDED * bool(fates["not solved"]))
