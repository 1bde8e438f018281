"""Work that leaves a loop: the checker passes it, the emulator agrees, and near misses are refused."""

from collections import Counter
from pathlib import Path

import pytest
from fuzz.solve_loops import differs
from fuzz.wasteful_loops import judged, lean_texts
from lean_loops import changed, in_loop, kernel, lean, verdict

import shadowfill
from shadowfill.flows.amdgpu import removal
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.budget import Budget
from shadowfill.oracle.checker.identities import simplest
from shadowfill.oracle.semantics.amdgpu import results
from shadowfill.oracle.semantics.equality import equal
from shadowfill.oracle.semantics.terms import constant, symbol
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.toolchain.hazard_judge import new_complaints

PRODUCTION = Path(__file__).parents[2] / "benchmarks" / "production"


PARKED = """v_accvgpr_write_b32 a0, v3; v_mul_u32_u24_e32 v3, 3, v2; v_xor_b32_e32 v2, v3, v2
    v_accvgpr_read_b32 v3, a0; v_add_u32_e32 v2, v3, v2"""
INVARIANT = """v_add_u32_e32 v4, 64, v1; v_add_u32_e32 v2, v4, v2
    v_lshlrev_b32_e32 v4, 1, v2; v_xor_b32_e32 v2, v4, v2"""
ROUNDING = """v_cmp_lt_u32_e32 vcc, v2, v3; v_lshrrev_b32_e32 v4, 16, v2; v_cndmask_b32_e32 v4, v6, v4, vcc
    v_cmp_gt_u32_e32 vcc, 40, v0; v_lshrrev_b32_e32 v5, 16, v3; v_cndmask_b32_e32 v5, v6, v5, vcc
    v_perm_b32 v4, v5, v4, s6; v_add_u32_e32 v2, v4, v2; v_add_u32_e32 v3, v2, v3"""
CONSTANTS = "v_mov_b32_e32 v6, 0x7fff; s_mov_b32 s6, 0x5040100"
GATHER = """v_cmp_lt_u32_e32 vcc, v2, v3; v_mov_b32_e32 v4, 0; v_mov_b32_e32 v5, v4
    s_and_saveexec_b64 s[6:7], vcc; s_cbranch_execz .Lskip; global_load_dwordx2 v[4:5], v1, s[4:5]
    .Lskip:; s_or_b64 exec, exec, s[6:7]; v_add3_u32 v2, v2, v4, v5"""


def test_a_value_that_was_parked_in_an_agpr_keeps_its_register():
    after, removed = lean(kernel(PARKED))
    assert removed == {"copies": 2}
    assert not any("accvgpr" in name for name in in_loop(after))


def test_keeping_registers_keeps_the_copies_that_only_renaming_removes():
    assert lean_texts(kernel(PARKED), keep_registers=True) == []


def test_a_copy_stays_whose_source_changes_while_it_is_needed():
    body = "v_mov_b32_e32 v4, v2; v_add_u32_e32 v2, v2, v3; v_xor_b32_e32 v3, v4, v3"
    text = kernel(body)
    assert lean_texts(text) == []
    assert (
        verdict(text, changed(changed(text, "v_mov_b32_e32 v4, v2\n", ""), "v3, v4, v3", "v3, v2, v3"))
        != "ok"
    )


def test_copies_that_only_make_a_pair_go_with_the_packed_op():
    body = """v_mov_b32_e32 v4, v3; v_mov_b32_e32 v5, v2; v_pk_mul_f32 v[6:7], v[4:5], v[2:3]
        v_add3_u32 v2, v6, v7, v2"""
    after, removed = lean(kernel(body))
    assert removed == {"copies": 2}
    assert "v_mov_b32" not in in_loop(after)


def test_an_invariant_gets_a_register_of_its_own():
    after, removed = lean(kernel(INVARIANT))
    assert (removed, in_loop(after)["v_add_u32"]) == ({"invariants": 1}, 1)


def test_an_invariant_stays_where_the_limit_leaves_it_no_register():
    text = kernel(f"{INVARIANT}; v_add_u32_e32 v3, v0, v3", after="v_xor_b32_e32 v2, v3, v2", vgprs=8)
    assert lean_texts(text, limits={"vgpr": 5, "agpr": 0}) == []
    assert lean(text, limits={"vgpr": 6})[1] == {"invariants": 1}


def test_what_changes_in_the_loop_cannot_be_hoisted():
    text = kernel(INVARIANT + "; v_add_u32_e32 v1, 4, v1")
    assert lean_texts(text) == []
    moved = changed(text, ".Lk:\nv_add_u32_e32 v4, 64, v1\n", "v_add_u32_e32 v9, 64, v1\n.Lk:\n")
    assert verdict(text, changed(moved, "v_add_u32_e32 v2, v4, v2", "v_add_u32_e32 v2, v9, v2")) != "ok"


def test_a_loop_that_does_not_run_runs_nothing_that_was_hoisted():
    guard = "s_waitcnt lgkmcnt(0); v_mov_b32_e32 v4, 9; s_cmp_eq_u32 s2, 2; s_cbranch_scc1 .Ldone"
    text = kernel(
        "v_add_u32_e32 v4, 64, v1; v_add_u32_e32 v2, v4, v2", guard, ".Ldone:; v_xor_b32_e32 v2, v4, v2"
    )
    after, removed = lean(text)
    assert removed == {"invariants": 1}
    early = changed(
        changed(after, "\tv_add_u32_e32 v4, 64, v1\n", ""), "s_cmp_eq", "v_add_u32 v4, 64, v1\ns_cmp_eq"
    )
    assert verdict(text, early) != "ok"
    assert differs(text, early)


def test_an_invariant_under_a_narrower_mask_stays_there():
    masked = """v_cmp_lt_u32_e32 vcc, v2, v3; s_and_saveexec_b64 s[6:7], vcc; v_add_u32_e32 v4, 64, v1
        s_or_b64 exec, exec, s[6:7]; v_add_u32_e32 v2, v4, v2"""
    text = kernel(masked, "v_mov_b32_e32 v4, 3")
    assert lean_texts(text) == []
    moved = changed(changed(text, "v_add_u32_e32 v4, 64, v1\n", ""), ".Lk:", "v_add_u32_e32 v4, 64, v1\n.Lk:")
    assert verdict(text, moved) != "ok"


def test_dead_and_repeated_instructions_go():
    body = """v_xor_b32_e32 v4, v2, v3; v_exp_f32_e32 v6, v2
        v_xor_b32_e32 v5, v2, v3; v_lshl_add_u32 v2, v4, 1, v5"""
    after, removed = lean(kernel(body))
    assert (removed, in_loop(after)["v_xor_b32"], in_loop(after)["v_exp_f32"]) == ({"repeats": 2}, 1, 0)


def test_a_rounding_packs_high_halves_and_needs_the_selector_and_the_constant_to_match():
    text = kernel(ROUNDING, CONSTANTS)
    after, removed = lean(text, no_remove=("invariants", "vcc"))
    assert (removed, in_loop(after)["v_lshrrev_b32"]) == ({"shifts": 2}, 0)
    assert verdict(text, changed(after, "0x7060302", "0x7060100")) != "ok"
    assert verdict(text, changed(after, ", 16, v6", ", 15, v6")) != "ok"


@pytest.mark.parametrize(("old", "new"), [("0x5040100", "0x5040200"), ("v4, 16, v2", "v4, 15, v2")])
def test_another_selector_or_shift_is_no_rounding(old, new):
    assert lean_texts(changed(kernel(ROUNDING, CONSTANTS), old, new), no_remove=("invariants", "vcc")) == []


@pytest.mark.parametrize("selector", [0x05040100, 0x01000504, 0x04010500])
def test_z3_proves_the_checkers_rules(selector):
    code = read_program("\n".join(line.strip() for line in ROUNDING.replace(";", "\n").splitlines()))
    zero = read_program("v_add_u32_e32 v2, 0, v4")
    machine, changes = load_machine("gfx942"), 0
    registers = {"s6": constant(selector)}

    def read(name):
        return registers.get(name) or symbol(name)

    for effects in map(
        machine.decode, (*code.functions[0].instructions(), *zero.functions[0].instructions())
    ):
        plain = results(effects, read)
        for name, term in simplest(effects, read, plain).items():
            changes += term is not plain[name]
            assert equal(plain[name], term, Budget.of(600)).status == "proved"
        registers |= plain
    assert changes == 2


CARRIED = "v_accvgpr_read_b32 v4, a0; v_add_u32_e32 v4, v4, v3; v_accvgpr_write_b32 a0, v4"
INTO_AGPR, OUT_OF_AGPR = "v_accvgpr_write_b32 a0, v2", "v_accvgpr_read_b32 v2, a0"


def test_a_sum_that_is_carried_in_an_agpr_moves_to_a_vgpr_and_back():
    text = kernel(CARRIED, INTO_AGPR, OUT_OF_AGPR)
    after, removed = lean(text)
    assert removed == {"carried": 2}
    assert not any("accvgpr" in name for name in in_loop(after))
    assert (
        verdict(text, changed(after, "put back\n\tv_accvgpr_write_b32 a0", "\nv_accvgpr_write_b32 a1"))
        != "ok"
    )
    assert lean_texts(text, no_remove=("carried",)) == lean_texts(text, keep_registers=True) == []


def test_every_way_out_puts_values_back_and_the_way_past_the_loop_does_not():
    past = f"{INTO_AGPR}; s_waitcnt lgkmcnt(0); s_cmp_eq_u32 s2, 2; s_cbranch_scc1 .Lpast"
    body = f"{CARRIED}; s_cmp_eq_u32 s2, 4; s_cbranch_scc1 .Lside; v_add_u32_e32 v3, 1, v3"
    rest = f".Lpast:; v_add_u32_e32 v3, 5, v3; .Lside:; {OUT_OF_AGPR}; v_xor_b32_e32 v2, v3, v2"
    after, removed = lean(kernel(body, past, rest))
    assert (removed, after.count("put back")) == ({"carried": 2}, 2)


def test_a_copy_that_only_the_code_after_the_loop_needs_runs_there():
    body = "v_add_u32_e32 v3, v2, v3; v_mov_b32_e32 v5, v3; v_xor_b32_e32 v2, v3, v2"
    after, removed = lean(kernel(body, after="v_add3_u32 v2, v2, v3, v5"))
    assert (removed, in_loop(after)["v_mov_b32"]) == ({"carried": 1}, 0)


def test_no_moves_are_put_round_a_loop_that_is_too_short_to_pay_for_them():
    body = "v_mfma_f32_4x4x4_16b_f16 a[0:3], v[0:1], v[0:1], a[0:3]; " + CARRIED
    before = "; ".join(f"v_accvgpr_write_b32 a{number}, v2" for number in range(4))
    assert lean(kernel(body, before, OUT_OF_AGPR))[1] == {"carried": 2}
    assert lean_texts(kernel(body, f"{before}; s_waitcnt lgkmcnt(0); s_mov_b32 s2, 2", OUT_OF_AGPR)) == []


def test_a_value_that_the_loop_leaves_alone_makes_way_in_an_agpr():
    text = kernel(f"{INVARIANT}; v_add_u32_e32 v2, v0, v2", after="v_xor_b32_e32 v2, v3, v2", vgprs=8)
    after, removed = lean(text, limits={"vgpr": 5})
    assert removed == {"invariants": 1}
    assert "v_accvgpr_write_b32 a0, v3" in after.partition(".Lk:")[0]


def test_a_crowded_loop_gets_the_vgprs_of_all_that_can_wait_in_agprs():
    text = kernel(f"{PARKED}; v_xor_b32_e32 v2, v1, v2", after="v_xor_b32_e32 v2, v0, v2")
    before, _, rest = lean(text, is_crowded=True)[0].partition(".Lk:")
    assert "v_accvgpr_write_b32 a0, v0" in before
    assert "v_accvgpr_read_b32 v0, a0" in rest


def test_no_matrix_op_gets_a_register_whose_lanes_once_held_sgprs():
    before = "v_writelane_b32 v4, s4, 3; " + "; ".join(f"v_accvgpr_write_b32 a{n}, v2" for n in range(4))
    body = "v_mfma_f32_4x4x4_16b_f16 a[0:3], v[0:1], v[0:1], a[0:3]; " + CARRIED.replace("v4", "v9")
    assert lean(kernel(body, before, OUT_OF_AGPR))[1] == {"carried": 2}


SELECTS = """v_cmp_lt_u32_e32 vcc, {}, v2; v_cndmask_b32_e32 v4, v1, v0, vcc; global_load_dword v4, v4, s[4:5]
    v_cmp_gt_u32_e32 vcc, v4, v3; v_cndmask_b32_e32 v3, v3, v4, vcc"""


def test_the_mask_that_guards_a_load_leaves_vcc_to_the_others():
    text = kernel(SELECTS.format(9), after="v_xor_b32_e32 v2, v3, v2")
    after, removed = lean(text, no_remove=("invariants",))
    assert removed == {"vcc": 1}
    assert "v_cmp_lt_u32_e64 s[" in after
    assert "v_cmp_gt_u32_e32 vcc" in after


def test_a_compare_with_a_literal_has_no_long_encoding_and_keeps_vcc():
    text = kernel(SELECTS.format("0x12345"), after="v_xor_b32_e32 v2, v3, v2")
    after, _ = lean(text, no_remove=("invariants",))
    assert "v_cmp_lt_u32_e32 vcc" in after
    assert "v_cmp_gt_u32_e64 s[" in after


@pytest.mark.parametrize(("chip", "move"), [("gfx942", "v_mov_b64"), ("gfx90a", "v_pk_mov_b32")])
def test_the_zeros_of_a_masked_gather_take_one_move_a_pair(chip, move):
    after, removed = lean(kernel(GATHER, chip=chip))
    assert (removed, in_loop(after)[move], in_loop(after)["v_mov_b32"]) == ({"copies": 1}, 1, 0)


def test_the_wait_for_a_load_from_before_the_loop_leaves_it():
    text = kernel("v_add_u32_e32 v2, v4, v2", "global_load_dword v4, v1, s[4:5]")
    after, removed = lean(text)
    assert removed == {"waits": 1}
    assert "vmcnt(0)" in after.partition(".Lk:")[0]


@pytest.mark.parametrize("end", ["\r\n", "\n"])
def test_a_file_keeps_its_line_ends_and_its_mark(end):
    text = kernel(INVARIANT)
    ((after, _), *_), ((clean, _), *_) = lean_texts("\ufeff" + text.replace("\n", end)), lean_texts(text)
    assert after == "\ufeff" + clean.replace("\n", end)


def test_most_copies_of_a_large_tile_go_and_llvm_finds_no_hazard():
    text = (PRODUCTION / "blockscale_fp8_large.gfx942.s").read_text()
    (after, _), *_ = lean_texts(text, lds_bytes=50176)
    assert sum(number for name, number in in_loop(text).items() if "accvgpr" in name) == 76
    assert not any("accvgpr" in name for name in in_loop(after))
    assert verdict(text, after) == "ok"
    assert new_complaints(text, after, "gfx942") == []


def test_random_loops_are_made_lean_and_stay_right():
    tally = Counter()
    assert [wrong for seed in range(6) for wrong in judged(seed, tally)] == []
    assert tally["made lean"] >= 3


@pytest.fixture
def solve(tmp_path):
    def run(text, command=shadowfill.solve, **options):
        (path := tmp_path / "k.s").write_text(text)
        return command(
            path, **{"objective": "wave", "max_stages": 1, "workers": 1, "time_limit": 600, **options}
        )

    return run


def test_solve_says_what_went_and_no_bound_is_beaten(solve):
    text = kernel(f"{PARKED}; {INVARIANT}")
    (loop,), (plain,) = solve(text).loops, solve(text, no_remove=["all"]).loops
    (analyzed,) = solve(text, shadowfill.analyze).loops
    assert loop.details["removed"] == analyzed.details["removable"] == {"copies": 2, "invariants": 1}
    assert "removed from each iteration: 2 copies and 1 invariant instruction" in loop.notes
    assert "removed" not in plain.details
    assert analyzed.lower_bound <= loop.cycles < plain.lower_bound
    assert "after the removal of copies" in analyzed.limited_by


def test_a_copy_lets_the_next_load_start_before_the_index_of_this_one_is_read(solve):
    body = """global_load_dwordx4 v[4:7], v1, s[4:5]; v_xor_b32_e32 v4, v4, v1
        v_add_u32_e32 v2, v4, v2; v_add_u32_e32 v1, 256, v1"""
    text = kernel(body)
    (free,), (tied,) = (solve(text, max_stages=2, no_remove=off).loops for off in ([], ["recurrences"]))
    assert free.details["removed"] == {"recurrences": 1}
    assert free.lower_bound <= free.cycles < 0.6 * tied.cycles


def test_a_copy_lets_the_exit_test_run_before_the_counter_is_read(solve):
    text = kernel(
        "global_load_dwordx4 v[4:7], v1, s[4:5]; v_xad_u32 v2, v4, s2, v2; v_add_u32_e32 v1, 256, v1"
    )
    (loop,) = solve(text, max_stages=2).loops
    assert loop.details["removed"] == {"recurrences": 1}
    assert loop.cycles < 0.6 * loop.baseline_cycles


def test_the_loop_as_it_came_is_solved_if_the_checker_refuses_the_lean_one(solve, monkeypatch):
    monkeypatch.setattr(removal, "check_in_time", lambda *_: "the checker did not pass it")
    text = kernel(
        "global_load_dword v5, v1, s[4:5]; v_add_u32_e32 v3, v5, v3; v_xor_b32_e32 v7, v7, v2; " + INVARIANT,
        after="v_xor_b32_e32 v2, v7, v3",
    )
    (loop,) = solve(text).loops
    assert "removed" not in loop.details
    assert loop.cycles < loop.baseline_cycles
    assert any("was set aside" in note for note in loop.notes)


def test_a_sweep_shows_that_more_waves_hide_a_load_and_what_they_need(solve):
    text = kernel("global_load_dword v4, v1, s[4:5]; v_add_u32_e32 v2, v4, v2")
    (loop,) = solve(text, sweep="occupancy").loops
    own, *_, more = loop.details["sweep"]
    assert more["limit"] > own["limit"]
    assert more["throughput"] > 1.2 * own["throughput"]
    assert "bytes of LDS" in more["needs"]
