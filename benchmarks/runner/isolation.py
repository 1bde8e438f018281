"""Runs each job in a process of its own, so that a crash or a hang is a row and memory is the job's alone."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from shadowfill.benchmarks.rows import Row, Status, parse_row
from shadowfill.benchmarks.runner import child
from shadowfill.benchmarks.runner.jobs import Job, versions

Finished = Generator[tuple[Job, list[Row]], None, None]

_SAMPLE_SECONDS = 0.1
_LOG = "log"


def run_here(jobs: Sequence[Job], at_once: int) -> Finished:
    """Closing the generator ends the jobs that are running."""
    stop, pool = threading.Event(), ThreadPoolExecutor(at_once)
    try:
        futures = {pool.submit(run_job, job, stop): job for job in jobs}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def run_job(job: Job, stop: threading.Event | None = None) -> list[Row]:
    """At least one row, with the versions of the machine that ran it."""
    installed = versions(job.options.get("llc"))
    with tempfile.TemporaryDirectory(prefix="shadowfill-bench-") as name:
        folder = Path(name)
        (folder / child.JOB).write_bytes(pickle.dumps(job))
        (folder / child.ROWS).touch()
        command = [sys.executable, "-m", child.__name__, name]  # it imports from the folder it starts in
        with (
            (folder / _LOG).open("wb") as log,
            subprocess.Popen(
                command, cwd=folder, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
            ) as process,
        ):
            try:
                rows = _watch(process, folder, job.patience, stop or threading.Event())
            finally:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)
    rows = rows or [Row(status="skipped", reason="there is nothing in it for this scheduler")]
    return [replace(row, versions=installed) for row in rows]


def _watch(
    process: "subprocess.Popen[bytes]", folder: Path, patience: float, stop: threading.Event
) -> list[Row]:
    rows: list[Row] = []
    since, peak, unread = time.monotonic(), 0, b""

    def ending(status: Status, reason: str) -> list[Row]:
        return [*rows, Row(status=status, reason=reason, seconds=time.monotonic() - since, peak_bytes=peak)]

    with (folder / child.ROWS).open("rb") as results:
        while not stop.wait(_SAMPLE_SECONDS):
            status, peak = process.poll(), max(peak, _resident_bytes(process.pid))
            *lines, unread = (unread + results.read()).split(b"\n")
            if lines:
                rows += (replace(parse_row(line.decode()), peak_bytes=peak) for line in lines)
                since = time.monotonic()
            if status is not None:
                return ending("crash", _cause(status, folder / _LOG)) if status else rows
            if time.monotonic() - since > patience:
                return ending("timeout", f"it was ended after {patience:.0f} s without a result")
    return rows


def _resident_bytes(pid: int) -> int:
    """The kernel's own high-water mark would count the parent's memory, and not the job's programs."""
    total = 0
    with suppress(psutil.Error):
        for process in (job := psutil.Process(pid), *job.children(recursive=True)):
            total += process.memory_info().rss
    return total


def _cause(status: int, log: Path) -> str:
    ending = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
    last_words = log.read_text(errors="replace").strip().rpartition("\n")[2][:300]
    return ": ".join(filter(None, (f"the process {ending}", last_words)))
