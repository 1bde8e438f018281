import random

import pytest
from generic_functions import arithmetic, function, random_function

from shadowfill.heuristics.combine import combine
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.reader import read_mir
from shadowfill.oracle.generic_mir import check_generic
from shadowfill.toolchain.llc import Llc, target_flags

PLAIN = ["p = FMUL a b", "r = FADD p c"]
FLAGGED = ["p = contract FMUL a b", "r = contract FADD p c"]
LOOP = """
  successors: %bb.1
  %x:_(s32) = COPY $vgpr0
  %y:_(s32) = COPY $vgpr1
bb.1:
  successors: %bb.1, %bb.2
  %sum:_(s32) = G_PHI %x(s32), %bb.0, %next(s32), %bb.1
  %p:_(s32) = contract G_FMUL %sum, %y
  %next:_(s32) = contract G_FADD %p, %x
  %more:_(s1) = G_FCMP floatpred(olt), %next(s32), %y
  G_BRCOND %more(s1), %bb.1
  G_BR %bb.2
bb.2:
  $vgpr0 = COPY %next(s32)
""".replace("\nbb", "\n  bb")


def check(before, after, cpu="gfx90a", **options):
    return check_generic(read_mir(before), read_mir(after), Budget.of(20), cpu=cpu, **options)


@pytest.mark.parametrize("kind", ["s16", "s32", "s64", "<2 x s16>", "<3 x s32>"])
@pytest.mark.parametrize(
    ("before", "after", "options", "verdict"),
    [
        (FLAGGED, ["r = FMA b a c"], {}, "ok"),
        (PLAIN, ["r = FMA a b c"], {}, "wrong"),
        (PLAIN, ["r = FMA a b c"], {"fp_contract": True}, "ok"),
        ([PLAIN[0], FLAGGED[1]], ["r = FMA a b c"], {}, "wrong"),
        ([FLAGGED[0], PLAIN[1]], ["r = FMA a b c"], {}, "wrong"),
        ([FLAGGED[0], "r = contract FSUB c p"], ["n = FNEG b", "r = FMA a n c"], {}, "ok"),
        ([FLAGGED[0], "r = contract FSUB c p"], ["n = FNEG c", "r = FMA a b n"], {}, "wrong"),
        (["r = FMA a b c"], FLAGGED, {"fp_contract": True}, "wrong"),
        (FLAGGED, ["r = FMAD a b c"], {}, "wrong"),
        (["p = reassoc FADD a b", "r = reassoc FADD p c"], ["p = FADD b c", "r = FADD a p"], {}, "ok"),
        (PLAIN, ["p = nnan FMUL a b", PLAIN[1]], {}, "unknown"),
    ],
)
def test_verdict(before, after, options, verdict, kind):
    assert check(arithmetic(before, "r", kind), arithmetic(after, "r", kind), **options).verdict == verdict


def test_a_mad_needs_a_flushing_function_and_a_chip_that_has_it():
    before, after = (arithmetic(lines, "r", flush=True) for lines in (PLAIN, ["r = FMAD a b c"]))
    assert check(before, after).verdict == "ok"
    assert [each.kind for each in check(before, after, "gfx942").findings] == ["encoding"]
    assert check(before, after, None).verdict == "unknown"
    assert check(arithmetic(PLAIN, "r"), after).verdict == "unknown"


def test_a_refutation_names_line_element_and_inputs():
    before, after = (arithmetic(lines, "r", "<2 x s32>") for lines in (PLAIN, ["r = FMA a b c"]))
    (finding,) = check(before, after).findings
    assert "G_STORE %r" in after.splitlines()[finding.line - 1]
    assert finding.message.startswith("element 0 of %r differs in lane 0 with %a = ")


def test_values_are_followed_round_a_loop():
    before = function(LOOP).replace("    bb.", "  bb.")
    assert check(before, before.replace("contract G_FADD %p, %x", "G_FMA %sum, %y, %x")).verdict == "ok"
    assert check(before, before.replace("contract G_FADD %p, %x", "G_FMA %x, %y, %sum")).verdict == "wrong"
    assert check(before, before.replace("floatpred(olt)", "floatpred(ogt)")).verdict != "ok"


def test_effects_must_stay_and_keep_their_order():
    assert check(arithmetic(PLAIN, "pr"), arithmetic(PLAIN, "r")).verdict == "unknown"
    assert check(arithmetic(PLAIN, "pr"), arithmetic(PLAIN, "rp")).verdict == "wrong"


def test_a_load_cannot_pass_a_store():
    load = "%x:_(s32) = G_LOAD %at(p1) :: (load (s32), addrspace 1)"
    store = "G_STORE %y(s32), %at(p1) :: (store (s32), addrspace 1)"
    head, end = "%at:_(p1) = COPY $vgpr0_vgpr1\n%y:_(s32) = COPY $vgpr2", "$vgpr0 = COPY %x(s32)"
    before, after = (function("\n".join([head, *pair, end])) for pair in ((load, store), (store, load)))
    assert check(before, after).verdict == "wrong"


@pytest.mark.parametrize("lines", [["r = FADD a z"], ["r = FADD a"], ["r = FADD a b", "r = FADD a c"]])
def test_code_that_is_not_ssa_is_refused(lines):
    with pytest.raises(InputError) as error:
        check(arithmetic(PLAIN, "r"), arithmetic(lines, "r"))
    assert error.value.line


@pytest.mark.parametrize(("cpu", "legalized"), [("gfx942", False), ("gfx900", False), ("gfx90a", True)])
def test_llvms_combiner_is_accepted_and_the_port_fuses_as_many(cpu, legalized):
    rng, llc = random.Random(cpu), Llc(target_flags("amdgcn", cpu))
    kinds = [("s16", "s32", "s64")] if legalized else []
    before = "".join(random_function(rng, f"f{index}", *kinds) for index in range(100))
    before = llc.run(before, "-run-pass=legalizer", mir=True).stdout if legalized else before
    combiner = f"-run-pass=amdgpu-{'post' if legalized else 'pre'}legalizer-combiner"
    after = llc.run(before, combiner, mir=True).stdout
    assert check(before, after, cpu).verdict == "ok"
    theirs = [
        [each.opcode for each in one.instructions() if "G_FMA" in each.opcode]
        for one in read_mir(after).functions
    ]
    ours = [
        [each.opcode for each in combine(one, cpu, legalized=legalized)] for one in read_mir(before).functions
    ]
    assert ours == theirs
    assert any(ours)
