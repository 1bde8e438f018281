"""That one function may replace another. What was proved is not proved again in another file."""

import hashlib
import threading
from collections import OrderedDict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from itertools import chain
from operator import attrgetter, eq

from shadowfill.ir.instruction import Modifier, Operand
from shadowfill.ir.program import Function, Program
from shadowfill.oracle.checker.verdict import Rules, Verdict
from shadowfill.targets.amdgpu.machine import Machine

_MOST_PROVED, _MOST_DIGESTS = 4096, 8
_STATEMENT = attrgetter("text", "modifiers", "operands")
_MEANING = attrgetter("registers", "constant")
_Key = tuple[Machine, Rules, bool, bool, bytes, bytes]
# With the accesses that were taken not to overlap, by their places among the instructions.
_PROVED: OrderedDict[_Key, list[tuple[int, int]]] = OrderedDict()
_LOCK = threading.Lock()


@dataclass(frozen=True)
class Claim:
    """`old` is a function of the file `before`, and `new` one of `after`."""

    before: Program
    old: Function
    after: Program
    new: Function
    machine: Machine
    rules: Rules

    def recalled(self) -> Verdict | None:
        with _LOCK:
            places = _PROVED.get(self._key)
        if places is None:
            return None
        lines = [one.line for one in self.old.instructions()]
        return Verdict("ok", (), (*((lines[first], lines[second]) for first, second in places),))

    def remember(self, verdict: Verdict) -> None:
        if verdict.verdict != "ok":
            return
        places = {one.line: place for place, one in enumerate(self.old.instructions())}
        with _LOCK:
            _PROVED[self._key] = [(places[first], places[second]) for first, second in verdict.assumed]
            if len(_PROVED) > _MOST_PROVED:
                _PROVED.popitem(last=False)

    @cached_property
    def _key(self) -> _Key:
        return (
            self.machine,
            self.rules,
            self.before.xnack,
            self.after.xnack,
            _digest(self.old),
            _digest(self.new),
        )


def is_unchanged(old: Function, new: Function) -> bool:
    """With its descriptor and the functions that it calls."""
    return len(old.callees) == len(new.callees) and all(
        _frame(one) == _frame(other) and all(map(eq, _statements(one), _statements(other)))
        for one, other in zip((old, *old.callees), (new, *new.callees), strict=True)
    )


@lru_cache(_MOST_DIGESTS)
def _digest(function: Function) -> bytes:
    content = [
        (_frame(one), [(text, modifiers, *map(_MEANING, rest)) for text, modifiers, rest in _statements(one)])
        for one in (function, *function.callees)
    ]
    return hashlib.sha256(repr(content).encode()).digest()


def _frame(function: Function) -> object:
    """All but its instructions and its callees."""
    rest = [getattr(function, one.name) for one in fields(function) if one.name not in ("blocks", "callees")]
    return rest, [(block.successors, block.falls_off, len(block.instructions)) for block in function.blocks]


def _statements(function: Function) -> Iterator[tuple[str, Mapping[str, Modifier], tuple[Operand, ...]]]:
    """A symbol may give one text several meanings."""
    return map(_STATEMENT, chain.from_iterable(block.instructions for block in function.blocks))
