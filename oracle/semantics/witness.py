"""A counterexample that a person can read."""

from collections.abc import Mapping
from dataclasses import dataclass

from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.samples import Values
from shadowfill.oracle.semantics.terms import LANE, Term, cone, is_free

_INPUTS_SHOWN = 8


@dataclass(frozen=True)
class Number:
    """A bit pattern; `is_float` if arithmetic reads or makes it whole."""

    pattern: int
    bits: int
    is_float: bool = False

    def __str__(self) -> str:
        digits = f"0x{self.pattern:0{(self.bits + 3) // 4}x}"
        return f"{digits} ({FORMATS[self.bits].decode(self.pattern):.9g})" if self.is_float else digits


@dataclass(frozen=True)
class Witness:
    """With `inputs`, `lane` gets `before` from the one code and `after` from the other.

    If `operand_of` names an opcode whose meaning is not modelled, the two are what it is given.
    """

    inputs: Mapping[str, Number]
    lane: int
    before: Number
    after: Number
    operand_of: str | None = None

    def __str__(self) -> str:
        shown = [f"{name} = {number}" for name, number in self.inputs.items()][:_INPUTS_SHOWN]
        if len(self.inputs) > len(shown):
            shown.append(f"and {len(self.inputs) - len(shown)} more")
        condition = f"with {', '.join(shown)}" if shown else "whatever the inputs"
        subject = f"an operand of {self.operand_of} is " if self.operand_of else ""
        return f"in lane {self.lane} {condition}: {subject}{self.before} before, {self.after} after"


def describe(before: Term, after: Term, values: Values) -> Witness:
    """`values` tell the two terms apart."""
    operand_of = None
    while inner := _differing_operands(before, after, values):
        operand_of = before.detail[0] if before.op == "apply" else operand_of
        before, after = inner
    old, new = ({*cone([root], into_functions=False)} for root in (before, after))
    arithmetic = [term for term in old | new if term.op.startswith("f")]
    floats = {term for user in arithmetic for term in (user, *user.args) if term.bits in FORMATS}

    def number(term: Term) -> Number:
        return Number(values[term], term.bits, term in floats)

    inputs: dict[str, Number] = {}
    # Inputs that only one side reads say most, and the newest lie nearest to the difference.
    for term in sorted(old | new, key=lambda term: (term in old and term in new, term.serial)):
        if term.op == "extract" and term.args[0].op == "apply" and term.args[0].bits > 32:
            name = f"dword {term.detail // 32} from {term.args[0].detail[0]}"
        elif is_free(term) and term is not LANE and (term.op == "symbol" or term.bits <= 32):
            name = term.detail if term.op == "symbol" else f"the result of {term.detail[0]}"
        else:
            continue
        while name in inputs:
            name += "'"
        inputs[name] = number(term)
    return Witness(inputs, values.get(LANE, 0), number(before), number(after), operand_of)


def _differing_operands(before: Term, after: Term, values: Values) -> tuple[Term, Term] | None:
    """Where both are one uninterpreted function, or one part of it, the first arguments that differ."""
    if (before.op, before.detail, len(before.args)) != (after.op, after.detail, len(after.args)):
        return None
    if before.op == "select" and before.args[0] is after.args[0]:
        taken = 1 if values[before.args[0]] else 2
        return before.args[taken], after.args[taken]
    if before.op == "apply" or (before.op == "extract" and before.args[0].op == after.args[0].op == "apply"):
        pairs = zip(before.args, after.args, strict=True)
        return next(((old, new) for old, new in pairs if values[old] != values[new]), None)
    return None
