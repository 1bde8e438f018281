"""Compares a value of AFTER's with one of BEFORE's, where they are not the same term."""

from collections.abc import Sequence

from shadowfill.ir.budget import Budget
from shadowfill.oracle.checker.invariants import Registers
from shadowfill.oracle.checker.verdict import Mismatch, Rules
from shadowfill.oracle.semantics.contraction import is_contraction, unfused
from shadowfill.oracle.semantics.equality import Comparison, equal
from shadowfill.oracle.semantics.terms import Term, cone

_SECONDS_A_REGISTER = 0.5
_MOST_UNEQUAL = 300  # pairs of values; a wrong rewrite brings new ones with each run of each cut


class Values:
    """Once it `proves_registers`, it also looks for registers that are equal although their terms differ."""

    def __init__(self, rules: Rules, budget: Budget):
        self._contract, self._budget = rules.fp_contract == "fast", budget
        self._known: dict[tuple[Term, Term, bool], Comparison] = {}
        self.proves_registers = False
        self._unequal: set[tuple[Term, Term]] = set()

    def demand(self, old: Term, new: Term, what: str, line: int) -> None:
        """Raises `Mismatch` unless the two are equal; `what` names the value in its message."""
        if old is new:
            return
        answer = self._compare(old, new, self._budget, refutes=True)
        if answer.status == "refuted":
            raise Mismatch("value", line, f"{what} differs {answer.witness}", is_certain=True, value=new)
        if answer.status == "unknown":
            message = f"{what} is not proved to be the original's: {answer.reason}"
            raise Mismatch("value", line, message, is_certain=False, value=new)

    def are_equal(self, old: Term, new: Term) -> bool:
        return old is new or self._compare(old, new, self._budget, refutes=False).status == "proved"

    def likeness(self, old: Sequence[Term], new: Sequence[Term]) -> int:
        return sum(
            one is other or unfused(one) is unfused(other) for one, other in zip(old, new, strict=True)
        )

    def merged(self, before: Registers, after: Registers) -> Registers:
        """AFTER's registers, with BEFORE's terms for those that are equal: an invariant sees only terms."""
        merged = dict(after)
        # Where AFTER lags, it holds what BEFORE has computed on the way.
        terms = (*cone(before.values()), *before.values()) if self._contract else ()
        originals = {unfused(term): term for term in terms}
        for register, new in after.items():
            old = before[register]
            if old is new:
                continue
            twin = originals.get(unfused(new)) if originals else None
            if twin and is_contraction(twin, new, anywhere=True):
                merged[register] = twin
            elif self.proves_registers and len(self._unequal) < _MOST_UNEQUAL and not self._budget.is_spent:
                budget = self._budget.part(at_most=_SECONDS_A_REGISTER)
                if self._compare(old, new, budget, refutes=False).status == "proved":
                    merged[register] = old
                else:
                    self._unequal.add((old, new))
        return merged

    def _compare(self, old: Term, new: Term, budget: Budget, *, refutes: bool) -> Comparison:
        key = old, new, refutes
        if key not in self._known:
            self._known[key] = equal(old, new, budget, contract=self._contract, refutes=refutes)
        return self._known[key]
