"""Short rewrites, each legal one beside one that is not."""

import re
import struct

import pytest
from verdicts import outcome, verified

from shadowfill.benchmarks.verification import PAIRS, labelled_pairs

LOAD, STORE = "global_load_dword v1, v0, s[0:1]", "global_store_dword v0, v2, s[2:3]"
READ, WRITE = "ds_read_b32 v1, v0", "ds_write_b32 v3, v2"
VM, LGKM = "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)"
MULTIPLY_ADD = "v_mul_f32 v0, v1, v2 | v_add_f32 v0, v0, v3"


def pair(name):
    return [(PAIRS / f"{name}.{side}.s").read_text() for side in ("before", "after")]


@pytest.mark.parametrize("row", labelled_pairs(), ids=lambda row: row["name"])
def test_each_labelled_pair_gets_its_verdict(row):
    verdict, *kinds = outcome(*pair(row["name"]), mcpu=row["cpu"]).split()
    assert verdict == row["verdict"]
    assert row["kind"] in kinds if verdict == "wrong" else not kinds


def test_a_counterexample_can_be_worked_by_hand():
    before, after = "s_nop 0 | v_add_f32 v0, v1, v2", "s_nop 0 | v_mul_f32 v0, v1, v2"
    (finding,) = verified(before, after).findings
    assert finding.line == 2
    assert re.search(r"v0 at the end differs in lane \d+", finding.message)
    x, y, old, new = (
        struct.unpack(">f", bytes.fromhex(digits))[0] for digits in re.findall(r"0x(\w{8})", finding.message)
    )
    assert (old, new) == (x + y, x * y)
    assert old != new


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        ("s_movk_i32 s0, 0xfff0", "s_mov_b32 s0, -16", "ok"),
        ("s_movk_i32 s0, 0xfff0", "s_mov_b32 s0, 0xfff0", "wrong"),
        ("s_addk_i32 s0, 0xff00", "s_sub_u32 s0, s0, 256", "ok"),
        ("s_lshl_b32 s0, s0, 37", "s_mulk_i32 s0, 32", "ok"),
        ("s_lshr_b32 s0, s0, 5", "s_ashr_i32 s0, s0, 5", "wrong"),
        ("s_cmp_eq_u32 s2, 0 | s_cselect_b32 s0, 3, 4", "s_cmp_lg_u32 s2, 0 | s_cselect_b32 s0, 4, 3", "ok"),
        ("s_cmp_eq_u32 s2, 0 | s_cselect_b32 s0, s2, 0", "s_mov_b32 s0, 0", "ok"),
        ("s_cselect_b32 s0, s2, s3", "s_cselect_b32 s0, s3, s2", "wrong"),
    ],
)
def test_scalar_shifts_selects_and_short_constants(before, after, verdict):
    resetting_scc = " | s_cmp_eq_u32 s1, 0"
    assert verified(before + resetting_scc, after + resetting_scc).verdict == verdict


def test_opcodes_that_are_not_modelled_refute_nothing():
    (finding,) = verified("v_cubeid_f32 v0, v1, v2, v3", "v_cubeid_f32 v0, v2, v1, v3").findings
    assert "not proved to be the original's: the meaning of v_cubeid_f32" in finding.message
    assert outcome("v_exp_f32 v0, v1", "v_log_f32 v0, v1") == "wrong value"


@pytest.mark.parametrize(
    ("after", "off", "fast"),
    [
        ("v_fma_f32 v0, v1, v2, v3", "wrong value", "ok"),
        ("v_fma_f32 v0, v1, v2, -v3", "wrong value", "wrong value"),
        ("v_fma_f32 v0, v1, v2, v3 clamp", "wrong value", "wrong value"),
        ("v_fma_f32 v0, v1, v3, v2", "wrong value", "wrong value"),
    ],
)
def test_contraction_needs_the_option_and_allows_nothing_more(after, off, fast):
    assert outcome(MULTIPLY_ADD, after) == off
    assert outcome(MULTIPLY_ADD, after, fp_contract="fast") == fast


def test_a_scratch_register_is_free_only_once_the_program_ends():
    before = f"v_add_u32 v2, v4, v5 | {STORE}"
    after = "v_add_u32 v9, v5, v4 | global_store_dword v0, v9, s[2:3]"
    assert outcome(before, after) == "wrong value"
    assert outcome(f"{before} | s_endpgm", f"{after} | s_endpgm") == "ok"


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (f"{STORE} | s_endpgm", "s_endpgm", "wrong memory"),
        (f"{STORE} | s_endpgm", f"{STORE} | {STORE} | s_endpgm", "wrong memory"),
        (f"{STORE} | s_endpgm", f"{STORE} offset:4 | s_endpgm", "wrong memory"),
        ("s_endpgm", f"{LOAD} | s_endpgm", "wrong memory"),
        (f"{LOAD} | s_endpgm", "s_endpgm", "ok"),
        ("s_barrier | s_endpgm", "s_endpgm", "wrong memory"),
        (f"{WRITE} | {LOAD} | s_endpgm", f"{LOAD} | {WRITE} | s_endpgm", "ok"),
        (f"s_barrier | {WRITE} | s_endpgm", f"{WRITE} | s_barrier | s_endpgm", "wrong memory"),
        (f"{READ} | {LGKM} | s_barrier", f"s_barrier | {READ} | {LGKM}", "wrong memory"),
        (f"{WRITE} | {LGKM} | s_barrier", f"{WRITE} | s_barrier | {LGKM}", "wrong waitcnt"),
        (f"{LOAD} | {VM}", LOAD, "wrong waitcnt"),
    ],
)
def test_accesses_and_barriers(before, after, expected):
    assert outcome(before, after) == expected


@pytest.mark.parametrize(
    ("earlier", "expected"),
    [
        ("s_nop 0", "ok"),
        (".p2align 5, , 4", "ok"),
        (".p2align 5, 0x7e", "wrong memory"),
        (f"{STORE} | {VM}", "wrong memory"),
    ],
)
def test_a_global_load_rises_above_a_barrier_only_if_nothing_can_have_written(earlier, expected):
    before, after = (f"{earlier} | {code} | {VM}" for code in (f"s_barrier | {LOAD}", f"{LOAD} | s_barrier"))
    assert outcome(before, after) == expected


def test_what_is_assumed_not_to_overlap_is_listed():
    before, after = f"{STORE} | s_nop 0 | {LOAD} | {VM}", f"{LOAD} | s_nop 0 | {STORE} | {VM}"
    assert outcome(before, after) == "wrong memory"
    result = verified(before, after, assume_no_alias=True)
    assert (result.verdict, result.assumed) == ("ok", ((1, 3),))


@pytest.mark.parametrize("name", ["lds_raw_bad", "lds_overlap_bad", "barrier_load_bad", "barrier_wait_bad"])
def test_assuming_no_alias_excuses_neither_one_address_nor_a_barrier(name):
    assert verified(*pair(name), assume_no_alias=True).verdict == "wrong"


def test_only_faults_that_the_original_lacks_count():
    hasty = f"{READ} | v_mov_b32 v2, v1"
    assert outcome(hasty, f"s_nop 0 | {hasty}") == "ok"
    assert outcome(f"{READ} | {LGKM} | v_mov_b32 v2, v1", f"{hasty} | {LGKM}") == "wrong waitcnt"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("v_add_f32_e64 v1, s0, v2 | v_mov_b32 v2, v1 | v_mov_b32 v1, 0", "wrong value"),
        ("v_add_f32_e64 v2, s0, s1", "wrong encoding"),
        ("v_mov_b32 v2, s0 | v_add_f32 v2, s1, v2", "ok"),
    ],
)
def test_the_constant_bus(after, expected):
    assert outcome("v_mov_b32 v2, s1 | v_add_f32 v2, s0, v2", after) == expected


def branchy(test, branch, first, second):
    return f"{test} | {branch} other | {first} | s_branch end | other: | {second} | end: | {STORE} | s_endpgm"


@pytest.mark.parametrize(
    ("test", "branch", "is_exchanged", "expected"),
    [
        ("s_cmp_lt_i32 s4, s5", "s_cbranch_scc0", True, "ok"),
        ("s_cmp_ge_i32 s4, s5", "s_cbranch_scc0", False, "ok"),
        ("s_cmp_gt_i32 s5, s4", "s_cbranch_scc1", False, "ok"),
        ("s_cmp_lt_i32 s4, s5", "s_cbranch_scc0", False, "wrong value"),
        ("s_cmp_le_i32 s4, s5", "s_cbranch_scc1", False, "wrong value"),
        ("s_cmp_lt_u32 s4, s5", "s_cbranch_scc1", False, "wrong value"),
    ],
)
def test_branches_may_be_turned_round(test, branch, is_exchanged, expected):
    arms = ["v_mov_b32 v2, 1", "v_mov_b32 v2, 2"]
    before = branchy("s_cmp_lt_i32 s4, s5", "s_cbranch_scc1", *arms)
    assert outcome(before, branchy(test, branch, *arms[:: -1 if is_exchanged else 1])) == expected


def test_lanes_that_are_off_keep_their_value():
    off, on = "s_and_saveexec_b64 s[6:7], s[4:5]", "s_mov_b64 exec, s[6:7]"
    before = f"{off} | v_mov_b32 v2, 1 | {on} | {STORE} | s_endpgm"
    renamed = f"{off} | v_mov_b32 v9, 1 | {on} | global_store_dword v0, v9, s[2:3] | s_endpgm"
    assert outcome(before, renamed) == "wrong value"
    assert outcome(before, f"v_mov_b32 v9, v2 | {renamed}") == "ok"


def test_a_store_is_held_to_its_lanes():
    before = f"s_mov_b64 exec, s[4:5] | {STORE} | s_endpgm"
    assert outcome(before, before.replace("s_mov_b64 exec,", "s_and_b64 exec, s[6:7],")) == "wrong value"
