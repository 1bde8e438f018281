"""Lane masks as boolean functions, and what a term is in the lanes of one mask.

A term says what any one lane holds. Where only the lanes of a mask count, a choice that the mask decides can
be dropped, from the term and from all that it is made of lane by lane. So it does not matter under which
wider mask a value was computed, nor what stood in its other lanes.
"""

from collections.abc import Hashable, Sequence

from shadowfill.oracle.checker.diagrams import ALWAYS, NEVER, Diagrams
from shadowfill.oracle.semantics.arithmetic import rebuild
from shadowfill.oracle.semantics.terms import LANE, Term, concat, constant, integer, is_call, make, marked

NO_LANES, ALL_LANES = constant(0, 64), constant(-1, 64)

_BITWISE = ("and", "or", "xor")
_LANE_NUMBER = concat(LANE, constant(0, 58))
# A diagram can double with each further operand. A larger expression counts as a variable.
_MOST_OPERANDS = 16
_MOST_ARMS = 6
_BALLOT, _OWN_BIT = "the bits of all lanes", "the bit of this lane"


def ballot(mask: Term) -> Term:
    """A mask of which each lane has made its own bit, as one value for all lanes."""
    return marked(_BALLOT, mask)


def own_bit(mask: Term) -> Term:
    """A mask of which each lane looks only at its own bit."""
    return marked(_OWN_BIT, mask)


def inverted(mask: Term) -> Term:
    return integer("xor", mask, ALL_LANES)


class LaneSets:
    """`lanewise` has the `detail` of each uninterpreted function that looks at no other lane.

    It has those of the `known` instructions.
    """

    def __init__(self) -> None:
        self.lanewise: set[Hashable] = set()
        self.known: set[Hashable] = set()
        self._diagrams = Diagrams()
        self._sets: dict[Term, int] = {NO_LANES: NEVER, ALL_LANES: ALWAYS}
        self._spellings: dict[int, Term] = {NEVER: NO_LANES, ALWAYS: ALL_LANES}
        self._has_choices: dict[Term, bool] = {}
        self._narrowed: dict[int, dict[Term, Term]] = {}

    def canonical(self, mask: Term) -> Term:
        """The simplest term so far for the same 64 bits."""
        return self._spellings[self._set(mask)]

    def is_within(self, one: Term, other: Term) -> bool:
        """Each is a mask, or one bit for this lane."""
        return self._diagrams.without(self._set(one), self._set(other)) == NEVER

    def given(self, lanes: Term, term: Term) -> Term:
        """The term as it is in those lanes."""
        return self._narrow(self._set(lanes), term) if self._may_narrow(term) else term

    def outside(self, lanes: Term, term: Term) -> Term:
        """The term as it is in the other lanes. Only its outermost choices are looked at."""
        if term.op != "select":
            return term
        return self._chosen(self._diagrams.without(ALWAYS, self._set(lanes)), term)

    def _set(self, root: Term) -> int:
        if root.bits == 1 and root not in self._sets:
            self._sets[root] = self._of_bit(root)
        stack = [root]
        while root not in self._sets:
            mask = stack[-1]
            parts = mask.args if mask.op in _BITWISE else ()
            if missing := [part for part in parts if part not in self._sets]:
                stack += missing
                continue
            sets = [self._sets[part] for part in parts]
            if parts and self._diagrams.count_variables(sets) <= _MOST_OPERANDS:
                found = self._diagrams.combined(mask.op, *sets)
            else:
                found = self._diagrams.variable(mask)
            self._sets[stack.pop()] = found
            self._spellings.setdefault(found, mask)
        return self._sets[root]

    def _of_bit(self, bit: Term) -> int:
        if bit.value is not None:
            return ALWAYS if bit.value else NEVER
        if bit.op == "extract" and bit.detail == 0:
            (shifted,) = bit.args
            if shifted.op == "lshr" and shifted.args[1] is _LANE_NUMBER:
                return self._set(shifted.args[0])
        return self._diagrams.variable(bit)

    def _parts(self, term: Term) -> Sequence[Term]:
        """Those of which only this lane's value counts."""
        return term.args if term.op != "apply" or term.detail in self.lanewise else ()

    def _may_narrow(self, root: Term) -> bool:
        known = self._has_choices
        stack = [root]
        while root not in known:
            term = stack[-1]
            if term.op == "select" or is_call(term, _OWN_BIT):
                known[stack.pop()] = True
            elif missing := [part for part in self._parts(term) if part not in known]:
                stack += missing
            else:
                known[stack.pop()] = any(map(known.__getitem__, self._parts(term)))
        return known[root]

    def _narrow(self, lanes: int, root: Term) -> Term:
        done = self._narrowed.setdefault(lanes, {})
        stack = [root]
        while root not in done:
            term = stack[-1]
            if term in done or not self._may_narrow(term):
                done.setdefault(stack.pop(), term)
                continue
            rest = self._chosen(lanes, term)
            bits: dict[Term, Term] = {}
            if is_call(term, _OWN_BIT):
                self._mask_in(lanes, term.args[0], bits, _MOST_OPERANDS)
                parts: Sequence[Term] = [*bits]
            else:
                parts = term.args if rest is term else [rest]
            if missing := [part for part in parts if part not in done]:
                stack += missing
            elif is_call(term, _OWN_BIT):
                bits = {part: done[part] for part in parts}
                done[stack.pop()] = own_bit(self._mask_in(lanes, term.args[0], bits, _MOST_OPERANDS))
            else:
                args = [done[part] for part in parts]
                done[stack.pop()] = rebuild(term, args) if rest is term else args[0]
        return done[root]

    def _chosen(self, lanes: int, term: Term, arms: int = _MOST_ARMS) -> Term:
        """Without the arms of an if, else-if chain that none of the lanes takes."""
        while term.op == "select" and arms:
            bit, chosen, other = term.args
            others = self._diagrams.without(lanes, self._set(bit))
            if others not in (NEVER, lanes):
                rest = self._chosen(others, other, arms - 1)
                return term if rest is other else rebuild(term, (bit, chosen, rest))
            term = chosen if others == NEVER else other
        return term

    def _mask_in(self, lanes: int, mask: Term, bits: dict[Term, Term], depth: int) -> Term:
        """A mask that agrees with it in those lanes. `bits` gathers what ballots hold, or replaces it."""
        others = self._diagrams.without(lanes, self._set(mask))
        if others in (NEVER, lanes):
            return ALL_LANES if others == NEVER else NO_LANES
        if is_call(mask, _BALLOT):
            return ballot(bits.setdefault(mask.args[0], mask.args[0]))
        if mask.op not in _BITWISE or not depth:
            return mask
        one, other = (self._mask_in(lanes, part, bits, depth // 2) for part in mask.args)
        neutral = ALL_LANES if mask.op == "and" else NO_LANES
        return other if one is neutral else one if other is neutral else make(mask.op, (one, other), 64)
