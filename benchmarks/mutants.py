"""Puts faults into what `solve` writes, and holds each verdict of `verify` against concrete runs.

Small kernels get more mutants than large ones, so that each takes about the same time.
"""

import argparse
import sys
import time
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from shadowfill.benchmarks.mutation import Mutant, mutants
from shadowfill.benchmarks.references import REFERENCES, solved
from shadowfill.emulator import Judge, NotEmulated
from shadowfill.flows.options import Options
from shadowfill.flows.verification import verify
from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text
from shadowfill.targets.amdgpu.machine import load_machine

KERNELS = Path(__file__).parent / "kernels"
_SECONDS_A_MUTANT = 20.0
# Of the refuted, only every so many are run: they show how much the runs can see.
_REFUTED_RUN = 10
_TRIPS = 4


def tally(before: str, after: str, judge: Judge, count: int, seed: int, options: Options) -> Counter[str]:
    """Counts the verdicts on mutants of `after`, and what the runs say. Prints each that is amiss."""
    program = read_program(after)
    machine = load_machine(program.cpu)
    counts: Counter[str] = Counter()
    for mutant in islice(mutants(program, machine, seed), count):
        result = verify("before.s", before, "after.s", mutant.text, options, Budget.of(_SECONDS_A_MUTANT))
        verdict = result.verdict
        counts[verdict] += 1
        if verdict == "wrong" and counts[verdict] % _REFUTED_RUN:
            continue
        opinion = judge.opinion(mutant.text)
        seen = "differs" if opinion.difference else "same" if mutant.line in opinion.lines else "unreached"
        counts[f"{verdict} {seen}"] += 1
        if verdict != "wrong" and opinion.difference:
            causes = [opinion.difference, *(finding.message for finding in result.findings[:1])]
            print(f"  {verdict}: {_described(mutant, after)}; {'; '.join(causes)}", flush=True)
    return counts


def _described(mutant: Mutant, original: str) -> str:
    old, new = (
        text.splitlines()[mutant.line - 1].partition(";")[0].strip() for text in (original, mutant.text)
    )
    return f"line {mutant.line} {mutant.kind}, `{old}` to `{new}`"


def summary(counts: Counter[str]) -> Iterable[str]:
    for verdict in ("wrong", "unknown", "ok"):
        differs, same, unreached = (counts[f"{verdict} {seen}"] for seen in ("differs", "same", "unreached"))
        yield (
            f"{verdict}: {counts[verdict]} mutants; of {differs + same + unreached} that were run, "
            f"{differs} differ, {same} do not, and {unreached} lie where no run went"
        )


def _judge(kernel: Path, text: str) -> Judge:
    """Guessed inputs overlap in memory. A kernel of the suites also runs as whole workgroups."""
    reference = REFERENCES.get(kernel.stem)
    launches = [reference.dispatch(_TRIPS)] if reference and not reference.lacks_waits else []
    return Judge.guessing(text) | Judge.launching(text, launches)


def run(kernels: Sequence[Path], folder: Path, total: int, seconds: float, seed: int) -> bool:
    """Whether all that `solve` wrote is accepted, and nothing that is accepted runs differently."""
    texts = {kernel: read_text(kernel) for kernel in kernels}
    shares = {kernel: 1 / len(text) for kernel, text in texts.items()}
    counts: Counter[str] = Counter()
    is_sound, spent = True, 0.0
    for kernel in sorted(kernels, key=shares.__getitem__, reverse=True):
        before, after = texts[kernel], solved(kernel, folder, seconds, seed)
        started = time.process_time()
        verdict = verify(str(kernel), before, kernel.name, after, Options(), Budget.of(600)).verdict
        opinion = _judge(kernel, before).opinion(after)
        runs = opinion.difference or ("it runs alike" if opinion.lines else "no run ends")
        is_sound &= verdict == "ok" and not opinion.difference
        count = round(total * shares[kernel] / sum(shares.values()))
        found = tally(before, after, _judge(kernel, after), count, seed, Options())
        made = found["ok"] + found["unknown"] + found["wrong"]
        counts, total, spent = counts + found, total - made, spent + time.process_time() - started
        del shares[kernel]
        state = "unchanged" if after == before else "solved"
        print(f"{kernel.stem:<42}{state}, {verdict}, {runs}; {made} mutants", flush=True)
    print(*summary(counts), f"{spent:.0f} CPU s, without solving", sep="\n")
    return is_sound and not counts["ok differs"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="for what `solve` writes; files that are there are reused")
    parser.add_argument(
        "kernels", nargs="*", type=Path, help="assembly, one kernel a file (default: the suite)"
    )
    parser.add_argument("--mutants", type=int, default=10_000, help="in all (default 10000)")
    parser.add_argument("--time-limit", type=float, default=10.0, help="to solve each kernel (default 10)")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    try:
        given.folder.mkdir(parents=True, exist_ok=True)
        kernels = [*dict.fromkeys(given.kernels)] or sorted(KERNELS.glob("*.s"))
        sys.exit(not run(kernels, given.folder, given.mutants, given.time_limit, given.seed))
    except (InputError, NotEmulated, OSError) as error:
        parser.exit(2, f"{error}\n")


if __name__ == "__main__":
    main()
