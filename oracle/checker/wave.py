"""One side's registers, as instructions change them under EXEC."""

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.conditions import EXEC, normal_results
from shadowfill.oracle.checker.invariants import Registers
from shadowfill.oracle.checker.launch import OffLanes
from shadowfill.oracle.checker.masks import writes_lane
from shadowfill.oracle.checker.ordering import Event, is_fence
from shadowfill.oracle.semantics.amdgpu import operation
from shadowfill.oracle.semantics.terms import Term, apply, constant, given, lane_bit, marked, select, symbol
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.forms import VCC
from shadowfill.targets.amdgpu.mir_code import IMPLICIT_DEF

_ON = constant(1, 1)
# Two undefined values may be taken to be the same one.
_UNDEFINED = apply("undef", ())
# VCC as it was when last written whole. Up to gfx9 a write to one half does not update VCCZ
# (`partialVCCWritesUpdateVCCZ` in LLVM), and a scalar load is not known to.
VCCZ = ("vccz_lo", "vccz_hi")
_IN_STATUS = ("scc", *VCC, *VCCZ, *EXEC)
_AT_ENTRY = (*map(symbol, EXEC),)
_ON_AT_ENTRY = lane_bit(*_AT_ENTRY)
_NO_EFFECT = frozenset({Trait.MARK, Trait.HINT, Trait.NOP, Trait.WAITCNT})


@lru_cache(maxsize=1024)
def is_vector(register: Register) -> bool:
    return register_file(register) in ("v", "a")


def working(code: Iterable[Effects]) -> Iterator[Effects]:
    """Without padding, marks and hints."""
    return (effects for effects in code if _NO_EFFECT.isdisjoint(effects.traits))


@dataclass(frozen=True)
class Lanes:
    """A term is true of the lanes that were off at the start only in the `followed` registers.

    Unless any are, or the code changes EXEC, there `are_masks` to no purpose and no write is masked.
    """

    own: OffLanes
    followed: Container[Register]
    are_masks: bool
    is_kernel: bool


class Wave:
    """`uniform` gathers the terms that are the same in all lanes."""

    def __init__(
        self,
        registers: Registers,
        undefined: Mapping[Effects, frozenset[Register]],
        uniform: set[Term],
        lanes: Lanes,
    ):
        self._undefined = undefined
        self.registers, self._uniform, self._lanes = dict(registers), uniform, lanes
        self._active = _ON
        self._read_mask()

    def compute(self, effects: Effects) -> dict[Register, Term]:
        """Runs an instruction that is no event."""
        read = self._reader(effects)
        is_undefined = effects.opcode == IMPLICIT_DEF
        values = dict.fromkeys(effects.writes, _UNDEFINED) if is_undefined else normal_results(effects, read)
        if effects in self._lanes.own.rejoins:
            values |= zip(EXEC, _AT_ENTRY, strict=True)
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

    def tested(self, registers: Sequence[Register]) -> list[Term]:
        """What a branch on these registers sees."""
        terms = [*map(self._zero_flag if registers == VCC else self.registers.__getitem__, registers)]
        # A launch makes no wave without a work-item.
        return [_ON] if self._lanes.is_kernel and (*terms,) == _AT_ENTRY else terms

    @property
    def has_fresh_vccz(self) -> bool:
        return all(self.registers[old] is self.registers[new] for old, new in zip(VCCZ, VCC, strict=True))

    def event(self, effects: Effects, *, sees_all: bool) -> Event:
        """What the instruction would do outside the registers, which it does not change yet."""
        if sees_all:
            return Event(
                effects,
                " ".join(effects.instruction.text.split()),
                (*self.registers.values(),),
                (*((*map(self.registers.__getitem__, access.base),) for access in effects.accesses),),
            )
        read = self._reader(effects)
        call = operation(effects, read)
        bases = ((*map(read, access.base),) for access in effects.accesses)
        flags = map(read, _IN_STATUS if _may_read_status(effects) else ())
        return Event(effects, call.detail, (*call.args, *flags), (*bases,))

    def lanes_that_count(self, effects: Effects, value: Term) -> Term:
        """Whether this lane's input to an event goes anywhere: an access skips lanes that are off."""
        is_masked = not effects.traits.isdisjoint((Trait.VMEM, Trait.DS)) and not effects.reaches_off_lanes
        scalars = (self.registers[one] for one in (*effects.reads, *EXEC) if not is_vector(one))
        return self._active if is_masked and not is_fence(effects) and value not in scalars else _ON

    def write(self, values: Iterable[tuple[Register, Term]], *, masked: bool = True) -> None:
        active = self._active if masked else _ON
        for register, value in values:
            if not is_vector(register):
                self._uniform.add(value)
            elif active is not _ON and (active is not _ON_AT_ENTRY or register in self._lanes.followed):
                value = select(active, value, self.registers[register])
            self.registers[register] = value
            if register in EXEC:
                self._read_mask()

    def _write_any_lanes(self, effects: Effects, values: Mapping[Register, Term]) -> None:
        """Nothing rests on whether a lane that is off takes the result or keeps what it had."""
        active, defined = self._active, self._lanes.own.defined[effects]
        for register, value in values.items():
            if active is _ON_AT_ENTRY and register not in defined:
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
        if self._lanes.are_masks:
            self._active = lane_bit(*(self.registers[half] for half in EXEC))

    def _is_uniform(self, term: Term) -> bool:
        return term in self._uniform or term.value is not None

    def _reader(self, effects: Effects) -> Callable[[Register], Term]:
        active, registers = self._active, self.registers
        if effects in self._undefined:
            registers = registers | dict.fromkeys(self._undefined[effects], _UNDEFINED)
        if VCC[0] in effects.read_set and "vccz" in effects.instruction.text.lower():
            registers = registers | {half: self._zero_flag(half) for half in VCC}
        if active is _ON:
            return registers.__getitem__
        if not effects.reaches_off_lanes:
            return lambda register: given(active, registers[register])
        defined = self._lanes.own.defined[effects]

        def in_any_lane(register: Register) -> Term:
            """The mark keeps it apart from a term that says nothing of lanes that were off at the start."""
            if register in defined:
                return marked("every lane", registers[register])
            return given(active, registers[register]) if active is _ON_AT_ENTRY else registers[register]

        return in_any_lane


def _may_ignore_exec(effects: Effects) -> bool:
    return Trait.MATRIX in effects.traits or effects.opcode.startswith("v_permlane")


def _may_read_status(effects: Effects) -> bool:
    text = effects.instruction.text
    return effects.opcode == "s_getreg_b32" and ("HW_REG_STATUS" in text or "HW_REG_" not in text)
