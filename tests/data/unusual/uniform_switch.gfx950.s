	.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
	.amdhsa_code_object_version 6
	.text
	.protected	uniform_switch          ; -- Begin function uniform_switch
	.globl	uniform_switch
	.p2align	8
	.type	uniform_switch,@function
uniform_switch:                         ; @uniform_switch
	s_load_dword s8, s[0:1], 0x18
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	v_mov_b32_e32 v1, 0
	v_lshlrev_b32_e32 v0, 2, v0
	s_waitcnt lgkmcnt(0)
	s_cmp_lt_i32 s8, 1
	s_cbranch_scc1 .LBB0_16
	s_load_dwordx4 s[4:7], s[0:1], 0x8
	s_mov_b32 s0, 0
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[2:3], s[6:7], 0, v[0:1]
	v_mov_b32_e32 v1, 0
	s_branch .LBB0_4
.LBB0_2:                                ;   in Loop: Header=BB0_4 Depth=1
	v_mov_b32_e32 v1, v4
.LBB0_3:                                ;   in Loop: Header=BB0_4 Depth=1
	s_addk_i32 s0, 0x100
	s_add_i32 s8, s8, -1
	s_add_u32 s4, s4, 4
	s_addc_u32 s5, s5, 0
	s_cmp_eq_u32 s8, 0
	s_cbranch_scc1 .LBB0_16
.LBB0_4:                                ; =>This Inner Loop Header: Depth=1
	s_load_dword s1, s[4:5], 0x0
	s_waitcnt lgkmcnt(0)
	s_cmp_lt_i32 s1, 1
	s_cbranch_scc1 .LBB0_9
	s_cmp_lt_i32 s1, 5
	s_cbranch_scc1 .LBB0_10
	s_cmp_eq_u32 s1, 5
	v_mov_b32_e32 v4, v1
	s_cbranch_scc0 .LBB0_8
	v_log_f32_e32 v4, v1
	s_nop 0
	v_mul_f32_e32 v4, v1, v4
.LBB0_8:                                ;   in Loop: Header=BB0_4 Depth=1
	s_cbranch_execz .LBB0_11
	s_branch .LBB0_13
.LBB0_9:                                ;   in Loop: Header=BB0_4 Depth=1
	s_branch .LBB0_14
.LBB0_10:                               ;   in Loop: Header=BB0_4 Depth=1
.LBB0_11:                               ;   in Loop: Header=BB0_4 Depth=1
	s_cmp_eq_u32 s1, 1
	v_mov_b32_e32 v4, v1
	s_cbranch_scc0 .LBB0_13
	global_load_dword v4, v[2:3], off
	v_rcp_f32_e32 v5, v1
	s_waitcnt vmcnt(0)
	v_mul_f32_e32 v4, v5, v4
.LBB0_13:                               ;   in Loop: Header=BB0_4 Depth=1
	s_cbranch_execnz .LBB0_2
.LBB0_14:                               ;   in Loop: Header=BB0_4 Depth=1
	s_cmp_lg_u32 s1, 0
	s_cbranch_scc1 .LBB0_3
	s_ashr_i32 s1, s0, 31
	v_lshl_add_u64 v[4:5], s[0:1], 2, v[2:3]
	global_load_dword v4, v[4:5], off
	s_waitcnt vmcnt(0)
	v_add_f32_e32 v1, v1, v4
	s_branch .LBB0_3
.LBB0_16:
	global_store_dword v0, v1, s[2:3]
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel uniform_switch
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
		.amdhsa_next_free_vgpr 6
		.amdhsa_next_free_sgpr 9
		.amdhsa_accum_offset 8
		.amdhsa_reserve_vcc 0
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
	.size	uniform_switch, .Lfunc_end0-uniform_switch
                                        ; -- End function
	.set uniform_switch.num_vgpr, 6
	.set uniform_switch.num_agpr, 0
	.set uniform_switch.numbered_sgpr, 9
	.set uniform_switch.num_named_barrier, 0
	.set uniform_switch.private_seg_size, 0
	.set uniform_switch.uses_vcc, 0
	.set uniform_switch.uses_flat_scratch, 0
	.set uniform_switch.has_dyn_sized_stack, 0
	.set uniform_switch.has_recursion, 0
	.set uniform_switch.has_indirect_call, 0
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
    .name:           uniform_switch
    .private_segment_fixed_size: 0
    .sgpr_count:     15
    .sgpr_spill_count: 0
    .symbol:         uniform_switch.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     6
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx950
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
