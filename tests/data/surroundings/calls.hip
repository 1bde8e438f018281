// A loop behind each kind of call. The callee keeps 32 AGPRs, which its callers do not name.
typedef float float32 __attribute__((ext_vector_type(32)));

__attribute__((device)) void elsewhere(float32*);

__attribute__((device, noinline)) void square(float32* out) {
  float32 sum = *out;
  asm volatile("" : "+a"(sum));
  *out = __builtin_amdgcn_mfma_f32_32x32x1f32(1, 2, sum, 0, 0, 0);
}

__attribute__((device)) void (*table[2])(float32*) = {square, elsewhere};

#define KERNEL(name, call)                                                                        \
  extern "C" __attribute__((global)) void name(const float* in, float32* out, float* total, int n) { \
    call;                                                                                         \
    float sum = 0;                                                                                \
    _Pragma("unroll 1") for (int i = 0; i < n; i++) sum += in[i * 64 + __builtin_amdgcn_workitem_id_x()]; \
    *total = sum;                                                                                 \
  }

KERNEL(direct, square(out))
KERNEL(indirect, table[n & 1](out))
KERNEL(external, elsewhere(out))
