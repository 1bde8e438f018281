	.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
	.amdhsa_code_object_version 6
	.text
	.p2align	2                               ; -- Begin function _Z5totalPKfi
	.type	_Z5totalPKfi,@function
_Z5totalPKfi:                           ; @_Z5totalPKfi
	s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0)
	v_readfirstlane_b32 s4, v2
	s_cmp_lt_i32 s4, 1
	s_cbranch_scc1 .LBB0_4
	v_mov_b32_e32 v5, v1
	v_mov_b32_e32 v4, v0
	v_mov_b32_e32 v0, 0
	s_mov_b64 s[0:1], 0x100
	v_mov_b32_e32 v2, 0.5
	s_mov_b64 s[2:3], 0x400
.LBB0_2:                                ; =>This Inner Loop Header: Depth=1
	v_lshl_add_u64 v[6:7], v[4:5], 0, s[0:1]
	flat_load_dword v1, v[4:5]
	flat_load_dword v3, v[6:7]
	s_add_i32 s4, s4, -1
	v_lshl_add_u64 v[4:5], v[4:5], 0, s[2:3]
	s_cmp_eq_u32 s4, 0
	s_waitcnt vmcnt(0) lgkmcnt(0)
	v_pk_mul_f32 v[0:1], v[0:1], v[2:3]
	s_nop 0
	v_add_f32_e32 v0, v0, v1
	s_cbranch_scc0 .LBB0_2
	s_setpc_b64 s[30:31]
.LBB0_4:
	v_mov_b32_e32 v0, 0
	s_setpc_b64 s[30:31]
.Lfunc_end0:
	.size	_Z5totalPKfi, .Lfunc_end0-_Z5totalPKfi
                                        ; -- End function
	.set .L_Z5totalPKfi.num_vgpr, 8
	.set .L_Z5totalPKfi.num_agpr, 0
	.set .L_Z5totalPKfi.numbered_sgpr, 32
	.set .L_Z5totalPKfi.num_named_barrier, 0
	.set .L_Z5totalPKfi.private_seg_size, 0
	.set .L_Z5totalPKfi.uses_vcc, 0
	.set .L_Z5totalPKfi.uses_flat_scratch, 0
	.set .L_Z5totalPKfi.has_dyn_sized_stack, 0
	.set .L_Z5totalPKfi.has_recursion, 0
	.set .L_Z5totalPKfi.has_indirect_call, 0
	.section	.AMDGPU.csdata,"",@progbits
	.text
	.protected	loop_in_callee          ; -- Begin function loop_in_callee
	.globl	loop_in_callee
	.p2align	8
	.type	loop_in_callee,@function
loop_in_callee:                         ; @loop_in_callee
	s_load_dwordx2 s[6:7], s[0:1], 0x0
	s_load_dword s2, s[0:1], 0x8
	v_mov_b32_e32 v9, 0
	v_lshlrev_b32_e32 v8, 2, v0
	s_getpc_b64 s[0:1]
	s_add_u32 s0, s0, _Z5totalPKfi@rel32@lo+4
	s_addc_u32 s1, s1, _Z5totalPKfi@rel32@hi+12
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[0:1], s[6:7], 0, v[8:9]
	v_mov_b32_e32 v2, s2
	s_mov_b32 s32, 0
	s_swappc_b64 s[30:31], s[0:1]
	global_load_dword v1, v8, s[6:7] offset:36
	s_waitcnt vmcnt(0)
	v_add_f32_e32 v0, v0, v1
	global_store_dword v8, v0, s[6:7]
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel loop_in_callee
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
		.amdhsa_next_free_vgpr 10
		.amdhsa_next_free_sgpr 33
		.amdhsa_accum_offset 12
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
	.size	loop_in_callee, .Lfunc_end1-loop_in_callee
                                        ; -- End function
	.set loop_in_callee.num_vgpr, max(10, .L_Z5totalPKfi.num_vgpr)
	.set loop_in_callee.num_agpr, max(0, .L_Z5totalPKfi.num_agpr)
	.set loop_in_callee.numbered_sgpr, max(33, .L_Z5totalPKfi.numbered_sgpr)
	.set loop_in_callee.num_named_barrier, max(0, .L_Z5totalPKfi.num_named_barrier)
	.set loop_in_callee.private_seg_size, 0+max(.L_Z5totalPKfi.private_seg_size)
	.set loop_in_callee.uses_vcc, or(0, .L_Z5totalPKfi.uses_vcc)
	.set loop_in_callee.uses_flat_scratch, or(0, .L_Z5totalPKfi.uses_flat_scratch)
	.set loop_in_callee.has_dyn_sized_stack, or(0, .L_Z5totalPKfi.has_dyn_sized_stack)
	.set loop_in_callee.has_recursion, or(0, .L_Z5totalPKfi.has_recursion)
	.set loop_in_callee.has_indirect_call, or(0, .L_Z5totalPKfi.has_indirect_call)
	.section	.AMDGPU.csdata,"",@progbits
	.text
	.p2alignl 6, 3212836864
	.fill 256, 4, 3212836864
	.section	.AMDGPU.gpr_maximums,"",@progbits
	.set amdgpu.max_num_vgpr, 8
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
    .name:           loop_in_callee
    .private_segment_fixed_size: 0
    .sgpr_count:     39
    .sgpr_spill_count: 0
    .symbol:         loop_in_callee.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     10
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx950
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
