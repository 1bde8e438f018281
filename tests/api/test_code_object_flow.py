"""`solve`, `analyze` and `verify` on code objects."""

import re
from functools import cache
from pathlib import Path

import pytest
from code_object_files import assembled, bundled, hip_assembly, output_of
from typer.testing import CliRunner

import shadowfill
from shadowfill.cli.main import app
from shadowfill.flows import code_objects
from shadowfill.toolchain.code_objects.bundles import read_bundle
from shadowfill.toolchain.code_objects.elf import read_code_object

# A heuristic ends by itself, so no result depends on the speed of the machine.
QUICK = {"scheduler": "list", "objective": "wave", "time_limit": 900, "workers": 1}


@cache
def given(chip="gfx942"):
    return assembled(hip_assembly(chip))


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("k.hsaco").write_bytes(given())
    Path("k.s").write_text(hip_assembly("gfx942"))


def symbols(file):
    return sorted(line.split()[1:] for line in output_of("llvm-nm-22", file).splitlines())


def reached(file):
    """The bytes that each sum with the PC leads to, by llvm-objdump's listing."""
    found = read_code_object(Path(file).read_bytes(), file)
    sums = re.findall(r"s_getpc_b64.*\n.*// (\w+): \w+ (\w+)", output_of("llvm-objdump-22", "-d", file))
    return [found.bytes_at((int(at, 16) + int(literal, 16)) % 2**32, 12) for at, literal in sums]


def test_the_object_that_is_written_holds_the_faster_loop_and_all_else():
    (loop,) = shadowfill.solve("k.hsaco", "fast.hsaco", **QUICK).loops
    assert loop.cycles < loop.baseline_cycles == shadowfill.analyze("k.s").loops[0].cycles
    written = shadowfill.analyze("fast.hsaco")
    assert [one.cycles for one in written.loops] == [loop.cycles * loop.unroll] and not written.findings
    assert symbols("fast.hsaco") == symbols("k.hsaco")
    assert reached("fast.hsaco") == reached("k.hsaco") and len(reached("k.hsaco")) > 5
    assert [shadowfill.verify(one, "fast.hsaco").verdict for one in ("k.hsaco", "k.s")] == ["ok", "ok"]


def test_a_bundle_keeps_its_other_parts():
    Path("k.co").write_bytes(bundled({"gfx90a": given("gfx90a"), "gfx942": given()}, "-compress"))
    shadowfill.solve("k.co", "fast.co", mcpu="gfx942", **QUICK)
    old, new = (read_bundle(Path(name).read_bytes()) for name in ("k.co", "fast.co"))
    assert [name for name in old.parts if old.parts[name] != new.parts[name]] == [old.choose("gfx942")]
    assert shadowfill.verify("k.co", "fast.co").verdict == "ok"
    assert shadowfill.verify("k.co", "fast.co", mcpu="gfx90a").verdict == "unknown"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("v_exp_f32", "v_log_f32"),
        ("0x41500000", "0x41500001"),
        ("dx10_clamp 1", "dx10_clamp 0"),
        ("counts+4", "counts+8"),
    ],
    ids=["code", "data", "descriptor", "pointer"],
)
def test_verify_sees_a_change_anywhere_in_the_object(old, new):
    assert old in hip_assembly("gfx942")
    Path("other.hsaco").write_bytes(assembled(hip_assembly("gfx942").replace(old, new)))
    outcome = shadowfill.verify("k.hsaco", "other.hsaco")
    assert outcome.verdict != "ok" and outcome.findings


def test_an_object_that_fails_the_check_is_not_written(monkeypatch):
    link = code_objects.link
    monkeypatch.setattr(code_objects, "link", lambda text, path: link(text.replace("v_exp", "v_log"), path))
    (loop,) = shadowfill.solve("k.hsaco", "fast.hsaco", **QUICK).loops
    assert "once linked, the checker did not pass it" in loop.reason
    assert loop.cycles == loop.baseline_cycles
    assert Path("fast.hsaco").read_bytes() == given()


def test_the_outputs_name_says_whether_it_is_assembly_or_an_object():
    shadowfill.solve("k.s", "fast.co", **QUICK)
    shadowfill.solve("k.hsaco", "fast.s", **QUICK)
    assert "sum.kd" in output_of("llvm-nm-22", "-D", "fast.co")
    Path("again.co").write_bytes(assembled(Path("fast.s").read_text()))
    assert symbols("again.co") == symbols("k.hsaco")


def test_a_finding_names_a_line_of_the_disassembly():
    Path("bad.co").write_bytes(assembled(re.sub(r"s_waitcnt vmcnt\(\d\)\n", "\n", hip_assembly("gfx942"))))
    shown = CliRunner().invoke(app, ["analyze", "bad.co"])
    line, opcode = re.search(r"bad.co:(\d+): error: `?(\w+)", shown.stdout).groups()
    assert shown.exit_code == 1 and "`shadowfill disassemble bad.co`" in shown.stdout
    assert opcode in CliRunner().invoke(app, ["disassemble", "bad.co"]).stdout.splitlines()[int(line) - 1]


def test_another_chip_than_the_objects_is_refused():
    with pytest.raises(shadowfill.InputError, match="is for gfx942, not for gfx950"):
        shadowfill.analyze("k.hsaco", mcpu="gfx950")
