"""One function of a file as a file of its own, and the way back.

Each schedule that is tried is written out, read and checked. In an excerpt that costs as much as its
function, however many others the file has.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import count, pairwise

from shadowfill.ir.amdgpu.lines import label_names
from shadowfill.ir.errors import InputError
from shadowfill.ir.instruction import Instruction
from shadowfill.ir.program import Function, Line, Program
from shadowfill.targets.amdgpu.emission.descriptor import with_register_use
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.toolchain.assembler import read_assembly

_STEM = re.compile(r"\.Lshadowfill\d+_")


class Excerpts:
    def __init__(self, machine: Machine, program: Program):
        self._machine, self._program = machine, program
        self._spans = [_span(program, function) for function in program.functions]
        self._entries = [*_metadata_entries(program.lines), *_descriptors(program.lines)]
        self._file_names = [at for at, line in enumerate(program.lines) if line.code.startswith(".file")]
        listed = self._listed = {at for entry, _ in self._entries for at in entry}
        self._tail = [at for at in range(self._spans[-1].stop, len(program.lines)) if at not in listed]

    def of(self, number: int) -> tuple[Program, int]:
        """With the function's number in it. It is the whole file, if the function needs more of that."""
        whole, function = self._program, self._program.functions[number]
        if len(whole.functions) > 1 and not function.has_unseen_registers and not whole.addresses.unresolved:
            with suppress(InputError):
                excerpt = read_assembly("".join(self._text(number)), whole.path, self._machine.isa)
                if list(map(_outline, excerpt.functions)) == [_outline(function)]:
                    return excerpt, 0
        return whole, number

    def joined(self, rewritten: Iterable[tuple[int, Program, int]]) -> str:
        """Each is a function's number, its rewritten excerpt, and its number in that."""
        whole, rewritten = self._program, list(rewritten)
        texts = [line.text for line in whole.lines]
        taken = set(_STEM.findall(whole.text))
        fresh = (stem for n in count() if (stem := f".Lshadowfill{n}_") not in taken)
        for number, excerpt, own in rewritten:
            span, new = self._spans[number], _span(excerpt, excerpt.functions[own])
            code = "".join(line.text for line in excerpt.lines[new.start : new.stop])
            given = set(_STEM.findall("".join(texts[span.start : span.stop])))
            stems = {stem: next(fresh) for stem in dict.fromkeys(_STEM.findall(code)) if stem not in given}
            texts[span.start : span.stop] = [_renamed(code, stems), *[""] * (len(span) - 1)]
        text = "".join(texts)
        for number, excerpt, own in sorted(rewritten, key=lambda entry: entry[0]):
            effects = map(self._machine.decode, _code(excerpt.functions[own]))
            raised = with_register_use(text, whole, whole.functions[number], effects)
            if raised != text and ".amdgcn.next_free_" in self._program.text:
                whole = read_assembly(raised, whole.path, self._machine.isa)  # all its counts are now numbers
            text = raised
        return text

    def _text(self, number: int) -> Iterator[str]:
        """The file's head and tail, and what lies between the neighbours' code. Lines keep their numbers."""
        lines, spans, name = self._program.lines, self._spans, self._program.functions[number].name
        start = spans[number - 1].stop if number else 0
        end = spans[number + 1].start if spans[number + 1 :] else spans[number].stop
        own_entry = (at for entry, symbol in self._entries if symbol == f"{name}.kd" for at in entry)
        near = {*range(spans[0].start), *range(start, end)} - self._listed
        kept = sorted({*near, *self._file_names, *self._tail, *own_entry})
        for previous, at in pairwise([-1, *kept]):
            if previous + 1 < at < end:
                yield "/*" + "\n" * (lines[at].number - lines[previous + 1].number - 1) + "*/\n"
            yield lines[at].text


def _renamed(code: str, stems: dict[str, str]) -> str:
    return _STEM.sub(lambda stem: stems.get(stem[0], stem[0]), code)


def _code(function: Function) -> list[Instruction]:
    """Directives are left out: those behind a function's code count as its own."""
    return [one for one in function.instructions() if not one.mnemonic.startswith(".")]


def _outline(function: Function) -> object:
    code = [(one.line, one.mnemonic, one.operands) for one in _code(function)]
    launch = function.descriptor, function.workgroup_size, function.workgroup_shape
    return function.name, code, launch, function.entries, function.preload_entry, function.has_aliases


def _span(program: Program, function: Function) -> range:
    """Of the program's lines, those from the function's label to its last instruction."""
    lines, code = program.lines, _code(function) or list(function.instructions())
    first, last = (bisect_left(lines, one.line, key=lambda line: line.number) for one in (code[0], code[-1]))
    labelled = (at for at in range(first, -1, -1) if function.name in label_names(lines[at]))
    return range(next(labelled, 0), last + 1)


def _descriptors(lines: Sequence[Line]) -> Iterator[tuple[range, str]]:
    """The lines of each, with its symbol. A code object's all come behind its code."""
    starts = (at for at, line in enumerate(lines) if line.code.startswith(".amdhsa_kernel"))
    ends = (at for at, line in enumerate(lines) if line.code == ".end_amdhsa_kernel")
    for start, end in zip(starts, ends, strict=False):
        yield range(start, end + 1), f"{lines[start].code.split()[-1]}.kd"


def _metadata_entries(lines: Sequence[Line]) -> Iterator[tuple[range, str]]:
    """The lines of each item of the list of kernels, with its symbol."""
    start = next((at + 1 for at, line in enumerate(lines) if line.code == "amdhsa.kernels:"), len(lines))
    indent = lines[start].text.partition("-")[0] if start < len(lines) else ""
    while start < len(lines) and lines[start].text.startswith(f"{indent}- "):
        inside = range(start + 1, len(lines))
        end = next((at for at in inside if not lines[at].text.startswith(f"{indent} ")), len(lines))
        symbol = re.search(r"\.symbol:[ \t'\"]*([^\s'\",}]+)", "".join(it.text for it in lines[start:end]))
        yield range(start, end), symbol[1] if symbol else ""
        start = end
