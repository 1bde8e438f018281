"""Whatever counts on where code lies still holds after a rewrite. The assembler is the judge of addresses."""

import re

import pytest
from surroundings import case, edited, gains, is_refused, listing, solved
from verdicts import outcome, verified

LOOP = case("symbolic_count", "sgpr 3", "sgpr 32")
STORE = "global_store_dword v0, v1, s[0:1]"
LOOP_BYTES, STORE_BYTES = 40, 8
# Another kernel, to stand in front of the one with the loop or behind it.
OTHER = (
    ".text | .p2align 8 | .type other,@function | other: | {} | s_endpgm | .rodata | .p2align 6 | "
    ".amdhsa_kernel other | .amdhsa_next_free_vgpr 4 | .amdhsa_next_free_sgpr 16 | .amdhsa_accum_offset 4 | "
    ".end_amdhsa_kernel | .text | "
)


def pc_plus(offset, add="s_add_u32", carry="s_addc_u32"):
    high = -1 if isinstance(offset, int) and offset < 0 else 0
    return f"s_getpc_b64 s[10:11] | {add} s10, s10, {offset} | {carry} s11, s11, {high}"


def before_loop(code, *edits):
    return edited(LOOP, ".Lloop:", f"{code} | .Lloop:", *edits)


def skipping(jump):
    """The jump is taken or not, and leads round the loop."""
    return before_loop(f"s_cmp_eq_u32 s3, 0 | s_cbranch_scc1 .Lloop | {jump}", STORE, f".Lout: | {STORE}")


def grown(text):
    return edited(text, "\tv_fmac", "s_nop 0 | v_fmac")


def targets(text):
    """What stands at each address that is made of the PC and a number."""
    code = listing(text)
    sums = (
        (address, re.fullmatch(r"s_(add|sub)_u32 s10, s10, (\S+)", code[address]))
        for address in code
        if code.get(address - 4, "").startswith("s_getpc")
    )
    return [code[(at + int(match[2], 0) * (1 if match[1] == "add" else -1)) % 2**32] for at, match in sums]


MARK = "s_sleep 5"  # data that the listing can show
LITERALS = {
    "a jump over the loop": skipping(pc_plus(12 + LOOP_BYTES) + " | s_setpc_b64 s[10:11]"),
    "data behind the loop": before_loop(
        pc_plus(12 + LOOP_BYTES + STORE_BYTES + 8), "s_endpgm", "s_endpgm | .long 0xbf800000, 0xbf8e0005"
    ),
    "data in front": edited(
        LOOP, "\t.p2align 8", ".fill 64, 4, 0xbf8e0005 | .p2align 8", STORE, f"{pc_plus(-100)} | {STORE}"
    ),
    "a subtraction": edited(
        LOOP,
        "\t.p2align 8",
        ".fill 64, 4, 0xbf8e0005 | .p2align 8",
        STORE,
        f"{pc_plus(100, 's_sub_u32', 's_subb_u32')} | {STORE}",
    ),
    "from another kernel": edited(
        LOOP,
        "\t.text",
        OTHER.format(pc_plus(252 + 20 + LOOP_BYTES + STORE_BYTES + 4)),
        "s_endpgm\n\t.rodata",
        "s_endpgm | .long 0xbf8e0005 | .rodata",
    ),
}


@pytest.mark.parametrize("name", LITERALS)
def test_a_literal_offset_keeps_its_target(name):
    text = LITERALS[name]
    assert gains(text)
    assert targets(solved(text).text) == targets(text) == [STORE if "jump" in name else MARK]
    assert verified(text, solved(text).text).verdict == "ok"
    assert is_refused(text, grown(text))


@pytest.mark.parametrize("name", ["literal_jump", "preload_header"])
def test_a_rewrite_that_misses_a_place_is_refused(name):
    assert is_refused(case(name), case(f"{name}.wrong"))


def test_a_literal_that_was_put_right_is_proved():
    text = LITERALS["a jump over the loop"]
    assert outcome(text, edited(grown(text), "s10, 52", "s10, 56")) == "ok"


JUMPS = {
    "LLVM's long branch": "s_getpc_b64 s[10:11] | .Lpc: | s_add_u32 s10, s10, (.Lout-.Lpc)&4294967295"
    " | s_addc_u32 s11, s11, (.Lout-.Lpc)>>32",
    "Tensile's": "s_getpc_b64 s[10:11] | s_add_i32 s12, .Lout, 4 | s_add_u32 s10, s10, s12"
    " | s_addc_u32 s11, s11, 0",
    "a relocation": pc_plus(".Lout@rel32@lo+4"),
}


@pytest.mark.parametrize("name", JUMPS)
def test_a_jump_to_a_label_is_followed(name):
    text = skipping(JUMPS[name] + " | s_setpc_b64 s[10:11]")
    assert gains(text)
    assert is_refused(text, edited(text, f".Lout:\n{STORE}", f"{STORE} | .Lout:"))


def test_tensiles_jump_backwards_is_followed():
    back = "s_getpc_b64 s[10:11] | s_add_i32 s12, .Lagain, 4 | s_abs_i32 s12, s12 | s_sub_u32 s10, s10, s12"
    back = (
        f"s_cbranch_vccz .Lend | {back} | s_subb_u32 s11, s11, 0 | s_setpc_b64 s[10:11] | .Lend: | s_endpgm"
    )
    text = edited(LOOP, "\ts_mov_b32 s2", ".Lagain: | s_mov_b32 s2", "s_endpgm", back)
    assert gains(text)
    assert is_refused(text, edited(text, ".Lagain:\ns_mov_b32 s2, 64", "s_mov_b32 s2, 64 | .Lagain:"))


@pytest.mark.parametrize("name", ["LLVM's long branch", "a relocation"])
def test_a_loop_that_a_long_branch_closes_stays_a_loop(name):
    back = JUMPS[name].replace(".Lout", ".Lloop").replace("s11, 0", "s11, -1")
    text = edited(
        LOOP, "s_cbranch_scc1 .Lloop", f"s_cbranch_scc0 .Lout | {back} | s_setpc_b64 s[10:11] | .Lout:"
    )
    (loop,) = solved(text).loops
    assert loop.cycles <= loop.baseline_cycles and "set aside" not in (loop.reason or "")


def test_a_long_branch_counts_from_right_behind_the_pc():
    text = skipping(JUMPS["LLVM's long branch"] + " | s_setpc_b64 s[10:11]")
    assert is_refused(text, edited(text, ".Lpc:", "s_nop 0 | .Lpc:"))


@pytest.mark.parametrize(
    "code",
    [
        "s_getpc_b64 s[10:11] | s_load_dword s3, s[10:11], 0x40",
        "s_getpc_b64 s[10:11] | s_mov_b32 s12, 60 | s_add_u32 s10, s10, s12 | s_addc_u32 s11, s11, 0",
        pc_plus(14),
        "s_getpc_b64 s[10:11] | s_add_u32 s12, s10, 8 | s_addc_u32 s13, s11, 0 | s_add_u32 s14, s10, 64",
        f"{pc_plus(12)} | s_add_u32 s10, s10, 52 | s_addc_u32 s11, s11, 0 | s_swappc_b64 s[30:31], s[10:11]",
        pc_plus("k@rel32@lo+80"),
        pc_plus(".+60"),
        "s_add_u32 s10, s10, s3 | s_addc_u32 s11, s11, 0 | s_swappc_b64 s[30:31], s[10:11]",
        ".pushsection .rodata | .quad k+64 | .popsection",
    ],
)
def test_nothing_moves_if_an_address_is_not_understood(code):
    text = before_loop(code)
    assert solved(text).text == text
    assert "no code may move" in solved(text).loops[0].reason
    assert (outcome(text, text), outcome(text, grown(text))) == ("ok", "unknown encoding")


def table_of(label):
    return edited(
        LOOP, STORE, f".Lout: | {STORE}", "\t.rodata", f".rodata | .Ltable: | .long {label}-.Ltable"
    )


def test_code_that_a_jump_table_leads_to_stays():
    into, behind = table_of(".Lloop"), table_of(".Lout")
    assert solved(into).text == into
    assert outcome(into, grown(into)) == "unknown encoding"
    assert gains(behind)
    assert outcome(behind, edited(behind, f".Lout:\n{STORE}", f"{STORE} | .Lout:")) == "unknown encoding"


@pytest.mark.parametrize("target", [".Lsub", "16"])
def test_a_subroutine_is_compared_too(target):
    text = before_loop(
        f"s_call_b64 s[30:31], {target} | s_waitcnt 0 | s_nop 15 | s_nop 15",
        "s_endpgm",
        "s_endpgm | .Lsub: | v_mov_b32 v1, 1 | s_setpc_b64 s[30:31]",
    )
    code = listing(solved(text).text)
    ((address, call),) = [(at, one) for at, one in code.items() if one.startswith("s_call")]
    assert gains(text)
    assert code[address + 4 + 4 * int(call.split()[-1])] == "v_mov_b32_e32 v1, 1"
    assert outcome(text, edited(text, "v1, 1", "v1, 2")) == "unknown encoding"


@pytest.mark.parametrize("words", ["-10", "65526"])
def test_a_branch_by_number_is_a_branch(words):
    text = edited(LOOP, "scc1 .Lloop", f"scc1 {words}")
    assert listing(text) == listing(LOOP)
    assert listing(solved(text).text) == listing(solved(LOOP).text)


LOAD = "s_load_dwordx2 s[2:3], s[0:1], 0 | s_waitcnt lgkmcnt(0)"
HEADERS = {
    "nops": " | ".join(["s_nop 0"] * 64),
    "a trap": "s_trap 2 | .fill 63, 4, 0xbf800000",
    "an end": "s_endpgm | .fill 63, 4, 0xbf800000",
    "a branch": f"{LOAD} | s_branch .Lbody | .p2align 8 | .Lbody:",
    "two ways": f"{LOAD} | s_mov_b32 s9, 0 | s_branch .Lbody | .p2align 8 | s_mov_b32 s9, 1.0 | .Lbody:",
}


def preloading(header):
    field = ".amdhsa_user_sgpr_kernarg_preload_length 2 | .amdhsa_next_free_vgpr"
    return edited(LOOP, "k:", f"k: | {HEADERS[header]}", ".amdhsa_next_free_vgpr", field)


@pytest.mark.parametrize("header", HEADERS)
def test_a_preload_header_keeps_its_size(header):
    text = preloading(header)
    old, new = listing(text), listing(solved(text).text)
    assert gains(text)
    assert all(new[address] == old[address] for address in old if address <= 256)
    assert is_refused(text, edited(text, "v1, v2, v3", "v1, v2, v2"))


def test_a_header_of_nops_is_no_padding():
    code = listing(solved(case("preload_header")).text)
    assert code[256] == "v_lshlrev_b32_e32 v1, 2, v0"


def test_the_second_entry_is_proved_too():
    text = preloading("a branch")
    hoisted = edited(text, "\ts_mov_b32 s2, 64\n", "", "s_branch", "s_mov_b32 s2, 64 | s_branch")
    assert is_refused(text, hoisted)
    text = edited(preloading("two ways"), "v1, 0", "v1, s9")
    assert outcome(text, edited(text, "v1, s9", "v1, 0")) == "wrong value"


def test_a_kernel_behind_the_loop_stays_aligned():
    padding = f".fill {(256 - 20 - LOOP_BYTES - STORE_BYTES - 4) // 4}, 4, 0"
    aligned = LOOP + OTHER.format("s_nop 0").replace(" | ", "\n")
    packed = edited(aligned, ".p2align 8\n.type other", f"{padding} | .type other")
    assert gains(aligned)
    assert outcome(packed, grown(packed)) == "unknown encoding"
    assert listing(solved(packed).text)[256] == "s_nop 0"
    assert verified(LOOP, edited(LOOP, "\t.p2align 8\n", "")).verdict == "unknown"


@pytest.mark.parametrize("directive", [".org {}", ".fill {} - (. - k), 1, 0"])
def test_code_does_not_grow_past_a_fixed_place(directive):
    roomy, full = (edited(LOOP, "s_endpgm", "s_endpgm | " + directive.format(end)) for end in (1024, 72))
    assert gains(roomy)
    assert outcome(full, grown(full)) == "wrong encoding"
    assert max(listing(solved(full).text)) < 72


def test_a_size_in_bytes_grows_with_its_function():
    text = edited(LOOP, "s_endpgm", "s_endpgm | .size k, 72")
    assert gains(text)
    assert ".size k, .-k" in solved(text).text


def test_a_branch_over_the_loop_still_reaches():
    far = f"s_endpgm | .fill {2**15 - 1 - (LOOP_BYTES + STORE_BYTES + 4) // 4}, 4, 0 | .Lfar: | s_endpgm"
    text = before_loop("s_cbranch_scc0 .Lfar", "s_endpgm", far)
    assert outcome(text, grown(text)) == "wrong encoding"
    assert max(listing(solved(text).text)) <= max(listing(text))


@pytest.mark.parametrize("leave", ["s_setpc_b64 s[30:31]", "s_swappc_b64 s[30:31], s[4:5] | s_endpgm"])
def test_a_matrix_op_keeps_its_distance_from_code_elsewhere(leave):
    product = "v_mfma_f32_16x16x16_f16 v[8:11], v[4:5], v[6:7], v[8:11]"
    assert outcome(f"{product} | s_nop 7 | {leave}", f"{product} | {leave}") == "unknown hazard"
    assert outcome(f"{product} | s_nop 15 | {leave}", f"{product} | s_nop 7 | {leave}") == "ok"
