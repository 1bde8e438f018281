/* Loops with multiplies and adds of each type, to be compiled with -ffp-contract=off. */
#define GLOBAL __attribute__((address_space(1)))
typedef float f32x2 __attribute__((ext_vector_type(2)));
typedef _Float16 f16x2 __attribute__((ext_vector_type(2)));

__attribute__((amdgpu_kernel)) void horner(GLOBAL TYPE *data, int n) {
  GLOBAL TYPE *mine = data + __builtin_amdgcn_workitem_id_x();
  TYPE x = mine[0], a = mine[64], b = mine[128], y = mine[192];
#pragma clang loop unroll(disable)
  for (int i = 0; i < n; i++) {
    TYPE square = y * y;
    x = (x * a + b) * y - square;
    y = a - x * b + square;
  }
  mine[0] = x, mine[64] = y;
}
