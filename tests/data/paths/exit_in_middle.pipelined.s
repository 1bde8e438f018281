.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
.text
.globl k
.p2align 8
.type k,@function
k:
  s_load_dwordx4 s[4:7], s[0:1], 0
  v_lshlrev_b32 v1, 4, v0
  s_mov_b32 s8, 64
  s_waitcnt lgkmcnt(0)
  ; shadowfill: prologue
  s_sub_u32 s0, s8, 1
  ds_read_b128 v[2:5], v1
  v_add_u32 v1, 16, v1
  s_cmp_lg_u32 s0, 0
  s_cbranch_scc0 .Lshadowfill0_exit0_7
  s_sub_u32 s8, s0, 1
  s_cmp_lg_u32 s8, 0
  s_cbranch_scc0 .Lshadowfill0_exit0
  ds_read_b128 v[16:19], v1
  s_sub_u32 s0, s8, 1
  v_add_u32 v1, 16, v1
  s_waitcnt lgkmcnt(1)
  ds_read_b128 v[12:15], v1
  v_add_u32 v1, 16, v1
  s_cmp_lg_u32 s0, 0
  s_cbranch_scc0 .Lshadowfill0_exit1_7
  s_sub_u32 s8, s0, 1
  s_cmp_lg_u32 s8, 0
  v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], v[8:11]
  s_cbranch_scc0 .Lshadowfill0_exit1
again:
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[2:3], v[8:11]
  ds_read_b128 v[20:23], v1
  s_sub_u32 s0, s8, 1
  v_add_u32 v1, 16, v1
  s_waitcnt lgkmcnt(1)
  v_mfma_f32_16x16x16_f16 v[8:11], v[16:17], v[18:19], v[8:11]
  ds_read_b128 v[2:5], v1
  v_add_u32 v1, 16, v1
  s_cmp_lg_u32 s0, 0
  v_mfma_f32_16x16x16_f16 v[8:11], v[18:19], v[16:17], v[8:11]
  s_cbranch_scc0 .Lshadowfill0_exit2_7
  s_sub_u32 s8, s0, 1
  s_cmp_lg_u32 s8, 0
  v_mfma_f32_16x16x16_f16 v[8:11], v[12:13], v[14:15], v[8:11]
  s_cbranch_scc0 .Lshadowfill0_exit2
  v_mfma_f32_16x16x16_f16 v[8:11], v[14:15], v[12:13], v[8:11]
  ds_read_b128 v[16:19], v1
  s_sub_u32 s0, s8, 1
  v_add_u32 v1, 16, v1
  s_waitcnt lgkmcnt(1)
  v_mfma_f32_16x16x16_f16 v[8:11], v[20:21], v[22:23], v[8:11]
  ds_read_b128 v[12:15], v1
  v_add_u32 v1, 16, v1
  s_cmp_lg_u32 s0, 0
  v_mfma_f32_16x16x16_f16 v[8:11], v[22:23], v[20:21], v[8:11]
  s_cbranch_scc0 .Lshadowfill0_exit3_7
  s_sub_u32 s8, s0, 1
  s_cmp_lg_u32 s8, 0
  v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], v[8:11]
  s_cbranch_scc1 again
  ; shadowfill: epilogue
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[2:3], v[8:11]
  ds_read_b128 v[20:23], v1
  v_add_u32 v1, 16, v1
  s_waitcnt lgkmcnt(1)
  v_mfma_f32_16x16x16_f16 v[8:11], v[16:17], v[18:19], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[18:19], v[16:17], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[12:13], v[14:15], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[14:15], v[12:13], v[8:11]
  s_waitcnt lgkmcnt(0)
  v_mfma_f32_16x16x16_f16 v[8:11], v[20:21], v[22:23], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[22:23], v[20:21], v[8:11]
  s_branch .Lshadowfill0_done
.Lshadowfill0_exit0:
  ds_read_b128 v[16:19], v1
  v_add_u32 v1, 16, v1
  s_waitcnt lgkmcnt(1)
  v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[2:3], v[8:11]
  s_waitcnt lgkmcnt(0)
  v_mfma_f32_16x16x16_f16 v[8:11], v[16:17], v[18:19], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[18:19], v[16:17], v[8:11]
  s_branch .Lshadowfill0_done
.Lshadowfill0_exit1:
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[2:3], v[8:11]
  ds_read_b128 v[20:23], v1
  v_add_u32 v1, 16, v1
  s_waitcnt lgkmcnt(1)
  v_mfma_f32_16x16x16_f16 v[8:11], v[16:17], v[18:19], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[18:19], v[16:17], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[12:13], v[14:15], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[14:15], v[12:13], v[8:11]
  s_waitcnt lgkmcnt(0)
  v_mfma_f32_16x16x16_f16 v[8:11], v[20:21], v[22:23], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[22:23], v[20:21], v[8:11]
  s_branch .Lshadowfill0_done
.Lshadowfill0_exit2:
  v_mfma_f32_16x16x16_f16 v[8:11], v[14:15], v[12:13], v[8:11]
  ds_read_b128 v[16:19], v1
  v_add_u32 v1, 16, v1
  s_waitcnt lgkmcnt(1)
  v_mfma_f32_16x16x16_f16 v[8:11], v[20:21], v[22:23], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[22:23], v[20:21], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[2:3], v[8:11]
  s_waitcnt lgkmcnt(0)
  v_mfma_f32_16x16x16_f16 v[8:11], v[16:17], v[18:19], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[18:19], v[16:17], v[8:11]
  s_branch .Lshadowfill0_done
.Lshadowfill0_exit0_7:
  s_waitcnt lgkmcnt(0)
  v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[2:3], v[8:11]
  s_branch .Lshadowfill0_done
.Lshadowfill0_exit1_7:
  v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[2:3], v[8:11]
  s_waitcnt lgkmcnt(0)
  v_mfma_f32_16x16x16_f16 v[8:11], v[16:17], v[18:19], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[18:19], v[16:17], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[12:13], v[14:15], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[14:15], v[12:13], v[8:11]
  s_branch .Lshadowfill0_done
.Lshadowfill0_exit2_7:
  v_mfma_f32_16x16x16_f16 v[8:11], v[12:13], v[14:15], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[14:15], v[12:13], v[8:11]
  s_waitcnt lgkmcnt(0)
  v_mfma_f32_16x16x16_f16 v[8:11], v[20:21], v[22:23], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[22:23], v[20:21], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[2:3], v[8:11]
  s_branch .Lshadowfill0_done
.Lshadowfill0_exit3_7:
  v_mfma_f32_16x16x16_f16 v[8:11], v[2:3], v[4:5], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[2:3], v[8:11]
  s_waitcnt lgkmcnt(0)
  v_mfma_f32_16x16x16_f16 v[8:11], v[16:17], v[18:19], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[18:19], v[16:17], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[12:13], v[14:15], v[8:11]
  v_mfma_f32_16x16x16_f16 v[8:11], v[14:15], v[12:13], v[8:11]
.Lshadowfill0_done:
done:
  s_nop 7
  v_lshlrev_b32 v1, 4, v0
  global_store_dwordx4 v1, v[8:11], s[4:5]
  s_endpgm
.rodata
.p2align 6
.amdhsa_kernel k
  .amdhsa_user_sgpr_kernarg_segment_ptr 1
  .amdhsa_group_segment_fixed_size 4096
  .amdhsa_next_free_vgpr 64
  .amdhsa_next_free_sgpr 24
  .amdhsa_accum_offset 64
.end_amdhsa_kernel
