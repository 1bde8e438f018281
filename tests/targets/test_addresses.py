"""Address arithmetic leaves a loop only where the addresses stay the same, wrap-around included."""

from random import Random

import pytest
from fuzz.solve_loops import differs
from fuzz.wasteful_loops import lean_texts
from lean_loops import changed, in_loop, kernel, lean, verdict

import shadowfill
from shadowfill.oracle.semantics import smt
from shadowfill.oracle.semantics.sums import are_regrouped, difference
from shadowfill.oracle.semantics.terms import constant, integer, symbol

TWO_READS = """s_lshl_b32 s6, s2, 4; v_add_u32_e32 v4, s6, v6; ds_read_b32 v4, v4
    v_add_u32_e32 v5, s6, v7; {}; v_add3_u32 v2, v2, v4, v5"""
APART = "v_and_b32_e32 v6, 0xfc, v1; v_or_b32_e32 v7, 0x400, v6"
COUNTERS = """v_add_u32_e32 v6, 64, v6; v_add_u32_e32 v7, 64, v7
    v_lshlrev_b32_e32 v4, 1, v6; global_load_dwordx2 v[4:5], v4, s[4:5]
    v_lshlrev_b32_e32 v8, 1, v7; global_load_dwordx4 v[8:11], v8, s[4:5]; v_add3_u32 v2, v2, v4, v8"""
STARTS = "v_lshlrev_b32_e32 v6, 3, v0; v_and_b32_e32 v7, 0xff8, v3"


@pytest.mark.parametrize(
    ("read", "folded"),
    [
        ("ds_read_b32 v5, v5 offset:8", "offset:1032"),
        ("ds_read2st64_b32 v[8:9], v5 offset1:2; v_xor_b32_e32 v5, v8, v9", "offset0:4 offset1:6"),
    ],
)
def test_a_constant_between_two_lds_addresses_goes_into_the_offset(read, folded):
    text = kernel(TWO_READS.format(read), APART)
    after, removed = lean(text)
    assert removed == {"addresses": 1}
    assert verdict(text, changed(after, folded, folded[:-1] + "8")) != "ok"


@pytest.mark.parametrize(
    ("old", "new"),
    [("0xfc", "0x4fc"), ("offset:8", "offset:65000"), ("ds_read_b32 v5, v5", "ds_write_b32 v5, v5")],
)
def test_no_fold_where_the_or_is_no_sum_the_offset_is_full_or_the_address_is_data(old, new):
    assert lean_texts(changed(kernel(TWO_READS.format("ds_read_b32 v5, v5 offset:8"), APART), old, new)) == []


@pytest.mark.parametrize(
    "load", ["buffer_load_dword v5, v{}, s[8:11], 0 offen", "global_load_dword v5, v{}, s[4:5]"]
)
@pytest.mark.parametrize(("mask", "is_proved"), [("0xfffffc", True), ("-4", False)])
def test_a_32_bit_offset_takes_a_constant_only_if_the_sum_cannot_wrap(load, mask, is_proved):
    body = """s_load_dword s6, s[0:1], 0x8; v_and_b32_e32 v4, {}, v3
        v_xor_b32_e32 v3, s6, v3; v_add_u32_e32 v6, 64, v4"""
    text = kernel(f"{body.format(mask)}; {load.format(6)}; v_xor_b32_e32 v2, v5, v2")
    assert (verdict(text, changed(text, load.format(6), load.format(4) + " offset:64")) == "ok") == is_proved


def test_a_64_bit_address_takes_any_constant_but_not_one_added_to_its_low_half():
    rest = "global_load_dword v5, v[6:7], off; v_xor_b32_e32 v2, v5, v2"
    whole, low = "v_lshl_add_u64 v[6:7], v[2:3], 0, 64", "v_add_u32_e32 v6, 64, v2; v_mov_b32_e32 v7, v3"
    texts = [kernel(f"{sum_}; {rest}") for sum_ in (whole, low)]
    verdicts = [verdict(one, changed(one, "v[6:7], off", "v[2:3], off offset:64")) for one in texts]
    assert verdicts[0] == "ok" != verdicts[1]


def test_the_invariant_parts_of_an_address_are_added_up_once():
    body = """s_lshl_b32 s6, s2, 4; v_add3_u32 v4, s6, v1, v6; v_add3_u32 v4, v4, v7, 16
        ds_read_b32 v4, v4; v_add_u32_e32 v2, v4, v2"""
    text = kernel(body, APART)
    after, removed = lean(text)
    assert (removed, in_loop(after)["v_add3_u32"]) == ({"addresses": 1}, 0)
    assert verdict(text, changed(after, ", 0x10\n", ", 0x14\n")) != "ok"


def test_counters_that_advance_together_share_one_step():
    text = kernel(COUNTERS, STARTS)
    after, removed = lean(text)
    assert (removed, in_loop(after)["v_add_u32"]) == ({"addresses": 1}, 1)
    faster = changed(text, "v7, 64, v7", "v7, 32, v7")
    assert lean_texts(faster) == []
    assert verdict(faster, after) != "ok"
    assert differs(faster, after)


def test_a_counter_that_is_read_after_the_loop_stays():
    assert lean_texts(kernel(COUNTERS, STARTS, "v_add3_u32 v2, v2, v6, v7")) == []


def test_a_shared_counter_is_proved_in_a_pipeline(tmp_path):
    (path := tmp_path / "k.s").write_text(text := kernel(COUNTERS, STARTS))
    result = shadowfill.solve(path, objective="wave", max_stages=2, workers=1, time_limit=600)
    (loop,) = result.loops
    assert (loop.details["removed"], loop.stages) == ({"addresses": 1}, 2)
    assert differs(text, result.text) is None


@pytest.mark.parametrize("seed", range(12))
def test_z3_agrees_with_the_checkers_sums(seed):
    rng = Random(seed)

    def term(depth):
        if not depth:
            return rng.choice((symbol("x", 8), symbol("y", 8), constant(rng.randrange(256), 8)))
        op = rng.choice(("add", "add", "sub", "shl", "or"))
        return integer(
            op, term(depth - 1), constant(rng.randrange(10), 8) if op == "shl" else term(depth - 1)
        )

    one, other = term(3), term(2)
    rebuilt = other
    for part, factor in difference(one, other).items():
        for bit in (bit for bit in range(8) if factor >> bit & 1):
            rebuilt = integer("add", rebuilt, integer("shl", part or constant(1, 8), constant(bit, 8)))
    assert smt.differ(one, rebuilt, 600) is False
    assert are_regrouped(integer("or", one, other), integer("or", other, rebuilt))
    assert not are_regrouped(one, integer("add", rebuilt, constant(1, 8)))


def test_a_chain_of_thousands_of_sums_is_no_trouble():
    chain = "; ".join(["v_add_u32_e32 v4, v3, v4; v_add3_u32 v5, v4, v5, v4"] * 700)
    text = kernel(f"v_add_u32_e32 v4, s2, v1; v_add_u32_e32 v5, 1, v4; {chain}; ds_read_b32 v2, v5")
    assert [removed.keys() for _, removed in lean_texts(text)] in ([], [{"addresses"}])
