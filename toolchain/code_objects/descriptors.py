"""The 64 bytes of a kernel descriptor, as the `.amdhsa_*` directives that make them (AMDGPUUsage)."""

from collections.abc import Iterator

DESCRIPTOR_BYTES = 64
ENTRY_OFFSET = slice(16, 24)  # the distance from the descriptor to the kernel's code

_RSRC3, _RSRC1, _RSRC2, _PROPERTIES, _PRELOAD = 352, 384, 416, 448, 464
_EXCEPTIONS = (
    *(f"fp_{name}" for name in ("ieee_invalid_op", "denorm_src", "ieee_div_zero")),
    *(f"fp_ieee_{name}" for name in ("overflow", "underflow", "inexact")),
    "int_div_zero",
)
# The first bit and the width of each field.
_FIELDS = {
    "group_segment_fixed_size": (0, 32),
    "private_segment_fixed_size": (32, 32),
    "kernarg_size": (64, 32),
    "user_sgpr_count": (_RSRC2 + 1, 5),
    "user_sgpr_dispatch_ptr": (_PROPERTIES + 1, 1),
    "user_sgpr_queue_ptr": (_PROPERTIES + 2, 1),
    "user_sgpr_kernarg_segment_ptr": (_PROPERTIES + 3, 1),
    "user_sgpr_dispatch_id": (_PROPERTIES + 4, 1),
    "user_sgpr_kernarg_preload_length": (_PRELOAD, 7),
    "user_sgpr_kernarg_preload_offset": (_PRELOAD + 7, 9),
    "user_sgpr_private_segment_size": (_PROPERTIES + 6, 1),
    "uses_dynamic_stack": (_PROPERTIES + 11, 1),
    **{f"system_sgpr_workgroup_id_{axis}": (_RSRC2 + 7 + at, 1) for at, axis in enumerate("xyz")},
    "system_sgpr_workgroup_info": (_RSRC2 + 10, 1),
    "system_vgpr_workitem_id": (_RSRC2 + 11, 2),
    "float_round_mode_32": (_RSRC1 + 12, 2),
    "float_round_mode_16_64": (_RSRC1 + 14, 2),
    "float_denorm_mode_32": (_RSRC1 + 16, 2),
    "float_denorm_mode_16_64": (_RSRC1 + 18, 2),
    "dx10_clamp": (_RSRC1 + 21, 1),
    "ieee_mode": (_RSRC1 + 23, 1),
    "fp16_overflow": (_RSRC1 + 26, 1),
    "tg_split": (_RSRC3 + 16, 1),
    **{f"exception_{name}": (_RSRC2 + 24 + at, 1) for at, name in enumerate(_EXCEPTIONS)},
}
_ARCHITECTED_SCRATCH = {"enable_private_segment": (_RSRC2, 1)}
_KERNELS_OWN_SCRATCH = {
    "system_sgpr_private_segment_wavefront_offset": (_RSRC2, 1),
    "user_sgpr_private_segment_buffer": (_PROPERTIES, 1),
    "user_sgpr_flat_scratch_init": (_PROPERTIES + 5, 1),
}
_NAMED_SGPRS = 102


def descriptor_fields(data: bytes, target: str, *, uses_vcc: bool = True) -> dict[str, int]:
    """Without the prefix `.amdhsa_`. The bytes hold rounded counts, so each is the most that they allow."""
    number = int.from_bytes(data, "little")

    def bits(first: int, width: int) -> int:
        return number >> first & (1 << width) - 1

    is_architected = not target.startswith("gfx90a")
    layout = _FIELDS | (_ARCHITECTED_SCRATCH if is_architected else _KERNELS_OWN_SCRATCH)
    fields = {name: bits(*place) for name, place in layout.items()}
    has_scratch = is_architected or fields["user_sgpr_flat_scratch_init"]
    # FLAT_SCRATCH, the XNACK mask and VCC lie above the numbered SGPRs, in that order from the top.
    reserved = 6 if has_scratch else 4 if "xnack-" not in target else 2 * uses_vcc
    fields["next_free_vgpr"] = 8 * (bits(_RSRC1, 6) + 1)
    fields["next_free_sgpr"] = min(8 * (bits(_RSRC1 + 6, 4) + 1) - reserved, _NAMED_SGPRS)
    fields["accum_offset"] = 4 * (bits(_RSRC3, 6) + 1)
    fields["reserve_vcc"] = int(reserved > 0)
    return fields if is_architected else fields | {"reserve_flat_scratch": int(has_scratch)}


def descriptor_lines(kernel: str, fields: dict[str, int]) -> Iterator[str]:
    yield f"\t.amdhsa_kernel {kernel}"
    yield from (f"\t\t.amdhsa_{name} {value}" for name, value in fields.items())
    yield "\t.end_amdhsa_kernel"
