	.amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
	.amdhsa_code_object_version 5
	.text
	.globl	persistent_product              ; -- Begin function persistent_product
	.p2align	8
	.type	persistent_product,@function
persistent_product:                     ; @persistent_product
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	s_load_dwordx8 s[4:11], s[0:1], 0x8
	s_load_dword s12, s[0:1], 0x28
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
	.p2align	8
.LBB0_0:
	s_cmp_ge_i32 s13, s6
	s_cbranch_scc1 .LBB0_14
	v_lshlrev_b32_e32 v5, 2, v0
	v_bfe_i32 v9, v0, 5, 1
	s_and_b32 s9, s5, 0xffff
	v_and_b32_e32 v3, 0x7c, v5
	v_and_b32_e32 v9, 0x90, v9
	s_add_i32 s31, s13, -1
	v_and_b32_e32 v2, 15, v0
	v_xor_b32_e32 v3, v9, v3
	v_lshlrev_b32_e32 v9, 3, v0
	s_add_u32 s20, s4, 0x400
	v_and_b32_e32 v1, 48, v0
	v_lshlrev_b32_e32 v2, 6, v2
	v_xor_b32_e32 v0, v9, v0
	s_addc_u32 s0, s5, 0
	v_or_b32_e32 v4, v1, v2
	s_mov_b32 s19, 0x27000
	s_mov_b32 s18, 0x7ffffffe
	v_xor_b32_e32 v14, 32, v3
	v_and_b32_e32 v0, 48, v0
	v_add_u32_e32 v2, 0, v2
	s_and_b32 s21, s0, 0xffff
	s_add_i32 s26, s13, -2
	s_lshl_b32 s0, s13, 8
	v_or_b32_e32 v6, 0x100, v5
	v_or_b32_e32 v7, 0x200, v5
	v_or_b32_e32 v8, 0x300, v5
	s_mov_b32 s7, 0
	v_or_b32_e32 v9, 4, v4
	v_or_b32_e32 v10, 8, v4
	v_or_b32_e32 v11, 12, v4
	s_add_i32 s27, s13, -3
	s_add_i32 s28, s0, 0x300
	s_lshl_b32 s29, s12, 8
	v_bfrev_b32_e32 v12, 1
	v_add_u32_e32 v13, 0, v3
	v_add_u32_e32 v14, 0, v14
	v_add_u32_e32 v15, 0, v5
	v_add_u32_e32 v16, v2, v0
	v_add_u32_e32 v17, v2, v1
	s_mov_b32 s8, s4
	s_mov_b32 s10, s18
	s_mov_b32 s11, s19
	s_mov_b32 s30, s26
	s_branch .LBB0_3
.LBB0_2:                                ; %._crit_edge._crit_edge
	s_add_u32 s16, s2, s14
	s_addc_u32 s0, s3, s15
	s_add_i32 s13, s13, s12
	s_and_b32 s17, s0, 0xffff
	s_add_i32 s31, s13, -1
	s_add_i32 s7, s7, 1
	s_add_i32 s28, s28, s29
	s_add_i32 s30, s30, s12
	s_cmp_lt_i32 s13, s6
	buffer_store_dword v0, v4, s[16:19], 0 offen
	buffer_store_dword v1, v9, s[16:19], 0 offen
	buffer_store_dword v2, v10, s[16:19], 0 offen
	buffer_store_dword v3, v11, s[16:19], 0 offen
	s_cbranch_scc0 .LBB0_14
.LBB0_3:                                ; =>This Loop Header: Depth=1
	s_cmp_gt_i32 s13, 0
	s_cselect_b64 s[0:1], -1, 0
	s_lshl_b32 s24, s13, 8
	s_ashr_i32 s25, s24, 31
	s_lshl_b64 s[14:15], s[24:25], 2
	s_add_u32 s16, s4, s14
	v_cndmask_b32_e64 v0, v12, v5, s[0:1]
	s_addc_u32 s17, s5, s15
	v_cndmask_b32_e64 v1, v12, v6, s[0:1]
	v_cndmask_b32_e64 v2, v12, v7, s[0:1]
	v_cndmask_b32_e64 v3, v12, v8, s[0:1]
	s_and_b32 s17, s17, 0xffff
	buffer_load_dword v18, v0, s[8:11], 0 offen
	buffer_load_dword v19, v1, s[8:11], 0 offen
	buffer_load_dword v20, v2, s[8:11], 0 offen
	buffer_load_dword v21, v3, s[8:11], 0 offen
	buffer_load_dword v22, v0, s[16:19], 0 offen
	buffer_load_dword v23, v1, s[16:19], 0 offen
	buffer_load_dword v24, v2, s[16:19], 0 offen
	buffer_load_dword v25, v3, s[16:19], 0 offen
	s_add_i32 s16, s13, -1
	s_cmp_lt_i32 s16, 1
	s_waitcnt vmcnt(5)
	ds_write2st64_b32 v13, v18, v20 offset1:2
	s_waitcnt vmcnt(4)
	ds_write2st64_b32 v14, v19, v21 offset0:1 offset1:3
	s_waitcnt vmcnt(2)
	ds_write2st64_b32 v15, v22, v23 offset0:4 offset1:5
	s_waitcnt vmcnt(0)
	ds_write2st64_b32 v15, v24, v25 offset0:6 offset1:7
	s_cbranch_scc1 .LBB0_9
	s_add_i32 s16, s24, 0x100
	s_ashr_i32 s17, s16, 31
	s_lshl_b64 s[16:17], s[16:17], 2
	s_add_u32 s16, s4, s16
	s_addc_u32 s17, s5, s17
	s_mov_b32 s22, s18
	s_mov_b32 s23, s19
	s_and_b32 s17, s17, 0xffff
	buffer_load_dword v22, v5, s[20:23], 0 offen
	buffer_load_dword v23, v6, s[20:23], 0 offen
	buffer_load_dword v24, v7, s[20:23], 0 offen
	buffer_load_dword v25, v8, s[20:23], 0 offen
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v26, v5, s[16:19], 0 offen
	buffer_load_dword v27, v6, s[16:19], 0 offen
	buffer_load_dword v28, v7, s[16:19], 0 offen
	buffer_load_dword v29, v8, s[16:19], 0 offen
	ds_read_b128 v[0:3], v16
	ds_read_b128 v[18:21], v17 offset:1024
	s_cmp_eq_u32 s31, 1
	s_waitcnt lgkmcnt(0)
	v_cvt_f16_f32_e32 v30, v0
	v_cvt_f16_f32_e32 v31, v1
	v_cvt_f16_f32_e32 v0, v18
	v_cvt_f16_f32_e32 v1, v20
	v_cvt_f16_f32_e32 v18, v21
	v_cvt_f16_f32_e32 v19, v19
	v_cvt_f16_f32_e32 v2, v2
	v_cvt_f16_f32_e32 v3, v3
	v_pack_b32_f16 v1, v1, v18
	v_pack_b32_f16 v0, v0, v19
	s_waitcnt vmcnt(5)
	ds_write2st64_b32 v13, v22, v24 offset1:2
	s_waitcnt vmcnt(4)
	ds_write2st64_b32 v14, v23, v25 offset0:1 offset1:3
	s_waitcnt vmcnt(2)
	ds_write2st64_b32 v15, v26, v27 offset0:4 offset1:5
	s_waitcnt vmcnt(0)
	ds_write2st64_b32 v15, v28, v29 offset0:6 offset1:7
	v_pack_b32_f16 v3, v2, v3
	v_pack_b32_f16 v2, v30, v31
	s_nop 1
	v_mfma_f32_16x16x16_f16 v[0:3], v[0:1], v[2:3], 0
	s_cbranch_scc1 .LBB0_12
	s_mul_i32 s33, s12, s7
	s_sub_i32 s16, 0, s33
	s_cmp_eq_u32 s27, s16
	s_cbranch_scc1 .LBB0_10
	s_and_b32 s16, s30, -2
	s_sub_i32 s34, 0, s16
	s_mov_b32 s31, 1
	s_movk_i32 s22, 0x200
	s_mov_b32 s24, s28
.LBB0_7:                                ; %.lr.ph
	s_ashr_i32 s23, s22, 31
	s_lshl_b64 s[16:17], s[22:23], 2
	s_add_u32 s16, s4, s16
	s_addc_u32 s23, s5, s17
	s_add_i32 s36, s24, 0xffffff00
	s_ashr_i32 s37, s36, 31
	s_and_b32 s17, s23, 0xffff
	s_lshl_b64 s[36:37], s[36:37], 2
	s_add_u32 s36, s4, s36
	buffer_load_dword v26, v5, s[16:19], 0 offen
	buffer_load_dword v27, v6, s[16:19], 0 offen
	buffer_load_dword v28, v7, s[16:19], 0 offen
	buffer_load_dword v29, v8, s[16:19], 0 offen
	s_addc_u32 s17, s5, s37
	s_mov_b32 s38, s18
	s_mov_b32 s39, s19
	s_and_b32 s37, s17, 0xffff
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v30, v5, s[36:39], 0 offen
	buffer_load_dword v31, v6, s[36:39], 0 offen
	buffer_load_dword v32, v7, s[36:39], 0 offen
	buffer_load_dword v33, v8, s[36:39], 0 offen
	s_add_i32 s31, s31, 2
	s_add_u32 s16, s16, 0x400
	s_addc_u32 s17, s23, 0
	s_ashr_i32 s25, s24, 31
	s_and_b32 s17, s17, 0xffff
	s_lshl_b64 s[36:37], s[24:25], 2
	ds_read_b128 v[18:21], v16
	ds_read_b128 v[22:25], v17 offset:1024
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v34, v5, s[16:19], 0 offen
	buffer_load_dword v35, v6, s[16:19], 0 offen
	buffer_load_dword v36, v7, s[16:19], 0 offen
	buffer_load_dword v37, v8, s[16:19], 0 offen
	s_add_u32 s16, s4, s36
	s_addc_u32 s17, s5, s37
	s_and_b32 s17, s17, 0xffff
	v_cvt_f16_f32_e32 v20, v20
	v_cvt_f16_f32_e32 v21, v21
	s_addk_i32 s24, 0x200
	s_addk_i32 s22, 0x200
	s_waitcnt vmcnt(9)
	ds_write2st64_b32 v13, v26, v28 offset1:2
	s_waitcnt vmcnt(8)
	ds_write2st64_b32 v14, v27, v29 offset0:1 offset1:3
	s_waitcnt vmcnt(6)
	ds_write2st64_b32 v15, v30, v31 offset0:4 offset1:5
	s_waitcnt vmcnt(4)
	ds_write2st64_b32 v15, v32, v33 offset0:6 offset1:7
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v26, v5, s[16:19], 0 offen
	buffer_load_dword v27, v6, s[16:19], 0 offen
	buffer_load_dword v28, v7, s[16:19], 0 offen
	buffer_load_dword v29, v8, s[16:19], 0 offen
	v_cvt_f16_f32_e32 v30, v18
	v_cvt_f16_f32_e32 v31, v19
	v_cvt_f16_f32_e32 v18, v22
	v_cvt_f16_f32_e32 v22, v23
	v_cvt_f16_f32_e32 v19, v24
	v_cvt_f16_f32_e32 v23, v25
	v_pack_b32_f16 v21, v20, v21
	v_pack_b32_f16 v18, v18, v22
	v_pack_b32_f16 v20, v30, v31
	v_pack_b32_f16 v19, v19, v23
	s_add_i32 s16, s34, s31
	s_cmp_lg_u32 s16, 1
	v_mfma_f32_16x16x16_f16 v[0:3], v[18:19], v[20:21], v[0:3]
	ds_read_b128 v[18:21], v16
	ds_read_b128 v[22:25], v17 offset:1024
	s_waitcnt vmcnt(5) lgkmcnt(0)
	ds_write2st64_b32 v13, v34, v36 offset1:2
	v_cvt_f16_f32_e32 v30, v18
	v_cvt_f16_f32_e32 v31, v19
	v_cvt_f16_f32_e32 v18, v22
	v_cvt_f16_f32_e32 v19, v24
	v_cvt_f16_f32_e32 v22, v25
	v_cvt_f16_f32_e32 v23, v23
	v_cvt_f16_f32_e32 v20, v20
	v_cvt_f16_f32_e32 v21, v21
	v_pack_b32_f16 v19, v19, v22
	v_pack_b32_f16 v18, v18, v23
	s_waitcnt vmcnt(4)
	ds_write2st64_b32 v14, v35, v37 offset0:1 offset1:3
	s_waitcnt vmcnt(2)
	ds_write2st64_b32 v15, v26, v27 offset0:4 offset1:5
	s_waitcnt vmcnt(0)
	ds_write2st64_b32 v15, v28, v29 offset0:6 offset1:7
	v_pack_b32_f16 v21, v20, v21
	v_pack_b32_f16 v20, v30, v31
	s_nop 1
	v_mfma_f32_16x16x16_f16 v[0:3], v[18:19], v[20:21], v[0:3]
	s_cbranch_scc1 .LBB0_7
	s_add_i32 s16, s26, s33
	s_bitcmp1_b32 s16, 0
	s_cselect_b64 s[16:17], -1, 0
	s_and_b64 vcc, exec, s[16:17]
	s_cbranch_vccnz .LBB0_11
	s_branch .LBB0_12
.LBB0_9:                                ;   in Loop: Header=BB0_3 Depth=1
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v1, v0
	v_mov_b32_e32 v2, v0
	v_mov_b32_e32 v3, v0
	s_branch .LBB0_12
.LBB0_10:                               ;   in Loop: Header=BB0_3 Depth=1
	s_mov_b32 s31, 1
	s_cbranch_execz .LBB0_12
.LBB0_11:                               ; %.lr.ph.epil.preheader
	s_add_i32 s22, s31, 1
	s_lshl_b32 s16, s22, 8
	s_ashr_i32 s17, s16, 31
	s_lshl_b64 s[16:17], s[16:17], 2
	s_add_u32 s16, s4, s16
	s_addc_u32 s17, s5, s17
	s_and_b32 s17, s17, 0xffff
	s_add_i32 s22, s22, s13
	buffer_load_dword v26, v5, s[16:19], 0 offen
	buffer_load_dword v27, v6, s[16:19], 0 offen
	buffer_load_dword v28, v7, s[16:19], 0 offen
	buffer_load_dword v29, v8, s[16:19], 0 offen
	s_lshl_b32 s16, s22, 8
	s_ashr_i32 s17, s16, 31
	s_lshl_b64 s[16:17], s[16:17], 2
	s_add_u32 s16, s4, s16
	s_addc_u32 s17, s5, s17
	s_and_b32 s17, s17, 0xffff
	s_waitcnt lgkmcnt(0)
	buffer_load_dword v30, v5, s[16:19], 0 offen
	buffer_load_dword v31, v6, s[16:19], 0 offen
	buffer_load_dword v32, v7, s[16:19], 0 offen
	buffer_load_dword v33, v8, s[16:19], 0 offen
	ds_read_b128 v[18:21], v16
	ds_read_b128 v[22:25], v17 offset:1024
	s_waitcnt vmcnt(5) lgkmcnt(0)
	ds_write2st64_b32 v13, v26, v28 offset1:2
	s_waitcnt vmcnt(4)
	ds_write2st64_b32 v14, v27, v29 offset0:1 offset1:3
	s_waitcnt vmcnt(2)
	ds_write2st64_b32 v15, v30, v31 offset0:4 offset1:5
	s_waitcnt vmcnt(0)
	ds_write2st64_b32 v15, v32, v33 offset0:6 offset1:7
	v_cvt_f16_f32_e32 v34, v18
	v_cvt_f16_f32_e32 v35, v19
	v_cvt_f16_f32_e32 v18, v22
	v_cvt_f16_f32_e32 v19, v24
	v_cvt_f16_f32_e32 v22, v25
	v_cvt_f16_f32_e32 v23, v23
	v_cvt_f16_f32_e32 v20, v20
	v_cvt_f16_f32_e32 v21, v21
	v_pack_b32_f16 v19, v19, v22
	v_pack_b32_f16 v18, v18, v23
	v_pack_b32_f16 v21, v20, v21
	v_pack_b32_f16 v20, v34, v35
	s_nop 1
	v_mfma_f32_16x16x16_f16 v[0:3], v[18:19], v[20:21], v[0:3]
.LBB0_12:                               ; %._crit_edge
	s_and_b64 s[0:1], s[0:1], exec
	s_cselect_b32 s0, 1, 0
	s_cmp_lg_u32 s0, 1
	s_waitcnt lgkmcnt(0)
	s_cbranch_scc1 .LBB0_2
	ds_read_b128 v[18:21], v17 offset:1024
	ds_read_b128 v[22:25], v16
	s_waitcnt lgkmcnt(1)
	v_cvt_f16_f32_e32 v21, v21
	v_cvt_f16_f32_e32 v20, v20
	v_cvt_f16_f32_e32 v26, v19
	v_cvt_f16_f32_e32 v18, v18
	s_waitcnt lgkmcnt(0)
	v_cvt_f16_f32_e32 v25, v25
	v_cvt_f16_f32_e32 v24, v24
	v_cvt_f16_f32_e32 v23, v23
	v_cvt_f16_f32_e32 v22, v22
	v_pack_b32_f16 v19, v20, v21
	v_pack_b32_f16 v18, v18, v26
	v_pack_b32_f16 v21, v24, v25
	v_pack_b32_f16 v20, v22, v23
	s_nop 1
	v_mfma_f32_16x16x16_f16 v[0:3], v[18:19], v[20:21], v[0:3]
	s_branch .LBB0_2
.LBB0_14:                               ; %._crit_edge6
	s_endpgm
.Lfunc_end0:
	.size	persistent_product, .Lfunc_end0-persistent_product
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel persistent_product
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 296
		.amdhsa_user_sgpr_count 13
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_kernarg_preload_length 11
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_enable_private_segment 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 38
		.amdhsa_next_free_sgpr 40
		.amdhsa_accum_offset 40
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_xnack_mask 1
		.amdhsa_float_round_mode_32 0
		.amdhsa_float_round_mode_16_64 0
		.amdhsa_float_denorm_mode_32 3
		.amdhsa_float_denorm_mode_16_64 3
		.amdhsa_dx10_clamp 1
		.amdhsa_ieee_mode 1
		.amdhsa_fp16_overflow 0
		.amdhsa_tg_split 0
		.amdhsa_exception_fp_ieee_invalid_op 0
		.amdhsa_exception_fp_denorm_src 0
		.amdhsa_exception_fp_ieee_div_zero 0
		.amdhsa_exception_fp_ieee_overflow 0
		.amdhsa_exception_fp_ieee_underflow 0
		.amdhsa_exception_fp_ieee_inexact 0
		.amdhsa_exception_int_div_zero 0
	.end_amdhsa_kernel
	.text
                                        ; -- End function
	.set .Lpersistent_product.num_vgpr, 38
	.set .Lpersistent_product.num_agpr, 0
	.set .Lpersistent_product.numbered_sgpr, 40
	.set .Lpersistent_product.num_named_barrier, 0
	.set .Lpersistent_product.private_seg_size, 0
	.set .Lpersistent_product.uses_vcc, 1
	.set .Lpersistent_product.uses_flat_scratch, 0
	.set .Lpersistent_product.has_dyn_sized_stack, 0
	.set .Lpersistent_product.has_recursion, 0
	.set .Lpersistent_product.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
	.text
	.p2alignl 6, 3212836864
	.fill 256, 4, 3212836864
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.set amdgpu.max_num_vgpr, 0
	.set amdgpu.max_num_agpr, 0
	.set amdgpu.max_num_sgpr, 0
	.set amdgpu.max_num_named_barrier, 0
	.text
	.section	".note.GNU-stack","",@progbits
	.amdgpu_metadata
---
amdhsa.kernels:
  - .agpr_count:     0
    .args:
      - .address_space:  global
        .offset:         0
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         8
        .size:           8
        .value_kind:     global_buffer
      - .offset:         16
        .size:           4
        .value_kind:     by_value
      - .address_space:  global
        .offset:         24
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         32
        .size:           8
        .value_kind:     global_buffer
      - .offset:         40
        .size:           4
        .value_kind:     hidden_block_count_x
      - .offset:         44
        .size:           4
        .value_kind:     hidden_block_count_y
      - .offset:         48
        .size:           4
        .value_kind:     hidden_block_count_z
      - .offset:         52
        .size:           2
        .value_kind:     hidden_group_size_x
      - .offset:         54
        .size:           2
        .value_kind:     hidden_group_size_y
      - .offset:         56
        .size:           2
        .value_kind:     hidden_group_size_z
      - .offset:         58
        .size:           2
        .value_kind:     hidden_remainder_x
      - .offset:         60
        .size:           2
        .value_kind:     hidden_remainder_y
      - .offset:         62
        .size:           2
        .value_kind:     hidden_remainder_z
      - .offset:         80
        .size:           8
        .value_kind:     hidden_global_offset_x
      - .offset:         88
        .size:           8
        .value_kind:     hidden_global_offset_y
      - .offset:         96
        .size:           8
        .value_kind:     hidden_global_offset_z
      - .offset:         104
        .size:           2
        .value_kind:     hidden_grid_dims
      - .offset:         160
        .size:           4
        .value_kind:     hidden_dynamic_lds_size
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 296
    .max_flat_workgroup_size: 64
    .name:           persistent_product
    .private_segment_fixed_size: 0
    .sgpr_count:     46
    .sgpr_spill_count: 0
    .symbol:         persistent_product.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     38
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgpu9.42-amd-amdhsa-unknown-gfx942
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
