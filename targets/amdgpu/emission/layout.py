"""Lays a scheduled block out as code: in its place, or framed by a prologue and epilogues.

The prologue starts an iteration only once the exit test of the one before has passed. Each exit has
its own epilogue, which finishes the iterations under way. So every trip count is safe.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.emission.borders import Borders
from shadowfill.targets.amdgpu.emission.counts import Walk
from shadowfill.targets.amdgpu.emission.nops import Padder, with_waits_as_steps
from shadowfill.targets.amdgpu.emission.steps import Kernel, Plan, Step
from shadowfill.targets.amdgpu.lowering.site import Site

_HAZARD_HORIZON = 64  # steps; no hazard reaches further


@dataclass(frozen=True)
class Layout:
    """`entry` runs before the `prologue`'s passes, and `bridge` between those and the kernel's `copies`.

    There is an epilogue for the exit of each pass and each copy.
    """

    copies: Sequence[Sequence[Step]]
    prologue: Sequence[Sequence[Step]] = ()
    epilogues: Sequence[Sequence[Step]] = ()
    entry: Sequence[Step] = ()
    bridge: Sequence[Step] = ()

    def run(self, trips: int) -> Iterator[tuple[int, Sequence[Step]]]:
        """The pieces that so many iterations go through before their epilogue, with their pass numbers."""
        yield 0, self.entry
        for number in range(trips):
            if number == len(self.prologue):
                yield number, self.bridge
            yield number, [*self.prologue, *self.copies][self.exit_of(number + 1)]

    def exit_of(self, trips: int) -> int:
        kernel_passes = trips - 1 - len(self.prologue)
        return trips - 1 if kernel_passes < 0 else len(self.prologue) + kernel_passes % len(self.copies)

    def trace(self, trips: int) -> list[Step]:
        ending = self.epilogues[self.exit_of(trips)] if self.epilogues else ()
        return [*(step for _, steps in self.run(trips) for step in steps), *ending]


def lay_out(plan: Plan) -> Layout:
    return _framed(plan) if plan.lowered.freedom.is_framed else _in_place(plan)


def _laps(plan: Plan) -> int:
    """Enough passes for every wait to have met its source, and every hazard its end."""
    stages = (time // plan.schedule.ii for time in plan.schedule.wait_times if time is not None)
    return max(stages, default=0) + 2


def _in_place(plan: Plan) -> Layout:
    site, steps = plan.lowered.site, Kernel(plan).steps(0)
    borders = Borders(plan.lowered)
    walk = Walk(borders, plan.lowered.in_flight)
    for number in range(_laps(plan) + borders.laps if site.is_loop else 1):
        walk.run(number, steps)
    steps = with_waits_as_steps(site, steps)
    if plan.lowered.nodes[-1].has(Trait.BRANCH):
        steps.pop()
    padder = Padder(site)
    body = padder.entries(steps) * (_hazard_laps(site, steps) if site.is_loop else 1)
    if site.is_loop:
        padder.pad(body)
    padder.pad(padder.entries(steps))
    padder.pad_entry(body)
    padder.pad_exit(body)
    padder.pad_through(padder.entries(steps))
    padder.pad_return(padder.entries(steps))
    return Layout([steps])


def _hazard_laps(site: Site, steps: Sequence[Step]) -> int:
    return 2 + site.machine.max_wait_states // len(steps)


def _framed(plan: Plan) -> Layout:
    site, kernel, filling = plan.lowered.site, Kernel(plan), plan.schedule.stages - 1

    def finish(steps: Sequence[Step]) -> list[Step]:
        return with_waits_as_steps(site, steps)

    passes = [
        kernel.steps(number, lambda iteration: iteration >= 0) for number in range(filling + plan.unroll)
    ]
    endings = [
        [kernel.steps(trips + later, range(trips).__contains__) for later in range(filling)]
        for trips in range(1, len(passes) + 1)
    ]
    draft = Layout(passes[filling:], passes[:filling], entry=[Step(None)], bridge=[Step(None)])
    exits = [Step(None) for _ in endings]
    _count_frame(plan, draft, endings, exits)
    layout = Layout(
        [finish(steps)[:-1] for steps in draft.copies],
        [finish(steps)[:-1] for steps in draft.prologue],
        [finish([*chain.from_iterable(ending), last]) for ending, last in zip(endings, exits, strict=True)],
        finish(draft.entry),
        finish(draft.bridge),
    )
    _pad_frame(site, layout)
    return layout


def _count_frame(
    plan: Plan, draft: Layout, endings: Sequence[Sequence[Sequence[Step]]], exits: Sequence[Step]
) -> None:
    """The kernel keeps the counts of its steady state; the bridge awaits what they miss at first."""
    borders, filling = Borders(plan.lowered), len(draft.prologue)
    (entry,), (bridge,) = draft.entry, draft.bridge
    in_flight = plan.lowered.in_flight
    if borders.inherits_unknown:
        entry.counts, in_flight = dict.fromkeys(plan.lowered.site.machine.counters, 0), {}
    trips = range(filling + plan.unroll * (1 + _laps(plan)) + borders.laps)
    passes = [[*draft.prologue, *draft.copies][draft.exit_of(number + 1)] for number in trips]

    steady = Walk(borders, {})
    for number in trips[filling:]:
        steady.run(number, passes[number])

    first = Walk(borders, in_flight)
    for number in trips[:filling]:
        first.run(number, passes[number])
    first.bridge(bridge, [(number, passes[number]) for number in trips[filling:]])

    walk = Walk(borders, in_flight)
    for number in trips:
        if number == filling:
            walk.run(number, draft.bridge)
        walk.run(number, passes[number])
        leaving, which = walk.copy(), draft.exit_of(number + 1)
        for later, steps in enumerate(endings[which], number + 1):
            leaving.run(later, steps)
        leaving.leave(exits[which], number + 1)


def _pad_frame(site: Site, layout: Layout) -> None:
    """The kernel is padded first and then left alone, so that the frame pays for every junction."""
    padder = Padder(site)
    copies = list(chain.from_iterable(layout.copies))
    padder.pad(padder.entries(copies) * _hazard_laps(site, copies))
    steady = padder.entries((copies * _hazard_laps(site, copies))[:_HAZARD_HORIZON], takes_nops=False)
    prologue = padder.entries([*layout.entry, *chain.from_iterable(layout.prologue), *layout.bridge])
    padder.pad_entry([*prologue, *steady][:_HAZARD_HORIZON])
    padder.pad([*prologue, *steady])
    for trips in range(1, len(layout.epilogues) + len(layout.copies) * _hazard_laps(site, copies)):
        epilogue = padder.entries(layout.epilogues[layout.exit_of(trips)])
        lead = [step for _, steps in layout.run(trips) for step in steps][-_HAZARD_HORIZON:]
        is_new = trips <= len(layout.epilogues)
        path = padder.entries(lead, takes_nops=False) + epilogue[: None if is_new else _HAZARD_HORIZON]
        padder.pad(path)
        padder.pad_exit(path[-_HAZARD_HORIZON:] if is_new or len(epilogue) < _HAZARD_HORIZON else [])
        if len(lead) < _HAZARD_HORIZON:
            padder.pad_entry(path[:_HAZARD_HORIZON])
            padder.pad_through(path)
