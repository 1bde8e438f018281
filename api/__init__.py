"""Provably optimal instruction schedules where compilers use heuristics.

docs/reference.md describes these names. Each is imported on first use, so that the command starts quickly.
"""

from typing import TYPE_CHECKING, Any

from shadowfill.ir.imports import load

if TYPE_CHECKING:
    from shadowfill.auditing import audit
    from shadowfill.calibrating import calibrate
    from shadowfill.commands import analyze, disassemble, solve, verify
    from shadowfill.flows.results import LoopResult, Result
    from shadowfill.ir.errors import InputError
    from shadowfill.ir.problem import Problem, Schedule
    from shadowfill.measuring import draft_launch, measure

__all__ = [
    "InputError",
    "LoopResult",
    "Problem",
    "Result",
    "Schedule",
    "analyze",
    "audit",
    "calibrate",
    "disassemble",
    "draft_launch",
    "measure",
    "solve",
    "verify",
]

_HOMES = {
    "InputError": "ir.errors",
    "LoopResult": "flows.results",
    "Problem": "ir.problem",
    "Result": "flows.results",
    "Schedule": "ir.problem",
    "analyze": "commands",
    "audit": "auditing",
    "calibrate": "calibrating",
    "disassemble": "commands",
    "draft_launch": "measuring",
    "measure": "measuring",
    "solve": "commands",
    "verify": "commands",
}


def __getattr__(name: str) -> Any:
    if name == "triton":
        return load("triton")
    if name not in _HOMES:
        raise AttributeError(f"module 'shadowfill' has no attribute {name!r}")
    return getattr(load(_HOMES[name]), name)


def __dir__() -> list[str]:
    return __all__
