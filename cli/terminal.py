"""Results go to standard output, and all else to standard error."""

import json
import os
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TextIO

from shadowfill.ir.errors import Finding, diagnostic

_UNLIMITED_WIDTH = 10_000


def printable(text: str) -> str:
    """Names from a user's file must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(lines: Iterable[str]) -> None:
    _write(sys.stdout, "\n".join(map(printable, lines)))


def say_json(document: Any) -> None:
    _write(sys.stdout, json.dumps(document, indent=1))


def say_table(rows: Sequence[Mapping[str, str]]) -> None:
    """Long cells are wrapped on a terminal; elsewhere each row stays one line."""
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=None, pad_edge=False)
    for column in rows[0]:
        table.add_column(column, overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row.values()))
    console = Console(width=None if sys.stdout.isatty() else _UNLIMITED_WIDTH)
    with console.capture() as captured:
        console.print(table)
    _write(sys.stdout, "\n".join(line.rstrip() for line in captured.get().splitlines()))


def warn(text: str) -> None:
    _write(sys.stderr, printable(text))


def _write(stream: TextIO, text: str) -> None:
    """A reader that has left, as `head` does, changes neither the files written nor the exit status."""
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def finding_line(path: str, finding: Finding) -> str:
    more = f" ({finding.count - 1} more like it)" * (finding.count > 1)
    return diagnostic(path, finding.line or None, finding.severity, finding.message + more, finding.hint)
