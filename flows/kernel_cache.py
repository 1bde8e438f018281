"""The folder in which Triton's kernels are recorded, and their solved code is kept.

No name in it depends on the machine, so it can be copied. docs/triton-and-hip.md describes its files.
"""

import fcntl
import hashlib
import json
import re
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from shadowfill.flows.options import Options
from shadowfill.ir.documents import Strict, parse_document
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text, write_text
from shadowfill.ir.release import source_digest

Loops = Sequence[Mapping[str, Any]]

_VERSION = 1
_RECORDED, _MEASURED, _KEPT = "recorded", "measured", "kept"
_OF_THE_MACHINE = ("workers", "llc", "llc_flags", "opt")
_PROMISES = ("assume_no_alias", "fp_contract")  # what the checker was allowed to take for granted
_HEAD_BYTES = 128  # of an entry, which begins with its digest
_SECTION = re.compile(r"\s*\.(?:section\s+\"?(\S+)|text|data|bss|rodata)")
_DATA = re.compile(r"\s*\.(?:byte|short|long|quad|asci[iz]|[su]leb128)\s")
_SOURCE = re.compile(r"\s*\.file\s.*|(\s*\.loc\s[^;]*?)\s*(?:;.*)?")


class TritonKernel(Strict):
    """One compile. `settings` are the options that it is to be solved with, as `settings_of` gives them."""

    version: Literal[1] = 1
    name: str
    mcpu: str
    lds_bytes: int
    group_waves: int
    settings: dict[str, Any]
    assembly: str

    @property
    def launch(self) -> dict[str, Any]:
        return {"mcpu": self.mcpu, "lds_bytes": self.lds_bytes, "group_waves": self.group_waves}


class SolvedKernel(NamedTuple):
    assembly: str
    loops: Loops


def settings_of(options: Options) -> dict[str, Any]:
    """Those that are not at their defaults, with a target file's name and text in place of its path."""
    defaults = asdict(Options())
    settings = {k: v for k, v in asdict(options).items() if v != defaults[k] and k not in _OF_THE_MACHINE}
    if options.target:
        settings["target"] = [f"target{options.target.suffix}", read_text(options.target)]
    return settings


def is_faster(loops: Loops, objective: str) -> bool:
    """A loop that is faster on a full compute unit may take one wave alone more cycles."""
    return any(
        loop["compute_unit"]["speedup"] > 1
        if "compute_unit" in loop and objective == "unit"
        else 0 < (loop["cycles"] or 0) < (loop["baseline_cycles"] or 0)
        for loop in loops
    )


def is_better(loops: Loops, objective: str) -> bool:
    """Faster, or with waits that the input lacked."""
    return is_faster(loops, objective) or any(loop.get("supplied") for loop in loops)


def why_kept(result: Mapping[str, Any], status: int, objective: str) -> str | None:
    """From `solve`'s JSON and exit status. No gain is a result only if every search came to its end."""
    unsettled = (it for it in result["loops"] if it.get("reason") and not _is_settled(it))
    reasons = [f"{it['label']}: {it['reason']}" for it in unsettled]
    if not status and (is_better(result["loops"], objective) or not reasons):
        return None
    errors = (it for it in result["findings"] if it["severity"] == "error")
    findings = [f"line {it['line']}: {it['message']}" for it in errors]
    return "; ".join([*findings, *reasons][:3]) or f"the solver ended with status {status}"


def _is_settled(loop: Mapping[str, Any]) -> bool:
    return loop.get("status") in ("optimal", "feasible") and "--time-limit" not in loop["reason"]


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class KernelCache:
    """`release` tells this shadowfill from others, whose results are never used."""

    folder: Path
    release: str

    @staticmethod
    def at(folder: Path) -> "KernelCache":
        return KernelCache(folder.expanduser().absolute(), source_digest())

    def solved(self, kernel: TritonKernel) -> SolvedKernel | None:
        return self.measured(kernel) or _read_entry(self._path("", kernel))

    def measured(self, kernel: TritonKernel) -> SolvedKernel | None:
        return _read_entry(self._path(_MEASURED, kernel))

    def keep(self, kernel: TritonKernel, solved: SolvedKernel, *, is_measured: bool = False) -> None:
        path = self._path(_MEASURED * is_measured, kernel)
        entry = {"digest": digest(path.name, *solved), "version": _VERSION, "name": kernel.name}
        _write(path, json.dumps(entry | solved._asdict()))

    def record(self, kernel: TritonKernel) -> None:
        """A record holds for every release."""
        name = digest(_VERSION, kernel.settings, _identity(kernel))
        _write(self.folder / _RECORDED / f"{name}.json", kernel.model_dump_json())

    def records(self) -> list[Path]:
        return sorted(self.folder.glob(f"{_RECORDED}/[!.]*.json"))

    def give_up(self, kernel: TritonKernel, reason: str) -> None:
        entry = {"version": _VERSION, "name": kernel.name, "reason": reason}
        _write(self._path(_KEPT, kernel), json.dumps(entry))

    def was_given_up(self, kernel: TritonKernel) -> bool:
        return self._path(_KEPT, kernel).exists()

    @contextmanager
    def lock(self, kernel: TritonKernel) -> Iterator[None]:
        """It dies with its process."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with self._path("", kernel).with_suffix(".lock").open("a") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            yield

    def state(self, *, is_recording: bool) -> str:
        """Changes whenever a compile that has already been made would now come out differently.

        A recording compile also leaves a record, and so must be made again for a new folder.
        """
        paths = [*self.folder.glob(f"{_MEASURED}/*.json")]
        if is_recording:
            mark = self.folder / _RECORDED / "id"
            with suppress(InputError, OSError):  # a copy may be read-only
                if not mark.exists():
                    _write(mark, uuid.uuid4().hex)
            paths += [mark, *self.folder.glob("*.json")]
        return digest(self.release, is_recording, *map(_head, sorted(paths)))

    def _path(self, kind: str, kernel: TritonKernel) -> Path:
        """What was measured stands, however it was searched for."""
        settings = {k: v for k, v in kernel.settings.items() if kind != _MEASURED or k in _PROMISES}
        return self.folder / kind / f"{digest(_VERSION, self.release, settings, _identity(kernel))}.json"


def read_record(path: Path) -> TritonKernel:
    return parse_document(TritonKernel, read_text(path), str(path))


def _identity(kernel: TritonKernel) -> object:
    return kernel.launch, [*_without_paths(kernel.assembly)]


def _without_paths(assembly: str) -> Iterator[str]:
    """Debug information names the folder of the Python source, which differs between machines."""
    is_debug = False
    for line in assembly.split("\n"):
        if section := _SECTION.match(line):
            is_debug = (section[1] or "").startswith(".debug_")
        if source := _SOURCE.fullmatch(line):
            yield source[1] or ""
        elif not (is_debug and _DATA.match(line)):
            yield line.partition(";")[0].rstrip() if is_debug else line


def _head(path: Path) -> tuple[int, str] | None:
    with suppress(OSError), path.open("rb") as file:
        return path.stat().st_size, file.read(_HEAD_BYTES).hex()
    return None


def _read_entry(path: Path) -> SolvedKernel | None:
    """One that is missing or damaged is made again."""
    with suppress(OSError, ValueError, KeyError, TypeError):
        entry = json.loads(path.read_bytes())
        if entry["digest"] == digest(path.name, entry["assembly"], entry["loops"]):
            return SolvedKernel(entry["assembly"], entry["loops"])
    return None


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    write_text(path, text)
