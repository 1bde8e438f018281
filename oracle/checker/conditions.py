"""The scalar idioms by which code sets lane masks and tests conditions, so that each has one form."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from shadowfill.ir.instruction import Register
from shadowfill.oracle.semantics.amdgpu import results
from shadowfill.oracle.semantics.terms import Term, constant, integer
from shadowfill.targets.amdgpu.effects import Effects

EXEC = ("exec_lo", "exec_hi")

_NEGATED_COMPARE = re.compile(r"(s_cmpk?)_(lg|ge|gt)_([iu]\d\d)")
_OPPOSITES = {"lg": "eq", "ge": "lt", "gt": "le"}
_ONE, _ZERO, _ALL = constant(1), constant(0), constant(-1)


@dataclass(frozen=True)
class Condition:
    """A branch goes to `targets[0]` if `value` is zero, else to `targets[1]`."""

    value: Term
    targets: tuple[int, ...]


def condition(tested: Sequence[Term], targets: tuple[int, ...]) -> Condition:
    """Only one of the targets is left if the outcome is known."""
    if all(term.value is not None for term in tested):
        return Condition(_ZERO, (targets[any(term.value for term in tested)],))
    if len(tested) > 1:
        return Condition(integer("umin", integer("or", *tested), _ONE), targets)
    (flag,) = tested
    if flag.op == "xor" and _ONE in flag.args:  # SCC is 0 or 1
        return Condition(flag.args[flag.args[0] is _ONE], targets[::-1])
    return Condition(flag, targets)


def normal_results(effects: Effects, read: Callable[[Register], Term]) -> dict[Register, Term]:
    if compare := _NEGATED_COMPARE.fullmatch(effects.opcode):
        opposite = replace(effects, opcode=f"{compare[1]}_{_OPPOSITES[compare[2]]}_{compare[3]}")
        return {"scc": integer("xor", results(opposite, read)["scc"], _ONE)}
    values = results(effects, read)
    operands = effects.instruction.operands
    if effects.opcode.endswith("saveexec_b64"):
        values |= zip(operands[0].registers, map(read, EXEC), strict=True)
    elif effects.opcode == "s_andn2_b64" and len(operands[1].registers) == len(operands[2].registers) == 2:
        for result, kept, cleared in zip(*(operand.registers for operand in operands), strict=True):
            if read(cleared) in (_ZERO, _ALL):
                values[result] = read(kept) if read(cleared) is _ZERO else _ZERO
    return values
