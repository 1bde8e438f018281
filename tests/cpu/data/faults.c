/* Loops after faults that other pipeliners shipped; numbers are llvm/llvm-project's unless marked.
   Each takes a trip count and buffers, as the qemu harness passes them. */
typedef unsigned u32;

/* 99264: several writers of the flags, one of them dead. */
void flag_writers(long n, u32 *restrict o, const u32 *restrict a, const u32 *restrict b) {
  for (long i = 0; i < n; i++) {
    u32 x = a[i] < b[i] ? a[i] * 3 : b[i] >> 1;
    o[i] = x > 0x70000000u ? x : x + n;
  }
}

/* 99264: a carry that only the next instruction may read. */
long long carry_chain(long n, const long long *a) {
  unsigned long long low = 0, high = 0;
  for (long i = 0; i < n; i++)
    high += __builtin_uaddll_overflow(low, a[i], &low);
  return low ^ high;
}

/* 121907: the later of two stores to one word must win, though its value is ready first. */
void store_order(long n, float *restrict o, const float *restrict a) {
  for (long i = 0; i < n; i++) {
    o[i + 1] = a[i] * a[i] * a[i] * a[i];
    o[i] = a[i + 1];
  }
}

/* 174392: an op that may raise an exception stays between volatile accesses. */
void trap_and_barrier(long n, volatile float *o, const float *restrict a) {
#pragma clang fp exceptions(strict)
  for (long i = 0; i < n; i++)
    o[i] = a[i] * a[i] + a[i + 1];
}

/* 94185: the stride is negative, through two increments. */
void falling_stride(long n, float *restrict p) {
  p += 200;
  while (n-- > 0) {
    float x = p[4];
    p -= 3;
    p[3] = x * x + 0.5f;
    p += 1;
  }
}

/* 136691: `restrict` holds within one call, and so within one iteration only. */
static inline void step(float *restrict to, const float *restrict from) { *to = *from * *from + 0.25f; }
void scoped_no_alias(long n, float *p, const u32 *k) {
  float *q = p + 1 + (k[0] == 1);
  for (long i = 0; i < n; i++)
    step(q + i, p + i);
}

/* 211723: values that pass through a chain of PHIs are read after the loop. */
float stale_epilogue(long n, float *restrict o, const float *restrict a) {
  float x = 1, y = 2, z = 3;
  for (long i = 0; i < n; i++) {
    o[i] = z * a[i] + y;
    z = y, y = x, x = a[i] * a[i + 1] + 1;
  }
  return x + 2 * y + 4 * z;
}

/* SLOTHY 280: a counter that runs down to zero, with fewer trips than stages. */
void short_trips(u32 n, float *restrict o, const float *restrict a) {
  for (; n; n--, a++)
    *o++ = ((*a * *a + 1) * *a + 2) * *a;
}

/* SLOTHY 158: the exit test reads a pointer that a load increments, and what that load gives. */
long exit_on_increment(long n, u32 *restrict o, u32 *restrict a) {
  u32 *p = a, x;
  a[n] = 0;
  do
    x = *p++, *o++ = x * x * x;
  while (x);
  return p - a;
}

/* 213116: values that take aligned tuples of registers. */
typedef float quad __attribute__((vector_size(16)));
void wide_values(long n, double *restrict o, const quad *restrict a) {
  for (long i = 0; i < n; i++) {
    quad v = a[i] * a[i + 1];
    o[i] = (double)v[0] * v[3] + v[1];
  }
}

/* Not a fault of others: ARM's float flags, which llc cannot keep from one block to the next. */
void float_flags(long n, float *restrict o, const float *restrict a) {
  for (long i = 0; i < n; i++)
    o[i] = a[i] > 0.1f ? a[i] * a[i] : -0.125f;
}

/* One run under qemu covers them all. Each loop writes a part of `o` that is its own. */
__attribute__((optnone, noinline)) void each(long n, float *o, float *a, float *b, float *results) {
  flag_writers(n, (u32 *)o, (u32 *)a, (u32 *)b);
  *(long long *)results = carry_chain(n, (long long *)a);
  store_order(n, o + 100, a);
  trap_and_barrier(n, o + 200, a);
  falling_stride(n, o + 300);
  scoped_no_alias(n, o + 600, (u32 *)a);
  results[2] = stale_epilogue(n, o + 700, a);
  short_trips(n, o + 800, a);
  results[3] = exit_on_increment(n, (u32 *)o + 900, (u32 *)b);
  wide_values(n, (double *)(o + 1000), (quad *)a);
  float_flags(n, o + 1100, a);
}
