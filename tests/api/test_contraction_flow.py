import re
from pathlib import Path

import pytest
from contractions import loop_of

import shadowfill
from shadowfill.toolchain.assembler import assemble
from shadowfill.toolchain.programs import find, run

UNFUSED = Path(__file__).parents[1] / "data" / "unfused.c"
FUSED = re.compile(r"v_(pk_)?(fma|ma[dc])\w*_f\d\d")


def compiled(type_, cpu="gfx942", *flags):
    target = ["--target=amdgcn-amd-amdhsa", f"-mcpu={cpu}", "-nogpulib", f"-DTYPE={type_}"]
    return run(
        [find("clang"), *target, "-O2", "-ffp-contract=off", *flags, "-S", str(UNFUSED), "-o", "-"]
    ).stdout


@pytest.fixture
def solved(tmp_path):
    """The loop's result, the new text, and whether that is bit for bit what the old computed."""

    def solve(text, **options):
        before, after = tmp_path / "before.s", tmp_path / "after.s"
        before.write_text(text)
        cpu = options.setdefault("mcpu", "gfx942")
        (loop,) = shadowfill.solve(
            before, after, workers=1, objective="wave", max_stages=1, time_limit=600, **options
        ).loops
        assemble(after.read_text(), cpu)
        return loop, after.read_text(), shadowfill.verify(before, after, mcpu=cpu).verdict == "ok"

    return solve


@pytest.mark.parametrize("type_", ["float", "double", "_Float16", "f32x2", "f16x2"])
def test_fast_gains_on_clangs_code_and_off_changes_no_bit(solved, type_):
    exact, text, is_exact = solved(compiled(type_))
    assert is_exact
    assert not FUSED.search(text)
    fast, text, is_exact = solved(compiled(type_), fp_contract="fast")
    assert not is_exact
    assert len(re.findall(r"v_(pk_)?mul_f", text)) == 1  # two products meet in one subtraction
    assert fast.status == "optimal"
    assert fast.cycles <= exact.cycles - 2


def test_a_mad_needs_no_permission_where_denormals_are_flushed(solved):
    text = compiled("float", "gfx90a").replace("float_denorm_mode_32 3", "float_denorm_mode_32 0")
    loop, text, is_exact = solved(text, mcpu="gfx90a")
    assert is_exact
    assert "v_mad_f32" in text
    assert loop.cycles < loop.baseline_cycles


def test_the_solver_removes_a_multiply_that_the_greedy_combine_keeps(solved):
    text = loop_of(
        "v_mul_f32 v4, v8, v9",
        "v_mul_f32 v5, v10, v11",
        "v_add_f32 v0, v4, v5",
        "v_add_f32 v1, v5, v1",
        "v_max_f32 v3, v4, v3",
    )
    greedy, _, _ = solved(text, fp_contract="fast", scheduler="list")
    best, _, _ = solved(text, fp_contract="fast")
    assert best.status == "optimal"
    assert best.cycles < greedy.cycles <= best.baseline_cycles
