"""Shrinks IR or MIR for as long as it shows a finding. LLVM itself turns down what is no longer valid."""

import re
from collections.abc import Callable, Iterator

from shadowfill.ir.budget import Budget

_FRAME = re.compile(r"\s*(---|\.\.\.|define |target triple|\}|name:|body:|tracksRegLiveness:|attributes )")
_DEFINES = re.compile(r"\s*(%[-\w$.]+)\S* = ")
_VALUE = re.compile(r"%(?!bb\.)[-\w$]+(?:\.(?!sub)[-\w$]+)*")
_ORNAMENT = re.compile(r"\b(killed|renamable|undef|nofpexcept|nsz|nnan|ninf|contract|reassoc|volatile) ")

Lines = list[str]


def shrink(text: str, shows: Callable[[str], bool], budget: Budget) -> str:
    """`shows` must hold for `text`, and holds for what is returned."""
    tried = {text}

    def holds(lines: Lines) -> bool:
        candidate = "\n".join([*lines, ""])
        if candidate in tried or budget.is_spent:
            return False
        tried.add(candidate)
        return shows(candidate)

    lines = text.splitlines()
    bare = [line for line in lines if line.strip() and not line.lstrip().startswith(("#", ";"))]
    lines = bare if holds(bare) else lines
    while not budget.is_spent:
        smaller = _edited(_without_runs(lines, holds), holds)
        if smaller == lines:
            break
        lines = smaller
    return "\n".join([*lines, ""])


def _without_runs(lines: Lines, holds: Callable[[Lines], bool]) -> Lines:
    """Deletes ever shorter runs of lines, the last first, since readers follow what they read."""
    size = max(1, len(lines) // 2)
    while size:
        end = len(lines)
        while end > 0:
            start = max(0, end - size)
            kept = [line for line in lines[start:end] if _FRAME.match(line)]
            candidate = [*lines[:start], *kept, *lines[end:]]
            if len(candidate) < len(lines) and not _loses_definition(lines, candidate) and holds(candidate):
                lines = candidate
            end = start
        size //= 2
    return lines


def _loses_definition(before: Lines, after: Lines) -> bool:
    """Saves asking LLVM about most of what it would refuse."""
    return not (_defined(before) - _defined(after)).isdisjoint(_VALUE.findall("\n".join(after)))


def _defined(lines: Lines) -> set[str]:
    values = {found[1].partition(":")[0] for line in lines if (found := _DEFINES.match(line))}
    return values | {f"%{found[1]}" for line in lines if (found := re.match(r"([-\w$.]+):\s*(;|$)", line))}


def _reads_itself(line: str) -> bool:
    found = _DEFINES.match(line)
    return found is not None and found[1] in _VALUE.findall(line[found.end() :])


def _edited(lines: Lines, holds: Callable[[Lines], bool]) -> Lines:
    for index in reversed(range(len(lines))):
        lines = next(filter(holds, _edits(lines, index)), lines)
    return lines


def _edits(lines: Lines, index: int) -> Iterator[Lines]:
    """The readers of a value read one of its operands in its place, or the line loses a flag."""
    line = lines[index]
    if found := _DEFINES.match(line):
        rest = [*lines[:index], *lines[index + 1 :]]
        name = re.compile(rf"{re.escape(found[1])}(?![-\w$.])")
        for operand in dict.fromkeys(_VALUE.findall(line[found.end() :])):
            edited = [name.sub(operand, each) for each in rest]
            if operand != found[1] and not any(
                map(_reads_itself, edited)
            ):  # as the PHI of an endless loop would
                yield edited
    for flag in _ORNAMENT.finditer(line):
        yield [*lines[:index], line[: flag.start()] + line[flag.end() :], *lines[index + 1 :]]
