"""Supplies the waits and wait states that the input lacks, before any loop is solved."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from shadowfill.flows.amdgpu.permissions import why_fixed
from shadowfill.flows.results import LoopResult
from shadowfill.ir.amdgpu.insertions import with_insertions
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import Finding
from shadowfill.ir.program import Program
from shadowfill.oracle.checker import Rules, check
from shadowfill.oracle.checker.comparison import new_faults
from shadowfill.oracle.checker.positions import spelling
from shadowfill.oracle.lint import lint
from shadowfill.oracle.severity import graded_findings
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.toolchain.assembler import read_assembly

_MOST_ROUNDS = 8
_LEAST_SECONDS_TO_CHECK = 20.0  # a right file is worth more than the time limit
_NAMED = 8
_NOTE = "shadowfill: supplied"
_CURE = re.compile(r"add (`s_(?:nop|waitcnt) .*`) (before|after) it")
_LINES = re.compile(r"\blines? \d+(?: \([^)]*\))?(?:(?:,| and) \d+\b(?! more)(?: \([^)]*\))?)*")
_LINE_KEYS = ("line", "blocker", "assumed")


@dataclass(frozen=True)
class Repair:
    """`program` is the input with the cures of the `supplied` errors, on the lines that are `added`.

    `findings` are those of `program`, and `refusal` is why it is still the input, if it should not be.
    """

    program: Program
    findings: Sequence[Finding]
    supplied: Sequence[Finding] = ()
    added: Sequence[int] = ()
    refusal: str | None = None

    @property
    def notes(self) -> Iterator[str]:
        for one in self.supplied[:_NAMED]:
            cure = _CURE.sub(r"\1 was supplied \2 it", one.hint)
            yield f"the input was wrong on line {one.line}, and the output is not: {one.message}; {cure}"
        if more := self.supplied[_NAMED:]:
            yield f"{len(more)} more waits or wait states were supplied, which --json lists"
        if self.refusal:
            yield f"the missing waits and wait states could not be supplied: {self.refusal}"

    def line_given(self, line: int) -> int:
        """An added line counts as the one behind it."""
        return line - bisect_right(self.added, line - 1)

    def label_now(self, label: str | None) -> str | None:
        """A block without a label is called by its first line."""
        if not label or not re.fullmatch(r"line \d{1,9}", label):
            return label
        line = int(label.removeprefix("line "))
        for added in self.added:
            line += added < line
        return f"line {line}"

    def findings_left(self, machine: Machine, output: Program) -> Iterator[Finding]:
        """Those of the input that the output still has: a loop that is rewritten gets its padding anew."""
        gone: set[tuple[str, int]] = set()
        for old, new in zip(self.program.functions, output.functions, strict=True):
            lines = {one.line for one in old.instructions()}
            own = [finding for finding in self.findings if finding.line in lines]
            if own and spelling(old) != spelling(new):
                faults = lint(machine, output, new), new, lint(machine, self.program, old), old
                gone |= {(finding.kind, finding.line) for finding in new_faults(*faults)}
        return (self.finding_as_given(one) for one in self.findings if (one.kind, one.line) not in gone)

    def finding_as_given(self, finding: Finding) -> Finding:
        return replace(finding, line=self.line_given(finding.line), message=self._as_given(finding.message))

    def loop_as_given(self, loop: LoopResult) -> LoopResult:
        """With the input's line numbers."""
        texts = ("label", "reason", "limited_by", "notes", "details")
        return replace(loop, **{key: self._as_given(getattr(loop, key)) for key in texts if self.added})

    def _as_given(self, value: Any, key: str = "") -> Any:
        def number(match: re.Match[str]) -> str:
            return str(self.line_given(int(match[0]))) if match[0].isdigit() else match[0]

        if isinstance(value, str):
            return _LINES.sub(lambda lines: re.sub(r"\([^)]*\)|\d+", number, lines[0]), value)
        if isinstance(value, Mapping):
            return {name: self._as_given(each, name) for name, each in value.items()}
        if isinstance(value, (list, tuple)):
            return type(value)(self._as_given(each, key) for each in value)
        return self.line_given(value) if isinstance(value, int) and key in _LINE_KEYS else value


def repair(machine: Machine, given: Program, budget: Budget) -> Repair:
    """Padding also changes how near other instructions stand, and the checker takes any breach for a new one
    that does not read as before. So those are cured in full too."""
    unchanged = state = Repair(given, graded_findings(machine, given))
    errors = _errors(machine, state)
    if not errors:
        return unchanged
    faults = [lint(machine, given, function) for function in given.functions]
    altered: list[Finding] = []
    for _ in range(_MOST_ROUNDS):
        supplied = [*state.supplied, *map(state.finding_as_given, errors)]
        text = with_insertions(state.program, *_cures(errors or altered), _NOTE)
        program = replace(read_assembly(text, given.path, machine.isa), is_expanded=given.is_expanded)
        added = [line.number for line in program.lines if line.text.rstrip().endswith(_NOTE)]
        state = Repair(program, graded_findings(machine, program), supplied, _new_lines(given, added))
        if errors := _errors(machine, state):
            continue
        sides = zip(faults, given.functions, program.functions, strict=True)
        found = (
            new_faults(old, before, lint(machine, program, after), after) for old, before, after in sides
        )
        if not (altered := _curable(machine, program, (one for each in found for one in each))):
            break
    seconds = max(budget.seconds_left, _LEAST_SECONDS_TO_CHECK)
    verdict = check(given, state.program, machine, Rules(), Budget.of(seconds), refutes=False)
    if verdict.verdict == "ok":
        return replace(state, supplied=sorted(state.supplied, key=lambda one: one.line))
    causes = "; ".join(state.finding_as_given(one).message for one in verdict.findings[:1])
    return replace(unchanged, refusal=f"the checker did not pass that ({causes})")


def _new_lines(given: Program, marked: Sequence[int]) -> list[int]:
    """The input may be an earlier output, with marks of its own."""
    own = {line.number for line in given.lines if line.text.rstrip().endswith(_NOTE)}
    added: list[int] = []
    for number in marked:
        if number - len(added) not in own:
            added.append(number)
    return added


def _errors(machine: Machine, state: Repair) -> list[Finding]:
    return _curable(machine, state.program, (one for one in state.findings if one.severity == "error"))


def _curable(machine: Machine, program: Program, findings: Iterable[Finding]) -> list[Finding]:
    """Those that padding cures, where code may move and nothing counts the bytes from an `s_getpc_b64`."""
    at_line: dict[int, list[Finding]] = defaultdict(list)
    for finding in findings:
        at_line[finding.line] += [finding] * bool(_CURE.fullmatch(finding.hint))
    found = []
    for function in program.functions:
        for index, block in enumerate(function.blocks):
            own = [one for one in block.instructions if at_line.get(one.line)]
            if own and not why_fixed(program, function, (index,)):
                for one in own:
                    is_counted = (
                        Trait.PC_RELATIVE in machine.decode(one).traits and "getpc" not in one.mnemonic
                    )
                    found += [] if is_counted else at_line[one.line]
    return found


def _cures(findings: Iterable[Finding]) -> tuple[dict[int, list[str]], dict[int, list[str]]]:
    """The instructions to put before, and after, each line."""
    cures: dict[str, dict[int, list[str]]] = {"before": defaultdict(list), "after": defaultdict(list)}
    for finding in findings:
        if match := _CURE.fullmatch(finding.hint):
            cures[match[2]][finding.line] += re.findall(r"`(.*?)`", match[1])
    return cures["before"], cures["after"]
