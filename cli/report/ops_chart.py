"""The chart of a Schedule: its kernel, with all stages folded onto the II."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from shadowfill.cli.report.chart import Bar, Chart, ChartRow, ChartStall, Curve, Lane, folded, stage_style
from shadowfill.ir.problem import ISSUE, Edge, Problem, Schedule
from shadowfill.oracle.schedule import edges_in_force, pressure_by_slot, uses_in_force
from shadowfill.timing.drawing import TimedOps


def ops_chart(timed: TimedOps) -> Chart:
    problem, schedule = timed.problem, timed.schedule
    if problem.last is not None:  # the II of code that runs in order is a mean, and this is one iteration
        schedule = replace(schedule, ii=max(schedule.ii, schedule.times[problem.last] + 1))
    ii, times = schedule.ii, schedule.times
    order = sorted(range(len(problem.ops)), key=lambda op: times[op] % ii)
    row_of = {op: row for row, op in enumerate(order)}
    is_staged = schedule.stages > 1
    rows = [
        ChartRow(problem.ops[op].name, slot, stage_style(stage), stage if is_staged else None, origin=op)
        for op in order
        for stage, slot in [divmod(times[op], ii)]
    ]
    held: dict[str, list[Bar]] = {name: [] for name in sorted(problem.resources, key=ISSUE.__ne__)}
    for op, use in uses_in_force(problem, schedule):
        bar = Bar(times[op] + use.start, use.cycles, rows[row_of[op]].style, row_of[op])
        held[use.resource] += folded([bar], ii, problem.cyclic)
    curves = [
        Curve(name, values, problem.limits.get(name))
        for name, values in pressure_by_slot(problem, schedule).items()
        if any(values)
    ]
    lanes = [_stacked(name, bars) for name, bars in held.items() if bars]
    return Chart(ii, rows, lanes, list(_stalls(problem, schedule, row_of, held)), curves)


def _stacked(name: str, bars: Iterable[Bar]) -> Lane:
    """A track for each unit that is in use at once."""
    free: list[int] = []
    placed = []
    for bar in sorted(bars, key=lambda bar: bar.start):
        track = next((track for track, end in enumerate(free) if end <= bar.start), len(free))
        free[track : track + 1] = [bar.start + bar.cycles]
        placed.append(replace(bar, track=track))
    return Lane(name, placed, len(free))


def _stalls(
    problem: Problem, schedule: Schedule, row_of: Mapping[int, int], held: Mapping[str, Sequence[Bar]]
) -> Iterator[ChartStall]:
    """Each run of slots in which nothing issues is put down to what holds back the ops behind it."""
    ii, times = schedule.ii, schedule.times
    issuing: dict[int, list[int]] = defaultdict(list)
    for op in dict.fromkeys(op for op, _ in uses_in_force(problem, schedule)):
        issuing[times[op] % ii].append(op)
    tight: dict[int, Edge] = {
        edge.target: edge
        for edge in sorted(edges_in_force(problem, schedule), key=lambda edge: edge.latency)
        if edge.latency > 1 and times[edge.target] + ii * edge.distance - times[edge.source] == edge.latency
    }

    def explained(stall: ChartStall, ops: Sequence[int], slot: int) -> ChartStall:
        for op in filter(tight.__contains__, ops):
            edge = tight[op]
            why = f"{edge.latency} cycles behind {problem.ops[edge.source].name}"
            return replace(stall, style="for-operand", row=row_of[op], why=why, blocker=row_of[edge.source])
        for op, use in [(each, use) for each in ops for use in problem.ops[each].uses]:
            earlier = (slot + use.start - 1) % ii
            holders = [bar for bar in held[use.resource] if 0 <= earlier - bar.start < bar.cycles]
            if len(holders) >= problem.resources[use.resource] and holders:
                why, blocker = f"{use.resource} is busy", holders[0].row
                return replace(stall, style="for-resource", row=row_of[op], why=why, blocker=blocker)
        return stall

    for is_busy, run in groupby(range(ii), issuing.__contains__):
        if not is_busy and issuing:
            slots = list(run)
            following = slots[-1] + 1 if slots[-1] + 1 < ii else min(issuing) if problem.cyclic else None
            ops = [] if following is None else issuing[following]
            row = row_of[(ops or issuing[max(issuing)])[0]]
            yield explained(
                ChartStall(slots[0], len(slots), "for-nothing", row, "slack"), ops, following or 0
            )
