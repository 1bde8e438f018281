"""The timing model against loops that were measured on hardware. docs/timing-model.md has the format."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import isfinite
from pathlib import Path
from statistics import median
from time import thread_time

from shadowfill.benchmarks.runner.folders import table_rows
from shadowfill.ir.amdgpu.syntax import parse_instruction
from shadowfill.ir.documents import read_table
from shadowfill.ir.errors import InputError
from shadowfill.targets.amdgpu.effects import Effects, Trait
from shadowfill.targets.amdgpu.machine import CHIPS, Machine, load_machine
from shadowfill.timing.calibration import Measurement, changed, fit
from shadowfill.timing.compute_unit import ComputeUnit
from shadowfill.timing.launch import Launch
from shadowfill.timing.rows import encode

MEASURED = "measured.tsv"
_COLUMNS = ("loop", "chip", "waves_per_simd", "waves_per_workgroup", "clocks_mean")
_SHAPE = re.compile(r"\b([VAS])(\d+)\b")
_FORMATS = {4: 4, 6: 2}  # the cbsz or blgp of an f8f6f4 operand of so many registers


@dataclass(frozen=True)
class MeasuredLoop:
    """Clocks are those of one pass of one wave. A published figure has a mean only."""

    name: str
    machine: Machine
    launch: Launch
    code: Sequence[Effects]
    taken: frozenset[int]
    p10: float | None
    mean: float


@dataclass(frozen=True)
class Fidelity:
    """`distance` is from the nearer end of the measured range, as a fraction of it, and 0 inside.

    `calibrated_error` is from the measured mean, once `calibrate` has fitted the target to this loop alone.
    """

    loop: str
    chip: str
    waves_per_simd: int
    instructions: int
    clocks_p10: float | None
    clocks_mean: float
    clocks: float
    clocks_at_half_latency: float
    clocks_at_double_latency: float
    distance: float
    milliseconds: float
    calibrated_error: float


def compare(loop: MeasuredLoop, memory_latency: int | None = None) -> Fidelity:
    latency = memory_latency or loop.machine.memory_latency
    rows = encode(loop.machine, loop.code, loop.taken)

    def clocks_at(latency: int) -> float:
        unit = ComputeUnit(loop.machine, replace(loop.launch, memory_latency=max(1, latency)))
        return round(unit.clocks(rows), 1)

    halved, doubled = clocks_at(latency // 2), clocks_at(latency * 2)
    start = thread_time()  # the simulator is loaded by now
    clocks = clocks_at(latency)
    milliseconds = round(1000 * (thread_time() - start), 2)
    low, high = sorted((loop.p10 or loop.mean, loop.mean))
    distance = round(clocks / min(max(clocks, low), high) - 1, 4)
    identity = (loop.name, loop.machine.isa, loop.launch.waves_per_simd, len(rows))
    return Fidelity(
        *identity,
        loop.p10,
        loop.mean,
        clocks,
        halved,
        doubled,
        distance,
        milliseconds,
        _calibrated_error(loop),
    )


def _calibrated_error(loop: MeasuredLoop) -> float:
    chip, measured = loop.machine.chip, Measurement(loop.code, loop.taken, loop.launch, loop.mean)
    _, model = measured.modelled(Machine(changed(chip, fit(chip, [measured]))))
    return round(model.clocks / loop.mean - 1, 4)


def median_distance(results: Sequence[Fidelity]) -> float:
    return median(abs(result.distance) for result in results)


def rankings(results: Sequence[Fidelity]) -> Iterator[tuple[str, str, float, float]]:
    """Two schedules, and how much faster the second is as measured and in the model.

    A loop named as another with a suffix, under the same chip and occupancy, is a variant of it.
    """
    for first in results:
        for second in results:
            is_alike = (first.chip, first.waves_per_simd) == (second.chip, second.waves_per_simd)
            if is_alike and second.loop.startswith(f"{first.loop}_"):
                yield (
                    first.loop,
                    second.loop,
                    first.clocks_mean / second.clocks_mean,
                    first.clocks / second.clocks,
                )


def read_measured(folder: Path, target: Path | None = None) -> list[MeasuredLoop]:
    """`target` stands in for the chip that it describes."""
    table = folder / MEASURED
    if not table.is_file():
        cause = f"it has no {MEASURED}" if folder.is_dir() else "there is no such folder"
        hint = f"give a folder with {MEASURED} and a .tsv for each loop; `calibrate` reads rocprofv3's traces"
        raise InputError(cause, path=str(folder), hint=hint)
    loops = []
    for line, row in table_rows(table, *_COLUMNS):
        try:
            loops.append(_measured_loop(folder, row, target))
        except InputError as error:
            raise (
                error if error.path else InputError(error.cause, path=str(table), line=line, hint=error.hint)
            ) from None
    if not loops:
        raise InputError("it lists no loop", path=str(table))
    return loops


def _measured_loop(folder: Path, row: dict[str, str], target: Path | None) -> MeasuredLoop:
    machine = _machine(row["chip"], target)
    occupancy = machine.chip.occupancy
    waves = _count(row, "waves_per_simd", 1, occupancy.waves)
    group_waves = _count(row, "waves_per_workgroup", 1, waves * occupancy.simds)
    skew = _count(row, "barrier_skew", 0, 1) if row.get("barrier_skew") else 0
    p10 = _clocks(row, "clocks_p10") if row.get("clocks_p10") else None
    path = folder / f"{row['loop']}.tsv"
    if not path.is_file():
        raise InputError(f"the loop `{row['loop']}` has no file {path.name}")
    launch = Launch(waves, group_waves, skew)
    return MeasuredLoop(
        row["loop"], machine, launch, *_read_code(machine, path), p10, _clocks(row, "clocks_mean")
    )


def _machine(chip: str, target: Path | None) -> Machine:
    shipped = load_machine(chip)
    if target is None:
        return shipped
    table = read_table(target)
    described = table.get("isa", table.get("base", chip))
    return load_machine(chip, target) if described == chip or described not in CHIPS else shipped


def _count(row: dict[str, str], column: str, least: int, most: int) -> int:
    if not re.fullmatch(r"[0-9]{1,9}", row[column]) or not least <= int(row[column]) <= most:
        raise InputError(f"{column}: `{row[column]}` is not a whole number from {least} to {most}")
    return int(row[column])


def _clocks(row: dict[str, str], column: str) -> float:
    try:
        clocks = float(row[column])
    except ValueError:
        clocks = 0
    if not isfinite(clocks) or clocks <= 0:
        raise InputError(f"{column}: `{row[column]}` is not a positive number")
    return clocks


def _read_code(machine: Machine, path: Path) -> tuple[list[Effects], frozenset[int]]:
    code: list[Effects] = []
    taken = set()
    for line, row in table_rows(path, "opcode", "operands"):
        try:
            effects = machine.decode(parse_instruction(_instruction(row["opcode"], row["operands"]), line))
        except InputError as error:
            raise InputError(error.cause, path=str(path), line=line) from None
        if Trait.UNKNOWN in effects.traits or Trait.MARK in effects.traits:
            text = f"{row['opcode']} {row['operands']}".strip()
            raise InputError(f"`{text}` is no instruction of {machine.isa}", path=str(path), line=line)
        if row["operands"] == "taken":
            taken.add(len(code))
        code.append(effects)
    if not code:
        raise InputError("it lists no instruction", path=str(path))
    return code, frozenset(taken)


def _instruction(opcode: str, shapes: str) -> str:
    """Any registers of those shapes will do, since the model follows no value."""
    if shapes in ("taken", "not taken"):
        return f"{opcode} target"

    def registers(shape: re.Match[str]) -> str:
        file, width = shape[1].lower(), int(shape[2])
        return f"{file}8" if width == 1 else f"{file}[8:{7 + width}]"

    text = f"{opcode} {_SHAPE.sub(registers, shapes).replace('#', '0')}"
    if "f8f6f4" in opcode:
        for name, (_, width) in zip(("cbsz", "blgp"), _SHAPE.findall(shapes)[1:], strict=False):
            if name not in shapes and int(width) in _FORMATS:
                text += f" {name}:{_FORMATS[int(width)]}"
    return text
