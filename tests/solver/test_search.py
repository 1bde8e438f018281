import csv
import random
from dataclasses import replace
from pathlib import Path

import pytest
from small_problems import FEATURES, exhaustive_ii, legal_schedules, random_problem

from shadowfill.ir.budget import Budget
from shadowfill.ir.graph import read_graph
from shadowfill.ir.problem import ISSUE, Edge, Fusion, Merge, Op, Problem, Schedule, Use, Value
from shadowfill.oracle.schedule import check_schedule, peak_pressure
from shadowfill.solver.cpsat.windows import Windows
from shadowfill.solver.engine import II
from shadowfill.solver.search import search
from shadowfill.solver.sweep import sweep

GRAPHS = Path(__file__).parents[2] / "benchmarks" / "graphs"
EXPECTED = list(csv.DictReader((GRAPHS / "expected.tsv").read_text().splitlines(), delimiter="\t"))
SLOT = (Use(ISSUE),)


def ample(workers=1):
    return Budget.of(600, workers)


def graph(name, max_stages=3):
    return replace(read_graph((GRAPHS / name).read_text(), name).problem, max_stages=max_stages)


def load_and_use(limit):
    ops = (Op("load", SLOT), Op("use", SLOT))
    value = Value("x", 0, {"fpr": 1})
    return Problem({ISSUE: 2}, ops, (Edge(0, 1, 6, value=0),), (value,), {"fpr": limit}, max_stages=8)


@pytest.mark.parametrize("row", EXPECTED, ids=lambda row: row["file"])
def test_the_graph_suite_is_proved(row):
    problem = graph(row["file"], int(row["max_stages"]))
    outcome = search(problem, ample(), polish=False)
    assert (outcome.status, outcome.schedule.ii) == ("optimal", int(row["ii"]))
    assert not check_schedule(problem, outcome.schedule)


@pytest.mark.parametrize("seed", range(40))
def test_search_agrees_with_exhaustive_search(seed):
    problem = random_problem(seed, random.Random(seed).sample(sorted(FEATURES), seed % 3), ops=3)
    outcome, least = search(problem, ample(1 + seed % 2)), exhaustive_ii(problem, max_ii=7)
    if outcome.schedule is None:
        assert (outcome.status, least) == ("infeasible", None)
    else:
        assert outcome.status == "optimal"
        assert least == (outcome.schedule.ii if outcome.schedule.ii <= 7 else None)


@pytest.mark.parametrize("seed", range(12))
def test_polish_finds_the_fewest_stages_and_then_the_least_pressure(seed):
    problem = replace(random_problem(seed, ops=3), limits={"all": 20})
    found = search(problem, ample()).schedule

    def rank(schedule):
        return schedule.stages, peak_pressure(problem, schedule)["all"]

    assert rank(found) == min(map(rank, legal_schedules(problem, found.ii)))


def shadow_loop(mfmas, halves):
    """Independent gfx950 MFMAs of 8 passes, packed multiplies and a branch."""
    valu = (Use(ISSUE), Use("valu"))
    ops = [Op("v_mfma", (Use(ISSUE), Use("valu", cycles=2), Use("matrix", cycles=8, drain=3)))] * mfmas
    ops += [*[Op("v_mul", valu)] * halves, Op("s_cbranch", SLOT)]
    packed = (*valu, Use("matrix", after_drain=True))
    merges = tuple(Merge((op, op + 1), packed) for op in range(mfmas, mfmas + halves, 2))
    return Problem({ISSUE: 1, "valu": 1, "matrix": 1}, tuple(ops), (), merges=merges, last=len(ops) - 1)


@pytest.mark.parametrize(("mfmas", "halves"), [(1, 4), (1, 8), (2, 16), (2, 22), (4, 36), (8, 48), (16, 112)])
def test_amds_closed_form_is_proved(mfmas, halves):
    excess = max(0, halves - 6 * mfmas)
    outcome = search(shadow_loop(mfmas, halves), ample(), polish=False)
    assert (outcome.status, outcome.schedule.ii) == ("optimal", 8 * mfmas + excess - max(0, excess - 3) // 2)


def test_the_pressure_set_that_rules_out_a_smaller_ii_is_named():
    bound = search(graph("graph12.json"), ample(), polish=False).bound
    assert bound.kind == "pressure"
    assert "18 cycles within pressure set `all` (7)" in bound.reason


def test_a_set_that_is_too_small_for_one_op_is_named_with_it():
    outcome = search(load_and_use(0), ample())
    assert (outcome.status, outcome.too_small) == ("infeasible", ("fpr",))
    assert "`load`" in outcome.bound.reason


def test_a_set_that_is_too_small_in_every_order_is_told_from_the_others():
    """A tree of four leaves needs three registers, though no op reads more than two."""
    edges = tuple(Edge(child, 4 + child // 2, 9, value=child) for child in range(6))
    values = tuple(Value(f"v{op}", op, {"fpr": 1, "all": 1}) for op in range(6))
    problem = Problem({ISSUE: 1}, (Op("node", SLOT),) * 7, edges, values, {"all": 5, "fpr": 2}, max_stages=2)
    outcome = search(problem, ample())
    assert (outcome.status, outcome.too_small) == ("infeasible", ("fpr",))


def test_no_bound_rests_on_a_cautious_edge():
    edges = (Edge(0, 1, 1), Edge(1, 0, 4, distance=1, cautious=True))
    outcome = search(Problem({ISSUE: 1}, (Op("a", SLOT), Op("b", SLOT)), edges), ample())
    assert (outcome.status, outcome.schedule.ii, outcome.bound.cycles) == ("feasible", 5, 2)


def test_no_claim_of_infeasibility_rests_on_a_cautious_edge():
    ops = (Op("a", SLOT), Op("branch", SLOT))
    problem = Problem({ISSUE: 1}, ops, (Edge(1, 0, 1, cautious=True),), last=1)
    assert search(problem, ample()).status == "unknown"


@pytest.mark.parametrize(("registers", "fused"), [(3, {0}), (2, set())])
def test_a_product_is_fused_only_if_its_factors_can_live_that_long(registers, fused):
    ops = tuple(Op(name, SLOT) for name in ("x", "y", "mul", "z", "add"))
    values = tuple(Value(f"v{op}", op, {"fpr": 1}) for op in range(4))
    edges = tuple(
        Edge(source, target, 1, value=source) for source, target in [(0, 2), (1, 2), (2, 4), (3, 4)]
    )
    fusion = Fusion(2, (4,), (Edge(0, 4, 1, value=0), Edge(1, 4, 1, value=1)), drops=(0, 1, 2))
    problem = Problem({ISSUE: 1}, ops, edges, values, {"fpr": registers}, fusions=(fusion,), cyclic=False)
    outcome = search(problem, ample())
    assert (outcome.status, outcome.schedule.fused, outcome.schedule.ii) == ("optimal", fused, 5 - len(fused))


def test_a_stopped_search_returns_its_best_legal_incumbent():
    budget, legal, illegal = ample(), Schedule(7, (0, 6)), Schedule(6, (0, 1))
    budget.stop.set()
    outcome = search(load_and_use(1), budget, [None, illegal, legal])
    assert (outcome.status, outcome.schedule) == ("feasible", legal)
    assert search(load_and_use(1), budget).status == "unknown"


def test_progress_is_reported_and_a_listener_can_stop_the_search():
    seen = []

    def listen(progress):
        seen.append(progress)
        if progress.bound > seen[0].bound:
            budget.stop.set()

    budget = replace(ample(2), listener=listen)
    outcome = search(graph("graph12.json"), budget)
    assert outcome.status == "unknown"
    assert outcome.bound.cycles == seen[0].bound + 1


def test_one_seed_and_one_worker_give_one_schedule():
    first, second = (search(graph("graph14.json"), Budget.of(600, seed=7)) for _ in range(2))
    assert first == second


def test_windows_shorten_a_pipelined_schedule_to_its_bound():
    """Twelve loads, each with its use, start out as far apart as if nothing could overlap."""
    edges = tuple(Edge(op, op + 1, 4, value=op // 2) for op in range(0, 24, 2))
    values = tuple(Value(f"v{op}", op, {"fpr": 1}) for op in range(0, 24, 2))
    problem = Problem({ISSUE: 1}, (Op("op", SLOT),) * 24, edges, values, {"fpr": 4}, max_stages=2)
    serial = Schedule(60, tuple(op // 2 * 5 + op % 2 * 4 + 2 for op in range(24)))
    assert not check_schedule(problem, serial)
    shorter = Windows().run(problem, serial, II, 0.5, ample()).schedule
    assert shorter.ii <= 26
    assert not check_schedule(problem, shorter)


def test_a_sweep_shows_what_each_register_buys():
    outcomes = sweep(load_and_use(2), "fpr", ample())
    assert outcomes.pop(0).status == "infeasible"
    assert {outcome.status for outcome in outcomes.values()} == {"optimal"}
    assert [outcomes[limit].schedule.ii for limit in range(1, 7)] == [6, 3, 2, 2, 2, 1]
