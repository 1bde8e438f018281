"""The CPU tables that are shipped, and a user's own."""

from functools import cache
from pathlib import Path

from shadowfill.ir.documents import nearest, parse_document
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text
from shadowfill.targets.cpu.table import CpuTable

_FOLDER = Path(__file__).parents[1] / "data" / "cpu"


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.json"))


def as_target_file(name: str) -> str:
    if name not in names():
        make = f"`shadowfill targets {name} --generate -o FILE` makes one for --target FILE"
        hint = f"{nearest(name, names()) or 'tables: ' + ', '.join(names()) + '.'} {make}"
        raise InputError(f"there is no table for the CPU `{name}`", hint=hint)
    return read_text(_FOLDER / f"{name}.json")


def load_table(name: str | None, target_file: Path | None = None) -> CpuTable:
    if target_file:
        return parse_document(CpuTable, read_text(target_file), str(target_file))
    if name is None:
        raise InputError("the file names no CPU", hint=f"give --mcpu: {', '.join(names())}")
    return _shipped(name)


@cache
def _shipped(name: str) -> CpuTable:
    return parse_document(CpuTable, as_target_file(name), name)


def rows(name: str | None, target_file: Path | None = None) -> list[tuple[str, str]]:
    """A summary to show."""
    table = load_table(name, target_file)
    groups = table.opcode.values()
    timed = sum(bool(group.timing or group.variants) for group in groups)
    varying = sum(bool(group.variants) for group in groups)
    limits = table.pressure.limits
    return [
        ("triple", table.triple),
        ("source", table.source),
        ("issue width", str(table.issue_width)),
        ("resources", ", ".join(f"{resource} x{units}" for resource, units in table.resources.items())),
        ("opcodes", f"{timed} with timing in {len(table.classes)} classes, {varying} of them with variants"),
        ("registers", ", ".join(f"{bank} {limits[bank]}" for bank in ("gpr", "fpr") if bank in limits)),
    ]
