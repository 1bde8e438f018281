"""`analyze`: each region's cycles, lower bound and stalls, and the faults of the file."""

import time
from dataclasses import replace

from shadowfill.flows.amdgpu import descriptions
from shadowfill.flows.amdgpu.permissions import why_skipped
from shadowfill.flows.amdgpu.regions import Region, read_source, regions_of
from shadowfill.flows.amdgpu.register_limits import register_limits_for
from shadowfill.flows.amdgpu.removal import Versions
from shadowfill.flows.amdgpu.scores import Scores
from shadowfill.flows.options import Options
from shadowfill.flows.results import LoopResult, Result
from shadowfill.ir.budget import Budget
from shadowfill.oracle.severity import graded_findings, grouped


def analyze(path: str, text: str, options: Options) -> Result:
    program, machine = read_source(path, text, options)
    return Result(
        path=path,
        target=machine.name,
        loops=tuple(_analyzed(region, options) for region in regions_of(machine, program, options.loop)),
        findings=grouped(graded_findings(machine, program)),
    )


def _analyzed(region: Region, options: Options) -> LoopResult:
    started, loop = time.monotonic(), descriptions.heading(region)
    if reason := why_skipped(region):
        return replace(loop, reason=reason)
    registers, scores = register_limits_for(region, options), Scores(region, options)
    versions = Versions(scores, registers, Budget.of(options.time_limit))
    loop = descriptions.with_scores(versions.with_bound(loop), scores, scores, registers, versions.unit_bound)
    loop = versions.with_advice(descriptions.with_stalls(loop, scores))
    return replace(loop, seconds=time.monotonic() - started)
