"""`--sweep occupancy`: a loop's throughput with one workgroup's waves fewer on each SIMD, and with more."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult
from shadowfill.ir.budget import Budget
from shadowfill.targets.amdgpu import occupancy

OCCUPANCY = "occupancy"


def with_occupancy_sweep(
    loop: LoopResult, before: Scores, solve: Callable[[Options, Budget], LoopResult], budget: Budget
) -> LoopResult:
    """`loop` is the result at the kernel's own occupancy. Each other is solved within its registers."""
    if not loop.compute_unit:
        return replace(loop, notes=(*loop.notes, "no sweep is made without a model of the compute unit"))
    machine, own = before.region.machine, loop.compute_unit["waves_per_simd"]
    step = -(-before.launch.group_waves // machine.chip.occupancy.simds)
    least = max(step, occupancy.fewest_waves(machine, before.region.function))
    others = [own + step] * (own + step <= machine.chip.occupancy.waves) + [own - step] * (
        own - step >= least
    )
    points = [_point(before, own, loop, None)]
    for done, waves in enumerate(others):
        options = replace(
            before.options, sweep=None, candidates=1, occupancy=max(waves, least), waves_per_simd=waves
        )
        result = solve(options, budget.part(1 / (len(others) - done)))
        points.append(_point(before, waves, result, _needs(before, waves, own)))
    points.sort(key=lambda point: point["limit"])
    return replace(loop, details={**loop.details, "sweep": points})


def _point(before: Scores, waves: int, result: LoopResult, needs: str | None) -> dict[str, Any]:
    """`throughput` is in iterations of all waves in a given time, beside the input's."""
    unit = result.compute_unit
    rate = unit and waves / unit["clocks"] * before.clocks / before.launch.waves_per_simd
    return {
        "set": OCCUPANCY,
        "limit": waves,
        "status": result.status,
        "cycles": result.cycles if unit else None,
        "lower_bound": result.lower_bound,
        "clocks": unit and unit["clocks"],
        "throughput": rate and round(rate, 3),
        "needs": needs if unit else result.reason,
    }


def _needs(before: Scores, waves: int, own: int) -> str:
    """What it would take to run so."""
    if waves < own:
        return f"--occupancy {waves}"
    machine, function = before.region.machine, before.region.function
    lds = function.descriptor.get("group_segment_fixed_size", 0) + before.options.lds_bytes
    groups = waves * machine.chip.occupancy.simds // before.launch.group_waves
    room = machine.chip.lds.bytes // groups // machine.chip.lds.granule * machine.chip.lds.granule
    most = occupancy.register_limits(machine, waves, function)
    held = occupancy.registers_allocated(function) or occupancy.registers_used(function)
    wants = [f"at most {room:,} bytes of LDS a workgroup"] * (lds > room)
    wants += [f"at most {most['vector']} vector registers in the whole kernel"] * (
        held.total > most["vector"]
    )
    wants += [f"at most {most['sgpr']} SGPRs in the whole kernel"] * (held.sgpr > most["sgpr"])
    return " and ".join(wants) or "a launch with that many waves"
