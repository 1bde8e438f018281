"""A user's AMDGPU file as MIR in front of a pass, the way that llc prints it."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from shadowfill.auditors.auditor import PassFailed, Setup, Source, run_line
from shadowfill.auditors.findings import AuditFinding, FunctionAudit
from shadowfill.auditors.targets import amdgpu_flags
from shadowfill.ir.errors import InputError
from shadowfill.ir.llvm_ir import line_in_source
from shadowfill.ir.mir.code import MirFile, MirFunction, MirInstruction
from shadowfill.ir.mir.reader import read_mir


@dataclass(frozen=True)
class MirSubject:
    """`lines` and `written` lead from `file` back to the user's text, whose registers llc renumbers."""

    file: MirFile
    cpu: str
    llc: tuple[str, ...]
    lines: Mapping[MirFunction, int]
    written: Mapping[MirInstruction, MirInstruction]

    def line(self, function: MirFunction, instruction: MirInstruction | None = None) -> int:
        written = self.written.get(instruction) if instruction else None
        return written.line if written else self.lines[function]

    def result(self, instruction: MirInstruction) -> str:
        return self.written.get(instruction, instruction).operands[0].text

    def command(self, *flags: str) -> list[str]:
        return [*self.llc, *flags, "-x=mir"]


def on_mir(
    audit: Callable[[MirSubject, Setup], Iterable[FunctionAudit]], lowering: Sequence[str]
) -> Callable[[Source, Setup], list[FunctionAudit]]:
    """An audit of MIR as one of files. `lowering` are the flags with which llc takes IR up to the pass."""

    def audit_file(source: Source, setup: Setup) -> list[FunctionAudit]:
        subject = _read_subject(source, setup, lowering)

        def from_source(finding: AuditFinding) -> AuditFinding:
            if source.is_mir or not finding.run:
                return finding
            return replace(
                finding, run=f"{run_line([*subject.llc, *lowering])} | {finding.run.replace(' %s', '')}"
            )

        try:
            audits = list(audit(subject, setup))
        except PassFailed as failed:
            raise PassFailed(from_source(failed.finding)) from None
        return [replace(each, findings=tuple(map(from_source, each.findings))) for each in audits]

    return audit_file


def _read_subject(source: Source, setup: Setup, lowering: Sequence[str]) -> MirSubject:
    cpu, flags = amdgpu_flags(source, setup)
    llc = ("llc", *flags, "-simplify-mir", *["-fp-contract=fast"] * (setup.fp_contract == "fast"))
    if source.is_mir:
        printed = setup.read([*llc, "-run-pass=none", "-x=mir"], source.text).stdout
    else:
        printed = _read_back(setup.read([*llc, *lowering], source.text).stdout, llc, setup)
    file = output_of(printed)
    own_functions = (
        {each.name: each for each in read_mir(source.text, source.path).functions} if source.is_mir else {}
    )
    lines: dict[MirFunction, int] = {}
    written: dict[MirInstruction, MirInstruction] = {}
    for function in file.functions:
        if own := own_functions.get(function.name):
            lines[function] = own.lines.start
            written.update(zip(function.instructions(), own.instructions(), strict=False))
        else:
            lines[function] = line_in_source(source.text, function.name)
    return MirSubject(file, cpu, llc, lines, written)


def _read_back(mir: str, llc: Sequence[str], setup: Setup) -> str:
    """llc renumbers blocks as it reads, and cannot read all that it prints, for which no pass is to blame."""
    try:
        readable = re.sub(r",? mmra !\d+|, !mmra !\d+", "", mir)
        return setup.read([*llc, "-run-pass=none", "-x=mir"], readable).stdout
    except InputError as error:
        message = f"llc cannot read back its own MIR: {error.cause}"
        raise PassFailed(AuditFinding(kind="uncertain", cause="not-read-back", message=message)) from None


def output_of(text: str, before: MirFile | None = None) -> MirFile:
    """What a pass printed. If that is not MIR with the functions of `before`, the pass is to blame."""
    try:
        after = read_mir(text)
    except InputError as error:
        raise _unreadable(f"its output is not MIR: {error.cause}") from None
    names = {function.name for function in after.functions}
    for function in before.functions if before else ():
        if function.name not in names:
            raise _unreadable(f"its output lacks {function.name}")
    return after


def _unreadable(message: str) -> PassFailed:
    return PassFailed(AuditFinding(kind="crash", cause="crash-output", message=message))
