"""The contractions that leave a function of generic MIR with the fewest issue slots."""

from shadowfill.ir.budget import Budget
from shadowfill.ir.mir.code import MirFunction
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
