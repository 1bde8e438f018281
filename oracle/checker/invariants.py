"""The state of both sides at a cut, and the most specific pattern that covers two states.

A state stands for all that come from giving its symbols values. The pattern keeps each term as far
as the two states agree on it, and has one new symbol for each pair of terms on which they do not. So
it keeps every equality between registers, and every way in which a register of BEFORE is computed from
those of an AFTER that lags behind, that holds in both.
"""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter

from shadowfill.ir.instruction import Register
from shadowfill.oracle.checker.ordering import Event
from shadowfill.oracle.semantics.arithmetic import rebuild
from shadowfill.oracle.semantics.terms import Term, concat, cone, extract, lane_bit, select, symbol

Registers = dict[Register, Term]
_Pair = tuple[Term, Term]
_NUMBERS = itertools.count()
_MASKS = (*((f"s{number}", f"s{number + 1}") for number in range(0, 102, 2)), ("exec_lo", "exec_hi"))
_BITS = attrgetter("bits")


@dataclass(frozen=True)
class State:
    """`pending` are the events that BEFORE has performed and AFTER has not, in BEFORE's order."""

    before: Registers
    after: Registers
    pending: tuple[Event, ...] = ()

    def terms(self) -> Iterator[Term]:
        yield from self.before.values()
        yield from self.after.values()
        for event in self.pending:
            yield from itertools.chain(event.inputs, *event.bases, event.results)

    def with_terms(self, terms: Iterator[Term]) -> "State":
        def like(old: Sequence[Term]) -> tuple[Term, ...]:
            return (*itertools.islice(terms, len(old)),)

        before, after = ({name: next(terms) for name in side} for side in (self.before, self.after))
        pending = (
            Event(one.effects, one.action, like(one.inputs), (*map(like, one.bases),), like(one.results))
            for one in self.pending
        )
        return State(before, after, (*pending,))


def covering(old: State, new: State, uniform: set[Term], *, may_grow: bool) -> State:
    """A state that covers both; `old` itself if it does. `uniform` terms are the same in all lanes.

    Only if it `may_grow` does it take on a choice that `old` lacks, which a loop would add with each trip.
    """
    pattern = _Pattern(old, new, uniform, may_grow)
    terms = [pattern.of(pair) for pair in zip(old.terms(), new.terms(), strict=True)]
    return old if pattern.is_old_one() else old.with_terms(iter(terms))


class _Pattern:
    def __init__(self, old: State, new: State, uniform: set[Term], may_grow: bool):
        self._states = old, new
        self._uniform, self._may_grow = uniform, may_grow
        self._found: dict[_Pair, Term] = {}
        self._shared: set[Term] = set()
        self._leaves: list[_Pair] = []
        self._loses_uniformity = False

    def of(self, root: _Pair) -> Term:
        if root[0] is root[1]:
            self._shared.add(root[0])
            return root[0]
        stack = [root]
        while stack:
            old, new = pair = stack[-1]
            if old is new:
                self._shared.add(old)
                self._found[pair] = old
            if pair in self._found:
                stack.pop()
                continue
            form, parts = self._parts(old, new)
            if missing := [part for part in parts if part not in self._found]:
                stack += missing
                continue
            args = [self._found[part] for part in parts]
            if not parts:
                self._leaves.append(pair)
                term = symbol(f"a value where paths meet #{next(_NUMBERS)}", old.bits)
            elif form == "concat":
                term = concat(*args)
            elif form == "select":
                term = select(*args)
            elif form == "part":
                term = extract(args[0], old.detail % 32, old.bits)
            else:
                term = rebuild(old, args)
            self._keep_uniformity(old, new, term)
            self._found[pair] = term
        return self._found[root]

    def _parts(self, old: Term, new: Term) -> tuple[str, list[_Pair]]:
        """How two terms are put together alike, and from which pairs; from none if they are not."""
        if old.op == new.op == "extract":
            return _extracted(old, new)
        if old.args and _have_one_head(old, new):
            return "same", list(zip(old.args, new.args, strict=True))
        if old.op == "symbol" and not (self._may_grow and new.op == "select"):
            return "", []
        joined = [term.args[0].bits for term in (old, new) if term.op == "concat"]
        cuts = range(0, old.bits, 32) if old.bits > 32 else [0, *joined[:1]]
        if len(cuts) > 1:
            spans = [(low, high - low) for low, high in itertools.pairwise([*cuts, old.bits])]
            pieces = [(extract(old, *span), extract(new, *span)) for span in spans]
            return "concat", pieces
        if (old.op == "select") != (new.op == "select") and (self._may_grow or old.op == "select"):
            # One path wrote some lanes, and the other none: what the lanes that are on hold still counts.
            side, chosen = (0, old) if old.op == "select" else (1, new)
            bit = self._counterparts[side].get(chosen.args[0], chosen.args[0])
            olds, news = (term.args if term is chosen else (bit, term, term) for term in (old, new))
            return "select", list(zip(olds, news, strict=True))
        return "", []

    @cached_property
    def _counterparts(self) -> tuple[dict[Term, Term], dict[Term, Term]]:
        """For this lane's bit of a mask in each state, that of the mask which the other has in its place."""
        old, new = self._states
        bits = [
            (lane_bit(one[low], one[high]), lane_bit(other[low], other[high]))
            for one, other in ((old.after, new.after), (old.before, new.before))
            for low, high in _MASKS
            if low in one and high in one
        ]
        return dict(bits), {new_bit: old_bit for old_bit, new_bit in bits}

    def _keep_uniformity(self, old: Term, new: Term, term: Term) -> None:
        if old in self._uniform or old.value is not None:
            if new in self._uniform or new.value is not None:
                self._uniform.add(term)
            else:
                self._loses_uniformity = True

    def is_old_one(self) -> bool:
        """Whether the new state comes from the old one by putting one term for each of its symbols."""
        replaced = {old for old, _ in self._leaves}
        return (
            not self._loses_uniformity
            and len(replaced) == len(self._leaves)
            and all(term.op == "symbol" for term in replaced)
            and replaced.isdisjoint(cone(self._shared))
        )


def _have_one_head(old: Term, new: Term) -> bool:
    if old.op != new.op or old.bits != new.bits or old.detail != new.detail:
        return False
    return [*map(_BITS, old.args)] == [*map(_BITS, new.args)]


def _extracted(old: Term, new: Term) -> tuple[str, list[_Pair]]:
    """Symbols are at most a register wide, so that the registers of a tuple keep their own."""
    (one,), (other,) = old.args, new.args
    if old.detail == new.detail and one.args and _have_one_head(one, other):
        return "same", [(one, other)]
    start = old.detail % 32
    is_within_word = old.bits < 32 and start == new.detail % 32 and start + old.bits <= 32
    if is_within_word and one.bits % 32 == other.bits % 32 == 0:
        return "part", [(extract(one, old.detail - start, 32), extract(other, new.detail - start, 32))]
    return "", []
