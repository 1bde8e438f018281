"""Proofs that a problem has no schedule at any II, and which pressure sets are to blame."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from shadowfill.ir.budget import Budget
from shadowfill.ir.dependences import stage_limit
from shadowfill.ir.problem import Edge, Problem, Use
from shadowfill.solver.bounds.pressure import least_pressure
from shadowfill.solver.bounds.wording import join, name_sets, plural
from shadowfill.solver.cpsat.attempt import decide
from shadowfill.solver.cpsat.time_ranges import Space


@dataclass(frozen=True)
class Obstacle:
    sets: tuple[str, ...]
    reason: str

    @staticmethod
    def of(problem: Problem, sets: Sequence[str]) -> "Obstacle":
        within = f" of at most {plural(problem.max_stages, 'stage')}" if problem.cyclic else ""
        if not sets:
            return Obstacle((), f"no schedule{within} meets the dependences and resources")
        limits = join([str(problem.limits[name]) for name in sets])
        verdict = "is too small" if len(sets) == 1 else "are too small together"
        return Obstacle(
            tuple(sets), f"{name_sets(sets)} {verdict}: no schedule{within} stays within {limits}"
        )


def longest_useful_ii(problem: Problem) -> int:
    """A schedule with a greater II has an idle slot that nothing needs, so one with a smaller II exists."""
    reach = [max(op.tail, *(c.latency for c in op.counts), *map(_reach, op.uses), 0) for op in problem.ops]
    for merge in problem.merges:
        reach[merge.parts[0]] = max([reach[merge.parts[0]], *map(_reach, merge.uses)])
    for edge in (*problem.edges, *(edge for fusion in problem.fusions for edge in fusion.adds)):
        reach[edge.source] = max(reach[edge.source], edge.latency)
    return sum(reach) + 2 * (len(problem.ops) + len(problem.waits)) + max(op.head for op in problem.ops)


def find_obstacle(problem: Problem, effort: float, budget: Budget) -> Obstacle | None:
    """None if a schedule may exist."""
    for name, limit in problem.limits.items():
        least, holder = least_pressure(problem, name)
        if least > limit:
            return Obstacle(
                (name,), f"{name_sets([name])} is too small: {holder} {least}, and the limit is {limit}"
            )
    order = _order_only(problem)

    def is_refuted(trial: Problem) -> bool:
        return decide(Space(trial), len(order.ops) + 1, effort, budget).is_refuted

    return Obstacle.of(problem, sets_to_blame(order, is_refuted)) if is_refuted(order) else None


def sets_to_blame(problem: Problem, is_refuted: Callable[[Problem], bool]) -> list[str]:
    """The limits of a refuted problem, less each one without which it is refuted still."""
    limits = dict(problem.limits)
    for name in problem.limits:
        fewer = {other: limit for other, limit in limits.items() if other != name}
        if is_refuted(replace(problem, limits=fewer)):
            limits = fewer
    return list(limits)


def _reach(use: Use) -> int:
    return use.start + use.cycles + use.drain


def _order_only(problem: Problem) -> Problem:
    """Keeps only what issues before or with what. Any schedule then fits a slot for each op, and a spare."""
    far_back = -(stage_limit(problem) + 1) * (len(problem.ops) + 1)

    def uses(held: Sequence[Use]) -> tuple[Use, ...]:
        return tuple(Use(use.resource) for use in held if use.cycles and not use.start)

    def edges(links: Sequence[Edge]) -> tuple[Edge, ...]:
        return tuple(replace(e, latency=min(e.latency, 1) if e.latency >= 0 else far_back) for e in links)

    waited = [
        Edge(wait.source, need.op, 1, need.distance, when=need.when)
        for wait in problem.waits
        for need in wait.needs
        if wait.source is not None
    ]
    return replace(
        problem,
        ops=tuple(replace(op, uses=uses(op.uses), head=0, tail=0) for op in problem.ops),
        edges=(*edges(problem.edges), *waited),
        merges=tuple(replace(merge, uses=uses(merge.uses)) for merge in problem.merges),
        fusions=tuple(replace(fusion, adds=edges(fusion.adds)) for fusion in problem.fusions),
        waits=(),
        clauses=(),
    )
