"""Writes a MIR file back. Lines that are not replaced stay as they were, byte for byte."""

import re
from collections.abc import Mapping, Sequence

from shadowfill.ir.mir.code import MirFile, MirFunction, MirInstruction
from shadowfill.ir.mir.syntax import format_instruction, without_comments

Code = Sequence[MirInstruction | str]


def write_mir(file: MirFile, replacements: Mapping[MirInstruction, Code]) -> str:
    """Each key gives way to its code, which takes its indentation and line end.

    An instruction of the file that only moves is written as it was; any other from its parts.
    """
    originals = {each for function in file.functions for each in function.instructions()}
    lines = list(file.lines)
    for old, code in replacements.items():
        line = lines[old.line - 1]
        indent, end = re.findall(r"^\s*", line)[0], "\r\n" if line.endswith("\r\n") else "\n"
        texts = [_text_of(new, file, originals) for new in code]
        if texts and without_comments(line).endswith("{") and not texts[-1].endswith("{"):
            texts[-1] += " {"
        lines[old.line - 1] = "".join(f"{indent}{text}{end}" for text in texts)
    return "".join(lines)


def _text_of(new: MirInstruction | str, file: MirFile, originals: set[MirInstruction]) -> str:
    if isinstance(new, str):
        return new
    return file.lines[new.line - 1].strip() if new in originals else format_instruction(new)


def function_text(file: MirFile, function: MirFunction) -> str:
    """The function's YAML document, without the markers around it."""
    return "".join(file.lines[function.lines.start - 1 : function.lines.stop - 1])


def replace_functions(file: MirFile, documents: Mapping[str, str]) -> str:
    """Each named function gives way to a document as `function_text` returns it."""
    lines = list(file.lines)
    for function in reversed(file.functions):
        if function.name in documents:
            end = "\r\n" if lines[function.lines.start - 1].endswith("\r\n") else "\n"
            text = re.sub(r"\r?\n", end, documents[function.name])
            lines[function.lines.start - 1 : function.lines.stop - 1] = [text]
    return "".join(lines)
