"""Seeded problems small enough to solve by trying everything, and the search that does so."""

import random
from collections import Counter
from dataclasses import replace
from itertools import chain, combinations, product

from shadowfill.ir.problem import (
    ISSUE,
    Clause,
    Count,
    Edge,
    Fusion,
    Merge,
    Need,
    Op,
    Problem,
    Schedule,
    Use,
    Value,
    Wait,
)
from shadowfill.oracle.schedule import check_schedule


def random_problem(seed, features=(), ops=None):
    """A loop graph of 3 to 5 ops, or of `ops`, with each of the named FEATURES."""
    rng = random.Random(seed)
    problem = _plain(rng, ops or rng.randint(3, 4 if features else 5))
    for name, add in FEATURES.items():
        if name in features:
            problem = add(problem, rng)
    return problem


def _plain(rng, size):
    ops, edges, values = [], [], []
    for index in range(size):
        unit = Use(rng.choice(["alu", "fpu"]), rng.choice([0, 0, 1]), rng.choice([1, 1, 2]))
        ops.append(Op(f"op{index}", (Use(ISSUE), unit) if rng.random() < 0.7 else (Use(ISSUE),)))
        values.append(
            Value(f"v{index}", index, {rng.choice(["gpr", "fpr"]): rng.choice([1, 1, 2]), "all": 1})
        )
        for source in rng.sample(range(index), min(index, rng.randint(0, 2))):
            edges.append(Edge(source, index, rng.randint(0, 3), value=source))
    for _ in range(rng.randint(0, 2)):
        source, target = rng.randrange(size), rng.randrange(size)
        value = rng.choice([source, None])
        edges.append(Edge(source, target, rng.randint(1, 4), rng.choice([1, 1, 2]), value=value))
    values.append(Value("base", None, {"all": 1}))
    limits = {name: rng.randint(2, size + 1) for name in ("gpr", "fpr", "all") if rng.random() < 0.6}
    resources = {ISSUE: rng.randint(1, 2), "alu": rng.randint(1, 2), "fpu": 1}
    return Problem(resources, tuple(ops), tuple(edges), tuple(values), limits, max_stages=rng.randint(1, 3))


def _with_op(problem, index, **fields):
    ops = list(problem.ops)
    ops[index] = replace(ops[index], **fields)
    return replace(problem, ops=tuple(ops))


def _pair(problem, rng):
    return sorted(rng.sample(range(len(problem.ops)), 2))


def _drains(problem, rng):
    first, second = _pair(problem, rng)
    problem = _with_op(problem, first, uses=(Use(ISSUE), Use("fpu", 0, 2, drain=rng.randint(1, 2))))
    return _with_op(problem, second, uses=(Use(ISSUE), Use("fpu", after_drain=True)))


def _pins(problem, rng):
    first, second = _pair(problem, rng)
    problem = _with_op(problem, first, first_stage=rng.random() < 0.5, tail=rng.randint(0, 2))
    problem = _with_op(problem, second, head=rng.randint(0, 2))
    return replace(problem, last=rng.choice([len(problem.ops) - 1, None]))


def _merges(problem, rng):
    first, second = _pair(problem, rng)
    merge = Merge((first, second), (Use(ISSUE), Use("fpu", after_drain=True)))
    later = [Edge(first, op, 3, when=(0,)) for op in range(second + 1, len(problem.ops))]
    return replace(problem, merges=(merge,), edges=(*problem.edges, *later[: rng.randint(0, 1)]))


def _fusions(problem, rng):
    """The product's inputs go straight to all its readers."""
    edges = problem.edges
    products = {e.source for e in edges} - {e.source for e in edges if e.distance} - set(problem.merge_of)
    if not products:
        return problem
    chosen = rng.choice(sorted(products))
    users = sorted({edge.target for edge in edges if edge.source == chosen})
    adds = [replace(edge, target=user) for edge in edges if edge.target == chosen for user in users]
    drops = [index for index, edge in enumerate(edges) if chosen in (edge.source, edge.target)]
    if chosen == problem.last or set(users) & set(problem.merge_of):
        return problem
    return replace(problem, fusions=(Fusion(chosen, tuple(users), tuple(adds), tuple(drops)),))


def _waits(problem, rng):
    free = [op for op in range(len(problem.ops)) if op not in problem.merge_of]
    free = [op for op in free if all(op != fusion.product for fusion in problem.fusions)]
    waits = []
    for source in rng.sample(free, min(len(free), rng.randint(1, 2))):
        problem = _with_op(problem, source, counts=(Count("vm", rng.randint(2, 4), rng.random() < 0.8),))
        reader = rng.choice(free)
        need = Need(reader, 0 if reader > source else 1)
        if not waits or rng.random() < 0.5:
            waits.append(Wait("vm", source, (need,)))
    if waits and rng.random() < 0.25:
        waits[1:] = [Wait("vm", None, (Need(rng.choice(free)),), rng.randint(0, 1))]
    resources = {**problem.resources, ISSUE: 1}
    counters = {"vm": rng.choice([1, 15])}
    return replace(
        problem,
        waits=tuple(waits),
        counters=counters,
        resources=resources,
        max_stages=min(2, problem.max_stages),
    )


def _clauses(problem, rng):
    first, second = _pair(problem, rng)
    members = frozenset({first, second, rng.randrange(len(problem.ops))})
    clause = Clause(members, frozenset({(first, second)}))
    return replace(problem, clauses=(clause,), resources={**problem.resources, ISSUE: 1})


def _block(problem, rng):
    """Nothing reaches a next iteration; `fusions` would lose its edge numbers, so this comes first."""
    edges = tuple(edge for edge in problem.edges if not edge.distance)
    return replace(problem, edges=edges, cyclic=False, max_stages=1)


FEATURES = {
    "block": _block,
    "drains": _drains,
    "pins": _pins,
    "merges": _merges,
    "fusions": _fusions,
    "waits": _waits,
    "clauses": _clauses,
}


def exhaustive_ii(problem, max_ii=10):
    """The smallest II up to `max_ii` at which check_schedule passes any schedule."""
    return next((ii for ii in range(1, max_ii + 1) if next(legal_schedules(problem, ii), None)), None)


def legal_schedules(problem, ii):
    for merged, fused in product(_subsets(problem.merges), _subsets(problem.fusions)):
        for times in _op_times(problem, ii, merged, fused):
            for waits in product(*(_wait_times(wait, ii, times, merged) for wait in problem.waits)):
                schedule = Schedule(ii, times, merged, waits, fused)
                if not check_schedule(problem, schedule):
                    yield schedule


def _subsets(items):
    numbers = range(len(items))
    return map(frozenset, chain.from_iterable(combinations(numbers, size) for size in range(len(items) + 1)))


def _op_times(problem, ii, merged, fused):
    """All tuples of times, less those that plainly break an edge or overfill a resource."""
    dropped = {index for number in fused for index in problem.fusions[number].drops}
    edges = [e for index, e in enumerate(problem.edges) if index not in dropped and not e.when]
    edges = [
        e for e in edges if not (merged and problem.is_within_merge(e)) and (problem.cyclic or not e.distance)
    ]
    partner = {max(problem.merges[number].parts): min(problem.merges[number].parts) for number in merged}
    changed = {*partner, *partner.values(), *(problem.fusions[number].product for number in fused)}

    def extend(times, load):
        op = len(times)
        if op == len(problem.ops):
            yield times
            return
        uses = () if op in changed else problem.ops[op].uses
        closing = [edge for edge in edges if max(edge.source, edge.target) == op]
        choices = [ii - 1] if op == problem.last else range(ii * problem.max_stages)
        for time in [times[partner[op]]] if op in partner else choices:
            longer = (*times, time)
            if all(longer[e.target] + ii * e.distance >= longer[e.source] + e.latency for e in closing):
                held = Counter((u.resource, (time + u.start + c) % ii) for u in uses for c in range(u.cycles))
                if all(load[key] + count <= problem.resources[key[0]] for key, count in held.items()):
                    yield from extend(longer, load + held)

    return extend((), Counter())


def _wait_times(wait, ii, times, merged):
    deadlines = [times[need.op] + ii * need.distance for need in wait.needs if merged.issuperset(need.when)]
    if not deadlines:
        return [None]
    return range(0 if wait.source is None else times[wait.source] + 1, min(deadlines))
