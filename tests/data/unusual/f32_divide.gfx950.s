	.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
	.amdhsa_code_object_version 6
	.text
	.protected	f32_divide              ; -- Begin function f32_divide
	.globl	f32_divide
	.p2align	8
	.type	f32_divide,@function
f32_divide:                             ; @f32_divide
	s_load_dword s6, s[0:1], 0x10
	s_waitcnt lgkmcnt(0)
	s_cmp_lt_i32 s6, 1
	s_cbranch_scc1 .LBB0_8
	s_load_dwordx4 s[8:11], s[0:1], 0x0
	s_cmp_eq_u32 s6, 1
	s_cbranch_scc1 .LBB0_5
	s_and_b32 s7, s6, 0x7ffffffe
	v_mov_b32_e32 v1, v0
	s_mov_b32 s12, 1
	s_mov_b32 s13, 0
	s_mov_b32 s14, 0xf800000
	v_mov_b32_e32 v2, 0x260
	s_mov_b32 s15, s7
	s_mov_b32 s16, 0
.LBB0_3:                                ; =>This Inner Loop Header: Depth=1
	s_lshl_b32 s0, s12, 8
	s_lshl_b32 s1, s16, 8
	v_mov_b32_e32 v7, s13
	v_or_b32_e32 v6, s0, v1
	v_mov_b32_e32 v5, s13
	v_or_b32_e32 v4, s1, v0
	v_lshlrev_b64 v[6:7], 2, v[6:7]
	v_lshlrev_b64 v[4:5], 2, v[4:5]
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[10:11], s[10:11], 0, v[6:7]
	v_lshl_add_u64 v[8:9], s[10:11], 0, v[4:5]
	global_load_dword v3, v[10:11], off offset:256
	global_load_dword v12, v[8:9], off offset:256
	global_load_dword v13, v[10:11], off
	global_load_dword v14, v[8:9], off
	s_add_i32 s16, s16, 2
	s_add_i32 s12, s12, 2
	s_add_i32 s15, s15, -2
	s_cmp_lg_u32 s15, 0
	v_lshl_add_u64 v[4:5], s[8:9], 0, v[4:5]
	v_lshl_add_u64 v[6:7], s[8:9], 0, v[6:7]
	s_waitcnt vmcnt(3)
	v_mul_f32_e32 v9, 0x4f800000, v3
	s_waitcnt vmcnt(2)
	v_mul_f32_e32 v8, 0x4f800000, v12
	v_cmp_gt_f32_e64 s[0:1], s14, v12
	v_cmp_gt_f32_e32 vcc, s14, v3
	s_nop 0
	v_cndmask_b32_e64 v8, v12, v8, s[0:1]
	v_cndmask_b32_e32 v3, v3, v9, vcc
	v_sqrt_f32_e32 v9, v8
	v_sqrt_f32_e32 v10, v3
	v_add_u32_e32 v11, -1, v9
	v_add_u32_e32 v15, -1, v10
	v_fma_f32 v17, -v11, v9, v8
	v_add_u32_e32 v12, 1, v9
	v_add_u32_e32 v16, 1, v10
	v_fma_f32 v19, -v15, v10, v3
	v_cmp_ge_f32_e64 s[2:3], 0, v17
	v_fma_f32 v18, -v12, v9, v8
	v_fma_f32 v20, -v16, v10, v3
	v_cndmask_b32_e64 v9, v9, v11, s[2:3]
	v_cmp_ge_f32_e64 s[2:3], 0, v19
	v_cmp_lt_f32_e64 s[4:5], 0, v18
	s_nop 0
	v_cndmask_b32_e64 v10, v10, v15, s[2:3]
	v_cmp_lt_f32_e64 s[2:3], 0, v20
	v_cndmask_b32_e64 v9, v9, v12, s[4:5]
	v_mul_f32_e32 v11, 0x37800000, v9
	v_cndmask_b32_e64 v10, v10, v16, s[2:3]
	v_mul_f32_e32 v12, 0x37800000, v10
	v_cndmask_b32_e32 v10, v10, v12, vcc
	v_cmp_class_f32_e32 vcc, v3, v2
	v_cndmask_b32_e64 v9, v9, v11, s[0:1]
	v_cmp_class_f32_e64 s[0:1], v8, v2
	v_cndmask_b32_e32 v3, v10, v3, vcc
	s_waitcnt vmcnt(1)
	v_div_scale_f32 v10, vcc, v13, v3, v13
	v_cndmask_b32_e64 v8, v9, v8, s[0:1]
	v_div_scale_f32 v9, s[0:1], v3, v3, v13
	s_waitcnt vmcnt(0)
	v_div_scale_f32 v11, s[0:1], v8, v8, v14
	v_rcp_f32_e32 v15, v9
	v_rcp_f32_e32 v16, v11
	v_div_scale_f32 v12, s[0:1], v14, v8, v14
	v_fma_f32 v17, -v9, v15, 1.0
	v_fma_f32 v18, -v11, v16, 1.0
	v_fmac_f32_e32 v15, v17, v15
	v_fmac_f32_e32 v16, v18, v16
	v_mul_f32_e32 v17, v10, v15
	v_mul_f32_e32 v18, v12, v16
	v_fma_f32 v19, -v9, v17, v10
	v_fma_f32 v20, -v11, v18, v12
	v_fmac_f32_e32 v17, v19, v15
	v_fmac_f32_e32 v18, v20, v16
	v_fma_f32 v9, -v9, v17, v10
	v_fma_f32 v10, -v11, v18, v12
	v_div_fmas_f32 v9, v9, v15, v17
	s_mov_b64 vcc, s[0:1]
	v_div_fixup_f32 v3, v9, v3, v13
	v_div_fmas_f32 v9, v10, v16, v18
	v_div_fixup_f32 v8, v9, v8, v14
	global_store_dword v[4:5], v8, off
	global_store_dword v[6:7], v3, off
	s_cbranch_scc1 .LBB0_3
	s_cmp_lg_u32 s6, s7
	s_cselect_b64 s[0:1], -1, 0
	s_and_b64 vcc, exec, s[0:1]
	s_cbranch_vccnz .LBB0_6
	s_branch .LBB0_8
.LBB0_5:
	s_mov_b32 s7, 0
	s_cbranch_execz .LBB0_8
.LBB0_6:
	v_lshl_or_b32 v0, s7, 8, v0
	v_mov_b32_e32 v1, 0
	v_lshlrev_b64 v[2:3], 2, v[0:1]
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[0:1], s[10:11], 0, v[2:3]
	s_mov_b64 s[0:1], 0x100
	v_lshl_add_u64 v[0:1], v[0:1], 0, s[0:1]
	v_lshl_add_u64 v[2:3], s[8:9], 0, v[2:3]
	s_sub_i32 s4, s6, s7
	s_mov_b32 s5, 0xf800000
	v_mov_b32_e32 v4, 0x260
	s_mov_b64 s[2:3], 0x400
.LBB0_7:                                ; =>This Inner Loop Header: Depth=1
	global_load_dword v5, v[0:1], off
	global_load_dword v6, v[0:1], off offset:-256
	s_add_i32 s4, s4, -1
	v_lshl_add_u64 v[0:1], v[0:1], 0, s[2:3]
	s_cmp_eq_u32 s4, 0
	s_waitcnt vmcnt(1)
	v_mul_f32_e32 v7, 0x4f800000, v5
	v_cmp_gt_f32_e32 vcc, s5, v5
	s_nop 1
	v_cndmask_b32_e32 v5, v5, v7, vcc
	v_sqrt_f32_e32 v7, v5
	s_nop 0
	v_add_u32_e32 v8, -1, v7
	v_add_u32_e32 v9, 1, v7
	v_fma_f32 v10, -v8, v7, v5
	v_fma_f32 v11, -v9, v7, v5
	v_cmp_ge_f32_e64 s[0:1], 0, v10
	s_nop 1
	v_cndmask_b32_e64 v7, v7, v8, s[0:1]
	v_cmp_lt_f32_e64 s[0:1], 0, v11
	s_nop 1
	v_cndmask_b32_e64 v7, v7, v9, s[0:1]
	v_mul_f32_e32 v8, 0x37800000, v7
	v_cndmask_b32_e32 v7, v7, v8, vcc
	v_cmp_class_f32_e32 vcc, v5, v4
	s_nop 1
	v_cndmask_b32_e32 v5, v7, v5, vcc
	s_waitcnt vmcnt(0)
	v_div_scale_f32 v7, s[0:1], v5, v5, v6
	v_rcp_f32_e32 v8, v7
	v_div_scale_f32 v9, vcc, v6, v5, v6
	v_fma_f32 v10, -v7, v8, 1.0
	v_fmac_f32_e32 v8, v10, v8
	v_mul_f32_e32 v10, v9, v8
	v_fma_f32 v11, -v7, v10, v9
	v_fmac_f32_e32 v10, v11, v8
	v_fma_f32 v7, -v7, v10, v9
	v_div_fmas_f32 v7, v7, v8, v10
	v_div_fixup_f32 v5, v7, v5, v6
	global_store_dword v[2:3], v5, off
	v_lshl_add_u64 v[2:3], v[2:3], 0, s[2:3]
	s_cbranch_scc0 .LBB0_7
.LBB0_8:
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel f32_divide
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 20
		.amdhsa_user_sgpr_count 2
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_kernarg_preload_length 0
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_enable_private_segment 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 21
		.amdhsa_next_free_sgpr 17
		.amdhsa_accum_offset 24
		.amdhsa_reserve_vcc 1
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
.Lfunc_end0:
	.size	f32_divide, .Lfunc_end0-f32_divide
                                        ; -- End function
	.set f32_divide.num_vgpr, 21
	.set f32_divide.num_agpr, 0
	.set f32_divide.numbered_sgpr, 17
	.set f32_divide.num_named_barrier, 0
	.set f32_divide.private_seg_size, 0
	.set f32_divide.uses_vcc, 1
	.set f32_divide.uses_flat_scratch, 0
	.set f32_divide.has_dyn_sized_stack, 0
	.set f32_divide.has_recursion, 0
	.set f32_divide.has_indirect_call, 0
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
	.type	__hip_cuid_,@object             ; @__hip_cuid_
	.section	.bss,"aw",@nobits
	.globl	__hip_cuid_
__hip_cuid_:
	.byte	0                               ; 0x0
	.size	__hip_cuid_, 1

	.ident	"Debian clang version 22.1.8 (1~deb12u1)"
	.section	".note.GNU-stack","",@progbits
	.addrsig
	.addrsig_sym __hip_cuid_
	.amdgpu_metadata
---
amdhsa.kernels:
  - .agpr_count:     0
    .args:
      - .actual_access:  write_only
        .address_space:  global
        .offset:         0
        .size:           8
        .value_kind:     global_buffer
      - .actual_access:  read_only
        .address_space:  global
        .offset:         8
        .size:           8
        .value_kind:     global_buffer
      - .offset:         16
        .size:           4
        .value_kind:     by_value
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 20
    .max_flat_workgroup_size: 256
    .name:           f32_divide
    .private_segment_fixed_size: 0
    .sgpr_count:     23
    .sgpr_spill_count: 0
    .symbol:         f32_divide.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     21
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx950
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
