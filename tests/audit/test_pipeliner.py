"""The audit of the pipeliner: what it reads, what it runs, and what it lays to the pass."""

from pathlib import Path

import pytest
from cpu_code import ir_of, plain_assembly, saved

import shadowfill
from shadowfill.targets.cpu.catalog import load_table
from shadowfill.toolchain.programs import find
from shadowfill.toolchain.qemu import Trial, harness

DATA = Path(__file__).parent / "data"
FORCED = {"llc_args": ["-pipeliner-force-ii=6"], "workers": 1}  # which spares the search for the best
SCALE = "for (long i = 0; i < n; i++) o[i] = a[i] * o[i] + 1;"


@pytest.fixture
def corrupting(tmp_path):
    """An llc whose pipeliner turns multiply-adds into multiply-subtracts."""
    path = tmp_path / "llc"
    path.write_text(f"""#!/bin/bash
case "$*" in *enable-pipeliner=false*) exec {find("llc")} "$@";; esac
set -o pipefail; {find("llc")} "$@" | sed 's/^\tfmadd\t/\tfmsub\t/'
""")
    path.chmod(0o755)
    return str(path)


def test_a_function_with_a_short_parameter_is_run(corrupting):
    result = shadowfill.audit("pipeliner", DATA / "short.ll", llc=corrupting, **FORCED)
    assert result.exit_status == 1
    assert {each.confirmed_by for each in result.findings} == {"qemu"}


def test_a_loop_that_no_argument_reaches_is_not_ok(corrupting, tmp_path):
    source = f"void f(long n, float *restrict o, float *restrict a) {{ if (n > 9999) {SCALE} }}"
    result = shadowfill.audit(
        "pipeliner", saved(tmp_path, ir_of(source, "neoverse-n1")), llc=corrupting, **FORCED
    )
    assert result.exit_status == 3
    assert "reaches the loop" in result.functions[0].skipped[-1]


def test_a_pointer_to_pointers_is_given_some(corrupting, tmp_path):
    source = f"void f(long n, float **p) {{ float *restrict o = p[0], *restrict a = p[1]; {SCALE} }}"
    result = shadowfill.audit(
        "pipeliner", saved(tmp_path, ir_of(source, "neoverse-n1")), llc=corrupting, **FORCED
    )
    assert "pointers in memory" in result.findings[0].message


@pytest.mark.parametrize("cpu", ["neoverse-n1", "cortex-m7"])
def test_each_kind_of_argument_reaches_the_function(cpu):
    source = """
    typedef float four __attribute__((vector_size(16)));
    struct Big { float x[9]; }; struct Pair { float x, y; };
    extern float table[]; float outside(float);
    struct Big f(_Bool b, signed char c, struct Pair p, struct Big s, four v, long long n, ...) {
      s.x[0] += b + c + p.y + v[3] + table[2] + (int)n + outside(1) + CHANGE; return s; }"""
    irs = [ir_of(source.replace("CHANGE", change), cpu) for change in ("0", "(c == 3 && n == 3 && p.y > 0)")]
    driver = harness(irs[0], "f", load_table(cpu))
    old, new = (driver.run(plain_assembly(ir), [Trial(2), Trial(3)]) for ir in irs)
    assert old[0] == new[0] and old[1] != new[1]


def test_a_failure_that_stays_without_the_pass_is_not_laid_to_it(tmp_path):
    assert shadowfill.audit("pipeliner", DATA / "not_the_pass.mir", **FORCED).exit_status in (0, 3)
    llc = tmp_path / "llc"
    causes = []
    for spared in ("*enable-pipeliner=false*", "nothing"):
        llc.write_text(f'#!/bin/sh\ncase "$*" in {spared}) exec {find("llc")} "$@";; esac\nkill -SEGV $$\n')
        llc.chmod(0o755)
        causes += shadowfill.audit("pipeliner", DATA / "leading_dots.mir", llc=str(llc)).findings
    assert [each.cause for each in causes] == ["crash-signal", "fails-without-the-pass"]


def test_llvms_own_forms_of_test_are_read():
    result = shadowfill.audit("pipeliner", DATA / "leading_dots.mir", DATA / "no_cpu.mir", workers=1)
    assert [file.verdict for file in result.files] == ["ok", "ok"]
    assert "no table for the CPU `generic`" in result.functions[1].skipped[0]


def test_a_file_without_a_loop_is_not_ok(tmp_path):
    result = shadowfill.audit(
        "pipeliner", saved(tmp_path, ir_of("int f(int x) { return x; }", "neoverse-n1"))
    )
    assert (result.exit_status, result.functions[0].skipped) == (3, ("there is no loop",))
