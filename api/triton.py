"""Puts `solve` between Triton's `amdgcn` stage and its assembler. docs/triton-and-hip.md shows how.

Each kernel is solved by a process of its own. So no crash or hang of a solver can reach the user's
program, and its libraries are not loaded beside those of Triton and PyTorch.
"""

import fcntl
import hashlib
import json
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from triton import knobs

from shadowfill.flows.options import Options
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text, write_text
from shadowfill.ir.release import source_digest
from shadowfill.session import make_options

__all__ = ["KernelKept", "disable", "enable"]

_CACHE_VERSION = 1
_TIME_LIMIT = 20.0
_GRACE_SECONDS = 120.0  # past the time limit, a solver is taken to hang
_NOT_FOR_THE_USER = ("mcpu", "lds_bytes", "group_waves", "loop", "candidates", "sweep", "rewrite")

_Stage = Callable[[Any, dict[str, Any]], Any]


class KernelKept(UserWarning):
    """A kernel stays as Triton compiled it, for the reason given."""


def enable(**options: Any) -> None:
    """From now on, every AMDGPU kernel that Triton compiles in this process is solved.

    `options` are those of `shadowfill.solve`; `time_limit` is per kernel. Raises InputError for a bad one.
    """
    for name in _NOT_FOR_THE_USER:
        if name in options:
            hint = "each kernel is solved whole, for the chip, the LDS size and the warps that Triton gives"
            raise InputError(f"`{name}` cannot be set for Triton's kernels", hint=hint)
    chosen = make_options({"time_limit": _TIME_LIMIT, **options})
    if chosen.target:
        chosen = replace(chosen, target=chosen.target.resolve())
    # The number of cores is left out, so that machines can share a cache.
    key = _digest(
        source_digest(),
        *_flags(replace(chosen, workers=None, target=None)),
        read_text(chosen.target) if chosen.target else "",
    )
    disable()
    knobs.runtime.add_stages_inspection_hook = _Hook(chosen, key, knobs.runtime.add_stages_inspection_hook)


def disable() -> None:
    """Puts back the hook that Triton had before `enable`."""
    if isinstance(hook := knobs.runtime.add_stages_inspection_hook, _Hook):
        knobs.runtime.add_stages_inspection_hook = hook.earlier


@dataclass(frozen=True)
class _Hook:
    options: Options
    key: str
    earlier: Callable[..., Any] | None

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        """Triton calls this with its stages, and also with nothing for a key to its own caches."""
        theirs = self.earlier(*arguments) if self.earlier else ("", "")
        if not arguments:
            return theirs[0] + self.key, theirs[1] + self.key
        _, stages, triton_options, *_ = arguments
        if "amdgcn" in stages:
            stages["amdgcn"] = self._then_solve(stages["amdgcn"], stages["hsaco"], triton_options)
        return None

    def _then_solve(self, generate: _Stage, assemble: _Stage, triton_options: Any) -> _Stage:
        def stage(module: Any, metadata: dict[str, Any]) -> str:
            text = original = str(generate(module, metadata))
            try:
                options = replace(
                    self.options,
                    mcpu=triton_options.arch,
                    lds_bytes=metadata["shared"],
                    group_waves=triton_options.num_warps,
                )
                solved, loops = _cached(original, options, self.key)
                if _is_faster(loops, options):
                    assemble(solved, dict(metadata))  # a refusal in the next stage would end the compile
                    text = solved
            except Exception as error:
                message = f"shadowfill keeps {metadata.get('name')} as Triton compiled it: {error}"
                warnings.warn(message, KernelKept, stacklevel=1)
                text, loops = original, []
            metadata["shadowfill"] = loops
            return text

        return stage


def _is_faster(loops: Sequence[Mapping[str, Any]], options: Options) -> bool:
    """A loop that is faster on a full compute unit may take one wave alone more cycles."""
    return any(
        loop["compute_unit"]["speedup"] > 1
        if "compute_unit" in loop and options.objective == "unit"
        else 0 < (loop["cycles"] or 0) < (loop["baseline_cycles"] or 0)
        for loop in loops
    )


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def _cached(assembly: str, options: Options, key: str) -> tuple[str, list[dict[str, Any]]]:
    """Of several compiles of one kernel, one solves it and the rest wait. A lock dies with its process."""
    name = _digest(_CACHE_VERSION, key, options.mcpu, options.lds_bytes, assembly)
    path = Path(knobs.cache.dir, "shadowfill", f"{name}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        try:
            entry = json.loads(path.read_bytes())
            if entry["digest"] == _digest(name, entry["assembly"], entry["loops"]):
                return entry["assembly"], entry["loops"]
        except (FileNotFoundError, ValueError, KeyError, TypeError):
            pass  # an entry that is missing or damaged is made again
        solved, loops = _solve(assembly, options)
        entry = {"assembly": solved, "loops": loops, "digest": _digest(name, solved, loops)}
        write_text(path, json.dumps({"version": _CACHE_VERSION, **entry}))
        return solved, loops


def _solve(assembly: str, options: Options) -> tuple[str, list[dict[str, Any]]]:
    """No gain for a stated reason, such as a lack of time, is a failure too: it must not be cached."""
    with tempfile.TemporaryDirectory(prefix="shadowfill-") as folder:
        given, solved = Path(folder, "kernel.amdgcn"), Path(folder, "solved.amdgcn")
        given.write_bytes(assembly.encode())
        command = [sys.executable, "-m", "shadowfill.cli", "solve", str(given), "-o", str(solved)]
        run = subprocess.run(
            [*command, "--json", *_flags(options)],
            cwd=folder,  # `-m` imports from the folder that it starts in
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=options.time_limit + _GRACE_SECONDS,
        )
        if run.returncode:
            raise RuntimeError(_complaint(run).replace(f"{folder}/", ""))
        loops = json.loads(run.stdout)["loops"]
        if not _is_faster(loops, options) and any(loop.get("reason") for loop in loops):
            raise RuntimeError(_complaint(run))
        return read_text(solved), loops


def _complaint(run: "subprocess.CompletedProcess[str]") -> str:
    if run.returncode in (0, 1, 3) and run.stdout:
        result = json.loads(run.stdout)
        causes = [f"line {it['line']}: {it['message']}" for it in result["findings"]]
        causes += [f"{it['label']}: {it['reason']}" for it in result["loops"] if it.get("reason")]
        return "; ".join(causes[:3])
    ending = " ".join(line.strip() for line in run.stderr.splitlines()[-2:])
    return ending or f"the solver ended with status {run.returncode}"


def _flags(options: Options) -> Iterator[str]:
    defaults = asdict(Options())
    for name, value in asdict(options).items():
        if name == "limits":
            yield from (f"--limit={each}={limit}" for each, limit in sorted(value.items()))
        elif value != defaults[name]:
            yield "--" + name.replace("_", "-") + ("" if value is True else f"={value}")
