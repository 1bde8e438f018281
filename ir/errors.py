"""What goes wrong with a user's input, and what is found in it."""

from dataclasses import dataclass
from typing import Literal


class InputError(Exception):
    """A file or an option that cannot be used, with its place and cause."""

    def __init__(self, cause: str, *, path: str | None = None, line: int | None = None, hint: str = ""):
        super().__init__(cause)
        self.cause, self.path, self.line, self.hint = cause, path, line, hint

    def in_file(self, path: str) -> "InputError":
        return InputError(self.cause, path=self.path or path, line=self.line, hint=self.hint)

    def __str__(self) -> str:
        return diagnostic(self.path, self.line, "error", self.cause, self.hint)


FindingKind = Literal[
    "value", "memory", "hazard", "waitcnt", "encoding", "liveness", "missed", "unknown_opcode"
]
Severity = Literal["error", "warning"]


@dataclass(frozen=True)
class Finding:
    """Something wrong with, or worth knowing about, one line of code.

    A warning stands for `count` breaches of its `rule`, of which it is the first.
    """

    kind: FindingKind
    line: int
    message: str
    hint: str = ""
    severity: Severity = "error"
    rule: str = ""
    count: int = 1

    @property
    def is_fault(self) -> bool:
        """Whether a rewrite must not add it, whatever its severity."""
        return self.kind not in ("missed", "unknown_opcode")


def diagnostic(path: str | None, line: int | None, severity: str, cause: str, hint: str = "") -> str:
    """A message in the form that compilers print and editors parse."""
    place = ":".join(str(part) for part in (path, line) if part is not None) or "shadowfill"
    return f"{place}: {severity}: {cause}" + (f"\n  {hint}" if hint else "")
