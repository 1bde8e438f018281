	.amdgcn_target "amdgpu9.50-amd-amdhsa-unknown-gfx950"
	.amdhsa_code_object_version 5
	.text
	.globl	argmax                          ; -- Begin function argmax
	.p2align	8
	.type	argmax,@function
argmax:                                 ; @argmax
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	s_load_dwordx8 s[4:11], s[0:1], 0x8
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
	.p2align	8
.LBB0_0:
	v_lshlrev_b32_e32 v1, 2, v0
	s_mov_b64 s[8:9], s[2:3]
	s_cmp_lt_i32 s6, 1
	v_or_b32_e32 v2, 0x100, v1
	s_cbranch_scc1 .LBB0_4
	v_or_b32_e32 v4, 64, v0
	v_mov_b32_e32 v3, 0
	s_mov_b32 s2, 0
	v_mov_b32_e32 v7, 0
	v_mov_b32_e32 v8, 0
	s_mov_b32 s15, 0x27000
	s_mov_b32 s14, 0x7ffffffe
	v_bfrev_b32_e32 v6, 1
	v_mov_b32_e32 v5, 0
.LBB0_2:                                ; %.lr.ph
	s_ashr_i32 s3, s2, 31
	s_lshl_b64 s[10:11], s[2:3], 2
	v_add_u32_e32 v9, s2, v0
	s_add_u32 s12, s4, s10
	v_add_u32_e32 v10, s2, v4
	v_cmp_gt_i32_e32 vcc, s6, v9
	s_addc_u32 s3, s5, s11
	v_cmp_gt_i32_e64 s[0:1], s6, v10
	v_cndmask_b32_e32 v9, v6, v1, vcc
	s_and_b32 s13, s3, 0xffff
	v_cndmask_b32_e64 v10, v6, v2, s[0:1]
	buffer_load_dword v11, v9, s[12:15], 0 offen
	buffer_load_dword v12, v10, s[12:15], 0 offen
	v_mov_b32_e32 v10, s2
	v_max_f32_e32 v9, v7, v7
	v_max_f32_e32 v13, v8, v8
	s_addk_i32 s2, 0x80
	s_cmp_lt_i32 s2, s6
	s_waitcnt vmcnt(1)
	v_cndmask_b32_e32 v11, -1.0, v11, vcc
	s_waitcnt vmcnt(0)
	v_cndmask_b32_e64 v12, -1.0, v12, s[0:1]
	v_cmp_gt_f32_e32 vcc, v11, v7
	v_max_f32_e32 v14, v11, v11
	v_max_f32_e32 v15, v12, v12
	v_cndmask_b32_e32 v3, v3, v10, vcc
	v_cmp_gt_f32_e32 vcc, v12, v8
	s_nop 1
	v_cndmask_b32_e32 v5, v5, v10, vcc
	v_max_f32_e32 v10, v9, v14
	v_max_f32_e32 v9, v13, v15
	v_mov_b32_e32 v7, v10
	v_mov_b32_e32 v8, v9
	s_cbranch_scc1 .LBB0_2
	v_cvt_f32_i32_e32 v0, v3
	v_cvt_f32_i32_e32 v4, v5
	v_add_f32_e32 v3, v10, v0
	v_add_f32_e32 v0, v9, v4
	s_branch .LBB0_5
.LBB0_4:
	v_mov_b32_e32 v0, 0
	v_mov_b32_e32 v3, 0
.LBB0_5:                                ; %._crit_edge
	s_and_b32 s9, s9, 0xffff
	s_mov_b32 s11, 0x27000
	s_mov_b32 s10, 0x7ffffffe
	buffer_store_dword v3, v1, s[8:11], 0 offen
	buffer_store_dword v0, v2, s[8:11], 0 offen
	s_endpgm
.Lfunc_end0:
	.size	argmax, .Lfunc_end0-argmax
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel argmax
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 40
		.amdhsa_user_sgpr_count 12
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_kernarg_preload_length 10
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_enable_private_segment 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 16
		.amdhsa_next_free_sgpr 16
		.amdhsa_accum_offset 16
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
	.set .Largmax.num_vgpr, 16
	.set .Largmax.num_agpr, 0
	.set .Largmax.numbered_sgpr, 16
	.set .Largmax.num_named_barrier, 0
	.set .Largmax.private_seg_size, 0
	.set .Largmax.uses_vcc, 1
	.set .Largmax.uses_flat_scratch, 0
	.set .Largmax.has_dyn_sized_stack, 0
	.set .Largmax.has_recursion, 0
	.set .Largmax.has_indirect_call, 0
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
    .name:           argmax
    .private_segment_fixed_size: 0
    .sgpr_count:     22
    .sgpr_spill_count: 0
    .symbol:         argmax.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     16
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgpu9.50-amd-amdhsa-unknown-gfx950
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
