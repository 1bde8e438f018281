"""Looks for one path on which the two sides, run exactly from their entry, can be seen to differ."""

import random
from collections import Counter
from dataclasses import dataclass, field, replace

from shadowfill.ir.errors import Finding
from shadowfill.oracle.checker.execution import Pairing
from shadowfill.oracle.checker.invariants import State
from shadowfill.oracle.checker.verdict import Mismatch
from shadowfill.oracle.semantics.terms import Term, cone
from shadowfill.targets.amdgpu.effects import Trait

_MOST_VISITS = 6
_LONGEST_PATH = 200
_BRANCHES_SHOWN = 12


@dataclass(frozen=True)
class _Path:
    """`decided` keeps a path from going both ways on one value; `choices` are the blocks it went to."""

    starts: tuple[int, int]
    state: State
    decided: dict[Term | None, int] = field(default_factory=dict)
    choices: tuple[int, ...] = ()


def refute(pairing: Pairing) -> Mismatch | None:
    """A certain mismatch if one is found, or else any. `pairing` must log its writers."""
    chance = random.Random(pairing.budget.seed)
    visits: Counter[tuple[int, int]] = Counter()
    untried = [_Path((0, 0), pairing.entry())]
    doubt = None
    while untried:
        untried.sort(key=lambda path: (-visits[path.starts], len(path.choices)))
        ways = [untried.pop()]
        if visits[ways[0].starts] >= _MOST_VISITS:
            break
        # Each path is run to the end, since a wrong value shows only where it is stored.
        while ways and not pairing.budget.is_spent:
            ways.sort(key=lambda way: visits[way.starts] * chance.random())
            path, *others = ways
            untried += others
            visits[path.starts] += 1
            try:
                ways = _ways_on(pairing, path)
            except Mismatch as mismatch:
                mismatch.finding = _explained(pairing, mismatch, path)
                if mismatch.value and not pairing.guessed.isdisjoint(cone([mismatch.value])):
                    message = f"if unknown code before it may change any register, {mismatch.finding.message}"
                    mismatch.finding, mismatch.is_certain = replace(mismatch.finding, message=message), False
                if mismatch.is_certain:
                    return mismatch
                doubt, ways = doubt or mismatch, []
    return doubt


def _ways_on(pairing: Pairing, path: _Path) -> list[_Path]:
    step = pairing.step(path.starts, path.state)
    return [
        _Path(starts, step.state, {**path.decided, step.tested: way}, (*path.choices, starts[1]))
        for way, starts in enumerate(step.exits)
        if path.decided.get(step.tested, way) == way and len(path.choices) < _LONGEST_PATH
    ]


def _explained(pairing: Pairing, mismatch: Mismatch, path: _Path) -> Finding:
    """The finding, moved to the first instruction that strays, and with the path that leads there."""
    finding = mismatch.finding
    known, written = pairing.writers[pairing.before], pairing.writers[pairing.after]
    parts = cone([mismatch.value]) if mismatch.value else []
    if stray := next((term for term in parts if term in written and term not in known), None):
        effects, register = written[stray]
        half = ""
        if Trait.PACKED_F32 in effects.traits:
            half = f" (its {('low', 'high')[effects.writes.index(register)]} lane)"
        cause = f"{effects.opcode} gives {register}{half} a value that the original does not compute"
        finding = replace(finding, line=effects.instruction.line, message=f"{cause}; {finding.message}")
    blocks = pairing.after.function.blocks
    lines = [
        str(blocks[start].instructions[0].line) if start >= 0 and blocks[start].instructions else "the end"
        for start in path.choices
    ]
    shown = ", ".join(lines[:_BRANCHES_SHOWN]) + (", ..." if lines[_BRANCHES_SHOWN:] else "")
    return replace(finding, hint=f"on the path whose branches lead to lines {shown}") if lines else finding
