import json
import subprocess
import sys
from pathlib import Path

import pytest

import shadowfill
from shadowfill.auditors.auditor import Setup, Source
from shadowfill.auditors.runner import audit_source, auditor_of, generated
from shadowfill.auditors.shrink import shrink
from shadowfill.ir.budget import Budget
from shadowfill.toolchain.programs import find

DATA = Path(__file__).parent / "data"


def build_that(tmp_path, program, action, when):
    """A wrapper of the real program, which misbehaves if its pass meets the text `when`."""
    path = tmp_path / f"my-{program}"
    path.write_text(f"""#!/bin/sh
text=$(cat)
case "$*" in *peephole*|*late-codegen*) case "$text" in *{when}*) {action};; esac;; esac
printf '%s\\n' "$text" | {find(program)} "$@"
""")
    path.chmod(0o755)
    return str(path)


def test_a_crash_is_laid_to_one_function(tmp_path):
    llc = build_that(tmp_path, "llc", "kill -SEGV $$", "S_SETREG")
    result = shadowfill.audit("unpack", DATA / "unpack.mir", mcpu="gfx942", llc=llc)
    crashes = [each.function for each in result.findings if each.kind == "crash"]
    assert (crashes, len(result.functions), result.exit_status) == (["past_mode_write"], 7, 1)
    assert [each.line for each in result.findings if each.cause == "constant-selector"] == [50]


def test_a_crash_in_ir_spares_the_other_functions(tmp_path):
    opt = build_that(tmp_path, "opt", "exit 134", "'call <4'")
    result = shadowfill.audit("live-reg", DATA / "lro.ll", mcpu="gfx942", opt=opt)
    assert [each.function for each in result.findings if each.kind == "crash"] == ["probe_any_intrinsic"]
    assert len(result.functions) == 6


def test_a_hang_is_a_finding(tmp_path):
    llc = build_that(tmp_path, "llc", "exec sleep 60", "killed")
    setup = Setup(budget=Budget.of(100), hang_seconds=2, mcpu="gfx942", llc=llc)
    source = Source("k.mir", (DATA / "unpack-kill.mir").read_text())
    (function,) = audit_source(auditor_of("unpack"), source, setup)
    assert [(each.kind, each.cause) for each in function.findings] == [("crash", "hang")]


def test_without_time_nothing_is_ok():
    assert shadowfill.audit("fma", DATA / "fma.mir", mcpu="gfx900", time_limit=0.001).exit_status == 3


@pytest.mark.parametrize("name", ["unpack", "fma", "live-reg"])
def test_a_seed_fixes_the_cases(name):
    def texts(seed):
        return [each.text for each in generated(auditor_of(name), 5, Setup(budget=Budget.of(1, seed=seed)))]

    assert texts(1) == texts(1) != texts(2)


def test_shrinking_leaves_what_the_finding_needs():
    text = "body: |\n  %0 = COPY $a\n  %1 = killed NEG %0\n  %2 = nsz BAD %1\n  %3 = ADD %2, %0\n  RET %3\n"
    assert (
        shrink(text, lambda each: "BAD" in each, Budget.of(10)) == "body: |\n  %0 = COPY $a\n  %2 = BAD %0\n"
    )


@pytest.mark.parametrize(
    ("arguments", "options", "cause"),
    [
        (["unroll", DATA], {}, "no audit of `unroll`"),
        (["fma"], {}, "nothing to audit"),
        (["fma", DATA], {"llc": "/no/llc"}, "not a program"),
        (["fma", DATA], {"first_filter": True}, "for the audit of live-reg"),
    ],
)
def test_bad_usage(arguments, options, cause):
    with pytest.raises(shadowfill.InputError, match=cause):
        shadowfill.audit(*arguments, **options)


def test_the_command_goes_on_past_a_bad_file(tmp_path):
    good = (DATA / "unpack-undef.mir").read_text()
    (tmp_path / "good.mir").write_text(good)
    (tmp_path / "bad.mir").write_text(good.replace("V_PK_MUL", "V_PK_MULL"))
    command = [
        sys.executable,
        "-m",
        "shadowfill.cli",
        "audit",
        "unpack",
        tmp_path,
        "--mcpu",
        "gfx942",
        "--json",
    ]
    done = subprocess.run(command, capture_output=True, text=True)
    document = json.loads(done.stdout)
    assert (done.returncode, document["version"]) == (1, 1)
    assert [each["verdict"] for each in document["files"]] == ["unknown", "wrong"]
    assert document["files"][1]["findings"][0]["kind"] == "liveness"
    assert "bad.mir:9: error: llc refuses it: unknown machine instruction name" in done.stderr
