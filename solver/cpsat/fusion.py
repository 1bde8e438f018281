"""The contractions that leave the fewest issue slots."""

from collections import defaultdict

from ortools.sat.python.cp_model import FEASIBLE, OPTIMAL, CpModel

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem
from shadowfill.solver.cpsat.settings import new_solver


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
