"""Each rule of a Problem: a legal schedule passes, and its nearest illegal mutant does not."""

from dataclasses import replace

import pytest

from shadowfill.ir.problem import (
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
from shadowfill.oracle.schedule import check_schedule, peak_pressure

SLOT = Use("issue")


def op(name, *uses, **fields):
    return Op(name, (SLOT, *uses), **fields)


def load(name, latency, in_order=True):
    return op(name, counts=(Count("lgkm", latency, in_order),))


def loop(*ops, edges=(), **fields):
    return Problem({"issue": 1, "pipe": 1}, ops, edges, **{"max_stages": 2, **fields})


def at(ii, *times, waits=(), merged=(), fused=()):
    return Schedule(ii, times, frozenset(merged), waits, frozenset(fused))


A, B, C = op("a"), op("b"), op("c")
LONG = op("long", Use("pipe", start=1, cycles=3))
MFMA, PACKED = op("mfma", Use("pipe", cycles=2, drain=3)), op("packed", Use("pipe", after_drain=True))
X = Value("x", 0, {"r": 2})
READ_X = Edge(0, 1, 1, value=0)
PAIR = Merge((0, 1), (SLOT,))
FUSION = Fusion(0, (1,), adds=(Edge(2, 1, 3),), drops=(0,))
WAIT = Wait("lgkm", 0, (Need(2),))
CLAUSE = Clause(frozenset({0, 1, 2}), frozenset({(0, 2)}))

# problem, legal schedule, mutant, words of the mutant's only fault
CASES = {
    "latency": (loop(A, B, edges=(Edge(0, 1, 3),)), at(4, 0, 3), at(4, 0, 2), "needs 3"),
    "distance": (loop(A, edges=(Edge(0, 0, 6, 2),)), at(3, 0), at(2, 0), "needs 6"),
    "cautious edge": (loop(A, B, edges=(Edge(0, 1, 2, cautious=True),)), at(4, 0, 2), at(4, 0, 1), "needs 2"),
    "slot in another stage": (loop(A, B), at(2, 0, 3), at(2, 0, 2), "2 units of `issue`"),
    "use wraps": (loop(LONG, op("b", Use("pipe"))), at(5, 3, 2), at(5, 3, 1), "2 units of `pipe`"),
    "use meets itself": (loop(LONG), at(3, 0), at(2, 0), "2 units of `pipe`"),
    "drain": (loop(MFMA, PACKED), at(8, 0, 5), at(8, 0, 4), "drained"),
    "drain wraps": (loop(MFMA, PACKED), at(8, 6, 3), at(8, 6, 2), "drained"),
    "drain delays no other use": (loop(MFMA, MFMA), at(4, 0, 2), at(4, 0, 1), "2 units of `pipe`"),
    "stages": (loop(A), at(2, 3), at(2, 4), "3 stages"),
    "first stage": (loop(op("a", first_stage=True)), at(2, 1), at(2, 2), "after the first stage"),
    "last": (loop(A, last=0), at(3, 2), at(3, 5), "last cycle"),
    "head": (loop(op("a", head=2)), at(4, 2), at(4, 1), "before it"),
    "tail": (loop(op("a", tail=2)), at(4, 1), at(4, 2), "after it"),
    "tail ends with the last stage": (loop(op("a", tail=2), B), at(4, 2, 4), at(4, 2, 0), "after it"),
    "negative time": (loop(A), at(2, 0), at(2, -1), "negative"),
    "missing time": (loop(A, B), at(2, 0, 1), at(2, 0), "1 times for 2 ops"),
    "no II": (loop(A), at(1, 0), at(0, 0), "II is 0"),
    "iterations overlap": (
        loop(A, Op("mark"), edges=(READ_X,), values=(X,), limits={"r": 2}),
        at(3, 0, 3),
        at(3, 0, 4),
        "reaches 4",
    ),
    "merged parts share a slot": (
        loop(A, B, merges=(PAIR,)),
        at(1, 0, 0, merged=[0]),
        at(1, 0, 0),
        "2 units",
    ),
    "merged parts issue together": (
        loop(A, B, merges=(PAIR,)),
        at(2, 0, 0, merged=[0]),
        at(2, 0, 2, merged=[0]),
        "issue apart",
    ),
    "edge within a merge": (
        loop(A, B, edges=(Edge(1, 0, 1),), merges=(PAIR,)),
        at(2, 0, 0, merged=[0]),
        at(2, 0, 1),
        "needs 1",
    ),
    "edge that rests on a merge": (
        loop(A, B, C, edges=(Edge(0, 2, 3, when=(0,)),), merges=(PAIR,)),
        at(4, 0, 1, 2),
        at(4, 0, 0, 2, merged=[0]),
        "needs 3",
    ),
    "unknown merge": (loop(A), at(1, 0), at(1, 0, merged=[0]), "does not offer"),
    "fusion drops edges": (
        loop(A, B, C, edges=(Edge(0, 1, 4),), fusions=(FUSION,)),
        at(4, 1, 3, 0, fused=[0]),
        at(4, 1, 3, 0),
        "needs 4",
    ),
    "fusion adds edges and frees the slot": (
        loop(A, B, C, edges=(Edge(0, 1, 4),), fusions=(FUSION,)),
        at(4, 0, 3, 0, fused=[0]),
        at(4, 0, 2, 0, fused=[0]),
        "needs 3",
    ),
    "one fusion a user": (
        loop(A, B, C, fusions=(Fusion(0, (2,)), Fusion(1, (2,)))),
        at(3, 0, 1, 2, fused=[0]),
        at(3, 0, 1, 2, fused=[0, 1]),
        "in 2 fusions",
    ),
    "wait for completion": (
        loop(load("a", 4), B, C, waits=(WAIT,)),
        at(6, 0, 1, 4, waits=(3,)),
        at(6, 0, 1, 4, waits=(2,)),
        "before cycle 4",
    ),
    "wait before its need": (
        loop(load("a", 4), B, C, waits=(WAIT,)),
        at(6, 0, 1, 4, waits=(3,)),
        at(6, 0, 1, 4, waits=(5,)),
        "after wait 0",
    ),
    "wait is missing": (
        loop(load("a", 4), B, C, waits=(WAIT,)),
        at(6, 0, 1, 4, waits=(3,)),
        at(6, 0, 1, 4, waits=(None,)),
        "no time",
    ),
    "waits share a slot, but not with an op": (
        loop(load("a", 4), B, C, waits=(WAIT, WAIT)),
        at(6, 0, 1, 4, waits=(3, 3)),
        at(6, 0, 3, 4, waits=(3, 3)),
        "2 units of `issue`",
    ),
    "wait in the next iteration": (
        loop(load("a", 3), B, waits=(Wait("lgkm", 0, (Need(1, 1),)),), max_stages=1),
        at(4, 3, 2, waits=(5,)),
        at(4, 3, 2, waits=(4,)),
        "before cycle 6",
    ),
    "wait that rests on a merge": (
        loop(A, B, load("c", 2), merges=(PAIR,), waits=(Wait("lgkm", 2, (Need(0, when=(0,)),)),)),
        at(4, 0, 1, 2, waits=(None,)),
        at(4, 0, 0, 2, waits=(None,), merged=[0]),
        "no time",
    ),
    "older ops complete first": (
        loop(load("a", 2), load("slow", 5), C, waits=(WAIT,)),
        at(8, 0, 1, 4, waits=(3,)),
        at(8, 1, 0, 4, waits=(3,)),
        "before cycle 5",
    ),
    "older ops of the last iteration too": (
        loop(load("a", 2), load("slow", 5), C, waits=(WAIT,)),
        at(8, 0, 5, 2, waits=(1,)),
        at(8, 0, 6, 2, waits=(1,)),
        "before cycle 3",
    ),
    "out of order empties the counter": (
        loop(load("a", 4), load("scalar", 4, False), C, waits=(WAIT,)),
        at(8, 0, 1, 5, waits=(4,)),
        at(8, 0, 1, 5, waits=(3,)),
        "before cycle 5",
    ),
    "out of order stays outstanding until a wait": (
        loop(load("a", 4), load("b", 4), C, load("scalar", 2, False), waits=(WAIT,)),
        at(12, 0, 1, 5, 6, waits=(4,)),
        at(12, 0, 1, 5, 6, waits=(3,)),
        "before cycle 5",
    ),
    "counter saturates": (
        loop(load("a", 4), load("b", 4), C, load("d", 4), waits=(WAIT,), counters={"lgkm": 1}),
        at(8, 0, 1, 5, 2, waits=(4,)),
        at(8, 0, 1, 5, 2, waits=(3,)),
        "before cycle 5",
    ),
    "wait without a source": (
        loop(load("a", 6), B, waits=(Wait("lgkm", None, (Need(1),)),)),
        at(8, 3, 1, waits=(0,)),
        at(8, 4, 1, waits=(0,)),
        "before cycle 2",
    ),
    "wait without a source leaves the younger": (
        loop(load("a", 12), B, waits=(Wait("lgkm", None, (Need(1),), younger=1),)),
        at(8, 5, 1, waits=(0,)),
        at(8, 6, 1, waits=(0,)),
        "before cycle 2",
    ),
    "clause is broken by a gap": (
        loop(A, B, C, clauses=(CLAUSE,)),
        at(6, 0, 1, 3),
        at(6, 0, 1, 2),
        "one clause",
    ),
    "clause minds the order": (
        loop(A, B, C, clauses=(CLAUSE,)),
        at(6, 2, 1, 0),
        at(6, 5, 3, 0),
        "one clause",
    ),
    "block ends with its uses": (loop(LONG, cyclic=False), at(4, 0), at(3, 0), "block ends"),
    "block does not wrap": (loop(MFMA, PACKED, cyclic=False), at(3, 1, 0), at(6, 0, 4), "drained"),
}


@pytest.mark.parametrize(("problem", "legal", "mutant", "words"), CASES.values(), ids=CASES)
def test_rule(problem, legal, mutant, words):
    assert check_schedule(problem, legal) == []
    (fault,) = check_schedule(problem, mutant)
    assert words in fault


def test_a_register_is_free_in_the_cycle_of_its_last_read():
    problem = loop(A, B, edges=(READ_X,), values=(X, Value("unread", 1, {"r": 1, "s": 1})))
    assert peak_pressure(problem, at(4, 0, 2)) == {"r": 2, "s": 1}


def test_a_live_in_counts_once_and_a_fused_product_not_at_all():
    problem = loop(A, B, values=(X, Value("in", None, {"r": 1})), fusions=(Fusion(0, (1,)),))
    assert peak_pressure(problem, at(2, 0, 3)) == {"r": 3}
    assert peak_pressure(problem, at(2, 0, 3, fused=[0])) == {"r": 1}


def test_a_carried_value_overlaps_itself_only_in_a_loop():
    problem = loop(A, B, edges=(replace(READ_X, distance=1),), values=(X,))
    assert peak_pressure(problem, at(2, 0, 1)) == {"r": 4}
    assert peak_pressure(replace(problem, cyclic=False), at(2, 0, 1)) == {"r": 2}
