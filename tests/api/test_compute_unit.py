"""The launch, the compute unit's figures and what limits them, as `analyze` and `solve` give them."""

from pathlib import Path

import pytest
from kernel_files import kernel, loop, regions
from snippets import kernel_text

import shadowfill
from shadowfill.cli.summary import summary
from shadowfill.flows.amdgpu.launches import launch_of, why_no_unit
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.timing.launch import Launch

MFMA = "v_mfma_f32_32x32x8_f16 v[16:31], v[4:5], v[6:7], v[16:31]\n"
ADDS = "".join(f"v_add_u32 v{32 + n}, 1, v{32 + n}\n" for n in range(28))
LOAD = "global_load_dword v8, v1, s[4:5]\n"
WAVE_ID = "v_readfirstlane_b32 s9, v0\ns_cmp_ge_u32 s9, 256\n"
ARGUMENT = "s_load_dword s9, s[0:1], 0\ns_waitcnt lgkmcnt(0)\ns_cmp_ge_u32 s9, 256\n"
LOWER, UPPER = f"{MFMA * 4}s_barrier\n{ADDS}s_barrier", f"{ADDS}s_barrier\n{MFMA * 4}s_barrier"


def launch(text, **options):
    return launch_of(regions(text, **{"memory_latency": 800, **options})[0], Options(**options))


def scores(text, **options):
    return Scores(regions(text, **options)[0], Options(**options))


@pytest.fixture
def analyzed(tmp_path):
    def analyze(text, **options):
        (tmp_path / "k.s").write_text(text)
        return shadowfill.analyze(tmp_path / "k.s", **options)

    return analyze


@pytest.mark.parametrize(
    ("stated", "options", "waves", "group", "groups"),
    [
        ({"vgprs": 128}, {}, 4, 4, 4),
        ({"vgprs": 160, "size": 512}, {}, 2, 8, 1),  # a third wave fits, but no second workgroup
        ({"lds": 16384}, {"lds_bytes": 16384}, 2, 4, 2),
        ({"lds": 20000, "size": 128}, {}, 2, 2, 3),
        ({"lds": 65536, "size": 1024}, {}, 1, 4, 1),  # clang's word for any size
        ({"lds": 65536, "size": 1024, "metadata": "    .reqd_workgroup_size: [32, 32, 1]\n"}, {}, 4, 16, 1),
        ({"lds": 65536, "size": 1024}, {"group_waves": 8}, 2, 8, 1),
        ({}, {"waves_per_simd": 3}, 3, 4, 3),
        ({"size": 512}, {"waves_per_simd": 1}, 1, 4, 1),
    ],
)
def test_whole_workgroups_fill_the_unit(stated, options, waves, group, groups):
    assert launch(kernel(loop(MFMA), **stated), **options) == Launch(waves, group, 0, 800, groups)


def test_tritons_largest_workgroup_is_exact():
    assert launch('.file 1 "." "k.py"\n' + kernel(loop(MFMA), size=1024)).group_waves == 16


def test_a_bare_snippet_has_one_workgroup_of_four_waves():
    assert launch(loop(MFMA), mcpu="gfx942") == Launch(1, 4, 0, 800, 1)
    chosen = {"group_waves": 8, "barrier_skew": 1, "memory_latency": 400}
    assert launch(loop(MFMA), mcpu="gfx942", **chosen) == Launch(2, 8, 1, 400, 1)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"waves_per_simd": 1, "group_waves": 8}, "8 waves does not fit"),
        ({"waves_per_simd": 9}, "at most 8"),
        ({"barrier_skew": 2}, "from 0 to 1"),
        ({"memory_latency": 0}, "from 4 to"),
    ],
)
def test_a_launch_that_cannot_be_is_refused(options, cause, analyzed):
    with pytest.raises(shadowfill.InputError, match=cause):
        analyzed(kernel(loop(MFMA)), **options)


@pytest.mark.parametrize(("test", "skew"), [(WAVE_ID, 1), (ARGUMENT, 0)])
def test_a_barrier_that_half_the_waves_pass_is_a_skew(test, skew):
    text = kernel(f"{test}s_cbranch_scc0 top\ns_barrier\n{loop(LOWER)}", size=512)
    assert launch(text).barrier_skew == skew
    assert launch(text, barrier_skew=0).barrier_skew == 0


def test_tritons_ping_pong_has_a_skew():
    assert launch(kernel_text("gemm_f16_256x256x64_m16_pingpong.gfx942")) == Launch(2, 8, 1, 800, 1)


def either(test):
    return kernel(
        f"{test}s_cbranch_scc1 upper\n{loop(LOWER)}s_branch done\n{loop(UPPER, 'upper')}done:", size=512
    )


@pytest.mark.parametrize(
    ("text", "in_turns"),
    [
        (either(WAVE_ID), True),
        (either(WAVE_ID.replace("s_cmp", "s_getreg_b32 s9, hwreg(HW_REG_HW_ID)\ns_cmp")), True),
        (either(ARGUMENT), False),
        (kernel(f"{WAVE_ID}s_cbranch_scc1 done\n{loop(LOWER)}{loop(UPPER, 'next')}done:", size=512), False),
        (
            kernel(
                "v_cmp_gt_u32 vcc, 256, v0\ns_and_saveexec_b64 s[8:9], vcc\ns_xor_b64 s[8:9], exec, s[8:9]\n"
                f"s_cbranch_execz other\n{loop(LOWER)}other:\ns_andn2_saveexec_b64 s[8:9], s[8:9]\n"
                f"s_cbranch_execz done\n{loop(UPPER, 'upper')}done:",
                size=512,
            ),
            True,
        ),
        (
            kernel(
                loop(f"{WAVE_ID}s_cbranch_scc1 other\n{LOWER}\ns_branch join\nother:\n{UPPER}\njoin:"),
                size=512,
            ),
            True,
        ),
    ],
    ids=["wave id", "hardware id", "argument", "one after the other", "masks", "within a loop"],
)
def test_waves_in_turns_are_told_from_waves_that_keep_together(text, in_turns):
    assert {bool(why_no_unit(region, Options())) for region in regions(text)} == {in_turns}


def test_loops_in_turns_are_left_alone_with_no_claim(tmp_path):
    (tmp_path / "k.s").write_text(either(WAVE_ID))
    result = shadowfill.solve(tmp_path / "k.s", workers=1)
    assert result.text == either(WAVE_ID)
    for each in result.loops:
        assert (each.compute_unit, each.cycles) == (None, each.baseline_cycles)
        assert "take turns" in each.reason


@pytest.mark.parametrize(
    ("body", "waves", "limit", "bound"),
    [
        (MFMA * 4, 2, "matrix pipe", 2 * 4 * 32),
        ("v_exp_f32 v8, v9\n" * 16, 2, "VALU", 2 * 16 * 16),
        ("ds_read_b128 v[8:11], v1\n" * 8 + "s_waitcnt lgkmcnt(4)", 2, "LDS", 4 * 8 * 16),
        (
            "global_load_dwordx4 v[8:11], v1, s[4:5]\n" * 8 + "s_waitcnt vmcnt(8)",
            2,
            "memory queue",
            64 * 800 // 32,
        ),
        (f"{LOAD}s_waitcnt vmcnt(0)\nv_mov_b32 v1, v8", 1, "latency", None),
    ],
    ids=lambda value: value if value in ("matrix pipe", "VALU", "LDS", "memory queue", "latency") else "",
)
def test_what_limits_a_loop_is_named_and_bounds_it(body, waves, limit, bound, analyzed):
    result = analyzed(loop(body), mcpu="gfx942", waves_per_simd=waves, memory_latency=800)
    (found,) = result.loops
    assert found.details["bottleneck"]["name"] == limit
    assert found.compute_unit["lower_bound"] == (bound or pytest.approx(800, abs=16))
    assert found.compute_unit["clocks"] <= 1.2 * found.compute_unit["lower_bound"]
    assert list(summary(result, is_solved=False))[1].split() == [
        "clocks",
        f"{found.compute_unit['clocks']:,}",
    ]


def test_the_costliest_line_and_the_range_follow_the_latency(analyzed):
    text = loop(f"{LOAD}s_waitcnt vmcnt(0)")
    (usual,), (slow,) = (analyzed(text, mcpu="gfx942", memory_latency=each).loops for each in (800, 1600))
    assert usual.details["bottleneck"]["lines"][0]["line"] == 3
    clocks = usual.compute_unit["clocks"]
    assert [each["clocks"] for each in usual.compute_unit["latencies"]] == [
        clocks - 400,
        clocks,
        clocks + 800,
    ]
    assert (slow.compute_unit["clocks"], slow.cycles) == (clocks + 800, usual.cycles + 200)


def test_a_bank_conflict_is_named_and_costs_clocks(analyzed):
    def with_stride(shift):
        body = "ds_read_b64 v[8:9], v1\ns_waitcnt lgkmcnt(0)"
        return analyzed(kernel(f"v_lshlrev_b32 v1, {shift}, v0\n{loop(body)}")).loops[0]

    free, bad = with_stride(3), with_stride(7)
    assert "16-way LDS bank conflicts on line 6" in bad.notes
    assert bad.details["accesses"] == [{"line": 6, "bank_conflict": 16}]
    assert bad.compute_unit["clocks"] == pytest.approx(16 * free.compute_unit["clocks"], rel=0.05)


@pytest.mark.parametrize("chip", ["gfx90a", "gfx942", "gfx950"])
@pytest.mark.parametrize("waves", [1, 2])
@pytest.mark.parametrize("mfmas", [0, 2])
def test_the_bound_holds_for_the_split_and_the_packed_form(chip, waves, mfmas):
    mfma = MFMA.replace("8_f16", "8f16") if chip == "gfx90a" else MFMA
    packed = "".join(f"v_pk_add_f32 v[{n}:{n + 1}], v[{n}:{n + 1}], v[2:3]\n" for n in range(32, 56, 2))
    split = "".join(f"v_add_f32 v{n}, v{n}, v{2 + n % 2}\n" for n in range(32, 56))
    forms = [
        scores(loop(f"{mfma}{ops}" * mfmas or ops), mcpu=chip, waves_per_simd=waves)
        for ops in (packed, split)
    ]
    assert 0 < forms[0].bound.clocks == forms[1].bound.clocks <= min(each.clocks for each in forms)


def test_a_gain_within_the_noise_is_none_and_a_loss_at_either_latency_is_told():
    def timed(body):
        return scores(loop(body), mcpu="gfx942")

    wait = "s_waitcnt vmcnt(0)\n"
    given = timed(f"{MFMA * 20}{LOAD}{wait}s_nop 0")
    assert timed(f"{MFMA * 20}{LOAD}{wait}").speedup(given) == 1
    assert timed(f"{LOAD}{MFMA * 20}{wait}").beats(given)
    twice = timed(f"{LOAD}{wait}" * 2)
    assert list(twice.losses(timed(f"{LOAD}{wait}{MFMA * 30}"))) == ["at a memory latency of 1,600 clocks"]


def test_more_waves_count_as_more_work_done():
    few, many = (scores(kernel(loop(f"{LOAD}s_waitcnt vmcnt(0)"), vgprs=vgprs)) for vgprs in (256, 128))
    assert many.speedup(few) == pytest.approx(2, rel=0.03)


def test_a_loop_at_its_bound_is_made_quick_for_hits_in_a_cache_too():
    path = Path(__file__).parents[2] / "benchmarks" / "production" / "moe_gemm.gfx942.s"
    (solved,) = shadowfill.solve(path, loop=".LBB0_37", lds_bytes=24576, workers=1, time_limit=600).loops
    unit = solved.details["compute_unit"]
    assert unit["clocks"] == unit["lower_bound"]
    assert unit["latencies"][0]["speedup"] > 1.3
