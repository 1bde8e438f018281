"""The process that runs one job: python -m shadowfill.benchmarks.runner.child FOLDER"""

import gc
import os
import pickle
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from pkgutil import resolve_name

from shadowfill.benchmarks.rows import Row, failure, json_lines
from shadowfill.benchmarks.runner.jobs import Job
from shadowfill.ir.budget import ALLOCATIONS_PER_COLLECTION

JOB, ROWS, INPUTS = "job.pickle", "rows.jsonl", "inputs"


def _rows(job: Job) -> Iterator[Row]:
    try:
        yield from resolve_name(job.runner)(job)
    except Exception as error:
        yield failure(error)


def _end_with_the_parent(folder: Path) -> None:
    """Standard input closes when the parent dies, however it does."""
    os.read(0, 1)
    shutil.rmtree(folder, ignore_errors=True)
    os.killpg(os.getpid(), signal.SIGKILL)


def main(folder: Path) -> None:
    gc.set_threshold(ALLOCATIONS_PER_COLLECTION)
    threading.Thread(target=_end_with_the_parent, args=[folder], daemon=True).start()
    job: Job = pickle.loads((folder / JOB).read_bytes())
    (folder / INPUTS).mkdir()
    os.chdir(folder / INPUTS)
    for name, data in job.files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(data)
    with (folder / ROWS).open("a") as results:
        for row in _rows(job):
            results.write(json_lines([row]))
            results.flush()
    os._exit(0)  # an abandoned solver thread would not survive Python's shutdown


if __name__ == "__main__":
    main(Path(sys.argv[1]))
