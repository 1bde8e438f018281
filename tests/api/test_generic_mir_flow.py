import random
import re

import pytest
from generic_functions import arithmetic, random_function

from shadowfill.flows.generic_mir import analyze, solve
from shadowfill.flows.options import Options
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.toolchain.llc import Llc, target_flags

MUL_ADD = ["p = FMUL a b", "r = FADD p c"]


def solved(text, mcpu="gfx942", **options):
    result = solve("in.mir", text, Options(mcpu=mcpu, **options), Budget.of(60), ".mir")
    assert not any("refused" in note for loop in result.loops for note in loop.notes)
    Llc(target_flags("amdgcn", mcpu)).run(
        result.text, "-run-pass=legalizer", "-verify-machineinstrs", mir=True
    )
    return result


def opcodes(result):
    return re.findall(r"G_(FMUL|FADD|FSUB|FMAD?)\b", result.text)


def test_nothing_is_fused_unasked():
    text = arithmetic(MUL_ADD, "r")
    assert solved(text).text == text
    assert opcodes(solved(text, fp_contract="fast")) == ["FMA"]


def test_an_exact_mad_needs_no_leave():
    text = arithmetic(MUL_ADD, "r", flush=True)
    assert opcodes(solved(text, "gfx90a")) == ["FMAD"]
    assert opcodes(solved(text, "gfx942")) == ["FMUL", "FADD"]


def test_the_solver_beats_the_greedy_choice_between_two_products():
    """LLVM fuses p, the left one of two with as many readers, although p is stored and so must stay."""
    lines = ["p = FMUL a b", "q = FMUL c d", "r = FADD p q", "s = FSUB e q"]
    (loop,) = solved(arithmetic(lines, "prs"), fp_contract="fast").loops
    assert (loop.status, loop.cycles) == ("optimal", loop.details["greedy_cycles"] - 1)


def test_a_pressure_limit_forbids_keeping_the_factors_alive():
    text = arithmetic(MUL_ADD, "r")
    text = re.sub(r" *%[def]:_.*\n", "", text)
    assert opcodes(solved(text, fp_contract="fast", limits={"vgpr": 5})) == ["FMA"]
    tight = solved(text, fp_contract="fast", limits={"vgpr": 4})
    assert opcodes(tight) == ["FMUL", "FADD"]
    assert tight.text.index("G_FMUL") < tight.text.index("%c:_")


def test_random_functions_are_never_worse_than_llvms():
    rng = random.Random(5)
    result = solved("".join(random_function(rng, f"f{index}") for index in range(25)), "gfx90a")
    assert all(
        loop.status == "optimal" and loop.cycles <= loop.details["greedy_cycles"] for loop in result.loops
    )
    assert any(loop.cycles < loop.baseline_cycles for loop in result.loops)


def test_analyze_shows_what_fusing_would_save():
    (loop,) = analyze("in.mir", arithmetic(MUL_ADD, "r"), Options(mcpu="gfx942", fp_contract="fast")).loops
    assert (loop.status, loop.lower_bound) == ("feasible", loop.cycles - 1)


@pytest.mark.parametrize("options", [{}, {"mcpu": "cortex-m7"}, {"mcpu": "gfx942", "loop": "bb.7"}])
def test_bad_options(options):
    with pytest.raises(InputError):
        analyze("in.mir", arithmetic(MUL_ADD, "r"), Options(**options))
