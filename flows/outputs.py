"""The files that a command writes, and the refusal of those that it must not or cannot."""

import os
from collections.abc import Iterable
from pathlib import Path

from shadowfill.flows.results import Result
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import write_text
from shadowfill.ir.graph_writer import write_graph
from shadowfill.ir.graphviz import write_dot
from shadowfill.ir.problem import Problem, Schedule


def refuse_unusable(source: Path | None, outputs: Iterable[Path | None]) -> None:
    """Run before the search too, so that a mistyped name does not cost its time."""
    taken = {os.path.realpath(source): "the input"} if source else {}
    for path in filter(None, outputs):
        real = os.path.realpath(path)
        if real in taken:
            raise InputError(f"this would overwrite {taken[real]}", path=str(path), hint="give another name")
        taken[real] = "another output"
        try:
            cause = _why_unwritable(path, Path(real).parent)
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


def _numbered(path: Path | None, count: int) -> list[Path]:
    """k.s, k.2.s, k.3.s and so on."""
    if path is None:
        return []
    return [path.with_name(f"{path.stem}.{n}{path.suffix}") if n > 1 else path for n in range(1, count + 1)]


def write_outputs(result: Result, output: Path | None, emit_graph: Path | None) -> None:
    texts = [result.text, *result.candidates] if output and result.text is not None else []
    if emit_graph:
        texts += [graph_text(it.problem, it.schedule, emit_graph.suffix) for it in result.loops if it.problem]
    paths = output_paths(result, output, emit_graph)
    refuse_unusable(Path(result.path), paths)
    for path, text in zip(paths, texts, strict=True):
        write_text(path, text)
