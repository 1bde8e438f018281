"""What an audit finds, and its JSON form."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from shadowfill.ir.errors import FindingKind, InputError

if TYPE_CHECKING:
    from shadowfill.timing.drawing import Timed

Kind = FindingKind | Literal["schedule", "crash", "uncertain"]
Verdict = Literal["ok", "wrong", "unknown"]


@dataclass(frozen=True, kw_only=True)
class AuditFinding:
    """Findings with the same `cause`, a few words joined by hyphens, form a group.

    `run` is the command of a lit test, with `%s` for the file, and `checks` its FileCheck lines: the
    test fails for as long as the finding stands. `gain` is what the `better` answer saves, in `unit`s.
    `confirmed_by` says what, other than shadowfill's own reasoning, shows a fault. The report draws the
    pass's answer, `before`, beside the better one, `after`.
    """

    kind: Kind
    cause: str
    message: str
    function: str = ""
    line: int = 1
    better: str = ""
    gain: int = 0
    unit: str = ""
    confirmed_by: str = ""
    run: str = ""
    checks: tuple[str, ...] = ()
    before: "Timed | None" = field(default=None, repr=False, compare=False)
    after: "Timed | None" = field(default=None, repr=False, compare=False)

    @property
    def verdict(self) -> Verdict:
        if self.kind in ("uncertain", "unknown_opcode"):
            return "unknown"
        return "ok" if self.kind == "missed" else "wrong"

    def to_json(self) -> dict[str, Any]:
        hidden = ("checks", "before", "after")
        return {key: value for key, value in vars(self).items() if value and key not in hidden}


@dataclass(frozen=True)
class FunctionAudit:
    """`figures` are what was measured on the way, such as the pass's cycles and the best."""

    name: str
    findings: tuple[AuditFinding, ...] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class FileAudit:
    """A file that could not be used has an `error`."""

    path: str
    functions: tuple[FunctionAudit, ...] = ()
    error: InputError | None = None

    @property
    def findings(self) -> list[AuditFinding]:
        return [finding for function in self.functions for finding in function.findings]

    @property
    def verdict(self) -> Verdict:
        verdicts = {finding.verdict for finding in self.findings}
        return "wrong" if "wrong" in verdicts else "unknown" if self.error or "unknown" in verdicts else "ok"

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "verdict": self.verdict,
            "findings": [finding.to_json() for finding in self.findings],
            "functions": [{"name": function.name, **function.figures} for function in self.functions],
            **({"error": str(self.error)} if self.error else {}),
        }


@dataclass(frozen=True)
class FindingGroup:
    """The `count` findings of one cause. `test` is a lit test for `example`, to be saved as `test_name`."""

    example: AuditFinding
    path: str
    count: int
    test: str | None = None
    test_name: str | None = None

    def to_json(self) -> dict[str, Any]:
        return {**self.example.to_json(), "path": self.path, "count": self.count, "test": self.test}


@dataclass(frozen=True)
class AuditResult:
    """`seconds` leaves out shrinking."""

    subject: str
    files: tuple[FileAudit, ...]
    groups: tuple[FindingGroup, ...]
    seconds: float

    @property
    def findings(self) -> list[AuditFinding]:
        return [finding for file in self.files for finding in file.findings]

    @property
    def functions(self) -> list[FunctionAudit]:
        return [function for file in self.files for function in file.functions]

    @property
    def verdict(self) -> Verdict:
        verdicts = {file.verdict for file in self.files}
        return "wrong" if "wrong" in verdicts else "unknown" if "unknown" in verdicts else "ok"

    @property
    def exit_status(self) -> int:
        if self.verdict != "wrong" and any(file.error for file in self.files):
            return 2
        return {"ok": 0, "wrong": 1, "unknown": 3}[self.verdict]

    def to_json(self) -> dict[str, Any]:
        return {
            "version": 1,
            "pass": self.subject,
            "verdict": self.verdict,
            "seconds": round(self.seconds, 2),
            "files": [file.to_json() for file in self.files],
            "groups": [group.to_json() for group in self.groups],
        }
