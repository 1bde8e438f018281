"""The contractions that leave the fewest issue slots."""

from collections import defaultdict

from ortools.sat.python.cp_model import FEASIBLE, OPTIMAL, CpModel

from shadowfill.ir.budget import Budget
from shadowfill.ir.mir.code import MirFunction
from shadowfill.ir.problem import Problem
from shadowfill.solver.cp_sat import new_solver
from shadowfill.solver.search import search
from shadowfill.targets.amdgpu.generic_fusion import Contraction
from shadowfill.targets.amdgpu.generic_lowering import Lowering


def best_contractions(
    function: MirFunction, cpu: str, budget: Budget, *, fast: bool = False
) -> list[Contraction]:
    """Registers are not limited. When time runs out, they are the best found so far."""
    lowering, made = Lowering(function, cpu, fast=fast), []
    for block in map(lowering.lower, function.blocks):
        schedule = block.first_fit()
        if len(schedule.fused) < len(block.problem.fusions):
            schedule = search(block.problem, budget, [schedule]).schedule or schedule
        made += block.made(schedule)
    return made


def fewest_slots(problem: Problem, budget: Budget) -> list[int]:
    """The most products that can go, whatever that does to the schedule; none if there is no time."""
    model = CpModel()
    fusions = {index: each for index, each in enumerate(problem.fusions) if problem.ops[each.product].uses}
    made = [model.new_bool_var("") for _ in fusions]
    rivals = defaultdict(list)
    for fusion, literal in zip(fusions.values(), made, strict=True):
        for user in fusion.users:
            rivals[user].append(literal)
    for literals in rivals.values():
        model.add_at_most_one(literals)
    # A packed product took one slot, which is saved only if both halves go.
    saved = {fusion.product: literal for fusion, literal in zip(fusions.values(), made, strict=True)}
    slots = [literal for product, literal in saved.items() if product not in problem.merge_of]
    for merge in problem.merges:
        if saved.keys() >= set(merge.parts):
            slots.append(model.new_bool_var(""))
            model.add_bool_and(saved[part] for part in merge.parts).only_enforce_if(slots[-1])
    model.maximize(len(made) * sum(slots) + sum(made))
    solver = new_solver(budget.seconds_left, budget.seed)
    if solver.solve(model) not in (OPTIMAL, FEASIBLE):
        return []
    return [index for index, literal in zip(fusions, made, strict=True) if solver.value(literal)]
