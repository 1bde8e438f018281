"""A few seeds of the long run in `solve_loops`."""

import re

from fuzz.random_loops import random_kernel
from fuzz.solve_loops import complaints_on_paths, differs, judge_mutant, judge_with_llvm, solved

import shadowfill
from shadowfill.flows.amdgpu import bounding
from shadowfill.ir.problem import Bound

SECONDS = 5


def test_random_loops_run_as_before_and_no_harmful_mutant_is_accepted():
    trials = [solved(seed, SECONDS) for seed in range(16)]
    for trial in trials:
        judge_mutant(trial, SECONDS)
    judge_with_llvm(trials)
    assert {trial.seed: trial.failures for trial in trials if trial.failures} == {}
    assert any(trial.tally["pipelined"] for trial in trials)
    assert any(differs(trial.before, trial.mutant) for trial in trials)


def test_a_single_trip_keeps_its_distance_from_an_mfma_before_the_loop():
    trial = solved(399, SECONDS)
    assert trial.tally["pipelined"] and not trial.failures


def test_a_load_that_overwrites_one_from_before_the_loop_needs_no_wait():
    trial = solved(5055, SECONDS)
    assert trial.tally["rewritten"] and not trial.failures


def test_a_half_that_a_packed_op_does_not_read_may_be_loading():
    assert not solved(110, SECONDS).failures


def test_a_bound_that_the_code_disproves_is_withdrawn(tmp_path, monkeypatch):
    monkeypatch.setattr(bounding, "lower_bounds", lambda problem: [Bound(10**6, "search", "a mistake")])
    (path := tmp_path / "loop.s").write_text(random_kernel(5055)[1])
    (loop,) = shadowfill.solve(path, time_limit=SECONDS).loops
    assert (loop.status, loop.lower_bound, loop.limited_by) == ("feasible", None, None)
    assert "this code disproves" in loop.notes[-1]


def test_llc_finds_missing_padding_on_the_paths_that_run():
    chip, text = random_kernel(399)
    assert not complaints_on_paths(text, text, chip)
    assert complaints_on_paths(text, re.sub(r"\ts_nop.*\n", "", text), chip)


def test_a_block_is_padded_against_itself_round_another_block():
    assert not solved(2672, SECONDS).failures
