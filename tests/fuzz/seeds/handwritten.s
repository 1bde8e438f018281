.amdgcn_target "amdgcn-amd-amdhsa--gfx942:xnack-"
.set base , 4
n = max(1, base) << 1
.type k,@function
k: s_load_dwordx2 s[0:1], s[4:5], 0x10 glc ; comment
1: /* loop */ s_waitcnt vmcnt(n-1) & lgkmcnt_sat(99)
 v_add_f32 v[base+1], -|v2|, neg(1.0) clamp mul:2 // comment
 ; sched_barrier mask(0)
 .pushsection .rodata,"a"
 .long 1
 .popsection
 s_cbranch_scc1 1b
 s_getpc_b64 s[2:3]
.Lpc: s_add_u32 s2, s2, (.Lend-.Lpc)&4294967295
 s_setpc_b64 s[2:3]
.Lend: s_endpgm
.amdhsa_kernel k
 .amdhsa_accum_offset 2*n
.end_amdhsa_kernel
.amdgpu_metadata
 .symbol: k.kd
 .max_flat_workgroup_size: 64
.end_amdgpu_metadata
