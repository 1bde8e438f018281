"""`measure`: runs files on an AMD GPU, compares their outputs, and times them."""

from os import PathLike
from pathlib import Path
from typing import Literal

from shadowfill.flows.measuring import LaunchedFile, LoadableFile
from shadowfill.flows.outputs import refuse_unusable
from shadowfill.gpu.comparison import FEWEST_ROUNDS, GpuMeasurement
from shadowfill.gpu.launch_file import draft, kernel_named
from shadowfill.gpu.plan import GpuSettings
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_code, write_text
from shadowfill.session import make_options

_MOST_ROUNDS, _LONGEST_TIMEOUT = 2000, 86_400


def measure(
    before: str | PathLike[str],
    *after: str | PathLike[str],
    launch: str | PathLike[str],
    rounds: int = GpuSettings.rounds,
    timeout: float = GpuSettings.timeout,
    seed: int = 0,
    fp_contract: Literal["off", "fast"] = "off",
    mcpu: str | None = None,
    target: str | PathLike[str] | None = None,
) -> GpuMeasurement:
    """Holds each of `after` against `before`, on the `launch` file. Raises InputError, also without a GPU."""
    options = make_options({"seed": seed, "fp_contract": fp_contract, "mcpu": mcpu, "target": target})
    if not FEWEST_ROUNDS <= rounds <= _MOST_ROUNDS:
        raise InputError(f"--rounds should be from {FEWEST_ROUNDS} to {_MOST_ROUNDS:,}, not {rounds}")
    if not 0 < timeout <= _LONGEST_TIMEOUT:
        raise InputError(f"--timeout should be above 0 and at most {_LONGEST_TIMEOUT:,}, not {timeout}")
    launched = LaunchedFile.read(str(before), read_code(Path(before)), Path(launch), mcpu)
    others = [LoadableFile.of(str(file), read_code(Path(file)), mcpu) for file in after]
    return launched.measure(
        others, options, GpuSettings(rounds, timeout, seed, inexact=fp_contract == "fast")
    )


def draft_launch(
    file: str | PathLike[str],
    output: str | PathLike[str],
    *,
    kernel: str | None = None,
    mcpu: str | None = None,
) -> None:
    """Writes a launch file to fill in, from the kernel's metadata. Needs no GPU. Raises InputError."""
    if (path := Path(output)).is_file():
        raise InputError("a draft would overwrite this file", path=str(path), hint="give another name")
    refuse_unusable([Path(file)], [path])
    kernels = LoadableFile.of(str(file), read_code(Path(file)), mcpu).code_object.kernels
    name = kernel_named(kernel, list(kernels), str(file))
    write_text(path, draft(name, kernels[name].metadata))
