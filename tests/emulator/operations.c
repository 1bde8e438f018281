/* Compiled for the GPU and for the host. On the GPU it runs once in each lane, and once in the scalar unit. */
typedef unsigned u32;
typedef unsigned long long u64;
#define F(x) __builtin_bit_cast(float, x)
#define U(x) __builtin_bit_cast(u32, (float)(x))
#define MIN __builtin_elementwise_min
#define MAX __builtin_elementwise_max
#define OUT(x) *out = (x), out += 64

static inline __attribute__((always_inline)) void operations(u32 a, u32 b, u32 c, u32 *out) {
  u64 wide = (u64)a << 32 | b;
  float x = (int)a * 0x1p-24f, y = F(b & 0x87ffffff | 0x3c000000), z = c >> 8 & 255;
  OUT(a / (b >> 20 | 1)), OUT((int)a % (int)(c >> 9 | 1)), OUT((u64)a * b >> 32), OUT((long long)(int)a * (int)b >> 32);
  OUT(wide + c >> 13), OUT(wide - ((u64)c << 20) >> 29), OUT(wide << (c & 63) >> 32), OUT((long long)wide >> (c & 63));
  OUT(wide >> (c & 63)), OUT(wide * wide >> 32), OUT(wide > (u64)c << 32), OUT((int)a < (int)b ? c : ~a);
  OUT(MIN(a, b)), OUT(MAX((int)a, (int)c)), OUT(__builtin_popcount(a)), OUT(__builtin_bitreverse32(a));
  OUT(__builtin_bswap32(b)), OUT(__builtin_rotateright32(a, b)), OUT((int)(a << 5) >> 20), OUT(b >> 7 & 511);
  OUT(a & b | ~a & c), OUT(~(a ^ b)), OUT((a >> 8) * (b >> 8) + c), OUT(((int)a >> 8) * ((int)b >> 9));
  OUT((signed char)a + (short)b), OUT(__builtin_elementwise_add_sat(a, b)), OUT(__builtin_clz(a | 1) + __builtin_ctz(b | 256));
  OUT(U(x - y)), OUT(U(__builtin_fmaf(x, -y, z))), OUT(U(x / y)), OUT(U(__builtin_fminf(__builtin_fabsf(x), z)));
  OUT(U(__builtin_floorf(x))), OUT(U(__builtin_rintf(x))), OUT((int)x), OUT(!(x < y)), OUT(U((double)x * y + z * 0.3));
}

#ifdef __AMDGPU__
__attribute__((amdgpu_kernel)) void lanes(__attribute__((address_space(1))) u32 *in,
                                          __attribute__((address_space(1))) u32 *out) {
  u32 lane = __builtin_amdgcn_mbcnt_hi(-1, __builtin_amdgcn_mbcnt_lo(-1, 0));
  u32 at = UNIFORM ? __builtin_amdgcn_workgroup_id_x() : lane;
  operations(in[at], in[at + 64], in[at + 128], (u32 *)out + at);
}
#else
void host(u32 *in, u32 *out) {
  for (int at = 0; at < 64; at++) operations(in[at], in[at + 64], in[at + 128], out + at);
}
#endif
