"""Straight-line code before and after, compared by the value of v0 (and v1, where that is written)."""

import re

import pytest

from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.budget import Budget
from shadowfill.oracle.semantics.amdgpu import results
from shadowfill.oracle.semantics.equality import equal
from shadowfill.oracle.semantics.floats import FORMATS
from shadowfill.oracle.semantics.mode import entry_mode
from shadowfill.oracle.semantics.samples import Sampler
from shadowfill.oracle.semantics.terms import concat, cone, symbol
from shadowfill.targets.amdgpu.machine import load_machine

FLUSH = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 4), 0; "
UPWARD = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 1; "
DOWNWARD = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 2; "
MUL = "v_mul_f32 v9, v2, v3; "
MUL_ADD, FMA, MAD = MUL + "v_add_f32 v0, v9, v4", "v_fma_f32 v0, v2, v3, v4", "v_mad_f32 v0, v2, v3, v4"
WIDEN = "v_cvt_f32_f16 v5, v2; v_cvt_f32_f16 v6, v3; "


def run(code):
    machine, state = (
        load_machine("gfx90a" if re.search(r"v_mad(.k)?_f32", code) else "gfx950"),
        {"mode": entry_mode({})},
    )

    def read(register):
        return state.get(register) or symbol(register)

    for line in code.split(";"):
        state.update(results(machine.decode(parse_instruction(line.strip())), read))
    return concat(state["v0"], state["v1"]) if "v1" in state else state["v0"]


def compare(before, after, **options):
    return equal(run(before), run(after), Budget.of(20), **options)


@pytest.mark.parametrize(
    ("code", "inputs", "expected"),
    [
        ("v_subrev_f32 v0, 1.0, v2", {"v2": 0x40400000}, 0x40000000),
        ("v_sub_f32_e64 v0, -|v2|, 0.5", {"v2": 0x40400000}, 0xC0600000),
        ("v_add_f32 v0, 1, v2", {"v2": 2}, 3),
        (FLUSH + "v_add_f32 v0, 1, v2", {"v2": 2}, 0),
        (UPWARD + "v_add_f32 v0, 1, v2", {"v2": 0x3F800000}, 0x3F800001),
        ("v_mul_f32_e64 v0, v2, 0 clamp", {"v2": 0x7F800000}, 0),
        ("v_madmk_f32 v0, v2, 0x41200000, v3", {"v2": 0x40000000, "v3": 0x3F800000}, 0x41A80000),
        ("v_madak_f32 v0, v2, v3, 0x41200000", {"v2": 0x40000000, "v3": 0x3F800000}, 0x41400000),
        ("v_add_f16 v0, 1.0, v2", {"v2": 0xABCD4000}, 0x4200),
        ("v_fma_f16 v0, v2, v2, v2 op_sel:[1,0,0,1]", {"v0": 0x11112222, "v2": 0x42004000}, 0x48002222),
        ("v_pk_add_f16 v0, v2, v2 op_sel:[0,1] op_sel_hi:[0,1] neg_hi:[1,0]", {"v2": 0x42004000}, 0x3C004500),
        ("v_fma_mix_f32 v0, v2, v2, 1.0 op_sel:[1,0,0] op_sel_hi:[1,1,0]", {"v2": 0x42004000}, 0x40E00000),
        ("v_fma_mixhi_f16 v0, v2, 2.0, 0", {"v0": 0x11112222, "v2": 0x40400000}, 0x46002222),
        ("v_add_f64 v[0:1], v[2:3], 1.0", {"v2": 0, "v3": 0x40000000}, 0x40080000 << 32),
        ("v_mul_f64 v[0:1], v[2:3], -1", {"v2": 0, "v3": 0x40000000}, 0x7FF80000 << 32),
        ("v_lshl_add_u32 v0, v2, 33, 5", {"v2": 4}, 13),
    ],
)
def test_value(code, inputs, expected):
    term = run(code)
    assert (
        Sampler(cone([term])).run(0, {symbol(name): value for name, value in inputs.items()})[term]
        == expected
    )


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        ("v_sub_f32 v0, v2, v3", "v_add_f32_e64 v0, -v3, v2", "proved"),
        ("v_mov_b32 v0, v4; v_fmac_f32 v0, v3, v2", FMA, "proved"),
        ("v_accvgpr_write_b32 a0, v2; v_accvgpr_read_b32 v0, a0", "v_mov_b32 v0, v2", "proved"),
        ("v_max_f32_e32 v0, v2, v3", "v_mov_b32 v7, v3; v_max_f32_e64 v0, v7, v2", "proved"),
        ("v_ldexp_f32 v0, v2, v3", "v_ldexp_f32 v0, v3, v2", "refuted"),
        ("v_lshlrev_b32 v0, 1, v2; v_exp_f32 v0, v0", "v_add_u32 v0, v2, v2; v_exp_f32 v0, v0", "proved"),
        ("v_add_f16 v0, v2, v2", "v_mul_f16 v0, 2.0, v2", "proved"),
        ("v_add_f32 v0, 0, v2", "v_mul_f32 v0, 1.0, v2", "refuted"),
        ("v_mov_b32_dpp v0, v2 row_shr:1", "v_mov_b32_dpp v0, v2 row_shr:2", "refuted"),
        ("v_bfe_u32 v0, v2, 0, 8", "v_and_b32 v0, 0xff, v2", "proved"),
        ("v_pk_mul_f32 v[0:1], v[2:3], 2.0", "v_mul_f32 v0, 2.0, v2; v_mul_f32 v1, 2.0, v3", "unknown"),
        (MUL_ADD, FMA, "refuted"),
        (DOWNWARD + "v_mul_f32 v0, v2, v3", DOWNWARD + "v_fma_f32 v0, v2, v3, neg(0)", "refuted"),
        (MUL_ADD, MAD, "refuted"),
        (FLUSH + MUL_ADD, FLUSH + MAD, "proved"),
        (WIDEN + "v_fma_f32 v0, v5, v6, v4", "v_fma_mix_f32 v0, v2, v3, v4 op_sel_hi:[1,1,0]", "proved"),
    ],
)
def test_exact_comparison(before, after, status):
    assert compare(before, after).status == status


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (MUL_ADD, FMA, "proved"),
        (MUL + "v_sub_f32 v0, v4, v9", "v_fma_f32 v0, v2, -v3, v4", "proved"),
        (
            MUL + "v_sub_f32 v0, v9, v4; v_exp_f32 v0, v0",
            "v_fma_f32 v0, v2, v3, -v4; v_exp_f32 v0, v0",
            "proved",
        ),
        ("v_mul_f16 v9, v2, v3; v_add_f16 v0, v9, v4", "v_fma_legacy_f16 v0, v2, v3, v4", "proved"),
        (
            "v_mul_f16 v9, v2, v3; v_cvt_f32_f16 v9, v9; v_add_f32 v0, v9, v4",
            "v_fma_mix_f32 v0, v2, v3, v4 op_sel_hi:[1,1,0]",
            "proved",
        ),
        (FMA, MUL_ADD, "refuted"),
        (MUL_ADD, MAD, "refuted"),
        (MUL + "v_sub_f32 v0, v9, v4", FMA, "refuted"),
        (MUL + "v_add_f32_e64 v0, |v9|, v4", FMA, "refuted"),
        ("v_mul_f32_e64 v9, v2, v3 clamp; v_add_f32 v0, v9, v4", FMA, "refuted"),
        (MUL + "v_add_f32_e64 v0, v9, v4 clamp", FMA, "refuted"),
        (MUL + UPWARD + "v_add_f32 v0, v9, v4", UPWARD + FMA, "refuted"),
        (MUL_ADD + "; v_add_f32 v0, v0, v5", "v_add_f32 v4, v4, v5; " + FMA, "refuted"),
    ],
)
def test_contraction(before, after, status):
    assert compare(before, after, contract=True).status == status


def test_witness_can_be_replayed_from_its_inputs():
    witness = compare(MUL_ADD, FMA).witness
    fixed = {symbol(name): number.pattern for name, number in witness.inputs.items()}
    for code, number in ((MUL_ADD, witness.before), (FMA, witness.after)):
        assert Sampler(cone([run(code)])).run(99, fixed)[run(code)] == number.pattern
    assert witness.before != witness.after
    assert str(witness).startswith("in lane 0 with v")


def test_z3_finds_the_one_input_that_no_sample_hits():
    needle = "v_xor_b32 v0, 0x12345678, v2; v_min_u32 v0, 1, v0"
    assert compare(needle, "v_mov_b32 v0, 1").witness.inputs["v2"].pattern == 0x12345678


CMP = "v_cmp_lt_f32 vcc, v2, v3; v_cndmask_b32 v0, v4, v5, vcc"
WIDE_SUM = "v_add_co_u32 v0, vcc, v2, v4; v_addc_co_u32 v1, vcc, v3, v5, vcc"
WIDE_PRODUCT = "v_mad_u64_u32 v[0:1], s[0:1], v2, v3, 0"
HALF = "v_cvt_f32_f16 v5, v2; "
MFMA = "v_mfma_f32_16x16x16f16 v[8:11], v[2:3], v[4:5], v[8:11]; v_mov_b32 v0, v8"
BYTES = "v_ashr_pk_u8_i32 v0, v2, v3, v4"
BYTES_BY_HAND = (
    "v_mov_b32 v9, 0xff; v_ashrrev_i32 v2, v4, v2; v_ashrrev_i32 v3, v4, v3; v_med3_i32 v2, v2, 0, v9; "
    "v_med3_i32 v3, v3, 0, v9; v_lshl_or_b32 v0, v3, 8, v2"
)


@pytest.mark.parametrize(
    ("before", "right", "wrong"),
    [
        (
            CMP,
            "v_cmp_ngt_f32 vcc, v3, v2; v_cndmask_b32 v0, v5, v4, vcc",
            "v_cmp_ge_f32 vcc, v2, v3; v_cndmask_b32 v0, v5, v4, vcc",
        ),
        (
            "v_cmp_lt_i32 vcc, v2, v3; v_cndmask_b32 v0, v3, v2, vcc",
            "v_min_i32 v0, v2, v3",
            "v_min_u32 v0, v2, v3",
        ),
        (
            "v_cmp_le_u32 s[0:1], 8, v2; v_mov_b32 v0, s1",
            "v_cmp_lt_u32 s[0:1], 7, v2; v_mov_b32 v0, s1",
            "v_cmp_lt_u32 s[0:1], 8, v2; v_mov_b32 v0, s1",
        ),
        (
            "v_max_f32 v0, v2, v3; v_max_f32 v0, v0, v4",
            "v_max3_f32 v0, v2, v3, v4",
            "v_med3_f32 v0, v2, v3, v4",
        ),
        (WIDE_SUM, "v_lshl_add_u64 v[0:1], v[2:3], 0, v[4:5]", "v_add_u32 v0, v2, v4; v_add_u32 v1, v3, v5"),
        (
            WIDE_PRODUCT,
            "v_mul_lo_u32 v0, v2, v3; v_mul_hi_u32 v1, v3, v2",
            "v_mul_lo_u32 v0, v2, v3; v_mul_hi_i32 v1, v2, v3",
        ),
        (
            "v_lshrrev_b64 v[6:7], 5, v[2:3]; v_mov_b32 v0, v6",
            "v_alignbit_b32 v0, v3, v2, 5",
            "v_alignbit_b32 v0, v2, v3, 5",
        ),
        (
            "v_lshlrev_b32 v0, 16, v2; v_ashrrev_i32 v0, 24, v0",
            "v_bfe_i32 v0, v2, 8, 8",
            "v_bfe_u32 v0, v2, 8, 8",
        ),
        (
            "v_alignbit_b32 v0, v2, v3, 16",
            "s_mov_b32 s0, 0x5040302; v_perm_b32 v0, v2, v3, s0",
            "s_mov_b32 s0, 0x5040302; v_perm_b32 v0, v3, v2, s0",
        ),
        (
            "v_bfe_u32 v0, v2, 8, 8; v_cvt_f32_u32 v0, v0",
            "v_cvt_f32_ubyte1 v0, v2",
            "v_cvt_f32_ubyte2 v0, v2",
        ),
        (
            "v_lshrrev_b32 v0, 16, v2; v_cvt_f32_f16 v0, v0",
            "v_cvt_f32_f16_sdwa v0, v2 src0_sel:WORD_1",
            "v_cvt_f32_f16_sdwa v0, v2 src0_sel:WORD_0",
        ),
        (
            "v_mov_b32_dpp v0, v2 quad_perm:[1,0,3,2] bound_ctrl:1; v_add_u32 v0, v0, v3",
            "v_add_u32_dpp v0, v2, v3 quad_perm:[1,0,3,2] bound_ctrl:1",
            "v_add_u32_dpp v0, v2, v3 quad_perm:[2,3,0,1] bound_ctrl:1",
        ),
        (MFMA, MFMA + "; v_bfi_b32 v0, -1, v0, v2", MFMA.replace("v[4:5]", "v[6:7]")),
        # llvm-project 180168: x - y was selected as y - x.
        (
            HALF + "v_sub_f32 v0, v3, v5",
            "v_fma_mix_f32 v0, v2, -1.0, v3 op_sel_hi:[1,1,0]",
            "v_fma_mix_f32 v0, -v3, 1.0, v2 op_sel_hi:[0,1,1]",
        ),
        # llvm-project 180210: a product of -0 became +0.
        (
            HALF + "v_mul_f32 v0, v3, v5",
            "v_fma_mix_f32 v0, v2, v3, neg(0) op_sel_hi:[1,0,0]",
            "v_fma_mix_f32 v0, v2, v3, 0 op_sel_hi:[1,0,0]",
        ),
        (BYTES_BY_HAND, BYTES + "; v_and_b32 v0, 0xffff, v0", BYTES),
    ],
)
def test_a_right_rewrite_is_proved_and_a_wrong_one_refuted(before, right, wrong):
    assert (compare(before, right).status, compare(before, wrong).status) == ("proved", "refuted")


@pytest.mark.parametrize(
    ("before", "after", "reason"),
    [
        ("v_cubeid_f32 v0, v2, v3, v4", "v_cubeid_f32 v0, v3, v2, v4", "v_cubeid_f32 is not modelled"),
        (
            "v_cubeid_f32 v0, v2, v3, v4",
            "v_cubeid_f32 v0, v2, v3, v4; v_and_b32 v0, 0x7fffffff, v0",
            "not modelled",
        ),
        ("v_exp_f32 v0, v2", "v_exp_f32 v0, v2; v_and_b32 v0, 0x7fffffff, v0", ""),
        ("v_sqrt_f32 v0, v2; v_rcp_f32 v0, v0", "v_rsq_f32 v0, v2", ""),
    ],
)
def test_no_witness_rests_on_a_value_that_the_hardware_may_not_give(before, after, reason):
    answer = compare(before, after)
    assert answer.status == "unknown"
    assert reason in answer.reason


def test_a_witness_runs_through_an_approximation():
    witness = compare("v_exp_f32 v0, v2", "v_exp_f32 v0, v3").witness
    for name, result in (("v2", witness.before), ("v3", witness.after)):
        x, y = (FORMATS[32].decode(number.pattern) for number in (witness.inputs[name], result))
        assert y == pytest.approx(2**x)


def test_long_chains_need_no_recursion():
    before, after = (
        "v_mov_b32 v0, v4" + f"; {step}" * 3000
        for step in (MUL + "v_add_f32 v0, v9, v0", "v_fmac_f32 v0, v2, v3")
    )
    assert compare(before, after, contract=True).status == "proved"
