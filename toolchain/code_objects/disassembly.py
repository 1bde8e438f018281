"""Turns a code object into assembly that links to the same code object again.

Nothing is taken on trust: the assembly is linked, and an object that does not come back is refused.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby, pairwise

from shadowfill.ir.errors import InputError
from shadowfill.toolchain.code_objects.descriptors import (
    DESCRIPTOR_BYTES,
    ENTRY_OFFSET,
    descriptor_fields,
    descriptor_lines,
)
from shadowfill.toolchain.code_objects.elf import (
    KERNEL_ALIGNMENT,
    PADDING_SECTION,
    CodeObject,
    ElfSection,
    ElfSymbol,
    read_code_object,
)
from shadowfill.toolchain.code_objects.instructions import WORD, Encoding, name_addresses, read_code_section
from shadowfill.toolchain.code_objects.linking import link
from shadowfill.toolchain.code_objects.metadata import metadata_lines
from shadowfill.toolchain.code_objects.places import Places

_FILLERS = ((0xBF800000,), (0,))  # the assembler's `s_nop 0`, and the linker's zeros
_PADDING = re.compile(r"^\t\.(?:fill .*|(p2align)l (8), \w+) ; padding$", re.M)
_CALLS = ("s_swappc", "s_setpc", "s_call")
_POINTER, _BYTES_A_LINE = 8, 32
_SECTION_NAME = re.compile(r"[\w.$]+", re.A)
_TYPES = {"func": "function", "object": "object"}


def disassembled(code_object: CodeObject, path: str) -> str:
    """Raises InputError, which names `path`, if the assembly would not stand for the object."""
    try:
        assembly = _Assembly(code_object)
        text = "".join(f"{line}\n" for line in assembly.lines())
    except InputError as error:
        raise error.in_file(path) from None
    try:
        again = read_code_object(link(text, path), path)
    except InputError as error:
        raise InputError(f"its assembly does not link: {error.cause}", path=path, hint=error.hint) from None
    for difference in _differences(assembly, again):
        raise InputError(f"LLVM does not reproduce {difference}", path=path)
    return text


def without_padding(text: str) -> str:
    """No wave runs the words between functions, whose number changes with the code. Line numbers stay."""
    return _PADDING.sub(lambda match: f"\t.{match[1]} {match[2]}" if match[1] else "", text)


class _Assembly:
    def __init__(self, code_object: CodeObject):
        self.code_object, self.places = code_object, Places(code_object)
        sections = code_object.sections
        if len({one.name for one in sections if _SECTION_NAME.fullmatch(one.name)}) < len(sections):
            raise InputError("two of its sections have one name, or a name needs quotes")
        self.code = {
            one.name: read_code_section(one, self.places, code_object.cpu) for one in sections if one.is_code
        }
        data = sum(one.size for one in sections if not one.is_code and one.data is not None)
        has_data = data > DESCRIPTOR_BYTES * len(code_object.kernels) or any(
            one.size > 1 and one.data is None
            for one in sections  # HIP gives each file a byte as its ID
        )
        for section in (one for one in sections if one.is_code):
            others = name_addresses(self.code[section.name], section, self.places)
            if others and has_data:
                cause = f"the address that is made of the PC at {others[0]:#x} is not understood"
                raise InputError(f"{cause}, and may lead to data that linking would move")
        self.pointers = {
            address: _sum(symbol, addend) if symbol else _sum(*self.places.name(addend))
            for address, (symbol, addend) in sorted(code_object.relocations.items())
        }
        self._kernels = {one.address for one in code_object.kernels.values()}
        self._ends: dict[tuple[str, int], list[str]] = defaultdict(list)
        for one in self.places.symbols:
            if one.size and one.section in self.code:
                self._ends[one.section, one.value + one.size].append(one.name)

    def lines(self) -> Iterator[str]:
        code_object, symbols = self.code_object, self.places.symbols
        yield f'\t.amdgcn_target "amdgcn-amd-amdhsa--{code_object.target}"'
        yield f"\t.amdhsa_code_object_version {code_object.version}"
        yield from (f"\t.type {one.name},@{_TYPES[one.kind]}" for one in symbols if one.kind in _TYPES)
        yield from _bindings(symbols, of_descriptors=False)
        for section in sorted(code_object.sections, key=lambda one: not one.is_code):
            yield from self._offset_in_page(section)
            kind = "nobits" if section.data is None else "progbits"
            yield f'\t.section {section.name},"{section.flags}",@{kind}'
            yield f"\t.p2align {section.alignment.bit_length() - 1}"
            yield from self._code(section) if section.is_code else self._data(section)
        # A descriptor takes these from its kernel's symbol, so its own come behind it.
        yield from _bindings(symbols, of_descriptors=True)
        for one in symbols:
            if one.section == "ABS":
                yield f"\t.set {one.name}, {one.value}"
            if one.visibility != "default":
                yield f"\t.{one.visibility} {one.name}"
            if one.size and one.section not in self.code:
                yield f"\t.size {one.name}, {one.size}"
        for note in code_object.notes:
            yield from metadata_lines(note)

    def _offset_in_page(self, section: ElfSection) -> Iterator[str]:
        """`.data` keeps its distance to `.bss`, so that an address just outside either stays right."""
        later = [one for one in self.code_object.sections if one.address > section.address]
        alignment = max((one.alignment for one in later), default=0)
        if section.name == ".data" and alignment > section.alignment:
            yield f'\t.section {PADDING_SECTION},"aw",@progbits'
            yield f"\t.p2align {alignment.bit_length() - 1}"
            yield f"\t.zero {section.address % alignment}"

    def _sizes(self, section: ElfSection, address: int) -> Iterator[str]:
        return (f"\t.size {name}, .-{name}" for name in self._ends.get((section.name, address), ()))

    def _labels(self, section: ElfSection, address: int) -> Iterator[str]:
        """Those behind a function's own are within it."""
        names = self.places.labels.get((section.name, address), ())
        first = self.places.functions.get(address)
        yield from (f"{name}:" for name in sorted(names, key=lambda name: name != first))

    def _code(self, section: ElfSection) -> Iterator[str]:
        code = self.code[section.name]
        known = {section.end, *(one.address for one in code)}
        for name, address in (*self.places.labels, *self._ends):
            if name == section.name and address not in known:
                raise InputError(f"a branch or a symbol leads to {address:#x}, where no instruction begins")
        starts = [at for at, one in enumerate(code) if not at or one.address in self.places.functions]
        for start, stop in pairwise([*starts, len(code)]):
            end = code[stop].address if stop < len(code) else section.end
            body = self._without_filler(section, code[start:stop])
            for one in body:
                yield from self._sizes(section, one.address) if one is not body[0] else ()
                yield from self._labels(section, one.address)
                yield one.line
            padding = code[start + len(body) : stop]
            yield from self._padding(section, padding, end)
        yield from self._labels(section, section.end)

    def _without_filler(self, section: ElfSection, code: Sequence[Encoding]) -> Sequence[Encoding]:
        end = len(code)
        while end > 1 and code[end - 1].words in _FILLERS:
            if (section.name, code[end - 1].address) in self.places.labels:
                break
            end -= 1
        return code[:end] if code[end - 1].is_last else code

    def _padding(self, section: ElfSection, padding: Sequence[Encoding], end: int) -> Iterator[str]:
        """A function whose size takes in some of the padding ends with its last instruction."""
        for address in (*(one.address for one in padding), end):
            yield from self._sizes(section, address)
        runs = [(words[0], len([*run])) for words, run in groupby(one.words for one in padding)]
        word, count = runs.pop() if runs else (_FILLERS[0][0], 0)
        aligned = count % (KERNEL_ALIGNMENT // WORD) if end in self._kernels else 0
        for filler, repeats in (*runs, (word, count - aligned)):
            yield from [f"\t.fill {repeats}, {WORD}, {filler:#x} ; padding"] * bool(repeats)
        if end in self._kernels:
            yield f"\t.p2alignl 8, {word:#x} ; padding"

    def _data(self, section: ElfSection) -> Iterator[str]:
        kernels = {one.descriptor_address: one for one in self.code_object.kernels.values()}
        labelled = {address for name, address in self.places.labels if name == section.name}
        sizes = dict.fromkeys(self.pointers, _POINTER) | dict.fromkeys(kernels, DESCRIPTOR_BYTES)
        sizes = {address: size for address, size in sizes.items() if section.address <= address < section.end}
        cuts = sorted({section.address, section.end, *labelled, *sizes, *(at + sizes[at] for at in sizes)})
        if (cuts[0], cuts[-1]) != (section.address, section.end):
            raise InputError(f"a symbol or a relocation of `{section.name}` lies outside that section")
        for start, end in pairwise(cuts):
            yield from self._labels(section, start)
            if sizes.get(start, end - start) != end - start:
                raise InputError(f"an address leads into the descriptor or the pointer at {start:#x}")
            if start in kernels:
                yield from descriptor_lines(kernels[start].name, self._fields(start, kernels[start].address))
            elif start in sizes:
                yield f"\t.quad {self.pointers[start]}"
            elif section.data is None:
                yield f"\t.zero {end - start}"
            else:
                yield from _byte_lines(section.data[start - section.address : end - section.address])
        yield from self._labels(section, section.end)

    def _fields(self, descriptor: int, entry: int) -> dict[str, int]:
        """A descriptor does not say whether the top two of its SGPRs are VCC. The kernel's code does."""
        data = self.code_object.bytes_at(descriptor, DESCRIPTOR_BYTES)
        return descriptor_fields(data, self.code_object.target, uses_vcc=entry in self._may_use_vcc)

    @cached_property
    def _may_use_vcc(self) -> set[int]:
        """The functions that name it, call others, or have words that are not understood."""
        found, start = set(), 0
        for one in (one for code in self.code.values() for one in code):
            start = one.address if one.address in self.places.functions else start
            if not one.text or "vcc" in one.text or one.text.startswith(_CALLS):
                found.add(start)
        return found


def _sum(label: str, offset: int) -> str:
    return f"{label}{offset:+}" if offset else label


def _bindings(symbols: Sequence[ElfSymbol], *, of_descriptors: bool) -> Iterator[str]:
    for one in symbols:
        if one.binding != "local" and one.name.endswith(".kd") == of_descriptors:
            yield f"\t.{'weak' if one.binding == 'weak' else 'globl'} {one.name}"


def _byte_lines(data: bytes) -> Iterator[str]:
    rows = (data[at : at + _BYTES_A_LINE] for at in range(0, len(data), _BYTES_A_LINE))
    for is_set, run in groupby(rows, any):
        if is_set:
            yield from ("\t.byte " + ",".join(map(str, row)) for row in run)
        else:
            yield f"\t.zero {sum(map(len, run))}"


def _differences(assembly: _Assembly, again: CodeObject) -> Iterator[str]:
    given = assembly.code_object
    if (given.target, given.version, given.notes) != (again.target, again.version, again.notes):
        yield "its target or its metadata"
    sections = {one.name: one for one in again.sections}
    for old in given.sections:
        new = sections.get(old.name, replace(old, size=0, data=old.data and b""))
        if (old.flags, old.size, old.data is None) != (new.flags, new.size, new.data is None):
            yield f"the size or the kind of its section `{old.name}`"
        if old.data != new.data:
            linked = {*_linked_bytes(assembly)}
            pairs = enumerate(zip(old.data or b"", new.data or b"", strict=True), old.address)
            for address in (at for at, (ours, theirs) in pairs if ours != theirs and at not in linked):
                yield f"the byte at {address:#x}, in `{old.name}`"
    moves = {one.name: sections.get(one.name, one).address - one.address for one in given.sections}
    symbols = {one.name: one for one in again.symbols}
    for one in assembly.places.symbols:
        moved = replace(one, value=one.value + moves.get(one.section, 0))
        found = symbols.get(one.name, moved if one.binding == "local" else None)
        if not found or replace(found, size=one.size if one.kind == "func" else found.size) != moved:
            yield f"its symbol `{one.name[:80]}`"
    if _entries(given) != _entries(again) or len(given.relocations) != len(again.relocations):
        yield "its kernels' entry points or its relocations"


def _linked_bytes(assembly: _Assembly) -> Iterator[int]:
    """They hold distances between sections."""
    for kernel in assembly.code_object.kernels.values():
        yield from (kernel.descriptor_address + at for at in range(DESCRIPTOR_BYTES)[ENTRY_OFFSET])
    for address in assembly.pointers:
        yield from range(address, address + _POINTER)
    for one in (one for code in assembly.code.values() for one in code if one.is_linked):
        yield from range(one.address + WORD, one.address + 2 * WORD)


def _entries(code_object: CodeObject) -> Mapping[str, tuple[str, int]]:
    return {
        name: (section.name, kernel.address - section.address)
        for name, kernel in code_object.kernels.items()
        for section in code_object.sections
        if section.address <= kernel.address < section.end
    }
