"""MIR after register allocation. LLVM's verifier and passes are the outside judges."""

import re

import pytest
from verdicts import outcome, verified

from shadowfill.benchmarks.verification import KERNELS
from shadowfill.ir.errors import InputError
from shadowfill.toolchain.llc import Llc
from shadowfill.toolchain.programs import ToolError

LLC = Llc(("-mtriple=amdgcn-amd-amdhsa", "-mcpu=gfx942", "-O3"))


def function(*code):
    body = "".join(f"    {line}\n" for line in (*code, "S_ENDPGM 0, implicit $vgpr4, implicit $vgpr5"))
    live = "$vgpr0, $vgpr1, $vgpr2, $vgpr4, $vgpr5"
    return f"---\nname: f\ntracksRegLiveness: true\nbody: |\n  bb.0:\n    liveins: {live}\n{body}...\n"


def add(result, x, y):
    return f"$vgpr{result} = V_ADD_F32_e32 {x}, {y}, implicit $mode, implicit $exec"


def llvm_accepts(text):
    try:
        LLC.run(text, "-run-pass=none", "-verify-machineinstrs", mir=True)
    except ToolError:
        return False
    return True


FIRST, LAST = add(4, "$vgpr0", "$vgpr1"), add(5, "killed $vgpr0", "$vgpr2")
UNDEF = add(4, "$vgpr0", "undef $vgpr9")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ([FIRST, LAST], [add(5, "$vgpr0", "$vgpr2"), add(4, "killed $vgpr0", "$vgpr1")], "ok"),
        ([FIRST, LAST], [LAST, FIRST], "wrong liveness"),
        ([FIRST], [f"dead {FIRST}"], "wrong liveness"),
        ([UNDEF], [add(4, "$vgpr0", "undef $vgpr8")], "ok"),
        ([UNDEF], [add(4, "$vgpr0", "$vgpr9")], "wrong liveness"),
        ([add(4, "$vgpr0", "undef $vgpr1")], [FIRST], "ok"),
        (
            [UNDEF, add(5, "$vgpr0", "undef $vgpr10")],
            [UNDEF, add(5, "$vgpr0", "$vgpr10")],
            "wrong liveness",
        ),
    ],
    ids=["kill moved", "kill left", "dead", "undef renamed", "undef dropped", "undef but live", "one of two"],
)
def test_flags_are_judged_as_by_llvm(before, after, expected):
    before, after = function(*before), function(*after)
    assert outcome(before, after, ".mir") == expected
    assert llvm_accepts(before)
    assert llvm_accepts(after) == (expected == "ok")


def test_undef_on_a_value_that_is_needed_is_wrong():
    after = function(LAST.replace("killed ", ""), add(4, "$vgpr0", "undef $vgpr1"))
    (finding,) = verified(function(FIRST, LAST), after, ".mir").findings
    assert (finding.kind, finding.line) == ("liveness", 8)


def test_a_dropped_undef_hides_no_wrong_value():
    before, after = function(add(4, "$vgpr0", "undef $vgpr1")), function(add(4, "$vgpr2", "$vgpr1"))
    assert outcome(before, after, ".mir") == "wrong value"


def test_values_are_followed_through_copies():
    copied = function("$vgpr3 = COPY $vgpr1", add(4, "$vgpr3", "$vgpr0"))
    assert outcome(function(FIRST), copied, ".mir") == "ok"
    assert outcome(function(FIRST), copied.replace("COPY $vgpr1", "COPY $vgpr2"), ".mir") == "wrong value"


def test_virtual_registers_are_bad_input():
    virtual = function("%0:vgpr_32 = COPY $vgpr1", add(4, "$vgpr0", "%0"))
    with pytest.raises(InputError, match=r"after.mir:7: .*virtual register"):
        verified(function(FIRST), virtual, ".mir")


@pytest.mark.parametrize("name", ["mfma_pk_mix", "stencil5_dpp"])
def test_llcs_late_passes_are_accepted_and_an_edit_is_not(name):
    source = (KERNELS / f"{name}.gfx942.ll").read_text()
    before, after = (
        LLC.run(source, f"-stop-{when}").stdout for when in ("before=postmisched", "after=postmisched")
    )
    assert before != after
    assert outcome(before, after, ".mir", assume_no_alias=True) == "ok"
    edited = re.sub(r"(GLOBAL_STORE\w+ .*?), \d+, 0, implicit", r"\1, 1024, 0, implicit", after, count=1)
    assert outcome(before, edited, ".mir", assume_no_alias=True) == "wrong memory"
