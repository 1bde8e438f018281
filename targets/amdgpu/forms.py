"""The ways in which each opcode may be written, from targets/data/opcodes.tsv."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Instruction, Operand

VCC = ("vcc_lo", "vcc_hi")

_SUFFIX = re.compile(r"(.*?)(?:_(e32|e64|sdwa|dpp))?")
_ENCODING_ORDER = ("e32", "e64", "sdwa", "dpp")  # as the assembler tries them
_STATUS_BIT = re.compile(r"(src_)?(vccz|execz|scc)")
_APERTURE = re.compile(r"(src_)?((shared|private)_(base|limit)|pops_exiting_wave_id)")


@dataclass(frozen=True)
class Slot:
    """What may stand as one operand.

    `kind` is `off`, `vcc`, `number`, or letters: register files, `i` for an inline constant and `k`
    for a literal. A `width` of None depends on modifiers.
    """

    kind: str
    width: int | None
    extras: frozenset[str]

    def takes(self, letter: str) -> bool:
        return self.kind not in ("off", "vcc", "number") and letter in self.kind


@dataclass(frozen=True)
class Form:
    encoding: str
    slots: tuple[Slot, ...]
    needs: frozenset[str]
    modifiers: frozenset[str]

    @property
    def is_valu(self) -> bool:
        return self.encoding in _ENCODING_ORDER


@dataclass(frozen=True)
class Fit:
    """An instruction's operands in the slots of one form; `slots` lacks those that the text omits."""

    form: Form
    slots: tuple[Slot, ...]
    omitted: int | None = None


@dataclass(frozen=True)
class OpcodeTable:
    forms: dict[str, list[Form]]
    aliases: dict[str, str]


@cache
def opcode_table(isa: str) -> OpcodeTable:
    table = OpcodeTable({}, {})
    text = files("shadowfill.targets").joinpath("data/opcodes.tsv").read_text()
    rows = [line.split("\t") for line in text.splitlines() if not line.startswith("#")]
    for chips, encoding, *columns in rows:
        if isa not in chips.split():
            continue
        operands, needs, modifiers, opcodes = ([] if column == "-" else column.split() for column in columns)
        if encoding == "alias":
            table.aliases.update(alias.partition("=")[::2] for alias in opcodes)
            continue
        form = Form(encoding, tuple(map(_slot, operands)), frozenset(needs), frozenset(needs + modifiers))
        for opcode in opcodes:
            table.forms.setdefault(opcode, []).append(form)
    return table


@cache
def _slot(text: str) -> Slot:
    first, *extras = text.split("+")
    kind = first.rstrip("0123456789")
    width = 2 if kind == "vcc" else int(first[len(kind) :] or 0) or None
    return Slot(kind, width, frozenset(extras))


@cache
def forms_of(mnemonic: str, isa: str) -> tuple[str, tuple[Form, ...]]:
    """The opcode that a mnemonic means, and those of its forms that the suffix allows."""
    match = _SUFFIX.fullmatch(mnemonic)
    assert match
    table = opcode_table(isa)
    opcode = table.aliases.get(match[1], match[1])
    forms = [form for form in table.forms.get(opcode, ()) if match[2] in (None, form.encoding)]
    forms.sort(key=lambda form: _ENCODING_ORDER.index(form.encoding) if form.is_valu else 0)
    return opcode, tuple(forms)


def fits(instruction: Instruction, isa: str) -> Iterator[Fit]:
    """The forms with operands of this number and width. Whether they can be encoded is another matter."""
    operands, modifiers = instruction.operands, instruction.modifiers.keys()
    for form in forms_of(instruction.mnemonic, isa)[1]:
        if not form.needs <= modifiers <= form.modifiers:
            continue
        slots, omitted = form.slots, None
        if len(operands) == len(slots) - 1:
            omitted = next((index for index, slot in enumerate(slots) if "optional" in slot.extras), None)
            slots = tuple(slot for index, slot in enumerate(slots) if index != omitted)
        if len(operands) == len(slots) and all(
            _has_shape(operand, slot, is_valu_source=form.is_valu and index > 0)
            for index, (operand, slot) in enumerate(zip(operands, slots, strict=True))
        ):
            yield Fit(form, slots, omitted)


def _has_shape(operand: Operand, slot: Slot, is_valu_source: bool) -> bool:
    if slot.kind == "off" or operand.text == "off":
        return slot.kind == operand.text
    if slot.kind == "number":
        return not operand.registers
    if is_status_bit(operand) or not operand.registers:
        return slot.takes("i") or slot.takes("k") or (is_valu_source and operand.constant is not None)
    return slot.width in (None, len(operand.registers))


def is_status_bit(operand: Operand) -> bool:
    """`vccz`, `execz` or `scc`: one bit, read as a source of any width."""
    return bool(_STATUS_BIT.fullmatch(operand.text))


def is_symbol(operand: Operand) -> bool:
    """A value that only the linker knows."""
    is_word = not operand.registers and operand.constant is None
    return is_word and operand.text != "off" and not _APERTURE.fullmatch(operand.text)


def operand_file(operand: Operand) -> str | None:
    """`v`, `a`, or `s` for every scalar source; None for a constant or symbol."""
    if not operand.registers:
        return "s" if _APERTURE.fullmatch(operand.text) else None
    file = "a" if operand.is_alias else register_file(operand.registers[0])
    return file if file in ("v", "a") else "s"
