	.amdgcn_target "amdgcn-amd-amdhsa--gfx950"
	.amdhsa_code_object_version 6
	.text
	.protected	scaled_mfma             ; -- Begin function scaled_mfma
	.globl	scaled_mfma
	.p2align	8
	.type	scaled_mfma,@function
scaled_mfma:                            ; @scaled_mfma
	s_load_dword s8, s[0:1], 0x18
	s_waitcnt lgkmcnt(0)
	s_cmp_gt_i32 s8, 0
	s_cbranch_scc1 .LBB0_3
	v_mov_b32_e32 v1, 0
	v_mov_b64_e32 v[6:7], v[0:1]
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	v_mov_b32_e32 v1, 0
	s_cbranch_execz .LBB0_4
	v_mov_b32_e32 v4, 0
	v_mov_b32_e32 v3, 0
	v_mov_b32_e32 v2, 0
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[6:7], v[6:7], 4, s[2:3]
	v_mov_b32_e32 v5, v1
	global_store_dwordx4 v[6:7], v[2:5], off
	s_endpgm
.LBB0_3:
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	v_mov_b32_e32 v1, 0
.LBB0_4:
	s_load_dwordx4 s[4:7], s[0:1], 0x8
	v_lshlrev_b32_e32 v2, 5, v0
	v_mov_b32_e32 v3, v1
	v_lshlrev_b32_e32 v4, 2, v0
	v_mov_b32_e32 v5, v1
	s_waitcnt lgkmcnt(0)
	v_lshl_add_u64 v[6:7], s[4:5], 0, v[2:3]
	v_lshl_add_u64 v[8:9], s[6:7], 0, v[4:5]
	s_mov_b32 s9, 0
	v_mov_b32_e32 v2, 0
	v_mov_b32_e32 v3, 0
	v_mov_b32_e32 v4, 0
	v_mov_b32_e32 v5, 0
	s_mov_b64 s[0:1], 0x2000
	s_mov_b64 s[4:5], 0x400
.LBB0_5:                                ; =>This Inner Loop Header: Depth=1
	global_load_dwordx4 v[16:19], v[6:7], off offset:16
	global_load_dwordx4 v[12:15], v[6:7], off
	global_load_dword v10, v[8:9], off
	v_bitop3_b32 v11, s9, v0, 63 bitop3:0x6c
	s_load_dword s10, s[6:7], 0x0
	v_lshlrev_b32_e32 v11, 3, v11
	ds_read_b64_tr_b16 v[20:21], v11
	s_add_i32 s9, s9, 1
	s_add_u32 s6, s6, 4
	s_waitcnt lgkmcnt(0)
	v_mov_b32_e32 v11, s10
	s_addc_u32 s7, s7, 0
	v_lshl_add_u64 v[6:7], v[6:7], 0, s[0:1]
	s_cmp_eq_u32 s8, s9
	v_lshl_add_u64 v[8:9], v[8:9], 0, s[4:5]
	s_waitcnt vmcnt(1)
	v_mov_b32_e32 v22, v14
	v_mov_b32_e32 v23, v15
	s_waitcnt vmcnt(0)
	s_nop 0
	v_mfma_scale_f32_16x16x128_f8f6f4 v[2:5], v[12:19], v[20:23], v[2:5], v10, v11 op_sel:[0,1,0] op_sel_hi:[0,0,0] blgp:4
	s_cbranch_scc0 .LBB0_5
	v_mov_b64_e32 v[6:7], v[0:1]
	s_nop 9
	v_mov_b32_e32 v1, v5
	v_lshl_add_u64 v[6:7], v[6:7], 4, s[2:3]
	v_mov_b32_e32 v5, v1
	global_store_dwordx4 v[6:7], v[2:5], off
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel scaled_mfma
		.amdhsa_group_segment_fixed_size 2048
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
		.amdhsa_next_free_vgpr 24
		.amdhsa_next_free_sgpr 11
		.amdhsa_accum_offset 24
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
	.size	scaled_mfma, .Lfunc_end0-scaled_mfma
                                        ; -- End function
	.set scaled_mfma.num_vgpr, 24
	.set scaled_mfma.num_agpr, 0
	.set scaled_mfma.numbered_sgpr, 11
	.set scaled_mfma.num_named_barrier, 0
	.set scaled_mfma.private_seg_size, 0
	.set scaled_mfma.uses_vcc, 0
	.set scaled_mfma.uses_flat_scratch, 0
	.set scaled_mfma.has_dyn_sized_stack, 0
	.set scaled_mfma.has_recursion, 0
	.set scaled_mfma.has_indirect_call, 0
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
      - .address_space:  global
        .offset:         8
        .size:           8
        .value_kind:     global_buffer
      - .address_space:  global
        .offset:         16
        .size:           8
        .value_kind:     global_buffer
      - .offset:         24
        .size:           4
        .value_kind:     by_value
    .group_segment_fixed_size: 2048
    .kernarg_segment_align: 8
    .kernarg_segment_size: 28
    .max_flat_workgroup_size: 256
    .name:           scaled_mfma
    .private_segment_fixed_size: 0
    .sgpr_count:     17
    .sgpr_spill_count: 0
    .symbol:         scaled_mfma.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     24
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx950
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
