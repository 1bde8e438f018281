"""Whole kernels whose loops have many blocks, or stand among branches and calls."""

import re
from itertools import islice
from pathlib import Path

import pytest
from fuzz.random_loops import random_kernel
from fuzz.solve_loops import differs
from kernel_text import as_kernel
from verdicts import outcome, verified

from shadowfill.benchmarks.mutation import mutants
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.budget import Budget
from shadowfill.oracle.checker import Rules, check, comparison, wave
from shadowfill.targets.amdgpu.machine import load_machine


def case(name):
    return (Path(__file__).parents[2] / "data" / "paths" / f"{name}.s").read_text()


def edited(text, old, new):
    assert old in text
    return text.replace(old, new, 1)


def is_proved(before, after, chip="gfx942"):
    programs = read_program(before), read_program(after)
    return check(*programs, load_machine(chip), Rules(), Budget.of(600), refutes=False).verdict == "ok"


def test_a_skip_is_dropped():
    before, after = case("skip_removed.before"), case("skip_removed.after")
    assert outcome(before, after) == "ok"
    assert (
        outcome(before, edited(after, "s_and_saveexec_b64 s[2:3], vcc", "s_mov_b64 s[2:3], exec"))
        == "wrong value"
    )


def test_the_skips_of_a_gather_are_dropped():
    before = case("big_pool")
    after = edited(before, "s_cbranch_execz .LBB0_5", "s_nop 0")
    after = edited(after, "s_cbranch_execz .LBB0_2", "s_nop 0")
    assert outcome(before, after) == "ok"
    assert verified(before, edited(after, "v_mov_b32_e32 v39, 0", "s_nop 0")).verdict != "ok"
    assert verified(before, edited(after, "s_or_b64 exec, exec, s[2:3]", "s_nop 0")).verdict != "ok"


def test_each_exit_in_the_middle_has_its_own_epilogue():
    before, after = case("exit_in_middle"), case("exit_in_middle.pipelined")
    assert outcome(before, after) == "ok"
    for old, new in (("exit0_7", "exit0"), ("exit2_7", "exit3_7"), ("exit3_7", "exit2")):
        wrong = edited(after, f"scc0 .Lshadowfill0_{old}", f"scc0 .Lshadowfill0_{new}")
        assert verified(before, wrong).verdict != "ok"


def test_an_if_else_that_has_rejoined_does_not_stop_renaming():
    before = case("diamond")
    after = edited(edited(before, "v[4:7], v1", "v[12:15], v1"), "v[4:5], v[6:7]", "v[12:13], v[14:15]")
    assert outcome(before, after) == "ok"
    narrowed = (edited(text, "s_or_b64 exec, exec, s[12:13]", "s_nop 0") for text in (before, after))
    assert verified(*narrowed).verdict != "ok"


def with_swapped_temporaries(text):
    others = {str(n): str(6 + (n - 2) % 8) for n in range(6, 14)}

    def swapped(match):
        return re.sub(r"\d+", lambda number: others.get(number[0], number[0]), match[0])

    start, end = text.index(".LBB1_2:"), text.index("s_cbranch_scc0 .LBB1_2")
    return text[:start] + re.sub(r"v\d+|v\[\d+:\d+\]", swapped, text[start:end]) + text[end:]


@pytest.mark.parametrize(
    ("old", "new", "is_free"),
    [
        ("s_endpgm", "s_endpgm", True),
        ("s_endpgm", "global_store_dword v[4:5], v6, off\ns_endpgm", True),
        ("s_endpgm", "global_store_dword v[4:5], v12, off\ns_endpgm", False),
        ("a[0:31], v2, v2", "a[0:31], v2, v13", False),
        ("v_lshl_add_u64 v[6:7], v[0:1]", "v_lshl_add_u64 v[6:7], v[6:7]", False),
        ("s_mov_b64 s[0:1], 0x60", "s_mov_b64 s[0:1], 0x60\ns_mov_b32 s30, s0", False),
        ("s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)", "s_nop 0", False),
        ("@rel32@lo+4", "@rel32@lo+8", False),
    ],
)
def test_a_callee_sees_only_what_it_reads(old, new, is_free):
    before = edited(case("call_after_loop"), old, new)
    assert (outcome(before, with_swapped_temporaries(before)) == "ok") == is_free


def around(loop, times):
    def filler(name):
        store = "s_and_saveexec_b64 s[10:11], vcc | s_cbranch_execz {0} | ds_write_b32 v0, v2 | {0}:"
        work = " | ".join(["v_mul_f32 v2, v0, v0", *["v_add_f32 v2, v2, v3"] * 15])
        return " | ".join(
            f"{work} | {store.format(f'{name}{at}')} | s_or_b64 exec, exec, s[10:11]" for at in range(times)
        )

    test = "s_sub_u32 s2, s2, 1 | s_cmp_lg_u32 s2, 0 | s_cbranch_scc1 top"
    return as_kernel(f"{filler('up')} | top: | {loop} | {test} | {filler('down')}")


def test_unchanged_code_is_not_run(monkeypatch):
    counts = []
    compute = wave.Wave.compute
    monkeypatch.setattr(wave.Wave, "compute", lambda *given: counts.append(1) or compute(*given))
    loops = "v_mul_f32 v2, v3, v3 | v_add_f32 v3, v2, v3", "v_mul_f32 v4, v3, v3 | v_add_f32 v3, v4, v3"
    work = []
    for times in (2, 20):
        counts.clear()
        assert is_proved(*(around(loop, times) for loop in loops))
        work.append(len(counts))
    assert 0 < work[1] <= work[0]
    assert not is_proved(around(loops[0], 2), around(loops[1].replace("v_add_f32 v3", "v_add_f32 v5"), 2))


@pytest.mark.parametrize(
    "use",
    [
        "s_and_saveexec_b64 s[10:11], vcc | v_mov_b32 v2, 0 | s_or_b64 exec, exec, s[10:11]",
        "s_and_saveexec_b64 s[10:11], vcc | v_mov_b32 v2, 0 | s_not_b64 exec, exec",
        "s_and_saveexec_b64 s[10:11], vcc | v_mov_b32 v2, 0 | s_nop 4 | v_mov_b32_dpp v2, v2 row_shr:1",
        "v_writelane_b32 v2, s0, 1",
        "v_cvt_pk_fp8_f32 v2, v0, v1",
    ],
)
@pytest.mark.parametrize("cut", ["s_nop 0", "again: | s_sub_u32 s2, s2, 1 | s_cbranch_scc1 again"])
def test_unchanged_code_that_overwrites_part_of_a_register_hides_no_difference(use, cut):
    filler = " | ".join(["v_add_f32 v3, v3, v3"] * 15)
    codes = (f"v_mov_b32 v2, {n} | {filler} | {use} | {cut} | s_nop 4 | ds_write_b32 v0, v2" for n in (1, 2))
    assert not is_proved(*map(as_kernel, codes))


def test_only_changed_functions_are_checked_and_each_only_once(monkeypatch):
    def file(*constants):
        kernels = (as_kernel(f"v_mov_b32 v1, {n} | ds_write_b32 v0, v2") for n in constants)
        return "".join(re.sub(r"\bk\b", f"k{at}", text) for at, text in enumerate(kernels))

    linted = []
    lint = comparison.lint
    monkeypatch.setattr(comparison, "lint", lambda *given: linted.append(given[2].name) or lint(*given))
    assert is_proved(file(41, 42, 43), file(41, 52, 43))
    assert is_proved(file(41, 42, 43), "\n" + file(41, 52, 53))
    assert linted == ["k1", "k2"]
    assert not is_proved(file(41, 42, 43), file(41, 52, 53).replace("v1, 52", "v2, 52"))


def test_a_proof_that_is_recalled_names_the_lines_of_its_own_file():
    load, store = "global_load_dwordx4 v[4:7], v0, s[0:1]", "global_store_dwordx4 v1, v[8:11], s[2:3]"
    before, after = as_kernel(f"{store} | {load}"), as_kernel(f"{load} | {store}")
    assumed = [verified("\n" * n + before, after, assume_no_alias=True).assumed for n in (0, 2)]
    assert assumed == [((7, 8),), ((9, 10),)]
    assert "memory" in outcome(before, after)


@pytest.mark.parametrize("seed", [3, 5])
def test_no_harmful_mutant_of_a_loop_of_many_blocks_is_accepted(seed):
    chip, text = random_kernel(seed, branches=True)
    lines = text.splitlines()
    loop = range(next(n for n, line in enumerate(lines) if "saveexec" in line), len(lines) - 20)
    made = mutants(read_program(text), load_machine(chip), seed, loop)
    harmful = [*islice((one for one in made if differs(text, one.text, may_drop_loads=True)), 6)]
    assert len(harmful) == 6
    assert [one for one in harmful if is_proved(text, one.text, chip)] == []
