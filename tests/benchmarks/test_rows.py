"""The stored forms of rows, the figures drawn from them, and the comparison of two runs."""

import csv
import io
import json
import re
from dataclasses import fields, replace
from pathlib import Path

import pytest

from shadowfill import InputError
from shadowfill.benchmarks.rows import Row, csv_text, json_lines, read_rows
from shadowfill.benchmarks.runner.comparison import regressions
from shadowfill.benchmarks.runner.figures import conclusions, tables
from shadowfill.benchmarks.runner.solving import progress_curve
from shadowfill.benchmarks.runner.suites import SUITES


def row(file="k.s", scheduler="optimal", status="feasible", **more):
    return Row(suite="mine", file=file, job=f"{file} {scheduler}", scheduler=scheduler, status=status, **more)


def test_a_row_is_read_as_it_was_written(tmp_path):
    rows = [row(file="ü\u2028.s", progress=((0.5, 9),), pressure={"vgpr": 4}, notes=("a\nb",)), row()]
    (tmp_path / "r").write_text(json_lines(rows))
    assert list(read_rows(tmp_path / "r")) == rows


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("cycles,bound", "not JSON"),
        ("[1]", "no `version`"),
        ('{"version": 2, "status": "optimal"}', "has version 2"),
        ('{"version": 1, "status": "optimal", "cycles": "many"}', "`cycles`"),
    ],
)
def test_a_bad_row_is_named_by_its_line(tmp_path, line, cause):
    (tmp_path / "r").write_text(json_lines([row()]) + line + "\n")
    with pytest.raises(InputError, match=f"r:2: error: .*{cause}"):
        list(read_rows(tmp_path / "r", may_be_cut=True))


@pytest.mark.parametrize("name", ["=1+1", "+k.s", "-k.s", "@k.s", " =1", "\t=1"])
def test_a_name_is_no_formula_in_a_spreadsheet(name):
    (cells,) = csv.DictReader(io.StringIO(csv_text([row(file=name, cycles=7, pressure={"a,b": 1})])))
    assert (cells["file"], cells["cycles"], json.loads(cells["pressure"])) == (f"'{name}", "7", {"a,b": 1})


def test_the_manual_names_every_field_and_suite():
    named = set(re.findall(r"`([\w-]+)`", (Path(__file__).parents[2] / "docs" / "bench.md").read_text()))
    assert {*(field.name for field in fields(Row)), *SUITES} - named == set()


def test_the_means_take_the_loops_that_they_name():
    single = {"blocks": 1, "time_limit": 10, "instructions": 200, "baseline_cycles": 400}
    rows = [
        row("a.s", mfmas=4, cycles=100, quarter_cycles=100, lower_bound=50, seconds=11, **single),
        row("b.s", mfmas=4, cycles=100, quarter_cycles=400, lower_bound=25, peak_bytes=10**9, **single),
        row("c.s", status="optimal", mfmas=0, cycles=9, lower_bound=9, **single | {"instructions": 120}),
        row("d.s", mfmas=4, cycles=399, lower_bound=1, **single | {"blocks": 2}),
        row("e.s", status="crash", reason="oops", blocks=1, mfmas=4),
        row("a.s", "list", cycles=200, lower_bound=10, checks={"assembles": False}, **single),
    ]
    assert conclusions(rows) == [
        "Gain in one wave's cycles, 2 of the 3 single-block MFMA loops: 4.000x",
        "  at a quarter of the time limit: 2.000x, 33% of that gain",
        "Gap to the proved bound, 3 of the 4 single-block loops: 100.0%",
        "Proved optimal, single-block loops: 1 of 4 (25%)",
        "  of up to 120 instructions: 1 of 2 (50%); not e.s",
        "Slower than the input: 0 of 4 (0%)",
        "Longest search: 11.0 s, 110% of the time limit (a.s)",
        "Peak memory: 1000 MB (b.s)",
        "Check `assembles`: 0 of 1; FAILED on a.s",
        "In no mean: e.s (optimal), crash: oops",
    ]
    loops, (_, listing) = tables(rows)
    assert (loops[0]["list"], loops[2]["optimal"], loops[4]["optimal"]) == ("200!", "9*", "crash")
    assert (listing["gain"], listing["to optimal"], listing["to bound"]) == ("2.000x", "2.000x", "4.000x")


def test_a_loop_that_is_left_alone_counts_as_no_gain():
    rows = [row("a.s", baseline_cycles=400, cycles=100), row("b.s", status="skipped", baseline_cycles=50)]
    assert tables(rows)[1][0]["gain"] == "2.000x"


def test_progress_leaves_out_a_schedule_that_was_set_aside():
    news = [(1, 25), (2, 15), (2.5, None), (3, 10), (4, 15)]
    assert progress_curve(20, 12, news, 9) == ((0, 20), (2, 15), (9, 12))


def timed_row(file, clocks, speedup, bound, **more):
    """One wave alone has become slower."""
    latencies = [{"memory_latency": 400, "speedup": 1.0}, {"memory_latency": 1600, "speedup": speedup**2}]
    unit = {"clocks": clocks, "speedup": speedup, "lower_bound": bound, "latencies": latencies, "noise": 10}
    unit |= {"baseline_mfma_percent": 40, "mfma_percent": 60, "workgroups": 2}
    details = {"compute_unit": unit, "engines": [{"name": "local", "seconds": 1.5, "gains": 3}]}
    return row(file, blocks=1, mfmas=4, baseline_cycles=100, cycles=120, details=details, **more)


def test_the_compute_units_clocks_lead():
    early = {"time_limit": 10, "clock_progress": ((0, 4000), (2, 1000))}
    rows = [timed_row("a.s", 1000, 4.0, 1000, **early), timed_row("b.s", 900, 1.0, 400)]
    assert conclusions(rows)[:8] == [
        "Gain in the compute unit's clocks, 2 MFMA loops: 2.000x",
        "  at a memory latency of 400 clocks: 1.000x",
        "  at a memory latency of 1,600 clocks: 4.000x",
        "  after 5 s: 2.000x, 100% of that gain",
        "  mean MFMA use: 40.0% -> 60.0%",
        "Distance from the compute unit's bound: 50.0%; over 10% on b.s",
        "Engine `local`: 6 gains in 3.0 s",
        "Slower than the input: 0 of 2 (0%)",
    ]
    assert [(line["input"], line["optimal"]) for line in tables(rows)[0]] == [
        ("4000", "1000*"),
        ("900", "900"),
    ]
    skipped = row("c.s", status="skipped", mfmas=4, baseline_cycles=9, cycles=9)
    assert conclusions([rows[0], skipped])[0] == "Gain in the compute unit's clocks, 2 MFMA loops: 2.000x"
    assert tables([replace(rows[0], options={"objective": "wave"})])[0][0]["optimal"] == "120"


def test_only_clocks_beyond_the_noise_are_a_regression():
    old = timed_row("a.s", 1000, 1.2, 900)
    assert list(regressions([old], [replace(timed_row("a.s", 1010, 1.2, 900), cycles=200)])) == []
    assert list(regressions([old], [timed_row("a.s", 1011, 1.2, 900)])) == [
        "a.s, optimal: 1000 -> 1011 clocks"
    ]
    assert list(regressions([row("a.s", cycles=50)], [old])) == []


@pytest.mark.parametrize(
    ("change", "loss"),
    [
        ({"cycles": 11}, "10 -> 11 cycles"),
        ({"status": "feasible"}, "was optimal, is feasible"),
        ({"status": "unknown", "cycles": None}, "was optimal, is unknown"),
        ({"status": "timeout", "cycles": None, "label": ""}, "was optimal, is timeout"),
        ({"checks": {"assembles": False}}, "fails the check `assembles`"),
        ({"label": "other"}, "it has no row any more"),
        ({"cycles": 9, "status": "feasible"}, None),
        ({"seconds": 99.0}, None),
        ({"job": "k.s sms", "scheduler": "sms", "cycles": 50}, None),
    ],
)
def test_what_counts_as_a_regression(change, loss):
    old = row(status="optimal", cycles=10, label="loop")
    assert list(regressions([old], [replace(old, **change)])) == [f"k.s loop, optimal: {loss}"] * bool(loss)
