"""One side's registers, as instructions change them under EXEC."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.conditions import EXEC, normal_results
from shadowfill.oracle.checker.invariants import Registers
from shadowfill.oracle.checker.ordering import Event, is_fence
from shadowfill.oracle.semantics.amdgpu import operation
from shadowfill.oracle.semantics.terms import Term, apply, constant, given, lane_bit, select
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.mir_code import IMPLICIT_DEF

_ON = constant(1, 1)
# Two undefined values may be taken to be the same one.
_UNDEFINED = apply("undef", ())
_READS_OTHER_LANES = re.compile(
    r"v_(permlane|readlane|readfirstlane|writelane).*|ds_.*(permute|swizzle|_tr_).*"
)
_NO_EFFECT = frozenset({Trait.MARK, Trait.HINT, Trait.NOP, Trait.WAITCNT})


@lru_cache(maxsize=1024)
def is_vector(register: Register) -> bool:
    return register_file(register) in ("v", "a")


def working(code: Iterable[Effects]) -> Iterator[Effects]:
    """Without padding, marks and hints."""
    return (effects for effects in code if _NO_EFFECT.isdisjoint(effects.traits))


def _reads_all_lanes(effects: Effects) -> bool:
    is_by_kind = not effects.traits.isdisjoint((Trait.MATRIX, Trait.DPP))
    return is_by_kind or bool(_READS_OTHER_LANES.fullmatch(effects.opcode))


class Wave:
    """`uniform` gathers the terms that are the same in all lanes.

    Unless the code `changes_lanes`, lanes that are off stay off, and nothing is said of them.
    """

    def __init__(
        self,
        registers: Registers,
        undefined: Mapping[Effects, frozenset[Register]],
        uniform: set[Term],
        *,
        changes_lanes: bool,
    ):
        self._undefined = undefined
        self.registers, self._uniform, self._changes_lanes = dict(registers), uniform, changes_lanes
        self._active = _ON
        self._read_mask()

    def compute(self, effects: Effects) -> dict[Register, Term]:
        """Runs an instruction that is no event."""
        read = self._reader(effects)
        is_undefined = effects.opcode == IMPLICIT_DEF
        values = dict.fromkeys(effects.writes, _UNDEFINED) if is_undefined else normal_results(effects, read)
        inputs = (read(register) for register in effects.reads)
        if Trait.LANEWISE in effects.traits and all(map(self._is_uniform, inputs)):
            self._uniform.update(values.values())
        if self._active is not _ON and (Trait.MATRIX in effects.traits or "writelane" in effects.opcode):
            # These reach lanes that are off, so it is not known which lanes keep their value.
            mask = [self.registers[half] for half in EXEC]
            for register, value in values.items():
                self.registers[register] = apply(effects.opcode, (value, self.registers[register], *mask))
        else:
            self.write(values.items())
        return values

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
        return Event(effects, call.detail, call.args, (*bases,))

    def lanes_that_count(self, effects: Effects, value: Term) -> Term:
        """Whether this lane's input to an event goes anywhere: an access skips lanes that are off."""
        is_masked = not effects.traits.isdisjoint((Trait.VMEM, Trait.DS)) and not _reads_all_lanes(effects)
        scalars = (self.registers[one] for one in (*effects.reads, *EXEC) if not is_vector(one))
        return self._active if is_masked and not is_fence(effects) and value not in scalars else _ON

    def write(self, values: Iterable[tuple[Register, Term]], *, masked: bool = True) -> None:
        active = self._active if masked else _ON
        for register, value in values:
            if not is_vector(register):
                self._uniform.add(value)
            elif active is not _ON:
                value = select(active, value, self.registers[register])
            self.registers[register] = value
            if register in EXEC:
                self._read_mask()

    def _read_mask(self) -> None:
        if self._changes_lanes:
            self._active = lane_bit(*(self.registers[half] for half in EXEC))

    def _is_uniform(self, term: Term) -> bool:
        return term in self._uniform or term.value is not None

    def _reader(self, effects: Effects) -> Callable[[Register], Term]:
        active, registers = self._active, self.registers
        if effects in self._undefined:
            registers = registers | dict.fromkeys(self._undefined[effects], _UNDEFINED)
        if active is _ON or _reads_all_lanes(effects):
            return registers.__getitem__
        return lambda register: given(active, registers[register])
