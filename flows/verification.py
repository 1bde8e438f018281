"""`verify`: is AFTER a legal replacement for BEFORE?"""

from dataclasses import asdict, dataclass, replace
from typing import Any

from shadowfill.flows.options import Options
from shadowfill.flows.results import JSON_VERSION
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import Finding, InputError, Severity
from shadowfill.ir.mir.code import MirFile
from shadowfill.ir.mir.reader import read_mir
from shadowfill.ir.program import Program
from shadowfill.oracle.checker import Rules, check
from shadowfill.oracle.checker.mir import check_mir
from shadowfill.oracle.checker.verdict import Answer
from shadowfill.oracle.generic_mir import check_generic
from shadowfill.targets.amdgpu.generic_mir import is_generic
from shadowfill.targets.amdgpu.machine import Machine, load_machine
from shadowfill.toolchain.assembler import read_assembly

_EXIT_STATUS = {"ok": 0, "wrong": 1, "unknown": 3}


@dataclass(frozen=True, kw_only=True)
class Verification:
    """`findings` name lines of the file `path`, which is AFTER.

    `assumed` are the pairs of lines of BEFORE whose accesses were taken not to overlap.
    """

    path: str
    verdict: Answer
    findings: tuple[Finding, ...] = ()
    assumed: tuple[tuple[int, int], ...] = ()

    @property
    def exit_status(self) -> int:
        return _EXIT_STATUS[self.verdict]

    def to_json(self) -> dict[str, Any]:
        return {
            "version": JSON_VERSION,
            "verdict": self.verdict,
            "findings": [asdict(finding) for finding in self.findings],
            "assumed": [list(pair) for pair in self.assumed],
        }


def verify(
    before_path: str, before_text: str, after_path: str, after_text: str, options: Options, budget: Budget
) -> Verification:
    """Both files are AMDGPU assembly, or both are MIR."""
    rules = Rules(options.assume_no_alias, options.fp_contract)
    is_mir = before_path.endswith(".mir")
    for path in (before_path, after_path):
        if path.endswith(".ll"):
            raise InputError("LLVM IR cannot be compared", path=path, hint="give assembly, or MIR")
    if is_mir != after_path.endswith(".mir"):
        raise InputError(
            f"assembly and MIR cannot be compared, and {before_path} is the other", path=after_path
        )
    if is_mir:
        mir = read_mir(before_text, before_path), read_mir(after_text, after_path)
        machine = _machine(options, *mir)
        if is_generic(mir[0]):
            verdict = check_generic(*mir, budget, cpu=machine.isa, fp_contract=rules.fp_contract == "fast")
        else:
            verdict = check_mir(*mir, machine, rules, budget)
    else:
        before = read_assembly(before_text, before_path, options.mcpu)
        after = read_assembly(after_text, after_path, options.mcpu or before.cpu)
        verdict = check(before, after, _machine(options, before, after), rules, budget)
    # A rewrite is wrong if it adds a breach of any rule, and a doubt is no error.
    severity: Severity = "error" if verdict.verdict == "wrong" else "warning"
    findings = tuple(replace(finding, severity=severity) for finding in verdict.findings)
    return Verification(path=after_path, verdict=verdict.verdict, findings=findings, assumed=verdict.assumed)


def _machine(options: Options, *files: Program | MirFile) -> Machine:
    named = next((file for file in files if file.cpu), files[0])
    try:
        return load_machine(options.mcpu or named.cpu, options.target)
    except InputError as error:
        raise error.in_file(named.path) from None
