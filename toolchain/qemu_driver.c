/* Makes CALL at every trip count from 0 to 40, and prints for each a hash of its buffers and its result.
   The text put before this defines CALL and BUFFERS. There is no C library. */
enum { WORDS = 2048, MARGIN = 256 };
static union { float f[WORDS]; unsigned u[WORDS]; } buffers[BUFFERS + 1];

#define BUFFER(n) (&buffers[n].f[MARGIN])
#define RESULT(type) *(type *)&buffers[BUFFERS]

#ifdef __aarch64__
enum { WRITE = 64, EXIT = 93 };
#else
enum { WRITE = 4, EXIT = 1 };
#endif

static void call_linux(long number, long x, long y, long z) {
#ifdef __aarch64__
  register long n __asm__("x8") = number, a __asm__("x0") = x, b __asm__("x1") = y, c __asm__("x2") = z;
  __asm__ volatile("svc 0" : "+r"(a) : "r"(n), "r"(b), "r"(c) : "memory");
#else
  register long n __asm__("r3") = number, a __asm__("r0") = x, b __asm__("r1") = y, c __asm__("r2") = z;
  __asm__ volatile("push {r7}; mov r7, r3; svc 0; pop {r7}" : "+r"(a) : "r"(n), "r"(b), "r"(c) : "memory");
#endif
}

void _start(void) {
  for (long trips = 0; trips <= 40; trips++) {
    unsigned seed = 12345 + trips, hash = 0;
    for (int j = 0; j <= BUFFERS; j++)
      for (int i = 0; i < WORDS; i++) {
        seed = seed * 1664525u + 1013904223u;
        buffers[j].f[i] = (float)(int)seed * 0x1p-32f;
      }
    CALL;
    for (int j = 0; j <= BUFFERS; j++)
      for (int i = 0; i < WORDS; i++)
        hash = (hash ^ buffers[j].u[i]) * 16777619u + (hash >> 15);
    char line[9];
    for (int i = 0; i < 8; i++)
      line[i] = "0123456789abcdef"[hash >> 4 * i & 15];
    line[8] = '\n';
    call_linux(WRITE, 1, (long)line, 9);
  }
  call_linux(EXIT, 0, 0, 0);
}
