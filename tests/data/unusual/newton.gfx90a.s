	.amdgcn_target "amdgpu9.0a-amd-amdhsa-unknown-gfx90a"
	.amdhsa_code_object_version 5
	.text
	.globl	newton                          ; -- Begin function newton
	.p2align	8
	.type	newton,@function
newton:                                 ; @newton
	s_load_dwordx2 s[6:7], s[4:5], 0x0
	s_load_dwordx8 s[8:15], s[4:5], 0x8
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
	.p2align	8
.LBB0_0:
	s_and_b32 s9, s9, 0xffff
	s_mov_b32 s11, 0x27000
	s_mov_b32 s10, 0x7ffffffe
	v_lshlrev_b32_e32 v8, 2, v0
	buffer_load_dword v1, v8, s[8:11], 0 offen
	s_mov_b64 s[0:1], s[6:7]
	v_mov_b32_e32 v0, 0xe826d695
	s_waitcnt vmcnt(0)
	v_cvt_f64_f32_e32 v[2:3], v1
	v_mov_b32_e32 v1, 0x3e112e0b
	v_pk_mov_b32 v[6:7], v[2:3], v[2:3] op_sel:[0,1]
	s_branch .LBB0_2
.LBB0_1:                                ; %Flow
	s_and_b64 s[2:3], s[2:3], exec
	s_cselect_b32 s2, 1, 0
	s_cmp_lg_u32 s2, 1
	s_cbranch_scc0 .LBB0_4
.LBB0_2:                                ; =>This Inner Loop Header: Depth=1
	v_pk_mov_b32 v[4:5], v[6:7], v[6:7] op_sel:[0,1]
	v_fma_f64 v[6:7], v[4:5], v[4:5], -v[2:3]
	v_and_b32_e32 v9, 0x7fffffff, v7
	s_nop 0
	v_mov_b32_dpp v10, v6 row_shr:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_mov_b32_dpp v11, v9 row_shr:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_max_f64 v[10:11], v[10:11], v[10:11]
	v_max_f64 v[6:7], |v[6:7]|, v[10:11]
	s_nop 1
	v_mov_b32_dpp v11, v7 row_shr:4 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_mov_b32_dpp v10, v6 row_shr:4 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_max_f64 v[10:11], v[10:11], v[10:11]
	v_max_f64 v[6:7], v[6:7], v[10:11]
	s_nop 1
	v_mov_b32_dpp v11, v7 row_shr:2 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_mov_b32_dpp v10, v6 row_shr:2 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_max_f64 v[10:11], v[10:11], v[10:11]
	v_max_f64 v[6:7], v[6:7], v[10:11]
	s_nop 1
	v_mov_b32_dpp v11, v7 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_mov_b32_dpp v10, v6 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_max_f64 v[10:11], v[10:11], v[10:11]
	v_max_f64 v[6:7], v[6:7], v[10:11]
	v_mov_b32_e32 v11, v7
	v_mov_b32_e32 v10, v6
	s_nop 0
	v_mov_b32_dpp v11, v11 row_bcast:15 row_mask:0xa bank_mask:0xf bound_ctrl:1
	v_mov_b32_dpp v10, v10 row_bcast:15 row_mask:0xa bank_mask:0xf bound_ctrl:1
	v_max_f64 v[10:11], v[10:11], v[10:11]
	v_max_f64 v[6:7], v[6:7], v[10:11]
	s_nop 1
	v_mov_b32_dpp v11, v7 row_bcast:31 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_mov_b32_dpp v10, v6 row_bcast:31 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_max_f64 v[10:11], v[10:11], v[10:11]
	v_max_f64 v[6:7], v[6:7], v[10:11]
	v_readlane_b32 s3, v7, 63
	v_readlane_b32 s2, v6, 63
	v_cmp_ngt_f64_e32 vcc, s[2:3], v[0:1]
	s_mov_b64 s[2:3], -1
	s_cbranch_vccnz .LBB0_1
	v_div_scale_f64 v[6:7], s[2:3], v[4:5], v[4:5], v[2:3]
	v_rcp_f64_e32 v[10:11], v[6:7]
	v_div_scale_f64 v[12:13], vcc, v[2:3], v[4:5], v[2:3]
	s_mov_b64 s[2:3], 0
	v_fma_f64 v[14:15], -v[6:7], v[10:11], 1.0
	v_fmac_f64_e32 v[10:11], v[10:11], v[14:15]
	v_fma_f64 v[14:15], -v[6:7], v[10:11], 1.0
	v_fmac_f64_e32 v[10:11], v[10:11], v[14:15]
	v_mul_f64 v[14:15], v[12:13], v[10:11]
	v_fma_f64 v[6:7], -v[6:7], v[14:15], v[12:13]
	v_div_fmas_f64 v[6:7], v[6:7], v[10:11], v[14:15]
	v_div_fixup_f64 v[6:7], v[6:7], v[4:5], v[2:3]
	v_add_f64 v[6:7], v[4:5], v[6:7]
	v_mul_f64 v[6:7], v[6:7], 0.5
	s_branch .LBB0_1
.LBB0_4:
	v_cvt_f32_f64_e32 v0, v[4:5]
	s_and_b32 s1, s1, 0xffff
	s_mov_b32 s3, 0x27000
	s_mov_b32 s2, 0x7ffffffe
	buffer_store_dword v0, v8, s[0:3], 0 offen
	s_endpgm
.Lfunc_end0:
	.size	newton, .Lfunc_end0-newton
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel newton
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 40
		.amdhsa_user_sgpr_count 16
		.amdhsa_user_sgpr_private_segment_buffer 1
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_flat_scratch_init 0
		.amdhsa_user_sgpr_kernarg_preload_length 10
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_system_sgpr_private_segment_wavefront_offset 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 16
		.amdhsa_next_free_sgpr 16
		.amdhsa_accum_offset 16
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_flat_scratch 0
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
	.set .Lnewton.num_vgpr, 16
	.set .Lnewton.num_agpr, 0
	.set .Lnewton.numbered_sgpr, 16
	.set .Lnewton.num_named_barrier, 0
	.set .Lnewton.private_seg_size, 0
	.set .Lnewton.uses_vcc, 1
	.set .Lnewton.uses_flat_scratch, 0
	.set .Lnewton.has_dyn_sized_stack, 0
	.set .Lnewton.has_recursion, 0
	.set .Lnewton.has_indirect_call, 0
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
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 40
    .max_flat_workgroup_size: 64
    .name:           newton
    .private_segment_fixed_size: 0
    .sgpr_count:     20
    .sgpr_spill_count: 0
    .symbol:         newton.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     16
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgpu9.0a-amd-amdhsa-unknown-gfx90a
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
