"""Whether two terms are equal: by their normal forms, by a concrete run that refutes it, or by Z3.

Bit-blasting floats is slow, so it comes last, and on the smallest pieces that differ.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from shadowfill.ir.budget import Budget
from shadowfill.oracle.semantics.arithmetic import rebuild
from shadowfill.oracle.semantics.contraction import is_contraction, unfused
from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.samples import Sampler, Values
from shadowfill.oracle.semantics.terms import UNCERTAIN, Term, cone
from shadowfill.oracle.semantics.witness import Witness, describe

_FEWEST_TRIALS, _MOST_TRIALS = 16, 2048
_MOST_INTEGER_TRIALS = 128  # without floats, Z3 is quicker than more of them
_TERMS_RUN = 150_000  # over all trials of one comparison: about half a second
_IMPLICIT = ("exec", "mode", "lane")  # an uninterpreted op names these whether or not they matter to it
_LEMMA_SECONDS, _PROOF_SECONDS = 1.0, 3.0


@dataclass(frozen=True)
class Comparison:
    """A refutation has a `witness`; `reason` says why the answer is unknown."""

    status: Literal["proved", "refuted", "unknown"]
    witness: Witness | None = None
    reason: str = ""


PROVED = Comparison("proved")


def equal(before: Term, after: Term, budget: Budget, *, contract: bool = False) -> Comparison:
    """`after` may fuse a multiply and an add that both have MIR's flag, or any if `contract` is set."""
    if before is after or is_contraction(before, after, anywhere=contract):
        return PROVED
    if before.bits != after.bits:
        return Comparison("unknown", reason="the two values differ in width")
    question = _Question(before, after, contract)
    runs: list[Values] = []
    has_floats = any(term.op.startswith("f") for term in question.sampler.terms)
    most = _MOST_TRIALS if has_floats else _MOST_INTEGER_TRIALS
    for trial in range(max(_FEWEST_TRIALS, min(most, _TERMS_RUN // len(question.sampler.terms)))):
        values = question.sampler.run(trial)
        if question.is_refuted_by(values):
            return question.refutation(values)
        if trial >= _FEWEST_TRIALS and budget.is_spent:
            break
        if len(runs) < 4 * _FEWEST_TRIALS:
            runs.append(values)
    return _prove(question, runs, budget)


class _Question:
    def __init__(self, before: Term, after: Term, contract: bool):
        self.before, self.after = before, after
        self.old, self.new = set(cone([before])), set(cone([after]))
        self.pairs = [(before, after)]
        flagged = any(term.op == "fadd" and term.detail.contract for term in self.old)
        if (contract or flagged) and unfused(before) is not unfused(after):
            # A witness must show more than the rounding that fusing is allowed to change.
            self.pairs.append((unfused(before), unfused(after)))
        self.sampler = Sampler(cone(term for pair in self.pairs for term in pair))

    def is_refuted_by(self, values: Values) -> bool:
        return all(_shows_difference(old, new, values) for old, new in self.pairs)

    def refutation(self, values: Values) -> Comparison:
        """A run treats functions with two names as different, which the hardware's need not be."""
        old, new = self.old - self.new, self.new - self.old
        for term in cone(old | new, self.old & self.new):
            if term.op == "apply" and term.detail[0] == UNCERTAIN:
                return Comparison("unknown", reason=f"it is not documented {term.detail[1]}")
        lost, gained = _functions(old), _functions(new)
        if lost != gained and not _reads_or_skips(self.old, self.new):
            names = ", ".join(sorted(lost ^ gained))
            return Comparison("unknown", reason=f"the meaning of {names} is not modelled")
        return Comparison("refuted", describe(self.before, self.after, values))


def _functions(terms: set[Term]) -> set[str]:
    return {term.detail[0] for term in terms if term.op == "apply"}


def _reads_or_skips(old: set[Term], new: set[Term]) -> bool:
    """Whether the sides have different inputs, or one only leaves out steps that the other takes."""
    if any(term.op == "symbol" and not term.detail.startswith(_IMPLICIT) for term in old ^ new):
        return True
    steps = [
        {term.detail[0] if term.op == "apply" else term.op for term in side if term.op != "extract"}
        for side in (old - new, new - old)
    ]
    return steps[0] <= steps[1] or steps[1] <= steps[0]


def _shows_difference(before: Term, after: Term, values: Values) -> bool:
    old, new = values[before], values[after]
    form = FORMATS.get(before.bits)
    is_arithmetic = before.op.startswith("f") or after.op.startswith("f")
    return old != new and not (form and is_arithmetic and form.is_nan(old) and form.is_nan(new))


def _prove(question: _Question, runs: list[Values], budget: Budget) -> Comparison:
    from shadowfill.oracle.semantics import smt

    before, after = question.before, _merge_lookalikes(question, runs, budget)
    if before is after:
        return PROVED
    answer = budget.is_spent or smt.differ(before, after, min(_PROOF_SECONDS, budget.seconds_left))
    if answer is False:
        return PROVED
    if not isinstance(answer, Mapping):
        return Comparison(
            "unknown", reason="Z3 ran out of time, and no input was found that shows a difference"
        )
    values = question.sampler.run(0, answer)
    if question.is_refuted_by(values):
        return question.refutation(values)
    return Comparison("unknown", reason="the computations differ, but no input was found that shows it")


def _merge_lookalikes(question: _Question, runs: list[Values], budget: Budget) -> Term:
    """`after`, with each part that Z3 proves equal to a part of `before` replaced by that."""
    from shadowfill.oracle.semantics import smt

    def looks(term: Term) -> tuple[int, ...]:
        return (term.bits, *(values[term] for values in runs))

    lookalikes = defaultdict(list)
    for term in cone([question.before]):
        lookalikes[looks(term)].append(term)
    shared = question.old & question.new
    merged: dict[Term, Term] = {}
    for term in cone([question.after]):
        merged[term] = current = rebuild(term, [merged[arg] for arg in term.args])
        if current not in question.old and current.op != "apply":
            for twin in lookalikes[looks(term)][:2]:
                seconds = min(_LEMMA_SECONDS, budget.seconds_left)
                if seconds and any(smt.differ(twin, current, seconds, cut) is False for cut in (shared, ())):
                    merged[term] = twin
                    break
        if merged[term] in question.old:
            shared.add(merged[term])
    return merged[question.after]
