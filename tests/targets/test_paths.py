"""Loops of many blocks are rewritten as one. The checker, the emulator and the linter judge the text."""

import re
from dataclasses import replace
from pathlib import Path

import pytest
from kernel_files import kernel, loop, regions
from path_loops import random_path, rewritten
from verdicts import outcome

from shadowfill.emulator import Judge
from shadowfill.flows.amdgpu.permissions import body_of, why_no_path, writable
from shadowfill.flows.amdgpu.register_limits import register_limits_for
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.oracle.lint import lint
from shadowfill.targets.amdgpu.lowering.liveness import live_after

DATA = Path(__file__).parents[1] / "data" / "paths"
START = "s_load_dword s20, s[0:1], 0\nv_lshlrev_b32 v1, 2, v0\nv_mov_b32 v2, 0\ns_waitcnt lgkmcnt(0)\n"
END = "global_store_dword v1, v2, s[2:3]"


def cycles(text, unroll=1):
    return Scores(regions(text)[0], Options(), unroll).cycles


def body(text, **options):
    """What is scheduled, and the restriction that the user is told of."""
    options, region = Options(**options), regions(text)[0]
    registers = register_limits_for(region, options)
    site = body_of(region, registers, options)
    return site, writable(site, registers, options)[1]


def masked(inside, after=""):
    lines = f"v_cmp_gt_u32 vcc, s20, v0\ns_and_saveexec_b64 s[4:5], vcc\ns_cbranch_execz join\n{inside}\n"
    return kernel(START + loop(f"{lines}join:\ns_or_b64 exec, exec, s[4:5]\n{after}") + END)


@pytest.mark.parametrize(
    ("name", "gain", "options"),
    [
        ("exit_in_middle", 2.5, {}),
        ("diamond", 1, {}),
        ("wide", 1.1, {"occupancy": 4, "lds_bytes": 8192}),
        ("persistent", 1.8, {}),
        ("grid_stride", 1.8, {}),
        ("mixture", 1.5, {}),
        ("call_after_loop", 1.8, {"occupancy": 4}),
    ],
)
def test_compiled_loops_are_pipelined_and_proved(name, gain, options):
    before = (DATA / f"{name}.s").read_text()
    plan, after = rewritten(before, 3, 0.02, **options)
    assert cycles(before) > gain * cycles(after, plan.unroll)
    assert outcome(before, after) == "ok"


def test_a_gather_with_skips_becomes_as_quick_as_one_without():
    found = {}
    for name in ("big_pool", "small_pool"):
        before = (DATA / f"{name}.s").read_text()
        plan, after = rewritten(before, 1, 0.03, lds_bytes=8192, occupancy=3)
        assert len(regions(after)[0].blocks) == plan.unroll and outcome(before, after) == "ok"
        found[name] = cycles(after, plan.unroll)
    assert found["big_pool"] < 1.15 * found["small_pool"]


def test_a_call_holds_only_what_its_callee_reads():
    text = (DATA / "call_after_loop.s").read_text()
    known, unknown = (
        live_after(regions(each)[0].site) for each in (text, text.replace("f@rel32", "g@rel32"))
    )
    assert {name for name in known if name[0] in "va"} == {"v0", "v3"}
    assert "v6" in unknown


@pytest.mark.parametrize("seed", range(16))
def test_generated_loops_do_the_same_in_every_lane(seed):
    before = random_path(seed)
    _, after = rewritten(before, seed % 5, keep_registers=seed % 7 == 6)
    region = regions(after)[0]
    assert after != before and not lint(region.machine, region.program, region.function)
    assert not Judge.counting(before, range(1, 7)).opinion(after, may_drop_loads=False).difference


@pytest.mark.parametrize(
    ("inside", "after", "stays"),
    [
        ("global_load_dword v2, v1, s[2:3]\ns_waitcnt vmcnt(0)", "", False),
        ("s_mov_b32 s8, 3\nv_add_u32 v2, s8, v2", "", False),
        ("s_mov_b32 s8, 3", "v_add_u32 v2, s8, v2", True),
        ("v_cmp_eq_u32 s[8:9], 0, v2", "v_cndmask_b32 v2, v2, v0, s[8:9]", True),
        ("s_or_b64 s[8:9], s[8:9], exec", "v_cndmask_b32 v2, v2, v0, s[8:9]", False),
        ("v_mfma_f32_4x4x1_16b_f32 v[4:7], v0, v0, v[4:7]", "", True),
        ("v_readfirstlane_b32 s8, v2", "", True),
        ("s_load_dword s8, s[2:3], 0\ns_waitcnt lgkmcnt(0)", "", True),
        ("s_barrier", "", True),
        ("v_add_u32 v2, 1, v2\n" * 33, "", True),
    ],
)
def test_a_skip_goes_only_if_it_is_short_and_idle_without_lanes(inside, after, stays):
    assert bool(body(masked(inside, after))[0].trace.guarded) == stays


def test_a_temporary_leaves_its_mask_and_a_merging_write_keeps_it():
    before = masked("v_add_u32 v2, 64, v1\nglobal_load_dword v2, v2, s[2:3]\ns_waitcnt vmcnt(0)")
    plan, after = rewritten(before, 0)
    assert [node.effects.opcode for node in plan.lowered.nodes if node.mask] == ["global_load_dword"]
    assert re.search(r"global_load_dword v2, v(?!2,)", after) and outcome(before, after) == "ok"


def test_the_same_arms_are_timed_before_and_after():
    slow, long = "v_exp_f32 v2, v2\n" * 3, "s_mov_b32 s8, 1\n" * 5
    arms = f"s_bitcmp1_b32 s20, 0\ns_cbranch_scc1 else\n{long}s_branch join\nelse:\n{slow}join:"
    before = kernel(START + loop(arms) + END)
    for trip, opcode in (((1, 2, 4), "s_mov_b32"), ((1, 3, 4), "v_exp_f32")):
        site = body(before)[0]
        jumps = replace(site, timed=trip).jumps
        timed = regions(rewritten(before, 0)[1])[0].along(jumps).site.code
        assert {one.opcode for one in timed} & {"s_mov_b32", "v_exp_f32"} == {opcode}


def test_exec_may_be_restored_from_a_constant_that_it_had_before_the_loop():
    lines = "s_mov_b64 exec, s[8:9]\nglobal_load_dword v3, v1, s[2:3]\ns_mov_b64 exec, -1\ns_waitcnt vmcnt(0)"
    code = loop(f"v_mov_b32 v3, 0\n{lines}\nv_add_u32 v2, v3, v2") + END
    assert "may switch on lanes that were off" in body(kernel(START + code))[1]
    before = kernel(f"s_mov_b64 exec, -1\n{START}{code}")
    plan, after = rewritten(before, 3)
    assert plan.schedule.stages > 1 and outcome(before, after) == "ok"


def test_a_loop_that_gets_less_is_told_why():
    plain = masked("v_add_u32 v2, 1, v2")
    assert body(plain)[1] is None
    assert "--keep-registers leaves no SGPRs" in body(plain, keep_registers=True)[1]
    assert "`s_and_b32` on line" in body(plain.replace("join:", "join:\ns_and_b32 exec_lo, exec_lo, 1"))[1]
    assert "are not known" in why_no_path(regions(masked("v_frobnicate v2, v2"))[0])
    assert "numeric label" in why_no_path(regions(plain.replace("join:", "1:").replace("join", "1f"))[0])
    assert "one entry" in why_no_path(regions(plain.replace("top:", "s_cbranch_scc0 join\ntop:"))[0])
