"""Reads what a runtime loads from a code object: its target, sections, symbols, metadata and kernels."""

import io
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import msgpack
from elftools.common.exceptions import ELFError
from elftools.construct import ConstructError
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from elftools.elf.sections import NoteSection, SymbolTableSection

from shadowfill.ir.errors import InputError
from shadowfill.ir.files import ELF_MAGIC
from shadowfill.targets.amdgpu.chip import CHIPS
from shadowfill.toolchain.code_objects.bundles import read_bundle
from shadowfill.toolchain.code_objects.descriptors import DESCRIPTOR_BYTES, ENTRY_OFFSET, descriptor_fields

MAX_CONTENT_BYTES = 4_000_000  # of code, data and metadata; its assembly then nears the limit for text
KERNEL_ALIGNMENT = 256
PADDING_SECTION = ".shadowfill.padding"

# The low byte of e_flags (AMDGPUUsage, "ELF Code Object").
CHIP_NUMBERS = {
    **{0x2C: "gfx900", 0x2F: "gfx906", 0x30: "gfx908", 0x3F: "gfx90a", 0x4C: "gfx942", 0x4F: "gfx950"},
    **{0x36: "gfx1030", 0x41: "gfx1100", 0x48: "gfx1200", 0x4E: "gfx1201", 0x49: "gfx1250"},
}
_FEATURES = {"sramecc": 10, "xnack": 8}  # two bits each: unsupported, any, off, on
_HSA_ABI, _VERSIONS = 64, range(4, 7)
_METADATA_NOTE, _ABS64, _RELATIVE64 = "32", 3, 13
_MOST_SECTIONS, _MOST_ENTRIES, _LONGEST_NAME, _LARGEST_ALIGNMENT = 4096, 100_000, 65_536, 2**16
_NOT_CONTENT = (".relro_padding", ".eh_frame", ".eh_frame_hdr", PADDING_SECTION)
_LINKERS_TYPES = (
    "SHT_DYNSYM",
    "SHT_GNU_HASH",
    "SHT_HASH",
    "SHT_STRTAB",
    "SHT_DYNAMIC",
    "SHT_NOTE",
    "SHT_RELA",
)
_UNREADABLE = (ELFError, ConstructError, struct.error, ValueError, ArithmeticError, LookupError, TypeError)


@dataclass(frozen=True)
class ElfSection:
    """`flags` are as the assembler spells them. `data` is None if the file holds no bytes for it."""

    name: str
    flags: str
    address: int
    size: int
    alignment: int
    data: bytes | None

    @property
    def is_code(self) -> bool:
        return "x" in self.flags

    @property
    def end(self) -> int:
        return self.address + self.size


@dataclass(frozen=True, order=True)
class ElfSymbol:
    """`section` is a section's name, `ABS` or `UNDEF`. The rest is in lower case, as in `func` and `weak`."""

    name: str
    section: str
    value: int
    size: int
    kind: str
    binding: str
    visibility: str


@dataclass(frozen=True)
class ObjectKernel:
    """`metadata` is its item of `amdhsa.kernels`, and `descriptor` its `.amdhsa_*` fields without prefix."""

    name: str
    address: int
    descriptor_address: int
    metadata: Mapping[str, Any]
    descriptor: Mapping[str, int]


@dataclass(frozen=True)
class CodeObject:
    """`data` is the ELF file, and `target` the chip with its features, as in `gfx942:xnack-`.

    `relocations` give the symbol, if any, and the addend whose sum the loader puts at an address.
    `notes` are the metadata: a document for each file that was linked in.
    """

    data: bytes
    target: str
    version: int
    sections: Sequence[ElfSection]
    symbols: Sequence[ElfSymbol]
    relocations: Mapping[int, tuple[str | None, int]]
    notes: Sequence[Mapping[str, Any]]
    has_debug_info: bool

    @property
    def cpu(self) -> str:
        return self.target.partition(":")[0]

    @cached_property
    def kernels(self) -> dict[str, ObjectKernel]:
        described = {one[".symbol"]: one for note in self.notes for one in note.get("amdhsa.kernels", ())}
        descriptors = [one for one in self.symbols if one.name.endswith(".kd") and one.kind == "object"]
        for name in described.keys() - {one.name for one in descriptors}:
            raise _damaged(f"its metadata names `{name[:80]}`, which is no kernel descriptor")
        kernels = (self._kernel(one, described.get(one.name, {})) for one in descriptors)
        return {one.name: one for one in sorted(kernels, key=lambda one: one.address)}

    def bytes_at(self, address: int, size: int) -> bytes:
        """Fewer, if no one section holds them all."""
        for one in self.sections:
            if one.data and one.address <= address < one.end:
                return one.data[address - one.address : address - one.address + size]
        return b""

    def _kernel(self, symbol: ElfSymbol, metadata: Mapping[str, Any]) -> ObjectKernel:
        data, name = self.bytes_at(symbol.value, DESCRIPTOR_BYTES), symbol.name.removesuffix(".kd")
        entry = symbol.value + int.from_bytes(data[ENTRY_OFFSET], "little", signed=True)
        is_code = any(one.is_code and one.address <= entry < one.end for one in self.sections)
        if len(data) != DESCRIPTOR_BYTES or not is_code or entry % KERNEL_ALIGNMENT:
            raise _damaged(f"the descriptor of `{name[:80]}` does not lead to a kernel's start")
        return ObjectKernel(name, entry, symbol.value, metadata, descriptor_fields(data, self.target))


def read_code_object(data: bytes, path: str, mcpu: str | None = None) -> CodeObject:
    """`mcpu` picks the part of an offload bundle that holds several. Raises InputError."""
    try:
        bundle = read_bundle(data)
        found = _read(bundle.parts[bundle.choose(mcpu)] if bundle else data)
        if not found.kernels:
            raise InputError("this code object holds no kernel")
    except InputError as error:
        raise error.in_file(path) from None
    except (*_UNREADABLE, AssertionError, AttributeError, RecursionError) as error:
        raise _damaged(" ".join(str(error).split())[:120] or type(error).__name__).in_file(path) from None
    return found


def _damaged(cause: str) -> InputError:
    return InputError(f"this code object is damaged or cut off: {cause}")


def _read(data: bytes) -> CodeObject:
    if not data.startswith(ELF_MAGIC):
        raise InputError("this is no ELF code object")
    elf = ELFFile(io.BytesIO(data))
    target, version = _target(elf, data)
    if elf["e_shoff"] + elf["e_shnum"] * elf["e_shentsize"] > len(data):
        raise _damaged(f"it ends after {len(data):,} bytes, before its table of sections does")
    if not 0 < elf["e_shnum"] <= _MOST_SECTIONS or elf["e_phnum"] > _MOST_SECTIONS:
        raise InputError(f"a code object must have from 1 to {_MOST_SECTIONS:,} sections and segments")
    _check_sizes(elf, len(data))
    sections = dict(_sections(elf, data))
    return CodeObject(
        data,
        target,
        version,
        sorted(sections.values(), key=lambda one: one.address),
        sorted({*_symbols(elf, sections)}),
        dict(_relocations(elf)),
        list(_notes(elf)),
        any(one.name.startswith(".debug") for one in elf.iter_sections()),
    )


def _target(elf: ELFFile, data: bytes) -> tuple[str, int]:
    abi, version = data[7], data[8] + 2
    if elf["e_machine"] != "EM_AMDGPU":
        hint = "take the code objects out of a host's file with `llvm-objdump --offloading FILE`"
        raise InputError(f"this ELF file is for {elf.get_machine_arch()}, not for an AMD GPU", hint=hint)
    if elf["e_type"] != "ET_DYN":
        raise InputError("this object is not linked yet", hint="link it: ld.lld -shared FILE -o kernel.hsaco")
    if abi != _HSA_ABI or version not in _VERSIONS or elf.elfclass != 64 or not elf.little_endian:
        kind = f"of version {version}" if abi == _HSA_ABI else "for another runtime"
        raise InputError(f"this code object is {kind}; HSA's versions 4 to 6 are read")
    flags = elf["e_flags"]
    chip = CHIP_NUMBERS.get(flags & 0xFF, f"chip number {flags & 0xFF:#x}")
    if chip not in CHIPS:
        raise InputError(f"this code object is for {chip}", hint=f"chips with a model: {', '.join(CHIPS)}")
    settings = {name: ("", "", "-", "+")[flags >> bit & 3] for name, bit in _FEATURES.items()}
    return chip + "".join(f":{name}{sign}" for name, sign in settings.items() if sign), version


def _check_sizes(elf: ELFFile, length: int) -> None:
    """Before anything is read whose cost grows with them."""
    content = entries = 0
    for one in elf.iter_sections():
        has_bytes = one["sh_type"] != "SHT_NOBITS"
        if has_bytes and one["sh_offset"] + one["sh_size"] > length:
            raise _damaged(f"its section `{one.name[:40]}` goes past its end")
        is_content = one["sh_type"] == "SHT_PROGBITS" and one["sh_flags"] & SH_FLAGS.SHF_ALLOC
        content += one["sh_size"] if is_content or one["sh_type"] == "SHT_NOTE" else 0
        if isinstance(one, SymbolTableSection | RelocationSection):
            entries += one["sh_size"] // one["sh_entsize"]
    hint = "give it a code object with fewer kernels"
    if content > MAX_CONTENT_BYTES:
        limit = MAX_CONTENT_BYTES // 10**6
        raise InputError(f"it has {content:,} bytes of code and data; the limit is {limit} MB", hint=hint)
    if entries > _MOST_ENTRIES:
        cause = f"it has {entries:,} symbols and relocations; the limit is {_MOST_ENTRIES:,}"
        raise InputError(cause, hint=hint)


def _sections(elf: ELFFile, data: bytes) -> Iterator[tuple[int, ElfSection]]:
    """The runtime loads by segments, so a section must be what they put at its address."""
    segments = list(elf.iter_segments("PT_LOAD"))
    for index, one in enumerate(elf.iter_sections()):
        kind, address, size, alignment = one["sh_type"], one["sh_addr"], one["sh_size"], one["sh_addralign"]
        if not one["sh_flags"] & SH_FLAGS.SHF_ALLOC or kind in _LINKERS_TYPES or one.name in _NOT_CONTENT:
            continue
        if kind not in ("SHT_PROGBITS", "SHT_NOBITS") or one["sh_flags"] & SH_FLAGS.SHF_TLS:
            raise InputError(f"its section `{one.name[:40]}` is of a kind that cannot be carried over")
        is_loaded = any(
            0 <= address - each["p_vaddr"] <= each["p_memsz"] - size
            and (kind == "SHT_NOBITS" or one["sh_offset"] - address == each["p_offset"] - each["p_vaddr"])
            and (kind == "SHT_NOBITS" or address + size <= each["p_vaddr"] + each["p_filesz"])
            for each in segments
        )
        if (size and not is_loaded) or alignment.bit_count() > 1 or alignment > _LARGEST_ALIGNMENT:
            raise _damaged(f"its section `{one.name[:40]}` is not where its segments put it")
        flags = "a" + "w" * bool(one["sh_flags"] & SH_FLAGS.SHF_WRITE)
        flags += "x" * bool(one["sh_flags"] & SH_FLAGS.SHF_EXECINSTR)
        content = None if kind == "SHT_NOBITS" else data[one["sh_offset"] : one["sh_offset"] + size]
        yield index, ElfSection(one.name, flags, address, size, alignment or 1, content)


def _symbols(elf: ELFFile, sections: Mapping[int, ElfSection]) -> Iterator[ElfSymbol]:
    homes: dict[int | str, str] = {"SHN_ABS": "ABS", "SHN_UNDEF": "UNDEF"}
    homes.update((index, one.name) for index, one in sections.items())
    for table in elf.iter_sections():
        for one in table.iter_symbols() if isinstance(table, SymbolTableSection) else ():
            words = (one["st_info"]["type"], one["st_info"]["bind"], one["st_other"]["visibility"])
            kind, binding, visibility = (str(word)[4:].lower() for word in words)
            if len(one.name) > _LONGEST_NAME:
                raise _damaged("a symbol's name has no end")
            if one.name and one["st_shndx"] in homes and kind not in ("file", "section"):
                home = homes[one["st_shndx"]]
                yield ElfSymbol(one.name, home, one["st_value"], one["st_size"], kind, binding, visibility)


def _relocations(elf: ELFFile) -> Iterator[tuple[int, tuple[str | None, int]]]:
    for table in elf.iter_sections():
        if not isinstance(table, RelocationSection) or not table["sh_flags"] & SH_FLAGS.SHF_ALLOC:
            continue
        symbols = elf.get_section(table["sh_link"])
        for one in table.iter_relocations():
            if one["r_info_type"] == _RELATIVE64:
                yield one["r_offset"], (None, one["r_addend"])
            elif one["r_info_type"] == _ABS64 and isinstance(symbols, SymbolTableSection):
                yield one["r_offset"], (symbols.get_symbol(one["r_info_sym"]).name, one["r_addend"])
            else:
                raise InputError(f"its relocation of type {one['r_info_type']} cannot be carried over")


def _notes(elf: ELFFile) -> Iterator[Mapping[str, Any]]:
    """A build ID is left out: it is a digest of the old code."""
    for section in elf.iter_sections():
        for note in section.iter_notes() if isinstance(section, NoteSection) else ():
            if note["n_name"] == "AMDGPU" and str(note["n_type"]) == _METADATA_NOTE:
                yield dict(msgpack.unpackb(note["n_descdata"]))
            elif note["n_type"] != "NT_GNU_BUILD_ID":
                raise InputError(f"its note of type {note['n_type']} cannot be carried over")
