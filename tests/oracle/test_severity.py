"""An error needs a documented hazard on a path that can run. The checker refuses warnings too."""

import itertools
import operator
import random
import re
from pathlib import Path

import pytest
from snippets import kernel_text

import shadowfill
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.oracle.severity import graded_findings, grouped
from shadowfill.targets.amdgpu.machine import load_machine

CASES = Path(__file__).parents[1] / "data" / "findings"
LOAD, USE = "global_load_dword v1, v[2:3], off", "v_add_f32 v9, v1, v1"
MFMA = "v_mfma_f32_16x16x16_f16 v[{0}:{1}], v[20:21], v[22:23], v[{0}:{1}]"


def graded(code, cpu="gfx942"):
    found = grouped(graded_findings(load_machine(cpu), read_program(code.replace(" | ", "\n"))))
    return ["error" if one.severity == "error" else one.rule for one in found]


@pytest.mark.parametrize(
    ("name", "rule"),
    [
        ("cmp_then_cndmask", "scalar_to_valu"),
        ("cmpx_then_load", "scalar_to_vmem"),
        ("fp8_halves", "fp8_halves"),
        ("m0_then_lds_dma", "m0"),
        ("mfma_result_over_source", "mfma_result_over_source"),
        ("packed_reads_mfma", "covered_by_stalls"),
        ("packed_then_use", "partial_write"),
        ("superseded_producer", "superseded_result"),
        ("xnack_clause", "xnack_clause"),
    ],
)
def test_what_ships_is_one_warning_which_no_rewrite_may_add(name, rule, tmp_path):
    path = CASES / f"{name}.s"
    result = shadowfill.analyze(path)
    (found,) = result.to_json()["findings"]
    assert (found["severity"], found["rule"], found["count"], result.exit_status) == ("warning", rule, 1, 0)
    assert shadowfill.verify(path, path).verdict == "ok"
    if cure := re.findall("`(.*?)`", found["hint"]):
        lines = path.read_text().splitlines()
        lines[found["line"] - 1 : found["line"] - 1] = cure
        (tmp_path / "padded.s").write_text("\n".join(lines))
        refusal = shadowfill.verify(tmp_path / "padded.s", path)
        assert (refusal.verdict, refusal.findings[0].severity) == ("wrong", "error")


@pytest.mark.parametrize("name", ["correlated_branches", "vgpr_past_offset", "words_only"])
def test_no_finding(name):
    assert shadowfill.analyze(CASES / f"{name}.s").findings == ()


def test_xnack_is_graded_by_what_the_target_says():
    text = (CASES / "xnack_clause.s").read_text()
    assert "`:xnack-`" in shadowfill.analyze(CASES / "xnack_clause.s").findings[0].message
    assert graded(text.replace('942"', '942:xnack+"')) == ["error"]
    assert graded(text.replace('942"', '942:xnack-"')) == []


def test_warnings_are_counted_by_rule_and_errors_are_listed():
    mask, constant = "v_cmp_lt_u32 vcc, 7, v0\nv_cndmask_b32 v2, v0, v1, vcc\n", "v_mov_b32 v3, vcc_lo\n"
    found = grouped(graded_findings(load_machine("gfx942"), read_program(mask * 3 + (mask + constant) * 2)))
    expected = [("warning", 2, 5), ("error", 9, 1), ("error", 12, 1)]
    assert [(one.severity, one.line, one.count) for one in found] == expected


# The rows of "Required Software-inserted Wait States" and "VOP3P-Matrix Opcodes Required NOPs", by AMD.
@pytest.mark.parametrize(
    ("first", "second", "wait_states"),
    [
        ("s_setreg_b32 hwreg(HW_REG_MODE), s0", "s_getreg_b32 s1, hwreg(HW_REG_MODE)", 2),
        ("v_cmp_lt_u32 vcc, 7, v0", "v_mov_b32 v1, src_vccz", 5),
        ("v_readlane_b32 s0, v0, 1", "v_readlane_b32 s1, v0, s0", 4),
        ("v_cmp_lt_u32 vcc, 7, v0", "v_div_fmas_f32 v1, v2, v3, v4", 4),
        ("global_store_dwordx4 v[0:1], v[4:7], off", "v_mov_b32 v5, 0", 2),
        ("v_readfirstlane_b32 s4, v0", "buffer_load_dword v1, v0, s[0:3], s4 offen", 5),
        ("v_mov_b32 v1, 0", "v_mov_b32_dpp v2, v1 row_shr:1", 2),
        ("v_cmpx_lt_u32 vcc, 7, v0", "v_mov_b32_dpp v2, v1 row_shr:1", 5),
        ("s_mov_b32 m0, 0", "global_load_lds_dword v[0:1], off", 1),
        ("v_readlane_b32 s0, v0, 1", "v_mov_b32 v1, s0", 2),
        ("v_cmpx_lt_u32 vcc, 7, v0", "v_readfirstlane_b32 s0, v1", 4),
        ("v_mov_b32 v1, 0", "v_readlane_b32 s0, v1, 1", 1),
        ("v_cvt_f16_f32_sdwa v1, v0 dst_sel:WORD_1", USE, 1),
        ("v_exp_f32 v1, v0", USE, 1),
        ("v_mov_b32 v20, 0", MFMA.format(0, 3), 2),
        ("v_dot4_i32_i8 v1, v2, v3, v4", USE, 3),
        (MFMA.format(0, 3), USE, 7),
        (MFMA.format(0, 3), "v_mov_b32 v1, 0", 7),
        (MFMA.format(0, 3), MFMA.format(2, 5), 5),
    ],
)
def test_one_short_of_the_guide_is_an_error(first, second, wait_states):
    def with_gap(count):
        return graded(" | ".join([first, *["s_nop 0"] * count, second]))

    assert with_gap(wait_states - 1) == ["error"]
    assert "error" not in with_gap(wait_states)


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"{MFMA.format(0, 3)} | {MFMA.format(4, 7)} | {USE}", "error"),
        (f"{MFMA.format(0, 3)} | {MFMA.format(4, 7)} | {MFMA.format(10, 13)} | {USE}", "covered_by_stalls"),
        ("ds_read_b32 v1, v0 | ds_read_b32 v1, v0 offset:4", "wait_by_caution"),
        ("ds_read_b32 v1, v0 | ds_read_b32 v1, v1", "error"),
        (f"{MFMA.format(0, 3)} | {MFMA.format(0, 3).replace('_f16', '_bf16')}", "xdl_to_xdl_src_c"),
        ("global_store_dwordx4 v[0:1], v[4:7], off | ds_read_b32 v4, v0", "store_data_loaded_over"),
        (f"{LOAD} | s_nop 0 | global_load_short_d16_hi v1, v[2:3], off", "wait_by_caution"),
        (f"ds_read_b32 v1, v0 | {LOAD}", "error"),
        (f"ds_read_b32 v1, v0 | {'ds_write_b32 v0, v0 | ' * 15}{USE}", "wait_by_caution"),
        (f"ds_read_b32 v1, v0 | {'ds_write_b32 v0, v0 | ' * 14}{USE}", "error"),
        (f"ds_read_b32 v1, v0 | s_load_dword s0, s[2:3], 0 | s_waitcnt lgkmcnt(1) | {USE}", "error"),
        (
            "s_load_dword s0, s[2:3], 0 | ds_read_b32 v1, v0 | s_waitcnt lgkmcnt(1) | s_not_b32 s1, s0",
            "error",
        ),
        (f"s_endpgm | {LOAD} | {USE}", "doubtful_path"),
        (f"top: | {USE} | {LOAD} | s_add_i32 s0, s0, 1 | s_cmp_lt_i32 s0, s1 | s_cbranch_scc1 top", "error"),
    ],
)
def test_grades(code, expected):
    assert graded(code) == [expected]


def test_branches_that_may_exclude_each_other_give_a_warning():
    code = (
        f"{LOAD} | s_cmp_eq_u32 s0, 0 | s_cbranch_scc1 a | s_waitcnt vmcnt(0) | a: | s_and_b32 s1, {{}}, 3 | "
        f"s_cmp_eq_u32 s1, 0 | s_cbranch_scc1 b | {USE} | b: | s_endpgm"
    )
    assert (graded(code.format("s0")), graded(code.format("s5"))) == (["doubtful_path"], ["error"])


def test_a_path_is_an_error_just_if_some_value_runs_it():
    """Each program is run for all the values that its constants tell apart."""
    rng, outcomes = random.Random(3), []
    tests = {"eq": operator.eq, "lg": operator.ne, "lt": operator.lt, "ge": operator.ge, "gt": operator.gt}

    def skips(step, value):
        addend, name, kind, number, bit = step
        left, right = ((x + 2**31 * (kind == "i")) % 2**32 for x in (value + addend, number))
        return tests[name](left, right) == bit

    for _ in range(300):
        steps = [
            (
                rng.randint(-1, 1),
                rng.choice([*tests]),
                rng.choice("iu"),
                rng.randint(-1, 1),
                rng.randint(0, 1),
            )
            for _ in range(3)
        ]
        code = [
            f"s_add_i32 s1, s0, {addend} | s_cmp_{name}_{kind}32 s1, {number} | s_cbranch_scc{bit} to{at} | "
            f"{body} | to{at}:"
            for at, (addend, name, kind, number, bit), body in zip(
                range(3), steps, (LOAD, "s_waitcnt vmcnt(0)", USE), strict=True
            )
        ]
        values = map(sum, itertools.product((0, 2**31), range(-4, 5)))
        can_run = any([skips(step, value) for step in steps] == [False, True, False] for value in values)
        outcomes.append(can_run)
        assert graded(" | ".join([*code, "s_endpgm"])) == ["error"] * can_run, code
    assert 50 < sum(outcomes) < 250


@pytest.mark.parametrize("name", ["attn_fwd_d32_causal_branch.gfx950", "dot4_i8_branchy.gfx942"])
def test_a_wait_that_is_cut_from_compiled_code_is_an_error(name):
    lines = kernel_text(name).splitlines(keepends=True)
    waits = [at for at, line in enumerate(lines) if line.startswith("\ts_waitcnt")]
    grades = [
        graded("".join(lines[:at] + lines[at + 1 :]), name[-6:]) for at in waits[:: 1 + len(waits) // 10]
    ]
    assert any(grades)
    assert all("error" in each for each in grades if each)
