"""Compiled kernels against NumPy. `python -m shadowfill.benchmarks.references` runs all of them."""

import re
from pathlib import Path

import pytest

import shadowfill.benchmarks
from shadowfill.benchmarks.references import REFERENCES, with_full_waits
from shadowfill.emulator import Judge, KernelFault, run_kernel

SUITES = Path(shadowfill.benchmarks.__file__).parent
GEMM = "gemm_f16_32x32x64_m16.gfx950"


def path_of(name):
    (path,) = SUITES.glob(f"*/{name}.s")
    return path


def test_every_kernel_of_the_suites_has_a_reference():
    files = [*SUITES.glob("kernels/*.s"), *SUITES.glob("production/*.s")]
    assert {file.stem for file in files} == REFERENCES.keys()


@pytest.mark.parametrize(
    "name",
    [
        "gemm_fp8_128x128x128_m32.gfx942",
        "gemm_i8_128x128x128_m16.gfx950",
        "gemm_mxfp4_128x128x256.gfx950",
        "gemm_w4a16_64x128x128.gfx90a",
        "attn_fwd_d128_bf16.gfx950",
        "paged_decode.gfx942",
        "dot4_i8_branchy.gfx942",
        "softmax_stats.gfx942",
        "stencil5_dpp.gfx942",
    ],
)
def test_a_kernel_matches_numpy(name):
    assert REFERENCES[name].error(path_of(name).read_text(), 2) <= 1


@pytest.mark.parametrize("name", ["gemm_f32_64x64x32_m32.gfx90a", "attn_fwd_d64.gfx942"])
def test_a_solved_kernel_gives_the_same_bits(name):
    path, reference = path_of(name), REFERENCES[name]
    before = path.read_text()
    after = shadowfill.solve(
        path, scheduler="list", objective="wave", lds_bytes=reference.lds_bytes, time_limit=600
    ).text
    assert after != before and reference.error(after, 3) <= 1
    assert not Judge.launching(before, [reference.dispatch(3)]).opinion(after).difference


def test_a_wrong_kernel_does_not_match():
    text = re.sub(
        r"v_cvt_pk_f16_f32 (\w+), (\w+), (\w+)", r"v_cvt_pk_f16_f32 \1, \3, \2", path_of(GEMM).read_text()
    )
    assert REFERENCES[GEMM].error(text, 1) > 100


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        (GEMM, r"s_barrier", "s_nop 0", "LDS that another wave"),
        (GEMM, r"vmcnt\(0\)", "vmcnt(1)", "still being loaded"),
        (GEMM, r"lgkmcnt\(0\)(?=\s+s_barrier)", "lgkmcnt(1)", "LDS that another wave"),
        (GEMM, r"next_free_vgpr \d+", "next_free_vgpr 8", "the descriptor does not give"),
        ("gemm_i8_128x128x128_m16.gfx950", r"vmcnt\(\d+\)", "vmcnt(40)", "a copy in flight"),
    ],
)
def test_a_fault_ends_a_launch(name, old, new, cause):
    with pytest.raises(KernelFault, match=rf"line \d+: .*{cause}"):
        REFERENCES[name].error(re.sub(old, new, path_of(name).read_text()), 3)


def test_an_access_past_a_buffer_or_past_lds_is_a_fault():
    text, launch = path_of(GEMM).read_text(), REFERENCES[GEMM].dispatch(1)
    with pytest.raises(KernelFault, match="of a buffer"):
        run_kernel(text, [2], launch.workgroup, launch.arguments, launch.lds_bytes)
    with pytest.raises(KernelFault, match="of LDS, which has 2048"):
        run_kernel(text, [1], launch.workgroup, launch.arguments, 2048)


def test_the_waits_that_llvm_22_leaves_out_after_a_copy_to_lds_are_missed():
    name = "mfma_lds_hints.gfx950"
    text = path_of(name).read_text()
    with pytest.raises(KernelFault, match="still being loaded"):
        REFERENCES[name].error(text, 2)
    assert REFERENCES[name].error(with_full_waits(text), 2) <= 1
