"""The command `bench`, on this machine and on a Dask cluster of two workers on loopback."""

import json
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import psutil
import pytest
from typer.testing import CliRunner

import shadowfill
from shadowfill import InputError
from shadowfill.benchmarks.rows import read_rows
from shadowfill.benchmarks.runner import cluster
from shadowfill.benchmarks.runner.store import open_store
from shadowfill.cli.main import app

GRAPH = Path(__file__).parents[2] / "benchmarks" / "graphs" / "graph10.json"
ARGUMENTS = ["bench", "mine", "--out", "out", "--scheduler", "ims"]
COMMAND = [sys.executable, "-m", "shadowfill.cli", *ARGUMENTS]
RESULTS = Path("out", "results.jsonl")


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine").mkdir()


def add_graphs(names):
    for name in names:
        shutil.copy(GRAPH, f"mine/{name}.json")


def bench(*arguments):
    return CliRunner().invoke(app, [*ARGUMENTS, *arguments], catch_exceptions=False)


def saved():
    return sorted((row.file, row.status) for row in read_rows(RESULTS))


def wait_for(condition):
    deadline = time.monotonic() + 600
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def test_a_run_goes_past_a_broken_file_and_resumes_what_is_unchanged():
    add_graphs("b")
    Path("mine/a.json").write_text('{"version": 1,\n"ops": [')
    first = bench()
    assert (first.exit_code, saved()) == (0, [("a.json", "error"), ("b.json", "feasible")])
    assert "a.json:2: error" in first.stdout
    assert all("b.json" in Path("out", name).read_text() for name in ("results.csv", "report.html"))
    row = list(read_rows(RESULTS))[-1]
    assert row.peak_bytes > 10**7 and row.lower_bound <= row.cycles and "ortools" in row.versions

    written = RESULTS.read_text()
    assert "Jobs run: 0; resumed: 2" in bench().stdout
    assert RESULTS.read_text() == written

    add_graphs("a")
    assert "Jobs run: 1; resumed: 1" in bench().stdout
    assert saved() == [("a.json", "feasible"), ("b.json", "feasible")]

    RESULTS.write_text(RESULTS.read_text()[:-20])
    assert "Jobs run: 1; resumed: 1" in bench().stdout
    assert "Jobs run: 0; resumed: 1" in bench("--only", "a.json").stdout
    assert len(saved()) == 2

    Path("mine/a.json").unlink()
    assert "Jobs run: 1; resumed: 0" in bench("--seed", "5").stdout
    assert [(row.file, row.seed) for row in read_rows(RESULTS)] == [("b.json", 5)]


def test_compare_lists_regressions_and_says_so_in_its_exit_status():
    add_graphs("a")
    bench()
    shutil.copytree("out", "old")
    assert bench("--compare", "old").exit_code == 0
    worse = bench("--compare", "old/results.jsonl", "--max-stages", "1", "--json")
    (line,) = json.loads(worse.stdout)["regressions"]
    assert (worse.exit_code, line.startswith("a.json loop, ims: ")) == (1, True)
    Path("mine/a.json").rename("mine/b.json")
    with pytest.raises(InputError, match=r"no file and scheduler in common"):
        bench("--compare", "old")


def test_a_file_name_need_not_be_utf_8():
    Path("mine/caf\udce9.json").symlink_to("nowhere")
    assert bench().exit_code == 0
    assert "cannot read it" in Path("out/results.csv").read_text()


def test_a_folder_in_use_and_a_file_that_is_not_ours_are_left_alone():
    add_graphs("a")
    with open_store(Path("out")), pytest.raises(InputError, match="another `bench`"):
        bench()
    RESULTS.write_text("my notes")
    with pytest.raises(InputError, match=r"results\.jsonl:1: error"):
        bench()
    assert RESULTS.read_text() == "my notes"


def test_an_interrupted_run_keeps_its_rows_and_leaves_no_process():
    add_graphs("abcdefgh")
    with subprocess.Popen(COMMAND, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as client:
        assert client.stderr.readline().startswith("[1/8]")
        children = wait_for(psutil.Process(client.pid).children)
        client.send_signal(signal.SIGTERM)
        assert "the same command resumes" in client.stderr.read()
    assert (client.returncode, saved()[0]) == (130, ("a.json", "feasible"))
    assert not any(child.is_running() for child in children)


@pytest.fixture
def dask(tmp_path):
    """The scheduler's address and two workers, which run in a folder of their own."""
    pytest.importorskip("distributed", reason="needs the extra `cluster`")
    from distributed import Client

    home = tmp_path / "elsewhere"
    home.mkdir()
    private = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    with ExitStack() as stack:

        def start(*arguments):
            command = [sys.executable, "-m", "dask", *arguments, *private]
            process = stack.enter_context(subprocess.Popen(command, cwd=home, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        contact = home / "scheduler.json"
        start("scheduler", "--port", "0", "--scheduler-file", contact)
        wait_for(lambda: contact.exists() and contact.read_text().rstrip().endswith("}"))
        address = json.loads(contact.read_text())["address"]
        workers = [
            start("worker", address, "--nthreads", "1", "--no-nanny", "--local-directory", home) for _ in "ab"
        ]
        with Client(address, timeout=600, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=600)
        yield address, workers


def jobs_of(worker):
    try:
        return [
            it for it in psutil.Process(worker.pid).children() if "runner.child" in " ".join(it.cmdline())
        ]
    except psutil.NoSuchProcess:  # a child has just ended
        return []


def test_no_row_is_lost_or_doubled_when_a_worker_is_killed(dask):
    address, (victim, _) = dask
    add_graphs("abcde")
    with subprocess.Popen([*COMMAND, "--cluster", address], stdout=subprocess.DEVNULL) as client:
        try:
            (job,) = wait_for(lambda: jobs_of(victim))
            shutil.rmtree("mine")
            victim.kill()
            assert client.wait(600) == 0
        finally:
            client.kill()
    assert saved() == [(f"{name}.json", "feasible") for name in "abcde"]
    assert not job.is_running() or job.status() == psutil.STATUS_ZOMBIE
    Path("mine").mkdir()
    add_graphs("abcde")
    assert "Jobs run: 0; resumed: 5" in bench().stdout


def test_a_scheduler_that_is_not_there_is_bad_input(monkeypatch):
    pytest.importorskip("distributed", reason="needs the extra `cluster`")
    monkeypatch.setattr(cluster, "_CONNECT_SECONDS", 0.2)
    add_graphs("a")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
            bench("--cluster", f"tcp://127.0.0.1:{closed.getsockname()[1]}")
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        bench("--cluster", "127.0.0.1:port")
    with pytest.raises(InputError, match="takes the address"):
        bench("--cluster", "")


def test_written_kernels_are_kept_and_are_no_inputs_of_the_next_run():
    shutil.copy(GRAPH.parents[1] / "kernels" / "mfma_pk_mix.gfx942.s", "mine/k.s")
    command = ["bench", "mine", "--out", "mine/out", "--scheduler", "list", "--json"]
    for _ in range(2):
        (row,) = json.loads(CliRunner().invoke(app, command, catch_exceptions=False).stdout)["rows"]
    assert row["output"] == "written/mine/list/k.LBB0_2.s"
    (loop,) = shadowfill.analyze(Path("mine/out", row["output"])).loops
    assert round(loop.compute_unit["clocks"] / row["unroll"]) == row["details"]["compute_unit"]["clocks"]
