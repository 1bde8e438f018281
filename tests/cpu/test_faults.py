"""The faults of other pipeliners: ours makes none of them, and the checker refuses each."""

import re
from dataclasses import replace
from functools import cache

import pytest
from cpu_code import FAULTS, LOOPS, ir_of, plain_assembly, saved, wrong_trip_counts

import shadowfill
from shadowfill.flows.cpu import output as cpu_output
from shadowfill.heuristics.ims import iterative_schedule
from shadowfill.ir.mir.reader import read_mir
from shadowfill.oracle.expansion import check_expansion
from shadowfill.oracle.schedule import check_schedule
from shadowfill.targets.cpu.expansion import expand
from shadowfill.targets.cpu.loops import find_loops
from shadowfill.targets.cpu.lowering import Convention, addresses_of, lower
from shadowfill.toolchain.cpu_source import read_source
from shadowfill.toolchain.handback import finish
from shadowfill.toolchain.llc import Llc

N1 = "neoverse-n1"


@pytest.mark.parametrize("cpu", ["cortex-a55", "cortex-m7"])
def test_every_loop_is_pipelined_and_right(tmp_path, cpu):
    ir = ir_of(FAULTS, cpu)
    result = shadowfill.solve(saved(tmp_path, ir), tmp_path / "out.s", workers=1, time_limit=600)
    assert [loop.status for loop in result.loops if loop.function != "each"] == ["optimal"] * 11
    assert wrong_trip_counts(result.text, ir, cpu, "each") == []


@cache
def source():
    return read_source("faults.ll", ir_of(FAULTS, N1), False, None, None, Llc())


def lowered(name):
    file, table = source().file, source().table
    (loop,) = find_loops(file, file.function(name), table)
    return loop, lower(file, loop, table, Convention()).problem


def legal_schedule(problem):
    return iterative_schedule(problem, accept=lambda schedule: not check_schedule(problem, schedule))


def fault_in(mir, loop):
    file, table, before = source().file, source().table, loop.function
    after = read_mir(mir).function(before.name)
    return check_expansion(before, after, loop.block.number, table, addresses_of(file, before, table))


@pytest.mark.parametrize(
    ("name", "kind", "shows_under_qemu"),
    [
        ("store_order", "memory", True),
        ("falling_stride", "memory", True),
        ("scoped_no_alias", "memory", True),
        ("trap_and_barrier", "barrier", False),
    ],
)
def test_a_schedule_that_ignores_an_order_is_refused(name, kind, shows_under_qemu):
    loop, problem = lowered(name)
    assert fault_in(expand(source().file, loop, legal_schedule(problem)), loop) is None
    careless = legal_schedule(replace(problem, edges=tuple(e for e in problem.edges if e.kind != kind)))
    mir = expand(source().file, loop, careless)
    assert "has passed" in fault_in(mir, loop)
    if shows_under_qemu:
        assert wrong_trip_counts(finish(source().llc, mir), source().text, N1, "each")


def test_a_schedule_in_which_writers_of_the_flags_cross_is_refused():
    loop, problem = lowered("flag_writers")
    assert fault_in(expand(source().file, loop, legal_schedule(problem)), loop) is None
    careless = legal_schedule(replace(problem, limits={}))
    assert "nzcv" in check_schedule(problem, careless)[0]
    assert fault_in(expand(source().file, loop, careless), loop)


def test_each_wrong_register_branch_or_lost_store_in_an_expansion_is_refused():
    """Among them are the stale value in an epilogue, and the exit test of another iteration."""
    loop, problem = lowered("stale_epilogue")
    text = expand(source().file, loop, legal_schedule(problem))
    start = text.rindex("---", 0, re.search(r"^name: +stale_epilogue$", text, re.M).start())
    mir = text[start : text.index("\n...", start)]
    assert fault_in(mir, loop) is None
    old = {each.text.split(" = ")[0] for each in loop.function.instructions()}
    mutants = [
        mir[: phi.start()] + f"{phi[1]} = PHI {phi[4]}{phi[3]}{phi[2]}" + mir[phi.end() :]
        for phi in re.finditer(r"(%\d+:\w+) = PHI (%\d+)(, %bb\.\d+, )(%\d+)", mir)
        if phi[1] not in old and phi[2] != phi[4]
    ]
    for pattern, wrong in (
        (r"Bcc 0, ", "Bcc 1, "),
        (r"(?<=SUBSXri )(%\d+), 1", r"\1, 2"),
        (r"STRSpost", "STURSi"),
    ):
        found = list(re.finditer(pattern, mir))
        assert len(found) > 1
        mutants += [mir[: each.start()] + each.expand(wrong) + mir[each.end() :] for each in found]
    assert len(mutants) > 12
    assert [index for index, mutant in enumerate(mutants) if not fault_in(mutant, loop)] == []


def test_an_expansion_that_the_checker_refuses_is_not_written(tmp_path, monkeypatch):
    monkeypatch.setattr(cpu_output, "expand", lambda *given: expand(*given).replace("FMULSrr", "FADDSrr", 1))
    ir = ir_of(LOOPS / "hydro.c", "cortex-a55")
    result = shadowfill.solve(saved(tmp_path, ir), tmp_path / "out.s", scheduler="ims")
    assert result.loops[0].reason.startswith("the checker refused the pipelined loop")
    assert (tmp_path / "out.s").read_text() == plain_assembly(ir)
