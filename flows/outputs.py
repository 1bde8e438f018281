"""The files that a command writes, and the refusal of those that it must not or cannot."""

import os
import re
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from shadowfill.flows.options import Options
from shadowfill.flows.results import Result
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import is_code_object, write_bytes, write_text
from shadowfill.ir.graph_writer import write_graph
from shadowfill.ir.graphviz import write_dot
from shadowfill.ir.problem import Problem, Schedule

_INCLUDE = re.compile(rb'[.#][ \t]*inc(?:lude|bin)[ \t]*"([^"\0\r\n]+)"', re.I)


def input_files(sources: Iterable[Path], options: Options) -> list[Path]:
    """The sources, all that they include, and the files that the options name."""
    found: dict[object, Path] = {}
    for source in sources:
        waiting = [source]
        while waiting:
            path = waiting.pop()
            if (identity := _identity(path)) not in found:
                found[identity] = path
                folders = (Path(), source.parent, path.parent)  # where assemblers look
                named = [folder / name for name in _included(path) for folder in folders]
                waiting += filter(os.path.exists, named)
    programs = (shutil.which(name) for name in (options.llc, options.opt) if name)
    traced = options.trace.rglob("*.json") if options.trace else ()
    return [*found.values(), *traced, *(Path(path) for path in (options.target, *programs) if path)]


def _included(path: Path) -> list[str]:
    with suppress(OSError):  # whoever needs the file says why it cannot be read
        if path.is_file() and not is_code_object(path):  # a pipe can be read only once
            return list(map(os.fsdecode, _INCLUDE.findall(path.read_bytes())))
    return []


def _identity(path: Path) -> object:
    """The same for every name of a file, be it a symbolic or a hard link."""
    try:
        status = path.stat()
    except OSError:
        return os.path.realpath(path)
    return status.st_dev, status.st_ino


def unused_name(path: Path, inputs: Iterable[Path]) -> Path:
    """The first of k.s, k.2.s, k.3.s and so on that is no input."""
    taken = set(map(_identity, inputs))
    return next(each for n in count(1) if _identity(each := _nth(path, n)) not in taken)


def refuse_unusable(inputs: Iterable[Path], outputs: Iterable[Path | None]) -> None:
    """Run before the search too, so that a mistyped name does not cost its time."""
    taken = {_identity(path): f"the input {path}" for path in inputs}
    for path in filter(None, outputs):
        if what := taken.get(_identity(path)):
            raise InputError(f"this would overwrite {what}", path=str(path), hint="give another name")
        taken[_identity(path)] = "another output"
        try:
            cause = _why_unwritable(path, Path(os.path.realpath(path)).parent)
        except OSError as error:
            cause = error.strerror
        if cause:
            raise InputError(f"cannot write it: {cause}", path=str(path))


def _why_unwritable(path: Path, folder: Path) -> str | None:
    if path.is_dir():
        return "it is a folder"
    if path.exists() and not path.is_file():  # a device or a pipe
        return None
    if not folder.is_dir():
        return "its folder does not exist"
    if not os.access(folder, os.W_OK):
        return "its folder is read-only"
    return "it is read-only" if path.exists() and not os.access(path, os.W_OK) else None


def graph_text(problem: Problem, schedule: Schedule | None, suffix: str) -> str:
    return (write_dot if suffix.lower() == ".dot" else write_graph)(problem, schedule)


def output_paths(result: Result, output: Path | None, emit_graph: Path | None) -> list[Path]:
    """The code and its candidates, then a graph for each loop."""
    texts = 0 if result.text is None else 1 + len(result.candidates)
    return _numbered(output, texts) + _numbered(emit_graph, sum(bool(it.problem) for it in result.loops))


def _numbered(path: Path | None, files: int) -> list[Path]:
    return [_nth(path, n) for n in range(1, files + 1)] if path else []


def _nth(path: Path, n: int) -> Path:
    return path.with_name(f"{path.stem}.{n}{path.suffix}") if n > 1 else path


def write_outputs(
    result: Result, inputs: Sequence[Path], output: Path | None, emit_graph: Path | None
) -> None:
    texts: list[str | bytes] = []
    if output and result.text is not None:
        texts += result.objects or (result.text, *result.candidates)
    if emit_graph:
        texts += [graph_text(it.problem, it.schedule, emit_graph.suffix) for it in result.loops if it.problem]
    paths = output_paths(result, output, emit_graph)
    refuse_unusable(inputs, paths)
    for path, text in zip(paths, texts, strict=True):
        if isinstance(text, bytes):
            write_bytes(path, text)
        else:
            write_text(path, text)
