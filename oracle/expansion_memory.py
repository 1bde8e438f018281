"""Decides whether two accesses of a loop can overlap, by induction over the iterations of its IR."""

from collections.abc import Iterable

import networkx as nx

from shadowfill.ir.mir.addresses import AddressAnalysis, pointer_of
from shadowfill.ir.mir.code import MemoryOperand

# A factor for each symbol: a name and the iteration that made it, if it varies. `_ONE` is the number 1.
_Form = dict[tuple[str, int | None], int]
_ONE = ("", None)
_DEEPEST = 200


class Aliasing:
    def __init__(self, addresses: AddressAnalysis, block: str | None, assume_no_alias: bool):
        self.addresses, self.assume_no_alias = addresses, assume_no_alias
        self.block = block if block in addresses.loops else None
        self.forms: dict[tuple[str, int, bool], _Form] = {}
        self.derivation: nx.DiGraph[str] = nx.DiGraph()
        for name, definition in addresses.definitions.items():
            self.derivation.add_edges_from((name, parent) for parent in definition.parents)

    def may_overlap(self, first: MemoryOperand, second: MemoryOperand, distance: int) -> bool:
        """`second` is made `distance` iterations after `first`, whichever iteration that is."""
        one, other = pointer_of(first), pointer_of(second)
        if not one or not other:
            return True
        roots = [self._roots(pointer) for pointer in (one, other)]
        if all(roots) and all(self._differ(a, b) for a in roots[0] for b in roots[1]):
            return False
        gap = self._constant_gap(one, other, distance)
        if gap is None or not first.size or not second.size:
            return True
        space = 1 << self.addresses.pointer_bits
        ahead = (gap + second.offset - first.offset) % space
        return ahead < first.size or space - ahead < second.size

    def _roots(self, pointer: str) -> set[str]:
        if pointer not in self.derivation:
            return {pointer}
        reached = {pointer, *nx.descendants(self.derivation, pointer)}
        return {name for name in reached if not self.derivation.out_degree(name)}

    def _differ(self, one: str, other: str) -> bool:
        known = self.addresses
        if one == other or self.assume_no_alias:
            return one != other
        for a, b in ((one, other), (other, one)):
            if a in known.private and (b in known.private or b in known.arguments or b in known.variables):
                return True
        return one in known.variables and other in known.variables

    def _constant_gap(self, one: str, other: str, distance: int) -> int | None:
        """If a step from any state keeps the gap, then it is always what it is in the first iteration."""

        def gap(iteration: int, from_start: bool) -> _Form:
            ends = (-1, one, iteration), (1, other, iteration + distance)
            return _combined((sign, self._form(name, when, from_start)) for sign, name, when in ends)

        found = gap(0, False)
        if found == gap(1, False):
            found = gap(0, True)
        return found.get(_ONE, 0) if found.keys() <= {_ONE} else None

    def _form(self, name: str, iteration: int, from_start: bool, depth: int = 0) -> _Form:
        """Iteration 0 is the loop's first if `from_start`, and else any."""
        if name[0] not in "%@":
            return {_ONE: int(name)}
        definition = self.addresses.definitions.get(name)
        if definition is None:
            return {(name, None): 1}
        is_fixed = self.block is not None and definition.block != self.block
        key = name, 0 if is_fixed else iteration, from_start
        if key not in self.forms:
            parts = [(factor, part, iteration) for factor, part in definition.terms]
            if definition.block == self.block and definition.incoming and (iteration or from_start):
                values = {value for value, at in definition.incoming if (at == self.block) == (iteration > 0)}
                parts = [(1, values.pop(), max(0, iteration - 1))] if len(values) == 1 else []
            if parts and depth < _DEEPEST:
                forms = [(n, self._form(part, when, from_start, depth + 1)) for n, part, when in parts]
                self.forms[key] = _combined(forms)
            else:
                self.forms[key] = {(name, None if is_fixed else iteration): 1}
        return self.forms[key]


def _combined(parts: Iterable[tuple[int, _Form]]) -> _Form:
    total: _Form = {}
    for factor, form in parts:
        for symbol, count in form.items():
            total[symbol] = total.get(symbol, 0) + factor * count
    return {symbol: count for symbol, count in total.items() if count}
