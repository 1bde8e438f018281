"""The tables and sentences that sum up the rows of one suite."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from statistics import fmean, geometric_mean
from typing import Any

from shadowfill.benchmarks.rows import Row, best_bounds
from shadowfill.benchmarks.runner.written import written_conclusions, written_gain, written_table

Table = list[dict[str, str]]

_SMALL_LOOP = 120  # instructions
_MOST_LOOPS_LISTED = 200
_MOST_NAMED = 5
_NEAR_BOUND = 1.1
_EARLY_SECONDS = (5, 15)


def tables(rows: Sequence[Row]) -> list[Table]:
    """One line a loop, and one a scheduler."""
    if rows[0].suite == "scaling":
        return [[_cost_line(row) for row in rows]]
    rows = [row.by_objective() for row in rows]
    groups = _by_scheduler(rows)
    if not any(row.cycles is not None for row in rows):
        return []
    loops, bounds = _loop_lines(groups), best_bounds(rows)
    totals = [_scheduler_line(name, group, rows, bounds) for name, group in groups.items()]
    shown = (written_table(rows), loops, totals)
    return [_without_empty_columns(table) for table in shown if 0 < len(table) <= _MOST_LOOPS_LISTED]


def conclusions(rows: Sequence[Row]) -> list[str]:
    searched = [row for row in rows if row.scheduler == "optimal" and row.status not in ("done", "error")]
    lines = (
        [*_compute_unit(searched), *_one_wave(searched), *_against_limit(searched)]
        if rows[0].suite != "scaling"
        else []
    )
    return [*written_conclusions(rows), *lines, *_own_conclusions(rows), *_checks(rows), *_failures(rows)]


def _by_scheduler(rows: Sequence[Row]) -> dict[str, list[Row]]:
    is_mixed = len({row.latencies for row in rows if row.scheduler == "optimal"}) > 1
    groups: dict[str, list[Row]] = {}
    for row in rows:
        is_second = is_mixed and row.scheduler == "optimal" and row.latencies == "llvm"
        groups.setdefault((row.scheduler or "all") + ", LLVM's latencies" * is_second, []).append(row)
    return groups


def _loop_lines(groups: dict[str, list[Row]]) -> Table:
    lines: dict[tuple[str, ...], dict[str, str]] = {}
    for scheduler, rows in groups.items():
        for row in rows:
            line = lines.setdefault(row.loop[:-1], {"loop": row.name} | _loop_facts(row, groups))
            line[scheduler] = row.status if row.cycles is None else f"{row.cycles}{_marks(row)}"
    return list(lines.values())


def _loop_facts(row: Row, schedulers: Iterable[str]) -> dict[str, str]:
    """Those of the first scheduler, which is `optimal` unless that was left out."""
    return {
        "instructions": _text(row.instructions),
        "input": _text(row.baseline_cycles),
        "bound": _text(row.lower_bound),
        **dict.fromkeys(schedulers, ""),
        "at 1/4": _text(row.quarter_cycles if row.scheduler == "optimal" else None),
        "stages": _text(row.stages),
        "seconds": f"{row.seconds:.1f}",
        "MB": _megabytes(row.peak_bytes),
    }


def _marks(row: Row) -> str:
    return "*" * (row.status == "optimal") + "!" * bool(row.failed_checks)


def _scheduler_line(
    name: str, own: Sequence[Row], rows: Sequence[Row], bounds: dict[tuple[str, ...], int]
) -> dict[str, str]:
    best = {row.loop: row.cycles for row in rows if row.scheduler == "optimal"}
    pairs = [(row.cycles, best.get(row.loop)) for row in own if row.scheduler != "optimal"]
    losses = [theirs - ours for theirs, ours in pairs if theirs and ours]
    spills = [row.details["spills"] > 0 for row in own if "spills" in row.details]
    return {
        "scheduler": name,
        "loops": str(len(own)),
        "solved": str(sum(row.cycles is not None for row in own)),
        "proved": _share(own, _is_proved) if any(row.status != "done" for row in own) else "",
        "gain": _times(written_gain(own) or _gain(own, lambda row: row.cycles)),
        "to optimal": _times(_mean(pairs)),
        "worse": str(sum(loss > 0 for loss in losses)) if losses else "",
        "better": str(sum(loss < 0 for loss in losses)) if losses else "",
        "to bound": _times(_mean((row.cycles, bounds.get(row.loop)) for row in own)),
        "spill": str(sum(spills)) if spills else "",
        "seconds": f"{sum(row.seconds for row in own):.1f}",
        "peak MB": _megabytes(max(row.peak_bytes or 0 for row in own)),
    }


def _cost_line(row: Row) -> dict[str, str]:
    figures = (("input", row.baseline_cycles), ("cycles", row.cycles), ("bound", row.lower_bound))
    outcome = [row.details.get("verdict", row.status), *(f"{name} {n}" for name, n in figures if n)]
    return {
        "loop": row.file,
        "command": "solve" if row.scheduler == "optimal" else row.scheduler,
        "seconds": f"{row.seconds:.1f}",
        "MB": _megabytes(row.peak_bytes),
        "result": ", ".join(outcome),
    }


def _compute_unit(rows: Sequence[Row]) -> Iterator[str]:
    matrix = [row for row in rows if row.mfmas]
    units = [row.compute_unit for row in matrix if row.compute_unit]
    if not units:
        return
    left_alone = [1.0 for row in matrix if row.baseline_cycles and not row.compute_unit]
    gain = geometric_mean([*left_alone, *(unit["speedup"] for unit in units)])
    counted = _count(matrix, lambda row: bool(row.baseline_cycles))
    yield f"Gain in the compute unit's clocks, {counted} MFMA loops: {gain:.3f}x"
    for alike in zip(*(unit["latencies"] for unit in units), strict=False):
        mean = geometric_mean([*left_alone, *(each["speedup"] for each in alike)])
        yield f"  at a memory latency of {alike[0]['memory_latency']:,} clocks: {mean:.3f}x"
    yield from _parts_of_gain([row for row in matrix if row.baseline_cycles], gain)
    viewed = [row.by_objective() for row in matrix if row.is_in_clocks or not row.compute_unit]
    before = fmean(unit["baseline_mfma_percent"] for unit in units)
    after = fmean(unit["mfma_percent"] for unit in units)
    yield f"  mean MFMA use: {before:.1f}% -> {after:.1f}%"
    if gap := _mean((unit["clocks"], unit["lower_bound"]) for unit in units):
        far = _named(
            row
            for row in viewed
            if row.compute_unit and (row.cycles or 0) > _NEAR_BOUND * (row.lower_bound or 0)
        )
        yield f"Distance from the compute unit's bound: {gap - 1:.1%}" + (
            far and f"; over {_NEAR_BOUND - 1:.0%} on {far}"
        )
    engines: dict[str, list[Mapping[str, Any]]] = {}
    for engine in (engine for row in matrix for engine in row.details.get("engines", ())):
        engines.setdefault(engine["name"], []).append(engine)
    for name, runs in engines.items():
        gains, seconds, moves = (
            sum(run.get(key, 0) for run in runs) for key in ("gains", "seconds", "moves")
        )
        rate = f", {moves / seconds:,.0f} moves a second" if moves and seconds else ""
        yield f"Engine `{name}`: {gains} gains in {seconds:.1f} s{rate}"


def _parts_of_gain(rows: Sequence[Row], gain: float) -> Iterator[str]:
    """By kernel, for the loops of many blocks, and early in the search."""

    def speedup(row: Row) -> float:
        return row.compute_unit["speedup"] if row.compute_unit else 1.0

    def speedup_after(row: Row, seconds: float) -> float:
        known = [clocks for at, clocks in row.clock_progress if at <= seconds]
        return min(speedup(row), known[0] / known[-1]) if known else 1.0

    kernels: dict[tuple[str, str | None], list[float]] = {}
    for row in rows:
        kernels.setdefault((row.file, row.function), []).append(speedup(row))
    if len(kernels) < len(rows):
        mean = geometric_mean(map(geometric_mean, kernels.values()))
        yield f"  with each of the {len(kernels)} kernels counted once: {mean:.3f}x"
    if many := [speedup(row) for row in rows if (row.blocks or 1) > 1]:
        yield f"  over the {len(many)} of several blocks: {geometric_mean(many):.3f}x"
    limit = max(row.time_limit or 0 for row in rows)
    for seconds in (each for each in _EARLY_SECONDS if each < limit and gain > 1):
        early = geometric_mean(speedup_after(row, seconds) for row in rows)
        yield f"  after {seconds} s: {early:.3f}x, {(early - 1) / (gain - 1):.0%} of that gain"


def _one_wave(rows: Sequence[Row]) -> Iterator[str]:
    """Its cycles say something only where they were minimised."""
    if any(row.is_in_clocks for row in rows):
        return
    single = [row for row in rows if row.blocks == 1]
    matrix = [row for row in single if row.mfmas]
    if gain := _gain(matrix, lambda row: row.cycles):
        counted = _count(matrix, lambda row: bool(row.baseline_cycles))
        yield f"Gain in one wave's cycles, {counted} single-block MFMA loops: {gain:.3f}x"
        if gain > 1 and (early := _gain(matrix, lambda row: row.quarter_cycles)):
            share = (early - 1) / (gain - 1)
            yield f"  at a quarter of the time limit: {early:.3f}x, {share:.0%} of that gain"
        longest = {row.file: row for row in sorted(matrix, key=lambda row: row.instructions or 0)}
        if len(longest) < len(matrix):
            main_gain = _gain([*longest.values()], lambda row: row.cycles)
            yield f"  over the longest of each file, {len(longest)} loops: {_times(main_gain)}"
    if gap := _mean((row.cycles, row.lower_bound) for row in single):
        counted = _count(single, lambda row: bool(row.cycles and row.lower_bound))
        yield f"Gap to the proved bound, {counted} single-block loops: {gap - 1:.1%}"
    if single:
        yield f"Proved optimal, single-block loops: {_share(single, _is_proved)}"
    if small := [row for row in single if (row.instructions or 0) <= _SMALL_LOOP]:
        unproved = _named(row for row in small if not _is_proved(row))
        yield f"  of up to {_SMALL_LOOP} instructions: {_share(small, _is_proved)}" + (
            unproved and f"; not {unproved}"
        )


def _against_limit(rows: Sequence[Row]) -> Iterator[str]:
    if given := [
        row for row in map(Row.by_objective, rows) if row.cycles and row.baseline_cycles and not row.written
    ]:
        slower = _share(given, lambda row: (row.cycles or 0) > (row.baseline_cycles or 0))
        yield f"Slower than the input: {slower}"
    if rows:
        slowest = max(rows, key=lambda row: row.seconds)
        share = slowest.seconds / (slowest.time_limit or 1)
        yield f"Longest search: {slowest.seconds:.1f} s, {share:.0%} of the time limit ({slowest.name})"
        largest = max(rows, key=lambda row: row.peak_bytes or 0)
        yield f"Peak memory: {_megabytes(largest.peak_bytes)} MB ({largest.name})"


def _own_conclusions(rows: Sequence[Row]) -> Iterator[str]:
    """What a suite with a command of its own has to add."""
    suite, kept = rows[0].suite, [row for row in rows if not row.has_failed]
    if suite in ("verify", "splits"):
        yield from (note for row in kept for note in row.notes)
    if judged := [row for row in kept if row.details.get("port_agrees") is not None]:
        yield f"The port agrees with LLVM: {_share(judged, lambda row: row.details['port_agrees'])}"
        causes = Counter(note for row in kept for note in row.notes).most_common()
        yield "Findings: " + (", ".join(f"{cause} {count}" for cause, count in causes) or "none")
    if suite == "slothy":
        from shadowfill.benchmarks import slothy_race

        raced = {row.job for row in kept if row.scheduler == "slothy"}
        both = raced & {row.job for row in kept if row.scheduler == "optimal"}
        if both:
            yield from slothy_race.conclusions(
                [slothy_race.RaceRow(**row.details) for row in kept if row.job in both]
            )


def _checks(rows: Sequence[Row]) -> Iterator[str]:
    for name in dict.fromkeys(name for row in rows for name in row.checks):
        results = [row.checks[name] for row in rows if name in row.checks]
        failed = _named(row for row in rows if name in row.failed_checks)
        yield f"Check `{name}`: {sum(results)} of {len(results)}" + (failed and f"; FAILED on {failed}")
    unjudged = Counter(note for row in rows for note in row.notes if note.startswith("not judged"))
    yield from (f"{count} of the rows are {note}" for note, count in unjudged.items())


def _failures(rows: Sequence[Row]) -> Iterator[str]:
    failed: dict[tuple[str, str, str], list[str]] = {}
    for row in rows:
        if row.has_failed:
            cause = (row.reason or "").partition("\n")[0]
            failed.setdefault((row.name, row.status, cause), []).append(row.scheduler or "all")
    for (name, status, cause), schedulers in failed.items():
        yield f"In no mean: {name} ({', '.join(schedulers)}), {status}: {cause}"


def _is_proved(row: Row) -> bool:
    return row.status == "optimal"


def _gain(rows: Sequence[Row], cycles: Callable[[Row], int | None]) -> float | None:
    """A loop for which nothing was found stays as it came."""
    return _mean((row.baseline_cycles, cycles(row) or row.baseline_cycles) for row in rows)


def _mean(pairs: Iterable[tuple[int | None, int | None]]) -> float | None:
    ratios = [above / below for above, below in pairs if above and below]
    return geometric_mean(ratios) if ratios else None


def _count(rows: Sequence[Row], counts: Callable[[Row], bool]) -> str:
    number = sum(map(counts, rows))
    return str(number) if number == len(rows) else f"{number} of the {len(rows)}"


def _share(rows: Sequence[Row], counts: Callable[[Row], bool]) -> str:
    number = sum(map(counts, rows))
    return f"{number} of {len(rows)} ({number / len(rows):.0%})"


def _named(rows: Iterable[Row]) -> str:
    names = list(dict.fromkeys(row.name for row in rows))
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(names[:_MOST_NAMED]) + more


def _times(ratio: float | None) -> str:
    return f"{ratio:.3f}x" if ratio else ""


def _text(figure: int | None) -> str:
    return "" if figure is None else str(figure)


def _megabytes(size: int | None) -> str:
    return f"{(size or 0) / 1e6:.0f}"


def _without_empty_columns(table: Table) -> Table:
    filled = [column for column in table[0] if any(line[column] for line in table)]
    return [{column: line[column] for column in filled} for line in table]
