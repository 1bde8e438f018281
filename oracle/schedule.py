"""Judges a Schedule against its Problem, sharing no code with any scheduler.

In steady state every cycle of the kernel is like the one II before it, so each rule is checked on
II slots, with all that an iteration holds folded onto them. A straight-line block is not folded.
"""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate

from shadowfill.ir.problem import ISSUE, Edge, Need, Problem, Schedule, Use

Span = tuple[int, int, int]  # first cycle, cycles, weight


def check_schedule(problem: Problem, schedule: Schedule) -> list[str]:
    """A sentence for each rule that the schedule breaks; none if it is legal."""
    if faults := list(_shape_faults(problem, schedule)):
        return faults
    rules = (
        _stage_faults,
        _choice_faults,
        _edge_faults,
        _resource_faults,
        _pressure_faults,
        _need_faults,
        _counter_faults,
        _clause_faults,
    )
    return [fault for rule in rules for fault in rule(problem, schedule)]


def peak_pressure(problem: Problem, schedule: Schedule) -> dict[str, int]:
    """The most that each pressure set holds in any cycle."""
    return {name: max(held) for name, held in pressure_by_slot(problem, schedule).items()}


def pressure_by_slot(problem: Problem, schedule: Schedule) -> dict[str, list[int]]:
    ii, times = schedule.ii, schedule.times
    last_read: dict[int, int] = defaultdict(int)
    for edge in edges_in_force(problem, schedule):
        if edge.value is not None:
            last_read[edge.value] = max(last_read[edge.value], times[edge.target] + ii * edge.distance)
    products = _fused_products(problem, schedule)
    spans: dict[str, list[Span]] = {name: [] for name in problem.limits}
    for index, value in enumerate(problem.values):
        if value.writer in products:
            continue
        start = 0 if value.writer is None else times[value.writer]
        end = ii if value.writer is None else max(last_read[index], start + 1)
        for name, weight in value.sets.items():
            spans.setdefault(name, []).append((start, end - start, weight))
    return {name: _load(live, ii, problem.cyclic) for name, live in spans.items()}


def _load(spans: Iterable[Span], ii: int, cyclic: bool) -> list[int]:
    """The summed weight of the spans in each of the II slots."""
    change = [0] * (ii + 1)
    for start, cycles, weight in spans:
        if cyclic:
            laps, cycles = divmod(cycles, ii)
            start %= ii
            change[0] += laps * weight
            if start + cycles > ii:
                change[0] += weight
                change[start + cycles - ii] -= weight
        change[min(start, ii)] += weight
        change[min(start + cycles, ii)] -= weight
    return list(accumulate(change[:ii]))


def _fused_products(problem: Problem, schedule: Schedule) -> set[int]:
    return {problem.fusions[index].product for index in schedule.fused}


def _applies(rule: Edge | Need, schedule: Schedule) -> bool:
    return schedule.merged.issuperset(rule.when)


def edges_in_force(problem: Problem, schedule: Schedule) -> Iterator[Edge]:
    fusions = [problem.fusions[index] for index in sorted(schedule.fused)]
    dropped = {index for fusion in fusions for index in fusion.drops}
    edges = [edge for index, edge in enumerate(problem.edges) if index not in dropped]
    edges += [edge for fusion in fusions for edge in fusion.adds]
    pairs = {frozenset(problem.merges[index].parts) for index in schedule.merged}
    for edge in edges:
        is_inside = edge.distance == 0 and frozenset((edge.source, edge.target)) in pairs
        if _applies(edge, schedule) and not is_inside:
            yield edge


def uses_in_force(problem: Problem, schedule: Schedule) -> Iterator[tuple[int, Use]]:
    """Each use with the op from whose issue it counts."""
    uses = {index: op.uses for index, op in enumerate(problem.ops)}
    for product in _fused_products(problem, schedule):
        uses[product] = ()
    for index in schedule.merged:
        first, second = problem.merges[index].parts
        uses[first], uses[second] = problem.merges[index].uses, ()
    return ((op, use) for op, held in uses.items() for use in held)


def _shape_faults(problem: Problem, schedule: Schedule) -> Iterator[str]:
    """The other rules can be checked only on a schedule that passes this one."""
    if schedule.ii < 1:
        yield f"the II is {schedule.ii}"
    if len(schedule.times) != len(problem.ops):
        yield f"there are {len(schedule.times)} times for {len(problem.ops)} ops"
    if len(schedule.wait_times) != len(problem.waits):
        yield f"there are {len(schedule.wait_times)} times for {len(problem.waits)} waits"
    if any(time is not None and time < 0 for time in (*schedule.times, *schedule.wait_times)):
        yield "an issue cycle is negative"
    if not schedule.merged <= set(range(len(problem.merges))):
        yield "it makes a merge that the problem does not offer"
    if not schedule.fused <= set(range(len(problem.fusions))):
        yield "it makes a fusion that the problem does not offer"


def _stage_faults(problem: Problem, schedule: Schedule) -> Iterator[str]:
    ii = schedule.ii
    stages = max(schedule.times, default=0) // ii + 1
    allowed = problem.max_stages if problem.cyclic else 1
    if stages > allowed:
        yield f"it has {stages} stages, of {allowed} allowed"
    for index, (op, time) in enumerate(zip(problem.ops, schedule.times, strict=True)):
        if op.first_stage and time >= ii:
            yield f"`{op.name}` issues in cycle {time}, after the first stage"
        if index == problem.last and time != ii - 1:
            yield f"`{op.name}` issues in cycle {time}, not in the first stage's last cycle, {ii - 1}"
        if time < op.head:
            yield f"`{op.name}` has {time} cycles before it and needs {op.head}"
        if time + op.tail >= stages * ii:
            yield f"`{op.name}` has {stages * ii - time - 1} cycles after it and needs {op.tail}"


def _choice_faults(problem: Problem, schedule: Schedule) -> Iterator[str]:
    merges = [problem.merges[index] for index in sorted(schedule.merged)]
    for first, second in (merge.parts for merge in merges):
        if schedule.times[first] != schedule.times[second]:
            yield f"`{problem.ops[first].name}` and `{problem.ops[second].name}` are merged but issue apart"
    parts = Counter(part for merge in merges for part in merge.parts)
    users = Counter(user for index in sorted(schedule.fused) for user in set(problem.fusions[index].users))
    for choices, counts in (("merges", parts), ("fusions", users)):
        yield from (f"`{problem.ops[op].name}` is in {n} {choices}" for op, n in counts.items() if n > 1)


def _edge_faults(problem: Problem, schedule: Schedule) -> Iterator[str]:
    """In a block, an edge with a distance only keeps its value live to the end."""
    for edge in edges_in_force(problem, schedule):
        gap = schedule.times[edge.target] + schedule.ii * edge.distance - schedule.times[edge.source]
        if gap < edge.latency and (problem.cyclic or edge.distance == 0):
            source, target = problem.ops[edge.source].name, problem.ops[edge.target].name
            yield f"`{target}` issues {gap} cycles after `{source}`; its edge needs {edge.latency}"


def _resource_faults(problem: Problem, schedule: Schedule) -> Iterator[str]:
    held: dict[str, list[Span]] = defaultdict(list)
    draining: dict[str, list[Span]] = defaultdict(list)
    after_drain: dict[str, list[Span]] = defaultdict(list)
    for op, use in uses_in_force(problem, schedule):
        start = schedule.times[op] + use.start
        held[use.resource].append((start, use.cycles, 1))
        draining[use.resource].append((start + use.cycles, use.drain, 1))
        if use.after_drain:
            after_drain[use.resource].append((start, use.cycles, 1))
        if not problem.cyclic and start + use.cycles > schedule.ii:
            yield f"`{problem.ops[op].name}` still holds `{use.resource}` when the block ends"
    for slot in {time % schedule.ii for time in schedule.wait_times if time is not None}:
        held[ISSUE].append((slot, 1, 1))
    for name in held:
        units = problem.resources.get(name, 0)
        loads = (_load(spans[name], schedule.ii, problem.cyclic) for spans in (held, draining, after_drain))
        for slot, (holders, drains, delayed) in enumerate(zip(*loads, strict=True)):
            if holders > units:
                yield f"slot {slot} needs {holders} units of `{name}`, which has {units}"
            elif delayed and delayed + drains > units:
                yield f"slot {slot} uses `{name}` before it has drained"


def _pressure_faults(problem: Problem, schedule: Schedule) -> Iterator[str]:
    peak = peak_pressure(problem, schedule)
    for name, limit in problem.limits.items():
        if peak[name] > limit:
            yield f"pressure set `{name}` reaches {peak[name]}, over its limit of {limit}"


def _need_faults(problem: Problem, schedule: Schedule) -> Iterator[str]:
    """A wait stands after its source and before all that need it."""
    for index, (wait, time) in enumerate(zip(problem.waits, schedule.wait_times, strict=True)):
        needs = [need for need in wait.needs if _applies(need, schedule)]
        if time is None:
            if needs:
                yield f"wait {index} has no time, but `{problem.ops[needs[0].op].name}` needs it"
            continue
        if not needs:
            yield f"wait {index} has a time, but nothing needs it"
        if wait.source is not None and time <= schedule.times[wait.source]:
            yield f"wait {index} does not come after its source, `{problem.ops[wait.source].name}`"
        if not problem.cyclic and time >= schedule.ii:
            yield f"wait {index} lies past the end of the block"
        for need in needs:
            if schedule.times[need.op] + schedule.ii * need.distance <= time:
                yield f"`{problem.ops[need.op].name}` does not come after wait {index}"


class _Queue:
    """The ops that raise one counter, numbered in issue order through all passes of the kernel."""

    def __init__(self, problem: Problem, schedule: Schedule, counter: str):
        self.ii, self.cyclic = schedule.ii, problem.cyclic
        counts = [(time, problem.count(op, counter)) for op, time in enumerate(schedule.times)]
        self.times = [time for time, count in counts if count]
        self.unordered = {time % self.ii for time, count in counts if count and not count.in_order}
        entries = sorted((time % self.ii, count.latency) for time, count in counts if count)
        self.slots = [slot for slot, _ in entries]
        self.ends = list(accumulate((slot + latency for slot, latency in entries), max))

    def issued_before(self, time: int) -> int:
        return time // self.ii * len(self.slots) + bisect_left(self.slots, time % self.ii)

    def issued_since_entry(self, time: int) -> int:
        """As `issued_before`, when the first iteration is at `time` and no earlier one exists."""
        if time <= self.ii and max(self.times, default=0) < self.ii:
            return self.issued_before(time)
        return sum(-(-(time - issue) // self.ii) for issue in self.times if issue < time)

    def completion(self, number: int) -> int | None:
        """When the op of this number and all before it are complete; None if there is no such op."""
        if not self.slots or (number < 0 and not self.cyclic):
            return None
        lap, place = divmod(number, len(self.slots))
        earlier_lap = self.ends[-1] - self.ii if self.cyclic else 0
        return lap * self.ii + max(self.ends[place], earlier_lap)

    def emptying(self, wait_slots: list[int]) -> set[int]:
        """An op that is not in order is outstanding until the next wait, so that one empties the counter."""
        places = {bisect_left(wait_slots, slot + 1) for slot in self.unordered}
        return {
            wait_slots[place % len(wait_slots)] for place in places if self.cyclic or place < len(wait_slots)
        }


def _counter_faults(problem: Problem, schedule: Schedule) -> Iterator[str]:
    """By the end of a wait's slot, every op that it does not leave outstanding is complete."""
    timed: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for index, time in enumerate(schedule.wait_times):
        if time is not None:
            timed[problem.waits[index].counter].append((index, time))
    for counter, waits in timed.items():
        queue = _Queue(problem, schedule, counter)
        emptying = queue.emptying(sorted(time % schedule.ii for _, time in waits))
        for index, time in waits:
            wait, issued = problem.waits[index], queue.issued_before(time)
            if time % schedule.ii in emptying:
                left = 0
            elif wait.source is None:
                left = wait.younger + queue.issued_since_entry(time)
            else:
                left = issued - queue.issued_before(schedule.times[wait.source] + 1)
            end = queue.completion(issued - 1 - min(left, problem.counters.get(counter, left)))
            if end is not None and end > time + 1:
                yield f"wait {index} on `{counter}` is in cycle {time}, but cannot end before cycle {end}"


def _clause_faults(problem: Problem, schedule: Schedule) -> Iterator[str]:
    """A run may go on from the kernel's last slot to its first, so a loop is laid out twice."""
    ii = schedule.ii
    laps = (0, ii) if problem.cyclic else (0,)
    for clause in problem.clauses:
        slot = {op: schedule.times[op] % ii for op in clause.members}
        run_start: dict[int, int] = {}
        for cycle in sorted({lap + place for lap in laps for place in slot.values()}):
            run_start[cycle] = run_start.get(cycle - 1, cycle)
        for first, second in sorted(clause.conflicts):
            if first not in slot or second not in slot:
                continue
            follows = slot[second] > slot[first] or (slot[second] == slot[first] and first != second)
            later = slot[second] if follows else slot[second] + ii
            if run_start.get(later) == run_start[slot[first]]:
                yield f"`{problem.ops[first].name}` and then `{problem.ops[second].name}` are in one clause"
