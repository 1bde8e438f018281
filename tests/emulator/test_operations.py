"""Opcodes that the suites lack: what clang makes of C for the GPU must compute what it does on the host."""

import ctypes
import subprocess
from pathlib import Path

import numpy as np

from shadowfill.emulator import run_kernel
from shadowfill.emulator.formats import fused

COMPILE = ["clang-22", "-O2", "-w", "-ffp-contract=off", Path(__file__).with_name("operations.c")]


def test_integer_and_float_operations_agree_with_the_host(tmp_path):
    given, expected = (
        np.random.default_rng(0).integers(0, 1 << 32, (3, 64), np.uint32),
        np.zeros((40, 64), np.uint32),
    )
    subprocess.run([*COMPILE, "-shared", "-fPIC", "-lm", "-o", tmp_path / "host.so"], check=True)
    ctypes.CDLL(tmp_path / "host.so").host(given.ctypes, expected.ctypes)
    for is_uniform, chip, groups, lanes in ((0, "gfx90a", 1, 64), (1, "gfx950", 16, 16)):
        flags = ["--target=amdgcn-amd-amdhsa", f"-mcpu={chip}", "-nogpulib", f"-DUNIFORM={is_uniform}"]
        found = np.zeros_like(expected)
        run_kernel(
            subprocess.check_output([*COMPILE, *flags, "-S", "-o-"], text=True),
            [groups],
            [64],
            [given, found],
        )
        assert np.flatnonzero((found != expected)[:, :lanes].any(axis=1)).tolist() == []


def test_a_fused_multiply_add_rounds_once():
    """The exact result is just below a tie of f32, and float64 would round it onto the tie."""
    x, y, z = np.array([[2**-24 + 2**-47], [1 - 2**-23], [1 + 2**-23]])
    assert (np.float32(fused(x, y, z)[0]), np.float32((x * y + z)[0])) == (z[0], 1 + 2**-22)
