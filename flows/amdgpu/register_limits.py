"""The registers that a function's loops may use."""

from collections.abc import Mapping
from dataclasses import dataclass

from shadowfill.flows.amdgpu.regions import Region
from shadowfill.flows.options import Options
from shadowfill.ir.documents import nearest
from shadowfill.ir.errors import InputError
from shadowfill.ir.program import Function
from shadowfill.targets.amdgpu import occupancy
from shadowfill.targets.amdgpu.machine import Machine


@dataclass(frozen=True)
class RegisterLimits:
    """`limits` are by pressure set, and `asked` those of them that the user set.

    `sizes` say, by register file, how many registers values may be assigned to.
    """

    waves: int
    limits: Mapping[str, int]
    asked: Mapping[str, int]
    sizes: Mapping[str, int]

    @property
    def assignable(self) -> dict[str, int]:
        """The limits once the vector registers are divided between the two files."""
        v, a, s = (self.sizes[file] for file in "vas")
        held = {"vgpr": v, "agpr": a, "vector": v + a, "sgpr": s}
        return {name: min(limit, held[name]) for name, limit in self.limits.items()}


def register_limits_for(region: Region, options: Options) -> RegisterLimits:
    try:
        return _limits(region.machine, region.function, options)
    except InputError as error:
        raise error.in_file(region.program.path) from None


def _limits(machine: Machine, function: Function, options: Options) -> RegisterLimits:
    waves = occupancy.waves_per_simd(machine, function, options.lds_bytes)
    used, fewest = occupancy.registers_used(function), occupancy.fewest_waves(machine, function)
    limits = occupancy.register_limits(machine, options.occupancy or max(waves, fewest), function)
    most = occupancy.register_limits(machine, fewest, function)
    if options.occupancy and options.occupancy < fewest:
        raise InputError(
            f"--occupancy {options.occupancy}: a workgroup of `{function.name}` needs {fewest} waves a SIMD",
            hint="if it is launched with fewer work-items, state that as its .max_flat_workgroup_size",
        )
    for name in options.limits.keys() - limits.keys():
        hint = nearest(name, list(limits)) or f"sets: {', '.join(limits)}"
        raise InputError(f"--limit: there is no pressure set `{name}`", hint=hint)
    stated = {name: min(limit, most[name]) for name, limit in options.limits.items()}
    if "vector" not in stated and not options.occupancy:  # more of one file is more of both
        wanted = occupancy.RegisterUse(stated.get("vgpr", used.vgpr), stated.get("agpr", used.agpr), 0).total
        limits["vector"] = min(most["vector"], max(limits["vector"], wanted))
    elif "vector" in stated:
        limits |= {name: min(most[name], stated["vector"]) for name in ("vgpr", "agpr")}
    limits |= stated
    sizes = {"v": used.vgpr, "a": used.agpr, "s": used.sgpr}
    if occupancy.registers_allocated(function):  # only counts that have a value can be raised
        v = max(used.vgpr, min(limits["vgpr"], (limits["vector"] - used.agpr) // 4 * 4))
        offset = max(occupancy.round_up(v, 4), function.descriptor["accum_offset"])  # it never falls
        a = (
            used.agpr
            if function.has_aliases
            else max(used.agpr, min(limits["agpr"], limits["vector"] - offset))
        )
        sizes = {"v": v, "a": a, "s": max(used.sgpr, limits["sgpr"])}
    return RegisterLimits(waves, limits, limits if options.occupancy else stated, sizes)
