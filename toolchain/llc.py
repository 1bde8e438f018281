"""Runs llc on IR or MIR, and says what is wrong with input that it refuses."""

import re
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass

from shadowfill.ir.errors import InputError
from shadowfill.toolchain import programs
from shadowfill.toolchain.programs import LLVM_RELEASE, ToolError

_COMPLAINT = re.compile(
    r"(?:(?:<stdin>|YAML):(\d+):\d+: (?:error: )?|error: (?!.*:\d+:\d+: )|LLVM ERROR: )(.+)"
)
_PRODUCER = re.compile(r"(?:clang|LLVM) version (\d+)")


@dataclass(frozen=True)
class Llc:
    """A build of llc with the flags that every run gets. `chosen` is the user's `--llc`.

    `finishing_flags` are for the runs whose assembly the user gets.
    """

    flags: tuple[str, ...] = ()
    chosen: str | None = None
    seconds: float = 60.0
    finishing_flags: tuple[str, ...] = ()

    def run(self, text: str, *flags: str, mir: bool = False) -> "subprocess.CompletedProcess[str]":
        """Raises ToolError if llc refuses the text, crashes or hangs."""
        command = [programs.find("llc", self.chosen), *self.flags, *flags, "-x=mir" if mir else "-x=ir"]
        command.append("-disable-symbolication")  # naming the functions of a stack trace takes seconds
        return programs.run([*command, "-o", "-"], acceptable(text), self.seconds)

    def read(self, text: str, path: str, *flags: str, mir: bool = False) -> str:
        """The output for a user's own text, so that a failure is an InputError."""
        try:
            return self.run(text, *flags, mir=mir).stdout
        except ToolError as error:
            raise refusal(error, text, path) from None


def acceptable(text: str) -> str:
    """LLVM takes no byte-order mark, nor MIR whose last line has no end."""
    return text.removeprefix("\ufeff").removesuffix("\n") + "\n"


def target_flags(triple: str | None, cpu: str | None) -> tuple[str, ...]:
    return tuple(f"-{flag}={value}" for flag, value in (("mtriple", triple), ("mcpu", cpu)) if value)


def refusal(error: ToolError, text: str, path: str) -> InputError:
    """Names the line and the source text that the tool stopped at, and a release that differs."""
    tool = error.command[0].rpartition("/")[2]
    if error.status is None:
        return InputError(f"{tool} did not finish in time", path=path)
    found = _COMPLAINT.search(error.stderr)
    cause = found[2] if found else first_complaint(error.stderr)
    line = int(found[1]) if found and found[1] else None
    quoted = "".join(text.split("\n")[line - 1 : line]).strip() if line else ""
    hints = [f"in `{quoted[:160]}`"] if quoted else []
    producer = _PRODUCER.search(text)
    if producer and int(producer[1]) != LLVM_RELEASE:
        hints.append(f"LLVM {producer[1]} wrote this file; give that release's llc with --llc")
    elif not producer:
        hints.append(f"if a release other than LLVM {LLVM_RELEASE} wrote this, give its llc with --llc")
    return InputError(f"{tool} cannot take it: {cause}", path=path, line=line, hint="; ".join(hints))


def first_complaint(stderr: str) -> str:
    """One line for a failure: the machine verifier's first, if it spoke."""
    found = re.search(r"\*\*\* Bad machine code: (.*?) \*\*\*|(?:LLVM ERROR|error): (.+)", stderr)
    if found:
        return found[1] or found[2]
    return "it crashed" if "Stack dump" in stderr else stderr.strip().partition("\n")[0] or "it failed"


def why_failed(error: ToolError) -> str:
    return "it did not finish in time" if error.status is None else first_complaint(error.stderr)


def pipeliner_flags(triple: str) -> Sequence[str]:
    """What puts the pipeliner into llc's pipeline, so that llc can stop and start there."""
    return ("-O3", "-aarch64-enable-pipeliner") if triple.startswith(("aarch64", "arm64")) else ("-O3",)
