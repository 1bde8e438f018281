struct dim3 { unsigned x, y, z; };
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
__attribute__((device, noinline)) float twice(float x) { return x * x + 1; }
extern "C" __attribute__((global)) void square(float* p, int n) {
  for (int i = 0; i < n; i++) asm volatile("v_mul_f32 %0, %0, %0\n 1: s_nop 0" : "+v"(p[i * 64]));
}
extern "C" __attribute__((global)) void call(float* p) { p[0] = twice(p[1]); }
int main() { return 0; }
