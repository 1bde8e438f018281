"""Skips that are dropped, masks as values, and work that crosses a branch region."""

import pytest
from kernel_text import as_function, as_kernel
from verdicts import outcome, verified

IF = "v_cmp_lt_u32 vcc, v0, v1 | s_and_saveexec_b64 s[6:7], vcc"
END_IF = "s_or_b64 exec, exec, s[6:7]"
STORE = "s_waitcnt 0 | s_nop 15 | global_store_dword v0, v2, s[2:3]"
LOAD = "global_load_dwordx4 v[8:11], v0, s[2:3]"
SCALAR_USE = "s_nop 7 | v_add_u32 v2, s8, v2"


def with_and_without_skip(region, later="s_nop 0", wrap=as_kernel):
    skips = ("s_cbranch_execz join", "s_nop 0")
    return [
        wrap(f"s_waitcnt 0 | {IF} | s_nop 7 | {skip} | {region} | join: | {END_IF} | {later} | {STORE}")
        for skip in skips
    ]


@pytest.mark.parametrize("wrap", [as_kernel, as_function])
@pytest.mark.parametrize(
    "region",
    [
        "v_add_u32 v2, v2, v3",
        "global_load_dword v2, v0, s[2:3]",
        "ds_read_b32 v3, v0 | s_waitcnt lgkmcnt(0) | global_atomic_add v0, v3, s[2:3]",
        "ds_write_b32 v0, v1",
        "v_mov_b32_dpp v2, v3 row_shr:1",
    ],
)
def test_a_skip_of_masked_work_may_go_or_come(region, wrap):
    before, after = with_and_without_skip(region, wrap=wrap)
    assert (outcome(before, after), outcome(after, before)) == ("ok", "ok")


@pytest.mark.parametrize(
    ("region", "use"),
    [
        ("s_add_u32 s8, s8, 1", SCALAR_USE),
        ("v_cmp_eq_u32 s[8:9], v2, v3", SCALAR_USE),
        ("v_add_co_u32 v3, s[8:9], v2, v3", SCALAR_USE),
        ("v_readfirstlane_b32 s8, v3", SCALAR_USE),
        ("v_readlane_b32 s8, v3, 5", SCALAR_USE),
        ("v_cmp_eq_u32 vcc, v2, v3", "s_nop 7 | v_cndmask_b32 v2, v2, v3, vcc"),
        ("v_writelane_b32 v3, s9, 5", "v_add_u32 v2, v3, v2"),
        ("v_mfma_f32_4x4x1_16b_f32 v[4:7], v0, v1, 0", "s_nop 7 | v_add_u32 v2, v4, v2"),
        ("s_mov_b32 m0, 64", "s_nop 7 | v_add_u32 v2, m0, v2"),
        ("s_mov_b64 exec, s[6:7] | v_mov_b32 v3, 1", "v_add_u32 v2, v3, v2"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1", "s_nop 7 | v_add_f32 v2, v3, v2"),
    ],
)
def test_what_ignores_the_mask_must_be_dead_behind_a_dropped_skip(region, use):
    assert outcome(*with_and_without_skip(region)) == "ok"
    assert verified(*with_and_without_skip(region, use)).verdict != "ok"


@pytest.mark.parametrize(
    "region",
    [
        "s_barrier",
        "s_load_dword s8, s[2:3], 0",
        "s_store_dword s8, s[2:3], 0",
        "buffer_inv sc1",
        "s_sendmsg sendmsg(MSG_INTERRUPT)",
        "ds_append v3",
        "s_mov_b64 exec, s[6:7] | ds_write_b32 v0, v1",
        "s_not_b64 exec, exec | ds_write_b32 v0, v1",
        "s_endpgm",
        "v_novel v3, v0",
    ],
)
def test_what_happens_without_a_lane_keeps_its_skip(region):
    assert verified(*with_and_without_skip(region)).verdict != "ok"


def test_a_dropped_skip_keeps_the_wait_that_it_skipped():
    region = "global_store_dword v0, v3, s[4:5] | s_waitcnt vmcnt(0)"
    before, after = with_and_without_skip(region, "s_barrier")
    assert outcome(before, after) == "ok"
    assert outcome(before, after.replace("s_waitcnt vmcnt(0)", "s_nop 0")) == "wrong waitcnt"


@pytest.mark.parametrize("regions", [1, 7])
def test_a_wait_may_not_move_behind_a_skip(regions):
    def text(inside, outside):
        skips = (
            f"s_cbranch_execz j{at} | {inside} | j{at}: | s_lshl_b64 exec, exec, 1" for at in range(regions)
        )
        return as_kernel(f"ds_write_b32 v0, v1 | {IF} | {' | '.join(skips)} | {outside} | s_barrier")

    wait = "s_waitcnt lgkmcnt(0)"
    assert outcome(text(wait, "s_nop 0"), text("s_nop 0", wait)) == "ok"
    assert outcome(text("s_nop 0", wait), text(wait, "s_nop 0")) == "wrong waitcnt"
    assert outcome(text(wait, "s_nop 0"), text(f"s_nop 0 | {wait}", "s_nop 1")) == "ok"


def test_an_access_behind_a_skip_does_not_count_for_a_later_wait():
    def text(skip):
        code = f"ds_write_b32 v0, v1 | {IF} | {skip} | ds_write_b32 v0, v2 | join: | {END_IF}"
        return as_kernel(f"{code} | s_waitcnt lgkmcnt(1) | s_barrier")

    assert outcome(text("s_cbranch_execz join"), text("s_nop 0")) == "ok"
    assert outcome(text("s_nop 0"), text("s_cbranch_execz join")) != "ok"


NESTED = (
    f"{IF} | s_xor_b64 s[6:7], exec, s[6:7] | s_cbranch_execz other | v_mov_b32 v4, 1"
    " | s_and_saveexec_b64 s[8:9], s[10:11] | s_cbranch_execz inner | ds_read_b32 v4, v0 | inner:"
    " | s_or_b64 exec, exec, s[8:9] | other: | s_andn2_saveexec_b64 s[6:7], s[6:7] | s_cbranch_execz join"
    f" | s_waitcnt 0 | v_mov_b32 v4, 2 | join: | {END_IF} | s_waitcnt 0 | v_mov_b32 v2, v4 | {STORE}"
)
AS_VALUES = (
    "s_mov_b64 s[20:21], exec | v_cmp_lt_u32 s[22:23], v0, v1 | s_and_b64 s[24:25], s[10:11], s[22:23]"
    " | s_andn2_b64 s[26:27], s[20:21], s[22:23] | s_mov_b64 exec, s[22:23] | v_mov_b32 v5, 1"
    " | s_mov_b64 exec, s[24:25] | ds_read_b32 v5, v0 | s_mov_b64 exec, s[26:27] | s_waitcnt 0"
    f" | v_mov_b32 v5, 2 | s_mov_b64 exec, s[20:21] | v_mov_b32 v2, v5 | {STORE}"
)


@pytest.mark.parametrize("start", ["s_nop 0", "s_and_b64 exec, exec, s[12:13]"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("s[24:25], s[10:11], s[22:23]", "s[24:25], s[10:11], s[20:21]"),
        ("s_andn2_b64 s[26:27]", "s_and_b64 s[26:27]"),
        ("exec, s[20:21]", "exec, s[22:23]"),
        ("s_mov_b64 exec, s[24:25]", "s_nop 0"),
    ],
)
def test_masks_are_compared_as_sets_of_lanes(start, old, new):
    before = as_kernel(f"{start} | {NESTED}")
    assert outcome(before, as_kernel(f"{start} | {AS_VALUES}")) == "ok"
    assert verified(before, as_kernel(f"{start} | {AS_VALUES.replace(old, new)}")).verdict != "ok"


GATHER = "global_load_dword v4, v0, s[2:3] | s_waitcnt vmcnt(0)"
ADDRESS = (
    "v_mad_i64_i32 v[6:7], s[8:9], v4, s1, 0 | v_add_co_u32 v6, vcc, v6, v1 | s_nop 1"
    " | v_addc_co_u32 v7, vcc, v7, v3, vcc | v_cmp_lt_u32 vcc, 9, v4 | s_nop 1"
    " | v_cndmask_b32 v6, v6, v0, vcc"
)
NARROW = "s_and_saveexec_b64 s[6:7], s[4:5]"


def gathers(address, use="global_load_dword v2, v[6:7], off"):
    renamed = f"{NARROW} | {GATHER} | {END_IF} | {address} | s_nop 7 | {NARROW}".replace("v4", "v5")
    before = f"{NARROW} | s_cbranch_execz join | {GATHER} | {address} | s_nop 7"
    return [as_kernel(f"{code} | {use} | join: | {END_IF} | {STORE}") for code in (before, renamed)]


def test_a_temporary_may_be_computed_in_more_lanes_than_read_it():
    assert outcome(*gathers(ADDRESS)) == "ok"


@pytest.mark.parametrize(
    ("address", "use"),
    [
        ("v_mov_b32_dpp v6, v4 row_shr:1 bound_ctrl:1", "v_mov_b32 v2, v6"),
        ("v_readfirstlane_b32 s8, v4", "v_mov_b32 v2, s8"),
        ("v_cmp_lt_u32 s[8:9], 9, v4", "v_mov_b32 v2, s8"),
        ("v_add_co_u32 v6, s[8:9], 9, v4", "v_mov_b32 v2, s8"),
        ("v_cmp_lt_u32 s[8:9], 9, v4 | s_lshl_b64 s[8:9], s[8:9], 1", "v_cndmask_b32 v2, v2, v0, s[8:9]"),
        ("v_mbcnt_lo_u32_b32 v6, exec_lo, 0", "v_mov_b32 v2, v6"),
        ("v_add_u32 v2, v4, v2", "s_nop 0"),
    ],
)
def test_but_not_where_another_lane_sees_it(address, use):
    assert verified(*gathers(address, use)).verdict != "ok"


def uniform(arm="v_mul_f32 v2, v2, v3", test="scc1", label="join"):
    return f"s_cmp_eq_u32 s{len(label)}, 0 | s_cbranch_{test} {label} | {arm} | {label}:"


def test_a_load_and_another_region_may_cross_a_uniform_branch():
    other, use = uniform("v_add_u32 v5, 1, v5", label="later"), "s_waitcnt 0 | v_fma_f32 v2, v2, v8, v5"
    before = as_kernel(f"{uniform()} | {other} | {LOAD} | {use} | {STORE}")
    assert outcome(before, as_kernel(f"{LOAD} | {other} | {uniform()} | {use} | {STORE}")) == "ok"
    inverted = as_kernel(f"{LOAD} | {other} | {uniform(test='scc0')} | {use} | {STORE}")
    assert outcome(before, inverted) == "wrong value"


@pytest.mark.parametrize("arm", ["global_store_dword v0, v1, s[2:3]", "s_barrier", "v_mov_b32 v0, v1"])
def test_a_load_may_not_cross_what_it_depends_on_in_a_region(arm):
    use = f"s_waitcnt 0 | v_mul_f32 v2, v2, v8 | {STORE}"
    codes = (f"{STORE} | {code} | {use}" for code in (f"{uniform(arm)} | {LOAD}", f"{LOAD} | {uniform(arm)}"))
    assert verified(*map(as_kernel, codes)).verdict == "wrong"


@pytest.mark.parametrize("arm", [LOAD, "ds_write_b32 v0, v1", "s_barrier"])
def test_an_access_keeps_the_condition_of_its_region(arm):
    assert outcome(as_kernel(uniform(arm)), as_kernel(f"s_nop 0 | {uniform(arm)}")) == "ok"
    assert verified(as_kernel(uniform(arm)), as_kernel(f"{arm} | {uniform('s_nop 0')}")).verdict == "wrong"
