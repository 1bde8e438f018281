"""Runs the worker, ends it if a kernel hangs, and starts it again without a file that failed."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection
from typing import IO

from shadowfill.gpu.hip import chosen_library
from shadowfill.gpu.plan import FileRuns, GpuLaunch, GpuRuns, GpuSettings
from shadowfill.ir.errors import InputError

_PATIENCE = 600.0  # seconds for all else, such as filling large buffers
_SECONDS_TO_END = 10.0
_LAST_BYTES = 2000


@dataclass
class _Failure:
    file: int | None = None
    cause: str = ""
    device: str = ""


def run_files(launch: GpuLaunch, objects: Sequence[bytes], settings: GpuSettings) -> GpuRuns:
    """The others are compared with the first, so none runs if that fails. Raises InputError without a GPU."""
    settings = replace(settings, library=settings.library or chosen_library())
    failures: dict[int, FileRuns] = {}
    while True:
        left = {file: code for file, code in enumerate(objects) if file not in failures}
        outcome = _attempt(launch, left, settings)
        if isinstance(outcome, GpuRuns):
            runs = failures | dict(zip(left, outcome.files, strict=True))
            return replace(outcome, files=[runs[file] for file in range(len(objects))])
        if outcome.file is None:
            raise InputError(f"the launch cannot be set up on the GPU: {outcome.cause}")
        failures[outcome.file] = FileRuns(failure=outcome.cause)
        if outcome.file == 0:
            return GpuRuns(outcome.device, [failures[0]], has_output=False)


def _attempt(launch: GpuLaunch, objects: Mapping[int, bytes], settings: GpuSettings) -> GpuRuns | _Failure:
    reading, writing = os.pipe()
    with (
        Connection(reading, writable=False) as messages,
        tempfile.TemporaryDirectory(prefix="shadowfill-") as folder,
        tempfile.TemporaryFile() as log,
    ):
        worker = subprocess.Popen(
            [sys.executable, "-m", "shadowfill.gpu.worker", str(writing)],
            cwd=folder,  # `-m` imports from there, and ROCm leaves its dumps there
            stdin=subprocess.PIPE,
            stdout=log,
            stderr=log,
            pass_fds=[writing],
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        os.close(writing)
        assert worker.stdin
        try:
            with suppress(BrokenPipeError):
                pickle.dump((launch, objects, settings), worker.stdin, pickle.HIGHEST_PROTOCOL)
                worker.stdin.flush()
            outcome = _follow(messages, settings.timeout)
        finally:
            worker.kill()
            with suppress(BrokenPipeError):
                worker.stdin.close()
            with suppress(subprocess.TimeoutExpired):  # the driver may hold it until the GPU is reset
                worker.wait(_SECONDS_TO_END)
        if isinstance(outcome, _Failure) and not outcome.cause:
            outcome.cause = _last_words(log, worker.returncode)
        return outcome


def _follow(messages: Connection, timeout: float) -> GpuRuns | _Failure:
    state, launches = _Failure(), 0
    with suppress(EOFError):
        while messages.poll(launches * timeout or _PATIENCE):
            kind, content = messages.recv()
            if kind == "done":
                assert isinstance(content, GpuRuns)
                return content
            if kind == "refused":
                raise InputError(content[0], hint=content[1])
            if kind == "failed":
                return replace(state, cause=content)
            if kind == "waiting":
                launches = content
            else:
                state = replace(state, file=content) if kind == "at" else replace(state, device=content)
        state.cause = f"it did not end within {timeout if launches else _PATIENCE:g} s"
    return state


def _last_words(log: IO[bytes], status: int | None) -> str:
    log.seek(max(0, log.seek(0, os.SEEK_END) - _LAST_BYTES))
    lines = log.read().decode(errors="replace").strip().splitlines()
    ending = signal.strsignal(-status) if status and status < 0 else f"status {status}"
    said = [line for line in lines if "fault" in line.lower() or "error" in line.lower()] or lines
    return ": ".join([f"its process ended ({ending})", *(line.strip() for line in said[-1:])])
