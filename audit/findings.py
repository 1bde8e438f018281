"""What an audit finds, and its JSON form."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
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
    pass's answer, `before`, beside the better one, `after`. One that `is_known` fails no audit.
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
    is_known: bool = False
    before: "Timed | None" = field(default=None, repr=False, compare=False)
    after: "Timed | None" = field(default=None, repr=False, compare=False)

    @property
    def verdict(self) -> Verdict:
        if self.kind in ("uncertain", "unknown_opcode"):
            return "unknown"
        return "ok" if self.kind == "missed" else "wrong"

    def to_json(self) -> dict[str, Any]:
        hidden = ("checks", "before", "after")
        shown = ((key.removeprefix("is_"), value) for key, value in vars(self).items() if key not in hidden)
        return {key: value for key, value in shown if value}


@dataclass(frozen=True)
class FunctionAudit:
    """`figures` are what was measured on the way, such as the pass's cycles and the best.

    It says what was `proved`, what `ran`, and what was `skipped` and why. Where a file has several RUN
    lines, a function is audited for each, and `flags` tell them apart.
    """

    name: str
    findings: tuple[AuditFinding, ...] = ()
    figures: Mapping[str, Any] = field(default_factory=dict)
    proved: tuple[str, ...] = ()
    ran: tuple[str, ...] = ()
    skipped: tuple[str, ...] = ()
    flags: str = ""

    @property
    def title(self) -> str:
        return f"{self.name} [{self.flags}]" if self.flags else self.name

    @property
    def is_judged(self) -> bool:
        return bool(self.proved or self.ran) or any(each.verdict == "wrong" for each in self.findings)

    @property
    def verdict(self) -> Verdict:
        return _verdict([self])

    def to_json(self) -> dict[str, Any]:
        account = {"proved": self.proved, "ran": self.ran, "skipped": self.skipped}
        flags = {"flags": self.flags} if self.flags else {}
        return {"name": self.name, **flags, "verdict": self.verdict, **self.figures, "account": account}


def _verdict(functions: Sequence[FunctionAudit]) -> Verdict:
    """`ok` only if something was judged."""
    verdicts = {each.verdict for function in functions for each in function.findings if not each.is_known}
    if "wrong" in verdicts:
        return "wrong"
    return "ok" if "unknown" not in verdicts and any(each.is_judged for each in functions) else "unknown"


@dataclass(frozen=True)
class FileAudit:
    """A file that could not be used has an `error`."""

    path: str
    functions: tuple[FunctionAudit, ...] = ()
    error: InputError | None = None
    is_error_known: bool = False

    @property
    def findings(self) -> list[AuditFinding]:
        return [finding for function in self.functions for finding in function.findings]

    @property
    def verdict(self) -> Verdict:
        return _verdict(self.functions)

    def to_json(self) -> dict[str, Any]:
        return {
            "path": self.path,
            "verdict": self.verdict,
            "findings": [finding.to_json() for finding in self.findings],
            "functions": [function.to_json() for function in self.functions],
            **({"error": str(self.error)} if self.error else {}),
        }


@dataclass(frozen=True)
class AuditChange:
    """How a function differs from the baseline or the other build: in a cause's count, or in a figure."""

    path: str
    function: str
    what: str
    before: int | None
    after: int | None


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
    changes: tuple[AuditChange, ...] = ()

    @property
    def findings(self) -> list[AuditFinding]:
        return [finding for file in self.files for finding in file.findings]

    @property
    def functions(self) -> list[FunctionAudit]:
        return [function for file in self.files for function in file.functions]

    @property
    def verdict(self) -> Verdict:
        verdict = _verdict(self.functions)
        return "unknown" if verdict == "ok" and self._has_new_error else verdict

    @property
    def _has_new_error(self) -> bool:
        return any(file.error and not file.is_error_known for file in self.files)

    @property
    def exit_status(self) -> int:
        if self.verdict != "wrong" and self._has_new_error:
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
            "changes": [asdict(change) for change in self.changes],
        }
