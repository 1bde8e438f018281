"""What every command does around its work: check the options, start the clock, and heed Ctrl-C."""

import os
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from dataclasses import fields, replace
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from shadowfill.flows.options import Options
from shadowfill.ir.budget import Budget, Progress
from shadowfill.ir.documents import nearest
from shadowfill.ir.errors import InputError

Outcome = TypeVar("Outcome")
Listener = Callable[[Progress], None]

_SIGNAL_SECONDS = 0.1
_MOST = 2**31 - 1  # CP-SAT's parameters have 32 bits
_RANGES = {
    "time_limit": (0.001, 10**7),
    "max_stages": (1, 10_000),
    "occupancy": (1, _MOST),
    "lds_bytes": (0, _MOST),
    "waves_per_simd": (1, 64),
    "group_waves": (1, 16),
    "barrier_skew": (0, 1),
    "memory_latency": (4, 40_000),
    "candidates": (1, 1000),
    "workers": (1, 1024),
    "seed": (0, _MOST),
}


def make_options(given: Mapping[str, Any]) -> Options:
    """An option that is None takes its default."""
    names = [field.name for field in fields(Options)]
    for name in given.keys() - names:
        raise InputError(f"there is no option `{name}`", hint=nearest(name, names))
    try:
        options = TypeAdapter(Options).validate_python({k: v for k, v in given.items() if v is not None})
    except ValidationError as error:
        fault = error.errors()[0]
        cause = f"{fault['msg'].removeprefix('Input ')}, not {fault['input']!r}"
        raise InputError(f"{_flag(str(fault['loc'][0]))} {cause}") from None
    figures = [(_flag(name), getattr(options, name), *ends) for name, ends in _RANGES.items()]
    figures += [(f"--limit {name}", limit, 0, _MOST) for name, limit in options.limits.items()]
    for flag, figure, least, most in figures:
        if figure is not None and not least <= figure <= most:
            raise InputError(f"{flag} should be from {least} to {most:,}, not {figure}")
    return replace(options, workers=options.workers or usable_cores())


def _flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def make_budget(options: Options, stop: threading.Event | None, listener: Listener | None) -> Budget:
    deadline = time.monotonic() + options.time_limit
    return Budget(deadline, options.workers or 1, options.seed, stop or threading.Event(), listener)


def until_interrupted(work: Callable[[], Outcome], budget: Budget) -> Outcome:
    """Ctrl-C ends the budget, so that `work` returns the best it has. A second Ctrl-C abandons it.

    Python takes signals only in the main thread, and not while that is inside a solver. So the work has
    a thread of its own.
    """
    outcome: Future[Outcome] = Future()

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="shadowfill", daemon=True).start()
    try:
        return _awaited(outcome)
    except KeyboardInterrupt:
        budget.stop.set()
        return _awaited(outcome)


def _awaited(outcome: Future[Outcome]) -> Outcome:
    """An endless wait would miss a signal that another thread took, or whose handler a library has reset."""
    while not outcome.done():
        wait([outcome], _SIGNAL_SECONDS)
    return outcome.result()
