"""Hands kernels to llc, times what it writes, and keeps for each loop the fastest, which may be llc's own."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from shadowfill.flows.cpu.kernels import KernelPlan
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult, WrittenFigures
from shadowfill.ir.budget import Budget
from shadowfill.ir.mir.code import MirFile
from shadowfill.ir.mir.reader import read_mir
from shadowfill.ir.mir.writer import function_text, replace_functions
from shadowfill.oracle.expansion import check_expansion
from shadowfill.oracle.peeling import check_peeling
from shadowfill.targets.cpu.expansion import expand
from shadowfill.targets.cpu.loops import MirLoop, Skipped, loop_at
from shadowfill.targets.cpu.lowering import addresses_of
from shadowfill.targets.cpu.mending import mended
from shadowfill.targets.cpu.peeling import peeled
from shadowfill.toolchain import handback
from shadowfill.toolchain.cpu_source import CpuSource
from shadowfill.toolchain.listing import FinishedLoop, Listing
from shadowfill.toolchain.llc import why_failed
from shadowfill.toolchain.mca import Mca
from shadowfill.toolchain.programs import ToolError

_NOISE = 0.02  # a smaller change is no gain, and no loss
_COPY_GAIN = 0.015  # what each further copy of the body must gain

Plans = Mapping[int, KernelPlan]  # by the loop's place in the file


@dataclass(frozen=True)
class _Trial:
    """`cycles` are those of one iteration."""

    plan: KernelPlan
    cycles: float

    @property
    def cost(self) -> float:
        return self.cycles * (1 + _COPY_GAIN * (self.plan.unroll - 1 + self.plan.is_peeled))


class CpuOutput:
    """`plain` is the assembly in which no loop is pipelined."""

    def __init__(self, source: CpuSource, loops: Sequence[MirLoop | Skipped], options: Options, plain: str):
        self.source, self.loops, self.options = source, loops, options
        self.mca = Mca(source.llc)
        self.baseline = handback.compile_default(source.llc, source.text, source.is_mir, source.table.family)
        self.llc_pipelines = self.baseline.assembly != plain
        self.before = self._cycles(self.baseline, range(len(loops)), {})
        self.trials: dict[int, list[_Trial]] = {index: [] for index in range(len(loops))}
        self.refusals: dict[int, str] = {}
        self.reasons: dict[int, str] = {}
        self.kept: dict[int, KernelPlan] = {}
        self.listing, self.after = self.baseline, self.before
        self._mir: str | None = None
        # Each function as a file of its own, so that a change to it is quick to read again.
        functions = dict.fromkeys(loop.function for loop in loops if isinstance(loop, MirLoop))
        self._parts = {each.name: read_mir(function_text(source.file, each)) for each in functions}

    def choose(self, plans: Mapping[int, Sequence[KernelPlan]], budget: Budget) -> None:
        """One run of llc tries a plan of every loop. Each loop's first plan is tried however late it is."""
        plans = {index: each for index, each in plans.items() if self.before[index]}
        table = self.source.table
        for turn in range(max(map(len, plans.values()), default=0)):
            if not (turn and budget.is_spent):
                self._try({n: each[turn].unmerged(table) for n, each in plans.items() if turn < len(each)})
        if not budget.is_spent:
            # Left to merge accesses and increments as it likes, llc may do better still.
            best = {index: self.trials[index][0].plan for index in plans if self.trials[index]}
            self._try({n: next(p for p in plans[n] if p == replace(best[n], loop=p.loop)) for n in best})
        while not self._settle():
            pass

    def mir(self) -> str:
        with suppress(ToolError):
            return self._mir or self._with_llcs_loops(self.source.file.text, {})
        return self.source.file.text

    def assembly(self) -> str:
        return handback.with_cycle_comments(self.listing.assembly, self.source.table.family)

    def _found(self, listing: Listing, index: int) -> FinishedLoop | None:
        return listing.loop(self.loops[index].function.name, self.loops[index].block.name)

    def _cycles(self, listing: Listing, indices: Sequence[int], plans: Plans) -> dict[int, float | None]:
        found = {index: loop for index in indices if (loop := self._found(listing, index))}
        features = {n: self.loops[n].function.attributes.get("target-features", "") for n in found}
        totals = self.mca.cycles([(features[index], loop.code) for index, loop in found.items()])
        cycles: dict[int, float | None] = dict.fromkeys(indices)
        for (index, loop), total in zip(found.items(), totals, strict=True):
            plan = plans.get(index)
            # llc would take the trip count of `letp` from a predicate that belongs to another iteration.
            is_miscounted = plan and plan.schedule.stages > 1 and any(c.startswith("letp") for c in loop.code)
            cycles[index] = total / (plan.unroll if plan else 1) if total and not is_miscounted else None
        return cycles

    def _peeled(self, file: MirFile, plan: KernelPlan) -> MirFile:
        if not plan.is_peeled:
            return file
        function = file.function(plan.loop.function.name)
        text = peeled(file, loop_at(function, function.block(plan.loop.block.number), self.source.table))
        assert text
        return read_mir(text, file.path)

    def _expanded(self, file: MirFile, plan: KernelPlan) -> MirFile:
        """Expanding an earlier loop has moved this one's lines, so it is looked up again."""
        function = file.function(plan.loop.function.name)
        loop = replace(plan.loop, function=function, block=function.block(plan.loop.block.number))
        return read_mir(expand(file, loop, plan.schedule, plan.unroll, plan.issues), file.path)

    def _try(self, plans: Plans) -> None:
        """Only once llc has refused the whole is it worth a run for each loop."""
        parts = dict(self._parts)
        for plan in plans.values():
            name = plan.loop.function.name
            parts[name] = self._expanded(self._peeled(parts[name], plan), plan)
        try:
            listing = self._finished(self._joined(parts)) if plans else self.baseline
        except ToolError as error:
            for index, plan in plans.items():
                if len(plans) > 1:
                    self._try({index: plan})
                else:
                    self.refusals[index] = f"llc cannot finish the pipelined loop: {why_failed(error)}"
            return
        for index, cycles in self._cycles(listing, list(plans), plans).items():
            if cycles:
                self.trials[index].append(_Trial(plans[index], cycles))
                self.trials[index].sort(key=lambda trial: trial.cost)

    def _joined(self, parts: Mapping[str, MirFile]) -> str:
        return replace_functions(self.source.file, {name: part.text for name, part in parts.items()})

    def _finished(self, mir: str) -> Listing:
        return handback.finish_listed(self.source.llc, mir, self.source.table.family)

    def _gains(self, index: int, cycles: float | None) -> bool:
        before = self.before[index]
        return bool(cycles and before and cycles < (1 - _NOISE) * before)

    def _judged(self, file: MirFile, plan: KernelPlan) -> tuple[MirFile, str | None]:
        """The file with this kernel, and the checker's first fault."""
        shorter, table, number = self._peeled(file, plan), self.source.table, plan.loop.block.number
        expanded = self._expanded(shorter, plan)
        given, before, after = (each.function(plan.loop.function.name) for each in (file, shorter, expanded))
        addresses = addresses_of(self.source.file, given, table)
        fault = check_peeling(given, before, number, table) if plan.is_peeled else None
        assume = self.options.assume_no_alias
        return expanded, fault or check_expansion(before, after, number, table, addresses, assume)

    def _checked(self) -> tuple[str, dict[int, KernelPlan]]:
        """The file with each loop's fastest kernel that the checker passes."""
        parts, plans = dict(self._parts), {}
        for index, trials in self.trials.items():
            while trials and self._gains(index, trials[0].cycles):
                plan = trials[0].plan
                after, fault = self._judged(parts[plan.loop.function.name], plan)
                if not fault:
                    parts[plan.loop.function.name], plans[index] = after, plan
                    break
                self.refusals[index] = f"the checker refused the pipelined loop: {fault}"
                del trials[0]
        return self._joined(parts), plans

    def _with_llcs_loops(self, mir: str, plans: Plans) -> str:
        """A loop that is left to llc is also left to its pipeliner."""
        if not self.llc_pipelines:
            return mir
        file = read_mir(mir, self.source.file.path)
        ours = [file.function(p.loop.function.name).block(p.loop.block.number) for p in plans.values()]
        mir = handback.run_pipeliner(self.source.llc, file, ours)
        return mended(read_mir(mir, file.path), self.source.table, upgrade=False)

    def _settle(self) -> bool:
        """Writes the best kernels together. False if one had to be given up, since registers are shared."""
        mir, plans = self._checked()
        if not plans:
            return True
        try:
            mir = self._with_llcs_loops(mir, plans)
            listing = self._finished(mir)
        except ToolError as error:
            self._give_up(max(plans), f"llc cannot finish it beside the other loops: {why_failed(error)}")
            return False
        after = self._cycles(listing, range(len(self.loops)), plans)
        for index, before in self.before.items():
            is_no_worse = not before or 0 < (after[index] or 0) <= (1 + _NOISE) * before
            if not (self._gains(index, after[index]) if index in plans else is_no_worse):
                near = [n for n in plans if self.loops[n].function is self.loops[index].function]
                blamed = index if index in plans else max(near or plans)
                self._give_up(blamed, "with its kernel, llc makes a loop of this file slower")
                return False
        self.kept, self.listing, self.after, self._mir = plans, listing, after, mir
        return True

    def _give_up(self, index: int, reason: str) -> None:
        self.reasons[index] = reason
        del self.trials[index][0]

    def outcome(self, index: int, result: LoopResult) -> LoopResult:
        """The result as it is after writing."""
        if isinstance(self.loops[index], Skipped):
            return result
        plan, finished = self.kept.get(index), self._found(self.listing, index)
        before, after, details = self.before[index], self.after[index], {**result.details, "written": None}
        if finished:
            details |= {"spills": finished.spills, "kernel_instructions": len(finished.code)}
        if before and after:
            details["written"] = WrittenFigures(
                baseline_cycles=round(before, 2),
                cycles=round(after, 2),
                by="shadowfill" if plan else "llc",
                stages=plan.schedule.stages if plan else None,
            )
        notes = list(result.notes)
        if plan and finished and finished.spills:
            notes.append(
                f"llc's kernel has {finished.spills} spills and reloads; a lower --limit leaves it room"
            )
        if self.source.table.in_order is False:
            notes.append(
                f"{self.source.table.name} overlaps iterations by itself, so a static II is not a speed-up"
            )
        result = replace(result, details=details, notes=tuple(notes))
        if plan:
            return replace(result, unroll=plan.unroll)
        if not result.schedule:
            return result
        if not self.trials[index] and (reason := self.refusals.get(index)):
            cycles = result.baseline_cycles
            return replace(
                result, status="skipped", reason=reason, cycles=cycles, stages=1, pressure={}, schedule=None
            )
        return replace(result, reason=f"llc's own loop is written: {self._why_not(index)}")

    def _why_not(self, index: int) -> str:
        if not self.before[index]:
            return "llvm-mca cannot time it, so no gain can be shown"
        if reason := self.reasons.get(index) or self.refusals.get(index):
            return reason
        if not self.trials[index]:
            return "llc makes no loop of the kernel that can be timed and trusted"
        return f"the best kernel found takes {self.trials[index][0].cycles:.1f} cycles, which is no gain"
