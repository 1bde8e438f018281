"""A few seeds of the long run in `solve_loops`."""

from fuzz.solve_loops import differs, judge_mutant, judge_with_llvm, solved

SECONDS = 5


def test_random_loops_run_as_before_and_no_harmful_mutant_is_accepted():
    trials = [solved(seed, SECONDS) for seed in range(16)]
    for trial in trials:
        judge_mutant(trial, SECONDS)
    judge_with_llvm(trials)
    assert {trial.seed: trial.failures for trial in trials if trial.failures} == {}
    assert any(trial.tally["pipelined"] for trial in trials)
    assert any(differs(trial.before, trial.mutant) for trial in trials)
