"""Compares the II of NEON loops with SLOTHY's: python -m shadowfill.benchmarks.slothy_race

Each runs until its II is proved optimal, or to the cap. SLOTHY also assigns registers, so the two times
cannot be compared. docs/baselines.md says what else differs.
"""

import argparse
import json
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

import shadowfill
from shadowfill.flows.outputs import refuse_unusable
from shadowfill.ir.budget import Progress
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import write_text
from shadowfill.ir.graph_writer import write_graph
from shadowfill.oracle.schedule import check_schedule
from shadowfill.session import usable_cores

LOOPS = Path(__file__).with_name("neon")
ROW_VERSION = 1


@dataclass(frozen=True)
class RaceRow:
    """A `capped` run was stopped, so its `seconds` are less than a proof would have taken.

    `faults` are the rules of the loop graph that SLOTHY's schedule breaks: none, if the graph is faithful.
    """

    loop: str
    instructions: int
    scheduler: str
    cycles: int | None
    status: str
    seconds: float
    capped: bool
    faults: tuple[str, ...] = ()


def race(loop: Path, cap: float, workers: int) -> Iterator[RaceRow]:
    from shadowfill.benchmarks.slothy_peer import loop_problem, run_slothy

    import_module("shadowfill.solver.search")  # neither side is timed on its imports
    text = loop.read_text()
    problem = loop_problem(text)
    with tempfile.TemporaryDirectory() as folder:
        graph = Path(folder, f"{loop.stem}.json")
        write_text(graph, write_graph(problem))
        yield from (_own_row(graph, scheduler, cap, workers) for scheduler in ("optimal", "sms", "ims"))
    peer = run_slothy(text, cap, workers)
    yield RaceRow(
        loop=loop.stem,
        instructions=len(problem.ops),
        scheduler="slothy",
        cycles=peer.schedule.ii if peer.schedule else None,
        status="optimal" if peer.is_proved else "feasible" if peer.schedule else "unknown",
        seconds=peer.seconds,
        capped=not peer.is_proved,
        faults=tuple(check_schedule(problem, peer.schedule)) if peer.schedule else (),
    )


def _own_row(graph: Path, scheduler: str, cap: float, workers: int) -> RaceRow:
    """The search is stopped at its proof, as SLOTHY too is run without its second objective."""
    proved, best = threading.Event(), dict[str, int]()

    def hear(news: Progress) -> None:
        best.update(
            {key: figure for key, figure in (("cycles", news.cycles), ("bound", news.bound)) if figure}
        )
        if len(best) == 2 and best["cycles"] <= best["bound"]:
            proved.set()

    started = time.monotonic()
    result = shadowfill.solve(
        graph, scheduler=scheduler, time_limit=cap, workers=workers, stop=proved, listener=hear
    )
    seconds, loop = time.monotonic() - started, result.loops[0]
    is_capped = scheduler == "optimal" and loop.status != "optimal"
    return RaceRow(graph.stem, loop.instructions, scheduler, loop.cycles, loop.status, seconds, is_capped)


def row_line(row: RaceRow) -> str:
    seconds = f"{'>' if row.capped else ''}{row.seconds:.2f} s"
    line = f"{row.loop:<22}{row.instructions:>4}  {row.scheduler:<8}{row.cycles or '-':>4}  {row.status:<9}"
    return line + f"{seconds:>10}" + "".join(f"  outside the graph: {fault}" for fault in row.faults[:1])


def conclusions(rows: Sequence[RaceRow]) -> Iterator[str]:
    ours, theirs = ([row for row in rows if row.scheduler == name] for name in ("optimal", "slothy"))
    pairs = list(zip(ours, theirs, strict=True))
    gaps = [own.cycles - peer.cycles for own, peer in pairs if own.cycles and peer.cycles]
    smaller, larger = sum(gap < 0 for gap in gaps), sum(gap > 0 for gap in gaps)
    yield f"II against SLOTHY's: smaller on {smaller}, equal on {gaps.count(0)}, larger on {larger}"
    misses = [sum(row.cycles is None for row in side) for side in (ours, theirs)]
    yield f"no schedule within the cap: shadowfill {misses[0]}, SLOTHY {misses[1]}"
    proofs = [sum(not row.capped for row in side) for side in (ours, theirs)]
    yield f"proved within the cap: shadowfill {proofs[0]}, SLOTHY {proofs[1]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("loops", nargs="*", type=Path, help="assembly with a loop named `loop`")
    parser.add_argument("--cap", type=float, default=40.0, help="seconds per loop and scheduler (default 40)")
    parser.add_argument("--workers", type=int, default=usable_cores(), help="solver threads for either side")
    parser.add_argument("--out", type=Path, help="save the rows here, as JSON lines")
    arguments = parser.parse_args()
    if not find_spec("slothy"):
        parser.error("the race needs SLOTHY: in the clone, pip install '.[slothy]'")
    loops = arguments.loops or sorted(LOOPS.glob("*.s"))
    try:
        refuse_unusable(loops, [arguments.out])
    except InputError as error:
        parser.error(str(error))
    rows: list[RaceRow] = []
    for loop in loops:
        for row in race(loop, arguments.cap, arguments.workers):
            rows.append(row)
            print(row_line(row), flush=True)
        if arguments.out:
            lines = (json.dumps({"version": ROW_VERSION, **asdict(row)}) + "\n" for row in rows)
            write_text(arguments.out, "".join(lines))
    print("\n".join(conclusions(rows)))


if __name__ == "__main__":
    main()
