"""The register-pressure detector of LLVM's MachinePipeliner. It judges a finished schedule."""

from collections import Counter
from itertools import accumulate

from shadowfill.ir.problem import Problem, Schedule

DEFAULT_MARGIN = 5  # percent, as -pipeliner-register-pressure-margin


def refused_sets(problem: Problem, schedule: Schedule, margin: int = DEFAULT_MARGIN) -> list[str]:
    peak = detector_pressure(problem, schedule)
    return [name for name, limit in problem.limits.items() if peak[name] + limit * margin // 100 > limit]


def detector_pressure(problem: Problem, schedule: Schedule) -> dict[str, int]:
    """The most that each limited set holds after any instruction, as the pipeline fills.

    The kernel is walked in instruction order, and stage s joins on walk s. LLVM never frees a result that
    the loop does not read, taking it for live afterwards; in a Problem such a value is dead, and is freed.
    """
    ii, times, size = schedule.ii, schedule.times, len(problem.ops)
    kernel = sorted(range(size), key=lambda op: (times[op] % ii, -times[op], op))
    step = {op: times[op] // ii * size + place for place, op in enumerate(kernel)}
    last_read: dict[int, int] = {}
    for edge in problem.edges:
        if edge.value is not None and schedule.merged.issuperset(edge.when):
            read = step[edge.target] + size * edge.distance
            last_read[edge.value] = max(read, last_read.get(edge.value, read))
    walks = max([*step.values(), *last_read.values()]) // size + 1 if problem.cyclic else 1
    changes = {name: Counter[int]() for name in problem.limits}
    for index, value in enumerate(problem.values):
        for name in value.sets.keys() & changes.keys():
            change, weight = changes[name], value.sets[name]
            if value.writer is None:
                change[-1] += weight
                continue
            born = step[value.writer]
            for start in range(0, size * walks - born, size):
                change[start + born] += weight
                change[start + max(born + 1, last_read.get(index, 0))] -= weight
    return {
        name: max(accumulate((change[at] for at in sorted(change)), initial=0))
        for name, change in changes.items()
    }
