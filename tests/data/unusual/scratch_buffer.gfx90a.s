	.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
	.amdhsa_code_object_version 6
	.text
	.protected	scratch_buffer          ; -- Begin function scratch_buffer
	.globl	scratch_buffer
	.p2align	8
	.type	scratch_buffer,@function
scratch_buffer:                         ; @scratch_buffer
	s_load_dword s10, s[4:5], 0x10
	s_add_u32 s0, s0, s7
	s_addc_u32 s1, s1, 0
	s_waitcnt lgkmcnt(0)
	s_cmp_gt_i32 s10, 0
	s_cbranch_scc1 .LBB0_3
	v_mov_b32_e32 v1, 0
	s_load_dwordx4 s[4:7], s[4:5], 0x0
	s_cbranch_execz .LBB0_4
	s_branch .LBB0_7
.LBB0_3:
	s_load_dwordx4 s[4:7], s[4:5], 0x0
.LBB0_4:
	v_lshlrev_b32_e32 v2, 2, v0
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v3, s7
	v_add_co_u32_e32 v2, vcc, s6, v2
	v_mov_b32_e32 v1, 0
	v_addc_co_u32_e32 v3, vcc, 0, v3, vcc
	s_mov_b32 s6, 0
	s_mov_b32 s7, 0
.LBB0_5:                                ; =>This Inner Loop Header: Depth=1
	global_load_dword v4, v[2:3], off
	s_and_b32 s8, s6, 0xff
	s_lshl2_add_u32 s8, s8, 0
	v_mov_b32_e32 v5, s8
	buffer_load_dword v5, v5, s[0:3], 0 offen
	s_add_i32 s6, s6, 1
	v_add_co_u32_e32 v2, vcc, 0x400, v2
	v_addc_co_u32_e32 v3, vcc, 0, v3, vcc
	s_cmp_lg_u32 s10, s6
	s_waitcnt vmcnt(1)
	v_and_b32_e32 v4, 0xff, v4
	v_lshl_add_u32 v4, v4, 2, s7
	buffer_load_dword v6, v4, s[0:3], 0 offen
	s_waitcnt vmcnt(0)
	v_fmac_f32_e32 v6, 0x40400000, v5
	buffer_store_dword v6, v4, s[0:3], 0 offen
	s_cbranch_scc1 .LBB0_5
	s_mov_b32 s6, 0
	v_lshl_add_u32 v2, v0, 2, s6
	buffer_load_dword v2, v2, s[0:3], 0 offen
.LBB0_7:
	v_lshlrev_b64 v[0:1], 2, v[0:1]
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v3, s5
	v_add_co_u32_e32 v0, vcc, s4, v0
	v_addc_co_u32_e32 v1, vcc, v3, v1, vcc
	s_waitcnt vmcnt(0)
	global_store_dword v[0:1], v2, off
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel scratch_buffer
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 1216
		.amdhsa_kernarg_size 20
		.amdhsa_user_sgpr_count 6
		.amdhsa_user_sgpr_private_segment_buffer 1
		.amdhsa_user_sgpr_dispatch_ptr 0
		.amdhsa_user_sgpr_queue_ptr 0
		.amdhsa_user_sgpr_kernarg_segment_ptr 1
		.amdhsa_user_sgpr_dispatch_id 0
		.amdhsa_user_sgpr_flat_scratch_init 0
		.amdhsa_user_sgpr_kernarg_preload_length 0
		.amdhsa_user_sgpr_kernarg_preload_offset 0
		.amdhsa_user_sgpr_private_segment_size 0
		.amdhsa_uses_dynamic_stack 0
		.amdhsa_system_sgpr_private_segment_wavefront_offset 1
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 7
		.amdhsa_next_free_sgpr 11
		.amdhsa_accum_offset 8
		.amdhsa_reserve_vcc 1
		.amdhsa_reserve_flat_scratch 0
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
	.size	scratch_buffer, .Lfunc_end0-scratch_buffer
                                        ; -- End function
	.set scratch_buffer.num_vgpr, 7
	.set scratch_buffer.num_agpr, 0
	.set scratch_buffer.numbered_sgpr, 11
	.set scratch_buffer.num_named_barrier, 0
	.set scratch_buffer.private_seg_size, 1216
	.set scratch_buffer.uses_vcc, 1
	.set scratch_buffer.uses_flat_scratch, 0
	.set scratch_buffer.has_dyn_sized_stack, 0
	.set scratch_buffer.has_recursion, 0
	.set scratch_buffer.has_indirect_call, 0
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
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 20
    .max_flat_workgroup_size: 256
    .name:           scratch_buffer
    .private_segment_fixed_size: 1216
    .sgpr_count:     15
    .sgpr_spill_count: 0
    .symbol:         scratch_buffer.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     7
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx90a
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
