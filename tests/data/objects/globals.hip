// Two kernels with all that a linker must place: tables, globals, pointers to both, and calls.
#define DEVICE __attribute__((device))
#define KERNEL extern "C" __attribute__((global))

DEVICE int counts[3] = {7, 8, 9};
DEVICE __attribute__((aligned(64))) int zeroed[40];
DEVICE int* where = &counts[1];
static DEVICE const float table[8] = {1, 2, 3, 5, 8, 13, 21, 34};

DEVICE __attribute__((noinline)) float twice(float x) { return 2 * x; }
DEVICE __attribute__((noinline)) float square(float x) { return x * x; }
DEVICE float (*choices[2])(float) = {twice, square};

KERNEL void sum(const float* in, float* out, int n) {
  int lane = __builtin_amdgcn_workitem_id_x();
  float total = table[lane & 7] + counts[n & 1];
#pragma nounroll
  for (int i = 0; i < n; i++) {
    float x = in[i * 64 + lane];
    total += __builtin_amdgcn_exp2f(x * x) * in[i * 64 + lane + 4096];
  }
  out[lane] = total;
  zeroed[lane & 31] = n;
}

KERNEL void calls(float* out, int y) {
  out[0] = twice(table[y & 7]) + choices[y & 1](*where) + zeroed[3];
}
