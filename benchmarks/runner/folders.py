"""The jobs for a folder of inputs: each file under each scheduler that applies to it."""

import csv
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, get_args

from shadowfill.benchmarks.runner.jobs import Job
from shadowfill.benchmarks.runner.store import RESULTS, WRITTEN
from shadowfill.flows.choice import flow_name
from shadowfill.flows.options import Options, Scheduler
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text

SCHEDULERS: tuple[str, ...] = get_args(Scheduler)
LAUNCH = "launch.tsv"

_SUFFIXES = (".s", ".asm", ".amdgcn", ".ll", ".mir", ".json")
_INCLUDE = re.compile(rb'^[ \t]*[.#]include[ \t]+"([\w.+-]+(?:/\w[\w.+-]*)*)"', re.M)
_LDS = re.compile(r"(?:dynamic LDS )?(\d{1,9})(?: bytes(?:,.*)?)?", re.I)
_WITHOUT_HEURISTICS = ("generic_mir", "live_reg")
_SOLVING = "shadowfill.benchmarks.runner.solving"


def folder_jobs(
    suite: str, place: Path, options: Mapping[str, Any], warn: Callable[[str], None]
) -> list[Job]:
    """`place` may be a single file too."""
    root = place if place.is_dir() else place.parent
    launches: dict[Path, dict[str, int] | None] = {}
    jobs: list[Job] = []
    for path in _inputs(place) if place.is_dir() else [place]:
        job = file_job(suite, root, path, f"{_SOLVING}:solved_rows", options)
        if path.parent not in launches:
            launches[path.parent] = lds_sizes(path.with_name(LAUNCH))
        sizes = launches[path.parent]
        if sizes is not None and "lds_bytes" not in options:
            size = sizes.get(path.name, sizes.get(path.stem))
            if size is None:
                warn(f"{path.with_name(LAUNCH)} does not name {path.name}, so no LDS is added for it.")
            job = replace(job, options={**options, "lds_bytes": size or 0})
        jobs += _for_each_scheduler(job)
    return jobs


def _inputs(folder: Path) -> list[Path]:
    found = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in _SUFFIXES
        and (path.is_file() or not path.exists())  # a dangling link is a broken file
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
        and not any(_is_benchs_own(folder / above) for above in path.relative_to(folder).parents[:-1])
    ]
    if not found:
        raise InputError(f"this folder holds no file ending in {', '.join(_SUFFIXES)}", path=str(folder))
    return found


def _is_benchs_own(folder: Path) -> bool:
    return folder.name == WRITTEN and folder.with_name(RESULTS).exists()


def file_job(suite: str, root: Path, path: Path, runner: str, options: Mapping[str, Any]) -> Job:
    """The job carries the file, and those in or below its folder that it includes."""
    name = path.relative_to(root)
    job = Job(suite=suite, file=name.as_posix(), runner=runner, options=options)
    try:
        files = {job.file: path.read_bytes()}
    except OSError as error:
        return replace(job, runner=f"{_SOLVING}:unread_rows", arguments={"cause": error.strerror})
    waiting = [job.file]
    while waiting:
        for included in map(bytes.decode, _INCLUDE.findall(files[waiting.pop()])):
            other = (name.parent / included).as_posix()
            if other not in files and not included.startswith(".."):
                with suppress(OSError):  # the assembler reports it, with its line
                    files[other] = (root / other).read_bytes()
                    waiting.append(other)
    return replace(job, files=files)


def _for_each_scheduler(job: Job) -> Iterator[Job]:
    text, suffix = job.files.get(job.file, b"").decode(errors="replace"), Path(job.file).suffix.lower()
    try:
        flow = flow_name(suffix, text, Options(**job.options))
    except InputError:  # the rows will say why
        flow = None
    for scheduler in ["optimal"] if flow in _WITHOUT_HEURISTICS else SCHEDULERS:
        yield replace(job, scheduler=scheduler)
    if flow == "cpu" and suffix in (".ll", ".mir"):
        yield replace(job, scheduler="llc", runner=f"{_SOLVING}:llc_rows", runs=2)


def lds_sizes(path: Path) -> dict[str, int] | None:
    """The bytes of LDS that each kernel is launched with, or None if there is no such file."""
    if not path.exists():
        return None
    sizes: dict[str, int] = {}
    for number, row in table_rows(path, "name", "launch"):
        stated = _LDS.fullmatch(row["launch"])
        if not stated:
            cause, hint = f"`{row['launch']}` is no LDS size", "write `16384` or `dynamic LDS 16384 bytes`"
            raise InputError(cause, path=str(path), line=number, hint=hint)
        if sizes.setdefault(row["name"], int(stated[1])) != int(stated[1]):
            raise InputError(f"`{row['name']}` has another size above", path=str(path), line=number)
    return sizes


def table_rows(path: Path, *columns: str) -> Iterator[tuple[int, dict[str, str]]]:
    """The rows of a file of tab-separated values, with their line numbers."""
    lines = csv.reader(read_text(path).removeprefix("\ufeff").splitlines(), delimiter="\t")
    try:
        rows = [
            (lines.line_num, [cell.strip() for cell in cells]) for cells in lines if "".join(cells).strip()
        ]
    except csv.Error as error:
        raise InputError(str(error), path=str(path), line=lines.line_num) from None
    first, header = rows[0] if rows else (1, [])
    header = [name.lower() for name in header]
    if not set(columns) <= set(header):
        cause = f"the first line should name the columns {' and '.join(columns)}, with a tab between them"
        raise InputError(cause, path=str(path), line=first)
    for number, cells in rows[1:]:
        yield number, dict.fromkeys(header, "") | dict(zip(header, cells, strict=False))
