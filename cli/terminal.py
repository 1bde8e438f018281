"""Results go to standard output, and all else to standard error."""

import json
import os
import sys
from collections.abc import Iterable
from typing import Any, TextIO

from shadowfill.ir.errors import Finding, diagnostic


def printable(text: str) -> str:
    """Names from a user's file must not steer the terminal."""
    return "".join(c if c.isprintable() or c == "\n" else ascii(c)[1:-1] for c in text)


def say(lines: Iterable[str]) -> None:
    _write(sys.stdout, "\n".join(map(printable, lines)))


def say_json(document: Any) -> None:
    _write(sys.stdout, json.dumps(document, indent=1))


def warn(text: str) -> None:
    _write(sys.stderr, printable(text))


def _write(stream: TextIO, text: str) -> None:
    """A reader that has left, as `head` does, changes neither the files written nor the exit status."""
    try:
        print(text, file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def finding_line(path: str, finding: Finding) -> str:
    severity = "error" if finding.is_fault else "note"
    return diagnostic(path, finding.line or None, severity, finding.message, finding.hint)
