"""The examples of the docs run as they are printed."""

import re
import shlex
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import pytest
from typer.testing import CliRunner

from shadowfill.cli.main import app

ROOT = Path(__file__).parents[2]
WALKED_THROUGH = (
    "tutorial-kernel",
    "tutorial-suites",
    "tutorial-oracle",
    "cpu-loops",
    "rewrites",
    "walkthrough",
)


@pytest.fixture(autouse=True)
def _in_a_checkout(tmp_path, monkeypatch):
    (tmp_path / "benchmarks").symlink_to(ROOT / "benchmarks")
    monkeypatch.chdir(tmp_path)


def example(page, language):
    return re.search(f"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)[1]


@pytest.mark.parametrize(
    "page", ["README.md", *(f"docs/{name}.md" for name in WALKED_THROUGH)], ids=lambda page: Path(page).stem
)
def test_each_command_of_a_page(page):
    """A long search is cut short, and `make` and `pip` are left to CI."""
    blocks = re.findall("```sh\n(.*?)```", (ROOT / page).read_text(), re.S)
    lines = [line for block in blocks for line in block.splitlines() if not line.startswith(("make", "pip"))]
    assert lines
    for line in lines:
        program, *arguments = shlex.split(re.sub(r"--time-limit \d+", "--time-limit 3", line), comments=True)
        command = [sys.executable, "-m", "shadowfill.cli"] if program == "shadowfill" else [program]
        run = subprocess.run([*command, *arguments], capture_output=True, text=True)
        assert run.returncode == int(line.endswith("# exits with 1")), f"{line}\n{run.stdout}{run.stderr}"
        for flag, name in pairwise(arguments):
            assert flag not in ("-o", "--out", "--report") or Path(name).exists(), line


def test_links_lead_to_a_page_and_a_heading():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        prose = re.sub("```.*?```", "", page.read_text(), flags=re.S)
        for path, anchor in re.findall(r"\]\((?!https:)([^#)]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), f"{page.name}: {path}"
            headings = re.findall("^#+ (.*)", target.read_text(), re.M) if anchor else [""]
            assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings]


def test_the_example_graph_is_bound_by_its_recurrence():
    Path("g.json").write_text(example("loop-graphs.md", "json"))
    shown = CliRunner().invoke(app, ["solve", "g.json"]).stdout
    assert "optimal: no schedule takes fewer than 4 cycles" in shown
    assert "the recurrence `fma` -> `fma`" in shown


def test_the_commands_for_graphs():
    runs = [
        CliRunner().invoke(app, shlex.split(line)[1:])
        for line in example("loop-graphs.md", "sh").splitlines()
    ]
    assert [run.exit_code for run in runs] == [0, 0]
    assert re.search(r"fpr=\d+: II 11, optimal", runs[0].stdout)
    assert Path("solved.dot").read_text().startswith("digraph")


def test_the_python_example(capsys):
    exec(example("reference.md", "python"), {})
    assert capsys.readouterr().out.startswith("optimal 11 ")


def test_verify_gives_its_verdict_as_exit_status():
    Path("before.s").write_text("v_add_f32 v0, v1, v2\n")
    Path("commuted.s").write_text("v_add_f32 v0, v2, v1\n")
    Path("wrong.s").write_text("v_sub_f32 v0, v1, v2\n")
    good, bad = (
        CliRunner().invoke(app, ["verify", "before.s", after, "--mcpu", "gfx942"])
        for after in ("commuted.s", "wrong.s")
    )
    assert (good.exit_code, bad.exit_code) == (0, 1)
    assert bad.stdout.startswith("wrong.s:1: error: ")
