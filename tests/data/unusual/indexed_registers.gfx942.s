	.amdgcn_target "amdgcn-amd-amdhsa--gfx942"
	.amdhsa_code_object_version 6
	.text
	.protected	indexed_registers       ; -- Begin function indexed_registers
	.globl	indexed_registers
	.p2align	8
	.type	indexed_registers,@function
indexed_registers:                      ; @indexed_registers
	s_load_dwordx2 s[2:3], s[0:1], 0x0
	s_load_dword s4, s[0:1], 0x10
	v_lshlrev_b32_e32 v16, 6, v0
	v_mov_b32_e32 v17, 0
	s_waitcnt lgkmcnt(0)
	global_load_dwordx4 v[12:15], v16, s[2:3] offset:48
	global_load_dwordx4 v[8:11], v16, s[2:3] offset:32
	global_load_dwordx4 v[4:7], v16, s[2:3] offset:16
	global_load_dwordx4 v[0:3], v16, s[2:3]
	s_cmp_lt_i32 s4, 1
	s_cbranch_scc1 .LBB0_3
	s_load_dwordx2 s[0:1], s[0:1], 0x8
	s_mov_b32 s5, 0
.LBB0_2:                                ; =>This Inner Loop Header: Depth=1
	s_and_b32 s6, s5, 15
	s_waitcnt vmcnt(0)
	s_set_gpr_idx_on s6, gpr_idx(SRC0)
	v_mov_b32_e32 v18, v0
	s_set_gpr_idx_off
	s_waitcnt lgkmcnt(0)
	s_load_dword s6, s[0:1], 0x0
	s_add_i32 s5, s5, 1
	s_waitcnt lgkmcnt(0)
	s_and_b32 s6, s6, 15
	s_add_u32 s0, s0, 4
	s_addc_u32 s1, s1, 0
	s_set_gpr_idx_on s6, gpr_idx(SRC0)
	v_mov_b32_e32 v19, v0
	s_set_gpr_idx_off
	s_cmp_eq_u32 s4, s5
	v_add_f32_e32 v18, v18, v19
	s_set_gpr_idx_on s6, gpr_idx(DST)
	v_mov_b32_e32 v0, v18
	s_set_gpr_idx_off
	s_cbranch_scc0 .LBB0_2
.LBB0_3:
	v_lshl_add_u64 v[16:17], s[2:3], 0, v[16:17]
	s_waitcnt vmcnt(3)
	global_store_dwordx4 v[16:17], v[12:15], off offset:48
	s_waitcnt vmcnt(3)
	global_store_dwordx4 v[16:17], v[8:11], off offset:32
	s_waitcnt vmcnt(3)
	global_store_dwordx4 v[16:17], v[4:7], off offset:16
	s_waitcnt vmcnt(3)
	global_store_dwordx4 v[16:17], v[0:3], off
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel indexed_registers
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
		.amdhsa_next_free_vgpr 20
		.amdhsa_next_free_sgpr 7
		.amdhsa_accum_offset 20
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
	.size	indexed_registers, .Lfunc_end0-indexed_registers
                                        ; -- End function
	.set indexed_registers.num_vgpr, 20
	.set indexed_registers.num_agpr, 0
	.set indexed_registers.numbered_sgpr, 7
	.set indexed_registers.num_named_barrier, 0
	.set indexed_registers.private_seg_size, 0
	.set indexed_registers.uses_vcc, 0
	.set indexed_registers.uses_flat_scratch, 0
	.set indexed_registers.has_dyn_sized_stack, 0
	.set indexed_registers.has_recursion, 0
	.set indexed_registers.has_indirect_call, 0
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
    .name:           indexed_registers
    .private_segment_fixed_size: 0
    .sgpr_count:     13
    .sgpr_spill_count: 0
    .symbol:         indexed_registers.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     20
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx942
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
