	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.amdhsa_code_object_version 6
	.text
	.protected	two_exits               ; -- Begin function two_exits
	.globl	two_exits
	.p2align	8
	.type	two_exits,@function
two_exits:                              ; @two_exits
	s_load_dword s10, s[0:1], 0x18
	s_mov_b64 s[4:5], 0
	s_waitcnt lgkmcnt(0)
	s_cmp_gt_i32 s10, 0
	s_cbranch_scc1 .LBB0_3
	v_mov_b32_e32 v1, 0
	s_mov_b64 s[6:7], -1
	v_mov_b64_e32 v[2:3], v[0:1]
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	v_mov_b32_e32 v1, 0
	s_cbranch_execz .LBB0_4
	s_and_b64 vcc, exec, s[6:7]
	s_cbranch_vccnz .LBB0_9
	s_branch .LBB0_10
.LBB0_3:
	s_mov_b64 s[6:7], 0
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	v_mov_b32_e32 v1, 0
.LBB0_4:
	s_load_dwordx4 s[4:7], s[0:1], 0x8
	v_lshlrev_b32_e32 v2, 2, v0
	v_mov_b32_e32 v3, v1
	s_mov_b64 s[0:1], 0x100
	v_mov_b32_e32 v7, 0
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[2:3], s[4:5], 0, v[2:3]
	v_lshl_add_u64 v[2:3], v[2:3], 0, s[0:1]
	v_mov_b64_e32 v[4:5], s[6:7]
	s_mov_b64 s[0:1], 0x400
	s_branch .LBB0_6
.LBB0_5:                                ;   in Loop: Header=BB0_6 Depth=1
	s_andn2_b64 vcc, exec, s[6:7]
	s_cbranch_vccz .LBB0_8
.LBB0_6:                                ; =>This Inner Loop Header: Depth=1
	global_load_dword v6, v[2:3], off offset:-256
	v_readfirstlane_b32 s4, v4
	v_readfirstlane_b32 s5, v5
	s_load_dword s6, s[4:5], 0x0
	s_mov_b64 s[4:5], -1
	s_waitcnt lgkmcnt(0)
	s_cmp_eq_u32 s6, 0
	s_mov_b64 s[6:7], -1
	s_waitcnt vmcnt(0)
	v_add_f32_e32 v6, v7, v6
	s_cbranch_scc0 .LBB0_5
	global_load_dword v7, v[2:3], off
	s_add_i32 s10, s10, -1
	s_cmp_eq_u32 s10, 0
	v_lshl_add_u64 v[2:3], v[2:3], 0, s[0:1]
	v_lshl_add_u64 v[4:5], v[4:5], 0, 4
	s_mov_b64 s[4:5], 0
	s_cselect_b64 s[6:7], -1, 0
	s_waitcnt vmcnt(0)
	v_mul_f32_e32 v7, v6, v7
	s_branch .LBB0_5
.LBB0_8:
	s_xor_b64 s[6:7], s[4:5], -1
	s_mov_b64 s[4:5], -1
	v_mov_b64_e32 v[2:3], v[0:1]
	v_mov_b64_e32 v[4:5], v[0:1]
	v_mov_b32_e32 v1, v7
	s_and_b64 vcc, exec, s[6:7]
	s_cbranch_vccz .LBB0_10
.LBB0_9:
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[2:3], v[2:3], 2, s[2:3]
	global_store_dword v[2:3], v1, off
	s_mov_b64 s[4:5], 0
.LBB0_10:
	s_andn2_b64 vcc, exec, s[4:5]
	s_cbranch_vccz .LBB0_12
	s_endpgm
.LBB0_12:
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[0:1], v[4:5], 2, s[2:3]
	global_store_dword v[0:1], v6, off offset:1024
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel two_exits
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 28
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
		.amdhsa_next_free_vgpr 8
		.amdhsa_next_free_sgpr 11
		.amdhsa_accum_offset 8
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
	.size	two_exits, .Lfunc_end0-two_exits
                                        ; -- End function
	.set two_exits.num_vgpr, 8
	.set two_exits.num_agpr, 0
	.set two_exits.numbered_sgpr, 11
	.set two_exits.num_named_barrier, 0
	.set two_exits.private_seg_size, 0
	.set two_exits.uses_vcc, 1
	.set two_exits.uses_flat_scratch, 0
	.set two_exits.has_dyn_sized_stack, 0
	.set two_exits.has_recursion, 0
	.set two_exits.has_indirect_call, 0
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
      - .actual_access:  read_only
        .address_space:  global
        .offset:         16
        .size:           8
        .value_kind:     global_buffer
      - .offset:         24
        .size:           4
        .value_kind:     by_value
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 28
    .max_flat_workgroup_size: 256
    .name:           two_exits
    .private_segment_fixed_size: 0
    .sgpr_count:     17
    .sgpr_spill_count: 0
    .symbol:         two_exits.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     8
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx942
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
