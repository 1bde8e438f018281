"""The format of a chip's description, and how a file overrides the chip that it names as its base."""

from collections.abc import Iterator, Mapping
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, model_validator
from typing_extensions import Self

from shadowfill.ir.documents import Strict, nearest, parse_table, read_table, validate
from shadowfill.ir.errors import InputError
from shadowfill.targets.amdgpu.effects import Trait
from shadowfill.targets.predicates import Pattern, Predicate

Isa = Literal["gfx90a", "gfx942", "gfx950"]
CHIPS: tuple[str, ...] = get_args(Isa)

MatrixKind = Literal["xdl", "sgemm", "dgemm"]
RegisterFile = Literal["vector", "sgpr", "vcc", "exec", "m0"]
Exemption = Literal["unchained", "other_passes", "other_opcode"]
Selector = Literal[
    "writes",
    "reads",
    "touches",
    "factors",
    "src_ab",
    "src_c",
    "data",
    "lane_select",
    "named",
    "hwreg",
    "constants",
    "first_source",
]
FLAGS = frozenset({*map(str, Trait), *get_args(MatrixKind), "wide_data", "sgpr_offset", "reads_zero_flag"})
# A whole file may leave these out, as those of shadowfill 0.1 do. They are then its instruction set's.
_OPTIONAL_TABLES = ("lds_queue", "lds_latency", "vmem_path", "vmem_cache", "issue")

Positive = Annotated[int, Field(strict=True, ge=1, le=1 << 24)]
Slots = Annotated[int, Field(strict=True, ge=0, le=10_000)]
Hold = Annotated[int, Field(strict=True, ge=1, le=10_000)]
Depth = Annotated[int, Field(strict=True, ge=1, le=64)]
One = Annotated[int, Field(strict=True, ge=1, le=1)]


class Sourced(Strict):
    """A table of figures. `source` is a key of the chip's `sources`, or else free text."""

    source: str = "not stated"


class Resources(Sourced):
    """A wave issues in order, so it can use only one unit of each."""

    issue: One
    valu: One
    matrix: One


class CounterLimits(Sourced):
    vmcnt: Annotated[int, Field(strict=True, ge=1, le=62)]
    lgkmcnt: Annotated[int, Field(strict=True, ge=1, le=14)]


class RegisterFiles(Sourced):
    vgpr: Annotated[int, Field(strict=True, ge=1, le=256)]
    agpr: Annotated[int, Field(strict=True, ge=0, le=256)]
    sgpr: Annotated[int, Field(strict=True, ge=1, le=102)]
    vector_file: Positive
    vector_granule: Positive
    scalar_file: Positive
    sgpr_extra: Slots
    scalar_granule: Positive = 16
    sgpr_trap: Slots = 16


class Occupancy(Sourced):
    waves: Annotated[int, Field(strict=True, ge=1, le=64)]
    simds: Positive


class Lds(Sourced):
    bytes: Positive
    granule: Positive


class LdsBanks(Sourced):
    bytes_per_clock: Positive


class LdsPort(Sourced):
    clocks: Slots
    clocks_per_dword: Slots
    simds: Positive


class LdsQueue(Sourced):
    depth: Depth


class LdsLatency(Sourced):
    """What an access of one, two, three and more dwords adds to its class's latency."""

    read: tuple[Slots, Slots, Slots, Slots]
    write: tuple[Slots, Slots, Slots, Slots]
    transposed: Slots


class VmemPath(Sourced):
    """The compute unit's one way to memory. It is held for `dword` slots, or `wider`, by each access."""

    depth: Depth
    dword: Hold
    wider: Hold
    bytes_in_flight: Annotated[int, Field(strict=True, ge=1024, le=1 << 20)]


class VmemCache(Sourced):
    latency: Hold
    lines_per_slot: Positive


class Issue(Sourced):
    """Slots from one instruction's issue to the next one's, in the same wave."""

    taken_branch: Hold
    barrier: Hold
    scaled_mfma: Hold
    valu_to_memory: Hold
    mfma_to_memory: Hold
    sgpr_to_scalar: Hold
    salu_to_branch_or_vmem: Hold
    paired_valu: bool
    simple_valu: Pattern


class MatrixPipe(Sourced):
    drain: Slots


class FaultyForm(Sourced):
    """Instructions that the chip runs wrongly; `if_overlapping`, only when the result overlaps a source.

    A `doubtful` form may be right, for reasons that the text does not show. One that is not
    `documented` rests on a report, and is a warning.
    """

    when: Predicate
    if_overlapping: bool = False
    doubtful: bool = False
    documented: bool = True
    cure: str = ""


class Errata(Sourced):
    shift_amount: bool
    forms: dict[str, FaultyForm] = Field(default_factory=dict)


class TimingClass(Sourced):
    """Holds the VALU for `valu` slots, its wave too if it `holds_wave`, and the matrix pipe for `passes`.

    An MFMA whose A operand has fewer than four registers frees the VALU and drains `narrow_saves` sooner.
    The default `priority` is above that of every shipped class, so a user's own class wins.
    """

    when: Predicate
    priority: Slots = 10
    valu: Slots = 0
    holds_wave: bool = False
    narrow_saves: Slots = 0
    matrix: MatrixKind | None = None
    passes: Slots = 0
    outside_shadow: bool = False
    counters: tuple[Literal["vmcnt", "lgkmcnt"], ...] = ()
    latency: Annotated[int, Field(strict=True, ge=1, le=10_000)] = 1
    in_order: bool = True

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if bool(self.passes) != bool(self.matrix):
            raise ValueError("a class has both `matrix` and at least one of `passes`, or neither")
        return self


class HazardSide(Strict):
    """Without `registers`, the instruction takes part whatever registers it has."""

    group: str
    registers: Selector | None = None


class HazardPart(Strict):
    """The keys in which the documented part of a rule differs from the whole."""

    first: HazardSide | None = None
    second: HazardSide | None = None
    files: tuple[RegisterFile, ...] | None = None
    only: Exemption | None = None
    wait_states: Annotated[int, Field(strict=True, ge=-16, le=256)] | None = None


class Hazard(Sourced):
    """`passes` and `plus_passes` speak of the first instruction.

    Two matrix ops are chained if they are alike and the second accumulates exactly the first's result.
    A breach of what is `documented` can be an error; the rest of the rule is caution.
    """

    first: HazardSide
    second: HazardSide
    files: tuple[RegisterFile, ...] = ()
    passes: tuple[Positive, ...] = ()
    only: Exemption | None = None
    between: str | None = None
    plus_passes: bool = False
    wait_states: Annotated[int, Field(strict=True, ge=-16, le=256)]
    documented: bool | HazardPart = True

    def documented_part(self) -> Self:
        part = self.documented if isinstance(self.documented, HazardPart) else HazardPart()
        return self.model_copy(update={key: value for key, value in part if value is not None})

    @model_validator(mode="after")
    def _is_not_negative(self) -> Self:
        if self.wait_states < 0 and not self.plus_passes:
            raise ValueError("`wait_states` may be negative only with `plus_passes`")
        return self


class Chip(Strict):
    version: Literal[1]
    name: str
    isa: Isa
    title: str = ""
    sources: dict[str, str] = Field(default_factory=dict)
    resources: Resources
    counters: CounterLimits
    registers: RegisterFiles
    occupancy: Occupancy
    lds: Lds
    lds_banks: LdsBanks
    lds_port: LdsPort
    lds_queue: LdsQueue
    lds_latency: LdsLatency
    vmem_path: VmemPath
    vmem_cache: VmemCache
    issue: Issue
    matrix_pipe: MatrixPipe
    errata: Errata
    classes: dict[str, TimingClass]
    groups: dict[str, Predicate]
    hazards: dict[str, Hazard]


def read_chip(name: str | None, target_file: Path | None = None) -> Chip:
    """A target file that names no `isa` and no `base` overrides the chip called `name`."""
    if target_file is None:
        return _shipped(_known(name))
    path = str(target_file)
    table = read_table(target_file)
    try:
        _check_keys(table)
        base = table.pop("base", None if "isa" in table else name)
        if "version" not in table:
            raise InputError("version: this key is missing", hint="start the file with `version = 1`")
        if base is not None:
            table = _merged(_shipped_table(_known(base, "base: ")), table, target_file.name)
        elif "isa" not in table:
            raise InputError("base: this key is missing", hint=f"name one of {', '.join(CHIPS)}")
        elif table["isa"] in CHIPS:
            table = {name: _shipped_table(table["isa"])[name] for name in _OPTIONAL_TABLES} | table
        chip = validate(Chip, table, path)
        _check_names(chip)
        if name is not None and name not in (chip.name, chip.isa):
            raise InputError(f"it describes {chip.isa}, but the code is for {name}")
    except InputError as error:
        raise error.in_file(path) from None
    return chip


def _check_keys(table: Mapping[str, Any]) -> None:
    """A misspelt `version` or `base` is named before it is missed."""
    known = ["base", *Chip.model_fields]
    for key in table:
        if key not in known and table.get("version", 1) == 1:
            raise InputError(
                f"{key}: there is no such key", hint=nearest(key, known) or f"keys: {', '.join(known)}"
            )


def _known(name: object, field: str = "") -> str:
    choices = f"the AMDGPU chips are {', '.join(CHIPS)}"
    if name is None:
        raise InputError("the file names no chip", hint=f"give --mcpu; {choices}")
    if not isinstance(name, str) or name not in CHIPS:
        raise InputError(f"{field}`{name}` is not a supported chip", hint=choices)
    return name


@cache
def _shipped(name: str) -> Chip:
    return validate(Chip, _shipped_table(name), name)


@cache
def _shipped_table(name: str) -> dict[str, Any]:
    text = (resources.files("shadowfill.targets") / "data" / f"{name}.toml").read_text("utf-8")
    table = parse_table(text, name, "toml")
    return _merged(_shipped_table(table.pop("base")), table) if "base" in table else table


def _merged(
    base: Mapping[str, Any], changes: Mapping[str, Any], author: str | None = None, place: str = ""
) -> dict[str, Any]:
    """Tables merge key by key; a predicate is replaced whole. Changed figures get `author` as source."""
    merged = {**base, **({"source": author} if author and "source" in base else {})}
    for key, value in changes.items():
        is_table = isinstance(value, dict) and isinstance(base.get(key), dict)
        if is_table and key != "when" and place != "groups":
            value = _merged(base[key], value, author, key)
        elif key not in base and place in ("classes", "hazards") and _is_override(value):
            hint = nearest(key, base) or f"{place}: {', '.join(base)}"
            raise InputError(f"{place}.{key}: the base has no such entry to override", hint=hint)
        merged[key] = value
    return merged


def _is_override(entry: object) -> bool:
    return isinstance(entry, dict) and entry.keys().isdisjoint({"when", "first", "second"})


def _check_names(chip: Chip) -> None:
    for field, name, known in _names_used(chip):
        if name not in known:
            hint = nearest(name, known) or f"one of {', '.join(sorted(known))}"
            raise InputError(f"{field}: `{name}` is not known", hint=hint)
    if not any(timing.when == Predicate() for timing in chip.classes.values()):
        raise InputError("classes: none takes every instruction", hint="add one that has `when = {}`")


def _names_used(chip: Chip) -> Iterator[tuple[str, str, frozenset[str]]]:
    predicates = {f"classes.{name}.when": timing.when for name, timing in chip.classes.items()}
    predicates |= {f"groups.{name}": group for name, group in chip.groups.items()}
    predicates |= {f"errata.forms.{name}.when": form.when for name, form in chip.errata.forms.items()}
    for field, predicate in predicates.items():
        yield from ((field, part.flag, FLAGS) for part in predicate.walk() if part.flag is not None)
    for name, rule in chip.hazards.items():
        groups = {"first.group": rule.first.group, "second.group": rule.second.group, "between": rule.between}
        part = rule.documented_part()
        groups |= {"documented.first.group": part.first.group, "documented.second.group": part.second.group}
        for key, group in groups.items():
            if group is not None:
                yield f"hazards.{name}.{key}", group, frozenset(chip.groups)
