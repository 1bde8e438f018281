"""Runs AMDGPU kernels on a CPU, for the tests and benchmarks: a second opinion on what the checker accepts.

It shares only the reader with the rest of the project. An access takes effect at once and then counts as in
flight until a wait covers it, so a missing wait is a fault whatever the timing. Wait states are not counted.
"""

from shadowfill.emulator.dispatch import Dispatch, run_kernel
from shadowfill.emulator.judge import Judge
from shadowfill.emulator.record import KernelFault, NotEmulated

__all__ = ["Dispatch", "Judge", "KernelFault", "NotEmulated", "run_kernel"]
