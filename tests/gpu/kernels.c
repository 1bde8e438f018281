#define KERNEL __attribute__((amdgpu_kernel, visibility("protected"), amdgpu_flat_work_group_size(64, 64))) void
#define GLOBAL __attribute__((address_space(1)))
#define LANE __builtin_amdgcn_workitem_id_x()
#define ITEM (__builtin_amdgcn_workgroup_id_x() * 64 + LANE)

/* It reads what it writes, so a second run on the same buffers gives other results. */
KERNEL scan(const GLOBAL float *restrict x, GLOBAL float *restrict y, int n, float gain) {
  float sum = y[ITEM];
  _Pragma("clang loop unroll(disable)") for (int k = 0; k < n; k++)
    sum = sum * gain + __builtin_amdgcn_exp2f(x[128 * k + ITEM]);
  y[ITEM] = sum;
}

/* Its result depends on the order of the workgroups. */
KERNEL total(const GLOBAL float *x, GLOBAL float *y) { __builtin_amdgcn_global_atomic_fadd_f32(y + LANE, x[ITEM]); }
