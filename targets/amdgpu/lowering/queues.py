"""The queues in front of the LDS and of vector memory, for lower bounds on one wave.

An access completes its latency after its turn has come, and turns do not overlap. Each turn is an op
that follows the lowered ones. The queues' order and depth are left out, which only makes time shorter.
"""

from dataclasses import replace

from shadowfill.ir.problem import Edge, Op, Problem, Use
from shadowfill.targets.amdgpu.lowering.problem import Lowered

_QUEUES = {"lds": "LDS queue", "vmem": "memory queue"}


def with_queues(problem: Problem, lowered: Lowered) -> Problem:
    """Only an access that its own iteration waits for is sure to have its turn within the stages."""
    machine, ops, edges = lowered.site.machine, list(problem.ops), list(problem.edges)
    turns: dict[int, int] = {}
    for wait in problem.waits:
        needs = [need for need in wait.needs if not need.when]
        if wait.source is None or all(need.distance for need in needs):
            continue
        cost = machine.cost(lowered.nodes[wait.source].effects)
        if cost.port not in _QUEUES or cost.service <= cost.hold:
            continue
        if wait.source not in turns:
            turns[wait.source] = len(ops)
            edges.append(Edge(wait.source, len(ops), 0, kind="order"))
            name = f"the turn of {problem.ops[wait.source].name}"
            ops.append(Op(name, (Use(_QUEUES[cost.port], cycles=cost.service),)))
        edges += (Edge(turns[wait.source], need.op, cost.latency, need.distance, "order") for need in needs)
    if len(turns) < 2:
        return problem
    resources = {**problem.resources, **dict.fromkeys(_QUEUES.values(), 1)}
    return replace(problem, resources=resources, ops=tuple(ops), edges=tuple(edges))
