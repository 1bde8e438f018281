	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.amdhsa_code_object_version 6
	.text
	.protected	sdwa_bytes              ; -- Begin function sdwa_bytes
	.globl	sdwa_bytes
	.p2align	8
	.type	sdwa_bytes,@function
sdwa_bytes:                             ; @sdwa_bytes
	s_load_dword s6, s[0:1], 0x10
	s_waitcnt lgkmcnt(0)
	s_cmp_lt_i32 s6, 1
	s_cbranch_scc1 .LBB0_8
	s_load_dwordx4 s[0:3], s[0:1], 0x0
	s_cmp_eq_u32 s6, 1
	s_cbranch_scc1 .LBB0_5
	s_and_b32 s7, s6, 0x7ffffffe
	v_mov_b32_e32 v1, v0
	s_mov_b32 s4, 1
	s_mov_b32 s5, 0
	s_mov_b32 s8, s7
	s_mov_b32 s9, 0
.LBB0_3:                                ; =>This Inner Loop Header: Depth=1
	s_lshl_b32 s10, s4, 8
	s_lshl_b32 s11, s9, 8
	v_mov_b32_e32 v5, s5
	v_or_b32_e32 v4, s10, v1
	v_mov_b32_e32 v3, s5
	v_or_b32_e32 v2, s11, v0
	v_lshlrev_b64 v[4:5], 2, v[4:5]
	v_lshlrev_b64 v[2:3], 2, v[2:3]
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[8:9], s[2:3], 0, v[4:5]
	v_lshl_add_u64 v[6:7], s[2:3], 0, v[2:3]
	global_load_dword v10, v[8:9], off
	global_load_dword v11, v[6:7], off
	global_load_dword v12, v[8:9], off offset:256
	global_load_dword v13, v[6:7], off offset:256
	s_add_i32 s9, s9, 2
	s_add_i32 s4, s4, 2
	s_add_i32 s8, s8, -2
	s_cmp_lg_u32 s8, 0
	v_lshl_add_u64 v[2:3], s[0:1], 0, v[2:3]
	v_lshl_add_u64 v[4:5], s[0:1], 0, v[4:5]
	s_waitcnt vmcnt(3)
	v_lshlrev_b32_e32 v6, 8, v10
	s_waitcnt vmcnt(2)
	v_lshlrev_b32_e32 v7, 8, v11
	v_and_b32_e32 v7, 0xff0000, v7
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v9, 0xff0000, v13
	v_and_b32_e32 v8, 0xff0000, v12
	v_mul_u32_u24_sdwa v11, v13, v11 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_0 src1_sel:BYTE_3
	v_and_b32_e32 v6, 0xff0000, v6
	v_add_u32_e32 v7, v9, v7
	v_mul_u32_u24_sdwa v10, v12, v10 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_0 src1_sel:BYTE_3
	v_add_u32_e32 v6, v8, v6
	v_or_b32_e32 v7, v7, v11
	v_or_b32_e32 v6, v6, v10
	global_store_dword v[2:3], v7, off
	global_store_dword v[4:5], v6, off
	s_cbranch_scc1 .LBB0_3
	s_cmp_lg_u32 s6, s7
	s_cselect_b64 s[4:5], -1, 0
	s_and_b64 vcc, exec, s[4:5]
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
	v_lshl_add_u64 v[0:1], s[2:3], 0, v[2:3]
	s_mov_b64 s[2:3], 0x100
	v_lshl_add_u64 v[0:1], v[0:1], 0, s[2:3]
	v_lshl_add_u64 v[2:3], s[0:1], 0, v[2:3]
	s_sub_i32 s2, s6, s7
	s_mov_b64 s[0:1], 0x400
.LBB0_7:                                ; =>This Inner Loop Header: Depth=1
	global_load_dword v4, v[0:1], off offset:-256
	global_load_dword v5, v[0:1], off
	s_add_i32 s2, s2, -1
	v_lshl_add_u64 v[0:1], v[0:1], 0, s[0:1]
	s_cmp_eq_u32 s2, 0
	s_waitcnt vmcnt(1)
	v_lshlrev_b32_e32 v6, 8, v4
	s_waitcnt vmcnt(0)
	v_and_b32_e32 v7, 0xff0000, v5
	v_mul_u32_u24_sdwa v4, v5, v4 dst_sel:DWORD dst_unused:UNUSED_PAD src0_sel:BYTE_0 src1_sel:BYTE_3
	v_and_b32_e32 v5, 0xff0000, v6
	v_add_u32_e32 v5, v7, v5
	v_or_b32_e32 v4, v5, v4
	global_store_dword v[2:3], v4, off
	v_lshl_add_u64 v[2:3], v[2:3], 0, s[0:1]
	s_cbranch_scc0 .LBB0_7
.LBB0_8:
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel sdwa_bytes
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
		.amdhsa_next_free_vgpr 14
		.amdhsa_next_free_sgpr 12
		.amdhsa_accum_offset 16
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
	.size	sdwa_bytes, .Lfunc_end0-sdwa_bytes
                                        ; -- End function
	.set sdwa_bytes.num_vgpr, 14
	.set sdwa_bytes.num_agpr, 0
	.set sdwa_bytes.numbered_sgpr, 12
	.set sdwa_bytes.num_named_barrier, 0
	.set sdwa_bytes.private_seg_size, 0
	.set sdwa_bytes.uses_vcc, 1
	.set sdwa_bytes.uses_flat_scratch, 0
	.set sdwa_bytes.has_dyn_sized_stack, 0
	.set sdwa_bytes.has_recursion, 0
	.set sdwa_bytes.has_indirect_call, 0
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
    .name:           sdwa_bytes
    .private_segment_fixed_size: 0
    .sgpr_count:     18
    .sgpr_spill_count: 0
    .symbol:         sdwa_bytes.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     14
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx942
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
