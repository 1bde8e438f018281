"""The command as a user meets it: in a process of its own."""

import json
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import fields
from pathlib import Path

import psutil
import pytest
from typer.main import get_command

from shadowfill.cli.main import app
from shadowfill.flows.options import Options
from shadowfill.ir.graph import read_graph
from shadowfill.oracle.schedule import check_schedule

ROOT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "shadowfill.cli"]
QUICK = ("--scheduler", "ims")


def run(*arguments, **how):
    how = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "timeout": 120, **how}
    done = subprocess.run([*COMMAND, *map(str, arguments)], **how)
    assert "Traceback" not in done.stderr
    return done


@pytest.fixture
def graph(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copy(ROOT / "benchmarks" / "graphs" / "graph10.json", "g.json"))


def files():
    return sorted(path.name for path in Path().iterdir())


def test_the_summary_says_what_is_proved_and_what_limits_the_loop(graph):
    done = run("solve", graph, "-o", "out.json", "--max-stages", 3, "--emit-graph", "g.dot")
    assert (done.returncode, done.stderr, files()) == (0, "", ["g.dot", "g.json", "out.json"])
    for words in ("optimal: no schedule takes fewer than 11", "pressure set", "RecMII", "not measured"):
        assert words in done.stdout


def test_json_is_all_that_goes_to_standard_output(graph):
    document = json.loads(run("solve", graph, *QUICK, "--limit", "fpr=9", "--json").stdout)
    (loop,) = document["loops"]
    assert (document["version"], document["findings"], loop["limits"]["fpr"]) == (1, [], 9)
    assert all(0 <= cycle < loop["stages"] * loop["cycles"] for cycle in loop["times"].values())


def test_exit_statuses_tell_no_schedule_from_none_found(graph):
    assert run("solve", graph, "--limit", "fpr=1").returncode == 1
    assert run("solve", graph, "--limit", "fpr=1", *QUICK).returncode == 3


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("k.s", None, "k.s: error: cannot read it"),
        ("k.s", b" \n", "k.s:1: error: the file is empty"),
        ("k.s", b"\n\xff\xfe\0", "k.s:2: error: this is binary data"),
        ("k.c", b"int main;", "k.c: error: cannot tell what kind of file"),
        ("k.json", b'{"version": 1, "opz": []}', "k.json: error: opz: there is no such key"),
    ],
)
def test_bad_input_gets_exit_2_and_one_message(graph, name, content, message):
    if content:
        Path(name).write_bytes(content)
    done = run("solve", name)
    assert (done.returncode, done.stdout, done.stderr[: len(message)]) == (2, "", message)


def test_a_limit_needs_a_set_and_a_number(graph):
    assert "SET=N" in run("analyze", graph, "--limit", "fpr").stderr


def test_names_cannot_steer_the_terminal(graph):
    graph.write_text(graph.read_text().replace("fma0", r"\u001b[2J[red]größe"))
    assert (
        r"\x1b[2J[red]gr"
        in run("solve", graph, *QUICK, env={**os.environ, "PYTHONIOENCODING": "ascii"}).stdout
    )


@pytest.mark.parametrize(
    ("out", "cause"),
    [
        ("./g.json", "overwrite the input"),
        ("link.json", "overwrite the input"),
        ("none/out.json", "does not exist"),
        (".", "it is a folder"),
    ],
)
def test_an_unusable_output_is_refused(graph, out, cause):
    Path("link.json").symlink_to(graph)
    before = graph.read_bytes()
    done = run("solve", graph, "-o", out)
    assert (done.returncode, cause in done.stderr, graph.read_bytes()) == (2, True, before)


def test_a_read_only_folder_is_refused(graph):
    Path("locked").mkdir(mode=0o555)
    without_privilege = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run(
        [*without_privilege, *COMMAND, "solve", graph, "-o", "locked/out.json"],
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (
        2,
        "locked/out.json: error: cannot write it: its folder is read-only\n",
    )


def test_a_disk_that_fills_up_leaves_the_old_output(graph):
    Path("out.json").write_text("old")
    small_files = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))  # noqa: E731
    done = run("solve", graph, *QUICK, "-o", "out.json", preexec_fn=small_files)
    assert (done.returncode, "cannot write it" in done.stderr) == (2, True)
    assert (Path("out.json").read_text(), files()) == ("old", ["g.json", "out.json"])


def test_a_full_standard_output_is_an_error(graph):
    with Path("/dev/full").open("w") as full:
        done = run("analyze", graph, stdout=full)
    assert (done.returncode, done.stderr) == (2, "shadowfill: error: No space left on device\n")


def test_a_closed_pipe_changes_nothing_else(graph):
    reader, writer = os.pipe()
    os.close(reader)
    done = run("solve", graph, *QUICK, "-o", "out.json", stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr, files()) == (0, "", ["g.json", "out.json"])


def write_hard_graph(path):
    """Six loops that share one tight register file: a schedule is found at once, and no proof soon."""
    text = (ROOT / "benchmarks" / "graphs" / "graph22.json").read_text()
    copies = [json.loads(re.sub(r'("(?:name|def|from|to|value)": ")', rf"\g<1>{n}.", text)) for n in range(6)]
    joined = {key: [entry for copy in copies for entry in copy[key]] for key in ("ops", "values", "edges")}
    scaled = {key: {name: 6 * n for name, n in copies[0][key].items()} for key in ("resources", "limits")}
    path.write_text(json.dumps({"version": 1, **joined, **scaled}))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_terminal_shows_progress_and_a_signal_keeps_the_best(graph, number):
    write_hard_graph(graph)
    screen, terminal = pty.openpty()
    with subprocess.Popen(
        [*COMMAND, "solve", graph, "-o", "out.json", "--time-limit", "600", "--json"],
        stdout=subprocess.PIPE,
        stderr=terminal,
        env={**os.environ, "TERM": "xterm"},
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        os.close(terminal)
        shown = b""
        while b"cycles, bound" not in shown:
            shown += os.read(screen, 4096)
        process.send_signal(number)
        (loop,) = json.loads(process.communicate(timeout=120)[0])["loops"]
    os.close(screen)
    written = read_graph(Path("out.json").read_text(), "out.json")
    assert (process.returncode, loop["status"], loop["cycles"]) == (0, "feasible", written.schedule.ii)
    assert check_schedule(written.problem, written.schedule) == []
    assert b"s left" in shown


def is_running(pid):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(int(pid)).status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("signals", [0, 1, 2])
def test_a_hanging_llc_is_ended(graph, signals):
    Path("llc").write_text("#!/bin/sh\necho $$ > pid.part\nmv pid.part pid\nexec sleep 600\n")
    Path("llc").chmod(0o755)
    Path("k.ll").write_text('target triple = "aarch64-linux-gnu"\ndefine void @f() {\n  ret void\n}\n')
    arguments = ["k.ll", "-o", "k.s", "--mcpu", "neoverse-n1", "--llc", "./llc", "--time-limit"]
    with subprocess.Popen(
        [*COMMAND, "solve", *arguments, "600" if signals else "2"], stderr=subprocess.PIPE, text=True
    ) as process:
        while not Path("pid").exists() and process.poll() is None:
            time.sleep(0.05)
        for _ in range(signals):
            process.terminate()
            time.sleep(0.5)
        errors = process.communicate(timeout=120)[1]
    assert process.returncode in ((130,) if signals == 2 else (2, 3))
    assert "Traceback" not in errors
    assert not is_running(Path("pid").read_text())
    assert not Path("k.s").exists()


def test_help_has_examples_and_loads_no_solver():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "solve", "-h"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "shadowfill solve attn.s -o fast.s" in done.stdout
    assert "typer" in loaded
    assert not loaded & {"ortools", "z3", "networkx", "numpy"}


def test_version():
    assert run("--version").stdout.startswith("shadowfill 0.")


def test_solve_takes_every_option_and_the_reference_names_every_flag():
    commands = get_command(app).commands
    taken = {parameter.name for parameter in commands["solve"].params}
    assert {field.name for field in fields(Options)} - taken == {"limits"}
    reference = (ROOT / "docs" / "reference.md").read_text()
    for name in ("solve", "analyze", "verify", "targets"):
        flags = {flag for parameter in commands[name].params for flag in parameter.opts if flag[:2] == "--"}
        assert {flag for flag in flags if flag not in reference} == set()


def test_a_saved_target_shows_as_the_shipped_one(graph):
    assert "gfx942" in [row["name"] for row in json.loads(run("targets", "--json").stdout)["targets"]]
    assert run("targets", "gfx942", "-o", "mine.toml").returncode == 0
    shown = run("targets", "gfx942").stdout
    assert "hazards." in shown
    assert run("targets", "--target", "mine.toml").stdout == shown
    assert "did you mean `gfx942`?" in run("targets", "gfx942x").stderr
