import json
import re
from dataclasses import replace
from pathlib import Path

import pytest

import shadowfill
from shadowfill.heuristics.ims import iterative_schedule

ROOT = Path(__file__).parents[2]
GRAPH = ROOT / "benchmarks/graphs/graph10.json"
SNIPPET = "v_mul_f32 v1, v0, v0\nv_add_f32 v2, v1, v0\n"


def test_the_example_in_the_docs_passes():
    example = re.search(r"```python\n(.*?)```", (ROOT / "docs/audit.md").read_text(), re.S)[1]
    names = {}
    exec(example, names)
    tests = [function for name, function in names.items() if name.startswith("test_")]
    assert tests
    for test in tests:
        test()


def test_an_illegal_schedule_is_shrunk_to_a_few_ops():
    def all_at_once(problem):
        return shadowfill.Schedule(ii=50, times=(0,) * len(problem.ops))

    result = shadowfill.audit(all_at_once, generate=3, workers=1)
    (group,) = result.groups
    assert (result.exit_status, group.count, group.example.kind) == (1, 3, "schedule")
    assert len(json.loads(group.test)["ops"]) <= 3


def test_a_slow_schedule_is_a_miss_against_the_known_optimum():
    def slow(problem):
        return iterative_schedule(replace(problem, max_stages=1, limits={}))

    problem = replace(shadowfill.analyze(GRAPH).loops[0].problem, limits={})
    (function,) = shadowfill.audit(slow, problem, workers=1).functions
    figures = function.figures
    assert figures["status"] == "optimal"
    assert [each.gain for each in function.findings] == [figures["cycles"] - figures["best_cycles"]]


@pytest.mark.parametrize(
    ("heuristic", "cause"),
    [
        (lambda _: 1 / 0, "crash-ZeroDivisionError"),
        (lambda _: [0], "crash-result"),
        (lambda _: None, "gave-up"),
    ],
)
def test_a_scheduler_that_gives_no_schedule(heuristic, cause):
    assert [each.cause for each in shadowfill.audit(heuristic, GRAPH, workers=1).findings] == [cause]


@pytest.mark.parametrize(
    ("rewriter", "verdict"),
    [
        (lambda text: text.replace("v1, v0\n", "v0, v1\n"), "ok"),
        (lambda text: text.replace("add", "sub"), "wrong"),
    ],
)
def test_a_rewriter_of_assembly_is_verified(tmp_path, rewriter, verdict):
    (tmp_path / "k.s").write_text(SNIPPET)
    assert shadowfill.audit(rewriter, tmp_path, role="rewriter", mcpu="gfx942", workers=1).verdict == verdict
