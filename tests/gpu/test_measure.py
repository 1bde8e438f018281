"""`measure` and `solve --launch`, from end to end on the stand-in GPU."""

import json
import re
import subprocess
from functools import partial
from pathlib import Path

import pytest
from typer.testing import CliRunner

import shadowfill
from shadowfill.cli.main import app
from shadowfill.cli.report.pages import result_page
from shadowfill.flows import measuring
from shadowfill.gpu.plan import GpuSettings

SCAN = """
version = 1
kernel = "scan"
grid = 2
workgroup = 64
lds_bytes = 0
arguments = [
    { name = "x", type = "f32", count = [3, 128] },
    { name = "y", type = "f32", count = 128 },
    { type = "i32", value = 3 },
    { type = "f32", value = 0.5 },
]
"""
TOTAL = """
version = 1
kernel = "total"
grid = 6
workgroup = 64
lds_bytes = 0
arguments = [{ type = "f32", count = 384 }, { name = "y", type = "f32", count = 64, range = [0, 0] }]
"""
# A heuristic ends by itself, so no result depends on the speed of the machine.
QUICK = {"scheduler": "ims", "objective": "wave", "time_limit": 900}


@pytest.fixture(scope="module")
def assembly():
    flags = ["--target=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-nogpulib", "-O2", "-S", "-o-"]
    return subprocess.check_output(["clang-22", *flags, Path(__file__).with_name("kernels.c")], text=True)


@pytest.fixture(autouse=True)
def _files(assembly, gpu, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"k.s": assembly, "scan.toml": SCAN, "total.toml": TOTAL}.items():
        Path(name).write_text(text)


def edited(name, old, new):
    text, count = re.subn(old, new, Path("k.s").read_text(), count=1)
    assert count
    Path(name).write_text(text)
    return name


def test_each_file_gets_its_verdict_though_others_fault_and_hang():
    files = [
        edited("fault.s", r"(global_store_dword .*)", r"\1 offset:2048"),
        edited("hang.s", "s_endpgm", "spin: s_branch spin"),
        edited("wrong.s", "v_exp_f32", "v_rcp_f32"),
        edited("slow.s", r"\tv_exp_f32", "\ts_nop 15\n" * 20 + r"\g<0>"),
    ]
    command = ["measure", "k.s", *files, "--launch=scan.toml", "--rounds=6", "--timeout=2", "--json"]
    run = CliRunner().invoke(app, command)
    result = json.loads(run.stdout)
    before, fault, hang, wrong, slow = result["files"]
    assert (run.exit_code, result["winner"], result["device"]) == (1, 0, "the emulator")
    assert [one["outputs"] for one in result["files"]] == [
        "identical",
        "failed",
        "failed",
        "different",
        "identical",
    ]
    assert "Memory access fault" in fault["failure"] and hang["failure"] == "it did not end within 2 s"
    assert [one["buffer"] for one in wrong["differences"]] == ["y"] and wrong["speedup"] is None
    # The stand-in takes a nanosecond for each instruction: two waves run twenty more, three times.
    assert slow["microseconds"] - before["microseconds"] == pytest.approx(0.120, abs=0.001)
    low, high = slow["interval"]
    assert low < slow["speedup"] < high < 0.6 and slow["model_speedup"] < 1


def test_a_tolerance_holds_only_where_the_original_differs_from_itself():
    files = [
        edited("same.s", r"\tglobal_atomic", r"\ts_nop 0\n\g<0>"),
        edited("wrong.s", "atomic_add_f32", "atomic_add"),
    ]
    run = CliRunner().invoke(app, ["measure", "k.s", *files, "--launch=total.toml", "--rounds=6"])
    before, same, wrong = re.split(r"\n\w+\.s\n", run.stdout)[1:]
    assert "they vary from run to run" in before and "the tolerance is 0.0001" in before
    assert "the same within the tolerance" in same and "95% interval" in same
    assert "DIFFERENT" in wrong and run.exit_code == 1


@pytest.mark.parametrize("fastest", [0, 1])
def test_solve_keeps_what_is_fastest(fastest, monkeypatch):
    monkeypatch.setenv("STAND_IN_FAVOURS", str(fastest))
    monkeypatch.setattr(measuring, "GpuSettings", partial(GpuSettings, rounds=6))
    result = shadowfill.solve("k.s", "out.s", launch="scan.toml", **QUICK)
    assert (result.exit_status, result.to_json()["measurement"]["winner"]) == (0, fastest)
    assert result.measurement.files[1].outputs == "identical"
    assert (Path("out.s").read_text() == Path("k.s").read_text()) == (not fastest)
    assert (result.loops[0].cycles == result.loops[0].baseline_cycles) == (not fastest)
    assert ("on the GPU no candidate" in result_page(result, is_solved=True)) == (not fastest)
    assert [path.name for path in Path().glob("out*")] == ["out.s"]


def test_a_launch_that_is_too_small_is_found_before_the_search():
    Path("scan.toml").write_text(SCAN.replace("[3, 128]", "128"))
    with pytest.raises(
        shadowfill.InputError, match=r"k\.s: error: it fails on the emulator: .*Memory access fault"
    ):
        shadowfill.solve("k.s", "out.s", launch="scan.toml")
    assert not Path("out.s").exists()


def test_a_launch_whose_results_are_no_numbers_compares_nothing():
    Path("scan.toml").write_text(SCAN.replace("[3, 128]", "384, range = [200, 300]"))
    with pytest.raises(shadowfill.InputError, match="nothing can be compared"):
        shadowfill.solve("k.s", launch="scan.toml")


def test_the_launch_file_is_not_overwritten():
    for command in ("solve k.s -o scan.toml", "solve k.s --report scan.toml", "measure k.s --draft"):
        error = CliRunner().invoke(app, [*command.split(), "--launch=scan.toml"]).exception
        assert "overwrite" in str(error) and Path("scan.toml").read_text() == SCAN


def test_a_draft_runs_only_once_it_is_filled_in():
    shadowfill.draft_launch("k.s", "draft.toml", kernel="scan")
    draft = Path("draft.toml").read_text()
    assert "workgroup = [64]" in draft and draft.count("[[arguments]]") == 4
    with pytest.raises(shadowfill.InputError, match="grid: this key is missing"):
        shadowfill.measure("k.s", launch="draft.toml")
    Path("draft.toml").write_text(re.sub(r"(?m)^# (\w+ =)", r"\1", draft))
    launched = measuring.LaunchedFile.read("k.s", Path("k.s").read_text(), Path("draft.toml"), None)
    assert [one.size for one in launched.launch.buffers] == [2 << 20] * 2
