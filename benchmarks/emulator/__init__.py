"""Runs AMDGPU assembly on one wave of 64 lanes, as a second opinion on what the checker accepts.

It shares only the reader and the operand tables with the checker. It is no model of the hardware's
numbers: most opcodes give a hash of their inputs, which is enough to tell two texts apart.
"""

from shadowfill.benchmarks.emulator.judge import Judge

__all__ = ["Judge"]
