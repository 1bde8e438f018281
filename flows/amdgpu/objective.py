"""What the search minimises for a loop: the clocks that the simulator gives its order."""

from dataclasses import replace

import numpy as np

from shadowfill.flows.amdgpu.guides import NO_LATENCY, ONE_WAVE_GUIDES, Guide, guided, unit_guides
from shadowfill.flows.amdgpu.permissions import MOST_COPIES
from shadowfill.flows.amdgpu.schedule_rows import ScheduleRows
from shadowfill.flows.amdgpu.scores import CACHED_WEIGHT, LATENCIES, SLACK_WEIGHT, Scores
from shadowfill.flows.amdgpu.shapes import fits
from shadowfill.ir.problem import Problem, Schedule
from shadowfill.solver.local.list_schedule import retimed
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.targets.amdgpu.lowering.problem import Lowered
from shadowfill.timing import simulator as core
from shadowfill.timing.compute_unit import RESOURCES, ComputeUnit, Effort
from shadowfill.timing.launch import ONE_WAVE

# Other starts than those of the reported figure, so that luck in the search is not reported as a gain.
_MANY_GROUPS, _ONE_GROUP = Effort((0.3, 1.0, 1.6), 8, 2), Effort((0.0,), 8, 3)
_LAPS_TO_REPEAT, _EFFORT_PER_ISSUE, _EFFORT_PER_CALL = 4, 3e-8, 6e-5
_AT_BOUND = 1.003
_SPLIT_WEIGHT = 1e-7  # for each op that is split: longer code is not taken for nothing
_WORTH_A_COPY = 1.015


class LoopClocks:
    """Those of the full compute unit or, for the objective `wave`, of one wave alone."""

    def __init__(self, lowered: Lowered, before: Scores):
        machine, self._lowered, self._before = lowered.site.machine, lowered, before
        self.is_of_unit = before.options.objective == "unit" and before.has_unit
        self._launch = before.launch if self.is_of_unit else ONE_WAVE
        self._unit = unit = ComputeUnit(machine, self._launch)
        self._rows = ScheduleRows(
            lowered, before.region.spreads_of(lowered.site.code) if self.is_of_unit else {}
        )
        self._runs = _MANY_GROUPS if unit.groups > 1 else _ONE_GROUP
        self._guards: list[tuple[ComputeUnit, float]] = []
        self._tie_breaks: list[tuple[ComputeUnit, float, float]] = []  # with the input's clocks and a weight
        self._streams = self.is_of_unit and bool(self._rows.of_ops[:, core.STREAMED].any())

        # In the time of one wave that had its SIMD to itself.
        waves = max(1.0, float(unit.sharers[0]))
        held = dict(
            zip(RESOURCES, (unit.shared_slots(self._rows.of_ops) * unit.sharers / waves).T, strict=True)
        )
        self._costs = np.stack([held["lds"], np.maximum(held["vmem"], held["in_flight"])], axis=1)
        self.guides = unit_guides(waves) if self.is_of_unit else ONE_WAVE_GUIDES
        if not self._costs.any():
            self.guides = ONE_WAVE_GUIDES[:1]

    @property
    def effort(self) -> float:
        laps = len(self._runs.starts) * self._runs.laps if self._unit.groups > 1 else _LAPS_TO_REPEAT
        issues = laps * self._unit.waves * len(self._rows.of_ops)
        return (_EFFORT_PER_CALL + _EFFORT_PER_ISSUE * issues) * (
            1 + len(self._guards) + len(self._tie_breaks)
        )

    def __call__(self, schedule: Schedule) -> float:
        rows = self._rows(schedule)
        clocks = self._unit.clocks(rows, self._runs)
        clocks += sum(2 * max(0.0, unit.clocks(rows, self._runs) - most) for unit, most in self._guards)
        for unit, given, weight in self._tie_breaks:
            clocks *= (unit.clocks(rows, self._runs) / given) ** weight
        return clocks * (1 + _SPLIT_WEIGHT * (len(self._lowered.problem.merges) - len(schedule.merged)))

    def floor(self, cycles: int) -> float:
        """Given a bound on one wave alone, which is no quicker among others."""
        if not self.is_of_unit:
            return CLOCKS_PER_SLOT * cycles + 0.5
        return _AT_BOUND * max(CLOCKS_PER_SLOT * cycles, self._before.bound.clocks)

    def guard_latencies(self) -> bool:
        """From now on a loss at the other latencies counts. False if it did already."""
        if self._guards or not self._streams:
            return False
        self._guards = [(self._at(latency), self._before.clocks_at(latency)) for latency in LATENCIES]
        return True

    def prefer_slack(self) -> bool:
        """From now on slower and quicker memory count a little too. False if that changes nothing."""
        if self._tie_breaks or not self._streams:
            return False
        before, cached = self._before, min(LATENCIES)
        self._tie_breaks = [
            (before.exposed_unit, before.exposed_clocks, SLACK_WEIGHT),
            (self._at(cached), before.clocks_at(cached), CACHED_WEIGHT),
        ]
        return True

    def guided(self, problem: Problem, guide: Guide | None) -> Problem:
        return guided(problem, guide, self._costs) if guide else problem

    def for_writing(self, problem: Problem, schedule: Schedule) -> tuple[Lowered, Schedule]:
        """Other waves fill the slots that a guide leaves idle, so registers are assigned without those."""
        if self.is_of_unit:
            plain = replace(self._lowered.problem, edges=problem.edges, max_stages=problem.max_stages)
            compact = guided(plain, NO_LATENCY, 0 * self._costs)
            if closed_up := retimed(compact, schedule):
                problem, schedule = replace(compact, limits=problem.limits), closed_up
        return replace(self._lowered, problem=problem), schedule

    def copies_worth_making(self, schedule: Schedule) -> int:
        """In all copies of the kernel but the last, the branch is not taken."""
        site, best = self._lowered.site, 1
        if not (self.is_of_unit and self._lowered.freedom.is_framed and self._lowered.freedom.rename):
            return best
        taken = self._rows(schedule)
        untaken, least = taken.copy(), self._unit.clocks(taken, self._runs)
        untaken[-1, core.HOLD] = 1
        for copies in (2, MOST_COPIES):
            if fits(site, schedule.stages, copies):
                clocks = self._unit.clocks(np.vstack([*[untaken] * (copies - 1), taken]), self._runs) / copies
                if clocks * _WORTH_A_COPY ** (copies - best) < least:
                    best, least = copies, clocks
        return best

    def _at(self, latency: int) -> ComputeUnit:
        return ComputeUnit(self._lowered.site.machine, replace(self._launch, memory_latency=latency))
