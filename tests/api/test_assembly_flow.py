"""`solve` and `analyze` on AMDGPU assembly, with LLVM as the judge of what is written."""

import re
import threading
from itertools import count
from math import ceil

import pytest
from snippets import KERNELS

import shadowfill
from shadowfill.flows.amdgpu import rewriting
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.toolchain.assembler import assemble
from shadowfill.toolchain.hazard_judge import new_complaints

GEMM, STREAM = "gemm_i8_128x128x128_m16.gfx950", "mfma_stream_f16.gfx90a"
IN_PLACE = {"max_stages": 1, "keep_registers": True}


@pytest.fixture
def solved(tmp_path):
    """The result, once llvm-mc, llc and `verify` have had their say. Time never cuts the search short."""

    def solve(name, **options):
        given, output = KERNELS / f"{name}.s", tmp_path / "out.s"
        result = shadowfill.solve(given, output, **{"workers": 1, "time_limit": 600, **options})
        chip = name.rpartition(".")[2]
        for text in (result.text, *result.candidates):
            assemble(text, chip)
            assert new_complaints(given.read_text(), text, chip) == []
        assert shadowfill.verify(given, output).verdict == "ok"
        return result

    return solve


def stopping_at(cycles):
    """Options that end the search as Ctrl-C would, once it has come down to so many cycles."""
    stop = threading.Event()
    return {"stop": stop, "listener": lambda news: news.cycles and news.cycles <= cycles and stop.set()}


def test_a_reordering_is_proved_and_touches_nothing_outside_the_loop(solved):
    result = solved(GEMM, **IN_PLACE)
    (loop,) = result.loops
    assert (loop.status, loop.baseline_cycles, loop.cycles, loop.stages) == ("optimal", 191, 182, 1)
    head, _, rest = (KERNELS / f"{GEMM}.s").read_text().partition(f"\n{loop.label}:")
    assert result.text.startswith(head)
    assert result.text.endswith(rest.partition(f" {loop.label}\n")[2])


def test_overlapping_iterations_saturates_the_matrix_pipe_at_the_same_occupancy(solved):
    (loop,) = solved(GEMM).loops
    assert (loop.status, loop.cycles, loop.stages) == ("optimal", 128, 2)
    assert "matrix pipe" in loop.limited_by
    facts = loop.details
    assert (facts["mfma_percent"], facts["waves"]) == (100, facts["baseline_waves"])
    assert facts["wins_from_trips"] >= 1
    for condition in ("half_latency", "double_latency", "shared_simd"):
        assert facts[condition]["cycles"] <= facts[condition]["baseline_cycles"]


def test_an_unrolled_kernel_declares_the_registers_that_it_names(solved, tmp_path):
    result = solved(STREAM)
    (loop,), (again,) = result.loops, shadowfill.analyze(tmp_path / "out.s").loops
    assert (loop.status, loop.unroll) == ("optimal", 3)
    assert (again.label, ceil(again.cycles / 3)) == (loop.label, loop.cycles)
    (function,) = read_program(result.text).functions
    named = (name for one in function.instructions() for op in one.operands for name in op.registers)
    highest = max(int(name[1:]) for name in named if re.fullmatch(r"v\d+", name))
    old, new = (
        int(re.search(r"\.vgpr_count:\s+(\d+)", text)[1])
        for text in ((KERNELS / f"{STREAM}.s").read_text(), result.text)
    )
    assert old < new == int(re.search(r"\.amdhsa_next_free_vgpr (\d+)", result.text)[1]) > highest


def test_attention_near_its_register_limit_is_pipelined_and_ctrl_c_keeps_the_result(solved):
    (loop,) = solved("attn_fwd_d128_bf16.gfx950", **stopping_at(375)).loops
    assert loop.lower_bound <= loop.cycles <= 375
    assert (loop.status, loop.stages) == ("feasible", 2)
    assert all(loop.pressure[name] <= limit for name, limit in loop.limits.items())


def test_packed_ops_are_split_where_other_waves_would_hold_them_up(solved):
    (loop,) = solved("gemm_fp8_blockscale.gfx950", **IN_PLACE, **stopping_at(300)).loops
    assert loop.cycles <= 300
    assert "slower than the input when the kernel's waves share a SIMD" in loop.reason
    assert loop.details["shared_simd"]["cycles"] <= loop.details["shared_simd"]["baseline_cycles"]


def test_a_loop_of_several_blocks_is_scheduled_block_by_block(solved):
    (loop,) = solved("dot4_i8_branchy.gfx942", **IN_PLACE).loops
    assert loop.details["blocks"] > 1
    assert loop.cycles < loop.baseline_cycles


@pytest.mark.parametrize("scheduler", ["list", "ims", "sms"])
def test_a_heuristic_is_written_out_and_judged_alike(solved, scheduler):
    (loop,) = solved(STREAM, scheduler=scheduler).loops
    assert loop.lower_bound <= loop.cycles <= loop.baseline_cycles
    assert loop.details["heuristics"][scheduler] >= loop.cycles


def test_candidates_differ_and_each_is_checked(solved, tmp_path):
    result = solved(GEMM, candidates=3, **IN_PLACE)
    files = [tmp_path / name for name in ("out.s", "out.2.s", "out.3.s")]
    assert len({file.read_text() for file in files}) == 3
    assert {shadowfill.verify(KERNELS / f"{GEMM}.s", file).verdict for file in files} == {"ok"}
    assert result.loops[0].details["candidates"] == [182] * 3


def test_a_tighter_limit_costs_cycles_and_is_kept(solved):
    given = shadowfill.analyze(KERNELS / f"{STREAM}.s").loops[0].pressure["vector"]
    (loop,) = solved(STREAM, limits={"vector": given + 4}, **stopping_at(100)).loops
    assert loop.pressure["vector"] <= given + 4
    assert loop.cycles >= loop.lower_bound > 36


def test_a_limit_that_no_schedule_meets_names_its_set_and_writes_nothing(tmp_path):
    result = shadowfill.solve(KERNELS / f"{STREAM}.s", tmp_path / "out.s", limits={"vector": 4}, workers=1)
    assert (result.exit_status, result.loops[0].details["too_small"]) == (1, ["vector"])
    assert not (tmp_path / "out.s").exists()


def test_an_occupancy_that_the_kernel_does_not_reach_is_not_claimed():
    given = KERNELS / "gemm_f32_64x64x32_m32.gfx90a.s"
    (loop,) = shadowfill.solve(given, scheduler="list", occupancy=3, lds_bytes=32768, time_limit=600).loops
    assert loop.details["waves"] == 1
    assert loop.notes[-1].startswith("occupancy stays at 1")


def test_one_seed_gives_the_same_file_twice(solved):
    assert solved(STREAM, seed=3).text == solved(STREAM, seed=3).text


def test_what_the_checker_refuses_is_not_written(monkeypatch):
    write, serial = rewriting.write, count()

    def miswrite(*arguments):
        return write(*arguments).replace("v_pk_mul_f32", "v_pk_add_f32") + f"; {next(serial)}\n"

    monkeypatch.setattr(rewriting, "write", miswrite)
    given = KERNELS / "attn_fwd_d64.gfx942.s"
    result = shadowfill.solve(given, scheduler="list", time_limit=600, **IN_PLACE)
    assert result.text == given.read_text()
    assert "the checker did not pass it" in result.loops[0].reason


def test_tritons_raw_output_keeps_its_source_lines():
    given = KERNELS.parents[1] / "tests/data/triton_raw/gemm_f32_64x64x32_m32.gfx90a.s"

    def places_of_mfmas(text):
        place, places = (), set()
        for line in text.splitlines():
            place = line.split()[1:4] if line.strip().startswith(".loc") else place
            places |= {tuple(place)} if line.strip().startswith("v_mfma") else set()
        return places

    result = shadowfill.solve(given, workers=1, time_limit=600, **IN_PLACE)
    assert result.text != given.read_text()
    assert places_of_mfmas(result.text) == places_of_mfmas(given.read_text())
    assemble(result.text, "gfx90a")
