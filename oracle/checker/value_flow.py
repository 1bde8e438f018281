"""Where the value of each load goes, and where the data of each store comes from."""

from collections.abc import Container
from functools import reduce
from operator import or_

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.conditions import EXEC
from shadowfill.oracle.checker.dataflow import Facts, assign, fixed_point, on_some_path
from shadowfill.oracle.checker.segments import Side
from shadowfill.targets.amdgpu.effects import Effects, Role, Trait

# A value goes somewhere; it reaches a compare, the scalar unit or an address; it leaves the kernel as it is.
_USED, _DECIDES, _LEAVES = 1, 2, 4
_ANY = _USED | _DECIDES | _LEAVES
# The same bits again for uses beyond a change of EXEC, and for those that only lanes now off can reach.
_BEYOND, _ASIDE = 3, 6
_PER_LANE = (Trait.VALU, Trait.DS, Trait.VMEM)  # the last for a spill that is taken for a move
_DECIDING = ("v_cmp", "v_readlane", "v_readfirstlane")


def _any_of(facts: Facts, registers: tuple[Register, ...] | frozenset[Register]) -> int:
    return reduce(or_, (facts.get(register, 0) for register in registers), 0)


def _is_matrix(effects: Effects) -> bool:
    return Trait.MATRIX in effects.traits or Trait.DOT in effects.traits


def _is_float(effects: Effects) -> bool:
    return Trait.VALU in effects.traits and "mode" in effects.read_set


def _is_vector(register: Register) -> bool:
    return register_file(register) in ("v", "a")


class Uses:
    """Whether a load's value `steers`, or `is_used` by anything but matrix and dot instructions."""

    def __init__(self, side: Side, narrowed: Container[Effects]):
        self._side, self._narrowed = side, narrowed
        self._loads: dict[Effects, int] = {}
        seeds: dict[int, Facts] = {index: {} for index in range(len(side.blocks))}
        fixed_point(side.function.predecessors, seeds, self._run, on_some_path, is_backward=True)

    def steers(self, load: Effects) -> bool:
        return bool(self._loads.get(load, 0) & (_DECIDES | _LEAVES))

    def is_used(self, load: Effects) -> bool:
        return bool(self._loads.get(load, 0))

    def _run(self, index: int, facts: Facts) -> None:
        for effects in reversed(self._side.blocks[index]):
            if Trait.OPAQUE in effects.traits or effects in self._side.indexed:
                _demand(facts, self._side.registers, _ANY | _ANY << _BEYOND)
            elif effects in self._side.returns:
                _demand(facts, self._side.registers, _USED | _LEAVES)
            elif effects.reads or effects.writes:
                self._step(effects, facts)

    def _step(self, effects: Effects, facts: Facts) -> None:
        wanted = _any_of(facts, effects.writes) & _ANY
        for register in effects.writes:
            bits = facts.pop(register, 0)
            if effects in self._narrowed and _is_vector(register):
                assign(facts, [register], ((bits >> _BEYOND | bits >> _ASIDE) & _ANY) << _ASIDE)
        if not effects.write_set.isdisjoint(EXEC):
            for register, bits in facts.items():
                facts[register] = ((bits | bits >> _ASIDE) & _ANY) * (1 | 1 << _BEYOND)
        if effects.accesses:
            self._loads[effects] = wanted
            is_global = any("global" in access.spaces for access in effects.accesses)
            _demand(facts, effects.roles.get(Role.DATA, frozenset()), _USED | _LEAVES * is_global)
            _demand(facts, frozenset(effects.accesses[0].base), _ANY)
            _demand(facts, effects.read_set & effects.write_set, wanted)
        elif effects.traits.isdisjoint(_PER_LANE) or effects.opcode.startswith(_DECIDING):
            _demand(facts, effects.read_set, _ANY)
        elif not _is_matrix(effects):
            _demand(facts, effects.read_set, wanted & ~(_LEAVES * _is_float(effects)))


def _demand(facts: Facts, registers: frozenset[Register], bits: int) -> None:
    for register in registers if bits else ():
        facts[register] = facts.get(register, 0) | bits


def payload_stores(side: Side) -> set[Effects]:
    """Those whose data comes, on some path, from a vector load, or from float or matrix arithmetic."""
    found = set()

    def run(index: int, facts: Facts) -> None:
        for effects in side.blocks[index]:
            if Trait.OPAQUE in effects.traits or effects in side.indexed:
                facts.clear()
            if _any_of(facts, effects.roles.get(Role.DATA, frozenset())):
                found.add(effects)
            is_source = bool(effects.accesses) or _is_float(effects) or _is_matrix(effects)
            if written := [register for register in effects.writes if _is_vector(register)]:
                assign(facts, written, is_source or _any_of(facts, effects.reads))

    fixed_point([block.successors for block in side.function.blocks], {0: {}}, run, on_some_path)
    return found
