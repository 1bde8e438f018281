"""Takes one function out of a file, so that a crash in it spares the others."""

import re
from dataclasses import dataclass

from shadowfill.auditors.auditor import Source
from shadowfill.ir.mir.reader import read_mir

_DEFINITION = re.compile(
    r'^[ \t]*define\b([^@\n]*@(?:"([^"]*)"|([-\w$.]+)).*?)\{[^\n]*\n.*?^[ \t]*\}', re.M | re.S
)
_DEFINITION_ONLY = re.compile(
    r"\b(private|internal|weak(_odr)?|linkonce(_odr)?|available_externally) | comdat(\(.*?\))?| ![\w.]+ !\d+"
)


@dataclass(frozen=True)
class Piece:
    """A function that starts on `line`."""

    name: str
    line: int


def functions_of(source: Source) -> list[Piece]:
    if source.is_mir:
        return [Piece(each.name, each.lines.start) for each in read_mir(source.text, source.path).functions]
    return [
        Piece(found[2] or found[3], source.text.count("\n", 0, found.start()) + 1)
        for found in _DEFINITION.finditer(source.text)
    ]


def alone(source: Source, name: str) -> Source:
    """The file without the bodies of its other functions. Lines keep their numbers."""
    if not source.is_mir:
        return Source(source.path, _with_one_body(source.text, name))
    file = read_mir(source.text, source.path)
    lines = list(file.lines)
    for function in file.functions:
        if function.name != name:
            start, stop = function.lines.start - 1, function.lines.stop - 1
            start -= start > 0 and lines[start - 1].startswith("---")
            stop += stop < len(lines) and lines[stop].startswith("...")
            lines[start:stop] = ["\n"] * (stop - start)
    return Source(source.path, _with_one_body("".join(lines), name))


def _with_one_body(text: str, name: str) -> str:
    def declared(found: re.Match[str]) -> str:
        if name in (found[2], found[3]):
            return found[0]
        rest = text[: found.start()] + text[found.end() :]
        is_named_elsewhere = re.search(rf'@"?{re.escape(found[2] or found[3])}(?![-\w$.])', rest)
        indent = found[0][: found[0].index("define")]
        line = f"{indent}declare{_DEFINITION_ONLY.sub('', found[1])}" if is_named_elsewhere else ""
        return line + "\n" * (found[0].count("\n") - line.count("\n"))

    return _DEFINITION.sub(declared, text)
