// clang-22 -x hip --offload-arch=gfx942 --cuda-device-only -nogpulib -nogpuinc -O3 -S -DN=0 loops.hip
#define K extern "C" __attribute__((global, amdgpu_flat_work_group_size(256, 256)))
typedef float f4 __attribute__((ext_vector_type(4)));
#define TID __builtin_amdgcn_workitem_id_x()
#if N == 0  // grid_stride.s
K void k(const float* __restrict in, float* __restrict out, int n) { float s = 0;
#pragma unroll 1
 for (int i = TID; i < n; i += 256) { float x = in[i]; s += __builtin_amdgcn_exp2f(x) * x; } out[TID] = s; }
#elif N == 1  // mixture.s
K void k(const f4* __restrict in, const int* __restrict flag, float* __restrict out, int n, int m) { float s = 0, t = 1;
#pragma unroll 1
 for (int i = 0; i < n; i++) { int j = i * 256 + TID; f4 x = 0; if (j < m) { x = in[j]; if (TID & 1) { x += in[j + 7]; } else { x *= in[j + 9000]; t *= x.y; } }
   s += x.x * x.y + x.z * x.w; if (i == m) break; if ((i & 15) == 0) { s = __builtin_amdgcn_sqrtf(s) / t; } } out[TID] = s + t; }
#elif N == 2  // persistent.s
typedef _Float16 h4 __attribute__((ext_vector_type(4)));
K void k(const h4* __restrict a, const h4* __restrict b, f4* __restrict out, int tiles, int n, int m) {
#pragma unroll 1
 for (int t = __builtin_amdgcn_workgroup_id_x(); t < tiles; t += 304) { f4 c = 0;
#pragma unroll 1
  for (int i = 0; i < n; i++) { int j = (t * n + i) * 256 + TID; h4 x = 0, y = 0; if (j < m) x = a[j]; if (TID + i < m) y = b[j];
    c = __builtin_amdgcn_mfma_f32_16x16x16f16(x, y, c, 0, 0, 0); c = __builtin_amdgcn_mfma_f32_16x16x16f16(y, x, c, 0, 0, 0); }
  out[t * 256 + TID] = c; } }
#endif
