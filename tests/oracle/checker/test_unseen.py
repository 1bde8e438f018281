"""What the text leaves unsaid: unknown code, the other side of a call, and operands that none names."""

import pytest
from kernel_text import as_function, as_kernel
from verdicts import outcome

STORE, ADD = "global_store_dword v0, v1, s[2:3]", "v_add_u32 v1, 1, v1"
MFMA = "v_mfma_f32_4x4x1_16b_f32 v[4:7], v0, v1, 0"
OTHER = "global_load_dword v9, v0, s[0:1]"


@pytest.mark.parametrize("unknown", [".quad 0x017f0002dc508000", "later_load_dword v1, v2"])
@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("{} | s_waitcnt vmcnt(0) | ADD", "{} | ADD | s_waitcnt vmcnt(0)", "unknown waitcnt"),
        ("{} | s_waitcnt vmcnt(0) | s_barrier", "{} | s_nop 0 | s_barrier | s_waitcnt 0", "unknown waitcnt"),
        ("{} | OTHER | s_waitcnt vmcnt(1) | ADD", "{} | s_nop 0 | OTHER | s_waitcnt vmcnt(0) | ADD", "ok"),
        ("{} | s_nop 7 | ADD", "{} | s_nop 6 | ADD", "unknown hazard"),
        ("{} | s_nop 7 | ADD", "{} | s_nop 3 | s_nop 3 | ADD", "ok"),
        ("ADD | s_nop 1 | {}", "ADD | {}", "unknown hazard"),
        ("ADD | s_nop 1 | s_branch a | a: | {}", "ADD | s_branch a | a: | {}", "unknown hazard"),
    ],
)
def test_padding_round_unknown_code_stays(unknown, before, after, expected):
    codes = (code.format(unknown).replace("ADD", ADD).replace("OTHER", OTHER) for code in (before, after))
    assert outcome(*(as_kernel(f"{code} | {STORE}") for code in codes)) == expected


def test_nops_at_the_ends_of_a_function_are_for_its_caller():
    assert outcome(as_function(f"{MFMA} | s_nop 7"), as_function(MFMA)) == "unknown hazard"
    assert outcome(as_function(f"s_nop 7 | {ADD}"), as_function(ADD)) == "unknown hazard"
    assert (
        outcome(as_function(f"{ADD} | {MFMA}"), as_function(f"{ADD} | s_nop 0 | {MFMA}")) != "unknown hazard"
    )


def test_a_missing_wait_excuses_no_later_one():
    hasty, wait = "ds_read_b32 v1, v0 | v_mov_b32 v9, v1", "s_waitcnt lgkmcnt(0)"
    assert outcome(f"{hasty} | {wait} | {ADD}", f"{hasty} | {ADD} | {wait}") == "wrong waitcnt"


def test_the_status_register_holds_scc():
    read = f"s_getreg_b32 s4, hwreg(HW_REG_STATUS) | v_mov_b32 v1, s4 | {STORE}"
    before, after = f"s_cmp_eq_u32 s0, 0 | {read}", read
    assert outcome(as_kernel(before), as_kernel(after)) == "wrong value"
    assert outcome(*(as_kernel(code.replace("STATUS", "HW_ID")) for code in (before, after))) == "ok"


def test_a_float_atomic_reads_the_mode():
    flush, add = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 4, 2), 3 | s_nop 1", "ds_add_f32 v1, v2"
    assert outcome(as_kernel(f"{flush} | {add}"), as_kernel(f"{add} | {flush}")) == "wrong value"


def with_subroutine(code, start):
    body = f"{code} | s_call_b64 s[30:31], sub | s_waitcnt 0 | {STORE} | s_endpgm"
    return as_kernel(f"{body} | sub: | {start} | v_mov_b32 v1, v2 | s_setpc_b64 s[30:31]")


def test_a_subroutine_may_count_on_the_order_of_loads_in_flight():
    first, second = "global_load_dwordx4 v[2:5], v0, s[0:1]", "global_load_dwordx4 v[6:9], v0, s[4:5]"
    before, padded, swapped = (
        with_subroutine(code, "s_waitcnt vmcnt(1)")
        for code in (f"{first} | {second}", f"{first} | s_nop 0 | {second}", f"{second} | {first}")
    )
    assert (outcome(before, padded), outcome(before, swapped)) == ("ok", "unknown hazard waitcnt")


def test_a_subroutine_may_return_with_a_load_in_flight():
    before = with_subroutine("s_nop 0", "global_load_dword v3, v0, s[0:1]")
    assert outcome(before, before.replace("s_waitcnt 0", "s_nop 0")) == "unknown waitcnt"


@pytest.mark.parametrize(
    ("watch", "is_shown"),
    [
        ("s_getreg_b32 s4, hwreg(HW_REG_TRAPSTS, 0, 5)", True),
        ("s_getreg_b32 s4, hwreg(3)", True),
        ("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 12, 7), 4", True),
        ("s_setreg_b32 hwreg(HW_REG_MODE, 0, 23), s4", True),
        ("s_setreg_b32 hwreg(HW_REG_MODE, 0, 4), s4", False),
        ("s_getreg_b32 s4, hwreg(HW_REG_HW_ID)", False),
    ],
)
def test_exceptions_are_results_where_they_can_be_seen(watch, is_shown):
    def text(code):
        return as_kernel(f"{watch} | s_nop 2 | {code} | s_nop 2 | {watch} | {STORE}")

    idle = "v_rcp_f32 v8, v0"
    assert (outcome(text(ADD), text(f"{idle} | {ADD}")) != "ok") == is_shown
    assert (outcome(text(f"{idle} | {ADD}"), text(ADD)) != "ok") == is_shown
    assert outcome(text(f"{idle} | {ADD} | {OTHER}"), text(f"{OTHER} | {ADD} | {idle}")) == "ok"


def test_a_kernel_may_ask_for_traps():
    before, after = (
        as_kernel(code).replace(".end_", ".amdhsa_exception_fp_ieee_div_zero 1\n.end_")
        for code in (ADD, f"v_rcp_f32 v9, v0 | {ADD}")
    )
    assert outcome(before, after) != "ok"
