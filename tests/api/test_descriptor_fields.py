"""What a rewrite may do to each field of a kernel's descriptor and metadata.

The fields are AMDGPUUsage's: "AMDHSA Kernel Assembler Directives", and the maps of code objects V3 to V5.
`solve` may raise a count and keeps all else. `verify` passes only a change that is harmless.
"""

import re

import pytest
from surroundings import case, edited, gains, solved
from verdicts import verified

from shadowfill.toolchain.assembler import assemble

KEPT, RAISED = "kept", "raised"
EXCEPTIONS = (
    "fp_ieee_invalid_op",
    "fp_denorm_src",
    "fp_ieee_div_zero",
    "fp_ieee_overflow",
    "fp_ieee_underflow",
    "fp_ieee_inexact",
    "int_div_zero",
)
# Its value, what `solve` does with it, and the verdict on other values.
DESCRIPTOR = {
    # Registers. The lint holds the counts against the code.
    "next_free_vgpr": (12, RAISED, {128: "ok", 129: "wrong", 4: "wrong"}),
    "accum_offset": (8, RAISED, {12: "ok", 16: "wrong", 6: "wrong"}),
    "next_free_sgpr": (8, KEPT, {102: "ok", 103: "wrong", 4: "wrong"}),
    "reserve_vcc": (1, KEPT, {0: "wrong"}),
    "reserve_flat_scratch": (1, KEPT, {0: "unknown"}),
    "reserve_xnack_mask": (1, KEPT, {0: "unknown"}),
    # Memory.
    **dict.fromkeys(
        ("group_segment_fixed_size", "private_segment_fixed_size", "kernarg_size"), (16, KEPT, {8: "unknown"})
    ),
    **dict.fromkeys(("uses_dynamic_stack", "tg_split"), (0, KEPT, {1: "unknown"})),
    # What the registers hold at the start.
    "user_sgpr_count": (4, KEPT, {5: "unknown"}),
    "user_sgpr_kernarg_segment_ptr": (1, KEPT, {0: "unknown"}),
    "system_sgpr_workgroup_id_x": (1, KEPT, {0: "unknown"}),
    **{
        name: (0, KEPT, {1: "unknown"})
        for name in (
            *(
                f"user_sgpr_{one}"
                for one in ("private_segment_buffer", "dispatch_ptr", "queue_ptr", "dispatch_id")
            ),
            *(f"user_sgpr_{one}" for one in ("flat_scratch_init", "private_segment_size")),
            *(f"user_sgpr_kernarg_preload_{one}" for one in ("length", "offset")),
            *(f"system_sgpr_workgroup_{one}" for one in ("id_y", "id_z", "info")),
            "system_sgpr_private_segment_wavefront_offset",
            "system_vgpr_workitem_id",
        )
    },
    # Arithmetic.
    **{
        f"float_{kind}_mode_{bits}": (3, KEPT, {0: "unknown"})
        for kind in ("round", "denorm")
        for bits in ("32", "16_64")
    },
    **dict.fromkeys(("dx10_clamp", "ieee_mode", "fp16_overflow"), (1, KEPT, {0: "unknown"})),
    **{f"exception_{name}": (0, KEPT, {1: "unknown"}) for name in EXCEPTIONS},
}
# gfx90a has none of these: the first is gfx942's, and the rest are of later chips.
ELSEWHERE = (
    "enable_private_segment",
    "wavefront_size32",
    "workgroup_processor_mode",
    "memory_ordered",
    "forward_progress",
    "shared_vgpr_count",
    "inst_pref_size",
    "round_robin_scheduling",
    "named_barrier_count",
)
METADATA = {
    # These only report. The hardware goes by the descriptor.
    "vgpr_count": (12, RAISED, {64: "ok"}),
    **dict.fromkeys(("agpr_count", "sgpr_spill_count", "vgpr_spill_count"), (0, KEPT, {1: "ok"})),
    "sgpr_count": (14, KEPT, {20: "ok"}),
    # The runtime launches by these, or hands them to the program.
    **dict.fromkeys(
        ("name", "symbol", "device_enqueue_symbol", "vec_type_hint"), ("k.kd", KEPT, {"j.kd": "unknown"})
    ),
    "language": ("HIP", KEPT, {"OpenMP": "unknown"}),
    "language_version": ("[2, 0]", KEPT, {"[1, 2]": "unknown"}),
    "kind": ("normal", KEPT, {"init": "unknown"}),
    **dict.fromkeys(
        ("reqd_workgroup_size", "workgroup_size_hint"), ("[64, 4, 4]", KEPT, {"[64, 1, 1]": "unknown"})
    ),
    "max_flat_workgroup_size": (1024, KEPT, {256: "unknown"}),
    **{f"max_num_work_groups_{axis}": (8, KEPT, {4: "unknown"}) for axis in "xyz"},
    **dict.fromkeys(
        (
            "kernarg_segment_size",
            "kernarg_segment_align",
            "group_segment_fixed_size",
            "private_segment_fixed_size",
        ),
        (16, KEPT, {8: "unknown"}),
    ),
    "wavefront_size": (64, KEPT, {32: "unknown"}),
    "uniform_work_group_size": (1, KEPT, {0: "unknown"}),
    "uses_dynamic_stack": ("false", KEPT, {"true": "unknown"}),
    "workgroup_processor_mode": (0, KEPT, {1: "unknown"}),
}
ARGUMENT = {
    **dict.fromkeys(("size", "offset", "pointee_align"), (8, KEPT, {4: "unknown"})),
    **dict.fromkeys(("name", "type_name"), ("data", KEPT, {"other": "unknown"})),
    "value_kind": ("global_buffer", KEPT, {"by_value": "unknown"}),
    "address_space": ("global", KEPT, {"constant": "unknown"}),
    **dict.fromkeys(("access", "actual_access"), ("read_write", KEPT, {"read_only": "unknown"})),
    **dict.fromkeys(
        ("is_const", "is_restrict", "is_volatile", "is_pipe"), ("false", KEPT, {"true": "unknown"})
    ),
}
TABLES = {"  .amdhsa_{} ": DESCRIPTOR, "    .{}: ": METADATA, "        .{}: ": ARGUMENT}
FIELDS = {f"\n{form.format(name)}": row for form, table in TABLES.items() for name, row in table.items()}


def lines(form):
    return "".join(f"{form.format(name)}{row[0]}\n" for name, row in TABLES[form].items())


DESCRIPTOR_LINES, KERNEL_LINES, ARGUMENT_LINES = map(lines, TABLES)
CODE = case(
    "symbolic_count", "gfx942", "gfx90a", "\ts_endpgm", "v_cmp_eq_u32 vcc, 0, v0 | s_endpgm"
).partition("\t\t.amdhsa_")[0]
KERNEL = (
    f"{CODE}{DESCRIPTOR_LINES}.end_amdhsa_kernel\n.amdgpu_metadata\n---\namdhsa.version: [1, 2]\n"
    "amdhsa.printf: ['1:0:hello']\n"
    f"amdhsa.kernels:\n  - .args:\n      -\n{ARGUMENT_LINES}{KERNEL_LINES}...\n.end_amdgpu_metadata\n"
)


def test_llvm_takes_all_the_fields():
    assert gains(KERNEL)
    assert assemble(KERNEL, "gfx90a") != assemble(solved(KERNEL).text, "gfx90a")


@pytest.mark.parametrize("key", FIELDS, ids=str.strip)
def test_what_a_rewrite_may_do_to_a_field(key):
    value, fate, verdicts = FIELDS[key]
    written = re.search(rf"{re.escape(key)}(.*)", solved(KERNEL).text)[1]
    assert int(written) > value if fate == RAISED else written == str(value)
    for other, verdict in verdicts.items():
        assert verified(KERNEL, edited(KERNEL, f"{key}{value}\n", f"{key}{other}\n")).verdict == verdict


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *((".end_amdhsa_kernel", f".amdhsa_{name} 1 | .end_amdhsa_kernel") for name in ELSEWHERE),
        *(('gfx90a"', f'gfx90a:{feature}"') for feature in ("xnack+", "xnack-", "sramecc+", "sramecc-")),
        ("\t.text", ".amdhsa_code_object_version 4 | .text"),
        ("version: [1, 2]", "version: [1, 1]"),
        ("hello", "goodbye"),
        (".globl k", ".weak k"),
    ],
)
def test_nothing_else_about_the_code_object_may_change(old, new):
    assert verified(KERNEL, edited(KERNEL, old, new)).verdict == "unknown"


def test_a_field_is_held_to_the_symbols_behind_it():
    text = edited(KERNEL, "\t.text", "words = 4 | .set lds, 4 * words | .text", "size 16", "size lds")
    assert verified(text, edited(text, "words = 4", "words = 2")).verdict == "unknown"


def test_the_older_descriptor_keeps_its_fields_and_its_registers():
    header = "k: | .amd_kernel_code_t | workitem_vgpr_count = 6 | .end_amd_kernel_code_t"
    text = edited(CODE.partition("\t.rodata")[0], "k:", header)
    assert "v6" not in solved(text).text and "v[6" not in solved(text).text
    assert verified(text, edited(text, "vgpr_count = 6", "vgpr_count = 4")).verdict == "unknown"
    assert verified(text, edited(text, "s_endpgm", "v_mov_b32 v9, 0 | s_endpgm")).verdict == "unknown"
