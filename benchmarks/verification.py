"""Runs `verify` on the labelled pairs, on llc's two schedules of each kernel, and on mutants of those."""

import argparse
import csv
import sys
import time
from collections import Counter
from pathlib import Path

from shadowfill.benchmarks.mutants import summary, tally
from shadowfill.emulator import Judge
from shadowfill.flows.options import Options
from shadowfill.flows.verification import Verification, verify
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.toolchain.llc import Llc

_HERE = Path(__file__).parent
PAIRS, KERNELS = _HERE / "pairs", _HERE / "kernel_ir"
_SECONDS_A_PAIR, _SECONDS_A_KERNEL = 5.0, 20.0


def labelled_pairs() -> list[dict[str, str]]:
    return list(csv.DictReader((PAIRS / "expected.tsv").read_text().splitlines(), delimiter="\t"))


def two_schedules(kernel: Path) -> tuple[str, str]:
    """llc's assembly without and with its scheduler after register allocation."""
    cpu, text = kernel.suffixes[0][1:], kernel.read_text()
    llc = Llc(("-O3", f"-mcpu={cpu}", *["-amdgpu-mfma-vgpr-form"] * (cpu == "gfx950")))
    return llc.read(text, str(kernel), "-enable-post-misched=false"), llc.read(text, str(kernel))


def timed(before: str, after: str, options: Options, seconds: float) -> tuple[Verification, float]:
    started = time.process_time()
    result = verify("before.s", before, "after.s", after, options, Budget.of(seconds))
    return result, time.process_time() - started


def run_pairs() -> bool:
    rows, right, slowest = labelled_pairs(), 0, 0.0
    for row in rows:
        before, after = ((PAIRS / f"{row['name']}.{side}.s").read_text() for side in ("before", "after"))
        result, seconds = timed(before, after, Options(mcpu=row["cpu"]), _SECONDS_A_PAIR)
        slowest = max(slowest, seconds)
        right += result.verdict == row["verdict"]
        if result.verdict != row["verdict"]:
            print(f"{row['name']}: {result.verdict}, but it is labelled {row['verdict']}")
    print(f"pairs: {right} of {len(rows)} get their verdict; the slowest takes {slowest:.2f} CPU s")
    return right == len(rows)


def run_kernels(kernels: list[Path], count: int, seed: int) -> bool:
    """Whether each is accepted, and each of its mutants that a run tells from it is refuted."""
    options = Options(assume_no_alias=True)
    accepted, slowest = 0, 0.0
    counts: Counter[str] = Counter()
    for kernel in kernels:
        before, after = two_schedules(kernel)
        result, seconds = timed(before, after, options, _SECONDS_A_KERNEL)
        accepted, slowest = accepted + (result.verdict == "ok"), max(slowest, seconds)
        found = tally(before, after, Judge.guessing(after), count, seed, options)
        verdicts = ", ".join(f"{found[verdict]} {verdict}" for verdict in ("wrong", "unknown", "ok"))
        print(f"{kernel.stem:<42}{result.verdict:<8}{seconds:5.2f} CPU s; mutants: {verdicts}", flush=True)
        counts += found
    if kernels[1:]:
        print(f"kernels: {accepted} of {len(kernels)} accepted; the slowest takes {slowest:.2f} CPU s")
        print(*summary(counts), sep="\n")
    return accepted == len(kernels) and not counts["ok differs"] + counts["unknown differs"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", type=Path, help="LLVM IR in files named NAME.CHIP.ll")
    parser.add_argument("--mutants", type=int, default=10, help="for each kernel (default 10)")
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    kernels = arguments.kernels or sorted(KERNELS.glob("*.ll"))
    if not all(kernel.is_file() and len(kernel.suffixes) == 2 for kernel in kernels):
        parser.error("each kernel is a file named NAME.CHIP.ll")
    try:
        passed = [run_pairs(), run_kernels(kernels, arguments.mutants, arguments.seed)]
    except InputError as error:
        parser.exit(2, f"{error}\n")
    sys.exit(not all(passed))


if __name__ == "__main__":
    main()
