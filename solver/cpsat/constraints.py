"""The rules of a legal schedule, one family to a function. oracle/schedule.py judges by the same rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from shadowfill.ir.dependences import stage_limit, wait_delay
from shadowfill.ir.problem import ISSUE, Edge, Problem, Use
from shadowfill.solver.cpsat.time_encoding import Condition, Hold, LastRead, Life, Point, TimeEncoding
from shadowfill.solver.cpsat.variables import Choice, Variables, all_of, opposite


def add_stages(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """An op issues within its stages, after its head; the last op ends the first stage."""
    ii, origin = encoding.ii, variables.origin
    for index, (op, point) in enumerate(zip(problem.ops, variables.ops, strict=True)):
        encoding.separate(origin, point, max(op.head, ii - 1) if index == problem.last else op.head)
        encoding.separate(point, origin, op.tail + 1 - stage_limit(problem) * ii)
        if op.first_stage or index == problem.last:
            encoding.separate(point, origin, 1 - ii)


def add_tails(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """A tail ends within the last stage in which any op issues."""
    tails = [(point, op.tail) for op, point in zip(problem.ops, variables.ops, strict=True) if op.tail]
    for stage in range(1, stage_limit(problem) if tails else 0):
        start, is_used = stage * encoding.ii, encoding.choice()
        if any(point.earliest - variables.origin.latest >= start for point in variables.ops):
            continue
        reached = {point: encoding.choice() for point in variables.ops}
        encoding.model.add_bool_or(~is_used, *reached.values())
        for point, literal in reached.items():
            encoding.separate(variables.origin, point, start, (literal,))
        for point, tail in tails:
            encoding.separate(point, variables.origin, tail + 1 - start, (~is_used,))


def add_choices(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """Merged parts issue together. No op is a part of two merges, or a user in two fusions."""
    rivals: dict[tuple[str, int], list[Choice]] = defaultdict(list)
    for merge, made in zip(problem.merges, variables.merged, strict=True):
        for part, other in (merge.parts, merge.parts[::-1]):
            rivals["merge", part].append(made)
            if (when := all_of([made])) is not None:
                encoding.separate(variables.ops[part], variables.ops[other], 0, when)
    for fusion, made in zip(problem.fusions, variables.fused, strict=True):
        for user in set(fusion.users):
            rivals["fusion", user].append(made)
    for choices in rivals.values():
        if len(choices) > 1:
            encoding.model.add_at_most_one(choices)


def add_dependences(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """A reader issues once its operand, made `distance` iterations earlier, is ready."""
    for edge, when in _edges(problem, variables):
        if problem.cyclic or not edge.distance:
            gap = edge.latency - encoding.ii * edge.distance
            encoding.separate(variables.ops[edge.source], variables.ops[edge.target], gap, when)


def add_waits(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """A wait ends no earlier than its source completes, and before any op that needs it."""
    for wait, point, timed in zip(problem.waits, variables.waits, variables.timed, strict=True):
        encoding.separate(variables.origin, point, 0)
        if wait.source is not None and (when := all_of([timed])) is not None:
            encoding.separate(variables.ops[wait.source], point, wait_delay(problem, wait), when)
        for need in wait.needs:
            if (when := variables.if_merged(need.when)) is not None:
                encoding.separate(point, variables.ops[need.op], 1 - encoding.ii * need.distance, when)


def add_resources(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """In no slot are more units of a resource held than it has."""
    holds: dict[str, list[Hold]] = defaultdict(list)
    for point, use, when in _uses(problem, variables):
        holds[use.resource].append(Hold(point, use.start, use.cycles, 1, when))
    holds[ISSUE] += _wait_slots(encoding, variables)
    for resource, held in holds.items():
        encoding.limit_holds(held, problem.resources.get(resource, 0))


def add_block_end(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """A block lasts until every use has ended."""
    if not problem.cyclic:
        for point, use, when in _uses(problem, variables):
            encoding.separate(point, variables.origin, use.start + use.cycles - encoding.ii, when)


def add_drains(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """A use that is `after_drain` cannot take a unit that still drains."""
    uses = list(_uses(problem, variables))
    for resource in sorted({use.resource for _, use, _ in uses if use.after_drain}):
        own = [(point, use, when) for point, use, when in uses if use.resource == resource]
        drains = [Hold(p, use.start + use.cycles, use.drain, 1, when) for p, use, when in own if use.drain]
        delayed = [Hold(p, use.start, use.cycles, 1, when) for p, use, when in own if use.after_drain]
        if drains:
            _keep_from_drains(encoding, delayed, drains, problem.resources.get(resource, 0))


def add_pressure(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """In no slot do the live values of a pressure set weigh more than its limit."""
    lives = _lives(encoding.ii, problem, variables) if problem.limits else {}
    for name, limit in problem.limits.items():
        weights = [value.sets.get(name, 0) for value in problem.values]
        throughout = sum(w for w, value in zip(weights, problem.values, strict=True) if value.writer is None)
        encoding.limit_lives(
            [(life, weights[i]) for i, life in lives.items() if weights[i]], limit - throughout
        )


def add_clauses(encoding: TimeEncoding, problem: Problem, variables: Variables) -> None:
    """Between the two ops of a conflict lies a slot without a member."""
    for clause in problem.clauses:
        seconds: dict[int, list[Point]] = defaultdict(list)
        for first, second in sorted(clause.conflicts):
            if first in clause.members and second in clause.members:
                seconds[first].append(variables.ops[second])
        members = [variables.ops[op] for op in sorted(clause.members)]
        for first, later in seconds.items():
            _end_run(encoding, variables.ops[first], later, members)


def _edges(problem: Problem, variables: Variables) -> Iterator[tuple[Edge, Condition]]:
    """Each edge that may be in force, with when it is."""
    extra: dict[int, list[Choice]] = defaultdict(list)
    edges = list(problem.edges)
    for fusion, made in zip(problem.fusions, variables.fused, strict=True):
        for index in fusion.drops:
            extra[index].append(opposite(made))
        extra.update({index: [made] for index in range(len(edges), len(edges) + len(fusion.adds))})
        edges += fusion.adds
    apart: dict[tuple[int, int], list[Choice]] = defaultdict(list)
    for merge, made in zip(problem.merges, variables.merged, strict=True):
        for pair in (merge.parts, merge.parts[::-1]):
            apart[pair].append(opposite(made))
    for index, edge in enumerate(edges):
        split = () if edge.distance else apart.get((edge.source, edge.target), ())
        if not (split or edge.when or index in extra):
            yield edge, ()
        elif (when := all_of([*split, *extra[index], *(variables.merged[m] for m in edge.when)])) is not None:
            yield edge, when


def _uses(problem: Problem, variables: Variables) -> Iterator[tuple[Point, Use, Condition]]:
    """Each use that may be in force. What a first part holds whether merged or not, it always holds."""
    own = [list(op.uses) for op in problem.ops]
    choices: dict[int, list[Choice]] = defaultdict(list, {op: [kept] for op, kept in variables.kept.items()})
    for merge, made in zip(problem.merges, variables.merged, strict=True):
        for part in merge.parts:
            choices[part].append(opposite(made))
    for merge, made in zip(problem.merges, variables.merged, strict=True):
        first = merge.parts[0]
        for use in merge.uses:
            if use in own[first] and len(choices[first]) == 1:
                own[first].remove(use)
                yield variables.ops[first], use, ()
            elif (when := all_of([made])) is not None:
                yield variables.ops[first], use, when
    for op, uses in enumerate(own):
        if (when := all_of(choices[op]) if op in choices else ()) is not None:
            yield from ((variables.ops[op], use, when) for use in uses)


def _wait_slots(encoding: TimeEncoding, variables: Variables) -> Iterator[Hold]:
    """Each wait takes a slot of its own, or joins one that a wait before it has taken."""
    pairs = [
        (p, timed) for p, timed in zip(variables.waits, variables.timed, strict=True) if timed is not False
    ]
    settled = {p.earliest % encoding.ii: p for p, timed in pairs if p.is_fixed and timed is True}
    owners: dict[Point, Choice] = dict.fromkeys(settled.values(), True)
    yield from (Hold(point, 0, 1) for point in owners)
    for point, timed in pairs:
        if point.is_fixed and timed is True:
            continue
        encoding.keep_to_budget()
        owns = encoding.choice()
        joins = {owner: encoding.choice() for owner in owners if encoding.may_coincide(point, owner)}
        encoding.model.add_exactly_one(owns, opposite(timed), *joins.values())
        for owner, joined in joins.items():
            encoding.model.add_implication(joined, owners[owner])
            encoding.model.add(encoding.slot(point) == encoding.slot(owner)).only_enforce_if(joined)
        owners[point] = owns
        yield Hold(point, 0, 1, 1, (owns,))


def _keep_from_drains(encoding: TimeEncoding, delayed: list[Hold], drains: list[Hold], units: int) -> None:
    """Drains may overlap without limit, so there is room for all of them, which a delayed use fills."""
    spare = sum(-(-hold.cycles // encoding.ii) for hold in (*drains, *delayed))
    if units == 1:
        encoding.limit_holds([*drains, *(hold._replace(weight=spare) for hold in delayed)], spare)
        return
    for hold in delayed:
        filler = hold._replace(cycles=min(hold.cycles, encoding.ii), weight=spare)
        encoding.limit_holds([*drains, *delayed, filler], units + spare)


def _lives(ii: int, problem: Problem, variables: Variables) -> dict[int, Life]:
    """A value is live from its writer's issue to its last read, and for a cycle at least."""
    reads: dict[int, list[LastRead]] = defaultdict(list)
    lasting = set()
    for edge, when in _edges(problem, variables):
        if edge.value is not None:
            reads[edge.value].append(LastRead(variables.ops[edge.target], ii * edge.distance, when))
            is_timed = edge.source == problem.values[edge.value].writer and (
                problem.cyclic or not edge.distance
            )
            if is_timed and edge.latency > 0 and not when:
                lasting.add(edge.value)
    lives = {}
    for index, value in enumerate(problem.values):
        if (
            value.writer is not None
            and (if_kept := all_of([variables.kept.get(value.writer, True)])) is not None
        ):
            start = variables.ops[value.writer]
            brief = [] if index in lasting else [LastRead(start, 1)]
            lives[index] = Life(start, (*reads[index], *brief), if_kept)
    return lives


def _end_run(
    encoding: TimeEncoding, first: Point, seconds: Sequence[Point], members: Sequence[Point]
) -> None:
    """After `first` comes a slot without a member, and none of `seconds` comes sooner."""
    ii, model, (soonest, latest) = encoding.ii, encoding.model, encoding.slot_range(first)
    shifts = (0, ii) if encoding.cyclic else (0,)

    def near(points: Sequence[Point]) -> Iterator[tuple[Point, int]]:
        for point in points:
            low, high = encoding.slot_range(point)
            for shift in shifts:
                is_itself = point is first and not shift
                if not is_itself and high + shift >= soonest and low + shift <= latest + len(members):
                    yield point, shift

    if not (conflicts := list(near(seconds))):
        return
    encoding.keep_to_budget()
    start, end = encoding.slot(first), encoding.integer(soonest + 1, latest + len(members))
    model.add_linear_constraint(end - start, 1, ii)
    for point, shift in near(members):
        model.add(end != encoding.slot(point) + shift)
    for point, shift in conflicts:
        is_after = encoding.choice()
        model.add(encoding.slot(point) + shift > end).only_enforce_if(is_after)
        model.add(encoding.slot(point) + shift < start).only_enforce_if(~is_after)
