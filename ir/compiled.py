"""The one way in which inner loops are compiled."""

import logging
import time
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., object])


class _Compiling(event.Listener):
    """Says once that our code is being compiled, and counts the seconds. numba compiles under one lock."""

    def __init__(self) -> None:
        self.seconds, self._started, self._depth = 0.0, 0.0, 0

    def on_start(self, news: event.Event) -> None:
        if self._depth or news.data["dispatcher"].py_func.__module__.startswith("shadowfill."):
            if not self._started:
                logging.getLogger("shadowfill").warning("shadowfill: compiling its inner loops, once ...")
            self._started = self._started if self._depth else time.monotonic()
            self._depth += 1

    def on_end(self, news: event.Event) -> None:
        if self._depth:
            self._depth -= 1
            self.seconds += 0 if self._depth else time.monotonic() - self._started


COMPILING = _Compiling()
event.register("numba:compile", COMPILING)  # type: ignore[no-untyped-call]


def compiled(function: Function) -> Function:
    """It runs without the GIL. numba caches its code beside the source, or else in the user's cache folder.

    The cache sees only changes to the function's own file, so it uses no code or constant of another.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def compiled_in_place(function: Function) -> Function:
    """For one that allocates nothing. Counting references to its arrays would cost more than its work.

    One with a private name is only for other compiled code, and is spared the wrapper that Python needs.
    """
    options: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
    if function.__name__.startswith("_"):
        return register_jitable(**options)(function)
    options |= {"cache": True, "nogil": True, "no_cfunc_wrapper": True}
    return cast(Function, numba.njit(**options)(function))
