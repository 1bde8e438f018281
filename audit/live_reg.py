"""Audits the LiveRegOptimizer: proves what it wrote, and compares its choice with the best.

A miss is reported only if llc's code for the better choice is better too.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass, replace

from shadowfill.auditors.auditor import OUT_OF_TIME, Auditor, Setup, Source, run_line
from shadowfill.auditors.findings import AuditFinding, FunctionAudit
from shadowfill.auditors.live_reg_inputs import generate
from shadowfill.auditors.live_reg_rewrite import Subject, measured, proofs, read_subject, rewritten
from shadowfill.heuristics.live_reg import first_filter, packed_by_llvm
from shadowfill.ir.llvm_ir import IrFunction, line_in_source, read_ir
from shadowfill.ir.llvm_ir_webs import Webs
from shadowfill.oracle.live_reg import prove_same
from shadowfill.solver.cpsat.live_reg import Choice, RewriteCost, best_packing, cost_of

# The pass also widens constant loads, which has nothing to do with its choice.
_PASS = ("-passes=amdgpu-late-codegenprepare", "-amdgpu-late-codegenprepare-widen-constant-loads=false", "-S")


@dataclass(frozen=True)
class _Decision:
    webs: Webs
    packed: frozenset[str]
    cost: RewriteCost
    best: Choice

    @property
    def is_beaten(self) -> bool:
        return self.best.status != "unknown" and self.best.cost.total < self.cost.total


def audit(source: Source, setup: Setup) -> Iterator[FunctionAudit]:
    subject = read_subject(source, setup)
    command = ["opt", *subject.flags, *_PASS]
    after = {each.name: each for each in read_ir(setup.run_pass(command, subject.module.text), "n").functions}
    decisions = {name: _decide(webs, after.get(name), setup) for name, webs in subject.webs.items()}
    gains = _real_costs(subject, {name: each for name, each in decisions.items() if each.is_beaten}, setup)
    for name, decision in decisions.items():
        findings = list(_faults(decision.webs.function, after.get(name), source, setup))
        proved = (
            ()
            if findings
            else (f"each statement reads what it read, with {len(decision.packed)} values packed",)
        )
        if decision.best.status != "optimal":
            findings.append(OUT_OF_TIME)
        if name in gains and gains[name][1].total < gains[name][0].total:
            findings.append(_miss(decision, *gains[name], source, setup))
        findings = [replace(finding, run=run_line(command)) for finding in findings]
        figures = _figures(decision, after.get(name), gains.get(name), setup)
        yield FunctionAudit(name, tuple(findings), figures, proved)


def packed_by_pass(webs: Webs, after: IrFunction) -> frozenset[str]:
    """The crossing values that a new statement reads, and the PHIs that a new one is named after."""
    values = webs.function.values
    new = [each for each in after.statements() if each.name and each.name not in values]
    read = {operand.text for each in new for operand in each.operands}
    replaced = {(each.name or "").rpartition(".")[0] for each in new if each.opcode == "phi"}
    return frozenset((read | replaced).intersection(webs.crossing))


def _decide(webs: Webs, after: IrFunction | None, setup: Setup) -> _Decision:
    if setup.first_filter:
        packed = packed_by_llvm(webs, first_filter)
    else:
        packed = packed_by_pass(webs, after or webs.function)
    return _Decision(webs, packed, cost_of(webs, packed), best_packing(webs, setup.budget.part(0.5)))


def _real_costs(
    subject: Subject, beaten: Mapping[str, _Decision], setup: Setup
) -> dict[str, tuple[RewriteCost, RewriteCost]]:
    """What llc makes of the decision and of the best one, for each function whose rewrite is proved."""
    if not beaten:
        return {}
    better = rewritten(subject, {name: each.best.packed for name, each in beaten.items()})
    decided = {name: each.packed for name, each in beaten.items()} if setup.first_filter else {}
    before, after = (measured(subject, text, setup) for text in (rewritten(subject, decided), better))
    proved = [name for name, proof in proofs(subject, better, beaten, setup).items() if proof.verdict == "ok"]
    return {name: (before[name], after[name]) for name in proved if name in before and name in after}


def _faults(
    before: IrFunction, after: IrFunction | None, source: Source, setup: Setup
) -> Iterator[AuditFinding]:
    """In instruction selection a poison lane does not spoil its word, nor does it in this proof."""
    line = line_in_source(source.text, before.name)
    if after is None:
        yield AuditFinding(kind="uncertain", cause="not-proved", message="the function is gone", line=line)
        return
    proof = prove_same(before, after, setup.budget, poison=False)
    line = line_in_source(source.text, before.name, proof.value)
    if proof.replay and "ret i1 false" in setup.stock().run(["opt", "-O1", "-S"], proof.replay).stdout:
        confirmed_by = "a concrete run in LLVM's constant folder"
        yield AuditFinding(
            kind="value", cause="wrong-bits", message=proof.message, line=line, confirmed_by=confirmed_by
        )
    elif proof.verdict != "ok":
        yield AuditFinding(kind="uncertain", cause="not-proved", message=proof.message, line=line)


def _miss(
    decision: _Decision, was: RewriteCost, now: RewriteCost, source: Source, setup: Setup
) -> AuditFinding:
    function = decision.webs.function
    to_pack, to_spread = decision.best.packed - decision.packed, decision.packed - decision.best.packed
    advice = [
        f"{verb} {_listed(names)}" for verb, names in (("pack", to_pack), ("spread", to_spread)) if names
    ]
    name = min(to_pack or to_spread)
    check = "CHECK" if to_pack else "CHECK-NOT"
    return AuditFinding(
        kind="missed",
        cause=("first-filter-" if setup.first_filter else "")
        + ("left-spread" if to_pack else "packed-at-a-loss"),
        message=(
            f"the {'first filter' if setup.first_filter else 'pass'} leads to {was.instructions} weighted "
            f"instructions and {was.vgprs} VGPRs, where {now.instructions} and {now.vgprs} will do"
        ),
        line=line_in_source(source.text, function.name, name),
        better="; ".join(advice),
        gain=was.total - now.total,
        unit="weighted instructions",
        confirmed_by="llc's code for both",
        checks=(f"{check}: {name}.{'tc' if function.values[name].opcode == 'phi' else 'bc'} =",),
    )


def _listed(names: Collection[str]) -> str:
    return ", ".join(sorted(names))


def _figures(
    decision: _Decision, after: IrFunction | None, real: tuple[RewriteCost, RewriteCost] | None, setup: Setup
) -> dict[str, object]:
    webs = decision.webs
    figures: dict[str, object] = {
        "webs": len(webs.webs),
        "packed": sorted(decision.packed),
        "cost": decision.cost.total,
        "best_packed": sorted(decision.best.packed),
        "best_cost": decision.best.cost.total,
        "status": decision.best.status,
        "first_filter_cost": cost_of(webs, packed_by_llvm(webs, first_filter)).total,
    }
    if after:
        figures["port_agrees"] = packed_by_llvm(webs) == packed_by_pass(webs, after)
        figures["spreads_poison"] = prove_same(webs.function, after, setup.budget).verdict == "poison"
    if real:
        figures |= {
            "llc": asdict(real[0]),
            "best_llc": asdict(real[1]),
            "llc_gain": real[0].total - real[1].total,
        }
    return figures


AUDITOR = Auditor(
    "live-reg",
    audit,
    generate,
    ".ll",
    batch=25,
    suffixes=(".ll",),
    program="opt",
    triples="amdgcn",
    costs=("cost",),
)
