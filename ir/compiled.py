"""The one way in which inner loops are compiled."""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """It runs without the GIL. numba caches its code beside the source, or else in the user's cache folder.

    The cache sees only changes to the function's own file, so it calls no compiled function of another.
    """
    return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy")(function))
