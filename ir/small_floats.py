"""The floats of 8 and 4 bits that matrix instructions take (OCP's formats, and gfx942's `fnuz`)."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

# Bits of exponent and mantissa, the bias, and the codes that are no number.
_FORMATS = {
    "e4m3": (4, 3, 7, (0x7F, 0xFF)),
    "e5m2": (5, 2, 15, (0x7D, 0x7E, 0x7F, 0xFD, 0xFE, 0xFF)),
    "e4m3fnuz": (4, 3, 8, (0x80,)),
    "e5m2fnuz": (5, 2, 16, (0x80,)),
    "e2m1": (2, 1, 1, ()),
}


@cache
def small_floats(name: str) -> NDArray[np.float64]:
    """The value of each code."""
    exponents, mantissas, bias, nans = _FORMATS[name]
    codes = np.arange(1 << exponents + mantissas)
    exponent, fraction = codes >> mantissas, codes % (1 << mantissas) / (1 << mantissas)
    sizes = (fraction + (exponent > 0)) * 2.0 ** (np.maximum(exponent, 1) - bias)
    if name == "e5m2":
        sizes[0x7C] = np.inf
    values = np.concatenate([sizes, -sizes])
    values[list(nans)] = np.nan
    return values
