/* Calls one function once for each trial, and prints a hash of its result and of all memory that it was given.
   A trial that faults or hangs prints dashes. There is no C library. */
enum { WORDS = 2048, MARGIN = 256, INTEGERS = 64, MOST_WORDS = 1 << 20 };
enum { FLOATS, SMALL_INTEGERS, POINTERS };
enum { ALL, FIRST, LAST, EVEN, ODD };

typedef union { float f[WORDS]; unsigned u[WORDS]; void *p[WORDS * 4 / sizeof(void *)]; } Buffer;
typedef struct { int trips, counts, contents; } Trial;

/* The caller and the trials are made for each function. A negative count of trips ends the trials. */
extern void shadowfill_call(void **pointers, long *integers, void *result);
extern const Trial shadowfill_trials[];
extern const int shadowfill_integers, shadowfill_microseconds, shadowfill_most_failures;

/* The first in .bss, so that the function's own variables lie between it and the end. */
static Buffer buffers[BUFFERS + 1];
extern unsigned shadowfill_end[];
__attribute__((used, section(".data"))) static struct { int trial, failures; } state = {-1, 0};

#ifdef __aarch64__
enum { WRITE = 64, EXIT = 93, SETITIMER = 103, SIGACTION = 134 };
#else
enum { WRITE = 4, EXIT = 1, SETITIMER = 104, SIGACTION = 174 };
#endif

static void call_linux(long number, long x, long y, long z) {
#ifdef __aarch64__
  register long n __asm__("x8") = number, a __asm__("x0") = x, b __asm__("x1") = y, c __asm__("x2") = z;
  register long mask_bytes __asm__("x3") = 8;
  __asm__ volatile("svc 0" : "+r"(a) : "r"(n), "r"(b), "r"(c), "r"(mask_bytes) : "memory");
#else
  register long n __asm__("r3") = number, a __asm__("r0") = x, b __asm__("r1") = y, c __asm__("r2") = z;
  __asm__ volatile("push {r3, r7}; mov r7, r3; movs r3, #8; svc 0; pop {r3, r7}"
                   : "+r"(a) : "r"(n), "r"(b), "r"(c) : "memory", "cc");
#endif
}

/* In CPU time, so that a busy machine makes no hang. */
static void set_timer(long microseconds) {
  volatile long timer[4] = {0, 0, microseconds / 1000000, microseconds % 1000000};
  if (HAS_SIGNALS)
    call_linux(SETITIMER, 1, (long)timer, 0);
}

static void fill(Trial trial, unsigned *words, long count) {
  unsigned seed = 12345 + trial.trips;
  for (long i = 0; i < count; i++) {
    seed = seed * 1664525u + 1013904223u;
    if (trial.contents == FLOATS || (trial.contents == POINTERS && i / WORDS == BUFFERS))
      ((float *)words)[i] = (float)(int)seed * 0x1p-32f;
    else if (trial.contents == SMALL_INTEGERS)
      words[i] = i * 4 % sizeof(void *) ? 0 : (seed >> 27) + 1;
    else if (i * 4 % sizeof(void *) == 0)
      *(void **)&words[i] = &buffers[BUFFERS].u[MARGIN + 4 * (seed >> 26)];
  }
}

static long integer(Trial trial, int index, void *address) {
  switch (trial.counts) {
  case FIRST: return index == 0 ? trial.trips : 1;
  case LAST: return index == shadowfill_integers - 1 ? trial.trips : 1;
  case EVEN: case ODD: return index % 2 == (trial.counts == ODD) ? trial.trips : (long)address;
  default: return trial.trips;
  }
}

static void run_trials(void) {
  unsigned *words = buffers[0].u;
  long count = shadowfill_end - words < MOST_WORDS ? shadowfill_end - words : MOST_WORDS;
  while (state.failures < shadowfill_most_failures && shadowfill_trials[++state.trial].trips >= 0) {
    Trial trial = shadowfill_trials[state.trial];
    void *pointers[BUFFERS + 1];
    long integers[INTEGERS];
    for (int j = 0; j <= BUFFERS; j++)
      pointers[j] = &buffers[j].u[MARGIN];
    for (int j = 0; j < INTEGERS; j++)
      integers[j] = integer(trial, j, pointers[BUFFERS]);
    fill(trial, words, count);
    set_timer(shadowfill_microseconds);
    shadowfill_call(pointers, integers, &buffers[BUFFERS]);
    set_timer(0);
    unsigned hash = 0;
    for (long i = 0; i < count; i++)
      hash = (hash ^ words[i]) * 16777619u + (hash >> 15);
    char line[9];
    for (int i = 0; i < 8; i++)
      line[i] = "0123456789abcdef"[hash >> 4 * i & 15];
    line[8] = '\n';
    call_linux(WRITE, 1, (long)line, 9);
    state.failures = 0;
  }
  call_linux(EXIT, 0, 0, 0);
}

/* It never returns: the trials go on from here. */
static void on_signal(void) {
  set_timer(0);
  call_linux(WRITE, 1, (long)"--------\n", 9);
  state.failures++;
  run_trials();
}

void _start(void) {
  static const int signals[] = {4, 5, 7, 8, 11, 26}; /* ILL, TRAP, BUS, FPE, SEGV, VTALRM */
  static const struct { void (*handler)(void); long flags, restorer, mask[2]; } action = {
      on_signal, 0x40000000 /* SA_NODEFER */};
  for (int i = 0; HAS_SIGNALS && i < 6; i++)
    call_linux(SIGACTION, signals[i], (long)&action, 0);
  run_trials();
}
