"""Audits GlobalISel's multiply-add combine, before and after the legaliser.

A miss is reported only if the better choice still has fewer slots once llc has legalised and combined it.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from shadowfill.auditors.auditor import OUT_OF_TIME, Auditor, PassFailed, Setup, run_line
from shadowfill.auditors.findings import AuditFinding, FunctionAudit
from shadowfill.auditors.fma_inputs import generate
from shadowfill.auditors.fma_rules import only_fma_rules
from shadowfill.auditors.mir_subject import MirSubject, on_mir, output_of
from shadowfill.heuristics.combine import combine
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MirFile, MirFunction, MirInstruction
from shadowfill.ir.mir.writer import write_mir
from shadowfill.oracle.checker import Verdict
from shadowfill.oracle.generic_mir import check_generic_function
from shadowfill.solver.search import search
from shadowfill.targets.amdgpu.generic_fusion import Contraction, behind_negations, fused_code
from shadowfill.targets.amdgpu.generic_lowering import Lowering
from shadowfill.targets.amdgpu.generic_mir import ARITHMETIC, is_generic, slots

_PRE, _LEGALIZER, _POST = "amdgpu-prelegalizer-combiner", "legalizer", "amdgpu-postlegalizer-combiner"
_GO_ON = "-global-isel-abort=2"  # past a function that cannot be legalised
_LOWERING = ("-global-isel", _GO_ON, f"-stop-before={_PRE}")
_GIVEN_UP = "GlobalISel has given up on this function"
_NOT_LEGALIZED = "not-legalized"
_FUSED = ("G_FMA", "G_FMAD")


@dataclass(frozen=True)
class _Stage:
    """One run of a combiner. `passes` lead from the audit's input to its output."""

    subject: MirSubject
    setup: Setup
    passes: tuple[str, ...]
    before: MirFile

    def command(self, passes: Sequence[str], *flags: str) -> list[str]:
        return self.subject.command(f"-run-pass={','.join(passes)}", _GO_ON, "-verify-machineinstrs", *flags)

    @cached_property
    def after(self) -> MirFile:
        return self._through()

    @cached_property
    def only_contracted(self) -> MirFile:
        """Without the combiner's other rules, much of whose work is beyond the checker."""
        return (
            self.after if self.setup.stand_in else self._through(*only_fma_rules(self.passes[-1], self.setup))
        )

    def _through(self, *flags: str) -> MirFile:
        return output_of(
            self.setup.run_pass(self.command(self.passes[-1:], *flags), self.before.text), self.before
        )


def _audit(subject: MirSubject, setup: Setup) -> Iterator[FunctionAudit]:
    if subject.written and not is_generic(subject.file):
        raise InputError(
            "this MIR has no generic instructions", hint=f"make it with llc {' '.join(_LOWERING)}"
        )
    file, (stages, doubts) = subject.file, _stages(subject, setup)
    fast = setup.fp_contract == "fast"
    best = {each: best_contractions(each, subject.cpu, setup.budget, fast=fast) for each in file.functions}
    better = finished = _contracted(file, best)
    if not setup.stand_in:
        finished = output_of(setup.run(stages[-1].command(stages[-1].passes), better.text).stdout, better)
    for function, contractions in best.items():
        name = function.name
        if _is_abandoned(function):
            yield FunctionAudit(name, figures={"skipped": _GIVEN_UP}, skipped=(_GIVEN_UP,))
            continue
        reached = [stage for stage in stages if not _is_abandoned(stage.before.function(name))]
        faults = {stage.passes[-1]: _faults(function, stage) for stage in reached}
        findings = [each for found, _ in faults.values() for each in found]
        findings += [
            replace(each, line=subject.line(function)) for each in doubts if each.cause == _NOT_LEGALIZED
        ]
        proved = tuple(
            f"{combiner} keeps each value{how}" for combiner, (found, how) in faults.items() if not found
        )
        skipped = [each.message for each in doubts] + [f"{_POST}, as {_GIVEN_UP}"] * (reached != stages)
        theirs, ours = (_slots(each.function(name), subject.cpu) for each in (stages[-1].after, finished))
        if _is_abandoned(stages[-1].after.function(name)):
            ours = theirs
        if ours < theirs and _verdict(function, better, stages[0]).verdict == "ok":
            findings.append(_miss(function, contractions, stages[-1], finished.function(name)))
        elif setup.budget.is_spent:
            findings.append(OUT_OF_TIME)
        else:
            findings += islice((each for stage in reached for each in _repeated_products(function, stage)), 1)
        agrees = all(_port_agrees(stage, name) for stage in stages)
        figures = {"slots": theirs, "best_slots": min(ours, theirs), "port_agrees": agrees}
        yield FunctionAudit(name, tuple(findings), figures, proved, skipped=tuple(skipped))


def _stages(subject: MirSubject, setup: Setup) -> tuple[list[_Stage], list[AuditFinding]]:
    """The legaliser is not under audit: where it fails, the second combiner is skipped.

    That casts doubt on the first only if the legaliser takes the code without it.
    """
    if all(map(_is_legalized, subject.file.functions)):
        return [_Stage(subject, setup, (_POST,), subject.file)], []
    first = _Stage(subject, setup, (_PRE,), subject.file)
    combined = first.after
    if setup.stand_in:
        return [first], []
    try:
        legal = output_of(setup.run(first.command([_LEGALIZER]), combined.text).stdout, combined)
    except PassFailed as failed:
        message = f"{_POST} was not reached: {failed}".replace("even without the pass, ", "")
        doubt = replace(failed.finding, message=message)
        if _legalizes(first, subject.file):
            doubt = replace(doubt, cause=_NOT_LEGALIZED)
        if len(combined.functions) > 1:
            raise PassFailed(doubt) from None
        return [first], [doubt]
    return [first, _Stage(subject, setup, (_PRE, _LEGALIZER, _POST), legal)], []


def _legalizes(stage: _Stage, file: MirFile) -> bool:
    try:
        stage.setup.run(stage.command([_LEGALIZER]), file.text)
    except PassFailed:
        return False
    return True


def _is_legalized(function: MirFunction) -> bool:
    return bool(function.properties.get("legalized") == "true")


def _is_abandoned(function: MirFunction) -> bool:
    return bool(function.properties.get("failedISel") == "true")


def _contracted(file: MirFile, best: Mapping[MirFunction, Sequence[Contraction]]) -> MirFile:
    code = {old: new for function, made in best.items() for old, new in fused_code(function, made).items()}
    return output_of(write_mir(file, code))


def _verdict(before: MirFunction, after: MirFile, stage: _Stage) -> Verdict:
    setup = stage.setup
    return check_generic_function(
        before,
        after.function(before.name),
        setup.budget,
        cpu=stage.subject.cpu,
        fp_contract=setup.fp_contract == "fast",
    )


def _faults(function: MirFunction, stage: _Stage) -> tuple[list[AuditFinding], str]:
    """And words for how far the proof goes."""
    before, how = stage.before.function(function.name), ""
    verdict = _verdict(before, stage.after, stage)
    if verdict.verdict != "ok":
        verdict, how = _verdict(before, stage.only_contracted, stage), ", with only its multiply-add rules on"
    is_wrong = verdict.verdict == "wrong"
    findings = [
        AuditFinding(
            kind=finding.kind if is_wrong else "uncertain",
            cause=f"wrong-{finding.kind}" if is_wrong else "not-proved",
            message=f"after {stage.passes[-1]}, {finding.message}",
            line=stage.subject.line(function),
            confirmed_by="a concrete run" if is_wrong and finding.kind == "value" else "",
            run=run_line(stage.command(stage.passes)),
            checks=_counts(before),
        )
        for finding in verdict.findings[:1]
    ]
    return findings, how


def _repeated_products(function: MirFunction, stage: _Stage) -> Iterator[AuditFinding]:
    """A contraction whose product has to stay saves no slot, and costs a second multiplication."""
    before, after = (file.function(function.name) for file in (stage.before, stage.after))
    kept = {_factors(after, each) for each in after.instructions() if each.opcode == "G_FMUL"}
    was_fused = _results(before, _FUSED)
    made = [
        each
        for each in after.instructions()
        if each.opcode in _FUSED and each.operands[0].text not in was_fused
    ]
    if needless := [each for each in made if _factors(after, each) in kept]:
        fused = len(_results(after, _FUSED)) - len(needless)
        yield AuditFinding(
            kind="missed",
            cause="product-computed-twice",
            message=f"{stage.passes[-1]} fuses a product that has to stay, so it is computed twice",
            line=stage.subject.line(function, function.definitions.get(needless[0].operands[0].text)),
            better="add the product that is there",
            gain=len(needless),
            unit="multiplications",
            run=run_line(stage.command(stage.passes)),
            checks=(*[f"CHECK-COUNT-{fused}: G_FMA"] * bool(fused), "CHECK-NOT: G_FMA"),
        )


def _factors(function: MirFunction, instruction: MirInstruction) -> frozenset[str]:
    return frozenset(behind_negations(function, each.text)[0] for each in instruction.operands[1:3])


def _results(function: MirFunction, opcodes: Sequence[str]) -> set[str]:
    return {each.operands[0].text for each in function.instructions() if each.opcode in opcodes}


def _slots(function: MirFunction, cpu: str) -> int:
    return sum(slots(function, each, cpu) for each in function.instructions() if each.opcode in ARITHMETIC)


def _counts(function: MirFunction) -> tuple[str, ...]:
    """FileCheck lines that hold if there are just as many multiplies as here."""
    count = sum(each.opcode == "G_FMUL" for each in function.instructions())
    return (*[f"CHECK-COUNT-{count}: G_FMUL"] * bool(count), "CHECK-NOT: G_FMUL")


def _miss(
    function: MirFunction, best: Sequence[Contraction], stage: _Stage, finished: MirFunction
) -> AuditFinding:
    theirs = stage.after.function(function.name)
    was, now = (_slots(each, stage.subject.cpu) for each in (theirs, finished))
    adds = [
        sum(each.opcode in ("G_FADD", "G_FSUB") for each in side.instructions())
        for side in (theirs, finished)
    ]
    pairs = (f"{stage.subject.result(each.product)} into {stage.subject.result(each.user)}" for each in best)
    return AuditFinding(
        kind="missed",
        cause="left-unfused" if adds[0] > adds[1] else "wrong-product",
        message=f"the combiners leave {was} slots of arithmetic, where {now} will do",
        line=stage.subject.line(function, best[0].user if best else None),
        better=f"fuse {', '.join(pairs)}",
        gain=was - now,
        unit="slots",
        confirmed_by="llc's code for both",
        run=run_line(stage.command(stage.passes)),
        checks=_counts(finished),
    )


def _port_agrees(stage: _Stage, name: str) -> bool:
    """Both fuse the same adds with the same factors."""
    before, fast = stage.before.function(name), stage.setup.fp_contract == "fast"
    if _is_abandoned(before):
        return True
    ported = combine(before, stage.subject.cpu, fast=fast, legalized=_is_legalized(before))
    after = stage.after.function(name)
    was_fused = _results(before, _FUSED)
    fused = [each for each in after.instructions() if each.opcode in _FUSED]
    made = {each.operands[0].text: (each.opcode, _factors(after, each)) for each in fused}
    expected = {each.user.operands[0].text: (each.opcode, _factors(before, each.product)) for each in ported}
    return {result: how for result, how in made.items() if result not in was_fused} == expected


AUDITOR = Auditor(
    "fma", on_mir(_audit, _LOWERING), generate, ".mir", batch=100, triples="amdgcn", costs=("slots",)
)


def best_contractions(
    function: MirFunction, cpu: str, budget: Budget, *, fast: bool = False
) -> list[Contraction]:
    """Registers are not limited. When time runs out, they are the best found so far."""
    lowering, made = Lowering(function, cpu, fast=fast), []
    for block in map(lowering.lower, function.blocks):
        schedule = block.first_fit()
        if len(schedule.fused) < len(block.problem.fusions):
            schedule = search(block.problem, budget, [schedule]).schedule or schedule
        made += block.made(schedule)
    return made
