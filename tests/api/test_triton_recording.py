"""The hook's choice of kernels, and its mode that only records, with the real Triton and no GPU."""

import importlib.util
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.runtime.jit import MockTensor
from typer.testing import CliRunner

import shadowfill
from shadowfill import triton_hook
from shadowfill.benchmarks.rows import Row
from shadowfill.benchmarks.runner import isolation
from shadowfill.cli.main import app
from shadowfill.flows.amdgpu.reasons import OUT_OF_TIME
from shadowfill.flows.kernel_cache import SolvedKernel, why_kept

QUICK = {"scheduler": "list", "objective": "wave", "max_stages": 1, "time_limit": 900}
FASTER = [{"cycles": 1, "baseline_cycles": 2}]
SOURCE = """
import triton
import triton.language as tl

@triton.jit
def gemm(a, b, out, steps, STRIDE: tl.constexpr):
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros((32, 32), tl.float32)
    for step in range(steps):
        total = tl.dot(tl.load(a + step * STRIDE + tile), tl.load(b + step * STRIDE + tile), total)
    tl.store(out + tile, total)
"""
ARGUMENTS = MockTensor(tl.float16), MockTensor(tl.float16), MockTensor(tl.float32), 7

pytestmark = pytest.mark.filterwarnings("error::shadowfill.triton.KernelKept")


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    """A launch that only warms up asks the driver for no more than this."""
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "triton"))
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
    monkeypatch.setenv("AMDGCN_USE_BUFFER_OPS", "0")  # for these, Triton 3.7 asks PyTorch about each tensor
    monkeypatch.chdir(tmp_path)
    driver = SimpleNamespace(
        get_current_device=lambda: 0,
        get_current_stream=lambda device: 0,
        get_current_target=lambda: GPUTarget("hip", "gfx942", 64),
    )
    monkeypatch.setattr(triton.runtime.driver, "_active", driver)
    yield
    shadowfill.triton.disable()


@pytest.fixture
def solves(monkeypatch):
    """The assembly that the hook waited for."""
    given = []

    def solve(assembly, options):
        given.append(assembly)
        return SolvedKernel(f"{assembly}\n; solved\n", FASTER)

    monkeypatch.setattr(triton_hook, "_solve", solve)
    return given


def imported(folder="first"):
    """The kernel as a new process has it."""
    Path(folder).mkdir(exist_ok=True)
    Path(folder, "kernels.py").write_text(SOURCE)
    spec = importlib.util.spec_from_file_location("kernels", Path(folder, "kernels.py").resolve())
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.gemm


def compiled(kernel=None, stride=1024):
    return (kernel or imported()).warmup(*ARGUMENTS, STRIDE=stride, grid=(1,))


def solve_recorded(*flags):
    shown = CliRunner().invoke(app, ["solve-recorded", "cache", *flags])
    return shown.exit_code, shown.stdout.strip(), shown.stderr


def test_only_the_kernels_that_are_named_are_solved(solves):
    kernel = imported()
    for kernels, is_solved in ((["attn", "gem"], False), ("ge*", True)):
        shadowfill.triton.enable(kernels=kernels)
        assert ("; solved" in compiled(kernel).asm["amdgcn"]) == bool(solves) == is_solved
    with pytest.raises(shadowfill.InputError, match="as strings"):
        shadowfill.triton.enable(kernels=kernel)


def test_only_an_autotuners_winner_is_solved(solves):
    times, own = iter([[2.0], [1.0]]), triton.runtime.Autotuner._bench

    def do_bench(call, quantiles):
        call()
        return next(times)

    configs = [triton.Config({"STRIDE": stride}) for stride in (1024, 2048)]
    tuned = triton.autotune(configs, key=[], do_bench=do_bench)(imported())
    shadowfill.triton.enable()
    trials = tuned.warmup(*ARGUMENTS, grid=(1,))
    assert not solves
    winner = tuned.run(*ARGUMENTS, grid=(1,), warmup=True)
    assert solves == [trials[1].asm["amdgcn"]] and "; solved" in winner.asm["amdgcn"]
    shadowfill.triton.disable()
    assert triton.runtime.Autotuner._bench is own


def test_a_server_records_and_a_copy_of_the_cache_serves_another_machine(solves, monkeypatch):
    shadowfill.triton.enable(wait=False, cache="cache", **QUICK)
    plain = compiled()
    assert plain.metadata.shadowfill == []
    assert solve_recorded()[:2] == (0, "Kernels: 1 faster.")
    assert solve_recorded()[:2] == (0, "Kernels: 1 done before.")

    shadowfill.triton.enable(wait=False, cache="cache", **QUICK)  # Triton's own cache holds the plain code
    fast = compiled()
    (loop,) = fast.metadata.shadowfill
    assert loop["cycles"] < loop["baseline_cycles"] and fast.asm["hsaco"] != plain.asm["hsaco"]

    shutil.move("cache", "copy")
    monkeypatch.setenv("TRITON_CACHE_DIR", str(Path("triton there").resolve()))
    shadowfill.triton.enable(cache="copy", **QUICK)
    assert compiled(imported("installed_elsewhere")).asm["hsaco"] == fast.asm["hsaco"]
    assert not solves

    monkeypatch.setenv("TRITON_CACHE_DIR", str(Path("triton").resolve()))
    shadowfill.triton.enable(wait=False, cache="cache", **QUICK)  # a folder that was deleted fills again
    compiled()
    assert len(list(Path("cache/recorded").glob("*.json"))) == 1


def test_what_fails_is_told_and_only_a_crash_is_tried_again_unasked(monkeypatch):
    assert isinstance(CliRunner().invoke(app, ["solve-recorded", "cache"]).exception, shadowfill.InputError)
    shadowfill.triton.enable(wait=False, cache="cache")
    compiled()
    for row, flags, expected in (
        (Row(status="crash", reason="killed"), (), (3, "Kernels: 1 not solved.")),
        (Row(status="done", versions={"source": "other"}), (), (3, "Kernels: 1 not solved.")),
        (Row(status="done", reason="time ran out"), (), (0, "Kernels: 1 kept.")),
        (None, (), (0, "Kernels: 1 done before.")),
        (Row(status="done", reason="time ran out"), ["--retry"], (0, "Kernels: 1 kept.")),
    ):
        monkeypatch.setattr(isolation, "run_job", lambda job, stop, row=row: [row])
        assert solve_recorded(*flags)[:2] == expected
    (record,) = Path("cache/recorded").glob("*.json")
    record.write_text(record.read_text()[:200])
    status, _, told = solve_recorded()
    assert status == 3 and f"{record.name}:1: error: this is not JSON" in told


def test_a_measured_winner_stands_for_any_search_but_not_for_other_promises(solves):
    kernel = imported()
    shadowfill.triton.enable(time_limit=5)
    assert "; solved" in compiled(kernel).asm["amdgcn"]
    with triton_hook.untouched():
        plain = compiled(kernel)
    options = triton_hook.chosen_options({"candidates": 3})
    triton_hook.keep_measured(plain, options, plain.asm["amdgcn"] + "; measured\n", [])
    assert "; measured" in compiled(kernel).asm["amdgcn"]
    assert triton_hook.measured(plain, triton_hook.chosen_options({"assume_no_alias": True})) is None


def test_a_search_that_ends_without_gain_is_a_result_but_a_lack_of_time_is_none():
    Path("k.s").write_text(".L:\nv_add_f32 v0, v0, v1\ns_cbranch_scc1 .L\n")
    result = shadowfill.solve("k.s", mcpu="gfx942", **QUICK).to_json()
    assert result["loops"][0]["reason"] and why_kept(result, 0, "wave") is None
    result["loops"][0]["reason"] = OUT_OF_TIME
    assert why_kept(result, 0, "wave") == f".L: {OUT_OF_TIME}"


def test_an_older_triton_is_named(monkeypatch):
    monkeypatch.setattr(triton, "__version__", "3.6.0+git1234")
    with pytest.raises(shadowfill.InputError, match=r"needs Triton 3\.7 or later, and this is 3\.6\.0"):
        shadowfill.triton.enable()
