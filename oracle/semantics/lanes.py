"""Z3's model of a split: two halves that read at once, against the same two one after the other.

The arithmetic is an uninterpreted function, so a proof holds in every rounding and denormal mode.
The model shares nothing with the terms by which the checker proves the written split again.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count

import z3

from shadowfill.oracle.semantics.operands import selector
from shadowfill.oracle.semantics.smt import Expression
from shadowfill.oracle.semantics.z3_context import check, context
from shadowfill.targets.amdgpu.effects import Effects

_SIGN = 1 << 31


@dataclass(frozen=True)
class _Half:
    """`result` and `sources` are places in one array of dwords; a constant has a place of its own."""

    function: str
    result: Expression
    sources: Sequence[Expression]
    negated: Sequence[Expression]

    def value(self, registers: Expression) -> Expression:
        dwords = [registers[source] for source in self.sources]
        inputs = [z3.If(negated, x ^ _SIGN, x) for x, negated in zip(dwords, self.negated, strict=True)]
        return z3.Function(self.function, *[z3.BitVecSort(32, context())] * (len(inputs) + 1))(*inputs)


def _always_agree(packed: Sequence[_Half], split: Sequence[_Half], *premises: Expression) -> bool:
    start = together = apart = z3.Array("registers", z3.IntSort(context()), z3.BitVecSort(32, context()))
    for half in packed:
        together = z3.Store(together, half.result, half.value(start))
    for half in split:
        apart = z3.Store(apart, half.result, half.value(apart))
    solver = z3.SimpleSolver(context())
    solver.add(*premises, together != apart)
    return bool(check(solver) == z3.unsat)


def stands_in(packed: Effects, code: Sequence[Effects]) -> bool:
    """Whether the plain f32 instructions of `code`, in that order, do what `packed` does."""
    places = defaultdict[str, int](count().__next__)
    if any(each.instruction.modifiers.keys() - {"clamp"} for each in code):
        return False
    if any(operand.abs for each in code for operand in each.instruction.operands):
        return False
    halves = [_packed_half(packed, high, places) for high in (0, 1)]
    return _always_agree(halves, [_plain(each, places) for each in code])


def _function(effects: Effects) -> str:
    return effects.opcode.replace("_pk_", "_") + " clamp" * bool(effects.instruction.modifiers.get("clamp"))


def _packed_half(effects: Effects, high: int, places: Mapping[str, int]) -> _Half:
    instruction = effects.instruction
    result, *sources = instruction.operands
    select, negate = ("op_sel_hi", "neg_hi") if high else ("op_sel", "neg_lo")
    names = [
        (source.registers or (source.text, f"above {source.text}"))[
            selector(instruction, select, index, high)
        ]
        for index, source in enumerate(sources)
    ]
    negated = [bool(selector(instruction, negate, index)) for index in range(len(sources))]
    return _Half(
        _function(effects), places[result.registers[high]], [places[name] for name in names], negated
    )


def _plain(effects: Effects, places: Mapping[str, int]) -> _Half:
    operands = effects.instruction.operands
    result, *sources = (places[(*operand.registers, operand.text)[0]] for operand in operands)
    return _Half(_function(effects), result, sources, [operand.neg for operand in operands[1:]])


def is_safe_without_clobber(source_count: int, *, high_first: bool, guarded: int | None = None) -> bool:
    """Proves, for all registers, selectors and negations at once, that an order is legal if the second
    half does not read the first half's result. Only the first `guarded` sources are held to that.
    """
    result, *pairs = (z3.Int(f"pair{index}", context()) for index in range(source_count + 1))
    halves = [
        _Half(
            "arithmetic",
            result + high,
            [
                pair + z3.If(z3.Bool(f"select{high}.{index}", context()), 1, 0)
                for index, pair in enumerate(pairs)
            ],
            [z3.Bool(f"negate{high}.{index}", context()) for index in range(source_count)],
        )
        for high in (0, 1)
    ]
    first, second = halves[::-1] if high_first else halves
    unread = (source != first.result for source in second.sources[:guarded])
    return _always_agree(halves, [first, second], *unread)
