"""The folder of results. Rows are added to results.jsonl as jobs finish, so that a run can be resumed."""

import fcntl
import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from shadowfill.benchmarks.rows import WRITTEN_TEXT, Row, json_lines, read_rows
from shadowfill.flows.outputs import refuse_unusable
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import write_text

RESULTS, TABLE, PAGE = "results.jsonl", "results.csv", "report.html"
WRITTEN = "written"
_LONGEST_LABEL = 60


class Store:
    """The rows of each finished job, by its suite and name."""

    def __init__(self, path: Path):
        self.path = path
        found: dict[tuple[str, str], list[Row]] = {}
        for row in read_rows(path, may_be_cut=True) if path.exists() else ():
            found.setdefault((row.suite, row.job), []).append(row)
        self.jobs = {key: rows for key, rows in found.items() if len(rows) == rows[0].job_rows}

    def keep(self, is_wanted: Callable[[Sequence[Row]], bool]) -> None:
        self.jobs = {key: rows for key, rows in self.jobs.items() if is_wanted(rows)}
        write_text(self.path, json_lines(row for rows in self.jobs.values() for row in rows))

    def add(self, rows: list[Row]) -> None:
        rows = list(map(self._with_output, rows))
        try:
            with self.path.open("a") as file:
                file.write(json_lines(rows))
                file.flush()
                os.fsync(file.fileno())
        except OSError as error:
            raise InputError(f"cannot write it: {error.strerror}", path=str(self.path)) from None
        self.jobs[rows[0].suite, rows[0].job] = rows

    def _with_output(self, row: Row) -> Row:
        """Saves the assembly that `solve` wrote."""
        details = dict(row.details)
        if (text := details.pop(WRITTEN_TEXT, None)) is None:
            return row
        loop = re.sub(r"[^\w-]", "", row.label)[:_LONGEST_LABEL]
        name = Path(WRITTEN, row.suite.strip("/"), row.scheduler, f"{row.file.removesuffix('.s')}.{loop}.s")
        path = self.path.parent / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot write it: {error.strerror}", path=str(path)) from None
        write_text(path, text)
        return replace(row, details=details, output=name.as_posix())

    def rows_of(self, suite: str, jobs: Iterable[str]) -> list[Row]:
        return [row for job in jobs for row in self.jobs.get((suite, job), ())]


@contextmanager
def open_store(folder: Path, inputs: Iterable[Path] = ()) -> Iterator[Store]:
    """Two runs in one folder would double its rows, so the second is refused."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(folder, os.O_RDONLY)
    except OSError as error:
        raise InputError(f"cannot use it as a folder: {error.strerror}", path=str(folder)) from None
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            hint = "wait for it, or give another --out"
            raise InputError("another `bench` is writing here", path=str(folder), hint=hint) from None
        refuse_unusable(inputs, (folder / name for name in (RESULTS, TABLE, PAGE)))
        yield Store(folder / RESULTS)
    finally:
        os.close(lock)
