"""Code or a schedule with all that it takes to draw its timeline."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from shadowfill.ir.problem import Problem, Schedule
from shadowfill.ir.program import Program
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.lowering.site import Site
from shadowfill.targets.amdgpu.machine import Machine


@dataclass(frozen=True, eq=False)
class TimedCode:
    """AMDGPU code as it is written. `origins` maps places in `code` to those that they had in the input."""

    machine: Machine
    code: Sequence[Effects]
    is_loop: bool = False
    program: Program | None = None
    site: Site | None = None
    origins: Mapping[int, int] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class TimedOps:
    problem: Problem
    schedule: Schedule


Timed = TimedCode | TimedOps
