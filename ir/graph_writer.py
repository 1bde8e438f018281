"""Saves any Problem, with its schedule if there is one, as a loop graph."""

import json
from collections.abc import Iterable
from dataclasses import MISSING, fields
from typing import Any

from shadowfill.ir.problem import Edge, Problem, Schedule

Table = dict[str, Any]


def write_graph(problem: Problem, schedule: Schedule | None = None) -> str:
    """One op, value or edge a line; a key that has its default is left out."""
    writer = _Writer(problem)
    parts = {**writer.problem(), "schedule": writer.schedule(schedule) if schedule else None}
    return "{\n" + ",\n".join(_lines(key, part) for key, part in _present(parts).items()) + "\n}\n"


def _lines(key: str, part: Any) -> str:
    if isinstance(part, list):
        entries = ",\n".join(f"  {json.dumps(entry, ensure_ascii=False)}" for entry in part)
        return f' "{key}": [\n{entries}\n ]'
    return f' "{key}": {json.dumps(part, ensure_ascii=False)}'


def _present(table: Table) -> Table:
    return {key: part for key, part in table.items() if part not in (None, [], {})}


def _entry(item: Any, **spelt: Any) -> Table:
    """The fields of a dataclass that differ from their defaults, some of them `spelt` otherwise."""
    return {
        field.name: spelt.get(field.name, getattr(item, field.name))
        for field in fields(item)
        if field.default is MISSING or getattr(item, field.name) != field.default
    }


def _unique(names: Iterable[str]) -> list[str]:
    """A file refers to things by name, so a name that comes again gains its index."""
    taken: dict[str, None] = {}
    for index, name in enumerate(names):
        while not name or name in taken:
            name += f"#{index}"
        taken[name] = None
    return list(taken)


class _Writer:
    def __init__(self, problem: Problem):
        self.source = problem
        self.ops = _unique(op.name for op in problem.ops)
        self.values = _unique(value.name for value in problem.values)

    def op_name(self, op: int | None) -> str | None:
        return None if op is None else self.ops[op]

    def op_names(self, ops: Iterable[int]) -> list[str]:
        return [self.ops[op] for op in ops]

    def problem(self) -> Table:
        problem = self.source
        return {
            "version": 1,
            "cyclic": None if problem.cyclic else False,
            "max_stages": problem.max_stages,
            "resources": dict(problem.resources),
            "limits": dict(problem.limits),
            "counters": dict(problem.counters),
            "last": self.op_name(problem.last),
            "ops": [
                _entry(op, name=name, uses=[*map(_entry, op.uses)], counts=[*map(_entry, op.counts)])
                for name, op in zip(self.ops, problem.ops, strict=True)
            ],
            "values": [
                {**_present({"name": name, "def": self.op_name(value.writer)}), "sets": dict(value.sets)}
                for name, value in zip(self.values, problem.values, strict=True)
            ],
            "edges": [*map(self.edge, problem.edges)],
            "merges": [
                _entry(merge, parts=self.op_names(merge.parts), uses=[*map(_entry, merge.uses)])
                for merge in problem.merges
            ],
            "fusions": [
                _entry(
                    it,
                    product=self.ops[it.product],
                    users=self.op_names(it.users),
                    adds=[*map(self.edge, it.adds)],
                )
                for it in problem.fusions
            ],
            "waits": [
                _entry(
                    it,
                    source=self.op_name(it.source),
                    needs=[_entry(need, op=self.ops[need.op]) for need in it.needs],
                )
                for it in problem.waits
            ],
            "clauses": [
                {
                    "members": self.op_names(sorted(it.members)),
                    "conflicts": [*map(self.op_names, sorted(it.conflicts))],
                }
                for it in problem.clauses
            ],
        }

    def edge(self, edge: Edge) -> Table:
        entry = _entry(edge, value=None if edge.value is None else self.values[edge.value])
        return {"from": self.ops[entry.pop("source")], "to": self.ops[entry.pop("target")], **entry}

    def schedule(self, schedule: Schedule) -> Table:
        return _present(
            {
                "ii": schedule.ii,
                "times": dict(zip(self.ops, schedule.times, strict=True)),
                "merged": sorted(schedule.merged),
                "fused": sorted(schedule.fused),
                "waits": list(schedule.wait_times),
            }
        )
