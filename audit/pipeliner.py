"""Audits LLVM's MachinePipeliner, with its default flags and with its limits lifted.

Schedules are compared under LLVM's own latencies, so that no gain comes from counting differently.
"""

import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from shadowfill.auditors.auditor import OUT_OF_TIME, Auditor, Setup, Source, run_line, without_blame
from shadowfill.auditors.findings import AuditFinding, FunctionAudit, Kind
from shadowfill.auditors.functions import functions_of
from shadowfill.auditors.pipeliner_inputs import generate
from shadowfill.auditors.pipeliner_runs import FunctionRunner, NotRun
from shadowfill.auditors.targets import stated_target
from shadowfill.heuristics.ims import iterative_schedule
from shadowfill.heuristics.sms_pressure import DEFAULT_MARGIN, refused_sets
from shadowfill.ir.budget import Budget
from shadowfill.ir.documents import nearest
from shadowfill.ir.errors import InputError
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.oracle.schedule import check_schedule, peak_pressure
from shadowfill.solver.bounds import lower_bounds
from shadowfill.solver.search import Outcome, search
from shadowfill.targets.cpu.catalog import names
from shadowfill.targets.cpu.loops import MirLoop, Skipped, find_loops, loop_at
from shadowfill.targets.cpu.lowering import DEFAULT_STAGES, Convention, lower
from shadowfill.targets.cpu.table import family_of
from shadowfill.timing.drawing import TimedOps
from shadowfill.timing.in_order import in_order
from shadowfill.toolchain import programs
from shadowfill.toolchain.cpu_source import CpuSource, read_source
from shadowfill.toolchain.listing import finished_loops
from shadowfill.toolchain.llc import Llc, acceptable, target_flags
from shadowfill.toolchain.pipeliner import DETECTOR, OFF, REMARKS, TUNED, Decision, Pipeliner
from shadowfill.toolchain.programs import ToolError
from shadowfill.toolchain.qemu_board import needs_board

_PRAGMA = "llvm.loop.pipeline.initiationinterval"
_FLAGS: dict[str, tuple[str, ...]] = {"default": (), "tuned": TUNED, "detector": (*TUNED, DETECTOR)}


def audit(source: Source, setup: Setup) -> Iterator[FunctionAudit]:
    read, why_untimed = _read(source, setup)
    first_line = {piece.name: piece.line for piece in functions_of(source)}
    loops = {
        each: list(find_loops(read.file, each, read.table, keep_copies=True)) for each in read.file.functions
    }
    left = sum(map(len, loops.values()))
    for function, found in loops.items():
        findings, subjects = [], []
        for loop in found:
            subjects.append(_LoopAudit(read, loop, setup, setup.budget.part(1 / left), why_untimed))
            left -= 1
            line = loop.block.line if source.is_mir else first_line.get(function.name, 1)
            findings += [replace(finding, line=line) for finding in subjects[-1].findings()]
        proved, ran, skipped = (
            tuple(f"{each.loop.block.label}: {text}" for each in subjects for text in each.account[topic])
            for topic in ("proved", "ran", "skipped")
        )
        figures = {"loops": [each.figures for each in subjects]}
        yield FunctionAudit(
            function.name, tuple(findings), figures, proved, ran, skipped if found else ("there is no loop",)
        )


def _read(source: Source, setup: Setup) -> tuple[CpuSource, str]:
    """A CPU without a table borrows one for what opcodes are. The text then says why nothing is timed."""
    triple, cpu = stated_target(source, setup)
    flags, table, why_untimed = setup.flags, cpu, ""
    if cpu and not setup.target and cpu not in names() and triple and (family := family_of(triple)):
        table = "neoverse-v2" if family == "aarch64" else "cortex-m85" if needs_board(triple) else "cortex-m7"
        why_untimed = f"there is no table for the CPU `{cpu}`; `shadowfill targets` makes one for --target"
    llc = Llc(chosen=setup.llc, seconds=min(setup.hang_seconds, setup.budget.seconds_left + 1))
    flags = (*target_flags(triple, cpu), *flags)
    if why_untimed and "not a recognized processor" in replace(llc, flags=flags[:2]).run("").stderr:
        raise InputError(f"llc knows no CPU `{cpu}`", hint=nearest(str(cpu), names()))
    if any(flag.lstrip("-").startswith("pipeliner-force") for flag in flags) or _PRAGMA in source.text:
        why_untimed = "a flag or a pragma forces the pass's II or issue width"
    return read_source(
        source.path, source.text, source.is_mir, table, setup.target, llc, shlex.join(flags)
    ), why_untimed


class _LoopAudit:
    """`account` gathers what was `proved`, what `ran` and what was `skipped`."""

    def __init__(
        self, source: CpuSource, loop: MirLoop | Skipped, setup: Setup, budget: Budget, why_untimed: str
    ):
        self.source, self.loop, self.setup, self.budget = source, loop, setup, budget
        self.why_untimed = loop.reason if isinstance(loop, Skipped) else why_untimed
        self.pipeliner = Pipeliner(source, loop)
        self.figures: dict[str, Any] = {"label": loop.block.label}
        self.theirs: dict[str, Schedule] = {}
        self.account: dict[str, list[str]] = defaultdict(list)
        self._has_run: set[str] = set()

    def findings(self) -> Iterator[AuditFinding]:
        """A failure of llc ends the audit of this loop only."""
        try:
            yield from self._findings() if not self.setup.budget.is_spent else [OUT_OF_TIME]
        except ToolError as error:
            yield self._blamed(error)

    def _blamed(self, error: ToolError) -> AuditFinding:
        """The pass is to blame only if the same command succeeds without it."""
        failure = self.setup.failure(["llc", *error.command[1:-4]], error)
        if failure is OUT_OF_TIME or OFF in error.command:
            return without_blame(failure)
        try:
            programs.run([*error.command, OFF], acceptable(self.pipeliner.text), self.source.llc.seconds)
        except ToolError:
            return without_blame(failure)
        return failure

    def _skip(self, reason: str) -> None:
        self.figures["skipped"] = reason
        self.account["skipped"].append(f"the comparison with the best, as {reason}")

    def _findings(self) -> Iterator[AuditFinding]:
        loop = self.loop
        if loop.block.number not in loop.block.successors:
            self._skip(self.why_untimed)
            return
        decisions = {name: self.pipeliner.decide(flags) for name, flags in _FLAGS.items()}
        theirs = self.theirs = {name: each.schedule for name, each in decisions.items() if each.schedule}
        mii = self.pipeliner.mii()
        self.figures |= {"llvm_mii": mii}
        self.figures |= {f"{name}_ii": each.schedule and each.schedule.ii for name, each in decisions.items()}
        if isinstance(loop, Skipped) or self.why_untimed or (mii is None and not theirs):
            self._skip(self.why_untimed or decisions["tuned"].refusal)
            for name in _FLAGS:
                yield from self._faults(name, ())
            return
        stages = self.setup.max_stages or max([DEFAULT_STAGES, *(each.stages for each in theirs.values())])
        convention = Convention(as_llvm=True, max_stages=stages)
        problem = lower(self.source.file, loop, self.source.table, convention).problem
        for name in _FLAGS:
            schedule = theirs.get(name)
            broken = schedule and check_schedule(
                replace(problem, limits={}, max_stages=schedule.stages), schedule
            )
            yield from self._faults(name, broken or ())
        best = _optimum(problem, self.budget.part(0.5), list(theirs.values()))
        self.figures |= {
            "ii": best.schedule and best.schedule.ii,
            "lower_bound": best.bound.cycles,
            "status": best.status,
        }
        if best.status == "unknown":
            self._skip("the time ran out")
        if not self._is_finished:
            return
        if best.schedule:
            yield from self._misses(problem, best.schedule, mii, decisions)
            for schedule, name in {schedule: name for name, schedule in reversed(theirs.items())}.items():
                yield from self._needless_spills(problem, name, schedule, best.schedule)
        if "tuned" in theirs:
            yield from self._refusal(loop, problem, convention, theirs["tuned"], decisions["detector"])
            yield from self._ignored_latency(theirs["tuned"])

    @cached_property
    def _plain(self) -> str | ToolError:
        try:
            return self.pipeliner.assembly([OFF])
        except ToolError as error:
            return error

    @property
    def _is_finished(self) -> bool:
        return isinstance(self._plain, str)

    @cached_property
    def _runner(self) -> FunctionRunner:
        return FunctionRunner(self.source, self.loop.function, str(self._plain))

    def _faults(self, flags: str, broken: Sequence[str]) -> Iterator[AuditFinding]:
        """A broken dependence is wrong only once a run shows it, for LLVM may know more about aliasing."""
        plain = self._plain
        if isinstance(plain, ToolError):
            code, is_same = "", self.pipeliner.mir(_FLAGS[flags]) == self.pipeliner.mir([OFF])
        else:
            code = self.pipeliner.assembly(_FLAGS[flags])
            is_same = code == plain
        if is_same and isinstance(self.loop, MirLoop):
            self.account["proved"].append(f"with {flags} flags, the pass changes nothing")
        if is_same or code in self._has_run:
            return
        self._has_run.add(code)
        if isinstance(plain, ToolError):
            yield self._blamed(plain)
            return
        try:
            outcome = self._runner.compared(code)
        except NotRun as why:
            self.account["skipped"].append(f"the run with {flags} flags, as {why}")
            yield self._finding("uncertain", "not-run", flags, f"the changed code was not run, as {why}")
            return
        self.figures["ran_under_qemu"] = True
        self.account["ran"].append(
            f"with {flags} flags against the plain code, on {outcome.trials} inputs under qemu"
        )
        schedule = self.theirs.get(flags)
        if outcome.difference:
            cause = "dependence-broken" if broken else "wrong-expansion"
            finding = self._finding("value", cause, flags, "; ".join([outcome.difference, *broken[:1]]))
            checks = (f"CHECK-NOT: Initiation Interval: {schedule.ii},",) if schedule else ()
            yield replace(finding, confirmed_by="qemu", checks=checks)
        elif broken:
            message = f"{broken[0]}; no run shows a fault"
            yield self._finding("uncertain", "schedule-breaks-model", flags, message)

    def _finding(self, kind: Kind, cause: str, flags: str, message: str) -> AuditFinding:
        start = ["-start-before=pipeliner"] * self.source.is_mir
        command = ["llc", *self.source.llc.flags, *start, *_FLAGS[flags], REMARKS]
        message = f"{self.loop.block.label}, {flags} flags: {message}"
        return AuditFinding(kind=kind, cause=cause, message=message, run=f"{run_line(command)} 2>&1")

    def _missed(
        self, cause: str, flags: str, message: str, problem: Problem, better: Schedule, instead_of: int
    ) -> AuditFinding:
        order = sorted(zip(better.times, (op.name for op in problem.ops), strict=True))
        return replace(
            self._finding("missed", cause, flags, message),
            better=f"II {better.ii}, {better.stages} stages: "
            + "; ".join(f"{t}: {name}" for t, name in order),
            gain=instead_of - better.ii,
            unit="cycles",
            checks=(f"CHECK: Initiation Interval: {better.ii},",),
            before=TimedOps(problem, self.theirs.get(flags) or in_order(problem)),
            after=TimedOps(problem, better),
        )

    def _misses(
        self, problem: Problem, best: Schedule, mii: int | None, decisions: dict[str, Decision]
    ) -> Iterator[AuditFinding]:
        """Each is reported once, under the plainest flags that show it."""
        legal = f"a schedule with II {best.ii} is legal"
        if mii and mii > best.ii:
            yield self._missed("mii-too-high", "tuned", f"its MII is {mii}, yet {legal}", problem, best, mii)
        unpipelined, floor = in_order(problem).ii, max(best.ii, mii or 0)
        reported = set()
        for flags in ("default", "tuned"):
            schedule = decisions[flags].schedule
            if schedule and schedule.ii > floor:
                cause, cycles, message = "ii-not-optimal", schedule.ii, f"its II is {schedule.ii}; {legal}"
            elif not schedule and best.stages > 1 and unpipelined > best.ii:
                cause, cycles = "not-pipelined", unpipelined
                message = f"{decisions[flags].refusal}; the loop takes {cycles} cycles in order, and {legal}"
            else:
                continue
            if cause not in reported:
                reported.add(cause)
                yield self._missed(cause, flags, message, problem, best, cycles)

    def _refusal(
        self, loop: MirLoop, problem: Problem, convention: Convention, refused: Schedule, detector: Decision
    ) -> Iterator[AuditFinding]:
        """The detector refused what the pipeliner finds without it. Did it have to?"""
        if detector.schedule and detector.schedule.ii <= refused.ii:
            return
        cycles = detector.schedule.ii if detector.schedule else in_order(problem).ii
        outcome = f"takes II {cycles}" if detector.schedule else "leaves the loop as it is"
        story = f"the pressure detector refuses II {refused.ii} and {outcome}"
        if cycles > refused.ii and not check_schedule(problem, refused) and not self._spills("tuned"):
            message = f"{story}, though the refused schedule is allocated without a spill"
            yield self._missed("detector-refuses-what-fits", "detector", message, problem, refused, cycles)
            return
        raw = lower(
            self.source.file, loop, self.source.table, replace(convention, llvm_pressure=True)
        ).problem
        limits = {name: limit - limit * DEFAULT_MARGIN // 100 for name, limit in raw.limits.items()}
        fitting = _optimum(replace(raw, limits=limits), self.budget.part(0.7), []).schedule
        self.figures["ii_within_detector_limits"] = fitting and fitting.ii
        if fitting and fitting.ii < cycles and not refused_sets(raw, fitting):
            message = f"{story}; a schedule with II {fitting.ii} is within the detector's own limits"
            yield self._missed("detector-costs-cycles", "detector", message, raw, fitting, cycles)

    def _spills(self, flags: str) -> int:
        """In all innermost loops of the file, beyond what they spill when none is pipelined."""
        counts = [
            sum(loop.spills for loop in finished_loops(self.pipeliner.assembly(each)))
            for each in (_FLAGS[flags], [OFF])
        ]
        return max(0, counts[0] - counts[1])

    def _ignored_latency(self, schedule: Schedule) -> Iterator[AuditFinding]:
        source = self.source
        loop = loop_at(self.loop.function, self.loop.block, source.table)
        registers = lower(source.file, loop, source.table, Convention()).problem
        registers = replace(registers, edges=tuple(e for e in registers.edges if e.kind == "data"))
        bound = next((each for each in lower_bounds(registers) if each.kind == "recurrence"), None)
        if self.setup.latencies == "true" and bound and bound.cycles > schedule.ii:
            message = (
                f"its II of {schedule.ii} cannot be kept, for it takes a value through a PHI in one cycle"
            )
            finding = self._finding(
                "missed", "carried-latency-ignored", "tuned", f"{message}: {bound.reason}"
            )
            yield replace(finding, checks=(f"CHECK-NOT: Initiation Interval: {schedule.ii},",))

    def _needless_spills(
        self, problem: Problem, flags: str, schedule: Schedule, best: Schedule
    ) -> Iterator[AuditFinding]:
        peak = peak_pressure(problem, schedule)
        over = [name for name, limit in problem.limits.items() if peak[name] > limit]
        if over and best.ii <= schedule.ii and (spills := self._spills(flags)):
            message = (
                f"its schedule needs {peak[over[0]]} of {problem.limits[over[0]]} in `{over[0]}`, which "
                f"costs {spills} spills and reloads; one with II {best.ii} fits"
            )
            finding = self._missed("needless-spills", flags, message, problem, best, schedule.ii)
            yield replace(
                finding, gain=spills, unit="spills", checks=("CHECK: Loop Header", "CHECK-NOT: Spill")
            )


def _optimum(problem: Problem, budget: Budget, known: Sequence[Schedule]) -> Outcome:
    greedy = iterative_schedule(
        problem, budget.part(0.2), accept=lambda each: not check_schedule(problem, each)
    )
    return search(problem, budget, [greedy, *known], polish=False)


AUDITOR = Auditor(
    "pipeliner", audit, generate, ".ll", triples="aarch64|arm|thumb", costs=("default_ii", "tuned_ii")
)
