"""What jobs a request comes to, and how each ends."""

import shutil
from pathlib import Path
from pkgutil import resolve_name

import psutil
import pytest

from shadowfill import InputError, LoopResult, Result
from shadowfill.benchmarks import cpu_loops, scaling
from shadowfill.benchmarks.runner import jobs
from shadowfill.benchmarks.runner.isolation import run_job
from shadowfill.benchmarks.runner.jobs import Job
from shadowfill.benchmarks.runner.suites import Request, plan
from shadowfill.targets.cpu.catalog import load_table
from shadowfill.toolchain.hazard_judge import complaints
from shadowfill.toolchain.qemu import compile_c

ROOT = Path(__file__).parents[2]
KERNEL = ROOT / "benchmarks" / "kernels" / "mfma_pk_mix.gfx942.s"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine").mkdir()
    shutil.copy(KERNEL, tmp_path / "mine" / "k.s")
    return tmp_path / "mine"


@pytest.fixture
def run_inline(tmp_path, monkeypatch):
    """Runs a job without the cost of a process."""
    monkeypatch.chdir(tmp_path)

    def run(job):
        for name, data in job.files.items():
            Path(name).write_bytes(data)
        return list(resolve_name(job.runner)(job))

    return run


def planned(suite, **request):
    return plan(Request(suite=str(suite), **request)).jobs


def test_each_shipped_kernel_gets_the_lds_of_its_launch():
    sizes = {job.file: job.options["lds_bytes"] for job in planned("kernels", schedulers=["optimal"])}
    assert (len(sizes), sizes["gemm_i8_128x128x128_m16.gfx950.s"], sizes[KERNEL.name]) == (26, 101312, 0)


@pytest.mark.parametrize(
    "table",
    ["name\tlaunch\nk\tdynamic LDS 512 bytes, 4 waves\n", "\ufeffLaunch\tName\r\n\r\n512 \tk.s\r\n\t\r\n"],
)
def test_a_folder_may_state_its_launches_and_the_flag_overrides_them(folder, table):
    (folder / "launch.tsv").write_text(table)
    assert {job.options["lds_bytes"] for job in planned(folder)} == {512}
    assert {job.options["lds_bytes"] for job in planned(folder, options={"lds_bytes": 0})} == {0}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("name,launch\nk,512\n", "launch.tsv:1: error: .*with a tab"),
        ("name\tlaunch\n\nk\t16,384\n", "launch.tsv:3: error: `16,384` is no LDS size"),
        ("name\tlaunch\nk\t1\nk\t2\n", "launch.tsv:3: error: `k` has another size"),
    ],
)
def test_a_bad_launch_table_is_refused(folder, table, message):
    (folder / "launch.tsv").write_text(table)
    with pytest.raises(InputError, match=message):
        planned(folder)


def test_a_kernel_that_the_launch_table_lacks_is_pointed_out(folder):
    (folder / "launch.tsv").write_text("name\tlaunch\nkk\t512\n")
    warnings = []
    planned(folder, warn=warnings.append)
    assert ["does not name k.s" in warning for warning in warnings] == [True]


def test_a_job_changes_with_all_that_it_depends_on(folder):
    (folder / "k.s").write_text('.include "m.inc"\n' + KERNEL.read_text())
    target = folder.parent / "chip.toml"
    digests = set()

    def add(version="1", **options):
        digests.add(planned(folder, options={"target": target, **options})[0].digest({"source": version}))
        return len(digests)

    target.write_text("version = 1\n")
    assert [add(), add(), add("2"), add(seed=1)] == [1, 1, 2, 3]
    (folder / "m.inc").write_text("s_nop 0\n")
    assert add() == 4
    target.write_text('version = 1\nbase = "gfx942"\n')
    assert add() == 5


@pytest.mark.parametrize(
    ("suite", "request_", "message"),
    [
        ("kernel", {}, "did you mean `kernels`"),
        ("graphs", {"schedulers": ["llc"]}, "no scheduler `llc` here"),
        ("graphs", {"only": ["attn"]}, "matches no file"),
        ("graphs", {"options": {"time_limit": 0}}, "--time-limit should be"),
        ("fma", {"options": {"mcpu": "gfx90a"}}, "--mcpu does not apply"),
    ],
)
def test_a_request_that_cannot_be_met_is_refused(suite, request_, message):
    with pytest.raises(InputError, match=message):
        planned(suite, **request_)


def test_a_crash_an_exception_and_a_hang_are_rows(monkeypatch):
    def run(name):
        return run_job(Job(suite="s", file="f", runner=f"bench_runners:{name}", options={"time_limit": 0.1}))

    monkeypatch.setenv("PYTHONPATH", str(ROOT / "tests"))
    kept, killed = run("killed_after_a_row")
    assert (kept.cycles, killed.status) == (3, "crash")
    assert killed.reason == "the process was ended by signal 9: last words"
    assert [(row.status, row.reason) for row in run("raising")] == [("crash", "ZeroDivisionError: oops")]
    monkeypatch.setattr(jobs, "_SPARE_SECONDS", 0.2)
    children = psutil.Process().children()
    assert [row.status for row in run("hanging")] == ["timeout"]
    assert psutil.Process().children() == children


def test_a_kernel_is_solved_and_llvm_judges_the_output(run_inline):
    (job,) = planned("kernels", only=[KERNEL.name], schedulers=["list"])
    (row,) = run_inline(job)
    assert (row.blocks, row.mfmas, row.instructions) == (1, 4, 21)
    assert row.lower_bound <= row.cycles <= row.baseline_cycles
    assert list(row.checks.values()) == [True] * 3


@pytest.mark.parametrize(
    ("old", "new", "checks"),
    [
        ("v_mul_f32_e64 v32, v42", "v_mul_f32_e64 v32, v999", {"assembles": False}),
        ("\ts_nop 1\n", "", {"assembles": True, "no new hazard": False}),
    ],
)
def test_a_wrong_output_fails_its_check(run_inline, monkeypatch, old, new, checks):
    def solve(path, **options):
        loop = LoopResult(function="f", label=options["loop"], instructions=1, status="feasible")
        return Result(path=path, target="gfx942", loops=(loop,), text=KERNEL.read_text().replace(old, new))

    monkeypatch.setattr("shadowfill.commands.solve", solve)
    (row,) = run_inline(*planned(KERNEL, schedulers=["optimal"]))
    assert row.checks == checks


def test_ir_for_a_cpu_goes_through_llc_too(run_inline, tmp_path):
    file = tmp_path / "saxpy.ll"
    file.write_text(compile_c((cpu_loops.LOOPS / "saxpy4.c").read_text(), load_table("a64fx", None)))
    ours, theirs = planned(file, schedulers=["ims", "llc"], options={"latencies": "llvm"})
    (ours,), (theirs,) = run_inline(ours), run_inline(theirs)
    assert ours.loop == theirs.loop
    assert ours.lower_bound <= ours.cycles
    assert bool(theirs.cycles) != bool(theirs.reason)


def test_the_cpu_suite_runs_only_the_schedulers_asked_for(run_inline):
    (job,) = planned("cpu", only=["saxpy4"], schedulers=["ims"], options={"mcpu": "neoverse-n1"})
    (row,) = run_inline(job)
    assert (row.scheduler, row.target) == ("ims", "neoverse-n1")
    assert row.checks == {"right under qemu": True, "within 2% of llc -O3, or faster": True}


def test_an_audit_gives_a_row_for_each_case(run_inline):
    rows = run_inline(*planned("fma", only=["generated"], cases=5))
    assert len({row.function for row in rows}) == 5
    assert all(row.cycles <= row.baseline_cycles for row in rows)


def test_the_generated_loop_has_its_size_and_a_right_rewrite(run_inline):
    analysis, verdict = (run_inline(job)[0] for job in planned("scaling", only=["-100.s"])[:2])
    assert (analysis.instructions, analysis.failed_checks, verdict.details) == (100, [], {"verdict": "ok"})
    assert complaints(scaling.kernel_text(100), "gfx942") == []
    assert scaling.kernel_text(100) != scaling.kernel_text(100, is_reordered=True)
