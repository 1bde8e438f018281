"""A tail-predicated MVE loop is pipelined without its last iteration."""

import re

import pytest
from cpu_code import ir_of, saved, wrong_trip_counts

import shadowfill
from shadowfill.ir.mir.reader import read_mir
from shadowfill.oracle.peeling import check_peeling, fills_its_lanes
from shadowfill.targets.cpu.loops import find_loops
from shadowfill.targets.cpu.peeling import peeled
from shadowfill.toolchain.cpu_source import read_source
from shadowfill.toolchain.handback import finish
from shadowfill.toolchain.llc import Llc

M55 = "cortex-m55"
PRODUCTS = """void kernel(int n, float *restrict o, float *restrict a, float *restrict b) {
  for (int i = 0; i < n; i++) o[i] = (a[i] - b[i]) * (a[i] + b[i]) * a[i]; }"""
SUM = """int kernel(int n, short *a, short *b) {
  int sum = 0; for (int i = 0; i < n; i++) sum += a[i] * b[i]; return sum; }"""


def peel(c):
    source = read_source("k.ll", ir_of(c, M55, "-fvectorize"), False, None, None, Llc())
    (loop,) = find_loops(source.file, source.file.functions[0], source.table)

    def fault_in(mir):
        return check_peeling(loop.function, read_mir(mir).functions[0], loop.block.number, source.table)

    return source, loop, peeled(source.file, loop), fault_in


def test_it_is_faster_and_right_for_every_rest(tmp_path):
    ir = ir_of(PRODUCTS, M55, "-fvectorize")
    result = shadowfill.solve(saved(tmp_path, ir), tmp_path / "out.s", workers=1, time_limit=600)
    assert (result.loops[0].written["baseline_cycles"], result.loops[0].written["cycles"]) == (12, 8)
    assert "letp" not in result.text
    assert wrong_trip_counts(result.text, ir, M55) == []


def test_a_sum_is_carried_into_the_last_iteration():
    source, _, mir, fault_in = peel(SUM)
    assert fault_in(mir) is None
    assert wrong_trip_counts(finish(source.llc, mir), source.text, M55) == []


@pytest.mark.parametrize(
    ("pattern", "wrong"),
    [
        (r"(t2SUBri %peeled\w+), 1", r"\1, 2"),
        (r"(t2SUBrs %\w+, %\w+), 26", r"\1, 18"),
        (r"(t2DoLoopStart %peeled\w+)", r"\1_all"),
        (r"(t2Bcc %bb\.\d+), 0, \$cpsr", r"\1, 1, $cpsr"),
        (r"(MVE_VLDRHU16_post %\d+, 16), 1, %\d+", r"\1, 0, $noreg"),
        (r"(%\d+:tgpreven = PHI (%\d+), %bb\.\d+), %early\w+", r"\1, \2"),
    ],
)
def test_a_wrong_count_predicate_or_carried_value_is_refused(pattern, wrong):
    _, _, mir, fault_in = peel(SUM)
    assert fault_in(re.sub(pattern, wrong, mir))


def test_a_trip_count_that_outruns_the_elements_is_not_peeled():
    source, loop, _, _ = peel(PRODUCTS)
    assert fills_its_lanes(loop.function, loop.block.number)
    longer = re.sub(r"t2MOVi 1,", "t2MOVi 3,", source.file.text)
    assert not fills_its_lanes(read_mir(longer).functions[0], loop.block.number)
