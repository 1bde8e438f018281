"""A result in words: what was gained, what is proved, and what limits each loop."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from shadowfill.cli.terminal import finding_line
from shadowfill.flows.results import LoopResult, Result

_MOST_OPS_LISTED = 64


def summary(result: Result, *, is_solved: bool) -> Iterator[str]:
    for loop in result.loops:
        names = ": ".join(dict.fromkeys(filter(None, (loop.function, loop.label))))
        yield f"{names} ({_count(loop.instructions, 'instruction')})"
        for topic, text in facts(loop, is_solved):
            yield f"  {topic:<11}{text}"
        yield ""
    if not result.loops:
        yield f"{result.path} has no code to schedule."
    yield from (finding_line(result.path, finding) for finding in result.findings)
    if any(loop.cycles is not None for loop in result.loops):
        model = f"a model of {result.target}" if result.target else "the file's own model"
        yield f"Cycles are those of {model}; they were not measured on hardware."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def facts(loop: LoopResult, is_solved: bool) -> Iterator[tuple[str, str]]:
    if loop.cycles is not None:
        yield "cycles", _gain(loop, loop.cycles, is_solved)
    if loop.reason:
        yield ("reason" if loop.status in ("optimal", "feasible") else loop.status), loop.reason
    if loop.lower_bound is not None and loop.status != "infeasible":
        yield "proved", _proof(loop, loop.lower_bound)
    if loop.limited_by:
        yield "limited by", loop.limited_by
    if "res_mii" in loop.details:
        yield "bounds", f"ResMII {loop.details['res_mii']}, RecMII {loop.details['rec_mii']}"
    if heuristics := loop.details.get("heuristics"):
        yield "heuristics", ", ".join(f"{name} {ii or 'none'}" for name, ii in heuristics.items())
    if pressure := _pressure(loop):
        yield "pressure", pressure
    yield from _listed("sweep", _sweep(loop))
    if is_solved and loop.cycles and len(times := loop.details.get("times", {})) <= _MOST_OPS_LISTED:
        yield from _listed("schedule", _kernel(times, loop.cycles))
    yield from (("note", note) for note in loop.notes)


def _listed(topic: str, lines: Iterator[str]) -> Iterator[tuple[str, str]]:
    return (("" if index else topic, line) for index, line in enumerate(lines))


def _gain(loop: LoopResult, cycles: int, is_solved: bool) -> str:
    before, text = loop.baseline_cycles, str(cycles)
    if is_solved and before and cycles:
        change = f"{before / cycles:.2f}x faster" if cycles < before else f"{cycles / before:.2f}x slower"
        text = f"{cycles}, as in the input" if before == cycles else f"{before} -> {cycles}, {change}"
    text += f", in {loop.stages} stages" if loop.stages > 1 else ""
    return text + (f", unrolled {loop.unroll} times" if loop.unroll > 1 else "")


def _proof(loop: LoopResult, bound: int) -> str:
    if loop.status == "optimal":
        return f"optimal: no schedule takes fewer than {_count(bound, 'cycle')}"
    gap = f"; this one is {loop.cycles / bound - 1:.1%} above that" if loop.cycles and bound else ""
    return f"no schedule takes fewer than {_count(bound, 'cycle')}{gap}"


def _pressure(loop: LoopResult) -> str:
    return ", ".join(
        f"{name} {peak}" + (f" of {loop.limits[name]}" if name in loop.limits else "")
        for name, peak in loop.pressure.items()
        if peak
    )


def _sweep(loop: LoopResult) -> Iterator[str]:
    for point in loop.details.get("sweep", ()):
        found = f"II {point['cycles']}, " if point["cycles"] else ""
        yield f"{point['set']}={point['limit']}: {found}{point['status']}"


def _kernel(times: Mapping[str, int], ii: int) -> Iterator[str]:
    slots = defaultdict(list)
    for name, time in times.items():
        slots[time % ii].append(name + (f" (stage {time // ii})" if time >= ii else ""))
    return (f"slot {slot:>{len(str(ii - 1))}}: {', '.join(slots[slot])}" for slot in sorted(slots))
