"""Writes IR in which chosen small vectors cross blocks packed into words, or widened to one word a lane.

A value is frozen before it is packed, and padded with zeros: one poison lane would otherwise
poison the whole word.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import pairwise

from shadowfill.ir.llvm_ir import (
    IntegerShape,
    IrFunction,
    IrModule,
    IrOperand,
    IrStatement,
    renamed,
    shape_of,
)
from shadowfill.ir.llvm_ir_webs import Form


def write_ir(module: IrModule, forms: Mapping[str, Mapping[str, Form]]) -> str:
    """`forms` gives, by function, the values to rewrite."""
    lines = list(module.lines)
    for function in module.functions:
        if chosen := forms.get(function.name):
            _Rewrite(function, chosen, set(function.values) | set(function.blocks)).apply(lines)
    return "\n".join(line for line in lines if line != _REMOVED)


_REMOVED = "\0"


def _shape(type_: str) -> IntegerShape:
    shape = shape_of(type_)
    assert shape
    return shape


def _types_on_the_way(type_: str, form: Form) -> list[str]:
    """`<7 x i8>` is packed by way of `i56` and `i64` into `<2 x i32>`, or spread over `<7 x i32>`."""
    shape = _shape(type_)
    if form == "spread":
        return [type_, f"<{shape.lanes} x i32>"]
    padding = [f"i{shape.bits}", f"i{shape.words * 32}"] if shape.bits % 32 else []
    return list(dict.fromkeys([type_, *padding, "i32" if shape.words == 1 else f"<{shape.words} x i32>"]))


@dataclass
class _Rewrite:
    """The *carrier* of a value is what crosses blocks in its place. Each is made on first demand."""

    function: IrFunction
    forms: Mapping[str, Form]
    taken: set[str]
    carriers: dict[tuple[IrOperand, str, Form], str] = field(default_factory=dict)
    wholes: dict[tuple[str, str], str] = field(default_factory=dict)
    at_top: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    at_end: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def apply(self, lines: list[str]) -> None:
        phis = {each: name for name in self.forms if (each := self.function.values[name]).opcode == "phi"}
        for phi, name in phis.items():
            form = self.forms[name]
            self.carriers[IrOperand(name, phi.type), phi.block, form] = self._fresh(f"{name}.{form}")
        for statement in self.function.statements():
            text = (
                self._phi(statement, phis[statement]) if statement in phis else self._with_wholes(statement)
            )
            lines[statement.rows.start : statement.rows.stop] = [
                text,
                *[_REMOVED] * (len(statement.rows) - 1),
            ]
        for label, block in self.function.blocks.items():
            first = next(each for each in block if each.opcode != "phi")
            for row, added in ((block[-1].rows.start, self.at_end), (first.rows.start, self.at_top)):
                lines[row] = "\n".join([*added[label], lines[row]])
        self._forget_in_debug_records(lines, dict.fromkeys(phis.values(), "poison"))

    def _forget_in_debug_records(self, lines: list[str], gone: Mapping[str, str]) -> None:
        rows = [statement.rows.start for statement in self.function.statements()]
        for row in range(rows[0], rows[-1]):
            if lines[row].startswith("    #dbg_"):
                lines[row] = renamed(lines[row], gone)

    def _fresh(self, wanted: str) -> str:
        name, count = wanted, 0
        while name in self.taken:
            count += 1
            name = f"{wanted}.{count}"
        self.taken.add(name)
        return name

    def _emit(self, code: list[str], wanted: str, expression: str) -> str:
        name = self._fresh(wanted)
        code.append(f"  {name} = {expression}")
        return name

    def _phi(self, phi: IrStatement, name: str) -> str:
        form = self.forms[name]
        edges = ", ".join(
            f"[ {self._carrier(operand, block, form)}, {block} ]"
            for operand, block in zip(phi.operands, phi.incoming, strict=True)
        )
        carrier = self._carrier(IrOperand(name, phi.type), phi.block, form)
        return f"  {carrier} = phi {_types_on_the_way(phi.type, form)[-1]} {edges}"

    def _with_wholes(self, statement: IrStatement) -> str:
        if statement.opcode != "phi":
            wholes = {each.text: self._whole(each, statement.block) for each in statement.operands}
            return renamed(statement.text, wholes)
        text = statement.text
        for operand, block in zip(statement.operands, statement.incoming, strict=True):
            text = text.replace(f"[ {operand.text}, {block} ]", f"[ {self._whole(operand, block)}, {block} ]")
        return text

    def _whole(self, operand: IrOperand, block: str) -> str:
        """The value in its own type, for use anywhere in `block` that may read it."""
        if operand.text not in self.forms:
            return operand.text
        value = self.function.values[operand.text]
        if value.block == block and value.opcode != "phi":
            return operand.text
        if (operand.text, block) not in self.wholes:
            form = self.forms[operand.text]
            carrier, types = self._carrier(operand, block, form), _types_on_the_way(operand.type, form)
            whole = self._cast(self.at_top[block], f"{operand.text}.whole", carrier, types[::-1])
            self.wholes[operand.text, block] = whole
        return self.wholes[operand.text, block]

    def _carrier(self, operand: IrOperand, block: str, form: Form) -> str:
        """The value in `form` at the end of `block`. It takes its own form where it is defined."""
        if operand.text == "zeroinitializer" or (operand.text, form) == ("poison", "spread"):
            return operand.text
        if self.forms.get(operand.text) == form:
            block = self.function.values[operand.text].block
        if (operand, block, form) not in self.carriers:
            code, value = self.at_end[block], self._whole(operand, block)
            stem = operand.text if operand.text.startswith("%") else "%constant"
            if form == "packed":
                value = self._emit(code, f"{stem}.frozen", f"freeze {operand.type} {value}")
            types = _types_on_the_way(operand.type, form)
            self.carriers[operand, block, form] = self._cast(code, f"{stem}.{form}", value, types)
        return self.carriers[operand, block, form]

    def _cast(self, code: list[str], wanted: str, value: str, types: list[str]) -> str:
        for source, target in pairwise(types):
            growth = _shape(target).bits - _shape(source).bits
            opcode = "zext" if growth > 0 else "trunc" if growth else "bitcast"
            name = wanted if target == types[-1] else f"{wanted}.{target}"
            value = self._emit(code, name, f"{opcode} {source} {value} to {target}")
        return value
