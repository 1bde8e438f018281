"""Whether it can be told which floating-point exceptions a function raises.

Then each instruction that may raise one is an event: AFTER must run it on the same operands, in the same
lanes and between the same fences.
"""

import re

from shadowfill.ir.amdgpu.syntax import parse_integer
from shadowfill.ir.instruction import Operand
from shadowfill.oracle.checker.segments import Side
from shadowfill.oracle.semantics.mode import set_mode
from shadowfill.oracle.semantics.terms import constant, extract, symbol
from shadowfill.targets.amdgpu.effects import Effects, Trait

_ON_FLOATS = re.compile(r".*_b?f(16|32|64)(_.*)?")
_NAMED = re.compile(r"hwreg\(\s*(\w+).*")
_TRAP_STATUS = 3
# The bits of MODE that make an exception trap: the first, and how many.
_ENABLES = 12, 9


def may_raise(effects: Effects) -> bool:
    is_arithmetic = Trait.VALU in effects.traits and Trait.MATRIX not in effects.traits
    return is_arithmetic and bool(_ON_FLOATS.fullmatch(effects.opcode))


def shows_exceptions(side: Side) -> bool:
    if any(value for name, value in side.function.descriptor.items() if name.startswith("exception_")):
        return True
    return any(
        _is_trap_status(one.instruction.operands[1]) if one.opcode == "s_getreg_b32" else _may_enable(one)
        for one in side.code
        if one.opcode.startswith(("s_getreg", "s_setreg")) and Trait.OPAQUE not in one.traits
    )


def _is_trap_status(where: Operand) -> bool:
    named = _NAMED.fullmatch(where.text)
    if named and named[1].startswith("HW_REG_"):
        return named[1] == "HW_REG_TRAPSTS"
    number = parse_integer(named[1]) if named else where.constant
    return not isinstance(number, int) or number % 64 == _TRAP_STATUS


def _may_enable(setting: Effects) -> bool:
    if "mode" not in setting.write_set:
        return False
    where, source = setting.instruction.operands
    value = constant(source.constant) if isinstance(source.constant, int) else symbol("any value")
    mode = set_mode(constant(0), where, value)
    return mode is None or extract(mode, *_ENABLES).value != 0
