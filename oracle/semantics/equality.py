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
from shadowfill.oracle.semantics.definitions import exact
from shadowfill.oracle.semantics.masks import BALLOT, GATHER, bit_by_bit
from shadowfill.oracle.semantics.replay import Replay, replay, shows_difference
from shadowfill.oracle.semantics.samples import Sampler, Values
from shadowfill.oracle.semantics.sums import are_regrouped
from shadowfill.oracle.semantics.terms import Term, cone, is_call
from shadowfill.oracle.semantics.witness import Witness, describe

_FEWEST_TRIALS, _MOST_TRIALS = 16, 2048
_MOST_INTEGER_TRIALS = 128  # without floats, Z3 is quicker than more of them
_TERMS_RUN = 150_000  # over all trials of one comparison: about half a second
_MOST_REPLAYS = 24
_ROUNDED = ("fadd", "fmul", "fma")
_LEMMA_SECONDS, _PROOF_SECONDS = 1.0, 3.0


@dataclass(frozen=True)
class Comparison:
    """A refutation has a `witness`; `reason` says why the answer is unknown."""

    status: Literal["proved", "refuted", "unknown"]
    witness: Witness | None = None
    reason: str = ""


PROVED = Comparison("proved")


def equal(
    before: Term, after: Term, budget: Budget, *, contract: bool = False, refutes: bool = True
) -> Comparison:
    """`after` may fuse a multiply and an add that both have MIR's flag, or any if `contract` is set.

    Unless it `refutes`, the first sample that differs ends it: running a witness in all lanes is slow.
    """
    if before is after or is_contraction(before, after, anywhere=contract):
        return PROVED
    if before.bits != after.bits:
        return Comparison("unknown", reason="the two values differ in width")
    if are_regrouped(before, after):
        return PROVED
    before, after = exact(before), exact(after)
    if before is after or is_contraction(before, after, anywhere=contract):
        return PROVED
    question = _Question(before, after, contract)
    runs: list[Values] = []
    most = _MOST_TRIALS if any(map(_is_float, question.sampler.terms)) else _MOST_INTEGER_TRIALS
    for trial in range(max(_FEWEST_TRIALS, min(most, _TERMS_RUN // len(question.sampler.terms)))):
        values = question.sampler.run(trial)
        if not refutes and question.differs(values):
            return question.undecided()
        if witness := question.witness(values):
            return Comparison("refuted", witness)
        if trial >= _FEWEST_TRIALS and (budget.is_spent or question.replays > _MOST_REPLAYS):
            break
        if len(runs) < 4 * _FEWEST_TRIALS:
            runs.append(values)
    # A sample that differs is a model for Z3 too, so no proof would be found.
    return question.undecided() if question.replays else _prove(question, runs, budget)


def _is_float(term: Term) -> bool:
    return term.op.startswith(("f", "to"))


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
        self.replays = 0
        self._doubt = ""
        self._gathers = any(is_call(term, GATHER) for term in self.sampler.terms)

    def differs(self, values: Values) -> bool:
        return all(shows_difference(old, new, values[old], values[new]) for old, new in self.pairs)

    def witness(self, values: Values) -> Witness | None:
        """If the sample tells the two apart, and a true run on its inputs does too."""
        if not self.differs(values):
            return None
        self.replays += 1
        for inputs_vary in (False, True)[: 1 + self._gathers]:
            run = replay(self.sampler.terms, self.pairs, values, inputs_vary=inputs_vary)
            if isinstance(run, Replay):
                return describe(self.before, self.after, run)
            self._doubt = self._doubt or (run.reason if run else "")
        return None

    def undecided(self) -> Comparison:
        reason = self._doubt or "the computations differ, but no input was found that shows it"
        return Comparison("unknown", reason=reason)


def _prove(question: _Question, runs: list[Values], budget: Budget) -> Comparison:
    from shadowfill.oracle.semantics import smt

    before, after = question.before, question.after
    if not budget.is_spent and not any(term.op in _ROUNDED for term in question.old ^ question.new):
        seconds = min(_LEMMA_SECONDS, budget.seconds_left)
        if smt.differ(before, after, seconds, question.old & question.new) is False:
            return PROVED
    after = _merge_lookalikes(question, runs, budget)
    if before is after:
        return PROVED
    answer = budget.is_spent or smt.differ(before, after, min(_PROOF_SECONDS, budget.seconds_left))
    if answer is False:
        return PROVED
    if not isinstance(answer, Mapping):
        return Comparison(
            "unknown", reason="Z3 ran out of time, and no input was found that shows a difference"
        )
    witness = question.witness(question.sampler.run(0, answer))
    return Comparison("refuted", witness) if witness else question.undecided()


def _merge_lookalikes(question: _Question, runs: list[Values], budget: Budget) -> Term:
    """`after`, with each part that Z3 proves equal to a part of `before` replaced by that."""
    from shadowfill.oracle.semantics import smt

    def looks(term: Term) -> tuple[int, ...]:
        return (term.bits, *(values[term] for values in runs))

    def are_equal(twin: Term, term: Term) -> bool:
        seconds = min(_LEMMA_SECONDS, budget.seconds_left)
        pairs = [(twin, term)]
        if term.bits == 64 and any(is_call(each, BALLOT) for each in cone([term], into_functions=False)):
            pairs.insert(0, (bit_by_bit(twin), bit_by_bit(term)))
        cuts = (shared, ())
        return bool(seconds) and any(
            smt.differ(*pair, seconds, cut) is False for pair in pairs for cut in cuts
        )

    lookalikes = defaultdict(list)
    for term in cone([question.before]):
        lookalikes[looks(term)].append(term)
    shared = question.old & question.new
    merged: dict[Term, Term] = {}
    for term in cone([question.after]):
        merged[term] = current = rebuild(term, [merged[arg] for arg in term.args])
        if current not in question.old and (current.op != "apply" or is_call(current, BALLOT)):
            twins = (twin for twin in lookalikes[looks(term)][:2] if are_equal(twin, current))
            merged[term] = next(twins, current)
        if merged[term] in question.old:
            shared.add(merged[term])
    return merged[question.after]
