"""Problems whose shortest schedules are quick on the whole compute unit.

CP-SAT and the packing of windows know only one wave's II. A guide gives that wave the unit's shared
resources, each held for what the op costs times the waves that share it, and the part of each latency
that other waves do not hide. No bound rests on a guide: the simulator judges what comes of it.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.problem import Problem, Use

_SHARED = ("lds", "vmem")


@dataclass(frozen=True)
class Guide:
    """Factors on each counter's latency, and the least share of the loop over which accesses are spread."""

    vmem_latency: float = 1.0
    lds_latency: float = 1.0
    spread: float = 0.0


NO_LATENCY = Guide(0, 0)
ONE_WAVE_GUIDES = [None, Guide()]  # None is the problem itself, which knows no queue


def unit_guides(waves: float) -> list[Guide | None]:
    """With several `waves` on a SIMD, each takes that many times as long, and so needs less of a lead."""
    hidden = 1 / waves
    guides = [
        Guide(1.5 * hidden, 1.5, 0.3),
        Guide(1, 1, 0),
        Guide(hidden, 1, 0.8),
        Guide(2 * hidden, 1, 0.1),
        Guide(0.75 * hidden, hidden, 0),
    ]
    return list(dict.fromkeys(guides))


def guided(problem: Problem, guide: Guide, costs: NDArray[np.float64]) -> Problem:
    """`costs` has, for each op, its slots of an LDS port and of the vector memory path."""
    busiest = max(
        sum(use.cycles for op in problem.ops for use in op.uses if use.resource == name)
        for name in problem.resources
    )
    totals = np.maximum(costs.sum(axis=0), 1)
    held = np.rint(costs * np.maximum(1, guide.spread * busiest / totals)).astype(int).tolist()
    factors = {"vmcnt": guide.vmem_latency, "lgkmcnt": guide.lds_latency}
    ops = tuple(
        replace(
            op,
            uses=(*op.uses, *(Use(name, cycles=n) for name, n in zip(_SHARED, slots, strict=True) if n > 1)),
            counts=tuple(
                replace(c, latency=max(1, round(c.latency * factors[c.counter]))) for c in op.counts
            ),
        )
        if op.counts
        else op
        for op, slots in zip(problem.ops, held, strict=True)
    )
    edges = tuple(
        replace(edge, latency=min(edge.latency, max(count.latency for count in ops[edge.source].counts)))
        if ops[edge.source].counts and edge.kind in ("data", "order")
        else edge
        for edge in problem.edges
    )
    return replace(
        problem, resources={**problem.resources, **dict.fromkeys(_SHARED, 1)}, ops=ops, edges=edges
    )
