"""How a loop's waves fill a compute unit."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Launch:
    """Half of a workgroup's `group_waves` run `barrier_skew` barriers behind the others.

    `memory_latency`, in clocks, and `bytes_in_flight` are the target's own if None. The unit holds as many
    whole workgroups as `waves_per_simd` has room for, unless `groups` says how many.
    """

    waves_per_simd: int = 1
    group_waves: int = 4
    barrier_skew: int = 0
    memory_latency: int | None = None
    groups: int | None = None
    bytes_in_flight: int | None = None


ONE_WAVE = Launch(group_waves=1, groups=1)
