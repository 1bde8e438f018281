"""Reads a launch file against a kernel's metadata, and drafts one. docs/measure.md gives the format."""

import json
from collections.abc import Iterator, Mapping, Sequence
from math import prod
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, StrictInt, field_validator, model_validator

from shadowfill.gpu.element_types import TOLERANCES, TYPES, limits_of, size_of_type, to_bytes
from shadowfill.gpu.plan import BufferAddress, GpuBuffer, GpuLaunch
from shadowfill.ir.documents import Strict, nearest, parse_document
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text

MAX_FILE_BYTES = 1_000_000
MAX_BUFFER_BYTES = 64 << 30  # of all buffers together

_VERSION = 1
_MOST_ITEMS = 2**32 - 1  # along one axis of the grid, in HIP
_BY_SIZE = {1: "i8", 2: "i16", 4: "i32", 8: "i64"}
_SOURCES = ("value", "count", "values", "file", "within")

Metadata = Mapping[str, Any]
_LISTED = BeforeValidator(lambda given: given if isinstance(given, list) else [given])
_Counts = Annotated[list[Annotated[StrictInt, Field(ge=1, le=_MOST_ITEMS)]], _LISTED]
_Numbers = Annotated[list[Any], _LISTED, Field(min_length=1)]


class ArgumentEntry(Strict):
    name: str | None = None
    type: str | None = None
    value: _Numbers | None = None
    count: Annotated[_Counts, Field(min_length=1, max_length=16)] | None = None
    range: Annotated[list[Any], Field(min_length=2, max_length=2)] | None = None
    values: _Numbers | None = None
    file: str | None = None
    within: str | None = None
    offset: Annotated[StrictInt, Field(ge=0)] = 0

    @field_validator("type")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in TYPES:
            raise ValueError(f"`{name[:40]}` is none of {', '.join(TYPES)}")
        return name

    @model_validator(mode="after")
    def _is_whole(self) -> "ArgumentEntry":
        if sum(getattr(self, key) is not None for key in _SOURCES) != 1:
            raise ValueError("give a `value`, or for a buffer one of `count`, `values`, `file` and `within`")
        if (self.type is None) == (self.within is None):
            raise ValueError(
                "an argument `within` another has its `type`" if self.type else "give its `type`"
            )
        if self.range and not self.count:
            raise ValueError("`range` goes with `count`")
        if self.offset and self.within is None:
            raise ValueError("`offset` goes with `within`")
        if self.count and not self.range and self.type not in TOLERANCES:
            raise ValueError("integers may be indices, so give the `range` to draw them from")
        if self.type:
            _check_numbers(self.value or self.values or self.range or [], self.type)
        if self.range and self.range[0] > self.range[1]:
            raise ValueError("`range` is [least, most]")
        return self


class LaunchFile(Strict):
    version: Literal[1]
    kernel: str | None = None
    grid: Annotated[_Counts, Field(min_length=1, max_length=3)]
    workgroup: Annotated[_Counts, Field(min_length=1, max_length=3)]
    lds_bytes: Annotated[
        StrictInt, Field(ge=0, le=1 << 20)
    ]  # no default: a GPU runs on without the LDS that it needs
    tolerance: Annotated[float, Field(ge=0, le=1, strict=True)] | None = None
    arguments: Annotated[list[ArgumentEntry], Field(max_length=4096, default_factory=list)]


def _check_numbers(numbers: Sequence[object], name: str) -> None:
    least, most = limits_of(name)
    kinds = (int, float) if name in TOLERANCES else (int,)
    for number in numbers:
        if not (isinstance(number, kinds) and least <= number <= most):
            raise ValueError(f"{repr(number)[:40]} is no finite number of type {name}")


def read_launch_file(path: Path) -> LaunchFile:
    if not path.is_file():
        hint = "`shadowfill measure KERNEL --launch FILE --draft` writes one to fill in"
        raise InputError("there is no such launch file", path=str(path), hint=hint)
    if path.stat().st_size > MAX_FILE_BYTES:
        cause = f"the file is larger than the limit of {MAX_FILE_BYTES // 10**6} MB"
        raise InputError(cause, path=str(path), hint="keep large data in a `file` of its own")
    return parse_document(LaunchFile, read_text(path), str(path), "toml")


def launch_inputs(path: Path) -> list[Path]:
    """The launch file, and those that it names."""
    return [path, *(path.parent / one.file for one in read_launch_file(path).arguments if one.file)]


def kernel_named(name: str | None, kernels: Sequence[str], path: str) -> str:
    if name in kernels or (name is None and len(kernels) == 1):
        return name or kernels[0]
    cause = f"there is no kernel `{name[:200]}`" if name else "the file has several kernels, so name one"
    raise InputError(
        cause, path=path, hint=nearest(name or "", kernels) or f"kernels: {', '.join(kernels[:20])}"
    )


def explicit_arguments(metadata: Metadata) -> list[Metadata]:
    """The runtime fills in the hidden ones."""
    fields = metadata.get(".args", [])
    if not isinstance(fields, list) or not all(
        isinstance(one, dict)
        and isinstance(one.get(".size"), int)
        and isinstance(one.get(".value_kind"), str)
        for one in fields
    ):
        raise InputError("the kernel's metadata is damaged: an argument lacks its size or its kind")
    return [one for one in fields if not one[".value_kind"].startswith("hidden_")]


def to_launch(file: LaunchFile, path: Path, kernel: str, metadata: Metadata) -> GpuLaunch:
    """Raises InputError where the file does not fit the kernel."""
    try:
        _check_sizes(file, metadata)
        arguments = list(_arguments(file.arguments, path.parent, explicit_arguments(metadata)))
    except InputError as error:
        raise error.in_file(str(path)) from None
    launch = GpuLaunch(
        kernel, tuple(file.grid), tuple(file.workgroup), file.lds_bytes, arguments, file.tolerance
    )
    if sum(one.size for one in launch.buffers) > MAX_BUFFER_BYTES:
        raise InputError(
            f"the buffers are larger than the limit of {MAX_BUFFER_BYTES >> 30} GiB", path=str(path)
        )
    return launch


def _check_sizes(file: LaunchFile, metadata: Metadata) -> None:
    most, required = metadata.get(".max_flat_workgroup_size", 1024), metadata.get(".reqd_workgroup_size")
    if prod(file.workgroup) > most:
        raise InputError(f"workgroup: the kernel takes at most {most} work-items, not {prod(file.workgroup)}")
    if required and [*file.workgroup, 1, 1][:3] != list(required):
        raise InputError(f"workgroup: the kernel requires {list(required)}")
    if any(groups * items > _MOST_ITEMS for groups, items in zip(file.grid, file.workgroup, strict=False)):
        raise InputError(
            "grid: HIP takes under 2^32 work-items along an axis", hint="`grid` counts workgroups"
        )


def _arguments(
    entries: Sequence[ArgumentEntry], folder: Path, fields: Sequence[Metadata]
) -> Iterator[bytes | BufferAddress]:
    if len(entries) != len(fields):
        raise InputError(f"arguments: the kernel takes {len(fields)}, and the file gives {len(entries)}")
    names = [one.name or f"arguments[{at}]" for at, one in enumerate(entries)]
    if twice := next((name for at, name in enumerate(names) if name in names[:at]), None):
        raise InputError(f"two arguments are named `{twice[:80]}`")
    buffers = {
        name: _buffer(name, one, folder)
        for name, one in zip(names, entries, strict=True)
        if one.type and not one.value
    }
    for name, entry, field in zip(names, entries, fields, strict=True):
        data = to_bytes(entry.type, entry.value).tobytes() if entry.type and entry.value else None
        if (size := len(data) if data else 8) != field[".size"]:
            raise InputError(f"{name}: the kernel takes {field['.size']} bytes here, not {size}")
        if data and any(data) and field[".value_kind"] == "global_buffer":
            raise InputError(
                f"{name}: the kernel takes a buffer here, so its only `value` is 0, a null pointer"
            )
        if data:
            yield data
            continue
        buffer = buffers.get(name if entry.within is None else entry.within)
        if buffer is None or entry.offset >= buffer.count:
            raise InputError(
                f"{name}: " + ("`offset` is past the end" if buffer else "`within` names no buffer")
            )
        yield BufferAddress(buffer, entry.offset * size_of_type(buffer.type))


def _buffer(name: str, entry: ArgumentEntry, folder: Path) -> GpuBuffer:
    assert entry.type
    if entry.count:
        return GpuBuffer(
            name,
            entry.type,
            prod(entry.count),
            bounds=(entry.range and (entry.range[0], entry.range[1])) or None,
        )
    if entry.values:
        return GpuBuffer(name, entry.type, len(entry.values), to_bytes(entry.type, entry.values))
    path = (folder / (entry.file or "")).absolute()
    try:
        if not path.is_file():
            raise InputError(f"{name}: there is no file {path}")
        with path.open("rb") as file:
            if file.read(6).startswith((b"\x93NUMPY", b"PK\3\4")):
                raise InputError(f"{name}: {path} has a header", hint="save the bare bytes, as `tofile` does")
    except OSError as error:
        raise InputError(f"{name}: cannot read {path}: {error.strerror}") from None
    count, rest = divmod(path.stat().st_size, size_of_type(entry.type))
    if rest or not count:
        raise InputError(f"{name}: {path} has {path.stat().st_size} bytes, which is no array of {entry.type}")
    return GpuBuffer(name, entry.type, count, path)


def draft(kernel: str, metadata: Metadata) -> str:
    """What the metadata does not say is left in comments, so that the draft cannot run on a guess."""
    workgroup = metadata.get(".reqd_workgroup_size") or [metadata.get(".max_flat_workgroup_size", 256)]
    lines = [
        "# Fill in each key that is commented out, and check each type: the metadata gives only sizes.",
        f"version = {_VERSION}",
        f"kernel = {_quoted(kernel)}",
        "# grid = [1, 1, 1]  # workgroups",
        f"workgroup = {list(workgroup)}",
        "# lds_bytes = 0  # given at launch; for Triton, the kernel's metadata.shared",
    ]
    for index, field in enumerate(explicit_arguments(metadata)):
        lines += ["", "[[arguments]]", f"name = {_quoted(field.get('.name') or f'argument {index}')}"]
        if field[".value_kind"] == "global_buffer":
            lines += [
                '# type = "f16"',
                '# count = [1024, 1024]  # or a null pointer: type = "u64", value = 0',
            ]
        elif (size := field[".size"]) in _BY_SIZE:
            lines += [f'type = "{_BY_SIZE[size]}"', "# value = 0"]
        else:
            lines += ['type = "u8"', f"# value = [...]  # a structure of {size} bytes"]
    return "".join(f"{line}\n" for line in lines)


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")
