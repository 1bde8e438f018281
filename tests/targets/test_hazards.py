"""The chips' wait states against those that the real llc inserts, for every pair of a set of probes."""

from collections import Counter
from itertools import product

import pytest
from snippets import as_functions, decoded, findings

from shadowfill.targets.amdgpu.machine import CHIPS, load_machine
from shadowfill.toolchain.hazard_judge import complaints

COMMON = [
    "v_add_f32 v0, v40, v41",
    "v_add_f32 v50, v0, v41",
    "v_mov_b32 v32, v41",
    "v_exp_f32 v0, v0",
    "v_pk_mul_f32 v[0:1], v[0:1], v[42:43]",
    "v_pk_mul_f32 v[0:1], v[40:41], v[42:43] op_sel_hi:[0,1]",
    "v_fma_f64 v[50:51], v[40:41], v[42:43], v[44:45]",
    "v_dot4_i32_i8 v0, v40, v41, v0",
    "v_dot4_i32_i8 v50, v0, v41, v42",
    "v_dot2c_f32_f16 v0, v40, v41",
    "v_mov_b32_dpp v50, v0 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1",
    "v_mov_b32_dpp v0, v40 row_shr:1 row_mask:0xf bank_mask:0xf",
    "v_add_f16_sdwa v0, v40, v41 dst_sel:WORD_1 dst_unused:UNUSED_PAD src0_sel:DWORD src1_sel:DWORD",
    "v_fma_f16 v0, v40, v41, v42 op_sel:[0,0,0,1]",
    "v_cmp_lt_f32 vcc, v40, v41",
    "v_cmp_lt_f32 s[0:1], v40, v41",
    "v_cmpx_lt_f32 vcc, v40, v41",
    "v_cndmask_b32 v50, v40, v41, vcc",
    "v_addc_co_u32 v50, vcc, v40, v41, vcc",
    "v_add_u32 v50, s0, v41",
    "v_mov_b32 v50, exec_lo",
    "v_div_fmas_f32 v50, v40, v41, v42",
    "v_readfirstlane_b32 s0, v0",
    "v_readlane_b32 s20, v40, s0",
    "v_writelane_b32 v0, s20, 3",
    "s_mov_b32 m0, s0",
    "s_setreg_b32 hwreg(HW_REG_MODE, 0, 2), s20",
    "s_getreg_b32 s20, hwreg(HW_REG_MODE)",
    "s_load_dword s20, s[0:1], 0",
    "s_load_dwordx2 s[0:1], s[22:23], 0",
    "ds_read_b32 v0, v40",
    "ds_write_b32 v40, v0",
    "global_load_dword v0, v40, s[0:1]",
    "global_load_dword v50, v[0:1], off",
    "global_store_dwordx4 v[40:41], v[0:3], off",
    "buffer_store_dwordx4 v[0:3], v40, s[8:11], s20 offen",
    "buffer_load_dword v0, s[0:3], 0 offen lds",
]
# Opcode, width of the result, width of each factor.
CDNA3 = [
    ("v_mfma_f32_4x4x4_16b_f16", 4, 2),
    ("v_mfma_f32_16x16x16_f16", 4, 2),
    ("v_mfma_f32_32x32x8_f16", 16, 2),
    ("v_mfma_f32_32x32x4_2b_f16", 32, 2),
    ("v_mfma_f32_16x16x4_f32", 4, 1),
    ("v_mfma_f64_4x4x4_4b_f64", 2, 2),
    ("v_mfma_f64_16x16x4_f64", 8, 2),
]
MATRIX = {
    "gfx90a": [
        ("v_mfma_f32_4x4x4f16", 4, 2),
        ("v_mfma_f32_16x16x16f16", 4, 2),
        ("v_mfma_f32_32x32x8f16", 16, 2),
        ("v_mfma_f64_4x4x4f64", 2, 2),
        ("v_mfma_f64_16x16x4f64", 8, 2),
    ],
    "gfx942": CDNA3,
    "gfx950": CDNA3,
}
SPARSE = ["v_smfmac_f32_16x16x32_f16 v[0:3], v[40:41], v[44:47], v48"]
OTHERS = {
    "gfx90a": [],
    "gfx942": SPARSE,
    "gfx950": [
        *SPARSE,
        "v_permlane32_swap_b32 v0, v50",
        "v_cvt_scalef32_pk_fp4_f32 v0, v40, v41, v42 op_sel:[0,0,1,0]",
    ],
}


def probes(cpu):
    def tuple_at(first, width):
        return f"v[{first}:{first + width - 1}]"

    lines = COMMON + OTHERS[cpu]
    for opcode, result, factor in MATRIX[cpu]:
        for d, a, c in ((0, 40, 0), (64, 0, 64), (64, 40, 0)):
            operands = tuple_at(d, result), tuple_at(a, factor), tuple_at(44, factor), tuple_at(c, result)
            lines.append(f"{opcode} {', '.join(operands)}")
    return lines


def breaks_run(machine, first, second):
    kind = machine.clause_kind(first)
    return int(
        kind is not None and kind == machine.clause_kind(second) and machine.breaks_run([first], second)
    )


def llvm_22_asks_too_little(machine, first, second):
    """The cases that docs/timing-model.md lists."""
    conflict = machine.hazards.conflict(first, second)
    if conflict and machine.chip.hazards[conflict.rule].source != "llc":
        return True
    if conflict and conflict.rule == "trans_result_read" and conflict.register in second.write_set:
        return conflict.register not in second.roles["named"]  # a half that the second keeps
    same_tuple = second.roles.get("src_c") == first.write_set
    return "matrix" in first.traits & second.traits and same_tuple and first.opcode != second.opcode


@pytest.mark.parametrize("cpu", CHIPS)
def test_every_pair_needs_what_llc_inserts(cpu):
    machine, lines = load_machine(cpu), probes(cpu)
    effects = dict(zip(lines, decoded(machine, *lines), strict=True))
    pairs = list(product(lines, lines))
    apart = ["s_nop 15", "s_nop 15", "s_waitcnt 0"]
    body = [line for number, pair in enumerate(pairs) for line in (f"pair{number}:", *pair, *apart)]
    inserted = Counter()
    for complaint in complaints(as_functions([body]), cpu):
        if complaint.wants.startswith("s_nop"):
            inserted[int(complaint.at.label.removeprefix("pair"))] += int(complaint.wants.split()[1]) + 1
    assert len(inserted) > 400
    wrong = []
    for number, pair in enumerate(pairs):
        first, second = map(effects.get, pair)
        ours = max(machine.wait_states(first, second), breaks_run(machine, first, second))
        if ours < inserted[number] or (
            ours > inserted[number] and not llvm_22_asks_too_little(machine, first, second)
        ):
            wrong.append(f"{pair[0]}  ->  {pair[1]}: {ours}, llc {inserted[number]}")
    assert not wrong, "\n".join(wrong)


@pytest.mark.parametrize("directive", [".p2align 5, , 4", ".balign 4", ".space 0", ".local spare"])
@pytest.mark.parametrize(
    ("first", "second", "rule"),
    [
        ("v_writelane_b32 v7, s9, 0", "v_readlane_b32 s6, v7, 0", "vgpr_to_readlane"),
        ("global_load_dword v2, v[0:1], off", "global_load_dword v0, v[4:5], off", "xnack_clause"),
    ],
)
def test_a_directive_that_may_make_no_code_keeps_nothing_apart(first, directive, second, rule):
    assert rule in [one.rule for one in findings("gfx942", f"{first}\n{directive}\n{second}")]
