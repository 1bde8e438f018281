"""`solve`: rewrites the regions of a file. What is written has been checked against the file as it came."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from shadowfill.flows.amdgpu import descriptions
from shadowfill.flows.amdgpu.candidates import check_in_time
from shadowfill.flows.amdgpu.excerpts import Excerpts
from shadowfill.flows.amdgpu.hotness import hotness
from shadowfill.flows.amdgpu.reasons import outer_matrix_work
from shadowfill.flows.amdgpu.regions import Region, read_source, regions_of
from shadowfill.flows.amdgpu.repair import Repair, repair
from shadowfill.flows.amdgpu.rounds import FunctionJob, LoopJob, solve_in_rounds
from shadowfill.flows.amdgpu.warm_up import warm_up
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult, Result
from shadowfill.ir.budget import Budget
from shadowfill.ir.compiled import COMPILING
from shadowfill.ir.errors import InputError
from shadowfill.ir.program import Program
from shadowfill.oracle.severity import grouped
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.toolchain.assembler import read_assembly

_SECONDS_TO_JOIN = 2e-4  # for each line of the file
_MOST_TO_JOIN = 0.3  # of the time


def solve(path: str, text: str, options: Options, budget: Budget) -> Result:
    """The hottest region gets the candidates."""
    given, machine = read_source(path, text, options)
    if given.is_listing:
        raise InputError(
            "a disassembler's listing cannot be written back", path=path, hint="`analyze` reads it"
        )
    repaired = repair(machine, given, budget)
    original = repaired.program
    regions = regions_of(machine, original, repaired.label_now(options.loop))
    compiled_before = COMPILING.seconds
    warm_up()
    budget = replace(budget, deadline=budget.deadline + COMPILING.seconds - compiled_before)
    excerpts = Excerpts(machine, original)
    functions = list(_jobs(regions, excerpts, options))
    loops = [loop for function in functions for loop in function.loops]
    if hottest := max(loops, key=lambda loop: (loop.hotness, loop.region.instructions), default=None):
        hottest.candidates = options.candidates
    joining = _SECONDS_TO_JOIN * len(original.lines) * options.candidates * (len(original.functions) > 1)
    solve_in_rounds(functions, options, budget.part(keep=min(joining, _MOST_TO_JOIN * budget.seconds_left)))
    program, *others = _joined(machine, original, excerpts, functions, options, budget)

    notes = [*repaired.notes]
    for function in functions if options.loop is None else ():
        notes += outer_matrix_work([loop.region for loop in function.loops])
    if original.is_expanded and program is not given:
        notes.append("the output has the file's macros expanded, and one instruction on each line of words")
    if options.candidates > 1 + len(others):
        notes.append(f"only {1 + len(others)} of the {options.candidates} candidates asked for were found")
    results = tuple(_result(loop, repaired, notes if loop is hottest else []) for loop in loops)
    meets_limits = all(loop.status not in ("infeasible", "unknown") for loop in results)
    return Result(
        path=path,
        target=machine.name,
        loops=results,
        findings=grouped(repaired.findings_left(machine, program)),
        supplied=(*repaired.supplied,),
        text=(text if program is given else program.text) if meets_limits else None,
        candidates=tuple(other.text for other in others),
    )


def _jobs(regions: Sequence[Region], excerpts: Excerpts, options: Options) -> Iterator[FunctionJob]:
    heat = hotness(regions, options.trace)
    for number, own in groupby(regions, key=lambda region: region.place[0]):
        excerpt, place = excerpts.of(number)
        loops = [
            LoopJob(replace(one, program=excerpt, place=(place, one.place[1])), heat[one]) for one in own
        ]
        yield FunctionJob(number, excerpt, loops, [excerpt])


def _result(loop: LoopJob, repaired: Repair, notes: Sequence[str]) -> LoopResult:
    assert loop.result
    result = repaired.loop_as_given(loop.result)
    details = {**result.details, **({"supplied": len(repaired.supplied)} if repaired.supplied else {})}
    return replace(result, seconds=loop.seconds, notes=(*result.notes, *notes), details=details)


def _joined(
    machine: Machine,
    original: Program,
    excerpts: Excerpts,
    functions: Sequence[FunctionJob],
    options: Options,
    budget: Budget,
) -> list[Program]:
    """The whole file and its other candidates. A function with which it fails the check stays as it came."""
    changed = [function for function in functions if function.programs[0] is not function.given]
    if len(changed) == 1 and changed[0].given is original:
        return changed[0].programs

    def checked(chosen: Sequence[FunctionJob], choice: int) -> Program | str:
        picks = [(each, each.programs[choice if each.programs[choice:] else 0]) for each in chosen]
        text = excerpts.joined((each.number, pick, each.loops[0].region.place[0]) for each, pick in picks)
        program = read_assembly(text, original.path, machine.isa)
        outcome = check_in_time(original, program, machine, options, budget)
        return outcome if isinstance(outcome, str) else program

    best, kept, pending = original, list[FunctionJob](), [changed] * bool(changed)
    while pending:  # halving finds the few that do not fit
        trial = pending.pop()
        if isinstance(outcome := checked([*kept, *trial], 0), Program):
            best, kept = outcome, [*kept, *trial]
        elif trial[1:] and not budget.is_spent:
            pending += trial[len(trial) // 2 :], trial[: len(trial) // 2]
        else:
            for loop in (loop for function in trial for loop in function.loops):
                loop.result = descriptions.set_aside(loop.region, options, outcome)
    others = (checked(kept, choice) for choice in range(1, max((len(e.programs) for e in kept), default=0)))
    return [best, *(other for other in others if isinstance(other, Program))]
