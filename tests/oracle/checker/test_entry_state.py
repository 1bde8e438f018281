"""What a launch or a caller need not give: a full EXEC, dead lanes, a fresh VCCZ, a mode, idle counters."""

import pytest
from kernel_text import as_function, as_kernel
from verdicts import outcome, verified

STORE = "global_store_dword v0, v1, s[2:3]"
NARROW, WIDEN = "s_and_saveexec_b64 s[6:7], s[4:5]", "s_or_b64 exec, exec, s[6:7]"
WAKE, RESTORE = "s_or_saveexec_b64 s[8:9], -1", "s_mov_b64 exec, s[8:9]"
# Each leaves in v1 what it makes of the register that is filled in.
CROSSING = {
    "readlane": "v_readlane_b32 s0, {}, 5 | s_nop 4 | v_mov_b32 v1, s0",
    "readfirstlane": "v_readfirstlane_b32 s0, {} | s_nop 4 | v_mov_b32 v1, s0",
    "dpp": "v_mov_b32_dpp v1, {} row_shr:1 bound_ctrl:1",
    "bpermute": "ds_bpermute_b32 v1, v0, {} | s_waitcnt lgkmcnt(0)",
    "mfma": "v_mfma_f32_4x4x1_16b_f32 v[4:7], {}, v0, 0 | s_nop 7 | v_mov_b32 v1, v4",
}


def with_and_without_copy(use, start="v_mov_b32 v2, v0"):
    codes = (use.format("v2"), f"v_mov_b32 v3, v2 | s_nop 4 | {use.format('v3')}")
    return [f"{start} | s_nop 4 | {code} | v_mov_b32 v3, 0 | {STORE}" for code in codes]


def is_proved(wrap, before, after):
    return verified(wrap(before), wrap(after)).verdict == "ok"


@pytest.mark.parametrize("earlier", ["s_nop 0", f"{NARROW} | {STORE}"])
def test_a_kernel_may_start_with_lanes_off(earlier):
    before = f"s_mov_b64 s[6:7], exec | {earlier} | {WIDEN} | {STORE}"
    assert outcome(as_kernel(before), as_kernel(before.replace(WIDEN, "s_mov_b64 exec, -1"))) == "wrong value"
    assert is_proved(as_kernel, before, before.replace(WIDEN, "s_mov_b64 exec, s[6:7]"))


def test_the_mask_of_a_launch_is_no_constant_but_is_not_empty():
    before = f"v_mov_b32 v1, exec_hi | {STORE}"
    assert not is_proved(as_kernel, before, before.replace("exec_hi", "-1"))
    skipping = "s_cbranch_execz end | s_barrier | end:"
    assert is_proved(as_kernel, skipping, "s_barrier")
    assert not is_proved(as_function, skipping, "s_barrier")


@pytest.mark.parametrize("use", CROSSING.values(), ids=CROSSING)
def test_a_copy_has_only_the_lanes_that_are_on(use):
    before, after = with_and_without_copy(use)
    assert is_proved(as_kernel, before, after)
    assert not is_proved(as_function, before, after)
    assert not is_proved(as_kernel, f"{NARROW} | {before}", f"{NARROW} | {after}")
    assert is_proved(as_kernel, f"{NARROW} | {WIDEN} | {before}", f"{NARROW} | {WIDEN} | {after}")


@pytest.mark.parametrize("use", CROSSING.values(), ids=CROSSING)
@pytest.mark.parametrize("start", ["v_writelane_b32 v2, s1, 5", f"{WAKE} | v_mov_b32 v2, s1 | {RESTORE}"])
def test_a_kernel_may_keep_values_in_lanes_without_a_work_item(use, start):
    assert not is_proved(as_kernel, *with_and_without_copy(use, start))
    elsewhere = f"{start.replace('v2', 'v9')} | v_mov_b32 v2, v0"
    assert is_proved(as_kernel, *with_and_without_copy(use, elsewhere))


ELSE = f"{NARROW} | s_xor_b64 s[6:7], exec, s[6:7] | s_cbranch_execz other | {STORE} | other:"
INNER = "s_and_saveexec_b64 s[10:11], s[12:13] | s_or_b64 exec, exec, s[10:11]"
LEAVING = "top: | v_cmp_eq_u32 vcc, v0, v1 | s_or_b64 s[6:7], vcc, s[6:7] | s_andn2_b64 exec, exec, s[6:7]"


@pytest.mark.parametrize(
    ("start", "is_whole"),
    [
        (f"{ELSE} | s_andn2_saveexec_b64 s[6:7], s[6:7] | {INNER}", True),
        (f"{ELSE} | {INNER} | s_or_saveexec_b64 s[6:7], s[6:7] | s_xor_b64 exec, exec, s[6:7]", True),
        (f"s_mov_b64 s[6:7], 0 | {LEAVING} | s_cbranch_execnz top", True),
        (f"{LEAVING} | s_cbranch_execnz top", False),
        (f"{ELSE} | s_and_b64 exec, exec, s[12:13]", False),
        (f"{ELSE} | s_andn2_b64 exec, s[6:7], exec", False),
        (f"{ELSE} | s_mov_b32 s7, 0", False),
        (f"{NARROW} | s_cbranch_scc1 past | s_mov_b64 s[6:7], 0 | past:", False),
    ],
)
def test_the_lanes_of_a_launch_come_back_after_an_else_and_a_loop(start, is_whole):
    codes = with_and_without_copy(CROSSING["mfma"], f"{start} | {WIDEN} | v_mov_b32 v2, v0")
    assert is_proved(as_kernel, *codes) == is_whole


def test_a_mask_that_was_spilled_to_lanes_wakes_no_lane():
    spill = "v_writelane_b32 v9, s6, 0 | v_writelane_b32 v9, s7, 1 | s_mov_b64 s[6:7], -1"
    reload = "v_readlane_b32 s6, v9, 0 | v_readlane_b32 s7, v9, {}"
    for lane, expected in ((1, True), (2, False)):
        start = f"s_mov_b64 s[8:9], exec | {NARROW} | {spill} | {reload.format(lane)} | {WIDEN}"
        start += " | s_or_b64 exec, exec, s[8:9] | v_mov_b32 v2, v0"
        assert is_proved(as_kernel, *with_and_without_copy(CROSSING["mfma"], start)) == expected


@pytest.mark.parametrize(
    "write", ["v_writelane_b32 v4, s0, 5", "v_mfma_f32_4x4x1_16b_f32 v[4:7], v0, v1, 0 | s_nop 7"]
)
def test_a_function_leaves_its_callers_lanes_alone(write):
    clear = " | ".join(f"v_mov_b32 v{number}, 0" for number in range(4, 8))
    assert not is_proved(as_function, clear, f"{write} | {clear}")
    assert is_proved(as_function, clear, f"v_mov_b32 v4, v0 | {clear}")


def test_code_without_a_descriptor_may_be_the_end_of_a_kernel():
    before, after = with_and_without_copy(CROSSING["readlane"], "s_nop 0")
    assert outcome(f"{before} | s_endpgm", f"{after} | s_endpgm") != "ok"


@pytest.mark.parametrize(
    "write",
    [
        "s_mov_b32 vcc_lo, s4 | s_mov_b32 vcc_hi, s5",
        "v_cmp_eq_u32 vcc, v0, v1 | v_readfirstlane_b32 vcc_hi, v0",
        "s_load_dwordx2 vcc, s[0:1], 0 | s_waitcnt lgkmcnt(0)",
        "s_nop 0",
    ],
)
@pytest.mark.parametrize("use", [f"s_cbranch_vccz end | {STORE} | end:", f"v_mov_b32 v1, vccz | {STORE}"])
def test_vccz_is_stale_until_vcc_is_written_whole(write, use):
    refresh = "s_mov_b64 vcc, vcc | s_nop 7"
    before = f"{write} | {refresh} | {use}"
    assert not is_proved(as_kernel, before, f"{write} | s_nop 7 | {use}")
    assert is_proved(as_kernel, f"{write} | {refresh} | {refresh} | {use}", before)


def test_a_snippet_leaves_vccz_as_fresh_as_it_was():
    whole, halves = "s_mov_b64 vcc, s[4:5]", "s_mov_b32 vcc_lo, s4 | s_mov_b32 vcc_hi, s5"
    assert (outcome(whole, halves), outcome(halves, whole)) == ("wrong value", "ok")


def test_a_function_has_its_callers_mode():
    add = "v_add_f32 v0, v1, v2"
    for field in ("0, 2), 0", "4, 2), 3"):
        before = f"s_setreg_imm32_b32 hwreg(HW_REG_MODE, {field} | s_nop 1 | {add}"
        assert not is_proved(as_function, before, add)
    assert is_proved(as_function, "v_mul_f32 v0, -v1, v2", "v_mul_f32 v0, v1, -v2")


@pytest.mark.parametrize("wrap", [as_function, str])
@pytest.mark.parametrize(
    ("after", "expected"),
    [
        ("s_mov_b32 s0, 0 | v_mov_b32 v1, v0", "wrong waitcnt"),
        ("v_mov_b32 v1, v0 | s_waitcnt vmcnt(0) | s_mov_b32 s0, 0", "wrong waitcnt"),
        ("s_waitcnt vmcnt(1) | s_mov_b32 s0, 0 | v_mov_b32 v1, v0", "wrong waitcnt"),
        ("s_mov_b32 s0, 0 | s_waitcnt vmcnt(0) | v_mov_b32 v1, v0", "ok"),
    ],
)
def test_a_caller_may_leave_loads_in_flight(wrap, after, expected):
    assert outcome(wrap("s_waitcnt vmcnt(0) | v_mov_b32 v1, v0 | s_mov_b32 s0, 0"), wrap(after)) == expected


def test_scc_says_which_operand_a_scalar_minimum_took():
    assert outcome("s_min_u32 s0, s1, s2", "s_min_u32 s0, s2, s1") != "ok"
    assert outcome("v_min_i32 v0, v1, v2", "v_min_i32 v0, v2, v1") == "ok"
