"""Which packed ops of a block to split where they stand, for the fewest cycles in the timing model.

The simulator's state before each packed op is all that the rest of the block can tell of the choices
so far. So keeping the quickest way to each state, as dynamic programming does, is exact.
"""

from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from typing import NamedTuple

from shadowfill.oracle.simulator import Step, Wave, step_of
from shadowfill.oracle.splits import legal_orders
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.packed import halves

Splits = Mapping[int, Sequence[Effects]]  # by index in the block, the halves in their order


class _Way(NamedTuple):
    cycles: int
    departures: int
    split: tuple[int, ...]


def best_splits(code: Sequence[Effects], made: Splits, machine: Machine) -> Splits:
    """Of equally quick choices, the nearest to the splits that the pass `made`.

    Proofs take the time, so a further split is taken to be legal until a best choice needs it.
    """
    allowed = _candidates(code, machine)
    while True:
        best = {
            index: made.get(index, parts) for index, parts in _quickest(code, allowed, machine, made).items()
        }
        for index in sorted(best.keys() - made.keys()):
            orders = legal_orders(code[index], machine)
            if not orders:
                del allowed[index]
                break
            best[index] = best[index] if "low_first" in orders else best[index][::-1]
        else:
            return best


def _candidates(code: Sequence[Effects], machine: Machine) -> dict[int, list[Effects]]:
    """Wait states are added after the pass, so an op behind a use of an MFMA's result is in no shadow."""
    splits, results = {}, frozenset[str]()
    for index, effects in enumerate(code):
        if Trait.MATRIX in effects.traits:
            results = effects.write_set
        elif not results.isdisjoint(
            each for operand in effects.instruction.operands for each in operand.registers
        ):
            results = frozenset()
        elif results and (parts := halves(effects)):
            splits[index] = [machine.decode(half) for half in parts]
    return splits


def with_splits(code: Sequence[Effects], splits: Splits) -> list[Effects]:
    return [each for index, whole in enumerate(code) for each in splits.get(index, (whole,))]


def _quickest(code: Sequence[Effects], allowed: Splits, machine: Machine, near: Collection[int]) -> Splits:
    ways, start = [(_Way(0, 0, ()), Wave(machine))], 0
    for index in sorted(allowed):
        lead = [step_of(machine, each) for each in code[start:index]]
        quickest: dict[object, tuple[_Way, Wave]] = {}
        for way, wave in ways:
            reached = way.cycles + wave.run(lead).cycles
            for form, split in (([code[index]], ()), (allowed[index], (index,))):
                fork = deepcopy(wave)
                cycles = reached + fork.run([step_of(machine, each) for each in form]).cycles
                longer = _Way(cycles, way.departures + (bool(split) != (index in near)), way.split + split)
                if fork.state() not in quickest or longer < quickest[fork.state()][0]:
                    quickest[fork.state()] = longer, fork
        ways, start = list(quickest.values()), index + 1
    rest = [step_of(machine, each) for each in code[start:]]
    best = min(way._replace(cycles=way.cycles + _until_idle(wave, rest)) for way, wave in ways)
    return {index: allowed[index] for index in best.split}


def _until_idle(wave: Wave, steps: Sequence[Step]) -> int:
    return wave.run(steps).cycles + max(0, wave.valu.free, wave.matrix.free)
