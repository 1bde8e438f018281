"""Cuts assembly into lines, and each line into labels, code and comments, keeping every byte."""

import re
from collections.abc import Iterator
from itertools import pairwise

from shadowfill.ir.errors import InputError
from shadowfill.ir.program import Line

MAX_CHARACTERS = 32_000_000
CUT_OFF = "is the file cut off?"

_STRING = r'"[^"\\\r\n]*(?:\\[^\r\n][^"\\\r\n]*)*(?:"|(?=\\?(?:[\r\n]|\Z)))'
_COMMENT = r"/\*.*?(?:\*/|\Z)|(?:;|//)[^\r\n]*"
_HASH_COMMENT = r"\ufeff?[ \t]*#[^\r\n]*"
_LINE_END = re.compile(r"\r\n?|\n")
_LINE = re.compile(rf'(?:{_HASH_COMMENT})?(?:[^"/;\r\n]+|{_STRING}|{_COMMENT}|/)*(?:\r\n?|\n)?', re.S)
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|{_COMMENT}|\A{_HASH_COMMENT}|\A\ufeff", re.S)
_LABEL = re.compile(rf"\s*([\w.$@]+|{_STRING})\s*:")
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0e-\x1f]")
_PREPROCESSOR = re.compile(r"\ufeff?\s*(#(?:define|include|ifn?def|if))\s")
_BUNDLE_MARK = re.compile(r"# __CLANG_OFFLOAD_BUNDLE____(START|END)__ (\S+)")
_CHIP = re.compile(r"gfx[0-9a-z]+")


def split_lines(text: str, mcpu: str | None = None) -> tuple[Line, ...]:
    """In a bundle, such as `hipcc -S` writes, only the part for one chip has labels and code."""
    if len(text) > MAX_CHARACTERS:
        cause = f"the file is larger than the limit of {MAX_CHARACTERS // 10**6} MB"
        raise InputError(cause, line=1, hint="give it one kernel at a time")
    if binary := _CONTROL_CHARACTER.search(text):
        raise InputError("this is binary data, not text", line=text.count("\n", 0, binary.start()) + 1)
    return tuple(_lines(text, _chosen_part(text, mcpu)))


def label_names(line: Line) -> list[str]:
    return _LABEL.findall(_STRING_OR_COMMENT.sub(lambda match: match[1] or " ", line.labels))


def with_code(line: Line, code: str) -> str:
    """The line without its labels, and with other code. Comments from within the old code follow the new."""
    text = line.text[len(line.labels) :]
    if code == line.code:
        return text
    blanked = _STRING_OR_COMMENT.sub(lambda match: match[1] or " " * len(match[0]), text)
    start, end = len(blanked) - len(blanked.lstrip()), len(blanked.rstrip())
    within = (match[0] for match in _STRING_OR_COMMENT.finditer(text, start, end) if not match[1])
    return text[:start] + " ".join([code, *within]) + text[end:]


def _lines(text: str, part: range) -> Iterator[Line]:
    number = 1
    for match in _LINE.finditer(text):
        if match[0]:
            yield _line(number, match[0]) if match.start() in part else Line(number, match[0], "", "")
            number += len(_LINE_END.findall(match[0]))


def _line(number: int, text: str) -> Line:
    def blank(match: re.Match[str]) -> str:
        if match[0].startswith("/*") and not match[0][2:].endswith("*/"):
            raise InputError("this comment has no `*/`", line=number, hint=CUT_OFF)
        return match[1] or " " * len(match[0])

    if directive := _PREPROCESSOR.match(text):
        hint = "preprocess it first: clang -E -P -x assembler-with-cpp FILE"
        raise InputError(f"{directive[1]} is for the C preprocessor", line=number, hint=hint)
    code = _STRING_OR_COMMENT.sub(blank, text)  # positions in the code stay positions in the line
    end = int(text.startswith("\ufeff"))  # the mark stays in front, as a label does
    while label := _LABEL.match(code, end):
        end = label.end()
    return Line(number, text, text[:end], code[end:].strip())


def _chosen_part(text: str, mcpu: str | None) -> range:
    marks = list(_BUNDLE_MARK.finditer(text))
    if not marks:
        return range(len(text))
    if marks[-1][1] == "START":
        raise InputError("the file ends inside a part of its bundle", line=text.count("\n") + 1, hint=CUT_OFF)
    parts = [
        (chip[0], range(start.start(), end.start()))
        for start, end in pairwise(marks)
        if start[1] == "START" and (chip := _CHIP.search(start[2]))
    ]
    chosen = [part for chip, part in parts if len(parts) == 1 or chip == mcpu]
    if len(chosen) != 1:
        chips = ", ".join(chip for chip, _ in parts[:16]) or "no AMD GPU"
        hint = "name one with --mcpu, or compile for one with --offload-arch and --offload-device-only"
        line = text.count("\n", 0, marks[0].start()) + 1
        raise InputError(f"this bundle holds code for {chips}", line=line, hint=hint)
    return chosen[0]
