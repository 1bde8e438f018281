"""The names by which the assembly of a code object refers to its addresses."""

import re
from collections import defaultdict
from dataclasses import replace

from shadowfill.ir.errors import InputError
from shadowfill.toolchain.code_objects.elf import CodeObject, ElfSection, ElfSymbol

_NAME = re.compile(r"[A-Za-z_.$][\w.$]*", re.A)
# A compiler folds a constant index into an address, so `table[i - 1]` points outside the table's section.
_MOST_OUTSIDE = 2048


class Places:
    """`labels` are by section and address, since one section may end where the next begins."""

    def __init__(self, code_object: CodeObject):
        self._sections = code_object.sections
        self.symbols = _distinct(code_object)
        self.labels: dict[tuple[str, int], list[str]] = defaultdict(list)
        self.functions = {one.value: one.name for one in self.symbols if one.kind == "func"}
        self.functions |= {one.address: name for name, one in code_object.kernels.items()}
        descriptors = {f"{name}.kd" for name in code_object.kernels}
        for one in self.symbols:
            if one.name not in descriptors:
                self.labels[one.section, one.value].append(one.name)
        self._taken = 0

    def in_code(self, address: int) -> ElfSection | None:
        return next((one for one in self._sections if one.is_code and one.address <= address < one.end), None)

    def branch_target(self, section: ElfSection, address: int) -> str:
        names = self.labels[section.name, address]
        inner = [name for name in names if name != self.functions.get(address)]
        if not inner:
            names.append(f".L_{address:x}")
        return (inner or names[-1:])[0]

    def name(self, address: int) -> tuple[str, int]:
        """A label and the bytes from it. Neither changes when a loop grows, so two objects compare."""
        if section := self.in_code(address):
            names = self.labels[section.name, address]
            if all(name.startswith(".L_") for name in names):
                self._taken += 1
                names.append(f".Ltaken{self._taken}")
            return self.functions.get(address) or next(one for one in names if not one.startswith(".L_")), 0

        def distance(one: ElfSection) -> int:
            outside = max(one.address - address, address - one.end + 1, 0)
            return _MOST_OUTSIDE + 1 if outside and one.name == ".got" else outside

        nearest = min((one for one in self._sections if not one.is_code), key=distance, default=None)
        if nearest is None or distance(nearest) > _MOST_OUTSIDE:
            raise InputError(f"it makes the address {address:#x}, which is in none of its sections")
        names, start = self.labels[nearest.name, nearest.address], f".Lsection{self._sections.index(nearest)}"
        names += [start] * (start not in names)
        return start, address - nearest.address


def _distinct(code_object: CodeObject) -> list[ElfSymbol]:
    """Files that were linked together may have local symbols of one name. The later ones get a number."""
    symbols = [one for one in code_object.symbols if not one.name.startswith((".amdgcn.", ".L"))]
    names = {one.name for one in symbols}
    for name, kernel in code_object.kernels.items():
        if name not in names:
            home = next(one for one in code_object.sections if one.address <= kernel.address < one.end)
            symbols.append(ElfSymbol(name, home.name, kernel.address, 0, "func", "local", "protected"))
    found: dict[str, ElfSymbol] = {}
    repeats: dict[str, int] = defaultdict(int)
    for one in sorted(symbols, key=lambda one: (one.binding == "local", one.value)):
        if one.binding != "local" and (one.name in found or not _NAME.fullmatch(one.name)):
            raise InputError(
                f"its symbol `{one.name[:80]}` is defined twice, or has a name that needs quotes"
            )
        stem = name = one.name if _NAME.fullmatch(one.name) else "_" + re.sub(r"[^0-9A-Za-z]", "_", one.name)
        while name in found:
            repeats[stem] += 1
            name = f"{stem}.{repeats[stem]}"
        found[name] = replace(one, name=name)
    return sorted(found.values())
