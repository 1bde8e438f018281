"""Anneals the order and the stages of a kernel's ops, for the fewest cycles on an in-order core.

A step moves a few ops in the kernel or one to another stage, and then shifts stages until every edge holds
again. Its cost comes from issuing some passes of the kernel.
"""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from shadowfill.ir.budget import Budget
from shadowfill.ir.compiled import compiled_in_place
from shadowfill.ir.issue import IssueRule, KernelOrder, OrderProblem
from shadowfill.ir.problem import Op, Problem

Numbers = NDArray[np.int64]

_ROUNDS = 24
_STEPS_AN_OP = 120  # in a round
_MOST_WORK = 400_000  # steps of a round times ops
_HOT, _WARM, _COLD = 0.9, 0.35, 0.06
_PASSES = 4
_SPARE = 2  # registers that llc's allocator is likely to need beyond those live at once
_ROOMY = 8  # in a smaller set, none can be spared


class _Loop(NamedTuple):
    edges: Numbers  # source, target, distance
    inputs: Numbers  # source, distance, latency; by target
    rules: Numbers  # micro-ops, first and last write-back or -1, begins, ends, first input, first hold
    holds: Numbers  # cycles, then the units to choose from, up to a -1
    reads: Numbers  # value, reader, distance
    values: Numbers  # writer, web
    weights: Numbers  # value, set, weight
    room: Numbers  # by set: registers, and those of them to be spared
    width: int
    stages: int
    unroll: int
    copy_cost: float


class _Work(NamedTuple):
    """Row 0 of `order` and `stage` is tried, row 1 is the current state and row 2 the best."""

    order: Numbers
    stage: Numbers
    position: Numbers
    times: Numbers
    free: Numbers
    ends: Numbers
    lives: Numbers
    live: Numbers
    random: Numbers
    figures: NDArray[np.float64]  # of the last evaluation: cycles, laps, registers lacking


def order_kernel(
    loop: OrderProblem, budget: Budget, unroll: int, copy_cost: float, start: Sequence[int] | None = None
) -> KernelOrder:
    """Each lap of a web beyond `unroll` costs `copy_cost` cycles. `start` are places to refine."""
    count = len(loop.rules)
    flat, places = _flattened(loop, unroll, copy_cost), np.array(start or range(count), np.int64)
    work = _Work(
        np.tile(np.argsort(places % count), (3, 1)),
        np.tile(places // count, (3, 1)),
        _zeros(count),
        _zeros(_PASSES, count),
        _zeros(int(flat.holds[:, 1:].max(initial=0)) + 1),
        _zeros(len(flat.values)),
        _zeros(len(loop.webs)),
        _zeros(len(flat.room), count + 1),
        np.array([budget.seed % 2**31 + 1], np.int64),
        np.zeros(3),
    )
    steps = min(_STEPS_AN_OP * count, _MOST_WORK // count) * (count > 1)
    for heat in np.geomspace(_WARM if start else _HOT, _COLD, _ROUNDS):
        anneal(flat, work, 0 if budget.is_spent else steps, float(heat))
    issues = work.times[-1][work.order[0]]
    return KernelOrder(
        places=tuple((work.stage[0] * count + work.position).tolist()),
        issues=tuple((issues - issues[0]).tolist()),
        cycles=float(work.figures[0]),
        laps=int(work.figures[1]),
        fits=not work.figures[2],
    )


def warm_up() -> None:
    """Compiles the search. After the first time it is only loaded."""
    branch = Problem({}, (Op("branch"),), ())
    order_kernel(OrderProblem(branch, 1, (IssueRule(),), ()), Budget.of(math.inf), 1, 0.0)


def _zeros(*shape: int) -> Numbers:
    return np.zeros(shape, np.int64)


def _rows(rows: Iterable[Sequence[Any]], width: int) -> Numbers:
    return np.array(list(rows), np.int64).reshape(-1, width)


def _flattened(loop: OrderProblem, unroll: int, copy_cost: float) -> _Loop:
    problem = loop.problem
    timed = sorted({(e.target, e.source, e.distance, e.latency) for e in problem.edges if e.latency > 0})
    first_inputs = np.searchsorted([each[0] for each in timed], np.arange(len(loop.rules) + 1))
    holds = [hold for rule in loop.rules for hold in rule.units]
    first_holds = np.cumsum([0, *(len(rule.units) for rule in loop.rules)])
    widest = max((len(units) for units, _ in holds), default=0) + 1
    rules = [(r.micro_ops, *(r.write_back or (-1, -1)), r.begins_group, r.ends_group) for r in loop.rules]
    written = {index: value for index, value in enumerate(problem.values) if value.writer is not None}
    number = {index: row for row, index in enumerate(written)}
    web = {index: row for row, members in enumerate(loop.webs) for index in members}
    sets = list(problem.limits)
    fixed = [value.sets for value in problem.values if value.writer is None]
    return _Loop(
        _rows(sorted({(e.source, e.target, e.distance) for e in problem.edges}), 3),
        _rows((each[1:] for each in timed), 3),
        _rows(((*rule, first_inputs[op], first_holds[op]) for op, rule in enumerate([*rules, (0,) * 5])), 7),
        _rows(((cycles, *units, *[-1] * (widest - len(units))) for units, cycles in holds), widest + 1),
        _rows(((number[e.value], e.target, e.distance) for e in problem.edges if e.value in number), 3),
        _rows(((value.writer, web[index]) for index, value in written.items()), 2),
        _rows(
            (
                (number[index], sets.index(name), weight)
                for index, value in written.items()
                for name, weight in value.sets.items()
                if name in sets
            ),
            3,
        ),
        _rows(
            (
                (limit - sum(each.get(name, 0) for each in fixed), _SPARE * (limit > _ROOMY))
                for name, limit in problem.limits.items()
            ),
            2,
        ),
        loop.width,
        problem.max_stages,
        unroll,
        copy_cost,
    )


@compiled_in_place
def _below(work: _Work, bound: int) -> int:
    work.random[0] = work.random[0] * 6364136223846793005 + 1442695040888963407
    return int(((work.random[0] >> 33) & 0x7FFFFFFF) % bound)


@compiled_in_place
def _copy(work: _Work, source: int, target: int) -> None:
    for index in range(len(work.position)):
        work.order[target, index] = work.order[source, index]
        work.stage[target, index] = work.stage[source, index]
        work.position[work.order[source, index]] = index


@compiled_in_place
def _step(loop: _Loop, work: _Work) -> bool:
    """Changes the state that is tried. False if it cannot be made legal."""
    movable = len(work.position) - 1
    order, stage, position = work.order[0], work.stage[0], work.position
    kind, first = _below(work, 10), _below(work, movable)
    op, later = order[first], _below(work, 2) == 0
    if kind < 8:
        length = min(1 if kind < 5 else 2 + _below(work, 4), movable - first)
        to = _below(work, movable - length + 1)
        if kind % 2 == 1:
            to = max(0, min(movable - length, first + _below(work, 9) - 4))
        for index in range(min(first, to), max(first, to) + length):
            source = index + (length if to > first else -length)
            if to <= index < to + length:
                source = first + index - to
            order[index] = work.order[1, source]
            position[order[index]] = index
    if kind >= 8 or (kind == 0 and loop.stages > 1):
        stage[op] += 1 if later else -1
        if not 0 <= stage[op] < loop.stages:
            return False
    is_settled = False
    while not is_settled:
        is_settled = True
        for edge in range(len(loop.edges)):
            source, target = loop.edges[edge, 0], loop.edges[edge, 1]
            lack = stage[source] - stage[target] - loop.edges[edge, 2]
            lack += 1 if position[target] <= position[source] else 0
            if lack > 0:
                shifted = target if later else source
                stage[shifted] += lack if later else -lack
                if shifted == movable or not 0 <= stage[shifted] < loop.stages:
                    return False
                is_settled = False
    return True


@compiled_in_place
def _soonest_unit(loop: _Loop, work: _Work, hold: int) -> int:
    best, column = loop.holds[hold, 1], 2
    while loop.holds[hold, column] >= 0:
        if work.free[loop.holds[hold, column]] < work.free[best]:
            best = loop.holds[hold, column]
        column += 1
    return int(best)


@compiled_in_place
def _cycles(loop: _Loop, work: _Work) -> float:
    """The mean of the last two passes, since a kernel may alternate between two lengths."""
    rules, stage = loop.rules, work.stage[0]
    for unit in range(len(work.free)):
        work.free[unit] = 0
    cycle = used = written = begun = 0
    for lap in range(_PASSES):
        if lap == _PASSES - 2:
            begun = cycle * loop.width + used
        for index in range(len(stage)):
            op = work.order[0, index]
            slots, time = rules[op, 0], cycle
            is_full = used >= loop.width or (used > 0 and rules[op, 3] > 0)
            if slots > 0 and (is_full or slots <= loop.width < used + slots):
                time += 1
            for edge in range(rules[op, 5], rules[op + 1, 5]):
                source = loop.inputs[edge, 0]
                made = lap - loop.inputs[edge, 1] - stage[op] + stage[source]
                if made >= 0:
                    time = max(time, work.times[made, source] + loop.inputs[edge, 2])
            for hold in range(rules[op, 6], rules[op + 1, 6]):
                time = max(time, work.free[_soonest_unit(loop, work, hold)])
            if rules[op, 1] >= 0:
                time = max(time, written - rules[op, 1])
                written = time + rules[op, 2]
            for hold in range(rules[op, 6], rules[op + 1, 6]):
                work.free[_soonest_unit(loop, work, hold)] = time + loop.holds[hold, 0]
            work.times[lap, op] = time
            used, cycle = slots + (used if time == cycle else 0), time
            while used > loop.width:
                used, cycle = used - loop.width, cycle + 1
            if rules[op, 4] > 0:
                used = loop.width
    return (cycle * loop.width + used - begun) / (2 * loop.width)


@compiled_in_place
def _register_cost(loop: _Loop, work: _Work) -> float:
    """Of copies, of registers that are lacking or short, and a little for long lives."""
    count, stage, position = len(work.position), work.stage[0], work.position
    for value in range(len(loop.values)):
        work.ends[value] = 1
    for read in range(len(loop.reads)):
        value, reader = loop.reads[read, 0], loop.reads[read, 1]
        writer = loop.values[value, 0]
        laps = stage[reader] + loop.reads[read, 2] - stage[writer]
        work.ends[value] = max(work.ends[value], laps * count + position[reader] - position[writer])
    for web in range(len(work.lives)):
        work.lives[web] = 0
    for value in range(len(loop.values)):
        work.lives[loop.values[value, 1]] += work.ends[value]
    cost, most_laps, lacking = 0.0, 1, 0
    for web in range(len(work.lives)):
        laps = 1 if work.lives[web] <= count else (work.lives[web] - 1) // count + 1
        cost += loop.copy_cost * max(0, laps - loop.unroll) + 0.01 * work.lives[web] / count
        most_laps = max(most_laps, laps)
    for pool in range(len(loop.room)):
        for index in range(count + 1):
            work.live[pool, index] = 0
    for row in range(len(loop.weights)):
        value, pool, weight = loop.weights[row, 0], loop.weights[row, 1], loop.weights[row, 2]
        first = position[loop.values[value, 0]]
        end = first + work.ends[value]
        while end > count:
            work.live[pool, 0] += weight
            end -= count
        work.live[pool, first] += weight
        work.live[pool, end] -= weight
    for pool in range(len(loop.room)):
        held = peak = 0
        for index in range(count):
            held += work.live[pool, index]
            peak = max(peak, held)
            lacking += max(0, held - loop.room[pool, 0])
        cost += 4.0 * max(0, peak - loop.room[pool, 0])
        cost += 0.4 * max(0, peak + loop.room[pool, 1] - loop.room[pool, 0])
    work.figures[1], work.figures[2] = most_laps, lacking
    return cost + lacking + 0.1 * min(most_laps, loop.unroll)


@compiled_in_place
def _cost(loop: _Loop, work: _Work) -> float:
    work.figures[0] = _cycles(loop, work)
    last = 0
    for op in range(len(work.position)):
        last = max(last, work.stage[0, op])
    return float(work.figures[0] + _register_cost(loop, work) + 0.1 * last)


@compiled_in_place
def anneal(loop: _Loop, work: _Work, steps: int, heat: float) -> None:
    """Leaves the best state in row 0, evaluated."""
    current = best = 0.0
    for step in range(-2, steps + 1):
        # The first two steps weigh the best and the current state, and the last restores the best.
        _copy(work, 2 if step in (-2, steps) else 1, 0)
        if 0 <= step < steps and not _step(loop, work):
            continue
        cost = _cost(loop, work)
        if step == -2:
            best = cost
        elif step == -1:
            current = cost
        elif step < steps and _below(work, 1 << 30) < (1 << 30) * math.exp(min(0.0, current - cost) / heat):
            current = cost
            _copy(work, 0, 1)
            if cost < best:
                best = cost
                _copy(work, 0, 2)
