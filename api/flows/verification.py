"""`verify`: is AFTER a legal replacement for BEFORE?"""

from dataclasses import asdict, dataclass
from typing import Any

from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import Finding, InputError
from shadowfill.options import Options
from shadowfill.oracle.checker import Rules, Verdict, check
from shadowfill.oracle.checker.verdict import Answer
from shadowfill.results import JSON_VERSION
from shadowfill.targets.amdgpu.machine import Machine, load_machine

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
    rules = Rules(options.assume_no_alias, options.fp_contract)
    before, after = read_program(before_text, before_path), read_program(after_text, after_path)
    machine = _machine(options, {before_path: before.cpu, after_path: after.cpu})
    verdict: Verdict = check(before, after, machine, rules, budget)
    return Verification(
        path=after_path, verdict=verdict.verdict, findings=verdict.findings, assumed=verdict.assumed
    )


def _machine(options: Options, chips: dict[str, str | None]) -> Machine:
    """`chips` are those that the files name."""
    path = next((path for path, chip in chips.items() if chip), next(iter(chips)))
    try:
        return load_machine(options.mcpu or chips[path], options.target)
    except InputError as error:
        raise error.in_file(path) from None
