"""A region's clocks on a full compute unit, and the cycles of one wave alone."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from shadowfill.flows.amdgpu.launches import launch_of, why_no_unit
from shadowfill.flows.amdgpu.regions import Region, with_memory_latency
from shadowfill.flows.options import Options
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.targets.amdgpu.lowering.pressure import peak_registers
from shadowfill.targets.amdgpu.occupancy import waves_per_simd
from shadowfill.timing import simulator as core
from shadowfill.timing.compute_unit import ComputeUnit, Estimate
from shadowfill.timing.drawing import TimedCode
from shadowfill.timing.launch import Launch
from shadowfill.timing.simulator import Rows
from shadowfill.timing.unit_bound import UnitBound, unit_bound

LATENCIES = (400, 800, 1600)  # of vector memory, in clocks: a result may lose at none of them
SLACK_WEIGHT = 0.05  # of the `exposed_clocks`, between schedules that are about as quick
CACHED_WEIGHT = 0.25  # of the clocks at the least of the latencies, which hits in a cache have
_NO_LIMIT = 1 << 20
_LEAST_NOISE = 0.005  # a run of a few laps tells no more, however alike its starts come out


@dataclass(frozen=True, eq=False, kw_only=True)
class TimedLoop(TimedCode):
    """With what it takes to draw the waves of a SIMD together."""

    unit: ComputeUnit
    rows: Rows


@dataclass(frozen=True, eq=False)
class Scores:
    """Each is per iteration, of which the region's body holds `unroll`, and is worked out when needed.

    Where the unit is not modelled (see `has_unit`), its figures are those of one wave alone.
    """

    region: Region
    options: Options
    unroll: int = 1
    _estimates: dict[int, Estimate] = field(default_factory=dict, repr=False)

    @cached_property
    def launch(self) -> Launch:
        return launch_of(self.region, self.options)

    @cached_property
    def unit(self) -> ComputeUnit:
        return ComputeUnit(self.region.machine, self.launch)

    @property
    def why_no_unit(self) -> str | None:
        return why_no_unit(self.region, self.options)

    @property
    def has_unit(self) -> bool:
        return self.region.loop is not None and not self.why_no_unit

    @property
    def clocks(self) -> float:
        """That one wave takes while the unit is full, at the launch's memory latency."""
        return self.estimate().clocks

    @property
    def noise(self) -> float:
        return self.estimate().noise

    def clocks_at(self, latency: int) -> float:
        return self.estimate(latency).clocks

    def estimate(self, latency: int | None = None) -> Estimate:
        region = self.region
        if latency is None or not region.timeline.rows[:, core.STREAMED].any():
            latency = region.machine.memory_latency
        if latency not in self._estimates:
            if self.has_unit:
                unit = ComputeUnit(region.machine, replace(self.launch, memory_latency=latency))
                clocks, noise = unit.estimate(region.rows)
                noise = max(noise, _LEAST_NOISE * clocks)
            else:
                timeline = region.timed(region.site, with_memory_latency(region.machine, latency))
                clocks, noise = timeline.cycles * CLOCKS_PER_SLOT, 0.0
            self._estimates[latency] = Estimate(clocks / self.unroll, noise / self.unroll)
        return self._estimates[latency]

    @cached_property
    def exposed_unit(self) -> ComputeUnit:
        """With slow memory and no limit on the bytes in flight, which would hide how early loads are."""
        launch = replace(self.launch, memory_latency=max(LATENCIES), bytes_in_flight=_NO_LIMIT)
        return ComputeUnit(self.region.machine, launch)

    @cached_property
    def exposed_clocks(self) -> float:
        is_exposed = self.region.timeline.rows[:, core.STREAMED].any()
        return self.exposed_unit.clocks(self.region.rows) / self.unroll if is_exposed else self.clocks

    @cached_property
    def bound(self) -> UnitBound:
        """On `clocks`, for all that this code can be rewritten to. It needs `has_unit`."""
        may_contract = self.options.fp_contract == "fast"
        clocks, reason = unit_bound(self.unit, self.region.site, self.region.rows, may_contract=may_contract)
        return UnitBound(clocks / self.unroll, reason)

    @property
    def mfma_percent(self) -> float:
        """How busy the unit's matrix pipes are. It needs `has_unit`."""
        return 100 * self.unit.busy_clocks(self.region.rows)["matrix"] / self.unroll / self.clocks

    def speedup(self, baseline: "Scores", latency: int | None = None) -> float:
        """In iterations of all waves in a given time, so a change of occupancy counts. 1 within the noise."""
        more_waves = self.unit.waves / baseline.unit.waves if self.has_unit else 1
        old, new = baseline.estimate(latency), self.estimate(latency)
        gain = old.clocks - new.clocks / more_waves
        is_clear = abs(gain) > max(old.noise, new.noise / more_waves, 1e-6) and new.clocks
        return old.clocks * more_waves / new.clocks if is_clear else 1.0

    def beats(self, baseline: "Scores") -> bool:
        """By the objective of the options."""
        return (
            self.cycles < baseline.cycles if self.options.objective == "wave" else self.speedup(baseline) > 1
        )

    def losses(self, baseline: "Scores") -> Iterator[str]:
        """The conditions, in words, under which it is slower beyond the noise."""
        slower = (latency for latency in LATENCIES if self.speedup(baseline, latency) < 1)
        return (f"at a memory latency of {latency:,} clocks" for latency in slower)

    @property
    def cycles(self) -> int:
        """Of one wave alone, with no bank conflict and every access coalesced."""
        return -(-self.region.timeline.cycles // self.unroll)

    def cycles_with_latencies(self, factor: float) -> float:
        region = self.region
        timeline = region.timed(region.site, region.machine.with_latencies(factor))
        return round(timeline.cycles / self.unroll, 1)

    @cached_property
    def waves(self) -> int:
        """The occupancy: the most waves on a SIMD that the kernel's registers and LDS allow."""
        machine, function = self.region.machine, self.region.function
        return waves_per_simd(machine, function, self.options.lds_bytes) if function.descriptor else 1

    @cached_property
    def pressure(self) -> dict[str, int]:
        return peak_registers(self.region.site)

    @property
    def drawing(self) -> TimedCode:
        drawing = self.region.drawing
        if self.options.objective == "wave":
            return drawing
        return TimedLoop(**vars(drawing), unit=self.unit, rows=self.region.rows) if self.has_unit else drawing

    def sets_over(self, limits: Mapping[str, int]) -> list[str]:
        return [name for name, limit in limits.items() if self.pressure[name] > limit]
