"""`solve` and `analyze` for AMDGPU assembly."""

from shadowfill.flows.amdgpu.analysis import analyze
from shadowfill.flows.amdgpu.solving import solve

__all__ = ["analyze", "solve"]
