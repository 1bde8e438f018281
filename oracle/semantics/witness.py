"""A counterexample that a person can read."""

from collections.abc import Mapping
from dataclasses import dataclass

from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.replay import Replay
from shadowfill.oracle.semantics.samples import is_input
from shadowfill.oracle.semantics.terms import LANE, Term, cone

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

    The other lanes have the same inputs, unless the `inputs_vary`.
    """

    inputs: Mapping[str, Number]
    lane: int
    before: Number
    after: Number
    inputs_vary: bool = False

    def __str__(self) -> str:
        shown = [f"{name} = {number}" for name, number in self.inputs.items()][:_INPUTS_SHOWN]
        if len(self.inputs) > len(shown):
            shown.append(f"and {len(self.inputs) - len(shown)} more")
        condition = f"with {', '.join(shown)}" if shown else "whatever the inputs"
        if self.inputs_vary:
            condition += f" (in lane n, each VGPR is xored with 0x20001 * (n ^ {self.lane}))"
        return f"in lane {self.lane} {condition}: {self.before} before, {self.after} after"


def describe(before: Term, after: Term, run: Replay) -> Witness:
    old, new = ({*cone([root])} & run.values.keys() for root in (before, after))
    arithmetic = [term for term in old | new if term.op.startswith("f")]
    floats = {term for user in arithmetic for term in (user, *user.args) if term.bits in FORMATS}

    def number(term: Term) -> Number:
        return Number(run.values[term], term.bits, term in floats)

    inputs: dict[str, Number] = {}
    # Inputs that only one side reads say most, and the newest lie nearest to the difference.
    for term in sorted(old | new, key=lambda term: (term in old and term in new, term.serial)):
        if is_input(term) and term is not LANE:
            name = term.detail if term.op == "symbol" else f"the result of {term.detail[0]}"
            while name in inputs:
                name += "'"
            inputs[name] = number(term)
    return Witness(inputs, run.lane, number(before), number(after), run.inputs_vary)
