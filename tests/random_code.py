"""Seeded runs of instructions of every timing kind. They need not be legal: timing follows no value."""

from random import Random

from snippets import decoded

COMPUTE = [
    "v_mfma_f32_16x16x16f16 v[0:3], v[20:21], v[22:23], v[0:3]",
    "v_mfma_f32_32x32x8f16 v[0:15], v[20:21], v[22:23], v[0:15]",
    "v_mfma_f32_16x16x4f32 v[0:3], v20, v21, v[0:3]",
    "v_add_f32 v30, v31, v32",
    "v_max_f32 v30, v31, v32",
    "v_exp_f32 v30, v31",
    "v_cmp_lt_i32 vcc, v1, v2",
    "v_pk_mul_f32 v[30:31], v[32:33], v[34:35]",
    "v_dot4_i32_i8 v8, v10, v12, v8",
    "s_add_u32 s4, s4, 1",
    "s_nop 2",
    "s_setprio 1",
    "s_setprio 0",
    "s_barrier",
]
MEMORY = [
    "ds_read_b32 v40, v41",
    "ds_read_b128 v[40:43], v44",
    "ds_write_b64 v44, v[40:41]",
    "global_load_dword v50, v[52:53], off",
    "global_load_dwordx4 v[48:51], v[52:53], off",
    "s_load_dword s0, s[2:3], 0",
    *(f"s_waitcnt {counter}({left})" for counter in ("vmcnt", "lgkmcnt") for left in (0, 2)),
]
GFX950 = ["v_mfma_f32_32x32x16_f16 v[0:15], v[20:23], v[24:27], v[0:15]", "v_permlane32_swap_b32 v1, v2"]
SCALED = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], v[0:3], v24, v25"


def random_code(machine, seed, is_loop):
    random = Random(seed)
    menu = COMPUTE + MEMORY * random.choice([0, 1, 1, 4])
    if machine.isa == "gfx950":
        menu += GFX950 + [SCALED] * (seed % 4 == 0)
    lines = random.choices(menu, k=random.randint(1, 40))
    code = decoded(machine, "top:", *lines, *["s_cbranch_scc1 top"] * is_loop)
    assert not any("unknown" in effects.traits for effects in code)
    return code
