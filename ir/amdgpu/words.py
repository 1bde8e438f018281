"""Reads instructions that are given as `.long` words.

The line keeps its text and gets the instruction as its code. So the words are written back as they came
for as long as the instruction stays the same, with any bits that its text does not show.
"""

from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, groupby

from shadowfill.ir.amdgpu.anchors import STEM
from shadowfill.ir.amdgpu.blocks import BRANCHES, NEVER_FALLS_THROUGH, Label, is_opcode
from shadowfill.ir.amdgpu.lines import with_code
from shadowfill.ir.instruction import Instruction
from shadowfill.ir.program import Line

Words = tuple[int, ...]
# The text of those encodings that are one instruction each.
Decoder = Callable[[Sequence[Words]], Mapping[Words, str]]

WORD_DIRECTIVES = (".long", ".int", ".4byte")

# Fields of the first word, from the chapter "Microcode Formats" of AMD's CDNA guides.
_LITERAL, _SDWA, _DPP = 0xFF, 0xF9, 0xFA
_VOP2_WITH_CONSTANT = (0x17, 0x18, 0x24, 0x25)
_SOP1, _SOPC, _SETREG_IMM32 = 0x17D, 0x17E, 0x174
_SOPK, _LOAD_SCALE = 0xB, 0xD3AC
_SOPP_BRANCH, _SOPP_ENDPGM, _SOP1_SETPC = 0xBF82, 0xBF81, 0x1D


def length_of(word: int) -> int:
    """The words of the instruction that starts with this one."""
    if word >> 30 == 0b11:
        return 4 if word >> 16 == _LOAD_SCALE else 2
    if word >> 31 == 0:
        return 1 + (word & 0x1FF in (_LITERAL, _SDWA, _DPP) or word >> 25 in _VOP2_WITH_CONSTANT)
    form, first, second = word >> 23, word & 0xFF, word >> 8 & 0xFF
    if form == _SOP1:
        return 1 + (first == _LITERAL)
    if form != _SOPC and word >> 28 == _SOPK:
        return 1 + (form == _SETREG_IMM32)
    return 1 + (_LITERAL in (first, second))


def code_runs(
    statements: Sequence[Label | Instruction], words: Mapping[int, Words], functions: Container[str]
) -> Iterator[list[int]]:
    """The lines of each unbroken run of words that are code, and not a table among it.

    Words behind a jump are code under a label that a branch names. Without a label, they are code if words
    before them in the function are: a count of bytes may lead there.
    """
    code = (one for one in statements if isinstance(one, Instruction))
    targets = {one.operands[-1].text for one in code if one.mnemonic.startswith(BRANCHES) and one.operands}
    is_reached, is_table, has_words = True, False, False
    for is_run, group in groupby(statements, lambda one: isinstance(one, Instruction) and one.line in words):
        members = list(group)
        if is_run and (is_reached or (has_words and not is_table)):
            yield (run := [one.line for one in members])
            *_, last = _split([word for line in run for word in words[line]])
            is_reached, is_table, has_words = not _is_jump(last[0]), False, True
        for one in () if is_run else members:
            if isinstance(one, Label):
                is_reached |= one.name in targets or one.name in functions
                is_table |= not one.name.startswith(STEM)
                has_words &= one.name not in functions
            elif is_opcode(one):
                is_reached, is_table = not one.mnemonic.startswith(NEVER_FALLS_THROUGH), False


def crowded(runs: Sequence[Sequence[int]], words: Mapping[int, Words]) -> set[int]:
    """The lines within which an instruction ends."""
    found = set()
    for run in runs:
        ends = set(accumulate(map(len, _split([word for line in run for word in words[line]]))))
        starts = accumulate((len(words[line]) for line in run), initial=0)
        places = zip(run, starts, strict=False)
        found |= {line for line, at in places if not ends.isdisjoint(range(at + 1, at + len(words[line])))}
    return found


def one_word_a_line(line: Line, words: Words) -> str:
    end = "\r\n" if line.text.endswith("\r\n") else "\n"
    return line.labels + with_code(line, f"{end}\t".join(f".long {word:#010x}" for word in words))


def with_instructions(
    lines: Sequence[Line], runs: Sequence[Sequence[int]], words: Mapping[int, Words], decoder: Decoder
) -> tuple[Line, ...]:
    """No line may be `crowded`. The lines of one instruction become one, with the number of the first."""
    spans: dict[int, tuple[int, Words]] = {}
    for run in runs:
        remaining = iter(run)
        for first in remaining:
            last, own = first, words[first]
            while len(own) < length_of(own[0]) and (following := next(remaining, None)):
                last, own = following, own + words[following]
            spans[first] = last, own
    texts = decoder([*{own for _, own in spans.values() if len(own) == length_of(own[0])}])
    found: list[Line] = []
    joined_to = 0
    for line in lines:
        if line.number <= joined_to:
            found[-1] = replace(found[-1], text=found[-1].text + line.text)
        elif line.number in spans and spans[line.number][1] in texts:
            joined_to, own = spans[line.number]
            found.append(Line(line.number, line.text, line.labels, texts[own], len(own)))
        else:
            found.append(line)
    return tuple(found)


def _split(words: Sequence[int]) -> Iterator[Sequence[int]]:
    at = 0
    while at < len(words):
        yield (own := words[at : at + length_of(words[at])])
        at += len(own)


def _is_jump(word: int) -> bool:
    is_setpc = word >> 23 == _SOP1 and word >> 8 & 0xFF == _SOP1_SETPC
    return is_setpc or word >> 16 in (_SOPP_BRANCH, _SOPP_ENDPGM)
