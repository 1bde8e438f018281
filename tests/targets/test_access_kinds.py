"""The scheduler's reading of docs/memory-model.md, and of a loop's trip count."""

import pytest
from snippets import kernel_loop

from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.targets.amdgpu.lowering.access_kinds import AccessKind, kind_of
from shadowfill.targets.amdgpu.lowering.dataflow import ControlFlow
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.lowering.trip_count import MOST_TRIPS, trip_count
from shadowfill.targets.amdgpu.machine import load_machine

DESCRIPTOR = """.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_system_sgpr_workgroup_id_x 1
.end_amdhsa_kernel
"""
LOAD, WIDE = "global_load_dword v1, v0, s[4:5]", "global_load_dwordx4 v[4:7], v0, s[4:5]"
STORE, MFMA = "global_store_dword v0, v1, s[4:5]", "v_mfma_f32_4x4x1_16b_f32 v[4:7], v1, v1, 0"


def site_of(code, chip="gfx942"):
    text = ".type k,@function\nk:\n" + code.replace("; ", "\n") + "\ns_endpgm\n" + DESCRIPTOR
    return Site(load_machine(chip), read_program(text).functions[0], (0,))


def kind(code, access, chip="gfx942"):
    site = site_of(code.replace("@", access), chip)
    return next(
        kind_of(site, one) for block in site.blocks for one in block if one.instruction.text == access
    )


@pytest.mark.parametrize(
    ("code", "access", "expected"),
    [
        ("@; v_cmp_eq_u32 vcc, 0, v1", LOAD, True),
        ("@; v_add_u32 v2, v1, v1; ds_read_b32 v3, v2", LOAD, True),
        (f"@; {STORE}", LOAD, True),
        (f"@; v_add_f32 v1, v1, v1; {STORE}", LOAD, False),
        (f"@; {MFMA}; v_readfirstlane_b32 s6, v4", LOAD, False),
        ("@; v_mov_b32 v1, 0; v_readfirstlane_b32 s6, v1", LOAD, False),
        (
            "@; s_and_saveexec_b64 s[8:9], vcc; v_mov_b32 v1, 0; s_or_b64 exec, exec, s[8:9]; " + STORE,
            LOAD,
            True,
        ),
        (
            "@; scratch_store_dword off, v1, s8; scratch_load_dword v2, off, s8; v_cmp_eq_u32 vcc, 0, v2",
            LOAD,
            True,
        ),
        (".L: v_cmp_eq_u32 vcc, 0, v1; @; s_cbranch_vccz .L", LOAD, True),
        ("@; s_swappc_b64 s[30:31], s[8:9]", LOAD, True),
        ("@; v_cmp_eq_u32 vcc, 0, v4", WIDE, False),
        (f"ds_write_b32 v0, v0; @; v_add_f32 v1, v1, v1; {STORE}", "ds_read_b32 v1, v0", True),
        (f"@; v_add_f32 v1, v1, v1; {STORE}", "ds_read_b32 v1, v0", False),
    ],
)
def test_possible_acquires(code, access, expected):
    assert (AccessKind.ACQUIRE in kind(code, access)) == expected


@pytest.mark.parametrize(
    ("code", "chip", "expected"),
    [
        ("v_mov_b32 v1, 1; @", "gfx942", True),
        ("v_cvt_f32_u32 v1, s2; @", "gfx942", True),
        ("v_exp_f32 v1, v0; @", "gfx942", False),
        ("v_exp_f32 v1, v0; @", "gfx90a", True),
        ("v_exp_f32 v1, v0; @; global_atomic_add v0, v0, s[6:7]", "gfx942", True),
        ("v_mov_b32 v1, 1; s_cbranch_scc0 .L; v_exp_f32 v1, v0; .L:; @", "gfx942", True),
    ],
)
def test_possible_releases(code, chip, expected):
    assert (AccessKind.RELEASE in kind(code, STORE, chip)) == expected


@pytest.mark.parametrize(
    ("test", "expected"),
    [
        ("s_cmp_eq_u32 s2, 0; s_cbranch_scc1", True),
        ("s_load_dword s6, s[0:1], 0; s_cmp_eq_u32 s6, 0; s_cbranch_scc1", True),
        (
            "s_cmp_eq_u32 s2, 0; s_cselect_b64 s[6:7], -1, 0; s_andn2_b64 vcc, exec, s[6:7]; s_cbranch_vccz",
            True,
        ),
        ("s_and_b64 vcc, exec, s[0:1]; s_cbranch_vccz", False),
        ("v_readfirstlane_b32 s6, v0; s_cmp_eq_u32 s6, 0; s_cbranch_scc1", False),
        ("v_cmp_eq_u32 vcc, 0, v0; s_and_saveexec_b64 s[6:7], vcc; s_cbranch_execz", False),
        (
            "s_mov_b32 s6, 0; v_cmp_eq_u32 vcc, 0, v0; s_cbranch_vccz .M; s_mov_b32 s6, 1; .M:; "
            "s_cmp_eq_u32 s6, 0; s_cbranch_scc1",
            False,
        ),
    ],
)
def test_a_load_rises_past_a_later_store_and_barrier_only_if_the_waves_are_in_step(test, expected):
    assert (AccessKind.RISES in kind(f"{test} .L; s_barrier; @; .L:; {STORE}; s_barrier", WIDE)) == expected


@pytest.mark.parametrize("write", [STORE, "ds_add_u32 v0, v1", "buffer_inv sc1"])
def test_no_load_rises_after_a_write(write):
    assert AccessKind.RISES not in kind(f".L:; s_barrier; @; {write}; s_cbranch_scc1 .L", WIDE)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("s_mov_b64 s[4:5], s[0:1]", True),
        ("s_load_dwordx2 s[4:5], s[0:1], 0", False),
        ("s_mov_b32 s4, s0", False),
    ],
)
def test_only_the_kernels_arguments_are_constant(code, expected):
    assert (kind(f"{code}; @", "s_load_dword s6, s[4:5], 0") == AccessKind.ARGUMENT) == expected


@pytest.mark.parametrize(
    "name", ["gemm_f16_256x256x64_m16_pingpong.gfx942", "gemm_f32_64x64x32_m32.gfx90a", "attn_fwd_d64.gfx942"]
)
def test_a_compiled_kernel_keeps_its_prefetch(name):
    machine, function, code = kernel_loop(name)
    site = Site(machine, function, (0,))
    assert {kind_of(site, one) for one in code if "_load_" in one.opcode} == {
        AccessKind.SHARED | AccessKind.RISES
    }


@pytest.mark.parametrize(
    ("start", "step", "expected"),
    [
        ("s_mov_b32 s6, 8", "s_add_i32 s6, s6, -1; s_cmp_eq_u32 s6, 0; s_cbranch_scc0", 8),
        ("s_movk_i32 s6, 0xff00", "s_addk_i32 s6, 0x40; s_cmpk_lt_i32 s6, 0x40; s_cbranch_scc1", 5),
        (
            "s_mov_b64 s[6:7], -8",
            "s_add_u32 s6, s6, 4; s_addc_u32 s7, s7, 0; v_cmp_lt_i64 vcc, s[6:7], 4; "
            "s_and_b64 vcc, exec, vcc; s_cbranch_vccnz",
            3,
        ),
        ("s_mov_b32 s6, 0", "s_add_i32 s6, s6, 1; s_cmpk_lg_i32 s6, 0x1000; s_cbranch_scc1", MOST_TRIPS),
        ("s_mov_b32 s6, 0", "s_add_i32 s6, s6, 1; s_cmp_lt_i32 s6, s2; s_cbranch_scc1", None),
    ],
)
def test_trip_counts(start, step, expected):
    site = site_of(f"{start}; .L:; {step} .L")
    assert trip_count(ControlFlow(site.function, site.blocks), [1]) == expected
