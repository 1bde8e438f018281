import ctypes
import re
import subprocess
from pathlib import Path
from random import Random

import pytest

import shadowfill
from shadowfill.auditors.auditor import Setup
from shadowfill.auditors.live_reg_inputs import generate
from shadowfill.heuristics.live_reg import first_filter, packed_by_llvm
from shadowfill.ir.budget import Budget
from shadowfill.ir.llvm_ir import read_ir
from shadowfill.ir.llvm_ir_webs import Features, Webs
from shadowfill.ir.llvm_ir_writer import write_ir
from shadowfill.oracle.live_reg import prove_same
from shadowfill.solver.cpsat.live_reg import best_packing, cost_of

EXAMPLES = Path(__file__).parent / "data/lro.ll"
GFX942 = Features.of("gfx942")

# LLVM gives up on a PHI that starts from a constant, and so carries a register a lane round the loop.
LOOP = """target triple = "amdgcn-amd-amdhsa"
define void @carry(ptr addrspace(1) %in, ptr addrspace(1) %out, i32 inreg %n) "target-cpu"="gfx942" {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %sum = phi VECTOR [ splat (LANE 1), %entry ], [ %mixed, %loop ]
  %p = getelementptr [64 x i8], ptr addrspace(1) %in, i32 %i
  %v = load VECTOR, ptr addrspace(1) %p, align 16
  %mixed = xor VECTOR %sum, %v
  %next = add i32 %i, 1
  %again = icmp ult i32 %next, %n
  br i1 %again, label %loop, label %exit
exit:
  store VECTOR %mixed, ptr addrspace(1) %out, align 16
  ret void
}
"""


def loop(lanes, width=8):
    return LOOP.replace("VECTOR", f"<{lanes} x LANE>").replace("LANE", f"i{width}")


def webs_of(text):
    return {each.name: Webs(each, GFX942) for each in read_ir(text).functions}


def in_form(text, form):
    module = read_ir(text)
    function = module.functions[0]
    return function, write_ir(module, {function.name: dict.fromkeys(Webs(function, GFX942).crossing, form)})


def proof(function, text):
    return prove_same(function, read_ir(text).functions[0], Budget.of(30))


@pytest.mark.parametrize("form", ["packed", "spread"])
@pytest.mark.parametrize(
    ("lanes", "width"), [(1, 8), (2, 8), (3, 8), (4, 8), (5, 8), (7, 8), (16, 8), (9, 4), (3, 24)]
)
def test_round_trip_is_proved(lanes, width, form):
    function, text = in_form(loop(lanes, width), form)
    assert f"phi <{lanes} x i{width}>" not in text
    assert proof(function, text).verdict == "ok"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("[ %mixed.packed, %loop ]", "[ %sum.packed, %loop ]"),
        ("trunc i32 %mixed.packed", "trunc i32 %sum.packed"),
        ("freeze <3 x i8> %mixed", "freeze <3 x i8> %v"),
        ("freeze <3 x i8> %mixed", "bitcast <3 x i8> %mixed to <3 x i8>"),
        ("splat (i8 1)", "splat (i8 2)"),
        ("xor <3", "or <3"),
    ],
)
def test_a_spoilt_rewrite_is_not_proved(old, new):
    function, text = in_form(loop(3), "packed")
    assert old in text
    assert proof(function, text.replace(old, new)).verdict != "ok"


def run_on_host(text, name):
    from llvmlite import binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    portable = re.sub(r'target (triple|datalayout).*| addrspace\(1\)| inreg|"target-cpu"="\w+"', "", text)
    module = binding.parse_assembly(portable.replace("{  }", "{ nounwind }"))
    machine = binding.Target.from_default_triple().create_target_machine(opt=0)
    with binding.create_mcjit_compiler(module, machine) as engine:
        signature = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_int, ctypes.c_char)
        memory = [ctypes.create_string_buffer(Random(0).randbytes(1 << 19)) for _ in range(2)]
        signature(engine.get_function_address(name))(*memory, 12, b"x")
        return memory[1].raw


def test_any_mixture_of_forms_is_proved_and_runs_the_same():
    ran = 0
    for seed in range(12):
        rng = Random(seed)
        module = read_ir(generate(rng, ["f"], Setup(budget=Budget.of(1))))
        function = module.functions[0]
        forms = {name: rng.choice(["packed", "spread"]) for name in Webs(function, GFX942).crossing}
        text = write_ir(module, {"f": forms})
        assert proof(function, text).verdict == "ok"
        if "udot4" not in text:
            assert run_on_host(text, "f") == run_on_host(module.text, "f")
            ran += 1
    assert ran >= 6


def test_the_choice_is_the_least_of_all_subsets():
    for webs in webs_of(generate(Random(3), list("abcdef"), Setup(budget=Budget.of(1)))).values():
        names = webs.crossing
        if len(names) <= 5:
            subsets = [
                {name for bit, name in enumerate(names) if n >> bit & 1} for n in range(1 << len(names))
            ]
            best = best_packing(webs, Budget.of(30))
            assert (best.status, best.cost.total) == (
                "optimal",
                min(cost_of(webs, it).total for it in subsets),
            )


def test_the_two_filters_differ_in_what_they_look_through():
    webs = webs_of(EXAMPLES.read_text())
    user, definition = webs["probe_user_is_lookthrough"], webs["probe_def_is_lookthrough"]
    assert "%v" in packed_by_llvm(user) - packed_by_llvm(user, first_filter)
    assert "%s" in packed_by_llvm(definition, first_filter) - packed_by_llvm(definition)
    assert not packed_by_llvm(webs["declines_mul"])
    assert packed_by_llvm(webs["probe_add"]) and not packed_by_llvm(webs["probe_add"], first_filter)


def test_llvm_is_proved_right_and_its_port_agrees(tmp_path):
    cases = tmp_path / "cases.ll"
    cases.write_text(generate(Random(1), [f"f{n}" for n in range(12)], Setup(budget=Budget.of(1))))
    result = shadowfill.audit("live-reg", EXAMPLES, cases, mcpu="gfx942")
    assert (result.verdict, len(result.functions)) == ("ok", 18)
    assert all(function.figures["port_agrees"] for function in result.functions)


@pytest.mark.parametrize("first", [False, True])
def test_a_miss_comes_with_its_gain(tmp_path, first):
    (tmp_path / "k.ll").write_text(loop(8))
    result = shadowfill.audit("live-reg", tmp_path, first_filter=first)
    (finding,) = result.findings
    assert finding.kind == "missed" and finding.better.startswith("pack") and "%sum" in finding.better
    assert finding.gain > 0 and result.exit_status == 0


def test_a_pass_that_swaps_lanes_is_caught_by_a_concrete_run():
    def swapping(text):
        swap = "%w = shufflevector <4 x i8> %v, <4 x i8> poison, <4 x i32> <i32 1, i32 0, i32 2, i32 3>"
        return text.replace("store <4 x i8> %v,", f"{swap}\n  store <4 x i8> %w,")

    result = shadowfill.audit(swapping, EXAMPLES, role="live-reg", mcpu="gfx942")
    (fault,) = [each for each in result.findings if each.verdict != "ok"]
    assert (fault.kind, fault.function, result.exit_status) == ("value", "fires_store", 1)
    assert "concrete run" in fault.confirmed_by


def vgprs(path):
    assembly = subprocess.run(["llc-22", "-O3", path, "-o", "-"], capture_output=True, text=True, check=True)
    return int(re.search(r"NumVgprs: (\d+)", assembly.stdout)[1])


def test_solve_writes_ir_that_needs_fewer_registers(tmp_path):
    source, out = tmp_path / "k.ll", tmp_path / "out.ll"
    source.write_text(loop(16))
    (result,) = shadowfill.solve(source, out, rewrite="live-reg").loops
    assert result.status == "optimal" and result.details["cost"] < result.details["baseline_cost"]
    assert vgprs(out) < vgprs(source)


def test_a_limit_below_the_packed_size_is_infeasible(tmp_path):
    (tmp_path / "k.ll").write_text(loop(16))
    result = shadowfill.solve(tmp_path / "k.ll", tmp_path / "out.ll", rewrite="live-reg", limits={"vgpr": 3})
    assert result.exit_status == 1 and not (tmp_path / "out.ll").exists()


def test_bad_ir_names_its_line(tmp_path):
    (tmp_path / "k.ll").write_text(loop(4).replace("xor", "exor"))
    with pytest.raises(shadowfill.InputError, match=r"k\.ll:10: error"):
        shadowfill.solve(tmp_path / "k.ll", rewrite="live-reg")
