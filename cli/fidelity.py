"""`bench fidelity`: the timing model beside measurements."""

from collections.abc import Sequence
from dataclasses import asdict
from fnmatch import fnmatch
from pathlib import Path

from shadowfill.benchmarks import fidelity
from shadowfill.cli.terminal import say, say_json, say_table
from shadowfill.ir.errors import InputError


def show_fidelity(
    folder: Path | None, target: Path | None, memory_latency: int | None, only: Sequence[str], as_json: bool
) -> None:
    if memory_latency is not None and not 4 <= memory_latency <= 40_000:
        raise InputError("--memory-latency should be from 4 to 40000 clocks")
    if folder is None:
        raise InputError(
            "`bench fidelity` needs a folder of measured loops", hint="shadowfill bench fidelity FOLDER"
        )
    loops = [
        loop
        for loop in fidelity.read_measured(folder, target)
        if not only or any(fnmatch(loop.name, f"*{pattern}*") for pattern in only)
    ]
    if not loops:
        raise InputError(f"no loop's name matches {' or '.join(only)}", path=str(folder))
    results = [fidelity.compare(loop, memory_latency) for loop in loops]
    distance, rankings = fidelity.median_distance(results), list(fidelity.rankings(results))
    if as_json:
        pairs = [
            {"loop": first, "variant": second, "measured": round(measured, 3), "model": round(model, 3)}
            for first, second, measured, model in rankings
        ]
        rows = [asdict(result) for result in results]
        say_json({"version": 1, "rows": rows, "median_distance": round(distance, 4), "rankings": pairs})
        return
    say(["Clocks for one pass of one wave. The distance is from the nearer end of the measured range.", ""])
    say_table([_line(result) for result in results])
    calibrated = max(abs(result.calibrated_error) for result in results)
    worst = max(results, key=lambda result: abs(result.distance))
    say(
        [
            "",
            f"Median distance over {len(results)} rows: {distance:.1%}.",
            f"The furthest is {worst.loop}: {worst.distance:+.1%}.",
            f"Calibrated to each loop alone, the model is at most {calibrated:.1%} from the mean.",
        ]
    )
    say(
        f"{first} against {second}: measured {measured:.2f}x, model {model:.2f}x."
        for first, second, measured, model in rankings
    )


def _line(result: fidelity.Fidelity) -> dict[str, str]:
    measured = (result.clocks_p10, result.clocks_mean)
    return {
        "loop": result.loop,
        "chip": result.chip,
        "waves": str(result.waves_per_simd),
        "p10-mean": "-".join(f"{clocks:.0f}" for clocks in measured if clocks),
        "model": f"{result.clocks:.0f}",
        "distance": f"{result.distance:+.1%}" if result.distance else "0",
        "latency / 2": f"{result.clocks_at_half_latency:.0f}",
        "latency x 2": f"{result.clocks_at_double_latency:.0f}",
        "calibrated": f"{result.calibrated_error:+.1%}",
        "ops": str(result.instructions),
        "ms": f"{result.milliseconds:.2f}",
    }
