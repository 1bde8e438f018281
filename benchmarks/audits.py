"""The audits of unpack, fma and live-reg: the ports against LLVM, cases a second, and false alarms.

python -m shadowfill.benchmarks.audits [PASS ...] [--cases N] [--seed S] [--no-kernels]
"""

import argparse
import os
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import correlation

from shadowfill.auditors.auditor import Setup, Source
from shadowfill.auditors.runner import auditor_of, generated, run_audit
from shadowfill.ir.budget import Budget

SUITES = ("unpack", "fma", "live-reg")
KERNELS = Path(__file__).with_name("kernel_ir")
_COST = {"unpack": "cycles", "fma": "slots", "live-reg": "cost"}
_SECONDS_A_FILE = 300
_LEAST_AGREEMENT = 0.99


@dataclass(frozen=True, kw_only=True)
class AuditRow:
    """One function. `cost` is that of LLVM's choice, in the audit's own unit.

    `llc_gain` is what the best packing gains in llc's code. A fault is `unconfirmed` if nothing but
    shadowfill says so. `seconds` is the function's share of the CPU time, LLVM's included.
    """

    suite: str
    path: str
    function: str
    port_agrees: bool | None
    cost: int | None
    best_cost: int | None
    llc_gain: int | None
    faults: tuple[str, ...]
    others: tuple[str, ...]
    unconfirmed: int
    seconds: float = 0.0


def generated_inputs(suite: str, count: int, seed: int) -> list[Source]:
    return list(generated(auditor_of(suite), count, Setup(budget=Budget.of(0, seed=seed))))


def rows(suite: str, source: Source | Path, seconds: float = _SECONDS_A_FILE) -> list[AuditRow]:
    started = sum(os.times()[:4])
    found = list(_rows(suite, source, seconds))
    return [replace(row, seconds=(sum(os.times()[:4]) - started) / len(found)) for row in found]


def _rows(suite: str, source: Source | Path, seconds: float) -> Iterator[AuditRow]:
    (file,) = run_audit(auditor_of(suite), [source], Setup(budget=Budget.of(seconds)), tests=False).files
    if file.error:
        raise file.error
    for function in file.functions:
        figures, faults = function.figures, [each for each in function.findings if each.verdict == "wrong"]
        yield AuditRow(
            suite=suite,
            path=file.path,
            function=function.name,
            port_agrees=figures.get("port_agrees"),
            cost=figures.get(_COST[suite]),
            best_cost=figures.get(f"best_{_COST[suite]}"),
            llc_gain=figures.get("llc_gain"),
            faults=tuple(each.cause for each in faults),
            others=tuple(each.cause for each in function.findings if each not in faults),
            unconfirmed=sum(not each.confirmed_by for each in faults),
        )


def _report(title: str, found: Sequence[AuditRow]) -> bool:
    judged = [row for row in found if row.port_agrees is not None]
    differing = [row.function for row in judged if not row.port_agrees]
    causes = Counter(cause for row in found for cause in row.faults + row.others)
    unconfirmed = sum(row.unconfirmed for row in found)
    print(
        f"{title}: {len(found)} functions, {len(found) / sum(row.seconds for row in found):.1f} a CPU second"
    )
    print(f"  the port agrees on {len(judged) - len(differing)} of {len(judged)}", *differing[:10])
    print(f"  {sum(len(row.faults) for row in found)} faults, {unconfirmed} of them unconfirmed")
    print("  " + (", ".join(f"{cause} {count}" for cause, count in causes.most_common()) or "no findings"))
    gains = [
        ((row.cost or 0) - (row.best_cost or 0), row.llc_gain) for row in found if row.llc_gain is not None
    ]
    if len(set(gains)) > 10:
        model, real = zip(*gains, strict=True)
        better, worse = sum(each > 0 for each in real), sum(each < 0 for each in real)
        print(
            f"  where the model gains, llc's code is better in {better} and worse in {worse} of {len(gains)};"
        )
        print(f"  the two gains correlate by {correlation(model, real):.2f}")
    return not unconfirmed and len(differing) <= (1 - _LEAST_AGREEMENT) * len(judged)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", metavar="PASS", help=", ".join(SUITES))
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--no-kernels", action="store_true")
    arguments = parser.parse_args()
    if unknown := set(arguments.suites) - set(SUITES):
        parser.error(f"there is no suite `{min(unknown)}`")
    passed = []
    for suite in arguments.suites or SUITES:
        inputs: dict[str, Sequence[Source | Path]] = {
            "generated": generated_inputs(suite, arguments.cases, arguments.seed),
            "kernels": [] if arguments.no_kernels else sorted(KERNELS.glob("*.ll")),
        }
        for kind, sources in inputs.items():
            if sources:
                passed.append(
                    _report(f"{suite}, {kind}", [row for each in sources for row in rows(suite, each)])
                )
    return int(not all(passed))


if __name__ == "__main__":
    sys.exit(main())
