"""What the branches further along a path demand of the scalar registers, carried backwards.

A path whose demands contradict each other cannot run. A demand that cannot be carried exactly is dropped,
so no path that can run is refused. The registers that it drew on are kept: if another branch draws on them
too, the two may exclude each other in a way that is not seen here.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from shadowfill.ir.instruction import Operand, Register
from shadowfill.targets.amdgpu.effects import Effects, Trait

_SIZE, _SIGN = 1 << 32, 1 << 31
_COMPARE = re.compile(r"s_cmp(k?)_(eq|lg|lt|le|gt|ge)_([iu])32")
_BRANCH = re.compile(r"s_cbranch_(scc|vcc|exec)(0|1|z|nz)")
_FLAGS = {"scc": ("scc",), "vcc": ("vcc_lo", "vcc_hi"), "exec": ("exec_lo", "exec_hi")}
_ADDS = {"s_add_i32": 1, "s_add_u32": 1, "s_sub_i32": -1, "s_sub_u32": -1}
# Of 0 for less, 1 for equal and 2 for greater.
_ORDERS = {"eq": {1}, "lg": {0, 2}, "lt": {0}, "le": {0, 1}, "gt": {2}, "ge": {1, 2}}

# Half-open, disjoint and sorted.
Ranges = tuple[tuple[int, int], ...]


class Fact(NamedTuple):
    """`about` is "value", "flag", the "order" of two registers as `i` or `u`, a bit test, or "loose"."""

    about: str
    registers: tuple[Register, ...]
    allowed: Ranges = ()


class Facts(NamedTuple):
    known: frozenset[Fact] = frozenset()
    are_doubtful: bool = False


def branch_fact(branch: Effects, is_taken: bool) -> Fact | None:
    match = _BRANCH.fullmatch(branch.opcode)
    if match is None:
        return None
    is_set = is_taken == (match[2] in ("1", "nz"))
    return Fact("flag", _FLAGS[match[1]], _points([is_set]))


def before(code: Sequence[Effects], facts: Facts, branch: Fact | None) -> Facts | None:
    """At the top of a block, from those at its end and its own `branch`; None if they cannot hold."""
    state = _with(facts, branch) if branch else facts
    for effects in reversed(code):
        if state is None or not state.known:
            break
        if Trait.OPAQUE in effects.traits or Trait.INDEXING in effects.traits:
            return Facts(are_doubtful=True)
        if hit := [fact for fact in state.known if not effects.write_set.isdisjoint(fact.registers)]:
            state = state._replace(known=state.known.difference(hit))
            for fact in filter(None, (_carried(fact, effects) for fact in sorted(hit))):
                state = state and _with(state, fact)
    return state


def narrowed_before(code: Sequence[Effects], facts: Facts, branch: Fact | None) -> Facts | None:
    """As `before`, but the branch can only narrow or refute what is known already."""
    joint, alone = before(code, facts, branch), before(code, facts, None)
    if joint is None or alone is None:
        return None
    subjects = {fact[:2] for fact in alone.known if fact.about != "loose"}
    return Facts(frozenset(fact for fact in joint.known if fact[:2] in subjects))


def _with(facts: Facts, new: Fact) -> Facts | None:
    alike = [old for old in facts.known if old[:2] == new[:2] and new.about != "loose"]
    for old in alike:
        new = new._replace(allowed=_common(old.allowed, new.allowed))
    if not new.allowed and new.about != "loose":
        return None
    if not new.registers:
        return facts
    others = facts.known.difference(alike)
    is_entangled = any(not {*old.registers}.isdisjoint(new.registers) for old in others)
    return Facts(others | {new}, facts.are_doubtful or is_entangled)


def _carried(fact: Fact, writer: Effects) -> Fact | None:
    """What must hold before the writer for the fact to hold after it."""
    operands = writer.instruction.operands
    if fact.about == "flag" and fact.registers == ("scc",):
        exact = _tested(writer, fact.allowed == _points([True]))
    else:
        exact = _copied(fact, writer.opcode, operands) if fact.about == "value" else None
    if exact:
        return exact
    # Lanes' masks and loaded values are taken to be free.
    is_scalar = Trait.SALU in writer.traits and "exec_lo" not in writer.write_set
    sources = {*(writer.reads if is_scalar else ())} - {*_FLAGS["exec"]}
    registers = sources | ({*fact.registers} - writer.write_set)
    return Fact("loose", (*sorted(registers),)) if registers else None


def _tested(compare: Effects, holds: bool) -> Fact | None:
    operands = compare.instruction.operands
    if compare.opcode.startswith("s_bitcmp") and _is_one(operands[0]) and _number(operands[1]) is not None:
        is_set = holds == compare.opcode.startswith("s_bitcmp1")
        return Fact(f"bit {operands[1].constant}", operands[0].registers, _points([is_set]))
    match = _COMPARE.fullmatch(compare.opcode)
    if match is None:
        return None
    orders = _ORDERS[match[2]] if holds else {0, 1, 2} - _ORDERS[match[2]]
    left, right = operands
    if not _is_one(left) or (_is_one(right) and right.registers < left.registers):
        left, right, orders = right, left, {2 - order for order in orders}
    if _is_one(left) and _is_one(right):
        return Fact(f"order {match[3]}", left.registers + right.registers, _points(orders))
    number = _number(right)
    if number is None or not _is_one(left):
        return None
    if match[1]:  # 16 bits, extended by their type
        number = (number + 0x8000) % 0x10000 - 0x8000 if match[3] == "i" else number % 0x10000
    bias = _SIGN * (match[3] == "i")
    pivot = (number + bias) % _SIZE
    parts = ((0, pivot), (pivot, pivot + 1), (pivot + 1, _SIZE))
    return Fact("value", left.registers, _shifted([parts[order] for order in orders], bias))


def _copied(fact: Fact, opcode: str, operands: Sequence[Operand]) -> Fact | None:
    if opcode not in ("s_mov_b32", *_ADDS) or operands[0].registers != fact.registers:
        return None
    addend = _number(operands[2]) if opcode in _ADDS else 0
    if addend is None:
        return None
    allowed = _shifted(fact.allowed, -addend * _ADDS.get(opcode, 0))
    if (number := _number(operands[1])) is not None:
        return Fact("value", (), _common(allowed, _points([number])))
    return Fact("value", operands[1].registers, allowed) if _is_one(operands[1]) else None


def _is_one(operand: Operand) -> bool:
    return len(operand.registers) == 1 and operand.registers[0][1:].isdigit()


def _number(operand: Operand) -> int | None:
    return operand.constant % _SIZE if isinstance(operand.constant, int) and not operand.neg else None


def _points(values: Iterable[int]) -> Ranges:
    return (*((value, value + 1) for value in sorted(map(int, values))),)


def _shifted(ranges: Iterable[tuple[int, int]], by: int) -> Ranges:
    by %= _SIZE
    twice = [(low + by - lap, high + by - lap) for low, high in ranges for lap in (0, _SIZE)]
    return _common((*twice,), ((0, _SIZE),))


def _common(one: Ranges, other: Ranges) -> Ranges:
    pairs = ((max(a, c), min(b, d)) for a, b in one for c, d in other)
    return (*sorted((low, high) for low, high in pairs if low < high),)
