"""What the checker may assume, and what it answers."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from shadowfill.ir.errors import Finding, FindingKind
from shadowfill.oracle.semantics.terms import Term

Answer = Literal["ok", "wrong", "unknown"]


@dataclass(frozen=True)
class Rules:
    assume_no_alias: bool = False
    fp_contract: Literal["off", "fast"] = "off"


@dataclass(frozen=True)
class Verdict:
    """`findings` name lines of AFTER: the faults if `wrong`, and the causes if `unknown`.

    `assumed` are the pairs of lines of BEFORE whose accesses were taken not to overlap.
    """

    verdict: Answer
    findings: tuple[Finding, ...] = ()
    assumed: tuple[tuple[int, int], ...] = ()


def combined(verdicts: Iterable[Verdict]) -> Verdict:
    """The worst answer, with the findings that led to it."""
    parts = list(verdicts)
    ranks: tuple[Answer, ...] = ("ok", "unknown", "wrong")
    worst = max((part.verdict for part in parts), key=ranks.index, default=ranks[0])
    findings = dict.fromkeys(one for part in parts if part.verdict == worst for one in part.findings)
    assumed = {pair for part in parts for pair in part.assumed}
    return Verdict(worst, tuple(findings), tuple(sorted(assumed)))


class Mismatch(Exception):
    """The two sides part ways. `is_certain` says that they do so whenever the state can be reached.

    `value` is the wrong value that AFTER holds, if there is one.
    """

    def __init__(
        self, kind: FindingKind, line: int, message: str, *, is_certain: bool, value: Term | None = None
    ):
        super().__init__(message)
        self.finding, self.is_certain, self.value = Finding(kind, line, message), is_certain, value
