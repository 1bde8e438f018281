"""Kernels unlike the suite's: each is solved, or skipped for a true reason."""

from pathlib import Path

import pytest

import shadowfill
from shadowfill.toolchain.assembler import assemble
from shadowfill.toolchain.hazard_judge import new_complaints

FOLDER = Path(__file__).parents[1] / "data" / "unusual"
SKIPPED = {"call_in_loop": "the function called on line", "indexed_registers": "reach other registers"}
BEYOND_THE_JUDGE = {"call_after_loop", "loop_in_callee"}  # calls cannot be lifted to MIR
# Its MFMA also reads the lanes that are switched off, in which other registers hold other leftovers.
NOT_TO_BE_RENAMED = "no_loop"


@pytest.mark.parametrize("kernel", sorted(FOLDER.glob("*.s")), ids=lambda path: path.stem)
def test_solved_or_skipped(kernel):
    name, chip = kernel.stem.split(".")
    given, result = kernel.read_text(), shadowfill.solve(kernel, scheduler="ims", time_limit=600)
    assert result.findings == ()
    if name in SKIPPED:
        assert [SKIPPED[name] in loop.reason for loop in result.loops] == [True]
        assert result.text == given
        return
    assert result.loops
    for loop in result.loops:
        assert loop.lower_bound <= loop.cycles <= loop.baseline_cycles
        assert name == NOT_TO_BE_RENAMED or "check" not in (loop.reason or "")
    if result.text != given:
        assemble(result.text, chip)
        assert name in BEYOND_THE_JUDGE or new_complaints(given, result.text, chip) == []


def test_a_choice_that_is_carried_round_the_loop_does_not_defeat_the_checker():
    (loop,) = shadowfill.solve(FOLDER / "argmax.gfx950.s", scheduler="ims", time_limit=600).loops
    assert loop.cycles < loop.baseline_cycles
