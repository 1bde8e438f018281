"""Reads the thread traces that `rocprofv3 --att` decodes into folders named `ui_output*`.

`code.json` has a row for each line of the disassembly. Each `se*_sm*_sl*_wv*.json` is one wave, with
`[time, category, stall, duration, line]` for each instruction that it ran. Times are clocks.
"""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from shadowfill.ir.documents import parse_table, validate
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text

Integers = NDArray[np.int64]
Document = TypeVar("Document", bound=BaseModel)

CODE, INDEX = "code.json", "filenames.json"
MOST_FILE_BYTES, MOST_BYTES = 64 * 10**6, 10**9
_MAJOR_VERSION = "3"
_GFX_IP = 9
_WAVE_FILE = re.compile(r"se(\d+)_sm\d+_sl\d+_wv\d+\.json")
_TEXT, _LINE, _ADDRESS = 0, 2, 5  # in a row of the code
_TIME, _STALL, _RAN = 0, 2, 4  # in a row of a wave
_MOST_CLOCKS = 1 << 56
_DECODE_AGAIN = "have rocprofv3 decode the trace again"


@dataclass(frozen=True)
class TraceLine:
    text: str
    address: int


@dataclass(frozen=True, eq=False)
class TracedWave:
    """`unit` is the shader engine and the compute unit. The wave ran `lines[n]` of the code at `issued[n]`.

    For a wait, a barrier or a nop, that is the clock at which it ended.
    """

    unit: tuple[int, int]
    simd: int
    begin: int
    end: int
    lines: Integers
    issued: Integers


@dataclass(frozen=True)
class Trace:
    path: str
    code: tuple[TraceLine, ...]
    waves: tuple[TracedWave, ...]


class _Wave(BaseModel):
    cu: int
    simd: int
    begin: int
    end: int
    instructions: list[Any]


class _WaveFile(BaseModel):
    wave: _Wave


class _CodeFile(BaseModel):
    code: list[list[Any]] | None


def trace_folders(path: Path) -> list[Path]:
    """The folder itself, or else the traces within it, as in rocprofv3's output directory."""
    if not path.is_dir():
        cause = "this is a file, and a trace is a folder" if path.exists() else "there is no such folder"
        raise InputError(cause, path=str(path), hint=f"give the ui_output folder that holds {CODE}")
    if (path / CODE).exists():
        return [path]
    if found := sorted(each.parent for depth in (1, 2) for each in path.glob("*/" * depth + CODE)):
        return found
    hint = "`rocprofv3 --att` writes folders named ui_output*"
    if any(path.glob("*.att")):
        hint = "the .att files here are not decoded: rocprofv3 needs the rocprof-trace-decoder library"
    raise InputError(f"this is no thread trace: it holds no {CODE}", path=str(path), hint=hint)


def read_trace(folder: Path) -> Trace:
    files = [path for path in sorted(folder.iterdir()) if _WAVE_FILE.fullmatch(path.name)]
    _refuse_huge(folder, [folder / CODE, folder / INDEX, *files])
    code = _read_code(folder / CODE)
    _check_index(folder / INDEX, files)
    if not files:
        hint = "no wave ran on the traced compute unit, or the files se*_sm*_sl*_wv*.json were not copied"
        raise InputError("this trace holds no wave", path=str(folder), hint=hint)
    return Trace(str(folder), code, tuple(_read_wave(path, len(code)) for path in files))


def _refuse_huge(folder: Path, files: list[Path]) -> None:
    """Parsed JSON takes some ten times its size in memory."""
    sizes = {path: path.stat().st_size for path in files if path.exists()}
    checks = [*((path, size, MOST_FILE_BYTES) for path, size in sizes.items())]
    for path, size, most in [*checks, (folder, sum(sizes.values()), MOST_BYTES)]:
        if size > most:
            cause = f"it is too large: {size / 10**6:,.0f} MB, and the limit is {most // 10**6:,} MB"
            raise InputError(
                cause, path=str(path), hint="trace a smaller problem; a few dozen passes will do"
            )


def _table(path: Path) -> dict[str, Any]:
    if path.exists() and not path.is_file():
        raise InputError("this is not a regular file", path=str(path))
    text = read_text(path)
    try:
        return parse_table(text, str(path))
    except InputError as error:
        raise _damaged(path, error.cause) from None


def _damaged(path: Path, cause: str) -> InputError:
    return InputError(f"the trace is damaged: {cause}", path=str(path), hint=_DECODE_AGAIN)


def _validated(model: type[Document], table: dict[str, Any], path: Path) -> Document:
    try:
        return validate(model, table, str(path))
    except InputError as error:
        raise _damaged(path, error.cause) from None


def _read_code(path: Path) -> tuple[TraceLine, ...]:
    table = _table(path)
    version = table.get("version")
    if str(version).partition(".")[0] != _MAJOR_VERSION:
        stated = "states no version" if version is None else f"is of version {json.dumps(version)[:40]}"
        cause = f"this trace {stated}, and only version {_MAJOR_VERSION} can be read"
        raise InputError(cause, path=str(path), hint="decode it with a rocprofv3 that writes version 3.0.0")
    rows = _validated(_CodeFile, table, path).code
    if not rows:
        hint = "no wave ran on the traced compute unit: launch more workgroups, or give --att-target-cu"
        raise InputError("this trace holds no code", path=str(path), hint=hint)
    for number, row in enumerate(rows):
        is_whole = len(row) > _ADDRESS and isinstance(row[_TEXT], str) and isinstance(row[_ADDRESS], int)
        if not is_whole or row[_LINE] != number:
            raise _damaged(path, f"code[{number}] should hold a text, its own number and an address")
    return tuple(TraceLine(row[_TEXT].strip(), row[_ADDRESS]) for row in rows)


def _check_index(path: Path, files: list[Path]) -> None:
    """Without some of its waves, a trace would seem to have run at a lower occupancy."""
    if not path.exists():
        return
    index = _table(path)
    if index.get("gfxip", _GFX_IP) != _GFX_IP:
        cause = f"this trace is of a gfx{str(index['gfxip'])[:9]} GPU, and only CDNA's gfx9 is modelled"
        raise InputError(cause, path=str(path))
    listed = {match[0] for match in _WAVE_FILE.finditer(json.dumps(index.get("wave_filenames")))}
    if missing := sorted(listed - {each.name for each in files}):
        raise _damaged(path, f"{len(missing)} of the waves that it lists are missing, such as {missing[0]}")


def _read_wave(path: Path, lines: int) -> TracedWave:
    wave = _validated(_WaveFile, _table(path), path).wave
    try:
        rows = np.array(wave.instructions or np.empty((0, _RAN + 1)), np.int64)
        ran, issued = rows[:, _RAN].copy(), rows[:, _TIME] + rows[:, _STALL]
    except (ValueError, TypeError, OverflowError, IndexError):
        raise _damaged(path, "each instruction should be [time, category, stall, duration, line]") from None
    if rows.ndim != 2 or not 0 <= wave.begin <= wave.end < _MOST_CLOCKS or np.any(np.diff(issued) < 0):
        raise _damaged(path, "its times do not ascend")
    if strays := ran[(ran < 0) | (ran >= lines)].tolist():
        raise _damaged(path, f"it runs line {strays[0]}, and {CODE} has {lines} lines")
    engine = int(_WAVE_FILE.findall(path.name)[0])
    return TracedWave((engine, wave.cu), wave.simd, wave.begin, wave.end, ran, issued)
