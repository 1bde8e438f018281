"""The source line of each line of assembly, by its `.file` and `.loc` directives."""

import re
from functools import cache
from pathlib import Path

from shadowfill.cli.report.chart import SourceLine
from shadowfill.ir.program import Program

_FILE = re.compile(r'\.file\s+(\d{1,9})\s+"((?:[^"\\]|\\.)*)"(?:\s+"((?:[^"\\]|\\.)*)")?')
_LOC = re.compile(r"\.loc\s+(\d{1,9})\s+(\d{1,9})")
# Pages get passed on, so assembly must not be able to have just any file quoted in one.
_SOURCE_SUFFIXES = {".py", ".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hip", ".cu", ".cuh", ".cl"}
_LONGEST_QUOTE = 200


def source_lines(program: Program) -> dict[int, SourceLine]:
    """Line 0 of a source file stands for code that the compiler made up, and is left out."""
    named = (match for line in program.lines if (match := _FILE.match(line.code)))
    files = {match[1]: Path(match[2], match[3] or "") for match in named}
    names = [path.name for path in set(files.values())]

    @cache
    def lines_of(path: Path) -> list[str]:
        return _read(Path(program.path).parent / path)

    @cache
    def source(file: str, number: int) -> SourceLine | None:
        path = files.get(file, Path(f"file {file}"))
        quoted = "".join(lines_of(path)[number - 1 : number]).strip()[:_LONGEST_QUOTE]
        name = str(path) if names.count(path.name) > 1 else path.name
        return SourceLine(name, number, quoted) if number else None

    sources, current = {}, None
    for line in program.lines:
        if match := _LOC.match(line.code):
            current = source(match[1], int(match[2]))
        elif current:
            sources[line.number] = current
    return sources


def _read(path: Path) -> list[str]:
    try:
        is_source = path.resolve().suffix in _SOURCE_SUFFIXES and path.is_file()
        return path.read_text("utf-8", "replace").split("\n") if is_source else []
    except (OSError, ValueError, RuntimeError):  # unreadable, a null in the name, or a loop of links
        return []
