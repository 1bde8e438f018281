"""The registers that code holds as it is written, by pressure set."""

from collections import Counter

from shadowfill.ir.amdgpu.syntax import register_file
from shadowfill.targets.amdgpu.lowering.cells import read_before_written
from shadowfill.targets.amdgpu.lowering.liveness import live_after
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.occupancy import registers_named

SETS = {"v": ("vgpr", "vector"), "a": ("agpr", "vector"), "s": ("sgpr",)}


def peak_registers(site: Site) -> dict[str, int]:
    held = registers_held(site)
    return {
        name: max((each[name] for each in held), default=0) for name in ("vgpr", "agpr", "vector", "sgpr")
    }


def registers_held(site: Site) -> list[Counter[str]]:
    """At each instruction. As in a problem, a result is held from its issue to its last read in the code."""
    written = {register for effects in site.code for register in effects.writes}
    live = set(live_after(site) - written) & registers_named(site.function)
    live |= read_before_written(site.code) - (set() if site.is_loop else written)
    held = Counter(name for register in live for name in SETS.get(register_file(register), ()))
    counts = []
    for effects in reversed(site.code):
        held.update(name for one in effects.write_set - live for name in SETS.get(register_file(one), ()))
        counts.append(held.copy())
        live -= effects.write_set
        held.subtract(name for one in effects.write_set for name in SETS.get(register_file(one), ()))
        held.update(name for one in effects.read_set - live for name in SETS.get(register_file(one), ()))
        live |= effects.read_set
    return counts[::-1]
