"""Software-pipelined loops, held against a concrete run at every short trip count."""

from itertools import islice

import pytest
from pipelines import pipelined, plain, random_loop, run
from verdicts import outcome, verified

from shadowfill.benchmarks.mutation import mutants
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.targets.amdgpu.machine import load_machine


def runs(text):
    return [run(text, trips, seed=trips) for trips in range(1, 13)]


def part_of(text, part):
    lines = text.splitlines()
    kernel, epilogues, end = (lines.index(label) + 1 for label in ("loop:", "exit0:", "done:"))
    parts = {"prologue": (1, kernel), "kernel": (kernel, epilogues), "epilogues": (epilogues, end)}
    return range(*parts[part])


@pytest.mark.parametrize("floats", [False, True], ids=["integer", "float"])
@pytest.mark.parametrize("stages", [1, 2, 3, 4])
@pytest.mark.parametrize("seed", range(3))
def test_a_pipelined_loop_is_proved_for_all_trip_counts(seed, stages, floats):
    ops = random_loop(seed, stages, floats=floats)
    assert floats or runs(plain(ops)) == runs(pipelined(ops))
    assert outcome(plain(ops), pipelined(ops)) == "ok"


@pytest.mark.parametrize("part", ["prologue", "kernel", "epilogues"])
@pytest.mark.parametrize(("seed", "stages"), [(10, 2), (11, 3)])
def test_mutants_that_change_a_run_are_refuted(seed, stages, part):
    ops = random_loop(seed, stages)
    before, after = plain(ops), pipelined(ops)
    expected = runs(before)
    made = mutants(read_program(after), load_machine("gfx942"), seed, part_of(after, part))
    harmful = [*islice((mutant for mutant in made if runs(mutant.text) != expected), 8)]
    assert len(harmful) == 8
    assert [mutant for mutant in harmful if verified(before, mutant.text).verdict != "wrong"] == []


@pytest.mark.parametrize("exit", range(6))
def test_each_exit_needs_its_own_epilogue(exit):
    ops = random_loop(12, 3)
    after = pipelined(ops).replace(f"scc0 exit{exit}", f"scc0 exit{(exit + 1) % 6}")
    assert runs(after) != runs(plain(ops))
    assert verified(plain(ops), after).verdict == "wrong"


def loop(start, *body, end="s_nop 0"):
    test = "s_add_i32 s4, s4, -1 | s_cmp_lg_u32 s4, 0 | s_cbranch_scc1 top"
    return " | ".join([start, "top:", *body, test, end, "global_store_dword v0, v2, s[2:3] | s_endpgm"])


LOAD, STEP = "global_load_dword v1, v0, s[0:1]", "v_add_u32 v0, 4, v0"
SUM = "s_waitcnt vmcnt(0) | v_add_f32 v2, v2, v1"


def test_a_prefetch_past_the_last_trip_is_wrong():
    assert outcome(loop("s_nop 0", LOAD, SUM, STEP), loop(LOAD, SUM, STEP, LOAD)).startswith("wrong")


def test_a_fault_that_shows_only_after_many_trips_is_never_ok():
    chain = [f"v_mov_b32 v{number}, v{number + 1}" for number in range(2, 40)]
    before, after = (loop("s_nop 0", *chain, f"v_mov_b32 v40, {last}") for last in (1, 2))
    assert verified(before, after).verdict != "ok"
