"""`solve` and `analyze` on AMDGPU assembly, with LLVM as the judge of what is written."""

import re
import threading
from itertools import combinations, count, zip_longest
from math import ceil

import pytest
from snippets import KERNELS, kernel_text

import shadowfill
from shadowfill.flows.amdgpu import rewriting
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.toolchain.assembler import assemble
from shadowfill.toolchain.hazard_judge import new_complaints

GEMM, STREAM = "gemm_i8_128x128x128_m16.gfx950", "mfma_stream_f16.gfx90a"
STREAM_OF_ONE, GEMM_LAUNCH = {"objective": "wave", "engines": "local"}, {"lds_bytes": 101312}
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


def stopping_at_first(figure="clocks", gain=1.0):
    """Options that end the search as Ctrl-C would, once it has gained so much."""
    stop, heard = threading.Event(), []

    def listen(news):
        heard.extend(filter(None, [getattr(news, figure)]))
        if heard and heard[0] > gain * heard[-1]:
            stop.set()

    return {"stop": stop, "listener": listen}


def test_a_reordering_is_proved_and_touches_nothing_outside_the_loop(solved):
    name = "gemm_fp8_128x128x128_m32.gfx942"
    result = solved(name, objective="wave", no_remove=["all"], **IN_PLACE)
    (loop,) = result.loops
    assert (loop.status, loop.stages) == ("optimal", 1)
    assert loop.cycles < loop.baseline_cycles
    head, _, rest = (KERNELS / f"{name}.s").read_text().partition(f"\n{loop.label}:")
    assert result.text.startswith(head)
    assert result.text.endswith(rest.partition(f" {loop.label}\n")[2])


def test_overlapping_iterations_reaches_the_units_bound_at_the_same_occupancy(solved):
    (loop,) = solved(GEMM, **GEMM_LAUNCH).loops
    unit = loop.compute_unit
    assert loop.stages > 1
    assert unit["clocks"] <= 1.01 * unit["lower_bound"] < unit["baseline_clocks"] / 1.5
    assert unit["waves_per_simd"] == unit["baseline_waves_per_simd"]
    assert loop.details["wins_from_trips"] >= 1
    assert all(each["speedup"] >= 1 for each in unit["latencies"])
    assert loop.details["schedule_by"] in {each["name"] for each in loop.details["engines"] if each["runs"]}


def test_an_unrolled_kernel_declares_the_registers_that_it_names(solved, tmp_path):
    result = solved(STREAM, **STREAM_OF_ONE)
    (loop,), (again,) = result.loops, shadowfill.analyze(tmp_path / "out.s").loops
    assert loop.unroll == 3
    assert (again.label, ceil(again.cycles / 3)) == (loop.label, loop.cycles)
    (function,) = read_program(result.text).functions
    named = (name for one in function.instructions() for op in one.operands for name in op.registers)
    highest = max(int(name[1:]) for name in named if re.fullmatch(r"v\d+", name))
    old, new = (
        int(re.search(r"\.vgpr_count:\s+(\d+)", text)[1])
        for text in ((KERNELS / f"{STREAM}.s").read_text(), result.text)
    )
    assert old < new == int(re.search(r"\.amdhsa_next_free_vgpr (\d+)", result.text)[1]) > highest


def test_attention_near_its_register_limit_gains_and_ctrl_c_keeps_the_result(solved):
    (loop,) = solved("attn_fwd_d128_bf16.gfx950", lds_bytes=68016, **stopping_at_first(gain=1.03)).loops
    assert loop.compute_unit["speedup"] > 1.03
    assert loop.status == "feasible"
    assert all(loop.pressure[name] <= limit for name, limit in loop.limits.items())


def test_packed_ops_are_split_to_fit_the_shadows(solved):
    name = "mfma_pk_mix.gfx942"
    result = solved(name, **IN_PLACE)
    assert result.text.count("v_pk_") < (KERNELS / f"{name}.s").read_text().count("v_pk_")
    assert result.loops[0].compute_unit["mfma_percent"] == 100


@pytest.mark.parametrize("scheduler", ["list", "ims", "sms"])
def test_a_heuristic_is_written_out_and_judged_alike(solved, scheduler):
    (loop,) = solved(STREAM, scheduler=scheduler, objective="wave").loops
    assert loop.lower_bound <= loop.cycles <= loop.baseline_cycles
    assert loop.details["heuristics"][scheduler] == loop.cycles


def test_candidates_differ_in_more_than_a_few_swaps_and_each_is_checked(solved, tmp_path):
    solved(GEMM, candidates=3, engines="local", **GEMM_LAUNCH)
    files = [tmp_path / name for name in ("out.s", "out.2.s", "out.3.s")]
    assert {shadowfill.verify(KERNELS / f"{GEMM}.s", file).verdict for file in files} == {"ok"}
    bodies = [file.read_text().partition("\n.LBB0_5:")[2].partition(" .LBB0_5\n")[0] for file in files]
    for one, other in combinations((re.findall(r"^\s+([a-z]\w+)", body, re.M) for body in bodies), 2):
        assert sum(first != second for first, second in zip_longest(one, other)) > len(one) / 4


def test_a_tighter_limit_costs_cycles_and_is_kept(solved):
    (given,) = shadowfill.analyze(KERNELS / f"{STREAM}.s").loops
    limit = given.pressure["vector"] + 4
    (loop,) = solved(STREAM, limits={"vector": limit}, **STREAM_OF_ONE).loops
    assert loop.pressure["vector"] <= limit
    assert loop.cycles >= loop.lower_bound > given.lower_bound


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
    assert len({solved(STREAM, seed=3, **STREAM_OF_ONE).text for _ in range(2)}) == 1


def test_what_the_checker_refuses_is_not_written(monkeypatch):
    write, serial = rewriting.write, count()

    def miswrite(*arguments):
        return write(*arguments).replace("v_pk_mul_f32", "v_pk_add_f32") + f"; {next(serial)}\n"

    monkeypatch.setattr(rewriting, "write", miswrite)
    given = KERNELS / "attn_fwd_d64.gfx942.s"
    result = shadowfill.solve(given, scheduler="list", objective="wave", time_limit=600, **IN_PLACE)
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

    result = shadowfill.solve(given, workers=1, time_limit=600, **IN_PLACE, **stopping_at_first())
    assert result.text != given.read_text()
    assert places_of_mfmas(result.text) == places_of_mfmas(given.read_text())
    assemble(result.text, "gfx90a")


@pytest.mark.parametrize("name", [STREAM, "dot4_i8_branchy.gfx942"])
def test_a_source_file_is_named_before_the_code_that_moves_up_from_it(name, tmp_path):
    numbers = count(1)

    def with_own_file(instruction):
        number = next(numbers)
        return f'\t.file {number} "k{number}.py"\n\t.loc {number} 1 0\n{instruction[0]}'

    given = tmp_path / "k.s"
    given.write_text(re.sub(r"(?m)^\t[a-z]+_\w+", with_own_file, kernel_text(name)))
    options = {"max_stages": 2, "workers": 1, "time_limit": 600, **STREAM_OF_ONE}
    result = shadowfill.solve(given, **options, **stopping_at_first("cycles", 1.3))
    assert result.loops[0].stages == 2 and "checker" not in str(result.loops[0].notes)
    assemble(result.text, name.rpartition(".")[2])
