"""The problem for which a block's lower bounds are proved."""

from dataclasses import dataclass, replace

from shadowfill.flows.amdgpu.permissions import MOST_COPIES, allowed
from shadowfill.flows.amdgpu.register_limits import RegisterLimits
from shadowfill.flows.options import Options
from shadowfill.ir.problem import Bound, Problem
from shadowfill.oracle.splits import legal_orders
from shadowfill.solver.bounds import lower_bounds
from shadowfill.targets.amdgpu.lowering.fusions import Offer, offer_of, with_fusions
from shadowfill.targets.amdgpu.lowering.problem import lower, reuse_edges
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.multiply_add import Permission
from shadowfill.timing.rows import ends_in_two_branches


@dataclass(frozen=True)
class Relaxed:
    """The `problem` of all that the options allow. It counts `surplus` cycles that the code does not take."""

    problem: Problem
    bound: Bound
    surplus: int
    offer: Offer


def relax(site: Site, registers: RegisterLimits, options: Options) -> Relaxed:
    lowered = lower(site, allowed(site, registers, options), legal_orders)
    reuse = reuse_edges(lowered, min(lowered.freedom.max_stages, MOST_COPIES)) if site.is_loop else ()
    problem = replace(lowered.problem, edges=(*lowered.problem.edges, *reuse))
    offer = offer_of(lowered, Permission.of(site.machine, site.function, fast=options.fp_contract == "fast"))
    problem = with_fusions(problem, offer)
    surplus = lowered.extra_cycles
    if site.is_loop:
        surplus += ends_in_two_branches(site.code)
    return Relaxed(problem, lower_bounds(problem)[0], surplus, offer)
