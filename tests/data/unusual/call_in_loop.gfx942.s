	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.amdhsa_code_object_version 6
	.text
	.p2align	2                               ; -- Begin function _Z6squashf
	.type	_Z6squashf,@function
_Z6squashf:                             ; @_Z6squashf
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_fma_f32 v0, v0, v0, 1.0
	s_setpc_b64 s[30:31]
.Lfunc_end0:
	.size	_Z6squashf, .Lfunc_end0-_Z6squashf
                                        ; -- End function
	.set .L_Z6squashf.num_vgpr, 1
	.set .L_Z6squashf.num_agpr, 0
	.set .L_Z6squashf.numbered_sgpr, 32
	.set .L_Z6squashf.num_named_barrier, 0
	.set .L_Z6squashf.private_seg_size, 0
	.set .L_Z6squashf.uses_vcc, 0
	.set .L_Z6squashf.uses_flat_scratch, 0
	.set .L_Z6squashf.has_dyn_sized_stack, 0
	.set .L_Z6squashf.has_recursion, 0
	.set .L_Z6squashf.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
	.text
	.protected	call_in_loop            ; -- Begin function call_in_loop
	.globl	call_in_loop
	.p2align	8
	.type	call_in_loop,@function
call_in_loop:                           ; @call_in_loop
	s_load_dword s2, s[0:1], 0x8
	s_mov_b32 s32, 0
	s_waitcnt lgkmcnt(0)
	s_cmp_lt_i32 s2, 1
	s_cbranch_scc1 .LBB1_3
	s_load_dwordx2 s[0:1], s[0:1], 0x0
	v_lshlrev_b32_e32 v0, 2, v0
	v_mov_b32_e32 v1, 0
	s_mov_b32 s3, 0
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[2:3], s[0:1], 0, v[0:1]
	s_mov_b64 s[0:1], 0x400
.LBB1_2:                                ; =>This Inner Loop Header: Depth=1
	global_load_dword v0, v[2:3], off
	s_getpc_b64 s[4:5]
	s_add_u32 s4, s4, _Z6squashf@rel32@lo+4
	s_addc_u32 s5, s5, _Z6squashf@rel32@hi+12
	s_swappc_b64 s[30:31], s[4:5]
	v_cvt_f32_u32_e32 v1, s3
	s_add_i32 s3, s3, 1
	s_cmp_eq_u32 s2, s3
	v_mul_f32_e32 v0, v0, v1
	global_store_dword v[2:3], v0, off
	v_lshl_add_u64 v[2:3], v[2:3], 0, s[0:1]
	s_cbranch_scc0 .LBB1_2
.LBB1_3:
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel call_in_loop
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 12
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
		.amdhsa_next_free_vgpr 4
		.amdhsa_next_free_sgpr 33
		.amdhsa_accum_offset 4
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
.Lfunc_end1:
	.size	call_in_loop, .Lfunc_end1-call_in_loop
                                        ; -- End function
	.set call_in_loop.num_vgpr, max(4, .L_Z6squashf.num_vgpr)
	.set call_in_loop.num_agpr, max(0, .L_Z6squashf.num_agpr)
	.set call_in_loop.numbered_sgpr, max(33, .L_Z6squashf.numbered_sgpr)
	.set call_in_loop.num_named_barrier, max(0, .L_Z6squashf.num_named_barrier)
	.set call_in_loop.private_seg_size, 0+max(.L_Z6squashf.private_seg_size)
	.set call_in_loop.uses_vcc, or(0, .L_Z6squashf.uses_vcc)
	.set call_in_loop.uses_flat_scratch, or(0, .L_Z6squashf.uses_flat_scratch)
	.set call_in_loop.has_dyn_sized_stack, or(0, .L_Z6squashf.has_dyn_sized_stack)
	.set call_in_loop.has_recursion, or(0, .L_Z6squashf.has_recursion)
	.set call_in_loop.has_indirect_call, or(0, .L_Z6squashf.has_indirect_call)
	.section	.AMDGPU.csdata,"",@progbits
	.text
	.p2alignl 6, 3212836864
	.fill 256, 4, 3212836864
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.set amdgpu.max_num_vgpr, 1
	.set amdgpu.max_num_agpr, 0
	.set amdgpu.max_num_sgpr, 32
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
      - .offset:         8
        .size:           4
        .value_kind:     by_value
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 12
    .max_flat_workgroup_size: 256
    .name:           call_in_loop
    .private_segment_fixed_size: 0
    .sgpr_count:     39
    .sgpr_spill_count: 0
    .symbol:         call_in_loop.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     4
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx942
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
