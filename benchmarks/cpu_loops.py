"""CPU loops: the optimum against sms, ims and real llc. What is written is timed, and run under qemu.

python -m shadowfill.benchmarks.cpu_loops [FILE.c ...] [--mcpu NAME ...] [--time-limit SECONDS]
"""

import argparse
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from statistics import geometric_mean

from shadowfill.flows import cpu as flow
from shadowfill.flows.options import Options, Scheduler
from shadowfill.flows.results import WrittenFigures
from shadowfill.ir.budget import Budget
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text
from shadowfill.targets.cpu.catalog import load_table, names
from shadowfill.targets.cpu.loops import MirLoop, find_loops
from shadowfill.targets.cpu.lowering import DEFAULT_STAGES
from shadowfill.toolchain.cpu_source import CpuSource, read_source
from shadowfill.toolchain.handback import compile_plain
from shadowfill.toolchain.listing import finished_loops
from shadowfill.toolchain.llc import Llc, refusal
from shadowfill.toolchain.mca import Mca
from shadowfill.toolchain.pipeliner import TUNED, Pipeliner
from shadowfill.toolchain.programs import ToolError
from shadowfill.toolchain.qemu import compile_c, harness

LOOPS = Path(__file__).with_name("loops")
_SCHEDULERS: tuple[Scheduler, ...] = ("optimal", "sms", "ims")
_LLC_FLAGS = {"llc default": (), "llc tuned": TUNED}


@dataclass(frozen=True, kw_only=True)
class CpuLoopRow:
    """`cycles` is None if the loop is not pipelined, and `is_right` if the code cannot be run.

    `spills` are the spills and reloads of one iteration. `written` is timed anew, from the output's text.
    """

    loop: str
    cpu: str
    scheduler: str
    latencies: str
    status: str
    cycles: int | None = None
    stages: int | None = None
    spills: float = 0
    seconds: float = 0.0
    is_right: bool | None = None
    instructions: int | None = None
    baseline_cycles: int | None = None
    lower_bound: int | None = None
    pressure: Mapping[str, int] = field(default_factory=dict)
    unroll: int | None = None
    written: WrittenFigures | None = None

    @property
    def is_no_slower(self) -> bool | None:
        return self.written["cycles"] <= 1.02 * self.written["baseline_cycles"] if self.written else None


def loop_rows(
    file: Path, cpu: str, options: Options, only: Collection[str] = (*_SCHEDULERS, "llc")
) -> list[CpuLoopRow]:
    """For a file of C or IR with one loop: our schedulers with true latencies, then llc and ours with LLVM's.

    Against llc, the optimum may have as many stages as llc took.
    """
    options = replace(options, mcpu=cpu)
    subject = _Subject(file, options)
    theirs = [subject.llc_row(name, flags) for name, flags in _LLC_FLAGS.items() if "llc" in only]
    stages = max([options.max_stages or DEFAULT_STAGES, *(row.stages or 1 for row in theirs)])
    chosen = (name for name in _SCHEDULERS if name in only)
    ours = [subject.own_row(replace(options, scheduler=name, latencies="true")) for name in chosen]
    as_llvm = replace(options, scheduler="optimal", latencies="llvm", max_stages=stages)
    return [*ours, *theirs, subject.own_row(as_llvm)] if "llc" in only else ours


class _Subject:
    def __init__(self, file: Path, options: Options):
        self.name, self.path = file.stem, str(file.with_suffix(".ll"))
        self.source = _compiled(file, options)
        mir, table = self.source.file, self.source.table
        loops = [loop for each in mir.functions for loop in find_loops(mir, each, table, keep_copies=True)]
        if len(loops) != 1 or not isinstance(loops[0], MirLoop):
            raise InputError("a benchmark must hold one innermost loop, of one block", path=str(file))
        self.pipeliner = Pipeliner(self.source, loops[0])
        self.harness = harness(self.source.text, loops[0].function.name, table)
        self.expected = self._run(compile_plain(self.source.llc, self.source.text, self.path, mir=False))
        self.features = loops[0].function.attributes.get("target-features", "")
        self.mca = Mca(self.source.llc)
        flags = tuple(flag for flag in self.source.llc.flags if flag != "-aarch64-enable-pipeliner")
        self.plain_cycles = self._cycles(
            replace(self.source.llc, flags=flags).read(self.source.text, self.path)
        )

    def _cycles(self, assembly: str) -> float | None:
        loops = finished_loops(assembly)
        return self.mca.cycles([(self.features, loops[0].code)])[0] if len(loops) == 1 else None

    def _run(self, assembly: str) -> list[str] | None:
        try:
            return self.harness.run(assembly) if self.harness else None
        except ToolError:
            return None

    def _is_right(self, assembly: str) -> bool | None:
        return None if self.expected is None else self._run(assembly) == self.expected

    def own_row(self, options: Options) -> CpuLoopRow:
        budget = Budget.of(options.time_limit, options.workers or 1, options.seed)
        result = flow.solve(self.path, self.source.text, options, budget, ".s")
        (loop,) = result.loops
        written, cycles = None, self._cycles(result.text or "")
        if loop.written and cycles and self.plain_cycles:
            written = loop.written.copy()
            written["baseline_cycles"], written["cycles"] = self.plain_cycles, round(cycles / loop.unroll, 2)
        return CpuLoopRow(
            loop=self.name,
            cpu=self.source.table.name,
            scheduler=options.scheduler,
            latencies=options.latencies,
            status=loop.status,
            cycles=loop.cycles if loop.schedule else None,
            stages=loop.stages,
            spills=loop.details.get("spills", 0) / loop.unroll,
            seconds=loop.seconds,
            is_right=self._is_right(result.text or ""),
            instructions=loop.instructions,
            baseline_cycles=loop.baseline_cycles,
            lower_bound=loop.lower_bound,
            pressure=loop.pressure,
            unroll=loop.unroll,
            written=written,
        )

    def llc_row(self, name: str, flags: Sequence[str]) -> CpuLoopRow:
        row = CpuLoopRow(
            loop=self.name, cpu=self.source.table.name, scheduler=name, latencies="llvm", status="crash"
        )
        try:
            schedule, assembly = self.pipeliner.decide(flags).schedule, self.pipeliner.assembly(flags)
        except ToolError:
            return row
        spills = sum(loop.spills for loop in finished_loops(assembly))
        row = replace(row, status="skipped", spills=spills, is_right=self._is_right(assembly))
        return (
            replace(row, status="feasible", cycles=schedule.ii, stages=schedule.stages) if schedule else row
        )


def _compiled(file: Path, options: Options) -> CpuSource:
    text = read_text(file)
    if file.suffix == ".c":
        try:
            text = compile_c(text, load_table(options.mcpu, options.target), f"-I{file.parent}")
        except ToolError as error:
            raise refusal(error, text, str(file)) from None
    return read_source(
        str(file), text, False, options.mcpu, options.target, Llc(chosen=options.llc), options.llc_flags
    )


def _line(rows: Sequence[CpuLoopRow]) -> str:
    def cell(row: CpuLoopRow) -> str:
        marks = "*" * (row.scheduler == "optimal" and row.status != "optimal") + "!" * (row.is_right is False)
        return f"{row.cycles or '-'}{marks}" + (f" ({row.spills:.3g})" if row.spills else "")

    timed = rows[0].written
    written = f"{timed['baseline_cycles']:.1f} -> {timed['cycles']:.1f}" if timed else "-"
    cells = [rows[0].loop, rows[0].cpu, written, *map(cell, rows), f"{rows[0].seconds:.1f}"]
    return f"| {' | '.join(cells)} |"


def summary(results: Sequence[Sequence[CpuLoopRow]]) -> Iterator[str]:
    """Each of `results` is what `loop_rows` gave."""
    proved = [rows[0] for rows in results if rows[0].status == "optimal"]
    yield f"proved optimal: {len(proved)} of {len(results)}"
    for column, optimum in ((1, 0), (2, 0), (3, 5), (4, 5)):
        pairs = [(rows[optimum], rows[column]) for rows in results]
        both = [(ours.cycles or 0, theirs.cycles) for ours, theirs in pairs if theirs.cycles]
        lower = sum(0 < ours < theirs for ours, theirs in both)
        higher = sum(not ours or ours > theirs for ours, theirs in both)
        ratio = geometric_mean([theirs / ours for ours, theirs in both if ours] or [1])
        spilling = [sum(bool(row.spills) for row in side) for side in zip(*pairs, strict=True)]
        yield (
            f"{pairs[0][1].scheduler}: schedules {len(both)}; our II is lower on {lower} "
            f"and higher on {higher}, mean ratio {ratio:.2f}; "
            f"{spilling[1]} loops spill, against our {spilling[0]}"
        )
    written = [row.is_right for rows in results for row in rows if row.scheduler not in _LLC_FLAGS]
    yield f"right under qemu at 0 to 40 trips: {written.count(True)} of {len(written)} outputs"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="*", type=Path, default=sorted(LOOPS.glob("*.c")))
    parser.add_argument("--mcpu", action="append")
    parser.add_argument("--time-limit", type=float, default=15)
    parser.add_argument("--workers", type=int, default=2)
    arguments = parser.parse_args()
    options = Options(time_limit=arguments.time_limit, workers=arguments.workers)
    print("II (spills and reloads an iteration); * not proved, ! wrong under qemu, - not pipelined\n")
    print(
        "| loop | CPU | llc -O3 -> written, by llvm-mca "
        "| optimal | sms | ims | llc default | llc tuned | optimal, LLVM's latencies | seconds |"
    )
    print("|---" * 10 + "|")
    results = []
    for cpu, file in product(arguments.mcpu or names(), arguments.files):
        try:
            results.append(loop_rows(file, cpu, options))
        except InputError as error:
            print(error, file=sys.stderr)
            return 2
        print(_line(results[-1]), flush=True)
    print("", *summary(results), sep="\n")
    return int(
        any(row.is_right is False for rows in results for row in rows if row.scheduler not in _LLC_FLAGS)
    )


if __name__ == "__main__":
    sys.exit(main())
