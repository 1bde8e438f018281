import csv
import json
import threading
from pathlib import Path

import pytest

import shadowfill
from shadowfill.ir.graph import read_graph
from shadowfill.oracle.schedule import check_schedule

GRAPHS = Path(__file__).parents[2] / "benchmarks" / "graphs"
with (GRAPHS / "expected.tsv").open() as table:
    EXPECTED = list(csv.DictReader(table, delimiter="\t"))
SMALL = GRAPHS / "graph10.json"


@pytest.mark.parametrize("row", [*EXPECTED[:3], EXPECTED[-1]], ids=lambda row: row["file"])
def test_a_graph_gets_its_known_ii_with_a_proof(row, tmp_path):
    out = tmp_path / "out.json"
    (loop,) = shadowfill.solve(GRAPHS / row["file"], out, max_stages=int(row["max_stages"]), workers=2).loops
    assert (loop.status, loop.cycles, loop.lower_bound) == ("optimal", int(row["ii"]), int(row["ii"]))
    assert "pressure set" in loop.limited_by
    assert max(loop.details["res_mii"], loop.details["rec_mii"]) <= int(row["ii_without_limits"])
    written = read_graph(out.read_text(), "out.json")
    assert check_schedule(written.problem, written.schedule) == []
    assert list(loop.details["times"].values()) == list(written.schedule.times)


@pytest.mark.parametrize("scheduler", ["sms", "ims"])
@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_a_heuristic_is_no_better_than_the_optimum_or_says_why_it_failed(row, scheduler):
    (loop,) = shadowfill.solve(GRAPHS / row["file"], scheduler=scheduler, max_stages=3).loops
    if loop.cycles is None:
        assert (loop.status, "register pressure" in loop.reason) == ("unknown", True)
    else:
        assert loop.lower_bound <= int(row["ii"]) <= loop.cycles


def test_a_limit_that_nothing_meets_is_named_and_nothing_is_written(tmp_path):
    result = shadowfill.solve(SMALL, tmp_path / "out.json", limits={"fpr": 1})
    assert (result.exit_status, result.loops[0].details["too_small"]) == (1, ["fpr"])
    assert not list(tmp_path.iterdir())


def test_a_sweep_agrees_with_solving_at_each_limit():
    points = shadowfill.solve(SMALL, sweep="fpr", max_stages=3).loops[0].details["sweep"]
    assert points[0]["status"] == "infeasible"
    assert len(points) > 1
    for point in points:
        (loop,) = shadowfill.solve(SMALL, limits={"fpr": point["limit"]}, max_stages=3).loops
        assert (loop.status, loop.cycles) == (point["status"], point["cycles"])


def test_a_stored_schedule_is_the_baseline_and_a_broken_one_is_a_finding(tmp_path):
    out = tmp_path / "out.json"
    stored = shadowfill.solve(SMALL, out, scheduler="ims").loops[0].cycles
    assert shadowfill.analyze(out).loops[0].cycles == shadowfill.solve(out).loops[0].baseline_cycles == stored
    graph = json.loads(out.read_text())
    graph["schedule"]["times"] = dict.fromkeys(graph["schedule"]["times"], 0)
    out.write_text(json.dumps(graph))
    assert shadowfill.analyze(out).exit_status == 1
    assert shadowfill.solve(out, scheduler="ims").loops[0].baseline_cycles is None


def test_a_misspelt_limit_in_the_file_is_pointed_out(tmp_path):
    (graph := tmp_path / "g.json").write_text(SMALL.read_text().replace('"fpr": 7', '"fprs": 7'))
    assert "did you mean `fpr`?" in shadowfill.analyze(graph).loops[0].notes[-1]


def test_one_seed_and_one_worker_give_the_same_file_twice():
    assert len({shadowfill.solve(SMALL, workers=1, seed=3).text for _ in range(2)}) == 1


def test_a_listener_hears_progress_and_can_stop_the_search():
    heard, stop = [], threading.Event()

    def listener(news):
        heard.append(news)
        if news.cycles:
            stop.set()

    (loop,) = shadowfill.solve(GRAPHS / "graph22.json", max_stages=3, stop=stop, listener=listener).loops
    assert (loop.status, loop.cycles, loop.lower_bound) == ("feasible", heard[-1].cycles, heard[0].bound)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"timelimit": 1}, "did you mean `time_limit`?"),
        ({"time_limit": 0}, "--time-limit should be from"),
        ({"time_limit": float("nan")}, "--time-limit should be from"),
        ({"scheduler": "best"}, "--scheduler should be 'optimal'"),
        ({"max_stages": 0}, "--max-stages should be from 1"),
        ({"workers": 0}, "--workers should be from 1"),
        ({"limits": {"fpr": -1}}, "--limit fpr should be from 0"),
        ({"limits": {"fp": 4}}, "did you mean `fpr`?"),
        ({"sweep": "vgpr"}, "--sweep: there is no pressure set `vgpr`"),
        ({"loop": ".LBB0_2"}, "there is no loop `.LBB0_2`"),
        ({"rewrite": "live-reg"}, "takes LLVM IR"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(shadowfill.InputError) as caught:
        shadowfill.solve(SMALL, **options)
    assert message in str(caught.value)
