"""Audits LLVM's MachinePipeliner, with its default flags and with its limits lifted.

Schedules are compared under LLVM's own latencies, so that no gain comes from counting differently.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from shadowfill.auditors.auditor import OUT_OF_TIME, Auditor, Setup, Source, run_line
from shadowfill.auditors.findings import AuditFinding, FunctionAudit, Kind
from shadowfill.auditors.functions import functions_of
from shadowfill.auditors.pipeliner_inputs import generate
from shadowfill.heuristics.ims import iterative_schedule
from shadowfill.heuristics.sms_pressure import DEFAULT_MARGIN, refused_sets
from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.oracle.schedule import check_schedule, peak_pressure
from shadowfill.solver.bounds import lower_bounds
from shadowfill.solver.search import Outcome, search
from shadowfill.targets.cpu.loops import MirLoop, Skipped, find_loops, loop_at
from shadowfill.targets.cpu.lowering import DEFAULT_STAGES, Convention, lower
from shadowfill.timing.drawing import TimedOps
from shadowfill.timing.in_order import in_order
from shadowfill.toolchain.cpu_source import CpuSource, read_source
from shadowfill.toolchain.listing import finished_loops
from shadowfill.toolchain.llc import Llc
from shadowfill.toolchain.pipeliner import DETECTOR, REMARKS, TUNED, Decision, Pipeliner
from shadowfill.toolchain.programs import ToolError
from shadowfill.toolchain.qemu import harness, qemu_for

_FLAGS: dict[str, tuple[str, ...]] = {"default": (), "tuned": TUNED, "detector": (*TUNED, DETECTOR)}


def audit(source: Source, setup: Setup) -> Iterator[FunctionAudit]:
    llc = Llc(chosen=setup.llc, seconds=min(setup.hang_seconds, setup.budget.seconds_left + 1))
    read = read_source(
        source.path, source.text, source.is_mir, setup.mcpu, setup.target, llc, setup.llc_flags
    )
    first_line = {piece.name: piece.line for piece in functions_of(source)}
    loops = {
        each: list(find_loops(read.file, each, read.table, keep_copies=True)) for each in read.file.functions
    }
    left = sum(isinstance(loop, MirLoop) for found in loops.values() for loop in found)
    for function, found in loops.items():
        findings, figures = [], []
        for loop in found:
            if isinstance(loop, Skipped):
                figures.append({"label": loop.block.label, "skipped": loop.reason})
                continue
            subject = _LoopAudit(read, loop, setup, setup.budget.part(1 / left))
            left -= 1
            line = loop.block.line if source.is_mir else first_line.get(function.name, 1)
            findings += [replace(finding, line=line) for finding in subject.findings()]
            figures.append(subject.figures)
        yield FunctionAudit(function.name, tuple(findings), {"loops": figures})


class _LoopAudit:
    def __init__(self, source: CpuSource, loop: MirLoop, setup: Setup, budget: Budget):
        self.source, self.loop, self.setup, self.budget = source, loop, setup, budget
        self.pipeliner = Pipeliner(source, loop)
        self.figures: dict[str, Any] = {"label": loop.block.label}
        self.theirs: dict[str, Schedule] = {}

    def findings(self) -> Iterator[AuditFinding]:
        """A failure of llc ends the audit of this loop only."""
        try:
            yield from self._findings() if not self.setup.budget.is_spent else [OUT_OF_TIME]
        except ToolError as error:
            yield self.setup.failure(["llc", *error.command[1:-4]], error)

    def _findings(self) -> Iterator[AuditFinding]:
        decisions = {name: self.pipeliner.decide(flags) for name, flags in _FLAGS.items()}
        theirs = self.theirs = {name: each.schedule for name, each in decisions.items() if each.schedule}
        mii = self.pipeliner.mii()
        self.figures |= {"llvm_mii": mii}
        self.figures |= {f"{name}_ii": each.schedule and each.schedule.ii for name, each in decisions.items()}
        if mii is None and not theirs:
            self.figures["skipped"] = decisions["tuned"].refusal
            return
        stages = self.setup.max_stages or max([DEFAULT_STAGES, *(each.stages for each in theirs.values())])
        convention = Convention(as_llvm=True, max_stages=stages)
        problem = lower(self.source.file, self.loop, self.source.table, convention).problem
        best = _optimum(problem, self.budget.part(0.5), list(theirs.values()))
        self.figures |= {
            "ii": best.schedule and best.schedule.ii,
            "lower_bound": best.bound.cycles,
            "status": best.status,
        }
        if best.status == "unknown":
            yield OUT_OF_TIME
        if best.schedule:
            yield from self._misses(problem, best.schedule, mii, decisions)
        if "tuned" in theirs:
            yield from self._refusal(problem, convention, theirs["tuned"], decisions["detector"])
            yield from self._ignored_latency(theirs["tuned"])
        for schedule, name in {schedule: name for name, schedule in reversed(theirs.items())}.items():
            yield from self._faults(problem, name, schedule, best.schedule)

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
        self, problem: Problem, convention: Convention, refused: Schedule, detector: Decision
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
            self.source.file, self.loop, self.source.table, replace(convention, llvm_pressure=True)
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
            for each in (_FLAGS[flags], ["-enable-pipeliner=false"])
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

    def _faults(
        self, problem: Problem, flags: str, schedule: Schedule, best: Schedule | None
    ) -> Iterator[AuditFinding]:
        """A broken dependence is wrong only once a run shows it, for LLVM may know more about aliasing."""
        broken = check_schedule(replace(problem, limits={}, max_stages=schedule.stages), schedule)
        if difference := self._difference(self.pipeliner.assembly(_FLAGS[flags])):
            cause = "dependence-broken" if broken else "wrong-expansion"
            finding = self._finding("value", cause, flags, "; ".join([difference, *broken[:1]]))
            checks = (f"CHECK-NOT: Initiation Interval: {schedule.ii},",)
            yield replace(finding, confirmed_by="qemu", checks=checks)
        elif broken:
            yield self._finding(
                "uncertain", "schedule-breaks-model", flags, f"{broken[0]}; no run shows a fault"
            )
        peak = peak_pressure(problem, schedule)
        over = [name for name, limit in problem.limits.items() if peak[name] > limit]
        if over and best and best.ii <= schedule.ii and (spills := self._spills(flags)):
            message = (
                f"its schedule needs {peak[over[0]]} of {problem.limits[over[0]]} in `{over[0]}`, which "
                f"costs {spills} spills and reloads; one with II {best.ii} fits"
            )
            finding = self._missed("needless-spills", flags, message, problem, best, schedule.ii)
            yield replace(
                finding, gain=spills, unit="spills", checks=("CHECK: Loop Header", "CHECK-NOT: Spill")
            )

    def _difference(self, assembly: str) -> str | None:
        """How the pipelined code differs from the plain under qemu, where the function can be run."""
        table = self.source.table
        runner = qemu_for(table) and harness(self.source.file.ir, self.loop.function.name, table)
        if not runner or re.search(r"^\s*svc\b", assembly, re.M):
            return None
        plain = self.pipeliner.assembly(["-enable-pipeliner=false"])
        try:
            expected = runner.run(plain)
        except ToolError:
            return None
        self.figures["ran_under_qemu"] = True
        try:
            found = runner.run(assembly)
        except ToolError:
            return "the pipelined code faults or hangs under qemu, and the plain code does not"
        trips = next(
            (n for n, pair in enumerate(zip(expected, found, strict=False)) if len(set(pair)) > 1), None
        )
        return (
            None
            if trips is None
            else f"its results differ from the plain code's with {trips} for each integer"
        )


def _optimum(problem: Problem, budget: Budget, known: Sequence[Schedule]) -> Outcome:
    greedy = iterative_schedule(
        problem, budget.part(0.2), accept=lambda each: not check_schedule(problem, each)
    )
    return search(problem, budget, [greedy, *known], polish=False)


AUDITOR = Auditor("pipeliner", audit, generate, ".ll")
