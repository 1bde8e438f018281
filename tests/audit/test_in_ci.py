"""RUN lines, baselines, two builds and JUnit output."""

import json
import re
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

import shadowfill
from shadowfill.auditors.run_lines import RunLine, run_lines
from shadowfill.toolchain.programs import find

DATA = Path(__file__).parent / "data"
PLAIN = (
    "define float @f(float %a, float %b) {\n%m = fmul float %a, %b\n%s = fadd float %m, %b\nret float %s\n}\n"
)


def test_run_lines_give_only_flags_that_choose_code():
    text = """; RUN: llc -march=amdgcn -mcpu gfx942 --mattr=+xnack \\
; RUN:   -amdgpu-sdwa-peephole=0 -load=./x.so -amdgpu-dump-hsa-metadata -debug-only=isel -o out %s | rm -f x
; RUN: llc -mtriple=x86_64 < %s
; RUN: not --crash llc -mtriple=amdgcn -mcpu=gfx600 < %s
; RUN: sed s/a/b/ %s | opt -mtriple=amdgcn-amd-amdhsa -amdgpu-late-codegenprepare -S
"""
    assert run_lines(text, "amdgcn") == [
        RunLine("amdgcn", "gfx942", ("-mattr=+xnack", "-amdgpu-sdwa-peephole=0")),
        RunLine("amdgcn-amd-amdhsa"),
    ]


def test_a_function_is_audited_for_each_run_line(tmp_path):
    flags = ("", "-fp-contract=fast", "-amdgpu-of-another-release")
    lines = "".join(f"; RUN: llc -mtriple=amdgcn -mcpu=gfx942 {each} < %s\r\n" for each in flags)
    (tmp_path / "k.ll").write_text(lines + PLAIN)
    result = shadowfill.audit("fma", tmp_path / "k.ll")
    assert [(each.verdict, each.figures["slots"]) for each in result.functions] == [("ok", 2), ("ok", 1)]
    assert result.functions[1].flags.endswith("-fp-contract=fast")


def test_flags_are_passed_on_to_llc(tmp_path):
    (tmp_path / "k.ll").write_text(PLAIN)
    result = shadowfill.audit("fma", tmp_path / "k.ll", mcpu="gfx942", llc_args=["-fp-contract=fast"])
    assert (result.verdict, result.functions[0].figures["slots"]) == ("ok", 1)
    result = shadowfill.audit("fma", tmp_path / "k.ll", mcpu="gfx942", llc_args=["-no-such-flag"])
    assert result.exit_status == 2 and "-no-such-flag" in str(result.files[0].error)


def test_only_new_findings_fail(tmp_path, monkeypatch):
    first, moved = tmp_path / "first", tmp_path / "moved"
    first.mkdir()
    shutil.copy(DATA / "unpack-kill.mir", first / "a&b.mir")
    (first / "unreadable.mir").write_text("name: [")
    assert (
        shadowfill.audit("unpack", first, mcpu="gfx942", save_baseline=first / "known.json").exit_status == 0
    )
    assert json.loads((first / "known.json").read_text())["version"] == 1
    first.rename(moved)
    monkeypatch.chdir(moved)
    Path("a&b.mir").write_text("# an edit\n" + Path("a&b.mir").read_text())
    options = {"mcpu": "gfx942", "baseline": "known.json", "junit": "out.xml"}
    assert shadowfill.audit("unpack", ".", **options).exit_status == 0
    shutil.copy(DATA / "unpack-undef.mir", "new.mir")
    result = shadowfill.audit("unpack", ".", **options)
    assert (result.exit_status, [each.example.cause for each in result.groups]) == (1, ["undef-dropped"])
    suites = ElementTree.parse("out.xml").getroot()
    assert [(each.get("name"), each.get("failures"), each.get("skipped")) for each in suites] == [
        ("a&b.mir", "0", "0"),
        ("new.mir", "1", "0"),
        ("unreadable.mir", "0", "1"),
    ]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ('{"version": 2}', {}, "version"),
        ('{"version": 1, "pass": "unpack", "findings": []}', {}, "is of `unpack`"),
        ("{}", {"junit": "known.json"}, "would overwrite"),
        (
            '{"version": 1, "pass": "fma", "findings": []}',
            {"save_baseline": "known.json", "time_limit": 0.001},
            "not saved",
        ),
    ],
)
def test_a_baseline_that_cannot_be_used_is_refused_and_kept(tmp_path, monkeypatch, text, options, cause):
    monkeypatch.chdir(tmp_path)
    Path("known.json").write_text(text)
    with pytest.raises(shadowfill.InputError, match=cause):
        shadowfill.audit("fma", DATA / "fma.mir", mcpu="gfx900", baseline="known.json", **options)
    assert Path("known.json").read_text() == text


def test_two_builds_are_compared(tmp_path):
    idle = tmp_path / "llc"  # a build whose pass does nothing
    idle.write_text(f'#!/bin/bash\nexec {find("llc")} "${{@/=si-pre-emit-peephole/=none}}"\n')
    idle.chmod(0o755)

    def compared(new, old):
        return shadowfill.audit("unpack", DATA / "unpack-kill.mir", mcpu="gfx942", llc=str(new), against=old)

    assert compared(find("llc"), idle).exit_status == 1
    assert compared(find("llc"), find("llc")).exit_status == 0
    mended = compared(idle, find("llc"))
    assert mended.exit_status == 0
    assert ("early-kill", 1, 0) in [(each.what, each.before, each.after) for each in mended.changes]


def test_nothing_judged_is_not_ok(tmp_path):
    (tmp_path / "k.mir").write_text(re.sub(r".*V_PK.*\n", "", (DATA / "unpack-kill.mir").read_text()))
    result = shadowfill.audit("unpack", tmp_path / "k.mir", mcpu="gfx942")
    assert (result.exit_status, result.functions[0].skipped) == (3, ("there is no packed f32 operation",))


def test_flags_may_allow_reassociation_and_a_product_is_not_computed_twice():
    result = shadowfill.audit("fma", DATA / "reassociation.ll", DATA / "shared_product.ll", mcpu="gfx942")
    assert (result.exit_status, [each.cause for each in result.findings]) == (0, ["product-computed-twice"])
