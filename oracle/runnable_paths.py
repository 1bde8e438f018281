"""Whether a fault lies on a path that can run, by a search backwards from the instruction that shows it."""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from typing import Literal, TypeVar

import networkx as nx

from shadowfill.ir.program import Function
from shadowfill.oracle.branch_facts import Facts, before, branch_fact, narrowed_before
from shadowfill.targets.amdgpu.effects import Effects

_MOST_STEPS = 3000
_MOST_VISITS = 12  # of one block, before what is known there is forgotten

Carry = TypeVar("Carry", bound=Hashable)
# From a block, the end of its part to be read, and what was carried to there: whether that part holds the
# fault's cause, and what is carried on from its top, if a cause can lie further back.
Scan = Callable[[int, int, Carry], tuple[bool, Carry | None]]
Chance = Literal["runs", "doubtful", "never"]


class RunnablePaths:
    def __init__(self, function: Function, blocks: Sequence[Sequence[Effects]]):
        self._function, self._blocks = function, blocks
        self._starts = {0, function.preload_entry or 0, *function.entries.values()}
        successors: dict[int, Iterable[int]] = dict(enumerate(block.successors for block in function.blocks))
        flow = nx.DiGraph(successors)
        self._reached = {index for layer in nx.bfs_layers(flow, [*self._starts]) for index in layer}
        self._over = cache(self._facts_over)
        self._can_be_met = cache(self._is_met_on_a_way_in)

    def exists(self, block: int, end: int, carry: Carry, scan: Scan[Carry]) -> bool:
        """On any path of the flow graph."""
        todo, seen = [(block, end, carry)], set()
        while todo:
            index, end, carry = todo.pop()
            has_cause, onward = scan(index, end, carry)
            if has_cause:
                return True
            for source in self._function.predecessors[index]:
                if onward is not None and (source, onward) not in seen:
                    seen.add((source, onward))
                    todo.append((source, len(self._blocks[source]), onward))
        return False

    def chance(self, block: int, end: int, carry: Carry, scan: Scan[Carry]) -> Chance:
        """`doubtful` if it needs branches that may exclude each other, or the search is too long."""
        found = self._search(block, end, carry, scan)
        return "doubtful" if found == "runs" and block not in self._reached else found

    def _search(self, block: int, end: int, first: Carry, scan: Scan[Carry]) -> Chance:
        todo, seen, visits = deque([(block, end, first, Facts())]), set(), Counter[int]()
        is_possible = has_sound_path = False
        for _ in range(_MOST_STEPS):
            if not todo:  # if every way here has the fault, it does not matter which are taken
                return "never" if not is_possible else "doubtful" if has_sound_path else "runs"
            index, end, carry, facts = todo.popleft()
            has_cause, onward = scan(index, end, carry)
            if has_cause and self._can_be_met(index, facts._replace(are_doubtful=False)):
                if not facts.are_doubtful:
                    return "runs"
                is_possible = True
            has_sound_path |= not has_cause and (onward is None or index in self._starts)
            if onward is None or (has_cause and facts.are_doubtful):
                continue
            for source in self._sources(index):
                known = self._over(source, index, facts, True)
                if known and visits[source] >= _MOST_VISITS:
                    known = Facts(are_doubtful=True)
                if known and (source, onward, known) not in seen:
                    seen.add((source, onward, known))
                    visits[source] += 1
                    todo.append((source, len(self._blocks[source]), onward, known))
        return "doubtful"

    def _is_met_on_a_way_in(self, block: int, facts: Facts) -> bool:
        """Whether the code before the block can leave the registers so."""
        todo, seen, visits = [(block, facts)], set(), Counter[int]()
        while todo:
            index, facts = todo.pop()
            visits[index] += 1
            is_free = all(fact.about == "loose" for fact in facts.known)
            if is_free or index in self._starts or index not in self._reached or visits[index] > _MOST_VISITS:
                return True
            for source in self._sources(index):
                if (known := self._over(source, index, facts, False)) and (source, known) not in seen:
                    seen.add((source, known))
                    todo.append((source, known))
        return False

    def _sources(self, block: int) -> list[int]:
        sources = self._function.predecessors[block]
        return [source for source in sources if source in self._reached or block not in self._reached]

    def _facts_over(self, source: int, target: int, facts: Facts, collects: bool) -> Facts | None:
        code, forks = self._blocks[source], len(self._function.blocks[source].successors) > 1
        branch = branch_fact(code[-1], target != source + 1) if forks else None
        return (before if collects else narrowed_before)(code, facts, branch)
