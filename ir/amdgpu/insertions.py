"""Adds instructions between the lines of a file."""

from collections.abc import Mapping, Sequence

from shadowfill.ir.program import Program


def with_insertions(
    program: Program, before: Mapping[int, Sequence[str]], after: Mapping[int, Sequence[str]], note: str
) -> str:
    """Each instruction adds one line, which ends in the note. One in front takes over the line's labels."""
    end = "\r\n" if program.lines[0].text.endswith("\r\n") else "\n"
    parts: list[str] = []
    for line in program.lines:
        own = line.text[len(line.labels) :]
        indent = own[: len(own) - len(own.lstrip(" \t"))] or "\t"
        first, last = (
            "".join(f"{indent}{text} ; {note}{end}" for text in side.get(line.number, ()))
            for side in (before, after)
        )
        parts += line.labels, first, own, last
    return "".join(parts)
