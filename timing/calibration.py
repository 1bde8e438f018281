"""Fits a chip's figures to measured loops: latencies first, and rates only if those do not suffice.

Many figures could be made to give the right total. The one that is changed is that which also puts the
clocks on the kinds of instruction that had them. No figure here bears on what code is legal.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import log2
from typing import Any, NamedTuple

import numpy as np

from shadowfill.targets.amdgpu.chip import Chip
from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.machine import Machine
from shadowfill.timing import simulator as core
from shadowfill.timing.compute_unit import ComputeUnit
from shadowfill.timing.launch import Launch
from shadowfill.timing.profile import Clocks, Profile, profile
from shadowfill.timing.rows import encode
from shadowfill.timing.simulator import Rows

TOLERANCE = 0.05
_CLOSE = 0.02  # nearer than this, a further change would fit noise
_PLACEMENT = 0.25  # what a clock on the wrong kind of instruction costs, against one that the total lacks
_CHANGE = 0.004  # what doubling a figure must gain
_GRID, _REFINEMENTS, _ROUNDS = 7, 6, 4


class Figure(NamedTuple):
    """A key of the target file, and the values that are plausible for it."""

    key: str
    least: int
    most: int


_LATENCIES = (
    Figure("classes.vmem.latency", 25, 2500),
    Figure("vmem_cache.latency", 10, 500),
    Figure("classes.lds.latency", 6, 100),
    Figure("classes.smem.latency", 6, 500),
)
_RATES = (
    Figure("vmem_path.bytes_in_flight", 4096, 1 << 18),
    Figure("vmem_path.wider", 1, 64),
    Figure("vmem_path.dword", 1, 64),
    Figure("lds_banks.bytes_per_clock", 16, 512),
    Figure("lds_port.clocks_per_dword", 1, 32),
    Figure("classes.trans.valu", 1, 8),
    Figure("issue.barrier", 1, 64),
    Figure("issue.taken_branch", 1, 32),
    Figure("issue.valu_to_memory", 1, 8),
    Figure("issue.sgpr_to_scalar", 1, 10),
)
Changes = Mapping[str, int]


@dataclass(frozen=True, eq=False)
class Measurement:
    """One wave took `clocks` for a pass of `code`. `gaps` are as in `Profile`, if they are known."""

    code: Sequence[Effects]
    taken: frozenset[int]
    launch: Launch
    clocks: float
    gaps: Clocks | None = None

    def modelled(self, machine: Machine) -> tuple[Rows, Profile]:
        rows = encode(machine, self.code, self.taken)
        return rows, profile(ComputeUnit(machine, self.launch), rows)


def figure_of(chip: Chip, key: str) -> int:
    found: Any = chip
    for name in key.split("."):
        found = found[name] if isinstance(found, dict) else getattr(found, name)
    return int(found)


def changed(chip: Chip, changes: Changes) -> Chip:
    def put(table: Any, key: str, value: int) -> Any:
        name, _, rest = key.partition(".")
        entry = put(dict(table)[name], rest, value) if rest else value
        return table | {name: entry} if isinstance(table, dict) else table.model_copy(update={name: entry})

    for key, value in changes.items():
        chip = put(chip, key, value)
    return chip


def fit(chip: Chip, measurements: Sequence[Measurement]) -> dict[str, int]:
    """The figures to change, by their keys."""
    search, changes = _Search(chip, measurements), dict[str, int]()
    for figures, enough in ((_LATENCIES, _CLOSE), ((*_LATENCIES, *_RATES), TOLERANCE)):
        if search.score(changes).worst > enough:
            changes = search.descend(changes, [each for each in figures if search.has(each)])
    return _with_flat(chip, changes)


def _with_flat(chip: Chip, changes: Changes) -> dict[str, int]:
    """Most flat accesses go to global memory too."""
    latency = changes.get("classes.vmem.latency")
    return {**changes, **({"classes.flat.latency": latency} if latency and "flat" in chip.classes else {})}


class _Score(NamedTuple):
    loss: float
    worst: float
    bias: float


class _Search:
    """Changes one figure at a time: that which gains most."""

    def __init__(self, chip: Chip, measurements: Sequence[Measurement]):
        self.chip, self.measurements = chip, measurements
        self.scores: dict[frozenset[tuple[str, int]], _Score] = {}

    def has(self, figure: Figure) -> bool:
        """A user's own target may name its classes otherwise."""
        table, name, *_ = figure.key.split(".")
        return table != "classes" or name in self.chip.classes

    def descend(self, changes: dict[str, int], figures: Sequence[Figure]) -> dict[str, int]:
        for _ in range(_ROUNDS):
            best = min([changes, *(self._best_along(changes, each) for each in figures)], key=self._loss)
            is_stuck, changes = best == changes, best
            if is_stuck or self.score(changes).worst <= _CLOSE:
                break
        return changes

    def _best_along(self, changes: Changes, figure: Figure) -> dict[str, int]:
        """Clocks do not follow a figure smoothly, so a coarse grid comes before any finer step."""
        usual = figure_of(self.chip, figure.key)

        def at(value: int) -> dict[str, int]:
            others = {key: each for key, each in changes.items() if key != figure.key}
            return others if value == usual else others | {figure.key: value}

        best = changes.get(figure.key, usual)
        if len({self.score(at(value)).worst for value in (figure.least, best, figure.most)}) == 1:
            return at(best)
        values = sorted({best, *np.geomspace(figure.least, figure.most, _GRID).round().astype(int).tolist()})
        for _ in range(_REFINEMENTS):
            scores = {value: self.score(at(value)) for value in values}
            best = min(values, key=lambda value: self._loss(at(value)))
            # Beside the best so far, and wherever the model goes from too fast to too slow.
            spans = [
                (x, y) for x, y in pairwise(values) if best in (x, y) or scores[x].bias * scores[y].bias < 0
            ]
            values = sorted({*values, *((x + y) // 2 for x, y in spans)})
        return min(map(at, values), key=self._loss)

    def _loss(self, changes: Changes) -> float:
        return self.score(changes).loss

    def score(self, changes: Changes) -> _Score:
        if (key := frozenset(changes.items())) not in self.scores:
            machine = Machine(changed(self.chip, _with_flat(self.chip, changes)))
            total, placement = np.array([_errors(each, machine) for each in self.measurements]).T
            moved = sum(abs(log2(new / max(1, figure_of(self.chip, name)))) for name, new in changes.items())
            loss = np.sqrt(np.mean(total**2)) + _PLACEMENT * placement.mean() + _CHANGE * moved
            self.scores[key] = _Score(float(loss), float(np.abs(total).max()), float(total.mean()))
        return self.scores[key]


def _errors(measurement: Measurement, machine: Machine) -> tuple[float, float]:
    """Of the total, and summed over the kinds of instruction; both as parts of the measured clocks."""
    rows, model = measurement.modelled(machine)
    misplaced = 0.0
    if measurement.gaps is not None:
        kinds = np.where(rows[:, core.VMCNT] == core.UNSET, rows[:, core.PORT], core.PORTS)
        misplaced = np.abs(np.bincount(kinds, model.gaps - measurement.gaps)).sum()
    return model.clocks / measurement.clocks - 1, misplaced / measurement.clocks
