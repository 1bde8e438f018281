v_pk_fma_f32 v[0:1], v[2:3], s[4:5], 1.0 op_sel:[1,0,0] op_sel_hi:[0,1,0] neg_lo:[1,0,0]
v_pk_add_f32 v[0:1], [v2,v3], vcc
v_mfma_scale_f32_32x32x64_f8f6f4 a[0:15], v[0:3], v[8:15], 0, v20, v21 cbsz:4
v_smfmac_f32_16x16x32_f16 a[0:3], v[0:1], v[4:7], v8
v_addc_co_u32 v0, vcc, src_scc, v1, vcc
v_mov_b32_dpp v0, v1 quad_perm:[0,1,2,3] row_mask:0xf bound_ctrl:1
v_mov_b32_sdwa v0, sext(v1) dst_sel:WORD_1
v_writelane_b32 v0, s0, m0
v_madak_f16 v0, v1, v2, 1e9
ds_write2st64_b32 v4, v0, v1 offset0:1 offset1:3
ds_append v0
ds_swizzle_b32 v0, v1 offset:swizzle(SWAP,16)
buffer_atomic_cmpswap v[0:1], off, s[0:3], 0 offset:4 sc0
buffer_load_dword v0, s[0:3], ttmp2 offen lds
global_atomic_add v0, v1, v2, s[2:3] sc0
image_load v0, v1, s[0:7] dmask:1
s_atomic_add s0, s[2:3], -4
s_setreg_b32 hwreg(HW_REG_MODE, 4, 2), s0
s_waitcnt 0xc07f
s_nop 3
