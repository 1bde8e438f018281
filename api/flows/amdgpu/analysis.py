"""`analyze`: each region's cycles, lower bound and stalls, and the faults of the file."""

import time
from dataclasses import replace

from shadowfill.flows.amdgpu import facts
from shadowfill.flows.amdgpu.bounding import relax
from shadowfill.flows.amdgpu.figures import Figures
from shadowfill.flows.amdgpu.regions import Region, read_source, regions_of
from shadowfill.flows.amdgpu.room import room_for
from shadowfill.flows.amdgpu.scope import why_skipped
from shadowfill.options import Options
from shadowfill.oracle.lint import lint
from shadowfill.results import LoopResult, Result


def analyze(path: str, text: str, options: Options) -> Result:
    program, machine = read_source(path, text, options)
    return Result(
        path=path,
        target=machine.name,
        loops=tuple(_analyzed(region, options) for region in regions_of(machine, program, options.loop)),
        findings=tuple(one for function in program.functions for one in lint(machine, program, function)),
    )


def _analyzed(region: Region, options: Options) -> LoopResult:
    started, loop = time.monotonic(), facts.heading(region)
    if reason := why_skipped(region):
        return replace(loop, reason=reason)
    room, figures = room_for(region, options), Figures(region, options.lds_bytes)
    relaxed = relax(region.site, room, options)
    loop = facts.with_figures(facts.with_bound(loop, relaxed, relaxed.bound), figures, figures, room)
    return replace(
        facts.with_stalls(loop, region), problem=relaxed.problem, seconds=time.monotonic() - started
    )
