from itertools import combinations
from random import Random

import pytest

from shadowfill.ir.allocation import Allocation, Bundle, Place
from shadowfill.ir.budget import Budget
from shadowfill.solver.registers import assignment
from shadowfill.solver.registers.assignment import assign

CYCLES, REGISTERS = 24, 8


def tiling(seed):
    """Bundles cut from a file that is full in every cycle, so they fit, with nothing to spare."""
    rng, bundles = Random(seed), []
    for _ in range(REGISTERS // 4):
        cuts = sorted(rng.sample(range(1, CYCLES), 3))
        for start, end in zip([0, *cuts], [*cuts, CYCLES], strict=True):
            width = rng.choice((1, 2, 4))
            bundles += [Bundle(((1 << end) - (1 << start),) * width, ("v",), min(width, 2))] * (4 // width)
    rng.shuffle(bundles)
    return Allocation({"v": [0] * REGISTERS}, bundles)


def assert_legal(allocation, places):
    assert len(places) == len(allocation.bundles)
    held = []
    for index, (_, first) in places.items():
        bundle = allocation.bundles[index]
        assert first % bundle.alignment == 0 <= first <= REGISTERS - len(bundle.busy)
        held += enumerate(bundle.busy, first)
    assert not any(a == b and x & y for (a, x), (b, y) in combinations(held, 2))


@pytest.mark.parametrize("seed", range(10))
def test_a_full_file_is_packed(seed):
    assert_legal(tiling(seed), assign(tiling(seed), Budget.of(600)))


def test_cp_sat_moves_what_is_in_the_way(monkeypatch):
    allocation = Allocation(
        {"v": [0] * REGISTERS}, [Bundle((1,) * 2, ("v",), 2), Bundle((1,) * 6, ("v",), 2)]
    )
    monkeypatch.setattr(assignment, "pack", lambda *_: {0: Place("v", 2)})
    assert_legal(allocation, assign(allocation, Budget.of(600)))


def test_taken_and_barred_registers_are_avoided_and_the_other_file_is_used():
    bundle = Bundle((0b01,), ("v", "a"), barred=frozenset({Place("v", 1)}))
    allocation = Allocation({"v": [0b01, 0, 0b10], "a": [0]}, [bundle] * 3)
    assert sorted(assign(allocation, Budget.of(600)).values()) == [("a", 0), ("v", 2)]
