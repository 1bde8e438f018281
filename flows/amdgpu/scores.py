"""A region's cycles in the model, and under the conditions that a gain has to survive."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property

from shadowfill.flows.amdgpu.regions import Region
from shadowfill.targets.amdgpu.costs import CLOCKS_PER_SLOT
from shadowfill.targets.amdgpu.lowering.pressure import peak_registers
from shadowfill.targets.amdgpu.occupancy import waves_per_simd, workgroup_waves
from shadowfill.timing.compute_unit import ComputeUnit
from shadowfill.timing.launch import Launch

CONDITIONS = {
    "half_latency": "with memory latencies halved",
    "double_latency": "with memory latencies doubled",
    "shared_simd": "when the kernel's waves share a SIMD",
}


@dataclass(frozen=True, eq=False)
class Scores:
    """Each is per iteration, of which the region's body holds `unroll`, and is worked out when needed."""

    region: Region
    lds_bytes: int
    unroll: int = 1

    @property
    def cycles(self) -> int:
        return -(-self.region.timeline.cycles // self.unroll)

    @cached_property
    def half_latency(self) -> float:
        return self._with_latencies(0.5)

    @cached_property
    def double_latency(self) -> float:
        return self._with_latencies(2)

    @cached_property
    def waves(self) -> int:
        """Only a kernel's descriptor tells how many waves run together."""
        machine, function = self.region.machine, self.region.function
        return waves_per_simd(machine, function, self.lds_bytes) if function.descriptor else 1

    @cached_property
    def shared_simd(self) -> float:
        region = self.region
        if region.loop is None or not region.function.descriptor:
            return region.timeline.cycles / self.unroll
        unit = ComputeUnit(region.machine, Launch(self.waves, workgroup_waves(region.function)))
        return round(unit.clocks(region.timeline.rows) / CLOCKS_PER_SLOT / self.waves / self.unroll, 1)

    @cached_property
    def pressure(self) -> dict[str, int]:
        return peak_registers(self.region.site)

    def sets_over(self, limits: Mapping[str, int]) -> list[str]:
        return [name for name, limit in limits.items() if self.pressure[name] > limit]

    def losses(self, baseline: "Scores") -> Iterator[str]:
        """The conditions under which it is slower, the cheapest to simulate first."""
        return (name for name in CONDITIONS if getattr(self, name) > getattr(baseline, name))

    def _with_latencies(self, factor: float) -> float:
        region = self.region
        timeline = region.timed(region.site, region.machine.with_latencies(factor))
        return round(timeline.cycles / self.unroll, 1)
