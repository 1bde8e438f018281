"""Compiles the search's inner loops before its clock starts. After the first time they are only loaded."""

from functools import cache

from shadowfill.flows.amdgpu.objective import LoopClocks
from shadowfill.flows.amdgpu.regions import read_source, regions_of
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.ir.budget import Budget
from shadowfill.oracle.splits import legal_orders
from shadowfill.solver.local.annealing import Annealing
from shadowfill.solver.local.search import WindowPacking
from shadowfill.targets.amdgpu.lowering.freedom import Freedom
from shadowfill.targets.amdgpu.lowering.paths import straightened
from shadowfill.targets.amdgpu.lowering.problem import lower

_LOOP = "again:\n v_add_u32 v0, 1, v0\n s_add_i32 s0, s0, -1\n s_cmp_lg_u32 s0, 0\n s_cbranch_scc1 again\n"
_EFFORT = 0.001


@cache
def warm_up() -> None:
    options, budget = Options(mcpu="gfx942"), Budget.of(float("inf"))
    program, machine = read_source("<warm-up>", _LOOP, options)
    (region,) = regions_of(machine, program, None)
    lowered = lower(straightened(region.site, region.site.trip, 0), Freedom(), legal_orders)
    clocks = LoopClocks(lowered, Scores(region, options))
    start = WindowPacking().run(lowered.problem, None, clocks, _EFFORT, budget).schedule
    Annealing().run(lowered.problem, start, clocks, _EFFORT, budget)


if __name__ == "__main__":
    warm_up()
