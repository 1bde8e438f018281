"""The modulo reservation table of the classic schedulers."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal

from shadowfill.heuristics.baseline_graph import BaselineGraph
from shadowfill.ir.problem import ISSUE

Role = Literal["holds", "after_drain", "drains", "waits"]
Cell = tuple[str, int]  # a resource in a slot


class Table:
    def __init__(self, graph: BaselineGraph, ii: int):
        self.graph, self.ii = graph, ii
        self.times: dict[int, int] = {}
        self._claims = {node: self._claims_of(node) for node in graph.uses}
        self._cells: dict[Cell, dict[int, list[Role]]] = defaultdict(dict)

    def place(self, node: int, time: int) -> None:
        self.times[node] = time
        for (resource, offset), roles in self._claims[node].items():
            self._cells[resource, (time + offset) % self.ii][node] = roles

    def remove(self, node: int) -> None:
        time = self.times.pop(node)
        for resource, offset in self._claims[node]:
            del self._cells[resource, (time + offset) % self.ii][node]

    def fits(self, node: int, time: int) -> bool:
        return next(self.obstacles(node, time), None) is None

    def obstacles(self, node: int, time: int) -> Iterator[int]:
        """The placed nodes that keep `node` from `time`, or itself if it cannot fit an empty table."""
        for (resource, offset), roles in self._claims[node].items():
            holders = self._cells[resource, (time + offset) % self.ii]
            claimed = roles + [role for theirs in holders.values() for role in theirs]
            if _is_overloaded(claimed, self.graph.units[resource]):
                yield from holders or [node]
        yield from self._clause_obstacles(node, time)

    def _claims_of(self, node: int) -> dict[Cell, list[Role]]:
        claims: dict[Cell, list[Role]] = defaultdict(list)
        for use in self.graph.uses[node]:
            role: Role = "after_drain" if use.after_drain else "holds"
            if node in self.graph.waits and use.resource == ISSUE:
                role = "waits"
            for cycle in range(use.cycles + use.drain):
                claims[use.resource, (use.start + cycle) % self.ii].append(
                    role if cycle < use.cycles else "drains"
                )
        return claims

    def _clause_obstacles(self, node: int, time: int) -> Iterator[int]:
        """The neighbours through which `node` would join a run that holds a pair in conflict."""
        for clause in self.graph.problem.clauses:
            if node not in clause.members:
                continue
            at = {self.times[op] % self.ii: op for op in clause.members if op in self.times}
            run = {node}
            for step in (-1, 1):
                slot = time + step
                while (op := at.get(slot % self.ii)) is not None and op not in run:
                    run.add(op)
                    slot += step
            if any(first != second and {first, second} <= run for first, second in clause.conflicts):
                yield from (at[slot % self.ii] for slot in (time - 1, time + 1) if slot % self.ii in at)


def _is_overloaded(roles: list[Role], units: int) -> bool:
    if len(roles) <= units:
        return False
    delayed = roles.count("after_drain")
    holders = roles.count("holds") + delayed + ("waits" in roles)
    return holders > units or (delayed > 0 and delayed + roles.count("drains") > units)
