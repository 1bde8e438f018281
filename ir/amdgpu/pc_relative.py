"""Follows each `s_getpc_b64` to the address that is made of it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from shadowfill.ir.amdgpu.addresses import LocationCounter
from shadowfill.ir.amdgpu.blocks import BRANCHES, NEVER_FALLS_THROUGH, Label, is_opcode
from shadowfill.ir.amdgpu.symbols import WORD, Symbols
from shadowfill.ir.instruction import Instruction, Operand

CALL = "s_call_b64"
_CARRIES = {"s_add_u32": "s_addc_u32", "s_sub_u32": "s_subb_u32"}
_REACH = 32  # in statements
_DIFFERENCE = re.compile(r"\(?([\w.$]+)\s*-\s*([\w.$]+)\)?(?:\s*&\s*(?:4294967295|0x[fF]{8}))?")
_RELOCATION = re.compile(r"([\w.$]+)@rel32@lo(?:\+(\d{1,9}))?")
_ADDEND = re.compile(r"[-+]\s*\d|(?<![\w.$])\d\w*\s*\+")


@dataclass(frozen=True)
class PcSum:
    """`low` adds `offset` to the PC, or subtracts it, and `high` takes the carry. `user` reads the sum."""

    getpc: Instruction
    low: Instruction
    high: Instruction
    offset: Operand
    high_offset: Operand
    user: Instruction | None


@dataclass
class CodeAddresses:
    """What the file's code and data make of places in its code.

    `jumps` give the label to which an `s_setpc_b64` surely goes. Any other label whose address is `taken`
    may be entered from anywhere. `unresolved` are the lines that count bytes to a place without a label.
    `distances` are the `s_add_i32` by which Tensile makes the offset of a jump, where they hold a number.
    """

    statements: Sequence[Label | Instruction]
    counter: LocationCounter
    symbols: Symbols
    functions: set[str]
    sums: list[PcSum] = field(default_factory=list)
    distances: list[Instruction] = field(default_factory=list)
    jumps: dict[Instruction, str] = field(default_factory=dict)
    taken: set[str] = field(default_factory=set)
    unresolved: list[int] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._code = [one for one in self.statements if isinstance(one, Instruction) and is_opcode(one)]
        self._opcodes = {one.line for one in self._code}
        self._marked: dict[str, Instruction] = {}  # the first statement with bytes behind each label
        self._anchors: dict[str, Instruction] = {}  # the `s_getpc_b64` whose result a label stands for
        self._homes: dict[str | Instruction, str] = {}  # the function of each label and instruction
        self._place_labels()

    def find(self, data: Iterable[tuple[int, str]]) -> None:
        """`data` are the lines, and their text, that hand addresses to the loader or put them in memory."""
        followed: set[Instruction] = set()
        for index, getpc in enumerate(self._code):
            if getpc.mnemonic == "s_getpc_b64":
                followed.update(self._follow(getpc, self._code[index + 1 : index + _REACH]))
        for one in self._code:
            if one not in followed and not one.mnemonic.startswith(BRANCHES):
                for operand in filter(_is_symbolic, one.operands):
                    self._take(one.line, operand.text)
            if one.mnemonic == CALL and one.operands and one.operands[-1].constant is not None:
                self.unresolved.append(one.line)
        for line, text in data:
            self._take(line, text)
        self._follow_other_jumps()

    def _place_labels(self) -> None:
        waiting: list[str] = []
        last, home = None, ""
        for one in self.statements:
            if isinstance(one, Label):
                home = self._homes[one.name] = one.name if one.name in self.functions else home
                waiting.append(one.name)
                if last and last.mnemonic == "s_getpc_b64":
                    self._anchors[one.name] = last
            elif self.counter.sizes.get(one.line) or one.line in self._opcodes:
                self._marked |= dict.fromkeys(waiting, one)
                waiting, last, self._homes[one] = [], one, home

    def _marks_code(self, label: str) -> bool:
        return label in self._marked and is_opcode(self._marked[label])

    def _take(self, line: int, text: str) -> None:
        labels = self.symbols.words_behind(text) & self.counter.labels.keys()
        self.taken |= labels - self._anchors.keys()
        whole = " ".join(
            [text, *filter(None, map(self.symbols.pending.get, self.symbols.words_behind(text)))]
        )
        if (
            "@" not in text
            and _ADDEND.search(whole)
            and any(map(self._marks_code, labels - self._anchors.keys()))
        ):
            self.unresolved.append(line)

    def _follow(self, getpc: Instruction, rest: Sequence[Instruction]) -> list[Instruction]:
        """The instructions whose labels only name the target of a jump."""
        found = _sum(getpc, rest)
        if found is None:
            is_distance = _adds_distance(getpc, rest)
            if not (is_distance and _is_symbolic(rest[0].operands[1])):
                self.unresolved.append(getpc.line)
                self.distances += rest[:1] if is_distance and _holds_number(rest[0]) else ()
            return []
        self.sums.append(found)
        source = _source(found, rest)
        if source is rest[0] and _holds_number(source) and _is_offset(found, rest):
            self.distances.append(source)
        target = self._target(found, source, is_negated=_is_negated(found, rest))
        if not self._names_place(source) or (target is None and self._names_code(source)):
            self.unresolved.append(getpc.line)
            # The flow graph still gets the label that was meant.
            target = next((word for word in WORD.findall(source.text) if self._is_local(word, getpc)), None)
        if found.user and found.user.mnemonic == "s_setpc_b64" and target and self._is_local(target, getpc):
            self.jumps[found.user] = target
            return [found.low, found.high, source]
        return []

    def _names_place(self, source: Instruction) -> bool:
        words = {
            word
            for one in filter(_is_symbolic, source.operands)
            for word in self.symbols.words_behind(one.text)
        }
        names = {word for word in words if not word[0].isdigit()} - {".", *self._anchors}
        return bool(names - self.symbols.values.keys() - self.symbols.pending.keys())

    def _names_code(self, source: Instruction) -> bool:
        texts = (one.text for one in source.operands if _is_symbolic(one) and "@got" not in one.text)
        return any(map(self._marks_code, self.symbols.words_behind(" ".join(texts)) - self._anchors.keys()))

    def _is_local(self, label: str, instruction: Instruction) -> bool:
        return label not in self.functions and self._homes.get(label) == self._homes[instruction]

    def _target(self, found: PcSum, source: Instruction, *, is_negated: bool) -> str | None:
        """The label that the sum equals, if it is in one of the forms that compilers and Tensile write."""
        if (match := _DIFFERENCE.fullmatch(found.offset.text)) and source is found.low:
            target, anchor = match.groups()[:: 1 if found.low.mnemonic == "s_add_u32" else -1]
            return target if self._anchors.get(anchor) is found.getpc else None
        addend: object = None
        if match := _RELOCATION.fullmatch(found.offset.text):
            target, addend = match[1], int(match[2] or 0)
        elif (
            source is not found.low
            and source.mnemonic in ("s_add_i32", "s_add_u32")
            and len(source.operands) == 3
        ):
            target, addend = source.operands[1].text, source.operands[2].constant
        # Either counts from the literal, which is as far past the PC as its instruction is past `getpc`.
        distance = self.counter.lines[found.getpc.line].distance_to(self.counter.lines[source.line])
        is_exact = (
            addend is not None and addend == distance and (found.low.mnemonic == "s_add_u32" or is_negated)
        )
        return target if is_exact and target in self.counter.labels else None

    def _follow_other_jumps(self) -> None:
        """A register may be added to a label, as a jump table does. A number is a count of bytes."""
        known = {found.user for found in self.sums}
        has_labels = any(map(self._marks_code, self.taken - self.functions))
        for index, jump in enumerate(self._code):
            if jump.mnemonic not in ("s_setpc_b64", "s_swappc_b64") or not jump.operands or jump in known:
                continue
            pair = jump.operands[-1].registers
            writer = _first_writer(reversed(self._code[max(0, index - _REACH) : index]), pair[:1])
            if writer and writer.mnemonic.startswith(("s_add", "s_sub")) and "@" not in writer.text:
                is_counted = any(operand.constant is not None for operand in writer.operands)
                self.unresolved += [jump.line] * (is_counted or not has_labels)
            if jump.mnemonic == "s_setpc_b64":  # it may use again what was made for another jump
                alike = (one for one in self.jumps if self._homes[one] == self._homes[jump])
                self.taken |= {self.jumps[one] for one in alike if one.operands[-1].registers == pair}


def _is_symbolic(operand: Operand) -> bool:
    return not operand.registers and operand.constant is None and operand.text != "off"


def _first_writer(code: Iterable[Instruction], registers: Sequence[str]) -> Instruction | None:
    return next((one for one in code if one.operands and {*one.operands[0].registers} & {*registers}), None)


def _touching(code: Sequence[Instruction], registers: Sequence[str]) -> list[Instruction]:
    return [one for one in code if any({*operand.registers} & {*registers} for operand in one.operands)]


def _straight(code: Sequence[Instruction]) -> Sequence[Instruction]:
    ends = (
        index + 1 for index, one in enumerate(code) if one.mnemonic.startswith(BRANCHES + NEVER_FALLS_THROUGH)
    )
    return code[: next(ends, len(code))]


def _sum(getpc: Instruction, rest: Sequence[Instruction]) -> PcSum | None:
    pair = getpc.operands[0].registers if getpc.operands else ()
    rest = _straight(rest)
    low, high, *_ = *_touching(rest, pair), None, None
    if len(pair) != 2 or not low or not high or _CARRIES.get(low.mnemonic) != high.mnemonic:
        return None
    offsets = [_other_source(one, half) for one, half in zip((low, high), pair, strict=True)]
    if not offsets[0] or not offsets[1]:
        return None
    user = next(iter(_touching(rest[rest.index(high) + 1 :], pair)), None)
    is_read = user is not None and user.operands[-1].registers == pair
    return PcSum(getpc, low, high, offsets[0], offsets[1], user if is_read else None)


def _other_source(instruction: Instruction, register: str) -> Operand | None:
    """None unless the sum replaces the PC, which could otherwise be used again."""
    if len(instruction.operands) != 3 or instruction.operands[0].registers != (register,):
        return None
    _, first, second = instruction.operands
    if second.registers == (register,) and instruction.mnemonic.startswith("s_add"):
        return first
    return second if first.registers == (register,) else None


def _is_negated(found: PcSum, rest: Sequence[Instruction]) -> bool:
    """Tensile jumps backwards by subtracting the absolute value of a distance."""
    writer = _first_writer(reversed(rest[: rest.index(found.low)]), found.offset.registers)
    return writer is not None and (writer.mnemonic, found.low.mnemonic) == ("s_abs_i32", "s_sub_u32")


def _source(found: PcSum, rest: Sequence[Instruction]) -> Instruction:
    """The instruction that holds the offset as an operand."""
    earlier = reversed(rest[: rest.index(found.low)])
    writer = _first_writer(earlier, found.offset.registers)
    if writer and _is_negated(found, rest):
        return _first_writer(earlier, writer.operands[-1].registers) or writer
    return writer or found.low


def _holds_number(add: Instruction) -> bool:
    """As `s_add_i32 sN, LABEL, 4` does once it is assembled."""
    values = [operand.constant for operand in add.operands[1:]]
    return add.mnemonic == "s_add_i32" and values[1:] == [4] and isinstance(values[0], int)


def _is_offset(found: PcSum, rest: Sequence[Instruction]) -> bool:
    return (found.low.mnemonic == "s_add_u32") != _is_negated(found, rest) and found.high_offset.constant == 0


def _adds_distance(getpc: Instruction, rest: Sequence[Instruction]) -> bool:
    """Tensile's jump in either direction takes a label's distance first, and then tests its sign."""
    if not rest or rest[0].mnemonic != "s_add_i32" or len(rest[0].operands) != 3:
        return False
    users = _touching(rest, getpc.operands[0].registers) if getpc.operands else []
    return (
        bool(users)
        and bool(WORD.fullmatch(rest[0].operands[1].text))
        and rest[0].operands[0] in users[0].operands
    )
