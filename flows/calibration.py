"""`calibrate`: from thread traces to a target file that is fitted to them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import tomli_w

from shadowfill.flows.results import JSON_VERSION
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.documents import read_table
from shadowfill.ir.errors import InputError
from shadowfill.ir.traces import CODE, Trace, read_trace
from shadowfill.targets.amdgpu.decode import decode
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import CHIPS, Machine, load_machine
from shadowfill.timing.calibration import TOLERANCE, Changes, Measurement, changed, figure_of, fit
from shadowfill.timing.hot_loop import HotLoop, NoLoop, hot_loop

_MOST_DIFFERENCES = 8


@dataclass(frozen=True)
class Difference:
    """Clocks from the instruction before to this one, which is row `line` of code.json."""

    line: int
    address: int
    text: str
    measured: float
    before: float
    after: float


@dataclass(frozen=True, kw_only=True)
class TraceFit:
    """Clocks are for one pass of one wave: as measured, and in the model `before` and `after` the fit."""

    path: str
    address: int
    instructions: int
    passes: int
    share: float
    waves_per_simd: int
    group_waves: int
    barrier_skew: int
    measured: float
    measured_p10: float
    before: float
    after: float
    error: float
    differences: tuple[Difference, ...]


@dataclass(frozen=True)
class Change:
    key: str
    before: int
    after: int


@dataclass(frozen=True)
class Calibration:
    """`text` is the target file. The traces named in `skipped` have no loop."""

    target: str
    traces: tuple[TraceFit, ...]
    skipped: tuple[str, ...]
    changes: tuple[Change, ...]
    text: str

    @property
    def misses(self) -> list[TraceFit]:
        return [trace for trace in self.traces if abs(trace.error) > TOLERANCE]

    @property
    def exit_status(self) -> int:
        return 1 if self.misses else 0

    def to_json(self) -> dict[str, Any]:
        return {"version": JSON_VERSION, **{key: each for key, each in asdict(self).items() if key != "text"}}


def calibrate(folders: Sequence[Path], mcpu: str | None, target: Path | None) -> Calibration:
    if mcpu is None and target is None:
        raise InputError("a trace does not name its chip", hint=f"give --mcpu: one of {', '.join(CHIPS)}")
    before = load_machine(mcpu, target)
    found, skipped = [], []
    for folder in folders:
        trace = read_trace(folder)
        try:
            loop = hot_loop(trace)
        except NoLoop:
            skipped.append(trace.path)
            if len(skipped) == len(folders):
                raise
        else:
            found.append((Trace(trace.path, trace.code, ()), loop, _measurement(trace, loop, before)))
    changes = fit(before.chip, [measurement for _, _, measurement in found])
    after = Machine(changed(before.chip, changes))
    return Calibration(
        before.name,
        tuple(_compared(*each, before, after) for each in found),
        tuple(skipped),
        tuple(Change(key, figure_of(before.chip, key), value) for key, value in changes.items()),
        _target_file(before.isa, target, changes, [Path(trace.path).resolve().name for trace, _, _ in found]),
    )


def _measurement(trace: Trace, loop: HotLoop, machine: Machine) -> Measurement:
    code = [_decoded(trace, line, machine) for line in loop.lines]
    return Measurement(code, loop.taken, loop.launch, float(loop.passes.mean()), loop.gaps)


def _decoded(trace: Trace, line: int, machine: Machine) -> Effects:
    text, path = trace.code[line].text, str(Path(trace.path, CODE))
    try:
        instruction = parse_instruction(text, line)
    except InputError as error:
        raise InputError(f"code[{line}]: {error.cause}", path=path) from None
    effects = machine.decode(instruction)
    if effects.traits & {Trait.UNKNOWN, Trait.MARK}:
        others = [
            chip for chip in CHIPS if not decode(instruction, chip).traits & {Trait.UNKNOWN, Trait.MARK}
        ]
        hint = f"was this traced on {' or '.join(others)}? Name that with --mcpu" if others else ""
        raise InputError(
            f"code[{line}]: `{text[:120]}` is no instruction of {machine.isa}", path=path, hint=hint
        )
    return effects


def _compared(trace: Trace, loop: HotLoop, measurement: Measurement, *machines: Machine) -> TraceFit:
    before, after = (measurement.modelled(machine)[1] for machine in machines)

    def differences() -> Iterator[Difference]:
        apart = np.maximum(np.abs(before.gaps - loop.gaps), np.abs(after.gaps - loop.gaps))
        for place in np.argsort(-apart, kind="stable")[:_MOST_DIFFERENCES]:
            if apart[place] >= 1:
                line = loop.lines[place]
                clocks = (round(float(gaps[place]), 1) for gaps in (loop.gaps, before.gaps, after.gaps))
                yield Difference(line, trace.code[line].address, trace.code[line].text, *clocks)

    return TraceFit(
        path=trace.path,
        address=trace.code[loop.lines[0]].address,
        instructions=len(loop.lines),
        passes=len(loop.passes),
        share=round(loop.share, 3),
        waves_per_simd=loop.launch.waves_per_simd,
        group_waves=loop.launch.group_waves,
        barrier_skew=loop.launch.barrier_skew,
        measured=round(measurement.clocks, 1),
        measured_p10=round(float(np.percentile(loop.passes, 10)), 1),
        before=round(before.clocks, 1),
        after=round(after.clocks, 1),
        error=round(after.clocks / measurement.clocks - 1, 4),
        differences=tuple(differences()),
    )


def _target_file(isa: str, target: Path | None, changes: Changes, names: Sequence[str]) -> str:
    """It holds only what was changed, so all else follows later releases of its base."""
    table: dict[str, Any] = read_table(target) if target else {"version": 1}
    if "isa" not in table:
        table.setdefault("base", isa)
    for key, value in changes.items():
        *tables, name = key.split(".")
        entry = table
        for each in tables:
            entry = entry.setdefault(each, {})
        entry |= {name: value, "source": "calibration"}
    table.setdefault("sources", {})["calibration"] = f"Fitted by `shadowfill calibrate` to {', '.join(names)}"
    return tomli_w.dumps(table)
