"""No command writes over a file that it reads, by any of the file's names."""

import shutil
from pathlib import Path

import pytest
from typer.testing import CliRunner

import shadowfill
from shadowfill.cli.main import app
from shadowfill.ir.errors import InputError

FILES = {
    "k.s": '.include "sub/outer.inc"\nv_mul_f32 v0, v1, v2\n',
    "sub/outer.inc": '.include "sub/inner.inc"\n',
    "sub/inner.inc": "v_add_f32 v3, v1, v2\n",
    "t.toml": 'version = 1\nbase = "gfx942"\n',
    "k.ll": 'target triple = "aarch64-linux-gnu"\n',
    "llc": "#!/bin/sh\n",
    "out/results.csv": "v_nop\n",
    "out/results.jsonl": "",
}


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    Path("llc").chmod(0o755)
    Path("hard").hardlink_to("k.s")
    Path("soft").symlink_to("t.toml")
    Path("sub/linked.s").symlink_to("../out/results.csv")


@pytest.mark.parametrize(
    "command",
    [
        "solve k.s --target t.toml -o t.toml",
        "solve k.s --target t.toml --report soft",
        "solve k.s -o hard",
        "solve k.s -o sub/inner.inc",
        "solve k.ll --llc ./llc -o llc",
        "analyze k.s --target soft --emit-graph t.toml",
        "analyze k.s --report sub/outer.inc",
        "audit pipeliner k.ll --target t.toml --report t.toml",
        "audit live-reg k.ll --opt ./llc --report llc",
        "targets --target t.toml -o soft",
        "bench sub --out out",
        "bench graphs --target out/results.csv --out out",
    ],
)
def test_an_output_that_is_an_input_is_refused(command):
    with pytest.raises(InputError, match="would overwrite the input"):
        CliRunner().invoke(app, command.split(), catch_exceptions=False)
    assert {name: Path(name).read_text() for name in FILES} == FILES


def test_the_api_refuses_it_too():
    with pytest.raises(InputError, match=r"would overwrite the input t\.toml"):
        shadowfill.solve("k.s", "soft", target="t.toml")


def test_an_audit_of_its_own_tests_saves_new_ones_beside_them():
    shutil.copy(Path(__file__).parents[2] / "benchmarks" / "graphs" / "graph10.json", "g.json")
    (first,) = shadowfill.audit(lambda problem: None, "g.json", out="found").groups
    test = Path("found", first.test_name)
    test.write_text(kept := Path("g.json").read_text())
    (second,) = shadowfill.audit(lambda problem: None, "found", out="found").groups
    assert (test.read_text(), second.test_name) == (kept, f"{test.stem}.2.json")
