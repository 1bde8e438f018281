"""What llvm-mca says of the CPU loops as they were written, against plain `llc -O3`'s."""

from collections.abc import Iterator, Sequence
from statistics import geometric_mean

from shadowfill.benchmarks.rows import Row


def _timed(rows: Sequence[Row]) -> list[Row]:
    """Those of the first scheduler, which is `optimal` unless that was left out."""
    timed = [row for row in rows if row.written]
    first = min(
        ((row.scheduler != "optimal", row.latencies != "true", row.scheduler) for row in timed), default=None
    )
    return [row for row in timed if first and (row.latencies != "true", row.scheduler) == first[1:]]


def written_gain(rows: Sequence[Row]) -> float | None:
    gains = [it["baseline_cycles"] / it["cycles"] for row in rows if (it := row.written)]
    return geometric_mean(gains) if gains else None


def written_table(rows: Sequence[Row]) -> list[dict[str, str]]:
    """A line for each loop, and a column for each CPU."""
    timed = _timed(rows)
    cpus = dict.fromkeys((row.target or "" for row in timed), "")
    lines: dict[tuple[str, ...], dict[str, str]] = {}
    for row in timed:
        assert row.written
        name = row.name.replace(f" {row.target}", "")
        line = lines.setdefault((row.file, row.function, row.label), {"llc -O3 -> written": name, **cpus})
        before, after = row.written["baseline_cycles"], row.written["cycles"]
        line[row.target or ""] = f"{before:.1f}" + f" -> {after:.1f}" * (after != before)
    return list(lines.values())


def written_conclusions(rows: Sequence[Row]) -> Iterator[str]:
    timed = _timed(rows)
    for cpu in dict.fromkeys(row.target for row in timed):
        own = [row for row in timed if row.target == cpu]
        ours = sum(it["by"] == "shadowfill" for row in own if (it := row.written))
        least = min(written_gain([row]) or 1 for row in own)
        yield (
            f"Written code against llc -O3's by llvm-mca, {cpu}: {written_gain(own):.3f}x "
            f"over {len(own)} loops; {ours} rewritten, least {least:.2f}x"
        )
