import pytest

from shadowfill.benchmarks.slothy_race import LOOPS, RaceRow, conclusions, race, row_line
from shadowfill.ir.graph import read_graph
from shadowfill.ir.graph_writer import write_graph


@pytest.fixture
def peer():
    return pytest.importorskip("shadowfill.benchmarks.slothy_peer", reason="needs the extra `slothy`")


def test_every_loop_becomes_a_graph_with_an_op_for_each_instruction(peer):
    loops = sorted(LOOPS.glob("*.s"))
    assert len(loops) >= 8
    for loop in loops:
        problem = read_graph(write_graph(peer.loop_problem(loop.read_text())), loop.name).problem
        assert 20 <= len(problem.ops) == loop.read_text().count("\n    ") - 2 <= 120


def test_both_prove_the_same_ii_and_slothys_schedule_fits_the_graph(peer):
    rows = {row.scheduler: row for row in race(LOOPS / "kyber_reduce.s", cap=120, workers=2)}
    assert rows["optimal"].status == rows["slothy"].status == "optimal"
    assert rows["optimal"].cycles == rows["slothy"].cycles <= min(rows["sms"].cycles, rows["ims"].cycles)
    assert rows["slothy"].faults == ()


def test_a_capped_time_is_shown_as_one_and_is_no_proof():
    rows = [
        RaceRow("a", 20, "optimal", 9, "optimal", 1.0, False),
        RaceRow("a", 20, "slothy", 9, "optimal", 4.0, False),
        RaceRow("b", 90, "optimal", 70, "optimal", 2.5, False),
        RaceRow("b", 90, "slothy", None, "unknown", 40.0, True),
    ]
    assert ">40.00 s" in row_line(rows[-1])
    cycles, misses, proofs = conclusions(rows)
    assert "smaller on 0, equal on 1, larger on 0" in cycles
    assert misses.endswith("shadowfill 0, SLOTHY 1")
    assert proofs.endswith("shadowfill 2, SLOTHY 1")
