"""The command `measure`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import shadowfill
from shadowfill.cli import arguments as shared
from shadowfill.cli.arguments import DEFAULTS
from shadowfill.cli.terminal import say, say_json
from shadowfill.ir.errors import InputError

if TYPE_CHECKING:
    from shadowfill.gpu.comparison import GpuMeasurement, MeasuredFile


def measure(
    before: Annotated[
        Path, typer.Argument(metavar="BEFORE", help="The original: assembly or a code object.")
    ],
    launch: Annotated[
        Path, typer.Option(metavar="FILE.toml", help="The grid, workgroup, LDS and arguments.")
    ],
    after: Annotated[list[Path] | None, typer.Argument(metavar="AFTER...", help="Its replacements.")] = None,
    draft: Annotated[bool, typer.Option("--draft", help="Only write FILE.toml, to fill in.")] = False,
    kernel: Annotated[str | None, typer.Option(metavar="NAME", help="The kernel to draft it for.")] = None,
    rounds: Annotated[int, typer.Option(metavar="N", help="Timed launches of each file.")] = 100,
    timeout: Annotated[float, typer.Option(metavar="SECONDS", help="A longer launch is a hang.")] = 10.0,
    fp_contract: shared.FpContract = DEFAULTS.fp_contract,
    mcpu: shared.Mcpu = None,
    target: shared.Target = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Seed of the inputs.")] = 0,
    json: shared.Json = False,
) -> None:
    """Run files on an AMD GPU, compare their outputs, and time them.

    The exit status is 1 if a file gives other outputs, faults or hangs, and 2 if there is no GPU.

    \b
    Examples:
      shadowfill measure attn.s --launch attn.toml --draft
      shadowfill measure attn.s fast.s --launch attn.toml
    """
    if draft:
        shadowfill.draft_launch(before, launch, kernel=kernel, mcpu=mcpu)
        say([f"Wrote {launch}. Fill in the keys that are commented out."])
        return
    if kernel:
        raise InputError("--kernel goes with --draft", hint="the launch file names the kernel to measure")
    result = shadowfill.measure(
        before,
        *(after or ()),
        launch=launch,
        rounds=rounds,
        timeout=timeout,
        seed=seed,
        fp_contract=fp_contract,
        mcpu=mcpu,
        target=target,
    )
    if json:
        say_json(result.to_json())
    else:
        say(measurement_lines(result))
    raise typer.Exit(result.exit_status)


def measurement_lines(result: "GpuMeasurement") -> Iterator[str]:
    yield f"{result.kernel} on {result.device}, medians of {result.rounds} rounds"
    for at, file in enumerate(result.files):
        yield file.path
        yield from (f"  {topic:<11}{text}" for topic, text in _facts(file, is_first=not at))
    if result.winner:
        yield f"{result.files[result.winner].path} is the fastest."
    elif result.files[1:]:
        yield f"None is shown to be a faster replacement for {result.files[0].path}."


def _facts(file: "MeasuredFile", *, is_first: bool) -> Iterator[tuple[str, str]]:
    if file.failure:
        yield "failed", file.failure
        return
    if file.microseconds is not None:
        yield "time", f"{file.microseconds:,.1f} us"
    if file.speedup and file.interval:
        low, high = file.interval
        yield "speed-up", f"{file.speedup:.3f}x (95% interval {low:.3f} to {high:.3f})"
        if file.model_speedup:
            yield "model", f"{file.model_speedup:.3f}x, for the hottest loop alone"
    meanings = {
        "identical": "the same in every run" if is_first else "the same, bit for bit",
        "close": "they vary from run to run" if is_first else "the same within the tolerance",
        "different": "DIFFERENT",
        "unknown": "they vary by more than the tolerance" if is_first else "cannot be compared",
    }
    yield "outputs", meanings[file.outputs]
    for one in file.differences:
        allowed = f"the tolerance is {one.tolerance:g}" if one.tolerance else "it must be equal"
        yield "", f"{one.buffer} is off by {one.distance:.2g} of its largest value; {allowed}"
