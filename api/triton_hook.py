"""Puts `solve` between Triton's `amdgcn` stage and its assembler.

Each kernel is solved by a process of its own. So no crash or hang of a solver can reach the user's
program, and its libraries are not loaded beside those of Triton and PyTorch.
"""

import json
import re
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import triton

from shadowfill.flows.kernel_cache import (
    KernelCache,
    Loops,
    SolvedKernel,
    TritonKernel,
    digest,
    is_better,
    settings_of,
    why_kept,
)
from shadowfill.flows.options import Options
from shadowfill.ir.errors import InputError
from shadowfill.ir.files import read_text
from shadowfill.session import make_options

_OLDEST_TRITON = (3, 7)  # the first whose caches ask the hook for a key
_TIME_LIMIT = 20.0
_GRACE_SECONDS = 120.0  # past the time limit, a solver is taken to hang
_NOT_FOR_THE_USER = ("mcpu", "lds_bytes", "group_waves", "loop", "trace", "sweep", "rewrite")
_TRIALS = ("_bench", "warmup")  # the methods in which an autotuner compiles all of its configurations

_Stage = Callable[[Any, dict[str, Any]], Any]
_TUNED: list[str] = []
_IS_UNTOUCHED = ContextVar("is_untouched", default=False)


class KernelKept(UserWarning):
    """A kernel stays as Triton compiled it, for the reason given."""


def chosen_options(given: Mapping[str, Any]) -> Options:
    """Raises InputError for a bad option, or for a Triton that is too old."""
    if tuple(map(int, re.findall(r"\d+", triton.__version__)[:2])) < _OLDEST_TRITON:
        cause = "shadowfill needs Triton {}.{} or later, and this is ".format(*_OLDEST_TRITON)
        hint = 'with this one, save kernel.asm["amdgcn"] or ["hsaco"] and give the file to `shadowfill solve`'
        raise InputError(cause + triton.__version__, hint=hint)
    for name in _NOT_FOR_THE_USER:
        if name in given:
            hint = "each kernel is solved whole, for the chip, the LDS size and the warps that Triton gives"
            raise InputError(f"`{name}` cannot be set for Triton's kernels", hint=hint)
    chosen = make_options({"time_limit": _TIME_LIMIT, **given})
    return replace(chosen, target=chosen.target.resolve()) if chosen.target else chosen


@contextmanager
def untouched() -> Iterator[None]:
    """What this thread compiles meanwhile is Triton's own code."""
    token = _IS_UNTOUCHED.set(True)
    try:
        yield
    finally:
        _IS_UNTOUCHED.reset(token)


def install(options: Options, patterns: Sequence[str], folder: Path | None, *, waits: bool) -> None:
    settings, cache = settings_of(options), KernelCache.at(folder or _default_folder())
    uninstall()
    autotuner = triton.runtime.Autotuner
    trials = {name: getattr(autotuner, name) for name in _TRIALS}
    for name, method in trials.items():
        setattr(autotuner, name, untouched()(method))
    earlier = triton.knobs.runtime.add_stages_inspection_hook
    _set(_Hook(options, settings, patterns, cache, waits, earlier, trials))


def uninstall() -> None:
    if hook := _installed():
        triton.knobs.runtime.add_stages_inspection_hook = hook.earlier
        for name, method in hook.trials.items():
            setattr(triton.runtime.Autotuner, name, method)


def measured(compiled: Any, options: Options) -> SolvedKernel | None:
    """`compiled` is Triton's own compile of the kernel."""
    return _cache().measured(_kernel_of(compiled, options))


def keep_measured(compiled: Any, options: Options, assembly: str, loops: Loops) -> None:
    """From now on the hook gives Triton this code in place of `compiled`, whatever the model says."""
    _cache().keep(_kernel_of(compiled, options), SolvedKernel(assembly, loops), is_measured=True)
    if hook := _installed():
        _set(hook)  # with a new key, since Triton may have cached other code


def enabled_options() -> Options | None:
    return hook.options if (hook := _installed()) and hook.patterns is not _TUNED else None


def serve_tuned(name: str, options: Options) -> None:
    """Without `enable`, a hook is installed that serves only the kernels which were tuned."""
    hook = _installed()
    if hook is None or hook.patterns is _TUNED:
        _TUNED[:] = sorted({*(hook.patterns if hook else ()), name})
        install(options, _TUNED, None, waits=False)


def candidates(compiled: Any, options: Options) -> list[SolvedKernel]:
    """All have the figures of the first. Raises RuntimeError, with the cause, if the solver has failed."""
    kernel = _kernel_of(compiled, options)
    return _schedules(kernel.assembly, replace(options, **kernel.launch))


def _default_folder() -> Path:
    return Path(triton.knobs.cache.dir, "shadowfill")


def _installed() -> "_Hook | None":
    hook = triton.knobs.runtime.add_stages_inspection_hook
    return hook if isinstance(hook, _Hook) else None


def _set(hook: "_Hook") -> None:
    key = digest(hook.settings, hook.patterns, hook.cache.state(is_recording=not hook.waits))
    triton.knobs.runtime.add_stages_inspection_hook = replace(hook, key=key)


def _cache() -> KernelCache:
    return hook.cache if (hook := _installed()) else KernelCache.at(_default_folder())


def _kernel_of(compiled: Any, options: Options) -> TritonKernel:
    return _kernel(compiled.asm["amdgcn"], compiled.metadata._asdict(), settings_of(options))


def _kernel(assembly: str, metadata: Mapping[str, Any], settings: dict[str, Any]) -> TritonKernel:
    launch = {"mcpu": metadata["arch"], "lds_bytes": metadata["shared"], "group_waves": metadata["num_warps"]}
    return TritonKernel(name=metadata["name"], assembly=assembly, settings=settings, **launch)


@dataclass(frozen=True)
class _Hook:
    """Unless it `waits` for the solver, it only records. `trials` are the autotuner's own methods."""

    options: Options
    settings: dict[str, Any]
    patterns: Sequence[str]
    cache: KernelCache
    waits: bool
    earlier: Callable[..., Any] | None
    trials: Mapping[str, Callable[..., Any]]
    key: str = ""

    def __call__(self, *arguments: Any) -> tuple[str, str] | None:
        """Triton calls this with its stages, and at each launch with nothing, for a key to its own caches."""
        theirs = self.earlier(*arguments) if self.earlier else ("", "")
        if _IS_UNTOUCHED.get():
            return theirs
        if not arguments:
            return theirs[0] + self.key, theirs[1] + self.key
        stages = arguments[1]
        if "amdgcn" in stages:
            stages["amdgcn"] = self._then_solve(stages["amdgcn"], stages["hsaco"])
        return None

    def _then_solve(self, generate: _Stage, assemble: _Stage) -> _Stage:
        def stage(module: Any, metadata: dict[str, Any]) -> str:
            original = str(generate(module, metadata))
            try:
                text, loops = self._code(_kernel(original, metadata, self.settings))
                if text != original:
                    assemble(text, dict(metadata))  # a refusal in the next stage would end the compile
            except Exception as error:
                message = f"shadowfill keeps {metadata.get('name')} as Triton compiled it: {error}"
                warnings.warn(message, KernelKept, stacklevel=1)
                text, loops = original, []
            metadata["shadowfill"] = loops
            return text

        return stage

    def _code(self, kernel: TritonKernel) -> SolvedKernel:
        if not any(fnmatchcase(kernel.name, pattern) for pattern in self.patterns):
            return SolvedKernel(kernel.assembly, [])
        if found := self.cache.measured(kernel):
            return found
        found = self.cache.solved(kernel)
        if not found and not self.waits:
            self.cache.record(kernel)
            return SolvedKernel(kernel.assembly, [])
        if not found:
            with self.cache.lock(kernel):  # of several compiles of one kernel, one solves it
                if not (found := self.cache.solved(kernel)):
                    found = _solve(kernel.assembly, replace(self.options, **kernel.launch))
                    self.cache.keep(kernel, found)
        assembly, loops = found
        return SolvedKernel(assembly if is_better(loops, self.options.objective) else kernel.assembly, loops)


def _solve(assembly: str, options: Options) -> SolvedKernel:
    return _schedules(assembly, options)[0]


def _schedules(assembly: str, options: Options) -> list[SolvedKernel]:
    """A failure, such as a lack of time, is raised: it must not be cached."""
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
        if run.returncode not in (0, 1, 3) or not run.stdout:
            ending = " ".join(line.strip() for line in run.stderr.splitlines()[-2:]).replace(f"{folder}/", "")
            raise RuntimeError(ending or f"the solver ended with status {run.returncode}")
        result = json.loads(run.stdout)
        if cause := why_kept(result, run.returncode, options.objective):
            raise RuntimeError(cause)
        others = sorted(Path(folder).glob("solved.*.amdgcn"))
        return [SolvedKernel(read_text(one), result["loops"]) for one in (solved, *others)]


def _flags(options: Options) -> Iterator[str]:
    defaults = asdict(Options())
    for name, value in asdict(options).items():
        if name == "limits":
            yield from (f"--limit={each}={limit}" for each, limit in sorted(value.items()))
        elif value != defaults[name]:
            yield "--" + name.replace("_", "-") + ("" if value is True else f"={value}")
