"""Generates, solves and judges random loops, and has the checker judge mutants of each.

    cd tests && python -m fuzz.solve_loops --count 10000

Each output must do in the emulator what its input does, assemble, and draw no new complaint from llc
on any path that it runs. A mutant that the checker accepts must do the same as well.
The files of each failure are kept.
"""

import argparse
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import count, islice
from pathlib import Path
from random import Random

from fuzz.random_loops import random_kernel

import shadowfill
from shadowfill.benchmarks.mutation import mutants
from shadowfill.emulator import Judge
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.budget import Budget
from shadowfill.oracle.checker import Rules, check
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.toolchain.assembler import assemble
from shadowfill.toolchain.hazard_judge import new_complaints

TRIPS = range(1, 8)  # three stages and three copies have five exits
_BATCH = 120  # loops whose outputs go to LLVM together
_REPORTS = 4  # the search is stopped after so many reports of progress


@dataclass
class Trial:
    """`failures` say, by kind, what went wrong."""

    seed: int
    chip: str
    before: str
    after: str = ""
    mutant: str = ""
    tally: Counter = field(default_factory=Counter)
    failures: dict = field(default_factory=dict)


def options_for(seed):
    rng = Random(seed)
    return {
        "scheduler": rng.choices(("optimal", "ims", "sms", "list"), (6, 2, 1, 1))[0],
        "max_stages": rng.choice((1, 1, 2, 3, 3)),
        "keep_registers": rng.random() < 0.25,
        "limits": rng.choice(({}, {}, {"vgpr": 24, "agpr": 16})),  # the most that a kernel has
    }


def differs(before, after, may_drop_loads=False):
    """Why `after` is no replacement in the emulator, if it is none."""
    judge = _judge(before)
    return next(iter(judge.hazards), judge.opinion(after, may_drop_loads).difference) or None


@lru_cache(maxsize=2)
def _judge(text):
    return Judge.counting(text, TRIPS)


def _unrolled(text):
    """For each trip count, the kernel as the one block that it runs. A branch leaves its wait state."""
    head, tail = text[: text.index(":\n") + 2], text[text.index("\t.rodata") :]
    for path in _judge(text).paths:
        yield (
            head
            + "".join(f"\t{'s_nop 0' if 'branch' in one.mnemonic else one.text}\n" for one in path)
            + tail
        )


def solved(seed, seconds, branches=False):
    trial, stop, reports = Trial(seed, *random_kernel(seed, branches)), threading.Event(), count(1)
    with tempfile.NamedTemporaryFile("w", suffix=".s") as file:
        print(trial.before, end="", file=file, flush=True)
        result = shadowfill.solve(
            file.name,
            time_limit=seconds,
            workers=1,
            stop=stop,
            listener=lambda progress: next(reports) < _REPORTS or stop.set(),
            **options_for(seed),
        )
    (loop,), trial.after = result.loops, result.text
    trial.tally.update(loops=1, rewritten=trial.after != trial.before, pipelined=loop.stages > 1)
    if "the checker did not pass it" in (loop.reason or ""):
        trial.failures["refused by the checker"] = loop.reason
    if loop.status != "skipped" and not 0 < (loop.lower_bound or 0) <= loop.cycles <= loop.baseline_cycles:
        trial.failures["wrong figures"] = f"{loop.lower_bound}, {loop.cycles}, {loop.baseline_cycles}"
    if trial.after != trial.before and (cause := differs(trial.before, trial.after)):
        trial.failures["wrong output"] = cause
    return trial


def judge_mutant(trial, seconds, many=1):
    machine, before = load_machine(trial.chip), read_program(trial.before)
    lines = trial.after.splitlines()
    first = next(number for number, line in enumerate(lines, 1) if line.endswith("_top:"))
    choices = mutants(read_program(trial.after), machine, trial.seed, range(first, len(lines)))
    for mutant in islice(choices, trial.seed % 9, trial.seed % 9 + many):
        trial.mutant = mutant.text
        budget = Budget.of(seconds)
        verdict = check(
            before, read_program(mutant.text), machine, Rules(), budget, refutes=many == 1
        ).verdict
        trial.tally.update({"mutants": 1, f"mutants {verdict}": 1})
        if verdict == "ok" and (cause := differs(trial.before, mutant.text, may_drop_loads=True)):
            trial.failures["wrong mutant accepted"] = cause
            return


def judge_with_llvm(trials):
    """One file for each target keeps the runs of LLVM few."""
    by_target = defaultdict(list)
    for trial in trials:
        if trial.after and trial.after != trial.before:
            by_target[trial.before.partition("\n")[0]].append(trial)
    for group in by_target.values():
        if _complaints(group):
            for trial in group:
                if not _complaints([trial]):
                    continue
                if causes := complaints_on_paths(trial.before, trial.after, trial.chip):
                    trial.failures["faulted by llc"] = causes[0]
                else:
                    trial.tally["llc objects only where paths join"] += 1


def complaints_on_paths(before, after, chip):
    """Where paths join, llc mixes their states and asks for too much. On one path it is exact."""
    pairs = zip(_unrolled(before), _unrolled(after), strict=True)
    return [cause for old, new in pairs for cause in new_complaints(old, new, chip)]


def _complaints(trials):
    before = "".join(trial.before for trial in trials)
    after = "".join(trial.after.replace(".Lshadowfill", f".L{trial.seed}_") for trial in trials)
    assemble(after, trials[0].chip)
    return new_complaints(before, after, trials[0].chip)


def _tried(seed, seconds, branches, many):
    try:
        trial = solved(seed, seconds, branches)
        judge_mutant(trial, 4 * seconds, many)
    except Exception:
        return Trial(seed, *random_kernel(seed, branches), failures={"crash": traceback.format_exc()})
    return trial


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--count", type=int, default=200)
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--seconds", type=float, default=0.5, help="the time limit for each loop")
    parser.add_argument("--branches", action="store_true", help="generate loops of many blocks")
    parser.add_argument("--mutants", type=int, default=1, help="for each loop")
    parser.add_argument("--keep", type=Path, default=Path("failures"), help="the folder for failures")
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.count)
    tally, failures, started = Counter(), Counter(), time.monotonic()
    settings = arguments.seconds, arguments.branches, arguments.mutants
    for start in range(0, len(seeds), _BATCH):
        trials = [_tried(seed, *settings) for seed in seeds[start : start + _BATCH]]
        judge_with_llvm(trials)
        for trial in trials:
            tally.update(trial.tally)
            failures.update(trial.failures.keys())
            for kind, cause in trial.failures.items():
                print(f"seed {trial.seed} {options_for(trial.seed)}: {kind}: {cause}")
                arguments.keep.mkdir(parents=True, exist_ok=True)
                for side in ("before", "after", "mutant"):
                    (arguments.keep / f"{trial.seed}.{side}.s").write_text(getattr(trial, side))
        print(f"{time.monotonic() - started:.0f} s: {dict(tally)}; failures: {dict(failures)}", flush=True)
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
