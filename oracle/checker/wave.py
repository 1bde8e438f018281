"""One side's registers, as instructions change them under EXEC."""

import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.conditions import EXEC, IN_STATUS, VCCZ, halves, is_vector, normal_results
from shadowfill.oracle.checker.footprints import IN_ACTIVE_LANES, IN_FIRST_LANES, Footprint
from shadowfill.oracle.checker.invariants import Registers
from shadowfill.oracle.checker.lane_sets import ALL_LANES, NO_LANES, LaneSets, ballot, inverted, own_bit
from shadowfill.oracle.checker.launch import OffLanes
from shadowfill.oracle.checker.masks import writes_lane
from shadowfill.oracle.checker.ordering import Event, is_fence
from shadowfill.oracle.semantics.amdgpu import operation
from shadowfill.oracle.semantics.terms import (
    Term,
    apply,
    concat,
    constant,
    integer,
    lane_bit,
    marked,
    select,
    symbol,
)
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.forms import VCC, is_status_bit
from shadowfill.targets.amdgpu.mir_code import IMPLICIT_DEF

_ON = constant(1, 1)
# Two undefined values may be taken to be the same one.
_UNDEFINED = apply("undef", ())
AT_ENTRY = (*map(symbol, EXEC),)
ON_AT_ENTRY = lane_bit(*AT_ENTRY)
_NO_EFFECT = frozenset({Trait.MARK, Trait.HINT, Trait.NOP, Trait.WAITCNT})
_TAKES_LANE_MASK = re.compile(r"v_(cndmask_b32|(addc|subb|subbrev)_co_u32|div_fmas_f(32|64))")
_COUNTS_LANES = re.compile(r"ds_(gws|append|consume|ordered)|buffer_store_lds")
_ALL_ON = dict(zip(EXEC, halves(ALL_LANES), strict=True))


def is_working(effects: Effects) -> bool:
    """Whether it is neither padding, nor a mark, nor a hint."""
    return _NO_EFFECT.isdisjoint(effects.traits)


@dataclass(frozen=True)
class Lanes:
    """A term is true of the lanes that were off at the start only in the `followed` registers.

    Unless any are, or the code changes EXEC, there `are_masks` to no purpose and no write is masked.
    """

    own: OffLanes
    followed: Container[Register]
    are_masks: bool
    is_kernel: bool
    sets: LaneSets


@dataclass(frozen=True)
class Guard:
    """Code runs only if the `bit` has this `value`. If EXEC is what was tested, that was the `mask`."""

    bit: Term
    value: int
    mask: Term | None


class Wave:
    """`uniform` gathers the terms that are the same in all lanes. `guards` are those of the forks entered."""

    def __init__(
        self,
        registers: Registers,
        undefined: Mapping[Effects, frozenset[Register]],
        uniform: set[Term],
        lanes: Lanes,
    ):
        self._undefined = undefined
        self.registers, self._uniform, self._lanes = dict(registers), uniform, lanes
        self.guards: tuple[Guard, ...] = ()
        self._active = _ON
        self._read_mask()

    def compute(self, effects: Effects) -> dict[Register, Term]:
        """Runs an instruction that is no event."""
        read = self._reader(effects)
        is_undefined = effects.opcode == IMPLICIT_DEF
        values = dict.fromkeys(effects.writes, _UNDEFINED) if is_undefined else self._results(effects, read)
        if effects in self._lanes.own.rejoins:
            values |= zip(EXEC, AT_ENTRY, strict=True)
        inputs = (read(register) for register in effects.reads)
        if Trait.LANEWISE in effects.traits and all(map(self._is_uniform, inputs)):
            self._uniform.update(values.values())
        if self._active is not _ON and _may_ignore_exec(effects):
            self._write_any_lanes(effects, values)
        else:
            self.write(values.items(), masked=not writes_lane(effects))
        if VCC[0] in values and VCC[1] in values:
            self.registers.update(zip(VCCZ, map(values.__getitem__, VCC), strict=True))
        return values

    def _results(self, effects: Effects, read: Callable[[Register], Term]) -> dict[Register, Term]:
        """What an op makes in one lane from that lane alone does not depend on which others are on."""
        sets = self._lanes.sets
        if not self._lanes.are_masks or Trait.VALU not in effects.traits or effects.reaches_off_lanes:
            return normal_results(effects, read, sets)
        if (inputs := _lane_masks_read(effects)) is None:
            values = normal_results(effects, read, sets)
            return {name: value if is_vector(name) else ballot(value) for name, value in values.items()}
        if effects.opcode.startswith("v_cmpx") and len(effects.writes) == 4:
            values = self._results(_plain_compare(effects), read)
            return values | dict(zip(EXEC, values.values(), strict=True))
        known = dict(_ALL_ON)
        if inputs:
            taken = sets.given(self._active, own_bit(concat(*map(read, inputs))))
            known |= zip(inputs, halves(taken), strict=True)
        if effects not in sets.known:
            sets.known.add(effects)
            sets.lanewise.add(operation(effects, read).detail)
        values = normal_results(effects, lambda register: known.get(register) or read(register), sets)
        masks = [register for register in effects.writes if not is_vector(register)]
        for pair in zip(masks[::2], masks[1::2], strict=True):
            made = concat(*map(values.__getitem__, pair))
            mask = integer("and", self._mask, ballot(made))
            if not effects.opcode.startswith("v_cmp"):  # only a compare is documented to clear the others
                others = apply("a carry in lanes that are off", (made, self._mask), 64)
                mask = integer("or", mask, integer("and", inverted(self._mask), others))
            values |= zip(pair, halves(sets.canonical(mask)), strict=True)
        return values

    def restart(self, registers: Registers) -> None:
        self.registers = dict(registers)
        self._read_mask()

    def join(self, guard: Guard, if_zero: Registers, otherwise: Registers) -> None:
        """Where the two ways of a fork meet. What is masked by an EXEC of zero needs no choice of its own."""
        sets, mask = self._lanes.sets, guard.mask
        self.registers = dict(otherwise)
        masks = (concat(*map(way.__getitem__, EXEC)) for way in (if_zero, otherwise))
        stays_empty = mask is not None and all(sets.is_within(one, mask) for one in masks)
        for register, new in otherwise.items():
            old = if_zero[register]
            if old is new or (register in EXEC and stays_empty):
                continue
            if mask and is_vector(register):
                is_unseen = (*halves(mask),) == AT_ENTRY and register not in self._lanes.followed
                if is_unseen or self._is_same_outside(mask, old, new):
                    continue
            self.registers[register] = joined = select(guard.bit, new, old)
            if not is_vector(register) or (self._is_uniform(old) and self._is_uniform(new)):
                self._uniform.add(joined)
        self._read_mask()

    def _is_same_outside(self, mask: Term, old: Term, new: Term) -> bool:
        return self._lanes.sets.outside(mask, old) is self._lanes.sets.outside(mask, new)

    def pass_over(self, code: Footprint, results: Mapping[Register, Term], first: Term) -> None:
        """Takes the `results` in as many lanes as the code has written. It began with the lanes `first`."""
        self.write(((half, results[half]) for half in EXEC if half in results), masked=False)
        for register, value in results.items():
            written, old = code.written.get(register, 0), self.registers[register]
            is_whole = not is_vector(register) or (
                first is ON_AT_ENTRY and register not in self._lanes.followed
            )
            if register not in code.needed and not (written & IN_FIRST_LANES and is_whole):
                old = select(symbol(f"whether {value} is written", 1), value, old)
                old = select(self._active, value, old) if written & IN_ACTIVE_LANES else old
                value = select(first, value, old) if written & IN_FIRST_LANES else old
            self.write([(register, value)], masked=False)

    @property
    def active(self) -> Term:
        """Whether this lane is on."""
        return self._active

    def tested(self, registers: Sequence[Register]) -> list[Term]:
        """What a branch on these registers sees."""
        terms = [*map(self._zero_flag if registers == VCC else self.registers.__getitem__, registers)]
        # A launch makes no wave without a work-item.
        return [_ON] if self._lanes.is_kernel and (*terms,) == AT_ENTRY else terms

    @property
    def has_fresh_vccz(self) -> bool:
        return all(self.registers[old] is self.registers[new] for old, new in zip(VCCZ, VCC, strict=True))

    def event(self, effects: Effects, seen: Sequence[Register] | None) -> Event:
        """What the instruction would do outside the registers, which it does not change yet.

        If its effects are not known, the registers that can be `seen` are given.
        """
        if seen is not None:
            return Event(
                effects,
                " ".join(effects.instruction.text.split()),
                (*map(self.registers.__getitem__, seen),),
                (*((*map(self.registers.__getitem__, access.base),) for access in effects.accesses),),
            )
        read = self._reader(effects)
        call = operation(effects, read)
        bases = ((*map(read, access.base),) for access in effects.accesses)
        flags = map(read, IN_STATUS if _may_read_status(effects) else ())
        return Event(effects, call.detail, (*call.args, *flags, self._runs(effects)), (*bases,))

    def is_idle(self, access: Effects) -> bool:
        """Whether it is known to have no lane, and so to do nothing but count."""
        return self._mask is NO_LANES and _is_masked(access)

    def _runs(self, effects: Effects) -> Term:
        """Whether the forks lead to it. A skip makes no difference to an access that has no lane then."""
        runs = _ON
        for guard in self.guards:
            is_idle = guard.value and guard.mask and self._lanes.sets.is_within(self._mask, guard.mask)
            if not (is_idle and (_is_masked(effects) or Trait.LANEWISE in effects.traits)):
                runs = integer("and", runs, guard.bit if guard.value else integer("xor", guard.bit, _ON))
        return runs

    def lanes_that_count(self, effects: Effects, value: Term) -> Term:
        """Whether this lane's input to an event goes anywhere: an access skips lanes that are off."""
        scalars = (self.registers[one] for one in (*effects.reads, *EXEC) if not is_vector(one))
        return self._active if _is_masked(effects) and value not in scalars else _ON

    def write(self, values: Iterable[tuple[Register, Term]], *, masked: bool = True) -> None:
        active = self._active if masked else _ON
        for register, value in values:
            if not is_vector(register):
                self._uniform.add(value)
            elif active is not _ON and (active is not ON_AT_ENTRY or register in self._lanes.followed):
                value = select(active, value, self._lanes.sets.outside(active, self.registers[register]))
            self.registers[register] = value
            if register in EXEC:
                self._read_mask()

    def _write_any_lanes(self, effects: Effects, values: Mapping[Register, Term]) -> None:
        """Nothing rests on whether a lane that is off takes the result or keeps what it had."""
        active, defined = self._active, self._lanes.own.defined[effects]
        for register, value in values.items():
            if active is ON_AT_ENTRY and register not in defined:
                self.write([(register, value)])
                continue
            old = self.registers[register]
            off = old.args[2] if old.op == "select" and old.args[0] is active else old
            self.registers[register] = select(active, value, apply(effects.opcode, (value, off)))

    def _zero_flag(self, register: Register) -> Term:
        """A half of VCC, as a reader of VCCZ sees it."""
        if register not in VCC or self.has_fresh_vccz:
            return self.registers[register]
        return apply("a stale VCCZ", map(self.registers.__getitem__, (*VCCZ, *VCC)))

    def _read_mask(self) -> None:
        self._mask = concat(*(self.registers[half] for half in EXEC))
        if self._lanes.are_masks:
            self._active = lane_bit(*(self.registers[half] for half in EXEC))

    def _is_uniform(self, term: Term) -> bool:
        return term in self._uniform or term.value is not None

    def _reader(self, effects: Effects) -> Callable[[Register], Term]:
        active, registers, given = self._active, self.registers, self._lanes.sets.given
        if effects in self._undefined:
            registers = registers | dict.fromkeys(self._undefined[effects], _UNDEFINED)
        if VCC[0] in effects.read_set and "vccz" in effects.instruction.text.lower():
            registers = registers | {half: self._zero_flag(half) for half in VCC}
        if active is _ON:
            return registers.__getitem__
        if not effects.reaches_off_lanes:
            return lambda name: given(active, registers[name]) if is_vector(name) else registers[name]
        defined = self._lanes.own.defined[effects]

        def in_any_lane(register: Register) -> Term:
            """The mark keeps it apart from a term that says nothing of lanes that were off at the start."""
            if register in defined:
                return marked("every lane", registers[register])
            is_narrowed = active is ON_AT_ENTRY and is_vector(register)
            return given(active, registers[register]) if is_narrowed else registers[register]

        return in_any_lane


@lru_cache(maxsize=256)
def _plain_compare(cmpx: Effects) -> Effects:
    """The same, but for the copy of its result that it puts in EXEC."""
    writes = (*(register for register in cmpx.writes if register not in EXEC),)
    return replace(cmpx, opcode=cmpx.opcode.replace("cmpx", "cmp"), writes=writes)


def _is_masked(access: Effects) -> bool:
    is_per_lane = not access.traits.isdisjoint((Trait.VMEM, Trait.DS))
    return (
        is_per_lane
        and not access.reaches_off_lanes
        and not is_fence(access)
        and not _COUNTS_LANES.match(access.opcode)
    )


def _lane_masks_read(effects: Effects) -> tuple[Register, ...] | None:
    """The pair of which each lane reads its own bit. None unless the op works lane by lane."""
    operands = effects.instruction.operands
    named = [field.reads for field in effects.fields]
    if any(register in EXEC for registers in named for register in registers):
        return None
    if not _TAKES_LANE_MASK.fullmatch(effects.opcode):
        return () if Trait.LANEWISE in effects.traits else None
    is_implicit = "fmas" in effects.opcode or len(operands[-1].registers) != 2
    pair = VCC if is_implicit else operands[-1].registers
    is_data = any(
        register in pair for registers in named[: len(named) - (not is_implicit)] for register in registers
    )
    return None if is_data or is_status_bit(operands[-1]) or not effects.read_set.issuperset(pair) else pair


def _may_ignore_exec(effects: Effects) -> bool:
    return Trait.MATRIX in effects.traits or effects.opcode.startswith("v_permlane")


def _may_read_status(effects: Effects) -> bool:
    text = effects.instruction.text
    return effects.opcode == "s_getreg_b32" and ("HW_REG_STATUS" in text or "HW_REG_" not in text)
