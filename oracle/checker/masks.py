"""Which lane masks have no lane but those that were on at the start, and which have all of those."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from shadowfill.ir.instruction import Operand, Register
from shadowfill.oracle.checker.conditions import EXEC
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.forms import is_status_bit

# A scalar register, or a VGPR and the lane to which one was spilled.
_Holder = Register | tuple[Register, int | float | None]
# A holder, and which half of a lane mask is in it.
_Half = tuple[_Holder, int]
Confined = frozenset[_Half]
_Pair = tuple[Register, ...]
_Cover = frozenset[_Pair]

_EXEC_HALVES = frozenset(zip(EXEC, (0, 1), strict=True))
_EXEC_ALONE: _Cover = frozenset({EXEC})
# An `else` or a loop that lanes leave one by one adds a mask to a cover.
_LARGEST_COVER, _MOST_COVERS = 6, 48


@dataclass(frozen=True)
class Masks:
    """`confined` masks have no lane that was off. The masks of one of the `covers` have all the others."""

    confined: Confined = _EXEC_HALVES
    covers: frozenset[_Cover] = frozenset({_EXEC_ALONE})

    @property
    def wakes_lanes(self) -> bool:
        return not self.confined >= _EXEC_HALVES

    @property
    def is_as_at_entry(self) -> bool:
        return _EXEC_ALONE in self.covers and not self.wakes_lanes

    def joined(self, other: "Masks") -> "Masks":
        covers = (one | another for one, another in product(self.covers, other.covers))
        return self if self == other else Masks(self.confined & other.confined, _smallest(covers))

    def of_exec_alone(self) -> "Masks":
        return Masks(self.confined & _EXEC_HALVES, self.covers & {_EXEC_ALONE})

    def after(self, effects: Effects) -> "Masks":
        kept = (half for half in self.confined if not _is_overwritten(half[0], effects))
        confined = frozenset((*kept, *_confined_results(effects, self.confined)))
        held = frozenset[_Pair]().union(*self.covers)
        heirs = {pair: [*_heirs(pair, effects)] for pair in held}
        if all(ways == [{pair}] for pair, ways in heirs.items()):
            return Masks(confined, self.covers)
        ways = (way for cover in self.covers for way in product(*map(heirs.__getitem__, cover)))
        return Masks(confined, _smallest(frozenset[_Pair]().union(*way) for way in ways))


UNKNOWN_MASKS = Masks(frozenset(), frozenset())


def writes_lane(effects: Effects) -> bool:
    return effects.opcode == "v_writelane_b32"


def _smallest(covers: Iterable[_Cover]) -> frozenset[_Cover]:
    found: list[_Cover] = []
    for cover in sorted(set(covers), key=lambda cover: (len(cover), sorted(cover))):
        if len(cover) <= _LARGEST_COVER and not any(smaller <= cover for smaller in found):
            found.append(cover)
    return frozenset(found[:_MOST_COVERS])


def _heirs(pair: _Pair, effects: Effects) -> Iterator[set[_Pair]]:
    """Sets of masks that together have, after the instruction, all lanes that `pair` had before it."""
    operands, saves = effects.instruction.operands, effects.opcode.endswith("saveexec_b64")

    def copies(old: _Pair) -> list[_Pair]:
        kept = [old] if old and effects.write_set.isdisjoint(old) else []
        return [*kept, operands[0].registers] if saves and old == EXEC else kept

    yield from ({copy} for copy in copies(pair))
    opcode = effects.opcode.replace("_saveexec", "")
    if opcode not in ("s_mov_b64", "s_or_b64", "s_xor_b64", "s_andn2_b64"):
        return
    result, sources = (EXEC if saves else operands[0].registers), [*map(_mask_in, operands[1:])]
    sources += [EXEC] * saves
    if opcode in ("s_mov_b64", "s_or_b64"):
        yield from [{result}] * (pair in sources)
    elif pair == sources[0]:
        yield from ({result, copy} for copy in copies(sources[1]))
    elif pair == sources[1] and opcode == "s_xor_b64":
        yield from ({result, copy} for copy in copies(sources[0]))


def _mask_in(operand: Operand) -> _Pair:
    return () if is_status_bit(operand) else operand.registers


def _is_overwritten(holder: _Holder, effects: Effects) -> bool:
    if isinstance(holder, str):
        return holder in effects.write_set
    register, lane = holder
    if register not in effects.write_set:
        return False
    return not writes_lane(effects) or effects.instruction.operands[2].constant in (lane, None)


def _confined_results(effects: Effects, confined: Confined) -> Iterator[_Half]:
    operands, opcode = effects.instruction.operands, effects.opcode
    for half in (0, 1):
        if opcode.startswith("v_cmp"):  # it clears the bits of lanes that are off
            if (EXEC[half], half) in confined:
                yield from ((register, half) for register in effects.writes[half::2])
        elif opcode.endswith("saveexec_b64"):
            saved, given = (EXEC[half], half) in confined, _holds(operands[1], half, confined)
            yield from [(operands[0].registers[half], half)] * saved
            yield from [(EXEC[half], half)] * _combined(opcode.replace("_saveexec", ""), given, saved)
        elif opcode.startswith("s_") and opcode.endswith("_b64") and len(effects.writes) > 1:
            yield from [(effects.writes[half], half)] * _made(effects, half, confined)
        elif opcode in ("v_writelane_b32", "v_readlane_b32") and operands[2].constant is not None:
            result, source = (operand.registers for operand in operands[:2])
            lane = operands[2].constant
            if writes_lane(effects) and source and (source[0], half) in confined:
                yield (result[0], lane), half
            elif not writes_lane(effects) and ((source[0], lane), half) in confined:
                yield result[0], half


def _made(effects: Effects, half: int, confined: Confined) -> bool:
    sources = effects.instruction.operands[1:]
    return _combined(effects.opcode, *(_holds(source, half, confined) for source in sources))


def _combined(opcode: str, *sources: bool) -> bool:
    """Whether the result is confined, given which of the sources are."""
    if opcode in ("s_mov_b64", "s_or_b64", "s_xor_b64", "s_cselect_b64"):
        return all(sources)
    return any(sources) if opcode == "s_and_b64" else opcode == "s_andn2_b64" and sources[0]


def _holds(operand: Operand, half: int, confined: Confined) -> bool:
    pair = _mask_in(operand)
    return operand.constant == 0 or (len(pair) == 2 and (pair[half], half) in confined)
