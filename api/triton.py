"""shadowfill inside Triton's compiler. docs/triton-and-hip.md shows how."""

from collections.abc import Iterable
from os import PathLike
from pathlib import Path
from typing import Any

from shadowfill import triton_hook
from shadowfill.ir.errors import InputError
from shadowfill.triton_hook import KernelKept
from shadowfill.triton_tuning import tune

__all__ = ["KernelKept", "disable", "enable", "tune"]


def enable(
    *,
    kernels: str | Iterable[str] = "*",
    wait: bool = True,
    cache: str | PathLike[str] | None = None,
    **options: Any,
) -> None:
    """From now on, the AMDGPU kernels that Triton compiles in this process are solved.

    `kernels` are their names, or patterns such as `attn_*`. Of an autotuner's configurations only the winner
    is solved. Without `wait`, a kernel that the `cache` folder lacks is recorded for `shadowfill
    solve-recorded`. `options` are those of `shadowfill.solve`; `time_limit` is per kernel. Raises InputError.
    """
    chosen = triton_hook.chosen_options(options)
    if "candidates" in options:
        raise InputError("`candidates` cannot be set here", hint="only a measurement can choose among them")
    patterns = list(kernels) if isinstance(kernels, Iterable) and not isinstance(kernels, str) else [kernels]
    if not all(isinstance(pattern, str) for pattern in patterns):
        raise InputError("`kernels` takes a name or a pattern, or a list of them, as strings")
    triton_hook.install(chosen, sorted(patterns), None if cache is None else Path(cache), waits=wait)


def disable() -> None:
    """Puts back the hook that Triton had before `enable`."""
    triton_hook.uninstall()
