"""Proves that a function computes what it did before its small vectors were packed or spread.

The two versions must have the same blocks, and the statements that both have must stand in the
same order. Each result of the first version is a free variable. Statements that only the second
has may only move bits, and are interpreted. Z3 then proves that every kept statement reads what it
read before, or a defined value where that was poison. By induction over a run, both then do the same.

A new PHI is assumed to hold the bits of the old PHI that it is named after: a lane in each word
if it is named `.spread`, and otherwise end to end, without any poison if it is named `.packed`. That is
proved for each edge into it, so a misleading name can make the proof fail, but not pass.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import z3
from z3 import z3util

from shadowfill.ir.budget import Budget
from shadowfill.ir.llvm_ir import (
    IntegerShape,
    IrFunction,
    IrOperand,
    IrStatement,
    constant_lanes,
    renamed,
    shape_of,
)
from shadowfill.ir.llvm_ir_webs import Form
from shadowfill.oracle.semantics.z3_context import cached_per_thread, check, context

_REMOVABLE = re.compile(r"(?!store|call|invoke|fence|atomicrmw|cmpxchg|va_arg|load (volatile|atomic))")


@dataclass(frozen=True)
class Proof:
    """`poison` means that the bits agree but that a defined `value` has become poison.

    `replay` is a function of constants that returns false if the counterexample is a true one.
    """

    verdict: Literal["ok", "wrong", "poison", "unknown"]
    message: str = ""
    value: str | None = None
    replay: str = ""


@dataclass(frozen=True)
class _Bits:
    """Lane 0 is lowest. `poison` has a one for each bit of a poison lane."""

    value: z3.BitVecRef
    poison: z3.BitVecRef

    def part(self, start: int, count: int) -> "_Bits":
        return _Bits(*(z3.Extract(start + count - 1, start, each) for each in (self.value, self.poison)))

    def lanes(self, width: int) -> list["_Bits"]:
        return [self.part(start, width) for start in range(0, self.value.size(), width)]


class _Undecided(Exception):
    pass


def prove_same(before: IrFunction, after: IrFunction, budget: Budget, *, poison: bool = True) -> Proof:
    """Without `poison`, a poison lane holds arbitrary bits and does not spoil its neighbours."""
    try:
        return _Comparison(before, after, poison, budget).prove()
    except _Undecided as undecided:
        return Proof("unknown", str(undecided))


class _Comparison:
    def __init__(self, before: IrFunction, after: IrFunction, poison: bool, budget: Budget):
        self.before, self.after, self.poison, self.budget = before, after, poison, budget
        self.known: dict[IrOperand, _Bits] = {}
        self.open: set[IrOperand] = set()

    def prove(self) -> Proof:
        if list(self.before.blocks) != list(self.after.blocks) or self._signature(
            self.before
        ) != self._signature(self.after):
            raise _Undecided("the blocks or the arguments have changed")
        failures = [proof for proof in self._proofs() if proof.verdict != "ok"]
        # A refutation rests on what the PHIs were assumed to hold, so any doubt comes first.
        order = ("unknown", "wrong", "poison")
        return min(failures, key=lambda proof: order.index(proof.verdict), default=Proof("ok"))

    @staticmethod
    def _signature(function: IrFunction) -> list[tuple[str | None, str]]:
        return [(argument.name, argument.type) for argument in function.arguments]

    def _is_new(self, statement: IrStatement) -> bool:
        return statement.name is not None and statement.name not in self.before.values

    def _proofs(self) -> Iterator[Proof]:
        for label, block in self.after.blocks.items():
            kept = [each for each in block if not self._is_new(each)]
            original = [each for each in self.before.blocks[label] if not self._is_removed(each)]
            if [(each.name, _outline(each)) for each in kept] != [
                (each.name, _outline(each)) for each in original
            ]:
                raise _Undecided(f"statements of {label} have changed in more than their operands")
            for old, new in zip(original, kept, strict=True):
                if old.incoming != new.incoming:
                    raise _Undecided(f"the edges into {old.name} have changed")
                pairs = zip(old.operands, new.operands, strict=True)
                yield from (self._same_operand(*pair, new) for pair in pairs if pair[0] != pair[1])
            for statement in filter(self._is_new, block):
                self._new_value(IrOperand(statement.name or "", statement.type))
                if statement.opcode == "phi":
                    yield from self._edges_into(statement)

    def _is_removed(self, statement: IrStatement) -> bool:
        """What still needs a removed value fails its own proof; an effect must not be removed."""
        is_gone = statement.name is not None and statement.name not in self.after.values
        operation = re.sub(r"^.*? = (\w*tail )?", "", statement.text)
        return is_gone and _REMOVABLE.match(operation) is not None

    def _same_operand(self, old: IrOperand, new: IrOperand, user: IrStatement) -> Proof:
        expected, actual = self._old_value(old), self._new_value(new)
        verdict, model = self._refines(expected, actual)
        place = f"`{user.text.strip()}`"
        if verdict == "ok":
            return Proof("ok")
        if verdict == "poison":
            return Proof("poison", f"{old.text} is defined, but {place} reads poison in its place", old.text)
        if not set(z3util.get_vars(actual.value)) <= set(z3util.get_vars(expected.value)):
            return Proof("unknown", f"{place} reads another value in place of {old.text}", old.text)
        was, now = (model.eval(each.value, True).as_long() for each in (expected, actual))
        message = f"where {old.text} is {was:#x}, {place} reads {now:#x}"
        return Proof("wrong", message, old.text, self._replay(new, was, model))

    def _replay(self, result: IrOperand, expected: int, model: z3.ModelRef) -> str:
        """The new statements that lead to `result`, from the model's values of all else."""
        code: dict[str, str] = {}

        def define(operand: IrOperand) -> None:
            statement = self.after.values.get(operand.text)
            if statement and self._is_new(statement) and statement.opcode != "phi":
                for source in statement.operands:
                    define(source)
                code[operand.text] = statement.text.partition(", !")[0]
            elif statement:
                value = model.eval(self._new_value(operand).value, True)
                code[operand.text] = f"  {operand.text} = bitcast i{value.size()} {value} to {operand.type}"

        define(result)
        integer = f"i{_shape(result.type).bits}"
        ending = (
            f'  %"as bits" = bitcast {result.type} {result.text} to {integer}',
            f'  %"is same" = icmp eq {integer} %"as bits", {expected}',
            '  ret i1 %"is same"',
        )
        return "\n".join(["define i1 @replay() {", *code.values(), *ending, "}"])

    def _edges_into(self, phi: IrStatement) -> Iterator[Proof]:
        old = self._namesake(phi)
        sources = dict(zip(old.incoming, old.operands, strict=True))
        for operand, block in zip(phi.operands, phi.incoming, strict=True):
            expected, actual = _placed(self._old_value(sources[block]), old, phi), self._new_value(operand)
            verdict, _ = self._refines(expected, actual)
            if verdict == "ok" and _claims(old, phi, "packed"):
                verdict, _ = self._refines(
                    _Bits(actual.value, _constant(0, actual.value.size()).poison), actual
                )
            if verdict == "poison":
                yield Proof(
                    "poison", f"{phi.name} gets poison from {block}, where {old.name} is defined", old.name
                )
            elif verdict == "wrong":
                yield Proof("unknown", f"{phi.name} does not hold {old.name} coming from {block}", old.name)

    def _namesake(self, phi: IrStatement) -> IrStatement:
        name = phi.name or ""
        namesakes = [each for each in self.before.blocks[phi.block] if name.startswith(f"{each.name}.")]
        old = max(namesakes, key=lambda each: len(each.name or ""), default=None)
        if old is None or old.opcode != "phi" or set(old.incoming) != set(phi.incoming):
            raise _Undecided(f"{name} is not named after a PHI that it replaces")
        return old

    def _refines(self, expected: _Bits, actual: _Bits) -> tuple[str, z3.ModelRef]:
        for verdict, bad in (
            ("wrong", (expected.value ^ actual.value) & ~actual.poison),
            ("poison", actual.poison),
        ):
            claim = z3.simplify(bad & ~expected.poison != 0)
            if z3.is_false(claim):
                continue
            solver = z3.Tactic("qfbv", context()).solver()
            solver.add(claim)
            answer = check(solver, min(self.budget.seconds_left, 60))
            if answer == z3.unknown:
                raise _Undecided("Z3 ran out of time")
            if answer == z3.sat:
                return verdict, solver.model()
        return "ok", None

    def _old_value(self, operand: IrOperand) -> _Bits:
        shape = _shape(operand.type)
        if (lanes := constant_lanes(operand.text, shape.lanes)) is not None:
            return _join([_constant(lane, shape.width) for lane in lanes])
        return _unknown(f"{operand.type} {operand.text}", shape, self.poison)

    def _new_value(self, operand: IrOperand) -> _Bits:
        statement = self.after.values.get(operand.text)
        if statement is None or not self._is_new(statement):
            return self._old_value(operand)
        if operand not in self.known:
            if operand in self.open:
                raise _Undecided(f"{operand.text} is defined by itself")
            self.open.add(operand)
            bits = self._assumed(statement) if statement.opcode == "phi" else self._moved(statement)
            self.known[operand] = bits if self.poison else _frozen(bits)
        return self.known[operand]

    def _assumed(self, phi: IrStatement) -> _Bits:
        """Only what the edges prove: the old bits where they were defined, and nothing of the rest."""
        old, shape = self._namesake(phi), _shape(phi.type)
        held = _placed(self._old_value(IrOperand(old.name or "", old.type)), old, phi)
        if _claims(old, phi, "packed"):
            return _frozen(held)
        # A lane is poison as a whole, so one defined bit makes it defined.
        lanes = [
            _Bits(each.value, _filled(each.poison == -1, shape.width)) for each in held.lanes(shape.width)
        ]
        return _Bits(_arbitrary_where(held), _join(lanes).poison)

    def _moved(self, statement: IrStatement) -> _Bits:
        opcode, shape = statement.opcode, _shape(statement.type)
        if re.search(rf"= {opcode} (nuw|nsw|nneg) ", statement.text):
            raise _Undecided(f"{statement.name} has a flag that may make it poison")
        if opcode not in (
            "freeze",
            "bitcast",
            "trunc",
            "zext",
            "shufflevector",
            "extractelement",
            "insertelement",
        ):
            raise _Undecided(f"{statement.name} does more than move bits")
        sources = [self._new_value(operand) for operand in statement.operands]
        if opcode == "freeze":
            return _frozen(sources[0])
        if opcode == "bitcast":
            return _lanewise(sources[0].lanes(shape.width)) if self.poison else sources[0]
        lanes = sources[0].lanes(_shape(statement.operands[0].type).width)
        if opcode == "trunc":
            lanes = [lane.part(0, shape.width) for lane in lanes]
        elif opcode == "zext":
            lanes = [_join([lane, _constant(0, shape.width - lane.value.size())]) for lane in lanes]
        elif opcode == "shufflevector":
            lanes += sources[1].lanes(shape.width)
            lanes = [_constant(None, shape.width) if pick is None else lanes[pick] for pick in statement.mask]
        elif opcode == "extractelement":
            lanes = [lanes[_index(statement, len(lanes))]]
        else:
            lanes[_index(statement, len(lanes))] = sources[1]
        return _lanewise(lanes) if opcode == "zext" and self.poison else _join(lanes)


def _lanewise(lanes: list[_Bits]) -> _Bits:
    """One poison bit makes its whole lane poison."""
    return _join([_Bits(lane.value, _filled(lane.poison != 0, lane.value.size())) for lane in lanes])


def _claims(old: IrStatement, new: IrStatement, form: Form) -> bool:
    return (new.name or "").startswith(f"{old.name}.{form}")


def _placed(bits: _Bits, old: IrStatement, new: IrStatement) -> _Bits:
    """The bits of the `old` PHI where the `new` one holds them, and poison in all its other bits."""
    was, now = _shape(old.type), _shape(new.type)
    parts = bits.lanes(was.width) if _claims(old, new, "spread") else [bits]
    spare = now.bits // len(parts) - parts[0].value.size()
    if spare < 0:
        raise _Undecided(f"{new.name} cannot hold {old.name}")
    return _join([_join([part, _constant(None, spare)]) if spare else part for part in parts])


def _outline(statement: IrStatement) -> str:
    """The statement without the values that it reads, and without numbers that the printer gives."""
    text = renamed(statement.text, {each.text: "%" for each in statement.operands if each.type != "label"})
    return re.sub(r"([!#])\d+", r"\1", text)


def _shape(type_: str) -> IntegerShape:
    shape = shape_of(type_)
    if shape is None:
        raise _Undecided(f"a value of type {type_} has changed")
    return shape


def _index(statement: IrStatement, lanes: int) -> int:
    index = (constant_lanes(statement.operands[-1].text, 1) or [None])[0]
    if index is None or not 0 <= index < lanes:
        raise _Undecided(f"{statement.name} has no constant index")
    return index


@cached_per_thread
def _unknown(name: str, shape: IntegerShape, may_be_poison: bool) -> _Bits:
    value = z3.BitVec(name, shape.bits, context())
    if not may_be_poison:
        return _Bits(value, _constant(0, shape.bits).value)
    flags = [_filled(z3.Bool(f"{name} poison {lane}", context()), shape.width) for lane in range(shape.lanes)]
    return _Bits(value, z3.Concat(flags[::-1]) if flags[1:] else flags[0])


@cached_per_thread
def _constant(value: int | None, width: int) -> _Bits:
    return _Bits(*(z3.BitVecVal(each, width, context()) for each in (value or 0, -(value is None))))


def _filled(condition: z3.BoolRef | bool, width: int) -> z3.BitVecRef:
    return z3.If(condition, _constant(-1, width).value, _constant(0, width).value)


def _arbitrary_where(bits: _Bits) -> z3.BitVecRef:
    """The value, with any bits at all where it is poison."""
    return z3.simplify(bits.value & ~bits.poison | z3.FreshConst(bits.value.sort()) & bits.poison)


def _frozen(bits: _Bits) -> _Bits:
    return _Bits(_arbitrary_where(bits), _constant(0, bits.value.size()).value)


def _join(parts: list[_Bits]) -> _Bits:
    if len(parts) == 1:
        return parts[0]
    columns = ([each.value for each in parts], [each.poison for each in parts])
    return _Bits(*(z3.simplify(z3.Concat(column[::-1])) for column in columns))
