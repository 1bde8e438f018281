"""Follows the assembler's location counter through the code sections."""

import re
from collections import ChainMap
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from itertools import count

from shadowfill.ir.amdgpu.expressions import evaluate
from shadowfill.ir.instruction import Instruction
from shadowfill.ir.program import Address

SizeOf = Callable[[Instruction], int | None]

# The directives that emit values, and the bytes of each.
VALUE_BYTES = {
    ".byte": 1,
    **dict.fromkeys((".short", ".hword", ".2byte", ".value"), 2),
    **dict.fromkeys((".long", ".int", ".4byte", ".float", ".single"), 4),
    **dict.fromkeys((".quad", ".8byte", ".double"), 8),
    ".octa": 16,
}
ALIGNMENT = re.compile(r"\.(p2align|balign|align)[wl]?")
_REPEATS = (".fill", ".space", ".skip", ".zero")
_EMPTY = re.compile(r"\.(cfi_\w+|set|section)|;.*")
_LONGEST_INSTRUCTION = 16
_SECTION_START = 1 << 32  # a section is aligned as strictly as anything in it
_COMMA = re.compile(r",(?![^()]*\))")


@dataclass
class LocationCounter:
    """`overruns` are the lines that ask for a place which the code has already passed."""

    size_of: SizeOf
    section: str = ".text"
    lines: dict[int, Address] = field(default_factory=dict)
    sizes: dict[int, int] = field(default_factory=dict)
    labels: dict[str, Address] = field(default_factory=dict)
    overruns: list[int] = field(default_factory=list)
    _ends: dict[str, Address] = field(default_factory=dict)
    _runs: "count[int]" = field(default_factory=count)

    @property
    def here(self) -> Address:
        if self.section not in self._ends:
            self._ends[self.section] = Address(self.section, next(self._runs), 0, _SECTION_START, 0)
        return self._ends[self.section]

    def pass_over(self, statement: Instruction, symbols: Mapping[str, int], words: int = 0) -> None:
        """`words` are those that the text gives for an instruction, if it does."""
        name = statement.mnemonic
        self.lines[statement.line] = self.here
        if name[0] not in ".;":
            self._advance(statement.line, 4 * words or self.size_of(statement), _LONGEST_INSTRUCTION)
        elif not _EMPTY.fullmatch(name):
            self._directive(statement, symbols)

    def lose_count(self, at_most: int, alignment: int = 1) -> None:
        here = self.here
        self._ends[self.section] = Address(
            here.section, next(self._runs), 0, alignment, here.at_most + at_most
        )

    def _advance(self, line: int, size: int | None, at_most: int = 0) -> None:
        if size is None:
            self.lose_count(at_most)
        elif size < 0:
            self.overruns.append(line)
        else:
            section, run, offset, alignment, most = self.here
            self._ends[section] = Address(section, run, offset + size, alignment, most + size)
            self.sizes[line] = size

    def _directive(self, statement: Instruction, symbols: Mapping[str, int]) -> None:
        name, here = statement.mnemonic, self.here
        arguments = _COMMA.split(re.sub(r"\A[\w.]+\s*=?", "", statement.text))
        if name in VALUE_BYTES:
            self._advance(statement.line, VALUE_BYTES[name] * len(arguments))
            return
        first, second, third = (self._value(text, symbols) for text in [*arguments, "", ""][:3])
        if first is None:
            self.lose_count(0)
        elif match := ALIGNMENT.fullmatch(name):
            boundary = 1 << first % 32 if match[1] == "p2align" else max(first, 1)
            padding = -here.offset % boundary
            if boundary > here.alignment:
                self.lose_count(boundary - 1, 1 if third else boundary)
            else:
                self._advance(statement.line, 0 if third and padding > third else padding)
        elif name in _REPEATS:
            self._advance(statement.line, first * (second if name == ".fill" and second is not None else 1))
        elif name == ".org":
            is_relative = here.alignment == _SECTION_START or evaluate(arguments[0], symbols) is None
            self._advance(statement.line, first - here.offset if is_relative else None)
        else:
            self.lose_count(0)

    def _value(self, text: str, symbols: Mapping[str, int]) -> int | None:
        here = self.here
        named = ((word, self.labels.get(word)) for word in re.findall(r"[\w.$]+", text))
        offsets = {word: address.offset for word, address in named if address and address.run == here.run}
        return evaluate(text, ChainMap({".": here.offset}, offsets, symbols))  # type: ignore[arg-type]
