"""Lower bounds on the II that need no search, each with its reason."""

from collections.abc import Iterator

from shadowfill.ir.dependences import (
    Precedence,
    critical_cycle,
    is_certain,
    precedence_of,
    without_cautious_edges,
)
from shadowfill.ir.problem import Bound, Problem
from shadowfill.solver.bounds.chains import chain_bounds
from shadowfill.solver.bounds.pressure import pressure_bounds
from shadowfill.solver.bounds.resources import load_bounds
from shadowfill.solver.bounds.wording import plural, trace_ops


def lower_bounds(problem: Problem) -> list[Bound]:
    """Strongest first, and the simpler of two equal ones first. The list is never empty."""
    problem = without_cautious_edges(problem)
    precedence = precedence_of(problem)
    chains = list(chain_bounds(problem, precedence))
    wait_slots = max([int(any(map(is_certain, problem.waits))), *(slots for _, slots in chains)])
    bounds = [
        *load_bounds(problem, wait_slots),
        *_recurrence_bound(problem, precedence),
        *sorted((bound for bound, _ in chains), key=lambda bound: -bound.cycles)[:1],
        *pressure_bounds(problem),
    ]
    return sorted(bounds, key=lambda bound: -bound.cycles) or [
        Bound(1, "resource", "an iteration takes a cycle")
    ]


def _recurrence_bound(problem: Problem, precedence: Precedence) -> Iterator[Bound]:
    """RecMII: the cycle of dependences with the most latency per iteration."""
    ii, cycle = critical_cycle(len(precedence.order), precedence.arcs)
    if cycle:
        ops = [arc.source for arc in cycle if arc.source < len(problem.ops)]
        start = ops.index(min(ops))
        ops = ops[start:] + ops[:start]
        latency, distance = sum(arc.latency for arc in cycle), sum(arc.distance for arc in cycle)
        reason = (
            f"the recurrence {trace_ops(problem, [*ops, ops[0]])} takes {plural(latency, 'cycle')} "
            f"over {plural(distance, 'iteration')}"
        )
        yield Bound(ii, "recurrence", reason, tuple(ops))
