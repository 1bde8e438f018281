"""`solve` and `analyze` for a loop graph."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from shadowfill.flows.options import Options
from shadowfill.flows.outputs import graph_text
from shadowfill.flows.results import LoopResult, Result
from shadowfill.flows.scheduling import analyze_loop, schedule_loop, with_options
from shadowfill.ir.budget import Budget
from shadowfill.ir.documents import nearest
from shadowfill.ir.errors import Finding, InputError
from shadowfill.ir.graph import Graph, read_graph
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.oracle.schedule import check_schedule
from shadowfill.timing.drawing import TimedOps

LABEL = "loop"


def solve(path: str, text: str, options: Options, budget: Budget, output_suffix: str) -> Result:
    """The output is the graph with its schedule, under the limits and stages that it was solved for."""
    graph = _read(path, text, options)
    given, faults = _stored_schedule(graph)
    loop = schedule_loop(
        graph.problem,
        options,
        budget,
        function=Path(path).stem,
        label=LABEL,
        baseline_cycles=given.ii if given else None,
        incumbents=[given] if given else [],
    )
    loop = replace(loop, before=TimedOps(graph.problem, given) if given else None)
    notes = [f"the file's own schedule is not legal here: {fault}" for fault in faults[:1]]
    written = graph_text(graph.problem, loop.schedule, output_suffix) if loop.schedule else None
    return Result(path=path, target=None, loops=(_described(loop, graph.problem, notes),), text=written)


def analyze(path: str, text: str, options: Options) -> Result:
    graph = _read(path, text, options)
    given, faults = _stored_schedule(graph)
    loop = analyze_loop(
        graph.problem, function=Path(path).stem, label=LABEL, schedule=given, seconds=options.time_limit
    )
    loop = replace(loop, before=TimedOps(graph.problem, given) if given else None)
    loops = (_described(loop, graph.problem, []),)
    return Result(path=path, target=None, loops=loops, findings=_findings(text, faults))


def _read(path: str, text: str, options: Options) -> Graph:
    if options.loop not in (None, LABEL):
        raise InputError(f"there is no loop `{options.loop}`", path=path, hint=f"a graph has one: `{LABEL}`")
    graph = read_graph(text, path)
    return replace(graph, problem=with_options(graph.problem, options))


def _stored_schedule(graph: Graph) -> tuple[Schedule | None, list[str]]:
    """The file's schedule if it is legal, and otherwise its faults."""
    faults = check_schedule(graph.problem, graph.schedule) if graph.schedule else []
    return None if faults else graph.schedule, faults


def _findings(text: str, faults: list[str]) -> tuple[Finding, ...]:
    line = text.count("\n", 0, text.rfind('"schedule"')) + 1
    return tuple(Finding("hazard", line, fault) for fault in faults)


def _described(loop: LoopResult, problem: Problem, notes: list[str]) -> LoopResult:
    details = dict(loop.details)
    if loop.schedule:
        details["times"] = {op.name: time for op, time in zip(problem.ops, loop.schedule.times, strict=True)}
    return replace(loop, details=details, notes=(*loop.notes, *notes, *_idle_limits(problem)))


def _idle_limits(problem: Problem) -> Iterator[str]:
    """A limit on a set that holds no value is harmless, unless one of the two names is misspelt."""
    used = {name for value in problem.values for name in value.sets}
    for name in problem.limits:
        if name not in used and (hint := nearest(name, used - problem.limits.keys())):
            yield f"limits.{name}: no value counts in this set; {hint}"
