"""One shape that a rewritten block may take, and the best schedule found for it so far."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property

from shadowfill.ir.budget import Budget
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.oracle.schedule import check_schedule, peak_pressure
from shadowfill.solver.local.list_schedule import list_schedule, schedule_in_order
from shadowfill.solver.local.search import Walk
from shadowfill.solver.registers.assignment import assign
from shadowfill.targets.amdgpu.emission.steps import Plan
from shadowfill.targets.amdgpu.lowering.lifetimes import allocation_for
from shadowfill.targets.amdgpu.lowering.pressure import SETS
from shadowfill.targets.amdgpu.lowering.problem import Lowered, reuse_edges

_LEAST_MARGIN, _MARGIN = 2, 0.02


class Rung:
    """At most `stages` stages and `unroll` copies of the kernel, in register files of the given `sizes`."""

    def __init__(self, lowered: Lowered, stages: int, unroll: int, sizes: Mapping[str, int], seed: int):
        self.lowered, self.stages, self.unroll = lowered, stages, unroll
        self.schedule: Schedule | None = None
        self._start: Schedule | None = None  # may break the limits
        self._crowded: tuple[str, ...] = ()  # the sets of a value that found no register
        self._sizes, self._seed = sizes, seed
        edges = (*lowered.problem.edges, *reuse_edges(lowered, unroll))
        self._pose(replace(lowered.problem, edges=edges, max_stages=stages))

    def admits(self, schedule: Schedule | None) -> bool:
        return (
            schedule is not None
            and self._can_express(schedule)
            and not check_schedule(self.problem, schedule)
        )

    def adopt(self, schedule: Schedule | None) -> None:
        """Goes on from another rung's schedule, unless its own is shorter."""
        if schedule is None or not self._can_express(schedule):
            return
        if self.schedule is None or schedule.ii < self.schedule.ii:
            self.schedule, self._start = schedule if self.admits(schedule) else None, schedule

    def walk(self, budget: Budget, floor: int, moves: int) -> None:
        problem = self.problem
        start = self.schedule or self._start or list_schedule(problem)
        start = start or schedule_in_order(problem, range(len(problem.ops)))
        if start:
            self._start = self._walk.improve(start, budget, floor, moves)
            if self._start and (self.schedule is None or self._start.ii <= self.schedule.ii):
                self.schedule = self._start if self.admits(self._start) else self.schedule

    def ease(self, budget: Budget, moves: int) -> None:
        if self.schedule:
            self.schedule = self._walk.ease(self.schedule, budget, moves)

    def plan(self, budget: Budget) -> Plan | None:
        schedule = self.schedule
        if schedule is None:
            return None
        if not self.lowered.cells.groups:
            return Plan(self.lowered, schedule)
        allocation, unroll = allocation_for(self.lowered, schedule, self._sizes)
        places = assign(allocation, budget)
        unplaced = [bundle for index, bundle in enumerate(allocation.bundles) if index not in places]
        if not unplaced:
            return Plan(self.lowered, schedule, [places[index] for index in sorted(places)], unroll)
        widest = max(unplaced, key=lambda bundle: (-len(bundle.files), len(bundle.busy)))
        self._crowded = ("vector",) if len(widest.files) > 1 else SETS[widest.files[0]]
        return None

    def tighten(self) -> None:
        """Alignment and tuples leave gaps, so a schedule whose values found no registers held too many."""
        if self.schedule is None:
            return
        peaks, limits = peak_pressure(self.problem, self.schedule), self.problem.limits
        name = min(self._crowded, key=lambda name: limits[name] - peaks[name])
        tighter = peaks[name] - max(_LEAST_MARGIN, round(_MARGIN * peaks[name]))
        self.schedule, self._start, self._seed = None, self.schedule, self._seed + 1
        self._pose(replace(self.problem, limits={**limits, name: tighter}))

    def split_all(self) -> None:
        """A packed op waits for the MFMAs of other waves too, which one wave's cycles do not show."""
        edges = tuple(edge for edge in self.problem.edges if not edge.when)
        self.schedule = self._start = None
        self._pose(replace(self.problem, edges=edges, merges=()))

    def heed(self, other: "Rung") -> None:
        """Until it has a schedule, it takes over the limits that the other has learnt."""
        if self.schedule is None and self._start is None:
            self._pose(replace(self.problem, limits=other.problem.limits))

    def _can_express(self, schedule: Schedule) -> bool:
        return bool(self.problem.merges) or not schedule.merged

    def _pose(self, problem: Problem) -> None:
        self.problem = problem
        self.__dict__.pop("_walk", None)

    @cached_property
    def _walk(self) -> Walk:
        return Walk(self.problem, self._seed)
