import re

import pytest
from snippets import KERNELS, kernel_loop, kernel_text

from shadowfill.ir.errors import InputError
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.targets.amdgpu.occupancy import register_limits, waves_for_registers, waves_per_simd


@pytest.mark.parametrize("name", sorted(path.stem for path in KERNELS.glob("*.s")))
def test_occupancy_is_what_the_compiler_printed(name):
    machine, function, _ = kernel_loop(name)
    assert waves_per_simd(machine, function) == int(re.search(r"; Occupancy: (\d+)", kernel_text(name))[1])


def test_lds_given_at_launch_lowers_occupancy():
    machine, function, _ = kernel_loop("gemm_f16_128x128x64_m32.gfx942")
    assert [waves_per_simd(machine, function, size) for size in (32768, 32769)] == [2, 1]
    with pytest.raises(InputError, match="bytes of LDS"):
        waves_per_simd(machine, function, 65537)


@pytest.mark.parametrize(("waves", "vector"), list(enumerate((512, 256, 168, 128, 96, 80, 72, 64), 1)))
def test_limits_are_the_most_registers_that_keep_an_occupancy(waves, vector):
    machine = load_machine("gfx942")
    limits = register_limits(machine, waves)
    assert limits["vector"] == vector
    assert waves_for_registers(machine, vector, limits["sgpr"]) == waves
    assert waves_for_registers(machine, vector + 1, 0) == max(waves - 1, 1)
