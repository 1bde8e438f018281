	.amdgcn_target "amdgpu9.42-amd-amdhsa-unknown-gfx942"
	.amdhsa_code_object_version 5
	.text
	.globl	dropout                         ; -- Begin function dropout
	.p2align	8
	.type	dropout,@function
dropout:                                ; @dropout
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	s_load_dwordx8 s[4:11], s[0:1], 0x8
	s_waitcnt lgkmcnt(0)
	s_branch .LBB0_0
	.p2align	8
.LBB0_0:
	s_cmp_lt_i32 s6, 1
	s_cbranch_scc1 .LBB0_3
	s_add_i32 s7, s6, 0x9e3779b9
	v_lshlrev_b32_e32 v1, 2, v0
	s_mov_b32 s0, 0
	s_mov_b32 s12, 0xd2511f53
	s_mov_b32 s13, 0xcd9e8d57
	s_mov_b32 s11, 0x27000
	s_mov_b32 s10, 0x7ffffffe
.LBB0_2:                                ; =>This Inner Loop Header: Depth=1
	s_ashr_i32 s1, s0, 31
	s_lshl_b64 s[8:9], s[0:1], 2
	s_add_u32 s16, s2, s8
	s_addc_u32 s1, s3, s9
	s_add_u32 s8, s4, s8
	s_addc_u32 s9, s5, s9
	s_and_b32 s9, s9, 0xffff
	buffer_load_dword v2, v1, s[8:11], 0 offen
	v_add_u32_e32 v3, s0, v0
	v_mul_hi_u32 v3, v3, s12
	v_mul_hi_u32 v3, v3, s13
	v_xor_b32_e32 v3, s7, v3
	v_ashrrev_i32_e32 v4, 31, v3
	v_xor_b32_e32 v3, v4, v3
	v_cvt_f32_i32_e32 v3, v3
	s_and_b32 s17, s1, 0xffff
	s_add_i32 s0, s0, 64
	s_mov_b32 s18, s10
	v_mul_f32_e32 v3, 0x2fffffff, v3
	v_cmp_lt_f32_e32 vcc, 0.5, v3
	s_mov_b32 s19, s11
	s_cmp_lt_i32 s0, s6
	s_waitcnt vmcnt(0)
	v_cndmask_b32_e32 v2, 0, v2, vcc
	buffer_store_dword v2, v1, s[16:19], 0 offen
	s_cbranch_scc1 .LBB0_2
.LBB0_3:                                ; %._crit_edge
	s_endpgm
.Lfunc_end0:
	.size	dropout, .Lfunc_end0-dropout
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel dropout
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
		.amdhsa_next_free_vgpr 5
		.amdhsa_next_free_sgpr 20
		.amdhsa_accum_offset 8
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
	.set .Ldropout.num_vgpr, 5
	.set .Ldropout.num_agpr, 0
	.set .Ldropout.numbered_sgpr, 20
	.set .Ldropout.num_named_barrier, 0
	.set .Ldropout.private_seg_size, 0
	.set .Ldropout.uses_vcc, 1
	.set .Ldropout.uses_flat_scratch, 0
	.set .Ldropout.has_dyn_sized_stack, 0
	.set .Ldropout.has_recursion, 0
	.set .Ldropout.has_indirect_call, 0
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
    .name:           dropout
    .private_segment_fixed_size: 0
    .sgpr_count:     26
    .sgpr_spill_count: 0
    .symbol:         dropout.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     5
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgpu9.42-amd-amdhsa-unknown-gfx942
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
