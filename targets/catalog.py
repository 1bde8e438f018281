"""Every machine model, AMDGPU or CPU, as `shadowfill targets` lists and shows it."""

from collections.abc import Iterator
from pathlib import Path

import tomli_w

from shadowfill.ir.documents import nearest, read_table
from shadowfill.ir.errors import InputError
from shadowfill.targets.amdgpu.chip import CHIPS, Chip, Hazard, HazardSide, Sourced, TimingClass, read_chip
from shadowfill.targets.cpu import catalog as cpus

Row = dict[str, str]


def names() -> list[str]:
    return [*CHIPS, *cpus.names()]


def rows(name: str | None = None, target_file: Path | None = None) -> list[Row]:
    """One row for each figure of a target, or for each target if none is chosen."""
    if name is None and target_file is None:
        chips = [{"name": chip, "model": read_chip(chip).title} for chip in CHIPS]
        return chips + [{"name": cpu, "model": cpus.load_table(cpu).triple} for cpu in cpus.names()]
    if _is_cpu(name, target_file):
        return [{"figure": figure, "value": value} for figure, value in cpus.rows(name, target_file)]
    figures = _figures(read_chip(name, target_file))
    return [dict(zip(("figure", "value", "source"), figure, strict=True)) for figure in figures]


def as_target_file(name: str | None, target_file: Path | None = None) -> str:
    """The whole description, overrides included, in the form that `--target` takes."""
    if _is_cpu(name, target_file):
        return cpus.load_table(name, target_file).model_dump_json(by_alias=True, exclude_unset=True) + "\n"
    return tomli_w.dumps(read_chip(name, target_file).model_dump(by_alias=True, exclude_unset=True))


def _is_cpu(name: str | None, target_file: Path | None) -> bool:
    if target_file is not None:
        return "triple" in read_table(target_file)
    if name is not None and name not in names():
        hint = nearest(name, names()) or f"targets: {', '.join(names())}"
        raise InputError(f"there is no target `{name}`", hint=hint)
    return name not in CHIPS


def _figures(chip: Chip) -> Iterator[tuple[str, str, str]]:
    yield "name", chip.name, ""
    yield "isa", chip.isa, ""
    for section, table in chip:
        if isinstance(table, Sourced):
            plain = table.model_dump(mode="json", exclude={"source", "simple_valu", "forms"})
            yield (
                section,
                ", ".join(f"{key} {str(value).lower()}" for key, value in plain.items()),
                table.source,
            )
    yield "issue.simple_valu", chip.issue.simple_valu, chip.issue.source
    for name, form in chip.errata.forms.items():
        yield f"errata.forms.{name}", f"{form.cure} ({form.source})", chip.errata.source
    for name, timing in chip.classes.items():
        yield f"classes.{name}", ", ".join(_costs(timing)) or "one slot", timing.source
    for name, rule in chip.hazards.items():
        yield f"hazards.{name}", _rule(rule), rule.source
    for name, source in chip.sources.items():
        yield f"sources.{name}", source, ""


def _costs(timing: TimingClass) -> Iterator[str]:
    if timing.passes:
        yield f"{timing.matrix} of {timing.passes} passes"
    if timing.valu:
        yield f"holds the VALU{' and its wave' * timing.holds_wave} for {timing.valu}"
    if timing.narrow_saves:
        yield f"{timing.narrow_saves} less if narrow"
    if timing.outside_shadow:
        yield "not in a shadow"
    if timing.counters:
        yield f"latency {timing.latency} on {' and '.join(timing.counters)}"
    if not timing.in_order:
        yield "out of order"


def _rule(rule: Hazard) -> str:
    count = f"passes{rule.wait_states:+}" if rule.plus_passes else str(rule.wait_states)
    conditions = [
        *rule.files,
        *(f"{passes} passes" for passes in rule.passes),
        *filter(None, [rule.only, rule.between and f"{rule.between} between"]),
    ]
    remark = f" ({', '.join(conditions)})" if conditions else ""
    return f"{count} from {_side(rule.first)} to {_side(rule.second)}{remark}"


def _side(side: HazardSide) -> str:
    return f"{side.group}.{side.registers}" if side.registers else side.group
