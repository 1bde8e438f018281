// Kernels unlike the suite's. regenerate.py compiles each on its own, for the chip that its heading names.
#define KERNEL extern "C" __attribute__((global, amdgpu_flat_work_group_size(64, 256))) void
#define DEVICE __attribute__((device))
#define SHARED __attribute__((shared))
#define SPACE(N) __attribute__((address_space(N)))
#define VEC(T, N) T __attribute__((ext_vector_type(N)))
#define LANE ((int)__builtin_amdgcn_workitem_id_x())
#define FOR(i, n) _Pragma("clang loop unroll(disable)") for (int i = 0; i < (n); i++)
#define SYNC() (__builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
                __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup"))
typedef unsigned u32;
typedef unsigned long u64;
typedef VEC(float, 2) f32x2;
typedef VEC(float, 4) f32x4;
typedef VEC(float, 16) f32x16;
typedef VEC(double, 4) f64x4;
typedef VEC(_Float16, 2) f16x2;
typedef VEC(_Float16, 4) f16x4;
typedef VEC(_Float16, 8) f16x8;
typedef VEC(int, 4) i32x4;
typedef VEC(int, 8) i32x8;
typedef VEC(short, 4) i16x4;

//: atomic_add gfx942
KERNEL atomic_add(int* bins, const int* in, int n) {
  FOR(i, n) __hip_atomic_fetch_add(bins + (in[i * 256 + LANE] & 255), i, __ATOMIC_RELAXED, 4);
}

//: atomic_cas gfx90a
KERNEL atomic_cas(u32* p, u32 k) {
  u32 seen = p[LANE];
  while (!__hip_atomic_compare_exchange_weak(p + LANE, &seen, seen * k + 1, 0, 0, 4)) {}
}

//: atomic_lds gfx950
KERNEL atomic_lds(int* out, const int* in, int n) {
  SHARED int bins[256];
  int sum = 0;
  FOR(i, n) sum += __hip_atomic_fetch_add(bins + (in[i * 256 + LANE] & 255), LANE, __ATOMIC_RELAXED, 3);
  out[LANE] = sum;
}

//: spin_lock gfx942
KERNEL spin_lock(int* flag, float* p) {
  while (!__hip_atomic_load(flag, __ATOMIC_ACQUIRE, 4)) __builtin_amdgcn_s_sleep(2);
  p[LANE] += 1;
  __hip_atomic_store(flag + 1, 1, __ATOMIC_RELEASE, 4);
}

//: scratch_table gfx942
KERNEL scratch_table(float* out, const int* in, int n) {
  float table[300];
  FOR(i, n) table[in[i * 256 + LANE] & 255] += table[i & 255] * 3;
  out[LANE] = table[LANE];
}

//: scratch_buffer gfx90a
KERNEL scratch_buffer(float* out, const int* in, int n) {
  float table[300];
  FOR(i, n) table[in[i * 256 + LANE] & 255] += table[i & 255] * 3;
  out[LANE] = table[LANE];
}

//: call_in_loop gfx942
DEVICE __attribute__((noinline)) float squash(float x) { return x * x + 1; }
KERNEL call_in_loop(float* p, int n) {
  FOR(i, n) p[i * 256 + LANE] = squash(p[i * 256 + LANE]) * i;
}

//: loop_in_callee gfx950
DEVICE __attribute__((noinline)) float total(const float* p, int n) {
  float sum = 0;
  n = __builtin_amdgcn_readfirstlane(n);
  FOR(i, n) sum = sum * 0.5f + p[i * 256] * p[i * 256 + 64];
  return sum;
}
KERNEL loop_in_callee(float* p, int n) { p[LANE] = total(p + LANE, n) + p[LANE + 9]; }

//: call_after_loop gfx90a
extern "C" DEVICE float elsewhere(float);
KERNEL call_after_loop(float* __restrict out, const float* __restrict p, int n) {
  float sum = 0;
  FOR(i, n) sum += p[i * 256 + LANE] * p[i * 256 + LANE + 64];
  out[LANE] = elsewhere(sum);
}

//: nested gfx942
KERNEL nested(float* __restrict out, const float* __restrict a, const float* __restrict b, int m, int n) {
  FOR(j, m) {
    float sum = 0;
    FOR(i, n) sum += a[j * n + i] * b[i * 256 + LANE];
    out[j * 256 + LANE] = sum;
  }
}

//: two_exits gfx942
KERNEL two_exits(float* __restrict out, const float* __restrict in, const int* __restrict stop, int n) {
  float sum = 0;
  FOR(i, n) {
    sum += in[i * 256 + LANE];
    if (stop[i]) { out[LANE + 256] = sum; return; }
    sum *= in[i * 256 + LANE + 64];
  }
  out[LANE] = sum;
}

//: divergent_trips gfx950
KERNEL divergent_trips(float* __restrict out, const float* __restrict in, const int* __restrict n) {
  float sum = 0;
  FOR(i, n[LANE]) sum += __builtin_amdgcn_exp2f(in[i * 256 + LANE]) * in[i * 256 + LANE + 64];
  out[LANE] = sum;
}

//: mandelbrot gfx90a
KERNEL mandelbrot(int* out, const f32x2* c) {
  f32x2 at = c[LANE], z = 0;
  int i = 0;
  while (i < 100 && z.x * z.x + z.y * z.y < 4) z = f32x2{z.x * z.x - z.y * z.y, 2 * z.x * z.y} + at, i++;
  out[LANE] = i;
}

//: masked_store gfx942
KERNEL masked_store(float* __restrict out, const float* __restrict in, int n) {
  FOR(i, n) {
    float x = in[i * 256 + LANE];
    if (x > 0) out[i * 256 + LANE] = __builtin_amdgcn_sqrtf(x) * 3;
  }
}

//: uniform_switch gfx950
KERNEL uniform_switch(float* __restrict out, const int* __restrict code, const float* __restrict in, int n) {
  float x = 0;
  FOR(i, n) switch (code[i]) {
    case 0: x += in[i * 256 + LANE]; break;
    case 1: x = __builtin_amdgcn_rcpf(x) * in[LANE]; break;
    case 5: x = __builtin_amdgcn_logf(x) * x; break;
  }
  out[LANE] = x;
}

//: sparse_mfma gfx942
KERNEL sparse_mfma(f32x16* __restrict out, const f16x4* a, const f16x8* b, const int* index, int n) {
  f32x16 sum = 0;
  FOR(i, n) {
    int at = i * 256 + LANE;
    sum = __builtin_amdgcn_smfmac_f32_32x32x16_f16(a[at], b[at], sum, index[at], 0, 0);
  }
  out[LANE] = sum;
}

//: f64_mfma gfx90a
KERNEL f64_mfma(f64x4* __restrict out, const double* a, const double* b, int n) {
  f64x4 sum = 0;
  FOR(i, n) sum = __builtin_amdgcn_mfma_f64_16x16x4f64(a[i * 256 + LANE] * 3, b[i * 256 + LANE], sum, 0, 0, 0);
  out[LANE] = sum;
}

//: f64_divide gfx942
KERNEL f64_divide(double* __restrict out, const double* in, int n) {
  double sum = 1;
  FOR(i, n) sum += in[i * 256 + LANE] / (in[i * 256 + LANE + 64] + 2);
  out[LANE] = sum;
}

//: f32_divide gfx950
KERNEL f32_divide(float* __restrict out, const float* __restrict in, int n) {
  FOR(i, n) out[i * 256 + LANE] = in[i * 256 + LANE] / __builtin_sqrtf(in[i * 256 + LANE + 64]);
}

//: lds_dma gfx942
KERNEL lds_dma(float* out, float* in, int n) {
  SHARED float tile[512];
  float sum = 0;
  FOR(i, n) {
    __builtin_amdgcn_global_load_lds((SPACE(1) void*)(in + i * 64 + LANE), (SPACE(3) void*)(tile + (i & 1) * 256), 4, 0, 0);
    sum += tile[(~i & 1) * 256 + (LANE ^ 5)] * i;
    SYNC();
  }
  out[LANE] = sum;
}

//: buffer_dma gfx950
KERNEL buffer_dma(f32x4* out, float* in, int n) {
  SHARED f16x8 tile[256];
  auto buffer = __builtin_amdgcn_make_buffer_rsrc(in, 0, 1 << 30, 0x27000);
  f32x4 sum = 0;
  FOR(i, n) {
    __builtin_amdgcn_raw_ptr_buffer_load_lds(buffer, (SPACE(3) void*)tile, 16, LANE * 16, i * 1024, 0, 0);
    SYNC();
    sum = __builtin_amdgcn_mfma_f32_16x16x32_f16(tile[LANE], tile[LANE ^ 7], sum, 0, 0, 0);
    SYNC();
  }
  out[LANE] = sum;
}

//: dpp_scan gfx90a
KERNEL dpp_scan(int* __restrict out, const int* __restrict in, int n) {
  int carry = 0;
  FOR(i, n) {
    int x = in[i * 256 + LANE];
    x += __builtin_amdgcn_update_dpp(0, x, 0x111, 15, 15, true);
    x += __builtin_amdgcn_update_dpp(0, x, 0x112, 15, 15, false);
    x += __builtin_amdgcn_update_dpp(0, x, 0x142, 10, 15, false);
    out[i * 256 + LANE] = x + carry;
    carry += __builtin_amdgcn_readlane(x, 63);
  }
}

//: sdwa_bytes gfx942
KERNEL sdwa_bytes(u32* __restrict out, const u32* __restrict in, int n) {
  FOR(i, n) {
    u32 x = in[i * 256 + LANE], y = in[i * 256 + LANE + 64];
    out[i * 256 + LANE] = ((x >> 8 & 255) + (y >> 16 & 255)) << 16 | ((x >> 24) * (y & 255) & 0xffff);
  }
}

//: half_loads gfx950
KERNEL half_loads(f16x2* __restrict out, const _Float16* __restrict in, int n) {
  SHARED _Float16 table[256];
  table[LANE] = in[LANE];
  SYNC();
  f16x2 sum = 0;
  FOR(i, n) sum = sum * f16x2{in[i * 256 + LANE], in[i * 512 + 3 * LANE]} + f16x2{table[(i + LANE) & 255], table[i & 255]};
  out[LANE] = sum;
}

//: wide_multiply gfx90a
KERNEL wide_multiply(u64* __restrict out, const u64* __restrict in, int n) {
  u64 hash = LANE;
  FOR(i, n) hash = (hash ^ in[i * 256 + LANE]) * 0x100000001b3ul, hash ^= hash >> (hash & 31);
  out[LANE] = hash;
}

//: carry_chain gfx942
KERNEL carry_chain(unsigned __int128* __restrict out, const unsigned __int128* __restrict in, int n) {
  unsigned __int128 one = 0, other = 1;
  FOR(i, n) one += in[i * 256 + LANE], other -= one;
  out[LANE] = one ^ other;
}

//: shuffle gfx942
KERNEL shuffle(int* __restrict out, const int* __restrict in, int n) {
  int best = 0;
  FOR(i, n) {
    int x = in[i * 256 + LANE];
    x += __builtin_amdgcn_ds_bpermute((LANE ^ 16) * 4, x) + __builtin_amdgcn_ds_swizzle(x, 0x41f);
    best += x + __builtin_popcountl(__builtin_amdgcn_ballot_w64(x > best));
  }
  out[LANE] = best;
}

//: lane_swap gfx950
KERNEL lane_swap(u32* __restrict out, const u32* __restrict in, int n) {
  u32 sum = 0;
  FOR(i, n) {
    auto pair = __builtin_amdgcn_permlane32_swap(in[i * 256 + LANE] + 1, sum, false, false);
    pair = __builtin_amdgcn_permlane16_swap(pair[0] * 3, pair[1], false, false);
    sum = pair[0] ^ pair[1];
  }
  out[LANE] = sum;
}

//: indexed_registers gfx942
KERNEL indexed_registers(f32x16* __restrict p, const int* __restrict where, int n) {
  f32x16 x = p[LANE];
  FOR(i, n) x[where[i] & 15] += x[i & 15];
  p[LANE] = x;
}

//: flat_pointers gfx90a
KERNEL flat_pointers(float* p, int in_lds, int n) {
  SHARED float tile[1024];
  float* q = in_lds ? tile : p;
  FOR(i, n) q[i * 64 + LANE] = q[i * 64 + LANE + 1] * 3 + tile[i];
}

//: pointer_chase gfx950
KERNEL pointer_chase(int* __restrict out, const int* __restrict next, int at) {
  int sum = LANE;
  while (at) sum = sum * 3 + at, at = next[at];
  out[LANE] = sum;
}

//: global_table gfx942
__attribute__((constant)) float weights[64];
KERNEL global_table(float* __restrict out, const int* __restrict in, int n) {
  float sum = 0;
  FOR(i, n) sum += weights[in[i * 256 + LANE] & 63] * weights[i & 63];
  out[LANE] = sum;
}

//: fp8_convert gfx942
KERNEL fp8_convert(int* __restrict out, const f32x4* __restrict in, int n) {
  FOR(i, n) {
    f32x4 x = in[i * 256 + LANE] * 0.5f;
    int low = __builtin_amdgcn_cvt_pk_fp8_f32(x.x, x.y, 0, false);
    out[i * 256 + LANE] = __builtin_amdgcn_cvt_pk_fp8_f32(x.z, x.w, low, true);
  }
}

//: scaled_mfma gfx950
KERNEL scaled_mfma(f32x4* __restrict out, const i32x8* a, const int* scale, int n) {
  SHARED i16x4 tile[256];
  f32x4 sum = 0;
  FOR(i, n) {
    i32x8 x = a[i * 256 + LANE], y = x;
    y.s01 = (VEC(int, 2))__builtin_amdgcn_ds_read_tr16_b64_v4i16((SPACE(3) i16x4*)(tile + (LANE ^ i & 63)));
    sum = __builtin_amdgcn_mfma_scale_f32_16x16x128_f8f6f4(x, y, sum, 0, 4, 0, scale[i * 256 + LANE], 1, scale[i]);
  }
  out[LANE] = sum;
}

//: inline_assembly gfx942
KERNEL inline_assembly(float* __restrict out, const float* __restrict in, int n) {
  float sum = 0;
  FOR(i, n) {
    float x = in[i * 256 + LANE];
    asm volatile("v_mul_f32 %0, |%0|, -%0 clamp\n\tv_add_f32 %0, %0, %0 mul:2" : "+v"(x));
    sum += x;
  }
  out[LANE] = sum;
}

//: volatile_stream gfx90a
KERNEL volatile_stream(float* out, volatile float* in, const float* once, int n) {
  FOR(i, n) __builtin_nontemporal_store(in[LANE] * __builtin_nontemporal_load(once + i * 256 + LANE), out + i * 256 + LANE);
}

//: timed_trap gfx950
KERNEL timed_trap(u64* __restrict out, const float* __restrict in, const int* __restrict fault, int n) {
  u64 ticks = 0;
  FOR(i, n) {
    if (fault[i]) __builtin_trap();
    ticks += __builtin_amdgcn_s_memtime() * (in[i * 256 + LANE] > 0);
  }
  out[LANE] = ticks;
}

//: tree_reduction gfx942
KERNEL tree_reduction(float* p, int width) {
  SHARED float tile[256];
  tile[LANE] = p[LANE];
  for (; width; width /= 2) {
    SYNC();
    if (LANE < width) tile[LANE] += tile[LANE + width];
  }
  p[LANE] = tile[0];
}

//: rounding_mode gfx90a
KERNEL rounding_mode(f32x2* __restrict out, const f32x2* __restrict in, int n) {
  f32x2 sum = 0;
  FOR(i, n) {
    __builtin_amdgcn_s_setreg(1 | 1 << 11, i & 3);
    sum += in[i * 256 + LANE] * 1.1f;
  }
  out[LANE] = sum;
}

//: no_loop gfx942
KERNEL no_loop(f32x4* __restrict out, const f16x4* __restrict in, const f32x4* __restrict bias, int n) {
  if (LANE >= n) return;
  f32x4 x = __builtin_amdgcn_mfma_f32_16x16x16f16(in[LANE], in[LANE + 256], f32x4{}, 0, 0, 0);
  out[LANE] = x * bias[LANE] + bias[LANE + 256] * 3;
}

//: while_loop gfx942
KERNEL while_loop(float* __restrict out, const float* __restrict in, const int* __restrict more) {
  float sum = 0;
  for (int i = 0;; i++) {
    sum += __builtin_amdgcn_exp2f(in[i * 256 + LANE]);
    __builtin_amdgcn_s_barrier();
    if (!more[i]) break;
    sum *= in[i * 256 + LANE + 64];
    __builtin_amdgcn_s_barrier();
  }
  out[LANE] = sum;
}
