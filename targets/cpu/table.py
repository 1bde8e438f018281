"""A CPU as data: resources, scheduling classes, opcodes and pressure sets."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Literal

from pydantic import NonNegativeInt, PositiveInt, model_validator
from typing_extensions import Self

from shadowfill.ir.documents import Strict, nearest
from shadowfill.ir.problem import ISSUE
from shadowfill.targets.predicates import Predicate

Family = Literal["aarch64", "arm"]
OpcodeFlag = Literal[
    "load",
    "store",
    "side_effects",
    "fp_exception",
    "call",
    "terminator",
    "conditional",
    "jump",
    "unique",
    "variadic",
    "variadic_defs",
]


class SchedulingClass(Strict):
    """`uses` are (resource, first cycle, cycle of release), and `writes` (latency, kind) for each result.

    `advances` are (register read, kind of write or 0 for any, cycles by which it is read late).
    One that begins or ends a group is the first or last to issue in its cycle. On an in-order core
    results are written back in order, but for those of a class that `retires_out_of_order`.
    """

    micro_ops: NonNegativeInt
    uses: tuple[tuple[str, NonNegativeInt, NonNegativeInt], ...] = ()
    writes: tuple[tuple[NonNegativeInt, int], ...] = ()
    advances: tuple[tuple[NonNegativeInt, int, int], ...] = ()
    begins_group: bool = False
    ends_group: bool = False
    retires_out_of_order: bool = False


class Variant(Strict):
    when: Predicate
    timing: str | None


class Opcodes(Strict):
    """Opcodes that are described alike. The first variant that holds names the class, else `timing`.

    `condition` and `optional_result` are the positions of ARM's predicate and `s` bit operands.
    `tied` are the positions of a result and of the source whose register it overwrites.
    """

    names: str
    timing: str | None = None
    variants: tuple[Variant, ...] = ()
    flags: frozenset[OpcodeFlag] = frozenset()
    results: NonNegativeInt = 0
    condition: NonNegativeInt | None = None
    optional_result: NonNegativeInt | None = None
    tied: tuple[tuple[NonNegativeInt, NonNegativeInt], ...] = ()
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()


class RegisterClasses(Strict):
    """A value of one of these classes adds `weight` to each of `sets`."""

    names: str
    weight: PositiveInt
    sets: str


class Pressure(Strict):
    limits: Mapping[str, NonNegativeInt]
    classes: tuple[RegisterClasses, ...]

    @cached_property
    def weights(self) -> Mapping[str, Mapping[str, int]]:
        """What a value adds to each set, by its register class as MIR spells it."""
        return {
            name: dict.fromkeys(group.sets.split(), group.weight)
            for group in self.classes
            for name in group.names.split()
        }


class CpuTable(Strict):
    """`pressure` counts allocatable registers; `llvm_pressure` is what LLVM's own detector counts.

    `register_units` says which registers overlap: those that share a unit. `groups` are the
    resources that stand for any of several others. Version 1 does not say whether the core is `in_order`.
    """

    version: Literal[1, 2]
    name: str
    family: Family
    triple: str
    source: str
    issue_width: PositiveInt
    in_order: bool | None = None
    load_latency: NonNegativeInt
    resources: Mapping[str, PositiveInt]
    groups: Mapping[str, tuple[str, ...]] = {}
    classes: Mapping[str, SchedulingClass]
    opcodes: tuple[Opcodes, ...]
    pressure: Pressure
    llvm_pressure: Pressure
    register_units: Mapping[str, tuple[int, ...]]

    @cached_property
    def opcode(self) -> Mapping[str, Opcodes]:
        return {name: group for group in self.opcodes for name in group.names.split()}

    @property
    def units(self) -> Mapping[str, int]:
        return {ISSUE: self.issue_width, **self.resources}

    @model_validator(mode="after")
    def _names_are_defined(self) -> Self:
        _require("resource", (use[0] for each in self.classes.values() for use in each.uses), self.resources)
        _require("resource", (n for each in self.groups.items() for n in (each[0], *each[1])), self.resources)
        timings = [group.timing for group in self.opcodes]
        timings += [variant.timing for group in self.opcodes for variant in group.variants]
        _require("class", filter(None, timings), self.classes)
        for pressure in (self.pressure, self.llvm_pressure):
            _require(
                "pressure set", (n for each in pressure.classes for n in each.sets.split()), pressure.limits
            )
        return self


def _require(what: str, names: Iterable[str], defined: Mapping[str, object]) -> None:
    for name in names:
        if name not in defined:
            raise ValueError(f"there is no {what} `{name}`. {nearest(name, defined)}".rstrip(". "))


def family_of(triple: str) -> Family | None:
    if triple.startswith(("aarch64", "arm64")):
        return "aarch64"
    return "arm" if triple.startswith(("arm", "thumb")) else None
