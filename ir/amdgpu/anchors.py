"""Names by a label each place that the text gives as a count of bytes, so that code can move."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from shadowfill.ir.amdgpu.addresses import ALIGNMENT, LocationCounter
from shadowfill.ir.amdgpu.blocks import BRANCHES, Label, is_opcode
from shadowfill.ir.amdgpu.lines import with_code
from shadowfill.ir.amdgpu.pc_relative import CALL, CodeAddresses, PcSum
from shadowfill.ir.amdgpu.syntax import replace_operands
from shadowfill.ir.instruction import Instruction
from shadowfill.ir.program import Address, Line

STEM = ".Lshadowfill_"
_WORD = 4


def anchored(
    lines: Sequence[Line],
    body: Sequence[Label | Instruction],
    addresses: CodeAddresses,
    counter: LocationCounter,
    sizes: Mapping[int, str],
) -> tuple[Line, ...] | None:
    """The lines keep their numbers. None if there is nothing to name.

    `sizes` name the symbol of each `.size` line whose number counts up to that line.
    """
    statements = [one for one in body if isinstance(one, Instruction)]
    edits = _Edits(statements, counter)
    edits.code |= {line: f".size {name}, .-{name}" for line, name in sizes.items()}
    for number, found in enumerate(addresses.sums):
        edits.name_sum(number, found)
    for number, add in enumerate(addresses.distances):
        edits.name_distance(f"{STEM}far{number}", add)
    calls = (one for one in statements if one.mnemonic == CALL)
    for number, call in enumerate(calls):
        edits.name_target(f"{STEM}call{number}", call)
    for branch in statements:
        if branch.mnemonic.startswith(BRANCHES):
            edits.name_target(f"{STEM}line{branch.line}", branch)
    return tuple(map(edits.applied, lines)) if edits.code else None


class _Edits:
    def __init__(self, statements: Iterable[Instruction], counter: LocationCounter):
        self._counter = counter
        self.labels: dict[int, list[str]] = defaultdict(list)
        self.code: dict[int, str] = {}
        self._runs: Mapping[int, list[Instruction]] = defaultdict(list)
        for one in statements:
            if counter.sizes.get(one.line) or is_opcode(one):
                self._runs[counter.lines[one.line].run].append(one)

    def name_sum(self, number: int, found: PcSum) -> None:
        low, high = found.offset.constant, found.high_offset.constant
        if not isinstance(low, int) or not isinstance(high, int):
            return
        adds = found.low.mnemonic == "s_add_u32"
        offset = _signed(high << 32 | low % 2**32, 64) * (1 if adds else -1)
        start = self._counter.lines[found.getpc.line]
        following, place = self._at(start, _WORD), self._at(start, _WORD + offset)
        if following and place:
            pc, to = f"{STEM}pc{number}", f"{STEM}to{number}"
            self.labels[following[0].line].append(pc)
            self.labels[place[0].line].append(to)
            to = f"({to}+{place[1]})" if place[1] else to
            difference = f"{to}-{pc}" if adds else f"{pc}-{to}"
            index = found.low.operands.index(found.offset)
            self.code[found.low.line] = replace_operands(found.low, {index: difference})

    def name_distance(self, name: str, add: Instruction) -> None:
        """The assembler counts a label from the literal, which is the instruction's second word."""
        distance = _signed(int(add.operands[1].constant or 0), 32)
        place = self._at(self._counter.lines[add.line], _WORD + distance)
        if place and not place[1] and self._counter.sizes.get(add.line) == 2 * _WORD:
            self.labels[place[0].line].append(name)
            self.code[add.line] = replace_operands(add, {1: name})

    def name_target(self, name: str, branch: Instruction) -> None:
        words = branch.operands[-1].constant if branch.operands else None
        if isinstance(words, int):
            place = self._at(self._counter.lines[branch.line], _WORD * (1 + _signed(words, 16)))
            if place and not place[1]:
                self.labels[place[0].line].append(name)
                self.code[branch.line] = replace_operands(branch, {len(branch.operands) - 1: name})

    def applied(self, line: Line) -> Line:
        if line.number not in self.labels and line.number not in self.code:
            return line
        labels = line.labels + "".join(f"{name}:" for name in self.labels.get(line.number, ()))
        code = self.code.get(line.number, line.code)
        words = line.words if code == line.code else 0
        return Line(line.number, labels + with_code(line, code), labels, code, words)

    def _at(self, start: Address, distance: int) -> tuple[Instruction, int] | None:
        """The statement there, and how far into it: only data can be entered in the middle."""
        run, addresses, offset = self._runs[start.run], self._counter.lines, start.offset + distance
        index = bisect_right(run, offset, key=lambda one: addresses[one.line].offset)
        if not index:
            return None
        found = run[index - 1]
        inside = offset - addresses[found.line].offset
        is_data = not is_opcode(found) and not ALIGNMENT.fullmatch(found.mnemonic)
        return (
            (found, inside) if not inside or (is_data and inside < self._counter.sizes[found.line]) else None
        )


def _signed(number: int, bits: int) -> int:
    half: int = 1 << bits - 1
    return (number + half) % (2 * half) - half
