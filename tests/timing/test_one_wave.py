import csv

import pytest
from snippets import KERNELS, decoded, kernel_loop

from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.timing.one_wave import Stall, steady_state, straight_line

with (KERNELS / "cycles.tsv").open() as file:
    CYCLES = {row["name"]: int(row["cycles"]) for row in csv.DictReader(file, delimiter="\t")}

MFMA = "v_mfma_f32_32x32x8_f16 v[0:15], v[20:21], v[22:23], v[0:15]"
ADD = "v_add_f32 v30, v31, v32"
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
    assert sorted(idle + issued) == list(range(timeline.cycles))


@pytest.mark.parametrize(
    ("cpu", "second", "slot", "cause"),
    [
        ("gfx942", MFMA, 8, "matrix"),
        ("gfx950", ADD, 2, "valu"),
        ("gfx942", PACKED, 8, "shadow"),
        ("gfx950", PACKED, 11, "shadow"),
    ],
)
def test_what_an_mfma_delays(cpu, second, slot, cause):
    timeline = once(cpu, MFMA, second)
    assert timeline.slots == (0, slot)
    assert timeline.stalls == (Stall(1, 1, slot - 1, cause, blocker=0),)


def test_a_block_ends_when_its_pipes_are_free():
    timeline = once("gfx942", MFMA, ADD, "s_nop 2")
    assert (timeline.cycles, timeline.slots, timeline.mfma_percent) == (8, (0, 1, 2), 100)
    assert timeline.stalls == (Stall(2, 2, 3, "nop"),)
    assert straight_line(load_machine("gfx942"), []).cycles == 0


def test_a_wait_names_the_load_that_it_waits_for():
    loads = [f"ds_read_b32 v{number}, v9" for number in range(3)]
    timeline = once("gfx90a", *loads, "s_waitcnt vmcnt(0) lgkmcnt(1)", ADD)
    assert timeline.stalls == (Stall(3, 4, 13, "wait", blocker=1, counter="lgkmcnt"),)
    assert timeline.slots[-1] == 1 + 16


def test_a_load_waited_for_two_iterations_later_shares_its_latency_among_three():
    timeline = looped("gfx942", "global_load_dword v0, v[2:3], off", "s_waitcnt vmcnt(2)", "s_branch top")
    assert timeline.cycles == (80 + 1) // 3


def test_an_iteration_pays_for_one_branch():
    assert looped("gfx942", ADD, "s_cbranch_scc1 top", "s_branch top").cycles == 2
    assert looped("gfx942", ADD, "s_branch top").cycles == 2
