"""Shares the time among a file's loops: a quick first result for each, then the rest where it pays.

A function's loops are rewritten one on top of another, so a later round begins the function anew. Each
search then starts from the schedules that it had.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from shadowfill.flows.amdgpu.candidates import SearchHistory
from shadowfill.flows.amdgpu.region_solving import solved
from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult
from shadowfill.ir.budget import Budget
from shadowfill.ir.program import Program

_FIRST_WEIGHT = 3  # a first result may take more than its even share, since most take less
_WORTH_A_ROUND = 0.75  # times what the function's first round took; a later one starts from its schedules
_LEAST_GAP = 0.02


@dataclass(eq=False)
class LoopJob:
    """`result` is the best so far, and `first_seconds` what its first took."""

    region: Region
    hotness: float
    candidates: int = 1
    history: SearchHistory = field(default_factory=SearchHistory)
    result: LoopResult | None = None
    first_seconds: float = 0.0
    seconds: float = 0.0

    @property
    def weight(self) -> float:
        """A search takes time in proportion to the loop, and gains less with each further second."""
        if self.result is None or not self.history.is_unfinished:
            return 0.0
        unit = self.result.compute_unit
        now, bound = (
            (unit["clocks"], unit["lower_bound"]) if unit else (self.result.cycles, self.result.lower_bound)
        )
        gap = 1 - bound / now if now and bound else 1.0
        return self.region.instructions * math.sqrt(self.hotness * max(gap, _LEAST_GAP))


@dataclass(eq=False)
class FunctionJob:
    """`programs` are the excerpt `given` as it was rewritten: the best, and then other candidates."""

    number: int
    given: Program
    loops: list[LoopJob]
    programs: list[Program] = field(default_factory=list)

    @property
    def weight(self) -> float:
        return sum(loop.weight for loop in self.loops)

    @property
    def first_seconds(self) -> float:
        return sum(loop.first_seconds for loop in self.loops)


def solve_in_rounds(functions: Sequence[FunctionJob], options: Options, budget: Budget) -> None:
    loops = [loop for function in functions for loop in function.loops]
    if len(loops) == 1 or options.sweep:  # a sweep is not made twice
        _share(functions, {loop: loop.region.instructions for loop in loops}, options, budget)
        return
    left = sum(loop.region.instructions for loop in loops)
    for function in sorted(functions, key=lambda each: -sum(loop.hotness for loop in each.loops)):
        size = sum(loop.region.instructions for loop in function.loops)
        _round(function, {}, options, budget.part(_first_share(size, left)))
        left -= size
    while chosen := _worth_a_round(functions, budget.seconds_left):
        _share(chosen, {loop: loop.weight for each in chosen for loop in each.loops}, options, budget)


def _first_share(size: int, left: int) -> float:
    """Of the time, for `size` of the instructions that are `left`. The others keep a part of theirs."""
    return _FIRST_WEIGHT * size / (_FIRST_WEIGHT * size + left - size) if left else 1


def _worth_a_round(functions: Sequence[FunctionJob], seconds: float) -> list[FunctionJob]:
    """As many of the weightiest as can each get enough time to begin anew."""
    chosen = sorted((each for each in functions if each.weight), key=lambda each: -each.weight)
    while chosen:
        total = sum(each.weight for each in chosen)
        starved = [e for e in chosen if seconds * e.weight / total <= _WORTH_A_ROUND * e.first_seconds]
        if not starved:
            break
        chosen.remove(starved[-1])
    return chosen


def _share(
    functions: Sequence[FunctionJob], weights: Mapping[LoopJob, float], options: Options, budget: Budget
) -> None:
    """The weightiest comes last, and so gets the time that the others leave."""
    totals = {function: sum(weights[loop] for loop in function.loops) for function in functions}
    pending = sorted(functions, key=totals.__getitem__)
    for done, function in enumerate(pending):
        left = sum(totals[each] for each in pending[done:])
        _round(function, weights, options, budget.part(totals[function] / left if left else 1))


def _round(function: FunctionJob, weights: Mapping[LoopJob, float], options: Options, budget: Budget) -> None:
    """A loop without weight gets a quick turn. The round is kept unless an earlier one did better."""
    pending = sorted(function.loops, key=lambda loop: (loop.candidates, weights.get(loop, 0), -loop.hotness))
    programs, results = [function.given], {}
    for done, loop in enumerate(pending):
        weight, region = weights.get(loop, 0), loop.region
        if weight:
            share = weight / sum(weights.get(each, 0) for each in pending[done:])
        else:
            left = sum(each.region.instructions for each in pending[done:])
            share = _first_share(region.instructions, left)
        was_finished = loop.result is not None and not loop.history.is_unfinished
        loop.history.begin_turn(is_quick=not weight)
        result, rewrites = solved(
            function.given,
            region if programs[0] is function.given else region.in_program(programs[0]),
            replace(options, candidates=loop.candidates),
            budget.part(share).for_loop(region.label),
            loop.history,
        )
        loop.history.is_unfinished &= not was_finished
        loop.first_seconds, loop.seconds = loop.first_seconds or result.seconds, loop.seconds + result.seconds
        drawing = result.before and Scores(region, options).drawing  # with the input's own line numbers
        results[loop] = replace(result, label=region.label, before=drawing)
        programs = [one.scores.region.program for one in rewrites] or programs[:1]
    earlier = {loop: loop.result for loop in pending if loop.result}
    if not earlier or _cost(results, options) <= _cost(earlier, options):
        function.programs = programs
        for loop in pending:
            loop.result = results[loop]


def _cost(results: Mapping[LoopJob, LoopResult], options: Options) -> tuple[int, float]:
    """Loops that break their limits or had no turn, and then the function's time beside the input's."""

    def share(result: LoopResult) -> float:
        if (unit := result.compute_unit) and options.objective == "unit":
            return 1 / unit["speedup"]
        return result.cycles / result.baseline_cycles if result.cycles and result.baseline_cycles else 1

    failures = sum(result.status in ("infeasible", "unknown", "skipped") for result in results.values())
    return failures, sum(loop.hotness * share(result) for loop, result in results.items())
