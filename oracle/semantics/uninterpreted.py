"""An instruction as an uninterpreted function of its true inputs, whatever its registers and encoding."""

import re
from collections.abc import Hashable
from contextlib import suppress
from functools import lru_cache

from shadowfill.ir.instruction import Register
from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.operands import NotModelled, Read, literal
from shadowfill.oracle.semantics.terms import Term, apply, constant
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.forms import is_status_bit
from shadowfill.targets.amdgpu.rules import rules_of

# Elsewhere, what a constant means depends on the operand's type, so it is no stand-in for a register.
_DWORD_OPCODE = re.compile(r"[vs]_(?!.*(16|64|pk|mfma|dot|mix|[fb][fp]\d\b))\w+_[biuf]32")
# Not `s_min` and `s_max`, whose SCC says which operand they took.
_COMMUTATIVE = re.compile(
    r"(v_(min|max)|[vs]_(mul_hi|mul_lo|add|add_co|addc_co|and|or|xor|xnor))3?_[biuf]\d\d"
)
_ZERO_BY_DEFAULT = re.compile(r"offset[01]?|op_sel|neg_lo|neg_hi|cbsz|abid|blgp|clamp")
_PLAIN = (False, False, False)


def operation(effects: Effects, read: Read, context: tuple[Term, ...] = ()) -> Term:
    """All that it writes, dword after dword. `context` holds further inputs, such as the state of memory."""
    inputs, shape, commutes = _signature(effects)
    args = [read(each) if isinstance(each, str) else each for each in inputs]
    return apply(effects.opcode, (*args, *context), 32 * max(1, len(effects.writes)), shape, commutes)


@lru_cache(maxsize=8192)
def _signature(effects: Effects) -> tuple[tuple[Register | Term, ...], Hashable, bool]:
    """Its inputs, all else that its results depend on, and whether the first two inputs commute."""
    instruction = effects.instruction
    fields = {field.operand: field for field in effects.fields}
    inputs: list[Register | Term] = []
    forms: list[Hashable] = []
    for index, operand in enumerate(instruction.operands):
        flags = (operand.neg, operand.abs, operand.sext)
        if index in fields:
            inputs += fields[index].reads
            if fields[index].reads:
                forms.append((operand.text if is_status_bit(operand) else len(fields[index].reads), flags))
        elif operand.constant is None:
            forms.append((operand.text, flags))
        else:
            value, form = _constant(effects.opcode, operand.constant)
            inputs.append(value)
            forms.append((form, flags))
    always = rules_of(effects.opcode).reads
    # What is left is a VCC that the text may name or omit, or M0 or MODE.
    if omitted := [register for register in effects.reads if register not in (*inputs, *always)]:
        inputs += omitted
        forms.append((len(omitted), _PLAIN))
    modifiers = [
        (name, value)
        for name, value in sorted(instruction.modifiers.items())
        if not (_ZERO_BY_DEFAULT.fullmatch(name) and not (any(value) if isinstance(value, tuple) else value))
    ]
    commutes = (
        bool(_COMMUTATIVE.fullmatch(effects.opcode))
        and Trait.DPP not in effects.traits
        and not modifiers
        and forms[:2] == [(1, _PLAIN)] * 2
        and len(forms) == 2 + ("3_" in effects.opcode or "addc" in effects.opcode)
    )
    return (*inputs, *always), (*forms, *modifiers), commutes


def _constant(opcode: str, number: int | float) -> tuple[Term, Hashable]:
    if _DWORD_OPCODE.fullmatch(opcode):
        with suppress(NotModelled):
            return literal(number, 32), 1
    if isinstance(number, int):
        return constant(number, 64), "integer"
    return constant(FORMATS[64].encode(number), 64), "float"
