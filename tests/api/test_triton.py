"""The hook with the real Triton, compiling ahead of time, and the commands for HIP."""

import importlib.util
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget

import shadowfill
from shadowfill import triton_hook
from shadowfill.flows.kernel_cache import SolvedKernel

MANUAL = (Path(__file__).parents[2] / "docs" / "triton-and-hip.md").read_text()
# A heuristic ends by itself, so no result depends on the speed of the machine.
QUICK = {"scheduler": "list", "objective": "wave", "max_stages": 1, "time_limit": 900}

pytestmark = pytest.mark.filterwarnings("error::shadowfill.triton.KernelKept")


@pytest.fixture(autouse=True)
def _isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setenv("TRITON_DEFAULT_FP_FUSION", "1")
    monkeypatch.setattr(triton.knobs.runtime, "add_stages_inspection_hook", None)
    monkeypatch.chdir(tmp_path)
    yield
    shadowfill.triton.disable()


@pytest.fixture
def solves(monkeypatch):
    """The commands with which the solver was started."""
    commands, run = [], subprocess.run

    def recording(command, **keywords):
        commands.extend([command] * ("shadowfill.cli" in command))
        return run(command, **keywords)

    monkeypatch.setattr(subprocess, "run", recording)
    return commands


def example(language):
    return re.search(f"```{language}\n(.*?)```", MANUAL, re.S)[1]


@triton.jit
def gemm(a, b, out, steps):
    tile = tl.arange(0, 32)[:, None] * 32 + tl.arange(0, 32)[None, :]
    total = tl.zeros((32, 32), tl.float32)
    for step in range(steps):
        total = tl.dot(tl.load(a + step * 1024 + tile), tl.load(b + step * 1024 + tile), total)
    tl.store(out + tile, total)


def compiled(chip="gfx942", lanes=64):
    signature = {"a": "*fp16", "b": "*fp16", "out": "*fp32", "steps": "i32"}
    aligned = {(index,): [["tt.divisibility", 16]] for index in range(3)}
    source = triton.compiler.ASTSource(gemm, signature, attrs=aligned)
    return triton.compile(source, target=GPUTarget("hip", chip, lanes))


def cycles_of_code_object(binary, chip):
    Path("k.hsaco").write_bytes(binary)
    listing = subprocess.check_output(["llvm-objdump-22", "-d", f"--mcpu={chip}", "k.hsaco"])
    assert "v_mfma" in shadowfill.disassemble("k.hsaco")
    Path("listing.s").write_bytes(listing)
    result = shadowfill.analyze("listing.s", mcpu=chip)
    assert not result.findings
    return [loop.cycles for loop in result.loops]


@pytest.mark.parametrize("chip", ["gfx942", "gfx950"])
def test_the_code_object_holds_the_faster_loop(chip, solves):
    plain = compiled(chip)
    shadowfill.triton.enable(**QUICK)
    fast = compiled(chip)
    (loop,) = fast.metadata.shadowfill
    assert loop["cycles"] < loop["baseline_cycles"]
    assert "--group-waves=4" in solves[0]
    assert cycles_of_code_object(plain.asm["hsaco"], chip) == [loop["baseline_cycles"]]
    assert cycles_of_code_object(fast.asm["hsaco"], chip) == [loop["cycles"]]
    assert plain.metadata.shared > 0
    assert f"--lds-bytes={plain.metadata.shared}" in solves[0]

    shadowfill.triton.disable()
    assert compiled(chip).asm["hsaco"] == plain.asm["hsaco"]


@pytest.mark.parametrize(("speedup", "cycles", "is_taken"), [(1.2, 150, True), (1.0, 50, False)])
def test_the_compute_units_clocks_say_what_is_faster(speedup, cycles, is_taken, monkeypatch):
    loop = {"baseline_cycles": 100, "cycles": cycles, "compute_unit": {"speedup": speedup}}
    monkeypatch.setattr(triton_hook, "_solve", lambda text, _: SolvedKernel(f"{text}\n; solved\n", [loop]))
    shadowfill.triton.enable()
    assert ("; solved" in compiled().asm["amdgcn"]) == is_taken


def test_code_with_a_supplied_wait_is_taken_though_it_is_no_faster(monkeypatch):
    loop = {"baseline_cycles": 100, "cycles": 100, "supplied": 1}
    monkeypatch.setattr(triton_hook, "_solve", lambda text, _: SolvedKernel(f"{text}\n; solved\n", [loop]))
    shadowfill.triton.enable()
    assert "; solved" in compiled().asm["amdgcn"]


def test_parallel_compiles_solve_once_and_a_damaged_entry_is_made_again(solves, monkeypatch):
    monkeypatch.setenv("TRITON_ALWAYS_COMPILE", "1")
    shadowfill.triton.enable(**QUICK)
    with ThreadPoolExecutor(3) as pool:
        kernels = list(pool.map(compiled, ["gfx942"] * 3))
    assert len(solves) == 1
    assert len({kernel.asm["amdgcn"] for kernel in kernels}) == 1
    assert all(kernel.metadata.shadowfill for kernel in kernels)

    (entry,) = Path("cache/shadowfill").glob("*.json")
    entry.write_text(entry.read_text().replace("s_waitcnt", "; s_waitcnt"))
    assert "; s_waitcnt" not in compiled().asm["amdgcn"]
    assert len(solves) == 2


def test_the_key_for_tritons_caches_follows_the_options_and_the_target_file():
    def key(**options):
        shadowfill.triton.enable(**options)
        return triton.knobs.runtime.add_stages_inspection_hook()

    Path("chip.toml").write_text("version = 1\n")
    keys = [key(), key(limits={"vgpr": 64}), key(keep_registers=True), key(target="chip.toml")]
    Path("chip.toml").write_text("version = 1\n[classes.lds]\nlatency = 30\n")
    assert len({*keys, key(target="chip.toml")}) == 5
    assert key(workers=7) == keys[0]


def test_both_caches_forget_what_other_sources_wrote_under_the_same_version(tmp_path, monkeypatch):
    source, solves = tmp_path / "rules.py", []
    monkeypatch.setattr(triton_hook, "_solve", lambda text, _: solves.append(text) or SolvedKernel(text, []))
    monkeypatch.setattr("shadowfill.ir.release._source_files", lambda: [source])
    for rules, solved in (("old", 1), ("old", 1), ("new", 2)):
        source.write_text(rules)
        shadowfill.triton.enable(**QUICK)
        compiled()
        assert len(solves) == solved


def test_a_chip_without_a_model_is_kept_with_a_warning():
    plain = compiled("gfx1100", 32)
    shadowfill.triton.enable(**QUICK)
    with pytest.warns(shadowfill.triton.KernelKept, match="gemm.*gfx1100"):
        kept = compiled("gfx1100", 32)
    assert kept.asm["hsaco"] == plain.asm["hsaco"]
    assert kept.metadata.shadowfill == []


FASTER = json.dumps({"loops": [{"cycles": 1, "baseline_cycles": 2}]})
TOO_LATE = json.dumps({"findings": [], "loops": [{"label": "L", "cycles": None, "reason": "time ran out"}]})


@pytest.mark.parametrize(
    ("solver", "warning", "entries"),
    [
        ("kill -SEGV $$", "status -11", 0),
        ("exec sleep 600", "timed out", 0),
        (f"echo '{TOO_LATE}'", "L: time ran out", 0),
        (f"echo v_nonsense > \"$6\"; echo '{FASTER}'", "keeps gemm", 1),
    ],
    ids=["crashes", "hangs", "runs out of time", "writes what the assembler refuses"],
)
def test_a_failing_solver_leaves_the_original(solver, warning, entries, tmp_path, monkeypatch):
    plain = compiled()
    program = tmp_path / "solver"
    program.write_text(f"#!/bin/sh\n{solver}\n")
    program.chmod(0o755)
    monkeypatch.setattr(sys, "executable", str(program))
    if warning == "timed out":
        monkeypatch.setattr(triton_hook, "_GRACE_SECONDS", 0)
    shadowfill.triton.enable(time_limit=0.1)
    with pytest.warns(shadowfill.triton.KernelKept, match=warning):
        assert compiled().asm["hsaco"] == plain.asm["hsaco"]
    assert len(list(Path("cache/shadowfill").glob("*.json"))) == entries


def test_an_earlier_hook_still_runs_and_comes_back():
    seen = []

    def earlier(*arguments):
        seen.extend(arguments[1:2])
        return "their key", "their hash"

    triton.knobs.runtime.add_stages_inspection_hook = earlier
    shadowfill.triton.enable()
    shadowfill.triton.enable()
    hook, stages = triton.knobs.runtime.add_stages_inspection_hook, {"ptx": print, "cubin": print}
    hook(None, stages, None, None, 90)
    assert seen == [stages] == [{"ptx": print, "cubin": print}]
    assert hook()[0].startswith("their key") and hook() != earlier()
    shadowfill.triton.disable()
    assert triton.knobs.runtime.add_stages_inspection_hook is earlier


@pytest.mark.parametrize("options", [{"time_limt": 3}, {"max_stages": 0}, {"lds_bytes": 4}, {"target": "no"}])
def test_a_bad_option_is_refused_at_once(options):
    with pytest.raises(shadowfill.InputError):
        shadowfill.triton.enable(**options)
    assert triton.knobs.runtime.add_stages_inspection_hook is None


def test_the_python_example(capsys):
    Path("example.py").write_text(
        example("python").replace("time_limit=20", "time_limit=900, max_stages=1, workers=1")
    )
    spec = importlib.util.spec_from_file_location("example", "example.py")
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
    before, after = re.fullmatch(r"\S+ (\d+) -> (\d+)\n", capsys.readouterr().out).groups()
    assert int(after) < int(before)


def test_the_commands_from_hip_source_to_code_object():
    Path("kernel.hip").write_text(example("cpp"))
    commands = example("sh").replace("--time-limit 20", "--time-limit 900")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    run = subprocess.run(
        ["bash", "-ec", commands], env={**os.environ, "PATH": path}, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert re.search(r"[\d,]+ -> [\d,]+, [\d.]+x faster", run.stdout)
    written = [loop.cycles for loop in shadowfill.analyze("kernel.hsaco").loops]
    assert cycles_of_code_object(Path("kernel.hsaco").read_bytes(), "gfx942") == written
    assert "tiles.kd" in subprocess.check_output(["llvm-nm-22", "-D", "kernel.hsaco"], text=True)
    assert "sum = __builtin_amdgcn_mfma" in Path("kernel.html").read_text()
