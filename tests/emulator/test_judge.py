from pathlib import Path

import pytest

import shadowfill.benchmarks
from shadowfill.emulator import Judge, NotEmulated

PAIRS = Path(shadowfill.benchmarks.__file__).parent / "pairs"
LOOP = """
s_load_dword s2, s[0:1], 0
v_lshlrev_b32 v1, 2, v0
s_waitcnt lgkmcnt(0)
top:
global_load_dword v2, v1, s[4:5]
global_load_dword v7, v1, s[4:5] offset:512
ds_read_b32 v3, v1
s_waitcnt vmcnt(0) lgkmcnt(0)
v_fma_f32 v4, v2, v3, v4
scratch_store_dword off, v4, off offset:8
ds_write_b32 v1, v4 offset:256
s_waitcnt lgkmcnt(0)
s_barrier
s_sub_u32 s2, s2, 1
s_cmp_lg_u32 s2, 0
s_cbranch_scc1 top
global_store_dword v1, v4, s[6:7]
s_endpgm
"""


@pytest.mark.parametrize(
    "name",
    [
        "barrier_load",
        "barrier_wait",
        "carried",
        "clamp",
        "const_splat",
        "exec",
        "fuse",
        "lds_mayalias",
        "lds_overlap",
        "lds_raw",
        "m0",
        "neg_lanes",
        "opsel_clobber",
        "opsel_cycle",
        "pkmov",
        "raw",
        "sgpr_pair",
        "unfuse",
        "vcc",
        "wait_dma",
        "wait_ds_count",
        "wait_smem",
        "wait_use",
        "war",
    ],
)
def test_a_labelled_pair_differs_only_if_it_is_wrong(name):
    for label in ("bad", "ok"):
        before, after = ((PAIRS / f"{name}_{label}.{side}.s").read_text() for side in ("before", "after"))
        assert bool(Judge.guessing(before).opinion(after).difference) == (label == "bad")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("v2, v3, v4", "v3, v2, v4", ""),
        ("scratch_store_dword off, v4, off offset:8", "", ""),
        ("vmcnt(0) ", "vmcnt(1) ", ""),
        ("vmcnt(0) ", "vmcnt(2) ", "still being loaded"),
        ("s_waitcnt lgkmcnt(0)\ntop", "top", ""),
        ("s_waitcnt lgkmcnt(0)\ns_barrier", "s_barrier", "passes a barrier"),
        ("v_fma_f32 v4, v2, v3, v4", "v_mul_f32 v2, v2, v3\nv_add_f32 v4, v2, v4", "stores something else"),
        ("top:\n", "ds_read_b32 v3, v1\ns_waitcnt lgkmcnt(0)\ntop:\n", "loads what the original does not"),
        ("global_load_dword v7, v1, s[4:5] offset:512", "", "leaves out a load"),
        ("s2, s2, 1", "s2, s2, 0", "does not end"),
        ("s_cmp_lg_u32 s2, 0", "s_cmp_gt_u32 s2, 1", "in 2 trips"),
    ],
)
def test_an_edit_of_a_loop(old, new, cause):
    assert old in LOOP
    found = Judge.counting(LOOP, [1, 2]).opinion(LOOP.replace(old, new), may_drop_loads=False).difference
    assert cause in found and bool(found) == bool(cause)


def test_the_originals_own_hazards_are_listed():
    assert Judge.counting(LOOP, [2]).hazards == []
    (hazard,) = Judge.counting(LOOP.replace("vmcnt(0) ", ""), [1]).hazards
    assert hazard == "line 10: `v_fma_f32 v4, v2, v3, v4` touches a register that is still being loaded"


@pytest.mark.parametrize("line", ["v_cubeid_f32 v0, v1, v2, v3", "buffer_load_dword v0, v1, s[0:3], 0 idxen"])
def test_what_is_not_known_is_not_guessed(line):
    with pytest.raises(NotEmulated, match="line 1"):
        Judge.guessing(line)
