import pytest
from snippets import decoded, kernel_loop

from shadowfill.oracle.waves import shared_simd
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.timing.one_wave import steady_state

MFMA = "v_mfma_f32_32x32x8_f16 v[0:15], v[20:21], v[22:23], v[0:15]"


def cycles(lines, waves, workgroup_waves=4, cpu="gfx942"):
    return shared_simd(load_machine(cpu), decoded(load_machine(cpu), *lines), waves, workgroup_waves)


@pytest.mark.parametrize("name", ["mfma_pk_mix.gfx942", "softmax_stats.gfx942", "poly_pk_f32.gfx950"])
def test_a_lone_wave_without_lds_runs_as_in_the_simulator(name):
    machine, _, code = kernel_loop(name)
    assert shared_simd(machine, code, 1, 4) == steady_state(machine, code).cycles


def test_waves_hide_latency_until_the_matrix_pipe_is_full():
    lines = ["global_load_dword v30, v[32:33], off", "s_waitcnt vmcnt(0)", MFMA, MFMA, MFMA]
    assert cycles(lines, 1) == 97
    assert cycles(lines, 2) == pytest.approx(97 / 2, rel=0.02)
    assert cycles(lines, 8) == pytest.approx(24, rel=0.02)


def test_a_barrier_keeps_one_workgroups_waves_from_overlapping():
    lines = ["s_barrier", *[MFMA] * 8, "s_barrier", *["v_add_f32 v30, v31, v32"] * 64]
    assert cycles(lines, 2, workgroup_waves=8) > 1.3 * cycles(lines, 2, workgroup_waves=4)


@pytest.mark.parametrize(
    ("cpu", "access", "slots"),
    [
        ("gfx942", "ds_read_b128 v[0:3], v9", 8),
        ("gfx950", "ds_read_b128 v[0:3], v9", 4),
        ("gfx942", "ds_write_b128 v9, v[0:3]", 10),
    ],
)
def test_lds_bandwidth_limits_all_simds_together(cpu, access, slots):
    lines = [*[access] * 4, "s_waitcnt lgkmcnt(0)"]
    assert cycles(lines, 4, cpu=cpu) == pytest.approx(4 * slots, rel=0.02)


def test_the_figure_hardly_depends_on_where_the_loop_is_cut():
    machine, _, code = kernel_loop("attn_fwd_d64.gfx942")
    figures = [shared_simd(machine, code[cut:] + code[:cut], 2, 4) for cut in (0, 90, 180)]
    assert max(figures) < 1.02 * min(figures)
