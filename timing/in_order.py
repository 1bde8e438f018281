"""The cycles that code takes as it is written, if each op issues as early as it can and in order."""

from collections import Counter, defaultdict

from shadowfill.ir.problem import Edge, Problem, Schedule

_WARM_UP, _MEASURED = 8, 12


def in_order(problem: Problem) -> Schedule:
    """A loop's II is the mean of its steady state, rounded up, and the times are its last iteration's."""
    laps = _issue_times(problem, _WARM_UP + _MEASURED + 1 if problem.cyclic else 1)
    if not problem.cyclic:
        ends = (
            t + use.start + use.cycles for t, op in zip(laps[0], problem.ops, strict=True) for use in op.uses
        )
        return Schedule(max([laps[0][-1] + 1, *ends]), tuple(laps[0]))
    ii = -(-(laps[-1][-1] - laps[_WARM_UP][-1]) // _MEASURED)
    return Schedule(ii, tuple(time - laps[-2][-1] - 1 for time in laps[-1]))


def _issue_times(problem: Problem, iterations: int) -> list[list[int]]:
    """An iteration starts in the cycle after the branch."""
    inputs: dict[int, list[Edge]] = defaultdict(list)
    for edge in problem.edges:
        inputs[edge.target].append(edge)
    busy = Counter[tuple[str, int]]()
    laps: list[list[int]] = []
    time = 0
    for lap in range(iterations):
        laps.append([])
        for index, op in enumerate(problem.ops):
            ready = (laps[lap - e.distance][e.source] + e.latency for e in inputs[index] if e.distance <= lap)
            time = max([time, *ready])
            held = [(use.resource, use.start + cycle) for use in op.uses for cycle in range(use.cycles)]
            while any(busy[name, time + cycle] >= problem.resources[name] for name, cycle in held):
                time += 1
            busy.update((name, time + cycle) for name, cycle in held)
            laps[lap].append(time)
        time += 1
    return laps
