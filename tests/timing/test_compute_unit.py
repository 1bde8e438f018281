from collections import Counter

import numpy as np
import pytest
from random_code import random_code
from snippets import decoded, kernel_loop

from shadowfill.ir.errors import InputError
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.timing import simulator as core
from shadowfill.timing.compute_unit import QUICK, ComputeUnit, Effort
from shadowfill.timing.launch import Launch
from shadowfill.timing.one_wave import steady_state
from shadowfill.timing.profile import profile
from shadowfill.timing.rows import AccessSpread, encode_loop, nop_row, row_of, wait_row

MFMA = "v_mfma_f32_32x32x8_f16 v[0:15], v[20:21], v[22:23], v[0:15]"
ADD = "v_add_f32 v30, v31, v32"
LOAD = "global_load_dwordx4 v[40:43], v[32:33], off"
LAUNCHES = [
    Launch(1, 4),
    Launch(2, 4),
    Launch(2, 8, 1),
    Launch(3, 2),
    Launch(2, 6),
    Launch(4, 8, 1),
    Launch(2, 1),
]


def unit_and_rows(lines, launch, cpu="gfx942", spreads=None):
    machine = load_machine(cpu)
    return ComputeUnit(machine, launch), encode_loop(machine, decoded(machine, *lines), spreads=spreads)


def slots(*arguments, **keywords):
    unit, rows = unit_and_rows(*arguments, **keywords)
    return unit.clocks(rows) / 4


def test_waves_that_share_nothing_run_as_one_alone():
    machine, _, code = kernel_loop("mfma_pk_mix.gfx942")
    assert (
        ComputeUnit(machine, Launch()).clocks(encode_loop(machine, code))
        == 4 * steady_state(machine, code).cycles
    )


def test_waves_hide_latency_until_the_matrix_pipe_is_full():
    lines = ["global_load_dword v30, v[32:33], off", "s_waitcnt vmcnt(0)", *[MFMA] * 6]
    assert slots(lines, Launch(1, memory_latency=400)) == 100 + 41
    assert slots(lines, Launch(2, memory_latency=400)) == pytest.approx(141, rel=0.02)
    assert slots(lines, Launch(8, memory_latency=400)) == pytest.approx(8 * 48, rel=0.02)


def test_a_skew_of_one_barrier_overlaps_the_halves_of_a_workgroup():
    lines = ["s_barrier", *[MFMA] * 8, "s_barrier", *["v_max_f32 v30, v31, v32"] * 56]
    assert slots(lines, Launch(2, 8)) > 1.6 * slots(lines, Launch(2, 8, barrier_skew=1))
    assert slots([MFMA], Launch(2, 8, barrier_skew=1)) == 16


@pytest.mark.parametrize(
    ("cpu", "access", "conflict", "each"),
    [
        ("gfx942", "ds_read_b128 v[0:3], v9", 1, 8),
        ("gfx950", "ds_read_b128 v[0:3], v9", 1, 4),
        ("gfx950", "ds_read_b128 v[0:3], v9", 2, 8),
        ("gfx942", "ds_write_b128 v9, v[0:3]", 1, 10),
    ],
)
def test_two_simds_share_an_lds_port(cpu, access, conflict, each):
    spreads = dict.fromkeys(range(4), AccessSpread(conflict=conflict))
    lines = [*[access] * 4, "s_waitcnt lgkmcnt(0)"]
    assert slots(lines, Launch(4), cpu, spreads) == pytest.approx(4 * 4 * each, rel=0.02)


def test_simds_take_turns_at_a_full_port():
    unit, rows = unit_and_rows(
        ["s_barrier", *["ds_read_b64 v[0:1], v9"] * 24, "s_waitcnt lgkmcnt(0)"], Launch()
    )
    assert profile(unit, rows).gaps[12:24] == pytest.approx([16] * 12)


def test_a_burst_of_loads_stalls_where_spread_ones_do_not():
    mfma = "v_mfma_f32_16x16x32_bf16 a[0:3], v[0:3], v[4:7], a[0:3]"
    burst = slots(["s_barrier", *[LOAD] * 16, *[mfma] * 128], Launch(), "gfx950")
    spread = slots(["s_barrier", *[LOAD, *[mfma] * 8] * 16], Launch(), "gfx950")
    assert spread == pytest.approx(512, rel=0.01) and 1.4 < burst / spread < 1.6


def test_a_scattered_load_holds_the_path_for_its_lines():
    def cost(**spreads):
        return slots(
            [LOAD, "s_waitcnt vmcnt(0)"], Launch(8, memory_latency=800), spreads={0: AccessSpread(**spreads)}
        )

    assert [cost(), cost(lines=64)] == pytest.approx([200, 32 * 16], rel=0.02)


def test_a_spill_reload_returns_behind_the_stream_of_another_wave():
    reload = ["scratch_load_dword v0, off, off", "s_waitcnt vmcnt(0)"]
    unit, rows = unit_and_rows(
        ["s_barrier", *reload, "s_barrier", LOAD, "s_waitcnt vmcnt(0)"], Launch(2, 8, 1)
    )
    trace = profile(unit, rows).trace
    reloads = trace[trace[:, core.ROW] == 1]
    assert (reloads[:, core.COMPLETED] - reloads[:, core.ISSUED]).max() >= 310


@pytest.mark.parametrize(
    ("cpu", "op", "each"),
    [
        ("gfx942", ADD, 1),
        ("gfx942", "v_max_f32 v30, v31, v32", 2),
        ("gfx942", "v_add_f32 v30, s1, v32", 2),
        ("gfx90a", ADD, 2),
    ],
)
def test_two_waves_share_a_valu_slot_only_with_a_simple_op(cpu, op, each):
    assert slots([op] * 20, Launch(2), cpu) == pytest.approx(20 * each, rel=0.02)


def test_a_younger_waves_mfma_goes_before_an_older_waves_valu_op():
    lines = ["s_barrier", *[MFMA] * 8, "s_barrier", *["v_max_f32 v30, v31, v32"] * 56]
    assert slots(lines, Launch(2, 8, barrier_skew=1)) == pytest.approx(2 * 64, rel=0.05)


def test_priority_goes_before_age():
    unit, rows = unit_and_rows([*[MFMA] * 4, "s_setprio 1", *[MFMA] * 4, "s_setprio 0"], Launch(2, 8))

    def first_mfma_of_the_younger_wave(rows):
        trace = unit.run(rows, 0, Effort((0,), 4, 1), traced=True).trace
        return trace[(trace[:, core.WAVE] == 4) & (trace[:, core.COMPLETED] > 0), core.ISSUED].tolist()[:1]

    assert first_mfma_of_the_younger_wave(rows) == []
    assert first_mfma_of_the_younger_wave(np.roll(rows, -4, axis=0)) == [4 * 8 + 1]


def test_rows_made_by_hand_are_those_of_the_text():
    machine = load_machine("gfx942")
    wait, nop = (row_of(machine, each) for each in decoded(machine, "s_waitcnt vmcnt(3)", "s_nop 4"))
    assert (wait.tolist(), nop.tolist()) == (wait_row(vmcnt=3).tolist(), nop_row(5).tolist())


@pytest.mark.parametrize("launch", LAUNCHES)
def test_no_run_breaks_a_rule_of_the_shared_units(launch):
    machine = load_machine("gfx950")
    unit = ComputeUnit(machine, launch)
    for seed in range(25):
        rows = encode_loop(machine, random_code(machine, seed, is_loop=True))
        trace = unit.run(rows, 0.7, Effort((0.7,), 4, 1), traced=True).trace
        own, simd, issued = rows[trace[:, core.ROW]], trace[:, core.WAVE] % 4, trace[:, core.ISSUED]
        for port, sharing, column in ((core.MATRIX, simd, core.PASSES), (core.LDS, simd // 2, core.HOLD)):
            for one in set(sharing):
                mine = (own[:, core.PORT] == port) & (sharing == one)
                assert (np.diff(issued[mine]) >= own[mine, column][:-1]).all(), seed
        # SIMDs run ahead of each other, yet each goes forward in time, and so do all shared accesses.
        for mine in (*(simd == one for one in range(4)), own[:, core.PORT] >= core.BARRIER):
            assert (np.diff(issued[mine]) >= 0).all(), seed
        vector = own[:, core.VALU] > 0
        assert max(Counter(zip(simd[vector], issued[vector], strict=True)).values(), default=0) <= 2


@pytest.mark.parametrize("launch", [Launch(1, 4), Launch(2, 8, 1), Launch(2, 6)])
def test_a_state_that_repeats_gives_the_rate_of_a_long_run(launch):
    machine, repeated = load_machine("gfx942"), 0
    unit = ComputeUnit(machine, launch)
    for seed in range(25):
        rows = encode_loop(machine, random_code(machine, seed, is_loop=True))
        run = unit.run(rows, 0, Effort((0,), 20, 2))
        if run.period:
            trace = unit.run(rows, 0, Effort((0,), 200, 2), traced=True).trace
            ends = np.sort(trace[trace[:, core.ROW] == len(rows) - 1, core.ISSUED])
            first = 30 * unit.waves
            last = first + 150 * unit.waves // run.period * run.period
            assert (ends[last] - ends[first]) * unit.waves / (last - first) == pytest.approx(run.slots), seed
            repeated += 1
    assert repeated >= 15


@pytest.mark.parametrize("name", ["attn_fwd_d64.gfx942", "gemm_fp8_blockscale.gfx950"])
def test_the_figure_hardly_depends_on_effort_folding_or_where_the_loop_is_cut(name):
    machine, _, code = kernel_loop(name)
    unit, rows = ComputeUnit(machine, Launch(2, 4)), encode_loop(machine, code)
    figures = [unit.clocks(np.roll(rows, cut, axis=0)) for cut in (0, 90, 180)]
    figures += [unit.clocks(rows, QUICK), 4 * unit.run(rows, 0.7, Effort((0.7,), 30, 5), traced=True).slots]
    assert max(figures) < 1.04 * min(figures)


@pytest.mark.parametrize("launch", LAUNCHES)
def test_a_profile_accounts_for_every_clock(launch):
    machine, _, code = kernel_loop("attn_fwd_d64.gfx942")
    unit, rows = ComputeUnit(machine, launch), encode_loop(machine, code)
    spent = profile(unit, rows)
    issuing = 4 * np.count_nonzero(rows[:, core.HOLD] * (1 - rows[:, core.IS_NOP]))
    assert spent.gaps.sum() == pytest.approx(spent.clocks)
    assert sum(each.sum() for each in spent.stalls.values()) + issuing == pytest.approx(
        spent.clocks, rel=0.02
    )
    assert 0 < max(spent.busy.values()) <= 1


def test_a_unit_of_too_many_waves_is_refused():
    with pytest.raises(InputError, match="cannot be timed"):
        ComputeUnit(load_machine("gfx942"), Launch(2000))
