"""Writes new code in place of a block or a loop. Every other line stays as it is, byte for byte."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from shadowfill.ir.amdgpu.lines import label_names, with_code
from shadowfill.ir.instruction import Instruction
from shadowfill.ir.program import Block, Line, Program

_LOCATION = re.compile(r"\.loc\s")
_FILE = re.compile(r"\.file\s", re.I)
_NOTE = re.compile(r"\s*; (?:shadowfill: .*|slot \d+(?:, stage \d+)?)$")
_NOTE_COLUMN = 56
BYTE_ORDER_MARK = "\ufeff"


@dataclass(frozen=True)
class Statement:
    """An instruction, a label or a comment; `origin` lends it its `.loc` and its comments."""

    text: str
    origin: Instruction | None = None
    note: str = ""


@dataclass(frozen=True)
class Frame:
    """Code in front of a loop's label and behind its body, and new text for the branches into it.

    `label` is the one that closes the loop. The code of the `absorbed` blocks is now in the body; each maps
    to what is to stand in its place.
    """

    before: Sequence[Statement] = ()
    after: Sequence[Statement] = ()
    retargeted: Mapping[Instruction, str] = field(default_factory=dict)
    label: str = ""
    absorbed: Mapping[Block, Sequence[Statement]] = field(default_factory=dict)


def rewrite_block(program: Program, block: Block, body: Sequence[Statement], frame: Frame) -> str:
    lines = list(program.lines)
    index_of = {line.number: index for index, line in enumerate(lines)}

    def span(each: Block) -> tuple[int, int]:
        start = index_of[each.instructions[0].line]
        while start and not lines[start].labels and _LOCATION.match(lines[start - 1].code):
            start -= 1
        return start, index_of[each.instructions[-1].line]

    start, last = span(block)
    label = start
    if frame.before:
        name = frame.label.partition(" #")[0]  # the reader counts numeric ones
        label = next(index for index in range(start, -1, -1) if name in label_names(lines[index]))
    # The assembler wants a `.file` ahead of each `.loc` that names it, and code from all the loop moves up.
    moved = range(label, max(span(each)[1] for each in (block, *frame.absorbed)))
    files = [_take_code(lines, index) for index in moved if _FILE.match(lines[index].code)]
    texts = [line.text for line in lines]
    for instruction, text in frame.retargeted.items():
        index = index_of[instruction.line]
        texts[index] = lines[index].labels + with_code(lines[index], text)

    source = _Source(lines, start, last, block)
    for other, statements in frame.absorbed.items():
        first, end = span(other)
        left = lines[first].labels + source.end if lines[first].labels else ""
        left += "".join(source.absorb(_Source(lines, first, end, other), statements))
        texts[first : end + 1] = [left, *[""] * (end - first)]
    mark = BYTE_ORDER_MARK if texts[label].startswith(BYTE_ORDER_MARK) else ""
    entry = lines[start].labels + source.end if lines[start].labels else ""
    parts = [
        *files,
        *source.write(frame.before, is_body=False),
        *texts[label:start],
        entry,
        *source.write(body, is_body=True),
        *source.write(frame.after, is_body=False),
        *source.restore_location(),
    ]
    middle = "".join(parts).replace(mark, "", 1)
    return "".join([*texts[:label], mark, middle, *texts[last + 1 :]])


def _take_code(lines: list[Line], index: int) -> str:
    """The line without its labels, which alone are left."""
    line = lines[index]
    lines[index] = replace(line, text=line.labels and line.labels + line.end, code="")
    return with_code(line, line.code)


class _Source:
    """The lines of a block as they stood: each instruction's own, its location and its comments."""

    def __init__(self, lines: Sequence[Line], start: int, last: int, block: Block):
        self.end = next((line.end for line in lines[start::-1] if line.end), "\n")
        earlier = (line for line in reversed(lines[:start]) if _LOCATION.match(line.code))
        self._current = location = next(earlier, None)
        instructions = {instruction.line: instruction for instruction in block.instructions}
        self._own: dict[Instruction, tuple[Line, Line | None]] = {}
        self._comments: dict[Instruction, list[str]] = {}
        self._fixed: list[tuple[float, str]] = []
        comments: list[str] = []
        for line in lines[start : last + 1]:
            if (
                line.labels and line is not lines[start]
            ):  # these serve debug information, and keep their order
                text = line.labels + self.end if line.code else line.text
                self._fixed.append((len(self._own) / len(instructions), text))
            if instruction := instructions.get(line.number):
                self._own[instruction] = line, location
                self._comments[instruction], comments = comments, []
            elif _LOCATION.match(line.code):
                location = line
            elif line.code:
                self._fixed.append((0, with_code(line, line.code)))
            elif not line.labels and not _NOTE.fullmatch(line.text.rstrip()):
                comments.append(line.text)
        self._final_location = location
        self._fixed.sort(key=lambda entry: entry[0])
        model = lines[last].text[len(lines[last].labels) :]
        self._indent = model[: len(model) - len(model.lstrip(" \t"))] or "\t"

    def write(self, statements: Sequence[Statement], is_body: bool) -> Iterator[str]:
        at_line = {each.line: each for each in self._own}  # a contraction has the line of its add
        statements = [
            replace(each, origin=each.origin and at_line.get(each.origin.line)) for each in statements
        ]
        origins = {statement.origin for statement in statements}
        if is_body:  # the comments of padding that is gone
            yield from (text for old, texts in self._comments.items() if old not in origins for text in texts)
        for done, statement in enumerate(statements, 1):
            while is_body and self._fixed and self._fixed[0][0] < done / len(statements):
                yield self._fixed.pop(0)[1]
            text = statement.text if statement.text.endswith(":") else self._indent + statement.text
            if statement.origin in self._own:
                assert statement.origin
                line, location = self._own[statement.origin]
                yield from self._move_to(location)
                yield from self._comments.pop(statement.origin, ()) if is_body else ()
                text = _NOTE.sub("", (with_code(line, statement.text) if line.code else line.text).rstrip())
            if statement.note:
                text = f"{text.ljust(_NOTE_COLUMN)} ; {statement.note}"
            yield text + self.end

    def absorb(self, other: "_Source", statements: Sequence[Statement]) -> Iterator[str]:
        """Takes over the instructions of another block, and gives the lines that stay where that was."""
        self._own |= other._own
        self._comments |= other._comments
        yield from (text for _, text in other._fixed)
        yield from other.restore_location()
        yield from (statement.text + self.end for statement in statements)

    def restore_location(self) -> Iterator[str]:
        return self._move_to(self._final_location)

    def _move_to(self, location: Line | None) -> Iterator[str]:
        if location and (self._current is None or location.code != self._current.code):
            yield with_code(location, location.code)
            self._current = location
