"""The audits of unpack and fma, against LLVM 22 and against passes that are broken on purpose."""

import os
import re
import subprocess
from itertools import combinations
from pathlib import Path
from random import Random

import pytest

import shadowfill
from shadowfill.auditors import unpack_inputs
from shadowfill.auditors.auditor import Setup
from shadowfill.auditors.unpack_choice import best_splits, with_splits
from shadowfill.ir.budget import Budget
from shadowfill.ir.mir.reader import read_mir
from shadowfill.oracle.splits import legal_orders
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.targets.amdgpu.mir_code import mir_effects
from shadowfill.targets.amdgpu.packed import halves
from shadowfill.timing.one_wave import straight_line
from shadowfill.toolchain.programs import find

DATA = Path(__file__).parent / "data"

SHARED_PRODUCT = """# llc -mtriple=amdgcn -mcpu=gfx942
---
name: shared
body: |
  bb.0:
    %a:_(s32) = COPY $vgpr0
    %b:_(s32) = COPY $vgpr1
    %c:_(s32) = COPY $vgpr2
    %kept:_(s32) = contract G_FMUL %a, %b
    %other:_(s32) = contract G_FMUL %a, %c
    %x:_(s32) = contract G_FADD %kept, %other
    %y:_(s32) = contract G_FADD %other, %b
    $vgpr0 = COPY %x
    $vgpr1 = COPY %y
    $vgpr2 = COPY %kept
...
"""


def causes(result):
    return {group.example.cause: group for group in result.groups}


def run_lit(path):
    """Runs the RUN line as lit would."""
    command = re.search(r"RUN: (.*)", path.read_text())[1].replace("%s", str(path))
    programs = f"{Path(find('llc')).resolve().parent}:{os.environ['PATH']}"
    command = command.replace("llc ", "llc -disable-symbolication ")
    return subprocess.run(
        ["bash", "-o", "pipefail", "-c", command], env={"PATH": programs}, capture_output=True, text=True
    )


def test_generation_alone_finds_the_known_faults():
    from shadowfill.benchmarks.audits import generated_inputs, rows

    found = [row for source in generated_inputs("unpack", 100, seed=1) for row in rows("unpack", source)]
    assert {cause for row in found for cause in row.faults} == {"constant-bus", "early-kill", "undef-dropped"}
    assert {"high-half-first", "constant-selector"} <= {cause for row in found for cause in row.others}
    assert all(row.port_agrees and not row.unconfirmed for row in found)


def test_a_fault_becomes_a_lit_test_that_llvm_fails(tmp_path):
    result = shadowfill.audit("unpack", DATA / "unpack-kill.mir", mcpu="gfx942", out=tmp_path)
    finding = causes(result)["early-kill"].example
    assert (result.exit_status, finding.kind, finding.line) == (1, "liveness", 9)
    assert "Using an undefined physical register" in run_lit(tmp_path / "unpack-early-kill.mir").stderr


def test_a_constant_with_its_selector_set_is_only_uncertain():
    result = shadowfill.audit("unpack", DATA / "unpack.mir", mcpu="gfx942")
    doubted = [each.function for each in result.findings if each.verdict != "ok"]
    assert (result.exit_status, doubted) == (3, ["imm_high_half"])


def test_ir_is_lowered_first_and_its_test_says_how(tmp_path):
    target = tmp_path / "chip.toml"
    target.write_text("version = 1\nmatrix_pipe.drain = 0\n")  # then the split is a loss, and is reported
    result = shadowfill.audit("unpack", DATA / "unpack-imm.ll", mcpu="gfx942", target=target)
    assert result.verdict == "ok" and [each.figures["splits"] for each in result.functions] == [0, 1]
    assert re.fullmatch(r"llc .*-stop-before=\S+ %s -o - \| llc .*-x=mir -o -", result.findings[0].run)


def test_a_split_that_loses_a_negation_has_a_witness():
    def lossy(text):
        command = [find("llc"), "-mtriple=amdgcn", "-mcpu=gfx942", "-x=mir", "-run-pass=si-pre-emit-peephole"]
        done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
        return done.stdout.replace("1, $vgpr5", "0, $vgpr5")

    result = shadowfill.audit(lossy, DATA / "unpack.mir", role="unpack", mcpu="gfx942")
    (fault,) = [each for each in result.findings if each.verdict == "wrong"]
    assert (fault.kind, fault.function) == ("value", "fires") and "before" in fault.message


def test_a_pass_that_deletes_code_is_not_ok():
    def deleting(text):
        return re.sub(r".*S_MOV_B64.*\n", "", text)

    result = shadowfill.audit(deleting, DATA / "unpack.mir", role="unpack", mcpu="gfx942")
    assert [each.function for each in result.findings if each.verdict != "ok"] == ["past_exec_write"]


def test_the_choice_of_splits_is_the_quickest_of_all_subsets():
    machine, setup = load_machine("gfx950"), Setup(budget=Budget.of(1))
    gained = 0
    for function in read_mir(unpack_inputs.generate(Random(5), list("abcdefghijkl"), setup)).functions:
        code = [effects for each in function.instructions() for effects in mir_effects(each, machine)]
        if "vgprcd" in "".join(each.text for each in function.instructions()):
            continue
        legal = {
            index: [machine.decode(half) for half in halves(each)]
            for index, each in enumerate(code)
            if legal_orders(each, machine)
        }
        subsets = (subset for size in range(len(legal) + 1) for subset in combinations(legal.items(), size))
        cycles = [straight_line(machine, with_splits(code, dict(subset))).cycles for subset in subsets]
        assert straight_line(machine, with_splits(code, best_splits(code, {}, machine))).cycles == min(cycles)
        gained += min(cycles) < cycles[0]
    assert gained


def test_llvms_contractions_are_proved_and_ported():
    from shadowfill.benchmarks.audits import generated_inputs, rows

    found = [row for source in generated_inputs("fma", 40, seed=2) for row in rows("fma", source)]
    assert all(row.port_agrees and not row.faults and "not-proved" not in row.others for row in found)
    assert list(causes(shadowfill.audit("fma", DATA / "fma.mir", mcpu="gfx900"))) == [
        "product-computed-twice"
    ]


def test_fusing_the_wrong_product_is_a_miss(tmp_path):
    (tmp_path / "k.mir").write_text(SHARED_PRODUCT)
    result = shadowfill.audit("fma", tmp_path / "k.mir", out=tmp_path, time_limit=20)
    (finding,) = result.findings
    assert (finding.gain, finding.better, result.exit_status) == (1, "fuse %other into %x, %other into %y", 0)
    assert "CHECK-NOT: excluded string found" in run_lit(tmp_path / "fma-wrong-product.mir").stderr


@pytest.mark.parametrize(("contract", "wrong"), [("off", ["no_flags"]), ("fast", [])])
def test_fusing_without_leave_is_wrong(contract, wrong):
    def eager(text):
        return re.sub(r"(no_flags.*?= )G_FADD %3, %2", r"\1G_FMA %0, %1, %2", text, count=1, flags=re.S)

    result = shadowfill.audit(eager, DATA / "fma.mir", role="fma", mcpu="gfx900", fp_contract=contract)
    assert [each.function for each in result.findings if each.verdict != "ok"] == wrong
