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
from shadowfill.targets.amdgpu.lowering.queues import with_queues
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.multiply_add import Permission
from shadowfill.timing.rows import ends_in_two_branches


@dataclass(frozen=True)
class Relaxed:
    """The `problem` of all that the options allow. It counts `surplus` cycles that the code does not take.

    The `bound` is that of `queued`, which knows the memory queues too.
    """

    problem: Problem
    queued: Problem
    bound: Bound
    surplus: int
    offer: Offer

    @property
    def site(self) -> Site:
        return self.offer.lowered.site

    def unrolled(self, bound: Bound, copies: int) -> Bound:
        """`bound` has every iteration take its branch. In all copies but the last, it is not taken."""
        last = self.queued.last
        if copies == 1 or last is None:
            return bound
        site, ops = self.site, list(self.queued.ops)
        ops[last] = replace(ops[last], uses=site.machine.uses(site.code[-1]))
        saved = site.machine.cost(site.code[-1], taken=True).hold - site.machine.cost(site.code[-1]).hold
        untaken = lower_bounds(replace(self.queued, ops=tuple(ops)))[0]
        cycles = bound.cycles - saved * (copies - 1) // copies
        reason = f"{bound.reason}, less the branches that unrolling leaves untaken"
        return untaken if untaken.cycles >= cycles else replace(bound, cycles=cycles, reason=reason)


def relax(site: Site, registers: RegisterLimits, options: Options) -> Relaxed:
    lowered = lower(site, allowed(site, registers, options), legal_orders)
    reuse = reuse_edges(lowered, min(lowered.freedom.max_stages, MOST_COPIES)) if site.is_loop else ()
    problem = replace(lowered.problem, edges=(*lowered.problem.edges, *reuse))
    offer = offer_of(lowered, Permission.of(site.machine, site.function, fast=options.fp_contract == "fast"))
    problem = with_fusions(problem, offer)
    surplus = lowered.extra_cycles
    if site.is_loop:
        surplus += ends_in_two_branches(site.code)
    queued = with_queues(problem, lowered)
    return Relaxed(problem, queued, lower_bounds(queued)[0], surplus, offer)
