"""Integers as sums of multiples of other values, modulo 2 to the 32."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Mapping
from functools import reduce
from operator import and_, or_

from shadowfill.ir.instruction import Operand
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.rewrites.entry_values import Value
from shadowfill.targets.amdgpu.rewrites.loop_site import is_plain

ALL_BITS = 0xFFFFFFFF
ONE = None  # its multiple is the constant part
Sum = Mapping[Hashable, int]

# For each source, its factor; "<" stands for the power of 2 that the source marked "by" gives.
_FACTORS: dict[str, tuple[int | str, ...]] = {
    **dict.fromkeys(("v_mov_b32", "s_mov_b32"), (1,)),
    **dict.fromkeys(("v_add_u32", "s_add_i32", "s_add_u32"), (1, 1)),
    "v_sub_u32": (1, -1),
    "v_subrev_u32": (-1, 1),
    "v_add3_u32": (1, 1, 1),
    "v_lshlrev_b32": ("by", "<"),
    "s_lshl_b32": ("<", "by"),
    "v_lshl_add_u32": ("<", "by", 1),
    "v_add_lshl_u32": ("<", "<", "by"),
}
# These are sums too if no bit can be set in two of their parts.
_UNIONS = {
    **dict.fromkeys(("v_or_b32", "v_xor_b32", "s_or_b32"), _FACTORS["v_add_u32"]),
    "v_or3_b32": _FACTORS["v_add3_u32"],
    "v_lshl_or_b32": _FACTORS["v_lshl_add_u32"],
}
_DEEPEST = 24


def summands(effects: Effects, opcodes: Mapping[str, tuple[int | str, ...]] = _FACTORS) -> dict[int, int]:
    """The factor of each source by its operand's index, if the first result is their sum."""
    factors, sources = opcodes.get(effects.opcode, ()), effects.instruction.operands[1:]
    if not factors or not is_plain(effects) or not all(map(_is_integer, sources)):
        return {}
    amount = sources[factors.index("by")].constant if "by" in factors else 0
    if not isinstance(amount, int):
        return {}
    numbered = ((at, one) for at, one in enumerate(factors, 1) if one != "by")
    return {at: one if isinstance(one, int) else 1 << amount % 32 for at, one in numbered}


def total(parts: Iterable[tuple[Sum, int]]) -> Sum:
    """Of sums, each with a factor."""
    found: Counter[Hashable] = Counter()
    for part, factor in parts:
        found.update({name: multiple * factor for name, multiple in part.items()})
    return {name: multiple & ALL_BITS for name, multiple in found.items() if multiple & ALL_BITS}


def added_up(effects: Effects, factors: Mapping[int, int], of_operand: Callable[[int], Sum]) -> Sum:
    constants = [operand.constant for operand in effects.instruction.operands]
    return total(
        ({ONE: value} if isinstance(value := constants[at], int) else of_operand(at), factor)
        for at, factor in factors.items()
    )


class EntrySums:
    """For values from before the loop."""

    def __init__(self) -> None:
        self._sums: dict[Value, Sum] = {}
        self._bits: dict[Value, int] = {}

    def of(self, value: Value, depth: int = _DEEPEST) -> Sum:
        if value not in self._sums:
            maker, self._sums[value] = value.maker, {value: 1}
            if maker and depth and (factors := summands(maker) or self._disjoint(value, maker)):
                self._sums[value] = added_up(
                    maker, factors, lambda at: self.of(_source(value, at), depth - 1)
                )
        return self._sums[value]

    def _disjoint(self, value: Value, maker: Effects) -> dict[int, int]:
        factors = summands(maker, _UNIONS)
        parts = [self._in_operand(value, at, _DEEPEST) * factor & ALL_BITS for at, factor in factors.items()]
        return factors if sum(parts) == reduce(or_, parts, 0) else {}

    def _in_operand(self, value: Value, at: int, depth: int) -> int:
        """The bits that may be set in it."""
        assert value.maker
        if isinstance(constant := value.maker.instruction.operands[at].constant, int):
            return constant & ALL_BITS
        if (source := _source(value, at)) not in self._bits:
            self._bits[source] = self._in_result(source, depth - 1) & ALL_BITS if depth else ALL_BITS
        return self._bits[source]

    def _in_result(self, value: Value, depth: int) -> int:
        maker = value.maker
        if not maker or not is_plain(maker) or not all(map(_is_integer, maker.instruction.operands)):
            return ALL_BITS
        operands = maker.instruction.operands
        bits = [self._in_operand(value, at, depth) for at in range(1, len(operands))]
        known = [one.constant if isinstance(one.constant, int) else None for one in operands[1:]]
        match maker.opcode, known:
            case ("v_and_b32" | "s_and_b32", _):
                return reduce(and_, bits)
            case ("v_and_or_b32", _):
                return bits[0] & bits[1] | bits[2]
            case ("v_lshrrev_b32", [int(amount), _]):
                return bits[1] >> amount % 32
            case ("s_lshr_b32", [_, int(amount)]):
                return bits[0] >> amount % 32
            case ("v_bfe_u32", [_, int(low), int(width)]):
                return bits[0] >> low % 32 & (1 << width % 32) - 1
        factors = summands(maker) or summands(maker, _UNIONS)
        parts = [bits[at - 1] * factor for at, factor in factors.items()]
        if not parts or min(factors.values()) < 0:
            return ALL_BITS
        union = reduce(or_, parts)
        is_union = maker.opcode in _UNIONS or sum(parts) == union
        return union if is_union else (1 << sum(parts).bit_length()) - (union & -union)


def _source(value: Value, at: int) -> Value:
    assert value.maker
    return value.sources.get(value.maker.instruction.operands[at].registers[0], Value())


def _is_integer(operand: Operand) -> bool:
    return isinstance(operand.constant, int) or (len(operand.registers) == 1 and operand.text[1:].isdigit())
