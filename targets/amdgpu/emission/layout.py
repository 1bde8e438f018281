"""Lays a scheduled block out as code: in its place, or framed by a prologue and epilogues.

The prologue starts an iteration only once the exit test of the one before has passed. Each exit has
its own epilogue, which finishes the iterations under way. So every trip count is safe.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.amdgpu.emission.borders import Borders
from shadowfill.targets.amdgpu.emission.counts import Walk
from shadowfill.targets.amdgpu.emission.nops import HAZARD_HORIZON, Padder, with_waits_as_steps
from shadowfill.targets.amdgpu.emission.steps import Kernel, Plan, Step
from shadowfill.targets.amdgpu.lowering.paths import PathSite
from shadowfill.targets.amdgpu.lowering.site import Site


@dataclass(frozen=True)
class Layout:
    """`entry` runs before the `prologue`'s passes, and `bridge` between those and the kernel's `copies`.

    There is an epilogue for the exit at the end of each pass and each copy. `side_epilogues` has, for each of
    those too, the epilogues of its side exits by their positions.
    """

    copies: Sequence[Sequence[Step]]
    prologue: Sequence[Sequence[Step]] = ()
    epilogues: Sequence[Sequence[Step]] = ()
    entry: Sequence[Step] = ()
    bridge: Sequence[Step] = ()
    side_epilogues: Sequence[Mapping[int, Sequence[Step]]] = ()
    untimed: Container[int | None] = ()  # the positions that the way round which is timed passes by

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
        steps = chain(*(steps for _, steps in self.run(trips)), ending)
        return [step for step in steps if step.position not in self.untimed]


def lay_out(plan: Plan) -> Layout:
    return _framed(plan) if plan.lowered.is_framed else _in_place(plan)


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
    padder.pad_return(padder.entries(steps), padder.entries(steps))
    return Layout([steps])


def _hazard_laps(site: Site, steps: Sequence[Step]) -> int:
    return 2 + site.machine.max_wait_states // len(steps)


@dataclass(frozen=True)
class _Ending:
    """The passes that finish the iterations under way, and a step for the last wait."""

    passes: Sequence[Sequence[Step]]
    last: Step


def _framed(plan: Plan) -> Layout:
    site, kernel, filling = plan.lowered.site, Kernel(plan), plan.schedule.stages - 1

    def finish(steps: Sequence[Step]) -> list[Step]:
        return with_waits_as_steps(site, steps)

    def ending(number: int, position: int | None) -> _Ending:
        """Its first pass is what a side exit leaves of the pass `number`."""
        end = number, len(site.code) if position is None else position

        def runs(*place: int) -> bool:
            return (0, 0) <= place < end

        rest = [] if position is None else kernel.steps(number, runs, after=position)
        return _Ending(
            [rest, *(kernel.steps(number + 1 + later, runs) for later in range(filling))], Step(None)
        )

    def epilogue(ending: _Ending) -> list[Step]:
        return finish([*chain.from_iterable(ending.passes), *kernel.exit, ending.last])

    passes = [
        kernel.steps(number, lambda iteration, _: iteration >= 0) for number in range(filling + plan.unroll)
    ]
    positions = [None, *(step.position for step in passes[0] if step.exit is not None)]
    endings = [
        {position: ending(number, position) for position in positions} for number in range(len(passes))
    ]
    draft = Layout(passes[filling:], passes[:filling], entry=[Step(None), *kernel.entry], bridge=[Step(None)])
    _count_frame(plan, draft, endings)
    for steps in passes[:-1] if site.code[-1].opcode == "s_branch" else ():
        steps[-1].effects = None  # each runs on into the next
    layout = Layout(
        [finish(steps)[:-1] for steps in draft.copies],
        [finish(steps)[:-1] for steps in draft.prologue],
        [epilogue(each[None]) for each in endings],
        finish(draft.entry),
        finish(draft.bridge),
        [{at: epilogue(one) for at, one in each.items() if at is not None} for each in endings],
        set(site.conditional).difference(site.way) if isinstance(site, PathSite) else (),
    )
    _pad_frame(site, layout)
    return layout


def _count_frame(plan: Plan, draft: Layout, endings: Sequence[Mapping[int | None, _Ending]]) -> None:
    """The kernel keeps the counts of its steady state; the bridge awaits what they miss at first."""
    borders, filling = Borders(plan.lowered), len(draft.prologue)
    entry, bridge = draft.entry[0], draft.bridge[0]
    in_flight = plan.lowered.in_flight
    if borders.inherits_unknown:
        entry.counts, in_flight = dict.fromkeys(plan.lowered.site.machine.counters, 0), {}
    trips = range(filling + plan.unroll * (1 + _laps(plan)) + borders.laps)
    passes = [[*draft.prologue, *draft.copies][draft.exit_of(number + 1)] for number in trips]

    steady = Walk(borders, {})
    for number in trips[filling:]:
        steady.run(number, passes[number])

    first = Walk(borders, in_flight)
    first.run(0, draft.entry)
    for number in trips[:filling]:
        first.run(number, passes[number])
    first.bridge(bridge, [(number, passes[number]) for number in trips[filling:]])

    def leave(number: int, position: int | None) -> None:
        leaving, ending = walk.copy(), endings[draft.exit_of(number + 1)][position]
        for later, steps in enumerate(ending.passes, number):
            leaving.run(later, steps)
        leaving.leave(ending.last, number + 1, position)

    walk = Walk(borders, in_flight)
    walk.run(0, draft.entry)
    for number in trips:
        if number == filling:
            walk.run(number, draft.bridge)
        for piece in _between_exits(passes[number]):
            walk.run(number, piece)
            leave(number, None if piece[-1].exit is None else piece[-1].position)


def _between_exits(steps: Sequence[Step]) -> Iterator[Sequence[Step]]:
    """Each piece ends in a side exit, or in the branch that closes the loop."""
    ends = [index + 1 for index, step in enumerate(steps) if step.exit is not None]
    return (steps[start:stop] for start, stop in pairwise([0, *ends, len(steps)]))


def _pad_frame(site: Site, layout: Layout) -> None:
    """The kernel is padded first and then left alone, so that the frame pays for every junction."""
    padder = Padder(site)
    copies = list(chain.from_iterable(layout.copies))
    padder.pad(padder.entries(copies) * _hazard_laps(site, copies))
    steady = padder.entries((copies * _hazard_laps(site, copies))[:HAZARD_HORIZON], takes_nops=False)
    prologue = padder.entries([*layout.entry, *chain.from_iterable(layout.prologue), *layout.bridge])
    padder.pad_entry([*prologue, *steady][:HAZARD_HORIZON])
    padder.pad([*prologue, *steady])
    for trips in range(1, len(layout.epilogues) + len(layout.copies) * _hazard_laps(site, copies)):
        number, run = layout.exit_of(trips), [step for _, steps in layout.run(trips) for step in steps]
        ends = [(len(run), layout.epilogues[number])]
        for index in range(len(run) - len([*layout.prologue, *layout.copies][number]), len(run)):
            if run[index].exit is not None and (position := run[index].position) is not None:
                ends.append((index + 1, layout.side_epilogues[number][position]))
        for end, steps in ends:
            epilogue, lead = padder.entries(steps), run[:end][-HAZARD_HORIZON:]
            is_new = trips <= len(layout.epilogues)
            path = padder.entries(lead, takes_nops=False) + epilogue[: None if is_new else HAZARD_HORIZON]
            padder.pad(path)
            if is_new or len(epilogue) < HAZARD_HORIZON:
                padder.pad_exit(path[-HAZARD_HORIZON:])
                padder.pad_return(path[-HAZARD_HORIZON:], [*prologue, *steady][:HAZARD_HORIZON])
            if len(lead) < HAZARD_HORIZON:
                padder.pad_entry(path[:HAZARD_HORIZON])
                padder.pad_through(path)
