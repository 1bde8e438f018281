"""`solve` and `analyze` on IR and MIR for CPUs. What is written runs under qemu."""

import pytest
from cpu_code import DATA, LOOPS, ir_of, plain_assembly, saved, wrong_trip_counts

import shadowfill
from shadowfill import InputError
from shadowfill.benchmarks.cpu_loops import loop_rows
from shadowfill.flows.options import Options
from shadowfill.toolchain import programs
from shadowfill.toolchain.llc import Llc

N1, A55 = "neoverse-n1", "cortex-a55"
HYDRO = LOOPS / "hydro.c"
TWO_AND_A_NEST = """
void kernel(long n, float *restrict o, float *restrict a) {
  for (long i = 0; i < n; i++) o[i] = a[i] * a[i] + 2;
  for (long j = 0; j < n; j++) {
    float sum = 0;
    for (long i = 0; i <= j; i++) sum += o[i] * o[j - i];
    a[j] = sum;
  }
}"""


def solve(folder, text, name="k.ll", output="out.s", **options):
    return shadowfill.solve(saved(folder, text, name), folder / output, workers=1, time_limit=600, **options)


@pytest.mark.parametrize("cpu", [A55, "a64fx", "cortex-m7", "cortex-a57"])
def test_a_pipelined_loop_computes_what_the_plain_one_does(tmp_path, cpu):
    ir = ir_of(HYDRO, cpu)
    (loop,) = solve(tmp_path, ir).loops
    assert (loop.status, loop.details["spills"]) == ("optimal", 0)
    assert loop.stages > 1
    assert loop.cycles <= min(loop.details["heuristics"].values()) < loop.baseline_cycles
    assembly = (tmp_path / "out.s").read_text()
    assert ("cycle 0" in assembly) == (loop.written["by"] == "shadowfill")
    assert "cycle 0" in assembly or cpu in ("a64fx", "cortex-a57")
    assert wrong_trip_counts(assembly, ir, cpu) == []


@pytest.mark.parametrize("options", [{"scheduler": "sms"}, {"latencies": "llvm"}, {"max_stages": 1}])
def test_mir_is_written_back_as_mir_that_llc_finishes(tmp_path, options):
    ir, llc = ir_of(HYDRO, A55), Llc(("-O3", "-aarch64-enable-pipeliner"))
    mir = llc.run(ir, "-stop-before=pipeliner").stdout
    result = solve(tmp_path, mir, "k.mir", "out.mir", **options)
    assert (result.loops[0].stages == 1) == ("max_stages" in options)
    assembly = llc.run(result.text, "-start-after=pipeliner", "-verify-machineinstrs", mir=True).stdout
    assert "ANNOTATION_LABEL" in result.text or "max_stages" in options
    assert wrong_trip_counts(assembly, ir, A55) == []


@pytest.mark.parametrize("name", ["k.ll", "k.mir"])
@pytest.mark.parametrize("end", ["\r", "\r\n"])
def test_other_line_ends_give_the_same_code(tmp_path, name, end):
    text = ir_of(HYDRO, "cortex-m7", "-fPIC")
    if name == "k.mir":
        text = Llc(("-O3",)).run(text, "-stop-before=pipeliner").stdout
    usual, other = (
        solve(tmp_path, text.rstrip().replace("\n", each), name, scheduler="ims") for each in ("\n", end)
    )
    assert other.loops[0].schedule
    assert other.text == usual.text


def test_each_innermost_loop_of_a_function_with_debug_information_is_pipelined(tmp_path):
    result = solve(tmp_path, ir_of(TWO_AND_A_NEST, A55, "-g"))
    assert [(loop.status, loop.stages > 1) for loop in result.loops] == [("optimal", True)] * 2
    assert [loop.written["by"] for loop in result.loops] == ["shadowfill"] * 2
    assert wrong_trip_counts(result.text, ir_of(TWO_AND_A_NEST, A55), A55) == []


def test_a_loop_is_chosen_by_its_label(tmp_path):
    path = saved(tmp_path, ir_of(TWO_AND_A_NEST, N1))
    label = shadowfill.analyze(path).loops[1].label
    assert [loop.label for loop in shadowfill.analyze(path, loop=f"kernel:{label}").loops] == [label]
    with pytest.raises(InputError, match=f"(?s)no loop `inner`.*kernel:{label}"):
        shadowfill.analyze(path, loop="inner")


def test_a_saved_graph_has_the_optimum_of_its_loop(tmp_path):
    (loop,) = solve(tmp_path, ir_of(LOOPS / "memrec.c", N1), emit_graph=tmp_path / "g.json").loops
    distances = {edge.distance for edge in loop.problem.edges if edge.kind == "memory"}
    assert distances == {3}
    assert shadowfill.solve(tmp_path / "g.json", workers=1).loops[0].cycles == loop.cycles


def test_llvms_convention_ignores_the_latency_of_a_carried_value(tmp_path):
    path = saved(tmp_path, ir_of(LOOPS / "dot4.c", "a64fx"))
    true, llvm = (shadowfill.analyze(path, latencies=each).loops[0] for each in ("true", "llvm"))
    assert llvm.details["rec_mii"] < true.details["rec_mii"] == 9


def test_a_lower_limit_costs_cycles_and_too_low_a_one_is_named(tmp_path):
    ir = ir_of(HYDRO, N1)
    (loop,) = solve(tmp_path, ir, limits={"fpr": 6}).loops
    assert (loop.status, loop.pressure["fpr"]) == ("optimal", 6)
    assert loop.cycles > loop.details["res_mii"]
    assert "fpr" in loop.limited_by
    result = solve(tmp_path, ir, limits={"fpr": 3})
    assert (result.exit_status, result.loops[0].details["too_small"]) == (1, ["fpr"])


def test_pointers_may_alias_unless_the_user_says_otherwise(tmp_path):
    ir = ir_of("void kernel(long n, float *o, float *a) { while (n--) *o++ = *a * *a, a++; }", N1)
    careful, bold = (solve(tmp_path, ir, assume_no_alias=each).loops[0] for each in (False, True))
    assert bold.cycles < careful.cycles
    assert bold.details["assumed"] == (("%1", "%2"),)


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("f(i);", "it holds a call"),
        ('__asm__ volatile("nop");', "inline assembly"),
        ("if (a[i] > 0) a[i] *= 7;", "only loops of one"),
    ],
)
def test_a_loop_that_cannot_be_pipelined_stays_as_it_is(tmp_path, body, reason):
    ir = ir_of(f"void f(long); void kernel(long n, int *a) {{ for (long i = 0; i < n; i++) {body} }}", N1)
    result = solve(tmp_path, ir)
    assert (result.exit_status, result.loops[0].status) == (0, "skipped")
    assert reason in result.loops[0].reason
    assert result.text == plain_assembly(ir)


def test_a_function_that_mir_cannot_hold_stays_as_it_is(tmp_path):
    source = """int f(int); int kernel(int n, ...) {
      __builtin_va_list list; __builtin_va_start(list, n);
      int sum = 0;
      while (n--) sum += __builtin_va_arg(list, int);
      return f(sum) + 1; }"""
    ir = ir_of(source, "cortex-m7")
    result = solve(tmp_path, ir)
    assert "llc's MIR loses part of `kernel`" in result.loops[0].reason
    assert result.text == Llc(("-O3", "-mcpu=cortex-m7")).run(ir).stdout


def test_a_loop_that_llc_cannot_finish_stays_as_it_is(tmp_path):
    script = f"""#!/bin/sh
        text=$(cat)
        case $text in *ANNOTATION_LABEL*) echo "LLVM ERROR: out of luck" >&2; exit 1; esac
        printf '%s\\n' "$text" | {programs.find("llc")} "$@"
    """
    saved(tmp_path, script, "llc").chmod(0o755)
    result = solve(tmp_path, ir_of(HYDRO, N1), llc=str(tmp_path / "llc"), scheduler="ims")
    (loop,) = result.loops
    assert (loop.status, loop.cycles) == ("skipped", loop.baseline_cycles)
    assert loop.reason == "llc cannot finish the pipelined loop: out of luck"
    assert result.text == plain_assembly(ir_of(HYDRO, N1))


def test_a_missing_llc_gets_the_command_that_installs_it(tmp_path, monkeypatch):
    ir = ir_of(HYDRO, N1)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match="apt-get install llvm-22"):
        solve(tmp_path, ir)


def test_a_hanging_llc_is_given_up(tmp_path):
    saved(tmp_path, "#!/bin/sh\nexec sleep 600\n", "llc").chmod(0o755)
    with pytest.raises(InputError, match=r"k\.ll.*llc did not finish in time"):
        Llc(chosen=str(tmp_path / "llc"), seconds=0.1).read("", "k.ll")


@pytest.mark.parametrize(("name", "cpu"), [("hydro.llvm21.ll", N1), ("hydro.llvm21.mir", "cortex-m7")])
def test_the_release_before_is_read(tmp_path, name, cpu):
    result = solve(tmp_path, (DATA / name).read_text(), name, scheduler="ims")
    assert result.loops[0].stages > 1
    assert wrong_trip_counts(result.text, ir_of(HYDRO, cpu), cpu) == []


def test_what_another_release_writes_differently_is_named(tmp_path):
    with pytest.raises(InputError, match="unknown key 'hasEHCatchret'") as raised:
        solve(tmp_path, text := (DATA / "hydro.llvm20.mir").read_text(), "k.mir")
    assert "hasEHCatchret" in text.splitlines()[raised.value.line - 1]
    assert "LLVM 20 wrote this file; give that release's llc with --llc" in raised.value.hint


@pytest.mark.parametrize(
    ("edit", "options", "message"),
    [
        (("fmul float", "fmul newflag float"), {}, r"(?s)k\.ll:\d+: .*newflag"),
        (("aarch64-unknown", "riscv64-unknown"), {}, "neither ARM nor AArch64"),
        (("", ""), {"mcpu": "neoverse-n2"}, "(?s)no table for the CPU `neoverse-n2`.*--generate"),
        (("", ""), {"mcpu": "cortex-m7"}, "this is for aarch64"),
        (("", ""), {"limits": {"fp": 3}}, "(?s)no pressure set `fp`.*fpr"),
        (("", ""), {"output": "out.ll"}, "cannot be written as `.ll`"),
    ],
)
def test_bad_input_is_named(tmp_path, edit, options, message):
    with pytest.raises(InputError, match=message):
        solve(tmp_path, ir_of(HYDRO, N1).replace(*edit), **options)


def test_the_benchmark_compares_with_real_llc_under_its_own_latencies():
    rows = loop_rows(LOOPS / "memrec.c", N1, Options(time_limit=600, workers=1), only=["llc"])
    default, tuned, ours = rows
    assert (default.cycles, tuned.cycles, ours.cycles, ours.status) == (None, 14, 5, "optimal")
    assert [(row.latencies, row.is_right) for row in rows] == [("llvm", True)] * 3
