"""Runs jobs on a Dask cluster. A job carries its files, and Dask gives a lost worker's jobs to another."""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError

from shadowfill.benchmarks.rows import Row
from shadowfill.benchmarks.runner.isolation import Finished, run_job
from shadowfill.benchmarks.runner.jobs import Job
from shadowfill.ir.errors import InputError

_CONNECT_SECONDS = 10


def run_on_cluster(jobs: Sequence[Job], address: str, warn: Callable[[str], None]) -> Finished:
    try:
        from distributed import Client, KilledWorker, as_completed
        from distributed.comm.addressing import get_address_host_port
    except ImportError:
        raise InputError("--cluster needs Dask", hint="in the clone: pip install '.[cluster]'") from None
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)  # it logs what is raised below too
    try:
        get_address_host_port(address)  # a Client that fails on the form of an address hangs as it closes
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        hint = "give the address that `dask scheduler` prints, such as tcp://127.0.0.1:8786"
        raise InputError(f"cannot reach a Dask scheduler at `{address}`: {error}", hint=hint) from None
    with client:
        if not client.nthreads():
            warn(f"Waiting for a worker: start one with `dask worker {address} --nthreads 1`.")
        futures = {client.submit(run_job, job, pure=False): job for job in jobs}
        for future in as_completed(futures, loop=client.loop):
            job = futures.pop(future)
            try:
                rows = future.result()
            except KilledWorker:
                rows = [Row(status="crash", reason="every worker that took this job died")]
            except (CancelledError, OSError, ImportError) as error:
                hint = "finished rows are saved; scheduler and workers need shadowfill installed"
                raise InputError(f"the cluster could not run {job.name}: {error}", hint=hint) from None
            yield job, rows
