"""Compares a value of AFTER's with one of BEFORE's, where they are not the same term."""

from collections.abc import Sequence

from shadowfill.ir.budget import Budget
from shadowfill.oracle.checker.invariants import Registers
from shadowfill.oracle.checker.verdict import Mismatch, Rules
from shadowfill.oracle.semantics.contraction import is_contraction, unfused
from shadowfill.oracle.semantics.equality import Comparison, equal
from shadowfill.oracle.semantics.terms import Term, cone

_SECONDS_A_REGISTER = 0.5


class Values:
    """Once it `proves_registers`, it also looks for registers that are equal although their terms differ."""

    def __init__(self, rules: Rules, budget: Budget):
        self._contract, self._budget = rules.fp_contract == "fast", budget
        self._known: dict[tuple[Term, Term], Comparison] = {}
        self.proves_registers = False

    def demand(self, old: Term, new: Term, what: str, line: int) -> None:
        """Raises `Mismatch` unless the two are equal; `what` names the value in its message."""
        if old is new:
            return
        answer = self._compare(old, new, self._budget)
        if answer.status == "refuted":
            raise Mismatch("value", line, f"{what} differs {answer.witness}", is_certain=True, value=new)
        if answer.status == "unknown":
            message = f"{what} is not proved to be the original's: {answer.reason}"
            raise Mismatch("value", line, message, is_certain=False, value=new)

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
            elif self.proves_registers and not self._budget.is_spent:
                answer = self._compare(old, new, self._budget.part(at_most=_SECONDS_A_REGISTER))
                merged[register] = old if answer.status == "proved" else new
        return merged

    def _compare(self, old: Term, new: Term, budget: Budget) -> Comparison:
        if (old, new) not in self._known:
            self._known[old, new] = equal(old, new, budget, contract=self._contract)
        return self._known[old, new]
