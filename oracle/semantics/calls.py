"""An uninterpreted term of `operation`, read again as an instruction; and the table of what opcodes mean."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

from shadowfill.ir.instruction import Instruction, Modifier, Operand, Register
from shadowfill.oracle.semantics.arithmetic import fclamp, fneg
from shadowfill.oracle.semantics.bits import zext
from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.mode import clamps_nan
from shadowfill.oracle.semantics.operands import NotModelled, half, selector, whole, with_sign
from shadowfill.oracle.semantics.terms import Term, concat, signed
from shadowfill.oracle.semantics.uninterpreted import Signature

PACKED = ("op_sel", "op_sel_hi")


@dataclass(frozen=True)
class Call:
    """The destination has registers only if it is read, and a second one is left out."""

    opcode: str
    destination: Operand
    sources: tuple[Operand, ...]
    modifiers: Mapping[str, Modifier]
    values: Mapping[Register, Term]

    @staticmethod
    def of(opcode: str, signature: Signature, args: tuple[Term, ...]) -> "Call":
        operands, at = [], 0
        for kind, (neg, is_abs, sext) in signature.forms:
            operand = Operand("", neg=neg, abs=is_abs, sext=sext)
            if isinstance(kind, int):
                operands.append(replace(operand, registers=(*(f"#{at + n}" for n in range(kind)),)))
                at += kind
            elif kind in ("integer", "float") and (value := args[at].value) is not None:
                number = signed(value, 64) if kind == "integer" else FORMATS[64].decode(value)
                operands.append(replace(operand, constant=number))
                at += 1
            else:
                raise NotModelled
        if len(args) != at + len(signature.implicit):
            raise NotModelled
        values = dict(zip((*(f"#{n}" for n in range(at)), *signature.implicit), args, strict=True))
        destination = operands.pop(0) if signature.reads_result else Operand("")
        return Call(opcode, destination, (*operands,), dict(signature.modifiers), values)

    @property
    def instruction(self) -> Instruction:
        return Instruction(self.opcode, (self.destination, *self.sources), self.modifiers)

    def read(self, register: Register) -> Term:
        if register not in self.values:
            raise NotModelled
        return self.values[register]

    @property
    def exec(self) -> Term:
        return concat(self.read("exec_lo"), self.read("exec_hi"))

    @property
    def mode(self) -> Term:
        return self.read("mode")

    def old(self, bits: int = 32) -> Term:
        return whole(self.destination, bits, self.read)

    def integers(self, *widths: int) -> list[Term]:
        """All sources. What a float constant is to an operand of 16 bits differs from opcode to opcode."""
        for source, bits in self._sized(widths):
            if source.neg or source.abs or source.sext or (bits == 16 and isinstance(source.constant, float)):
                raise NotModelled
        return [self.source(index, bits) for index, bits in enumerate(widths)]

    def floats(self, *widths: int) -> list[Term]:
        """All sources, with their signs."""
        return [
            with_sign(source, self.source(index, bits, is_float=True))
            for index, (source, bits) in enumerate(self._sized(widths))
        ]

    def source(self, index: int, bits: int, *, is_float: bool = False) -> Term:
        if bits == 16:
            return half(self.sources[index], 16, selector(self.instruction, "op_sel", index), self.read)
        return whole(self.sources[index], bits, self.read, is_float=is_float)

    def halves(self, high: int) -> list[Term]:
        """What one half of a packed operation of 16 bits reads."""
        pick, negate = ("op_sel_hi", "neg_hi") if high else ("op_sel", "neg_lo")
        values = []
        for index, source in enumerate(self.sources):
            if source.neg or source.abs or (isinstance(source.constant, float) and "_f16" not in self.opcode):
                raise NotModelled
            value = half(source, 16, selector(self.instruction, pick, index, high), self.read)
            values.append(fneg(value) if selector(self.instruction, negate, index) else value)
        return values

    def clamped(self, value: Term) -> Term:
        return fclamp(value, clamps_nan(self.mode)) if "clamp" in self.modifiers else value

    def placed(self, value: Term) -> Term:
        """A result of 16 bits clears the rest of its register, unless the opcode reads that."""
        if value.bits != 16:
            return value
        high = selector(self.instruction, "op_sel", len(self.sources))
        if not self.destination.registers:
            if high:
                raise NotModelled
            return zext(value, 32)
        kept = half(self.destination, 16, 1 - high, self.read)
        return concat(kept, value) if high else concat(value, kept)

    def with_source(self, index: int, value: Term) -> "Call":
        """With another dword in the source, which keeps its sign modifiers."""
        name = f"{index}'{len(self.values)}"
        source = replace(self.sources[index], registers=(name,), constant=None, sext=False)
        sources = (*self.sources[:index], source, *self.sources[index + 1 :])
        return replace(self, sources=sources, values={**self.values, name: value})

    def without(self, *names: str) -> "Call":
        return replace(self, modifiers={key: one for key, one in self.modifiers.items() if key not in names})

    def _sized(self, widths: tuple[int, ...]) -> list[tuple[Operand, int]]:
        if len(widths) != len(self.sources):
            raise NotModelled
        return list(zip(self.sources, widths, strict=True))


# Takes the call and the groups of the opcode's pattern; gives all that is written, dword after dword.
Definition = Callable[..., Term]


@dataclass
class Definitions:
    _rows: list[tuple[re.Pattern[str], frozenset[str], Definition]] = field(default_factory=list)

    def of(self, opcodes: str, *modifiers: str) -> Callable[[Definition], Definition]:
        """A definition is used only where the instruction has no other `modifiers` than it names."""

        def add(definition: Definition) -> Definition:
            self._rows.append((re.compile(opcodes), frozenset(modifiers), definition))
            return definition

        return add

    def result(self, call: Call) -> Term | None:
        for pattern, modifiers, definition in self._rows:
            if (match := pattern.fullmatch(call.opcode)) and call.modifiers.keys() <= modifiers:
                groups = (int(each) if each and each.isdigit() else each for each in match.groups())
                return definition(call, *groups)
        return None
