"""Runs the suites' kernels in the emulator against NumPy, before and after `solve`."""

import argparse
import sys
from pathlib import Path

from shadowfill.benchmarks.references import REFERENCES, solved, with_full_waits
from shadowfill.emulator import Judge, KernelFault
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text


def _report(kernel: Path, folder: Path | None, seconds: float, trips: list[int]) -> bool:
    reference, before = REFERENCES[kernel.stem], read_text(kernel)
    after = solved(kernel, folder, seconds) if folder else before
    difference, state = "", "not solved" if folder is None else "unchanged"
    if reference.lacks_waits:
        print(f"{kernel.stem:<42}lacks waits as it was compiled, so it runs with stronger ones", flush=True)
        before, after = with_full_waits(before), with_full_waits(after) if after == before else after
    try:
        error = max(reference.error(text, count) for text in {before, after} for count in trips)
    except KernelFault as fault:
        print(f"{kernel.stem:<42}{fault}", flush=True)
        return False
    if after != before:
        difference = Judge.launching(before, map(reference.dispatch, trips)).opinion(after).difference
        state = f"solved: {difference or 'the same bits'}"
    verdict = "matches" if error <= 1 else "DIFFERS"
    print(f"{kernel.stem:<42}{verdict}, at {error:.2g} of the tolerance; {state}", flush=True)
    return error <= 1 and not difference


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kernels", nargs="*", type=Path, help="files of the suites (default: all)")
    parser.add_argument("--solved", type=Path, help="a folder for what `solve` writes; its files are reused")
    parser.add_argument("--time-limit", type=float, default=10.0, help="to solve each kernel (default 10)")
    parser.add_argument("--trips", type=int, nargs="+", default=[1, 2, 5], help="of the loop (default 1 2 5)")
    given = parser.parse_args()
    found = (one for one in Path(__file__).parents[1].glob("*/*.s") if one.stem in REFERENCES)
    kernels = given.kernels or sorted(found)
    for kernel in kernels:
        if kernel.stem not in REFERENCES:
            parser.exit(2, f"{kernel} is no kernel of the suites\n")
    try:
        if given.solved:
            given.solved.mkdir(parents=True, exist_ok=True)
        matches = sum(_report(kernel, given.solved, given.time_limit, given.trips) for kernel in kernels)
    except (InputError, OSError) as error:
        parser.exit(2, f"{error}\n")
    print(f"{matches} of {len(kernels)} match")
    sys.exit(matches < len(kernels))


if __name__ == "__main__":
    main()
