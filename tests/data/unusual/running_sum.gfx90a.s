	.amdgcn_target "amdgpu9.0a-amd-amdhsa-unknown-gfx90a"
	.amdhsa_code_object_version 5
	.text
	.globl	running_sum                     ; -- Begin function running_sum
	.p2align	8
	.type	running_sum,@function
running_sum:                            ; @running_sum
	s_load_dwordx2 s[6:7], s[4:5], 0x0
	s_load_dwordx8 s[8:15], s[4:5], 0x8
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
	.p2align	8
.LBB0_0:
	s_cmp_lt_i32 s10, 1
	s_cbranch_scc1 .LBB0_3
	v_lshlrev_b32_e32 v1, 2, v0
	v_subrev_u32_e32 v6, 64, v1
	v_cmp_gt_u32_e64 s[12:13], 16, v0
	v_sub_u32_e64 v2, v0, 1 clamp
	v_add_u32_e32 v3, -8, v1
	v_cmp_gt_u32_e64 s[0:1], 2, v0
	v_add_u32_e32 v4, -16, v1
	v_cmp_gt_u32_e64 s[2:3], 4, v0
	v_subrev_u32_e32 v5, 32, v1
	v_cmp_gt_u32_e64 s[4:5], 8, v0
	v_cndmask_b32_e64 v6, v6, v1, s[12:13]
	v_add_u32_e32 v7, 0xffffff80, v1
	v_cmp_gt_u32_e64 s[12:13], 32, v0
	v_lshlrev_b32_e32 v2, 2, v2
	s_mov_b32 s20, 0
	v_cmp_eq_u32_e32 vcc, 0, v0
	v_cndmask_b32_e64 v3, v3, v1, s[0:1]
	v_cmp_lt_u32_e64 s[0:1], 1, v0
	v_cndmask_b32_e64 v4, v4, v1, s[2:3]
	v_cmp_lt_u32_e64 s[2:3], 3, v0
	v_cndmask_b32_e64 v5, v5, v1, s[4:5]
	v_cmp_lt_u32_e64 s[4:5], 7, v0
	v_cmp_lt_u32_e64 s[14:15], 15, v0
	v_cndmask_b32_e64 v7, v7, v1, s[12:13]
	v_cmp_lt_u32_e64 s[12:13], 31, v0
	v_mov_b32_e32 v0, 0
	s_mov_b32 s19, 0x27000
	s_mov_b32 s18, 0x7ffffffe
.LBB0_2:                                ; =>This Inner Loop Header: Depth=1
	s_ashr_i32 s21, s20, 31
	s_lshl_b64 s[22:23], s[20:21], 2
	s_add_u32 s16, s8, s22
	s_addc_u32 s11, s9, s23
	s_and_b32 s17, s11, 0xffff
	buffer_load_dword v8, v1, s[16:19], 0 offen
	s_add_u32 s16, s6, s22
	s_addc_u32 s11, s7, s23
	s_and_b32 s17, s11, 0xffff
	s_add_i32 s20, s20, 64
	s_cmp_lt_i32 s20, s10
	s_waitcnt vmcnt(0)
	ds_bpermute_b32 v9, v2, v8
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v9, v8, v9
	v_cndmask_b32_e32 v9, v9, v8, vcc
	ds_bpermute_b32 v10, v3, v9
	v_add_f32_dpp v8, v8, v8 row_shr:8 row_mask:0xf bank_mask:0xf bound_ctrl:1
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v10, v9, v10
	v_cndmask_b32_e64 v9, v9, v10, s[0:1]
	ds_bpermute_b32 v10, v4, v9
	v_add_f32_dpp v8, v8, v8 row_shr:4 row_mask:0xf bank_mask:0xf bound_ctrl:1
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v10, v9, v10
	v_cndmask_b32_e64 v9, v9, v10, s[2:3]
	ds_bpermute_b32 v10, v5, v9
	v_add_f32_dpp v8, v8, v8 row_shr:2 row_mask:0xf bank_mask:0xf bound_ctrl:1
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v10, v9, v10
	v_cndmask_b32_e64 v9, v9, v10, s[4:5]
	ds_bpermute_b32 v10, v6, v9
	v_add_f32_dpp v8, v8, v8 row_shr:1 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_mov_b32_e32 v11, v8
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v10, v9, v10
	v_cndmask_b32_e64 v9, v9, v10, s[14:15]
	ds_bpermute_b32 v10, v7, v9
	v_mov_b32_dpp v11, v11 row_bcast:15 row_mask:0xa bank_mask:0xf bound_ctrl:1
	v_add_f32_e32 v8, v8, v11
	s_nop 1
	v_add_f32_dpp v8, v8, v8 row_bcast:31 row_mask:0xf bank_mask:0xf bound_ctrl:1
	v_readlane_b32 s11, v8, 63
	s_waitcnt lgkmcnt(0)
	v_add_f32_e32 v8, v9, v10
	v_cndmask_b32_e64 v8, v9, v8, s[12:13]
	v_add_f32_e32 v8, v0, v8
	v_add_f32_e32 v0, s11, v0
	buffer_store_dword v8, v1, s[16:19], 0 offen
	s_cbranch_scc1 .LBB0_2
.LBB0_3:                                ; %._crit_edge
	s_endpgm
.Lfunc_end0:
	.size	running_sum, .Lfunc_end0-running_sum
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel running_sum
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
		.amdhsa_next_free_vgpr 12
		.amdhsa_next_free_sgpr 24
		.amdhsa_accum_offset 12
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
	.set .Lrunning_sum.num_vgpr, 12
	.set .Lrunning_sum.num_agpr, 0
	.set .Lrunning_sum.numbered_sgpr, 24
	.set .Lrunning_sum.num_named_barrier, 0
	.set .Lrunning_sum.private_seg_size, 0
	.set .Lrunning_sum.uses_vcc, 1
	.set .Lrunning_sum.uses_flat_scratch, 0
	.set .Lrunning_sum.has_dyn_sized_stack, 0
	.set .Lrunning_sum.has_recursion, 0
	.set .Lrunning_sum.has_indirect_call, 0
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
    .name:           running_sum
    .private_segment_fixed_size: 0
    .sgpr_count:     28
    .sgpr_spill_count: 0
    .symbol:         running_sum.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     12
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgpu9.0a-amd-amdhsa-unknown-gfx90a
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
