	.amdgcn_target "amdgcn-amd-amdhsa--gfx90a"
	.amdhsa_code_object_version 6
	.text
	.protected	mandelbrot              ; -- Begin function mandelbrot
	.globl	mandelbrot
	.p2align	8
	.type	mandelbrot,@function
mandelbrot:                             ; @mandelbrot
	s_load_dwordx4 s[0:3], s[4:5], 0x0
	v_lshlrev_b32_e32 v1, 3, v0
	s_mov_b32 s33, 0
	v_mov_b32_e32 v4, 0
	v_mov_b32_e32 v5, 0
	s_waitcnt lgkmcnt(0)
	global_load_dwordx2 v[2:3], v1, s[2:3]
	s_mov_b64 s[2:3], 0
	s_branch .LBB0_11
.LBB0_1:                                ;   in Loop: Header=BB0_11 Depth=1
	s_or_b64 exec, exec, s[66:67]
	s_xor_b64 s[68:69], exec, -1
	s_and_b64 s[62:63], s[62:63], exec
	s_orn2_b64 s[66:67], s[64:65], exec
.LBB0_2:                                ;   in Loop: Header=BB0_11 Depth=1
	s_or_b64 exec, exec, s[60:61]
	s_and_b64 s[68:69], s[68:69], exec
	s_xor_b64 s[64:65], exec, -1
	s_and_b64 s[62:63], s[62:63], exec
	s_orn2_b64 s[60:61], s[66:67], exec
.LBB0_3:                                ;   in Loop: Header=BB0_11 Depth=1
	s_or_b64 exec, exec, s[58:59]
	s_and_b64 s[68:69], s[68:69], exec
	s_and_b64 s[66:67], s[64:65], exec
	s_xor_b64 s[64:65], exec, -1
	s_and_b64 s[62:63], s[62:63], exec
	s_orn2_b64 s[58:59], s[60:61], exec
.LBB0_4:                                ;   in Loop: Header=BB0_11 Depth=1
	s_or_b64 exec, exec, s[56:57]
	s_and_b64 s[68:69], s[68:69], exec
	s_and_b64 s[66:67], s[66:67], exec
	s_and_b64 s[64:65], s[64:65], exec
	s_xor_b64 s[60:61], exec, -1
	s_and_b64 s[56:57], s[62:63], exec
	s_orn2_b64 s[58:59], s[58:59], exec
.LBB0_5:                                ;   in Loop: Header=BB0_11 Depth=1
	s_or_b64 exec, exec, s[54:55]
	s_and_b64 s[68:69], s[68:69], exec
	s_and_b64 s[66:67], s[66:67], exec
	s_and_b64 s[64:65], s[64:65], exec
	s_and_b64 s[60:61], s[60:61], exec
	s_xor_b64 s[62:63], exec, -1
	s_and_b64 s[56:57], s[56:57], exec
	s_orn2_b64 s[54:55], s[58:59], exec
.LBB0_6:                                ;   in Loop: Header=BB0_11 Depth=1
	s_or_b64 exec, exec, s[52:53]
	s_and_b64 s[68:69], s[68:69], exec
	s_and_b64 s[66:67], s[66:67], exec
	s_and_b64 s[64:65], s[64:65], exec
	s_and_b64 s[60:61], s[60:61], exec
	s_and_b64 s[58:59], s[62:63], exec
	s_xor_b64 s[62:63], exec, -1
	s_and_b64 s[56:57], s[56:57], exec
	s_orn2_b64 s[52:53], s[54:55], exec
.LBB0_7:                                ;   in Loop: Header=BB0_11 Depth=1
	s_or_b64 exec, exec, s[50:51]
	s_and_b64 s[68:69], s[68:69], exec
	s_and_b64 s[66:67], s[66:67], exec
	s_and_b64 s[64:65], s[64:65], exec
	s_and_b64 s[60:61], s[60:61], exec
	s_and_b64 s[58:59], s[58:59], exec
	s_and_b64 s[70:71], s[62:63], exec
	s_xor_b64 s[54:55], exec, -1
	s_and_b64 s[50:51], s[56:57], exec
	s_orn2_b64 s[62:63], s[52:53], exec
.LBB0_8:                                ;   in Loop: Header=BB0_11 Depth=1
	s_or_b64 exec, exec, s[48:49]
	s_and_b64 s[68:69], s[68:69], exec
	s_and_b64 s[66:67], s[66:67], exec
	s_and_b64 s[64:65], s[64:65], exec
	s_and_b64 s[60:61], s[60:61], exec
	s_and_b64 s[58:59], s[58:59], exec
	s_and_b64 s[56:57], s[70:71], exec
	s_and_b64 s[54:55], s[54:55], exec
	s_xor_b64 s[52:53], exec, -1
	s_and_b64 s[50:51], s[50:51], exec
	s_orn2_b64 s[48:49], s[62:63], exec
.LBB0_9:                                ;   in Loop: Header=BB0_11 Depth=1
	s_or_b64 exec, exec, s[46:47]
	s_andn2_b64 s[42:43], s[42:43], exec
	s_and_b64 s[46:47], s[68:69], exec
	s_or_b64 s[42:43], s[42:43], s[46:47]
	s_andn2_b64 s[40:41], s[40:41], exec
	s_and_b64 s[46:47], s[66:67], exec
	s_or_b64 s[40:41], s[40:41], s[46:47]
	s_andn2_b64 s[38:39], s[38:39], exec
	s_and_b64 s[46:47], s[64:65], exec
	s_or_b64 s[38:39], s[38:39], s[46:47]
	s_andn2_b64 s[36:37], s[36:37], exec
	s_and_b64 s[46:47], s[60:61], exec
	s_or_b64 s[36:37], s[36:37], s[46:47]
	s_andn2_b64 s[34:35], s[34:35], exec
	s_and_b64 s[46:47], s[58:59], exec
	s_or_b64 s[34:35], s[34:35], s[46:47]
	s_andn2_b64 s[30:31], s[30:31], exec
	s_and_b64 s[46:47], s[56:57], exec
	s_or_b64 s[30:31], s[30:31], s[46:47]
	s_andn2_b64 s[28:29], s[28:29], exec
	s_and_b64 s[46:47], s[54:55], exec
	s_or_b64 s[28:29], s[28:29], s[46:47]
	s_andn2_b64 s[26:27], s[26:27], exec
	s_and_b64 s[46:47], s[52:53], exec
	s_or_b64 s[26:27], s[26:27], s[46:47]
	s_andn2_b64 s[24:25], s[24:25], exec
	s_and_b64 s[46:47], s[50:51], exec
	s_or_b64 s[24:25], s[24:25], s[46:47]
	s_andn2_b64 s[22:23], s[22:23], exec
	s_and_b64 s[46:47], s[48:49], exec
	v_mov_b32_e32 v1, 0x64
	s_or_b64 s[22:23], s[22:23], s[46:47]
.LBB0_10:                               ;   in Loop: Header=BB0_11 Depth=1
	s_or_b64 exec, exec, s[44:45]
	s_and_b64 s[44:45], exec, s[22:23]
	s_or_b64 s[2:3], s[44:45], s[2:3]
	s_andn2_b64 s[4:5], s[4:5], exec
	s_and_b64 s[44:45], s[42:43], exec
	s_or_b64 s[4:5], s[4:5], s[44:45]
	s_andn2_b64 s[6:7], s[6:7], exec
	s_and_b64 s[44:45], s[40:41], exec
	s_or_b64 s[6:7], s[6:7], s[44:45]
	s_andn2_b64 s[8:9], s[8:9], exec
	s_and_b64 s[44:45], s[38:39], exec
	s_or_b64 s[8:9], s[8:9], s[44:45]
	s_andn2_b64 s[10:11], s[10:11], exec
	s_and_b64 s[44:45], s[36:37], exec
	s_or_b64 s[10:11], s[10:11], s[44:45]
	s_andn2_b64 s[12:13], s[12:13], exec
	s_and_b64 s[44:45], s[34:35], exec
	s_or_b64 s[12:13], s[12:13], s[44:45]
	s_andn2_b64 s[14:15], s[14:15], exec
	s_and_b64 s[44:45], s[30:31], exec
	s_or_b64 s[14:15], s[14:15], s[44:45]
	s_andn2_b64 s[16:17], s[16:17], exec
	s_and_b64 s[44:45], s[28:29], exec
	s_or_b64 s[16:17], s[16:17], s[44:45]
	s_andn2_b64 s[18:19], s[18:19], exec
	s_and_b64 s[44:45], s[26:27], exec
	s_or_b64 s[18:19], s[18:19], s[44:45]
	s_andn2_b64 s[20:21], s[20:21], exec
	s_and_b64 s[44:45], s[24:25], exec
	v_mov_b32_e32 v6, s33
	s_or_b64 s[20:21], s[20:21], s[44:45]
	s_mov_b32 s33, s72
	s_andn2_b64 exec, exec, s[2:3]
	s_cbranch_execz .LBB0_22
.LBB0_11:                               ; =>This Inner Loop Header: Depth=1
	v_pk_mul_f32 v[6:7], v[4:5], v[4:5]
	v_add_f32_e32 v1, v6, v7
	v_cmp_gt_f32_e32 vcc, 4.0, v1
	v_mov_b32_e32 v1, s33
	s_andn2_b64 s[42:43], s[42:43], exec
	s_andn2_b64 s[40:41], s[40:41], exec
	s_andn2_b64 s[38:39], s[38:39], exec
	s_andn2_b64 s[36:37], s[36:37], exec
	s_andn2_b64 s[34:35], s[34:35], exec
	s_andn2_b64 s[30:31], s[30:31], exec
	s_andn2_b64 s[28:29], s[28:29], exec
	s_andn2_b64 s[26:27], s[26:27], exec
	s_or_b64 s[24:25], s[24:25], exec
	s_or_b64 s[22:23], s[22:23], exec
	s_and_saveexec_b64 s[44:45], vcc
	s_cbranch_execz .LBB0_10
	v_mov_b32_e32 v8, v7
	v_pk_add_f32 v[6:7], v[6:7], v[8:9] neg_lo:[0,1] neg_hi:[0,1]
	v_add_f32_e32 v1, v4, v4
	v_mul_f32_e32 v7, v5, v1
	s_waitcnt vmcnt(0)
	v_pk_add_f32 v[6:7], v[2:3], v[6:7]
	v_pk_mul_f32 v[8:9], v[6:7], v[6:7]
	v_add_f32_e32 v1, v8, v9
	v_cmp_gt_f32_e32 vcc, 4.0, v1
	s_mov_b64 s[48:49], -1
	s_mov_b64 s[50:51], 0
	s_mov_b64 s[52:53], -1
	s_mov_b64 s[54:55], 0
	s_mov_b64 s[56:57], 0
	s_mov_b64 s[58:59], 0
	s_mov_b64 s[60:61], 0
	s_mov_b64 s[64:65], 0
	s_mov_b64 s[66:67], 0
	s_mov_b64 s[68:69], 0
	s_and_saveexec_b64 s[46:47], vcc
	s_cbranch_execz .LBB0_9
	v_mov_b32_e32 v4, v9
	v_pk_add_f32 v[4:5], v[8:9], v[4:5] neg_lo:[0,1] neg_hi:[0,1]
	v_add_f32_e32 v1, v6, v6
	v_mul_f32_e32 v5, v7, v1
	v_pk_add_f32 v[6:7], v[2:3], v[4:5]
	v_pk_mul_f32 v[8:9], v[6:7], v[6:7]
	v_add_f32_e32 v1, v8, v9
	v_cmp_gt_f32_e32 vcc, 4.0, v1
	s_mov_b64 s[62:63], -1
	s_mov_b64 s[54:55], -1
	s_mov_b64 s[70:71], 0
	s_and_saveexec_b64 s[48:49], vcc
	s_cbranch_execz .LBB0_8
	v_mov_b32_e32 v4, v9
	v_pk_add_f32 v[4:5], v[8:9], v[4:5] neg_lo:[0,1] neg_hi:[0,1]
	v_add_f32_e32 v1, v6, v6
	v_mul_f32_e32 v5, v7, v1
	v_pk_add_f32 v[6:7], v[2:3], v[4:5]
	v_pk_mul_f32 v[8:9], v[6:7], v[6:7]
	v_add_f32_e32 v1, v8, v9
	v_cmp_gt_f32_e32 vcc, 4.0, v1
	s_and_saveexec_b64 s[50:51], vcc
	s_cbranch_execz .LBB0_7
	v_mov_b32_e32 v4, v9
	v_pk_add_f32 v[4:5], v[8:9], v[4:5] neg_lo:[0,1] neg_hi:[0,1]
	v_add_f32_e32 v1, v6, v6
	v_mul_f32_e32 v5, v7, v1
	v_pk_add_f32 v[6:7], v[2:3], v[4:5]
	v_pk_mul_f32 v[8:9], v[6:7], v[6:7]
	v_add_f32_e32 v1, v8, v9
	v_cmp_gt_f32_e32 vcc, 4.0, v1
	s_and_saveexec_b64 s[52:53], vcc
	s_cbranch_execz .LBB0_6
	v_mov_b32_e32 v4, v9
	v_pk_add_f32 v[4:5], v[8:9], v[4:5] neg_lo:[0,1] neg_hi:[0,1]
	v_add_f32_e32 v1, v6, v6
	v_mul_f32_e32 v5, v7, v1
	v_pk_add_f32 v[6:7], v[2:3], v[4:5]
	v_pk_mul_f32 v[8:9], v[6:7], v[6:7]
	v_add_f32_e32 v1, v8, v9
	v_cmp_gt_f32_e32 vcc, 4.0, v1
	s_mov_b64 s[58:59], -1
	s_mov_b64 s[60:61], -1
	s_and_saveexec_b64 s[54:55], vcc
	s_cbranch_execz .LBB0_5
	v_mov_b32_e32 v4, v9
	v_pk_add_f32 v[4:5], v[8:9], v[4:5] neg_lo:[0,1] neg_hi:[0,1]
	v_add_f32_e32 v1, v6, v6
	v_mul_f32_e32 v5, v7, v1
	v_pk_add_f32 v[6:7], v[2:3], v[4:5]
	v_pk_mul_f32 v[8:9], v[6:7], v[6:7]
	v_add_f32_e32 v1, v8, v9
	v_cmp_gt_f32_e32 vcc, 4.0, v1
	s_mov_b64 s[62:63], 0
	s_mov_b64 s[64:65], -1
	s_and_saveexec_b64 s[56:57], vcc
	s_cbranch_execz .LBB0_4
	v_mov_b32_e32 v4, v9
	v_pk_add_f32 v[4:5], v[8:9], v[4:5] neg_lo:[0,1] neg_hi:[0,1]
	v_add_f32_e32 v1, v6, v6
	v_mul_f32_e32 v5, v7, v1
	v_pk_add_f32 v[6:7], v[2:3], v[4:5]
	v_pk_mul_f32 v[8:9], v[6:7], v[6:7]
	v_add_f32_e32 v1, v8, v9
	v_cmp_gt_f32_e32 vcc, 4.0, v1
	s_and_saveexec_b64 s[58:59], vcc
	s_cbranch_execz .LBB0_3
	v_mov_b32_e32 v4, v9
	v_pk_add_f32 v[4:5], v[8:9], v[4:5] neg_lo:[0,1] neg_hi:[0,1]
	v_add_f32_e32 v1, v6, v6
	v_mul_f32_e32 v5, v7, v1
	v_pk_add_f32 v[6:7], v[2:3], v[4:5]
	v_pk_mul_f32 v[8:9], v[6:7], v[6:7]
	v_add_f32_e32 v1, v8, v9
	v_cmp_gt_f32_e32 vcc, 4.0, v1
	s_mov_b64 s[66:67], -1
	s_mov_b64 s[68:69], -1
	s_and_saveexec_b64 s[60:61], vcc
	s_cbranch_execz .LBB0_2
	v_mov_b32_e32 v4, v9
	v_pk_add_f32 v[4:5], v[8:9], v[4:5] neg_lo:[0,1] neg_hi:[0,1]
	v_add_f32_e32 v1, v6, v6
	v_mul_f32_e32 v5, v7, v1
	v_pk_add_f32 v[6:7], v[2:3], v[4:5]
	v_pk_mul_f32 v[8:9], v[6:7], v[6:7]
	v_add_f32_e32 v1, v8, v9
	v_cmp_gt_f32_e32 vcc, 4.0, v1
	s_and_saveexec_b64 s[66:67], vcc
	s_cbranch_execz .LBB0_1
	v_mov_b32_e32 v4, v9
	s_add_i32 s72, s33, 10
	v_pk_add_f32 v[4:5], v[8:9], v[4:5] neg_lo:[0,1] neg_hi:[0,1]
	v_add_f32_e32 v1, v6, v6
	s_cmpk_eq_i32 s72, 0x64
	v_mul_f32_e32 v5, v7, v1
	s_cselect_b64 s[64:65], -1, 0
	s_mov_b64 s[62:63], exec
	v_pk_add_f32 v[4:5], v[2:3], v[4:5]
	s_orn2_b64 s[64:65], s[64:65], exec
	s_branch .LBB0_1
.LBB0_22:
	s_or_b64 exec, exec, s[2:3]
	s_xor_b64 s[2:3], s[20:21], -1
	s_xor_b64 s[26:27], s[18:19], -1
	s_xor_b64 s[24:25], s[16:17], -1
	s_xor_b64 s[22:23], s[14:15], -1
	s_xor_b64 s[20:21], s[12:13], -1
	s_xor_b64 s[12:13], s[10:11], -1
	s_xor_b64 s[16:17], s[8:9], -1
	s_xor_b64 s[18:19], s[6:7], -1
	s_xor_b64 s[14:15], s[4:5], -1
	s_and_saveexec_b64 s[4:5], s[2:3]
	s_xor_b64 s[2:3], exec, s[4:5]
	s_cbranch_execz .LBB0_56
	s_and_saveexec_b64 s[4:5], s[26:27]
	s_xor_b64 s[4:5], exec, s[4:5]
	s_cbranch_execz .LBB0_53
	s_and_saveexec_b64 s[6:7], s[24:25]
	s_xor_b64 s[6:7], exec, s[6:7]
	s_cbranch_execz .LBB0_50
	s_and_saveexec_b64 s[8:9], s[22:23]
	s_xor_b64 s[8:9], exec, s[8:9]
	s_cbranch_execz .LBB0_47
	s_and_saveexec_b64 s[10:11], s[20:21]
	s_xor_b64 s[10:11], exec, s[10:11]
	s_cbranch_execz .LBB0_44
	s_and_saveexec_b64 s[20:21], s[12:13]
	s_xor_b64 s[12:13], exec, s[20:21]
	s_cbranch_execz .LBB0_41
	s_and_saveexec_b64 s[20:21], s[16:17]
	s_xor_b64 s[16:17], exec, s[20:21]
	s_cbranch_execz .LBB0_38
	s_and_saveexec_b64 s[20:21], s[18:19]
	s_xor_b64 s[18:19], exec, s[20:21]
	s_cbranch_execz .LBB0_35
	s_and_saveexec_b64 s[20:21], s[14:15]
	s_xor_b64 s[14:15], exec, s[20:21]
	v_add_u32_e32 v1, 9, v6
	s_andn2_saveexec_b64 s[14:15], s[14:15]
	v_add_u32_e32 v1, 8, v6
	s_or_b64 exec, exec, s[14:15]
.LBB0_35:
	s_andn2_saveexec_b64 s[14:15], s[18:19]
	v_add_u32_e32 v1, 7, v6
	s_or_b64 exec, exec, s[14:15]
.LBB0_38:
	s_andn2_saveexec_b64 s[14:15], s[16:17]
	v_add_u32_e32 v1, 6, v6
	s_or_b64 exec, exec, s[14:15]
.LBB0_41:
	s_andn2_saveexec_b64 s[12:13], s[12:13]
	v_add_u32_e32 v1, 5, v6
	s_or_b64 exec, exec, s[12:13]
.LBB0_44:
	s_andn2_saveexec_b64 s[10:11], s[10:11]
	v_add_u32_e32 v1, 4, v6
	s_or_b64 exec, exec, s[10:11]
.LBB0_47:
	s_andn2_saveexec_b64 s[8:9], s[8:9]
	v_add_u32_e32 v1, 3, v6
	s_or_b64 exec, exec, s[8:9]
.LBB0_50:
	s_andn2_saveexec_b64 s[6:7], s[6:7]
	v_add_u32_e32 v1, 2, v6
	s_or_b64 exec, exec, s[6:7]
.LBB0_53:
	s_andn2_saveexec_b64 s[4:5], s[4:5]
	v_or_b32_e32 v1, 1, v6
	s_or_b64 exec, exec, s[4:5]
.LBB0_56:
	s_or_b64 exec, exec, s[2:3]
	v_lshlrev_b32_e32 v0, 2, v0
	global_store_dword v0, v1, s[0:1]
	s_endpgm
	.section	.rodata,"a",@progbits
	.p2align	6, 0x0
	.amdhsa_kernel mandelbrot
		.amdhsa_group_segment_fixed_size 0
		.amdhsa_private_segment_fixed_size 0
		.amdhsa_kernarg_size 16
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
		.amdhsa_system_sgpr_private_segment_wavefront_offset 0
		.amdhsa_system_sgpr_workgroup_id_x 1
		.amdhsa_system_sgpr_workgroup_id_y 0
		.amdhsa_system_sgpr_workgroup_id_z 0
		.amdhsa_system_sgpr_workgroup_info 0
		.amdhsa_system_vgpr_workitem_id 0
		.amdhsa_next_free_vgpr 10
		.amdhsa_next_free_sgpr 73
		.amdhsa_accum_offset 12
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
	.size	mandelbrot, .Lfunc_end0-mandelbrot
                                        ; -- End function
	.set mandelbrot.num_vgpr, 10
	.set mandelbrot.num_agpr, 0
	.set mandelbrot.numbered_sgpr, 73
	.set mandelbrot.num_named_barrier, 0
	.set mandelbrot.private_seg_size, 0
	.set mandelbrot.uses_vcc, 1
	.set mandelbrot.uses_flat_scratch, 0
	.set mandelbrot.has_dyn_sized_stack, 0
	.set mandelbrot.has_recursion, 0
	.set mandelbrot.has_indirect_call, 0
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
    .group_segment_fixed_size: 0
    .kernarg_segment_align: 8
    .kernarg_segment_size: 16
    .max_flat_workgroup_size: 256
    .name:           mandelbrot
    .private_segment_fixed_size: 0
    .sgpr_count:     77
    .sgpr_spill_count: 0
    .symbol:         mandelbrot.kd
    .uniform_work_group_size: 1
    .uses_dynamic_stack: false
    .vgpr_count:     10
    .vgpr_spill_count: 0
    .wavefront_size: 64
amdhsa.target:   amdgcn-amd-amdhsa--gfx90a
amdhsa.version:
  - 1
  - 2
...

	.end_amdgpu_metadata
