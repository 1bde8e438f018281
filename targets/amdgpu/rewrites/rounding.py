"""Takes the shift out of a rounding to bf16, which chips before gfx950 spell out for each element.

The code rounds in the high half of a register, shifts that down, picks another value for a NaN, and packs two
low halves with `v_perm_b32`. Another selector packs the high halves, and then nothing needs shifting.
"""

from collections.abc import Iterator, Mapping
from functools import cache

from shadowfill.ir.instruction import Register
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.rewrites.entry_values import Value, values_of
from shadowfill.targets.amdgpu.rewrites.lifting import lift_text
from shadowfill.targets.amdgpu.rewrites.loop_site import is_plain, moved_constant
from shadowfill.targets.amdgpu.rewrites.ssa import Edit, Operation, SsaLoop, Word

_HALF = 16
_LOW_BYTES = {0, 1, 4, 5}  # as a selector names them
_TO_HIGH_BYTES = 0x02020202


def unshifted(loop: SsaLoop, machine: Machine, at_entry: Mapping[Register, Value]) -> Iterator[Edit]:
    made = {word: value.maker for word, value in values_of(loop, at_entry).items()}
    constants = {word: moved_constant(maker) for word, maker in made.items() if maker}
    constants |= {word: moved_constant(each.effects) for word, each in loop.maker.items() if each.is_pure}

    @cache
    def holder(value: int) -> Operation:
        return lift_text(machine, f"s_mov_b32 s0, {value:#x}", {})

    @cache
    def raised(word: Word) -> Operation:
        return lift_text(machine, f"v_lshlrev_b32_e32 v0, {_HALF}, v0", {"v0": word})

    def made_by(word: Word | None, opcode: str, user: Operation | None = None) -> Operation | None:
        found = loop.maker.get(word) if word else None
        if not (word and found and found.is_pure and found.effects.opcode == opcode):
            return None
        is_free = all(port.files for port in found.ports if port.operand in (0, 1, 2))
        return found if is_free and is_plain(found.effects) and loop.users[word] == [user] else None

    def in_high_half(word: Word | None, user: Operation) -> Edit | None:
        choice = made_by(word, "v_cndmask_b32", user)
        for shifted, other in ((1, 2), (2, 1)) if choice else ():
            assert choice
            low, nan = choice.source(shifted), choice.source(other)
            shift = made_by(low, "v_lshrrev_b32", choice)
            if low and shift and _shifts_by_half(shift) and nan in loop.invariant and nan.home[0] != "s":
                new = raised(nan)
                same = {low: shift.sources[0], nan: new.results[0]}
                return Edit(replaced={choice: [choice.reading(same)]}, before=[new])
        return None

    for pack in loop.body:
        if not (pack.effects.opcode == "v_perm_b32" and pack.is_pure and is_plain(pack.effects)):
            continue
        word = pack.source(3)
        selector = constants.get(word) if word else None
        if (
            not word
            or word.home[0] != "s"
            or selector is None
            or not _LOW_BYTES.issuperset(selector.to_bytes(4, "little"))
        ):
            continue
        first, second = (in_high_half(pack.source(operand), pack) for operand in (1, 2))
        if first and second:
            new = holder(selector + _TO_HIGH_BYTES)
            replaced = {**first.replaced, **second.replaced, pack: [pack.reading({word: new.results[0]})]}
            yield Edit(replaced=replaced, before=[*first.before, *second.before, new])


def _shifts_by_half(shift: Operation) -> bool:
    _, amount, value = shift.effects.instruction.operands
    return amount.constant == _HALF and value.text[0] == "v" and len(shift.sources) == 1
