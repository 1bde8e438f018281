"""Turns what `llvm-objdump -d` prints into assembly with labels, line for line."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate

from shadowfill.ir.amdgpu.blocks import BRANCHES, NEVER_FALLS_THROUGH
from shadowfill.ir.amdgpu.lines import CUT_OFF
from shadowfill.ir.errors import InputError
from shadowfill.ir.program import Line

_SYMBOL = re.compile(r"(?:[0-9a-f]{8,16} )?<(.+)>:\s*")
_ENCODING = re.compile(r"// ([0-9A-F]{12,16}): ([0-9A-F]{8})")
_SECTION = re.compile(r"Disassembly of section (\S+):")


@dataclass(frozen=True)
class _Entry:
    """An instruction at `place`, which is its section and address, under `symbol` if it is the first."""

    line: Line
    place: tuple[int, int]
    target: tuple[int, int] | None
    symbol: str | None


def is_listing(lines: Sequence[Line]) -> bool:
    """A loop pasted from a listing counts too: it has addresses, and a branch by a number."""
    has_heading = any(_SECTION.match(line.text) or _SYMBOL.fullmatch(line.text) for line in lines)
    coded = [line.code for line in lines if _ENCODING.search(line.text)]
    return bool(coded) and (
        has_heading or any(code.startswith(BRANCHES) and code.split()[-1].isdigit() for code in coded)
    )


def labelled(lines: Sequence[Line]) -> tuple[tuple[Line, ...], set[str]]:
    """The lines with a label at each function and branch target, and the names of the functions."""
    entries = list(_entries(lines))
    targets = {entry.target for entry in entries}
    entries = list(_without_padding(entries, targets))
    index_of = {entry.place: index for index, entry in enumerate(entries)}
    spans = [0] * (len(entries) + 1)
    for index, entry in enumerate(entries):
        if entry.target and entry.target not in index_of:
            cause = f"this branch goes to {entry.target[1]:#x}, where the listing has no instruction"
            raise InputError(cause, line=entry.line.number, hint=CUT_OFF)
        first, last = sorted((index, index_of[entry.target or entry.place]))
        spans[first + 1] += 1
        spans[last + 1] -= 1
    names = {place: f".L{number}" for number, place in enumerate(sorted(filter(None, targets)))}
    functions, rewritten, is_entered = set(), {}, False
    for entry, is_spanned in zip(entries, accumulate(spans), strict=False):
        labels = f"{names[entry.place]}:" if entry.place in names else ""
        if entry.symbol and not is_spanned and not is_entered:  # any other symbol is a label within one
            name = entry.symbol if re.fullmatch(r"[\w.$]+", entry.symbol) else f'"{entry.symbol}"'
            functions.add(name)
            labels = f"{name}:{labels}"
        code = f"{entry.line.code.split()[0]} {names[entry.target]}" if entry.target else entry.line.code
        rewritten[entry.line.number] = replace(entry.line, labels=labels, code=code)
        is_entered = not code.startswith(NEVER_FALLS_THROUGH)
    return tuple(rewritten.get(line.number) or replace(line, labels="", code="") for line in lines), functions


def _entries(lines: Sequence[Line]) -> Iterator[_Entry]:
    section, is_code, symbol = 0, True, None
    for line in lines:
        if match := _SECTION.match(line.text):
            section, is_code = section + 1, match[1].startswith(".text")
        elif match := _SYMBOL.fullmatch(line.text):
            symbol = symbol or match[1]
        elif is_code and line.code and (match := _ENCODING.search(line.text)):
            address, offset = int(match[1], 16), (int(match[2], 16) + 0x8000) % 0x10000 - 0x8000
            target = (section, address + 4 + 4 * offset) if line.code.startswith(BRANCHES) else None
            known = replace(line, code=f".long 0x{match[2]}") if line.code == "<unknown>" else line
            yield _Entry(known, (section, address), target, symbol)
            symbol = None
        elif is_code and re.match(r"[a-z]+_\w+(\s|$)", line.code) and "file format" not in line.code:
            raise InputError("this instruction of the listing has no address", line=line.number, hint=CUT_OFF)


def _without_padding(entries: Sequence[_Entry], targets: set[tuple[int, int] | None]) -> Iterator[_Entry]:
    is_reached = True
    for entry in entries:
        is_reached |= entry.symbol is not None or entry.place in targets
        if is_reached or entry.line.code != "s_nop 0":
            yield entry
            is_reached = not entry.line.code.startswith(NEVER_FALLS_THROUGH)
