"""Finds an invariant at every pair of cuts that the two sides can reach together."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import NamedTuple

import networkx as nx

from shadowfill.ir.loops import innermost_loops
from shadowfill.ir.program import Function
from shadowfill.oracle.checker.dataflow import flow_graph, late_first
from shadowfill.oracle.checker.execution import Pairing, SegmentStep
from shadowfill.oracle.checker.invariants import State, covering
from shadowfill.oracle.checker.verdict import Mismatch
from shadowfill.targets.amdgpu.effects import Effects

# Far more than any pipeline needs; beyond them AFTER falls ever further behind.
_MOST_CUTS_A_BLOCK = 24
_MOST_RUNS_A_CUT = 200
_GROWING_RUNS = 3


class Cut(NamedTuple):
    """Where the two sides stand, and which events AFTER owes. `laps` sets early trips of a loop apart."""

    starts: tuple[int, int]
    owed: tuple[Effects, ...] = ()
    laps: int = 0


Proof = Mapping[Cut, tuple[SegmentStep, tuple[Cut, ...]]]


def prove(pairing: Pairing, early_laps: int) -> Proof:
    """Each cut's step from its invariant, and the cuts that follow. Raises `Mismatch` if none is found.

    The first `early_laps` segments in a loop get no say in its invariant: their terms are made of
    constants, which fold and so hide how the values are related.
    """
    function = pairing.after.function
    rank = _ranks(function)
    in_loop = {block for loop in innermost_loops(function) for block in loop.blocks}
    first = Cut((0, 0))
    arrivals: dict[Cut, dict[Cut | None, State]] = {first: {None: pairing.entry()}}
    sources: dict[Cut, set[Cut | None]] = defaultdict(set, {first: {None}})
    invariants: dict[Cut, State] = {}
    proof: dict[Cut, tuple[SegmentStep, tuple[Cut, ...]]] = {}
    runs: Counter[Cut] = Counter()
    cuts_at: Counter[int] = Counter()
    while arrivals:
        cut = min(arrivals, key=lambda cut: (rank[cut.starts[1]][0], cut.laps, rank[cut.starts[1]][1]))
        states = list(arrivals.pop(cut).values())
        # A cut with one source takes its latest state, which covers the earlier ones.
        state = invariants[cut] if cut in invariants and len(sources[cut]) > 1 else states.pop()
        for other in states:
            state = covering(state, other, pairing.uniform, may_grow=runs[cut] < _GROWING_RUNS)
        if state is invariants.get(cut):
            continue
        cuts_at[cut.starts[1]] += cut not in invariants
        invariants[cut] = state
        runs[cut] += 1
        step = pairing.step(cut.starts, state)
        if pairing.budget.is_spent:
            raise Mismatch("value", step.after.line, "the time ran out", is_certain=False)
        if runs[cut] > _MOST_RUNS_A_CUT or cuts_at[cut.starts[1]] > _MOST_CUTS_A_BLOCK:
            message = "no invariant was found that relates the two versions of this code"
            raise Mismatch("value", step.after.line, message, is_certain=False)
        owed = (*(event.effects for event in step.state.pending),)
        laps = min(cut.laps + 1, early_laps) if cut.starts[1] in in_loop else 0
        following = (*dict.fromkeys(Cut(starts, owed, laps) for starts in step.exits),)
        proof[cut] = step, following
        for successor in following:
            sources[successor].add(cut)
            arrivals.setdefault(successor, {})[cut] = step.state
    return proof


def _ranks(function: Function) -> dict[int, tuple[int, int]]:
    """Blocks in an order in which a loop settles before what follows it is looked at."""
    places = {block: -place for place, block in enumerate(late_first(function))}
    components = nx.condensation(flow_graph(function))
    ranks = {
        block: (order, places[block])
        for order, component in enumerate(nx.topological_sort(components))
        for block in components.nodes[component]["members"]
        if block in places
    }
    return defaultdict(lambda: (len(function.blocks), 0), ranks)
