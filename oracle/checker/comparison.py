"""The checker's entry: two programs in, one verdict out."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator
from functools import lru_cache

from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import Finding
from shadowfill.ir.program import Function, Program
from shadowfill.oracle.checker.allocation import allocation_faults
from shadowfill.oracle.checker.callers import missing_entry_waits
from shadowfill.oracle.checker.claims import Claim, is_unchanged
from shadowfill.oracle.checker.completion import late_completions
from shadowfill.oracle.checker.errata import added_errata, inherited_errata
from shadowfill.oracle.checker.execution import Pairing
from shadowfill.oracle.checker.positions import lost_entries, misplacements, preloaded, spelling
from shadowfill.oracle.checker.proof import prove
from shadowfill.oracle.checker.refutation import refute
from shadowfill.oracle.checker.segments import Side
from shadowfill.oracle.checker.spill_slots import slots_in_loops, with_slots
from shadowfill.oracle.checker.subjects import ORIGINALS_KEPT, Subjects
from shadowfill.oracle.checker.surroundings import function_pairs, other_differences
from shadowfill.oracle.checker.unseen import lost_padding
from shadowfill.oracle.checker.verdict import Mismatch, Rules, Verdict, combined
from shadowfill.oracle.lint import lint
from shadowfill.oracle.wait_counts import missing_waits
from shadowfill.targets.amdgpu.machine import Machine

_EARLY_LAPS = 3


def check(
    before: Program, after: Program, machine: Machine, rules: Rules, budget: Budget, *, refutes: bool = True
) -> Verdict:
    """Raises `InputError` if the two are for different chips, or hold different functions.

    Unless it `refutes`, no time goes into a counterexample, and most that is wrong is `unknown`.
    """
    pairs = function_pairs(before, after, before.functions, after.functions)
    if differences := other_differences(before, after):
        return Verdict("unknown", (*differences,))
    verdicts = [*misplacements(before, after)]
    for old, new in pairs:
        if before.xnack == after.xnack and is_unchanged(old, new):
            verdicts += lost_entries(before, old, after, new)
            continue
        verdicts += (*allocation_faults(machine, before, old, new), *lost_entries(before, old, after, new))
        claim = Claim(before, old, after, new, machine, rules)
        verdict = claim.recalled() or _judged(claim, budget, refutes)
        claim.remember(verdict)
        verdicts.append(verdict)
    return combined(verdicts)


def _judged(claim: Claim, budget: Budget, refutes: bool) -> Verdict:
    old, new, machine = claim.old, claim.new, claim.machine
    faults, compared = lint(machine, claim.after, new), []
    lacks_waits = any(fault.kind == "waitcnt" for fault in faults)
    if faults:
        faults = new_faults(_lint_of_original(machine, claim.before, old), old, faults, new)
    if spelling(old) != spelling(new):
        first, second = _original(machine, old), Side(new, machine.decode, is_kernel=bool(new.descriptor))
        inherited = inherited_errata(machine.chip, first, second) if faults else []
        faults = [fault for fault in faults if fault not in inherited]
        if lacks_waits and not faults:  # the lint is silent on what follows a missing wait
            theirs, ours = (missing_waits(machine, s.function, s.blocks, every=True) for s in (first, second))
            faults = new_faults(theirs, old, ours, new)
        sides = [[Side(one, machine.decode, is_kernel=True) for one in pair] for pair in preloaded(old, new)]
        compared = [
            _with_spills(one, other, claim, budget, refutes) for one, other in ([first, second], *sides)
        ]
    return combined([Verdict("wrong", (*faults,))] * bool(faults) + compared)


def _with_spills(before: Side, after: Side, claim: Claim, budget: Budget, refutes: bool) -> Verdict:
    """Where spill slots can be taken for registers, that has the last word: spills need not be the same."""
    moving = with_slots(before, after)
    if moving is None or slots_in_loops(moving[0]) == slots_in_loops(moving[1]):
        verdict = compare(before, after, claim.machine, claim.rules, budget, refutes=refutes)
        if moving is None or verdict.verdict == "ok":
            return verdict
    return compare(*moving, claim.machine, claim.rules, budget, refutes=refutes, passes_over=False)


_lint_of_original = lru_cache(ORIGINALS_KEPT)(lint)


@lru_cache(ORIGINALS_KEPT)
def _original(machine: Machine, function: Function) -> Side:
    return Side(function, machine.decode, is_kernel=bool(function.descriptor))


def compare(
    before: Side,
    after: Side,
    machine: Machine,
    rules: Rules,
    budget: Budget,
    *,
    refutes: bool = True,
    passes_over: bool = True,
) -> Verdict:
    """Values, memory order and completion. Cheap attempts come first; only an exact path can refute."""
    subjects = Subjects(before, after, machine)
    quick = Pairing(subjects, rules, budget, passes_over=passes_over)
    verdict = _attempt(machine, quick, 0)
    if verdict.verdict != "ok" and quick.has_passed_over:
        verdict = _attempt(machine, Pairing(subjects, rules, budget), 0)
    if verdict.verdict == "unknown" and len(after.blocks) != len(before.blocks):
        verdict = _attempt(machine, Pairing(subjects, rules, budget), _EARLY_LAPS)
    if verdict.verdict == "unknown" and any(subjects.twins.forks):
        by_paths = _attempt(machine, Pairing(subjects, rules, budget, joins=False), 0)
        verdict = verdict if by_paths.verdict == "unknown" else by_paths
    if verdict.verdict != "unknown":
        return verdict
    if refutes and (mismatch := refute(Pairing(subjects, rules, budget.part(0.7), logs=True))):
        return Verdict("wrong" if mismatch.is_certain else "unknown", (mismatch.finding,))
    branches = len(before.blocks) > 1 or any(block.successors for block in before.function.blocks)
    if not branches or budget.is_spent:
        return verdict
    last = Pairing(subjects, rules, budget)
    last.values.proves_registers = True
    return _attempt(machine, last, 0)


def _attempt(machine: Machine, pairing: Pairing, early_laps: int) -> Verdict:
    before, after = pairing.before, pairing.after
    try:
        proof = prove(pairing, early_laps)
    except Mismatch as mismatch:
        return Verdict("unknown", (_doubt(mismatch),))
    found = (
        *late_completions(machine, pairing.ordering, proof, before.unseen),
        *added_errata(machine.chip, before, after, proof),
    )
    faults = (*(finding for finding, is_certain in found if is_certain),)
    if faults and any(step.guards[1] for step, _ in proof.values()):  # not all ways were told apart
        return Verdict("unknown", faults)
    faults += (*missing_entry_waits(machine, before, after),)
    if not faults and (doubts := (*lost_padding(machine, before, after, proof), *dict(found))):
        return Verdict("unknown", doubts)
    return Verdict("wrong" if faults else "ok", faults, (*sorted(pairing.ordering.assumed),))


def _doubt(mismatch: Mismatch) -> Finding:
    finding = mismatch.finding
    if not mismatch.is_certain:
        return finding
    claim = finding.message.partition(" differs ")[0] + " differs" if mismatch.value else finding.message
    return Finding(finding.kind, finding.line, f"no path was found that shows it, but it may be that {claim}")


def new_faults(
    old: Iterable[Finding], before: Function, new: Iterable[Finding], after: Function
) -> list[Finding]:
    """A fault is an old one only if the original has it word for word, at the same instruction."""

    def keyed(findings: Iterable[Finding], function: Function) -> Iterator[tuple[Hashable, Finding]]:
        texts = {one.line: one.text.split() for one in function.instructions()}
        for one in findings:
            if one.is_fault:
                yield (one.kind, *texts.get(one.line, ()), re.sub(r"line \d+", "", one.message)), one

    allowed = Counter(key for key, _ in keyed(old, before))
    found = []
    for key, finding in keyed(new, after):
        allowed[key] -= 1
        if allowed[key] < 0:
            found.append(finding)
    return found
