"""Spills leave a loop where a register is free or one instruction makes the value. Near misses do not."""

import pytest
from fuzz.solve_loops import differs
from fuzz.wasteful_loops import lean_texts
from lean_loops import changed, in_loop, kernel, lean, verdict

from shadowfill.toolchain.hazard_judge import new_complaints

SPILL = "scratch_store_dword off, v3, off offset:4"
RELOAD = "scratch_load_dword v4, off, off offset:4; v_add_u32_e32 v2, v4, v2"
CARRIED = f"{RELOAD}; v_add_u32_e32 v3, v2, v4; {SPILL}"
# It needs all of five VGPRs at once.
CROWD = """v_xor_b32_e32 v4, v0, v2; v_add3_u32 v2, v2, v4, v1; v_xor_b32_e32 v2, v3, v2"""
FULL = {"vgpr": 5, "agpr": 0}


def test_a_reload_of_what_does_not_change_leaves_the_loop():
    after, removed = lean(kernel(RELOAD, SPILL))
    assert (removed, in_loop(after)["scratch_load_dword"]) == ({"spills": 1}, 0)


def test_a_value_spilled_within_an_iteration_is_held_and_other_waits_count_anew():
    body = f"""global_load_dword v5, v1, s[4:5]; v_mul_u32_u24_e32 v3, 3, v2; {SPILL}
        v_add_u32_e32 v3, v5, v2; v_xor_b32_e32 v2, v3, v2; {RELOAD}"""
    text = kernel(body)
    assert "vmcnt(1)" in text
    after, removed = lean(text)
    assert removed == {"spills": 2}
    assert "scratch" not in after.partition(".rodata")[0]


def test_a_slot_that_carries_a_value_round_the_loop_becomes_a_register():
    text = kernel(CARRIED, SPILL)
    after, removed = lean(text)
    assert (removed, after.count("scratch_store")) == ({"spills": 2}, 1)
    head, _, tail = text.rpartition(SPILL + "\n")
    assert verdict(text, head + tail) != "ok"


def test_a_slot_that_is_read_after_the_loop_is_stored_there():
    text = kernel(CARRIED, SPILL, RELOAD)
    after, _ = lean(text)
    assert not any("scratch" in name for name in in_loop(after))
    head, _, tail = after.rpartition("scratch_store_dword")
    assert verdict(text, f"{head}; {tail}") != "ok"


def test_a_reload_that_only_gives_a_register_its_value_back_needs_no_other():
    body = "v_add_u32_e32 v2, v3, v2; v_lshlrev_b32_e32 v3, 1, v2; v_xor_b32_e32 v2, v3, v2"
    after, removed = lean(kernel(f"{body}; {RELOAD.partition(';')[0].replace('v4', 'v3')}", SPILL))
    assert (removed, "scratch_load" in after) == ({"spills": 1}, False)


def test_a_reload_with_no_register_to_stay_in_is_computed_again():
    before = f"v_or_b32_e32 v3, 48, v1; {SPILL}; v_mov_b32_e32 v3, 1"
    text = kernel(f"{RELOAD}; {CROWD}", before, vgprs=8)
    after, removed = lean(text, limits=FULL)
    assert (removed, in_loop(after)["v_or_b32"]) == ({"reloads": 1}, 1)
    head, _, tail = after.rpartition(", 48, v1")
    assert verdict(text, f"{head}, 32, v1{tail}") != "ok"


def test_an_invariant_is_computed_again_so_that_a_spill_can_have_its_register():
    before = f"v_mul_u32_u24_e32 v3, v2, v3; {SPILL}; v_or_b32_e32 v3, 48, v1"
    after, removed = lean(kernel(f"{RELOAD}; {CROWD}", before, vgprs=8), limits=FULL)
    assert (removed, in_loop(after)["v_or_b32"], in_loop(after)["scratch_load_dword"]) == (
        {"reloads": 1},
        1,
        0,
    )


LANES = """s_mul_i32 s6, s2, 3; v_writelane_b32 v7, s6, 1; v_readlane_b32 s6, v7, 0; v_add_u32_e32 v2, s6, v2
    v_readlane_b32 s6, v7, 1; v_xor_b32_e32 v2, s6, v2"""


def test_sgprs_leave_the_lanes_of_a_vgpr():
    text = kernel(LANES, "s_movk_i32 s9, 99; v_writelane_b32 v7, s9, 0")
    after, removed = lean(text)
    assert removed == {"spills": 3}
    assert not any("lane" in name for name in in_loop(after))
    assert verdict(text, changed(after, "v7, s9, 0", "v7, s9, 1")) != "ok"


@pytest.mark.parametrize(
    "use", ["v_xor_b32_e32 v2, v7, v2", "v_readlane_b32 s7, v7, s2; v_xor_b32_e32 v2, s7, v2"]
)
def test_lanes_that_are_read_in_another_way_are_no_slots(use):
    before = "v_mov_b32_e32 v7, 0; v_writelane_b32 v7, s4, 0"
    text = kernel(LANES, before, use)
    assert not any("spills" in removed for _, removed in lean_texts(text))
    held = changed(
        changed(text, "v_writelane_b32 v7, s6, 1", "s_mov_b32 s8, s6"),
        "v_readlane_b32 s6, v7, 1",
        "s_mov_b32 s6, s8",
    )
    assert verdict(text, held) != "ok"


def through_buffer(*edit):
    start = """s_mov_b64 s[14:15], s[2:3]; s_mov_b64 s[12:13], s[0:1]; s_add_u32 s12, s12, s5
        s_addc_u32 s13, s13, 0; s_mov_b64 s[0:1], 0"""
    store, load = (
        f"buffer_{verb}, off, s[12:15], 0 offset:4" for verb in ("store_dword v3", "load_dword v4")
    )
    fields = """user_sgpr_private_segment_buffer 1; user_sgpr_count 4
        system_sgpr_private_segment_wavefront_offset 1"""
    text = kernel(f"{load}; v_add_u32_e32 v2, v4, v2", store, chip="gfx90a", start=start, more=fields)
    text = changed(text, *edit) if edit else text
    return text, changed(text, load, "v_mov_b32_e32 v4, v3")


def test_gfx90a_spills_through_a_buffer():
    text, held = through_buffer()
    after, removed = lean(text)
    assert (removed, in_loop(after)["buffer_load_dword"]) == ({"spills": 1}, 0)
    assert verdict(text, held) == "ok"


@pytest.mark.parametrize(
    "edit",
    [
        ("s12, s12, s5", "s12, s12, s4"),
        ("s_addc_u32 s13, s13, 0", "s_nop 0"),
        ("s[14:15], s[2:3]", "s[14:15], -1"),
        ("s_mov_b64 s[4:5], 0x1000", "s_mov_b64 s[4:5], s[12:13]"),
        ("private_segment_buffer 1", "private_segment_buffer 0"),
    ],
)
def test_a_buffer_that_may_be_shared_or_reached_otherwise_has_no_slots(edit):
    assert verdict(*through_buffer(*edit)) != "ok"


def test_scratch_that_a_register_addresses_has_no_slots():
    indexed = "v_and_b32_e32 v5, 4, v2; scratch_store_dword v5, v2, off"
    text = kernel(f"{indexed}; {RELOAD}", SPILL)
    assert lean_texts(text) == []
    load = "scratch_load_dword v4, off, off offset:4\n"
    assert verdict(text, changed(changed(text, load, ""), ".Lk:", f"{load}.Lk:")) != "ok"


def test_a_spill_under_a_narrower_mask_leaves_the_other_lanes_of_its_slot():
    masked = f"""v_cmp_lt_u32_e32 vcc, 7, v0; v_add_u32_e32 v3, 1, v3; s_and_saveexec_b64 s[6:7], vcc; {SPILL}
        s_or_b64 exec, exec, s[6:7]; {RELOAD}"""
    text = kernel(masked, SPILL)
    assert not any("spills" in removed for _, removed in lean_texts(text))
    forwarded = changed(text, "scratch_load_dword v4, off, off offset:4", "v_mov_b32_e32 v4, v3")
    assert verdict(text, forwarded) != "ok"
    assert differs(text, forwarded)


def test_a_hoisted_reload_keeps_its_distance_across_the_loops_alignment():
    text = kernel(LANES, "s_movk_i32 s9, 99; v_writelane_b32 v7, s9, 0")
    text = changed(text, ".Lk:", "v_writelane_b32 v7, s9, 2\n.p2align 5, , 4\n.Lk:")
    after, _ = lean(text)
    assert not any("lane" in name for name in in_loop(after))
    assert new_complaints(text, after, "gfx942") == []
