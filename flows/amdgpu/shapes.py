"""The shapes that a rewritten block may take, and the way from a schedule of one to a plan with registers."""

from collections.abc import Mapping
from dataclasses import replace

from shadowfill.flows.amdgpu.permissions import MOST_COPIES
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.oracle.schedule import peak_pressure
from shadowfill.solver.registers.assignment import assign
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.lowering.freedom import Freedom
from shadowfill.targets.amdgpu.lowering.lifetimes import allocation_for
from shadowfill.targets.amdgpu.lowering.paths import PathSite
from shadowfill.targets.amdgpu.lowering.pressure import SETS
from shadowfill.targets.amdgpu.lowering.problem import Lowered, reuse_edges
from shadowfill.targets.amdgpu.lowering.site import Site

MOST_TIGHTENINGS = 8

_LEAST_MARGIN, _MARGIN = 2, 0.02
# In instructions of 8 bytes: the reach of a branch, and half the instruction cache.
_BRANCH_REACH, _CACHED = 15_000, 4_000


def shapes(site: Site, freedom: Freedom) -> list[tuple[int, int]]:
    """The stages and copies of the kernel to try, the least code first."""
    most = freedom.max_stages
    wanted = [(stages, 1) for stages in sorted({1, min(2, most), most})]
    wanted += [(most, copies) for copies in range(2, min(most, MOST_COPIES) + 1) if freedom.rename]
    return [shape for shape in wanted if shape == (1, 1) or fits(site, *shape)]


def fits(site: Site, stages: int, copies: int) -> bool:
    size, whole = len(site.code), sum(map(len, site.blocks))
    passes = (stages - 1 + copies) * (1 + stages / 2)  # each has an epilogue
    passes *= 1 + len(site.trace.side_exits) if isinstance(site, PathSite) else 1
    return whole + size * passes <= _BRANCH_REACH and (copies == 1 or size * copies <= _CACHED)


def shaped(lowered: Lowered, stages: int, copies: int) -> Problem:
    """At most so many stages, with no value that needs more than so many copies of the kernel."""
    edges = (*lowered.problem.edges, *reuse_edges(lowered, copies))
    return replace(lowered.problem, edges=edges, max_stages=stages)


def planned(
    lowered: Lowered, schedule: Schedule, sizes: Mapping[str, int], budget: Budget, least_copies: int = 1
) -> Plan | dict[str, int]:
    """If some value finds no register, the tighter limit to try in place of a plan.

    Alignment and tuples leave gaps, so such a schedule held too many.
    """
    if not lowered.cells.groups:
        return Plan(lowered, schedule, unroll=least_copies)
    allocation, unroll = allocation_for(lowered, schedule, sizes, least_copies)
    places = assign(allocation, budget)
    unplaced = [bundle for index, bundle in enumerate(allocation.bundles) if index not in places]
    if not unplaced:
        return Plan(lowered, schedule, [places[index] for index in sorted(places)], unroll)
    widest = max(unplaced, key=lambda bundle: (-len(bundle.files), len(bundle.busy)))
    crowded = ("vector",) if len(widest.files) > 1 else SETS[widest.files[0]]
    peaks, limits = peak_pressure(lowered.problem, schedule), lowered.problem.limits
    name = min(crowded, key=lambda name: limits[name] - peaks[name])
    return {name: peaks[name] - max(_LEAST_MARGIN, round(_MARGIN * peaks[name]))}


def tightened(problem: Problem, limits: Mapping[str, int]) -> Problem:
    return replace(
        problem, limits={name: min(old, limits.get(name, old)) for name, old in problem.limits.items()}
    )
