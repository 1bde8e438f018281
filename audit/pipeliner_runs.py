"""Runs a function as llc compiles it with and without the pipeliner, on arguments that reach the loop."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from shadowfill.ir.mir.code import MirFunction
from shadowfill.toolchain.callers import prototype_by_registers, prototype_in
from shadowfill.toolchain.cpu_source import CpuSource
from shadowfill.toolchain.listing import FinishedLoop, finished_loops
from shadowfill.toolchain.llc import why_failed
from shadowfill.toolchain.programs import ToolError
from shadowfill.toolchain.qemu import Contents, Counts, Harness, Trial, harness, qemu_for
from shadowfill.toolchain.qemu_board import needs_board

_TRIPS = (*range(41), 48, 64, 96, 128, 256)  # a vectorised loop needs many to reach its kernel
_OF_THE_ABI = ("-mtriple", "-mattr", "-float-abi", "-target-abi")


class NotRun(Exception):
    """Says why the function could not be run."""


@dataclass(frozen=True)
class RunOutcome:
    """`difference` is empty if all `trials` agree."""

    trials: int
    difference: str = ""


class FunctionRunner:
    """`plain` is the file's assembly without the pipeliner."""

    def __init__(self, source: CpuSource, function: MirFunction, plain: str):
        self._source, self._function, self._plain = source, function, plain
        self._expected: dict[tuple[Counts, Contents], dict[Trial, str]] = {}

    def compared(self, assembly: str) -> RunOutcome:
        """Raises `NotRun` unless a run has shown a difference, or has been through a changed loop."""
        if re.search(r"^\s*(svc|hvc|smc)\b", assembly, re.M):
            raise NotRun("it may reach the system")
        count = 0
        for plan in self._plans():
            expected = self._reference(plan)
            if not expected:
                continue
            try:
                found = self._harness.run(assembly, list(expected))
            except ToolError as error:
                why = why_failed(error)
                return RunOutcome(
                    len(expected), f"the plain code runs under qemu, and the pipelined does not: {why}"
                )
            count += len(expected)
            for (trial, old), new in zip(expected.items(), found, strict=False):
                if old != new:
                    return RunOutcome(count, f"its results differ from the plain code's {_told(trial)}")
            if self._is_reached(assembly, list(expected)):
                return RunOutcome(count)
        raise NotRun(
            "none of the arguments tried reaches the loop"
            if count
            else "the plain code faults or hangs on all arguments tried"
        )

    def _plans(self) -> Iterator[tuple[Counts, Contents]]:
        counts = list(Counts) if self._harness.integers > 1 else [Counts.ALL]
        return ((each, contents) for contents in Contents for each in counts)

    @cached_property
    def _harness(self) -> Harness:
        table, ir, function = self._source.table, self._source.file.ir, self._function
        if not qemu_for(table):
            raise NotRun(f"qemu-{table.family} is not installed")
        prototype = prototype_in(ir, function.name)
        if prototype is None or (not prototype.parameters and function.blocks[0].live_ins):
            prototype = prototype_by_registers(function)
        flags = [flag for flag in self._source.llc.flags if flag.startswith(_OF_THE_ABI)]
        try:
            made = harness(ir, prototype, table, flags)
        except ToolError as error:
            raise NotRun(f"no call of it could be built: {why_failed(error)}") from None
        if made is None:
            raise NotRun("the module holds assembly, which may reach the system")
        return made

    def _reference(self, plan: tuple[Counts, Contents]) -> dict[Trial, str]:
        """The plain code's hash for each trial that it survives."""
        if plan not in self._expected:
            trials = [Trial(trips, *plan) for trips in _TRIPS]
            try:
                # On the board a fault ends all trials, and a loop without a guard faults at 0 trips.
                on_board = needs_board(self._source.table.triple)
                trials = trials[1:] if on_board else self._harness.bearable(self._plain, trials)
                hashes = self._harness.run(self._plain, trials) if trials else []
            except ToolError as error:
                if "qemu" not in error.command[0] and error.command[0] != self._function.name:
                    raise NotRun(f"the plain code does not link: {why_failed(error)}") from None
                hashes = []
            self._expected[plan] = dict(zip(trials, hashes, strict=False))
        return self._expected[plan]

    def _is_reached(self, assembly: str, trials: Sequence[Trial]) -> bool:
        """Whether a trial meets a trap at the head of a loop that the pass has changed."""
        old, new = (
            [each for each in finished_loops(text) if each.function == self._function.name]
            for text in (self._plain, assembly)
        )
        unchanged = set(map(_mnemonics, old))
        trapped = assembly
        for loop in [each for each in new if _mnemonics(each) not in unchanged] or new:
            block = next(iter(loop.blocks.values()))
            trapped = trapped.replace(block, re.sub(r"^\t[a-z].*", "\tudf #0", block, count=1, flags=re.M))
        try:
            self._harness.run(trapped, trials)
        except ToolError:
            return True
        return not new


def _mnemonics(loop: FinishedLoop) -> tuple[str, ...]:
    return tuple(line.split()[0] for line in loop.code)


def _told(trial: Trial) -> str:
    which = {
        Counts.ALL: "each integer",
        Counts.FIRST: "the first integer and 1 for the others",
        Counts.LAST: "the last integer and 1 for the others",
    }.get(trial.counts, "every second integer and an address for the others")
    return f"with {trial.trips} for {which}, and {trial.contents.name.lower().replace('_', ' ')} in memory"
