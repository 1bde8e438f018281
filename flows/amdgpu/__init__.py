"""`solve` and `analyze` for AMDGPU assembly."""

from shadowfill.flows.amdgpu.analysis import analyze
from shadowfill.flows.options import Options
from shadowfill.flows.results import Result
from shadowfill.ir.budget import Budget
from shadowfill.ir.imports import load

__all__ = ["analyze", "solve"]


def solve(path: str, text: str, options: Options, budget: Budget, suffix: str) -> Result:
    """`analyze` is spared the solver's and the checker's imports."""
    result: Result = load("flows.amdgpu.solving").solve(path, text, options, budget)
    return result
