"""Bank conflicts and cache lines, against strides that can be counted by hand and Triton's layouts."""

import subprocess

import pytest
from kernel_files import kernel, loop, regions
from snippets import kernel_text

from shadowfill.targets.amdgpu.lanes.patterns import has_lane_addresses
from shadowfill.toolchain.programs import find

ARGUMENTS = "s_load_dwordx4 s[4:7], s[0:1], 0\ns_waitcnt lgkmcnt(0)\n"


def patterns_in(text):
    region = max(regions(text), key=lambda region: region.instructions)
    return [
        (each.opcode, region.patterns.get(each.instruction))
        for each in region.code
        if has_lane_addresses(each)
    ]


def pattern_of(setup, access, **launch):
    return patterns_in(kernel(f"{ARGUMENTS}{setup}\n{loop(access)}", **launch))[-1][1]


@pytest.mark.parametrize(
    ("chip", "access", "stride", "ways"),
    [
        ("gfx942", "ds_read_b32 v8, v1", 0, 1),  # a broadcast
        ("gfx942", "ds_read_b32 v8, v1", 4, 1),
        ("gfx942", "ds_read_b32 v8, v1", 8, 2),
        ("gfx942", "ds_read_b32 v8, v1", 128, 32),
        ("gfx942", "ds_read_b32 v8, v1", 132, 1),
        ("gfx942", "ds_read_u16 v8, v1", 2, 1),
        ("gfx942", "ds_read_b64 v[8:9], v1", 8, 1),
        ("gfx942", "ds_read_b64 v[8:9], v1", 128, 16),
        ("gfx942", "ds_read2_b32 v[8:9], v1 offset1:1", 8, 2),  # each half is an access of its own
        ("gfx942", "ds_read_b128 v[8:11], v1", 16, 1),
        ("gfx942", "ds_read_b128 v[8:11], v1", 128, 8),
        ("gfx90a", "ds_write_b128 v1, v[8:11]", 32, 2),
        ("gfx950", "ds_read_b32 v8, v1", 128, 32),
        ("gfx950", "ds_read_b32 v8, v1", 256, 64),
        ("gfx950", "ds_read_b128 v[8:11], v1", 16, 1),
        ("gfx950", "ds_read_b128 v[8:11], v1", 256, 16),
    ],
)
def test_the_ways_of_a_strided_lds_access(chip, access, stride, ways):
    assert pattern_of(f"v_mul_u32_u24 v1, {stride}, v0", access, chip=chip).conflict == ways


def test_a_wide_read_meets_other_lanes_than_a_wide_write():
    """Lanes 0 to 3 are read with 20 to 23, which are put on their banks here, but written with 4 to 7."""
    setup = "v_lshrrev_b32 v2, 2, v0\nv_and_b32 v2, 4, v2\nv_xor_b32 v1, v2, v0\nv_lshlrev_b32 v1, 4, v1"
    assert pattern_of(setup, "ds_read_b128 v[8:11], v1").conflict == 2
    assert pattern_of(setup, "ds_write_b128 v1, v[8:11]").conflict == 1


@pytest.mark.parametrize(
    ("chip", "setup", "access", "lines", "fewest"),
    [
        ("gfx942", "v_lshlrev_b32 v1, 2, v0", "global_load_dword v8, v1, s[4:5]", 2, 2),
        ("gfx90a", "v_lshlrev_b32 v1, 2, v0", "global_load_dword v8, v1, s[4:5]", 4, 4),
        ("gfx942", "v_lshlrev_b32 v1, 5, v0", "buffer_load_dword v8, v1, s[4:7], 0 offen", 16, 2),
        ("gfx942", "v_mul_lo_u32 v1, s6, v0", "global_store_dwordx4 v1, v[8:11], s[4:5]", 64, 8),
        (
            "gfx942",
            "v_mad_u64_u32 v[2:3], s[8:9], v0, 16, s[4:5]",
            "global_load_dwordx4 v[8:11], v[2:3], off",
            8,
            8,
        ),
    ],
)
def test_the_cache_lines_of_a_strided_access(chip, setup, access, lines, fewest):
    found = pattern_of(setup, access, chip=chip)
    assert (found.lines, found.fewest) == (lines, fewest)


def test_only_active_lanes_count():
    setup = "v_lshlrev_b32 v1, 7, v0\nv_and_b32 v2, 31, v0\nv_cmpx_gt_u32 vcc, 4, v2"
    assert pattern_of(setup, "ds_read_b32 v8, v1").conflict == 4


def test_a_base_that_is_not_known_changes_no_bank():
    assert (
        pattern_of("s_lshl_b32 s6, s6, 2\nv_lshl_add_u32 v1, v0, 3, s6", "ds_read_b32 v8, v1").conflict == 2
    )


@pytest.mark.parametrize(
    ("setup", "body"),
    [
        ("v_mul_lo_u32 v1, s6, v0\nv_lshlrev_b32 v1, 2, v1", "ds_read_b32 v8, v1"),
        ("v_lshlrev_b32 v2, 2, v0\nglobal_load_dword v1, v2, s[4:5]", "ds_read_b32 v8, v1"),
        ("v_lshlrev_b32 v1, 7, v0", "ds_read_b32 v1, v1"),
        ("v_lshlrev_b32 v1, 7, v0\nv_mov_b32_dpp v1, v1 row_shr:1", "ds_read_b32 v8, v1"),
    ],
)
def test_nothing_is_assumed_where_the_lane_does_not_tell(setup, body):
    assert pattern_of(setup, body) is None


def test_a_second_dimension_needs_the_workgroups_shape():
    setup, read = "v_bfe_u32 v1, v0, 10, 10\nv_lshlrev_b32 v1, 7, v1", "ds_read_b32 v8, v1"
    shape = "    .reqd_workgroup_size:\n      - 8\n      - 32\n      - 1\n"
    assert pattern_of(setup, read, ids=1) is None
    assert pattern_of(setup, read, ids=1, metadata=shape).conflict == 4
    assert pattern_of("v_and_b32 v1, 0x3ff, v0\nv_lshlrev_b32 v1, 7, v1", read, ids=2).conflict == 32


@pytest.mark.parametrize(
    "name",
    ["gemm_f16_128x128x64_m32.gfx942", "gemm_f16_32x32x64_m16.gfx950", "gemm_i8_128x128x128_m16.gfx950"],
)
def test_tritons_swizzled_and_padded_layouts_have_no_conflict(name):
    found = patterns_in(kernel_text(name))
    assert {opcode[:2] for opcode, _ in found} == {"ds", "bu"}
    assert all(pattern.conflict == 1 and pattern.lines == pattern.fewest for _, pattern in found)


@pytest.mark.parametrize(
    ("index", "ways"), [("t * 32", 32), ("t * 33", 1), ("t / 3 * 32", 11), ("t % 6 * 64", 6)]
)
def test_clangs_arithmetic_is_followed(index, ways):
    source = f"""extern "C" __attribute__((global)) void k(float* out, int n) {{
      __attribute__((shared)) float tile[16000];
      auto row = (__attribute__((address_space(3))) volatile float*)tile;
      int t = __builtin_amdgcn_workitem_id_x();
      float sum = 0;
      _Pragma("nounroll") for (int i = 0; i < n; i++) sum += row[{index} + i];
      out[t] = sum;
    }}"""
    flags = "-x hip --offload-arch=gfx942 --offload-device-only -nogpulib -nogpuinc -O2 -S - -o -"
    text = subprocess.run(
        [find("clang"), *flags.split()], input=source, text=True, capture_output=True, check=True
    )
    assert [pattern.conflict for _, pattern in patterns_in(text.stdout)] == [ways]


def test_a_rewritten_loop_keeps_the_patterns_of_its_input():
    setup = "v_lshlrev_b32 v1, 2, v0\nv_lshlrev_b32 v2, 7, v0\n"
    (given,) = regions(kernel(setup + loop("ds_read_b32 v8, v1\nds_read_b32 v9, v2")))
    renamed = "v_lshlrev_b32 v5, 2, v0\nv_lshlrev_b32 v1, 7, v0\n"
    unrolled = "ds_read_b32 v8, v1\nds_read_b32 v9, v5\nds_read_b32 v10, v5\nds_read_b32 v11, v1"
    after = given.in_text(kernel(renamed + loop(unrolled)))
    assert [facts.conflict for facts in after.spreads_of(after.site.code).values()] == [32, 1, 1, 32]
