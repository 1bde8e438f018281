import csv
from math import ceil

import pytest
from snippets import KERNELS, decoded, kernel_loop

from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.timing.one_wave import Stall, steady_state, straight_line
from shadowfill.timing.rows import taken_branches

with (KERNELS / "cycles.tsv").open() as file:
    CYCLES = {row["name"]: int(row["cycles"]) for row in csv.DictReader(file, delimiter="\t")}

MFMA = "v_mfma_f32_32x32x8_f16 v[0:15], v[20:21], v[22:23], v[0:15]"
ADD = "v_add_f32 v30, v31, v32"
WIDE_MFMA = "v_mfma_f32_32x32x16_f16 v[0:15], v[20:23], v[24:27], v[0:15]"
READ, LOAD, SALU = "ds_read_b32 v40, v41", "global_load_dword v0, v[2:3], off", "s_add_u32 s4, s4, 1"
PACKED = "v_pk_mul_f32 v[30:31], v[32:33], v[34:35]"


def once(cpu, *lines):
    return straight_line(load_machine(cpu), decoded(load_machine(cpu), *lines))


def looped(cpu, *lines):
    return steady_state(load_machine(cpu), decoded(load_machine(cpu), "top:", *lines))


@pytest.mark.parametrize("name", CYCLES)
def test_compiled_loops_take_their_listed_cycles_and_every_slot_is_accounted_for(name):
    machine, _, code = kernel_loop(name)
    timeline = steady_state(machine, code)
    assert timeline.cycles == CYCLES[name]
    idle = [slot for stall in timeline.stalls for slot in range(stall.start, stall.start + stall.cycles)]
    issued = [
        slot
        for slot, each in zip(timeline.slots, code, strict=True)
        if each.traits.isdisjoint({"nop", "mark"}) and each.opcode != "s_branch"
    ]
    assert sorted(idle + issued) == list(range(len(idle + issued)))
    assert len(idle + issued) == timeline.cycles


@pytest.mark.parametrize(
    ("cpu", "second", "slot", "cause"),
    [
        ("gfx942", MFMA, 8, "matrix"),
        ("gfx942", PACKED, 10, "shadow"),
        ("gfx942", "v_dot4_i32_i8 v30, v31, v32, v30", 10, "shadow"),
        ("gfx950", PACKED, 10, "shadow"),
    ],
)
def test_what_an_mfma_delays(cpu, second, slot, cause):
    timeline = once(cpu, MFMA, second)
    assert timeline.slots == (0, slot)
    assert timeline.stalls == (Stall(1, 1, slot - 1, cause, blocker=0),)


@pytest.mark.parametrize(
    ("cpu", "first", "second", "slot", "cause"),
    [
        ("gfx950", WIDE_MFMA, ADD, 2, "valu"),
        ("gfx950", WIDE_MFMA, READ, 2, "gap"),
        ("gfx950", WIDE_MFMA, PACKED, 11, "shadow"),
        ("gfx950", MFMA, ADD, 1, None),
        ("gfx90a", MFMA, PACKED, 1, None),
        ("gfx942", ADD, READ, 3, "gap"),
        ("gfx942", ADD, LOAD, 3, "gap"),
        ("gfx942", ADD, SALU, 1, None),
        ("gfx942", "v_cmp_lt_i32 vcc, v1, v2", SALU, 5, "gap"),
        ("gfx942", "v_readfirstlane_b32 s9, v2", SALU, 5, "gap"),
        ("gfx942", SALU, LOAD, 2, "gap"),
        ("gfx942", SALU, READ, 1, None),
        ("gfx942", "v_exp_f32 v1, v2", SALU, 4, "hold"),
        ("gfx950", "v_exp_f32 v1, v2", READ, 4, "gap"),
        ("gfx942", "ds_write_b32 v1, v2", SALU, 2, "hold"),
        ("gfx950", "ds_write2_b32 v1, v2, v2 offset1:1", SALU, 3, "hold"),
        ("gfx950", "ds_write_b128 v1, v[4:7]", SALU, 5, "hold"),
        ("gfx950", "ds_bpermute_b32 v1, v2, v3", SALU, 2, "hold"),
        ("gfx942", "s_barrier", SALU, 2, "barrier"),
    ],
)
def test_the_least_gaps_are_those_of_the_traces(cpu, first, second, slot, cause):
    timeline = once(cpu, first, second)
    assert timeline.slots == (0, slot)
    assert (timeline.stalls[-1].cause if timeline.stalls else None) == cause


def test_a_scaled_mfma_starts_late_in_an_idle_pipe():
    scaled = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[8:15], v[16:23], v[0:3], v24, v25"
    assert once("gfx950", *[scaled] * 3).slots == (0, 9, 17)


@pytest.mark.parametrize(
    ("cpu", "access", "clocks"),
    [
        ("gfx942", "ds_read_b64 v[0:1], v9", 56),
        ("gfx950", "ds_read_b64 v[0:1], v9", 48),
        ("gfx950", "ds_read_b64_tr_b16 v[0:1], v9", 52),
        ("gfx950", "ds_read_b128 v[0:3], v9", 52),
        ("gfx950", "ds_write_b64 v9, v[0:1]", 60),
        ("gfx942", LOAD, 1240),
        ("gfx950", LOAD, 640),
        ("gfx942", "scratch_load_dword v0, off, off offset:8", 200),
        ("gfx90a", "buffer_load_dword v0, off, s[0:3], 0 offset:8", 200),
        ("gfx90a", "buffer_load_dword v0, v1, s[0:3], 0 offen", 800),
    ],
)
def test_an_access_takes_the_latency_of_its_kind(cpu, access, clocks):
    assert 4 * once(cpu, access, "s_waitcnt vmcnt(0) lgkmcnt(0)").cycles == clocks


def test_a_scalar_load_may_pass_an_lds_access():
    wide = ["ds_read_b128 v[0:3], v9"] * 4
    (stall,) = once("gfx942", *wide, "s_load_dword s0, s[2:3], 0", "s_waitcnt lgkmcnt(3)").stalls
    assert stall.start + stall.cycles == 4 + 16 and once("gfx942", *wide, "s_waitcnt lgkmcnt(0)").cycles == 28


def test_stores_that_nothing_waits_for_are_held_to_the_bytes_in_flight():
    timeline = looped("gfx942", "global_store_dwordx4 v[0:1], v[4:7], off", "s_branch top")
    assert timeline.cycles == ceil(310 / 32)


def test_a_loop_of_many_blocks_pays_for_the_branches_that_it_takes():
    lines = ["top:", "s_cbranch_scc0 skip", *[ADD] * 20, "skip:", "s_cbranch_vccz top", "s_endpgm"]
    machine, (function,) = load_machine("gfx942"), read_program("\n".join(lines)).functions
    sites = [Site(machine, function, trip) for trip in ((0, 1, 2), (0, 2))]
    assert [steady_state(machine, site.code, taken_branches(site)).cycles for site in sites] == [26, 10]


def test_a_block_ends_when_its_pipes_are_free():
    timeline = once("gfx942", MFMA, ADD, "s_nop 2")
    assert (timeline.cycles, timeline.slots, timeline.mfma_percent) == (8, (0, 1, 2), 100)
    assert timeline.stalls == (Stall(2, 2, 3, "nop"),)
    assert straight_line(load_machine("gfx942"), []).cycles == 0


def test_a_wait_names_the_load_that_it_waits_for():
    loads = [f"ds_read_b32 v{number}, v9" for number in range(3)]
    timeline = once("gfx90a", *loads, "s_waitcnt vmcnt(0) lgkmcnt(1)", ADD)
    assert timeline.stalls == (Stall(3, 4, 10, "wait", blocker=1, counter="lgkmcnt"),)
    assert timeline.slots[-1] == 1 + 13


def test_a_load_waited_for_two_iterations_later_shares_its_latency_among_three():
    timeline = looped("gfx90a", LOAD, "s_waitcnt vmcnt(2)", "s_branch top")
    assert timeline.cycles == (200 + 5 + 2) // 3


def test_an_iteration_pays_for_one_branch():
    assert looped("gfx942", ADD, "s_cbranch_scc1 top", "s_branch top").cycles == 1 + 5
    assert looped("gfx942", ADD, "s_branch top").cycles == 1 + 5
