from pathlib import Path

import pytest

from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.targets.amdgpu.decode import decode, nop_slots, waits_for
from shadowfill.targets.amdgpu.effects import Role, Trait
from shadowfill.targets.amdgpu.encoding import encoding_faults
from shadowfill.targets.amdgpu.packed import halves
from shadowfill.targets.amdgpu.spelling import with_registers
from shadowfill.toolchain.assembler import printed_forms

KERNELS = sorted((Path(__file__).parents[2] / "benchmarks/kernels").glob("*.s"))


def effects_of(text, isa="gfx950"):
    (function,) = read_program(f"{text}\ns_endpgm\n").functions
    return decode(next(function.instructions()), isa)


def test_the_suite_is_understood_and_encodable():
    assert KERNELS
    for path in KERNELS:
        program = read_program(path.read_text())
        for instruction in {
            one.text: one for function in program.functions for one in function.instructions()
        }.values():
            effects = decode(instruction, program.cpu)
            assert Trait.UNKNOWN not in effects.traits, (path.name, instruction)
            assert encoding_faults(effects, program.cpu) == []


@pytest.mark.parametrize(
    ("text", "reads", "writes"),
    [
        ("v_fmac_f32 v0, s1, v2", "v0 s1 v2 exec mode", "v0"),
        ("v_add_co_u32 v0, v1, v2", "v1 v2 exec", "v0 vcc"),
        ("v_cndmask_b32 v0, v1, v2", "v1 v2 exec vcc", "v0"),
        ("v_cmpx_eq_u32_e64 s[0:1], v1, 0", "v1 exec", "s0 s1 exec"),
        ("v_cmp_eq_u32_e32 v1, v2", "v1 v2 exec", "vcc"),
        ("v_pk_mul_f32 v[0:1], v[2:3], s[4:5] op_sel:[1,0] op_sel_hi:[1,0]", "v3 s4 exec mode", "v0 v1"),
        ("v_pk_mov_b32 v[0:1], v[2:3], v[4:5] op_sel:[1,0]", "v3 v4 exec", "v0 v1"),
        ("v_mov_b32_dpp v0, v1 row_shr:1", "v0 v1 exec", "v0"),
        ("v_mov_b32_dpp v0, v1 row_shr:1 bound_ctrl:0", "v1 exec", "v0"),
        ("v_mov_b32_dpp v0, v1 row_shr:1 bank_mask:0x3 bound_ctrl:1", "v0 v1 exec", "v0"),
        ("v_mov_b32_sdwa v0, v1 dst_sel:WORD_1", "v0 v1 exec", "v0"),
        ("v_mov_b32_sdwa v0, v1 dst_sel:WORD_1 dst_unused:UNUSED_PAD", "v1 exec", "v0"),
        ("v_fma_f16 v0, v1, v2, v3", "v0 v1 v2 v3 exec mode", "v0"),
        ("v_permlane32_swap_b32 v0, v1", "v0 v1 exec", "v0 v1"),
        ("s_cmov_b32 s0, s1", "s0 s1 scc", "s0"),
        ("s_mul_i32 s0, s1, 3", "s1", "s0"),
        ("s_and_saveexec_b64 s[0:1], vcc", "vcc exec", "s0 s1 exec scc"),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 0", "mode", "mode"),
        ("s_setreg_b32 0x901, s0", "s0 mode", "mode"),
        ("s_cbranch_vccz 1f\n1:", "vcc", ""),
        ("s_cbranch_execnz 1f\n1:", "exec", ""),
        ("s_cbranch_scc0 1f\n1:", "scc", ""),
        ("ds_read_u16_d16_hi v0, v1", "v0 v1 exec", "v0"),
        ("global_load_lds_dword v0, s[2:3]", "v0 s2 s3 exec m0", ""),
        ("global_atomic_add v0, v1, v2, s[2:3] sc0", "v1 v2 s2 s3 exec", "v0"),
        ("buffer_atomic_add v0, off, s[0:3], 0", "v0 s0 s1 s2 s3 exec", ""),
        ("buffer_atomic_cmpswap v[0:1], off, s[0:3], 0 sc0", "v0 v1 s0 s1 s2 s3 exec", "v0"),
    ],
)
def test_reads_and_writes(text, reads, writes):
    def spread(names):
        return tuple(names.replace("exec", "exec_lo exec_hi").replace("vcc", "vcc_lo vcc_hi").split())

    effects = effects_of(text)
    assert (effects.reads, effects.writes) == (spread(reads), spread(writes))


@pytest.mark.parametrize(
    ("text", "traits"),
    [
        ("v_exp_f32 v0, v1", "valu trans lanewise"),
        ("v_mbcnt_lo_u32_b32 v0, -1, 0", "valu"),
        ("v_smfmac_f32_16x16x32_f16 a[0:3], v[0:1], v[4:7], v8", "valu matrix sparse"),
        ("s_setprio 1", "salu hint"),
        ("; sched_barrier mask(0x00000000)", "mark hint"),
        (".cfi_undefined 16", "mark fence"),
        ("x = 1", "mark fence"),
        (".long 0xbf800000", "unknown opaque fence"),
        (".p2align 4", "opaque fence"),
        ("s_swappc_b64 s[30:31], s[0:1]", "salu opaque fence"),
        ("v_future_b32 v0, v1", "unknown opaque fence"),
        ("v_mov_b32 v0, v1 future:1", "unknown opaque fence"),
        ("v_mov_b32 v0, v[2:3]", "unknown opaque fence"),
        ("s_waitcnt vmcnt(later)", "unknown opaque fence"),
        ("s_add_u32 s0, s0, table@rel32@lo+4", "salu pc_relative fence"),
        ("s_mov_b64 s[0:1], src_shared_base", "salu"),
        ("s_set_gpr_idx_on s0, gpr_idx(SRC0)", "salu indexing fence"),
        ("s_setreg_b32 hwreg(HW_REG_MODE), s0", "salu"),
        ("s_getreg_b32 s0, hwreg(HW_REG_TRAPSTS)", "salu fence"),
        ("s_memtime s[0:1]", "smem load fence"),
        ("s_store_dword s0, s[2:3], 0", "smem store scalar_cache"),
        ("buffer_wbl2 sc1", "vmem fence synchronising"),
        ("flat_load_dword v0, v[2:3] sc0 sc1", "vmem flat load synchronising"),
        ("global_store_dword v[2:3], v0, off sc0 nt", "vmem store"),
        ("global_load_dword v0, v[2:3], off nt", "vmem load"),
        ("global_load_dword v0, v[2:3], off sc1 nt", "vmem load synchronising"),
        ("global_load_dword v0, v[2:3], off sc0 sc1 nt", "vmem load synchronising"),
        ("buffer_load_dword v0, s[0:3], 0 offen lds", "vmem lds_dma"),
        ("ds_add_rtn_u32 v0, v1, v2", "ds load atomic synchronising"),
    ],
)
def test_traits(text, traits):
    assert effects_of(text).traits == set(traits.split())


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("ds_read2st64_b64 v[0:3], v4 offset1:2", [("lds", False, "v4", ((0, 8), (1024, 8)))]),
        ("ds_write2_b32 v4, v0, v1 offset0:1 offset1:3", [("lds", True, "v4", ((4, 4), (12, 4)))]),
        ("ds_write_b8_d16_hi v4, v0 offset:3", [("lds", True, "v4", ((3, 1),))]),
        ("ds_read_b96_tr_b6 v[1:3], v4", [("lds", False, "v4", ((0, 12),))]),
        ("ds_cmpst_rtn_b64 v[0:1], v4, v[2:3], v[6:7]", [("lds", True, "v4", ((0, 8),))]),
        ("ds_write_addtid_b32 v0", [("lds", True, "m0", None)]),
        ("ds_bpermute_b32 v0, v1, v2", []),
        ("s_load_dwordx4 s[0:3], s[4:5], 0x10", [("constant", False, "s4 s5", ((16, 16),))]),
        ("global_store_short v0, v1, s[4:5] offset:-2", [("global", True, "v0 s4 s5", ((-2, 2),))]),
        ("global_atomic_cmpswap v[0:1], v[2:3], off", [("global", True, "v0 v1", ((0, 4),))]),
        ("flat_load_ubyte v0, v[2:3]", [("global lds scratch", False, "v2 v3", ((0, 1),))]),
        ("scratch_store_dwordx3 off, v[0:2], s32", [("scratch", True, "s32", ((0, 12),))]),
        ("buffer_load_format_x v0, v1, s[0:3], 0 idxen", [("global", False, "v1 s0 s1 s2 s3", None)]),
        (
            "global_load_lds_dwordx4 v[0:1], off",
            [("global", False, "v0 v1", ((0, 16),)), ("lds", True, "m0", None)],
        ),
    ],
)
def test_accesses(text, expected):
    found = effects_of(text).accesses
    assert [
        (" ".join(sorted(one.spaces)), one.writes, " ".join(one.base), one.ranges) for one in found
    ] == expected


def test_equal_registers_make_other_addresses_in_other_forms():
    tails = ("0 offen", "0 idxen", "4 offen", "0 offen offset:8")
    forms = [effects_of(f"buffer_load_dword v0, v1, s[0:3], {tail}").accesses[0].form for tail in tails]
    assert len(set(forms[:3])) == 3
    assert forms[3] == forms[0]


def test_roles_of_a_sparse_matrix_op():
    roles = effects_of("v_smfmac_f32_16x16x32_f16 a[0:3], v[0:1], v[4:7], v8").roles
    assert roles[Role.SRC_C] == {"a0", "a1", "a2", "a3"}
    assert roles[Role.SRC_AB] == {"v0", "v1", "v4", "v5", "v6", "v7", "v8"}


WAITS = {
    "s_waitcnt vmcnt(17) lgkmcnt(2)": {"vmcnt": 17, "lgkmcnt": 2},
    "s_waitcnt lgkmcnt(2) & vmcnt(17)": {"vmcnt": 17, "lgkmcnt": 2},
    "S_WAITCNT lgkmcnt(1+1),vmcnt( 0x11 )": {"vmcnt": 17, "lgkmcnt": 2},
    "s_waitcnt vmcnt(17)lgkmcnt(2)": {"vmcnt": 17, "lgkmcnt": 2},
    "s_waitcnt vmcnt_sat(99) expcnt_sat(1)": {"expcnt": 1},
    "s_waitcnt vmcnt(63) expcnt(7) lgkmcnt(15)": {},
    "s_waitcnt 0": {"vmcnt": 0, "expcnt": 0, "lgkmcnt": 0},
    "s_waitcnt 0x4271": {"vmcnt": 17, "lgkmcnt": 2},
    "s_waitcnt 0xc07f | (3 << 8)": {"lgkmcnt": 3},
    "s_waitcnt -1": {},
}


def test_every_spelling_of_a_wait_means_what_llvm_mc_prints():
    for (text, counts), printed in zip(WAITS.items(), printed_forms(list(WAITS), "gfx950"), strict=True):
        effects = effects_of(text)
        assert Trait.WAITCNT in effects.traits
        assert waits_for(effects) == waits_for(effects_of(printed)) == counts
        assert encoding_faults(effects, "gfx950") == []


def test_a_nop_counts_four_bits():
    assert [nop_slots(effects_of(f"s_nop {count}")) for count in (0, 15, 16)] == [1, 16, 1]


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("v_fma_f32 v0, s0, s1, v1", "constant bus"),
        ("v_cndmask_b32_e32 v0, s0, v1, vcc", "scalar register"),
        ("v_fma_f32 v0, 0x1234, v1, v2", "literal"),
        ("s_add_u32 s0, 0x1234, 0x2345", "one literal"),
        ("v_pk_add_f32 v[1:2], v[2:3], v[4:5]", "multiple of 2"),
        ("s_load_dwordx4 s[2:5], s[0:1], 0", "multiple of 4"),
        ("v_add_f32 v0, a1, v2", "AGPR"),
        ("v_cmp_eq_u32_e32 s[0:1], v0, v1", "needs vcc"),
        ("v_mfma_f32_16x16x16_f16 a[0:3], v[0:1], v[2:3], v[4:7]", "both in VGPRs"),
        ("v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[2:17]", "still reads"),
        ("v_mfma_f32_16x16x128_f8f6f4 a[0:3], v[0:7], v[8:15], 0 cbsz:4", "width"),
        ("ds_read2_b32 v[0:1], v2 offset1:256", "from 0 to 255"),
        ("s_waitcnt lgkmcnt(16)", "from 0 to 15"),
        ("v_mad_f32 v0, v1, v2, v3", "gfx950 has no"),
    ],
)
def test_faults_that_llvm_mc_finds_too(text, fault):
    assert fault in " ".join(encoding_faults(effects_of(text), "gfx950"))
    assert printed_forms([text], "gfx950") == [None]


@pytest.mark.parametrize(
    ("text", "is_faulty"),
    [
        ("s_nop 16", True),
        ("v_mfma_f32_32x32x8_f16 v[0:15], v[0:1], v[16:17], 0", True),
        ("v_mfma_f32_16x16x16_f16 v[0:3], v[0:1], v[16:17], v[2:5]", False),
        ("v_fma_f32 v0, s0, s0, 0x3f800000", False),
        ("v_future_b32 v0, v1", False),
    ],
)
def test_faults_of_other_kinds(text, is_faulty):
    assert bool(encoding_faults(effects_of(text), "gfx950")) == is_faulty


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("v_pk_add_f32 v[0:1], v[2:3], v[4:5]", ["v_add_f32_e64 v0, v2, v4", "v_add_f32_e64 v1, v3, v5"]),
        (
            "v_pk_fma_f32 v[0:1], v[2:3], s[4:5], 1.0 op_sel:[1,0,0] op_sel_hi:[0,1,0] "
            "neg_lo:[1,0,0] neg_hi:[0,0,1] clamp",
            ["v_fma_f32 v0, -v3, s4, 1.0 clamp", "v_fma_f32 v1, v2, s5, neg(1.0) clamp"],
        ),
        ("v_pk_mul_f32 v[0:1], v[2:3], 2.0", None),
        ("v_pk_mul_f32 v[0:1], s[2:3], s[2:3] op_sel:[0,1]", None),
        ("v_pk_mov_b32 v[0:1], v[2:3], v[4:5]", None),
        ("v_pk_add_f16 v0, v1, v2", None),
    ],
)
def test_halves(text, expected):
    split = halves(effects_of(text))
    assert (split and [half.text for half in split]) == expected
    assert None not in printed_forms(expected or [], "gfx950")


def test_other_registers_keep_the_rest_of_the_text():
    instruction = parse_instruction("v_fma_f64 v[0:1], -|v[2:3]|, abs(vcc), 1.0 clamp mul:2", 9)
    moved = with_registers(instruction, {1: ("v10", "v11"), 2: ("s4", "s5")})
    assert (moved.text, moved.line) == ("v_fma_f64 v[0:1], -|v[10:11]|, abs(s[4:5]), 1.0 clamp mul:2", 9)
    with pytest.raises(ValueError, match="not consecutive"):
        with_registers(instruction, {0: ("v4", "v6")})


def test_fields_say_what_the_encoding_fixes():
    def files(text):
        return ["".join(sorted(field.files)) for field in effects_of(text).fields]

    assert files("v_addc_co_u32_e32 v0, vcc, v1, v2, vcc") == ["v", "", "v", "v", ""]
    assert files("v_addc_co_u32_e64 v0, vcc, v1, v2, vcc") == ["v", "s", "v", "v", "s"]
    assert files("s_mov_b64 exec, s[0:1]") == ["", "s"]
    fields = effects_of("v_mfma_f32_32x32x8_f16 a[0:15], v[0:1], v[2:3], a[0:15]").fields
    assert [(field.file_class, field.early_clobber) for field in fields] == [
        (0, True),
        (None, False),
        (None, False),
        (0, False),
    ]
