"""Each freedom of docs/memory-model.md, beside the nearest program that does not have it."""

from itertools import permutations
from pathlib import Path

import pytest
from verdicts import outcome

CASES = Path(__file__).parents[2] / "data" / "memory"
VM, LGKM, BOTH = "s_waitcnt vmcnt(0)", "s_waitcnt lgkmcnt(0)", "s_waitcnt vmcnt(0) lgkmcnt(0)"
LOAD, WIDE_LOAD = "global_load_dword v1, v0, s[4:5]", "global_load_dwordx4 v[4:7], v0, s[4:5]"
STORE, WIDE_STORE = "global_store_dword v0, v2, s[6:7]", "global_store_dwordx4 v0, v[8:11], s[6:7]"
READ, WIDE_READ = "ds_read_b32 v1, v0", "ds_read_b128 v[12:15], v0"
WRITE, WIDE_WRITE = "ds_write_b32 v3, v2", "ds_write_b128 v3, v[8:11]"
COMPARE, MFMA = "v_cmp_eq_u32 vcc, 0, v1", "v_mfma_f32_4x4x1f32 a[0:3], v1, v1, a[0:3]"
RETURN = "s_setpc_b64 s[30:31]"


def kernel(code):
    """s[0:1] point to its arguments, and s2 is the workgroup's id."""
    fields = ("user_sgpr_kernarg_segment_ptr 1", "next_free_vgpr 64", "next_free_sgpr 32", "accum_offset 32")
    descriptor = " | ".join(f".amdhsa_{field}" for field in fields)
    return f"k: | {code} | s_endpgm | .rodata | .amdhsa_kernel k | {descriptor} | .end_amdhsa_kernel"


def swapped(frame, first, second, **options):
    """The outcome of exchanging the two where `frame` has `{}`."""
    return outcome(frame.format(f"{first} | {second}"), frame.format(f"{second} | {first}"), **options)


def unawaited(frame, first, wait, second, **options):
    """The outcome of moving the wait behind `second`."""
    return swapped(frame.format(f"{first} | {{}}"), wait, second, **options)


@pytest.mark.parametrize("promise", [False, True])
@pytest.mark.parametrize(
    "case", ["scalar_load_then_store", "release_flag", "load_over_barrier", "coherent_streaming"]
)
def test_rewrites_that_break_compiled_kernels_are_refused(case, promise):
    before, after = ((CASES / case / name).read_text() for name in ("k.s", "wrong.s"))
    assert outcome(before, after, assume_no_alias=promise) in ("wrong memory", "wrong waitcnt")


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        (MFMA, "ok"),
        (f"v_perm_b32 v1, v1, v1, v1 | s_nop 1 | {MFMA}", "ok"),
        (f"v_mov_b32 v1, 0 | {COMPARE}", "ok"),
        (COMPARE, "wrong memory"),
        ("v_add_f32 v2, v1, v1 | ds_write_b128 v3, v[2:5]", "wrong memory"),
        ("scratch_store_dword off, v1, off", "wrong memory"),
        ("v_readfirstlane_b32 s8, v1", "wrong memory"),
        ("v_accvgpr_write_b32 a0, v1 | v_accvgpr_read_b32 v2, a0 | ds_read_b32 v2, v2", "wrong memory"),
        (f"ds_bpermute_b32 v1, v0, v1 | {LGKM} | {COMPARE}", "wrong memory"),
        (
            f"s_and_saveexec_b64 s[8:9], vcc | v_mov_b32 v1, 0 | s_mov_b64 exec, s[8:9] | {COMPARE}",
            "wrong memory",
        ),
        (f"s_cbranch_scc1 on | v_mov_b32 v1, 0 | on: | {COMPARE}", "wrong memory"),
        ("on: | v_cmp_eq_u32 vcc, 0, v2 | v_mov_b32 v2, v1 | s_cbranch_scc1 on", "wrong memory"),
        ("s_swappc_b64 s[30:31], s[8:9]", "wrong memory"),
    ],
)
def test_a_load_is_no_acquire_only_if_its_value_ends_in_matrix_instructions(use, expected):
    assert swapped(kernel(f"{WIDE_WRITE} | {{}} | {BOTH} | {use}"), READ, WIDE_LOAD) == expected


@pytest.mark.parametrize(("chip", "expected"), [("gfx90a", "wrong memory"), ("gfx942", "ok")])
def test_global_atomics_of_a_workgroup_have_no_scope_bits_on_gfx90a(chip, expected):
    reader = kernel(f"{{}} | {BOTH} | v_add_f32 v2, v1, v12 | {STORE}")
    assert swapped(reader, LOAD, WIDE_READ, mcpu=chip) == expected
    assert swapped(kernel("v_add_f32 v2, v0, v0 | {}"), WIDE_WRITE, STORE, mcpu=chip) == expected


@pytest.mark.parametrize(
    ("frame", "store", "expected"),
    [
        (kernel("v_mov_b32 v2, 1 | {}"), WRITE, "wrong memory"),
        (kernel("v_mov_b32 v2, 1 | {}"), WIDE_WRITE, "ok"),
        (kernel("v_mov_b32 v2, 1 | {}"), "ds_write2_b32 v3, v2, v2 offset1:1", "ok"),
        (kernel("v_add_f32 v2, v0, v0 | {}"), WRITE, "ok"),
        (kernel(f"v_add_f32 v2, v0, v0 | {{}} | {READ} | {LGKM} | {COMPARE}"), WRITE, "wrong memory"),
        (f"v_add_f32 v2, v0, v0 | {{}} | {RETURN}", WRITE, "wrong memory"),
    ],
)
def test_a_store_passes_another_address_space_only_if_it_is_no_flag(frame, store, expected):
    assert swapped(frame, WIDE_STORE, store) == expected


@pytest.mark.parametrize(
    ("first", "wait", "second", "expected"),
    [
        (WIDE_WRITE, LGKM, WRITE, "ok"),
        (LOAD, VM, WIDE_LOAD, "ok"),
        (WIDE_WRITE, LGKM, STORE, "wrong waitcnt"),
        (f"{WIDE_LOAD} | s_nop 0", VM, STORE, "wrong waitcnt"),
        (STORE, VM, WIDE_STORE, "wrong waitcnt"),
        (f"{STORE} sc1", VM, f"{LOAD} sc1", "wrong waitcnt"),
        ("flat_load_dword v1, v[2:3]", LGKM, WIDE_LOAD, "wrong waitcnt"),
        ("global_load_lds_dword v[2:3], off", VM, WIDE_READ, "wrong waitcnt"),
        (f"flat_store_dword v[2:3], v0 | {WIDE_LOAD}", "s_waitcnt vmcnt(1)", WRITE, "wrong waitcnt"),
        ("buffer_wbl2 sc1", VM, "global_atomic_add v[4:5], v6, off", "wrong waitcnt"),
    ],
)
def test_only_a_queue_that_all_see_in_order_needs_no_wait(first, wait, second, expected):
    assert (
        unawaited(kernel(f"{{}} | {BOTH} | {COMPARE}"), first, wait, second, assume_no_alias=True) == expected
    )


@pytest.mark.parametrize(
    ("pointer", "is_constant"),
    [
        ("s_mov_b64 s[8:9], s[0:1]", True),
        ("s_add_u32 s8, s0, 64 | s_addc_u32 s9, s1, 0", True),
        (f"s_load_dwordx2 s[8:9], s[0:1], 0 | {LGKM}", False),
        ("s_add_u32 s8, s0, s2 | s_addc_u32 s9, s1, 0", False),
        ("s_mov_b64 s[8:9], s[0:1] | s_cbranch_scc1 on | s_mov_b64 s[8:9], s[4:5] | on:", False),
    ],
)
def test_only_the_kernels_arguments_are_constant(pointer, is_constant):
    frame, load = kernel(f"{pointer} | {{}} | {LGKM}"), "s_load_dword s10, s[8:9], 0"
    assert swapped(frame, load, WIDE_STORE) == ("ok" if is_constant else "wrong memory")
    assert unawaited(frame, load, LGKM, WIDE_STORE) == ("ok" if is_constant else "wrong waitcnt")


def test_no_promise_lets_a_store_pass_a_scalar_load_of_its_cell():
    frame, load = kernel(f"v_mov_b32 v0, 0 | {{}} | {LGKM}"), "s_load_dword s10, s[6:7], 0"
    assert swapped(frame, load, WIDE_STORE, assume_no_alias=True) == "wrong memory"
    assert unawaited(frame, load, LGKM, WIDE_STORE, assume_no_alias=True) == "wrong waitcnt"


SAME_IN_ALL_WAVES = [
    "s_cmp_eq_u32 s2, 0 | s_cbranch_scc1",
    f"s_load_dword s8, s[0:1], 0 | {LGKM} | s_cmp_eq_u32 s8, 0 | s_cbranch_scc1",
    "s_cmp_eq_u32 s2, 0 | s_cselect_b64 s[8:9], -1, 0 | s_andn2_b64 vcc, exec, s[8:9] | s_cbranch_vccnz",
    "v_mov_b32 v2, s2 | v_cmp_eq_u32 vcc, 0, v2 | s_cbranch_vccnz",
]
BY_WAVE = [
    "v_readfirstlane_b32 s8, v0 | s_cmp_eq_u32 s8, 0 | s_cbranch_scc1",
    "v_cmp_gt_u32 vcc, 64, v0 | s_and_saveexec_b64 s[8:9], vcc | s_cbranch_execz",
    "s_getreg_b32 s8, hwreg(HW_REG_HW_ID) | s_cmp_eq_u32 s8, 0 | s_cbranch_scc1",
    "s_cmp_eq_u32 s3, 0 | s_cbranch_scc1",
    "s_cmp_eq_u32 exec_hi, 0 | s_cbranch_scc1",
    "s_and_b64 vcc, exec, 2 | s_cbranch_vccz",
    "s_cmp_eq_u32 src_execz, 0 | s_cbranch_scc1",
    "s_mov_b32 s8, 0 | v_cmp_gt_u32 vcc, 64, v0 | s_cbranch_vccz join | s_mov_b32 s8, 1 | join: "
    "| s_cmp_eq_u32 s8, 0 | s_cbranch_scc1",
    "v_mov_b32 v2, 0 | v_cmp_gt_u32 vcc, 64, v0 | s_and_saveexec_b64 s[8:9], vcc | v_mov_b32 v2, 1 "
    "| s_mov_b64 exec, s[8:9] | v_cmp_eq_u32 vcc, 0, v2 | s_cbranch_vccnz",
]


@pytest.mark.parametrize("branch", SAME_IN_ALL_WAVES + BY_WAVE)
def test_a_barrier_pairs_with_another_unless_all_waves_branch_alike(branch):
    frame = kernel(f"{branch} other | {{}} | {VM} | s_endpgm | other: | {WIDE_STORE} | s_barrier")
    assert swapped(frame, "s_barrier", WIDE_LOAD) == ("wrong memory" if branch in BY_WAVE else "ok")


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (kernel(f"{BY_WAVE[0]} on | s_barrier | on: | {{}} | {VM} | {WIDE_STORE}"), "ok"),
        (kernel(f"on: | {{}} | {VM} | {WIDE_STORE} | s_cbranch_scc1 on"), "wrong memory"),
        (kernel(f"{LOAD} sc1 | {VM} | {{}}"), "wrong memory"),
        (kernel("buffer_inv sc1 | {}"), "wrong memory"),
        (f"{{}} | {VM} | {RETURN}", "wrong memory"),
    ],
)
def test_a_load_rises_above_a_barrier_only_if_nothing_is_handed_over(frame, expected):
    assert swapped(frame, "s_barrier", WIDE_LOAD) == expected


@pytest.mark.parametrize(
    ("frame", "expected"),
    [
        (kernel(f"{{}} | {WIDE_WRITE} | s_barrier | {WIDE_STORE}"), "ok"),
        (kernel(f"{{}} | s_cbranch_scc1 on | s_nop 0 | on: | {WIDE_STORE} | s_barrier"), "wrong waitcnt"),
        (kernel(f"{BY_WAVE[0]} on | {{}} | s_endpgm | on: | s_barrier | {WIDE_STORE}"), "wrong waitcnt"),
    ],
)
def test_a_load_is_in_flight_at_a_barrier_only_if_no_wave_writes_before_the_next(frame, expected):
    assert unawaited(frame, WIDE_LOAD, VM, "s_barrier") == expected


def test_equal_loads_share_a_value_only_if_nothing_between_them_can_change_it():
    def merged(first, between):
        end = f"{BOTH} | v_add_f32 v2, v12, v16 | v_cmp_eq_u32 vcc, 0, v1 | {WRITE}"
        before = f"{first} | {WIDE_READ} | {between} | ds_read_b128 v[16:19], v0 | {end}"
        after = f"{first} | {WIDE_READ} | {between} | {end.replace('v16', 'v12')}"
        return outcome(kernel(before), kernel(after)).split()[0]

    assert merged("s_nop 0", LGKM) == "ok"
    assert merged("s_nop 0", LOAD) == "wrong"
    assert merged(LOAD, VM) == "wrong"
    assert merged("global_load_lds_dword v[2:3], off", VM) == "wrong"


def test_a_possible_acquire_is_not_left_out():
    frame = kernel(f"{{}} | {BOTH} | {COMPARE}")
    assert outcome(frame.format(READ), frame.format("s_nop 0")) == "wrong memory"


@pytest.mark.parametrize("first", [WRITE, "v_add_u32 v0, v0, v0"])
def test_a_function_waits_for_its_caller_first(first):
    assert swapped(f"{{}} | {BOTH} | {RETURN}", BOTH, first) == "wrong waitcnt"


@pytest.mark.parametrize(
    ("first", "second"),
    [("global_load_lds_dword v[2:3], off", WIDE_READ), (WIDE_STORE, WIDE_STORE.replace("s[6:7]", "s[4:5]"))],
)
def test_an_access_that_was_waited_for_is_not_passed_instead(first, second):
    before, after = (
        kernel(f"{one} | {BOTH} | {other} | {BOTH}") for one, other in permutations((first, second))
    )
    assert outcome(before, after, assume_no_alias=True) == "wrong memory"


@pytest.mark.parametrize("unknown", ["global_store_novel v0, v1, s[4:5]", ".quad 0x00040100dc708000"])
def test_code_that_is_not_understood_may_be_an_access(unknown):
    assert unawaited(kernel("{}"), unknown, VM, WIDE_WRITE) == "unknown waitcnt"


def test_a_function_that_never_returns_has_a_caller_too():
    frame = f"s_waitcnt vmcnt(0) expcnt(0) lgkmcnt(0) | {{}} | {VM} | s_endpgm"
    assert swapped(frame, "s_barrier", WIDE_LOAD) == "wrong memory"


def test_padding_behind_a_kernel_makes_it_no_snippet():
    frame = f"{WIDE_WRITE} | {{}} | {BOTH} | v_add_f32 v2, v1, v4 | {STORE} | s_endpgm | s_nop 0"
    assert swapped(frame, READ, WIDE_LOAD) == "wrong memory"
