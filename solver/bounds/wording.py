"""Phrases for the sentences that explain a bound."""

from collections.abc import Sequence

from shadowfill.ir.problem import ISSUE, Problem

_RESOURCES = {ISSUE: "the issue port", "matrix": "the matrix pipe", "valu": "the VALU"}
_MOST_NAMED = 3
_LONGEST_PATH = 6


def name_resource(resource: str) -> str:
    return _RESOURCES.get(resource, f"resource `{resource}`")


def name_sets(sets: Sequence[str]) -> str:
    return f"pressure set{'s' * (len(sets) > 1)} {join([f'`{name}`' for name in sets])}"


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def join(phrases: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(phrases[:-1]), *phrases[-1:])))


def list_ops(problem: Problem, ops: Sequence[int]) -> str:
    """The first few ops by name, and the number of the others."""
    named = ops if len(ops) <= _MOST_NAMED + 1 else ops[:_MOST_NAMED]
    names = [f"`{problem.ops[op].name}`" for op in named]
    return join(names if len(named) == len(ops) else [*names, f"{len(ops) - len(named)} more"])


def trace_ops(problem: Problem, ops: Sequence[int]) -> str:
    """A path by name, without its middle if it is long."""
    names = [f"`{problem.ops[op].name}`" for op in ops]
    if len(names) > _LONGEST_PATH:
        names[3:-2] = [f"{len(names) - 5} more"]
    return " -> ".join(names)
