"""The command `calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import shadowfill
from shadowfill.cli import arguments as shared
from shadowfill.cli.terminal import say, say_json, say_table, warn

if TYPE_CHECKING:
    from shadowfill.flows.calibration import Calibration, TraceFit

Traces = Annotated[
    list[Path], typer.Argument(metavar="TRACE...", help="Folders that `rocprofv3 --att` wrote (ui_output*).")
]
Mcpu = Annotated[str | None, typer.Option("--mcpu", metavar="NAME", help="The chip that was traced.")]
Output = Annotated[
    Path | None,
    typer.Option("--output", "-o", metavar="TARGET.toml", help="Where to write the fitted target."),
]


def calibrate(
    traces: Traces,
    output: Output = None,
    mcpu: Mcpu = None,
    target: shared.Target = None,
    json: shared.Json = False,
) -> None:
    """Fit the machine's figures to thread traces from your GPU.

    The exit status is 1 if the fitted model is more than 5% from a trace.

    \b
    Examples:
      shadowfill calibrate ui_output_agent_1_dispatch_8 --mcpu gfx942 -o mine.toml
      shadowfill solve gemm.s --target mine.toml -o fast.s
    """
    result = shadowfill.calibrate(*traces, mcpu=mcpu, target=target, output=output)
    for path in result.skipped:
        warn(f"{path} is left out: no wave in it goes round a loop.")
    if json:
        say_json(result.to_json())
    else:
        _show(result)
        say([f"Wrote {output}." if output else "Nothing is written without -o TARGET.toml."])
    for miss in result.misses:
        advice = "; traces that disagree need a target each" if len(result.traces) > 1 else ""
        warn(f"The fitted model is still {miss.error:+.1%} from {miss.path}{advice}.")
    raise typer.Exit(result.exit_status)


def _show(result: "Calibration") -> None:
    for trace in result.traces:
        _show_trace(trace)
    if result.changes:
        say_table([{"figure": it.key, "was": str(it.before), "is": str(it.after)} for it in result.changes])
        say(["Latencies are in slots of four clocks."])
    else:
        say([f"No figure of {result.target} is changed."])


def _show_trace(trace: "TraceFit") -> None:
    launch = f"--waves-per-simd {trace.waves_per_simd} --group-waves {trace.group_waves}"
    say(
        [
            trace.path,
            f"  hot loop  {trace.instructions} instructions at {trace.address:#x}; "
            f"{trace.passes:,} passes take {trace.share:.0%} of the waves' time",
            f"  launch    {launch} --barrier-skew {trace.barrier_skew}",
            f"  measured  {trace.measured:,.0f} clocks a pass (10th percentile {trace.measured_p10:,.0f})",
            f"  model     {trace.before:,.0f} ({trace.before / trace.measured - 1:+.1%})",
            f"  fitted    {trace.after:,.0f} ({trace.error:+.1%})",
            "",
        ]
    )
    if trace.differences:
        say(["The instructions that differ most, in clocks since the one before:"])
        say_table(
            [
                {
                    "address": f"{each.address:#x}",
                    "measured": f"{each.measured:.0f}",
                    "model": f"{each.before:.0f}",
                    "fitted": f"{each.after:.0f}",
                    "instruction": each.text,
                }
                for each in trace.differences
            ]
        )
        say([""])
