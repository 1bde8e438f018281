"""The instructions of a code section as text, with a label for each address that they make."""

import re
import struct
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from shadowfill.ir.amdgpu.blocks import BRANCHES, NEVER_FALLS_THROUGH
from shadowfill.ir.amdgpu.pc_relative import CALL
from shadowfill.ir.amdgpu.words import Words, length_of
from shadowfill.ir.errors import InputError
from shadowfill.toolchain.assembler import decoded, encoded
from shadowfill.toolchain.code_objects.elf import ElfSection
from shadowfill.toolchain.code_objects.places import Places

WORD = 4
_SUM = re.compile(
    r"s_getpc_b64 s\[(\d+):(\d+)\]\n"
    r"s_add_u32 s\1, s\1, \S+\n"
    r"s_addc_u32 s\2, s\2, (\S+)"
)
_TENSILE_DISTANCE = re.compile(r"(s_add_i32 s\d+), \S+, 4")
_JUMPS = ("s_setpc_b64", "s_swappc_b64")
_JUMP_WITHIN = 12  # instructions behind `s_getpc_b64`


@dataclass
class Encoding:
    """`text` is None for words that are no instruction. If it `is_exact`, it assembles to the same words.

    `is_linked` says that the last word is the linker's to fill in.
    """

    address: int
    words: Words
    text: str | None
    is_exact: bool
    is_linked: bool = False

    @property
    def line(self) -> str:
        if self.is_exact:
            return f"\t{self.text}"
        words = ", ".join(f"{word:#010x}" for word in self.words)
        return f"\t.long {words}" + (f" ; {self.text}" if self.text else "")

    @property
    def is_last(self) -> bool:
        return (self.text or "").startswith(NEVER_FALLS_THROUGH)

    @property
    def literal(self) -> int:
        return _signed(self.words[-1], 32)

    def name(self, text: str, *, is_linked: bool = False) -> None:
        self.text, self.is_exact, self.is_linked = text, True, is_linked


def read_code_section(section: ElfSection, places: Places, cpu: str) -> list[Encoding]:
    starts = sorted({address for name, address in places.labels if name == section.name} | {section.end})
    if section.data is None or any(address % WORD for address in (section.address, *starts)):
        raise InputError(f"its section `{section.name}` holds data among its code")
    words = struct.unpack(f"<{section.size // WORD}I", section.data)
    pieces = list(_split(words, section, starts))
    texts = decoded([*{own for _, own in pieces if len(own) == length_of(own[0])}], cpu)
    again = encoded(list(texts.values()), cpu)
    exact = {own for own, made in zip(texts, again, strict=True) if own == made}
    return [Encoding(address, own, texts.get(own), own in exact) for address, own in pieces]


def name_addresses(code: Sequence[Encoding], section: ElfSection, places: Places) -> list[int]:
    """The addresses of each `s_getpc_b64` whose use is not understood."""
    others = []
    for index, one in enumerate(code):
        text = one.text or ""
        if text.startswith((*BRANCHES, CALL)) and text.split()[-1].lstrip("-").isdigit():
            target = one.address + WORD * (1 + _signed(one.words[0], 16))
            if not section.address <= target < section.end:
                raise InputError(f"the branch at {one.address:#x} leaves its section")
            name = places.name(target)[0] if text.startswith(CALL) else places.branch_target(section, target)
            one.name(f"{text.rpartition(' ')[0]} {name}")
        elif text.startswith("s_getpc_b64") and not _name_sum(code[index : index + _JUMP_WITHIN], places):
            others.append(one.address)
    return others


def _split(words: Words, section: ElfSection, starts: Sequence[int]) -> Iterator[tuple[int, Words]]:
    """No instruction goes across a symbol."""
    address = section.address
    while address < section.end:
        at, room = (address - section.address) // WORD, starts[bisect_right(starts, address)] - address
        own = words[at : at + min(length_of(words[at]), room // WORD)]
        yield address, own
        address += WORD * len(own)


def _name_sum(code: Sequence[Encoding], places: Places) -> bool:
    """LLVM adds two literals to the PC. Tensile first puts the distance of a jump in a register."""
    texts = [one.text or "" for one in code]
    if len(code) < 3 or len(code[1].words) != 2:
        return False
    getpc, low, high = code[:3]
    if match := _TENSILE_DISTANCE.fullmatch(texts[1]):
        target = low.address + WORD + low.literal
        if is_code := places.in_code(target) is places.in_code(getpc.address):
            low.name(f"{match[1]}, {places.name(target)[0]}, 4")
        return is_code
    match = _SUM.match("\n".join(texts))
    has_literal, carry = len(high.words) == 2, low.literal >> 31
    if not match or not (high.literal == carry if has_literal else match[3] == str(carry)):
        return False
    target = low.address + low.literal
    is_jump = any(text.startswith(_JUMPS) for text in texts)
    if places.in_code(target) and target not in places.functions and not is_jump:
        raise InputError(f"the code at {getpc.address:#x} reads data that lies among the instructions")
    label, offset = places.name(target)
    low.name(f"{texts[1].rpartition(' ')[0]} {label}@rel32@lo{offset + WORD:+}", is_linked=True)
    if has_literal:
        high.name(f"{texts[2].rpartition(' ')[0]} {label}@rel32@hi{offset + 3 * WORD:+}", is_linked=True)
    return True


def _signed(number: int, bits: int) -> int:
    half: int = 1 << bits - 1
    return (number + half) % (2 * half) - half
