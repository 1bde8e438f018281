"""Z3 for a library: each thread has a context of its own, and Ctrl-C stays with the program."""

import threading
from collections.abc import Callable
from functools import lru_cache, wraps
from typing import Any, TypeVar, cast

import z3

Function = TypeVar("Function", bound=Callable[..., object])

_REMEMBERED = 4096


def cached_per_thread(function: Function) -> Function:
    """For results that hold Z3's objects, which no other thread may use."""
    local = threading.local()

    @wraps(function)
    def cached(*arguments: Any) -> object:
        if not hasattr(local, "call"):
            local.call = lru_cache(_REMEMBERED)(function)
        return local.call(*arguments)

    return cast(Function, cached)


@cached_per_thread
def context() -> z3.Context:
    made = z3.Context()
    z3.Z3_enable_concurrent_dec_ref(made.ref())  # Python's collector frees objects in any thread
    return made


def check(solver: z3.Solver, seconds: float | None = None) -> z3.CheckSatResult:
    """Left to itself, Z3 takes SIGINT while it runs, and leaves a handler that wakes no waiting thread."""
    solver.set(ctrl_c=False)
    if seconds is not None:
        solver.set(timeout=max(1, int(1000 * seconds)))
    return solver.check()
