"""Which packed ops of a block to split where they stand, for the fewest cycles in the timing model.

The simulator's state before each packed op is all that the rest of the block can tell of the choices
so far. So keeping the quickest way to each state, as dynamic programming does, is exact.
"""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from shadowfill.oracle.splits import legal_orders
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.targets.amdgpu.packed import halves
from shadowfill.timing.one_wave import block_timeline, state_after
from shadowfill.timing.rows import encode
from shadowfill.timing.simulator import Rows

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
    whole = encode(machine, code)
    ways, start = [(_Way(0, 0, ()), whole[:0])], 0
    for index in sorted(allowed):
        forms = ((whole[index : index + 1], ()), (encode(machine, allowed[index]), (index,)))
        quickest: dict[int, tuple[_Way, Rows]] = {}
        for way, before in ways:
            for form, split in forms:
                rows = np.vstack([before, whole[start:index], form])
                cycles, state = state_after(machine, rows)
                longer = _Way(cycles, way.departures + (bool(split) != (index in near)), way.split + split)
                if state not in quickest or longer < quickest[state][0]:
                    quickest[state] = longer, rows
        ways, start = list(quickest.values()), index + 1
    best = min(
        way._replace(cycles=block_timeline(machine, np.vstack([rows, whole[start:]])).cycles)
        for way, rows in ways
    )
    return {index: allowed[index] for index in best.split}
