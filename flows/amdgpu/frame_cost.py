"""What a prologue and its epilogues cost, and from how many trips the new loop makes up for them."""

from dataclasses import asdict, dataclass, replace

from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.results import LoopResult
from shadowfill.targets.amdgpu.emission.layout import Layout
from shadowfill.targets.amdgpu.emission.text import code_of
from shadowfill.timing.one_wave import straight_line


@dataclass(frozen=True)
class FrameCost:
    """`wins_from_trips` is None if the new loop is no faster in the long run."""

    prologue_cycles: int
    epilogue_cycles: int
    wins_from_trips: int | None


def frame_cost(before: Scores, after: Scores, layout: Layout) -> FrameCost:
    """Short runs are simulated whole. Beyond them, each trip gains what it gains in the steady state."""
    machine, old = before.region.machine, before.region.site.code
    simulated = len(layout.epilogues) + 1

    def loss(trips: int) -> int:
        jump = len(layout.epilogues) > 1 and layout.exit_of(trips) != len(layout.epilogues) - 2
        new = straight_line(machine, code_of(machine, layout.trace(trips))).cycles + jump
        return new - straight_line(machine, old * trips).cycles

    losses = {trips: loss(trips) for trips in range(1, simulated + 1)}
    gain, wins_from = before.cycles - after.cycles, None
    if gain > 0:
        last_loss = (
            trips + (lost // gain // after.unroll * after.unroll if trips > simulated - after.unroll else 0)
            for trips, lost in losses.items()
            if lost >= 0
        )
        wins_from = 1 + max(last_loss, default=0)
    prologue = [*layout.entry, *(step for steps in layout.prologue for step in steps), *layout.bridge]
    ends = (
        straight_line(machine, code_of(machine, steps)).cycles for steps in (prologue, layout.epilogues[-1])
    )
    return FrameCost(next(ends), next(ends), wins_from)


def with_frame_cost(loop: LoopResult, cost: FrameCost) -> LoopResult:
    note = f"the prologue takes {cost.prologue_cycles} cycles and the epilogue {cost.epilogue_cycles}"
    if cost.wins_from_trips:
        note += f"; the new loop wins from a trip count of {cost.wins_from_trips}"
    return replace(loop, notes=(*loop.notes, note), details={**loop.details, **asdict(cost)})
