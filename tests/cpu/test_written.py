"""The gain that is reported for a CPU loop is that of the file, by llvm-mca against plain `llc -O3`."""

import re

import pytest
from cpu_code import DATA, FAULTS, LOOPS, ir_of, saved, wrong_trip_counts

import shadowfill
from shadowfill.cli.summary import summary
from shadowfill.flows.cpu.kernels import ordered_kernels
from shadowfill.ir.budget import Budget
from shadowfill.ir.mir.reader import read_mir
from shadowfill.oracle.expansion import check_expansion
from shadowfill.targets.cpu.catalog import as_target_file, load_table
from shadowfill.targets.cpu.expansion import expand
from shadowfill.targets.cpu.loops import find_loops
from shadowfill.targets.cpu.lowering import Convention, addresses_of, lower
from shadowfill.toolchain.cpu_source import read_source
from shadowfill.toolchain.handback import finish
from shadowfill.toolchain.llc import Llc
from shadowfill.toolchain.programs import find, run

VECTORS = """
typedef float quad __attribute__((vector_size(16), aligned(4)));
void kernel(long n, quad *restrict o, quad *restrict a, quad *restrict b) {
  while (n--) { quad x = *a++, y = *b++; *o++ = (x - y) * (x + y) * x; }
}"""


def solve(folder, ir, **options):
    return shadowfill.solve(saved(folder, ir), folder / "out.s", workers=1, time_limit=600, **options)


def llc(ir):
    return run([find("llc"), "-O3"], ir).stdout


def by_mca(assembly, cpu):
    """Of each innermost loop, from its label to the branch back, without the end of a hardware loop."""
    loops = re.findall(r"^(\.LBB\w+):.*Inner Loop Header.*\n((?s:.*?)\1\n)", assembly, re.M)
    command = [find("llvm-mca"), f"-mtriple={load_table(cpu).triple}", f"-mcpu={cpu}", "-iterations=400"]
    reports = (run(command, re.sub(r"\tle(tp)?\t.*", "", body)).stdout for _, body in loops)
    return [int(re.search(r"Total Cycles: +(\d+)", report)[1]) / 400 for report in reports]


def assert_true_of_the_file(result, ir, cpu):
    loops = [loop for loop in result.loops if loop.written]
    before = sorted(loop.written["baseline_cycles"] for loop in loops)
    after = sorted(loop.written["cycles"] * loop.unroll for loop in loops)
    assert before == pytest.approx(sorted(by_mca(llc(ir), cpu)), rel=0.02)
    assert after == pytest.approx(sorted(by_mca(result.text, cpu)), rel=0.02)
    assert all(loop.written["cycles"] <= loop.written["baseline_cycles"] for loop in loops)


def test_pairs_are_not_lost_and_a_static_ii_is_not_called_a_speed_up(tmp_path):
    ir = (DATA / "cpu_gain_pairs.ll").read_text()
    result = solve(tmp_path, ir)
    assert_true_of_the_file(result, ir, "neoverse-n1")
    assert "stp\tq" in result.text
    assert "a static II is not a speed-up" in "\n".join(summary(result, is_solved=True))


def test_the_moves_of_tied_operands_are_scheduled(tmp_path):
    ir = (DATA / "cpu_gain_tied.ll").read_text()
    result = solve(tmp_path, ir)
    assert_true_of_the_file(result, ir, "cortex-m7")
    before, after = (result.loops[0].written[key] for key in ("baseline_cycles", "cycles"))
    assert before > 1.5 * after
    assert f"{before:.1f} -> {after:.1f} cycles" in list(summary(result, is_solved=True))[1]
    assert wrong_trip_counts(result.text, ir, "cortex-m7", "poly") == []


def test_a_loop_that_gains_nothing_is_llcs_own_even_if_llc_pipelines_it(tmp_path):
    ir = ir_of((LOOPS / "hashmix.c").read_text().replace("kernel", "mix") + VECTORS, "cortex-m7")
    assert llc(ir) != run([find("llc"), "-O3", "-enable-pipeliner=false"], ir).stdout
    result = solve(tmp_path, ir, scheduler="list", max_stages=1, loop="mix")
    assert result.loops[0].written["by"] == "llc"
    assert result.loops[0].reason.startswith("llc's own loop is written")
    assert by_mca(result.text, "cortex-m7") == by_mca(llc(ir), "cortex-m7")
    result = solve(tmp_path, ir, loop="kernel")
    assert result.loops[0].written["by"] == "shadowfill"
    assert by_mca(result.text, "cortex-m7")[0] == by_mca(llc(ir), "cortex-m7")[0]
    assert wrong_trip_counts(result.text, ir, "cortex-m7") == []


def test_hardware_loops_with_and_without_tail_predicates_are_scheduled(tmp_path):
    ir = (DATA / "hardware_loop.ll").read_text()
    result = solve(tmp_path, ir)
    assert [loop.status for loop in result.loops] == ["optimal"] * 2
    assert_true_of_the_file(result, ir, "cortex-m55")


@pytest.mark.parametrize("source", [LOOPS / "horner8.c", VECTORS], ids=["scalar", "MVE"])
def test_a_pipelined_hardware_loop_stays_one(tmp_path, source):
    ir = ir_of(source, "cortex-m85")
    result = solve(tmp_path, ir)
    assert result.loops[0].written["stages"] > 1
    assert re.search(r"cycle 0\n(?s:.*)\tle\tlr", result.text)
    assert_true_of_the_file(result, ir, "cortex-m85")
    assert wrong_trip_counts(result.text, ir, "cortex-m85") == []


def kernels(ir, name):
    source = read_source("k.ll", ir, False, None, None, Llc())
    file, table, function = source.file, source.table, source.file.function(name)
    loop = next(find_loops(file, function, table))

    def fault_in(mir):
        after, addresses = read_mir(mir).function(name), addresses_of(file, function, table)
        return check_expansion(function, after, loop.block.number, table, addresses)

    plans = ordered_kernels(
        loop, table, lambda it: lower(file, it, table, Convention()).problem, Budget.of(600)
    )
    return source, fault_in, [expand(file, it.loop, it.schedule, it.unroll, it.issues) for it in plans]


@pytest.mark.parametrize("name", ["flag_writers", "stale_epilogue", "store_order"])
def test_every_order_that_is_tried_is_right(name):
    source, fault_in, texts = kernels(ir_of(FAULTS, "cortex-a55"), name)
    assert [fault_in(mir) for mir in texts] == [None, None]
    assert wrong_trip_counts(finish(source.llc, texts[0]), source.text, "cortex-a55", "each") == []


def test_a_wrong_count_or_move_in_a_hardware_loop_is_refused():
    _, fault_in, (mir,) = kernels(ir_of(LOOPS / "hydro.c", "cortex-m85"), "kernel")
    assert fault_in(mir) is None
    counted = re.search(r"= t2SUBri (%\d+), 1,", mir)[1]
    for pattern, wrong in (
        (r"t2DoLoopStart %\d+", f"t2DoLoopStart {counted}"),
        (r"(t2LoopDec %\d+), 1", r"\1, 2"),
        (r"(t2Bcc %bb\.\d+), 1, \$cpsr", r"\1, 0, $cpsr"),
        (r"VMOVS (%\d+)", r"VNEGS \1"),
        (r"(VMOVS %\d+), 14, \$noreg", r"\1, 0, $cpsr"),
    ):
        assert fault_in(re.sub(pattern, wrong, mir)), pattern


def test_a_table_of_version_1_still_gives_a_true_gain(tmp_path):
    added = r'"(?:in_order|groups)": .*\n|,"(?:\w+_group|retires_out_of_order)":true|,"tied":\[\[.*?\]\]'
    old = re.sub(added, "", as_target_file("cortex-a55")).replace('"version": 2', '"version": 1')
    assert load_table(None, saved(tmp_path, old, "old.json")).in_order is None
    ir = ir_of(LOOPS / "hydro.c", "cortex-a55")
    result = solve(tmp_path, ir, target=tmp_path / "old.json")
    assert result.loops[0].written["by"] == "shadowfill"
    assert_true_of_the_file(result, ir, "cortex-a55")


def test_no_gain_is_claimed_for_a_loop_that_llvm_mca_cannot_time(tmp_path):
    clip = "void kernel(int n, float *restrict o, float *a) { while (n--) *o++ = *a > 1 ? *a * *a : 2, a++; }"
    result = solve(tmp_path, ir_of(clip, "cortex-m55", "-fno-trapping-math"), scheduler="ims")
    shown = "\n".join(summary(result, is_solved=True))
    assert result.to_json()["loops"][0]["written"] is None
    assert "llvm-mca cannot time it" in shown
    assert "faster" not in shown


def test_mir_that_was_written_is_finished_as_it_is(tmp_path):
    path = saved(tmp_path, ir_of(LOOPS / "hydro.c", "cortex-m7"))
    first = shadowfill.solve(path, tmp_path / "k.mir", workers=1, time_limit=600).loops[0]
    again = shadowfill.solve(tmp_path / "k.mir", tmp_path / "k.s", scheduler="ims")
    assert by_mca(again.text, "cortex-m7") == pytest.approx(
        [first.written["cycles"] * first.unroll], rel=0.02
    )
