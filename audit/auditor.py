"""What an auditor is given and what it offers."""

import re
import shlex
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from random import Random
from subprocess import CompletedProcess
from typing import Any, Literal

from shadowfill.auditors.findings import AuditFinding, FunctionAudit
from shadowfill.auditors.run_lines import RunLine
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.toolchain import programs
from shadowfill.toolchain.llc import acceptable

_DIAGNOSTIC = re.compile(r"(?:<stdin>:(\d+):\d+: )?error: (?:<stdin>:(\d+):\d+: )?(.*)")
_COMPLAINT = re.compile(r"\*\*\* Bad machine code: (.*) \*\*\*")
_BAD_FLAG = re.compile(r"Unknown command line argument '.*?'|for the --?\S+ option: .*")
_NO_PASS = {"-run-pass": "-run-pass=none", "-passes": "-passes=verify"}


@dataclass(frozen=True)
class Source:
    """A file of IR or MIR, with any number of functions."""

    path: str
    text: str

    @property
    def is_mir(self) -> bool:
        return self.path.endswith(".mir")


class PassFailed(Exception):
    """LLVM crashed or hung, or the audit's own time ran out while it was running."""

    def __init__(self, finding: AuditFinding):
        super().__init__(finding.message)
        self.finding = finding


@dataclass(frozen=True, kw_only=True)
class Setup:
    """The user's options, and the time and RUN line at hand. A program has hung after `hang_seconds`."""

    budget: Budget
    hang_seconds: float = 60.0
    mcpu: str | None = None
    target: Path | None = None
    llc: str | None = None
    llc_flags: tuple[str, ...] = ()
    run_line: RunLine = field(default_factory=RunLine)
    opt: str | None = None
    fp_contract: Literal["off", "fast"] = "off"
    latencies: Literal["true", "llvm"] = "true"
    max_stages: int | None = None
    first_filter: bool = False
    stand_in: Callable[[str], str] | None = None

    def refuse_missing_programs(self) -> None:
        for name, chosen in (("llc", self.llc), ("opt", self.opt)):
            if chosen:
                programs.find(name, chosen)

    @property
    def flags(self) -> tuple[str, ...]:
        """For each run of llc or opt, beside the target's. Of two for one thing, the later counts."""
        return (*self.run_line.flags, *self.llc_flags)

    def run_pass(self, command: Sequence[str], text: str) -> str:
        """What the pass under audit makes of the text, or else the user's function that stands in for it."""
        if self.stand_in:
            result: str = called(self.stand_in, text, str)
            return result
        try:
            return self.attempt(command, text).stdout
        except programs.ToolError as error:
            failure = self.failure(command, error)
        if failure is not OUT_OF_TIME:
            self.run(_without_the_pass(command), text)
        raise PassFailed(failure)

    def stock(self) -> "Setup":
        """With the installed LLVM, to confirm a fault by other programs than those under audit."""
        return replace(self, llc=None, opt=None)

    def run(self, command: Sequence[str], text: str) -> "CompletedProcess[str]":
        """Runs the user's `llc` or `opt`, the first word of `command`, for other work than the pass's."""
        try:
            return self.attempt(command, text)
        except programs.ToolError as error:
            raise PassFailed(without_blame(self.failure(command, error))) from None

    def read(self, command: Sequence[str], text: str) -> "CompletedProcess[str]":
        """As `run`, for a user's text: if the program refuses it, the text is to blame."""
        try:
            return self.attempt(command, text)
        except programs.ToolError as error:
            if complaint := _COMPLAINT.search(error.stderr):
                raise InputError(f"LLVM's verifier rejects it before the pass: {complaint[1]}") from None
            if refusal := _DIAGNOSTIC.search(error.stderr):
                line = refusal[1] or refusal[2]
                cause = f"{command[0]} refuses it: {refusal[3]}"
                raise InputError(cause, line=int(line) if line else None) from None
            if unknown := _BAD_FLAG.search(error.stderr):
                raise InputError(f"{command[0]} refuses a flag: {unknown[0]}") from None
            raise PassFailed(without_blame(self.failure(command, error))) from None

    def attempt(self, command: Sequence[str], text: str) -> "CompletedProcess[str]":
        """As `run`, but raises ToolError."""
        program = programs.find(command[0], {"llc": self.llc, "opt": self.opt}.get(command[0]))
        # Naming the functions of a stack trace takes LLVM seconds.
        arguments = [program, *command[1:], "-disable-symbolication", "-o", "-"]
        done = programs.run(arguments, acceptable(text), min(self.hang_seconds, self.budget.seconds_left + 1))
        if unknown := re.search(r"'.*' is not a recognized processor", done.stderr):
            raise InputError(unknown[0], hint="name one with --mcpu")
        return done

    def failure(self, command: Sequence[str], error: programs.ToolError) -> AuditFinding:
        if self.budget.is_spent and (error.status is None or self.budget.stop.is_set()):
            return OUT_OF_TIME
        if error.status is None:
            cause, message = "hang", f"{command[0]} does not finish in {self.hang_seconds:g} s"
        else:
            said = re.search(r"(Bad machine code|Assertion|UNREACHABLE|LLVM ERROR|error:).*", error.stderr)
            ending = f"signal {-error.status}" if error.status < 0 else f"status {error.status}"
            reason = said[0].rstrip(" *") if said else ending
            cause = "-".join(["crash", *re.findall(r"[a-z]+", reason.lower())[:8]])
            message = f"{command[0]} fails: {reason}"
        return AuditFinding(
            kind="crash", cause=cause, message=message, confirmed_by=command[0], run=run_line(command)
        )


OUT_OF_TIME = AuditFinding(kind="uncertain", cause="out-of-time", message="the time limit ended the audit")


def _without_the_pass(command: Sequence[str]) -> list[str]:
    """Nor with the pass's own options."""
    flag, _, name = next(word for word in command if word.startswith(tuple(_NO_PASS))).partition("=")
    return [*(word for word in command if not word.startswith((flag, f"-{name}"))), _NO_PASS[flag]]


def without_blame(failure: AuditFinding) -> AuditFinding:
    """For a failure in a run that the pass had no part in."""
    if failure is OUT_OF_TIME:
        return failure
    message = f"even without the pass, {failure.message}"
    return AuditFinding(kind="uncertain", cause="fails-without-the-pass", message=message)


def called(function: Callable[[Any], Any], argument: Any, result_type: Any) -> Any:
    """Whatever goes wrong in a user's function is a finding."""
    try:
        result = function(argument)
    except Exception as error:
        cause, message = f"crash-{type(error).__name__}", f"it raises {error!r}"
    else:
        if isinstance(result, result_type):
            return result
        cause, message = "crash-result", f"it returns a {type(result).__name__}"
    raise PassFailed(AuditFinding(kind="crash", cause=cause, message=message))


def run_line(command: Sequence[str]) -> str:
    """The command as a lit test spells it."""
    return f"{shlex.join(command)} %s -o -"


@dataclass(frozen=True)
class Auditor:
    """`audit` may raise InputError or PassFailed; after the latter, it is given each function alone.

    `generate` writes one file with a function for each name, of which it is given at most `batch`.
    `program` runs the pass, and RUN lines count if their triple matches `triples`. `costs` name the
    figures by which two builds are compared.
    """

    name: str
    audit: Callable[[Source, Setup], Iterable[FunctionAudit]]
    generate: Callable[[Random, Sequence[str], Setup], str]
    generated_suffix: str
    batch: int = 1
    suffixes: tuple[str, ...] = (".ll", ".mir")
    shrink_graph: Callable[[str, Callable[[str], bool], Budget], str] | None = None
    program: str = "llc"
    triples: str | None = None
    costs: tuple[str, ...] = ()
