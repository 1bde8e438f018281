"""A result in words: what was gained, what is proved, and what limits each loop."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from shadowfill.cli.terminal import finding_line
from shadowfill.flows.results import LatencyFigures, LoopResult, Result, UnitFigures, WrittenFigures

_MOST_OPS_LISTED = 64


def summary(result: Result, *, is_solved: bool) -> Iterator[str]:
    for loop in result.loops:
        names = ": ".join(dict.fromkeys(filter(None, (loop.function, loop.label))))
        yield f"{names} ({_count(loop.instructions, 'instruction')})"
        for topic, text in summary_lines(loop, is_solved):
            yield f"  {topic:<11}{text}"
        yield ""
    if not result.loops:
        yield f"{result.path} has no code to schedule."
    yield from (finding_line(result.path, finding) for finding in result.findings)
    if any(loop.cycles is not None for loop in result.loops):
        model = f"a model of {result.target}" if result.target else "the file's own model"
        figures = "Clocks and cycles" if any(loop.compute_unit for loop in result.loops) else "Cycles"
        yield f"{figures} are those of {model}; they were not measured on hardware."


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def summary_lines(loop: LoopResult, is_solved: bool) -> Iterator[tuple[str, str]]:
    unit = loop.compute_unit
    if unit:
        yield from _unit_facts(loop, unit, is_solved)
    elif "written" in loop.details:
        yield "written", _written(loop.written, loop.unroll) if loop.written else "as from llc -O3"
        if loop.schedule:
            yield "static II", f"{loop.cycles}, from {loop.baseline_cycles} in the MIR's own order"
    elif loop.cycles is not None:
        yield "cycles", _gain(loop, loop.cycles, is_solved)
    if loop.reason:
        yield ("reason" if loop.status in ("optimal", "feasible") else loop.status), loop.reason
    if unit and loop.cycles is not None:
        yield from _listed("one wave", _one_wave(loop, loop.cycles, is_solved))
    elif loop.lower_bound is not None and loop.status != "infeasible":
        yield "proved", _proof(loop, loop.lower_bound)
    if loop.limited_by and not unit:
        yield "limited by", loop.limited_by
    if engines := loop.details.get("engines"):
        yield (
            "engines",
            ", ".join(
                f"{it['name']} {_count(it['gains'], 'gain')} in {it['seconds']:.1f} s" for it in engines
            ),
        )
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


def _unit_facts(loop: LoopResult, unit: UnitFigures, is_solved: bool) -> Iterator[tuple[str, str]]:
    is_changed = is_solved and (loop.after is not None or unit["baseline_clocks"] != unit["clocks"])

    def change(old: float, new: float, suffix: str = "") -> str:
        return f"{old:,.0f}{suffix} -> " * is_changed + f"{new:,.0f}{suffix}"

    def clocks(figures: LatencyFigures) -> str:
        return (
            change(figures["baseline_clocks"], figures["clocks"])
            + f", {_speed(figures['speedup'])}" * is_changed
        )

    yield "clocks", clocks(unit) + ", as in the input" * (is_solved and not is_changed) + _shape(loop)
    if unit["mfma_percent"]:
        yield "MFMA use", change(unit["baseline_mfma_percent"], unit["mfma_percent"], "%")
    ends = unit["latencies"][0], unit["latencies"][-1]
    if any(
        it["clocks"] != unit["clocks"] or it["baseline_clocks"] != unit["baseline_clocks"]
        for it in unit["latencies"]
    ):
        yield (
            "range",
            "; ".join(f"at a latency of {it['memory_latency']:,}: {clocks(it)}" for it in ends),
        )
    if bound := unit["lower_bound"]:
        gap = f"this one is {unit['clocks'] / bound - 1:.1%} above that"
        yield "bound", f"no schedule takes fewer than {bound:,} clocks, for {unit['bound_by']}; {gap}"
    if found := loop.details.get("bottleneck"):
        yield "limited by", found["summary"]
    yield "launch", _launch(unit)


def _written(figures: WrittenFigures, unroll: int) -> str:
    before, after = figures["baseline_cycles"], figures["cycles"]
    if not (stages := figures["stages"]):
        return f"{after:.1f} cycles an iteration by llvm-mca, as from llc -O3"
    shape = f", in {stages} stages" * (stages > 1) + f", unrolled {unroll} times" * (unroll > 1)
    gain = f"{before / after:.2f}x faster than llc -O3"
    return f"{before:.1f} -> {after:.1f} cycles an iteration by llvm-mca, {gain}{shape}"


def _speed(speedup: float) -> str:
    if speedup == 1:
        return "no change beyond the simulation's noise"
    return f"{speedup:.2f}x faster" if speedup > 1 else f"{1 / speedup:.2f}x slower"


def _launch(unit: UnitFigures) -> str:
    before, waves = unit["baseline_waves_per_simd"], unit["waves_per_simd"]
    parts = (
        f"{before} -> " * (before != waves) + f"{_count(waves, 'wave')} a SIMD",
        f"{_count(unit['workgroups'], 'workgroup')} of {_count(unit['group_waves'], 'wave')}",
        "half of them one barrier behind" * unit["barrier_skew"],
        f"memory latency {unit['memory_latency']:,} clocks",
    )
    return ", ".join(filter(None, parts))


def _one_wave(loop: LoopResult, cycles: int, is_solved: bool) -> Iterator[str]:
    before = f"{loop.baseline_cycles} -> " * (is_solved and loop.baseline_cycles != cycles)
    proof = "" if loop.lower_bound is None else f"; {_proof(loop, loop.lower_bound)}"
    yield f"{before}{_count(cycles, 'cycle')} alone{proof}"
    if loop.limited_by:
        yield loop.limited_by


def _listed(topic: str, lines: Iterator[str]) -> Iterator[tuple[str, str]]:
    return (("" if index else topic, line) for index, line in enumerate(lines))


def _gain(loop: LoopResult, cycles: int, is_solved: bool) -> str:
    before, text = loop.baseline_cycles, str(cycles)
    if is_solved and before and cycles:
        change = f"{before / cycles:.2f}x faster" if cycles < before else f"{cycles / before:.2f}x slower"
        text = f"{cycles}, as in the input" if before == cycles else f"{before} -> {cycles}, {change}"
    return text + _shape(loop)


def _shape(loop: LoopResult) -> str:
    return f", in {loop.stages} stages" * (loop.stages > 1) + f", unrolled {loop.unroll} times" * (
        loop.unroll > 1
    )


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
        if point.get("throughput"):
            found = f"{point['throughput']:.2f}x the input's throughput, {point['clocks']:,} clocks, {found}"
        needs = f" ({'needs ' * bool(found)}{point['needs']})" if point.get("needs") else ""
        yield f"{point['set']}={point['limit']}: {found}{point['status']}{needs}"


def _kernel(times: Mapping[str, int], ii: int) -> Iterator[str]:
    slots = defaultdict(list)
    for name, time in times.items():
        slots[time % ii].append(name + (f" (stage {time // ii})" if time >= ii else ""))
    return (f"slot {slot:>{len(str(ii - 1))}}: {', '.join(slots[slot])}" for slot in sorted(slots))
