"""Assigns registers to a schedule: a heuristic packing, then CP-SAT around whatever found no place."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from operator import or_

from ortools.sat.python import cp_model

from shadowfill.ir.allocation import Allocation, Bundle, Place
from shadowfill.ir.budget import Budget
from shadowfill.solver.cpsat.settings import new_solver
from shadowfill.solver.registers.packing import pack

_FREED = 120  # bundles that CP-SAT may move; it slows down sharply beyond that
_FEW_UNPLACED = 2  # with more, tightening the schedule is the quicker way
_EFFORT = 0.2  # CP-SAT's deterministic seconds
_FILE_STRIDE = 1 << 12


def assign(allocation: Allocation, budget: Budget) -> dict[int, Place]:
    """The place of each bundle that found one."""
    places = pack(allocation, budget)
    is_close = 0 < len(allocation.bundles) - len(places) <= _FEW_UNPLACED
    return _repair(allocation, places, budget) if is_close and not budget.is_spent else places


def _take(taken: dict[str, list[int]], bundle: Bundle, place: Place) -> None:
    for register, cycles in enumerate(bundle.busy, place.first):
        taken[place.file][register] |= cycles


def _repair(allocation: Allocation, places: dict[int, Place], budget: Budget) -> dict[int, Place]:
    """Bundles that are live together with an unplaced one may move; the others stay."""
    bundles = allocation.bundles
    unplaced = [index for index in range(len(bundles)) if index not in places]
    crowded = reduce(or_, (cycles for index in unplaced for cycles in bundles[index].busy))
    files = {file for index in unplaced for file in bundles[index].files}
    rivals = [index for index in places if places[index].file in files]
    rivals.sort(key=lambda index: -(reduce(or_, bundles[index].busy) & crowded).bit_count())
    freed = unplaced + rivals[: _FREED - len(unplaced)]
    taken = {file: list(registers) for file, registers in allocation.taken.items()}
    for index in places.keys() - set(freed):
        _take(taken, bundles[index], places[index])

    names = list(taken)
    model = cp_model.CpModel()
    number = {}
    for index in freed:
        choices = [names.index(file) * _FILE_STRIDE + first for file, first in bundles[index].places(taken)]
        if not choices:
            return places
        number[index] = model.new_int_var_from_domain(cp_model.Domain.from_values(choices), "")
        if index in places:
            model.add_hint(
                number[index], names.index(places[index].file) * _FILE_STRIDE + places[index].first
            )
    for one, other in combinations(freed, 2):
        if clashes := _clashing_offsets(bundles[one].busy, bundles[other].busy):
            apart = cp_model.Domain.from_values(clashes).complement()
            model.add_linear_expression_in_domain(number[other] - number[one], apart)

    solver = new_solver(budget.seconds_left, budget.seed)
    solver.parameters.max_deterministic_time = _EFFORT
    if solver.solve(model) not in (cp_model.OPTIMAL, cp_model.FEASIBLE):
        return places
    found = {index: divmod(solver.value(variable), _FILE_STRIDE) for index, variable in number.items()}
    return places | {index: Place(names[file], first) for index, (file, first) in found.items()}


def _clashing_offsets(one: Sequence[int], other: Sequence[int]) -> list[int]:
    """How far above `one` the `other` must not start, since a register would be busy for both."""
    return sorted({i - j for i, mine in enumerate(one) for j, theirs in enumerate(other) if mine & theirs})
