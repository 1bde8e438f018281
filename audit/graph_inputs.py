"""Generates and shrinks loop graphs, for the audit of a user's own scheduler."""

import json
from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import Any

from shadowfill.auditors.auditor import Setup
from shadowfill.ir.budget import Budget

_UNITS = {"alu": 1, "fpu": 4, "memory": 3}  # with the latency of their results


def generate(rng: Random, names: Sequence[str], setup: Setup) -> str:
    """A few ops on three units, with recurrences and a limit on registers."""
    units = rng.choices(list(_UNITS), k=rng.randint(4, 9))
    ops = [
        {
            "name": f"op{index}",
            "uses": [{"resource": "issue"}, {"resource": unit, "cycles": rng.choice((1, 1, 2))}],
        }
        for index, unit in enumerate(units)
    ]
    pairs = {
        (rng.randrange(reader), reader) for reader in range(1, len(ops)) for _ in range(rng.randint(1, 2))
    }
    pairs |= {(writer, rng.randint(0, writer)) for writer in rng.sample(range(len(ops)), rng.randint(0, 2))}
    edges = [
        {
            "from": f"op{writer}",
            "to": f"op{reader}",
            "latency": _UNITS[units[writer]],
            "distance": 0 if writer < reader else rng.randint(1, 2),
            "value": f"v{writer}",
        }
        for writer, reader in sorted(pairs)
    ]
    graph = {
        "version": 1,
        "resources": {"issue": 2, **dict.fromkeys(_UNITS, 1)},
        "limits": {"registers": rng.randint(len(ops) // 2 + 2, len(ops) + 2)},
        "ops": ops,
        "values": [{"name": f"v{n}", "def": f"op{n}", "sets": {"registers": 1}} for n in range(len(ops))],
        "edges": edges,
    }
    return json.dumps(graph)


def shrink(text: str, shows: Callable[[str], bool], budget: Budget) -> str:
    graph = json.loads(text)
    while smaller := next(
        (it for it in _smaller(graph) if not budget.is_spent and shows(json.dumps(it))), None
    ):
        graph = smaller
    return json.dumps(graph, indent=1) + "\n"


def _smaller(graph: dict[str, Any]) -> Iterator[dict[str, Any]]:
    edges, values = graph.get("edges", []), graph.get("values", [])
    for name in reversed([op["name"] for op in graph["ops"]]):
        yield graph | {
            "ops": [op for op in graph["ops"] if op["name"] != name],
            "values": [value for value in values if value.get("def") != name],
            "edges": [edge for edge in edges if name not in (edge["from"], edge["to"])],
        }
    for index in range(len(edges)):
        yield graph | {"edges": [*edges[:index], *edges[index + 1 :]]}
