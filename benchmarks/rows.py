"""One result of `bench`, and its forms as JSON lines and CSV. docs/bench.md says what each field means."""

import csv
import io
import json
import traceback
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter, ValidationError

from shadowfill.flows.results import UnitFigures, WrittenFigures
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text

ROW_VERSION = 1
WRITTEN_TEXT = "written_text"  # in `details`, on its way from a job to the store
FAILURES = ("error", "crash", "timeout")
_UNIT_COLUMNS = {key: key for key in ("baseline_clocks", "clocks", "speedup")} | {
    "clock_bound": "lower_bound"
}
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")

Status = Literal[
    "optimal", "feasible", "infeasible", "unknown", "skipped", "done", "error", "crash", "timeout"
]


@dataclass(frozen=True, kw_only=True)
class Row:
    """One loop under one scheduler. A row that is `done` holds a measurement or check, and no schedule."""

    suite: str = ""
    file: str = ""
    target: str | None = None
    function: str = ""
    label: str = ""
    scheduler: str = ""
    latencies: str = "true"
    status: Status
    reason: str | None = None

    instructions: int | None = None
    blocks: int | None = None
    mfmas: int | None = None
    baseline_cycles: int | None = None
    cycles: int | None = None
    quarter_cycles: int | None = None
    quarter_clocks: int | None = None
    lower_bound: int | None = None
    limited_by: str | None = None
    stages: int | None = None
    unroll: int | None = None
    pressure: Mapping[str, int] = field(default_factory=dict)
    limits: Mapping[str, int] = field(default_factory=dict)

    seconds: float = 0.0
    time_limit: float | None = None
    peak_bytes: int | None = None
    progress: tuple[tuple[float, int], ...] = ()
    clock_progress: tuple[tuple[float, int], ...] = ()
    output: str | None = None
    checks: Mapping[str, bool] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    details: Mapping[str, Any] = field(default_factory=dict)

    seed: int = 0
    options: Mapping[str, Any] = field(default_factory=dict)
    versions: Mapping[str, str] = field(default_factory=dict)
    job: str = ""
    job_digest: str = ""
    job_rows: int = 1

    @property
    def loop(self) -> tuple[str, ...]:
        """Rows of one suite that agree in this are answers to the same problem."""
        return self.file, self.target or "", self.function, self.label, self.latencies

    @property
    def name(self) -> str:
        function = "" if self.label.startswith(".L") or self.function in self.file else self.function
        target = "" if (self.target or "") in self.file else self.target
        return " ".join(filter(None, (self.file, target, function, self.label)))

    @property
    def compute_unit(self) -> UnitFigures | None:
        return self.details.get("compute_unit")

    @property
    def written(self) -> WrittenFigures | None:
        return self.details.get("written")

    @property
    def is_in_clocks(self) -> bool:
        return bool(self.compute_unit) and self.options.get("objective") != "wave"

    def by_objective(self) -> "Row":
        """With the compute unit's clocks in place of the cycles, where those were to be minimised.

        The input's are scaled to the result's occupancy, and a change within the noise is none.
        """
        if not (self.is_in_clocks and (unit := self.compute_unit)):
            return self
        unproved: Status = "feasible" if self.status == "optimal" else self.status
        return replace(
            self,
            status="optimal" if unit["clocks"] <= unit["lower_bound"] else unproved,
            baseline_cycles=round(unit["clocks"] * unit["speedup"]),
            cycles=unit["clocks"],
            quarter_cycles=self.quarter_clocks,
            lower_bound=unit["lower_bound"],
        )

    @property
    def has_failed(self) -> bool:
        return self.status in FAILURES

    @property
    def failed_checks(self) -> list[str]:
        return [name for name, has_passed in self.checks.items() if not has_passed]


_ROW = TypeAdapter(Row)


def failure(error: Exception) -> Row:
    if isinstance(error, InputError):
        return Row(status="error", reason=str(error))
    trace = "".join(traceback.format_exception(error))
    return Row(status="crash", reason=f"{type(error).__name__}: {error}", details={"traceback": trace})


def best_bounds(rows: Iterable[Row]) -> dict[tuple[str, ...], int]:
    """The strongest bound on each `Row.loop`: a heuristic's own is only the one that needs no search."""
    bounds: dict[tuple[str, ...], int] = {}
    for row in rows:
        if row.lower_bound:
            bounds[row.loop] = max(row.lower_bound, bounds.get(row.loop, 0))
    return bounds


def json_lines(rows: Iterable[Row]) -> str:
    return "".join(json.dumps({"version": ROW_VERSION, **vars(row)}, default=str) + "\n" for row in rows)


def parse_row(line: str) -> Row:
    try:
        document = json.loads(line)
    except (ValueError, RecursionError):
        raise InputError("this is not a row of results: it is not JSON") from None
    if not isinstance(document, dict) or "version" not in document:
        raise InputError("this is not a row of results: it has no `version`")
    if document["version"] != ROW_VERSION:
        raise InputError(f"this row has version {document['version']!r}; only {ROW_VERSION} can be read")
    try:
        return _ROW.validate_python(document)
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(f"`{fault['loc'][0]}`: {fault['msg']}") from None


def read_rows(path: Path, *, may_be_cut: bool = False) -> Iterator[Row]:
    """With `may_be_cut`, a last row that a killed run left unfinished is passed over."""
    lines = read_text(path).removeprefix("\ufeff").split("\n")
    for number, line in enumerate(lines, 1):
        try:
            if line.strip():
                yield parse_row(line)
        except InputError as error:
            if not (may_be_cut and number == len(lines) and line.startswith("{")):
                raise InputError(error.cause, path=str(path), line=number) from None


def csv_text(rows: Iterable[Row]) -> str:
    names = [each.name for each in fields(Row)]
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["version", *names, *_UNIT_COLUMNS])
    for row in rows:
        unit = [row.details.get("compute_unit", {}).get(key) for key in _UNIT_COLUMNS.values()]
        writer.writerow([ROW_VERSION, *(_cell(getattr(row, name)) for name in names), *unit])
    return text.getvalue()


def _cell(value: object) -> object:
    """A spreadsheet must not take a name from a user's file for a formula."""
    if isinstance(value, Mapping | tuple):
        return json.dumps(value, default=str) if value else ""
    if isinstance(value, str) and (
        value.startswith(_FORMULA_STARTS) or value.lstrip()[:1] in _FORMULA_STARTS
    ):
        return f"'{value}"
    return value
